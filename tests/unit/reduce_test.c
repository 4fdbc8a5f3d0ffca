// Reductions and traces from IR to the device, in launches that a small device must cut into many
// dispatches. tests/lang/ has the cases that a program can reach.
#include <stdio.h>
#include <string.h>

#include "core/backend.h"
#include "ir/shorthand.h"
#include "rig.h"
#include "target/emit.h"

enum {
    BINS = 19,
    WIDTH = 700,
    HEIGHT = 90,
};

static IrValue *add_target(IrBuilder *b, ScalarType type, uint32_t count)
{
    return ir_add_parameter(b->module, b->region, type,
                            ir_array_of(b->module, SPACE_HOST, type, count));
}

static void accumulate(IrBuilder *b, IrValue *target, IrValue *index, ArithOp op, IrValue *term)
{
    IrInst *inst = ir_flat_access(b, IR_ACCUMULATE, target, index);
    inst->access.reduction = op;
    ir_add_operand(b->module, inst, term);
}

// forall x, y: bins[y % BINS] -= x * 3000000, product *= 2 * x + 1, tenths += 0.1, trace(f"{y}")
static IrKernel build_kernel(IrModule *module)
{
    IrFunc *func = ir_func_create(module, "tally", (Span){0}, SIDE_DEVICE);
    IrBuilder b = {.module = module, .region = func->body, .side = SIDE_DEVICE};
    IrValue *x = ir_add_parameter(module, func->body, SCALAR_I32, NULL);
    IrValue *y = ir_add_parameter(module, func->body, SCALAR_I32, NULL);
    IrValue *bins = add_target(&b, SCALAR_I64, BINS);
    IrValue *product = add_target(&b, SCALAR_I64, 1);
    IrValue *tenths = add_target(&b, SCALAR_F64, 1);

    IrValue *bin = ir_binary_int(&b, IR_REM, y, BINS);
    accumulate(&b, bins, bin, ARITH_SUB, ir_binary_int(&b, IR_MUL, x, 3000000));
    IrValue *odd = ir_binary_int(&b, IR_ADD, ir_binary(&b, IR_ADD, x, x), 1);
    accumulate(&b, product, ir_i32(&b, 0), ARITH_MUL, odd);
    accumulate(&b, tenths, ir_i32(&b, 0), ARITH_ADD,
               ir_constant(module, SCALAR_F32, (Scalar){.f = 0.1F}));

    IrInst *trace = ir_emit(&b, IR_TRACE, y);
    trace->format = arena_new(module->arena, IrFormat);
    vec_push(module->arena, trace->format, (IrFormatPiece){"", 0, true, {.precision = -1}});
    ir_emit_list(&b, IR_YIELD, NULL, 0);
    return (IrKernel){.name = "tally", .axes = 2, .func = func};
}

typedef struct {
    int lines;
    int wrong;
} Listener;

static void check_line(void *context, gpuc_log_kind kind, const char *line, size_t length)
{
    Listener *listener = context;
    char expected[64];
    if (listener->lines < GPUC_TRACE_LINE_LIMIT)
        snprintf(expected, sizeof expected, "%d", listener->lines % HEIGHT);
    else
        snprintf(expected, sizeof expected, "... and %d more trace lines", WIDTH * HEIGHT - 1000);
    listener->lines++;
    listener->wrong +=
        kind != GPUC_LOG_TRACE || length != strlen(expected) || memcmp(line, expected, length) != 0;
}

static void expect_totals(const int64_t *bins, uint64_t product, double tenths)
{
    int64_t expected_bins[BINS] = {7};
    uint64_t expected_product = 3;
    for (int64_t x = -20; x < WIDTH - 20; x++) {
        for (int64_t y = 0; y < HEIGHT; y++) {
            expected_bins[y % BINS] -= x * 3000000;
            expected_product *= (uint64_t)(2 * x + 1);
        }
    }
    cr_assert_arr_eq(bins, expected_bins, sizeof expected_bins);
    cr_assert_eq(product, expected_product);
    cr_assert_float_eq(tenths, 0.5 + (double)0.1F * WIDTH * HEIGHT, 1e-3);
}

DeviceTest(reduce, many_dispatches_give_the_totals_and_the_first_lines)
{
    Arena arena = {0};
    IrModule module = {.arena = &arena};
    IrKernel source = build_kernel(&module);
    expect_ok(rig, gpuc_device_open(rig->device, NULL));
    EmitOptions options = {.profile = rig->device->info.profile};
    EmittedKernel emitted = emit_kernel(&module, &(Sources){.arena = &arena}, &source, &options);
    cr_assert_null(emitted.error, "%s", emitted.error);
    cr_assert_eq(emitted.desc.features & (GPUC_FEATURE_INT64 | GPUC_FEATURE_FLOAT64), 0);
    emitted.desc.max_run = 5;
    rig->device->info.profile.max_group_count[0] = 30;

    gpuc_kernel *kernel;
    expect_ok(rig, gpuc_kernel_create(rig->device, &emitted.desc, &kernel));
    Listener listener = {0};
    gpuc_device_desc quiet = rig->device->desc;
    rig->device->desc.log = check_line;
    rig->device->desc.log_context = &listener;
    int64_t bins[BINS] = {7};
    uint64_t product = 3;
    double tenths = 0.5;
    expect_ok(rig, gpuc_launch(kernel, &(gpuc_launch_desc){
                                           .start = {-20, 0},
                                           .end = {WIDTH - 20, HEIGHT},
                                           .reductions = (void *[]){bins, &product, &tenths}}));
    rig->device->desc = quiet;

    expect_totals(bins, product, tenths);
    cr_assert_eq(listener.lines, GPUC_TRACE_LINE_LIMIT + 1);
    cr_assert_eq(listener.wrong, 0);
    gpuc_kernel_destroy(kernel);
    arena_destroy(&arena);
}
