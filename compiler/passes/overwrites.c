// Whether a launch overwrites all of an array.
//
// The iterations of a `forall` are independent, so a store that each of them makes reaches as many
// elements as there are iterations. If that is the array's length, it reaches every one.
#include "analysis/affine.h"
#include "passes/tracking.h"

// Of an access's size on the host, or null if the kernel works it out.
static IrValue *size_on_host(const IrInst *launch, const IrInst *access, uint32_t axis)
{
    IrValue *size = ir_access_size(access, axis);
    if (size->is_constant)
        return size;
    if (size->region != launch->kernel->func->body || size->position < launch->kernel->axes)
        return NULL;
    size = tracking_argument(launch, size);
    const IrInst *narrowing = ir_defined_by(size, IR_CAST);
    return narrowing ? ir_operand(narrowing, 0) : size;
}

static bool has_sizes_on_host(const IrInst *launch, const IrInst *access)
{
    for (uint32_t axis = 0; axis < access->access.axes; axis++) {
        if (!size_on_host(launch, access, axis))
            return false;
    }
    return true;
}

// One that every iteration makes to that field, or null.
static const IrInst *find_store(const IrValue *array, uint32_t field)
{
    for (const IrInst *inst = array->region->first; inst; inst = inst->next) {
        if (inst->op == IR_STORE && ir_access_array(inst) == array &&
            field >= inst->access.first_field &&
            field - inst->access.first_field < ir_access_field_count(inst))
            return inst;
    }
    return NULL;
}

typedef enum {
    EACH_F32,            // unless the launch faults
    EACH_FIELD,          // likewise
    EACH_FIELD_FOR_SURE, // with no check that could skip the store
} Coverage;

// If every iteration stores to those fields, gives such a store, for its sizes. Else null.
static const IrInst *find_stores(const IrInst *launch, const IrValue *array, Coverage coverage)
{
    const IrInst *store = NULL;
    if (launch->kernel->axes == 0 || launch->kernel->promised)
        return NULL;
    for (uint32_t field = 0; field < array->array->field_count; field++) {
        if (coverage == EACH_F32 && array->array->fields[field].type != SCALAR_F32)
            continue;
        store = find_store(array, field);
        if (!store || (coverage == EACH_FIELD_FOR_SURE && ir_live_checks(store)))
            return NULL;
    }
    return store && has_sizes_on_host(launch, store) ? store : NULL;
}

// `store` may be null.
static bool reaches_every_element(IrModule *module, const IrInst *launch, const IrInst *store)
{
    if (!store)
        return false;
    Arena arena = arena_scratch(module->arena);
    Affine affine = affine_create(&arena, SIDE_HOST);
    Poly sizes[MAX_AXES], length = poly_constant(&arena, 1), iterations = length;
    for (uint32_t axis = 0; axis < store->access.axes; axis++) {
        sizes[axis] = affine_of(&affine, size_on_host(launch, store, axis));
        length = poly_multiply(&arena, length, sizes[axis]);
    }
    // Two reversed ranges would have a positive product.
    uint32_t may_be_reversed = 0;
    for (size_t axis = 0; axis < launch->kernel->axes; axis++) {
        Poly count = poly_subtract(&arena, affine_of(&affine, ir_operand(launch, 2 * axis + 1)),
                                   affine_of(&affine, ir_operand(launch, 2 * axis)));
        iterations = poly_multiply(&arena, iterations, count);
        bool is_natural = poly_is_constant(count) && poly_offset(count) >= 0;
        for (uint32_t k = 0; k < store->access.axes; k++)
            is_natural |= poly_equal(count, sizes[k]);
        may_be_reversed += !is_natural;
    }
    bool overwrites = may_be_reversed <= 1 && !length.lost && poly_equal(iterations, length);
    arena_destroy(&arena);
    return overwrites;
}

bool launch_overwrites(IrModule *module, const IrInst *launch, const IrValue *array)
{
    return reaches_every_element(module, launch, find_stores(launch, array, EACH_F32));
}

bool launch_stores_all(IrModule *module, const IrInst *launch, const IrValue *array)
{
    return reaches_every_element(module, launch, find_stores(launch, array, EACH_FIELD));
}

bool launch_always_stores_all(IrModule *module, const IrInst *launch, const IrValue *array)
{
    return reaches_every_element(module, launch, find_stores(launch, array, EACH_FIELD_FOR_SURE));
}

IrValue *launch_test_overwrites(IrBuilder *b, const IrInst *launch, const IrValue *array)
{
    const IrInst *store = find_stores(launch, array, EACH_F32);
    if (!store)
        return NULL;
    IrValue *length = ir_integer(b->module, SCALAR_I64, 1), *iterations = length;
    for (uint32_t axis = 0; axis < store->access.axes; axis++)
        length =
            ir_binary(b, IR_MUL, length, ir_cast(b, SCALAR_I64, size_on_host(launch, store, axis)));
    for (size_t axis = 0; axis < launch->kernel->axes; axis++) {
        IrValue *count =
            ir_binary(b, IR_SUB, ir_operand(launch, 2 * axis + 1), ir_operand(launch, 2 * axis));
        iterations = ir_binary(b, IR_MUL, iterations, ir_binary_int(b, IR_MAX, count, 0));
    }
    IrValue *overwrites = ir_binary(b, IR_EQ, iterations, length);
    return ir_is_integer(overwrites, 0) ? NULL : overwrites;
}
