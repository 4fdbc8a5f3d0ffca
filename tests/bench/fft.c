// Races system.fft on the CPU device against NumPy. Ours transforms a wave, whose spectrum has one
// element that is not zero, and every round must find it.
#include <stdio.h>
#include <stdlib.h>

#include "rounds.h"

enum {
    ROUND_ELEMENTS = 2000000, // a round repeats the transform until it has taken so many
    SMALL_ELEMENTS = 100000,
};

typedef struct {
    const char *kind;
    size_t height, width; // a height of 1 stands for one axis
} FftShape;

static const FftShape SHAPES[] = {
    {"power of two", 1, 64},      {"power of two", 1, 1024}, {"power of two", 1, 65536},
    {"power of two", 1, 1 << 22}, {"smooth", 1, 360},        {"smooth", 1, 44100},
    {"smooth", 1, 1000000},       {"prime", 1, 97},          {"prime", 1, 1009},
    {"prime", 1, 65537},          {"prime", 1, 1000003},     {"power of two", 64, 64},
    {"power of two", 1024, 1024}, {"smooth", 1080, 1920},    {"prime", 251, 509},
};

#define GPUC_PROGRAM                                                                   \
    "use system.fft\n"                                                                 \
    "use system.math\n"                                                                \
    "const N = 1\n"                                                                    \
    "const H = %zu\n"                                                                  \
    "const W = N / H\n"                                                                \
    "gpu var wave = Array<Complex<%s>, %s>()\n"                                        \
    "forall i in 0..N\n"                                                               \
    "    let turns = (i / W) as float / H as float + (i %% W) as float / W as float\n" \
    "    wave[i] = exp(Complex(0.0, 2 * PI * turns))\n"                                \
    "const PEAK = W %% N + 1\n"                                                        \
    "for _ in 0..8\n"                                                                  \
    "    var peak = 0.0\n"                                                             \
    "    for _ in 0..%zu\n"                                                            \
    "        gpu let spectrum = fft(wave)\n"                                           \
    "        peak = spectrum.slice(PEAK..PEAK + 1)[0].re\n"                            \
    "    println(f\"{peak / N as float:.3}\")\n"

// It prints its version and the seconds of one call, or else nothing.
#define NUMPY_PROGRAM                                                    \
    "import importlib.util, timeit\n"                                    \
    "if not importlib.util.find_spec('numpy'): raise SystemExit\n"       \
    "import numpy as np\n"                                               \
    "x = np.exp(1j * np.random.rand(%zu, %zu).squeeze()).astype('%s')\n" \
    "f, repeats = np.fft.fft2 if x.ndim == 2 else np.fft.fft, %zu\n"     \
    "print(np.__version__, min(timeit.repeat(lambda: f(x), number=repeats)) / repeats)\n"

static void race_shape(const Bench *bench, const FftShape *shape, bool is_wide)
{
    Arena *arena = bench->arena;
    const char *number = is_wide ? "f64" : "f32", *python = getenv("NUMPY_PYTHON");
    size_t n = shape->height * shape->width, repeats = ROUND_ELEMENTS / (n + 500) + 1;
    const char *script = arena_printf(arena, NUMPY_PROGRAM, shape->height, shape->width,
                                      is_wide ? "c16" : "c8", repeats);
    bench_run_command(&(BenchCommand){bench, {python ? python : "python3", "-c", script}, NULL});
    size_t size;
    const char *printed = bench_read(arena, arena_printf(arena, "%s/stdout", bench->built), &size);
    char version[32], seconds[32];
    if (sscanf(printed, "%31s %31s", version, seconds) != 2)
        bench_skip("NumPy", "it is not installed");
    Contender theirs = {.seconds = strtod(seconds, NULL)};

    const char *text = arena_printf(arena, GPUC_PROGRAM, shape->height, number,
                                    shape->height > 1 ? "H, W" : "N", repeats);
    Contender ours =
        rounds_time(bench, &(TimedProgram){"fft", n, "1.000", .text = text, .on_cpu = true});
    ours.seconds /= (double)repeats;
    const char *rows = shape->height > 1 ? arena_printf(arena, "%zu x ", shape->height) : "";
    bench_row(arena_printf(arena, "`fft` of %s%zu (%s) in `%s`, against NumPy %s", rows,
                           shape->width, shape->kind, number, version),
              bench_milliseconds(bench, &ours), bench_milliseconds(bench, &theirs),
              arena_printf(arena, "%.2fx the speed", theirs.seconds / ours.seconds));
}

BENCH_CASE(fft)
{
    for (const FftShape *shape = SHAPES; shape < SHAPES + COUNT_OF(SHAPES); shape++) {
        if (bench_has_flag(bench, "--small") && shape->height * shape->width > SMALL_ELEMENTS)
            continue;
        race_shape(bench, shape, false);
        race_shape(bench, shape, true);
    }
}
