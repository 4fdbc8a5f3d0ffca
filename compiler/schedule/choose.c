// Chooses whether a kernel is worth tuning, and which thread runs which of its iterations.
#include "analysis/cost.h"
#include "schedule/scheduler.h"

enum {
    MAX_TUNED_INSTRUCTIONS = 10000,
    UNKNOWN_TRIPS = 64,
    CODE_FOR_MIN_WORK = 32,
    WARP_THREADS = 32,
    MIN_GROUPS = 64,          // groups shrink to leave this many, for the sake of balance
    MIN_GROUP_THREADS = 8,    // but fill a CPU's vector
    MAX_THREAD_TRIPS = 32768, // of all the loops in a run, which then fit the budget of any driver
    MAX_FLAT_RUN = 4000,      // no power of two, so that runs fall into different cache sets
    MIN_UPDATES_FOR_A_BIN = 2,
    WORK_FOR_A_SQUARED_WORD = 2048,
};

static uint32_t volume(const uint32_t *size)
{
    return size[0] * size[1] * size[2];
}

// ---- Whether to tune ---------------------------------------------------------------------------

static uint64_t likely_trips(void *context, const IrInst *loop)
{
    const Scheduler *c = context;
    uint64_t trips = estimate_trips(c->estimate, c->shader, c->launch, loop);
    return trips > 0 ? trips : c->shader->kernel->has_tasks ? TASK_TRIPS : UNKNOWN_TRIPS;
}

// Traces are kept in order by each thread.
static bool can_be_tuned(const Shader *s)
{
    uint64_t count = 0;
    IR_FOR_EACH (inst, s->func->body) {
        if (inst->op == IR_TRACE || ++count > MAX_TUNED_INSTRUCTIONS)
            return false;
    }
    return true;
}

// New code would change the order of a float reduction in the middle of a run.
static bool may_change_code(const Shader *s)
{
    for (uint32_t k = 0; k < s->desc.reduction_count; k++) {
        if (scalar_is_float((ScalarType)s->desc.reductions[k].type))
            return false;
    }
    return true;
}

static uint64_t work_of_launch(Scheduler *c)
{
    uint64_t work = cost_of_region(&(CostModel){cost_size, likely_trips, c}, c->shader->func->body);
    return cost_product(work, c->estimate->iterations) + 1;
}

// A driver's time to compile grows with the code, so a launch gets code in proportion to its work.
// Once the launches together have done the work that earns the most, the kernel gets that.
static void weigh(Scheduler *c, uint64_t work, bool is_frequent)
{
    Tuning *tuning = &c->tuning;
    c->schedule->is_tuned = work > tuning->min_work || is_frequent;
    uint64_t price = tuning->min_work / CODE_FOR_MIN_WORK, full_price = price * tuning->max_code;
    if (work >= full_price || is_frequent || !c->launch)
        return;
    tuning->max_code = (uint32_t)(work / price);
    // On the CPU device a few long iterations gain too, once they fill a vector.
    uint64_t iterations = c->estimate->iterations;
    bool fills_a_vector = shader_is_native(c->shader) && work > price &&
                          iterations >= c->shader->options->profile.subgroup_size;
    if (may_change_code(c->shader) && (iterations > tuning->min_threads || fills_a_vector))
        c->estimate->launches = full_price / work + 1;
}

// Lavapipe clears private arrays with straight-line code, and its time to compile that grows with
// the square of their size. A buffer is slower to reach, so the largest launches still keep them.
static bool should_spill(Scheduler *c)
{
    const Shader *s = c->shader;
    if (!s->options->has_own_buffers || c->tuning.spill_words == 0)
        return false;
    uint64_t words = legalize_spillable_words(s);
    return words >= c->tuning.spill_words &&
           work_of_launch(c) / words / words < WORK_FOR_A_SQUARED_WORD;
}

// ---- Groups ------------------------------------------------------------------------------------

// The shortest axis that is worth doubling, or -1.
static int axis_to_grow(const Shader *s, const uint32_t *group)
{
    int shortest = -1;
    for (int k = 0; k < (int)s->kernel->axes; k++) {
        bool covers_extent = s->kernel->extent[k] != 0 && group[k] >= s->kernel->extent[k];
        if (covers_extent || 2 * group[k] > s->options->profile.max_group_size[k])
            continue;
        if (shortest < 0 || group[k] < group[shortest])
            shortest = k;
    }
    return shortest;
}

// For one iteration a thread: 256, 16x16 or 8x8x4, and a thin axis leaves its share to the others.
static void choose_square_group(const Scheduler *c)
{
    for (uint32_t threads = 2; threads <= c->tuning.group_threads; threads *= 2) {
        int axis = axis_to_grow(c->shader, c->schedule->group);
        if (axis < 0 || threads > c->shader->options->profile.max_group_invocations)
            break;
        c->schedule->group[axis] *= 2;
    }
}

// Doubles the group along an axis while that is of use and there are no more than `threads`.
static void grow_group(const Scheduler *c, uint32_t axis, uint32_t threads)
{
    uint32_t *group = c->schedule->group;
    while (2 * volume(group) <= threads &&
           2 * group[axis] <= c->shader->options->profile.max_group_size[axis] &&
           (uint64_t)group[axis] * c->schedule->tile[axis] < c->estimate->counts[axis])
        group[axis] *= 2;
}

// For several. On a CPU a group is one row if it can be, which shows the driver what all its
// threads share.
static void choose_wide_group(const Scheduler *c, uint32_t threads)
{
    const Schedule *schedule = c->schedule;
    while (threads > c->shader->options->profile.max_group_invocations ||
           (threads > MIN_GROUP_THREADS &&
            c->estimate->iterations / volume(schedule->tile) / threads < MIN_GROUPS))
        threads /= 2;
    grow_group(c, 0, threads < c->tuning.tile_row ? threads : c->tuning.tile_row);
    bool stays_a_row = c->tuning.contiguous && schedule->group[0] >= MIN_GROUP_THREADS;
    for (uint32_t k = 1; k < c->shader->kernel->axes && !stays_a_row; k++)
        grow_group(c, k, threads);
    grow_group(c, 0, threads);
}

// ---- Tiles -------------------------------------------------------------------------------------

// The branches that jamming puts into loops. `in_loop` says that the tile will be the body of one.
static uint64_t jammed_branches(const Survey *survey, const uint32_t *tile, bool in_loop)
{
    uint64_t branches = 0;
    for (unsigned axes = 0; axes < AXIS_SETS; axes++) {
        uint64_t copies = 1;
        for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
            copies *= axes >> k & 1 ? tile[k] : 1;
        if (copies > 1)
            branches += copies * (in_loop ? survey->branches : survey->branches_in_loops)[axes];
    }
    return branches;
}

static bool tile_fits(const Scheduler *c, const Survey *survey, const uint32_t *tile, bool in_loop)
{
    return survey_size(survey, tile) <= c->tuning.max_code &&
           jammed_branches(survey, tile, in_loop) <= MAX_LOOP_BRANCHES;
}

// A window's tile is chosen before it is known which of its loops remain.
static void limit_window_tile(const Scheduler *c)
{
    uint32_t *tile = c->schedule->tile;
    Survey survey = survey_iteration(c);
    while (jammed_branches(&survey, tile, false) > MAX_LOOP_BRANCHES)
        tile[tile[1] > tile[0] ? 1 : 0] /= 2;
    c->schedule->is_interleaved &= tile[0] > 1;
}

static void choose_ideal_tile(const Scheduler *c, const Survey *survey, uint32_t *tile)
{
    const Tuning *tuning = &c->tuning;
    bool is_line = c->shader->kernel->axes == 1;
    if (survey->has_divergent_loop || (c->schedule->pads_edges && !survey->is_idempotent))
        return;
    if (survey->shares_loads) {
        tile[0] = is_line ? tuning->reuse_line : tuning->reuse_x;
        tile[1] = is_line ? 1 : tuning->reuse_y;
    } else if (survey->has_loops) {
        tile[0] = tuning->joined_x * (is_line ? tuning->joined_y : 1);
        tile[1] = is_line ? 1 : tuning->joined_y;
    } else if (survey->is_streaming && survey->reads_a_window && !is_line) {
        tile[0] = tuning->window_x;
        tile[1] = tuning->window_y;
    } else if (survey->is_streaming) {
        tile[0] = tuning->stream;
    }
}

// Wide accesses need known alignment, which is worth a test if every launch is likely to start
// alike.
static void choose_alignment(const Scheduler *c)
{
    Schedule *schedule = c->schedule;
    if (schedule->is_interleaved || !c->launch)
        return;
    int64_t start = c->launch->start[c->shader->written_axis[0]];
    if (start != 0 && c->shader->kernel->extent[0] == 0)
        return;
    schedule->start_alignment =
        schedule->access_words < schedule->tile[0] ? schedule->access_words : schedule->tile[0];
    schedule->start_phase = (uint32_t)start & (schedule->start_alignment - 1);
}

// Taking the iterations at an edge singly would be slow if they are long, and would multiply the
// trips of their loops.
static void choose_tile(const Scheduler *c, const Survey *survey)
{
    uint32_t *tile = c->schedule->tile;
    c->schedule->pads_edges = !c->shader->desc.light;
    choose_ideal_tile(c, survey, tile);
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++) {
        while (tile[k] > c->estimate->counts[k])
            tile[k] /= 2;
    }
    while (volume(tile) > 1 && (!tile_fits(c, survey, tile, false) ||
                                c->estimate->iterations / volume(tile) < c->tuning.min_threads))
        tile[tile[1] > tile[0] ? 1 : 0] /= 2;
}

// ---- Runs --------------------------------------------------------------------------------------

// A loop's last test takes an iteration too, so the body spends at most twice its trips.
static uint32_t longest_run(const Survey *survey)
{
    if (survey->trips > LIGHT_TRIPS || survey->hides_a_loop)
        return 1;
    return (uint32_t)(MAX_THREAD_TRIPS / (1 + 2 * survey->trips));
}

static void choose_run(const Scheduler *c, const Survey *survey, uint32_t length)
{
    bool pays = !survey->has_divergent_loop && survey->is_streaming;
    uint32_t pass[] = {pays ? c->tuning.fold_width : 1, 1, 1};
    while (pass[0] > 1 && (pass[0] > length || !tile_fits(c, survey, pass, true)))
        pass[0] /= 2;
    c->schedule->mapping = MAPPING_RUNS;
    c->schedule->tile[0] = length;
    c->schedule->run_width = pass[0];
}

// The run that would repay privatising so many elements, or 1 if none would.
static uint32_t run_for_privatising(const Scheduler *c, const Survey *survey, uint64_t elements)
{
    const Tuning *tuning = &c->tuning;
    uint64_t row = c->estimate->counts[0] / (tuning->contiguous ? 1 : WARP_THREADS);
    uint32_t run = 1;
    while (2 * run <= tuning->bin_run && 2 * run <= longest_run(survey) && run < row &&
           c->estimate->iterations / run / 2 >= tuning->min_threads)
        run *= 2;
    uint64_t updates = (uint64_t)run * (tuning->share_results ? tuning->bin_threads : 1);
    return elements > 0 && updates >= MIN_UPDATES_FOR_A_BIN * elements ? run : 1;
}

// ---- The mapping -------------------------------------------------------------------------------

// libgpuc cuts launches only between groups, but a host that the compiler has not seen may cut them
// anywhere.
static void choose_count_divisors(const Scheduler *c)
{
    const uint32_t *extent = c->shader->kernel->extent;
    for (uint32_t k = 0; c->launch && k < MAX_FORALL_AXES; k++)
        c->schedule->count_divisor[k] = extent[k] > 0 ? extent[k] : 1;
}

static void map_reduction(const Scheduler *c)
{
    Schedule *schedule = c->schedule;
    scheduler_choose_reductions(c);
    if (schedule->mapping == MAPPING_TEAMS)
        return;
    schedule->mapping = MAPPING_FLAT_RUNS;
    schedule->tile[0] = MAX_FLAT_RUN;
    schedule->is_interleaved = !c->tuning.contiguous;
    if (!schedule->is_tuned || c->shader->kernel->axes > 1)
        return;
    Survey survey = survey_iteration(c);
    if (longest_run(&survey) > 1) {
        choose_run(c, &survey, longest_run(&survey));
        schedule->sum_tree = c->tuning.fold_width;
    }
}

static void map_tuned(const Scheduler *c)
{
    Schedule *schedule = c->schedule;
    Survey survey = survey_iteration(c);
    uint32_t run = run_for_privatising(c, &survey, scheduler_find_privatisable(c));
    if (run > 1) {
        choose_run(c, &survey, run);
    } else {
        schedule->privatised.count = 0;
        choose_tile(c, &survey);
    }
    if (volume(schedule->tile) == 1)
        choose_square_group(c);
    else
        choose_wide_group(c, run > 1 ? c->tuning.bin_threads : c->tuning.tile_threads);
    schedule->is_interleaved =
        !c->tuning.contiguous && schedule->tile[0] > c->tuning.adjacent && schedule->group[0] > 1;
    choose_alignment(c);
    scheduler_choose_rotation(c);
    choose_count_divisors(c);
}

static void choose_access_width(const Scheduler *c)
{
    const Shader *s = c->shader;
    bool pairs = c->tuning.pairs && (s->options->profile.features & GPUC_FEATURE_INT64);
    uint32_t most = s->desc.address_offset ? 1 : MAX_VECTOR_COMPONENTS * (pairs ? 2 : 1);
    c->schedule->access_words = c->tuning.wide_words < most ? c->tuning.wide_words : most;
    c->schedule->pairs_words = pairs;
}

// The order of sums must not depend on how often a kernel has run.
static void choose_for_cpu_device(Scheduler *c, const ScheduleRequest *request)
{
    uint64_t work = can_be_tuned(c->shader) ? work_of_launch(c) : 0;
    if (work > 0)
        weigh(c, work, request->is_frequent);
    scheduler_choose_gangs(c, request->keeps_float_order || work <= c->tuning.min_work);
}

// Whether the threads of a group work together: in teams, or by staging.
static void choose_cooperation(Scheduler *c, uint64_t work, const ScheduleRequest *request)
{
    // Teams change the order of sums, which must not depend on how often a kernel has run.
    if (work > c->tuning.min_work && scheduler_choose_teams(c, request->keeps_float_order))
        c->estimate->launches = 0;
    else if (c->schedule->is_tuned)
        scheduler_choose_staging(c);
}

Schedule schedule_choose(const Shader *s, const ScheduleRequest *request, LaunchEstimate *estimate)
{
    Schedule schedule = {.mapping = MAPPING_TILES,
                         .group = {1, 1, 1},
                         .tile = {1, 1, 1},
                         .count_divisor = {1, 1, 1},
                         .start_alignment = 1,
                         .sum_tree = 1};
    *estimate = estimate_launch(s, request->launch);
    Scheduler c = {s, request->launch, .estimate = estimate, .schedule = &schedule};
    tuning_choose(&s->options->profile, request->tuning, &c.tuning);
    schedule.gathers_by_group = c.tuning.share_results;
    if (shader_is_native(s)) {
        choose_for_cpu_device(&c, request);
        return schedule;
    }
    if (!request->stays_untuned && can_be_tuned(s)) {
        uint64_t work = work_of_launch(&c);
        weigh(&c, work, request->is_frequent);
        if (s->kernel->axes > 0)
            choose_cooperation(&c, work, request);
    }
    choose_access_width(&c);
    schedule.spills = should_spill(&c);
    scheduler_choose_loops(&c);

    if (s->kernel->axes == 0) {
        schedule.mapping = MAPPING_AS_LAUNCHED;
        for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
            schedule.group[k] = s->kernel->extent[k];
    } else if (s->desc.reduction_count > 0) {
        map_reduction(&c);
    } else if (schedule.mapping != MAPPING_TILES) {
        if (schedule.mapping == MAPPING_STAGED_TILES && schedule.staging.kind == STAGED_WINDOW)
            limit_window_tile(&c);
        choose_count_divisors(&c);
        if (staging_is_product(&schedule.staging))
            scheduler_choose_neighbours(&c);
    } else if (schedule.is_tuned) {
        map_tuned(&c);
    } else {
        choose_square_group(&c);
    }
    return schedule;
}
