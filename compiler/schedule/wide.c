#include "schedule/wide.h"

enum {
    MAX_COMPONENTS = 4 // of a vector
};

typedef struct {
    Shader *shader;
    const Schedule *schedule;
    IrBuilder *b;
    const Stretch *stretch;
} Mover;

uint32_t wide_words_in_element(const IrValue *buffer)
{
    return buffer->array->stride / sizeof(uint32_t);
}

// A view that takes the buffer's place keeps the type of its numbers, if they have only one.
static ScalarType component_type(const Mover *m)
{
    const IrArrayType *array = m->stretch->buffer->array;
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
    const IrValue *buffer = m->stretch->buffer;
    for (size_t k = 0; k < s->views.count; k++) {
        const View *view = &s->views.items[k];
        if (view->buffer == buffer && wide_words_in_element(view->handle) == words)
            return view->handle;
    }
    ScalarType type = component_type(m);
    uint32_t stride = words * (uint32_t)sizeof(uint32_t), count = stride / scalar_size(type);
    IrField *fields = arena_array(s->arena, IrField, count);
    for (uint32_t k = 0; k < count; k++)
        fields[k] = (IrField){type, k * scalar_size(type)};
    IrArrayType *array = arena_new(s->arena, IrArrayType);
    *array = (IrArrayType){SPACE_BUFFER, fields, count, .stride = stride};
    IrValue *handle = ir_add_parameter(s->module, s->func->body, type, array);
    vec_push(s->arena, &s->views, (View){buffer, handle});
    return handle;
}

static IrValue *word_number(const Mover *m, size_t k)
{
    const Stretch *stretch = m->stretch;
    IrValue *start =
        ir_binary_int(m->b, IR_MUL, stretch->element, wide_words_in_element(stretch->buffer));
    return ir_binary_int(m->b, IR_ADD, start, stretch->first + (int64_t)k);
}

// ---- One access --------------------------------------------------------------------------------

static void move_field(const Mover *m, IrValue *index, uint32_t field, IrValue **value)
{
    if (m->stretch->is_store)
        ir_flat_store(m->b, m->stretch->buffer, index, field, *value);
    else
        *value = ir_flat_load(m->b, m->stretch->buffer, index, field);
}

static void move_single(const Mover *m, size_t k)
{
    const Stretch *stretch = m->stretch;
    int64_t stride = wide_words_in_element(stretch->buffer), place = stretch->first + (int64_t)k;
    int64_t within = (place % stride + stride) % stride;
    uint32_t field = 0;
    while (stretch->buffer->array->fields[field].offset != within * (int64_t)sizeof(uint32_t))
        field++;
    IrValue *index = ir_binary_int(m->b, IR_ADD, stretch->element, (place - within) / stride);
    move_field(m, index, field, &stretch->values[k]);
}

static IrValue *joined(IrBuilder *b, ScalarType type, IrValue *const *values)
{
    IrWords words = {scalar_size(type) / sizeof(uint32_t), {0}};
    for (uint32_t k = 0; k < words.count; k++)
        words.at[k] = ir_split_words(b, values[k]).at[0];
    return ir_join_words(b, type, words);
}

// The first of them is `word`, rounded down to a multiple of `count`.
static void move_aligned(const Mover *m, IrValue *word, IrValue **values, uint32_t count)
{
    IrBuilder *b = m->b;
    IrValue *view = view_of(m, count);
    IrValue *index = ir_binary_int(b, IR_SHR, word, __builtin_ctz(count));
    size_t components = view->array->field_count, step = count / components;
    IrValue *parts[MAX_COMPONENTS];
    for (size_t k = 0; k < components && m->stretch->is_store; k++)
        parts[k] = joined(b, view->type, values + k * step);
    IrInst *access = ir_flat_access(b, m->stretch->is_store ? IR_STORE : IR_LOAD, view, index);
    for (size_t k = 0; k < components; k++) {
        if (m->stretch->is_store) {
            ir_add_operand(b->module, access, parts[k]);
            continue;
        }
        IrWords words = ir_split_words(b, ir_add_result(b->module, access, view->type, NULL));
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
        move_aligned(m, word_number(m, k + 1), moved + k, 2);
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
    uint32_t stride = wide_words_in_element(stretch->buffer);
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
            move_aligned(&m, word_number(&m, done), stretch->values + done, words);
        else
            move_single(&m, done);
    }
}
