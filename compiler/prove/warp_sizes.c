// Combines the verdicts that a launch gets for different sizes of warp.
#include "prove/checks.h"

// Each walk has atoms of its own, so they are compared by the values that they stand for.
static bool same_polys(const Facts *facts, Poly a, Poly b)
{
    bool same = a.count == b.count;
    for (uint32_t i = 0; same && i < a.count; i++) {
        same = a.terms[i].coefficient == b.terms[i].coefficient;
        for (size_t k = 0; same && k < MAX_DEGREE; k++) {
            AtomId x = a.terms[i].atoms[k], y = b.terms[i].atoms[k];
            same = x == y || (x && y && facts_atom(facts, x)->value &&
                              facts_atom(facts, x)->value == facts_atom(facts, y)->value);
        }
    }
    return same;
}

static bool same_rows(const Facts *facts, Rows a, Rows b)
{
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same = a.items[i].kind == b.items[i].kind &&
               same_polys(facts, a.items[i].poly, b.items[i].poly) &&
               same_polys(facts, a.items[i].other, b.items[i].other);
    return same;
}

static bool has_hazard(const Facts *facts, const Verdict *verdict, const Hazard *hazard)
{
    for (size_t i = 0; i < verdict->hazards.count; i++) {
        if (same_rows(facts, verdict->hazards.items[i].rows, hazard->rows))
            return true;
    }
    return false;
}

// Keeps the collisions that both have, and the failures that either has. Gives whether no collision
// was lost.
static bool merge_hazards(Ranges *ranges, Verdict *all, const Verdict *next)
{
    const Facts *facts = &ranges->facts;
    Hazards kept = {0};
    bool is_complete = true;
    for (size_t side = 0; side < 2; side++) {
        const Verdict *own = side == 0 ? all : next, *other = side == 0 ? next : all;
        for (size_t i = 0; i < own->hazards.count; i++) {
            const Hazard *hazard = &own->hazards.items[i];
            bool is_shared = has_hazard(facts, other, hazard);
            if (is_shared ? side == 0 : hazard->kind == HAZARD_FAILURE)
                vec_push(&ranges->arena, &kept, *hazard);
            is_complete &= is_shared || hazard->kind == HAZARD_FAILURE;
        }
    }
    all->hazards = kept;
    return is_complete;
}

// A kernel is refused, or its launch faults, only for a race that it has at every size.
static void merge(Ranges *ranges, Verdict *all, const Verdict *next)
{
    if (verdict_is_refusal(all) && verdict_is_refusal(next)) {
        if (next->needs_data)
            *all = *next;
        return;
    }
    Verdict other = *next;
    if (verdict_is_refusal(next) || (verdict_is_proof(all) && !verdict_is_proof(next)) ||
        (verdict_is_proof(all) && all->hazards.count == 0)) {
        other = *all;
        *all = *next;
    }
    if (!merge_hazards(ranges, all, &other) && verdict_is_proof(all)) {
        all->outcome = OUTCOME_UNKNOWN;
        all->depends_on_warps = true;
    }
    if (verdict_is_refusal(all)) {
        all->outcome = OUTCOME_SUSPECTED;
        all->needs_data = false;
        all->depends_on_warps = true;
    }
}

static Verdict *find_verdict(const Verdicts *verdicts, const Verdict *like)
{
    for (size_t i = 0; i < verdicts->count; i++) {
        if (verdicts->items[i].array == like->array && verdicts->items[i].rivalry == like->rivalry)
            return &verdicts->items[i];
    }
    return NULL;
}

// An array that no thread reaches has no verdict, which is as good as a proof.
void warp_sizes_merge(Ranges *ranges, Verdicts *all, const Verdicts *next)
{
    for (size_t i = 0; i < next->count; i++) {
        const Verdict *verdict = &next->items[i];
        if (!find_verdict(all, verdict))
            vec_push(&ranges->arena, all,
                     (Verdict){verdict->array, verdict->rivalry, .outcome = OUTCOME_PROVED});
    }
    for (size_t i = 0; i < all->count; i++) {
        Verdict *verdict = &all->items[i];
        Verdict unreached = {verdict->array, verdict->rivalry, .outcome = OUTCOME_PROVED};
        const Verdict *found = find_verdict(next, verdict);
        merge(ranges, verdict, found ? found : &unreached);
    }
}
