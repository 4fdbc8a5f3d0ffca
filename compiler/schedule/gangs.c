// Maps a `forall` onto the CPU device: the loops in which one gang goes through a block, which is
// the box of iterations that the parameter header gives.
//
// Whole tiles have no mask. What is left of a row goes a vector at a time, under a branch that
// leaves out the lanes beyond its end, and the rows that fill no tile go singly.
#include "schedule/mapping.h"

typedef struct {
    const Mapper *mapper;
    Uniformity uniformity;
    uint32_t lanes; // that take iterations
    IrValue *lane;
    IrValue *offsets[MAX_FORALL_AXES]; // u32, from the block's first iteration
} BlockWriter;

// Jams `size[0]` vectors of each of `size[1]` rows, in `size[2]` planes.
static void write_tile(const BlockWriter *w, const uint32_t size[MAX_FORALL_AXES])
{
    const Shader *s = w->mapper->shader;
    IrBuilder *b = w->mapper->b;
    IrValue **variables[MAX_FORALL_AXES] = {0};
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        IrValue *first =
            ir_binary(b, IR_ADD, s->header.first[k], ir_cast(b, SCALAR_I32, w->offsets[k]));
        if (k == 0)
            first = ir_binary(b, IR_ADD, first, w->lane);
        variables[k] = arena_array(s->arena, IrValue *, size[k]);
        for (uint32_t n = 0; n < size[k]; n++)
            variables[k][n] = ir_binary_int(b, IR_ADD, first, (int64_t)n * (k == 0 ? w->lanes : 1));
    }
    jam_write(w->mapper, &w->uniformity, size, variables);
}

// A loop along the axis that goes on while `needed` iterations remain.
static IrInst *begin_steps(BlockWriter *w, uint32_t axis, uint32_t needed)
{
    IrBuilder *b = w->mapper->b;
    IrInst *loop = ir_begin_loop(b, &w->offsets[axis], 1);
    IrValue *end = ir_binary_int(b, IR_ADD, w->offsets[axis], needed);
    ir_loop_while(b, loop, ir_binary(b, IR_LE, end, w->mapper->shader->header.count[axis]));
    return loop;
}

static void end_steps(BlockWriter *w, IrInst *loop, uint32_t axis, uint32_t step)
{
    IrBuilder *b = w->mapper->b;
    w->offsets[axis] = ir_binary_int(b, IR_ADD, w->offsets[axis], step);
    ir_end_loop(b, loop, ir_bool(b->module, true), &w->offsets[axis]);
}

static bool always_divides(const BlockWriter *w, uint32_t axis, uint32_t step)
{
    const Schedule *schedule = w->mapper->schedule;
    return schedule->count_divisor[axis] % step == 0 && !(axis == 0 && schedule->gang.aligns_rows);
}

// The first `count` lanes of one vector of each row.
static void write_part(const BlockWriter *w, IrValue *count, uint32_t rows)
{
    IrBuilder *b = w->mapper->b;
    IrInst *exists = ir_begin_if(b, ir_binary(b, IR_LT, w->lane, ir_cast(b, SCALAR_I32, count)));
    write_tile(w, (uint32_t[]){1, rows, w->mapper->schedule->tile[2]});
    ir_end_if(b, exists);
}

// Goes on to where the variable is a multiple of the lanes.
static void write_head(BlockWriter *w, uint32_t rows)
{
    const Shader *s = w->mapper->shader;
    IrBuilder *b = w->mapper->b;
    IrValue *before = ir_binary(b, IR_SUB, ir_u32(b, 0), ir_as_unsigned(b, s->header.first[0]));
    IrValue *count =
        ir_binary(b, IR_MIN, ir_binary_int(b, IR_AND, before, w->lanes - 1), s->header.count[0]);
    write_part(w, count, rows);
    w->offsets[0] = count;
}

static void write_rows(BlockWriter *w, uint32_t vectors, uint32_t rows)
{
    IrBuilder *b = w->mapper->b;
    uint32_t width = vectors * w->lanes, planes = w->mapper->schedule->tile[2];
    w->offsets[0] = ir_u32(b, 0);
    if (w->mapper->schedule->gang.aligns_rows)
        write_head(w, rows);
    if (vectors > 0) {
        IrInst *tiles = begin_steps(w, 0, width);
        write_tile(w, (uint32_t[]){vectors, rows, planes});
        end_steps(w, tiles, 0, width);
        if (always_divides(w, 0, width))
            return;
    }
    IrInst *rest = begin_steps(w, 0, 1);
    IrValue *left = ir_binary(b, IR_SUB, w->mapper->shader->header.count[0], w->offsets[0]);
    if (always_divides(w, 0, w->lanes))
        write_tile(w, (uint32_t[]){1, rows, planes});
    else
        write_part(w, left, rows);
    end_steps(w, rest, 0, w->lanes);
}

// The tiles of a column follow each other, since they share panels; see panels.c.
static void write_columns(BlockWriter *w)
{
    const uint32_t *tile = w->mapper->schedule->tile;
    IrBuilder *b = w->mapper->b;
    w->offsets[0] = ir_u32(b, 0);
    IrInst *columns = begin_steps(w, 0, 1);
    w->offsets[1] = ir_u32(b, 0);
    IrInst *rows = begin_steps(w, 1, 1);
    w->mapper->shader->begins_column->successor = ir_binary_int(b, IR_EQ, w->offsets[1], 0);
    ir_resolve_region(w->mapper->iteration);
    write_tile(w, tile);
    end_steps(w, rows, 1, tile[1]);
    end_steps(w, columns, 0, tile[0] * w->lanes);
}

static void write_plane(BlockWriter *w)
{
    const Schedule *schedule = w->mapper->schedule;
    uint32_t vectors = schedule->gang.has_whole_tiles ? schedule->tile[0] : 0;
    uint32_t rows = schedule->tile[1];
    if (w->mapper->shader->kernel->axes == 1) {
        write_rows(w, vectors, 1);
        return;
    }
    w->offsets[1] = ir_u32(w->mapper->b, 0);
    IrInst *bands = begin_steps(w, 1, rows);
    write_rows(w, vectors, rows);
    end_steps(w, bands, 1, rows);
    if (always_divides(w, 1, rows))
        return;
    IrInst *rest = begin_steps(w, 1, 1);
    write_rows(w, 0, 1);
    end_steps(w, rest, 1, 1);
}

void map_gang(const Mapper *m)
{
    const Shader *s = m->shader;
    uint32_t lanes = m->schedule->group[0];
    BlockWriter w = {m, uniformity_find(s->arena, m->iteration, AMONG_ITERATIONS, s->kernel->axes),
                     lanes, lanes > 1 ? ir_thread(m->b, THREAD_LANE_ID, 0) : ir_i32(m->b, 0),
                     .offsets = {[2] = ir_u32(m->b, 0)}};
    IrInst *planes = s->kernel->axes > 2 ? begin_steps(&w, 2, 1) : NULL;
    (s->begins_column ? write_columns : write_plane)(&w);
    if (planes)
        end_steps(&w, planes, 2, m->schedule->tile[2]);
}
