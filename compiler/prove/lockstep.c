// What two threads of a `gpu fn` have in common.
//
// Between the same two barriers, the threads of a block have taken the same way through the
// branches and loops that hold barriers. So they agree on every value there that does not come
// from a thread's position: the stride of a tree reduction, or the half of a double buffer in use.
#include "prove/collision.h"

static bool is_uniform(const ThreadSurvey *survey, const IrValue *value)
{
    return !(uniformity_axes(&survey->threads, value) & THREAD_AXES);
}

const Fact *lockstep_advance(Ranges *ranges, const ThreadSurvey *survey)
{
    Arena *scratch = &ranges->scratch;
    const IrInst *loop = ranges->frame->owner;
    const IrValues *carried = &loop->regions[IR_HEADER]->parameters;
    const Fact *equations = NULL;
    for (size_t i = 0; i < carried->count; i++) {
        IrValue *value = carried->items[i];
        if (!scalar_is_integer(value->type) || !is_uniform(survey, value))
            continue;
        // Any other polynomial may equal it only here, which the next trip need not reach.
        Poly now = ranges_exact(ranges, value);
        if (!poly_top(now) || facts_atom(&ranges->facts, poly_top(now))->value != value)
            continue;
        Poly next = ranges_exact(ranges, ir_yielded(loop->regions[IR_BODY], 1 + i));
        facts_record(&ranges->facts, &equations,
                     poly_subtract(scratch, poly_second(scratch, now), next), IS_ZERO);
    }
    return equations;
}

// ---- Atoms in step -----------------------------------------------------------------------------

// Whether the threads are in the same trip of each loop from `owner` outwards.
static bool loops_are_in_step(const Meeting *meeting, const IrInst *owner)
{
    while (owner && owner->op != IR_LOOP)
        owner = owner->parent->owner;
    const IrInst *around = meeting->in_step;
    while (around && around != owner)
        around = around->parent->owner;
    return around == owner;
}

static bool counts_trips_in_step(const Rivals *rivals, const Atom *atom)
{
    const Frame *frame = rivals->accesses[0]->frame;
    while (frame && frame->trips != atom)
        frame = frame->outer;
    return frame && loops_are_in_step(&rivals->meeting, frame->owner);
}

static bool is_block_index(const Problem *p, const Atom *atom)
{
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++) {
        if (poly_top(p->ranges->threads[THREAD_BLOCK_IDX][axis]) == atom->id)
            return true;
    }
    return false;
}

static bool is_in_step(const Problem *p, const Atom *atom)
{
    const Rivals *rivals = p->rivals;
    if (rivals->rivalry != RIVAL_THREADS)
        return false;
    if (atom->is_position)
        return is_block_index(p, atom);
    if (atom->counts_trips)
        return counts_trips_in_step(rivals, atom);
    const IrValue *value = atom->value;
    if (!value)
        return atom->is_power && lockstep_agree(p, atom->exponent);
    const IrRegion *home = value->inst ? value->inst->parent : value->region;
    return is_uniform(rivals->survey, value) && loops_are_in_step(&rivals->meeting, home->owner);
}

bool lockstep_agree(const Problem *p, Poly poly)
{
    POLY_FOR_EACH_ATOM (id, poly) {
        if (atom_varies(id) && !is_in_step(p, facts_atom(p->facts, id)))
            return false;
    }
    return true;
}

static bool multiplies_an_unknown(const System *system, AtomId atom)
{
    for (size_t i = 0; i < system->rows.count; i++) {
        Poly poly = system->rows.items[i].poly;
        for (uint32_t k = 0; k < poly.count; k++) {
            if (atom_varies(poly.terms[k].atoms[1]) &&
                poly_mentions((Poly){&poly.terms[k], 1, false}, atom))
                return true;
        }
    }
    return false;
}

// Elimination can deal with a product only if one factor is shared, as a run-time stride is.
void lockstep_unify(const Problem *p, System *system)
{
    for (size_t i = 0; i < p->atom_count; i++) {
        const Atom *atom = facts_atom(p->facts, p->atoms[i]);
        if (!(p->atoms[i] & ATOM_SECOND) || !is_in_step(p, atom))
            continue;
        system_substitute(system, p->atoms[i], facts_poly(p->facts, atom));
        if (!atom->is_position && multiplies_an_unknown(system, atom->id))
            system_substitute(system, atom->id,
                              facts_poly(p->facts, facts_new_atom(p->facts, atom->range, false)));
    }
}

// ---- Stored values -----------------------------------------------------------------------------

static void add_gap(const Problem *p, Polys *gaps, Poly poly)
{
    if (!lockstep_agree(p, poly))
        vec_push(p->arena, gaps, problem_across(p, poly, poly));
}

bool lockstep_value_gaps(const Problem *p, Polys *gaps)
{
    const Access *a = p->rivals->accesses[0], *b = p->rivals->accesses[1];
    if (!p->rivals->survey || a->is_summary || b->is_summary || !accesses_share_a_shape(a, b))
        return false;
    const StoredValue *stored = survey_common_value(p->rivals->survey, a->inst, b->inst);
    if (!stored)
        return false;
    *gaps = (Polys){0};
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++) {
        if (p->global_axes >> axis & 1) {
            if (stored->axes & (1U | 1U << MAX_FORALL_AXES) << axis)
                add_gap(p, gaps, p->ranges->threads[THREAD_GLOBAL_IDX][axis]);
            continue;
        }
        if (stored->axes >> axis & 1)
            add_gap(p, gaps, p->ranges->threads[THREAD_THREAD_IDX][axis]);
        if (stored->axes >> (MAX_FORALL_AXES + axis) & 1)
            add_gap(p, gaps, p->ranges->threads[THREAD_BLOCK_IDX][axis]);
    }
    for (const Frame *frame = a->frame; frame && stored->changes; frame = frame->outer) {
        if (frame->trips)
            add_gap(p, gaps, facts_poly(p->facts, frame->trips));
    }
    return true;
}
