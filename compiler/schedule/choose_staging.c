// Chooses the loads that a group makes together, through shared memory, and the tile to go with
// them. That pays where its threads would load the same elements, as in a product or over all
// pairs or a window, and where they would load across rows, as in a transpose.
#include <stdlib.h>

#include "analysis/array_uses.h"
#include "analysis/cost.h"
#include "analysis/loops.h"
#include "analysis/uniformity.h"
#include "legalize/faults.h"
#include "schedule/guards.h"
#include "schedule/scheduler.h"
#include "schedule/slabs.h"
#include "schedule/traffic.h"
#include "schedule/window.h"

// What a value is computed from: the bits of Axes, and these.
enum {
    ALONG_X = 1 << 0,
    ALONG_Y = 1 << 1,
    BY_TRIP = 1 << MAX_FORALL_AXES,
    BY_OTHER = BY_TRIP << 1, // so no other thread can work it out
};

enum {
    FUEL = 64, // the instructions that go into an index
    MAX_STAGED = 8,
    MIN_PRODUCT_SIDE = 16,
    MIN_STREAM_TRIPS = 256,
    MAX_ACCUMULATOR_WORDS = 64,
    MIN_PRODUCT_TILE = 4,
    THREADS_OF_A_PROCESSOR = 2048, // of a GPU, which should each get a group
    TRANSPOSED_SIDE = 32,
    MIN_WINDOW = 16,          // elements; a cache serves a smaller one as well
    MAX_UNROLLED_TAPS = 1024, // of all a thread's iterations
    MAX_UNROLLED_TAP_SIZE = 64,
};

typedef struct {
    const Scheduler *scheduler;
    const ArrayUse *uses;
    Affine affine;
    Uniformity uniformity;
    const IrInst *loop; // null unless one is staged
    const IrInst *nest; // what holds the last window, at the top level
    Staging staging;
    unsigned inputs;                   // of all the staged loads
    uint32_t staged_bytes[MAX_STAGED]; // of one element
} Stager;

static bool is_forced(const Stager *g)
{
    return g->scheduler->tuning.min_work == 0;
}

// ---- Which loads -------------------------------------------------------------------------------

static unsigned inputs_of(const Stager *g, const IrValue *value, unsigned *fuel)
{
    const Shader *s = g->scheduler->shader;
    if (value->is_constant)
        return 0;
    if (value->region == s->func->body)
        return value->position < s->kernel->axes ? 1U << value->position : 0;
    if (*fuel == 0)
        return BY_OTHER;
    (*fuel)--;
    if (g->loop && value->region == g->loop->regions[IR_HEADER]) {
        LoopStep step = loop_step(g->loop, value->position);
        return step_is_linear(step) ? BY_TRIP | inputs_of(g, step.amount, fuel) |
                                          inputs_of(g, ir_operand(g->loop, value->position), fuel)
                                    : BY_OTHER;
    }
    if (!value->inst)
        return g->staging.kind == STAGED_WINDOW ? BY_TRIP : BY_OTHER;
    if (!ir_is_pure(value->inst))
        return BY_OTHER;
    unsigned inputs = 0;
    for (size_t k = 0; k < value->inst->operands.count; k++)
        inputs |= inputs_of(g, ir_operand(value->inst, k), fuel);
    return inputs;
}

// BY_OTHER unless it is a load, from a buffer that the kernel only reads.
static unsigned inputs_of_access(const Stager *g, const IrInst *access)
{
    if (access->op != IR_LOAD || g->uses[ir_access_array(access)->position].written)
        return BY_OTHER;
    unsigned inputs = 0, fuel = FUEL;
    for (size_t k = 1; k < access->operands.count; k++)
        inputs |= inputs_of(g, ir_operand(access, k), &fuel);
    return inputs;
}

// Of those before it in program order.
static uint32_t count_like(const Stager *g, const IrInst *inst)
{
    const IrRegion *body = g->scheduler->shader->func->body;
    uint32_t count = 0;
    for (const IrInst *other = body->first; other != inst; other = ir_next(body, other))
        count += other->op == inst->op && ir_accesses_buffer(other) == ir_accesses_buffer(inst);
    return count;
}

static bool add_load(Stager *g, const IrInst *load, StagedLoad staged)
{
    uint32_t bytes = 0;
    for (size_t k = 0; k < load->results.count; k++)
        bytes += (uint32_t)scalar_size(slabs_cell_type(load->results.items[k]->type));
    if (g->staging.loads.count == MAX_STAGED)
        return false;
    staged.load = count_like(g, load);
    g->staged_bytes[g->staging.loads.count] = bytes;
    vec_push(g->scheduler->shader->kept, &g->staging.loads, staged);
    return true;
}

static bool runs_along_memory(Stager *g, const IrInst *load, Heading direction)
{
    Poly stride = traffic_stride(&g->affine, load, direction);
    return poly_is_constant(stride) && llabs(poly_offset(stride)) == 1;
}

static Heading along_axis(const Stager *g, uint32_t axis)
{
    return (Heading){.variable = g->scheduler->shader->func->body->parameters.items[axis]};
}

// Whether each access of the loop is a load that can be staged, or that can go before the loop.
static bool list_loads_of_loop(Stager *g)
{
    const IrRegion *body = g->loop->regions[IR_BODY];
    IR_FOR_EACH (inst, body) {
        if (inst->op == IR_LOOP)
            return false;
        if (!ir_accesses_buffer(inst))
            continue;
        unsigned inputs = inputs_of_access(g, inst);
        if (inst->parent != body || inputs & BY_OTHER)
            return false;
        StagedLoad staged = {.axis = inputs & ALONG_X ? 0 : inputs & ALONG_Y ? 1 : NO_AXIS};
        if (!(inputs & BY_TRIP))
            continue;
        staged.is_fetched_across =
            staged.axis == NO_AXIS || !runs_along_memory(g, inst, along_axis(g, staged.axis));
        if ((inputs & ALONG_X && inputs & ALONG_Y) || !add_load(g, inst, staged))
            return false;
        g->inputs |= inputs;
    }
    return g->staging.loads.count > 0;
}

static void list_transposed_loads(Stager *g)
{
    for (const IrInst *inst = g->scheduler->shader->func->body->first; inst; inst = inst->next) {
        if (!ir_accesses_buffer(inst) || inst->op != IR_LOAD)
            continue;
        Poly across = traffic_stride(&g->affine, inst, along_axis(g, 0));
        bool is_far = !poly_is_constant(across) || llabs(poly_offset(across)) >= SUBGROUP_LANES / 4;
        if (is_far && !(inputs_of_access(g, inst) & BY_OTHER) &&
            runs_along_memory(g, inst, along_axis(g, 1)))
            add_load(g, inst, (StagedLoad){.axis = 0, .is_fetched_across = true});
    }
}

// The margin is made up to whole sectors on both sides, so that the fetch is aligned if the rows
// and the launch are.
static StagedLoad frame_window(const Stager *g, const IrInst *load, const SlidingWindow *window)
{
    const Slide *across = &window->along[0];
    uint32_t per_sector = SECTOR_BYTES / (uint32_t)greatest_common_divisor(
                                             ir_access_array(load)->array->stride, SECTOR_BYTES);
    int64_t start =
        g->scheduler->estimate->start + across->offset + across->scale * slide_first_tap(across);
    uint32_t lead = (uint32_t)start & (per_sector - 1);
    return (StagedLoad){.axis = 0,
                        .margin = {(lead + slide_reach(across) + per_sector - 1) & -per_sector,
                                   slide_reach(&window->along[1])},
                        .lead = lead};
}

static uint64_t count_taps(const Slide *slide)
{
    return (uint64_t)(slide->most - slide->least) + 1;
}

static void list_windows(Stager *g)
{
    const Shader *s = g->scheduler->shader;
    IR_FOR_EACH (inst, s->func->body) {
        SlidingWindow window;
        if (inst->parent == s->func->body || !ir_accesses_buffer(inst) ||
            inputs_of_access(g, inst) & BY_OTHER || !window_find(&g->affine, s, inst, &window))
            continue;
        uint64_t taps = count_taps(&window.along[0]) * count_taps(&window.along[1]);
        if ((taps >= MIN_WINDOW || is_forced(g)) &&
            add_load(g, inst, frame_window(g, inst, &window)))
            g->nest = guard_outermost(inst);
    }
}

// ---- Which loop --------------------------------------------------------------------------------

static uint64_t likely_trips(void *context, const IrInst *loop)
{
    const Scheduler *c = ((const Stager *)context)->scheduler;
    uint64_t trips = estimate_trips(c->estimate, c->shader, c->launch, loop);
    return trips > 0 ? trips : MIN_STREAM_TRIPS;
}

// Every thread of a group must make the same trips, and be able to tell how many.
static bool is_uniform_count(const Stager *g)
{
    LoopCounter counter;
    unsigned fuel = FUEL;
    return loop_is_plain_count(g->loop, &counter) &&
           (inputs_of(g, counter.first, &fuel) | inputs_of(g, counter.end, &fuel)) == 0;
}

static bool can_fault(const Shader *s, const IrRegion *region)
{
    IR_FOR_EACH (inst, region) {
        if (faults_are_possible(s, inst))
            return true;
    }
    return false;
}

// Looks for a loop that does most of the work, at the top level or under a triangle's guard.
static bool find_loop(Stager *g)
{
    const Shader *s = g->scheduler->shader;
    const CostModel model = {cost_size, likely_trips, g};
    uint64_t work = cost_of_region(&model, s->func->body);
    for (const IrInst *inst = s->func->body->first; inst;) {
        if (inst->op == IR_LOOP && 2 * cost_of(&model, inst) > work) {
            g->loop = inst;
            g->staging.loop = count_like(g, inst);
            return true;
        }
        const IrRegion *guarded = inst->parent->owner ? NULL : guard_region(inst);
        inst = guarded && guard_is_triangular(s, inst, &(Triangle){0}) && !can_fault(s, guarded)
                   ? guarded->first
                   : inst->next;
    }
    return false;
}

// ---- Sizes -------------------------------------------------------------------------------------

// What a tile makes of the region's code, but for the staged loop.
static uint64_t jammed_size(const Stager *g, const IrRegion *region, const uint32_t *tile)
{
    const Shader *s = g->scheduler->shader;
    uint64_t size = 0;
    for (const IrInst *inst = region->first; inst;
         inst = inst == g->loop ? ir_next_beyond(region, inst) : ir_next(region, inst)) {
        bool is_repeated = inst->parent != region && uniformity_axes(&g->uniformity, inst->parent);
        Axes axes = is_repeated || faults_are_possible(s, inst)
                        ? ALONG_X | ALONG_Y
                        : uniformity_of_inst(&g->uniformity, inst);
        size += (legalize_size(s, inst) + faults_cost(s, inst).size) *
                (axes & ALONG_X ? tile[0] : 1) * (axes & ALONG_Y ? tile[1] : 1);
    }
    return size;
}

static uint64_t count_branches(const Stager *g, const IrRegion *region)
{
    uint64_t branches = 0;
    IR_FOR_EACH (inst, region)
        branches += inst->op == IR_IF || faults_are_possible(g->scheduler->shader, inst);
    return branches;
}

static uint64_t accumulator_words(const IrInst *loop)
{
    uint64_t words = 0;
    for (size_t k = 0; k < loop->results.count; k++) {
        if (!step_is_linear(loop_step(loop, k)))
            words += scalar_bits(ir_operand(loop, k)->type) > 32 ? 2 : 1;
    }
    return words;
}

// Whether the tile stays within the limits on registers, code and branches, with `copies` of the
// staged loop's body.
static bool tile_fits(const Stager *g, uint32_t copies)
{
    const Scheduler *c = g->scheduler;
    const uint32_t *tile = c->schedule->tile;
    uint64_t volume = (uint64_t)tile[0] * tile[1];
    if (jammed_size(g, c->shader->func->body, tile) > c->tuning.max_code)
        return false;
    if (g->nest)
        return volume * count_branches(g, c->shader->func->body) <= MAX_LOOP_BRANCHES;
    const IrRegion *body = g->loop ? g->loop->regions[IR_BODY] : NULL;
    return !body || (volume * accumulator_words(g->loop) <= MAX_ACCUMULATOR_WORDS &&
                     copies * jammed_size(g, body, tile) <= 2 * (uint64_t)c->tuning.max_code &&
                     copies * volume * count_branches(g, body) <= MAX_LOOP_BRANCHES);
}

static bool slabs_fit(const Stager *g)
{
    const Scheduler *c = g->scheduler;
    uint64_t bytes = 0;
    for (size_t k = 0; k < g->staging.loads.count; k++) {
        SlabShape shape = staging_shape(c->schedule, &g->staging, &g->staging.loads.items[k]);
        bytes += (uint64_t)shape.depth * shape.pitch * g->staged_bytes[k];
    }
    return bytes <= c->shader->options->profile.max_shared_bytes;
}

static void set_group(const Scheduler *c, uint32_t width)
{
    const gpuc_profile *profile = &c->shader->options->profile;
    uint32_t threads = c->tuning.tile_threads, *group = c->schedule->group;
    while (threads > profile->max_group_invocations || threads > profile->max_group_size[0])
        threads /= 2;
    group[0] = width == 0 || width > threads ? threads : width;
    group[1] = threads / group[0];
}

static uint64_t count_groups(const Scheduler *c)
{
    const Schedule *schedule = c->schedule;
    return c->estimate->iterations / ((uint64_t)schedule->group[0] * schedule->tile[0] *
                                      schedule->group[1] * schedule->tile[1]);
}

static void halve_tile(uint32_t *tile)
{
    tile[tile[1] > tile[0] ? 1 : 0] /= 2;
}

// ---- The shapes --------------------------------------------------------------------------------

static bool shape_product(Stager *g)
{
    const Scheduler *c = g->scheduler;
    const uint64_t *counts = c->estimate->counts;
    if (c->shader->kernel->axes < 2 ||
        (!is_forced(g) && (counts[0] < MIN_PRODUCT_SIDE || counts[1] < MIN_PRODUCT_SIDE ||
                           likely_trips(g, g->loop) < MIN_PRODUCT_SIDE)))
        return false;
    set_group(c, MIN_PRODUCT_SIDE);
    uint32_t *tile = c->schedule->tile;
    for (uint32_t k = 0; k < 2; k++) {
        tile[k] = c->tuning.product_tile;
        while (tile[k] > 1 && (uint64_t)tile[k] / 2 * c->schedule->group[k] >= counts[k])
            tile[k] /= 2;
    }
    while (tile[0] * tile[1] > MIN_PRODUCT_TILE &&
           count_groups(c) < c->tuning.fill_threads / THREADS_OF_A_PROCESSOR)
        halve_tile(tile);
    g->staging.depth = c->tuning.slab_depth;
    return true;
}

// No load varies along the first axis, so a group that lies along that shares them all.
static bool shape_stream(Stager *g)
{
    const Scheduler *c = g->scheduler;
    set_group(c, 0);
    uint32_t *tile = c->schedule->tile, threads = c->schedule->group[0];
    if (!is_forced(g) &&
        (c->estimate->counts[0] < threads || likely_trips(g, g->loop) < MIN_STREAM_TRIPS))
        return false;
    tile[0] = c->tuning.reuse_line;
    while (tile[0] > 1 && (c->estimate->iterations / tile[0] < c->tuning.fill_threads ||
                           c->estimate->counts[0] < (uint64_t)threads * tile[0]))
        tile[0] /= 2;
    for (size_t k = 0; k < g->staging.loads.count; k++)
        g->staging.loads.items[k] =
            (StagedLoad){g->staging.loads.items[k].load, NO_AXIS, .is_fetched_across = true};
    g->staging.depth = threads;
    return true;
}

static bool shape_transpose(Stager *g)
{
    const Scheduler *c = g->scheduler;
    const uint64_t *counts = c->estimate->counts;
    if (c->shader->kernel->axes < 2 ||
        (!is_forced(g) && (counts[0] < TRANSPOSED_SIDE / 2 || counts[1] < TRANSPOSED_SIDE / 2)))
        return false;
    list_transposed_loads(g);
    set_group(c, TRANSPOSED_SIDE);
    uint32_t rows = c->schedule->group[1];
    c->schedule->tile[1] = rows < TRANSPOSED_SIDE ? TRANSPOSED_SIDE / rows : 1;
    return g->staging.loads.count > 0;
}

static bool shape_loop(Stager *g)
{
    return find_loop(g) && is_uniform_count(g) && list_loads_of_loop(g) &&
           (g->inputs & ALONG_X ? shape_product(g) : shape_stream(g));
}

// A thread takes a column of iterations, which share rows of the window.
static bool shape_window(Stager *g)
{
    const Scheduler *c = g->scheduler;
    const uint64_t *counts = c->estimate->counts;
    bool is_line = c->shader->kernel->axes == 1;
    list_windows(g);
    set_group(c, is_line ? 0 : SUBGROUP_LANES);
    uint32_t axis = is_line ? 0 : 1, *tile = c->schedule->tile, *group = c->schedule->group;
    tile[axis] = is_line ? c->tuning.reuse_line : c->tuning.window_rows;
    while (tile[axis] > 1 && (c->estimate->iterations / tile[axis] < c->tuning.min_threads ||
                              (uint64_t)tile[axis] / 2 * group[axis] >= counts[axis]))
        tile[axis] /= 2;
    return g->staging.loads.count > 0 &&
           (is_forced(g) || (counts[0] >= group[0] / 2 && counts[1] >= group[1] / 2));
}

// ---- The choice --------------------------------------------------------------------------------

static uint64_t exact_trips(const IrInst *loop)
{
    TripCount trips = loop_trip_count(loop);
    LoopCounter counter;
    return trips.is_exact && loop_is_plain_count(loop, &counter) && counter.step > 0 &&
                   !(loop->facts & FACT_STOPS_AT_FAULT)
               ? trips.most
               : COST_LIMIT;
}

// With no loops left, a thread loads each element of its iterations' windows once. The arithmetic
// of the indices goes with them, so the size as written is no guide.
static bool can_unroll_window(const Stager *g)
{
    const IrInst *nest = g->nest;
    const uint32_t *tile = g->scheduler->schedule->tile;
    if (nest->op != IR_LOOP || count_branches(g, nest->regions[IR_BODY]) > 0)
        return false;
    uint64_t taps = 0, size = 0;
    for (const IrInst *inst = nest; inst && inst != nest->next;
         inst = ir_next(nest->parent, inst)) {
        uint64_t runs = 1;
        for (const IrInst *loop = inst; loop; loop = loop->parent->owner)
            runs = loop->op == IR_LOOP ? cost_product(runs, exact_trips(loop)) : runs;
        taps = runs > taps ? runs : taps;
        size += legalize_size(g->scheduler->shader, inst);
    }
    return size <= MAX_UNROLLED_TAP_SIZE && taps * tile[0] * tile[1] <= MAX_UNROLLED_TAPS;
}

static bool choose(Stager *g, StagingKind kind)
{
    g->staging.kind = kind;
    bool has_shape = kind == STAGED_LOOP     ? shape_loop(g)
                     : kind == STAGED_WINDOW ? shape_window(g)
                                             : !find_loop(g) && shape_transpose(g);
    uint32_t *tile = g->scheduler->schedule->tile;
    while (has_shape && tile[0] * tile[1] > 1 && !(tile_fits(g, 1) && slabs_fit(g)))
        halve_tile(tile);
    uint32_t *factor = &g->staging.factor, most = g->scheduler->tuning.unroll;
    *factor = g->staging.depth < most ? g->staging.depth : most;
    while (*factor > 1 && !tile_fits(g, *factor))
        *factor /= 2;
    return has_shape && slabs_fit(g);
}

bool scheduler_choose_staging(Scheduler *c)
{
    const Shader *s = c->shader;
    if (!c->tuning.stages || s->kernel->axes == 0 || s->desc.reduction_count > 0)
        return false;
    const Schedule before = *c->schedule;
    const Stager fresh = {
        c, array_uses_find(s->arena, s->func), affine_create(s->arena, SIDE_DEVICE),
        .uniformity = uniformity_find(s->arena, s->func->body, AMONG_ITERATIONS, s->kernel->axes)};
    const StagingKind kinds[] = {STAGED_WINDOW, STAGED_LOOP, STAGED_TRANSPOSE};
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        Stager g = fresh;
        if (!choose(&g, kinds[k])) {
            *c->schedule = before;
            continue;
        }
        g.staging.span = g.loop ? g.loop->span : s->kernel->span;
        c->schedule->staging = g.staging;
        c->schedule->mapping = MAPPING_STAGED_TILES;
        c->schedule->is_interleaved = c->schedule->tile[0] > 1;
        c->staged_loop = g.loop;
        c->unrolled_nest = g.nest && can_unroll_window(&g) ? g.nest : NULL;
        return true;
    }
    return false;
}
