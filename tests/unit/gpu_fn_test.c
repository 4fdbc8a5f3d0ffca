// That a `gpu fn` loses the checks that its launches make needless, and is unrolled and merged.
// tests/fuzz/kernels.py checks what the code computes.
#include "compile_fixture.h"

CompilingSuite(gpu_fn);

// A kernel with that body, in blocks of 64 threads over an array of `n` elements.
static const char *program(const char *body, const char *size, const char *launches)
{
    return arena_printf(&compilation.arena,
                        "gpu fn k(a out Array<f32, N>, p int)\n"
                        "    let first = kernel.block_idx.x * 256 + kernel.thread_idx.x * 4\n"
                        "    %s\n"
                        "fn work(a out Array<f32, N>)\n"
                        "    %s\n"
                        "fn main(n int = 1024)\n"
                        "    gpu var a = Array<f32, %s>()\n"
                        "    work(a)\n",
                        body, launches, size);
}

static const char *over_grid(const char *grid)
{
    return arena_printf(&compilation.arena, "k(a, 3).launch(Dim3(%s, 1, 1), Dim3(64, 1, 1))", grid);
}

static size_t count_checks(const char *text, bool has_host_code)
{
    const SourceFile *source = sources_add(&compilation.sources, "test.mi", text, strlen(text));
    compile(&compilation, source,
            &(CompileOptions){.prepare = true, .has_host_code = has_host_code});
    cr_assert_not_null(compilation.module);
    size_t count = 0;
    IR_FOR_EACH (inst, compilation.module->kernels.items[0]->func->body)
        count += ir_live_checks(inst) != 0 || (inst->facts & FACT_CHECKS_OVERFLOW);
    return count;
}

static const char STORE[] = "a[first + p] = 1.0";
static const char FILL[] = "for j in 0..4: a[first + j] = 1.0";

Test(gpu_fn, a_constant_launch_removes_checks)
{
    cr_expect_eq(count_checks(program(STORE, "1024", over_grid("4")), true), 0);
}

Test(gpu_fn, so_does_a_grid_that_follows_from_the_size)
{
    cr_expect_eq(count_checks(program(STORE, "n", over_grid("N / 256")), true), 0);
}

Test(gpu_fn, a_grid_that_is_rounded_up_keeps_the_check_of_its_index)
{
    cr_expect_eq(count_checks(program(STORE, "n", over_grid("(N + 255) / 256")), true), 1);
}

Test(gpu_fn, every_launch_counts)
{
    const char *two =
        arena_printf(&compilation.arena, "%s\n    %s", over_grid("4"), over_grid("5"));
    cr_expect_eq(count_checks(program(STORE, "1024", two), true), 1);
}

Test(gpu_fn, another_host_may_launch_it_with_any_grid)
{
    cr_expect_gt(count_checks(program(STORE, "1024", over_grid("4")), false), 1);
}

static EmittedKernel large_kernel(const char *body)
{
    return emit_first(program(body, "1 << 24", over_grid("1 << 16")),
                      (EmitOptions){gpuc_portable_profile(), .unchecked = true});
}

Test(gpu_fn, neighbouring_stores_merge)
{
    gpuc_kernel_desc desc = large_kernel(FILL).desc;
    cr_expect_eq(count_opcodes(&desc, SpvOpStore), 1);
}

Test(gpu_fn, loops_that_index_a_small_local_array_go_altogether)
{
    EmittedKernel kernel =
        large_kernel("var own = Array<f32, 24>()\n"
                     "    for j in 0..24\n"
                     "        for r in 0..kernel.thread_idx.x: own[j] = own[j] * 2 + 1\n"
                     "    for j in 0..24: a[first] += own[23 - j]");
    const LoopSchedule *loops = kernel.schedule.loops.items;
    cr_expect(loops[0].kind == UNROLL_FULLY && loops[2].kind == UNROLL_FULLY);
}

Test(gpu_fn, lanes_stay_in_step_through_a_warp_operation)
{
    EmittedKernel kernel =
        large_kernel("var s = 1.0\n"
                     "    for j in 0..kernel.thread_idx.x: s = kernel.warp.sum(s)\n"
                     "    for j in 0..kernel.thread_idx.x: s = s * s\n"
                     "    a[first] = s");
    cr_expect_eq(kernel.schedule.loops.items[0].kind, UNROLL_NONE);
    cr_expect_eq(kernel.schedule.loops.items[1].kind, UNROLL_COUNTED);
}
