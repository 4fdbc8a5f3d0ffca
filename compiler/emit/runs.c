#include "emit/runs.h"

#include "analysis/trips.h"
#include "emit/plain.h"

enum {
    MAX_ROUNDS = 32768 // of all the loops in a run
};

uint32_t run_limit(const Jam *jam)
{
    // A loop's last test takes a round too, so an iteration spends at most twice its trips.
    uint64_t trips = trips_count(jam->iteration);
    if (trips > LIGHT_TRIPS || jam->traits.hides_a_loop)
        return 1;
    return (uint32_t)(MAX_ROUNDS / (1 + 2 * trips));
}

static uint32_t choose_width(const Jam *jam, const Run *run)
{
    const Tuning *tuning = &jam->shader->tuning;
    uint32_t size[] = {jam->traits.has_own_loop ? 1 : tuning->fold_width, 1, 1};
    while (size[0] > 1 && (size[0] > run->max_iterations || jam_code(jam, size) > tuning->max_code))
        size[0] /= 2;
    return size[0];
}

// Goes on from `offset` while `width` iterations remain, and gives the offset where it stopped.
static IrValue *write_rounds(const Jam *jam, IrBuilder *b, const Run *run, IrValue *offset,
                             uint32_t width, uint32_t max_rounds)
{
    const Shader *s = jam->shader;
    IrInst *loop = plain_begin_loop(b, &offset, 1);
    loop->max_trips = max_rounds;
    IrValue *last = plain_with_integer(b, IR_ADD, offset, (int64_t)(width - 1) * run->step);
    plain_loop_while(b, loop, ir_binary(b, IR_LT, last, run->end));

    IrValue **variables[MAX_FORALL_AXES] = {0};
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        variables[k] = arena_array(s->arena, IrValue *, width);
        IrValue *own = ir_cast(b, SCALAR_I32, k == 0 ? offset : run->start[k]);
        variables[k][0] = ir_binary(b, IR_ADD, s->header.first[k], own);
    }
    for (uint32_t k = 1; k < width; k++)
        variables[0][k] = plain_with_integer(b, IR_ADD, variables[0][0], (int64_t)k * run->step);
    jam_write(jam, b, (uint32_t[]){width, 1, 1}, variables);

    offset = plain_with_integer(b, IR_ADD, offset, (int64_t)width * run->step);
    plain_end_loop(b, loop, ir_bool(b->module, true), &offset);
    return offset;
}

void run_write(const Jam *jam, IrBuilder *b, const Run *run)
{
    uint32_t width = choose_width(jam, run);
    IrValue *rest = write_rounds(jam, b, run, run->start[0], width, run->max_iterations / width);
    if (width > 1)
        write_rounds(jam, b, run, rest, 1, width - 1);
}
