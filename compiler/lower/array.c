// Values, and the storage behind their arrays. Arrays are values: each variable owns its cell, and
// a temporary's cell is taken over or freed by the end of its statement.
#include "lower/lower.h"
#include "lower/lowering.h"

// ---- Values ------------------------------------------------------------------------------------

Value value_create(Lowerer *l, const Type *type)
{
    return (Value){type, arena_array(l->arena, IrValue *, type->leaves.count), false};
}

Value value_of(Lowerer *l, const Type *type, IrValue *scalar)
{
    Value value = value_create(l, type);
    value.leaves[0] = scalar;
    return value;
}

Value value_field(Value record, const Field *field)
{
    return (Value){field->type, record.leaves + field->first_leaf, record.owned};
}

IrValue *value_component(Value value, size_t component)
{
    return value.leaves[type_is_compound(value.type) ? component : 0];
}

IrValue *int_constant(Lowerer *l, int64_t value)
{
    return ir_integer(l->module, l->b.side == SIDE_HOST ? SCALAR_I64 : SCALAR_I32, value);
}

// Goes down to the field that holds the leaf, adding each step to `path`, which may be null.
static const char *path_to_leaf(Arena *arena, const char *path, const Type **type, size_t *leaf)
{
    while ((*type)->fields.count > 0) {
        const Field *field = type_field_at(*type, *leaf);
        path = path ? arena_printf(arena, "%s.%s", path, field->name) : field->name;
        *leaf -= field->first_leaf;
        *type = field->type;
    }
    return path;
}

const char *leaf_name(Lowerer *l, const Variable *variable, size_t leaf)
{
    if (!variable->name)
        return NULL;
    const Type *type = variable->type;
    const char *name = path_to_leaf(l->arena, variable->name, &type, &leaf);
    for (size_t axis = 0; leaf > 0; axis++) {
        if (type->shape.sizes[axis] == RUN_TIME_SIZE && --leaf == 0)
            return type->shape.axes == 1 ? arena_printf(l->arena, "%s.length()", name)
                                         : arena_printf(l->arena, "%s.size(%zu)", name, axis);
    }
    return name;
}

// ---- Layout ------------------------------------------------------------------------------------

static uint32_t round_up(uint32_t offset, uint32_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

// The rules of GLSL's std430, which C hosts know how to match.
static uint32_t alignment_of(const Type *type, Widths widths)
{
    if (type->kind == TYPE_SCALAR)
        return scalar_size(type->widths[widths]);
    if (type->kind != TYPE_STRUCT) // a matrix has that of its columns
        return alignment_of(type->element, widths) * (type->kind == TYPE_ATOMIC ? 1
                                                      : type->fields.count == 2 ? 2
                                                                                : 4);
    uint32_t alignment = 1;
    for (size_t i = 0; i < type->fields.count; i++) {
        uint32_t own = alignment_of(type->fields.items[i].type, widths);
        alignment = own > alignment ? own : alignment;
    }
    return alignment;
}

// Places the leaves of `type` at or after `offset`, and gives where they end.
static uint32_t lay_out(const Type *type, Widths widths, uint32_t offset, IrField *fields)
{
    uint32_t alignment = alignment_of(type, widths);
    offset = round_up(offset, alignment);
    if (type->fields.count == 0) {
        *fields = (IrField){type->leaves.items[0]->widths[widths], offset};
        return offset + alignment;
    }
    for (size_t i = 0; i < type->fields.count; i++) {
        const Field *field = &type->fields.items[i];
        offset = lay_out(field->type, widths, offset, fields + field->first_leaf);
    }
    return type->kind == TYPE_VECTOR ? offset : round_up(offset, alignment);
}

ElementLayout lower_layout(Arena *arena, const Type *type, Widths widths)
{
    IrField *fields = arena_array(arena, IrField, type->leaves.count);
    uint32_t size = lay_out(type, widths, 0, fields);
    return (ElementLayout){fields, size, round_up(size, alignment_of(type, widths))};
}

// The host has no f16, so it keeps one as the f32 that has its value: in a literal on its way to a
// buffer, or in a buffer on its way to a file. No caller sees such an array, so any layout will do.
static ElementLayout layout_without_halves(Arena *arena, const Type *element)
{
    IrField *fields = arena_array(arena, IrField, element->leaves.count);
    uint32_t size = 0, alignment = 1;
    for (size_t i = 0; i < element->leaves.count; i++) {
        ScalarType type = element->leaves.items[i]->widths[WIDTHS_OF_HOST];
        type = type == SCALAR_F16 ? SCALAR_F32 : type;
        uint32_t bytes = scalar_size(type);
        fields[i] = (IrField){type, round_up(size, bytes)};
        size = fields[i].offset + bytes;
        alignment = bytes > alignment ? bytes : alignment;
    }
    return (ElementLayout){fields, size, round_up(size, alignment)};
}

static const char *const *field_names_of(Arena *arena, const Type *element)
{
    if (element->fields.count == 0)
        return NULL;
    const char **names = arena_array(arena, const char *, element->leaves.count);
    for (size_t i = 0; i < element->leaves.count; i++)
        names[i] = path_to_leaf(arena, NULL, &(const Type *){element}, &(size_t){i});
    return names;
}

const IrArrayType *array_type_of(const Lowerer *l, const Type *array, Space space)
{
    Arena *arena = l->arena;
    bool is_on_chip = space == SPACE_PRIVATE || space == SPACE_SHARED;
    Widths widths = space == SPACE_HOST                                 ? WIDTHS_OF_HOST
                    : is_on_chip && array->element->kind != TYPE_ATOMIC ? l->widths
                                                                        : WIDTHS_OF_DEVICE;
    const uintptr_t key[] = {(uintptr_t)array, space, widths};
    void **slot = map_slot(arena, &l->shared->array_types, key, sizeof key);
    if (!*slot) {
        const Type *element = array->element;
        ElementLayout layout = space == SPACE_HOST && type_holds(element, SCALAR_F16)
                                   ? layout_without_halves(arena, element)
                                   : lower_layout(arena, element, widths);
        IrArrayType type = {
            .space = space,
            .fields = layout.fields,
            .field_count = (uint32_t)element->leaves.count,
            .stride = layout.stride,
            .atomic = element->kind == TYPE_ATOMIC,
            .capacity = is_on_chip ? (uint32_t)type_length(array) : 0,
            .field_names = field_names_of(arena, element),
            .name = array->name,
        };
        *slot = arena_copy(arena, &type, sizeof type);
    }
    return *slot;
}

// ---- Storage -----------------------------------------------------------------------------------

Value value_blank(Lowerer *l, const Type *type, Space space)
{
    Value value = value_create(l, type);
    value.owned = true;
    for (size_t i = 0; i < type->leaves.count; i++) {
        const Type *leaf = type->leaves.items[i];
        if (!is_handle(leaf)) {
            value.leaves[i] = ir_integer(l->module, width_of(l, leaf), 0);
            continue;
        }
        value.leaves[i] = ir_storage(&l->b, array_type_of(l, leaf, space), NULL);
        if (l->b.side == SIDE_HOST)
            vec_push(l->arena, &l->cells, value.leaves[i]);
    }
    return value;
}

static void store_array(Lowerer *l, IrValue *to, Value from)
{
    IrValue *source = from.leaves[0];
    if (to == source)
        return;
    if (to->array->space == source->array->space) {
        ir_emit(&l->b, from.owned && l->b.side == SIDE_HOST ? IR_SWAP : IR_COPY, to, source);
    } else if (to->array->space == SPACE_BUFFER) {
        ir_emit(&l->b, IR_UPLOAD, to, source);
    } else {
        IrValue *length = array_size(l, from, WHOLE_LENGTH);
        ir_emit(&l->b, IR_READBACK, to, source, int_constant(l, 0), length);
    }
}

Value value_store(Lowerer *l, Value to, Value from)
{
    Value stored = value_create(l, to.type);
    stored.owned = to.owned;
    for (size_t i = 0; i < to.type->leaves.count; i++) {
        const Type *leaf = to.type->leaves.items[i];
        stored.leaves[i] = is_handle(leaf) ? to.leaves[i] : from.leaves[i];
        if (is_handle(leaf))
            store_array(l, to.leaves[i], (Value){leaf, from.leaves + i, from.owned});
    }
    return stored;
}

Value value_own(Lowerer *l, Value value, Space space)
{
    for (size_t i = 0; i < value.type->leaves.count; i++) {
        const IrArrayType *array = value.leaves[i]->array;
        if (array && (!value.owned || array->space != space))
            return value_store(l, value_blank(l, value.type, space), value);
    }
    return value;
}

static bool has_leaf(const Value *value, const IrValue *leaf)
{
    for (size_t i = 0; value && i < value->type->leaves.count; i++) {
        if (value->leaves[i] == leaf)
            return true;
    }
    return false;
}

void cells_release(Lowerer *l, size_t mark, const Value *kept)
{
    while (l->cells.count > mark) {
        IrValue *cell = vec_pop(&l->cells);
        if (!has_leaf(kept, cell))
            ir_emit(&l->b, IR_FREE, cell);
    }
    for (size_t i = 0; kept && l->b.side == SIDE_HOST && i < kept->type->leaves.count; i++) {
        if (kept->leaves[i]->array)
            vec_push(l->arena, &l->cells, kept->leaves[i]);
    }
}

// ---- Sizes and elements ------------------------------------------------------------------------

// The leaf of a size that is known only at run time.
static IrValue **size_leaf(Value array, size_t axis)
{
    IrValue **leaf = array.leaves + 1;
    for (size_t earlier = 0; earlier < axis; earlier++)
        leaf += array.type->shape.sizes[earlier] == RUN_TIME_SIZE;
    return leaf;
}

// In a `forall`, sizes that come from the host are multiplied there: once, and where analysis can
// relate the product to the loop's bounds.
static IrValue *multiply_sizes(Lowerer *l, IrValue *a, IrValue *b)
{
    IrValue *factors[] = {a, b};
    if (!l->forall_inst || (a->is_constant && b->is_constant))
        return ir_binary(&l->b, IR_MUL, a, b);
    IrBuilder host = ir_builder_before(l->module, l->forall_inst, SIDE_HOST);
    for (size_t i = 0; i < 2; i++) {
        factors[i] = factors[i]->is_constant ? ir_cast(&host, SCALAR_I64, factors[i])
                                             : ir_operand(factors[i]->inst, 0);
    }
    IrValue *product = ir_binary(&host, IR_MUL, factors[0], factors[1]);
    return ir_add_result(l->module, ir_emit(&l->b, IR_CAPTURE, product), SCALAR_I32, NULL);
}

IrValue *array_size(Lowerer *l, Value array, size_t axis)
{
    const Shape *shape = &array.type->shape;
    if (axis != WHOLE_LENGTH)
        return shape->sizes[axis] == RUN_TIME_SIZE ? *size_leaf(array, axis)
                                                   : int_constant(l, shape->sizes[axis]);
    IrValue *length = array_size(l, array, 0);
    for (axis = 1; axis < shape->axes; axis++)
        length = multiply_sizes(l, length, array_size(l, array, axis));
    return length;
}

void array_set_size(Value array, size_t axis, IrValue *size)
{
    if (array.type->shape.sizes[axis] == RUN_TIME_SIZE)
        *size_leaf(array, axis) = size;
}

IrValue *array_index(Lowerer *l, IrValue *integer)
{
    ScalarType plain = int_constant(l, 0)->type;
    return scalar_bits(integer->type) < scalar_bits(plain) ? ir_cast(&l->b, plain, integer)
                                                           : integer;
}

IrInst *array_access(Lowerer *l, IrOp op, Value array, IrValue *const *indices, size_t count)
{
    IrValue *sizes[MAX_AXES];
    for (size_t axis = 0; axis < count; axis++)
        sizes[axis] = array_size(l, array, count == 1 ? WHOLE_LENGTH : axis);
    IrInst *access = ir_access(&l->b, op, array.leaves[0], count, indices, sizes);
    access->facts |= l->instance->library_call.start != 0 ? FACT_IS_IN_LIBRARY : 0;
    return access;
}

// In a kernel that uses f64, a `float` is narrower in a buffer than it is elsewhere.
static ScalarType type_in_memory(const IrInst *inst, size_t leaf, ScalarType otherwise)
{
    if (!ir_is_access(inst->op))
        return otherwise;
    return ir_access_array(inst)->array->fields[inst->access.first_field + leaf].type;
}

Value access_results(Lowerer *l, IrInst *access, const Type *type)
{
    Value value = value_create(l, type);
    for (size_t i = 0; i < type->leaves.count; i++) {
        ScalarType width = width_of(l, type->leaves.items[i]);
        IrValue *result = ir_add_result(l->module, access, type_in_memory(access, i, width), NULL);
        value.leaves[i] = ir_cast(&l->b, width, result);
    }
    return value;
}

void access_operands(Lowerer *l, IrInst *access, Value value)
{
    IrBuilder before = ir_builder_before(l->module, access, l->b.side);
    for (size_t i = 0; i < value.type->leaves.count; i++) {
        IrValue *leaf = value.leaves[i];
        ir_add_operand(l->module, access,
                       ir_cast(&before, type_in_memory(access, i, leaf->type), leaf));
    }
}

void require_on_device(Lowerer *l, IrValue *condition, const char *message)
{
    if (!ir_is_integer(condition, 1))
        ir_emit(&l->b, IR_ASSERT, condition)->message = message;
}

void require_size(Lowerer *l, IrValue *has, IrValue *wanted, const char *what)
{
    if (l->b.side == SIDE_DEVICE) {
        require_on_device(l, ir_binary(&l->b, IR_EQ, has, wanted),
                          arena_printf(l->arena, "%s has the wrong size", what));
        return;
    }
    ir_fault_if(&l->b, ir_binary(&l->b, IR_NE, has, wanted), DIAG_SIZE_MISMATCH,
                arena_printf(l->arena, "%s has a size of {} where {} is needed", what),
                (IrValue *[]){has, wanted});
}

// ---- Making arrays -----------------------------------------------------------------------------

Value lower_array_literal(Lowerer *l, const Expr *expr)
{
    Value array = value_blank(l, expr->type, expr->space);
    IrValue *length = int_constant(l, (int64_t)expr->operands.count);
    array_set_size(array, 0, length);
    if (l->b.side == SIDE_HOST)
        ir_emit(&l->b, IR_ALLOCATE, array.leaves[0], length);
    for (size_t i = 0; i < expr->operands.count; i++) {
        Value element = lower_expr(l, expr_operand(expr, i));
        IrValue *index = int_constant(l, (int64_t)i);
        access_operands(l, array_access(l, IR_STORE, array, &index, 1), element);
    }
    return array;
}

IrValue *array_checked_length(Lowerer *l, IrValue *length, IrValue *size)
{
    IrBuilder *b = &l->b;
    ir_fault_if(b, ir_binary(b, IR_LT, size, int_constant(l, 0)), DIAG_BAD_SIZE,
                "an array cannot have the size {}", &size);
    if (!ir_is_integer(length, 1)) {
        IrValue *divisor = ir_binary(b, IR_MAX, size, int_constant(l, 1));
        IrValue *most = ir_binary(b, IR_DIV, int_constant(l, INT64_MAX), divisor);
        ir_fault_if(b, ir_binary(b, IR_LT, most, length), DIAG_BAD_SIZE,
                    "the length of this array overflows 64 bits", NULL);
    }
    return ir_binary(b, IR_MUL, length, size);
}

Value lower_new_array(Lowerer *l, const Expr *expr)
{
    Value array = value_blank(l, expr->type, expr->space);
    if (l->b.side == SIDE_DEVICE) {
        ir_emit(&l->b, IR_CLEAR, array.leaves[0]);
        return array;
    }
    IrValue *length = int_constant(l, 1);
    for (size_t axis = 0; axis < expr->operands.count; axis++) {
        array_set_size(array, axis, lower_scalar(l, expr_operand(expr, axis)));
        lower_at(l, expr->span);
        length = array_checked_length(l, length, array_size(l, array, axis));
    }
    IrInst *allocation = ir_emit(&l->b, IR_ALLOCATE, array.leaves[0], length);
    allocation->facts |= expr->is_overwritten ? FACT_IS_OVERWRITTEN : 0;
    return array;
}

Value lower_reshape(Lowerer *l, const Expr *expr)
{
    Value from = lower_expr(l, expr_operand(expr, 0));
    Value to = value_of(l, expr->type, from.leaves[0]);
    to.owned = from.owned;
    const Shape *shape = &expr->type->shape;
    for (size_t axis = 0; axis < shape->axes; axis++) {
        if (expr->is_view) {
            array_set_size(to, axis, lower_scalar(l, expr_operand(expr, 1 + axis)));
            continue;
        }
        IrValue *has =
            array_size(l, from, shape->axes == from.type->shape.axes ? axis : WHOLE_LENGTH);
        array_set_size(to, axis,
                       expr->operands.count > 1 ? lower_scalar(l, expr_operand(expr, 1 + axis))
                                                : has);
        lower_at(l, expr->span);
        require_size(l, has, array_size(l, to, axis), "this array");
    }
    return to;
}
