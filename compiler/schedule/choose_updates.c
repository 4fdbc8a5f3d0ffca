// Chooses where to keep what many iterations update: atomic arrays, and the targets of reductions.
#include "analysis/cost.h"
#include "schedule/scheduler.h"

enum {
    // In one kernel.
    MAX_BINNED_WORDS = 1024,
    UNSEEN_BINS = 1024,
    FEW_ELEMENTS = 8, // a target of more is too large for registers
    MODEST_GROUP_THREADS = 64,
    MAX_COUNTED_STEP = 64, // times a group's iterations, this fits a word
};

// ---- Atomic arrays -----------------------------------------------------------------------------

// Zero unless it is a constant.
static uint64_t array_length(const IrInst *access)
{
    uint64_t length = 1;
    for (uint32_t k = 0; k < access->access.axes; k++)
        length *=
            ir_access_size(access, k)->is_constant ? ir_access_size(access, k)->constant.u : 0;
    return length;
}

static bool is_privatisable(const Scheduler *c, size_t number, PrivatisedBuffer *found)
{
    const Shader *s = c->shader;
    const IrValue *buffer = s->buffers.items[number];
    *found = (PrivatisedBuffer){0};
    IR_FOR_EACH (inst, s->func->body) {
        // No atomic result is used, so a load is only there for its check.
        if (!ir_values_hold(&inst->operands, buffer) || ir_is_atomic_load(inst))
            continue;
        if (inst->op != IR_ATOMIC || scalar_is_float(ir_result(inst)->type) ||
            scalar_bits(ir_result(inst)->type) != 32)
            return false;
        AtomicOp op = inst->access.atomic == ATOMIC_SUB ? ATOMIC_ADD : inst->access.atomic;
        if (!atomic_is_arithmetic(op) || (found->count > 0 && op != found->op))
            return false;
        uint64_t length = array_length(inst);
        *found = (PrivatisedBuffer){buffer->position, (uint32_t)length, op, length == 0};
        if (length == 0)
            found->count = c->launch && c->launch->buffers
                               ? (uint32_t)gpuc_buffer_count(c->launch->buffers[number])
                               : UNSEEN_BINS;
    }
    return found->count > 0 && buffer->array->field_count == 1;
}

// Iterations that learn from an atomic operation may be watching each other's progress.
static bool uses_an_atomic_result(const IrRegion *body)
{
    IR_FOR_EACH (inst, body) {
        for (size_t k = 0; k < inst->operands.count; k++) {
            if (ir_defined_by(ir_operand(inst, k), IR_ATOMIC))
                return true;
        }
    }
    return false;
}

uint64_t scheduler_find_privatisable(const Scheduler *c)
{
    const Shader *s = c->shader;
    uint64_t words = 0, most = c->schedule->gathers_by_group && c->schedule->gang.lanes == 0
                                   ? s->options->profile.max_shared_bytes / sizeof(uint32_t)
                                   : c->tuning.private_words;
    if (uses_an_atomic_result(s->func->body))
        return 0;
    for (size_t k = 0; k < s->buffers.count; k++) {
        PrivatisedBuffer found;
        if (is_privatisable(c, k, &found) && words + found.count <= most) {
            words += found.count;
            vec_push(s->kept, &c->schedule->privatised, found);
        }
    }
    return words;
}

// ---- Reductions --------------------------------------------------------------------------------

// What one iteration folds into a target.
typedef struct {
    bool has_f64;
    uint64_t count; // the most that it adds, if it only adds constants; else COST_LIMIT or more
} Terms;

static uint64_t most_added(const IrInst *accumulate)
{
    const IrValue *term = vec_last(&accumulate->operands);
    uint64_t most = accumulate->access.reduction == ARITH_ADD && term->is_constant
                        ? term->constant.u
                        : COST_LIMIT;
    for (const IrInst *around = accumulate->parent->owner; around; around = around->parent->owner) {
        if (around->op == IR_LOOP)
            most = cost_product(most, around->max_trips > 0 ? around->max_trips : COST_LIMIT);
    }
    return cost_product(most, 1);
}

// One for each of the function's parameters.
static const Terms *find_terms(const Shader *s)
{
    Terms *terms = arena_array(s->arena, Terms, s->func->body->parameters.count);
    IR_FOR_EACH (inst, s->func->body) {
        if (inst->op == IR_ACCUMULATE) {
            Terms *of_target = &terms[ir_access_array(inst)->position];
            of_target->has_f64 |= vec_last(&inst->operands)->type == SCALAR_F64;
            of_target->count += most_added(inst);
        }
    }
    return terms;
}

// One word holds any count that a group can reach by small steps.
static gpuc_type choose_partial_type(const Scheduler *c, ScalarType target, Terms terms)
{
    if (scalar_is_float(target))
        return terms.has_f64 ? GPUC_F64 : GPUC_F32;
    if (target == SCALAR_I64 && c->schedule->is_tuned && terms.count <= MAX_COUNTED_STEP)
        return GPUC_U32;
    return (gpuc_type)scalar_integer(scalar_size(target) == 8 ? 64 : 32, scalar_is_signed(target));
}

// Integers give the same result in any order. Only sums can be carried from one word to the next.
static bool can_be_binned(const gpuc_reduction *reduction)
{
    return !scalar_is_float((ScalarType)reduction->type) && reduction->op != GPUC_REDUCE_MUL &&
           (gpuc_partial_words(reduction) == 1 || reduction->op == GPUC_REDUCE_ADD);
}

// Bins and many threads go together, except that on a GPU every thread's own copy of a large target
// would take too much memory.
static void tune_reductions(const Scheduler *c)
{
    const Shader *s = c->shader;
    const gpuc_profile *profile = &s->options->profile;
    Schedule *schedule = c->schedule;
    uint32_t binned_words = 0;
    bool has_many = false, all_many_are_binned = true;
    for (uint32_t k = 0; k < s->desc.reduction_count; k++) {
        ReductionSchedule *choice = &schedule->reductions.items[k];
        gpuc_reduction target = s->desc.reductions[k];
        target.partial_type = choice->partial_type;
        if (target.count <= FEW_ELEMENTS)
            continue;
        uint32_t words = target.count * gpuc_partial_words(&target);
        choice->is_binned = schedule->gathers_by_group && can_be_binned(&target) &&
                            binned_words + words <= MAX_BINNED_WORDS;
        binned_words += choice->is_binned ? words : 0;
        has_many = true;
        all_many_are_binned &= choice->is_binned;
    }
    uint32_t *threads = &schedule->group[0];
    if (schedule->mapping != MAPPING_TEAMS && (all_many_are_binned || !schedule->gathers_by_group))
        *threads = has_many ? c->tuning.bin_threads : c->tuning.fold_threads;
    while (*threads > profile->max_group_invocations || *threads > profile->max_group_size[0])
        *threads /= 2;

    // Only on a known device, and where its reported size divides the group. That is for speed: the
    // shuffles are those of the language's warps, which are right on any device.
    bool has_shuffles = schedule->gathers_by_group &&
                        (profile->features & GPUC_FEATURE_SUBGROUP_SHUFFLE) &&
                        profile->subgroup_size > 0 && *threads % profile->subgroup_size == 0;
    for (uint32_t k = 0; k < s->desc.reduction_count; k++)
        schedule->reductions.items[k].by_subgroups =
            has_shuffles && s->desc.reductions[k].count <= FEW_ELEMENTS;
}

void scheduler_choose_reductions(const Scheduler *c)
{
    const Shader *s = c->shader;
    const IrValues *parameters = &s->func->body->parameters;
    const Terms *terms = find_terms(s);
    for (size_t k = 0; k < parameters->count; k++) {
        const IrArrayType *array = parameters->items[k]->array;
        if (array && array->space == SPACE_HOST)
            vec_push(s->kept, &c->schedule->reductions,
                     (ReductionSchedule){
                         .partial_type = choose_partial_type(c, array->fields[0].type, terms[k])});
    }
    if (c->schedule->mapping != MAPPING_TEAMS)
        c->schedule->group[0] = MODEST_GROUP_THREADS;
    if (c->schedule->is_tuned)
        tune_reductions(c);
}
