// Barriers. One core runs all the gangs of a block in turn, so the gang's function is a coroutine:
// at a barrier it puts the variables that it still needs in its frame and returns, and the next
// call jumps back there.
#include <inttypes.h>

#include "target/cpu/writer.h"

// Whether the instruction stands in the region that defines the value, or in the body that follows
// it.
static bool is_level_with(const IrInst *inst, const IrValue *value)
{
    const IrRegion *home = value->inst ? value->inst->parent : value->region;
    return inst->parent->owner == home->owner;
}

static uint32_t last_number_within(const IrInst *inst)
{
    return inst->region_count > 0 ? inst->regions[inst->region_count - 1]->last->scratch
                                  : inst->scratch;
}

// A use within a loop comes again, and a branch reads its condition for each arm. So a use counts
// until the end of whatever holds it.
static void note_use(GangWriter *w, const IrInst *user, const IrValue *value)
{
    if (value->is_constant)
        return;
    while (!is_level_with(user, value))
        user = user->parent->owner;
    uint32_t *last = &w->last_uses[value->id];
    *last = last_number_within(user) > *last ? last_number_within(user) : *last;
}

void gang_find_last_uses(GangWriter *w)
{
    const IrRegion *body = w->shader->func->body;
    w->last_uses = arena_array(w->arena, uint32_t, w->shader->module->value_count);
    uint32_t number = 0;
    IR_FOR_EACH (inst, body) {
        inst->scratch = number++;
        w->has_barriers |= inst->op == IR_BARRIER;
    }
    for (IrInst *inst = body->first; w->has_barriers && inst; inst = ir_next(body, inst)) {
        for (size_t k = 0; k < inst->operands.count; k++)
            note_use(w, inst, ir_operand(inst, k));
        // The carried values become the results if the header ends the loop.
        const IrRegion *header = inst->op == IR_LOOP ? inst->regions[IR_HEADER] : NULL;
        for (size_t k = 0; header && k < header->parameters.count; k++)
            note_use(w, header->last, header->parameters.items[k]);
    }
}

static void move_variables(GangWriter *w, const IrInst *barrier, bool saves)
{
    for (GangVariable *v = w->visible.items; v < w->visible.items + w->visible.count; v++) {
        if (v->last_use < barrier->scratch)
            continue;
        if (v->slot == 0)
            v->slot = 1 + gang_reserve(&w->frame_bytes, v->bytes);
        const char *slot = gang_text(w, "*(%s *)(frame + %" PRIu64 ")", v->type, v->slot - 1);
        gang_line(w, "%s = %s;", saves ? slot : v->name, saves ? v->name : slot);
    }
}

void gang_write_barrier(GangWriter *w, const IrInst *barrier)
{
    w->barriers++;
    move_variables(w, barrier, true);
    gang_line(w, "return %" PRIu32 ";", w->barriers);
    gang_line(w, "barrier_%" PRIu32 ":;", w->barriers);
    move_variables(w, barrier, false);
}
