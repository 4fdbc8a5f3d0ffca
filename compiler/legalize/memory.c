// Expands the operations on memory that drivers lack: copying or clearing a whole array, atomics on
// floats, and tables of floats that have no literal.
#include "ir/shorthand.h"
#include "legalize/shader.h"

enum {
    // With constant indices a driver can keep a small array in registers.
    MAX_UNROLLED_ELEMENTS = 64,
    // Fewer iterations use less of a driver's budget for loops.
    ELEMENTS_PER_ITERATION = 8,
};

// Copies `count` elements from `start` on; zeros if `from` is null.
static void fill_elements(IrBuilder *b, IrValue *to, IrValue *from, IrValue *start, uint32_t count)
{
    for (uint32_t k = 0; k < count; k++) {
        IrValue *index = ir_binary_int(b, IR_ADD, start, k);
        for (uint32_t field = 0; field < to->array->field_count; field++) {
            IrValue *value = from ? ir_flat_load(b, from, index, field)
                                  : ir_integer(b->module, to->array->fields[field].type, 0);
            ir_flat_store(b, to, index, field, value);
        }
    }
}

static void expand_fill(Shader *s, IrBuilder *b, IrInst *inst)
{
    (void)s;
    if (inst->op != IR_COPY && inst->op != IR_CLEAR)
        return;
    IrValue *to = ir_operand(inst, 0);
    IrValue *from = inst->op == IR_COPY ? ir_operand(inst, 1) : NULL;
    uint32_t count = to->array->capacity;
    uint32_t trips = count > MAX_UNROLLED_ELEMENTS ? count / ELEMENTS_PER_ITERATION : 0;
    uint32_t looped = trips * ELEMENTS_PER_ITERATION;
    if (trips > 0) {
        IrValue *start;
        IrInst *loop = ir_begin_count(b, ir_i32(b, 0), ir_i32(b, looped), &start);
        fill_elements(b, to, from, start, ELEMENTS_PER_ITERATION);
        ir_end_count(b, loop, ir_i32(b, ELEMENTS_PER_ITERATION));
        loop->max_trips = trips;
        loop->facts |= FACT_STAYS_ROLLED;
    }
    fill_elements(b, to, from, ir_i32(b, looped), count - looped);
    ir_remove(inst);
}

static bool is_float_atomic(const IrInst *inst)
{
    return inst->op == IR_ATOMIC && scalar_is_float(ir_result(inst)->type);
}

static bool device_has(const Shader *s, const IrInst *atomic)
{
    return (s->options->profile.features & GPUC_FEATURE_ATOMIC_FLOAT_ADD) &&
           ir_result(atomic)->type == SCALAR_F32 &&
           ir_access_array(atomic)->array->space == SPACE_BUFFER &&
           (atomic->access.atomic == ATOMIC_ADD || atomic->access.atomic == ATOMIC_SUB);
}

static ScalarType field_type(const IrInst *access, size_t position)
{
    return ir_access_array(access)->array->fields[access->access.first_field + position].type;
}

// Gives the array's new type.
static IrArrayType *hold_as_bits(Arena *arena, IrValue *handle, ScalarType floats)
{
    IrArrayType *type = arena_copy(arena, handle->array, sizeof *type);
    IrField *fields = arena_copy(arena, type->fields, type->field_count * sizeof *fields);
    for (uint32_t k = 0; k < type->field_count; k++) {
        if (fields[k].type == floats)
            fields[k].type = scalar_integer(scalar_bits(floats), false);
    }
    type->fields = fields;
    handle->array = type;
    return type;
}

// Gives the old value. The first read is only a guess, so it need not be atomic.
static IrValue *retry_until_exchanged(IrBuilder *b, const IrInst *atomic)
{
    IrValue *array = ir_access_array(atomic);
    IrValue *index = ir_access_index(atomic, 0);
    uint32_t field = atomic->access.first_field;
    ScalarType type = ir_result(atomic)->type;
    IrValue *held = ir_flat_load(b, array, index, field);
    held->inst->facts |= FACT_ONLY_GUESSES;
    IrInst *loop = ir_begin_loop(b, &held, 1);
    ir_loop_while(b, loop, ir_bool(b->module, true));
    IrValue *expected = held;
    IrValue *combined = ir_binary(b, (IrOp)atomic_arith(atomic->access.atomic),
                                  ir_bitcast(b, type, expected), vec_last(&atomic->operands));
    held = ir_flat_compare_exchange(b, array, index, field, expected,
                                    ir_bitcast(b, expected->type, combined));
    ir_end_loop(b, loop, ir_binary(b, IR_NE, held, expected), &held);
    return ir_bitcast(b, type, held);
}

// Converts the floats that an access exchanges with an array that now holds their bits.
static void convert_at_access(IrBuilder *b, IrInst *access)
{
    IrValue **values = access->operands.items + ir_access_values(access);
    for (size_t k = 0; k < access->operands.count - ir_access_values(access); k++) {
        ScalarType held = field_type(access, access->op == IR_STORE ? k : 0);
        if (values[k]->type != held)
            values[k] = ir_bitcast(b, held, values[k]);
    }
    ir_continue_after(b, access);
    IrValues results = access->results;
    access->results = (IrValues){0};
    for (size_t k = 0; k < results.count; k++) {
        IrValue *held = ir_add_result(b->module, access, field_type(access, k), NULL);
        ScalarType wanted = results.items[k]->type;
        results.items[k]->successor = held->type == wanted ? held : ir_bitcast(b, wanted, held);
    }
}

static void subtract_by_adding(IrBuilder *b, IrInst *atomic)
{
    IrValue **term = &vec_last(&atomic->operands);
    *term = ir_unary(b, IR_NEG, *term);
    atomic->access.atomic = ATOMIC_ADD;
}

static void expand_float_access(Shader *s, IrBuilder *b, IrInst *inst)
{
    (void)s;
    if (!ir_is_access(inst->op) || !ir_access_array(inst)->array->atomic)
        return;
    AtomicOp op = inst->access.atomic;
    if (!is_float_atomic(inst) || !atomic_is_arithmetic(op))
        convert_at_access(b, inst);
    else if (!scalar_is_float(field_type(inst, 0)))
        shader_replace(inst, retry_until_exchanged(b, inst));
    else if (op == ATOMIC_SUB)
        subtract_by_adding(b, inst);
}

static bool has_special_floats(const IrArrayType *table)
{
    for (size_t k = 0; k < ir_field_total(table); k++) {
        if (!scalar_has_literal(table->fields[k % table->field_count].type, table->contents[k]))
            return true;
    }
    return false;
}

// GLSL and WGSL cannot write every float in a constant array, so such a table holds bits.
static void encode_table(Shader *s, IrBuilder *b, IrInst *inst)
{
    if (inst->op == IR_LOAD && ir_access_array(inst)->array->contents) {
        convert_at_access(b, inst);
        return;
    }
    const IrArrayType *table = inst->op == IR_STORAGE ? ir_result(inst)->array : NULL;
    if (!table || !table->contents || !has_special_floats(table))
        return;
    Scalar *bits = arena_copy(s->arena, table->contents, ir_field_total(table) * sizeof *bits);
    for (size_t k = 0; k < ir_field_total(table); k++) {
        if (table->fields[k % table->field_count].type == SCALAR_F32)
            bits[k] = scalar_bitcast(SCALAR_U32, SCALAR_F32, bits[k]);
    }
    hold_as_bits(s->arena, ir_result(inst), SCALAR_F32)->contents = bits;
}

void legalize_memory(Shader *s)
{
    shader_rewrite(s, expand_fill);
    shader_rewrite(s, encode_table);
    // Only integers can be compared and exchanged, and memory has one type throughout a shader.
    IR_FOR_EACH (inst, s->func->body) {
        if (is_float_atomic(inst) && scalar_is_float(field_type(inst, 0)) && !device_has(s, inst))
            hold_as_bits(s->arena, ir_access_array(inst), field_type(inst, 0))->atomic = true;
    }
    shader_rewrite(s, expand_float_access);
}
