// Forward mode: beside each active value, its tangent. It needs no tape, so a loop may have any
// length, but its work grows with the number of inputs.
//
// The function is rewritten once for each input, or *direction*; merging then shares the slopes.
// If there are too many, it runs in several sweeps, each for the next few inputs.
#include "grad/grad.h"

enum {
    MAX_DIRECTIONS = 16,              // beyond this, tangents crowd a GPU's registers
    MAX_TANGENT_INSTRUCTIONS = 20000, // of all directions together
};

typedef struct {
    const Gradient *g;
    Chain chain;
    IrValue *input; // the number of the one that is differentiated by
    Map tangents;   // and shadows, by value
} Direction;

static void push_region(Direction *d, const IrRegion *region);

static IrValue *tangent_of(const Direction *d, const IrValue *value)
{
    return map_get(&d->tangents, &value->id, sizeof value->id);
}

static IrValue *tangent_or_zero(const Direction *d, const IrValue *value)
{
    return derivative_or_zero(&d->chain.b, tangent_of(d, value), value->type);
}

static void set_tangent(Direction *d, const IrValue *value, IrValue *tangent)
{
    *map_slot(d->g->arena, &d->tangents, &value->id, sizeof value->id) = tangent;
}

static IrValue *tangent_of_input(Direction *d, IrValue *input, ScalarType type)
{
    IrBuilder *b = &d->chain.b;
    IrValue *one = ir_constant(b->module, type, (Scalar){.f = 1});
    IrValue *zero = ir_integer(b->module, type, 0);
    return ir_select(b, ir_binary(b, IR_EQ, input, d->input), one, zero);
}

// ---- Arrays ------------------------------------------------------------------------------------

// A parameter is never written, so it needs no shadow.
static IrValue *tangent_of_element(Direction *d, const IrValue *parameter, IrValue *element,
                                   uint32_t field)
{
    const Inputs *inputs = &d->g->inputs[parameter->position];
    IrValue *input = grad_input_number(&d->chain.b, inputs, parameter, element, field);
    return tangent_of_input(d, input, parameter->array->fields[field].type);
}

static void push_parameter_load(Direction *d, const IrInst *load)
{
    IrBuilder *b = &d->chain.b;
    IrValue *element = grad_int(b, 0);
    for (size_t axis = 0; axis < load->access.axes; axis++) {
        element = ir_binary(b, IR_MUL, element, ir_access_size(load, axis));
        element =
            ir_binary(b, IR_ADD, element, ir_cast(b, element->type, ir_access_index(load, axis)));
    }
    for (uint32_t i = 0; i < load->results.count; i++) {
        if (is_active(load->results.items[i]))
            set_tangent(d, load->results.items[i],
                        tangent_of_element(d, ir_access_array(load), element,
                                           load->access.first_field + i));
    }
}

static void push_parameter_copy(Direction *d, IrValue *shadow, const IrValue *parameter)
{
    IrBuilder *b = &d->chain.b;
    IrValue *length = grad_int(b, d->g->inputs[parameter->position].length);
    if (b->side == SIDE_HOST)
        ir_emit(b, IR_ALLOCATE, shadow, length);
    IrValue *element;
    IrInst *loop = ir_begin_count(b, grad_int(b, 0), length, &element);
    for (uint32_t field = 0; field < parameter->array->field_count; field++) {
        if (scalar_is_float(parameter->array->fields[field].type))
            grad_store(b, shadow, element, length, field,
                       tangent_of_element(d, parameter, element, field));
    }
    ir_end_count(b, loop, grad_int(b, 1));
}

// Whatever is done to an array is done to its shadow, with tangents for the values.
static void push_array_operation(Direction *d, const IrInst *inst)
{
    IrInst *twin = ir_clone_operation(&d->chain.b, inst);
    for (size_t i = 0; i < inst->operands.count; i++) {
        if (ir_operand(inst, i)->array || (inst->op == IR_STORE && i >= ir_access_values(inst)))
            twin->operands.items[i] = tangent_or_zero(d, ir_operand(inst, i));
    }
    for (size_t i = 0; i < inst->results.count; i++) {
        if (is_active(inst->results.items[i]))
            set_tangent(d, inst->results.items[i], twin->results.items[i]);
    }
}

// ---- Instructions ------------------------------------------------------------------------------

// The part of a result's tangent that comes through one operand. In a * exp(x) that is the result
// times the tangent of x, which spares each direction the tangent of the exponential.
static IrValue *push_operand(Direction *d, const IrInst *inst, size_t position)
{
    const IrValue *operand = ir_operand(inst, position);
    IrValue *tangent = tangent_of(d, operand);
    const IrInst *growth = inst->op == IR_MUL ? ir_defined_by(operand, IR_EXP) : NULL;
    if (tangent && growth)
        return derivative_times(&d->chain.b, tangent_of(d, ir_operand(growth, 0)),
                                (Factors){ir_result(inst), NULL});
    return tangent ? chain_through(&d->chain, inst, position, tangent) : NULL;
}

static IrValue *push_operation(Direction *d, const IrInst *inst)
{
    IrBuilder *b = &d->chain.b;
    size_t count = inst->operands.count;
    IrValue *takes_last = chain_takes_last(&d->chain, inst);
    if (takes_last) {
        IrValue *last = tangent_or_zero(d, ir_operand(inst, count - 1));
        return ir_select(b, takes_last, last, tangent_or_zero(d, ir_operand(inst, count - 2)));
    }
    IrValue *sum = NULL;
    for (size_t i = 0; i < count; i++)
        sum = derivative_add(b, sum, push_operand(d, inst, i));
    return sum ? ir_cast(b, ir_result(inst)->type, sum) : NULL;
}

static void push_control(Direction *d, IrInst *inst)
{
    IrModule *module = d->g->module;
    bool is_loop = inst->op == IR_LOOP;
    size_t count = inst->results.count;
    for (size_t i = 0; i < count; i++) {
        const IrValue *result = inst->results.items[i];
        if (!is_active(result))
            continue;
        if (is_loop)
            set_tangent(d, inst->regions[IR_HEADER]->parameters.items[i],
                        ir_carry(module, inst, tangent_or_zero(d, ir_operand(inst, i))));
        else
            ir_add_result(module, inst, result->type, NULL);
        set_tangent(d, result, vec_last(&inst->results));
    }
    for (size_t k = 0; k < inst->region_count; k++) {
        const IrRegion *region = inst->regions[k];
        push_region(d, region);
        for (size_t i = 0; i < count && (!is_loop || k == IR_BODY); i++) {
            if (is_active(inst->results.items[i]))
                ir_add_operand(module, region->last,
                               tangent_or_zero(d, ir_yielded(region, is_loop + i)));
        }
    }
}

static void push_inst(Direction *d, IrInst *inst)
{
    IrBuilder *b = &d->chain.b;
    ir_continue_after(b, inst);
    b->span = inst->span;
    bool has_active_result = inst->results.count == 1 && is_active(ir_result(inst));
    if (inst->region_count > 0)
        push_control(d, inst);
    else if (inst->op == IR_STORAGE && has_active_result)
        set_tangent(d, ir_result(inst),
                    grad_shadow(b, ir_result(inst), ir_result(inst)->array->capacity));
    else if (is_on_active_array(inst) && inst->op == IR_LOAD && ir_access_array(inst)->region)
        push_parameter_load(d, inst);
    else if (is_on_active_array(inst) && inst->op == IR_COPY && ir_operand(inst, 1)->region)
        push_parameter_copy(d, tangent_of(d, ir_operand(inst, 0)), ir_operand(inst, 1));
    else if (is_on_active_array(inst))
        push_array_operation(d, inst);
    else if (has_active_result)
        set_tangent(d, ir_result(inst), push_operation(d, inst));
}

static void push_region(Direction *d, const IrRegion *region)
{
    for (IrInst *inst = region->first, *next; inst != region->last; inst = next) {
        next = inst->next;
        push_inst(d, inst);
    }
}

// ---- Directions --------------------------------------------------------------------------------

// Differentiates by the input whose number is `first` + `offset`.
static void add_direction(const Gradient *g, IrFunc *func, IrValue *first, uint32_t offset)
{
    const IrRegion *body = func->body;
    Direction d = {g, .chain = {ir_builder_before(g->module, body->first, func->side), .g = g}};
    IrBuilder *b = &d.chain.b;
    // A known input leaves most values without a tangent.
    uint32_t known = (uint32_t)first->constant.u + offset;
    grad_mark(g, func, first->is_constant ? known : 0,
              first->is_constant ? known + 1 : g->input_count);
    d.input = ir_binary_int(b, IR_ADD, first, offset);
    for (size_t i = 0; i < g->output; i++) {
        const IrValue *parameter = body->parameters.items[i];
        if (!parameter->array && is_active(parameter))
            set_tangent(&d, parameter,
                        tangent_of_input(&d, grad_int(b, g->inputs[i].first), parameter->type));
    }
    push_region(&d, body);
    *b = ir_builder_before(g->module, body->last, func->side);
    grad_give(b, g, func, d.input, tangent_of(&d, ir_yielded(body, 0)));
}

uint32_t grad_directions(const Gradient *g, IrFunc *func)
{
    grad_mark(g, func, 0, g->input_count);
    uint64_t instructions = 1;
    uint64_t shadow_bytes = 1;
    IR_FOR_EACH (inst, func->body) {
        if (inst->results.count == 0 || !is_active(ir_result(inst)))
            continue;
        const IrArrayType *array = ir_result(inst)->array;
        instructions += 3; // two products and their sum
        shadow_bytes += array ? (uint64_t)array->capacity * array->stride : 0;
    }
    uint32_t count = MAX_DIRECTIONS;
    while (count > 1 && (count * instructions > MAX_TANGENT_INSTRUCTIONS ||
                         count * shadow_bytes > GRAD_MEMORY_BYTES))
        count--;
    return count;
}

static void trace_in_first_sweep(IrModule *module, const IrFunc *sweep, IrValue *first)
{
    for (IrInst *inst = sweep->body->first, *next; inst; inst = next) {
        next = ir_next(sweep->body, inst);
        if (inst->op != IR_TRACE)
            continue;
        IrBuilder b = ir_builder_before(module, inst, sweep->side);
        IrInst *branch = ir_begin_if(&b, ir_binary_int(&b, IR_EQ, first, 0));
        ir_move(&b, inst);
        ir_end_if(&b, branch);
    }
}

// `sweep` takes the number of its first input last. The final sweep overlaps the one before, rather
// than run past the inputs.
static IrFunc *repeat_sweeps(const Gradient *g, const IrFunc *sweep, uint32_t directions)
{
    IrModule *module = g->module;
    IrFunc *func = ir_func_create(module, sweep->name, sweep->span, sweep->side);
    IrBuilder b = {module, func->body, .side = func->side, .span = func->span};
    IrValues arguments = {0};
    for (size_t i = 0; i <= g->output; i++) {
        const IrValue *like = sweep->body->parameters.items[i];
        vec_push(g->arena, &arguments,
                 ir_add_parameter(module, func->body, like->type, like->array));
    }
    IrValue *first;
    IrInst *loop = ir_begin_count(&b, grad_int(&b, 0), grad_int(&b, g->input_count), &first);
    vec_push(g->arena, &arguments, ir_binary_int(&b, IR_MIN, first, g->input_count - directions));
    IrValue *value = ir_clone_into(&b, sweep->body, arguments.items).items[0];
    ir_end_count(&b, loop, grad_int(&b, directions));
    ir_carry(module, loop, ir_integer(module, value->type, 0));
    ir_add_operand(module, loop->regions[IR_BODY]->last, value);
    ir_emit(&b, IR_YIELD, vec_last(&loop->results));
    return func;
}

IrFunc *grad_forward(const Gradient *g, IrFunc *func)
{
    uint32_t most = grad_directions(g, func);
    uint32_t sweeps = (g->input_count + most - 1) / most;
    uint32_t directions = sweeps > 1 ? (g->input_count + sweeps - 1) / sweeps : g->input_count;
    IrFunc *sweep = ir_clone_func(g->module, func);
    IrValue *first = grad_int(&(IrBuilder){g->module, .side = func->side}, 0);
    if (sweeps > 1) {
        first = ir_add_parameter(g->module, sweep->body, first->type, NULL);
        trace_in_first_sweep(g->module, sweep, first);
    }
    for (uint32_t offset = 0; offset < directions; offset++)
        add_direction(g, sweep, first, offset);
    return sweeps > 1 ? repeat_sweeps(g, sweep, directions) : sweep;
}
