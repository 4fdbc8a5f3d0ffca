// What a `.mi` case cannot show of a run: the order of its output, and faults in IR that the
// compiler should never have let through.
#include <criterion/criterion.h>
#include <string.h>

#include "base/text.h"
#include "driver/session.h"

typedef struct {
    gpuc_device *device;
    gpuc_session *session;
    Arena arena;
    Text output; // both streams, and the traces
} ReferenceRun;

static bool collect(void *context, bool to_stderr, const char *bytes, size_t length)
{
    (void)to_stderr;
    ReferenceRun *run = context;
    text_append(&run->arena, &run->output, bytes, length);
    return true;
}

static void collect_trace(void *context, gpuc_log_kind kind, const char *line, size_t length)
{
    cr_assert_eq(kind, GPUC_LOG_TRACE);
    collect(context, true, line, length);
    collect(context, true, "\n", 1);
}

// To verify, it takes the first Vulkan device.
static void prepare(ReferenceRun *run, const char *text, bool verify)
{
    *run = (ReferenceRun){0};
    gpuc_device_desc device = {"0", collect_trace, .log_context = run};
    cr_assert_eq(
        (verify ? gpuc_device_create : gpuc_reference_device_create)(&device, &run->device),
        GPUC_OK);
    gpuc_session_desc desc = {run->device, collect, .context = run};
    cr_assert_eq(session_create(&desc, &(SessionTools){.verify = verify}, &run->session), GPUC_OK);
    gpuc_compile_desc program = {"t.mi", text, .length = strlen(text)};
    cr_assert_eq(gpuc_session_compile(run->session, &program), GPUC_OK);
}

static void finish(ReferenceRun *run)
{
    gpuc_session_destroy(run->session);
    gpuc_device_destroy(run->device);
    arena_destroy(&run->arena);
}

static const Diagnostic *expect_fault(ReferenceRun *run, DiagCode code)
{
    cr_assert_eq(gpuc_session_run(run->session, NULL), GPUC_FAULT);
    const Diagnostic *fault = vec_last(&run->session->compilation.diags.list);
    cr_assert_eq(fault->code, code);
    return fault;
}

static IrInst *find_in_kernel(const ReferenceRun *run, IrOp op)
{
    IR_FOR_EACH (inst, run->session->compilation.module->kernels.items[0]->func->body) {
        if (inst->op == op)
            return inst;
    }
    cr_assert_fail("the kernel has no %s", ir_op_name(op));
    abort();
}

Test(reference, makes_a_waived_check_and_blames_the_compiler)
{
    ReferenceRun run;
    prepare(&run,
            "gpu let by = [1, 0]\n"
            "gpu var d = [0, 0]\n"
            "forall i in 0..2\n"
            "    d[i] = 6 / by[i]\n",
            false);
    find_in_kernel(&run, IR_DIV)->waived = 1;
    cr_assert(strstr(expect_fault(&run, DIAG_DIVISION_BY_ZERO)->message, "bug in gpuc"));
    finish(&run);
}

// `check` would refuse the barrier, so the kernel has a `trace` where it is to go.
static void expect_divergence(const char *text, const char *absent_thread)
{
    ReferenceRun run;
    prepare(&run, text, false);
    find_in_kernel(&run, IR_TRACE)->op = IR_BARRIER;
    cr_assert(strstr(expect_fault(&run, DIAG_DIVERGENT_BARRIER)->message, absent_thread));
    finish(&run);
}

Test(reference, reports_a_barrier_that_a_thread_skips)
{
    expect_divergence("gpu fn k()\n"
                      "    if kernel.global_idx.x != 6\n"
                      "        trace(\"\")\n"
                      "k().launch(Dim3(2, 1, 1), Dim3(4, 1, 1))\n",
                      "and thread (6, 0, 0)");
}

Test(reference, reports_a_barrier_that_threads_reach_on_different_trips)
{
    expect_divergence("gpu fn k()\n"
                      "    for trip in 0..2\n"
                      "        if kernel.thread_idx.x == trip\n"
                      "            trace(\"\")\n"
                      "k().launch(Dim3(1, 1, 1), Dim3(2, 1, 1))\n",
                      "and thread (1, 0, 0)");
}

// The threads run in quite another order than that of their lines.
static void expect_traces_in_order(bool verify)
{
    ReferenceRun run;
    prepare(&run,
            "gpu fn k()\n"
            "    let x = kernel.global_idx.x\n"
            "    let y = kernel.global_idx.y\n"
            "    trace(f\"{x},{y} a\")\n"
            "    kernel.barrier()\n"
            "    trace(f\"{x},{y} b\")\n"
            "println(\"before\")\n"
            "k().launch(Dim3(2, 20, 1), Dim3(8, 2, 1))\n"
            "println(\"after\")\n",
            verify);
    cr_assert_eq(gpuc_session_run(run.session, NULL), GPUC_OK);

    Arena *arena = &run.arena;
    Text expected = {0};
    text_printf(arena, &expected, "before\n");
    for (int line = 0; line < 1000; line++)
        text_printf(arena, &expected, "%d,%d %c\n", line / 80, line / 2 % 40, "ab"[line % 2]);
    text_printf(arena, &expected, "... and 280 more trace lines\nafter\n");
    cr_assert_str_eq(text_string(&run.output), text_string(&expected));
    finish(&run);
}

Test(reference, prints_the_first_traces_in_order)
{
    expect_traces_in_order(false);
}

Test(reference, prints_traces_once_when_it_verifies)
{
    expect_traces_in_order(true);
}

// tests/session can fail only an arena's chunks. Here each request to an arena fails in turn.
Test(reference, survives_the_failure_of_each_request_of_a_run)
{
    static const char TEXT[] = "gpu var a = Array<i32, 4>()\n"
                               "var names = [\"x\"]\n"
                               "forall i in 0..4\n"
                               "    trace(f\"{i}\")\n"
                               "    a[i * i] = i\n"
                               "println(names[0])\n";
    gpuc_status status = GPUC_OUT_OF_MEMORY;
    uint64_t request = 0;
    while (status == GPUC_OUT_OF_MEMORY) {
        ReferenceRun run;
        prepare(&run, TEXT, false);
        Guard *guard = &run.session->own_guard;
        guard->failing_allocation = guard->allocations + ++request;
        status = gpuc_session_run(run.session, NULL);
        cr_assert_eq(gpuc_counter_get(run.device, GPUC_COUNTER_RELEASES),
                     gpuc_counter_get(run.device, GPUC_COUNTER_UPLOADS));
        cr_assert_eq(gpuc_device_wait(run.device), GPUC_OK);
        finish(&run);
    }
    cr_expect_eq(status, GPUC_FAULT);
    cr_expect_gt(request, 10);
}
