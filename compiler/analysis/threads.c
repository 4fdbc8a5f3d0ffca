// The members of `kernel` as polynomials, and the arguments that a launch makes constant.
#include "analysis/values.h"

// The runtime refuses a launch whose threads along an axis cannot be numbered in an i32.
#define MOST_THREADS ((Wide)INT32_MAX + 1)

// Devices stop at one or two thousand threads, and the runtime refuses a block beyond the device's.
#define WIDEST_BLOCK ((Wide)1 << 14)

// `name` is null if no launch is in view.
static Poly new_count(Ranges *r, IrValue *name, Interval range)
{
    if (name && name->is_constant)
        return poly_constant(&r->arena, name->constant.i);
    if (r->launch_bounds && range.low == range.high)
        return poly_constant(&r->arena, (int64_t)range.low);
    Atom *atom = facts_new_atom(&r->facts, range, false);
    atom->value = name;
    atom->on_host = name != NULL;
    return poly_atom(&r->arena, atom->id);
}

static Poly new_position(Ranges *r, Poly count)
{
    Interval range = {0, wide_min(facts_range(&r->facts, count).high - 1, INT32_MAX)};
    if (range.high == 0)
        return (Poly){0};
    Atom *atom = facts_new_atom(&r->facts, range, true);
    atom->is_position = true;
    value_define_bound(r, atom, poly_shift(&r->scratch, count, -1), -1);
    return poly_atom(&r->arena, atom->id);
}

static void define_axis(Ranges *r, size_t axis)
{
    Poly(*threads)[MAX_FORALL_AXES] = r->threads;
    IrValue *const *given = r->shape ? r->shape->operands.items : NULL;
    uint32_t extent = r->kernel->extent[axis];
    Poly block =
        given    ? new_count(r, given[LAUNCH_BLOCK + axis], (Interval){1, WIDEST_BLOCK})
        : extent ? poly_constant(&r->arena, extent)
                 : new_count(r, NULL, launch_bounds_of_count(r, LAUNCH_BLOCK + axis, MOST_THREADS));
    Poly grid = new_count(r, given ? given[LAUNCH_GRID + axis] : NULL,
                          launch_bounds_of_count(r, LAUNCH_GRID + axis,
                                                 MOST_THREADS / facts_range(&r->facts, block).low));
    facts_assume(&r->facts,
                 poly_subtract(&r->scratch, poly_constant(&r->scratch, (int64_t)MOST_THREADS),
                               poly_multiply(&r->scratch, grid, block)),
                 IS_NOT_NEGATIVE);
    threads[THREAD_BLOCK_DIM][axis] = block;
    threads[THREAD_GRID_DIM][axis] = grid;
    threads[THREAD_BLOCK_IDX][axis] = new_position(r, grid);
    threads[THREAD_THREAD_IDX][axis] = new_position(r, block);
    Poly start = poly_multiply(&r->scratch, threads[THREAD_BLOCK_IDX][axis], block);
    if (given && !poly_is_linear(start))
        threads[THREAD_GLOBAL_IDX][axis] = new_position(r, poly_multiply(&r->scratch, grid, block));
    else
        threads[THREAD_GLOBAL_IDX][axis] =
            poly_add(&r->arena, start, threads[THREAD_THREAD_IDX][axis]);
}

// A warp is a run of consecutive threads, with x changing fastest.
static void define_warps(Ranges *r, uint32_t size)
{
    Poly flat = {0};
    for (size_t axis = MAX_FORALL_AXES; axis-- > 0;)
        flat = poly_add(&r->scratch,
                        poly_multiply(&r->scratch, flat, r->threads[THREAD_BLOCK_DIM][axis]),
                        r->threads[THREAD_THREAD_IDX][axis]);
    Poly width = r->threads[THREAD_WARP_SIZE][0] = poly_constant(&r->arena, size);
    r->threads[THREAD_LANE_ID][0] =
        size == 1 ? (Poly){0} : poly_atom(&r->arena, value_split(r, flat, width)->remainder->id);
}

// A flag needs an atom even if it is constant; see assume_flag.
static void define_argument(Ranges *r, IrValue *parameter, const IrValue *constant)
{
    Wide number = wide_of_scalar(constant->type, constant->constant);
    if (parameter->type == SCALAR_BOOL || number > INT64_MAX || number < -INT64_MAX)
        value_set_atom(r, parameter, (Interval){number, number});
    else
        value_set(r, parameter, poly_constant(&r->scratch, (int64_t)number));
}

void threads_define(Ranges *r)
{
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++)
        define_axis(r, axis);
    if (!r->shape) {
        r->threads[THREAD_WARP_SIZE][0] = new_count(r, NULL, (Interval){1, MAX_WARP_SIZE});
        r->threads[THREAD_LANE_ID][0] = new_position(r, r->threads[THREAD_WARP_SIZE][0]);
        launch_bounds_assume(r);
        return;
    }
    define_warps(r, r->shape->warp_size);
    const IrValues *parameters = &r->kernel->func->body->parameters;
    for (size_t i = 0; i < parameters->count; i++) {
        const IrValue *argument = r->shape->operands.items[LAUNCH_ARGUMENTS + i];
        if (argument->is_constant)
            define_argument(r, parameters->items[i], argument);
    }
}

Invariance threads_invariance(ThreadValue value)
{
    if (value == THREAD_BLOCK_DIM || value == THREAD_GRID_DIM)
        return KNOWN_TO_HOST;
    return value == THREAD_WARP_SIZE ? SAME_EVERYWHERE : VARYING;
}
