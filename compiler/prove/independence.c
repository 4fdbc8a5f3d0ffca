// Comparing every two accesses would take quadratic time. So those whose indices differ only in a
// bounded offset form a family, and families are compared first, each as one access to all of its
// offsets. Members are compared only where that fails, under a budget.
#include "prove/checks.h"

enum {
    // Work as Facts counts it.
    WORK_PER_QUESTION = 50000,
    WORK_PER_BUFFER = 2000000,
    WORK_PER_ACCESS = 100,
    WORK_TO_ASK = 20,
};

#define LARGEST_OFFSET ((Wide)1 << 40)

// An index is `base`, of the loop's variables and shared atoms, plus a multiple of `step` counted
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

struct BufferUse {
    const IrValue *buffer;
    VEC(Member *) members;
    Map distinct;
};

// One buffer being judged.
typedef struct {
    Ranges *ranges;
    Verdict verdict;
    Map cases_seen;
    uint64_t work_limit;
    const Access *unresolved[2];
} Judge;

// ---- Collecting accesses -----------------------------------------------------------------------

static bool is_loop_variable(const Ranges *ranges, AtomId id)
{
    const IrValue *value = facts_atom(&ranges->facts, id)->value;
    return value && value->region && value->region->owner && value->region->owner->op == IR_FORALL;
}

static Spread spread_of(Ranges *ranges, Poly index)
{
    Term terms[MAX_TERMS];
    Poly base = {terms, 0, false};
    for (uint32_t i = 0; i < index.count; i++) {
        AtomId top = index.terms[i].atoms[0];
        if (top && (!atom_varies(top) || is_loop_variable(ranges, top)))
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

void independence_note(Independence *proof, Ranges *ranges, const IrInst *access)
{
    const IrValue *buffer = ir_access_array(access);
    if (!ir_accesses_buffer(access) || ranges->facts.impossible ||
        !ranges_kernel_writes(ranges, buffer))
        return;
    Arena *arena = &ranges->arena;
    Access noted = {access, access->access.axes, .path = NULL};
    for (size_t axis = 0; axis < noted.axes; axis++) {
        ranges_index_is_inside(ranges, access, axis, &noted.indices[axis]);
        noted.indices[axis] = poly_copy(arena, noted.indices[axis]);
        noted.sizes[axis] = poly_copy(arena, ranges_exact(ranges, ir_access_size(access, axis)));
    }
    noted.path = ranges->facts.path;

    // A store conflicts with everything that a load from the same place does.
    Text key =
        key_of(&ranges->scratch, access, access->op == IR_LOAD ? IR_STORE : access->op, noted.path);
    for (size_t axis = 0; axis < noted.axes; axis++)
        poly_append_key(&ranges->scratch, &key, noted.indices[axis]);
    BufferUse *use =
        map_entry(arena, &proof->by_buffer, &buffer->id, sizeof buffer->id, sizeof *use);
    if (!use->buffer)
        vec_push(arena, &proof->buffers, use);
    use->buffer = buffer;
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

static Families find_families(Ranges *ranges, const BufferUse *use)
{
    Families families = {0};
    Map by_base = {0};
    for (size_t i = 0; i < use->members.count; i++) {
        Member *member = use->members.items[i];
        Text key = key_of(&ranges->scratch, member->access.inst, member->access.inst->op, NULL);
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

static void keep_case(Judge *judge, Rows rows)
{
    Arena *arena = &judge->ranges->arena, *scratch = &judge->ranges->scratch;
    Text key = {0};
    for (size_t i = 0; i < rows.count; i++) {
        text_append(scratch, &key, (const char *)&rows.items[i].kind, sizeof(RowKind));
        poly_append_key(scratch, &key, rows.items[i].poly);
        poly_append_key(scratch, &key, rows.items[i].other);
    }
    void **slot = map_slot(arena, &judge->cases_seen, key.items, key.count);
    if (*slot)
        return;
    Row *kept = *slot = arena_copy(arena, rows.items, rows.count * sizeof(Row));
    for (size_t i = 0; i < rows.count; i++) {
        kept[i].poly = poly_copy(arena, kept[i].poly);
        kept[i].other = poly_copy(arena, kept[i].other);
    }
    vec_push(arena, &judge->verdict.cases, (Rows){kept, rows.count, rows.count});
}

static void blame(Judge *judge, const Access *a, const Access *b)
{
    bool swap = a->inst->op != IR_STORE && b->inst->op != IR_LOAD;
    judge->unresolved[0] = swap ? b : a;
    judge->unresolved[1] = swap ? a : b;
    for (size_t i = 0; i < 2; i++)
        judge->verdict.accesses[i] = judge->unresolved[i]->inst;
}

static Ranges *next_question(const Judge *judge)
{
    Ranges *ranges = judge->ranges;
    arena_clear(&ranges->scratch);
    ranges->facts.work += WORK_TO_ASK;
    ranges->facts.work_limit = ranges->facts.work + WORK_PER_QUESTION;
    return ranges;
}

static bool is_over_budget(const Judge *judge)
{
    return ++judge->ranges->facts.work > judge->work_limit;
}

static Outcome compare_members(Judge *judge, const Access *a, const Access *b)
{
    if (is_over_budget(judge))
        return OUTCOME_TOO_LARGE;
    if (collision_is_impossible(next_question(judge), a, b))
        return OUTCOME_PROVED;
    Cases cases = {0};
    bool avoidable = collision_is_avoidable(next_question(judge), a, b, &cases);
    if (!avoidable || (cases.count > 0 && judge->verdict.cases.count == 0))
        blame(judge, a, b);
    for (size_t i = 0; i < cases.count; i++)
        keep_case(judge, cases.items[i]);
    return avoidable ? OUTCOME_PROVED : OUTCOME_UNKNOWN;
}

static Outcome compare_families(Judge *judge, const Family *a, const Family *b)
{
    if (a->members.count * b->members.count > 1 &&
        collision_is_impossible(next_question(judge), &a->all.access, &b->all.access))
        return OUTCOME_PROVED;
    for (size_t i = 0; i < a->members.count; i++) {
        for (size_t j = a == b ? i : 0; j < b->members.count; j++) {
            Outcome outcome =
                compare_members(judge, &a->members.items[i]->access, &b->members.items[j]->access);
            if (outcome != OUTCOME_PROVED)
                return outcome;
        }
    }
    return OUTCOME_PROVED;
}

// Whether merely asking about each pair would use up the budget.
static bool are_too_many(Judge *judge, const Families *families)
{
    uint64_t stores = 0;
    for (size_t i = 0; i < families->count; i++) {
        const Access *access = &families->items[i]->all.access;
        if (access->inst->op == IR_STORE && stores++ == 0)
            blame(judge, access, access);
    }
    return judge->ranges->facts.work + stores * families->count / 2 * WORK_TO_ASK >
           judge->work_limit;
}

static Outcome compare_all(Judge *judge, const Families *families)
{
    if (families->count > 1 && are_too_many(judge, families))
        return OUTCOME_TOO_LARGE;
    for (size_t i = 0; i < families->count; i++) {
        const Family *a = families->items[i];
        for (size_t j = 0; j < families->count && a->all.access.inst->op != IR_LOAD; j++) {
            const Family *b = families->items[j];
            Outcome outcome = is_over_budget(judge) ? OUTCOME_TOO_LARGE : OUTCOME_PROVED;
            if (outcome == OUTCOME_PROVED && (j >= i || b->all.access.inst->op == IR_LOAD) &&
                accesses_conflict(a->all.access.inst, b->all.access.inst))
                outcome = compare_families(judge, a, b);
            if (outcome == OUTCOME_TOO_LARGE)
                blame(judge, &a->all.access, &a->all.access);
            if (outcome != OUTCOME_PROVED)
                return outcome;
        }
    }
    return OUTCOME_PROVED;
}

// ---- Verdicts ----------------------------------------------------------------------------------

static void search_for_witness(Judge *judge, Trial *trial)
{
    Verdict *verdict = &judge->verdict;
    trial->ranges = next_question(judge);
    SearchResult result = witness_search(trial, verdict->buffer, NULL, &verdict->witness);
    Iteration suspects[2] = {0};
    if (result == SEARCH_OPEN && collision_suspects(next_question(judge), judge->unresolved[0],
                                                    judge->unresolved[1], suspects))
        result = witness_search(trial, verdict->buffer, suspects, &verdict->witness);

    verdict->cases.count = 0;
    if (result == SEARCH_CLEAN)
        verdict->outcome = OUTCOME_EXHAUSTED;
    else if (result != SEARCH_OPEN)
        verdict->outcome = result == SEARCH_CERTAIN ? OUTCOME_DISPROVED : OUTCOME_SUSPECTED;
}

static Verdict judge_buffer(Independence *proof, Ranges *ranges, const BufferUse *use)
{
    Judge judge = {ranges, .verdict = {.buffer = use->buffer}};
    judge.work_limit = ranges->facts.work + WORK_PER_BUFFER + WORK_PER_ACCESS * use->members.count;
    Families families = find_families(ranges, use);
    judge.verdict.outcome = compare_all(&judge, &families);
    if (judge.verdict.outcome != OUTCOME_PROVED)
        search_for_witness(&judge, &proof->trial);
    ranges->facts.work_limit = 0;
    return judge.verdict;
}

Verdicts independence_judge(Independence *proof, Ranges *ranges)
{
    Verdicts verdicts = {0};
    for (size_t i = 0; i < proof->buffers.count; i++)
        vec_push(&ranges->arena, &verdicts, judge_buffer(proof, ranges, proof->buffers.items[i]));
    independence_forget(proof);
    return verdicts;
}

void independence_forget(Independence *proof)
{
    *proof = (Independence){.trial = proof->trial};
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
