// Shorthands for the code that both modes write, and what they need to know of a loop.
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

IrValue *grad_input_number(IrBuilder *b, const Inputs *inputs, const IrValue *array,
                           IrValue *element, uint32_t field)
{
    int64_t first = inputs->first;
    for (uint32_t earlier = 0; earlier < field; earlier++)
        first += scalar_is_float(array->array->fields[earlier].type);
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

// ---- Loops -------------------------------------------------------------------------------------

Induction grad_induction(const IrInst *loop, size_t carried)
{
    const IrRegion *header = loop->regions[IR_HEADER];
    const IrRegion *body = loop->regions[IR_BODY];
    const IrValue *counter = header->parameters.items[carried];
    const IrInst *next = ir_yielded(body, 1 + carried)->inst;
    if (!scalar_is_integer(counter->type) || !next || (next->op != IR_ADD && next->op != IR_SUB) ||
        ir_operand(next, 0) != counter)
        return (Induction){0};
    IrValue *step = ir_operand(next, 1);
    bool varies = ir_defined_within(step, header) || ir_defined_within(step, body);
    return (Induction){next->op, varies ? NULL : step};
}

// Such a constant leaves room to count in any type of 32 bits or more without wrapping.
static bool is_modest(const IrValue *value)
{
    return value && value->is_constant && scalar_bits(value->type) >= 32 &&
           value->constant.i > -(1 << 30) && value->constant.i < 1 << 30 &&
           (scalar_is_signed(value->type) || value->constant.i >= 0);
}

Trips grad_trips(const IrInst *loop)
{
    const Trips unknown = {.is_bounded = loop->max_trips > 0, .most = loop->max_trips};
    const IrRegion *header = loop->regions[IR_HEADER];
    const IrInst *test = ir_yielded(header, 0)->inst;
    if (!test || (test->op != IR_LT && test->op != IR_LE))
        return unknown;
    bool rises = ir_operand(test, 0)->region == header;
    const IrValue *counter = ir_operand(test, !rises);
    if (counter->region != header || (!rises && !scalar_is_signed(counter->type)))
        return unknown;
    Induction induction = grad_induction(loop, counter->position);
    const IrValue *first = ir_operand(loop, counter->position);
    const IrValue *end = ir_operand(test, rises);
    if (!is_modest(induction.step) || !is_modest(first) || !is_modest(end))
        return unknown;

    int64_t towards_end = rises ? 1 : -1;
    int64_t step =
        induction.step->constant.i * (induction.op == IR_ADD ? towards_end : -towards_end);
    int64_t distance = (end->constant.i - first->constant.i) * towards_end + (test->op == IR_LE);
    if (step <= 0)
        return unknown;
    return (Trips){.is_bounded = true,
                   .is_exact = ir_is_integer(ir_yielded(loop->regions[IR_BODY], 0), 1),
                   .most = distance > 0 ? (uint64_t)((distance + step - 1) / step) : 0};
}
