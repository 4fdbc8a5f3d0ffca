// Spreads a `forall` with reductions over threads, and turns each ACCUMULATE into an update of a
// partial result.
//
// A dispatch numbers its iterations with the first axis fastest, and each thread folds `run` of
// them. On a GPU, neighbouring threads take neighbouring iterations, and many integer bins have one
// copy for the group. A software driver is faster with contiguous runs. Floats have a fixed order.
#include "schedule/reducer.h"

// ---- Targets -----------------------------------------------------------------------------------

static Target *target_of(const Reducer *r, const IrInst *accumulate)
{
    return r->target_of[ir_access_array(accumulate)->position];
}

static void find_targets(Reducer *r)
{
    Shader *s = r->shader;
    const IrValues *parameters = &s->func->body->parameters;
    gpuc_reduction *reductions =
        arena_copy(s->kept, s->desc.reductions, s->desc.reduction_count * sizeof *reductions);
    s->desc.reductions = reductions;
    r->target_of = arena_array(s->arena, Target *, parameters->count);
    vec_reserve(s->arena, &r->targets, s->desc.reduction_count);
    for (size_t k = 0; k < parameters->count; k++) {
        const IrArrayType *array = parameters->items[k]->array;
        if (!array || array->space != SPACE_HOST)
            continue;
        gpuc_reduction *reduction = &reductions[r->targets.count];
        ReductionSchedule schedule = r->mapper->schedule->reductions.items[r->targets.count];
        reduction->partial_type = schedule.partial_type;
        vec_push(s->arena, &r->targets, (Target){reduction, .schedule = schedule});
        r->target_of[k] = &vec_last(&r->targets);
    }
}

static ScalarType bin_type(const Target *target)
{
    return target->reduction->partial_type == GPUC_I32 ? SCALAR_I32 : SCALAR_U32;
}

static void start_target(Reducer *r, Target *target)
{
    IrBuilder *b = r->b;
    const gpuc_reduction *reduction = target->reduction;
    target->words = gpuc_partial_words(reduction);
    target->record_start = r->record_words;
    uint32_t words = reduction->count * target->words;
    r->record_words += words;
    IrWords identity = partial_identity(b, reduction);
    if (target->schedule.is_binned) {
        // Every word of an identity that can be binned is the same.
        target->partials = bins_declare(r->mapper, ir_cast(b, bin_type(target), identity.at[0]),
                                        words, reduction->name);
        return;
    }
    const IrArrayType *type =
        reduction->partial_type == GPUC_F64
            ? ir_array_of(b->module, SPACE_PRIVATE, SCALAR_F64, reduction->count)
            : ir_array_of(b->module, SPACE_PRIVATE, SCALAR_U32, words);
    target->partials = ir_storage(b, type, reduction->name);

    IrValue *element;
    IrInst *loop = reducer_begin_count(b, reduction->count, &element);
    slot_store(b, slot_of_partial(b, target, element), identity);
    reducer_end_count(b, loop);
}

static void add_to_bin(IrBuilder *b, const Target *target, IrValue *place, IrWords term)
{
    static const AtomicOp OPS[] = {
        [GPUC_REDUCE_ADD] = ATOMIC_ADD, [GPUC_REDUCE_MIN] = ATOMIC_MIN,
        [GPUC_REDUCE_MAX] = ATOMIC_MAX, [GPUC_REDUCE_AND] = ATOMIC_AND,
        [GPUC_REDUCE_OR] = ATOMIC_OR,   [GPUC_REDUCE_XOR] = ATOMIC_XOR,
    };
    IrValue *low = ir_cast(b, bin_type(target), term.at[0]);
    IrValue *held = bins_update(b, target->partials, place, OPS[target->reduction->op], low);
    if (term.count == 1)
        return;
    IrValue *carries = ir_binary(b, IR_LT, ir_binary(b, IR_ADD, held, low), low);
    IrValue *high = ir_select(b, carries, ir_binary_int(b, IR_ADD, term.at[1], 1), term.at[1]);
    IrInst *matters = ir_begin_if(b, ir_binary_int(b, IR_NE, high, 0));
    bins_update(b, target->partials, ir_binary_int(b, IR_ADD, place, 1), ATOMIC_ADD, high);
    ir_end_if(b, matters);
}

static bool joins_next(const IrInst *accumulate)
{
    const IrInst *next = accumulate->next;
    return next->op == IR_ACCUMULATE && ir_access_array(next) == ir_access_array(accumulate) &&
           ir_access_index(next, 0) == ir_access_index(accumulate, 0) &&
           next->access.reduction == accumulate->access.reduction;
}

static IrInst *first_of_neighbours(IrInst *accumulate)
{
    while (accumulate->previous && accumulate->previous->op == IR_ACCUMULATE)
        accumulate = accumulate->previous;
    return accumulate;
}

static Addend *addend_at(Reducer *r, IrBuilder *b, const IrInst *accumulate)
{
    Arena *arena = r->shader->arena;
    void **slot = map_slot(arena, &r->addends, (const void *)&accumulate, sizeof(void *));
    if (!*slot) {
        ScalarType type = (ScalarType)target_of(r, accumulate)->reduction->partial_type;
        Addend term = {.value = ir_cast(b, type, vec_last(&accumulate->operands))};
        *slot = arena_copy(arena, &term, sizeof term);
    }
    return *slot;
}

// A product has an exponent of its own, and integers are quick enough in any order.
static bool folds_in_pairs(const gpuc_reduction *reduction)
{
    return scalar_is_float((ScalarType)reduction->type) && reduction->op != GPUC_REDUCE_MUL;
}

// The terms of one pass are folded in pairs, and the pairs in pairs, so that few wait for the
// partial result. In a sum each level costs half a unit in the last place, which is well within the
// promise.
static void fold_neighbours_first(Reducer *r)
{
    const Shader *s = r->shader;
    for (uint32_t width = r->mapper->schedule->sum_tree; width > 1; width /= 2) {
        IR_FOR_EACH (inst, s->func->body) {
            if (inst->op != IR_ACCUMULATE || !folds_in_pairs(target_of(r, inst)->reduction) ||
                !joins_next(inst))
                continue;
            IrBuilder b = ir_builder_before(s->module, first_of_neighbours(inst), SIDE_DEVICE);
            Addend *both = addend_at(r, &b, inst);
            const Addend *left = arena_copy(s->arena, both, sizeof *both);
            const Addend *right = addend_at(r, &b, inst->next);
            IrOp op = partial_combining_op(target_of(r, inst)->reduction);
            *both = (Addend){ir_binary(&b, op, left->value, right->value), left, right};
            ir_remove(inst->next);
        }
    }
}

// Whether it is all that a branch does, and adds an integer to a single total.
static bool is_guarded_count(const Reducer *r, const IrInst *inst)
{
    const IrInst *branch = inst->parent->owner;
    if (inst->op != IR_ACCUMULATE || !branch || branch->op != IR_IF || branch->results.count > 0)
        return false;
    const gpuc_reduction *total = target_of(r, inst)->reduction;
    return branch->regions[IR_THEN]->first == inst && inst->next->op == IR_YIELD &&
           branch->regions[IR_ELSE]->first->op == IR_YIELD &&
           ir_is_integer(ir_access_index(inst, 0), 0) && total->count == 1 &&
           total->op == GPUC_REDUCE_ADD && scalar_is_integer((ScalarType)total->type);
}

// `if c: n += 1` adds a choice of 1 and 0, so that the total waits for no branch or blend.
static void count_without_branches(Reducer *r)
{
    const Shader *s = r->shader;
    for (IrInst *inst = s->func->body->first; inst; inst = ir_next(s->func->body, inst)) {
        if (!is_guarded_count(r, inst))
            continue;
        IrInst *branch = inst->parent->owner;
        IrBuilder b = ir_builder_before(s->module, branch, SIDE_DEVICE);
        IrValue **term = &vec_last(&inst->operands);
        *term = ir_select(&b, ir_operand(branch, 0), *term, ir_integer_like(&b, *term, 0));
        ir_move(&b, inst);
        ir_remove(branch);
    }
}

static void lower_accumulate(Reducer *r, IrInst *accumulate)
{
    IrBuilder b = ir_builder_before(r->shader->module, accumulate, SIDE_DEVICE);
    const Target *target = target_of(r, accumulate);
    bool negated = accumulate->access.reduction == ARITH_SUB;
    Slot slot = slot_of_partial(&b, target, ir_access_index(accumulate, 0));
    if (partial_is_compensated(target->reduction)) {
        const Addend *addend = addend_at(r, &b, accumulate);
        slot_store(&b, slot, partial_add(&b, slot_load(&b, slot), addend, negated));
    } else {
        IrValue *value = folds_in_pairs(target->reduction) ? addend_at(r, &b, accumulate)->value
                                                           : vec_last(&accumulate->operands);
        IrWords term = partial_of_term(&b, target->reduction, value, negated);
        if (target->schedule.is_binned)
            add_to_bin(&b, target, slot.first, term);
        else
            slot_store(&b, slot, partial_combine(&b, target->reduction, slot_load(&b, slot), term));
    }
    ir_remove(accumulate);
}

// ---- The run -----------------------------------------------------------------------------------

// The numbers of the thread's iterations, as if they all lay along x.
static Run find_run(const Reducer *r)
{
    IrBuilder *b = r->b;
    const Shader *s = r->shader;
    bool contiguous = !r->mapper->schedule->is_interleaved;
    uint32_t step = contiguous ? 1 : r->threads;
    IrValue *span = ir_binary_int(b, IR_MUL, s->header.run, step);
    IrValue *start = ir_binary(b, IR_MUL, contiguous ? r->thread : r->group, span);
    if (!contiguous)
        start = ir_binary(b, IR_ADD, start, r->lane);
    IrValue *end = ir_u32(b, 1);
    for (uint32_t k = 0; k < s->kernel->axes; k++)
        end = ir_binary(b, IR_MUL, end, s->header.count[k]);
    return (Run){{start}, ir_binary(b, IR_MIN, end, ir_binary(b, IR_ADD, start, span)), step};
}

void map_reductions(const Mapper *m)
{
    Shader *s = m->shader;
    IrBuilder *b = m->b;
    Reducer r = {m, s, b, .threads = m->schedule->group[0]};
    find_targets(&r);
    r.records = shader_add_words(s, "partial_records");
    vec_push(s->arena, &s->buffers, r.records);
    r.group = ir_as_unsigned(b, ir_thread(b, THREAD_BLOCK_IDX, 0));
    r.lane = ir_as_unsigned(b, ir_thread(b, THREAD_THREAD_IDX, 0));
    if (m->schedule->mapping == MAPPING_TEAMS)
        r.lane = team_place(m->schedule, b).thread;
    r.thread = reducer_scale_add(b, r.group, r.threads, r.lane);

    for (size_t k = 0; k < r.targets.count; k++)
        start_target(&r, &r.targets.items[k]);
    s->desc.max_run = m->schedule->tile[0];
    Run run = find_run(&r);
    if (m->schedule->mapping == MAPPING_GANGS)
        map_gang(m);
    else if (m->schedule->mapping == MAPPING_TEAMS)
        map_teams(m);
    else if (m->schedule->mapping == MAPPING_RUNS)
        run_write(m, &run);
    else
        run_write_flat(m, &run);
    count_without_branches(&r);
    fold_neighbours_first(&r);
    reducer_write_records(&r);
    IR_FOR_EACH (inst, s->func->body) {
        if (inst->op == IR_ACCUMULATE)
            lower_accumulate(&r, inst);
    }
}
