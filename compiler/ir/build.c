#include "ir/build.h"

#include <string.h>

// ---- Values ------------------------------------------------------------------------------------

static IrValue *new_value(IrModule *module, ScalarType type, const IrArrayType *array)
{
    IrValue *value = arena_new(module->arena, IrValue);
    value->id = module->value_count++;
    value->type = type;
    value->array = array;
    return value;
}

IrValue *ir_constant(IrModule *module, ScalarType type, Scalar value)
{
    value = scalar_normalize(type, value);
    const uint64_t key[] = {type, value.u};
    void **slot = map_slot(module->arena, &module->constants, key, sizeof key);
    if (!*slot) {
        IrValue *constant = new_value(module, type, NULL);
        constant->is_constant = true;
        constant->constant = value;
        *slot = constant;
    }
    return *slot;
}

IrValue *ir_integer(IrModule *module, ScalarType type, int64_t value)
{
    return ir_constant(module, type, (Scalar){.i = value});
}

IrValue *ir_bool(IrModule *module, bool value)
{
    return ir_integer(module, SCALAR_BOOL, value);
}

IrValue *ir_add_result(IrModule *module, IrInst *inst, ScalarType type, const IrArrayType *array)
{
    IrValue *value = new_value(module, type, array);
    value->inst = inst;
    value->position = (uint32_t)inst->results.count;
    vec_push(module->arena, &inst->results, value);
    return value;
}

IrValue *ir_add_parameter(IrModule *module, IrRegion *region, ScalarType type,
                          const IrArrayType *array)
{
    IrValue *value = new_value(module, type, array);
    value->region = region;
    value->position = (uint32_t)region->parameters.count;
    vec_push(module->arena, &region->parameters, value);
    return value;
}

void ir_add_operand(IrModule *module, IrInst *inst, IrValue *value)
{
    vec_push(module->arena, &inst->operands, value);
}

const IrArrayType *ir_array_of(IrModule *module, Space space, ScalarType type, uint32_t capacity)
{
    IrField *field = arena_new(module->arena, IrField);
    field->type = type;
    IrArrayType *array = arena_new(module->arena, IrArrayType);
    *array = (IrArrayType){.space = space,
                           .fields = field,
                           .field_count = 1,
                           .stride = scalar_size(type),
                           .capacity = capacity};
    return array;
}

// ---- Placing instructions ----------------------------------------------------------------------

IrBuilder ir_builder_before(IrModule *module, IrInst *inst, Side side)
{
    return (IrBuilder){module, inst->parent, inst, side, inst->span};
}

void ir_enter(IrBuilder *b, IrRegion *region)
{
    b->region = region;
    b->before = NULL;
}

void ir_continue_after(IrBuilder *b, IrInst *inst)
{
    b->region = inst->parent;
    b->before = inst->next;
}

static void insert(IrBuilder *b, IrInst *inst)
{
    IrRegion *region = b->region;
    inst->parent = region;
    inst->next = b->before;
    inst->previous = b->before ? b->before->previous : region->last;
    *(inst->previous ? &inst->previous->next : &region->first) = inst;
    *(inst->next ? &inst->next->previous : &region->last) = inst;
}

void ir_remove(IrInst *inst)
{
    IrRegion *region = inst->parent;
    *(inst->previous ? &inst->previous->next : &region->first) = inst->next;
    *(inst->next ? &inst->next->previous : &region->last) = inst->previous;
}

void ir_move(IrBuilder *b, IrInst *inst)
{
    ir_remove(inst);
    insert(b, inst);
}

void ir_move_code(IrBuilder *b, const IrRegion *from)
{
    while (from->first != from->last)
        ir_move(b, from->first);
}

IrValue *ir_resolve(IrValue *value)
{
    while (value->successor)
        value = value->successor;
    return value;
}

void ir_resolve_operands(IrInst *inst)
{
    for (size_t i = 0; i < inst->operands.count; i++)
        inst->operands.items[i] = ir_resolve(inst->operands.items[i]);
}

void ir_resolve_region(const IrRegion *region)
{
    IR_FOR_EACH (inst, region)
        ir_resolve_operands(inst);
}

// ---- Instructions ------------------------------------------------------------------------------

// Each name keeps how often it has been asked for, so claiming it again takes one try.
static size_t count_claim(IrModule *module, const char *name)
{
    size_t *claims =
        map_entry(module->arena, &module->kernel_names, name, strlen(name), sizeof *claims);
    return ++*claims;
}

const char *ir_claim_kernel_name(IrModule *module, const char *wanted)
{
    size_t claims = count_claim(module, wanted);
    return claims == 1 ? wanted
                       : ir_claim_kernel_name(
                             module, arena_printf(module->arena, "%s_%zu", wanted, claims));
}

IrFunc *ir_func_create(IrModule *module, const char *name, Span span, Side side)
{
    IrFunc *func = arena_new(module->arena, IrFunc);
    *func = (IrFunc){name, span, side, module->func_count++,
                     .body = arena_new(module->arena, IrRegion)};
    return func;
}

IrInst *ir_emit_list(IrBuilder *b, IrOp op, IrValue *const *operands, size_t count)
{
    Arena *arena = b->module->arena;
    IrInst *inst = arena_new(arena, IrInst);
    inst->op = op;
    inst->span = b->span;
    if (count > 0) {
        vec_reserve(arena, &inst->operands, count);
        memcpy(inst->operands.items, operands, count * sizeof(IrValue *));
        inst->operands.count = count;
    }
    inst->region_count = op == IR_IF || op == IR_LOOP ? 2 : op == IR_FORALL ? 1 : 0;
    for (size_t i = 0; i < inst->region_count; i++) {
        inst->regions[i] = arena_new(arena, IrRegion);
        inst->regions[i]->owner = inst;
    }
    insert(b, inst);
    return inst;
}

static IrValue *emit_pure(IrBuilder *b, IrOp op, ScalarType type, IrValue **operands, size_t count)
{
    IrValue *folded = ir_fold(b, op, type, operands);
    if (folded)
        return folded;
    IrInst *inst = ir_emit_list(b, op, operands, count);
    if (op == IR_CAST)
        inst->cast_side = b->side;
    if ((op == IR_DIV || op == IR_REM) && scalar_is_integer(type)) {
        inst->checks = 1;
        inst->checks = ir_unsettled_checks(inst);
    }
    return ir_add_result(b->module, inst, type, NULL);
}

IrValue *ir_binary(IrBuilder *b, IrOp op, IrValue *left, IrValue *right)
{
    ScalarType type = arith_is_comparison((ArithOp)op) ? SCALAR_BOOL : left->type;
    return emit_pure(b, op, type, (IrValue *[]){left, right}, 2);
}

IrValue *ir_unary(IrBuilder *b, IrOp op, IrValue *value)
{
    return emit_pure(b, op, value->type, &value, 1);
}

IrValue *ir_cast(IrBuilder *b, ScalarType type, IrValue *value)
{
    return emit_pure(b, IR_CAST, type, &value, 1);
}

IrValue *ir_bitcast(IrBuilder *b, ScalarType type, IrValue *value)
{
    return emit_pure(b, IR_BITCAST, type, &value, 1);
}

IrValue *ir_fma(IrBuilder *b, IrValue *left, IrValue *right, IrValue *addend)
{
    return emit_pure(b, IR_FMA, left->type, (IrValue *[]){left, right, addend}, 3);
}

IrValue *ir_select(IrBuilder *b, IrValue *condition, IrValue *then, IrValue *otherwise)
{
    return emit_pure(b, IR_SELECT, then->type, (IrValue *[]){condition, then, otherwise}, 3);
}

IrValue *ir_thread(IrBuilder *b, ThreadValue value, uint32_t axis)
{
    IrInst *inst = ir_emit_list(b, IR_THREAD, NULL, 0);
    inst->thread.value = value;
    inst->thread.axis = axis;
    return ir_add_result(b->module, inst, SCALAR_I32, NULL);
}

IrValue *ir_storage(IrBuilder *b, const IrArrayType *type, const char *name)
{
    IrValue *handle = ir_add_result(b->module, ir_emit_list(b, IR_STORAGE, NULL, 0), 0, type);
    handle->name = name;
    return handle;
}

IrInst *ir_access(IrBuilder *b, IrOp op, IrValue *array, size_t axes, IrValue *const *indices,
                  IrValue *const *sizes)
{
    IrInst *inst = ir_emit(b, op, array);
    vec_reserve(b->module->arena, &inst->operands, 2 + 2 * axes);
    for (size_t axis = 0; axis < axes; axis++) {
        ir_add_operand(b->module, inst, indices[axis]);
        ir_add_operand(b->module, inst, sizes[axis]);
    }
    inst->access.axes = (uint32_t)axes;
    inst->checks = (uint8_t)((1U << axes) - 1);
    inst->checks = ir_unsettled_checks(inst);
    return inst;
}

// ---- Common shapes -----------------------------------------------------------------------------

IrInst *ir_begin_if(IrBuilder *b, IrValue *condition)
{
    IrInst *branch = ir_emit(b, IR_IF, condition);
    ir_enter(b, branch->regions[IR_ELSE]);
    ir_emit_list(b, IR_YIELD, NULL, 0);
    ir_enter(b, branch->regions[IR_THEN]);
    return branch;
}

void ir_end_if(IrBuilder *b, IrInst *branch)
{
    ir_emit_list(b, IR_YIELD, NULL, 0);
    ir_continue_after(b, branch);
}

IrInst *ir_begin_count(IrBuilder *b, IrValue *start, IrValue *end, IrValue **counter)
{
    IrInst *loop = ir_emit(b, IR_LOOP, start);
    ir_add_result(b->module, loop, start->type, NULL);
    *counter = ir_add_parameter(b->module, loop->regions[IR_HEADER], start->type, NULL);
    ir_enter(b, loop->regions[IR_HEADER]);
    IrValue *below_end = ir_binary(b, IR_LT, *counter, end);
    ir_emit(b, IR_YIELD, below_end);
    ir_enter(b, loop->regions[IR_BODY]);
    return loop;
}

void ir_end_count(IrBuilder *b, IrInst *loop, IrValue *step)
{
    IrValue *next = ir_binary(b, IR_ADD, loop->regions[IR_HEADER]->parameters.items[0], step);
    ir_emit(b, IR_YIELD, ir_bool(b->module, true), next);
    ir_continue_after(b, loop);
}

IrValue *ir_carry(IrModule *module, IrInst *loop, IrValue *first)
{
    ir_add_operand(module, loop, first);
    ir_add_result(module, loop, first->type, NULL);
    return ir_add_parameter(module, loop->regions[IR_HEADER], first->type, NULL);
}

static void append_piece(IrBuilder *b, const char *text, size_t length, IrValue *value)
{
    Arena *arena = b->module->arena;
    IrInst *append = ir_emit_list(b, IR_APPEND, &value, value ? 1 : 0);
    append->format = arena_new(arena, IrFormat);
    IrFormatPiece piece = {
        arena_copy(arena, text, length), length, value != NULL, {.precision = -1}};
    vec_push(arena, append->format, piece);
}

void ir_append(IrBuilder *b, const char *text, IrValue *value)
{
    append_piece(b, text, strlen(text), value);
}

void ir_fault_if(IrBuilder *b, IrValue *condition, DiagCode code, const char *message,
                 IrValue *const *values)
{
    if (ir_is_integer(condition, 0))
        return;
    IrInst *branch = ir_begin_if(b, condition);
    for (const char *hole; (hole = strstr(message, "{}")); message = hole + 2)
        append_piece(b, message, (size_t)(hole - message), *values++);
    if (*message)
        ir_append(b, message, NULL);
    ir_emit_list(b, IR_FAULT, NULL, 0)->fault = code;
    ir_end_if(b, branch);
}
