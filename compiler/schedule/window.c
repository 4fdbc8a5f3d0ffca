#include "schedule/window.h"

#include <stdlib.h>

#include "analysis/loops.h"

enum {
    MAX_SCALE = 8,
    MAX_TAPS = 4096, // along one axis
};

typedef struct {
    Affine *affine;
    const IrRegion *body;
    AtomId variables[WINDOW_AXES]; // none for an axis that the kernel lacks
    SlidingWindow *window;
} WindowFinder;

// ---- Taps --------------------------------------------------------------------------------------

static bool bound_counter(const IrValue *value, Slide *slide)
{
    LoopCounter counter;
    uint64_t trips;
    if (!value->region || !value->region->owner || !loop_counter(value->region->owner, &counter) ||
        counter.value != value || !loop_constant_trips(&counter, &trips) || trips == 0)
        return false;
    int64_t first = counter.first->constant.i, last = first + (int64_t)(trips - 1) * counter.step;
    slide->least = first < last ? first : last;
    slide->most = first < last ? last : first;
    return value->type == SCALAR_I32 && slide->most - slide->least < MAX_TAPS;
}

// A tap is the counter of a loop with constant bounds, or its quotient or remainder.
static bool bound_tap(const IrValue *value, Slide *slide)
{
    const IrInst *inst = value->inst;
    if (!inst)
        return bound_counter(value, slide);
    if (inst->operands.count != 2 || !ir_operand(inst, 1)->is_constant ||
        !bound_counter(ir_operand(inst, 0), slide) || slide->least < 0)
        return false;
    int64_t by = ir_operand(inst, 1)->constant.i;
    if (by <= 0 || (inst->op == IR_SHR && by >= 32))
        return false;
    slide->least = 0;
    slide->most = inst->op == IR_DIV   ? slide->most / by
                  : inst->op == IR_SHR ? slide->most >> by
                  : inst->op == IR_REM ? by - 1
                  : inst->op == IR_AND ? by
                                       : MAX_TAPS;
    return slide->most < MAX_TAPS;
}

// ---- Guessing the sums -------------------------------------------------------------------------

// In a flat index the tap of another axis is a multiple too, but a larger one.
static void guess_from_form(const WindowFinder *f, Poly form, uint32_t axis)
{
    Arena *arena = f->affine->arena;
    Slide *slide = &f->window->along[axis];
    Poly slope = poly_slope(arena, form, f->variables[axis]);
    if (slope.count == 0 || slope.lost)
        return;
    if (!slide->tap)
        slide->offset = poly_offset(form);
    POLY_FOR_EACH_ATOM (atom, form) {
        Slide guess = {atom, .offset = poly_offset(form)};
        int64_t denominator;
        if (bound_tap(affine_value(f->affine, atom), &guess) &&
            poly_ratio(poly_slope(arena, form, atom), slope, &guess.scale, &denominator) &&
            denominator == 1 && llabs(guess.scale) <= MAX_SCALE &&
            (!slide->tap || llabs(guess.scale) < llabs(slide->scale)))
            *slide = guess;
    }
}

static void guess_from_operands(const WindowFinder *f, const IrInst *inst, uint32_t axis)
{
    for (size_t k = 0; k < inst->operands.count; k++) {
        Poly form = affine_of(f->affine, ir_operand(inst, k));
        guess_from_form(f, form, axis);
        POLY_FOR_EACH_ATOM (atom, form) {
            const IrInst *inner = affine_value(f->affine, atom)->inst;
            if (inner)
                guess_from_operands(f, inner, axis);
        }
    }
}

// ---- Proving them ------------------------------------------------------------------------------

// Whether a step of the variable undoes a step of the tap.
static bool depends_on_sum(const WindowFinder *f, Poly form, uint32_t axis)
{
    Arena *arena = f->affine->arena;
    const Slide *slide = &f->window->along[axis];
    if (!slide->tap)
        return true;
    AtomId variable = f->variables[axis];
    Poly moved = poly_substitute(arena, form, variable,
                                 poly_shift(arena, poly_atom(arena, variable), slide->scale));
    moved = poly_substitute(arena, moved, slide->tap,
                            poly_shift(arena, poly_atom(arena, slide->tap), -1));
    return !moved.lost && poly_equal(moved, form);
}

static bool operands_depend_on_sums(const WindowFinder *f, const IrInst *inst)
{
    const Slide *along = f->window->along;
    for (size_t k = 0; k < inst->operands.count; k++) {
        Poly form = affine_of(f->affine, ir_operand(inst, k));
        if (!depends_on_sum(f, form, 0) || !depends_on_sum(f, form, 1))
            return false;
        POLY_FOR_EACH_ATOM (atom, form) {
            const IrValue *value = affine_value(f->affine, atom);
            bool is_settled = atom == along[0].tap || atom == along[1].tap || value->is_constant ||
                              value->region == f->body;
            if (!is_settled && !(value->inst && operands_depend_on_sums(f, value->inst)))
                return false;
        }
    }
    return true;
}

bool window_find(Affine *affine, const Shader *s, const IrInst *load, SlidingWindow *window)
{
    *window = (SlidingWindow){0};
    WindowFinder f = {affine, s->func->body, .window = window};
    for (uint32_t k = 0; k < WINDOW_AXES && k < s->kernel->axes; k++) {
        f.variables[k] = poly_top(affine_of(affine, f.body->parameters.items[k]));
        guess_from_operands(&f, load, k);
    }
    // In a narrow array, a step along a column looks like several along a row.
    if (window->along[0].tap == window->along[1].tap)
        window->along[0] = (Slide){.offset = window->along[0].offset};
    return (window->along[0].tap || window->along[1].tap) && operands_depend_on_sums(&f, load);
}
