// Fills in the function behind each use of `grad`, with operations that the IR already has.
//
// Reverse mode costs the same however many inputs there are, and is the rule. Around a loop it
// needs a tape, so there forward mode is taken if it is cheaper, which it is for a few inputs, or
// if the tape would not fit a thread's memory. When only a run can tell that, the function has
// both.
#include "grad/grad.h"

#include "analysis/cost.h"
#include "grad/differentiate.h"
#include "passes/passes.h"

typedef enum {
    UNVISITED,
    VISITING,
    VISITED
} Progress;

// The tables are by function id, for the functions that there were at the start.
typedef struct {
    IrModule *module;
    Diagnostics *diags;
    Arena arena;
    const IrGradient **gradients;
    Progress *progress;
    bool *is_opaque;          // it cannot be inlined, so no derivative may pass through it
    bool *is_inside_gradient; // it is called from a function that is differentiated
} Differentiator;

// ---- Choosing a mode ---------------------------------------------------------------------------

static uint64_t cost_once_simplified(IrModule *module, const IrFunc *func)
{
    IrFunc *copy = ir_clone_func(module, func);
    pass_tidy(module, copy);
    return cost_time(copy->body);
}

static uint64_t private_words(const IrFunc *func)
{
    uint64_t words = 0;
    IR_FOR_EACH (inst, func->body)
        words += inst->op == IR_STORAGE ? ir_field_total(ir_result(inst)->array) : 0;
    return words;
}

// A GPU keeps a tape in memory, where a word costs as much as dozens of operations. If a loop takes
// four iterations at a time, only the values between them are recorded: they are *checkpoints*, and
// the backward sweep computes the rest again. That takes more code, so it must save a quarter of
// the private memory.
static IrFunc *reverse_with_checkpoints(const Gradient *g, const IrFunc *func,
                                        IrRegion **on_overflow)
{
    IrFunc *plain = grad_reverse(g, func, on_overflow);
    if (func->side == SIDE_HOST || !ir_contains(func->body, IR_LOOP))
        return plain;
    IrFunc *grouped = ir_clone_func(g->module, func);
    IrRegion *on_its_overflow = NULL;
    grouped = pass_group_iterations(g->module, grouped) ? grad_reverse(g, grouped, &on_its_overflow)
                                                        : NULL;
    if (!grouped || (plain && 4 * private_words(grouped) > 3 * private_words(plain)))
        return plain;
    *on_overflow = on_its_overflow;
    return grouped;
}

static IrFunc *with_derivatives(const Gradient *g, IrFunc *func)
{
    IrModule *module = g->module;
    IrRegion *on_overflow = NULL;
    IrFunc *reverse = reverse_with_checkpoints(g, func, &on_overflow);
    if (!reverse)
        return grad_forward(g, func);
    if (ir_contains(func->body, IR_LOOP) && g->input_count <= grad_directions(g, func)) {
        IrFunc *forward = grad_forward(g, func);
        if (cost_once_simplified(module, forward) <= cost_once_simplified(module, reverse))
            return forward;
    }
    if (on_overflow) {
        const IrFunc *forward = grad_forward(g, grad_silent_copy(module, func));
        IrBuilder b = ir_builder_before(module, on_overflow->last, func->side);
        ir_clone_into(&b, forward->body, reverse->body->parameters.items);
    }
    return reverse;
}

// ---- One use of `grad` -------------------------------------------------------------------------

static void differentiate(Differentiator *d, const IrGradient *gradient)
{
    IrFunc *func = gradient->func;
    const IrValues *parameters = &func->body->parameters;
    Arena arena = arena_scratch(&d->arena);
    Inputs *inputs = arena_array(&arena, Inputs, parameters->count);
    Gradient g = {d->module, &arena, d->diags, inputs, .output = parameters->count - 1};
    g.is_differentiated_again = d->is_inside_gradient[func->id];
    for (size_t i = 0; i < g.output; i++) {
        const IrArrayType *array = parameters->items[i]->array;
        uint32_t floats = array ? grad_count_floats(array, array->field_count)
                                : scalar_is_float(parameters->items[i]->type);
        floats = gradient->lengths[i] == 0 ? 0 : floats;
        inputs[i] = (Inputs){g.input_count, floats, floats ? (uint32_t)gradient->lengths[i] : 0};
        g.input_count += floats * inputs[i].length;
    }
    if (inline_calls(d->module, d->diags, func, d->is_opaque) && grad_check(&g, func)) {
        pass_simplify_in_place(d->module, func);
        pass_remove_dead(d->module, func);
        func->body = with_derivatives(&g, func)->body;
    }
    arena_destroy(&arena);
}

// ---- The order ---------------------------------------------------------------------------------

static bool uses_device_from_host(const IrInst *inst)
{
    return inst->op == IR_FORALL || inst->op == IR_LAUNCH || inst->op == IR_UPLOAD ||
           inst->op == IR_READBACK;
}

// Callees come first, so a `grad` inside another is ordinary code by the time that it is inlined.
// Every cycle of calls gets one opaque function.
static void visit(Differentiator *d, const IrFunc *func, size_t depth)
{
    if (d->progress[func->id] == VISITING || depth > MAX_CALL_CHAIN)
        d->is_opaque[func->id] = true;
    if (d->progress[func->id] != UNVISITED || d->is_opaque[func->id])
        return;
    d->progress[func->id] = VISITING;
    IR_FOR_EACH (inst, func->body) {
        d->is_opaque[func->id] |= uses_device_from_host(inst);
        if (inst->op == IR_CALL)
            visit(d, inst->callee, depth + 1);
    }
    if (d->gradients[func->id])
        differentiate(d, d->gradients[func->id]);
    d->progress[func->id] = VISITED;
}

static void find_inner_gradients(Differentiator *d)
{
    VEC(const IrFunc *) callers = {0};
    for (size_t i = 0; i < d->module->gradients.count; i++)
        vec_push(&d->arena, &callers, d->module->gradients.items[i].func);
    for (size_t i = 0; i < callers.count; i++) {
        const IrRegion *body = callers.items[i]->body;
        IR_FOR_EACH (inst, body) {
            if (inst->op != IR_CALL || d->is_inside_gradient[inst->callee->id])
                continue;
            d->is_inside_gradient[inst->callee->id] = true;
            vec_push(&d->arena, &callers, inst->callee);
        }
    }
}

void pass_differentiate(IrModule *module, Diagnostics *diags)
{
    if (module->gradients.count == 0)
        return;
    Differentiator d = {module, diags, .arena = arena_scratch(module->arena)};
    d.gradients = arena_array(&d.arena, const IrGradient *, module->func_count);
    d.progress = arena_array(&d.arena, Progress, module->func_count);
    d.is_opaque = arena_array(&d.arena, bool, module->func_count);
    d.is_inside_gradient = arena_array(&d.arena, bool, module->func_count);
    find_inner_gradients(&d);
    for (size_t i = 0; i < module->gradients.count; i++)
        d.gradients[module->gradients.items[i].func->id] = &module->gradients.items[i];
    for (size_t i = 0; i < module->gradients.count; i++)
        visit(&d, module->gradients.items[i].func, 0);
    arena_destroy(&d.arena);
}
