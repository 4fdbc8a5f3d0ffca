// Builds the two functions of an IrExport, which do for a caller from outside what lower_call does
// for one in the program.
#include "lower/lowering.h"

static IrFunc *begin_func(Lowering *shared, Lowerer *l, const Instance *instance,
                          const char *suffix)
{
    IrModule *module = shared->module;
    const char *name = arena_printf(module->arena, "%s_%s", instance->name, suffix);
    IrFunc *func = ir_func_create(module, name, instance->span, SIDE_HOST);
    vec_push(module->arena, &module->host_funcs, func);
    *l =
        (Lowerer){.shared = shared, .module = module, .arena = module->arena, .instance = instance};
    l->b = (IrBuilder){module, func->body, .side = SIDE_HOST, .span = instance->span};
    return func;
}

// ---- Measuring ---------------------------------------------------------------------------------

static Value receive_free_sizes(Lowerer *l, const Export *export, size_t position)
{
    const Type *type = l->instance->parameters.items[position]->type;
    Value value = value_create(l, type);
    for (size_t axis = 0; type->kind == TYPE_ARRAY && axis < type->shape.axes; axis++) {
        if (type->shape.sizes[axis] != RUN_TIME_SIZE ||
            instance_size_rule(l->instance, position, axis))
            continue;
        IrValue *size = ir_add_parameter(l->module, l->b.region, SCALAR_I64, NULL);
        size->name = export->size_names[position * MAX_AXES + axis];
        array_set_size(value, axis, size);
    }
    return value;
}

static void measure_array(Lowerer *l, const Variable *parameter, Value array, IrValues *results)
{
    IrValue *length = int_constant(l, 1);
    for (size_t axis = 0; axis < array.type->shape.axes; axis++) {
        IrValue *size = array_size(l, array, axis);
        bool is_checked = axis == 0 && ir_values_hold(results, size);
        length = is_checked ? size : array_checked_length(l, length, size);
        if (array.type->shape.sizes[axis] == RUN_TIME_SIZE)
            vec_push(l->arena, results, size);
    }
    if (l->instance->is_kernel)
        require_fit(l, parameter, array);
    vec_push(l->arena, results, length);
}

static IrFunc *lower_measure(Lowering *shared, const Export *export)
{
    const Instance *instance = export->instance;
    Lowerer lowerer, *l = &lowerer;
    IrFunc *func = begin_func(shared, l, instance, "sizes");
    Value *values = arena_array(l->arena, Value, instance->parameters.count);
    for (size_t i = 0; i < instance->parameters.count; i++)
        values[i] = receive_free_sizes(l, export, i);
    apply_size_rules(l, values);
    IrValues results = {0};
    for (size_t i = 0; i < instance->parameters.count; i++) {
        if (values[i].type->kind == TYPE_ARRAY)
            measure_array(l, instance->parameters.items[i], values[i], &results);
    }
    ir_emit_list(&l->b, IR_YIELD, results.items, results.count);
    return func;
}

// ---- Calling -----------------------------------------------------------------------------------

static IrValue *receive_like(Lowerer *l, const IrValue *model, ScalarType type)
{
    IrValue *value = ir_add_parameter(l->module, l->b.region, type, model->array);
    value->name = model->name;
    return value;
}

// An `out` struct hands back the sizes of its arrays too. Those are the caller's, and may not
// change.
static IrValues results_for_caller(Lowerer *l, const IrInst *call)
{
    const Instance *instance = l->instance;
    IrValues kept = {0};
    size_t argument = 0, result = 0;
    for (size_t i = 0; i < instance->result->leaves.count; i++) {
        if (!is_handle(instance->result->leaves.items[i]))
            vec_push(l->arena, &kept, call->results.items[result++]);
    }
    for (size_t i = 0; i < instance->parameters.count; i++) {
        const Variable *parameter = instance->parameters.items[i];
        for (size_t leaf = 0; leaf < parameter->type->leaves.count; leaf++, argument++) {
            if (ir_operand(call, argument)->array || !parameter->is_out)
                continue;
            if (parameter->type->kind != TYPE_ARRAY || parameter->type->shape.is_list)
                vec_push(l->arena, &kept, call->results.items[result++]);
            else if (parameter->is_field)
                require_size(l, call->results.items[result++], ir_operand(call, argument),
                             arena_printf(l->arena, "the new `%s`", parameter->name));
        }
    }
    return kept;
}

static void forward_to_function(Lowerer *l, IrFunc *callee)
{
    IrInst *call = ir_emit_list(&l->b, IR_CALL, NULL, 0);
    call->callee = callee;
    for (size_t i = 0; i < callee->body->parameters.count; i++) {
        const IrValue *parameter = callee->body->parameters.items[i];
        ir_add_operand(l->module, call, receive_like(l, parameter, parameter->type));
    }
    for (size_t i = 0; i < callee->body->last->operands.count; i++)
        ir_add_result(l->module, call, ir_yielded(callee->body, i)->type, NULL);
    IrValues results = results_for_caller(l, call);
    ir_emit_list(&l->b, IR_YIELD, results.items, results.count);
}

// Sizes come in 64 bits, as they were measured, and an f16 comes as an f32.
static void forward_to_kernel(Lowerer *l, IrKernel *kernel)
{
    IrValues arguments = {0};
    for (size_t i = 0; i < l->instance->parameters.count; i++) {
        const Type *type = l->instance->parameters.items[i]->type;
        for (size_t leaf = 0; leaf < type->leaves.count; leaf++) {
            const IrValue *model = kernel->func->body->parameters.items[arguments.count];
            ScalarType given = model->type == SCALAR_F16 ? SCALAR_F32 : model->type;
            IrValue *value =
                receive_like(l, model, type->kind == TYPE_ARRAY && leaf > 0 ? SCALAR_I64 : given);
            if (!value->array)
                require_finite_on_device(&l->b, model->type, value, model->name);
            vec_push(l->arena, &arguments,
                     value->array ? value : ir_cast(&l->b, model->type, value));
        }
    }
    static const char *const SHAPE[] = {"grid.x",  "grid.y",  "grid.z",
                                        "block.x", "block.y", "block.z"};
    IrInst *launch = ir_emit_list(&l->b, IR_LAUNCH, NULL, 0);
    launch->kernel = kernel;
    for (size_t i = 0; i < COUNT_OF(SHAPE); i++)
        ir_add_operand(l->module, launch,
                       receive_like(l, &(IrValue){.name = SHAPE[i]}, SCALAR_I64));
    for (size_t i = 0; i < arguments.count; i++)
        ir_add_operand(l->module, launch, arguments.items[i]);
    ir_emit_list(&l->b, IR_YIELD, NULL, 0);
}

static bool has_arrays(const Instance *instance)
{
    for (size_t i = 0; i < instance->parameters.count; i++) {
        if (instance->parameters.items[i]->type->kind == TYPE_ARRAY)
            return true;
    }
    return false;
}

IrExport lower_export(Lowering *shared, const Export *source)
{
    const Instance *instance = source->instance;
    IrExport export = {.source = source};
    if (!instance)
        return export;
    if (has_arrays(instance))
        export.measure = lower_measure(shared, source);
    Lowerer l;
    export.func = begin_func(shared, &l, instance, "exported");
    if (instance->is_kernel)
        forward_to_kernel(&l, shared->kernels[instance->id]);
    else
        forward_to_function(&l, shared->funcs[instance->id]);
    return export;
}
