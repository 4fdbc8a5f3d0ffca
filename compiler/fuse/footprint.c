// The reasoning rests on the independence proofs. If every iteration stores to its place P, the
// proof has shown that the places differ, and that no other iteration of that loop touches P.
#include <string.h>

#include "analysis/cost.h"
#include "fuse/fusion.h"

enum {
    MAX_FUSED_SIZE = 600, // instructions; it also bounds the work of comparing
    MAX_BINDINGS = 8,     // what WebGPU guarantees, with the records of faults and reductions
};

// ---- One launch --------------------------------------------------------------------------------

typedef struct {
    Numbering *n;
    const IrInst *launch;
    const IrRegion *body;
    Footprint *out;
} FootprintWalk;

// The host's handle for a buffer that the kernel sees; null for any other value.
static IrValue *host_buffer(const FootprintWalk *s, const IrValue *value)
{
    bool is_buffer = value->array && value->array->space == SPACE_BUFFER;
    return is_buffer ? fusion_argument(s->launch, value) : NULL;
}

// The first axis's size takes no part in an element's address.
static Number place_of(const FootprintWalk *s, const IrInst *access)
{
    uint32_t key[2 * MAX_AXES] = {KEY_PLACE};
    size_t count = 1;
    for (size_t axis = 0; axis < access->access.axes; axis++) {
        key[count++] = numbering_of(s->n, ir_access_index(access, axis));
        if (axis > 0)
            key[count++] = numbering_of(s->n, ir_access_size(access, axis));
    }
    return numbering_of_key(s->n, key, count * sizeof *key);
}

static bool is_indexed_by_every_variable(const FootprintWalk *s, const IrInst *access)
{
    uint32_t axes = s->launch->kernel->axes;
    unsigned seen = 0;
    for (size_t axis = 0; axis < access->access.axes; axis++) {
        const IrValue *index = ir_access_index(access, axis);
        if (index->region == s->body && index->position < axes)
            seen |= 1U << index->position;
    }
    return seen == (1U << axes) - 1;
}

static void note_touch(const FootprintWalk *s, const IrInst *access, const IrValue *buffer)
{
    bool always_stores = access->op == IR_STORE && access->parent == s->body;
    size_t fields = ir_access_field_count(access);
    vec_push(s->n->arena, &s->out->touches,
             (BufferTouch){buffer, place_of(s, access), .writes = access->op != IR_LOAD,
                           .distinct = always_stores || is_indexed_by_every_variable(s, access),
                           .exclusive = always_stores && fields == buffer->array->field_count});
}

static void note_checks(const FootprintWalk *s, const IrInst *inst)
{
    unsigned left = ir_live_checks(inst);
    if (inst->op == IR_ASSERT || (left && !ir_is_access(inst->op))) {
        vec_push(s->n->arena, &s->out->checks,
                 (Check){.is_of_overflow = inst->facts & FACT_CHECKS_OVERFLOW});
        return;
    }
    for (size_t axis = 0; left >> axis; axis++) {
        if (!(left >> axis & 1))
            continue;
        Number check =
            numbering_key(s->n, KEY_CHECK, numbering_of(s->n, ir_access_index(inst, axis)),
                          numbering_of(s->n, ir_access_size(inst, axis)));
        vec_push(s->n->arena, &s->out->checks, (Check){check, .certain = inst->parent == s->body});
    }
}

static bool note_inst(const FootprintWalk *s, const IrInst *inst)
{
    // A launch's traces are printed together, and only its first thousand.
    if (inst->op == IR_TRACE || inst->op == IR_THREAD || ++s->out->size > MAX_FUSED_SIZE)
        return false;
    numbering_define(s->n, inst, SIDE_DEVICE);
    note_checks(s, inst);
    s->out->reducing_loops |= inst->op == IR_ACCUMULATE;
    for (size_t i = 0; i < inst->operands.count; i++) {
        const IrValue *buffer = host_buffer(s, ir_operand(inst, i));
        if (buffer && !ir_is_access(inst->op))
            return false;
        if (buffer)
            note_touch(s, inst, buffer);
    }
    return true;
}

static void note_parameters(const FootprintWalk *s)
{
    uint32_t axes = s->launch->kernel->axes;
    for (size_t i = 0; i < 2 * (size_t)axes; i++)
        s->out->range[i] = numbering_of(s->n, ir_operand(s->launch, i));
    for (uint32_t i = 0; i < s->body->parameters.count; i++) {
        IrValue *parameter = s->body->parameters.items[i];
        parameter->scratch = i < axes ? numbering_key(s->n, KEY_VARIABLE, i)
                                      : numbering_of(s->n, fusion_argument(s->launch, parameter));
        IrValue *buffer = host_buffer(s, parameter);
        if (buffer && !ir_values_hold(&s->out->buffers, buffer))
            vec_push(s->n->arena, &s->out->buffers, buffer);
    }
}

// A long iteration gains nothing from fusion, and two might pass a driver's cap on loops. A promise
// of independence is not a proof, and the reference device must still be able to test it.
bool footprint_of(Numbering *n, const IrInst *launch, Footprint *out)
{
    const IrKernel *kernel = launch->kernel;
    if (kernel->axes == 0 || kernel->promised || launch->operands.count > MAX_FUSED_SIZE)
        return false;
    const FootprintWalk s = {n, launch, kernel->func->body, out};
    *out = (Footprint){.trips = cost_trips(s.body)};
    if (out->trips > LIGHT_TRIPS)
        return false;
    note_parameters(&s);
    IR_FOR_EACH (inst, s.body) {
        if (!note_inst(&s, inst))
            return false;
    }
    return true;
}

// ---- Dependences -------------------------------------------------------------------------------

static bool touches(const Footprint *loop, const IrValue *buffer, bool only_writes)
{
    for (size_t k = 0; k < loop->touches.count; k++) {
        const BufferTouch *touch = &loop->touches.items[k];
        if (touch->buffer == buffer && (touch->writes || !only_writes))
            return true;
    }
    return false;
}

static bool owns(const Footprint *owner, const IrValue *buffer, Number place)
{
    for (size_t k = 0; k < owner->touches.count; k++) {
        const BufferTouch *touch = &owner->touches.items[k];
        if (touch->buffer == buffer && touch->exclusive && touch->place == place)
            return true;
    }
    return false;
}

// Whether `guest` touches only elements that belong to the same iteration of `owner`.
static bool keeps_within(const Footprint *guest, const Footprint *owner, const IrValue *buffer)
{
    for (size_t k = 0; k < guest->touches.count; k++) {
        const BufferTouch *touch = &guest->touches.items[k];
        if (touch->buffer == buffer && !owns(owner, buffer, touch->place))
            return false;
    }
    return true;
}

static bool share_one_distinct_place(const Footprint *const loops[2], const IrValue *buffer)
{
    Number place = 0;
    bool distinct = false;
    for (size_t i = 0; i < 2; i++) {
        for (size_t k = 0; k < loops[i]->touches.count; k++) {
            const BufferTouch *touch = &loops[i]->touches.items[k];
            if (touch->buffer != buffer)
                continue;
            if (place && touch->place != place)
                return false;
            place = touch->place;
            distinct |= touch->distinct;
        }
    }
    return distinct;
}

static bool depends_across_iterations(const Footprint *first, const Footprint *second,
                                      const IrValue *buffer)
{
    bool conflict = (touches(first, buffer, true) && touches(second, buffer, false)) ||
                    (touches(second, buffer, true) && touches(first, buffer, false));
    return conflict && !keeps_within(second, first, buffer) &&
           !keeps_within(first, second, buffer) &&
           !share_one_distinct_place((const Footprint *[]){first, second}, buffer);
}

// ---- Faults ------------------------------------------------------------------------------------

bool footprint_has_ranked_fault(const Footprint *loop)
{
    for (size_t i = 0; i < loop->checks.count; i++) {
        if (!loop->checks.items[i].is_of_overflow)
            return true;
    }
    return false;
}

static bool always_makes(const Footprint *loop, Number check)
{
    for (size_t i = 0; i < loop->checks.count; i++) {
        if (loop->checks.items[i].certain && loop->checks.items[i].check == check)
            return true;
    }
    return false;
}

// A fault of the first loop outranks any of the second, but a kernel reports whichever iteration
// comes first. So the second may fault only where the same iteration of the first already has.
static bool faults_keep_their_order(const Footprint *first, const Footprint *second)
{
    bool outranks = footprint_has_ranked_fault(first);
    for (size_t i = 0; outranks && i < second->checks.count; i++) {
        Check check = second->checks.items[i];
        if (!check.is_of_overflow && !always_makes(first, check.check))
            return false;
    }
    return true;
}

// ---- Two launches ------------------------------------------------------------------------------

bool footprint_allows_fusion(const Footprint *first, const Footprint *second)
{
    if (memcmp(first->range, second->range, sizeof first->range) != 0)
        return false;
    for (size_t i = 0; i < second->buffers.count; i++) {
        if (depends_across_iterations(first, second, second->buffers.items[i]))
            return false;
    }
    return faults_keep_their_order(first, second);
}

static size_t count_bindings(const Footprint *loop)
{
    return loop->buffers.count + (loop->reducing_loops > 0) + (loop->checks.count > 0);
}

bool footprint_rewards_fusion(const Footprint *first, const Footprint *second)
{
    Footprint both = {.buffers.count = first->buffers.count,
                      .checks.count = first->checks.count + second->checks.count,
                      .reducing_loops = first->reducing_loops + second->reducing_loops};
    for (size_t i = 0; i < second->buffers.count; i++)
        both.buffers.count += !ir_values_hold(&first->buffers, second->buffers.items[i]);
    size_t bindings = count_bindings(&both);
    return both.buffers.count < first->buffers.count + second->buffers.count &&
           (bindings <= MAX_BINDINGS || bindings == count_bindings(first) ||
            bindings == count_bindings(second)) &&
           first->size + second->size <= MAX_FUSED_SIZE &&
           first->trips + second->trips <= LIGHT_TRIPS;
}

void footprint_include(Arena *arena, Footprint *first, const Footprint *second)
{
    vec_append(arena, &first->touches, second->touches.items, second->touches.count);
    vec_append(arena, &first->checks, second->checks.items, second->checks.count);
    for (size_t i = 0; i < second->buffers.count; i++) {
        if (!ir_values_hold(&first->buffers, second->buffers.items[i]))
            vec_push(arena, &first->buffers, second->buffers.items[i]);
    }
    first->reducing_loops += second->reducing_loops;
    first->size += second->size;
    first->trips += second->trips;
}
