#include "prove/survey.h"

#include <string.h>

enum {
    OPERATIONS_FOLLOWED = 256, // back from one store
    MAX_OFFSETS = 4,
};

typedef struct {
    const IrValue *items[MAX_OFFSETS];
    size_t count;
} Addends;

typedef struct {
    const ThreadSurvey *survey;
    const IrInst *store;
    StoredValue stored;
    unsigned fuel;
} ValueSearch;

const BarrierStretch *survey_stretch(const ThreadSurvey *survey, const IrInst *access)
{
    return map_get(&survey->stretches, (const void *)&access, sizeof access);
}

bool survey_is_size(const ThreadSurvey *survey, const IrValue *value)
{
    return map_get(&survey->sizes, &value->id, sizeof value->id) != NULL;
}

const WrittenArray *survey_written(const ThreadSurvey *survey, const IrValue *array)
{
    return map_get(&survey->written, &array->id, sizeof array->id);
}

// The simplifier merges no loads, so `bins[src[i]] = bins[src[i]] + 1` has two indices.
static bool are_spelled_alike(const IrValue *a, const IrValue *b, unsigned *fuel)
{
    if (a == b)
        return true;
    const IrInst *x = a->inst, *y = b->inst;
    bool alike = x && y && x->op == y->op && a->type == b->type && *fuel > 0 &&
                 x->operands.count == y->operands.count && x->op != IR_THREAD &&
                 !((x->facts ^ y->facts) & FACT_MAY_STAY_UNROUNDED) &&
                 (ir_op_effect(x->op) == EFFECT_NONE ||
                  (x->op == IR_LOAD &&
                   x->access.first_field + a->position == y->access.first_field + b->position));
    *fuel -= alike;
    for (size_t i = 0; alike && i < x->operands.count; i++)
        alike = are_spelled_alike(ir_operand(x, i), ir_operand(y, i), fuel);
    return alike;
}

bool accesses_share_a_place(const IrInst *a, const IrInst *b)
{
    unsigned fuel = OPERATIONS_FOLLOWED;
    bool same = ir_access_values(a) == ir_access_values(b);
    for (size_t i = 0; same && i < ir_access_values(a); i++)
        same = are_spelled_alike(ir_operand(a, i), ir_operand(b, i), &fuel);
    return same;
}

const IrInst *survey_scatter_source(const ThreadSurvey *survey, const IrInst *access)
{
    bool stores = access->op == IR_STORE && ir_accesses_buffer(access);
    return stores ? uniformity_index_source(&survey->inputs, access) : NULL;
}

// ---- Stored values -----------------------------------------------------------------------------

// Whether the store's index gives the value back: it is that value plus offsets on which a block
// agrees. Those are added to `offsets`.
static bool is_part_of(const ThreadSurvey *survey, const IrValue *index, const IrValue *value,
                       Addends *offsets)
{
    while (index != value) {
        const IrInst *sum = index->inst;
        if (!sum || (sum->op != IR_ADD && sum->op != IR_SUB) || offsets->count == MAX_OFFSETS)
            return false;
        size_t offset = uniformity_axes(&survey->threads, ir_operand(sum, 1)) & THREAD_AXES ? 0 : 1;
        if (uniformity_axes(&survey->threads, ir_operand(sum, offset)) & THREAD_AXES)
            return false;
        offsets->items[offsets->count++] = ir_operand(sum, offset);
        index = ir_operand(sum, 1 - offset);
    }
    return true;
}

static bool follows_from_operands(const ThreadSurvey *survey, const IrInst *inst)
{
    if (inst->op == IR_LOAD)
        return ir_accesses_buffer(inst) && !survey_written(survey, ir_access_array(inst));
    return ir_op_effect(inst->op) == EFFECT_NONE && inst->op != IR_THREAD;
}

static bool is_inside_a_loop(const IrValue *value)
{
    if (value->is_constant)
        return false;
    const IrInst *owner = value->inst ? value->inst->parent->owner : value->region->owner;
    while (owner && owner->op != IR_LOOP)
        owner = owner->parent->owner;
    return owner != NULL;
}

static void follow(ValueSearch *search, const IrValue *value);

static bool follow_through_index(ValueSearch *search, const IrValue *value)
{
    for (size_t axis = 0; axis < search->store->access.axes && search->fuel > 0; axis++) {
        Addends offsets = {0};
        if (!is_part_of(search->survey, ir_access_index(search->store, axis), value, &offsets))
            continue;
        search->fuel--;
        search->stored.uses_index = true;
        for (size_t i = 0; i < offsets.count; i++)
            follow(search, offsets.items[i]);
        return true;
    }
    return false;
}

static void follow(ValueSearch *search, const IrValue *value)
{
    if (value->is_constant || follow_through_index(search, value))
        return;
    const IrInst *inst = value->inst;
    if (inst && search->fuel > 0 && follows_from_operands(search->survey, inst)) {
        search->fuel--;
        for (size_t i = 0; i < inst->operands.count; i++)
            follow(search, ir_operand(inst, i));
    } else {
        search->stored.axes |= uniformity_axes(&search->survey->threads, value);
        search->stored.changes |= !ir_defined_by(value, IR_THREAD) && is_inside_a_loop(value);
    }
}

static void note_stored_value(ThreadSurvey *survey, const IrInst *store)
{
    ValueSearch search = {survey, store, .fuel = OPERATIONS_FOLLOWED};
    for (size_t i = ir_access_values(store); i < store->operands.count; i++)
        follow(&search, ir_operand(store, i));
    *map_slot(survey->arena, &survey->stores, (const void *)&store, sizeof store) =
        arena_copy(survey->arena, &search.stored, sizeof search.stored);
}

static bool store_the_same_operands(const IrInst *a, const IrInst *b)
{
    size_t count = ir_access_field_count(a);
    return a->access.first_field == b->access.first_field && count == ir_access_field_count(b) &&
           memcmp((const void *)(a->operands.items + ir_access_values(a)),
                  (const void *)(b->operands.items + ir_access_values(b)),
                  count * sizeof(IrValue *)) == 0;
}

const StoredValue *survey_common_value(const ThreadSurvey *survey, const IrInst *a, const IrInst *b)
{
    if (a->op != IR_STORE || b->op != IR_STORE || survey_scatter_source(survey, a) ||
        survey_scatter_source(survey, b))
        return NULL;
    const StoredValue *stored = map_get(&survey->stores, (const void *)&a, sizeof a);
    bool is_common =
        a == b || (store_the_same_operands(a, b) && !stored->changes && !stored->uses_index);
    return is_common ? stored : NULL;
}

// ---- The survey --------------------------------------------------------------------------------

// The first write to shared memory is the one that zeroes it.
static void note_write(ThreadSurvey *survey, const IrInst *write)
{
    const uint32_t *id = &ir_access_array(write)->id;
    WrittenArray *array = map_entry(survey->arena, &survey->written, id, sizeof *id, sizeof *array);
    for (size_t i = ir_access_values(write); i < write->operands.count; i++)
        array->holds_data |= uniformity_source(&survey->inputs, ir_operand(write, i)) != NULL;

    bool is_own = write->op == IR_STORE && !ir_accesses_buffer(write);
    for (size_t axis = 0; axis < write->access.axes; axis++)
        is_own &= !is_inside_a_loop(ir_access_index(write, axis));
    if (++array->writes == 1)
        array->first_write = write;
    if (array->writes == 2)
        array->own_write = write;
    if (array->own_write && !(is_own && accesses_share_a_place(array->own_write, write)))
        array->own_write = NULL;
}

static void note_sizes(ThreadSurvey *survey, const IrInst *access)
{
    for (size_t axis = 0; axis < access->access.axes; axis++) {
        IrValue *size = ir_access_size(access, axis);
        *map_slot(survey->arena, &survey->sizes, &size->id, sizeof size->id) = size;
    }
}

static Axes axes_named_by(const IrInst *thread)
{
    ThreadValue value = thread->thread.value;
    bool of_block = value == THREAD_THREAD_IDX || value == THREAD_BLOCK_DIM;
    bool of_grid = value == THREAD_BLOCK_IDX || value == THREAD_GRID_DIM;
    Axes both = (of_block || value == THREAD_GLOBAL_IDX ? 1U : 0) |
                (of_grid || value == THREAD_GLOBAL_IDX ? 1U << MAX_FORALL_AXES : 0);
    return both << thread->thread.axis;
}

static bool is_zeroing(const ThreadSurvey *survey, const IrInst *inst)
{
    const IrInst *store = inst->op == IR_LOOP ? inst->regions[IR_BODY]->first : NULL;
    return store && store->op == IR_STORE && ir_access_array(store)->array->space == SPACE_SHARED &&
           survey_written(survey, ir_access_array(store))->first_write == store;
}

// The zeroing of shared memory asks about every axis, but only to share out the work.
static void find_named_axes(ThreadSurvey *survey, const IrRegion *body)
{
    Map by_value = {0};
    for (const IrInst *inst = body->first; inst;
         inst = is_zeroing(survey, inst) ? ir_next_beyond(body, inst) : ir_next(body, inst)) {
        Axes axes = inst->op == IR_THREAD ? axes_named_by(inst) : 0;
        for (size_t i = 0; i < inst->operands.count; i++) {
            const Axes *of_operand = map_get(&by_value, &ir_operand(inst, i)->id, sizeof(uint32_t));
            axes |= of_operand ? *of_operand : 0;
        }
        if (ir_op_effect(inst->op) != EFFECT_NONE && !is_zeroing(survey, inst))
            survey->named |= axes;
        else if (axes)
            *(Axes *)map_entry(survey->arena, &by_value, &ir_result(inst)->id, sizeof(uint32_t),
                               sizeof(Axes)) = axes;
    }
}

ThreadSurvey survey_kernel(Arena *arena, const IrKernel *kernel)
{
    const IrRegion *body = kernel->func->body;
    ThreadSurvey survey = {arena, uniformity_find(arena, body, AMONG_ALL_THREADS, 0),
                           uniformity_find(arena, body, AMONG_INPUTS, 0),
                           .stretches = stretches_find(arena, body)};
    IR_FOR_EACH (inst, body) {
        if (inst->op == IR_STORE || inst->op == IR_ATOMIC)
            note_write(&survey, inst);
        if (ir_is_access(inst->op))
            note_sizes(&survey, inst);
        survey.asks_about_warps |=
            inst->op == IR_THREAD &&
            (inst->thread.value == THREAD_WARP_SIZE || inst->thread.value == THREAD_LANE_ID);
    }
    IR_FOR_EACH (inst, body) {
        if (inst->op == IR_STORE && ir_access_array(inst)->array->space != SPACE_PRIVATE)
            note_stored_value(&survey, inst);
    }
    find_named_axes(&survey, body);
    return survey;
}
