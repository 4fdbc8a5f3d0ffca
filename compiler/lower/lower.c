// Lowers functions and calls.
//
// A function takes the leaves of its parameters, then a handle for each array in its result. It
// yields the scalar leaves of its result, then those that its `out` parameters hand back.
#include "lower/lower.h"

#include "lower/lowering.h"

void lower_at(Lowerer *l, Span span)
{
    l->b.span = l->instance->library_call.start != 0 ? l->instance->library_call : span;
}

// ---- Functions ---------------------------------------------------------------------------------

IrFunc *func_of(Lowering *shared, const Instance *instance)
{
    IrModule *module = shared->module;
    IrFunc **func = &shared->funcs[instance->id];
    if (!*func) {
        *func = ir_func_create(module, instance->name, instance->span, instance->side);
        (*func)->in_library = instance->library_call.start != 0;
        vec_push(module->arena, &shared->pending, instance);
        if (instance->side == SIDE_HOST)
            vec_push(module->arena, &module->host_funcs, *func);
    }
    return *func;
}

// The sizes of an `out` array are fixed, so only its elements change.
static bool hands_back_leaves(const Variable *parameter)
{
    return parameter->is_out &&
           (parameter->type->kind != TYPE_ARRAY || parameter->type->shape.is_list);
}

// ---- Calls -------------------------------------------------------------------------------------

static IrValue *size_by_rule(Lowerer *l, const SizeRule *rule, const Value *arguments)
{
    Span span = l->b.span;
    l->arguments = arguments;
    IrValue *size = lower_scalar(l, rule->size);
    l->b.span = span;
    return size;
}

void apply_size_rules(Lowerer *l, Value *parameters)
{
    for (size_t i = 0; i < l->instance->size_rules.count; i++) {
        const SizeRule *rule = &l->instance->size_rules.items[i];
        array_set_size(parameters[rule->parameter], rule->axis, size_by_rule(l, rule, parameters));
    }
}

void require_size_rule(Lowerer *l, const SizeRule *rule, const Value *arguments, const char *what)
{
    IrValue *wanted = size_by_rule(l, rule, arguments);
    require_size(l, array_size(l, arguments[rule->parameter], rule->axis), wanted, what);
}

// The names of the library's parameters mean nothing to its caller.
static const char *describe_argument(Lowerer *l, const Expr *call, size_t position)
{
    if (call->callee->library_call.start == 0)
        return arena_printf(l->arena, "the argument for `%s`",
                            call->callee->parameters.items[position]->name);
    Span written = expr_operand(call, position)->span;
    return arena_printf(l->arena, "`%s`", sources_excerpt(l->shared->diags->sources, written));
}

Value *lower_arguments(Lowerer *l, const Expr *call)
{
    const Instance *callee = call->callee;
    Value *arguments = arena_array(l->arena, Value, call->operands.count);
    // An `out` argument is the variable itself, as the other arguments leave it.
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < call->operands.count; i++) {
            if (callee->parameters.items[i]->is_out == (pass == 1))
                arguments[i] = lower_expr(l, expr_operand(call, i));
        }
    }
    lower_at(l, call->span);
    for (size_t i = 0; i < callee->size_rules.count; i++) {
        const SizeRule *rule = &callee->size_rules.items[i];
        require_size_rule(l, rule, arguments, describe_argument(l, call, rule->parameter));
    }
    return arguments;
}

static void receive_scalars(Lowerer *l, IrInst *call, Value value)
{
    for (size_t i = 0; i < value.type->leaves.count; i++) {
        if (!is_handle(value.type->leaves.items[i]))
            value.leaves[i] = ir_add_result(l->module, call, value.leaves[i]->type, NULL);
    }
}

Value lower_call(Lowerer *l, const Expr *call)
{
    const Instance *callee = call->callee;
    Value *arguments = lower_arguments(l, call);
    if (callee->is_kernel)
        return value_create(l, call->type);

    Value result = value_blank(l, callee->result, callee->result_space);
    IrInst *inst = ir_emit_list(&l->b, IR_CALL, NULL, 0);
    inst->callee = func_of(l->shared, callee);
    for (size_t i = 0; i < call->operands.count; i++)
        access_operands(l, inst, arguments[i]);
    for (size_t i = 0; i < result.type->leaves.count; i++) {
        if (result.leaves[i]->array)
            ir_add_operand(l->module, inst, result.leaves[i]);
    }
    receive_scalars(l, inst, result);
    for (size_t i = 0; i < call->operands.count; i++) {
        if (!hands_back_leaves(callee->parameters.items[i]))
            continue;
        const Expr *variable = expr_operand(call, i);
        receive_scalars(l, inst, arguments[i]);
        variable = variable->kind == EXPR_RESHAPE ? expr_operand(variable, 0) : variable;
        slots_write(l, lower_place(l, variable).first, arguments[i]);
    }
    return result;
}

// ---- Bodies ------------------------------------------------------------------------------------

static IrValue *add_parameter(Lowerer *l, const Type *leaf, Space space)
{
    const IrArrayType *array = is_handle(leaf) ? array_type_of(l, leaf, space) : NULL;
    return ir_add_parameter(l->module, l->b.region, array ? 0 : width_of(l, leaf), array);
}

static Value receive_parameter(Lowerer *l, const Variable *parameter)
{
    const Type *type = parameter->type;
    Value value = value_create(l, type);
    for (size_t i = 0; i < type->leaves.count; i++) {
        value.leaves[i] = add_parameter(l, type->leaves.items[i], parameter->space);
        value.leaves[i]->name = leaf_name(l, parameter, i);
    }
    return value;
}

// The caller has checked the size rules, so a size can be replaced by what it equals: that is how
// analysis learns that two arrays are equally long. A helper's caller goes on after a failed check.
static void receive_parameters(Lowerer *l)
{
    const Instance *instance = l->instance;
    Value *values = arena_array(l->arena, Value, instance->parameters.count);
    for (size_t i = 0; i < instance->parameters.count; i++)
        values[i] = receive_parameter(l, instance->parameters.items[i]);
    if (instance->side == SIDE_HOST || instance->is_kernel)
        apply_size_rules(l, values);
    for (size_t i = 0; i < instance->parameters.count; i++)
        slots_write(l, instance->parameters.items[i]->first_leaf, values[i]);
}

static void prepare_result(Lowerer *l)
{
    const Type *type = l->instance->result;
    Value result = value_create(l, type);
    for (size_t i = 0; i < type->leaves.count; i++) {
        const Type *leaf = type->leaves.items[i];
        result.leaves[i] = is_handle(leaf) ? add_parameter(l, leaf, l->instance->result_space)
                                           : ir_integer(l->module, width_of(l, leaf), 0);
    }
    slots_add(l, result);
}

static void yield_scalars(Lowerer *l, IrInst *yield, size_t first_slot, const Type *type)
{
    for (size_t i = 0; i < type->leaves.count; i++) {
        if (!is_handle(type->leaves.items[i]))
            ir_add_operand(l->module, yield, l->slots.items[first_slot + i].value);
    }
}

static void lower_function(Lowering *shared, const Instance *instance)
{
    IrModule *module = shared->module;
    Lowerer lowerer = {.shared = shared,
                       .module = module,
                       .arena = module->arena,
                       .instance = instance,
                       .widths = instance->widths};
    Lowerer *l = &lowerer;
    l->b = (IrBuilder){module, shared->funcs[instance->id]->body, .side = instance->side};
    lower_at(l, instance->span);
    vec_reserve(l->arena, &l->slots, result_slot(l) + instance->result->leaves.count);
    l->slots.count = result_slot(l);
    for (Flag flag = 0; flag < FLAG_COUNT; flag++)
        slot_set(l, flag_slot(l, flag), ir_bool(module, false));

    receive_parameters(l);
    prepare_result(l);
    lower_block(l, &instance->body);

    IrInst *yield = ir_emit_list(&l->b, IR_YIELD, NULL, 0);
    yield_scalars(l, yield, result_slot(l), instance->result);
    for (size_t i = 0; i < instance->parameters.count; i++) {
        const Variable *parameter = instance->parameters.items[i];
        if (hands_back_leaves(parameter) && !instance->is_kernel)
            yield_scalars(l, yield, parameter->first_leaf, parameter->type);
        if (instance->is_kernel)
            kernel_name_sizes(l, kernel_of(shared, instance), parameter);
    }
}

IrModule *lower_program(Arena *arena, Diagnostics *diags, const Program *program)
{
    IrModule *module = arena_new(arena, IrModule);
    module->arena = arena;
    module->library = arena_new(arena, IrLibrary);
    module->library->arena = arena;
    size_t count = program->instances.count;
    Lowering shared = {module, diags, arena_array(arena, IrFunc *, count),
                       .kernels = arena_array(arena, IrKernel *, count)};

    module->signature = lower_signature(arena, &program->signature);

    // What nothing calls is lowered too, to be proved and emitted. A helper needs a kernel for
    // that.
    module->entry = func_of(&shared, program->instances.items[0]);
    for (size_t i = 0; i < count; i++) {
        const Instance *instance = program->instances.items[i];
        if (instance->is_kernel)
            kernel_of(&shared, instance);
        else if (instance->side == SIDE_HOST)
            func_of(&shared, instance);
    }
    for (size_t i = 0; i < shared.pending.count; i++)
        lower_function(&shared, shared.pending.items[i]);
    module->is_library = program->is_library;
    for (size_t i = 0; i < program->exports.count && diags->error_count == 0; i++)
        vec_push(arena, &module->exports, lower_export(&shared, &program->exports.items[i]));
    kernels_settle_names(module);
    return diags->error_count > 0 ? NULL : module;
}
