// That the model device finds mistakes in generated code, which these tests put there.
#include "compile_fixture.h"
#include "ir/build.h"
#include "model/model.h"

enum {
    LENGTH = 1 << 20
};

static const char SUM[] = "gpu let xs = Array<i32, 1048576>()\n"
                          "var total i32 = 0\n"
                          "forall i in 0..1048576: total += xs[i] + 1\n"
                          "println(f\"{total}\")\n";

static const char FILL[] = "gpu var xs = Array<i32, 1048576>()\n"
                           "forall i in 0..1048576: xs[i] = i\n";

static gpuc_device *device;
static int32_t total;

CompilingSuite(model);

typedef void Sabotage(const Shader *s, IrInst *inst);

// Launches the program's kernel over one buffer, once `sabotage` has seen each instruction.
static gpuc_status launch_after(const char *text, Sabotage *sabotage)
{
    const gpuc_device_info *info;
    cr_assert_eq(model_device_create(NULL, NULL, &device), GPUC_OK);
    cr_assert_eq(gpuc_device_open(device, &info), GPUC_OK);
    // A CPU's schedule gives each thread neighbouring elements, which it stores through a view.
    EmitOptions options = {info->profile, .tuning = text == FILL ? "cpu" : NULL,
                           .keeps_shader = true};
    EmittedKernel emitted = emit_first(text, options);
    const IrRegion *body = emitted.shader->func->body;
    for (IrInst *inst = body->first, *next; sabotage && inst; inst = next) {
        next = ir_next(body, inst);
        sabotage(emitted.shader, inst);
    }

    KernelSource source = {compilation.module->kernels.items[0], .diags = &compilation.diags,
                           .shader = emitted.shader};
    gpuc_buffer_desc zeros = {.element = gpuc_element_of(GPUC_I32), .count = LENGTH};
    gpuc_kernel *kernel;
    gpuc_buffer *buffer;
    cr_assert_eq(kernel_create(device, &emitted.desc, emitted.memory, &source, &kernel), GPUC_OK);
    cr_assert_eq(gpuc_buffer_create(device, &zeros, &buffer), GPUC_OK);
    gpuc_status status = gpuc_launch(
        kernel,
        &(gpuc_launch_desc){.end = {LENGTH}, .buffers = &buffer, .reductions = (void *[]){&total}});
    gpuc_buffer_destroy(buffer);
    gpuc_kernel_destroy(kernel);
    return status;
}

static void expect_bug(const char *text, Sabotage *sabotage, const char *finding)
{
    cr_expect_eq(launch_after(text, sabotage), GPUC_INTERNAL_ERROR);
    const char *message = gpuc_device_error(device)->message;
    cr_expect(strstr(message, "a bug in gpuc") && strstr(message, finding), "%s", message);
    gpuc_device_destroy(device);
}

static void remove_barrier(const Shader *s, IrInst *inst)
{
    (void)s;
    if (inst->op == IR_BARRIER)
        ir_remove(inst);
}

static bool stores_to_view(const Shader *s, const IrInst *inst)
{
    return inst->op == IR_STORE && s->views.count > 0 &&
           ir_access_array(inst) == s->views.items[0].handle;
}

// Thread 0 writes word 1 as part of its vector.
static void read_word_one_after_a_wide_store(const Shader *s, IrInst *inst)
{
    IrBuilder b = ir_builder_before(s->module, inst->next ? inst->next : inst, SIDE_DEVICE);
    if (stores_to_view(s, inst))
        ir_flat_load(&b, s->buffers.items[0], ir_i32(&b, 1), 0);
}

static void store_past_the_end(const Shader *s, IrInst *inst)
{
    if (stores_to_view(s, inst))
        inst->operands.items[1] = ir_integer(s->module, SCALAR_I32, LENGTH / 2);
}

Test(model, sound_code_gives_its_result)
{
    cr_expect_eq(launch_after(SUM, NULL), GPUC_OK);
    cr_expect_eq(total, LENGTH);
    gpuc_device_destroy(device);
    cr_expect_eq(launch_after(FILL, NULL), GPUC_OK);
    gpuc_device_destroy(device);
}

Test(model, a_missing_barrier_is_our_race)
{
    expect_bug(SUM, remove_barrier, "race on `tile[");
}

Test(model, a_view_races_with_its_buffer)
{
    expect_bug(FILL, read_word_one_after_a_wide_store, "race on `xs[1]`");
}

Test(model, an_access_past_a_view_is_our_mistake)
{
    expect_bug(FILL, store_past_the_end, "reaches outside");
}
