// Merges accesses to one place in a buffer, and makes wide accesses of neighbouring ones, there and
// in the slabs of a product.
//
// Every instruction of a region runs if any does. So its loads may move up, and its stores down, as
// far as the next access to the same buffer that could tell.
#include <stdlib.h>

#include "analysis/array_uses.h"
#include "schedule/wide.h"

// One field of one access.
typedef struct {
    IrInst *access;
    uint32_t position; // among those that the access covers
    int64_t place;     // in 32-bit words, from the element of the batch's first access
    size_t order;
} Word;

// Loads, or stores, whose indices differ by constants.
typedef struct {
    IrValue *array;
    IrOp op;
    Poly index; // of the first
    VEC(Word) words;
} Batch;

// How an array is reached.
typedef struct {
    uint32_t words;   // the most in one access; 0 if its accesses are left alone
    bool is_common;   // all accesses must have one width
    IrValue *vectors; // what takes the place of a shared array
} ArrayWidth;

typedef struct {
    Shader *shader;
    const Schedule *schedule;
    Affine affine;
    const ArrayUse *uses;
    ArrayWidth *widths; // by IrValue.id
    bool only_narrows;  // this walk changes `widths`, and no code
} Merger;

typedef VEC(Batch) Batches;

enum {
    WORD_BYTES = 4,
    MAX_OPEN_BATCHES = 64, // bounds the search, and the values that are held
};

// ---- Writing a batch ---------------------------------------------------------------------------

// Of `count` words of the batch, whose places have no gap.
static Stretch stretch_of(Merger *m, const Batch *batch, const Word *words, size_t count)
{
    Poly first_word =
        poly_scale(m->shader->arena, batch->index, wide_words_in_element(batch->array));
    const ArrayWidth *width = &m->widths[batch->array->id];
    return (Stretch){batch->array,
                     width->vectors,
                     .low_bits = affine_low_bits(&m->affine, first_word),
                     .first = words->place,
                     .count = (size_t)(words[count - 1].place - words->place) + 1,
                     .width = width->words,
                     .is_store = batch->op == IR_STORE};
}

static void write_stretch(Merger *m, const Batch *batch, IrValue *anchor, const Word *words,
                          size_t count)
{
    Shader *s = m->shader;
    Stretch stretch = stretch_of(m, batch, words, count);
    if (m->only_narrows) {
        if (m->widths[batch->array->id].is_common)
            m->widths[batch->array->id].words = wide_common_width(&stretch);
        return;
    }
    bool is_store = stretch.is_store;
    const Word *site = words;
    for (const Word *word = words; word < words + count; word++)
        site = (word->order > site->order) == is_store ? word : site;
    IrValue **values = arena_array(s->arena, IrValue *, stretch.count);
    for (const Word *word = words; word < words + count && is_store; word++)
        values[word->place - words->place] =
            ir_operand(word->access, ir_access_values(word->access) + word->position);

    IrBuilder b = ir_builder_before(s->module, site->access, SIDE_DEVICE);
    stretch.element = anchor;
    stretch.values = values;
    wide_move(s, m->schedule, &b, &stretch);
    for (const Word *word = words; word < words + count && !is_store; word++) {
        IrValue *result = word->access->results.items[word->position];
        IrValue *value = values[word->place - words->place];
        result->successor =
            value->type == result->type ? value : ir_bitcast(&b, result->type, value);
    }
}

static int compare_words(const void *left, const void *right)
{
    const Word *a = left, *b = right;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static void write_batch(Merger *m, const Batch *batch)
{
    Word *words = batch->words.items;
    size_t count = batch->words.count;
    if (count == 1 && !m->only_narrows)
        return;
    IrValue *anchor = ir_access_index(words[0].access, 0);
    qsort(words, count, sizeof *words, compare_words);
    int64_t reach = m->schedule->access_words > 1;
    for (size_t first = 0, end = 1; first < count; end++) {
        if (end == count || words[end].place > words[end - 1].place + reach) {
            write_stretch(m, batch, anchor, words + first, end - first);
            first = end;
        }
    }
    for (size_t k = 0; k < count && !m->only_narrows; k++) {
        if (words[k].position == 0)
            ir_remove(words[k].access);
    }
}

// ---- Finding batches ---------------------------------------------------------------------------

static bool is_mergeable(Merger *m, const IrInst *inst)
{
    if ((inst->op != IR_LOAD && inst->op != IR_STORE) ||
        m->widths[ir_access_array(inst)->id].words == 0)
        return false;
    const IrArrayType *type = ir_access_array(inst)->array;
    for (uint32_t k = 0; k < type->field_count; k++) {
        if (scalar_bits(type->fields[k].type) != 32)
            return false;
    }
    return !type->atomic &&
           (type->space == SPACE_SHARED || ir_access_index(inst, 0)->type == SCALAR_I32);
}

static bool belongs(Merger *m, const IrInst *inst, const Batch *batch)
{
    int64_t distance;
    return inst->op == batch->op && ir_access_array(inst) == batch->array &&
           is_mergeable(m, inst) &&
           affine_distance(batch->index, affine_index(&m->affine, inst), &distance);
}

// Whether the batch's accesses must stay on their side of `inst`.
static bool separates(Merger *m, const IrInst *inst, const Batch *batch)
{
    if (batch->array->array->space == SPACE_BUFFER && !m->uses[batch->array->position].written)
        return false;
    // The threads of a `gpu fn` may be signalling to each other.
    bool signals = m->shader->kernel->axes == 0 && (inst->op == IR_WARP || inst->op == IR_ATOMIC);
    if (inst->region_count > 0 || inst->op == IR_BARRIER || signals)
        return true;
    return ir_is_access(inst->op) && ir_access_array(inst) == batch->array &&
           !belongs(m, inst, batch) && (inst->op != IR_LOAD || batch->op != IR_LOAD);
}

static void add_access(Merger *m, Batches *open, IrInst *access)
{
    Arena *arena = m->shader->arena;
    IrValue *array = ir_access_array(access);
    Poly index = affine_index(&m->affine, access);
    size_t at = 0;
    while (at < open->count && !belongs(m, access, &open->items[at]))
        at++;
    if (at == open->count)
        vec_push(arena, open, (Batch){array, access->op, .index = index});
    Batch *batch = &open->items[at];
    int64_t distance;
    affine_distance(batch->index, index, &distance);
    int64_t start = (int32_t)distance * (int64_t)wide_words_in_element(array);
    size_t count = access->results.count + access->operands.count - ir_access_values(access);
    for (uint32_t k = 0; k < count; k++) {
        uint32_t offset = array->array->fields[access->access.first_field + k].offset;
        vec_push(arena, &batch->words,
                 (Word){access, k, start + offset / WORD_BYTES, batch->words.count});
    }
}

static void merge_region(Merger *m, IrRegion *region)
{
    Batches open = {0};
    for (IrInst *inst = region->first; inst; inst = inst->next) {
        size_t kept = 0;
        for (size_t k = 0; k < open.count; k++) {
            if (inst == region->last || k + MAX_OPEN_BATCHES < open.count ||
                separates(m, inst, &open.items[k]))
                write_batch(m, &open.items[k]);
            else
                open.items[kept++] = open.items[k];
        }
        open.count = kept;
        if (is_mergeable(m, inst))
            add_access(m, &open, inst);
        else if (m->only_narrows && ir_is_access(inst->op) &&
                 m->widths[ir_access_array(inst)->id].is_common)
            m->widths[ir_access_array(inst)->id].words = 1;
        for (size_t k = 0; k < inst->region_count; k++)
            merge_region(m, inst->regions[k]);
    }
}

// ---- Widths ------------------------------------------------------------------------------------

// Where a buffer can be declared only once, all of its accesses must have one width. A host need
// not bind more than its elements, so it must also be known to hold a whole vector.
static void limit_to_one_width(Merger *m)
{
    const Shader *s = m->shader;
    for (size_t k = 0; k < s->buffers.count; k++) {
        const IrValue *buffer = s->buffers.items[k];
        uint64_t length = k < s->lengths.count ? s->lengths.items[k] : 0;
        uint64_t words = (length > 0 ? length : 1) * wide_words_in_element(buffer);
        ArrayWidth *width = &m->widths[buffer->id];
        width->is_common = true;
        while (width->words > 1 && width->words > words)
            width->words /= 2;
    }
}

// Shared memory can always be declared only once.
static IrValues admit_slabs(Merger *m)
{
    IrValues slabs = {0};
    IR_FOR_EACH (inst, m->shader->func->body) {
        if (inst->op != IR_STORAGE || ir_result(inst)->array->space != SPACE_SHARED)
            continue;
        m->widths[ir_result(inst)->id] = (ArrayWidth){MAX_VECTOR_COMPONENTS, .is_common = true};
        vec_push(m->shader->arena, &slabs, ir_result(inst));
    }
    return slabs;
}

void schedule_merge_accesses(Shader *s, const Schedule *schedule)
{
    Merger m = {s, schedule, affine_create(s->arena, SIDE_DEVICE),
                array_uses_find(s->arena, s->func),
                .widths = arena_array(s->arena, ArrayWidth, s->module->value_count)};
    for (size_t k = 0; k < s->buffers.count; k++)
        m.widths[s->buffers.items[k]->id].words = schedule->access_words;
    if (s->options->lacks_aliases)
        limit_to_one_width(&m);
    IrValues slabs = staging_is_product(&schedule->staging) ? admit_slabs(&m) : (IrValues){0};
    if (s->options->lacks_aliases || slabs.count > 0) {
        m.only_narrows = true;
        merge_region(&m, s->func->body);
        m.only_narrows = false;
    }
    for (size_t k = 0; k < slabs.count; k++) {
        ArrayWidth *width = &m.widths[slabs.items[k]->id];
        if (width->words > 1)
            width->vectors = wide_declare_shared(s->module, slabs.items[k], width->words);
        else
            width->words = 0;
    }
    merge_region(&m, s->func->body);
    ir_resolve_region(s->func->body);
}
