// The schedule for the CPU device, once choose_lanes.c has said what the lanes take: a gang's tile
// of registers, its private bins, and the blocks that the cores share out.
#include <math.h>

#include "analysis/array_uses.h"
#include "schedule/scheduler.h"
#include "schedule/traffic.h"

enum {
    FULL_REGISTER_COUNT = 32, // the tuning's tiles are for so many
    MIN_TILES = 8,            // a tile shrinks to leave this many
    // A launch of unknown cost is cut into at least so many blocks, if it has the iterations.
    BLOCKS_FOR_UNKNOWN_COST = 64,
    UPDATES_FOR_AN_ELEMENT = 32, // that a block must clear and hand on
    AMPLE = 32,                  // times as many are better still, if that leaves enough blocks
    MAX_BLOCK_ITERATIONS = 1 << 20,
    BLOCKS_FOR_A_PRODUCT = 24,
    ROWS_FOR_A_PANEL = 192, // which repay packing it
    MAX_ROWS_FOR_A_PANEL = 4096,
    MIN_STREAM_ITERATIONS = 1 << 19,
    MIN_ALIGNED_VECTORS = 8, // in a row
    MAX_THIN_AXIS = 8,
    SQUARE_SIDE = 64, // of a block that is read across its rows
};

// ---- Tiles -------------------------------------------------------------------------------------

// The step that takes in a term is long, and a tile needs only one.
static bool reduces_floats(const Shader *s)
{
    for (uint32_t k = 0; k < s->desc.reduction_count; k++) {
        if (scalar_is_float((ScalarType)s->desc.reductions[k].type))
            return true;
    }
    return false;
}

static void choose_ideal_tile(const Scheduler *c, const Survey *survey, uint32_t *tile)
{
    const Tuning *tuning = &c->tuning;
    const Shader *s = c->shader;
    if (survey->has_divergent_loop || ir_contains(s->func->body, IR_ATOMIC))
        return;
    if (c->schedule->gang.lanes == 1) {
        tile[0] = survey->has_loops ? 1 : tuning->stream;
        return;
    }
    if (!survey->has_loops) {
        tile[0] = reduces_floats(s) ? tuning->fold_width : tuning->stream;
        return;
    }
    bool is_product = survey->shares_loads && s->kernel->axes > 1;
    tile[0] = is_product             ? tuning->reuse_x
              : survey->shares_loads ? tuning->reuse_line
                                     : tuning->joined_x;
    tile[1] = is_product ? tuning->reuse_y : 1;
    if (tile[0] > 1 && s->options->profile.vector_registers < FULL_REGISTER_COUNT)
        tile[0] /= 2;
}

// The shuffles of one vector fill the registers, and take long to compile.
static bool has_interleaved_accesses(const Scheduler *c)
{
    const IrRegion *body = c->shader->func->body;
    Affine affine = affine_create(c->shader->arena, SIDE_DEVICE);
    Heading along = {.variable = body->parameters.items[0]};
    IR_FOR_EACH (inst, body) {
        if (ir_accesses_buffer(inst) &&
            traffic_interleaving(inst, traffic_stride(&affine, inst, along),
                                 c->schedule->gang.lanes))
            return true;
    }
    return false;
}

// A tile takes all of a short axis, such as that of a pixel's channels, whose accesses can then be
// shuffled together.
static void take_thin_axes(const Scheduler *c, const Survey *survey)
{
    uint32_t *tile = c->schedule->tile;
    for (uint32_t k = 1; k < c->shader->kernel->axes; k++) {
        uint32_t extent = c->shader->kernel->extent[k], before = tile[k];
        tile[k] = extent > 0 && extent <= MAX_THIN_AXIS ? extent : before;
        if (survey_size(survey, tile) > c->tuning.max_code)
            tile[k] = before;
    }
}

static void choose_tile(const Scheduler *c, const Survey *survey)
{
    uint32_t *tile = c->schedule->tile, lanes = c->schedule->gang.lanes;
    const uint64_t *counts = c->estimate->counts;
    choose_ideal_tile(c, survey, tile);
    while (tile[0] > 1 && (uint64_t)tile[0] * lanes > counts[0])
        tile[0] /= 2;
    while (tile[1] > counts[1])
        tile[1] /= 2;
    uint64_t fewest = c->tuning.min_work > 0 ? MIN_TILES : 0;
    // A loop keeps its values in registers, so a large tile of one spills.
    uint64_t most = c->tuning.max_code / (survey->has_loops ? 2 : 1);
    while (tile[0] * tile[1] > 1 && (survey_size(survey, tile) > most ||
                                     c->estimate->iterations / lanes / tile[0] / tile[1] < fewest))
        tile[tile[1] > tile[0] ? 1 : 0] /= 2;
    if (c->shader->desc.reduction_count == 0 && has_interleaved_accesses(c)) {
        tile[0] = 1;
        take_thin_axes(c, survey);
    }
    c->schedule->gang.has_whole_tiles = counts[0] >= lanes;
}

// A stencil's range starts at 1, and each of its vectors would lie across two cache lines.
static bool starts_inside_a_vector(const Scheduler *c)
{
    const Shader *s = c->shader;
    uint32_t lanes = c->schedule->gang.lanes;
    return s->kernel->start[s->written_axis[0]] % lanes != 0 &&
           (c->tuning.min_work == 0 ||
            c->estimate->counts[0] >= (uint64_t)MIN_ALIGNED_VECTORS * lanes);
}

static bool has_large_output(const Scheduler *c)
{
    const IrFunc *func = c->shader->func;
    const ArrayUse *uses = array_uses_find(c->shader->arena, func);
    for (size_t k = 0; k < func->body->parameters.count; k++) {
        if (uses[k].stored && !uses[k].loaded)
            return c->estimate->iterations >= MIN_STREAM_ITERATIONS;
    }
    return false;
}

// ---- Blocks ------------------------------------------------------------------------------------

// Whether some access has its neighbours along the second axis, and far apart along the first.
static bool reads_across_rows(const Shader *s)
{
    Affine affine = affine_create(s->arena, SIDE_DEVICE);
    IrValue *const *variables = s->func->body->parameters.items;
    IR_FOR_EACH (inst, s->func->body) {
        if (!ir_accesses_buffer(inst))
            continue;
        Poly along = traffic_stride(&affine, inst, (Heading){.variable = variables[0]});
        Poly down = traffic_stride(&affine, inst, (Heading){.variable = variables[1]});
        if (poly_is_constant(down) && poly_offset(down) == 1 &&
            (!poly_is_constant(along) || poly_offset(along) >= SQUARE_SIDE))
            return true;
    }
    return false;
}

// Each block packs its own panels, so it takes as many rows as leave enough blocks.
static void lengthen_columns(const Scheduler *c)
{
    uint32_t *granule = c->schedule->gang.granule;
    uint64_t rows = c->estimate->counts[1];
    for (uint64_t blocks = c->estimate->iterations / rows / granule[0];
         blocks < BLOCKS_FOR_A_PRODUCT && rows >= 2 * (uint64_t)ROWS_FOR_A_PANEL;
         blocks = 2 * blocks + !blocks)
        rows = (rows + 1) / 2;
    rows = rows < MAX_ROWS_FOR_A_PANEL ? rows : MAX_ROWS_FOR_A_PANEL;
    granule[1] *= (uint32_t)(rows + granule[1] - 1) / granule[1];
}

// The tiles of a product go down a column, so that the operand that lies along the lanes stays in
// the cache.
static void choose_block_shape(const Scheduler *c)
{
    const Shader *s = c->shader;
    Schedule *schedule = c->schedule;
    Gang *gang = &schedule->gang;
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++) {
        gang->granule[k] = schedule->tile[k] * schedule->group[k];
        gang->order[k] = k < 2 && schedule->tile[1] > 1 ? 1 - k : k;
        uint32_t extent = s->kernel->extent[k];
        schedule->count_divisor[k] = extent > 0 ? extent : 1;
    }
    if (c->staged_loop)
        lengthen_columns(c);
    if (!schedule->is_tuned || s->kernel->axes < 2 || !s->desc.light || !reads_across_rows(s))
        return;
    for (uint32_t k = 0; k < 2; k++)
        gang->granule[k] = gang->granule[k] > SQUARE_SIDE ? gang->granule[k] : SQUARE_SIDE;
}

// `elements` are those of which each block has a copy.
static uint32_t count_block_iterations(const Scheduler *c, IterationTime time, uint64_t elements)
{
    double wanted = c->tuning.block_work / time.instructions;
    double for_balance = (double)c->estimate->iterations / BLOCKS_FOR_UNKNOWN_COST;
    if (time.is_a_guess && for_balance < wanted)
        wanted = for_balance;
    double for_copies = (double)(elements * UPDATES_FOR_AN_ELEMENT) / time.instructions;
    if (!time.is_a_guess)
        wanted = fmax(wanted, fmax(for_copies, fmin(AMPLE * for_copies, for_balance)));
    uint32_t iterations = 1;
    while (iterations < wanted && iterations < MAX_BLOCK_ITERATIONS)
        iterations *= 2;
    return iterations;
}

// ---- What many iterations update ---------------------------------------------------------------

// Each gives the elements of which a block has a copy.
static uint64_t choose_reductions(const Scheduler *c)
{
    Schedule *schedule = c->schedule;
    uint32_t threads = schedule->group[0];
    uint64_t elements = 0;
    scheduler_choose_reductions(c);
    schedule->group[0] = threads;
    schedule->sum_tree = schedule->tile[0];
    for (size_t k = 0; k < schedule->reductions.count; k++) {
        ReductionSchedule *choice = &schedule->reductions.items[k];
        // Scalar code adds in f64 sooner than it compensates.
        if (threads == 1 && choice->partial_type == GPUC_F32 &&
            c->shader->desc.reductions[k].op == GPUC_REDUCE_ADD)
            choice->partial_type = GPUC_F64;
        choice->by_subgroups = threads > 1 && !choice->is_binned;
        elements +=
            (uint64_t)c->shader->desc.reductions[k].count * (choice->is_binned ? 1 : threads);
    }
    return elements;
}

static uint64_t choose_bins(const Scheduler *c)
{
    uint64_t elements = c->schedule->is_tuned ? scheduler_find_privatisable(c) : 0;
    if (c->tuning.min_work == 0 || elements <= c->estimate->iterations)
        return elements * UPDATES_FOR_AN_ELEMENT;
    c->schedule->privatised.count = 0;
    return 0;
}

void scheduler_choose_gangs(Scheduler *c, bool keeps_float_order)
{
    const Shader *s = c->shader;
    Schedule *schedule = c->schedule;
    Gang *gang = &schedule->gang;
    IterationTime time = scheduler_choose_lanes(c, keeps_float_order);
    if (gang->lies_along_loops)
        c->estimate->launches = 0;
    else
        scheduler_choose_loops(c);

    uint64_t elements = 0;
    schedule->mapping = s->kernel->axes > 0 ? MAPPING_GANGS : MAPPING_AS_LAUNCHED;
    if (schedule->mapping == MAPPING_GANGS) {
        schedule->group[0] = gang->lies_along_loops ? 1 : gang->lanes;
        schedule->gathers_by_group = schedule->group[0] > 1;
        if (schedule->is_tuned && !gang->lies_along_loops && !c->staged_loop) {
            Survey survey = survey_iteration(c);
            choose_tile(c, &survey);
            gang->aligns_rows = gang->lanes > 1 && !survey.has_loops && starts_inside_a_vector(c);
            gang->may_stream = gang->lanes > 1 && !survey.has_loops && has_large_output(c);
        }
        elements = choose_reductions(c) + choose_bins(c);
    }
    choose_block_shape(c);
    gang->block_iterations = count_block_iterations(c, time, elements);
    for (uint32_t k = 0; s->kernel->axes == 0 && k < MAX_FORALL_AXES; k++)
        schedule->group[k] = s->kernel->extent[k];
}
