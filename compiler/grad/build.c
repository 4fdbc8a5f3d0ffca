// Shorthands for the code that both modes write.
#include "grad/grad.h"

IrValue *grad_int(const IrBuilder *b, int64_t value)
{
    return ir_integer(b->module, b->side == SIDE_HOST ? SCALAR_I64 : SCALAR_I32, value);
}

// ---- Arrays ------------------------------------------------------------------------------------

static IrInst *unchecked_access(IrBuilder *b, IrOp op, IrValue *array, IrValue *index,
                                IrValue *size, uint32_t field)
{
    IrInst *access = ir_access(b, op, array, 1, &index, &size);
    access->checks = 0;
    access->access.first_field = field;
    return access;
}

IrValue *grad_load(IrBuilder *b, IrValue *array, IrValue *index, IrValue *size, uint32_t field)
{
    IrInst *load = unchecked_access(b, IR_LOAD, array, index, size, field);
    return ir_add_result(b->module, load, array->array->fields[field].type, NULL);
}

void grad_store(IrBuilder *b, IrValue *array, IrValue *index, IrValue *size, uint32_t field,
                IrValue *value)
{
    ir_add_operand(b->module, unchecked_access(b, IR_STORE, array, index, size, field), value);
}

IrValue *grad_shadow(IrBuilder *b, const IrValue *like, uint32_t capacity)
{
    IrArrayType *type = arena_copy(b->module->arena, like->array, sizeof *type);
    type->space = b->side == SIDE_HOST ? SPACE_HOST : SPACE_PRIVATE;
    type->capacity = b->side == SIDE_HOST ? 0 : capacity;
    type->atomic = false;
    return ir_storage(b, type, like->name);
}

uint32_t grad_count_floats(const IrArrayType *array, uint32_t fields)
{
    uint32_t floats = 0;
    for (uint32_t i = 0; i < fields; i++)
        floats += scalar_is_float(array->fields[i].type);
    return floats;
}

IrValue *grad_input_number(IrBuilder *b, const Inputs *inputs, const IrValue *array,
                           IrValue *element, uint32_t field)
{
    int64_t first = (int64_t)inputs->first + grad_count_floats(array->array, field);
    return ir_binary_int(b, IR_ADD, ir_binary_int(b, IR_MUL, element, inputs->floats), first);
}

void grad_give(IrBuilder *b, const Gradient *g, const IrFunc *func, IrValue *input,
               IrValue *derivative)
{
    IrValue *output = func->body->parameters.items[g->output];
    ScalarType type = output->array->fields[0].type;
    IrValue *value = ir_cast(b, type, derivative_or_zero(b, derivative, type));
    IrValue *index = ir_binary_int(b, IR_ADD, input, 1);
    grad_store(b, output, index, grad_int(b, 1 + (int64_t)g->input_count), 0, value);
}
