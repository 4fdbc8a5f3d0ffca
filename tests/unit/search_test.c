// What the search of `gpuc tune` decides from times that are made up, and which schedules it may
// choose between.
#include "compile_fixture.h"
#include "schedule/search.h"

CompilingSuite(search);

typedef struct {
    double (*time_of)(const Tuning *tuning);
    double noise; // a timing is off by up to this share
    uint32_t seed;
    int candidates; // that there is time for
} FakeBench;

static void *prepare(void *context, const char *choices)
{
    ((FakeBench *)context)->candidates--;
    Tuning *tuning = arena_new(&compilation.arena, Tuning);
    cr_assert(tuning_choose(&(gpuc_profile){0}, *choices ? choices : NULL, tuning), "%s", choices);
    return tuning;
}

static double time_candidate(void *context, void *candidate)
{
    FakeBench *bench = context;
    bench->seed = bench->seed * 1664525 + 1013904223;
    return bench->time_of(candidate) * (1 + bench->noise * (bench->seed >> 8) / (1 << 24));
}

static bool has_time(void *context)
{
    return ((FakeBench *)context)->candidates > 0;
}

// From the GPU's column.
static SearchWinner search_with(FakeBench bench)
{
    Tuning *start = arena_new(&compilation.arena, Tuning);
    tuning_choose(&(gpuc_profile){0}, "stream=4,unroll=8", start);
    return search_schedules(&compilation.arena, start, start,
                            &(SearchBench){prepare, time_candidate, has_time, &bench});
}

static double flat(const Tuning *tuning)
{
    (void)tuning;
    return 100;
}

static double barely_sloped(const Tuning *tuning)
{
    return tuning->stream == 8 ? 97 : 100;
}

// A shorter unrolling pays only with the longer stream, and 8 is a step on the way that loses.
static double valley(const Tuning *tuning)
{
    if (tuning->stream != 16)
        return tuning->stream == 4 ? 100 : 120;
    return tuning->unroll == 2 ? 40 : 70;
}

Test(search, finds_a_minimum_that_takes_two_numbers)
{
    SearchWinner result = search_with((FakeBench){valley, .noise = 0.1, .candidates = 1000});
    cr_expect_str_eq(result.choices, "stream=16,unroll=2");
    cr_expect(result.is_complete);
    cr_expect(result.default_time >= 100 && result.default_time <= 110);
    cr_expect(result.time >= 40 && result.time <= 44);
}

Test(search, keeps_the_default_against_a_small_gain)
{
    cr_expect_str_eq(search_with((FakeBench){barely_sloped, .candidates = 1000}).choices, "");
}

// About one search in a hundred may end with a lucky winner, which is no slower.
Test(search, is_seldom_fooled_by_noise)
{
    int fooled = 0;
    for (uint32_t seed = 0; seed < 200; seed++)
        fooled += *search_with((FakeBench){flat, 1.0, seed, 1000}).choices != '\0';
    cr_expect_leq(fooled, 2);
}

Test(search, keeps_what_it_has_found_when_time_runs_out)
{
    SearchWinner result = search_with((FakeBench){valley, .candidates = 2});
    cr_expect_str_eq(result.choices, "stream=16");
    cr_expect_not(result.is_complete);
}

static bool rounds_alike(const char *element, const char *body, const char *change)
{
    const char *text = arena_printf(&compilation.arena,
                                    "gpu let a = Array<%s, 4096, 4096>()\n"
                                    "gpu var b = Array<%s, 4096>()\n"
                                    "var total = 0 as %s\n"
                                    "forall i in 0..4096\n%s\nprintln(f\"{total}\")\n",
                                    element, element, element, body);
    EmitOptions options = {gpuc_portable_profile(), .tuning = "min_work=0,min_threads=1"};
    EmittedKernel usual = emit_first(text, options);
    options.tuning = arena_printf(&compilation.arena, "%s,%s", options.tuning, change);
    EmittedKernel changed = emit_kernel(compilation.module, &compilation.sources,
                                        compilation.module->kernels.items[0], &options);
    cr_assert(usual.desc.code_words != changed.desc.code_words ||
              memcmp(usual.desc.code, changed.desc.code, 4 * usual.desc.code_words) != 0);
    return schedule_rounds_alike(&usual.desc, &usual.schedule, &changed.schedule);
}

Test(search, may_refold_integers_but_not_floats)
{
    cr_expect(rounds_alike("i32", "    total += a[0, i]", "fold_threads=32"));
    cr_expect_not(rounds_alike("f32", "    total += a[0, i]", "fold_threads=32"));
    cr_expect_not(rounds_alike("f32", "    total += a[0, i]", "fold_width=2"));
}

Test(search, may_retile_a_loop_but_not_resize_its_team)
{
    const char *row_sum = "    var s f32 = 0.0\n    for k in 0..4096: s += a[i, k]\n    b[i] = s";
    cr_expect(rounds_alike("f32", "    b[i] = a[0, i] * 2.0", "stream=16"));
    cr_expect_not(rounds_alike("f32", row_sum, "team_threads=16"));
}
