// Gives each thread of a `forall` a tile of iterations, where that pays.
//
// Tiles at the edge of a dispatch lack some of their iterations. If an iteration is short, such a
// tile takes the others one by one. If not, that would be slow and would multiply the rounds of its
// loops, so the tile stays whole and repeats iterations in place of the missing ones.
//
// With tallies, a tile is instead a long run along x, to repay the making of their copies.
#include "ir/shorthand.h"
#include "schedule/bins.h"
#include "schedule/estimate.h"
#include "schedule/runs.h"
#include "schedule/wide.h"

enum {
    WARP_THREADS = 32,
    MIN_UPDATES_FOR_A_BIN = 2,
    MIN_GROUPS = 64,       // groups shrink to leave this many, for the sake of balance
    MIN_GROUP_THREADS = 8, // but fill a CPU's vector
};

typedef struct {
    Shader *shader;
    Jam jam;
    IrBuilder *b;
    uint32_t size[MAX_FORALL_AXES];
    uint32_t stride[MAX_FORALL_AXES]; // between a thread's iterations
    IrValue *group[MAX_FORALL_AXES];  // u32, like the offsets
    IrValue *origin[MAX_FORALL_AXES]; // the offset of its first, from the dispatch's
} Tiler;

// ---- The shape ---------------------------------------------------------------------------------

static void choose_ideal_tile(Tiler *t)
{
    const Tuning *tuning = &t->shader->tuning;
    const JamTraits *traits = &t->jam.traits;
    bool is_line = t->shader->kernel->axes == 1;
    uint32_t *size = t->size;
    size[0] = size[1] = size[2] = 1;
    if (traits->has_own_loop || (!t->shader->desc.light && !traits->can_repeat))
        return;
    if (traits->shares_loads) {
        size[0] = is_line ? tuning->reuse_line : tuning->reuse_x;
        size[1] = is_line ? 1 : tuning->reuse_y;
    } else if (traits->has_loops) {
        size[0] = tuning->joined_x * (is_line ? tuning->joined_y : 1);
        size[1] = is_line ? 1 : tuning->joined_y;
    } else if (!traits->moves_neighbours) {
        return;
    } else if (traits->reads_a_window && !is_line) {
        size[0] = tuning->window_x;
        size[1] = tuning->window_y;
    } else {
        size[0] = tuning->stream;
    }
}

static uint32_t volume(const uint32_t *size)
{
    return size[0] * size[1] * size[2];
}

static void choose_tile(Tiler *t)
{
    const Shader *s = t->shader;
    choose_ideal_tile(t);
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++) {
        while (t->size[k] > forecast_count(s, k))
            t->size[k] /= 2;
    }
    while (volume(t->size) > 1 &&
           (!jam_fits(&t->jam, t->size, false) ||
            s->forecast.iterations / volume(t->size) < s->tuning.min_threads))
        t->size[t->size[1] > t->size[0] ? 1 : 0] /= 2;
}

// Doubles the group along an axis while that is of use and there are no more than `threads`.
static void grow_group(const Tiler *t, uint32_t axis, uint32_t threads)
{
    Shader *s = t->shader;
    uint32_t *group = s->desc.group_size;
    while (2 * volume(group) <= threads &&
           2 * group[axis] <= s->options->profile.max_group_size[axis] &&
           (uint64_t)group[axis] * t->size[axis] < forecast_count(s, axis))
        group[axis] *= 2;
}

// On a CPU a group is one row if it can be, which shows the driver what all its threads share.
static void choose_group(const Tiler *t, uint32_t threads)
{
    Shader *s = t->shader;
    while (threads > s->options->profile.max_group_invocations ||
           (threads > MIN_GROUP_THREADS &&
            s->forecast.iterations / volume(t->size) / threads < MIN_GROUPS))
        threads /= 2;
    uint32_t *group = s->desc.group_size;
    group[0] = group[1] = group[2] = 1;
    grow_group(t, 0, threads < s->tuning.tile_row ? threads : s->tuning.tile_row);
    bool stays_a_row = s->tuning.contiguous && group[0] >= MIN_GROUP_THREADS;
    for (uint32_t k = 1; k < s->kernel->axes && !stays_a_row; k++)
        grow_group(t, k, threads);
    grow_group(t, 0, threads);
}

// Gives whether copies of the tallies would pay.
static bool choose_run(Tiler *t)
{
    Shader *s = t->shader;
    uint64_t row = forecast_count(s, 0) / (s->tuning.contiguous ? 1 : WARP_THREADS);
    uint32_t run = 1;
    while (2 * run <= s->tuning.bin_run && 2 * run <= run_limit(&t->jam) && run < row &&
           s->forecast.iterations / run / 2 >= s->tuning.min_threads)
        run *= 2;
    uint64_t bins = 0;
    for (size_t k = 0; k < s->tallies.count; k++)
        bins += s->tallies.items[k].count;
    uint64_t updates = (uint64_t)run * (s->tuning.share_results ? s->tuning.bin_threads : 1);
    t->size[0] = run;
    return bins > 0 && run > 1 && updates >= MIN_UPDATES_FOR_A_BIN * bins;
}

// ---- The code ----------------------------------------------------------------------------------

static void find_origin(Tiler *t, uint32_t axis)
{
    IrBuilder *b = t->b;
    gpuc_kernel_desc *desc = &t->shader->desc;
    const Tuning *tuning = &t->shader->tuning;
    uint32_t threads = desc->group_size[axis];
    bool is_adjacent = axis > 0 || tuning->contiguous || t->size[axis] <= tuning->adjacent;
    t->stride[axis] = is_adjacent ? 1 : threads;
    t->group[axis] = ir_as_unsigned(b, ir_thread(b, THREAD_BLOCK_IDX, axis));
    IrValue *thread = threads == 1 ? ir_i32(b, 0) : ir_thread(b, THREAD_THREAD_IDX, axis);
    thread = ir_binary_int(b, IR_MUL, ir_as_unsigned(b, thread), is_adjacent ? t->size[axis] : 1);
    IrValue *start = ir_binary_int(b, IR_MUL, t->group[axis], desc->group_span[axis]);
    t->origin[axis] = ir_binary(b, IR_ADD, start, thread);
}

static IrValue *offset_of(const Tiler *t, uint32_t axis, uint32_t place)
{
    return ir_binary_int(t->b, IR_ADD, t->origin[axis], (int64_t)place * t->stride[axis]);
}

static IrValue *exists(const Tiler *t, uint32_t axis, IrValue *offset)
{
    return ir_binary(t->b, IR_LT, offset, t->shader->header.count[axis]);
}

static IrValue *variable_at(const Tiler *t, IrValue *first, IrValue *offset)
{
    return ir_binary(t->b, IR_ADD, first, ir_cast(t->b, SCALAR_I32, offset));
}

// `first_x` has the value of the header's.
static void write_tile(const Tiler *t, IrValue *first_x, bool is_whole)
{
    const Shader *s = t->shader;
    IrValue **variables[MAX_FORALL_AXES] = {0};
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        variables[k] = arena_array(s->arena, IrValue *, t->size[k]);
        IrValue *base = variable_at(t, k == 0 ? first_x : s->header.first[k], t->origin[k]);
        for (uint32_t place = 0; place < t->size[k]; place++) {
            IrValue *own = ir_binary_int(t->b, IR_ADD, base, (int64_t)place * t->stride[k]);
            variables[k][place] =
                is_whole || place == 0
                    ? own
                    : ir_select(t->b, exists(t, k, offset_of(t, k, place)), own, base);
        }
    }
    jam_write(&t->jam, t->b, t->size, variables);
}

static void write_one_by_one(const Tiler *t)
{
    IrBuilder *b = t->b;
    const Shader *s = t->shader;
    IrInst *loops[MAX_FORALL_AXES] = {0};
    IrValue *variables[MAX_FORALL_AXES];
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        IrValue *offset = t->origin[k];
        if (t->size[k] > 1) {
            IrValue *end = ir_binary(b, IR_MIN, offset_of(t, k, t->size[k]), s->header.count[k]);
            loops[k] = ir_begin_count(b, offset, end, &offset);
            loops[k]->max_trips = t->size[k];
        }
        variables[k] = variable_at(t, s->header.first[k], offset);
    }
    ir_clone_into(b, t->jam.iteration, variables);
    for (uint32_t k = s->kernel->axes; k-- > 0;) {
        if (loops[k])
            ir_end_count(b, loops[k], ir_u32(b, t->stride[k]));
    }
}

// Whether every dispatch is known to cover a multiple of `unit` iterations. libgpuc cuts launches
// only between groups, but a host that the compiler has not seen may cut them anywhere.
static bool comes_in(const Tiler *t, uint32_t axis, uint32_t unit)
{
    const Shader *s = t->shader;
    uint32_t extent = s->kernel->extent[axis];
    return unit == 1 || (s->options->launch && extent != 0 && extent % unit == 0);
}

static bool are_all_whole(const Tiler *t, uint32_t axis)
{
    return t->size[axis] == 1 ||
           comes_in(t, axis,
                    t->stride[axis] > 1 ? t->shader->desc.group_span[axis] : t->size[axis]);
}

// With long iterations the whole group decides alike, or threads in step would run both versions.
static IrValue *is_whole_along(const Tiler *t, uint32_t axis)
{
    IrBuilder *b = t->b;
    const Shader *s = t->shader;
    if (are_all_whole(t, axis))
        return ir_bool(s->module, true);
    if (s->desc.light)
        return exists(t, axis, offset_of(t, axis, t->size[axis] - 1));
    uint32_t span = s->desc.group_span[axis];
    IrValue *last = ir_binary_int(b, IR_MUL, t->group[axis], span);
    IrValue *is_inside = exists(t, axis, ir_binary_int(b, IR_ADD, last, span - 1));
    if (t->stride[axis] > 1)
        return is_inside;
    IrValue *odd = ir_binary_int(b, IR_AND, s->header.count[axis], t->size[axis] - 1);
    return ir_binary(b, IR_OR, is_inside, ir_binary_int(b, IR_EQ, odd, 0));
}

// Wide accesses need known alignment. So where every launch is likely to start alike, whole tiles
// assume the low bits of that start: the value that comes back shows them, and `holds` gains the
// test.
static IrValue *assume_alignment(const Tiler *t, IrValue **holds)
{
    const Shader *s = t->shader;
    const gpuc_launch_desc *launch = s->options->launch;
    IrValue *first = s->header.first[0];
    int64_t mask = (wide_limit(s) < t->size[0] ? wide_limit(s) : t->size[0]) - 1;
    if (t->stride[0] > 1 || !launch || (launch->start[0] != 0 && s->kernel->extent[0] == 0))
        return first;
    IrValue *aligned = ir_binary_int(t->b, IR_AND, first, ~mask);
    IrValue *assumed = ir_binary_int(t->b, IR_ADD, aligned, launch->start[0] & mask);
    *holds = ir_binary(t->b, IR_AND, *holds, ir_binary(t->b, IR_EQ, first, assumed));
    return assumed;
}

static void write_either_version(const Tiler *t)
{
    IrBuilder *b = t->b;
    const Shader *s = t->shader;
    IrValue *is_whole = ir_bool(s->module, true);
    for (uint32_t k = 0; k < s->kernel->axes; k++)
        is_whole = ir_binary(b, IR_AND, is_whole, is_whole_along(t, k));
    bool has_edges = !is_whole->is_constant;
    IrValue *first_x = assume_alignment(t, &is_whole);
    IrInst *branch = ir_emit(b, IR_IF, is_whole);
    ir_enter(b, branch->regions[IR_THEN]);
    write_tile(t, first_x, true);
    ir_emit_list(b, IR_YIELD, NULL, 0);
    ir_enter(b, branch->regions[IR_ELSE]);
    if (s->desc.light || !has_edges)
        write_one_by_one(t);
    else
        write_tile(t, s->header.first[0], false);
    ir_end_if(b, branch);
}

static void write_run(const Tiler *t)
{
    IrValue *end = ir_binary(t->b, IR_MIN, offset_of(t, 0, t->size[0]), t->shader->header.count[0]);
    Run run = {{t->origin[0], t->origin[1], t->origin[2]}, end, t->stride[0], t->size[0]};
    run_write(&t->jam, t->b, &run);
}

void shader_map_tiles(Shader *s)
{
    Tiler t = {s, jam_take_iteration(s), .size = {1, 1, 1}, .stride = {1, 1, 1}};
    IrBuilder b = shader_start(s);
    b.span = s->kernel->span;
    t.b = &b;
    bool is_run = choose_run(&t);
    if (!is_run)
        choose_tile(&t);
    if (volume(t.size) > 1)
        choose_group(&t, is_run ? s->tuning.bin_threads : s->tuning.tile_threads);
    IrValue *has_work = ir_bool(s->module, true);
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
        s->desc.group_span[k] = s->desc.group_size[k] * t.size[k];
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        find_origin(&t, k);
        if (!comes_in(&t, k, s->desc.group_span[k]))
            has_work = ir_binary(&b, IR_AND, has_work, exists(&t, k, t.origin[k]));
    }
    IrInst *guard = ir_begin_if(&b, has_work);
    if (is_run)
        write_run(&t);
    else if (volume(t.size) > 1)
        write_either_version(&t);
    else
        write_one_by_one(&t);
    ir_end_if(&b, guard);
    if (is_run)
        bins_stand_in_for_tallies(s);
}
