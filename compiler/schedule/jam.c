#include "schedule/jam.h"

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
    Axes axes = jam_axes_of(j->jam, value);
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
        Axes axes = jam_axes_of(j->jam, owner->results.items[k]);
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
        Axes axes = jam_axes_of(j->jam, value);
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
    Axes axes = jam_exit_axes(j->jam, loop);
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
        Axes axes = jam_repeats_of(j->jam, inst);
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
