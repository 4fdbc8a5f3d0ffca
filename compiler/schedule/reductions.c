// Spreads a `forall` with reductions over threads, and turns each ACCUMULATE into an update of a
// partial result.
//
// A dispatch numbers its iterations with the first axis fastest, and each thread folds `run` of
// them. On a GPU, neighbouring threads take neighbouring iterations, and many integer bins have one
// copy for the group. A software driver is faster with contiguous runs. Floats have a fixed order.
#include "schedule/bins.h"
#include "schedule/reducer.h"
#include "schedule/runs.h"

enum {
    MODEST_GROUP_THREADS = 64,
    MAX_RUN = 4000, // not a power of two, so that contiguous runs fall into different cache sets
    MAX_SHARED_BIN_WORDS = 1024, // in one kernel
    MAX_COUNTED_STEP = 64,       // times a group's iterations, this fits a word
};

// ---- Targets -----------------------------------------------------------------------------------

// Until a term says that it needs an f64.
static gpuc_type first_partial_type(gpuc_type target)
{
    ScalarType type = (ScalarType)target;
    if (scalar_is_float(type))
        return GPUC_F32;
    return (gpuc_type)scalar_integer(scalar_size(type) == 8 ? 64 : 32, scalar_is_signed(type));
}

static Target *target_of(const Reducer *r, const IrInst *accumulate)
{
    return r->target_of[ir_access_array(accumulate)->position];
}

static void find_targets(Reducer *r)
{
    Shader *s = r->shader;
    const IrValues *parameters = &s->func->body->parameters;
    gpuc_reduction *reductions =
        arena_copy(s->arena, s->desc.reductions, s->desc.reduction_count * sizeof *reductions);
    s->desc.reductions = reductions;
    r->target_of = arena_array(s->arena, Target *, parameters->count);
    vec_reserve(s->arena, &r->targets, s->desc.reduction_count);
    for (size_t k = 0; k < parameters->count; k++) {
        const IrArrayType *array = parameters->items[k]->array;
        if (!array || array->space != SPACE_HOST)
            continue;
        gpuc_reduction *reduction = &reductions[r->targets.count];
        reduction->partial_type = first_partial_type(reduction->type);
        vec_push(s->arena, &r->targets, (Target){.reduction = reduction});
        r->target_of[k] = &vec_last(&r->targets);
    }
    IR_FOR_EACH (inst, s->func->body) {
        if (inst->op == IR_ACCUMULATE && vec_last(&inst->operands)->type == SCALAR_F64)
            target_of(r, inst)->reduction->partial_type = GPUC_F64;
    }
}

// Whether an iteration only adds a small constant to the target, so that one word holds any count.
static bool only_counts(const Reducer *r, const Target *target)
{
    uint64_t step = 0;
    IR_FOR_EACH (inst, r->shader->func->body) {
        if (inst->op != IR_ACCUMULATE || target_of(r, inst) != target)
            continue;
        const IrValue *term = vec_last(&inst->operands);
        if (inst->access.reduction != ARITH_ADD || !term->is_constant ||
            term->constant.u > MAX_COUNTED_STEP)
            return false;
        for (const IrInst *around = inst->parent->owner; around; around = around->parent->owner) {
            if (around->op == IR_LOOP)
                return false;
        }
        step += term->constant.u;
    }
    return step <= MAX_COUNTED_STEP;
}

// Integers give the same result in any order. Only sums can be carried from one word to the next.
static bool can_be_binned(const gpuc_reduction *reduction)
{
    return !scalar_is_float((ScalarType)reduction->type) && reduction->op != GPUC_REDUCE_MUL &&
           (gpuc_partial_words(reduction) == 1 || reduction->op == GPUC_REDUCE_ADD);
}

// Sets the form of each target, and the size of the group.
static void tune(Reducer *r)
{
    const Shader *s = r->shader;
    uint32_t binned_words = 0;
    bool has_many = false, all_many_are_binned = true;
    for (Target *target = r->targets.items; target < r->targets.items + r->targets.count;
         target++) {
        gpuc_reduction *reduction = target->reduction;
        if (reduction->partial_type == GPUC_I64 && only_counts(r, target))
            reduction->partial_type = GPUC_U32;
        if (reduction->count <= FEW_ELEMENTS)
            continue;
        uint32_t words = reduction->count * gpuc_partial_words(reduction);
        target->is_binned = s->tuning.share_results && can_be_binned(reduction) &&
                            binned_words + words <= MAX_SHARED_BIN_WORDS;
        binned_words += target->is_binned ? words : 0;
        has_many = true;
        all_many_are_binned &= target->is_binned;
    }
    if (!all_many_are_binned && s->tuning.share_results)
        return;
    const gpuc_profile *profile = &s->options->profile;
    r->threads = has_many ? s->tuning.bin_threads : s->tuning.fold_threads;
    while (r->threads > profile->max_group_invocations || r->threads > profile->max_group_size[0])
        r->threads /= 2;
}

static ScalarType bin_type(const Target *target)
{
    return target->reduction->partial_type == GPUC_I32 ? SCALAR_I32 : SCALAR_U32;
}

// Every word of an identity that can be binned is the same.
static void start_bins(const Reducer *r, Target *target, uint32_t words)
{
    IrBuilder *b = r->b;
    IrValue *place, *identity = partial_identity(b, target->reduction).at[0];
    target->partials = bins_declare(r->shader, b, bin_type(target), words, target->reduction->name);
    IrInst *visit = bins_begin_visit(r->shader, b, words, &place);
    ir_flat_store(b, target->partials, place, 0, ir_cast(b, bin_type(target), identity));
    bins_end_visit(r->shader, b, visit);
}

static void start_target(Reducer *r, Target *target)
{
    IrBuilder *b = r->b;
    const gpuc_reduction *reduction = target->reduction;
    target->words = gpuc_partial_words(reduction);
    target->record_start = r->record_words;
    uint32_t words = reduction->count * target->words;
    r->record_words += words;
    if (target->is_binned) {
        start_bins(r, target, words);
        return;
    }
    target->partials =
        ir_storage(b, ir_array_of(b->module, SPACE_PRIVATE, SCALAR_U32, words), reduction->name);

    IrValue *element;
    IrInst *loop = reducer_begin_rounds(b, reduction->count, &element);
    IrWords identity = partial_identity(b, reduction);
    slot_store(b, slot_of_partial(b, target, element), identity);
    reducer_end_rounds(b, loop);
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
           next->access.reduction == accumulate->access.reduction &&
           vec_last(&next->operands)->type == SCALAR_F32;
}

static IrInst *first_of_neighbours(IrInst *accumulate)
{
    while (accumulate->previous && accumulate->previous->op == IR_ACCUMULATE)
        accumulate = accumulate->previous;
    return accumulate;
}

// The f32 terms of one round are added in pairs, and the pairs in pairs, before a compensated step.
// Each level costs half a unit in the last place, which is well within what a sum promises.
static void add_neighbours_first(const Reducer *r)
{
    const Shader *s = r->shader;
    for (uint32_t width = s->tuning.fold_width; width > 1; width /= 2) {
        IR_FOR_EACH (inst, s->func->body) {
            if (inst->op != IR_ACCUMULATE || vec_last(&inst->operands)->type != SCALAR_F32 ||
                target_of(r, inst)->reduction->op != GPUC_REDUCE_ADD ||
                target_of(r, inst)->reduction->partial_type != GPUC_F32 || !joins_next(inst))
                continue;
            IrBuilder b = ir_builder_before(s->module, first_of_neighbours(inst), SIDE_DEVICE);
            IrValue **term = &vec_last(&inst->operands);
            *term = ir_binary(&b, IR_ADD, *term, vec_last(&inst->next->operands));
            ir_remove(inst->next);
        }
    }
}

static void lower_accumulate(const Reducer *r, IrInst *accumulate)
{
    IrBuilder b = ir_builder_before(r->shader->module, accumulate, SIDE_DEVICE);
    const Target *target = target_of(r, accumulate);
    IrWords term = partial_of_term(&b, target->reduction, vec_last(&accumulate->operands),
                                   accumulate->access.reduction == ARITH_SUB);
    Slot slot = slot_of_partial(&b, target, ir_access_index(accumulate, 0));
    if (target->is_binned)
        add_to_bin(&b, target, slot.first, term);
    else
        slot_store(&b, slot, partial_combine(&b, target->reduction, slot_load(&b, slot), term));
    ir_remove(accumulate);
}

// ---- The run -----------------------------------------------------------------------------------

// Writes an iteration's number as its offset along each axis.
static void split_number(const Reducer *r, IrValue *number, IrValue **offsets)
{
    const Shader *s = r->shader;
    uint32_t last = s->kernel->axes - 1;
    for (uint32_t k = 0; k < last; k++) {
        offsets[k] = ir_binary(r->b, IR_REM, number, s->header.count[k]);
        number = ir_binary(r->b, IR_DIV, number, s->header.count[k]);
    }
    offsets[last] = number;
}

// Adds as on paper, which is far cheaper than dividing in every round.
static void advance_offsets(const Reducer *r, IrValue **offsets, IrValue *const *steps)
{
    IrBuilder *b = r->b;
    const Shader *s = r->shader;
    IrValue *carry = ir_u32(b, 0);
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        IrValue *sum = ir_binary(b, IR_ADD, ir_binary(b, IR_ADD, offsets[k], steps[k]), carry);
        offsets[k] = sum;
        if (k + 1 == s->kernel->axes)
            break;
        IrValue *fits = ir_binary(b, IR_LT, sum, s->header.count[k]);
        offsets[k] = ir_select(b, fits, sum, ir_binary(b, IR_SUB, sum, s->header.count[k]));
        carry = ir_select(b, fits, ir_u32(b, 0), ir_u32(b, 1));
    }
}

// The numbers of the thread's iterations, as if they all lay along x.
static Run find_run(const Reducer *r)
{
    IrBuilder *b = r->b;
    const Shader *s = r->shader;
    bool contiguous = s->tuning.contiguous;
    uint32_t step = contiguous ? 1 : r->threads;
    IrValue *span = ir_binary_int(b, IR_MUL, s->header.run, step);
    IrValue *start = ir_binary(b, IR_MUL, contiguous ? r->thread : r->group, span);
    if (!contiguous)
        start = ir_binary(b, IR_ADD, start, r->lane);
    IrValue *end = ir_u32(b, 1);
    for (uint32_t k = 0; k < s->kernel->axes; k++)
        end = ir_binary(b, IR_MUL, end, s->header.count[k]);
    return (Run){
        {start}, ir_binary(b, IR_MIN, end, ir_binary(b, IR_ADD, start, span)), step, MAX_RUN};
}

static void run_several_a_round(const Reducer *r, const Jam *jam)
{
    Run run = find_run(r);
    r->shader->desc.max_run = run.max_iterations = run_limit(jam);
    run_write(jam, r->b, &run);
    add_neighbours_first(r);
}

static void run_one_a_round(const Reducer *r, const Jam *jam)
{
    IrBuilder *b = r->b;
    Shader *s = r->shader;
    Run run = find_run(r);
    IrValue *carried[1 + MAX_FORALL_AXES] = {run.start[0]};
    IrValue **number = &carried[0], **offsets = &carried[1];
    IrValue *steps[MAX_FORALL_AXES] = {0};
    split_number(r, run.start[0], offsets);
    split_number(r, ir_u32(b, run.step), steps);

    s->run_loop = ir_begin_loop(b, carried, 1 + s->kernel->axes);
    s->run_loop->max_trips = s->desc.max_run = MAX_RUN;
    ir_loop_while(b, s->run_loop, ir_binary(b, IR_LT, *number, run.end));
    IrValue *variables[MAX_FORALL_AXES];
    for (uint32_t k = 0; k < s->kernel->axes; k++)
        variables[k] = ir_binary(b, IR_ADD, s->header.first[k], ir_cast(b, SCALAR_I32, offsets[k]));
    ir_clone_into(b, jam->iteration, variables);
    *number = ir_binary_int(b, IR_ADD, *number, run.step);
    advance_offsets(r, offsets, steps);
    ir_end_loop(b, s->run_loop, ir_bool(b->module, true), carried);
}

void shader_lower_reductions(Shader *s)
{
    Reducer r = {.shader = s, .threads = MODEST_GROUP_THREADS};
    find_targets(&r);
    if (s->is_heavy)
        tune(&r);
    for (size_t k = 0; k < MAX_FORALL_AXES; k++)
        s->desc.group_size[k] = k == 0 ? r.threads : 1;
    Jam jam = jam_take_iteration(s);
    IrBuilder b = shader_start(s);
    b.span = s->kernel->span;
    r.b = &b;
    r.records = shader_add_words(s, "partial_records");
    vec_push(s->arena, &s->buffers, r.records);
    r.group = ir_as_unsigned(&b, ir_thread(&b, THREAD_BLOCK_IDX, 0));
    r.lane = ir_as_unsigned(&b, ir_thread(&b, THREAD_THREAD_IDX, 0));
    r.thread = reducer_scale_add(&b, r.group, r.threads, r.lane);

    for (size_t k = 0; k < r.targets.count; k++)
        start_target(&r, &r.targets.items[k]);
    if (s->is_heavy && s->kernel->axes == 1 && run_limit(&jam) > 1)
        run_several_a_round(&r, &jam);
    else
        run_one_a_round(&r, &jam);
    reducer_write_records(&r);
    IR_FOR_EACH (inst, s->func->body) {
        if (inst->op == IR_ACCUMULATE)
            lower_accumulate(&r, inst);
    }
}
