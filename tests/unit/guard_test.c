// The guard, and the whole compiler under it: low memory, small stacks and other locales.
#include <criterion/criterion.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "core/ascii.h"
#include "diag/render.h"
#include "driver/compile.h"

enum {
    MEGABYTE = 1 << 20
};

// ---- Runs --------------------------------------------------------------------------------------

typedef struct {
    Guard guard;
    Arena lasting;
    int releases;
    GuardStatus inner;
    uintptr_t frames[3];
    char printed[2][8];
} GuardFixture;

static void open_bench(GuardFixture *bench)
{
    *bench = (GuardFixture){.lasting.guard = &bench->guard};
}

static void close_bench(GuardFixture *bench)
{
    arena_destroy(&bench->lasting);
    cr_expect_eq(bench->guard.live_bytes, 0);
    guard_destroy(&bench->guard);
}

static void count_release(void *context)
{
    ((GuardFixture *)context)->releases++;
}

static void ask_for_too_much(void *context)
{
    GuardFixture *bench = context;
    Cleanup cleanup = {count_release, .object = bench};
    guard_defer(&bench->guard, &cleanup);
    Arena scratch = arena_scratch(&bench->lasting);
    arena_alloc(&scratch, MEGABYTE, 1);
    arena_alloc(&scratch, SIZE_MAX, 1);
    cr_assert_fail("the request was met");
}

Test(guard, a_failed_run_frees_its_scratch_arenas_and_what_it_deferred)
{
    GuardFixture bench;
    open_bench(&bench);
    cr_expect_eq(guard_run(&bench.guard, ask_for_too_much, &bench), GUARD_OUT_OF_MEMORY);
    cr_expect_eq(bench.releases, 1);
    cr_expect_eq(bench.guard.live_bytes, 0);
    close_bench(&bench);
}

static void survive_an_inner_run(void *context)
{
    GuardFixture *bench = context;
    Arena scratch = arena_scratch(&bench->lasting);
    const char *text = arena_printf(&scratch, "kept");
    size_t before = bench->guard.live_bytes;
    bench->inner = guard_run(&bench->guard, ask_for_too_much, bench);
    cr_expect_eq(bench->guard.live_bytes, before);
    cr_expect_str_eq(text, "kept");
    arena_destroy(&scratch);
}

Test(guard, a_failure_ends_only_the_innermost_run)
{
    GuardFixture bench;
    open_bench(&bench);
    cr_expect_eq(guard_run(&bench.guard, survive_an_inner_run, &bench), GUARD_OK);
    cr_expect_eq(bench.inner, GUARD_OUT_OF_MEMORY);
    close_bench(&bench);
}

static void take_a_megabyte(void *context)
{
    arena_alloc(&((GuardFixture *)context)->lasting, MEGABYTE, 1);
}

Test(guard, an_arena_stops_at_its_limit_and_outlives_the_run)
{
    GuardFixture bench;
    open_bench(&bench);
    bench.lasting.limit = 3 * MEGABYTE / 2;
    cr_expect_eq(guard_run(&bench.guard, take_a_megabyte, &bench), GUARD_OK);
    cr_expect_eq(guard_run(&bench.guard, take_a_megabyte, &bench), GUARD_PAST_LIMIT);
    cr_expect_geq(bench.guard.live_bytes, MEGABYTE);
    bench.lasting.limit = 0;
    cr_expect_eq(guard_run(&bench.guard, take_a_megabyte, &bench), GUARD_OK);
    close_bench(&bench);
}

static void callback(void *context)
{
    GuardFixture *bench = context;
    bench->frames[2] = (uintptr_t)__builtin_frame_address(0);
    bench->inner = guard_run(&bench->guard, ask_for_too_much, bench);
    snprintf(bench->printed[0], sizeof bench->printed[0], "%.1f", 2.5);
}

static void call_back(void *context)
{
    GuardFixture *bench = context;
    bench->frames[1] = (uintptr_t)__builtin_frame_address(0);
    guard_call_out(&bench->guard, callback, bench);
    snprintf(bench->printed[1], sizeof bench->printed[1], "%.1f", 2.5);
}

// It has a decimal comma too. `make unit` builds it.
static void speak_turkish(void)
{
    cr_assert(setlocale(LC_ALL, "tr_TR.ISO-8859-9"), "LOCPATH has no Turkish locale");
}

Test(guard, a_callback_has_the_callers_stack_and_locale_and_may_begin_a_run, .init = speak_turkish)
{
    GuardFixture bench;
    open_bench(&bench);
    bench.frames[0] = (uintptr_t)__builtin_frame_address(0);
    cr_expect_eq(guard_run(&bench.guard, call_back, &bench), GUARD_OK);
    cr_expect_gt(bench.frames[0] - bench.frames[1], MEGABYTE);
    cr_expect_lt(bench.frames[0] - bench.frames[2], MEGABYTE);
    cr_expect_eq(bench.inner, GUARD_OUT_OF_MEMORY);
    cr_expect_str_eq(bench.printed[0], "2,5");
    cr_expect_str_eq(bench.printed[1], "2.5");
    cr_expect_str_eq(localeconv()->decimal_point, ",");
    close_bench(&bench);
}

// ---- The compiler ------------------------------------------------------------------------------

typedef struct {
    const char *text;
    const char *format;
    uint64_t failing_allocation;
    Compilation compilation;
    Text output; // every file, then the diagnostics
    GuardStatus status;
    uint64_t allocations;
    char *copy; // of the output, from malloc
} Attempt;

static const char PROGRAM[] = "use shapes.area\n"
                              "fn cube(x float) float: x * x * x\n"
                              "gpu var a = Array<f32, 64>()\n"
                              "var total = 0.0\n"
                              "forall i in 0..64: a[i] = area(i as float) * 2.75\n"
                              "forall i in 0..64: total += a[(i * i) % 65]\n"
                              "let d = grad(cube, 2.0)\n"
                              "println(f\"{total} {d[1]}\")\n";

static const SourceFile *read_area(Sources *sources, const char *path, ReadFailure *failure)
{
    static const char TEXT[] = "fn area(side float) float: side * side\nnot part of the module";
    *failure = (ReadFailure){"no such buffer", false};
    if (strcmp(path, "memory/shapes/area.mi") != 0)
        return NULL;
    return sources_add_copy(sources, path, TEXT, strcspn(TEXT, "\n"));
}

static void compile_and_emit(void *context)
{
    Attempt *attempt = context;
    Compilation *c = &attempt->compilation;
    c->sources.read_module = read_area;
    const SourceFile *source =
        sources_add_copy(&c->sources, "memory/main.mi", attempt->text, strlen(attempt->text));
    if (compile(c, source, &(CompileOptions){.prepare = true, .fuse = true}) && attempt->format) {
        const Format *format = FORMATS;
        while (strcmp(format->name, attempt->format) != 0)
            format++;
        EmitOptions options = {gpuc_portable_profile(), .name = "main", .disassemble = true};
        EmittedFiles emitted = format->write(c->module, &c->diags, &options);
        for (size_t i = 0; i < emitted.files.count; i++) {
            const EmittedFile *file = &emitted.files.items[i];
            if (!memchr(file->bytes, 0, file->size))
                text_append(&c->arena, &attempt->output, file->bytes, file->size);
        }
    }
    const char *diagnostics = json_text(&c->arena, diag_render_json(&c->diags, json_array()), 0);
    text_append(&c->arena, &attempt->output, diagnostics, strlen(diagnostics));
}

static void *make_attempt(void *context)
{
    Attempt *attempt = context;
    Guard guard = {.failing_allocation = attempt->failing_allocation};
    compilation_init(&attempt->compilation, &guard);
    attempt->status = guard_run(&guard, compile_and_emit, attempt);
    attempt->allocations = guard.allocations;
    attempt->copy = attempt->status == GUARD_OK ? strdup(text_string(&attempt->output)) : NULL;
    compilation_destroy(&attempt->compilation);
    cr_assert_eq(guard.live_bytes, 0);
    guard_destroy(&guard);
    return attempt->copy;
}

static void expect_in_output(Attempt attempt, const char *part)
{
    char *output = make_attempt(&attempt);
    cr_expect(output && strstr(output, part), "no `%s` in %.2000s", part, output);
    free(output);
}

Test(guard, modules_come_from_the_reader)
{
    expect_in_output((Attempt){PROGRAM, .format = "wgsl"}, "2.75");
    expect_in_output((Attempt){.text = "use shapes.volume\n"},
                     "memory/shapes/volume.mi: no such buffer");
}

Test(guard, numbers_mean_the_same_in_any_locale, .init = speak_turkish)
{
    expect_in_output((Attempt){PROGRAM, .format = "web"}, "* 2.75");
    expect_in_output((Attempt){PROGRAM, .format = "c"}, "GPUC_SITE_INDEX");
    expect_in_output((Attempt){"public fn f(x f64) f64: x * 1.5E-7\n", .format = "c"}, "1.5e-07");
    cr_expect_eq(ascii_strtod("2.75", NULL), 2.75);
    cr_expect_str_eq(ascii_brief(0.5).text, "0.5");
    cr_expect_str_eq(gpuc_nearest_name("III", (const char *[]){"iii"}, 1), "iii");
}

Test(guard, a_deep_program_compiles_on_a_small_thread)
{
    Arena arena = {0};
    Text text = {0};
    text_printf(&arena, &text, "var x = 1\nx = x");
    for (int i = 1; i < MAX_EXPRESSION_DEPTH; i++)
        text_printf(&arena, &text, " + x");
    Attempt attempt = {text_string(&text), .format = NULL};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    cr_assert_eq(pthread_attr_setstacksize(&attributes, MEGABYTE / 8), 0);
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, &attributes, make_attempt, &attempt), 0);
    pthread_join(thread, NULL);
    cr_expect_str_eq(attempt.copy, "[]");
    free(attempt.copy);
    pthread_attr_destroy(&attributes);
    arena_destroy(&arena);
}

// Each test has a process of its own, so this one may count what Jansson allocates.
static struct {
    uint64_t allocations;
    uint64_t failing;
    int64_t live;
} jansson;

static void *jansson_allocate(size_t size)
{
    if (++jansson.allocations == jansson.failing)
        return NULL;
    jansson.live++;
    return malloc(size);
}

static void jansson_free(void *memory)
{
    jansson.live -= memory != NULL;
    free(memory);
}

// Failures are spread over the whole compilation. GUARD_FAILURES sets their number.
static void fail_in_turn(const char *text, const char *format)
{
    json_set_alloc_funcs(jansson_allocate, jansson_free);
    jansson.allocations = jansson.failing = 0;
    Attempt whole = {text, format, .failing_allocation = UINT64_MAX};
    cr_assert(make_attempt(&whole));
    uint64_t of_jansson = jansson.allocations;
    const char *wanted = getenv("GUARD_FAILURES");
    uint64_t count = wanted ? strtoull(wanted, NULL, 10) : 25;

    for (uint64_t n = 1; n <= whole.allocations; n += whole.allocations / count + 1) {
        Attempt attempt = {text, format, .failing_allocation = n};
        make_attempt(&attempt);
        cr_assert_eq(attempt.status, GUARD_OUT_OF_MEMORY);
        cr_assert_eq(jansson.live, 0);
    }
    for (uint64_t n = 1; n <= of_jansson; n += of_jansson / count + 1) {
        jansson.allocations = 0;
        jansson.failing = n;
        Attempt attempt = {text, .format = format};
        if (make_attempt(&attempt))
            cr_assert_str_eq(attempt.copy, whole.copy);
        cr_assert_eq(jansson.live, 0);
        free(attempt.copy);
    }
    free(whole.copy);
}

Test(guard, memory_may_run_out_anywhere_in_any_format)
{
    for (const Format *format = FORMATS; format->name; format++)
        fail_in_turn(PROGRAM, format->name);
}

Test(guard, memory_may_run_out_while_a_program_is_refused)
{
    fail_in_turn("gpu var a = Array<int, 8>()\nforall i in 0..8: a[i / 2] = i\n", NULL);
    fail_in_turn("let x = ((((1 +\n", NULL);
}
