// Makes the *twin* of a kernel, which loads some of its parameters from where the evaluator has put
// them; see runtime/host/forwarding.c. It takes the evaluator's buffer after the kernel's own, and
// for each of those parameters a slot in it after the kernel's scalars.
//
// Until the schedule has been applied they stay parameters, so the twin runs the same iterations in
// the same order as the kernel.
#include "legalize/shader.h"

const IrKernel *legalize_twin(Arena *arena, const IrModule *module, const IrKernel *kernel)
{
    IrModule *alone = ir_isolate_kernel(arena, module, kernel);
    IrRegion *body = alone->kernels.items[0]->func->body;
    const IrArrayType *words = ir_array_of(alone, SPACE_BUFFER, SCALAR_U32, 0);
    ir_add_parameter(alone, body, SCALAR_U32, words)->name = "futures";
    // A float, since the time budget takes a larger integer for a sign of more work.
    for (int k = 0; k < __builtin_popcount(kernel->future_parameters); k++)
        ir_add_parameter(alone, body, SCALAR_F32, NULL)->name = "slot";
    return alone->kernels.items[0];
}

static IrValue *load_future(IrBuilder *b, ScalarType type, IrValue *buffer, IrValue *slot)
{
    IrValue *first = ir_binary_int(b, IR_MUL, ir_cast(b, SCALAR_I32, slot), 2);
    IrWords words = {.count = scalar_bits(type) == 64 ? 2 : 1};
    for (uint32_t k = 0; k < words.count; k++)
        words.at[k] = ir_flat_load(b, buffer, ir_binary_int(b, IR_ADD, first, k), 0);
    return type == SCALAR_BOOL ? ir_binary_int(b, IR_NE, words.at[0], 0)
                               : ir_join_words(b, type, words);
}

void legalize_futures(Shader *s)
{
    uint32_t mask = s->kernel->future_parameters;
    const BlockMember *end = s->block.items + s->block.count;
    const BlockMember *members = end - s->desc.parameter_count;
    const BlockMember *slot = end - __builtin_popcount(mask);
    IrValue *buffer = s->buffers.items[s->desc.buffer_count - 1];
    IrBuilder b = shader_start(s);
    for (uint32_t rest = mask; rest; rest &= rest - 1) {
        IrValue *parameter = members[__builtin_ctz(rest)].value;
        parameter->successor = load_future(&b, parameter->type, buffer, slot++->value);
    }
    ir_resolve_region(s->func->body);
    for (uint32_t rest = mask; rest; rest &= rest - 1)
        members[__builtin_ctz(rest)].value->successor = NULL;
}
