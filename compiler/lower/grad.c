// Lowers `grad` to a call of a function made for that one use; see IrGradient.
#include "lower/lowering.h"

// An integer or bool constant goes straight to the callee, so that the loops which it bounds have a
// known length by the time that they are differentiated.
static IrValue *pass_on(IrModule *module, IrFunc *func, IrValue *argument)
{
    IrValue *parameter = ir_add_parameter(module, func->body, argument->type, argument->array);
    return argument->is_constant && !scalar_is_float(argument->type) ? argument : parameter;
}

static IrFunc *wrap_call(Lowerer *l, const Expr *call, const IrValues *arguments, IrValue *output)
{
    IrModule *module = l->module;
    const char *name = arena_printf(l->arena, "grad_%s", call->callee->name);
    IrFunc *func = ir_func_create(module, name, l->b.span, l->b.side);
    if (func->side == SIDE_HOST)
        vec_push(l->arena, &module->host_funcs, func);

    IrBuilder b = {module, func->body, .side = func->side, .span = func->span};
    IrInst *inner = ir_emit_list(&b, IR_CALL, NULL, 0);
    inner->callee = func_of(l->shared, call->callee);
    for (size_t i = 0; i < arguments->count; i++)
        ir_add_operand(module, inner, pass_on(module, func, arguments->items[i]));
    ir_add_parameter(module, func->body, output->type, output->array);
    IrValue *value = ir_add_result(module, inner, width_of(l, call->type), NULL);
    ir_emit(&b, IR_YIELD, value);
    return func;
}

Value lower_grad(Lowerer *l, const Expr *expr)
{
    const Expr *call = expr_operand(expr, 0);
    const Value *arguments = lower_arguments(l, call);
    IrValues leaves = {0};
    VEC(int64_t) lengths = {0};
    for (size_t i = 0; i < call->operands.count; i++) {
        const Variable *parameter = call->callee->parameters.items[i];
        const Type *type = parameter->type;
        for (size_t k = 0; k < type->leaves.count; k++) {
            const Type *leaf = type->leaves.items[k];
            vec_push(l->arena, &leaves, arguments[i].leaves[k]);
            int64_t length = is_handle(leaf) ? type_length(leaf) : 1;
            vec_push(l->arena, &lengths, is_differentiated(parameter) ? length : 0);
        }
    }

    Value result = value_blank(l, expr->type, expr->space);
    IrValue *output = result.leaves[0];
    if (l->b.side == SIDE_HOST)
        ir_emit(&l->b, IR_ALLOCATE, output, array_size(l, result, WHOLE_LENGTH));
    IrInst *inst = ir_emit_list(&l->b, IR_CALL, leaves.items, leaves.count);
    ir_add_operand(l->module, inst, output);
    inst->callee = wrap_call(l, call, &leaves, output);
    vec_push(l->arena, &l->module->gradients, (IrGradient){inst->callee, lengths.items});

    Value value = access_results(l, inst, call->type);
    IrValue *first = int_constant(l, 0);
    access_operands(l, array_access(l, IR_STORE, result, &first, 1), value);
    return result;
}
