// A session as a guest in somebody else's process: its memory, stack, locale, threads and signals.
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fixture.h"

static const char LIBRARY[] = "use shapes.square\n"
                              "public fn sum_of_squares(n int, label String) float\n"
                              "    gpu var sides = Array<f32, n>()\n"
                              "    forall i in 0..n\n"
                              "        sides[i] = (i as f32) + 0.5\n"
                              "        if i == 0: trace(f\"{i}\")\n"
                              "    var total = 0.0\n"
                              "    forall i in 0..n: total += square(sides[i] as float)\n"
                              "    println(f\"{label} {total}\")\n"
                              "    return total / (n / n) as float\n";

// 0.25 + 2.25 + 6.25 + 12.25
static const double SUM_OF_FOUR = 21;

static gpuc_status add_up(SessionFixture *f, int64_t n, double *total)
{
    gpuc_operand result;
    gpuc_status status = CALL(f, "sum_of_squares", &result, INT(n), {.text = "sum"});
    *total = status == GPUC_OK ? result.values->f : 0;
    return status;
}

static bool adds_up(SessionFixture *f)
{
    double total;
    return add_up(f, 4, &total) == GPUC_OK && total == SUM_OF_FOUR;
}

// ---- Memory. Criterion's assertions allocate, so none stands between two counts. ---------------

// Allocators round a size by what is free at the time.
enum {
    ROUNDING_BYTES = 512
};

// The first few times, libraries set themselves up and lists grow to their sizes.
static void expect_flat(SessionFixture *f, bool (*step)(SessionFixture *f), int times)
{
    bool works = true;
    for (int k = 0; k < 10; k++)
        works &= step(f);
    size_t before = live_bytes();
    for (int k = 0; k < times; k++)
        works &= step(f);
    size_t after = live_bytes();
    cr_expect(works);
    cr_expect_leq(after, before + ROUNDING_BYTES, "from %zu to %zu bytes", before, after);
}

static bool compile_and_call(SessionFixture *f)
{
    return fixture_compile(f, "let x = y\n") == GPUC_REJECTED &&
           fixture_compile(f, LIBRARY) == GPUC_OK && adds_up(f);
}

static bool compile_and_emit(SessionFixture *f)
{
    gpuc_compile_desc desc = program_of(LIBRARY);
    desc.format = "spirv";
    const gpuc_file *files;
    size_t count;
    return gpuc_session_compile(f->session, &desc) == GPUC_OK &&
           gpuc_session_emit(f->session, NULL, &files, &count) == GPUC_OK && count > 1;
}

static bool call_and_fault(SessionFixture *f)
{
    const char *text;
    return adds_up(f) && add_up(f, 0, &(double){0}) == GPUC_FAULT &&
           gpuc_session_render(f->session, false, &text) == GPUC_OK && *text;
}

Test(memory, stays_flat_over_a_thousand_compiles)
{
    SessionFixture f;
    fixture_open(&f, REFERENCE);
    expect_flat(&f, compile_and_call, 1000);
    expect_flat(&f, compile_and_emit, 100);
    fixture_close(&f);
}

Test(memory, stays_flat_over_a_hundred_thousand_calls)
{
    SessionFixture f;
    fixture_load(&f, REFERENCE, LIBRARY);
    expect_flat(&f, adds_up, 100000);
    expect_flat(&f, call_and_fault, 1000);
    fixture_close(&f);
}

Test(memory, stays_flat_over_calls_on_vulkan)
{
    SessionFixture f;
    fixture_load(&f, BARE_VULKAN, LIBRARY);
    expect_flat(&f, call_and_fault, 2000);
    fixture_close(&f);
}

// Gives the first status that is not as it should be.
static gpuc_status use_a_session(SessionFixture *f, double *total)
{
    const gpuc_diagnostic *list;
    gpuc_status status = fixture_compile(f, LIBRARY);
    if (status == GPUC_OK)
        status = add_up(f, 0, total);
    if (status == GPUC_FAULT)
        status = gpuc_session_diagnostics(f->session, &list, &(size_t){0});
    return status == GPUC_OK ? add_up(f, 4, total) : status;
}

// False once the allocation with this number is never reached.
static bool survive_failure(SessionFixture *f, size_t number)
{
    double total = 0;
    watched = (Watched){.failing_allocation = number};
    gpuc_status status = use_a_session(f, &total);
    bool has_failed = watched.allocations >= number;
    watched.failing_allocation = 0;
    if (status == GPUC_OK ? total != SUM_OF_FOUR : status != GPUC_OUT_OF_MEMORY || !has_failed)
        cr_assert_fail("allocation %zu gives %s", number, gpuc_status_name(status));
    if (use_a_session(f, &total) != GPUC_OK || total != SUM_OF_FOUR)
        cr_assert_fail("the session does not recover from allocation %zu", number);
    return has_failed;
}

Test(memory, may_run_out_at_any_allocation_and_nothing_leaks)
{
    size_t number = 0;
    for (bool has_failed = true; has_failed;) {
        SessionFixture f;
        size_t before = live_bytes();
        fixture_open(&f, REFERENCE);
        has_failed = survive_failure(&f, ++number);
        fixture_close(&f);
        size_t after = live_bytes();
        cr_assert(number == 1 || after == before, "allocation %zu leaves %zd bytes", number,
                  after - before);
    }
    cr_expect_gt(number, 50);
}

Test(memory, may_run_out_at_any_allocation_on_vulkan)
{
    SessionFixture f;
    fixture_open(&f, VULKAN);
    size_t number = 1;
    while (survive_failure(&f, number))
        number++;
    cr_expect_gt(number, 50);
    fixture_close(&f);
}

Test(memory, may_run_out_before_there_is_a_session)
{
    gpuc_session *session;
    watched = (Watched){.failing_allocation = 1};
    cr_expect_eq(gpuc_session_create(NULL, &session), GPUC_OUT_OF_MEMORY);
    cr_expect_null(session);
    gpuc_device *device;
    watched = (Watched){.failing_allocation = 1};
    cr_expect_eq(gpuc_reference_device_create(NULL, &device), GPUC_OUT_OF_MEMORY);
    cr_expect_null(device);
}

// ---- Threads -----------------------------------------------------------------------------------

typedef struct {
    SessionFixture fixture;
    const char *text;
    bool works;
} Worker;

static void *run_text(void *context)
{
    Worker *w = context;
    w->works = fixture_compile(&w->fixture, w->text) == GPUC_OK &&
               gpuc_session_run(w->fixture.session, NULL) == GPUC_OK;
    return NULL;
}

// Each function is instantiated inside the one before, at the bottom of a deep expression.
static char *deep_program(int functions, int depth)
{
    char *text;
    FILE *stream = open_memstream(&text, &(size_t){0});
    for (int k = 0; k < functions; k++) {
        fprintf(stream, "fn f%d(x int) int: f%d(x)", k, k + 1);
        for (int level = 0; level < depth; level++)
            fputs(" + 1", stream);
        fputc('\n', stream);
    }
    fprintf(stream, "fn f%d(x int) int: x\nprintln(f\"{f0(5)}\")\n", functions);
    fclose(stream);
    return text;
}

Test(threads, a_deep_program_needs_little_of_the_callers_stack)
{
    char *text = deep_program(100, 500);
    Worker worker = {.text = text};
    fixture_open(&worker.fixture, REFERENCE);
    pthread_attr_t small;
    pthread_attr_init(&small);
    cr_assert_eq(pthread_attr_setstacksize(&small, 256 << 10), 0);
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, &small, run_text, &worker), 0);
    pthread_join(thread, NULL);
    cr_expect(worker.works);
    cr_expect_str_eq(worker.fixture.printed[0], "50005\n");
    pthread_attr_destroy(&small);
    fixture_close(&worker.fixture);
    free(text);
}

static void *work(void *context)
{
    Worker *w = context;
    w->works = true;
    for (int k = 0; k < 20; k++)
        w->works &= compile_and_call(&w->fixture) && call_and_fault(&w->fixture);
    return NULL;
}

Test(threads, sessions_work_side_by_side)
{
    Worker workers[4];
    pthread_t threads[4];
    for (size_t k = 0; k < 4; k++)
        fixture_open(&workers[k].fixture, k % 2 ? VULKAN : REFERENCE);
    for (size_t k = 0; k < 4; k++)
        cr_assert_eq(pthread_create(&threads[k], NULL, work, &workers[k]), 0);
    for (size_t k = 0; k < 4; k++)
        pthread_join(threads[k], NULL);
    for (size_t k = 0; k < 4; k++) {
        cr_expect(workers[k].works);
        fixture_close(&workers[k].fixture);
    }
}

// ---- The locale and signals --------------------------------------------------------------------

Test(locale, does_not_change_numbers_and_is_not_changed)
{
    cr_assert(setlocale(LC_ALL, "tr_TR.ISO-8859-9"), "LOCPATH has no Turkish locale");
    SessionFixture f;
    fixture_load(&f, VULKAN,
                 "fn main(x float)\n"
                 "    gpu var a = [0.0]\n"
                 "    forall i in 0..1: a[i] = x * 2.75\n"
                 "    let b = a\n"
                 "    println(f\"{b[0]} {x:.3}\")\n");
    gpuc_run_desc desc = {(const char *[]){"x=0.5"}, .word_count = 1};
    cr_assert_eq(gpuc_session_run(f.session, &desc), GPUC_OK);
    cr_expect_str_eq(f.printed[0], "1.375 0.500\n");
    cr_expect_str_eq(localeconv()->decimal_point, ",");
    fixture_close(&f);
}

Test(signals, stay_as_they_are_even_while_outputs_replace_their_files)
{
    char folder[] = "/tmp/gpuc-session-XXXXXX", word[64];
    cr_assert(mkdtemp(folder));
    snprintf(word, sizeof word, "result=%s/a.npy", folder);
    struct sigaction before[SIGSYS] = {0}, after;
    for (int number = 1; number < SIGSYS; number++)
        sigaction(number, NULL, &before[number]);

    SessionFixture f;
    fixture_load(&f, REFERENCE, "fn main(result out Array<i32, 2>)\n    result[1] = 7\n");
    gpuc_run_desc desc = {(const char *[]){word}, .word_count = 1};
    cr_expect_eq(gpuc_session_run(f.session, &desc), GPUC_OK);
    fixture_close(&f);

    cr_expect_eq(watched.signal_changes, 0);
    for (int number = 1; number < SIGSYS; number++) {
        sigaction(number, NULL, &after);
        cr_expect_eq(after.sa_handler, before[number].sa_handler, "signal %d", number);
    }
    cr_expect_eq(unlink(strchr(word, '=') + 1), 0);
    cr_expect_eq(rmdir(folder), 0);
}
