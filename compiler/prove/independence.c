// Comparing every two accesses would take quadratic time. So those whose indices differ only in a
// bounded offset form a family, and families are compared first, each as one access to all of its
// offsets. Members are compared only where that fails, under a budget.
#include "prove/checks.h"

enum {
    // Work as Facts counts it.
    WORK_PER_QUESTION = 50000,
    WORK_PER_ARRAY = 2000000,
    WORK_PER_ACCESS = 100,
    WORK_TO_SPLIT = 8000000, // for an array, beyond the rest
    WORK_TO_ASK = 20,
    ENOUGH_UNRESOLVED = 4, // pairs in which to look for a witness
};

#define LARGEST_OFFSET ((Wide)1 << 40)

// An index is `base`, of positions and shared atoms, plus a multiple of `step` counted
// from the low end of `offsets`.
typedef struct {
    Poly base;
    Interval offsets;
    int64_t step;
} Spread;

typedef struct {
    Access access;
    Spread spreads[MAX_AXES];
} Member;

typedef struct {
    VEC(Member *) members;
    Member all;
} Family;

struct ArrayAccesses {
    const IrValue *array;
    VEC(Member *) members;
    Map distinct;
};

// One array being judged, for one rivalry.
typedef struct {
    const Independence *proof;
    Ranges *ranges;
    Verdict verdict;
    Map hazards_seen;
    Arena meetings; // of the two families being compared
    uint64_t work_limit;
    int64_t fuel_to_split;
} Judge;

// ---- Collecting accesses -----------------------------------------------------------------------

static Spread spread_of(Ranges *ranges, Poly index)
{
    Term terms[MAX_TERMS];
    Poly base = {terms, 0, false};
    for (uint32_t i = 0; i < index.count; i++) {
        AtomId top = index.terms[i].atoms[0];
        if (top && (!atom_varies(top) || facts_atom(&ranges->facts, top)->is_position))
            terms[base.count++] = index.terms[i];
    }
    Poly rest = poly_subtract(&ranges->scratch, index, base);
    Interval offsets = facts_range(&ranges->facts, rest);
    if (!interval_contains((Interval){-LARGEST_OFFSET, LARGEST_OFFSET}, offsets))
        return (Spread){.base = index};
    return (Spread){poly_copy(&ranges->arena, base), offsets,
                    poly_content(poly_without_offset(rest))};
}

static Text key_of(Arena *arena, const IrInst *access, IrOp op, const void *extra)
{
    size_t values = access->op == IR_LOAD ? access->results.count
                                          : access->operands.count - ir_access_values(access);
    const uintptr_t head[] = {op, access->access.first_field, values, (uintptr_t)extra};
    Text key = {0};
    text_append(arena, &key, (const char *)head, sizeof head);
    return key;
}

static const IrRegion *region_around_both(const IrRegion *region, const IrRegion *other)
{
    while (!ir_region_holds(region, other))
        region = region->owner->parent;
    return region;
}

static void note_access(Independence *proof, Ranges *ranges, const IrInst *access)
{
    const IrValue *array = ir_access_array(access);
    Space space = array->array->space;
    if ((space != SPACE_BUFFER && space != SPACE_SHARED) || ranges->facts.impossible ||
        !ranges_kernel_writes(ranges, array))
        return;
    Arena *arena = &ranges->arena;
    Access noted = {access, access->access.axes, .frame = ranges->frame, .region = access->parent};
    for (size_t axis = 0; axis < noted.axes; axis++) {
        ranges_index_is_inside(ranges, access, axis, &noted.indices[axis]);
        noted.indices[axis] = poly_copy(arena, noted.indices[axis]);
        noted.sizes[axis] = poly_copy(arena, ranges_exact(ranges, ir_access_size(access, axis)));
    }
    noted.path = ranges->facts.path;

    // In a `forall`, a store conflicts with everything that a load from the same place does.
    Text key = key_of(&ranges->scratch, access, access->op == IR_LOAD ? IR_STORE : access->op,
                      proof->survey ? (const void *)access : noted.path);
    for (size_t axis = 0; axis < noted.axes; axis++)
        poly_append_key(&ranges->scratch, &key, noted.indices[axis]);
    ArrayAccesses *use =
        map_entry(arena, &proof->by_array, &array->id, sizeof array->id, sizeof *use);
    if (!use->array)
        vec_push(arena, &proof->arrays, use);
    use->array = array;
    void **slot = map_slot(arena, &use->distinct, key.items, key.count);
    Member *member = *slot;
    if (!member) {
        *slot = member = arena_new(arena, Member);
        member->access = noted;
        for (size_t axis = 0; axis < noted.axes; axis++)
            member->spreads[axis] = spread_of(ranges, noted.indices[axis]);
        vec_push(arena, &use->members, member);
    } else if (member->access.inst->op == IR_LOAD && access->op == IR_STORE) {
        member->access.inst = access;
    }
    member->access.region = region_around_both(member->access.region, access->parent);
}

void independence_note(Independence *proof, Ranges *ranges, const IrInst *inst)
{
    if (ir_is_access(inst->op))
        note_access(proof, ranges, inst);
    else if (inst->op == IR_LOOP && proof->survey)
        *map_slot(&ranges->arena, &proof->advances, (const void *)&inst, sizeof inst) =
            (void *)lockstep_advance(ranges, proof->survey);
}

// ---- Families ----------------------------------------------------------------------------------

typedef VEC(Family *) Families;

static void join(Arena *arena, Family *family, Member *member)
{
    Member *all = &family->all;
    if (family->members.count == 0)
        *all = *member;
    vec_push(arena, &family->members, member);
    all->access.path = facts_in_common(all->access.path, member->access.path);
    all->access.region = region_around_both(all->access.region, member->access.region);
    for (size_t axis = 0; axis < all->access.axes; axis++) {
        Spread *spread = &all->spreads[axis];
        const Spread *added = &member->spreads[axis];
        int64_t apart = (int64_t)(added->offsets.low - spread->offsets.low);
        spread->step =
            greatest_common_divisor(greatest_common_divisor(spread->step, added->step), apart);
        spread->offsets = interval_hull(spread->offsets, added->offsets);
    }
}

static void summarise(Ranges *ranges, Member *all)
{
    all->access.is_summary = true;
    for (size_t axis = 0; axis < all->access.axes; axis++) {
        const Spread *spread = &all->spreads[axis];
        Poly index = poly_shift(&ranges->arena, spread->base, (int64_t)spread->offsets.low);
        if (spread->step != 0) {
            Interval steps = {0, (spread->offsets.high - spread->offsets.low) / spread->step};
            Poly count = facts_poly(&ranges->facts, facts_new_atom(&ranges->facts, steps, true));
            index = poly_combine(&ranges->arena, index, 1, count, spread->step);
        }
        all->access.indices[axis] = index;
    }
}

static Families find_families(Ranges *ranges, const ThreadSurvey *survey, const ArrayAccesses *use)
{
    Families families = {0};
    Map by_base = {0};
    for (size_t i = 0; i < use->members.count; i++) {
        Member *member = use->members.items[i];
        const IrInst *inst = member->access.inst;
        Text key =
            key_of(&ranges->scratch, inst, inst->op, survey ? survey_stretch(survey, inst) : NULL);
        for (size_t axis = 0; axis < member->access.axes; axis++) {
            poly_append_key(&ranges->scratch, &key, member->spreads[axis].base);
            poly_append_key(&ranges->scratch, &key, member->access.sizes[axis]);
        }
        void **slot = map_slot(&ranges->arena, &by_base, key.items, key.count);
        if (!*slot)
            vec_push(&ranges->arena, &families, *slot = arena_new(&ranges->arena, Family));
        join(&ranges->arena, *slot, member);
        arena_clear(&ranges->scratch);
    }
    for (size_t i = 0; i < families.count; i++) {
        if (families.items[i]->members.count > 1)
            summarise(ranges, &families.items[i]->all);
    }
    return families;
}

// ---- Comparing ---------------------------------------------------------------------------------

Ranges *independence_question(Ranges *ranges)
{
    arena_clear(&ranges->scratch);
    ranges->facts.work += WORK_TO_ASK;
    ranges->facts.work_limit = ranges->facts.work + WORK_PER_QUESTION;
    return ranges;
}

static void keep_hazards(Judge *judge, HazardKind kind, const Cases *cases, const Rivals *rivals)
{
    Arena *arena = &judge->ranges->arena, *scratch = &judge->ranges->scratch;
    for (size_t k = 0; k < cases->count; k++) {
        Rows rows = cases->items[k];
        Text key = {0};
        if (rivals->survey)
            text_append(scratch, &key, (const char *)rivals->accesses, sizeof rivals->accesses);
        for (size_t i = 0; i < rows.count; i++) {
            text_append(scratch, &key, (const char *)&rows.items[i].kind, sizeof(RowKind));
            poly_append_key(scratch, &key, rows.items[i].poly);
            poly_append_key(scratch, &key, rows.items[i].other);
        }
        void **slot = map_slot(arena, &judge->hazards_seen, key.items, key.count);
        if (*slot)
            continue;
        Row *kept = *slot = arena_copy(arena, rows.items, rows.count * sizeof(Row));
        for (size_t i = 0; i < rows.count; i++) {
            kept[i].poly = poly_copy(arena, kept[i].poly);
            kept[i].other = poly_copy(arena, kept[i].other);
        }
        vec_push(arena, &judge->verdict.hazards,
                 (Hazard){kind, {kept, rows.count, rows.count}, *rivals});
    }
}

static void blame(Judge *judge, const Access *a, const Access *b)
{
    bool swap = a->inst->op != IR_STORE && !ir_only_reads(b->inst);
    judge->verdict.accesses[0] = swap ? b->inst : a->inst;
    judge->verdict.accesses[1] = swap ? a->inst : b->inst;
}

static void doubt(Judge *judge, const Access *access)
{
    *map_slot(&judge->ranges->arena, &judge->verdict.doubted, (const void *)&access->inst,
              sizeof access->inst) = judge;
}

static bool is_doubted(const Judge *judge, const Access *access)
{
    return map_get(&judge->verdict.doubted, (const void *)&access->inst, sizeof access->inst);
}

// One unproved pair refuses a `forall`. For a `gpu fn` it pays to know them all.
static bool goes_on(Judge *judge, const Access *a)
{
    Verdict *verdict = &judge->verdict;
    if (verdict->outcome == OUTCOME_TOO_LARGE ||
        (verdict->outcome == OUTCOME_UNKNOWN && !judge->proof->survey))
        return false;
    if (++judge->ranges->facts.work <= judge->work_limit)
        return true;
    if (verdict->outcome == OUTCOME_PROVED)
        blame(judge, a, a);
    verdict->outcome = OUTCOME_TOO_LARGE;
    return false;
}

typedef VEC(Rivals) RivalsList;

// Each way in which the two accesses can be made at the same time.
static RivalsList rivals_of(Judge *judge, const Access *a, const Access *b)
{
    Arena *arena = &judge->meetings;
    const ThreadSurvey *survey = judge->proof->survey;
    Rivals rivals = {judge->verdict.rivalry, {a, b}, .survey = survey};
    RivalsList list = {0};
    if (rivals.rivalry != RIVAL_THREADS) {
        vec_push(arena, &list, rivals);
        return list;
    }
    Meetings meetings =
        stretches_meet(arena, survey_stretch(survey, a->inst), survey_stretch(survey, b->inst));
    for (size_t i = 0; i < meetings.count; i++) {
        Meeting meeting = rivals.meeting = meetings.items[i];
        if (meeting.second_is_earlier && a == b)
            continue;
        rivals.advance =
            map_get(&judge->proof->advances, (const void *)&meeting.wraps, sizeof meeting.wraps);
        rivals.accesses[meeting.second_is_earlier] = a;
        rivals.accesses[!meeting.second_is_earlier] = b;
        vec_push(arena, &list, rivals);
    }
    return list;
}

// Tries again by cases, which may do without the collisions that the host would have to rule out.
static bool is_avoidable(Judge *judge, const Rivals *rivals, Conditions *conditions)
{
    Ranges *ranges = judge->ranges;
    bool avoidable = collision_is_avoidable(independence_question(ranges), rivals, conditions);
    if ((avoidable && conditions->collisions.count == 0) || judge->fuel_to_split <= 0)
        return avoidable;
    uint64_t start = ranges->facts.work;
    ranges->facts.work_limit = start + WORK_PER_QUESTION;
    Conditions by_cases;
    bool takes_collisions = !avoidable && rivals->rivalry == RIVAL_ITERATIONS;
    int64_t fuel = judge->fuel_to_split;
    if (collision_is_avoidable_in_each_case(ranges, rivals, takes_collisions, &fuel, &by_cases)) {
        *conditions = by_cases;
        avoidable = true;
    }
    uint64_t spent = ranges->facts.work - start;
    judge->work_limit += spent;
    judge->fuel_to_split = fuel - WORK_TO_ASK;
    return avoidable;
}

static void compare_rivals(Judge *judge, const Rivals *rivals)
{
    Verdict *verdict = &judge->verdict;
    const Access *a = rivals->accesses[0], *b = rivals->accesses[1];
    if (collision_is_impossible(independence_question(judge->ranges), rivals))
        return;
    Conditions conditions;
    bool avoidable = is_avoidable(judge, rivals, &conditions);
    if (avoidable && conditions.failures.count + conditions.collisions.count == 0)
        return;
    if (verdict->outcome == OUTCOME_PROVED && (!avoidable || verdict->hazards.count == 0))
        blame(judge, a, b);
    doubt(judge, a);
    doubt(judge, b);
    if (!avoidable) {
        verdict->outcome = OUTCOME_UNKNOWN;
        vec_push(&judge->ranges->arena, &verdict->unresolved, *rivals);
        return;
    }
    keep_hazards(judge, HAZARD_FAILURE, &conditions.failures, rivals);
    keep_hazards(judge, conditions.spare_no_use ? HAZARD_USUAL : HAZARD_COLLISION,
                 &conditions.collisions, rivals);
}

static void compare_members(Judge *judge, const Access *a, const Access *b)
{
    if (judge->verdict.unresolved.count >= ENOUGH_UNRESOLVED && is_doubted(judge, a) &&
        is_doubted(judge, b))
        return;
    RivalsList list = rivals_of(judge, a, b);
    for (size_t i = 0; i < list.count && goes_on(judge, a); i++)
        compare_rivals(judge, &list.items[i]);
}

static bool are_apart_as_families(Judge *judge, const Family *a, const Family *b)
{
    RivalsList list = rivals_of(judge, &a->all.access, &b->all.access);
    bool apart = list.count == 0 || a->members.count * b->members.count > 1;
    for (size_t i = 0; i < list.count && apart; i++)
        apart = collision_is_impossible(independence_question(judge->ranges), &list.items[i]);
    return apart;
}

static void compare_families(Judge *judge, const Family *a, const Family *b)
{
    arena_clear(&judge->meetings);
    if (are_apart_as_families(judge, a, b))
        return;
    for (size_t i = 0; i < a->members.count; i++) {
        const Access *first = &a->members.items[i]->access;
        for (size_t j = a == b ? i : 0; j < b->members.count && goes_on(judge, first); j++)
            compare_members(judge, first, &b->members.items[j]->access);
    }
}

// Whether merely asking about each pair would use up the budget. Barriers spare most of the asking.
static bool are_too_many(Judge *judge, const Families *families)
{
    uint64_t stores = 0;
    for (size_t i = 0; i < families->count; i++) {
        const Access *access = &families->items[i]->all.access;
        if (access->inst->op == IR_STORE && stores++ == 0)
            blame(judge, access, access);
    }
    uint64_t work = judge->verdict.rivalry == RIVAL_THREADS ? 1 : WORK_TO_ASK;
    return judge->ranges->facts.work + stores * families->count / 2 * work > judge->work_limit;
}

static void compare_all(Judge *judge, const Families *families)
{
    if (families->count > 1 && are_too_many(judge, families)) {
        judge->verdict.outcome = OUTCOME_TOO_LARGE;
        return;
    }
    for (size_t i = 0; i < families->count; i++) {
        const Family *a = families->items[i];
        const Access *first = &a->all.access;
        for (size_t j = 0;
             j < families->count && first->inst->op != IR_LOAD && goes_on(judge, first); j++) {
            const Family *b = families->items[j];
            if ((j >= i || b->all.access.inst->op == IR_LOAD) &&
                accesses_conflict(first->inst, b->all.access.inst))
                compare_families(judge, a, b);
        }
    }
}

// ---- Verdicts ----------------------------------------------------------------------------------

static void search_for_witness(Ranges *ranges, Trial *trial, Verdict *verdict)
{
    trial->ranges = independence_question(ranges);
    SearchResult result = witness_search(trial, verdict->array, NULL, &verdict->witness);
    Iteration suspects[2] = {0};
    if (result == SEARCH_OPEN && verdict->unresolved.count > 0 &&
        collision_suspects(independence_question(ranges), verdict->unresolved.items, suspects))
        result = witness_search(trial, verdict->array, suspects, &verdict->witness);

    verdict->hazards.count = 0;
    if (result == SEARCH_CLEAN)
        verdict->outcome = OUTCOME_EXHAUSTED;
    else if (result != SEARCH_OPEN)
        verdict->outcome = result == SEARCH_CERTAIN ? OUTCOME_DISPROVED : OUTCOME_SUSPECTED;
}

static Verdict judge_array(Independence *proof, Ranges *ranges, const ArrayAccesses *use,
                           Rivalry rivalry)
{
    Judge judge = {proof, ranges, .verdict = {use->array, rivalry, .outcome = OUTCOME_PROVED}};
    judge.work_limit = ranges->facts.work + WORK_PER_ARRAY + WORK_PER_ACCESS * use->members.count;
    judge.fuel_to_split = WORK_TO_SPLIT;
    Families families = find_families(ranges, rivalry == RIVAL_THREADS ? proof->survey : NULL, use);
    judge.meetings = arena_scratch(&ranges->arena);
    compare_all(&judge, &families);
    arena_destroy(&judge.meetings);
    if (rivalry == RIVAL_ITERATIONS && judge.verdict.outcome != OUTCOME_PROVED)
        search_for_witness(ranges, &proof->trial, &judge.verdict);
    ranges->facts.work_limit = 0;
    return judge.verdict;
}

Verdicts independence_judge(Independence *proof, Ranges *ranges)
{
    Verdicts verdicts = {0};
    for (size_t i = 0; i < proof->arrays.count; i++) {
        const ArrayAccesses *use = proof->arrays.items[i];
        vec_push(&ranges->arena, &verdicts,
                 judge_array(proof, ranges, use, proof->survey ? RIVAL_THREADS : RIVAL_ITERATIONS));
        if (proof->survey && use->array->array->space == SPACE_BUFFER)
            vec_push(&ranges->arena, &verdicts, judge_array(proof, ranges, use, RIVAL_BLOCKS));
    }
    independence_forget(proof);
    return verdicts;
}

void independence_forget(Independence *proof)
{
    *proof = (Independence){.trial = proof->trial, .survey = proof->survey};
}

bool independence_once_is_enough(const Ranges *ranges, const IrInst *forall)
{
    const IrRegion *body = forall->regions[0];
    IR_FOR_EACH (inst, body) {
        if (inst->op == IR_ATOMIC || inst->op == IR_ACCUMULATE || inst->op == IR_TRACE)
            return false;
        if (inst->op == IR_LOAD && ir_accesses_buffer(inst) &&
            ranges_kernel_writes(ranges, ir_access_array(inst)))
            return false;
        for (size_t i = 0; i < inst->operands.count; i++) {
            if (ir_operand(inst, i)->region == body)
                return false;
        }
    }
    return true;
}
