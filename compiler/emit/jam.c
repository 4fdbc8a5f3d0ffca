#include "emit/jam.h"

#include "emit/forecast.h"

typedef unsigned Axes; // a bit for each

// ---- What varies -------------------------------------------------------------------------------

static Axes all_axes(const Jam *jam)
{
    return (1U << jam->shader->kernel->axes) - 1;
}

static Axes axes_of(const Jam *jam, const IrValue *value)
{
    return value->is_constant ? 0 : jam->varies[value->id - jam->shader->first_value];
}

static bool is_only_read(const Jam *jam, const IrValue *handle)
{
    return handle->region && handle->array->space == SPACE_BUFFER &&
           !jam->uses[handle->position].written;
}

// An array from outside is one for all, so if it is written, each iteration makes its own accesses.
static bool touches_common_memory(const Jam *jam, const IrInst *inst)
{
    for (size_t k = 0; k < inst->operands.count; k++) {
        const IrValue *operand = ir_operand(inst, k);
        if (operand->array && !ir_defined_within(operand, jam->iteration) &&
            !is_only_read(jam, operand))
            return true;
    }
    return false;
}

static Axes exit_axes(const Jam *jam, const IrInst *loop)
{
    return axes_of(jam, ir_yielded(loop->regions[IR_HEADER], 0)) |
           axes_of(jam, ir_yielded(loop->regions[IR_BODY], 0));
}

// The axes along which the instruction is repeated.
static Axes repeats_of(const Jam *jam, const IrInst *inst)
{
    if (inst->op == IR_LOOP)
        return inst->facts & FACT_IDLES ? 0 : exit_axes(jam, inst);
    if (inst->op == IR_STORAGE)
        return axes_of(jam, ir_result(inst));
    Axes axes = touches_common_memory(jam, inst) ? all_axes(jam) : 0;
    for (size_t k = 0; k < inst->operands.count; k++)
        axes |= axes_of(jam, ir_operand(inst, k));
    return axes;
}

// Gives whether that is news.
static bool vary(const Jam *jam, const IrValue *value, Axes axes)
{
    uint8_t *known = &jam->varies[value->id - jam->shader->first_value];
    bool is_news = axes & ~(Axes)*known;
    *known |= (uint8_t)axes;
    return is_news;
}

static bool spread_to_results(const Jam *jam, const IrInst *inst, Axes axes)
{
    bool changed = false;
    for (size_t k = 0; k < inst->results.count; k++) {
        Axes of_result = axes;
        if (inst->op == IR_IF) {
            of_result |= axes_of(jam, ir_yielded(inst->regions[IR_THEN], k)) |
                         axes_of(jam, ir_yielded(inst->regions[IR_ELSE], k));
        } else if (inst->op == IR_LOOP) {
            of_result |= axes_of(jam, ir_operand(inst, k)) |
                         axes_of(jam, ir_yielded(inst->regions[IR_BODY], 1 + k));
            changed |= vary(jam, inst->regions[IR_HEADER]->parameters.items[k], of_result);
        }
        changed |= vary(jam, inst->results.items[k], of_result);
    }
    return changed;
}

// `around` is what decides whether the region runs.
static bool spread(const Jam *jam, const IrRegion *region, Axes around)
{
    bool changed = false;
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        Axes axes = repeats_of(jam, inst);
        for (size_t k = 0; k < inst->region_count; k++)
            changed |= spread(jam, inst->regions[k], around | axes);
        changed |= spread_to_results(jam, inst, axes);
        if (ir_op_effect(inst->op) == EFFECT_WRITE && inst->operands.count > 0 &&
            ir_defined_within(ir_operand(inst, 0), jam->iteration))
            changed |= vary(jam, ir_operand(inst, 0), around | axes);
    }
    return changed;
}

// Later steps turn these into loops.
static bool hides_a_loop(const IrInst *inst)
{
    return (inst->op == IR_REM || inst->op == IR_ATOMIC) && scalar_is_float(ir_result(inst)->type);
}

static void note_load(Jam *jam, const IrInst *load, Axes around, bool in_loop, bool *loaded)
{
    const IrValue *array = ir_access_array(load);
    if (is_only_read(jam, array)) {
        jam->traits.shares_loads |= in_loop && (around | repeats_of(jam, load)) != all_axes(jam);
        jam->traits.reads_a_window |= loaded[array->position];
        loaded[array->position] = true;
    } else if (around != 0 && touches_common_memory(jam, load)) {
        // Out of step, the second of two equal iterations would read what the first has written.
        jam->traits.can_repeat = false;
    }
}

static void find_traits(Jam *jam, const IrRegion *region, Axes around, bool in_loop, bool *loaded)
{
    JamTraits *traits = &jam->traits;
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        Axes axes = around | repeats_of(jam, inst);
        bool is_loop = inst->op == IR_LOOP;
        traits->has_loops |= is_loop;
        traits->hides_a_loop |= hides_a_loop(inst);
        traits->has_own_loop |= (is_loop && axes != 0) || traits->hides_a_loop;
        traits->can_repeat &= inst->op != IR_ATOMIC && inst->op != IR_ACCUMULATE;
        if (inst->op == IR_LOAD)
            note_load(jam, inst, around, in_loop, loaded);
        for (size_t k = 0; k < inst->region_count; k++)
            find_traits(jam, inst->regions[k], axes, in_loop || is_loop, loaded);
    }
}

static IrRegion *take_code(Shader *s)
{
    IrRegion *body = s->func->body, *iteration = arena_new(s->arena, IrRegion);
    for (uint32_t k = 0; k < s->kernel->axes; k++)
        body->parameters.items[k]->successor =
            ir_add_parameter(s->module, iteration, SCALAR_I32, NULL);
    IrBuilder b = {.module = s->module, .region = iteration, .side = SIDE_DEVICE};
    while (body->first != body->last)
        ir_move(&b, body->first);
    ir_emit_list(&b, IR_YIELD, NULL, 0);
    IR_FOR_EACH (inst, iteration)
        ir_resolve_operands(inst);
    return iteration;
}

Jam jam_take_iteration(Shader *s)
{
    Jam jam = {s, .uses = interface_array_uses(s->arena, s->func), .traits.can_repeat = true};
    jam.iteration = take_code(s);
    jam.varies = arena_array(s->arena, uint8_t, s->module->value_count - s->first_value);
    for (uint32_t k = 0; k < s->kernel->axes; k++)
        vary(&jam, jam.iteration->parameters.items[k], 1U << k);
    while (spread(&jam, jam.iteration, 0))
        continue;
    bool *loaded = arena_array(s->arena, bool, s->func->body->parameters.count);
    find_traits(&jam, jam.iteration, 0, false, loaded);
    return jam;
}

static uint64_t code_of(const Jam *jam, const IrRegion *region, const uint32_t *size, Axes around)
{
    uint64_t code = 0;
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        Axes axes = around | repeats_of(jam, inst);
        uint64_t own = inst->region_count > 0 ? 1 : forecast_code(inst);
        for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
            own *= axes >> k & 1 ? size[k] : 1;
        code += own;
        for (size_t k = 0; k < inst->region_count; k++)
            code += code_of(jam, inst->regions[k], size, axes);
    }
    return code;
}

uint64_t jam_code(const Jam *jam, const uint32_t size[MAX_FORALL_AXES])
{
    return code_of(jam, jam->iteration, size, 0);
}

// ---- Writing -----------------------------------------------------------------------------------

// Some of a tile's iterations: those from `first` on, and `size` along each axis.
typedef struct {
    uint32_t first[MAX_FORALL_AXES];
    uint32_t size[MAX_FORALL_AXES];
} Box;

typedef struct {
    const Jam *jam;
    IrBuilder *b;
    const uint32_t *size;
    IrValue ***copies; // for each value of the iteration, by place in the tile
} Jammer;

// The box falls into this many parts within which nothing varies that varies along `axes`.
static uint32_t count_parts(Box box, Axes axes)
{
    uint32_t count = 1;
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
        count *= axes >> k & 1 ? box.size[k] : 1;
    return count;
}

static Box part_of(Box box, Axes axes, uint32_t number)
{
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++) {
        if (axes >> k & 1) {
            box.first[k] += number % box.size[k];
            number /= box.size[k];
            box.size[k] = 1;
        }
    }
    return box;
}

// Where the copy of `value` for the box's first iteration is kept.
static IrValue **slot(const Jammer *j, const IrValue *value, Box box)
{
    Axes axes = axes_of(j->jam, value);
    uint32_t place = 0, count = 1;
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++) {
        if (axes >> k & 1) {
            place += box.first[k] * count;
            count *= j->size[k];
        }
    }
    IrValue ***copies = &j->copies[value->id - j->jam->shader->first_value];
    if (!*copies)
        *copies = arena_array(j->jam->shader->arena, IrValue *, count);
    return &(*copies)[place];
}

static IrValue *copy_of(const Jammer *j, IrValue *value, Box box)
{
    return ir_defined_within(value, j->jam->iteration) ? *slot(j, value, box) : value;
}

static IrInst *begin_copy(const Jammer *j, const IrInst *inst)
{
    j->b->span = inst->span;
    IrInst *copy = ir_clone_operation(j->b, inst);
    copy->operands.count = copy->results.count = 0;
    return copy;
}

// Gives `to` an operand for each copy that `owner`'s results have in the box.
static void pass_values(const Jammer *j, const IrInst *owner, Box box, IrValue *const *values,
                        IrInst *to)
{
    for (size_t k = 0; k < owner->results.count; k++) {
        Axes axes = axes_of(j->jam, owner->results.items[k]);
        for (uint32_t n = 0; n < count_parts(box, axes); n++)
            ir_add_operand(j->b->module, to, copy_of(j, values[k], part_of(box, axes, n)));
    }
}

// The copies are results of `inst`, or else parameters of `region`.
static void define_copies(const Jammer *j, const IrValues *values, Box box, IrInst *inst,
                          IrRegion *region)
{
    IrModule *module = j->b->module;
    for (size_t k = 0; k < values->count; k++) {
        const IrValue *value = values->items[k];
        Axes axes = axes_of(j->jam, value);
        for (uint32_t n = 0; n < count_parts(box, axes); n++) {
            IrValue *copy = inst ? ir_add_result(module, inst, value->type, value->array)
                                 : ir_add_parameter(module, region, value->type, NULL);
            copy->name = value->name;
            *slot(j, value, part_of(box, axes, n)) = copy;
        }
    }
}

static void write_region(const Jammer *j, const IrRegion *region, Box box);

static void write_arms(const Jammer *j, const IrInst *branch, Box box, IrInst *copy)
{
    ir_add_operand(j->b->module, copy, copy_of(j, ir_operand(branch, 0), box));
    for (size_t k = 0; k < branch->region_count; k++) {
        const IrRegion *arm = branch->regions[k];
        ir_enter(j->b, copy->regions[k]);
        write_region(j, arm, box);
        pass_values(j, branch, box, arm->last->operands.items, begin_copy(j, arm->last));
    }
}

// A loop that idles goes on while any of the iterations is still in it.
static void write_rounds(const Jammer *j, const IrInst *loop, Box box, IrInst *copy)
{
    const IrRegion *header = loop->regions[IR_HEADER], *body = loop->regions[IR_BODY];
    pass_values(j, loop, box, loop->operands.items, copy);
    define_copies(j, &header->parameters, box, NULL, copy->regions[IR_HEADER]);
    ir_enter(j->b, copy->regions[IR_HEADER]);
    write_region(j, header, box);
    IrValue *runs = ir_bool(j->b->module, false);
    Axes axes = exit_axes(j->jam, loop);
    for (uint32_t n = 0; n < count_parts(box, axes); n++)
        runs =
            ir_binary(j->b, IR_OR, runs, copy_of(j, ir_yielded(header, 0), part_of(box, axes, n)));
    ir_emit(j->b, IR_YIELD, runs);

    ir_enter(j->b, copy->regions[IR_BODY]);
    write_region(j, body, box);
    IrInst *yield = ir_emit(j->b, IR_YIELD, copy_of(j, ir_yielded(body, 0), box));
    pass_values(j, loop, box, body->last->operands.items + 1, yield);
}

static void write_inst(const Jammer *j, const IrInst *inst, Box box)
{
    IrInst *copy = begin_copy(j, inst);
    if (inst->op == IR_IF) {
        write_arms(j, inst, box, copy);
    } else if (inst->op == IR_LOOP) {
        write_rounds(j, inst, box, copy);
    } else {
        for (size_t k = 0; k < inst->operands.count; k++)
            ir_add_operand(j->b->module, copy, copy_of(j, ir_operand(inst, k), box));
    }
    ir_continue_after(j->b, copy);
    define_copies(j, &inst->results, box, copy, NULL);
}

static void write_region(const Jammer *j, const IrRegion *region, Box box)
{
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        Axes axes = repeats_of(j->jam, inst);
        for (uint32_t n = 0; n < count_parts(box, axes); n++)
            write_inst(j, inst, part_of(box, axes, n));
    }
}

void jam_write(const Jam *jam, IrBuilder *b, const uint32_t size[MAX_FORALL_AXES],
               IrValue **const variables[MAX_FORALL_AXES])
{
    const Shader *s = jam->shader;
    IrBuilder inside = *b;
    Jammer j = {jam, &inside, size,
                arena_array(s->arena, IrValue **, s->module->value_count - s->first_value)};
    for (uint32_t k = 0; k < s->kernel->axes; k++)
        j.copies[jam->iteration->parameters.items[k]->id - s->first_value] = variables[k];
    write_region(&j, jam->iteration, (Box){.size = {size[0], size[1], size[2]}});
}
