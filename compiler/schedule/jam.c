// Unroll-and-jam: writes the code of several iterations of a `forall` as one, for a thread that
// takes them all.
//
// Iterations are independent, so they may be interleaved in any way. Here they go in step, one
// instruction at a time. What does not vary along an axis is done once for all along it: that is
// how a tile shares loads, and how its iterations come to be in one loop.
#include "schedule/mapping.h"

// Some of a tile's iterations: those from `first` on, and `size` along each axis.
typedef struct {
    uint32_t first[MAX_FORALL_AXES];
    uint32_t size[MAX_FORALL_AXES];
} Box;

// What stands for a value of the iteration: one for each place in the tile along `axes`.
typedef struct {
    Axes axes;
    IrValue **at; // null for a value from outside
} Copies;

typedef struct {
    const Uniformity *uniformity;
    IrBuilder *b;
    const uint32_t *size;
    Copies *copies; // by IrValue.id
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

// Where the copy for the box's first iteration is kept.
static IrValue **slot(const Jammer *j, const Copies *copies, Box box)
{
    uint32_t place = 0;
    for (uint32_t k = MAX_FORALL_AXES; k-- > 0;)
        place = copies->axes >> k & 1 ? place * j->size[k] + box.first[k] : place;
    return &copies->at[place];
}

static IrValue *copy_of(const Jammer *j, IrValue *value, Box box)
{
    const Copies *copies = value->is_constant ? NULL : &j->copies[value->id];
    return copies && copies->at ? *slot(j, copies, box) : value;
}

static const Copies *copies_for(const Jammer *j, const IrValue *value)
{
    Copies *copies = &j->copies[value->id];
    if (!copies->at) {
        copies->axes = uniformity_axes(j->uniformity, value);
        Box tile = {.size = {j->size[0], j->size[1], j->size[2]}};
        copies->at = arena_array(j->b->module->arena, IrValue *, count_parts(tile, copies->axes));
    }
    return copies;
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
        Axes axes = copies_for(j, owner->results.items[k])->axes;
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
        const Copies *copies = copies_for(j, value);
        for (uint32_t n = 0; n < count_parts(box, copies->axes); n++) {
            IrValue *copy = inst ? ir_add_result(module, inst, value->type, value->array)
                                 : ir_add_parameter(module, region, value->type, NULL);
            copy->name = value->name;
            *slot(j, copies, part_of(box, copies->axes, n)) = copy;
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

// A predicated loop goes on while any of the iterations is still in it.
static void write_loop(const Jammer *j, const IrInst *loop, Box box, IrInst *copy)
{
    const IrRegion *header = loop->regions[IR_HEADER], *body = loop->regions[IR_BODY];
    pass_values(j, loop, box, loop->operands.items, copy);
    define_copies(j, &header->parameters, box, NULL, copy->regions[IR_HEADER]);
    ir_enter(j->b, copy->regions[IR_HEADER]);
    write_region(j, header, box);
    IrValue *runs = ir_bool(j->b->module, false);
    Axes axes = uniformity_of_exit(j->uniformity, loop);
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
        write_loop(j, inst, box, copy);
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
        Axes axes = uniformity_of_inst(j->uniformity, inst);
        for (uint32_t n = 0; n < count_parts(box, axes); n++)
            write_inst(j, inst, part_of(box, axes, n));
    }
}

void jam_write(const Mapper *m, const Uniformity *uniformity, const uint32_t size[MAX_FORALL_AXES],
               IrValue **const variables[MAX_FORALL_AXES])
{
    const Shader *s = m->shader;
    IrBuilder inside = *m->b;
    Jammer j = {uniformity, &inside, size, arena_array(s->arena, Copies, s->module->value_count)};
    for (uint32_t k = 0; k < s->kernel->axes; k++)
        j.copies[m->iteration->parameters.items[k]->id] = (Copies){1U << k, variables[k]};
    write_region(&j, m->iteration, (Box){.size = {size[0], size[1], size[2]}});
}
