// Chooses the loads that a group makes together, through shared memory, and the tile to go with
// them. That pays where its threads would load the same elements, as in a product or over all
// pairs or a window, and where they would load across rows, as in a transpose.
#include <stdlib.h>

#include "analysis/cost.h"
#include "analysis/loops.h"
#include "legalize/faults.h"
#include "schedule/guards.h"
#include "schedule/slabs.h"
#include "schedule/stager.h"
#include "schedule/window.h"

enum {
    MAX_ACCUMULATOR_WORDS = 64,
    MIN_PRODUCT_TILE = 4,
    MAX_PRODUCT_DEPTH = 16,        // unless the table asks for more
    THREADS_OF_A_PROCESSOR = 2048, // of a GPU, which should each get a group
    TRANSPOSED_SIDE = 32,
    MIN_WINDOW = 16,          // elements; a cache serves a smaller one as well
    MAX_UNROLLED_TAPS = 1024, // of all a thread's iterations
    MAX_UNROLLED_TAP_SIZE = 64,
};

// ---- Which loads -------------------------------------------------------------------------------

static void list_transposed_loads(Stager *g)
{
    for (const IrInst *inst = g->scheduler->shader->func->body->first; inst; inst = inst->next) {
        if (!ir_accesses_buffer(inst) || inst->op != IR_LOAD)
            continue;
        Poly across = traffic_stride(&g->affine, inst, stager_along_axis(g, 0));
        bool is_far = !poly_is_constant(across) || llabs(poly_offset(across)) >= SUBGROUP_LANES / 4;
        if (is_far && !(stager_inputs_of_access(g, inst) & BY_OTHER) &&
            stager_runs_along_memory(g, inst, stager_along_axis(g, 1)))
            stager_add_load(g, inst, (StagedLoad){.axis = 0, .is_fetched_across = true});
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
            stager_inputs_of_access(g, inst) & BY_OTHER ||
            !window_find(&g->affine, s, inst, &window))
            continue;
        uint64_t taps = count_taps(&window.along[0]) * count_taps(&window.along[1]);
        if ((taps >= MIN_WINDOW || stager_is_forced(g)) &&
            stager_add_load(g, inst, frame_window(g, inst, &window)))
            g->nest = guard_outermost(inst);
    }
}

// ---- Sizes -------------------------------------------------------------------------------------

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
    if (stager_jammed_size(g, c->shader->func->body, tile) > c->tuning.max_code)
        return false;
    if (g->nest)
        return volume * count_branches(g, c->shader->func->body) <= MAX_LOOP_BRANCHES;
    const IrRegion *body = g->loop ? g->loop->regions[IR_BODY] : NULL;
    return !body ||
           (volume * accumulator_words(g->loop) <= MAX_ACCUMULATOR_WORDS &&
            copies * stager_jammed_size(g, body, tile) <= 2 * (uint64_t)c->tuning.max_code &&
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

static bool fits_in_words(const IrInst *load)
{
    for (size_t k = 0; k < load->results.count; k++) {
        if (scalar_bits(load->results.items[k]->type) > 32)
            return false;
    }
    return true;
}

// A thread reads up to four of its columns of a product's slab at once, if they are of 32 bits.
// The slab gets rows enough for each thread to fetch such a vector.
static void shape_vectors(Stager *g)
{
    const Scheduler *c = g->scheduler;
    const uint32_t *tile = c->schedule->tile, *group = c->schedule->group;
    uint32_t most =
        c->tuning.wide_words < MAX_VECTOR_COMPONENTS ? c->tuning.wide_words : MAX_VECTOR_COMPONENTS;
    g->staging.depth = c->tuning.slab_depth;
    for (size_t k = 0; k < g->staging.loads.count; k++) {
        StagedLoad *load = &g->staging.loads.items[k];
        if (load->axis == NO_AXIS || !fits_in_words(slabs_find_load(c->shader, load)))
            continue;
        load->vector = tile[load->axis] < most ? tile[load->axis] : most;
        while (load->vector > 1 && g->staging.depth < MAX_PRODUCT_DEPTH &&
               g->staging.depth * tile[load->axis] < group[1 - load->axis] * load->vector)
            g->staging.depth *= 2;
    }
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
        (!stager_is_forced(g) && (counts[0] < MIN_PRODUCT_SIDE || counts[1] < MIN_PRODUCT_SIDE ||
                                  stager_likely_trips(g, g->loop) < MIN_PRODUCT_SIDE)))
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
    g->staging.neighbours[0] = g->staging.neighbours[1] = 1;
    return true;
}

// No load varies along the first axis, so a group that lies along that shares them all.
static bool shape_stream(Stager *g)
{
    const Scheduler *c = g->scheduler;
    set_group(c, 0);
    uint32_t *tile = c->schedule->tile, threads = c->schedule->group[0];
    if (!stager_is_forced(g) &&
        (c->estimate->counts[0] < threads || stager_likely_trips(g, g->loop) < MIN_STREAM_TRIPS))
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
    if (c->shader->kernel->axes < 2 || (!stager_is_forced(g) && (counts[0] < TRANSPOSED_SIDE / 2 ||
                                                                 counts[1] < TRANSPOSED_SIDE / 2)))
        return false;
    list_transposed_loads(g);
    set_group(c, TRANSPOSED_SIDE);
    uint32_t rows = c->schedule->group[1];
    c->schedule->tile[1] = rows < TRANSPOSED_SIDE ? TRANSPOSED_SIDE / rows : 1;
    return g->staging.loads.count > 0;
}

static bool shape_loop(Stager *g)
{
    return stager_find_loop(g) && stager_is_uniform_count(g) && stager_list_loads_of_loop(g) &&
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
           (stager_is_forced(g) || (counts[0] >= group[0] / 2 && counts[1] >= group[1] / 2));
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

static bool fits(Stager *g)
{
    if (staging_is_product(&g->staging))
        shape_vectors(g);
    while (!slabs_fit(g) && staging_is_product(&g->staging) &&
           g->staging.depth > g->scheduler->tuning.slab_depth)
        g->staging.depth /= 2;
    return slabs_fit(g) && tile_fits(g, 1);
}

static bool choose(Stager *g, StagingKind kind)
{
    g->staging.kind = kind;
    bool has_shape = kind == STAGED_LOOP     ? shape_loop(g)
                     : kind == STAGED_WINDOW ? shape_window(g)
                                             : !stager_find_loop(g) && shape_transpose(g);
    uint32_t *tile = g->scheduler->schedule->tile;
    while (has_shape && !fits(g) && tile[0] * tile[1] > 1)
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
    const Stager fresh = stager_begin(c);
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
