#include "ir/inspect.h"

#include <string.h>

// Where a value is visible from.
typedef enum {
    HIDDEN,
    VISIBLE_ON_HOST,
    VISIBLE_ON_DEVICE
} Visibility;

typedef struct {
    const IrModule *module;
    uint8_t *visibility; // by value id
    VEC(const IrFunc *) pending;
    bool *queued; // by function id
    const IrFunc *func;
    Side side;
    const char *problem;
} Verifier;

static bool require(Verifier *v, const IrInst *inst, bool holds, const char *rule)
{
    if (!holds && !v->problem) {
        v->problem =
            arena_printf(v->module->arena, "in %s, `%s` at offset %u: %s", v->func->name,
                         inst ? ir_op_name(inst->op) : "region", inst ? inst->span.start : 0, rule);
    }
    return holds;
}

#define REQUIRE(holds) require(v, inst, holds, #holds)

static void enqueue(Verifier *v, const IrFunc *func)
{
    if (func && !v->queued[func->id]) {
        v->queued[func->id] = true;
        vec_push(v->module->arena, &v->pending, func);
    }
}

// ---- Types -------------------------------------------------------------------------------------

static bool is_a(const IrValue *value, ScalarType type)
{
    return !value->array && value->type == type;
}

static bool is_in(const IrValue *value, Space space)
{
    return value->array && value->array->space == space;
}

static bool same_type(const IrValue *a, const IrValue *b)
{
    if (!a->array || !b->array)
        return !a->array && !b->array && a->type == b->type;
    return a->array->space == b->array->space && a->array->field_count == b->array->field_count &&
           memcmp(a->array->fields, b->array->fields, a->array->field_count * sizeof(IrField)) == 0;
}

// Whether `given`, without its first `skip_given`, has the types of `wanted` without its own.
static bool same_types(const IrValues *given, size_t skip_given, const IrValues *wanted,
                       size_t skip_wanted)
{
    if (given->count + skip_wanted != wanted->count + skip_given || given->count < skip_given)
        return false;
    for (size_t i = 0; i + skip_given < given->count; i++) {
        if (!same_type(given->items[i + skip_given], wanted->items[i + skip_wanted]))
            return false;
    }
    return true;
}

static bool all_scalars(const IrValues *values)
{
    for (size_t i = 0; i < values->count; i++) {
        if (values->items[i]->array)
            return false;
    }
    return true;
}

static bool has_shape(const IrInst *inst, size_t operands, size_t results)
{
    return inst->operands.count == operands && inst->results.count == results;
}

// ---- Operations --------------------------------------------------------------------------------

static void verify_arith(Verifier *v, const IrInst *inst)
{
    ArithOp op = (ArithOp)inst->op;
    if (!REQUIRE(has_shape(inst, arith_operand_count(op), 1)))
        return;
    ScalarType type = ir_operand(inst, 0)->type;
    REQUIRE(all_scalars(&inst->operands) && is_a(vec_last(&inst->operands), type));
    REQUIRE(is_a(ir_result(inst), arith_is_comparison(op) ? SCALAR_BOOL : type));

    if (arith_is_bitwise(op))
        REQUIRE(scalar_is_integer(type) || type == SCALAR_BOOL);
    else if (ARITH_INFO[op].kind == ARITH_ON_INTEGERS)
        REQUIRE(scalar_is_integer(type));
    else if (ARITH_INFO[op].kind == ARITH_ON_WORDS)
        REQUIRE(type == SCALAR_U32);
    else if (arith_is_function(op))
        REQUIRE(scalar_is_float(type));
    else if (op != ARITH_EQ && op != ARITH_NE)
        REQUIRE(scalar_is_integer(type) || scalar_is_float(type));
}

static void verify_access(Verifier *v, const IrInst *inst)
{
    size_t values = ir_access_values(inst);
    if (!REQUIRE(inst->access.axes > 0 && inst->operands.count >= values) ||
        !REQUIRE(ir_access_array(inst)->array != NULL))
        return;
    const IrArrayType *array = ir_access_array(inst)->array;
    REQUIRE((array->space == SPACE_HOST) == (v->side == SIDE_HOST || inst->op == IR_ACCUMULATE));
    REQUIRE(!array->contents || inst->op == IR_LOAD);

    ScalarType size_type = v->side == SIDE_HOST ? SCALAR_I64 : SCALAR_I32;
    for (size_t axis = 0; axis < inst->access.axes; axis++) {
        ScalarType index_type = ir_access_index(inst, axis)->type;
        REQUIRE(scalar_is_integer(index_type) && scalar_bits(index_type) >= scalar_bits(size_type));
        REQUIRE(is_a(ir_access_size(inst, axis), size_type));
    }
    if (inst->op == IR_ACCUMULATE) {
        REQUIRE(has_shape(inst, values + 1, 0) && array->field_count == 1 && array->capacity > 0);
        return;
    }
    const IrValues *fields = inst->op == IR_STORE ? &inst->operands : &inst->results;
    size_t skip = inst->op == IR_STORE ? values : 0;
    if (!REQUIRE(inst->access.first_field + fields->count - skip <= array->field_count))
        return;
    for (size_t i = skip; i < fields->count; i++)
        REQUIRE(is_a(fields->items[i], array->fields[inst->access.first_field + i - skip].type));
    if (inst->op == IR_ATOMIC) {
        size_t given = atomic_value_count(inst->access.atomic);
        REQUIRE(has_shape(inst, values + given, 1) &&
                (given == 0 || same_type(vec_last(&inst->operands), ir_result(inst))));
    }
}

static void verify_control(Verifier *v, const IrInst *inst)
{
    const IrValues *first = &inst->regions[0]->last->operands;
    const IrValues *second = &inst->regions[1]->last->operands;
    REQUIRE(all_scalars(&inst->results));
    if (inst->op == IR_IF) {
        REQUIRE(inst->operands.count == 1 && is_a(ir_operand(inst, 0), SCALAR_BOOL));
        REQUIRE(same_types(first, 0, &inst->results, 0) &&
                same_types(second, 0, &inst->results, 0));
        return;
    }
    REQUIRE(same_types(&inst->operands, 0, &inst->results, 0));
    REQUIRE(same_types(&inst->regions[IR_HEADER]->parameters, 0, &inst->results, 0));
    REQUIRE(first->count == 1 && is_a(first->items[0], SCALAR_BOOL));
    REQUIRE(same_types(second, 1, &inst->results, 0) && is_a(second->items[0], SCALAR_BOOL));
}

static void verify_launch(Verifier *v, const IrInst *inst)
{
    const IrKernel *kernel = inst->kernel;
    size_t shape = ir_launch_arguments(inst);
    if (!REQUIRE(inst->operands.count >= shape))
        return;
    for (size_t i = 0; i < shape; i++)
        REQUIRE(is_a(ir_operand(inst, i), SCALAR_I64));
    if (inst->op == IR_FORALL)
        REQUIRE(inst->regions[0]->parameters.count == kernel->axes);
    else
        REQUIRE(same_types(&inst->operands, shape, &kernel->func->body->parameters, kernel->axes));
}

static bool manages_storage(IrOp op)
{
    return op == IR_STORAGE || op == IR_COPY || op == IR_CLEAR || op == IR_ALLOCATE ||
           op == IR_RESIZE || op == IR_FREE || op == IR_SWAP || op == IR_UPLOAD ||
           op == IR_READBACK;
}

static void verify_storage(Verifier *v, const IrInst *inst)
{
    IrValue *const *operands = inst->operands.items;
    if (inst->op == IR_STORAGE) {
        if (REQUIRE(has_shape(inst, 0, 1) && ir_result(inst)->array)) {
            const IrArrayType *array = ir_result(inst)->array;
            bool on_device = array->space == SPACE_PRIVATE || array->space == SPACE_SHARED;
            REQUIRE(on_device == (v->side == SIDE_DEVICE) && (!on_device || array->capacity > 0));
        }
    } else if (inst->op == IR_COPY || inst->op == IR_SWAP) {
        REQUIRE(has_shape(inst, 2, 0) && operands[0]->array && same_type(operands[0], operands[1]));
    } else if (inst->op == IR_ALLOCATE || inst->op == IR_RESIZE) {
        REQUIRE(has_shape(inst, 2, 0) && operands[0]->array && is_a(operands[1], SCALAR_I64));
    } else if (inst->op == IR_UPLOAD) {
        REQUIRE(has_shape(inst, 2, 0) && is_in(operands[0], SPACE_BUFFER) &&
                is_in(operands[1], SPACE_HOST));
    } else if (inst->op == IR_READBACK) {
        REQUIRE(has_shape(inst, 4, 0) && is_in(operands[0], SPACE_HOST) &&
                is_in(operands[1], SPACE_BUFFER));
    } else {
        REQUIRE(has_shape(inst, 1, 0) && operands[0]->array);
    }
}

static bool tracks_writes(IrOp op)
{
    return op == IR_TRACK || op == IR_UNTRACK || op == IR_FIRST_MARK || op == IR_RESTORE;
}

static void verify_tracking(Verifier *v, const IrInst *inst)
{
    size_t count = inst->op == IR_TRACK ? 4 : inst->op == IR_RESTORE ? 3 : 2;
    bool has_key = inst->op == IR_FIRST_MARK && inst->operands.count > count;
    if (!REQUIRE(
            has_shape(inst, has_key ? inst->operands.count : count, inst->op == IR_FIRST_MARK)))
        return;
    REQUIRE(is_in(ir_operand(inst, 0), SPACE_BUFFER) && ir_operand(inst, 0)->array->holds_marks);
    REQUIRE(is_in(ir_operand(inst, 1), SPACE_BUFFER));
    REQUIRE(count == 2 || is_in(ir_operand(inst, 2), SPACE_HOST));
}

static void verify_format(Verifier *v, const IrInst *inst)
{
    size_t holes = 0;
    for (size_t i = 0; i < inst->format->count; i++)
        holes += inst->format->items[i].has_hole;
    REQUIRE(has_shape(inst, holes, 0) && all_scalars(&inst->operands));
}

static void verify_argument(Verifier *v, const IrInst *inst)
{
    const gpuc_signature *signature = &v->module->signature;
    if (!REQUIRE(inst->argument < signature->argument_count))
        return;
    size_t axes = signature->arguments[inst->argument].axes;
    if (inst->op == IR_INPUT)
        REQUIRE(has_shape(inst, 1, axes) && is_in(ir_operand(inst, 0), SPACE_HOST));
    else if (inst->op == IR_OUTPUT)
        REQUIRE(has_shape(inst, 1 + axes, 0) && is_in(ir_operand(inst, 0), SPACE_HOST));
}

static bool handles_futures(IrOp op)
{
#define X(name, ...) op == IR_##name ||
    return IR_FUTURE_OPS(X) false;
#undef X
}

static void verify_futures(Verifier *v, const IrInst *inst)
{
    IrOp op = inst->op;
    bool has_result = op != IR_DEFER_CHECK && op != IR_PASS_FUTURE;
    if (!REQUIRE(inst->operands.count > 0 && inst->results.count == has_result))
        return;
    for (size_t i = 0; i < inst->operands.count; i++)
        REQUIRE(is_a(ir_operand(inst, i), SCALAR_STRING) == (op != IR_READY));
    REQUIRE(!has_result || is_a(ir_result(inst), SCALAR_STRING) == (op != IR_AWAIT));
    IrOp next = inst->next->op;
    if (op == IR_DEFER_TOTAL || op == IR_PASS_FUTURE)
        REQUIRE(next == op || next == IR_PASS_FUTURE || next == IR_LAUNCH);
}

static void verify_types(Verifier *v, const IrInst *inst)
{
    IrOp op = inst->op;
    if (ir_is_arith(op)) {
        verify_arith(v, inst);
    } else if (ir_is_access(op)) {
        verify_access(v, inst);
    } else if (op == IR_IF || op == IR_LOOP) {
        verify_control(v, inst);
    } else if (op == IR_FORALL || op == IR_LAUNCH) {
        verify_launch(v, inst);
    } else if (manages_storage(op)) {
        verify_storage(v, inst);
    } else if (tracks_writes(op)) {
        verify_tracking(v, inst);
    } else if (handles_futures(op)) {
        verify_futures(v, inst);
    } else if (ir_is_argument(op)) {
        verify_argument(v, inst);
    } else if (op == IR_APPEND || op == IR_TRACE) {
        verify_format(v, inst);
    } else if (op == IR_CAST || op == IR_BITCAST || op == IR_CAPTURE || op == IR_WRAP) {
        REQUIRE(has_shape(inst, 1, 1) && all_scalars(&inst->operands));
    } else if (op == IR_LOW_WORD || op == IR_HIGH_WORD) {
        REQUIRE(has_shape(inst, 1, 1) && is_a(ir_operand(inst, 0), SCALAR_F64));
    } else if (op == IR_FROM_WORDS) {
        REQUIRE(has_shape(inst, 2, 1) && is_a(ir_operand(inst, 0), SCALAR_U32) &&
                is_a(ir_operand(inst, 1), SCALAR_U32));
    } else if (op == IR_FMA || op == IR_MUL_ADD || op == IR_SCALE || op == IR_INVERSE_ROOT) {
        size_t count = op == IR_INVERSE_ROOT ? 1 : op == IR_SCALE ? 2 : 3;
        REQUIRE(has_shape(inst, count, 1) && ir_has_mul_add(ir_result(inst)->type));
        for (size_t i = 0; i < inst->operands.count; i++)
            REQUIRE(is_a(ir_operand(inst, i), ir_result(inst)->type));
    } else if (op == IR_SELECT) {
        REQUIRE(has_shape(inst, 3, 1) && is_a(ir_operand(inst, 0), SCALAR_BOOL) &&
                is_a(ir_operand(inst, 1), ir_result(inst)->type) &&
                is_a(ir_operand(inst, 2), ir_result(inst)->type));
    } else if (op == IR_SAVE) {
        REQUIRE(inst->operands.count > IR_SAVE_SIZES && inst->results.count == 0 &&
                is_a(ir_operand(inst, IR_SAVE_PATH), SCALAR_STRING) &&
                is_in(ir_operand(inst, IR_SAVE_ARRAY), SPACE_HOST));
    } else if (op == IR_FRAME_SHOW) {
        REQUIRE(has_shape(inst, 4, 0) && is_in(ir_operand(inst, IR_CANVAS_BUFFER), SPACE_BUFFER));
    } else if (op == IR_CALL) {
        REQUIRE(inst->callee->side == v->side);
        REQUIRE(same_types(&inst->operands, 0, &inst->callee->body->parameters, 0));
        REQUIRE(same_types(&inst->results, 0, &inst->callee->body->last->operands, 0));
        enqueue(v, inst->callee);
    }
}

// ---- Structure ---------------------------------------------------------------------------------

static void set_visibility(Verifier *v, const IrValues *values, Visibility visibility)
{
    for (size_t i = 0; i < values->count; i++)
        v->visibility[values->items[i]->id] = (uint8_t)visibility;
}

static Visibility visible_here(const Verifier *v)
{
    return v->side == SIDE_HOST ? VISIBLE_ON_HOST : VISIBLE_ON_DEVICE;
}

static void hide_region(Verifier *v, const IrRegion *region)
{
    set_visibility(v, &region->parameters, HIDDEN);
    for (const IrInst *inst = region->first; inst; inst = inst->next)
        set_visibility(v, &inst->results, HIDDEN);
}

static void verify_region(Verifier *v, const IrRegion *region);

static void verify_nested(Verifier *v, const IrInst *inst)
{
    Side outside = v->side;
    if (inst->op == IR_FORALL)
        v->side = SIDE_DEVICE;
    for (size_t i = 0; i < inst->region_count; i++) {
        REQUIRE(inst->regions[i]->owner == inst);
        verify_region(v, inst->regions[i]);
        if (inst->op != IR_LOOP || i != IR_HEADER)
            hide_region(v, inst->regions[i]);
    }
    if (inst->op == IR_LOOP)
        hide_region(v, inst->regions[IR_HEADER]);
    v->side = outside;
}

static void verify_inst(Verifier *v, const IrInst *inst)
{
    REQUIRE((ir_op_sides(inst->op) & (1U << v->side)) != 0);
    for (size_t i = 0; i < inst->operands.count; i++) {
        const IrValue *operand = ir_operand(inst, i);
        Visibility found = v->visibility[operand->id];
        Visibility wanted = inst->op == IR_CAPTURE ? VISIBLE_ON_HOST : visible_here(v);
        REQUIRE(operand->successor == NULL);
        REQUIRE(operand->is_constant || found == wanted || (operand->array && found != HIDDEN));
    }
    verify_nested(v, inst);
    if (!v->problem)
        verify_types(v, inst);
    for (size_t i = 0; i < inst->results.count; i++)
        REQUIRE(inst->results.items[i]->inst == inst && inst->results.items[i]->position == i);
    set_visibility(v, &inst->results, visible_here(v));
}

static void verify_region(Verifier *v, const IrRegion *region)
{
    const IrInst *inst = region->owner;
    REQUIRE(region->last != NULL);
    for (size_t i = 0; i < region->parameters.count; i++) {
        const IrValue *parameter = region->parameters.items[i];
        REQUIRE(parameter->region == region && parameter->position == i);
    }
    set_visibility(v, &region->parameters, visible_here(v));
    for (inst = region->first; inst && !v->problem; inst = inst->next) {
        REQUIRE(inst->parent == region &&
                (inst->next ? inst->next->previous : region->last) == inst);
        REQUIRE((inst->op == IR_YIELD) == (inst == region->last));
        verify_inst(v, inst);
    }
}

const char *ir_verify_module(const IrModule *module)
{
    Verifier v = {.module = module,
                  .visibility = arena_array(module->arena, uint8_t, module->value_count),
                  .queued = arena_array(module->arena, bool, module->func_count)};
    for (size_t i = 0; i < module->host_funcs.count; i++)
        enqueue(&v, module->host_funcs.items[i]);
    for (size_t i = 0; i < module->kernels.count; i++)
        enqueue(&v, module->kernels.items[i]->func);
    while (v.pending.count > 0 && !v.problem) {
        v.func = vec_pop(&v.pending);
        v.side = v.func->side;
        verify_region(&v, v.func->body);
        hide_region(&v, v.func->body);
    }
    return v.problem;
}

void ir_finish_step(IrModule *module, const char *step)
{
    const IrWatch *watch = &module->watch;
    if (watch->dump)
        watch->dump(watch->context, arena_printf(module->arena, "// after %s\n%s\n", step,
                                                 ir_print_module(module)));
    const char *problem = watch->verify && !module->violation ? ir_verify_module(module) : NULL;
    if (problem)
        module->violation = arena_printf(module->arena, "invalid IR after %s: %s", step, problem);
}
