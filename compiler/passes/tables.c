// Finds the local arrays of a kernel that only ever hold constants, and makes tables of them.
//
// Lowering builds an array literal element by element wherever it is named. An array's
// *initialisers* are the writes of constants that come before any other use of it, all in one
// region. If nothing else writes it, no read can see other contents, wherever that read is.
#include <math.h>
#include <string.h>

#include "ir/build.h"
#include "passes/passes.h"

enum {
    // A longer literal that is written to later is copied from a table, in a loop.
    MAX_STORED_ELEMENTS = 64
};

typedef struct {
    IrValue *handle;
    Scalar *contents; // as in IrArrayType; null until it has an initialiser
    bool *is_set;     // likewise
    VEC(IrInst *) initialisers;
    size_t stores; // among them
    bool is_in_use;
    bool is_written_later;
} LocalArray;

typedef struct {
    IrModule *module;
    IrRegion *body;
    Arena arena;
    Map tables; // by their types and contents
    Map by_id;
    VEC(LocalArray *) arrays;
} TableFinder;

// ---- Initialisers ------------------------------------------------------------------------------

static bool writes_constants(const IrInst *inst)
{
    if (inst->op == IR_COPY)
        return ir_operand(inst, 1)->array->contents != NULL;
    if (inst->op != IR_STORE)
        return inst->op == IR_CLEAR;
    uint32_t element;
    for (size_t k = ir_access_values(inst); k < inst->operands.count; k++) {
        if (!ir_operand(inst, k)->is_constant)
            return false;
    }
    return ir_constant_element(inst, &element);
}

static void initialise(TableFinder *f, LocalArray *array, IrInst *inst)
{
    const IrArrayType *type = array->handle->array;
    if (!array->contents) {
        array->contents = arena_array(&f->arena, Scalar, ir_field_total(type));
        array->is_set = arena_array(&f->arena, bool, ir_field_total(type));
    }
    vec_push(&f->arena, &array->initialisers, inst);
    uint32_t element;
    if (inst->op == IR_STORE && ir_constant_element(inst, &element)) {
        size_t first = (size_t)element * type->field_count + inst->access.first_field;
        for (size_t k = 0; k < ir_access_field_count(inst); k++) {
            array->contents[first + k] = ir_operand(inst, ir_access_values(inst) + k)->constant;
            array->is_set[first + k] = true;
        }
        array->stores++;
        return;
    }
    const Scalar *source = inst->op == IR_COPY ? ir_operand(inst, 1)->array->contents : NULL;
    for (size_t k = 0; k < ir_field_total(type); k++) {
        array->contents[k] = source ? source[k] : (Scalar){0};
        array->is_set[k] = true;
    }
}

static void note_use(TableFinder *f, IrInst *inst, size_t position)
{
    const IrValue *handle = ir_operand(inst, position);
    LocalArray *array = handle->array ? map_get(&f->by_id, &handle->id, sizeof handle->id) : NULL;
    if (!array)
        return;
    bool writes = position == 0 && inst->op != IR_LOAD;
    bool is_in_place =
        array->initialisers.count == 0 || array->initialisers.items[0]->parent == inst->parent;
    if (writes && !array->is_in_use && is_in_place && writes_constants(inst)) {
        initialise(f, array, inst);
        return;
    }
    array->is_in_use = true;
    array->is_written_later |= writes;
}

static void survey_arrays(TableFinder *f)
{
    f->by_id = (Map){0};
    f->arrays.count = 0;
    IR_FOR_EACH (inst, f->body) {
        IrValue *handle = inst->op == IR_STORAGE ? ir_result(inst) : NULL;
        if (handle && handle->array->space == SPACE_PRIVATE && !handle->array->contents) {
            LocalArray *array = arena_new(&f->arena, LocalArray);
            array->handle = handle;
            *map_slot(&f->arena, &f->by_id, &handle->id, sizeof handle->id) = array;
            vec_push(&f->arena, &f->arrays, array);
        }
        for (size_t k = 0; k < inst->operands.count; k++)
            note_use(f, inst, k);
    }
}

// ---- Tables ------------------------------------------------------------------------------------

// Equal tables are one, at the start of the kernel.
static IrValue *table_for(TableFinder *f, const LocalArray *array)
{
    const IrArrayType *type = array->handle->array;
    size_t field_bytes = type->field_count * sizeof *type->fields;
    size_t bytes = ir_field_total(type) * sizeof(Scalar);
    size_t key_bytes = sizeof type->field_count + field_bytes + bytes;
    char *key = arena_array(&f->arena, char, key_bytes);
    memcpy(key, &type->field_count, sizeof type->field_count);
    memcpy(key + sizeof type->field_count, type->fields, field_bytes);
    memcpy(key + key_bytes - bytes, array->contents, bytes);
    void **slot = map_slot(&f->arena, &f->tables, key, key_bytes);
    if (!*slot) {
        IrArrayType *table = arena_copy(f->module->arena, type, sizeof *type);
        table->contents = arena_copy(f->module->arena, array->contents, bytes);
        IrBuilder b = ir_builder_before(f->module, f->body->first, SIDE_DEVICE);
        b.span = array->handle->inst->span;
        *slot = ir_storage(&b, table, array->handle->name);
    }
    return *slot;
}

static bool is_long_literal(const LocalArray *array)
{
    return array->stores > MAX_STORED_ELEMENTS &&
           !memchr(array->is_set, false, ir_field_total(array->handle->array));
}

// Where a shading language has no literal for an f32, legalisation stores its bits instead.
static bool can_be_written(const LocalArray *array)
{
    const IrArrayType *type = array->handle->array;
    for (size_t k = 0; k < ir_field_total(type); k++) {
        ScalarType field = type->fields[k % type->field_count].type;
        double x = array->contents[k].f;
        if (field == SCALAR_F64
                ? !isfinite(x)
                : field == SCALAR_F16 && !scalar_has_literal(field, array->contents[k]))
            return false;
    }
    return true;
}

// Gives whether the array has become a table, or a copy of one.
static bool use_table(TableFinder *f, const LocalArray *array)
{
    if (!array->contents || (array->is_written_later && !is_long_literal(array)) ||
        !can_be_written(array))
        return false;
    IrValue *table = table_for(f, array);
    if (array->is_written_later) {
        IrBuilder b = ir_builder_before(f->module, vec_last(&array->initialisers), SIDE_DEVICE);
        ir_emit(&b, IR_COPY, array->handle, table);
    } else {
        array->handle->successor = table;
        ir_remove(array->handle->inst);
    }
    for (size_t k = 0; k < array->initialisers.count; k++)
        ir_remove(array->initialisers.items[k]);
    return true;
}

// A copy of a table is found in the round after the table itself.
static bool find_in_kernel(IrModule *module, IrRegion *body)
{
    TableFinder f = {module, body, .arena = arena_scratch(module->arena)};
    bool has_found = false;
    for (bool has_changed = true; has_changed; has_found |= has_changed) {
        has_changed = false;
        survey_arrays(&f);
        for (size_t k = 0; k < f.arrays.count; k++)
            has_changed |= use_table(&f, f.arrays.items[k]);
        if (has_changed)
            ir_resolve_region(body);
    }
    arena_destroy(&f.arena);
    return has_found;
}

void pass_find_tables(IrModule *module, IrFunc *func)
{
    bool has_found = func->side == SIDE_DEVICE && find_in_kernel(module, func->body);
    IR_FOR_EACH_ON_HOST (inst, func->body) {
        if (inst->op == IR_FORALL)
            has_found |= find_in_kernel(module, inst->regions[0]);
    }
    if (has_found)
        pass_tidy(module, func);
}
