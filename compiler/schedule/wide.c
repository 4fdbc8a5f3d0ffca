#include "schedule/wide.h"

typedef struct {
    Shader *shader;
    const Schedule *schedule;
    IrBuilder *b;
    const Stretch *stretch;
} Mover;

uint32_t wide_words_in_element(const IrValue *array)
{
    return array->array->stride / sizeof(uint32_t);
}

static IrArrayType *vectors_of(Arena *arena, Space space, ScalarType type, uint32_t words)
{
    uint32_t stride = words * (uint32_t)sizeof(uint32_t), count = stride / scalar_size(type);
    IrField *fields = arena_array(arena, IrField, count);
    for (uint32_t k = 0; k < count; k++)
        fields[k] = (IrField){type, k * scalar_size(type)};
    IrArrayType *array = arena_new(arena, IrArrayType);
    *array = (IrArrayType){space, fields, count, .stride = stride, .is_vector = true};
    return array;
}

IrValue *wide_declare_shared(IrModule *module, const IrValue *array, uint32_t words)
{
    IrArrayType *type =
        vectors_of(module->arena, SPACE_SHARED, array->array->fields[0].type, words);
    type->capacity = (array->array->capacity + words - 1) / words;
    IrBuilder b = ir_builder_before(module, array->inst, SIDE_DEVICE);
    return ir_storage(&b, type, array->name);
}

// A view that takes the buffer's place keeps the type of its numbers, if they have only one.
static ScalarType component_type(const Mover *m)
{
    const IrArrayType *array = m->stretch->array->array;
    if (m->schedule->pairs_words)
        return SCALAR_U64;
    bool keeps_type = m->shader->options->lacks_aliases;
    for (uint32_t k = 1; k < array->field_count; k++)
        keeps_type &= array->fields[k].type == array->fields[0].type;
    return keeps_type ? array->fields[0].type : SCALAR_U32;
}

static IrValue *view_of(const Mover *m, uint32_t words)
{
    Shader *s = m->shader;
    const IrValue *buffer = m->stretch->array;
    for (size_t k = 0; k < s->views.count; k++) {
        const View *view = &s->views.items[k];
        if (view->buffer == buffer && wide_words_in_element(view->handle) == words)
            return view->handle;
    }
    ScalarType type = component_type(m);
    const IrArrayType *array = vectors_of(s->arena, SPACE_BUFFER, type, words);
    IrValue *handle = ir_add_parameter(s->module, s->func->body, type, array);
    vec_push(s->arena, &s->views, (View){buffer, handle});
    return handle;
}

static IrValue *word_number(const Mover *m, size_t k)
{
    const Stretch *stretch = m->stretch;
    IrValue *start =
        ir_binary_int(m->b, IR_MUL, stretch->element, wide_words_in_element(stretch->array));
    return ir_binary_int(m->b, IR_ADD, start, stretch->first + (int64_t)k);
}

// Of the aligned vector that begins at word `k`. The constant comes last, where a driver can make
// it the offset of an instruction.
static IrValue *vector_number(const Mover *m, size_t k, uint32_t words)
{
    const Stretch *stretch = m->stretch;
    IrValue *start =
        ir_binary_int(m->b, IR_MUL, stretch->element, wide_words_in_element(stretch->array));
    int64_t phase = stretch->low_bits.bits & (words - 1);
    return ir_binary_int(m->b, IR_ADD, ir_binary_int(m->b, IR_SHR, start, __builtin_ctz(words)),
                         (phase + stretch->first + (int64_t)k) / words);
}

// ---- One access --------------------------------------------------------------------------------

static void move_field(const Mover *m, IrValue *index, uint32_t field, IrValue **value)
{
    if (m->stretch->is_store)
        ir_flat_store(m->b, m->stretch->array, index, field, *value);
    else
        *value = ir_flat_load(m->b, m->stretch->array, index, field);
}

static void move_single(const Mover *m, size_t k)
{
    const Stretch *stretch = m->stretch;
    int64_t stride = wide_words_in_element(stretch->array), place = stretch->first + (int64_t)k;
    int64_t within = (place % stride + stride) % stride;
    uint32_t field = 0;
    while (stretch->array->array->fields[field].offset != within * (int64_t)sizeof(uint32_t))
        field++;
    IrValue *index = ir_binary_int(m->b, IR_ADD, stretch->element, (place - within) / stride);
    move_field(m, index, field, &stretch->values[k]);
}

static IrValue *joined(IrBuilder *b, ScalarType type, IrValue *const *values)
{
    if (values[0]->type == type)
        return values[0];
    IrWords words = {scalar_size(type) / sizeof(uint32_t), {0}};
    for (uint32_t k = 0; k < words.count; k++)
        words.at[k] = ir_split_words(b, values[k]).at[0];
    return ir_join_words(b, type, words);
}

// Moves the vector of `count` words that has this index.
static void move_vector(const Mover *m, IrValue *index, IrValue **values, uint32_t count)
{
    IrBuilder *b = m->b;
    IrValue *view = m->stretch->vectors ? m->stretch->vectors : view_of(m, count);
    ScalarType type = view->array->fields[0].type;
    size_t components = view->array->field_count, step = count / components;
    IrValue *parts[MAX_VECTOR_COMPONENTS];
    for (size_t k = 0; k < components && m->stretch->is_store; k++)
        parts[k] = joined(b, type, values + k * step);
    IrInst *access = ir_flat_access(b, m->stretch->is_store ? IR_STORE : IR_LOAD, view, index);
    for (size_t k = 0; k < components; k++) {
        if (m->stretch->is_store) {
            ir_add_operand(b->module, access, parts[k]);
            continue;
        }
        IrValue *part = ir_add_result(b->module, access, type, NULL);
        IrWords words = step > 1 ? ir_split_words(b, part) : (IrWords){1, {part}};
        for (uint32_t n = 0; n < words.count; n++)
            values[k * step + n] = words.at[n];
    }
}

// ---- A stretch ---------------------------------------------------------------------------------

// An odd number of words is some pairs, and one that comes before them or after.
static void move_at_either_parity(const Mover *m, size_t count)
{
    IrBuilder *b = m->b;
    IrValue **values = m->stretch->values, *first = word_number(m, 0);
    IrValue *is_odd = ir_binary_int(b, IR_NE, ir_binary_int(b, IR_AND, first, 1), 0);
    size_t last = count - 1;
    IrValue **moved = arena_array(m->shader->arena, IrValue *, count); // the single word last
    for (size_t k = 0; k < count && m->stretch->is_store; k++)
        moved[k] = ir_select(b, is_odd, values[(k + 1) % count], values[k]);
    for (size_t k = 0; k < last; k += 2)
        move_vector(m, ir_binary_int(b, IR_SHR, word_number(m, k + 1), 1), moved + k, 2);
    move_field(m, ir_select(b, is_odd, first, word_number(m, last)), 0, &moved[last]);
    if (m->stretch->is_store)
        return;
    moved[last] = ir_split_words(b, moved[last]).at[0];
    for (size_t k = 0; k < count; k++)
        values[k] = ir_select(b, is_odd, moved[(k + last) % count], moved[k]);
}

// How far the word at `offset` in the stretch is aligned, in words.
static uint64_t alignment_at(const Stretch *stretch, size_t offset)
{
    LowBits start = stretch->low_bits;
    LowBits here = {start.count, start.bits + (uint32_t)stretch->first + (uint32_t)offset};
    return (uint64_t)1 << low_bits_zeros(here);
}

uint32_t wide_common_width(const Stretch *stretch)
{
    uint32_t words = stretch->width;
    while (stretch->count % words != 0 || words > alignment_at(stretch, 0))
        words /= 2;
    return words;
}

void wide_move(Shader *s, const Schedule *schedule, IrBuilder *b, const Stretch *stretch)
{
    const Mover m = {s, schedule, b, stretch};
    uint32_t stride = wide_words_in_element(stretch->array);
    LowBits start = stretch->low_bits;
    size_t done = 0;
    if (start.count == 0 && stride == 1 && schedule->pairs_words && stretch->width > 1 &&
        stretch->count > 2) {
        done = stretch->count - (stretch->count % 2 == 0);
        move_at_either_parity(&m, done);
    }
    for (uint32_t words; done < stretch->count; done += words) {
        words = stretch->width;
        while (words > stretch->count - done || words > alignment_at(stretch, done))
            words /= 2;
        if (words > 1)
            move_vector(&m, vector_number(&m, done, words), stretch->values + done, words);
        else
            move_single(&m, done);
    }
}
