// Moves arrays that a driver would be slow to compile into buffers of the kernel's own, which
// libgpuc binds: one of its tables, and one into which large private arrays are spilled.
//
// Both hold u32 words. An element's fields follow each other, in two words if they have 64 bits
// and otherwise in one.
#include "legalize/shader.h"

enum {
    // A driver makes selects or a few registers of less.
    MAX_INLINE_TABLE_WORDS = 16,
    MIN_SPILLED_WORDS = 64,
};

// Where an array's first element lies.
typedef struct {
    IrValue *buffer; // null if the array stays
    IrValue *start;
} Home;

static uint32_t words_in_fields(const IrArrayType *type, uint32_t count)
{
    uint32_t words = 0;
    for (uint32_t k = 0; k < count; k++)
        words += scalar_bits(type->fields[k].type) == 64 ? 2 : 1;
    return words;
}

static uint32_t words_in(const IrArrayType *type)
{
    return type->capacity * words_in_fields(type, type->field_count);
}

// ---- Accesses ----------------------------------------------------------------------------------

// Neither direction asks for int64 on behalf of an f64.
static IrWords split(IrBuilder *b, IrValue *value)
{
    if (value->type != SCALAR_F64)
        return ir_split_words(b, value);
    IrValue *low = ir_add_result(b->module, ir_emit(b, IR_LOW_WORD, value), SCALAR_U32, NULL);
    IrValue *high = ir_add_result(b->module, ir_emit(b, IR_HIGH_WORD, value), SCALAR_U32, NULL);
    return (IrWords){2, {low, high}};
}

static IrValue *join(IrBuilder *b, ScalarType type, IrWords words)
{
    if (type == SCALAR_F64)
        return ir_add_result(b->module, ir_emit(b, IR_FROM_WORDS, words.at[0], words.at[1]), type,
                             NULL);
    if (type == SCALAR_BOOL)
        return ir_binary_int(b, IR_NE, words.at[0], 0);
    return ir_cast(b, type, ir_join_words(b, type == SCALAR_F16 ? SCALAR_F32 : type, words));
}

static void move_access(IrBuilder *b, IrInst *access, Home home)
{
    const IrArrayType *type = ir_access_array(access)->array;
    IrValue *element = ir_cast(b, SCALAR_I32, ir_access_index(access, 0));
    IrValue *start = ir_binary_int(b, IR_MUL, element, words_in_fields(type, type->field_count));
    start = ir_binary(b, IR_ADD, start, home.start);
    uint32_t word = words_in_fields(type, access->access.first_field);
    for (size_t k = 0; k < access->results.count; k++) {
        IrValue *result = access->results.items[k];
        IrWords words = {scalar_bits(result->type) == 64 ? 2 : 1, {0}};
        for (uint32_t n = 0; n < words.count; n++)
            words.at[n] = ir_flat_load(b, home.buffer, ir_binary_int(b, IR_ADD, start, word++), 0);
        result->successor = join(b, result->type, words);
    }
    for (size_t k = ir_access_values(access); k < access->operands.count; k++) {
        IrWords words = split(b, ir_operand(access, k));
        for (uint32_t n = 0; n < words.count; n++)
            ir_flat_store(b, home.buffer, ir_binary_int(b, IR_ADD, start, word++), 0, words.at[n]);
    }
    // Unrolling would not bring the array into registers, and an access is long code on a CPU.
    for (IrInst *outer = access->parent->owner; outer && !type->contents;
         outer = outer->parent->owner)
        outer->facts |= outer->op == IR_LOOP ? FACT_STAYS_ROLLED : 0;
    ir_remove(access);
}

static void move_accesses(const Shader *s, const Home *homes)
{
    for (IrInst *inst = s->func->body->first, *next; inst; inst = next) {
        next = ir_next(s->func->body, inst);
        ir_resolve_operands(inst);
        IrBuilder b = ir_builder_before(s->module, inst, SIDE_DEVICE);
        if (ir_is_access(inst->op) && homes[ir_access_array(inst)->id].buffer)
            move_access(&b, inst, homes[ir_access_array(inst)->id]);
        else if (inst->op == IR_STORAGE && homes[ir_result(inst)->id].buffer)
            ir_remove(inst);
    }
}

static bool has_room_for_buffer(const Shader *s)
{
    return s->buffers.count + (s->fault_record != NULL) < s->options->profile.max_buffers;
}

static IrValue *add_buffer(Shader *s, const char *name)
{
    vec_push(s->arena, &s->buffers, shader_add_words(s, name));
    return vec_last(&s->buffers);
}

// ---- Tables ------------------------------------------------------------------------------------

static void append_contents(Shader *s, const IrArrayType *type)
{
    for (size_t k = 0; k < ir_field_total(type); k++) {
        ScalarType field = type->fields[k % type->field_count].type;
        Scalar value = type->contents[k];
        if (field == SCALAR_F16 || field == SCALAR_F32)
            value = scalar_bitcast(SCALAR_U32, SCALAR_F32, value);
        vec_push(s->kept, &s->table_words, (uint32_t)value.u);
        if (scalar_bits(field) == 64)
            vec_push(s->kept, &s->table_words, (uint32_t)(value.u >> 32));
    }
}

static void place_tables(Shader *s, Home *homes)
{
    IrValue *buffer = NULL;
    if (!has_room_for_buffer(s))
        return;
    IR_FOR_EACH (inst, s->func->body) {
        const IrArrayType *type = inst->op == IR_STORAGE ? ir_result(inst)->array : NULL;
        if (!type || !type->contents || words_in(type) <= MAX_INLINE_TABLE_WORDS)
            continue;
        buffer = buffer ? buffer : add_buffer(s, "tables");
        IrValue *start = ir_integer(s->module, SCALAR_I32, (int64_t)s->table_words.count);
        homes[ir_result(inst)->id] = (Home){buffer, start};
        append_contents(s, type);
    }
}

// ---- Spilling ----------------------------------------------------------------------------------

// 0 unless it declares an array that is worth spilling.
static uint32_t words_to_spill(const IrInst *inst)
{
    const IrArrayType *type = inst->op == IR_STORAGE ? ir_result(inst)->array : NULL;
    bool is_private = type && type->space == SPACE_PRIVATE && !type->contents;
    return is_private && words_in(type) >= MIN_SPILLED_WORDS ? words_in(type) : 0;
}

uint64_t legalize_spillable_words(const Shader *s)
{
    uint64_t words = 0;
    IR_FOR_EACH (inst, s->func->body)
        words += words_to_spill(inst);
    return words;
}

// Hosts dispatch groups along the axes of the source.
static IrValue *groups_along(const Shader *s, IrBuilder *b, uint32_t axis)
{
    uint32_t scheduled = 0;
    while (s->written_axis[scheduled] != axis)
        scheduled++;
    IrValue *count = s->header.count[scheduled];
    uint32_t span = s->kernel->axes > 0 ? gpuc_group_span(&s->desc, (int)axis) : 1;
    count = ir_binary_int(b, IR_DIV, ir_binary_int(b, IR_ADD, count, span - 1), span);
    return ir_cast(b, SCALAR_I32, count);
}

// The thread's number in its dispatch, which takes whole rows of a grid or else part of one.
static IrValue *thread_number(const Shader *s, IrBuilder *b)
{
    IrValue *number = ir_i32(b, 0);
    for (uint32_t axis = MAX_FORALL_AXES; axis-- > 0;)
        number = ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, number, groups_along(s, b, axis)),
                           ir_thread(b, THREAD_BLOCK_IDX, axis));
    for (uint32_t axis = MAX_FORALL_AXES; axis-- > 0;)
        number = ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, number, shader_block_dim(s, b, axis)),
                           ir_thread(b, THREAD_THREAD_IDX, axis));
    return number;
}

static bool one_group_fits(const Shader *s, uint64_t words)
{
    const uint32_t *size = s->desc.group_size;
    const gpuc_profile *profile = &s->options->profile;
    uint64_t threads = (uint64_t)size[0] * size[1] * size[2];
    threads = threads > 0 ? threads : profile->max_group_invocations;
    return words * threads * sizeof(uint32_t) <= profile->max_buffer_bytes;
}

static void place_private_arrays(Shader *s, Home *homes)
{
    uint64_t words = legalize_spillable_words(s);
    if (words == 0 || !has_room_for_buffer(s) || !one_group_fits(s, words))
        return;
    IrValue *buffer = add_buffer(s, "spilled");
    IrBuilder b = shader_start(s);
    IrValue *start = ir_binary_int(&b, IR_MUL, thread_number(s, &b), (int64_t)words);
    IR_FOR_EACH (inst, s->func->body) {
        if (words_to_spill(inst) == 0)
            continue;
        homes[ir_result(inst)->id] =
            (Home){buffer, ir_binary_int(&b, IR_ADD, start, s->spilled_words)};
        s->spilled_words += words_to_spill(inst);
    }
}

void legalize_own_buffers(Shader *s, bool spills)
{
    if (!s->options->has_own_buffers)
        return;
    Home *homes = arena_array(s->arena, Home, s->module->value_count);
    place_tables(s, homes);
    if (spills)
        place_private_arrays(s, homes);
    if (s->table_words.count > 0 || s->spilled_words > 0)
        move_accesses(s, homes);
}
