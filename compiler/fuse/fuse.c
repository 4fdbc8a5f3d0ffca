// Finds chains of launches that can run as one.
//
// A chain's earlier launches move down to its last. The host code between them stays where it is if
// it has nothing to do with them, and otherwise, like the reading of a reduction's result, moves
// down too. Whatever can do neither ends the chain.
#include "fuse/fuse.h"

#include "fuse/fusion.h"

enum {
    MAX_DEFERRED = 64
};

typedef struct {
    IrInsts launches;
    Footprint footprint;
    const IrInst *speaker;  // the first launch that can fault, by rank
    IrInsts deferred;       // what must run after the chain
    size_t deferred_inside; // how many of those lie before its last launch
    IrValues handles;       // that the launches use
    IrValues pending;       // values and handles that are not ready until `deferred` has run
    bool defers_a_fault;    // so nothing else that can fault may join or pass
} LaunchChain;

typedef struct {
    IrModule *module;
    Arena arena;
    Numbering numbering;
    Map excluded; // the paths to a fault that a region has already turned down
    bool fused;   // anything in this function
} Fuser;

bool fusion_may_pass(IrOp op)
{
    return ir_op_effect(op) == EFFECT_NONE || op == IR_STORAGE || op == IR_LOAD || op == IR_STORE ||
           op == IR_ALLOCATE || op == IR_FREE || op == IR_SWAP || op == IR_UPLOAD ||
           op == IR_APPEND;
}

// ---- Host code between launches ----------------------------------------------------------------

static bool uses_any(const IrInst *inst, const IrValues *values)
{
    for (size_t i = 0; i < inst->operands.count; i++) {
        if (ir_values_hold(values, ir_operand(inst, i)))
            return true;
    }
    return false;
}

static bool is_unrelated(const LaunchChain *chain, const IrInst *inst)
{
    bool allowed = fusion_may_pass(inst->op) || inst->op == IR_IF || inst->op == IR_FAULT ||
                   inst->op == IR_YIELD;
    if (!allowed || uses_any(inst, &chain->handles) || uses_any(inst, &chain->pending))
        return false;
    for (size_t i = 0; i < inst->region_count; i++) {
        for (const IrInst *inner = inst->regions[i]->first; inner; inner = inner->next) {
            if (!is_unrelated(chain, inner))
                return false;
        }
    }
    return true;
}

// Each launch repeats the checks of its range and captures. One that `region` has made cannot fail.
static bool may_fault(Fuser *f, const IrRegion *region, const IrInst *inst, Number path)
{
    if (inst->op == IR_FAULT) {
        const uintptr_t key[] = {(uintptr_t)region, path};
        void **slot = map_slot(&f->arena, &f->excluded, key, sizeof key);
        bool is_new = !*slot;
        *slot = f;
        return is_new;
    }
    bool faults = inst->op == IR_UPLOAD || ir_live_checks(inst);
    for (uint32_t arm = 0; inst->op == IR_IF && arm < inst->region_count; arm++) {
        Number taken = numbering_key(&f->numbering, KEY_PATH, path, arm,
                                     numbering_of(&f->numbering, ir_operand(inst, 0)));
        for (const IrInst *inner = inst->regions[arm]->first; inner; inner = inner->next)
            faults |= may_fault(f, region, inner, taken);
    }
    return faults;
}

static void hold(Fuser *f, IrValues *held, const IrValues *values, bool only_handles)
{
    for (size_t i = 0; i < values->count; i++) {
        if ((values->items[i]->array || !only_handles) && !ir_values_hold(held, values->items[i]))
            vec_push(&f->arena, held, values->items[i]);
    }
}

// Such as the test that the result of `sum()` fits its type.
static bool only_checks(const IrInst *inst)
{
    if (inst->op != IR_IF || inst->regions[IR_ELSE]->first->op != IR_YIELD)
        return false;
    const IrInst *inner = inst->regions[IR_THEN]->first;
    while (inner->op == IR_APPEND)
        inner = inner->next;
    return inner->op == IR_FAULT;
}

static bool defer(Fuser *f, LaunchChain *chain, IrInst *inst)
{
    bool movable = ir_op_effect(inst->op) == EFFECT_NONE || inst->op == IR_LOAD ||
                   inst->op == IR_FREE || inst->op == IR_SWAP || only_checks(inst);
    if (!movable || ir_live_checks(inst) || chain->deferred.count == MAX_DEFERRED)
        return false;
    vec_push(&f->arena, &chain->deferred, inst);
    hold(f, &chain->pending, &inst->operands, true);
    hold(f, &chain->pending, &inst->results, false);
    return true;
}

// A fault of the chain must come out before a later one of the host.
static bool carries_on(Fuser *f, LaunchChain *chain, IrInst *inst)
{
    bool faults = may_fault(f, inst->parent, inst, 0);
    if (chain->launches.count == 0)
        return false;
    if (only_checks(inst) && uses_any(inst, &chain->pending)) {
        chain->defers_a_fault = true;
        return defer(f, chain, inst);
    }
    if (faults && (footprint_has_ranked_fault(&chain->footprint) || chain->defers_a_fault))
        return false;
    return inst->op != IR_FAULT && (is_unrelated(chain, inst) || defer(f, chain, inst));
}

// ---- Chains ------------------------------------------------------------------------------------

static void add_to_counter(IrBuilder *b, gpuc_counter counter, size_t amount)
{
    if (amount > 0)
        ir_emit(b, IR_COUNT, ir_integer(b->module, SCALAR_I64, (int64_t)amount))->counter = counter;
}

static void end_chain(Fuser *f, LaunchChain *chain)
{
    if (chain->launches.count > 1) {
        IrInst *launch = vec_last(&chain->launches);
        fusion_merge(f->module, &f->numbering, &chain->launches, chain->speaker);
        IrBuilder b = ir_builder_before(f->module, launch->next, SIDE_HOST);
        b.span = launch->span;
        // The counters follow the loops as written.
        size_t reducing = chain->footprint.reducing_loops;
        add_to_counter(&b, GPUC_COUNTER_LAUNCHES, chain->launches.count - 1);
        add_to_counter(&b, GPUC_COUNTER_READBACKS, reducing - (reducing > 0));
        add_to_counter(&b, GPUC_COUNTER_FENCES, reducing - (reducing > 0));
        for (size_t i = 0; i < chain->deferred_inside; i++)
            ir_move(&b, chain->deferred.items[i]);
        f->fused = true;
    }
    *chain = (LaunchChain){0};
}

static void visit_launch(Fuser *f, LaunchChain *chain, IrInst *launch)
{
    Footprint footprint;
    if (!footprint_of(&f->numbering, launch, &footprint)) {
        end_chain(f, chain);
        return;
    }
    bool outranks =
        footprint_has_ranked_fault(&footprint) && !footprint_has_ranked_fault(&chain->footprint);
    if (chain->launches.count > 0 && !uses_any(launch, &chain->pending) &&
        !(chain->defers_a_fault && footprint_has_ranked_fault(&footprint)) &&
        footprint_rewards_fusion(&chain->footprint, &footprint) &&
        footprint_allows_fusion(&chain->footprint, &footprint)) {
        footprint_include(&f->arena, &chain->footprint, &footprint);
        chain->deferred_inside = chain->deferred.count;
    } else {
        end_chain(f, chain);
        chain->footprint = footprint;
    }
    if (outranks || (!chain->speaker && footprint.checks.count > 0))
        chain->speaker = launch;
    vec_push(&f->arena, &chain->launches, launch);
    hold(f, &chain->handles, &launch->operands, true);
}

static void fuse_region(Fuser *f, const IrRegion *region)
{
    LaunchChain chain = {0};
    for (IrInst *inst = region->first; inst; inst = inst->next) {
        numbering_define(&f->numbering, inst, SIDE_HOST);
        for (size_t i = 0; i < inst->region_count; i++)
            fuse_region(f, inst->regions[i]);
        if (inst->op == IR_LAUNCH)
            visit_launch(f, &chain, inst);
        else if (!carries_on(f, &chain, inst))
            end_chain(f, &chain);
    }
    end_chain(f, &chain);
}

// ---- The module --------------------------------------------------------------------------------

static size_t count_forall_launches(const IrFunc *func)
{
    size_t count = 0;
    IR_FOR_EACH (inst, func->body)
        count += inst->op == IR_LAUNCH && inst->kernel->axes > 0;
    return count;
}

static void drop_replaced_kernels(IrModule *module)
{
    bool *launched = arena_array(module->arena, bool, module->kernels.count);
    for (size_t i = 0; i < module->host_funcs.count; i++) {
        IR_FOR_EACH (inst, module->host_funcs.items[i]->body) {
            if (inst->op == IR_LAUNCH)
                launched[inst->kernel->id] = true;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < module->kernels.count; i++) {
        IrKernel *kernel = module->kernels.items[i];
        if (launched[i] || kernel->axes == 0) {
            kernel->id = (uint32_t)kept;
            module->kernels.items[kept++] = kernel;
        }
    }
    module->kernels.count = kept;
}

void pass_fuse(IrModule *module)
{
    fusion_inline_launchers(module);
    for (size_t i = 0; i < module->host_funcs.count; i++) {
        IrFunc *func = module->host_funcs.items[i];
        if (count_forall_launches(func) < 2)
            continue;
        Fuser f = {module, .arena = arena_scratch(module->arena)};
        f.numbering.arena = &f.arena;
        numbering_define_unknown(&f.numbering, &func->body->parameters);
        fuse_region(&f, func->body);
        if (f.fused)
            fusion_drop_dead_stores(module, func);
        arena_destroy(&f.arena);
    }
    drop_replaced_kernels(module);
}
