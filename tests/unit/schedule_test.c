// That each part of a schedule is chosen where it should be, and shows in the code. Generated
// programs check what that code computes.
#include "compile_fixture.h"
#include "schedule/tuning.h"

static const char COPY[] = "gpu let xs = Array<f32, 4194304>()\n"
                           "gpu var ys = Array<f32, 4194304>()\n"
                           "forall i in 0..4194304: ys[i] = xs[i]\n";

static const char PRODUCT[] = "gpu let a = Array<f32, 2048, 2048>()\n"
                              "gpu var c = Array<f32, 2048, 2048>()\n"
                              "forall x, y in 0..2048, 0..2048\n"
                              "    var sum = 0.0\n"
                              "    for k in 0..2048: sum += a[y, k] * a[k, x]\n"
                              "    c[y, x] = sum\n";

CompilingSuite(schedule);

static EmittedKernel kernel_of(const char *text, const char *tuning, const gpuc_launch_desc *launch)
{
    EmitOptions options = {gpuc_portable_profile(), .tuning = tuning, .launch = launch};
    options.profile.features = GPUC_FEATURE_INT64;
    return emit_first(text, options);
}

// A kernel over four million iterations, whose body has `xs`, `ys` and a number `n`.
static const char *stream_with(const char *body)
{
    return arena_printf(&compilation.arena,
                        "use system.math\n"
                        "fn main(n i32 = 100)\n"
                        "    gpu let xs = Array<f32, 4194304>()\n"
                        "    gpu var ys = Array<f32, 4194304>()\n"
                        "    forall i in 0..4194304\n"
                        "        var s = xs[i]\n"
                        "        %s\n"
                        "        ys[i] = s\n",
                        body);
}

static void expect_unrolled(EmittedKernel kernel, UnrollKind kind, uint32_t factor)
{
    cr_assert_eq(kernel.schedule.loops.count, 1);
    cr_expect_eq(kernel.schedule.loops.items[0].kind, kind);
    cr_expect_eq(kernel.schedule.loops.items[0].factor, factor);
}

static uint32_t tile(const gpuc_kernel_desc *desc, int axis)
{
    return gpuc_group_span(desc, axis) / desc->group_size[axis];
}

// ---- Loops -------------------------------------------------------------------------------------

Test(schedule, a_short_loop_goes_altogether)
{
    expect_unrolled(kernel_of(stream_with("for k in 0..5: s = s * s"), NULL, NULL), UNROLL_FULLY,
                    5);
    cr_expect_eq(count_after("unroll", "loop"), 0);
    cr_expect_eq(count_after("unroll", "f32 = mul"), 5);
}

Test(schedule, a_constant_loop_leaves_its_remainder_as_straight_code)
{
    expect_unrolled(kernel_of(stream_with("for k in 0..103: s = s * s"), "unroll=4", NULL),
                    UNROLL_CONSTANT, 4);
    cr_expect_eq(count_after("unroll", "f32 = mul"), 4 + 103 % 4);
    cr_expect_eq(count_after("unroll", "= if"), 0);
}

Test(schedule, a_while_that_counts_is_unrolled_as_a_for_is)
{
    const char *const loops[] = {
        "for k in 0..n: s = s * s",
        "var k = 0\n        while n > k\n            s = s * s\n            k = 1 + k"};
    for (size_t k = 0; k < COUNT_OF(loops); k++) {
        expect_unrolled(kernel_of(stream_with(loops[k]), "unroll=4", NULL), UNROLL_COUNTED, 4);
        cr_expect_eq(count_after("unroll", "f32 = mul"), 4 + 3);
        cr_expect_eq(count_after("unroll", "= if"), 3);
    }
}

Test(schedule, a_loop_of_arithmetic_is_predicated_and_jammed)
{
    EmittedKernel kernel =
        kernel_of(stream_with("while s < 100.0: s = s * s"), "predicated=4,joined_y=2", NULL);
    expect_unrolled(kernel, UNROLL_PREDICATED, 4);
    cr_expect_eq(count_after("unroll", "f32 = mul"), 4);
    cr_expect_eq(count_after("unroll", "= if"), 0);
    cr_expect_eq(kernel.schedule.tile[0], 2);
}

Test(schedule, a_loop_that_loads_is_unrolled_only_to_stretch_a_cap)
{
    const char *text = stream_with("while s < 100.0: s += xs[(s as int) & 7]");
    gpuc_value n = {0};
    const gpuc_launch_desc launch = {.end = {4194304}, .parameters = &n};
    expect_unrolled(kernel_of(text, NULL, &launch), UNROLL_NONE, 1);

    text = "gpu var xs = Array<f32, 8>()\n"
           "gpu forall i in 0..1\n"
           "    var s = 0.0\n"
           "    while s < 100.0: s += xs[(s as int) & 7]\n"
           "    xs[0] = s\n";
    EmitOptions options = {gpuc_portable_profile(), .launch = &launch};
    options.profile.loop_cap = 65535;
    // It is presumed to make a million trips.
    expect_unrolled(emit_first(text, options), UNROLL_GUARDED, 16);
    cr_expect_eq(count_after("unroll", "= load"), 16);
}

// ---- Tiles -------------------------------------------------------------------------------------

Test(schedule, a_stencil_loads_each_element_of_its_window_once)
{
    const char *text =
        "gpu let a = Array<f32, 2050, 2048>()\n"
        "gpu var b = Array<f32, 2048, 2048>()\n"
        "forall x, y in 0..2048, 0..2048: b[y, x] = a[y, x] + a[y + 1, x] + a[y + 2, x]\n";
    EmittedKernel kernel = kernel_of(text, "gpu,window_y=4", &(gpuc_launch_desc){0});
    cr_expect_eq(kernel.schedule.tile[1], 4);
    cr_expect_eq(count_after("map", "= load"), 4 * 3 + 3,
                 "three are in a version that is never taken");
    cr_expect_eq(count_after("merge accesses", "= load"), 4 + 2);
}

Test(schedule, a_flat_index_streams_as_axes_do)
{
    cr_expect_eq(kernel_of(stream_with("s += xs[i / 64 * 64 + i % 64]"), "gpu,stream=4", NULL)
                     .schedule.tile[0],
                 4);
    const char *scattered =
        "gpu let xs = Array<f32, 4194304>()\n"
        "gpu var ys = Array<f32, 4194304>()\n"
        "forall i in 1..4194304: ys[i % 64 * 65536 + i / 64] = xs[i % 128 * 32768 + i / 128]\n";
    cr_expect_eq(kernel_of(scattered, "gpu,stream=4", NULL).schedule.tile[0], 1);
}

Test(schedule, one_that_a_test_sets_is_applied)
{
    Schedule schedule = kernel_of(PRODUCT, "stages=0", NULL).schedule;
    schedule.tile[0] = 2;
    schedule.tile[1] = 1;
    schedule.group[0] = schedule.group[1] = 4;
    schedule.loops.items[0] = (LoopSchedule){.kind = UNROLL_CONSTANT, .factor = 3};
    gpuc_kernel_desc desc =
        emit_first(PRODUCT, (EmitOptions){gpuc_portable_profile(), .schedule = &schedule}).desc;
    cr_expect(gpuc_group_span(&desc, 0) == 8 && gpuc_group_span(&desc, 1) == 4);
    cr_expect_eq(count_after("unroll", "f32 = mul_add"), 3 + 2048 % 3);
    cr_expect_eq(count_fmas(&desc), 2 * 2 * (3 + 2048 % 3), "whole tiles, and those at an edge");
}

Test(schedule, sixteen_floats_take_two_stores_on_a_cpu)
{
    gpuc_kernel_desc desc = kernel_of(COPY, "cpu,stream=16", &(gpuc_launch_desc){0}).desc;
    cr_expect_eq(tile(&desc, 0), 16);
    cr_expect_eq(count_opcodes(&desc, SpvOpStore), 2 + 1,
                 "one is for a launch that is not aligned");
}

Test(schedule, a_tile_goes_through_one_loop)
{
    const char *tuning = "gpu,stages=0,reuse_x=4,reuse_y=4,unroll=1,wide_words=1,tile_row=32";
    gpuc_kernel_desc desc = kernel_of(PRODUCT, tuning, &(gpuc_launch_desc){0}).desc;
    gpuc_kernel_desc untiled =
        kernel_of(PRODUCT, "stages=0,reuse_x=1,reuse_y=1,unroll=1", &(gpuc_launch_desc){0}).desc;
    cr_expect_eq(count_opcodes(&desc, SpvOpLoopMerge), 1);
    cr_expect_eq(count_fmas(&desc), 4 * 4);
    cr_expect_eq(count_opcodes(&desc, SpvOpLoad) - count_opcodes(&untiled, SpvOpLoad), 4 + 4 - 2);
}

Test(schedule, a_small_launch_is_left_untuned_until_it_is_outgrown)
{
    const char *text = "fn clear(n int)\n"
                       "    gpu var g = Array<f32, n>()\n"
                       "    forall i in 0..n: g[i] = 1.0\n"
                       "clear(5)\n"
                       "clear(6)\n";
    gpuc_value parameters[2] = {0};
    gpuc_launch_desc small = {.end = {100}, .parameters = parameters}, large = small;
    large.end[0] = 100000000;
    EmittedKernel kernel = kernel_of(text, "cpu", &small);
    cr_expect_eq(tile(&kernel.desc, 0), 1);
    cr_expect_not(estimate_is_outgrown(&kernel.estimate, &kernel.desc, &small));
    cr_expect(estimate_is_outgrown(&kernel.estimate, &kernel.desc, &large));
    kernel = kernel_of(text, "cpu", &large);
    cr_expect_gt(tile(&kernel.desc, 0), 1);
}

// ---- Reductions and atomics --------------------------------------------------------------------

static const char SUM[] = "gpu let xs = Array<f32, 16777216>()\n"
                          "var total f32 = 0.0\n"
                          "forall i in 0..16777216: total += xs[i]\n";

Test(schedule, a_sum_adds_a_pass_of_its_run_before_one_compensated_step)
{
    kernel_of(SUM, "gpu,fold_width=1", NULL);
    size_t of_one = count_after("map", "f32 = add");
    Schedule schedule = kernel_of(SUM, "gpu,fold_width=8", NULL).schedule;
    cr_expect(schedule.mapping == MAPPING_RUNS && schedule.run_width == 8);
    cr_expect_eq(count_after("map", "= load %xs"), 8 + 1, "one is for the rest of the run");
    cr_expect_eq(count_after("map", "f32 = add") - of_one, 7 + 7 + 1, "a tree for each scale");
}

Test(schedule, subgroups_combine_a_sum_where_the_device_has_shuffles)
{
    EmitOptions options = {.profile = gpuc_portable_profile()};
    gpuc_kernel_desc desc = emit_first(SUM, options).desc;
    cr_expect_eq(count_opcodes(&desc, SpvOpGroupNonUniformShuffle), 0);
    options.profile.features |= GPUC_FEATURE_SUBGROUP_SHUFFLE;
    options.profile.subgroup_size = 32;
    desc = emit_first(SUM, options).desc;
    cr_expect_eq(count_opcodes(&desc, SpvOpGroupNonUniformShuffle), 2,
                 "the sum and its compensation");
}

Test(schedule, counts_go_to_shared_bins_on_a_gpu_and_private_ones_on_a_cpu)
{
    const char *text = "gpu let xs = Array<u32, 16777216>()\n"
                       "var bins = Array<int, 256>()\n"
                       "forall i in 0..16777216: bins[xs[i] >> 24] += 1\n";
    gpuc_kernel_desc desc = kernel_of(text, NULL, NULL).desc;
    cr_expect_eq(desc.shared_bytes, 256 * sizeof(uint32_t));
    cr_expect_eq(desc.reductions[0].partial_type, GPUC_U32);
    desc = kernel_of(text, "cpu", NULL).desc;
    cr_expect_eq(desc.shared_bytes, 0);
    cr_expect_eq(count_opcodes(&desc, SpvOpAtomicIAdd), 0);
}

Test(schedule, counts_in_a_large_target_are_gathered_since_they_need_no_carry)
{
    const char *format = "gpu let xs = Array<u32, 16777216>()\n"
                         "var bins = Array<int, 1024>()\n"
                         "forall i in 0..16777216: bins[xs[i] >> 22] += %s\n";
    Arena *arena = &compilation.arena;
    cr_expect_gt(kernel_of(arena_printf(arena, format, "1"), NULL, NULL).desc.shared_bytes, 0);
    cr_expect_eq(kernel_of(arena_printf(arena, format, "i"), NULL, NULL).desc.shared_bytes, 0);
}

Test(schedule, atomics_are_gathered_unless_their_results_are_used)
{
    const char *format = "gpu var xs = Array<u32, 16777216>()\n"
                         "gpu var bins = Array<Atomic<u32>, 256>()\n"
                         "forall i in 0..16777216\n"
                         "    %satomic_add(bins, xs[i] >> 24, 1)\n";
    Arena *arena = &compilation.arena;
    cr_expect_gt(kernel_of(arena_printf(arena, format, ""), NULL, NULL).desc.shared_bytes, 0);
    cr_expect_eq(kernel_of(arena_printf(arena, format, "xs[i] = "), NULL, NULL).desc.shared_bytes,
                 0);
}

// ---- The pipeline ------------------------------------------------------------------------------

Test(schedule, a_kernel_with_checks_keeps_the_rules_of_the_ir_in_every_step)
{
    cr_expect_gt(kernel_of(stream_with("s += xs[n]"), NULL, NULL).desc.site_count, 0);
    const char *const steps[] = {"faults",       "traces",         "unroll", "map",
                                 "fault report", "threads",        "memory", "warps",
                                 "arithmetic",   "merge accesses", "tidy",   "loop cap"};
    for (size_t k = 0; k < COUNT_OF(steps); k++)
        cr_expect_eq(count_after(steps[k], "= storage") > 0, true, "%s", steps[k]);
}

Test(schedule, a_broken_rule_is_reported_with_the_step_that_follows_it)
{
    const IrModule *module = module_of(COPY);
    const IrKernel *kernel = module->kernels.items[0];
    ir_result(kernel->func->body->first)->type = SCALAR_I32;
    const char *error = emit_kernel(module, &compilation.sources, kernel,
                                    &(EmitOptions){.profile = gpuc_portable_profile()})
                            .error;
    cr_expect(error && strstr(error, "invalid IR after share iterations"));
}

Test(schedule, emitting_keeps_little_more_than_the_code)
{
    IrModule *module = module_of(PRODUCT);
    module->watch = (IrWatch){0};
    const EmitOptions options = {.profile = gpuc_portable_profile()};
    size_t before = compilation.arena.size - compilation.arena.left, values = module->value_count;
    size_t words = emit_kernel(module, &compilation.sources, module->kernels.items[0], &options)
                       .desc.code_words;
    cr_expect_lt(compilation.arena.size - compilation.arena.left - before,
                 2 * words * sizeof(uint32_t));
    cr_expect_eq(module->value_count, values);
}

Test(schedule, refuses_what_is_no_list_of_choices)
{
    const gpuc_profile profile = {0};
    Tuning tuning;
    cr_assert(tuning_choose(&profile, "cpu,stream=2,min_work=7", &tuning));
    cr_expect(tuning.stream == 2 && tuning.min_work == 7 && tuning.contiguous);
    const char *const wrong[] = {
        "",           "cpus",      "stream",  "stream=", "stream=0",   "stream=3",
        "stream=128", "stream=2,", "pairs=2", "speed=1", "min_work=-1"};
    for (size_t k = 0; k < COUNT_OF(wrong); k++)
        cr_expect_not(tuning_choose(&profile, wrong[k], &tuning), "%s", wrong[k]);
}
