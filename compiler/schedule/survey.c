// Finds what varies between the iterations of a tile, and what interleaving them would gain.
#include "schedule/jam.h"

#include "schedule/estimate.h"

enum {
    // In arithmetic instructions.
    THREAD_TIME = 16,
    ACCESS_TIME = 32,
    WORTHWHILE_SHARE = 5,
    MAX_INDEX_DEPTH = 6,
    MAX_NEAR_STEP = 4,
};

static Axes all_axes(const Jam *jam)
{
    return (1U << jam->shader->kernel->axes) - 1;
}

Axes jam_axes_of(const Jam *jam, const IrValue *value)
{
    return value->is_constant ? 0 : jam->varies[value->id - jam->shader->first_value];
}

static bool is_only_read(const Jam *jam, const IrValue *handle)
{
    return handle->region && handle->array->space == SPACE_BUFFER &&
           !jam->uses[handle->position].written;
}

// An array from outside is one for all, so if it is written, each iteration makes its own accesses.
static bool touches_common_memory(const Jam *jam, const IrInst *inst)
{
    for (size_t k = 0; k < inst->operands.count; k++) {
        const IrValue *operand = ir_operand(inst, k);
        if (operand->array && !ir_defined_within(operand, jam->iteration) &&
            !is_only_read(jam, operand))
            return true;
    }
    return false;
}

Axes jam_exit_axes(const Jam *jam, const IrInst *loop)
{
    return jam_axes_of(jam, ir_yielded(loop->regions[IR_HEADER], 0)) |
           jam_axes_of(jam, ir_yielded(loop->regions[IR_BODY], 0));
}

Axes jam_repeats_of(const Jam *jam, const IrInst *inst)
{
    if (inst->op == IR_LOOP)
        return inst->facts & FACT_PREDICATED ? 0 : jam_exit_axes(jam, inst);
    if (inst->op == IR_STORAGE)
        return jam_axes_of(jam, ir_result(inst));
    Axes axes = touches_common_memory(jam, inst) ? all_axes(jam) : 0;
    for (size_t k = 0; k < inst->operands.count; k++)
        axes |= jam_axes_of(jam, ir_operand(inst, k));
    return axes;
}

// Gives whether that is news.
static bool vary(const Jam *jam, const IrValue *value, Axes axes)
{
    uint8_t *known = &jam->varies[value->id - jam->shader->first_value];
    bool is_news = axes & ~(Axes)*known;
    *known |= (uint8_t)axes;
    return is_news;
}

static bool spread_to_results(const Jam *jam, const IrInst *inst, Axes axes)
{
    bool changed = false;
    for (size_t k = 0; k < inst->results.count; k++) {
        Axes of_result = axes;
        if (inst->op == IR_IF) {
            of_result |= jam_axes_of(jam, ir_yielded(inst->regions[IR_THEN], k)) |
                         jam_axes_of(jam, ir_yielded(inst->regions[IR_ELSE], k));
        } else if (inst->op == IR_LOOP) {
            of_result |= jam_axes_of(jam, ir_operand(inst, k)) |
                         jam_axes_of(jam, ir_yielded(inst->regions[IR_BODY], 1 + k));
            changed |= vary(jam, inst->regions[IR_HEADER]->parameters.items[k], of_result);
        }
        changed |= vary(jam, inst->results.items[k], of_result);
    }
    return changed;
}

// `around` is what decides whether the region runs.
static bool spread(const Jam *jam, const IrRegion *region, Axes around)
{
    bool changed = false;
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        Axes axes = jam_repeats_of(jam, inst);
        for (size_t k = 0; k < inst->region_count; k++)
            changed |= spread(jam, inst->regions[k], around | axes);
        changed |= spread_to_results(jam, inst, axes);
        if (ir_op_effect(inst->op) == EFFECT_WRITE && inst->operands.count > 0 &&
            ir_defined_within(ir_operand(inst, 0), jam->iteration))
            changed |= vary(jam, ir_operand(inst, 0), around | axes);
    }
    return changed;
}

// Later steps turn these into loops.
static bool hides_a_loop(const IrInst *inst)
{
    return (inst->op == IR_REM || inst->op == IR_ATOMIC) && scalar_is_float(ir_result(inst)->type);
}

static void note_load(Jam *jam, const IrInst *load, Axes around, bool in_loop, bool *loaded)
{
    const IrValue *array = ir_access_array(load);
    if (is_only_read(jam, array)) {
        jam->traits.shares_loads |=
            in_loop && (around | jam_repeats_of(jam, load)) != all_axes(jam);
        jam->traits.reads_a_window |= loaded[array->position];
        loaded[array->position] = true;
    } else if (around != 0 && touches_common_memory(jam, load)) {
        // Out of step, the second of two equal iterations would read what the first has written.
        jam->traits.can_repeat = false;
    }
}

static void find_traits(Jam *jam, const IrRegion *region, Axes around, bool in_loop, bool *loaded)
{
    JamTraits *traits = &jam->traits;
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        Axes axes = around | jam_repeats_of(jam, inst);
        bool is_loop = inst->op == IR_LOOP;
        traits->has_loops |= is_loop;
        traits->hides_a_loop |= hides_a_loop(inst);
        traits->has_own_loop |= (is_loop && axes != 0) || traits->hides_a_loop;
        traits->can_repeat &= inst->op != IR_ATOMIC && inst->op != IR_ACCUMULATE;
        if (inst->op == IR_LOAD)
            note_load(jam, inst, around, in_loop, loaded);
        for (size_t k = 0; k < inst->region_count; k++)
            find_traits(jam, inst->regions[k], axes, in_loop || is_loop, loaded);
    }
}

// Whether the value is the same for neighbours along x, or steps from one to the next.
static bool follows_x(const Jam *jam, const IrValue *value, int depth)
{
    if (!(jam_axes_of(jam, value) & 1) || value == jam->iteration->parameters.items[0])
        return true;
    const IrInst *inst = value->inst;
    if (!inst || depth == MAX_INDEX_DEPTH)
        return false;
    bool keeps_order = inst->op == IR_ADD || inst->op == IR_SUB || inst->op == IR_CAST ||
                       inst->op == IR_MIN || inst->op == IR_MAX || inst->op == IR_REM;
    if (inst->op == IR_MUL)
        keeps_order =
            ir_operand(inst, 1)->is_constant && ir_operand(inst, 1)->constant.u <= MAX_NEAR_STEP;
    return keeps_order && follows_x(jam, ir_operand(inst, 0), depth + 1) &&
           follows_x(jam, vec_last(&inst->operands), depth + 1);
}

// A tile saves the starting of threads, and about half of the accesses that are next to each other.
static bool moves_neighbours(const Jam *jam)
{
    uint64_t time = THREAD_TIME, saved = THREAD_TIME;
    IR_FOR_EACH (inst, jam->iteration) {
        if (!ir_is_access(inst->op) || ir_access_array(inst)->array->space != SPACE_BUFFER) {
            time += inst->region_count == 0 ? forecast_code(inst) : 0;
            continue;
        }
        time += ACCESS_TIME;
        if (inst->parent == jam->iteration && follows_x(jam, ir_access_index(inst, 0), 0))
            saved += ACCESS_TIME / 2;
    }
    return saved * WORTHWHILE_SHARE >= time || jam->shader->tuning.min_work == 0;
}

static IrRegion *take_code(Shader *s)
{
    IrRegion *body = s->func->body, *iteration = arena_new(s->arena, IrRegion);
    for (uint32_t k = 0; k < s->kernel->axes; k++)
        body->parameters.items[k]->successor =
            ir_add_parameter(s->module, iteration, SCALAR_I32, NULL);
    IrBuilder b = {.module = s->module, .region = iteration, .side = SIDE_DEVICE};
    while (body->first != body->last)
        ir_move(&b, body->first);
    ir_emit_list(&b, IR_YIELD, NULL, 0);
    IR_FOR_EACH (inst, iteration)
        ir_resolve_operands(inst);
    return iteration;
}

Jam jam_take_iteration(Shader *s)
{
    Jam jam = {s, .uses = interface_array_uses(s->arena, s->func), .traits.can_repeat = true};
    jam.iteration = take_code(s);
    if (!s->is_heavy)
        return jam;
    jam.varies = arena_array(s->arena, uint8_t, s->module->value_count - s->first_value);
    for (uint32_t k = 0; k < s->kernel->axes; k++)
        vary(&jam, jam.iteration->parameters.items[k], 1U << k);
    while (spread(&jam, jam.iteration, 0))
        continue;
    bool *loaded = arena_array(s->arena, bool, s->func->body->parameters.count);
    find_traits(&jam, jam.iteration, 0, false, loaded);
    jam.traits.moves_neighbours = moves_neighbours(&jam);
    return jam;
}

typedef struct {
    const Jam *jam;
    const uint32_t *size;
    uint64_t code; // in the units of forecast_code
    uint64_t loop_branches;
} TileCost;

static void add_cost(TileCost *cost, const IrRegion *region, Axes around, bool in_loop)
{
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        Axes axes = around | jam_repeats_of(cost->jam, inst);
        uint64_t copies = 1;
        for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
            copies *= axes >> k & 1 ? cost->size[k] : 1;
        cost->code += copies * (inst->region_count > 0 ? 1 : forecast_code(inst));
        if (in_loop && inst->op == IR_IF && copies > 1)
            cost->loop_branches += copies;
        for (size_t k = 0; k < inst->region_count; k++)
            add_cost(cost, inst->regions[k], axes, in_loop || inst->op == IR_LOOP);
    }
}

bool jam_fits(const Jam *jam, const uint32_t size[MAX_FORALL_AXES], bool in_loop)
{
    TileCost cost = {jam, .size = size};
    add_cost(&cost, jam->iteration, 0, in_loop);
    return cost.code <= jam->shader->tuning.max_code && cost.loop_branches <= MAX_LOOP_BRANCHES;
}
