// Detects that the driver has cut a loop short.
//
// Such a driver gives all the loops of a shader one budget of iterations, which threads that run in
// step share, so both arms of a branch draw on it. Once it is spent, every loop ends after one
// iteration. A *canary* tells: it is a loop of two iterations whose count the driver cannot see.
#include "analysis/cost.h"
#include "legalize/shader.h"

enum {
    MARGIN_SHARE = 16,  // a kernel is safe if it leaves this share of the budget unused
    SUSPECT_SHARE = 64, // a nest of loops can be to blame if it may use this share
};

// An outermost loop, and a bound on its share of the budget.
typedef struct {
    IrInst *loop;
    uint64_t cost;
} Nest;

typedef VEC(Nest) Nests;

// The test that ends a loop takes an iteration too.
static uint64_t charged_trips(void *context, const IrInst *loop)
{
    (void)context;
    return loop->max_trips == 0 ? UINT64_MAX : loop->max_trips + 1;
}

static uint64_t is_loop(const IrInst *inst)
{
    return inst->op == IR_LOOP;
}

static const CostModel BUDGET = {is_loop, charged_trips, NULL};

static void find_nests(Arena *arena, const IrRegion *region, Nests *nests)
{
    for (IrInst *inst = region->first; inst; inst = inst->next) {
        if (inst->op == IR_LOOP) {
            vec_push(arena, nests, (Nest){inst, cost_of(&BUDGET, inst)});
            continue;
        }
        for (size_t k = 0; k < inst->region_count; k++)
            find_nests(arena, inst->regions[k], nests);
    }
}

static const IrInst *longest_loop(const IrInst *outermost)
{
    const IrInst *longest = outermost;
    for (size_t k = 0; k < outermost->region_count; k++) {
        IR_FOR_EACH (inst, outermost->regions[k]) {
            if (inst->op == IR_LOOP && charged_trips(NULL, inst) > charged_trips(NULL, longest))
                longest = inst;
        }
    }
    return longest;
}

// The canary computes 0, 1, 4. A driver could work a plain count out from the loop's condition.
static void add_canary(Shader *s, IrBuilder *b, const IrInst *blamed_nest)
{
    IrValue *zero = ir_integer_like(b, s->header.two, 0);
    IrValue *carried[] = {zero, zero};
    IrValue **count = &carried[0], **song = &carried[1];
    IrInst *loop = ir_begin_loop(b, carried, COUNT_OF(carried));
    ir_loop_while(b, loop, ir_binary(b, IR_LT, *count, s->header.two));
    *count = ir_binary_int(b, IR_ADD, *count, 1);
    *song = ir_binary_int(b, IR_ADD, ir_binary_int(b, IR_MUL, *song, 3), 1);
    ir_end_loop(b, loop, ir_bool(b->module, true), carried);

    gpuc_site site = {.kind = GPUC_SITE_LOOP, .axis = -1};
    IrValue *number = shader_add_site(s, site, longest_loop(blamed_nest)->span);
    IrInst *was_cut = ir_begin_if(b, ir_binary_int(b, IR_NE, *song, 4));
    shader_claim_fault(s, b, FAULT_WORD(cut_loop), number);
    ir_end_if(b, was_cut);
}

// The canary at the end, which every thread reaches, is the one that soundness needs. One after
// each earlier suspect finds the nest in which the budget ran out.
void legalize_loop_cap(Shader *s)
{
    uint32_t budget = s->options->profile.loop_cap;
    if (budget == 0)
        return;
    uint64_t safe_cost = budget - budget / MARGIN_SHARE;
    // A reduction must not use up a budget that its iterations, taken singly, would have kept.
    while (s->run_loop && s->desc.max_run > 1 && cost_of_region(&BUDGET, s->func->body) > safe_cost)
        s->run_loop->max_trips = s->desc.max_run /= 2;
    if (cost_of_region(&BUDGET, s->func->body) <= safe_cost)
        return;
    Nests nests = {0};
    find_nests(s->arena, s->func->body, &nests);
    uint64_t suspect_cost = 0;
    for (size_t k = 0; k < nests.count; k++) {
        if (nests.items[k].cost > suspect_cost)
            suspect_cost = nests.items[k].cost;
    }
    if (suspect_cost > budget / SUSPECT_SHARE)
        suspect_cost = budget / SUSPECT_SHARE;

    IrBuilder b = shader_end(s);
    IrInst *suspect = NULL;
    for (size_t k = 0; k < nests.count; k++) {
        if (nests.items[k].cost < suspect_cost)
            continue;
        if (suspect) {
            ir_continue_after(&b, suspect);
            add_canary(s, &b, suspect);
        }
        suspect = nests.items[k].loop;
    }
    b = shader_end(s);
    if (suspect)
        add_canary(s, &b, suspect);
}
