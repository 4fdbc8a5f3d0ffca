// Packs a product's operands for the CPU device. A load that differs between lanes but not between
// rows reads the same elements for every tile down a column of them. The first of those tiles
// copies them into a *panel*, in the order of the loop's trips, and all read them from there: in
// whole vectors and from the cache, however the buffer is laid out.
//
// A panel is a private array, which jamming repeats for each vector of a row and not for each row.
// Every tile is whole, so the loop has no mask: an iteration that does not exist runs without its
// effects.
#include <string.h>

#include "passes/loop_body.h"
#include "passes/passes.h"
#include "schedule/guards.h"
#include "schedule/slabs.h"

enum {
    PADDING = 5 // vectors, so that the panels of one tile fall into different sets of a cache
};

typedef struct {
    IrValue *array;
    IrInst *store; // which packs one field of a load
} Panel;

typedef struct {
    Shader *shader;
    const Staging *staging;
    IrBuilder b;
    VEC(Panel) panels;
    IrRegion *iteration;
    size_t count; // of the values that it carries, of which the last is the place in the panels
    IrValue **carried; // those, and then the trips that are left
} Packer;

// ---- The edges ---------------------------------------------------------------------------------

static IrValue *test_axis(const Shader *s, const Schedule *schedule, IrBuilder *b, uint32_t axis)
{
    if (schedule->count_divisor[axis] % (schedule->group[axis] * schedule->tile[axis]) == 0)
        return ir_bool(s->module, true);
    IrValue *offset =
        ir_binary(b, IR_SUB, s->func->body->parameters.items[axis], s->header.first[axis]);
    return ir_binary(b, IR_LT, ir_as_unsigned(b, offset), s->header.count[axis]);
}

// The loop's other loads are made for rows beyond the last too, which repeat the first.
static void guard_edges(Packer *p, const Schedule *schedule, IrInst *loop, const IrInsts *loads)
{
    Shader *s = p->shader;
    IrInst *first = s->func->body->first;
    IrBuilder b = shader_start(s);
    IrValue *has_column = test_axis(s, schedule, &b, 0), *has_row = test_axis(s, schedule, &b, 1);
    IrValue *exists = ir_binary(&b, IR_AND, has_row, has_column);
    IrValue *row = ir_select(&b, has_row, s->func->body->parameters.items[1], s->header.first[1]);
    shader_replace_variable(s, 1, row, first, loop->next);
    guard_the_rest(s, loop->next, exists);
    guard_each(s->module, first, loop, exists);

    IrInst *rest = loop->regions[IR_BODY]->first;
    for (size_t k = 0; k < loads->count; k++) {
        guard_each(s->module, rest, loads->items[k], exists);
        rest = loads->items[k]->next;
        if (p->staging->loads.items[k].axis == 0)
            guard_each(s->module, loads->items[k], rest, has_column);
    }
    guard_each(s->module, rest, loop->regions[IR_BODY]->last, exists);
}

// ---- The panels --------------------------------------------------------------------------------

// `load` may be the branch around one.
static void add_stores(Packer *p, const IrInst *load, IrValue *place)
{
    IrModule *module = p->shader->module;
    IrBuilder after = ir_builder_before(module, load->next, SIDE_DEVICE);
    for (size_t k = 0; k < load->results.count; k++) {
        IrValue *field = load->results.items[k];
        IrValue *array = ir_storage(
            &p->b, ir_array_of(module, SPACE_PRIVATE, field->type, p->staging->depth + PADDING),
            "panel");
        ir_flat_store(&after, array, place, 0, field);
        vec_push(p->shader->arena, &p->panels, (Panel){array, after.before->previous});
    }
}

static void turn_stores_into_loads(const Packer *p)
{
    for (const Panel *panel = p->panels.items; panel < p->panels.items + p->panels.count; panel++) {
        IrBuilder b = ir_builder_before(p->shader->module, panel->store, SIDE_DEVICE);
        vec_last(&panel->store->operands)->successor =
            ir_flat_load(&b, panel->array, ir_access_index(panel->store, 0), 0);
        ir_remove(panel->store);
    }
    ir_resolve_region(p->iteration);
}

// Goes on from the place that is carried, `factor` trips at a time, as far as `end`.
static void run_trips(Packer *p, IrValue **carried, IrValue *end, uint32_t factor)
{
    IrInst *loop = ir_begin_loop(&p->b, carried, p->count);
    loop->facts = FACT_IS_UNROLLED;
    ir_loop_while(&p->b, loop, ir_binary(&p->b, IR_LT, carried[p->count - 1], end));
    for (uint32_t k = 0; k < factor; k++)
        iteration_run(&p->b, p->iteration, carried);
    ir_end_loop(&p->b, loop, ir_bool(p->b.module, true), carried);
}

// Packing is the loop itself, of which only the stores are of any use. One with more trips than the
// panels hold goes in parts, and every tile must pack those again.
static void run_parts(Packer *p, IrValue *trips)
{
    IrBuilder *b = &p->b;
    uint32_t depth = p->staging->depth, factor = p->staging->factor;
    IrValue *must_pack =
        ir_binary(b, IR_OR, p->shader->begins_column, ir_binary(b, IR_LT, ir_u32(b, depth), trips));
    IrValue **left = &p->carried[p->count];
    *left = trips;
    IrInst *parts = ir_begin_loop(b, p->carried, p->count + 1);
    parts->facts = FACT_IS_UNROLLED;
    ir_loop_while(b, parts, ir_binary_int(b, IR_NE, *left, 0));
    bool is_one_part = trips->is_constant && trips->constant.u <= depth;
    IrValue *part = is_one_part ? trips : ir_binary_int(b, IR_MIN, *left, depth);
    p->carried[p->count - 1] = ir_u32(b, 0);

    IrInst *packs = ir_begin_if(b, must_pack);
    run_trips(p, arena_copy(p->shader->arena, p->carried, p->count * sizeof(IrValue *)), part, 1);
    ir_end_if(b, packs);
    turn_stores_into_loads(p);
    IrValue *whole = ir_binary_int(b, IR_AND, part, -(int64_t)factor);
    run_trips(p, p->carried, whole, factor);
    if (whole != part)
        run_trips(p, p->carried, part, 1);
    *left = ir_binary(b, IR_SUB, *left, part);
    ir_end_loop(b, parts, ir_bool(b->module, true), p->carried);
}

void schedule_pack_panels(Shader *s, const Schedule *schedule)
{
    const Staging *staging = &schedule->staging;
    if (staging->loads.count == 0)
        return;
    IrInst *loop = slabs_find_loop(s, staging);
    IrInsts loads = {0};
    for (size_t k = 0; k < staging->loads.count; k++)
        vec_push(s->arena, &loads, slabs_find_load(s, &staging->loads.items[k]));
    Packer p = {s, staging, .b = ir_builder_before(s->module, loop, SIDE_DEVICE)};
    s->begins_column = ir_add_parameter(s->module, s->func->body, SCALAR_BOOL, NULL);
    LoopCounter counter;
    loop_counter(loop, &counter);
    IrValue *trips = loop_count_trips(&p.b, &counter);
    IrValue *place = loop_add_trip_counter(s->module, loop);
    guard_edges(&p, schedule, loop, &loads);
    for (size_t k = 0; k < loads.count; k++) {
        IrInst *load = loads.items[k];
        if (staging->loads.items[k].axis == 0)
            add_stores(&p, load->parent->owner == loop ? load : load->parent->owner, place);
    }

    p.count = loop->results.count;
    p.carried = arena_array(s->arena, IrValue *, p.count + 1);
    memcpy(p.carried, loop->operands.items, p.count * sizeof(IrValue *));
    p.iteration = loop_take_iteration(&p.b, loop, false);
    run_parts(&p, trips);
    loop_replace(loop, p.carried);
    ir_resolve_region(s->func->body);
    pass_remove_dead(s->module, s->func);
}
