// Races the CPU device's array methods against NumPy, and scan and filter against C. All sides make
// the same data, and must agree on the element in the middle of the result.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rounds.h"

enum {
    ROUND_ELEMENTS = 4000000, // a round repeats the method until it has taken so many
};

typedef struct {
    size_t n;
    uint32_t *input, *output;
    size_t length; // of the output
} PlainWork;

// The expressions are of `i`, and of `r`, which is 32 random bits.
typedef struct {
    const char *title;
    const char *element, *data, *call;
    const char *numpy_data, *numpy_call;
    bool has_all_sizes;
    void (*in_c)(void *work); // on `r`; may be null
} MethodRace;

static void copy_plainly(void *context)
{
    PlainWork *work = context;
    memcpy(work->output, work->input, work->n * sizeof *work->output);
}

static void scan_plainly(void *context)
{
    PlainWork *work = context;
    const uint32_t *input = work->input;
    uint32_t *output = work->output, total = 0;
    for (size_t i = 0, n = work->n; i < n; i++) {
        output[i] = total;
        total += input[i];
    }
    work->length = work->n;
}

static void filter_plainly(void *context)
{
    PlainWork *work = context;
    const uint32_t *input = work->input;
    uint32_t *output = work->output;
    size_t kept = 0;
    for (size_t i = 0, n = work->n; i < n; i++) {
        output[kept] = input[i];
        kept += input[i] > INT32_MAX;
    }
    work->length = kept;
}

#define SORT(title, element, data, numpy_data, has_all_sizes)                                    \
    {                                                                                            \
        "`sort`, " title, element, data, "sort()", numpy_data, "np.sort(x)", has_all_sizes, NULL \
    }

static const MethodRace RACES[] = {
    SORT("random `i32`", "i32", "r as i32", "r.astype('i4')", true),
    SORT("random `u64`", "u64", "r as u64 * r as u64", "r.astype('u8') ** 2", true),
    SORT("uniform `f32`", "f32", "(r >> 8) as f32", "(r >> 8).astype('f4')", false),
    SORT("bell-shaped `f32`", "f32", "(r >> 16) as f32 - (r & 65535) as f32",
         "(r >> 16).astype('f4') - (r & 65535).astype('f4')", false),
    SORT("sorted `u32`", "u32", "i as u32", "i", false),
    SORT("nearly equal `u32`", "u32", "1000000000 + r % 1000", "1000000000 + r % 1000", false),
    SORT("eight values", "u32", "r >> 29 << 29", "r >> 29 << 29", false),
    {"`argsort`, random `u32`", "u32", "r", "argsort()", "r", "np.argsort(x)", false, NULL},
    {"`scan`", "u32", "r", "scan(0, fn(a u32, b u32) u32: a + b)", "r",
     "np.cumsum(x, dtype='u4')[:-1]; k = n // 2 - 1", true, scan_plainly},
    {"`filter`, keeping half", "u32", "r", "filter(fn(x u32) bool: x > 2147483647)", "r",
     "x[x > 2147483647]", true, filter_plainly},
};

// No two are equal, so a sort that is not stable has the same result.
static uint32_t random_bits(uint32_t i)
{
    uint32_t r = i * 2654435761U;
    r = (r ^ r >> 15) * 2246822519U;
    return r ^ r >> 13;
}

#define GPUC_PROGRAM                                  \
    "const N = 1\n"                                   \
    "gpu var xs = Array<%s, N>()\n"                   \
    "forall i in 0..N\n"                              \
    "    var r = i as u32 * 2654435761\n"             \
    "    r = (r ^ (r >> 15)) * 2246822519\n"          \
    "    r ^= r >> 13\n"                              \
    "    xs[i] = %s\n"                                \
    "for _ in 0..8\n"                                 \
    "    var middle i64 = 0\n"                        \
    "    for _ in 0..%zu\n"                           \
    "        gpu let ys = xs.%s\n"                    \
    "        let k = ys.length() / 2\n"               \
    "        middle = ys.slice(k..k + 1)[0] as i64\n" \
    "    println(f\"{middle}\")\n"

// It prints its version, the seconds of one call and the middle element, or else nothing.
#define NUMPY_PROGRAM                                              \
    "import importlib.util, time\n"                                \
    "if not importlib.util.find_spec('numpy'): raise SystemExit\n" \
    "import numpy as np\n"                                         \
    "n, repeats, k, times = %zu, %zu, None, []\n"                  \
    "i = np.arange(n, dtype='u4')\n"                               \
    "r = i * np.uint32(2654435761)\n"                              \
    "r = (r ^ r >> 15) * np.uint32(2246822519)\n"                  \
    "r ^= r >> 13\n"                                               \
    "x = %s\n"                                                     \
    "while len(times) < 7 and sum(times) < 4:\n"                   \
    "    start = time.perf_counter()\n"                            \
    "    for _ in range(repeats): y = %s\n"                        \
    "    times.append(time.perf_counter() - start)\n"              \
    "print(np.__version__, min(times) / repeats, y[k or len(y) // 2].astype('i8'))\n"

static size_t repeats_for(size_t n)
{
    return n < ROUND_ELEMENTS ? ROUND_ELEMENTS / n : 1;
}

static Contender time_gpuc(const Bench *bench, const MethodRace *race, size_t n, const char *middle)
{
    const char *text = arena_printf(bench->arena, GPUC_PROGRAM, race->element, race->data,
                                    repeats_for(n), race->call);
    Contender ours =
        rounds_time(bench, &(TimedProgram){"methods", n, middle, .text = text, .on_cpu = true});
    ours.seconds /= (double)repeats_for(n);
    return ours;
}

static void print_row(const Bench *bench, const char *what, const char *against,
                      const Contender *ours, const Contender *theirs)
{
    bench_row(arena_printf(bench->arena, "%s, against %s", what, against),
              bench_milliseconds(bench, ours), bench_milliseconds(bench, theirs),
              arena_printf(bench->arena, "%.2fx the speed", theirs->seconds / ours->seconds));
}

static void race_c(const Bench *bench, const MethodRace *race, size_t n, const char *what)
{
    Arena arena = {0};
    PlainWork work = {n, arena_array(&arena, uint32_t, n), arena_array(&arena, uint32_t, n), 0};
    for (size_t i = 0; i < n; i++)
        work.input[i] = random_bits((uint32_t)i);
    Contender theirs[] = {{race->in_c, &work, 0}, {copy_plainly, &work, 0}};
    bench_race(theirs, COUNT_OF(theirs));
    race->in_c(&work);
    const char *middle = arena_printf(bench->arena, "%" PRIu32, work.output[work.length / 2]);
    arena_destroy(&arena);
    Contender ours = time_gpuc(bench, race, n, middle);
    print_row(bench, what, "a loop in C", &ours, &theirs[0]);
    print_row(bench, what, "`memcpy`", &ours, &theirs[1]);
}

static void race_numpy(const Bench *bench, const MethodRace *race, size_t n, const char *what)
{
    const char *python = getenv("NUMPY_PYTHON");
    const char *script = arena_printf(bench->arena, NUMPY_PROGRAM, n, repeats_for(n),
                                      race->numpy_data, race->numpy_call);
    bench_run_command(&(BenchCommand){bench, {python ? python : "python3", "-c", script}, NULL});
    size_t size;
    const char *printed =
        bench_read(bench->arena, arena_printf(bench->arena, "%s/stdout", bench->built), &size);
    char version[32], seconds[32], middle[32];
    if (sscanf(printed, "%31s %31s %31s", version, seconds, middle) != 3)
        bench_skip("NumPy", "it is not installed");
    Contender ours = time_gpuc(bench, race, n, middle), theirs = {.seconds = strtod(seconds, NULL)};
    print_row(bench, what, arena_printf(bench->arena, "NumPy %s", version), &ours, &theirs);
}

static void run_races(const Bench *bench, bool against_c)
{
    int most = bench_has_flag(bench, "--huge") ? 8 : bench_has_flag(bench, "--small") ? 6 : 7;
    for (const MethodRace *race = RACES; race < RACES + COUNT_OF(RACES); race++) {
        size_t n = 10000;
        for (int power = 4; power <= most; power++, n *= 10) {
            if ((against_c && !race->in_c) || (power < most && !race->has_all_sizes))
                continue;
            const char *what = arena_printf(bench->arena, "%s, 10^%d", race->title, power);
            (against_c ? race_c : race_numpy)(bench, race, n, what);
        }
    }
}

// NumPy comes last, since a skip ends the case.
BENCH_CASE(cpu_methods)
{
    run_races(bench, true);
    run_races(bench, false);
}
