// Writes the partial results of reductions to the records that the host folds.
//
// On a GPU a group combines its threads' results into one record, by subgroups and then in shared
// memory. A software driver is faster with no barriers, so there each thread writes a record.
#include "schedule/reducer.h"

enum {
    // A group combines up to this many partial results at a time, for up to so many elements.
    TILE_PARTIALS = 1024,
    TILE_ELEMENTS = 16,
};

// ---- Partial results in memory -----------------------------------------------------------------

IrValue *reducer_scale_add(IrBuilder *b, IrValue *index, uint32_t scale, IrValue *start)
{
    return ir_binary(b, IR_ADD, ir_binary_int(b, IR_MUL, index, scale), start);
}

static bool holds_f64(const IrValue *array)
{
    return array->array->fields[0].type == SCALAR_F64;
}

IrWords slot_load(IrBuilder *b, Slot slot)
{
    if (holds_f64(slot.array))
        return ir_split_words(b, ir_flat_load(b, slot.array, slot.first, 0));
    IrWords words = {.count = slot.count};
    for (int64_t k = 0; k < slot.count; k++)
        words.at[k] =
            ir_flat_load(b, slot.array, ir_binary_int(b, IR_ADD, slot.first, k * slot.step), 0);
    return words;
}

void slot_store(IrBuilder *b, Slot slot, IrWords words)
{
    if (holds_f64(slot.array)) {
        ir_flat_store(b, slot.array, slot.first, 0, ir_join_words(b, SCALAR_F64, words));
        return;
    }
    for (int64_t k = 0; k < slot.count; k++)
        ir_flat_store(b, slot.array, ir_binary_int(b, IR_ADD, slot.first, k * slot.step), 0,
                      words.at[k]);
}

Slot slot_of_partial(IrBuilder *b, const Target *target, IrValue *element)
{
    IrValue *first =
        ir_binary_int(b, IR_MUL, element, holds_f64(target->partials) ? 1 : target->words);
    return (Slot){target->partials, first, target->words, 1};
}

static Slot record_slot(const Reducer *r, const Target *target, IrValue *record, IrValue *element)
{
    IrValue *start =
        reducer_scale_add(r->b, record, r->record_words, ir_u32(r->b, target->record_start));
    return (Slot){r->records, reducer_scale_add(r->b, element, target->words, start), target->words,
                  1};
}

// The tile has a row for each word, one longer than the group so that a column is spread over the
// banks of shared memory.
static Slot tile_slot(const Reducer *r, const Target *target, IrValue *tile, IrValue *element,
                      IrValue *lane)
{
    IrValue *first = reducer_scale_add(r->b, element, target->words * (r->threads + 1), lane);
    return (Slot){tile, first, target->words, r->threads + 1};
}

IrInst *reducer_begin_count(IrBuilder *b, uint32_t trips, IrValue **counter)
{
    *counter = ir_u32(b, 0);
    if (trips == 1)
        return NULL;
    IrInst *loop = ir_begin_count(b, *counter, ir_u32(b, trips), counter);
    loop->max_trips = trips > 0 ? trips : 1;
    return loop;
}

void reducer_end_count(IrBuilder *b, IrInst *loop)
{
    if (loop)
        ir_end_count(b, loop, ir_u32(b, 1));
}

// ---- Records -----------------------------------------------------------------------------------

static void write_thread_record(const Reducer *r, const Target *target)
{
    IrValue *element;
    IrInst *loop = reducer_begin_count(r->b, target->reduction->count, &element);
    IrWords partial = slot_load(r->b, slot_of_partial(r->b, target, element));
    slot_store(r->b, record_slot(r, target, r->thread, element),
               partial_for_host(r->b, target->reduction, partial));
    reducer_end_count(r->b, loop);
}

static void write_binned_record(const Reducer *r, const Target *target)
{
    IrBuilder *b = r->b;
    IrValue *place;
    IrInst *visit = bins_begin_visit(r->mapper, target->reduction->count * target->words, &place);
    IrValue *start = record_slot(r, target, r->group, ir_u32(b, 0)).first;
    ir_flat_store(b, r->records, ir_binary(b, IR_ADD, start, ir_as_unsigned(b, place)), 0,
                  ir_as_unsigned(b, ir_flat_load(b, target->partials, place, 0)));
    bins_end_visit(r->mapper, visit);
}

// Leaves the warp's result in its first thread. Both sizes are powers of two, so a warp is short
// only if it is the whole group.
static IrWords fold_subgroup(const Reducer *r, const Target *target, IrWords total)
{
    IrBuilder *b = r->b;
    IrValue *lanes = ir_binary_int(b, IR_MIN, ir_thread(b, THREAD_WARP_SIZE, 0), r->threads);
    IrValue *carried[] = {ir_i32(b, 1), total.at[0], total.at[1]};
    IrInst *loop = ir_begin_loop(b, carried, 1 + total.count);
    loop->max_trips = (uint64_t)__builtin_ctz(r->threads);
    ir_loop_while(b, loop, ir_binary(b, IR_LT, carried[0], lanes));
    IrWords other = total = (IrWords){total.count, {carried[1], carried[2]}};
    for (uint32_t k = 0; k < total.count; k++)
        other.at[k] = ir_warp(b, WARP_SHUFFLE_XOR, total.at[k], carried[0]);
    total = partial_combine(b, target->reduction, total, other);
    carried[0] = ir_binary_int(b, IR_MUL, carried[0], 2);
    carried[1] = total.at[0];
    carried[2] = total.at[1];
    ir_end_loop(b, loop, ir_bool(b->module, true), carried);
    return (IrWords){total.count, {carried[1], carried[2]}};
}

// Combines what every thread has put into the tile for the element that this one looks after.
static IrWords combine_column(const Reducer *r, const Target *target, IrValue *tile)
{
    IrBuilder *b = r->b;
    IrWords total = partial_identity(b, target->reduction);
    IrValue *carried[] = {ir_u32(b, 0), total.at[0], total.at[1]};
    IrInst *loop = ir_begin_loop(b, carried, 1 + total.count);
    loop->max_trips = r->threads;
    ir_loop_while(b, loop, ir_binary_int(b, IR_LT, carried[0], r->threads));
    IrWords next = slot_load(b, tile_slot(r, target, tile, r->lane, carried[0]));
    total = (IrWords){total.count, {carried[1], carried[2]}};
    total = partial_combine(b, target->reduction, total, next);
    IrValue *step =
        target->schedule.by_subgroups ? ir_thread(b, THREAD_WARP_SIZE, 0) : ir_i32(b, 1);
    carried[0] = ir_binary(b, IR_ADD, carried[0], ir_as_unsigned(b, step));
    carried[1] = total.at[0];
    carried[2] = total.at[1];
    ir_end_loop(b, loop, ir_bool(b->module, true), carried);
    return (IrWords){total.count, {carried[1], carried[2]}};
}

// The elements that a group combines at a time. Each needs a thread.
static uint32_t tile_width(const Reducer *r, const Target *target)
{
    uint32_t width = TILE_ELEMENTS;
    while (width > r->threads || width * r->threads > TILE_PARTIALS)
        width /= 2;
    uint32_t count = target->reduction->count;
    return count > 0 && count < width ? count : width;
}

static void write_group_record(const Reducer *r, const Target *target, IrValue *tile)
{
    IrBuilder *b = r->b;
    uint32_t count = target->reduction->count;
    uint32_t width = tile_width(r, target);
    IrValue *part, *column;
    IrInst *parts = reducer_begin_count(b, (count + width - 1) / width, &part);

    IrInst *columns = reducer_begin_count(b, width, &column);
    IrValue *element =
        ir_binary_int(b, IR_MIN, reducer_scale_add(b, part, width, column), count - 1);
    IrWords partial = slot_load(b, slot_of_partial(b, target, element));
    if (target->schedule.by_subgroups)
        partial = fold_subgroup(r, target, partial);
    slot_store(b, tile_slot(r, target, tile, column, r->lane), partial);
    reducer_end_count(b, columns);
    ir_emit_list(b, IR_BARRIER, NULL, 0);

    element = reducer_scale_add(b, part, width, r->lane);
    IrValue *in_tile = ir_binary_int(b, IR_LT, r->lane, width);
    IrValue *in_target = ir_binary_int(b, IR_LT, element, count);
    IrInst *has_column = ir_begin_if(b, ir_binary(b, IR_AND, in_tile, in_target));
    partial = partial_for_host(b, target->reduction, combine_column(r, target, tile));
    slot_store(b, record_slot(r, target, r->group, element), partial);
    ir_end_if(b, has_column);
    ir_emit_list(b, IR_BARRIER, NULL, 0);
    reducer_end_count(b, parts);
}

static uint32_t count_tile_rows(const Reducer *r)
{
    uint32_t most = 0;
    for (const Target *target = r->targets.items; target < r->targets.items + r->targets.count;
         target++) {
        uint32_t rows = tile_width(r, target) * target->words;
        most = !target->schedule.is_binned && rows > most ? rows : most;
    }
    return most;
}

void reducer_write_records(const Reducer *r)
{
    Shader *s = r->shader;
    bool by_group = r->mapper->schedule->gathers_by_group;
    IrValue *tile = NULL;
    uint32_t rows = count_tile_rows(r);
    if (by_group && rows > 0)
        tile = ir_storage(r->b,
                          ir_array_of(s->module, SPACE_SHARED, SCALAR_U32, rows * (r->threads + 1)),
                          "tile");
    s->desc.records_per_group = by_group ? 1 : r->threads;
    for (const Target *target = r->targets.items; target < r->targets.items + r->targets.count;
         target++) {
        if (target->schedule.is_binned)
            write_binned_record(r, target);
        else if (tile)
            write_group_record(r, target, tile);
        else
            write_thread_record(r, target);
    }
}
