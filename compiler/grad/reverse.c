// Reverse mode: the function runs forward once, and then a backward sweep takes its instructions
// from last to first, handing each result's adjoint on to the operands.
//
// On the host an array's length changes. Its shadow has, at each point of the backward sweep, the
// length that the array had there, for which a counter follows the length on the way forward.
#include "grad/grad.h"

typedef struct {
    IrValue *adjoint;      // of a scalar, or the shadow of an array
    IrValue *length;       // of a host array: the counter
    const IrInst *seen_in; // for find_outsiders
} Entry;

typedef struct {
    Tapes tapes;
    IrBuilder *b;
    const Gradient *g;
    Map entries; // by value
} BackwardSweep;

static void pull_region(BackwardSweep *s, const IrRegion *region);

static Entry *entry_of(BackwardSweep *s, const IrValue *value)
{
    return map_entry(s->g->arena, &s->entries, &value->id, sizeof value->id, sizeof(Entry));
}

static IrValue *adjoint_of(BackwardSweep *s, const IrValue *value)
{
    return is_active(value) ? entry_of(s, value)->adjoint : NULL;
}

static IrValue *adjoint_or_zero(BackwardSweep *s, const IrValue *value)
{
    return derivative_or_zero(s->b, adjoint_of(s, value), value->type);
}

static void add_adjoint(BackwardSweep *s, const IrValue *value, IrValue *term)
{
    if (is_active(value))
        entry_of(s, value)->adjoint = derivative_add(s->b, adjoint_of(s, value), term);
}

// ---- Arrays ------------------------------------------------------------------------------------

// Every array of the function itself is empty by its end on the host.
static void add_shadow(BackwardSweep *s, const IrValue *array, uint32_t length)
{
    IrBuilder prologue = tapes_prologue(&s->tapes);
    Entry *entry = entry_of(s, array);
    entry->adjoint = grad_shadow(&prologue, array, length);
    if (s->b->side == SIDE_DEVICE) {
        ir_emit(s->b, IR_CLEAR, entry->adjoint);
        return;
    }
    vec_push(s->g->arena, &s->tapes.cells, entry->adjoint);
    entry->length = tapes_counter(&s->tapes, length);
    if (length > 0)
        ir_emit(s->b, IR_ALLOCATE, entry->adjoint, grad_int(s->b, length));
}

// A load or a store at the same place in the shadow, as yet without values or results.
static IrInst *access_shadow(BackwardSweep *s, IrOp op, const IrInst *access)
{
    IrValue *place[1 + 2 * MAX_AXES] = {adjoint_of(s, ir_access_array(access))};
    for (size_t i = 1; i < ir_access_values(access); i++)
        place[i] = tapes_recall(&s->tapes, ir_operand(access, i));
    IrInst *twin = ir_emit_list(s->b, op, place, ir_access_values(access));
    twin->access = access->access;
    twin->checks = access->checks;
    return twin;
}

static void pull_load(BackwardSweep *s, const IrInst *load)
{
    for (uint32_t i = 0; i < load->results.count; i++) {
        IrValue *term = adjoint_of(s, load->results.items[i]);
        if (!term)
            continue;
        IrInst *read = access_shadow(s, IR_LOAD, load);
        IrValue *held = ir_add_result(s->g->module, read, term->type, NULL);
        IrValue *sum = derivative_add(s->b, held, term);
        IrInst *write = access_shadow(s, IR_STORE, load);
        ir_add_operand(s->g->module, write, sum);
        read->access.first_field += i;
        write->access.first_field += i;
    }
}

// What the element held before has had no say in anything since.
static void pull_store(BackwardSweep *s, const IrInst *store)
{
    IrModule *module = s->g->module;
    IrInst *read = access_shadow(s, IR_LOAD, store);
    IrInst *write = access_shadow(s, IR_STORE, store);
    for (size_t i = ir_access_values(store); i < store->operands.count; i++) {
        const IrValue *value = ir_operand(store, i);
        ir_add_operand(module, write, ir_integer(module, value->type, 0));
        add_adjoint(s, value, ir_add_result(module, read, value->type, NULL));
    }
}

static void add_shadow_to(IrBuilder *b, IrValue *sums, IrValue *terms, IrValue *length)
{
    IrValue *element;
    IrInst *loop = ir_begin_count(b, grad_int(b, 0), length, &element);
    for (uint32_t field = 0; field < sums->array->field_count; field++) {
        if (!scalar_is_float(sums->array->fields[field].type))
            continue;
        IrValue *held = grad_load(b, sums, element, length, field);
        IrValue *sum = derivative_add(b, held, grad_load(b, terms, element, length, field));
        grad_store(b, sums, element, length, field, sum);
    }
    ir_end_count(b, loop, grad_int(b, 1));
}

// ALLOCATE, RESIZE, FREE, COPY or SWAP.
static void pull_host_change(BackwardSweep *s, IrInst *inst)
{
    IrOp op = inst->op;
    const Entry *array = entry_of(s, ir_operand(inst, 0));
    const Entry *other = op == IR_COPY || op == IR_SWAP ? entry_of(s, ir_operand(inst, 1)) : NULL;
    IrBuilder forward = ir_builder_before(s->g->module, inst, SIDE_HOST);
    IrValue *before = counter_get(&forward, array->length);
    IrValue *after = other           ? counter_get(&forward, other->length)
                     : op == IR_FREE ? grad_int(&forward, 0)
                                     : ir_operand(inst, 1);
    counter_set(&forward, array->length, after);
    if (other && op == IR_SWAP) {
        counter_set(&forward, other->length, before);
        ir_emit(s->b, IR_SWAP, array->adjoint, other->adjoint);
        return;
    }
    if (other)
        add_shadow_to(s->b, other->adjoint, array->adjoint, tapes_recall(&s->tapes, after));
    IrValue *length = tapes_recall(&s->tapes, before);
    ir_emit(s->b, op == IR_RESIZE ? IR_RESIZE : IR_ALLOCATE, array->adjoint, length);
}

static void pull_array_operation(BackwardSweep *s, IrInst *inst)
{
    IrValue *shadow = adjoint_of(s, ir_operand(inst, 0));
    if (inst->op == IR_COPY && ir_operand(inst, 0) == ir_operand(inst, 1))
        return;
    if (inst->op == IR_LOAD) {
        pull_load(s, inst);
    } else if (inst->op == IR_STORE) {
        pull_store(s, inst);
    } else if (s->b->side == SIDE_HOST) {
        pull_host_change(s, inst);
    } else {
        if (inst->op == IR_COPY)
            add_shadow_to(s->b, adjoint_of(s, ir_operand(inst, 1)), shadow,
                          grad_int(s->b, shadow->array->capacity));
        ir_emit(s->b, IR_CLEAR, shadow);
    }
}

// ---- Branches and loops ------------------------------------------------------------------------

static void see_all(BackwardSweep *s, const IrInst *control, const IrValues *values,
                    IrValues *unseen)
{
    for (size_t i = 0; i < values->count; i++) {
        IrValue *value = values->items[i];
        if (!is_active(value) || value->array || entry_of(s, value)->seen_in == control)
            continue;
        entry_of(s, value)->seen_in = control;
        if (unseen)
            vec_push(s->g->arena, unseen, value);
    }
}

// Lists the active scalars from outside that the regions use, whose adjoints the mirror hands back.
// Says whether a mirror is needed at all.
static bool find_outsiders(BackwardSweep *s, const IrInst *control, IrValues *outsiders)
{
    bool is_needed = any_active(&control->results);
    for (size_t k = 0; k < control->region_count; k++) {
        see_all(s, control, &control->regions[k]->parameters, NULL);
        IR_FOR_EACH (inst, control->regions[k]) {
            is_needed |= is_on_active_array(inst);
            see_all(s, control, &inst->operands, outsiders);
            see_all(s, control, &inst->results, NULL);
            if (inst->region_count > 0)
                see_all(s, control, &inst->regions[0]->parameters, NULL);
        }
    }
    return is_needed;
}

static void pull_branch(BackwardSweep *s, const IrInst *branch, const IrValues *outsiders)
{
    IrModule *module = s->g->module;
    IrValue *condition = tapes_recall(&s->tapes, ir_operand(branch, 0));
    IrInst *mirror = ir_emit(s->b, IR_IF, condition);
    IrValue **before = arena_array(s->g->arena, IrValue *, outsiders->count);
    for (size_t i = 0; i < outsiders->count; i++)
        before[i] = adjoint_of(s, outsiders->items[i]);

    for (size_t k = 0; k < branch->region_count; k++) {
        const IrRegion *arm = branch->regions[k];
        tapes_enter(&s->tapes, arm, mirror->regions[k]);
        for (size_t i = 0; i < branch->results.count; i++)
            add_adjoint(s, ir_yielded(arm, i), adjoint_of(s, branch->results.items[i]));
        pull_region(s, arm);
        IrInst *yield = ir_emit_list(s->b, IR_YIELD, NULL, 0);
        for (size_t i = 0; i < outsiders->count; i++) {
            ir_add_operand(module, yield, adjoint_or_zero(s, outsiders->items[i]));
            entry_of(s, outsiders->items[i])->adjoint = before[i];
        }
        tapes_leave(&s->tapes);
    }
    for (size_t i = 0; i < outsiders->count; i++)
        entry_of(s, outsiders->items[i])->adjoint =
            ir_add_result(module, mirror, outsiders->items[i]->type, NULL);
}

// The mirror carries the adjoints of `values`: the outsiders, to which the active carried values
// are added here. The header's last run, which ends the loop, has no say in the results.
static void pull_loop(BackwardSweep *s, IrInst *loop, IrValues *values)
{
    IrModule *module = s->g->module;
    const IrRegion *header = loop->regions[IR_HEADER];
    const IrRegion *body = loop->regions[IR_BODY];
    size_t count = loop->results.count;
    size_t outsiders = values->count;
    IrInst *mirror = tapes_enter_loop(&s->tapes, loop);
    for (size_t i = 0; i < outsiders; i++)
        entry_of(s, values->items[i])->adjoint =
            ir_carry(module, mirror, adjoint_or_zero(s, values->items[i]));
    for (size_t i = 0; i < count; i++) {
        const IrValue *result = loop->results.items[i];
        if (!is_active(result))
            continue;
        vec_push(s->g->arena, values, header->parameters.items[i]);
        add_adjoint(s, ir_yielded(body, 1 + i),
                    ir_carry(module, mirror, adjoint_or_zero(s, result)));
    }
    pull_region(s, body);
    pull_region(s, header);
    tapes_leave_loop(&s->tapes);

    for (size_t i = 0; i < values->count; i++) {
        ir_add_operand(module, mirror->regions[IR_BODY]->last,
                       adjoint_or_zero(s, values->items[i]));
        entry_of(s, values->items[i])->adjoint = mirror->results.items[1 + i];
    }
    for (size_t i = 0; i < count; i++)
        add_adjoint(s, ir_operand(loop, i), adjoint_of(s, header->parameters.items[i]));
}

// ---- The sweep ---------------------------------------------------------------------------------

static void pull_operation(BackwardSweep *s, const IrInst *inst)
{
    IrValue *adjoint = adjoint_of(s, ir_result(inst));
    for (size_t i = 0; adjoint && i < inst->operands.count; i++) {
        const IrValue *operand = ir_operand(inst, i);
        if (!is_active(operand))
            continue;
        IrValue *term = chain_through(&s->tapes.chain, inst, i, adjoint);
        add_adjoint(s, operand, derivative_cast(s->b, operand->type, term));
    }
}

static void pull_region(BackwardSweep *s, const IrRegion *region)
{
    for (IrInst *inst = region->last; inst; inst = inst->previous) {
        IrValues outsiders = {0};
        s->b->span = inst->span;
        if (inst == s->tapes.sweep)
            continue;
        if (inst->op == IR_IF && find_outsiders(s, inst, &outsiders))
            pull_branch(s, inst, &outsiders);
        else if (inst->op == IR_LOOP && find_outsiders(s, inst, &outsiders))
            pull_loop(s, inst, &outsiders);
        else if (is_on_active_array(inst))
            pull_array_operation(s, inst);
        else if (ir_op_effect(inst->op) == EFFECT_NONE)
            pull_operation(s, inst);
    }
}

static void give_array(BackwardSweep *s, const IrValue *parameter, const Inputs *inputs)
{
    IrBuilder *b = s->b;
    IrValue *shadow = adjoint_of(s, parameter);
    IrValue *length = grad_int(b, inputs->length);
    IrValue *element;
    IrInst *loop = ir_begin_count(b, grad_int(b, 0), length, &element);
    for (uint32_t field = 0; field < parameter->array->field_count; field++) {
        if (!scalar_is_float(parameter->array->fields[field].type))
            continue;
        IrValue *derivative = shadow ? grad_load(b, shadow, element, length, field) : NULL;
        grad_give(b, s->g, s->tapes.func, grad_input_number(b, inputs, parameter, element, field),
                  derivative);
    }
    ir_end_count(b, loop, grad_int(b, 1));
}

IrFunc *grad_reverse(const Gradient *g, const IrFunc *func, IrRegion **on_overflow)
{
    IrFunc *copy = ir_clone_func(g->module, func);
    const IrRegion *body = copy->body;
    grad_mark(g, copy, 0, g->input_count);
    BackwardSweep s = {.b = &s.tapes.chain.b, .g = g};
    tapes_begin(&s.tapes, g, copy);
    for (const IrInst *inst = body->first; inst->op == IR_STORAGE; inst = inst->next) {
        if (is_active(ir_result(inst)))
            add_shadow(&s, ir_result(inst), ir_result(inst)->array->capacity);
    }
    for (size_t i = 0; i < g->output; i++) {
        if (body->parameters.items[i]->array && is_active(body->parameters.items[i]))
            add_shadow(&s, body->parameters.items[i], g->inputs[i].length);
    }

    const IrValue *result = ir_yielded(body, 0);
    add_adjoint(&s, result, ir_constant(g->module, result->type, (Scalar){.f = 1}));
    pull_region(&s, body);

    s.b->span = copy->span;
    for (size_t i = 0; i < g->output; i++) {
        const IrValue *parameter = body->parameters.items[i];
        if (g->inputs[i].floats > 0 && parameter->array)
            give_array(&s, parameter, &g->inputs[i]);
        else if (g->inputs[i].floats > 0)
            grad_give(s.b, g, copy, grad_int(s.b, g->inputs[i].first), adjoint_of(&s, parameter));
    }
    return tapes_finish(&s.tapes, on_overflow) ? copy : NULL;
}
