// A thread's loop over a long run of iterations.
#include "schedule/mapping.h"

// ---- Along the first axis ----------------------------------------------------------------------

// A loop over part of the run, which jams `width` iterations in each pass.
typedef struct {
    uint32_t width;
    uint32_t max_trips;
    IrValue *end;
    uint32_t alignment; // x is a multiple of this at the start of each pass
} RunLoop;

// Goes on from `offset` while a whole pass remains, and gives the offset where it stopped.
static IrValue *write_loop(const Mapper *m, const Uniformity *uniformity, const Run *run,
                           IrValue *offset, RunLoop part)
{
    const Shader *s = m->shader;
    IrBuilder *b = m->b;
    uint32_t width = part.width;
    IrInst *loop = ir_begin_loop(b, &offset, 1);
    loop->max_trips = part.max_trips;
    IrValue *last = ir_binary_int(b, IR_ADD, offset, (int64_t)(width - 1) * run->step);
    ir_loop_while(b, loop, ir_binary(b, IR_LT, last, part.end));

    IrValue *first[MAX_FORALL_AXES] = {0};
    for (uint32_t k = 1; k < s->kernel->axes; k++)
        first[k] = ir_binary(b, IR_ADD, s->header.first[k], ir_cast(b, SCALAR_I32, run->start[k]));
    IrValue *x = ir_binary(b, IR_ADD, s->header.first[0], ir_cast(b, SCALAR_I32, offset));
    x = ir_binary_int(b, IR_AND, x, -(int64_t)part.alignment);
    IrValue **xs = arena_array(s->arena, IrValue *, width);
    for (uint32_t k = 0; k < width; k++)
        xs[k] = ir_binary_int(b, IR_ADD, x, (int64_t)k * run->step);
    IrValue **variables[] = {xs, &first[1], &first[2]};
    jam_write(m, uniformity, (uint32_t[]){width, 1, 1}, variables);

    offset = ir_binary_int(b, IR_ADD, offset, (int64_t)width * run->step);
    ir_end_loop(b, loop, ir_bool(b->module, true), &offset);
    return offset;
}

// Single iterations come before the wide passes, to align them, and after.
void run_write(const Mapper *m, const Run *run)
{
    const Shader *s = m->shader;
    IrBuilder *b = m->b;
    const Uniformity u = uniformity_find(s->arena, m->iteration, AMONG_ITERATIONS, s->kernel->axes);
    uint32_t width = m->schedule->run_width, words = m->schedule->access_words;
    uint32_t alignment = run->step > 1 ? 1 : words < width ? words : width;
    IrValue *offset = run->start[0];
    if (alignment > 1) {
        IrValue *x = ir_binary(b, IR_ADD, ir_as_unsigned(b, s->header.first[0]), offset);
        IrValue *gap =
            ir_binary_int(b, IR_AND, ir_binary(b, IR_SUB, ir_u32(b, 0), x), alignment - 1);
        IrValue *end = ir_binary(b, IR_MIN, ir_binary(b, IR_ADD, offset, gap), run->end);
        offset = write_loop(m, &u, run, offset, (RunLoop){1, alignment - 1, end, 1});
    }
    offset = write_loop(m, &u, run, offset,
                        (RunLoop){width, m->schedule->tile[0] / width, run->end, alignment});
    if (width > 1)
        write_loop(m, &u, run, offset, (RunLoop){1, width - 1, run->end, 1});
}

// ---- Through all axes --------------------------------------------------------------------------

// Writes an iteration's number as its offset along each axis.
static void split_number(const Mapper *m, IrValue *number, IrValue **offsets)
{
    const Shader *s = m->shader;
    uint32_t last = s->kernel->axes - 1;
    for (uint32_t k = 0; k < last; k++) {
        offsets[k] = ir_binary(m->b, IR_REM, number, s->header.count[k]);
        number = ir_binary(m->b, IR_DIV, number, s->header.count[k]);
    }
    offsets[last] = number;
}

// Adds as on paper, which is far cheaper than dividing in every iteration.
static void advance_offsets(const Mapper *m, IrValue **offsets, IrValue *const *steps)
{
    IrBuilder *b = m->b;
    const Shader *s = m->shader;
    IrValue *carry = ir_u32(b, 0);
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        IrValue *sum = ir_binary(b, IR_ADD, ir_binary(b, IR_ADD, offsets[k], steps[k]), carry);
        offsets[k] = sum;
        if (k + 1 == s->kernel->axes)
            break;
        IrValue *fits = ir_binary(b, IR_LT, sum, s->header.count[k]);
        offsets[k] = ir_select(b, fits, sum, ir_binary(b, IR_SUB, sum, s->header.count[k]));
        carry = ir_select(b, fits, ir_u32(b, 0), ir_u32(b, 1));
    }
}

void run_write_flat(const Mapper *m, const Run *run)
{
    IrBuilder *b = m->b;
    Shader *s = m->shader;
    IrValue *carried[1 + MAX_FORALL_AXES] = {run->start[0]};
    IrValue **number = &carried[0], **offsets = &carried[1];
    IrValue *steps[MAX_FORALL_AXES] = {0};
    split_number(m, run->start[0], offsets);
    split_number(m, ir_u32(b, run->step), steps);

    s->run_loop = ir_begin_loop(b, carried, 1 + s->kernel->axes);
    s->run_loop->max_trips = m->schedule->tile[0];
    ir_loop_while(b, s->run_loop, ir_binary(b, IR_LT, *number, run->end));
    mapper_place_iteration(m, offsets);
    *number = ir_binary_int(b, IR_ADD, *number, run->step);
    advance_offsets(m, offsets, steps);
    ir_end_loop(b, s->run_loop, ir_bool(b->module, true), carried);
}
