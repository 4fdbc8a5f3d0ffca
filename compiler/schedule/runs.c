#include "schedule/runs.h"

#include "analysis/cost.h"
#include "ir/shorthand.h"
#include "schedule/wide.h"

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
    bool pays = !jam->traits.has_own_loop && jam->traits.moves_neighbours;
    uint32_t size[] = {pays ? tuning->fold_width : 1, 1, 1};
    while (size[0] > 1 && (size[0] > run->max_iterations || !jam_fits(jam, size, true)))
        size[0] /= 2;
    return size[0];
}

typedef struct {
    uint32_t width;
    uint32_t most;
    IrValue *end;
    uint32_t alignment; // x is a multiple of this at the start of each
} Rounds;

// Goes on from `offset` while a whole round remains, and gives the offset where it stopped.
static IrValue *write_rounds(const Jam *jam, IrBuilder *b, const Run *run, IrValue *offset,
                             Rounds rounds)
{
    const Shader *s = jam->shader;
    uint32_t width = rounds.width;
    IrInst *loop = ir_begin_loop(b, &offset, 1);
    loop->max_trips = rounds.most;
    IrValue *last = ir_binary_int(b, IR_ADD, offset, (int64_t)(width - 1) * run->step);
    ir_loop_while(b, loop, ir_binary(b, IR_LT, last, rounds.end));

    IrValue *first[MAX_FORALL_AXES] = {0};
    for (uint32_t k = 1; k < s->kernel->axes; k++)
        first[k] = ir_binary(b, IR_ADD, s->header.first[k], ir_cast(b, SCALAR_I32, run->start[k]));
    IrValue *x = ir_binary(b, IR_ADD, s->header.first[0], ir_cast(b, SCALAR_I32, offset));
    x = ir_binary_int(b, IR_AND, x, -(int64_t)rounds.alignment);
    IrValue **xs = arena_array(s->arena, IrValue *, width);
    for (uint32_t k = 0; k < width; k++)
        xs[k] = ir_binary_int(b, IR_ADD, x, (int64_t)k * run->step);
    IrValue **variables[] = {xs, &first[1], &first[2]};
    jam_write(jam, b, (uint32_t[]){width, 1, 1}, variables);

    offset = ir_binary_int(b, IR_ADD, offset, (int64_t)width * run->step);
    ir_end_loop(b, loop, ir_bool(b->module, true), &offset);
    return offset;
}

// Single iterations come before the wide rounds, to align them, and after.
void run_write(const Jam *jam, IrBuilder *b, const Run *run)
{
    const Shader *s = jam->shader;
    uint32_t width = choose_width(jam, run);
    uint32_t alignment = run->step > 1 ? 1 : wide_limit(s) < width ? wide_limit(s) : width;
    IrValue *offset = run->start[0];
    if (alignment > 1) {
        IrValue *x = ir_binary(b, IR_ADD, ir_as_unsigned(b, s->header.first[0]), offset);
        IrValue *gap =
            ir_binary_int(b, IR_AND, ir_binary(b, IR_SUB, ir_u32(b, 0), x), alignment - 1);
        IrValue *end = ir_binary(b, IR_MIN, ir_binary(b, IR_ADD, offset, gap), run->end);
        offset = write_rounds(jam, b, run, offset, (Rounds){1, alignment - 1, end, 1});
    }
    offset = write_rounds(jam, b, run, offset,
                          (Rounds){width, run->max_iterations / width, run->end, alignment});
    if (width > 1)
        write_rounds(jam, b, run, offset, (Rounds){1, width - 1, run->end, 1});
}
