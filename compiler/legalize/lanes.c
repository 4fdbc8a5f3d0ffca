// Threads are numbered by subgroup and lane, which makes warps runs of them by construction. That
// leaves the size. Where subgroups are known to be full it is the reported one, and otherwise the
// group measures it.
#include "legalize/lanes.h"

// The words of shared memory in which a group measures its subgroups.
enum {
    WIDEST,     // the highest lane, plus one
    LAST_PLACE, // the highest subgroup's number above LANE_BITS, and its highest lane
    TICKETS,    // the subgroups that have been given a number
    LANE_BITS = 7,
};

static IrValue *group_threads(const Shader *s, IrBuilder *b)
{
    IrValue *threads = ir_i32(b, 1);
    for (uint32_t axis = 0; axis < MAX_FORALL_AXES; axis++)
        threads = ir_binary(b, IR_MUL, threads, shader_block_dim(s, b, axis));
    return threads;
}

static void barrier(IrBuilder *b)
{
    ir_emit_list(b, IR_BARRIER, NULL, 0);
}

static IrValue *declare_words(const Shader *s, IrBuilder *b)
{
    uint32_t count = s->options->lacks_warp_ids ? TICKETS + 1 : LAST_PLACE + 1;
    IrArrayType type = *ir_array_of(s->module, SPACE_SHARED, SCALAR_I32, count);
    type.atomic = true;
    IrValue *words = ir_storage(b, arena_copy(s->arena, &type, sizeof type), "warp_census");
    IrInst *first = ir_begin_if(b, ir_binary_int(b, IR_EQ, ir_thread(b, THREAD_THREAD_IDX, 0), 0));
    for (uint32_t k = 0; k < count; k++)
        ir_flat_store(b, words, ir_i32(b, k), 0, ir_i32(b, 0));
    ir_end_if(b, first);
    barrier(b);
    return words;
}

// Zero for a thread that does not draw.
static IrValue *draw_ticket(IrBuilder *b, IrValue *words, IrValue *draws)
{
    IrValue *step = ir_select(b, draws, ir_i32(b, 1), ir_i32(b, 0));
    IrValue *ticket = ir_flat_atomic(b, ATOMIC_ADD, words, ir_i32(b, TICKETS), step);
    return ir_select(b, draws, ticket, ir_i32(b, 0));
}

// For a language that does not number subgroups. The full ones draw first, so a short one is last.
static IrValue *number_by_tickets(IrBuilder *b, IrValue *words, IrValue *lane)
{
    IrValue *count = ir_warp(b, WARP_SUM, ir_i32(b, 1), NULL);
    IrValue *leads = ir_binary(b, IR_EQ, lane, ir_warp(b, WARP_MIN, lane, NULL));
    barrier(b);
    IrValue *is_full = ir_binary(b, IR_EQ, count, ir_flat_load(b, words, ir_i32(b, WIDEST), 0));
    IrValue *early = draw_ticket(b, words, ir_binary(b, IR_AND, leads, is_full));
    barrier(b);
    IrValue *late =
        draw_ticket(b, words, ir_binary(b, IR_AND, leads, ir_unary(b, IR_NOT, is_full)));
    return ir_warp(b, WARP_MAX, ir_binary(b, IR_OR, early, late), NULL);
}

static IrValue *place_of(IrBuilder *b, IrValue *subgroup, IrValue *size, IrValue *lane)
{
    return ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, subgroup, size), lane);
}

static Lanes as_reported(IrBuilder *b)
{
    Lanes lanes = {ir_thread(b, THREAD_WARP_SIZE, 0), .lane = ir_thread(b, THREAD_LANE_ID, 0)};
    lanes.thread = place_of(b, ir_thread(b, THREAD_WARP_ID, 0), lanes.size, lanes.lane);
    return lanes;
}

// No two threads have one place, so if the highest place is the last thread's there are no gaps.
// Subgroups that leave gaps cannot serve as warps. A lone one shows nothing of its width.
static Lanes as_measured(const Shader *s, IrBuilder *b, IrValue *threads)
{
    IrValue *words = declare_words(s, b);
    IrValue *lane = ir_thread(b, THREAD_LANE_ID, 0);
    ir_flat_atomic(b, ATOMIC_MAX, words, ir_i32(b, WIDEST), ir_binary_int(b, IR_ADD, lane, 1));
    IrValue *subgroup = s->options->lacks_warp_ids ? number_by_tickets(b, words, lane)
                                                   : ir_thread(b, THREAD_WARP_ID, 0);
    ir_flat_atomic(b, ATOMIC_MAX, words, ir_i32(b, LAST_PLACE),
                   place_of(b, subgroup, ir_i32(b, 1 << LANE_BITS), lane));
    barrier(b);

    IrValue *last = ir_flat_load(b, words, ir_i32(b, LAST_PLACE), 0);
    IrValue *last_subgroup = ir_binary_int(b, IR_SHR, last, LANE_BITS);
    IrValue *last_lane = ir_binary_int(b, IR_AND, last, (1 << LANE_BITS) - 1);
    IrValue *widest = ir_flat_load(b, words, ir_i32(b, WIDEST), 0);
    IrValue *reported = ir_thread(b, THREAD_WARP_SIZE, 0);
    IrValue *size = ir_select(b, ir_binary_int(b, IR_EQ, last_subgroup, 0), reported, widest);
    IrValue *end = ir_binary_int(b, IR_ADD, place_of(b, last_subgroup, size, last_lane), 1);
    IrValue *is_dense = ir_binary(b, IR_EQ, end, threads);
    IrValue *lower_bits = ir_binary(b, IR_AND, size, ir_binary_int(b, IR_SUB, size, 1));
    IrValue *serves = ir_binary(b, IR_AND, is_dense, ir_binary_int(b, IR_EQ, lower_bits, 0));

    Lanes lanes = {.thread = place_of(b, subgroup, size, lane)};
    lanes.thread = ir_select(b, serves, lanes.thread, ir_thread(b, THREAD_THREAD_IDX, 0));
    lanes.size = ir_select(b, serves, size, ir_i32(b, 1));
    lanes.lane = ir_select(b, serves, lane, ir_i32(b, 0));
    return lanes;
}

static void yield_lanes(IrBuilder *b, Lanes lanes)
{
    ir_emit(b, IR_YIELD, lanes.size, lanes.lane, lanes.thread);
}

// The host asks for full subgroups whenever they divide the group. The driver knows both numbers,
// and compiles only one arm.
static Lanes as_reported_if_whole(const Shader *s, IrBuilder *b, IrValue *threads)
{
    IrValue *mask = ir_binary_int(b, IR_SUB, ir_thread(b, THREAD_WARP_SIZE, 0), 1);
    IrInst *branch =
        ir_emit(b, IR_IF, ir_binary_int(b, IR_EQ, ir_binary(b, IR_AND, threads, mask), 0));
    ir_enter(b, branch->regions[IR_THEN]);
    yield_lanes(b, as_reported(b));
    ir_enter(b, branch->regions[IR_ELSE]);
    yield_lanes(b, as_measured(s, b, threads));
    ir_continue_after(b, branch);
    Lanes lanes = {.size = ir_add_result(s->module, branch, SCALAR_I32, NULL)};
    lanes.lane = ir_add_result(s->module, branch, SCALAR_I32, NULL);
    lanes.thread = ir_add_result(s->module, branch, SCALAR_I32, NULL);
    return lanes;
}

static Lanes choose_and_find(Shader *s, IrBuilder *b, IrValue *threads)
{
    const gpuc_profile *profile = &s->options->profile;
    if (!(profile->features & GPUC_FEATURE_FULL_SUBGROUPS) || s->options->lacks_warp_ids)
        return as_measured(s, b, threads);
    bool is_known = threads->is_constant && profile->subgroup_size > 0;
    if (is_known && threads->constant.u % profile->subgroup_size != 0)
        return as_measured(s, b, threads);
    s->desc.features |= GPUC_FEATURE_FULL_SUBGROUPS;
    return is_known ? as_reported(b) : as_reported_if_whole(s, b, threads);
}

Lanes lanes_find(Shader *s, IrBuilder *b)
{
    IrValue *threads = group_threads(s, b);
    Lanes lanes = choose_and_find(s, b, threads);
    IrValue *first = ir_binary(b, IR_SUB, lanes.thread, lanes.lane);
    lanes.present = ir_binary(b, IR_MIN, lanes.size, ir_binary(b, IR_SUB, threads, first));
    return lanes;
}
