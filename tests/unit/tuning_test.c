// That the steps for speed apply where they should. Generated programs check what they compute.
#include <criterion/criterion.h>
#include <spirv/unified1/spirv.h>
#include <string.h>

#include "driver/compile.h"
#include "schedule/tuning.h"
#include "target/emit.h"

enum {
    SPIRV_HEADER_WORDS = 5
};

static const char COPY[] = "gpu let xs = Array<f32, 4194304>()\n"
                           "gpu var ys = Array<f32, 4194304>()\n"
                           "forall i in 0..4194304: ys[i] = xs[i]\n";

static const char PRODUCT[] = "gpu let a = Array<f32, 2048, 2048>()\n"
                              "gpu var c = Array<f32, 2048, 2048>()\n"
                              "forall x, y in 0..2048, 0..2048\n"
                              "    var sum = 0.0\n"
                              "    for k in 0..2048: sum += a[y, k] * a[k, x]\n"
                              "    c[y, x] = sum\n";

// Criterion runs each test in a process of its own.
static Compilation compilation;

static void start(void)
{
    compilation_init(&compilation, NULL);
}

static void finish(void)
{
    compilation_destroy(&compilation);
}

TestSuite(tuning, .init = start, .fini = finish);

static EmittedKernel kernel_of(const char *text, const char *tuning, const gpuc_launch_desc *launch)
{
    const SourceFile *source = sources_add(&compilation.sources, "test.mi", text, strlen(text));
    cr_assert(compile(&compilation, source, &(CompileOptions){.prepare = true}), "%s", text);
    EmitOptions options = {gpuc_portable_profile(), .tuning = tuning, .launch = launch};
    options.profile.features = GPUC_FEATURE_INT64;
    IrModule *module = compilation.module;
    EmittedKernel kernel =
        emit_kernel(module, &compilation.sources, module->kernels.items[0], &options);
    cr_assert_null(kernel.error, "%s", kernel.error);
    return kernel;
}

static uint32_t count_opcodes(const gpuc_kernel_desc *desc, SpvOp op)
{
    uint32_t count = 0;
    for (size_t at = SPIRV_HEADER_WORDS; at < desc->code_words;
         at += desc->code[at] >> SpvWordCountShift)
        count += (desc->code[at] & SpvOpCodeMask) == op;
    return count;
}

static uint32_t tile(const gpuc_kernel_desc *desc, int axis)
{
    return gpuc_group_span(desc, axis) / desc->group_size[axis];
}

Test(tuning, sixteen_floats_take_two_stores_on_a_cpu)
{
    gpuc_kernel_desc desc = kernel_of(COPY, "cpu,stream=16", &(gpuc_launch_desc){0}).desc;
    cr_expect_eq(tile(&desc, 0), 16);
    cr_expect_eq(count_opcodes(&desc, SpvOpStore), 2 + 1,
                 "one is for a launch that is not aligned");
}

Test(tuning, a_tile_goes_through_one_loop)
{
    const char *tuning = "gpu,reuse_x=4,reuse_y=4,unroll=1,wide_words=1,tile_row=32";
    gpuc_kernel_desc desc = kernel_of(PRODUCT, tuning, &(gpuc_launch_desc){0}).desc;
    gpuc_kernel_desc plain =
        kernel_of(PRODUCT, "reuse_x=1,reuse_y=1,unroll=1", &(gpuc_launch_desc){0}).desc;
    cr_expect_eq(count_opcodes(&desc, SpvOpLoopMerge), 1);
    cr_expect_eq(count_opcodes(&desc, SpvOpFMul), 4 * 4);
    cr_expect_eq(count_opcodes(&desc, SpvOpLoad) - count_opcodes(&plain, SpvOpLoad), 4 + 4 - 2);
}

Test(tuning, a_small_launch_is_left_plain_until_it_is_outgrown)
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
    cr_expect_not(emit_is_outgrown(&kernel, &small));
    cr_expect(emit_is_outgrown(&kernel, &large));
    kernel = kernel_of(text, "cpu", &large);
    cr_expect_gt(tile(&kernel.desc, 0), 1);
}

Test(tuning, counts_go_to_shared_bins_on_a_gpu_and_private_ones_on_a_cpu)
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

Test(tuning, atomics_are_gathered_unless_their_results_are_used)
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

Test(tuning, refuses_what_is_no_list_of_choices)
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
