// Has a group load once, into shared memory, every element that its iterations' windows cover. The
// clamps at an array's edges are worked out in that fetch, and not for every tap.
//
// It comes before faults are lowered, so a load stays behind for the sake of its checks.
#include "analysis/array_uses.h"
#include "legalize/faults.h"
#include "schedule/guards.h"
#include "schedule/slabs.h"
#include "schedule/window.h"

typedef struct {
    const Slabs *slabs;
    const Slab *slab;
    Affine *affine;
    SlidingWindow window;
} StagedWindow;

// ---- Fetching ----------------------------------------------------------------------------------

// What the value would be for other variables, at the first taps.
static IrValue *recompute(const StagedWindow *w, IrBuilder *b, IrValue *const *variables,
                          IrValue *value)
{
    const Shader *s = w->slabs->shader;
    if (value->is_constant || value->region == s->func->body) {
        bool moves = value->region && value->position < WINDOW_AXES && variables[value->position];
        return moves ? variables[value->position] : value;
    }
    for (const Slide *slide = w->window.along; slide < w->window.along + WINDOW_AXES; slide++) {
        if (slide->tap && poly_equal(affine_of(w->affine, value), poly_atom(s->arena, slide->tap)))
            return ir_integer_like(b, value, slide_first_tap(slide));
    }
    // Any other carried value cancels out.
    if (!value->inst)
        return ir_integer(b->module, value->type, 0);
    IrValues operands = {0};
    for (size_t k = 0; k < value->inst->operands.count; k++)
        vec_push(s->arena, &operands, recompute(w, b, variables, ir_operand(value->inst, k)));
    IrInst *copy = ir_clone_operation(b, value->inst);
    copy->operands = operands;
    return ir_result(copy);
}

// The slab covers more than iterations read, so its loads are speculated.
static const IrInst *fetch_cell(const StagedWindow *w, IrBuilder *b, IrValue *cell)
{
    const Shader *s = w->slabs->shader;
    const Slab *slab = w->slab;
    IrValue *row = ir_binary_int(b, IR_DIV, cell, slab->shape.width);
    IrValue *column = ir_binary(b, IR_SUB, cell, ir_binary_int(b, IR_MUL, row, slab->shape.width));
    IrValue *places[] = {ir_binary_int(b, IR_SUB, column, slab->choice->lead), row};
    IrValue *variables[WINDOW_AXES] = {0};
    for (uint32_t k = 0; k < WINDOW_AXES && k < s->kernel->axes; k++)
        variables[k] = ir_binary(b, IR_ADD, slabs_group_first(s, w->slabs->schedule, b, k),
                                 ir_cast(b, SCALAR_I32, places[k]));
    IrValues operands = {0};
    for (size_t k = 0; k < slab->load->operands.count; k++)
        vec_push(s->arena, &operands, recompute(w, b, variables, ir_operand(slab->load, k)));
    IrInst *load = ir_clone_operation(b, slab->load);
    load->operands = operands;
    load->checks = load->waived = 0;
    load->facts |= FACT_IS_SPECULATED;
    return load;
}

static void fetch(const StagedWindow *w, IrBuilder b)
{
    const Schedule *schedule = w->slabs->schedule;
    uint32_t threads = schedule->group[0] * schedule->group[1];
    uint32_t cells = w->slab->shape.depth * w->slab->shape.width;
    b.span = w->slab->load->span;
    for (uint32_t before = 0; before < cells; before += threads) {
        IrValue *cell = ir_binary_int(&b, IR_ADD, w->slabs->thread, before);
        IrInst *guard = before + threads > cells
                            ? ir_begin_if(&b, ir_binary_int(&b, IR_LT, cell, cells))
                            : NULL;
        slab_store(w->slab, &b, cell, fetch_cell(w, &b, cell)->results.items);
        if (guard)
            ir_end_if(&b, guard);
    }
}

// ---- Using -------------------------------------------------------------------------------------

// The tap's instruction need not be in sight of the load, but its counter is.
static IrValue *tap_value(const StagedWindow *w, IrBuilder *b, const Slide *slide)
{
    IrValue *tap = (IrValue *)affine_value(w->affine, slide->tap);
    return tap->inst ? ir_result(ir_clone_operation(b, tap->inst)) : tap;
}

static void read_from_slab(const StagedWindow *w, IrValue *const *own_places)
{
    const Slab *slab = w->slab;
    IrBuilder b = ir_builder_before(w->slabs->shader->module, slab->load, SIDE_DEVICE);
    IrValue *index = ir_binary(&b, IR_ADD, own_places[0],
                               ir_binary_int(&b, IR_MUL, own_places[1], slab->shape.pitch));
    int64_t offset = slab->choice->lead;
    for (uint32_t k = 0; k < WINDOW_AXES; k++) {
        const Slide *slide = &w->window.along[k];
        int64_t step = slide->scale * (k == 0 ? 1 : slab->shape.pitch);
        if (!slide->tap)
            continue;
        IrValue *tap = ir_as_unsigned(&b, tap_value(w, &b, slide));
        index = ir_binary(&b, IR_ADD, index, ir_binary_int(&b, IR_MUL, tap, step));
        offset -= step * slide_first_tap(slide);
    }
    slab_replace_load(slab, &b, ir_binary_int(&b, IR_ADD, index, offset));
}

// ---- Iterations that do not exist --------------------------------------------------------------

// Whether it is harmless to run the instruction again for an iteration that exists, with other
// numbers in its window.
static bool can_repeat(const Shader *s, const ArrayUse *uses, const IrInst *top)
{
    for (const IrInst *inst = top; inst != top->next; inst = ir_next(top->parent, inst)) {
        if (faults_are_possible(s, inst) ||
            (inst->op == IR_LOOP && !loop_trip_count(inst).is_exact) ||
            (ir_accesses_buffer(inst) && uses[ir_access_array(inst)->position].written))
            return false;
    }
    return true;
}

// A branch would keep the iterations of a tile from sharing their loads. So as far as it can, one
// beyond the end of the dispatch repeats the last.
static void handle_missing_iterations(const Shader *s, IrBuilder *b, IrInst *first, IrValue *exists)
{
    const IrRegion *body = s->func->body;
    const ArrayUse *uses = array_uses_find(s->arena, s->func);
    IrInst *rest = first;
    while (rest != body->last && can_repeat(s, uses, rest))
        rest = rest->next;
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        IrValue *offset = ir_binary(b, IR_SUB, body->parameters.items[k], s->header.first[k]);
        offset = ir_binary(b, IR_MIN, ir_as_unsigned(b, offset),
                           ir_binary_int(b, IR_SUB, s->header.count[k], 1));
        IrValue *clamped = ir_binary(b, IR_ADD, s->header.first[k], ir_cast(b, SCALAR_I32, offset));
        shader_replace_variable(s, k, clamped, first, rest);
    }
    guard_the_rest(s, rest, exists);
}

void schedule_stage_window(Shader *s, const Schedule *schedule)
{
    if (schedule->mapping != MAPPING_STAGED_TILES || schedule->staging.kind != STAGED_WINDOW)
        return;
    IrInst *first = s->func->body->first;
    IrBuilder b = shader_start(s);
    const Slabs slabs = slabs_declare(s, schedule, &b, NULL, NULL);
    IrValue *own_places[] = {slabs_own_place(&slabs, &b, 0), slabs_own_place(&slabs, &b, 1)};
    Affine affine = affine_create(s->arena, SIDE_DEVICE);
    for (const Slab *slab = slabs.all.items; slab < slabs.all.items + slabs.all.count; slab++) {
        StagedWindow w = {&slabs, slab, &affine, .window = {{{0}}}};
        window_find(&affine, s, slab->load, &w.window);
        fetch(&w, b);
        read_from_slab(&w, own_places);
    }
    ir_emit_list(&b, IR_BARRIER, NULL, 0);
    ir_resolve_region(s->func->body);
    IrValue *exists = guard_test_existence(s, schedule, &b);
    if (!exists->is_constant)
        handle_missing_iterations(s, &b, first, exists);
}
