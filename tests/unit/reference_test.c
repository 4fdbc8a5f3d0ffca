// What a `.mi` case cannot show of a run: the order of its output, and faults in IR that the
// compiler should never have let through.
#include <criterion/criterion.h>
#include <string.h>

#include "base/text.h"
#include "driver/compile.h"
#include "vm/vm.h"

typedef struct {
    Compilation compilation;
    Text output; // both streams
    bool refuses_output;
} Run;

static bool collect(void *context, VmStream stream, const char *bytes, size_t length)
{
    (void)stream;
    Run *run = context;
    text_append(&run->compilation.arena, &run->output, bytes, length);
    return !run->refuses_output;
}

static void prepare(Run *run, const char *text)
{
    *run = (Run){0};
    compilation_init(&run->compilation, NULL);
    const SourceFile *source = sources_add(&run->compilation.sources, "t.mi", text, strlen(text));
    cr_assert(compile(&run->compilation, source, &(CompileOptions){.prepare = true}));
}

static VmOutcome run_on(Run *run, const char *device, bool verify)
{
    VmOptions options = {
        .device = device, .verify = verify, .write = collect, .write_context = run};
    return vm_run(run->compilation.module, &options, &run->compilation.diags);
}

static const Diagnostic *expect_fault(Run *run, DiagCode code)
{
    cr_assert_eq(run_on(run, VM_REFERENCE_DEVICE, false), VM_PROGRAM_FAULT);
    const Diagnostic *fault = vec_last(&run->compilation.diags.list);
    cr_assert_eq(fault->code, code);
    return fault;
}

static IrInst *find_in_kernel(const Run *run, IrOp op)
{
    IR_FOR_EACH (inst, run->compilation.module->kernels.items[0]->func->body) {
        if (inst->op == op)
            return inst;
    }
    cr_assert_fail("the kernel has no %s", ir_op_name(op));
    abort();
}

Test(reference, makes_a_waived_check_and_blames_the_compiler)
{
    Run run;
    prepare(&run, "gpu let by = [1, 0]\n"
                  "gpu var d = [0, 0]\n"
                  "forall i in 0..2\n"
                  "    d[i] = 6 / by[i]\n");
    find_in_kernel(&run, IR_DIV)->waived = 1;
    cr_assert(strstr(expect_fault(&run, DIAG_DIVISION_BY_ZERO)->message, "bug in gpuc"));
    compilation_destroy(&run.compilation);
}

// `check` would refuse the barrier, so the kernel has a `trace` where it is to go.
static void expect_divergence(const char *text, const char *absent_thread)
{
    Run run;
    prepare(&run, text);
    find_in_kernel(&run, IR_TRACE)->op = IR_BARRIER;
    cr_assert(strstr(expect_fault(&run, DIAG_DIVERGENT_BARRIER)->message, absent_thread));
    compilation_destroy(&run.compilation);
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
static void expect_traces_in_order(const char *device, bool verify)
{
    Run run;
    prepare(&run, "gpu fn k()\n"
                  "    let x = kernel.global_idx.x\n"
                  "    let y = kernel.global_idx.y\n"
                  "    trace(f\"{x},{y} a\")\n"
                  "    kernel.barrier()\n"
                  "    trace(f\"{x},{y} b\")\n"
                  "println(\"before\")\n"
                  "k().launch(Dim3(2, 20, 1), Dim3(8, 2, 1))\n"
                  "println(\"after\")\n");
    cr_assert_eq(run_on(&run, device, verify), VM_FINISHED);

    Arena *arena = &run.compilation.arena;
    Text expected = {0};
    text_printf(arena, &expected, "before\n");
    for (int line = 0; line < 1000; line++)
        text_printf(arena, &expected, "%d,%d %c\n", line / 80, line / 2 % 40, "ab"[line % 2]);
    text_printf(arena, &expected, "... and 280 more trace lines\nafter\n");
    cr_assert_str_eq(text_string(&run.output), text_string(&expected));
    compilation_destroy(&run.compilation);
}

Test(reference, prints_the_first_traces_in_order)
{
    expect_traces_in_order(VM_REFERENCE_DEVICE, false);
}

Test(reference, prints_traces_once_when_it_verifies)
{
    expect_traces_in_order("0", true);
}

Test(vm, ends_an_endless_program_whose_output_is_refused)
{
    Run run;
    prepare(&run, "forever\n"
                  "    println(\"y\")\n");
    run.refuses_output = true;
    cr_assert_eq(run_on(&run, VM_REFERENCE_DEVICE, false), VM_OUTPUT_FAILED);
    compilation_destroy(&run.compilation);
}
