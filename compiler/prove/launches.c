// Judges a `gpu fn` for each of its launches.
//
// Launches with the same constants have one shape, and share a proof. A kernel with very many
// shapes gets fewer of their constants, and then none, which keeps the time linear: the host tests
// the rest. No device's warp size is known, so a kernel that asks about warps is judged for each.
#include "ir/build.h"
#include "prove/checks.h"

enum {
    SHAPES_PER_DETAIL = 12,
    USUAL_WARP_SIZE = 32,
    WORK_PER_KERNEL = 8000000, // as Facts counts it
    FUEL_PER_SHAPE = 8 * FUEL_TO_EXHAUST,
    FUEL_PER_KERNEL = 2 * FUEL_PER_SHAPE,
};

// Which constants of a launch its shape keeps.
typedef enum {
    DETAIL_ALL,
    DETAIL_BLOCK, // the block's size, and the axes along which there is one block
    DETAIL_NONE,
} Detail;

typedef struct {
    LaunchShape shape;
    Verdicts verdicts;
    unsigned taken_as_one; // a bit for each of the shape's sizes that the launch may have otherwise
} Judgement;

typedef struct {
    IrModule *module;
    Diagnostics *diags;
    Arena arena;
    Ranges ranges;
    Independence proof;
    IrRegion sizes; // its parameters name a grid and a block that are not constant
    IrValue *one;
} LaunchProver;

typedef struct {
    LaunchProver *prover;
    IrKernel *kernel;
    ThreadSurvey survey;
    Map judgements; // by the operands of the shape
    uint64_t work_limit;
    int64_t fuel_used;

    // Of the shape being judged:
    bool is_tested;
    int64_t fuel;
    Verdicts verdicts; // for one warp size
} KernelProver;

// ---- One shape ---------------------------------------------------------------------------------

static void visit(void *context, Ranges *ranges, IrInst *inst)
{
    KernelProver *k = context;
    Independence *proof = &k->prover->proof;
    independence_note(proof, ranges, inst);
    if (inst != k->kernel->func->body->last)
        return;
    k->verdicts = independence_judge(proof, ranges);
    proof->trial.ranges = ranges;
    for (size_t i = 0; i < k->verdicts.count; i++) {
        Verdict *verdict = &k->verdicts.items[i];
        threads_settle((ThreadSearch){&proof->trial, &k->survey, .fuel = &k->fuel}, verdict,
                       k->is_tested && !k->kernel->promised);
        verdict->warp_size = ranges->shape->warp_size;
    }
}

// Whether other warp sizes can change what is reported: they cannot take a warning back.
static bool is_still_open(const KernelProver *k, const Verdicts *verdicts)
{
    bool warns = false;
    for (size_t i = 0; i < verdicts->count; i++) {
        const Verdict *verdict = &verdicts->items[i];
        if (verdict_is_refusal(verdict) || (verdict->hazards.count > 0 && !k->kernel->promised))
            return true;
        warns |= !verdict_is_proof(verdict);
    }
    return !warns && !k->kernel->promised;
}

static Verdicts judge_shape(KernelProver *k, LaunchShape shape)
{
    LaunchProver *p = k->prover;
    k->fuel = FUEL_PER_SHAPE;
    shape.warp_size = USUAL_WARP_SIZE;
    ranges_walk_launch(&p->ranges, &shape, visit, k);
    Verdicts all = k->verdicts;
    for (uint32_t size = MAX_WARP_SIZE; size > 0 && k->survey.asks_about_warps; size /= 2) {
        if (size == USUAL_WARP_SIZE)
            continue;
        if (!is_still_open(k, &all))
            break;
        shape.warp_size = size;
        ranges_walk_launch(&p->ranges, &shape, visit, k);
        warp_sizes_merge(&p->ranges, &all, &k->verdicts);
    }
    k->fuel_used += FUEL_PER_SHAPE - k->fuel;
    return all;
}

static bool is_undecided(const Verdicts *verdicts)
{
    for (size_t i = 0; i < verdicts->count; i++) {
        if (!verdict_is_proof(&verdicts->items[i]))
            return true;
    }
    return false;
}

// Threads that differ along an axis that the kernel never asks about do the same work twice. Hardly
// any launch has them, so a doubt about them alone is no reason to warn before one does.
static Judgement judge_narrowly_if_need_be(KernelProver *k, LaunchShape shape)
{
    Judgement wide = {shape, judge_shape(k, shape), 0}, narrow = {.shape = {.kernel = k->kernel}};
    if (k->kernel->promised || !is_undecided(&wide.verdicts))
        return wide;
    for (size_t i = 0; i < wide.verdicts.count; i++) {
        if (verdict_is_refusal(&wide.verdicts.items[i]))
            return wide;
    }
    for (size_t i = 0; i < shape.operands.count; i++) {
        IrValue *operand = shape.operands.items[i];
        size_t axis = (i + MAX_FORALL_AXES) % LAUNCH_ARGUMENTS;
        if (i < LAUNCH_ARGUMENTS && !operand->is_constant && !(k->survey.named >> axis & 1) &&
            !(i == LAUNCH_BLOCK && k->survey.asks_about_warps)) {
            narrow.taken_as_one |= 1U << i;
            operand = k->prover->one;
        }
        vec_push(&k->prover->arena, &narrow.shape.operands, operand);
    }
    if (narrow.taken_as_one == 0)
        return wide;
    narrow.verdicts = judge_shape(k, narrow.shape);
    return is_undecided(&narrow.verdicts) ? wide : narrow;
}

static int gravity(const Verdict *verdict)
{
    return verdict_is_refusal(verdict)  ? 3
           : !verdict_is_proof(verdict) ? 2
                                        : verdict->hazards.count > 0;
}

// A buffer has a verdict for each rivalry, and gets one diagnostic.
static void report(KernelProver *k, const IrInst *launch, const Verdicts *verdicts)
{
    for (size_t i = 0; i < verdicts->count; i++) {
        const Verdict *verdict = &verdicts->items[i];
        if (i + 1 < verdicts->count && verdict[1].array == verdict->array) {
            verdict += gravity(&verdict[1]) > gravity(verdict);
            i++;
        }
        thread_races_report(k->prover->diags, &k->survey, k->kernel, launch, verdict);
    }
}

// ---- Launches ----------------------------------------------------------------------------------

// No proof depends on a float.
static bool keeps(Detail detail, size_t position, const IrValue *operand)
{
    if (!operand->is_constant || scalar_is_float(operand->type) || detail == DETAIL_NONE)
        return false;
    return detail == DETAIL_ALL ||
           (position < LAUNCH_ARGUMENTS && (position >= LAUNCH_BLOCK || operand->constant.i == 1));
}

// `launch` may be null for DETAIL_NONE.
static LaunchShape shape_of(const KernelProver *k, const IrInst *launch, Detail detail)
{
    LaunchProver *p = k->prover;
    const IrValues *parameters = &k->kernel->func->body->parameters;
    LaunchShape shape = {.kernel = k->kernel};
    for (size_t i = 0; i < LAUNCH_ARGUMENTS + parameters->count; i++) {
        IrValue *name = i < LAUNCH_ARGUMENTS ? p->sizes.parameters.items[i]
                                             : parameters->items[i - LAUNCH_ARGUMENTS];
        bool is_kept = launch && keeps(detail, i, ir_operand(launch, i));
        vec_push(&p->arena, &shape.operands, is_kept ? ir_operand(launch, i) : name);
    }
    return shape;
}

static bool can_afford(const KernelProver *k, Detail detail)
{
    bool is_spent = k->prover->ranges.facts.work > k->work_limit || k->fuel_used > FUEL_PER_KERNEL;
    return detail == DETAIL_NONE ||
           (!is_spent && k->judgements.count < SHAPES_PER_DETAIL * ((size_t)detail + 1));
}

static const Judgement *judge_launch(KernelProver *k, const IrInst *launch)
{
    Arena *arena = &k->prover->arena;
    for (Detail detail = DETAIL_ALL;; detail++) {
        LaunchShape shape = shape_of(k, launch, detail);
        const void *key = (const void *)shape.operands.items;
        size_t key_size = shape.operands.count * sizeof(IrValue *);
        Judgement *judgement = map_get(&k->judgements, key, key_size);
        if (!judgement && can_afford(k, detail)) {
            judgement = map_entry(arena, &k->judgements, key, key_size, sizeof *judgement);
            *judgement = judge_narrowly_if_need_be(k, shape);
            report(k, launch, &judgement->verdicts);
            if (!k->kernel->promised && !is_undecided(&judgement->verdicts))
                guarantees_add(k->prover->module, &k->prover->ranges.facts, k->kernel,
                               &judgement->shape, &judgement->verdicts);
        }
        if (judgement)
            return judgement;
    }
}

// The runtime refuses the others, or they run nothing.
static bool can_run(const IrInst *launch)
{
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++) {
        Wide threads = 1;
        for (size_t i = axis; i < LAUNCH_ARGUMENTS; i += MAX_FORALL_AXES) {
            const IrValue *size = ir_operand(launch, i);
            if (size->is_constant && size->constant.i < 1)
                return false;
            threads *= size->is_constant ? size->constant.i : 1;
        }
        if (threads > (Wide)INT32_MAX + 1)
            return false;
    }
    return true;
}

static void check_kernel(LaunchProver *p, IrKernel *kernel, const Launches *launches)
{
    KernelProver k = {p, kernel, survey_kernel(&p->arena, kernel),
                      .work_limit = p->ranges.facts.work + WORK_PER_KERNEL, .is_tested = true};
    p->proof.survey = &k.survey;
    for (size_t i = 0; i < launches->count && p->diags->error_count < MAX_REFUSALS; i++) {
        IrInst *launch = launches->items[i];
        if (!can_run(launch))
            continue;
        const Judgement *judgement = judge_launch(&k, launch);
        for (size_t v = 0; v < judgement->verdicts.count && !kernel->promised; v++) {
            const Verdict *verdict = &judgement->verdicts.items[v];
            if (verdict->hazards.count > 0)
                size_checks_insert(p->module, &p->ranges.facts, launch, &judgement->shape, verdict);
        }
        if (judgement->taken_as_one)
            size_checks_warn(p->module, launch, judgement->taken_as_one);
    }
    k.is_tested = false;
    if (k.judgements.count == 0)
        judge_launch(&k, NULL);
    p->proof.survey = NULL;
}

static void name_sizes(LaunchProver *p)
{
    for (size_t i = 0; i < LAUNCH_ARGUMENTS; i++)
        ir_add_parameter(p->module, &p->sizes, SCALAR_I64, NULL)->name = launch_size_name(i);
    p->one = ir_integer(p->module, SCALAR_I64, 1);
}

// The proof takes it for granted that every thread of a block reaches each barrier.
void launches_check(IrModule *module, Diagnostics *diags, const Launches *launches)
{
    LaunchProver p = {module, diags, .arena = arena_scratch(module->arena)};
    p.proof.trial = (Trial){.arena = &p.arena, .module = module};
    Arena scratch = arena_scratch(&p.arena);
    for (size_t i = 0; i < module->kernels.count && diags->error_count < MAX_REFUSALS; i++) {
        IrKernel *kernel = module->kernels.items[i];
        if (!kernel->func)
            continue;
        if (p.sizes.parameters.count == 0) {
            name_sizes(&p);
            ranges_open(&p.ranges, module);
        }
        // The library's are taken on trust, as its promised loops are.
        if (!kernel->in_library && barriers_check(&scratch, diags, kernel)) {
            folds_check(&scratch, diags, &p.proof.trial, kernel);
            check_kernel(&p, kernel, &launches[kernel->id]);
        }
        arena_clear(&scratch);
    }
    ranges_close(&p.ranges);
    arena_destroy(&scratch);
    arena_destroy(&p.arena);
}
