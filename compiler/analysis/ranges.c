// The walk: what each branch, loop and launch adds to the facts.
#include "analysis/values.h"

enum {
    // Rehearsals are paid for by the instructions that are walked in earnest, so time stays linear.
    REHEARSAL_FUEL = 20000,
    REHEARSAL_FUEL_EARNED = 10,
    MAX_ASSUMED_SIZES = 16,
};

static void walk_instructions(Ranges *r, const IrRegion *region);

static Invariance invariance_of_control(const Ranges *r)
{
    return r->kernel ? VARYING : KNOWN_TO_HOST;
}

static void set_unknown(Ranges *r, const IrValues *values, Invariance invariance)
{
    for (size_t i = 0; i < values->count; i++) {
        *value_info(r, values->items[i]) = (ValueInfo){.invariance = invariance};
        if (value_is_integer(values->items[i]))
            value_set_unknown(r, values->items[i]);
    }
}

static void visit(Ranges *r, IrInst *inst)
{
    if (r->rehearsals == 0)
        r->visit(r->context, r, inst);
}

// Frames are in the arena to keep the walk's own stack small: regions nest thousands deep.
static Frame *push_frame(Ranges *r, IrInst *owner)
{
    Frame *frame = arena_new(&r->arena, Frame);
    frame->owner = owner;
    frame->outer = r->frame;
    r->frame = frame;
    return frame;
}

static void assume_ordered(Ranges *r, Poly low, Poly high, int64_t gap)
{
    Poly difference = poly_subtract(&r->scratch, high, low);
    facts_assume(&r->facts, poly_shift(&r->scratch, difference, -gap), IS_NOT_NEGATIVE);
}

// ---- Branches and loops ------------------------------------------------------------------------

// Adds the integers among `values` to the choices for an instruction's results.
static void offer_results(Ranges *r, const IrInst *owner, IrValue *const *values, Choices *results,
                          FactsMark start)
{
    for (size_t i = 0; i < owner->results.count; i++) {
        if (value_is_integer(values[i]))
            choices_add(r, &results[i], ranges_exact(r, values[i]), start);
    }
}

static void set_results(Ranges *r, const IrInst *owner, const Choices *results)
{
    for (size_t i = 0; i < owner->results.count; i++) {
        IrValue *result = owner->results.items[i];
        *value_info(r, result) = (ValueInfo){.invariance = invariance_of_control(r)};
        if (value_is_integer(result))
            value_set_choices(r, result, &results[i]);
    }
}

// Gives whether the arm can reach its end.
static bool walk_arm(Ranges *r, Frame *frame, size_t arm, Choices *results)
{
    const IrInst *branch = frame->owner;
    FactsMark start = facts_mark(&r->facts);
    frame->guards_are_complete = value_assume(r, ir_operand(branch, 0), arm == IR_THEN);
    frame->guards = r->facts.path;
    frame->end = start.path;
    walk_instructions(r, branch->regions[arm]);
    offer_results(r, branch, branch->regions[arm]->last->operands.items, results, start);
    bool ends = !r->facts.impossible;
    facts_undo(&r->facts, start);
    return ends;
}

static void walk_if(Ranges *r, IrInst *branch)
{
    Choices *results = arena_array(&r->arena, Choices, branch->results.count);
    Frame *frame = push_frame(r, branch);
    bool then_ends = walk_arm(r, frame, IR_THEN, results);
    bool else_ends = walk_arm(r, frame, IR_ELSE, results);
    r->frame = frame->outer;

    if (then_ends != else_ends && !r->kernel)
        value_assume(r, ir_operand(branch, 0), then_ends);
    set_results(r, branch, results);
}

// Walks one trip for each try, until the invariants that are left keep one another true.
static Invariants find_invariants(Ranges *r, const IrInst *loop, IrValues carried)
{
    Invariants invariants = invariants_guess(r, loop, carried);
    for (bool hold = false; invariants.count > 0 && !hold;) {
        if (r->rehearsal_fuel <= 0)
            return (Invariants){0};
        FactsMark start = facts_mark(&r->facts);
        r->rehearsals++;
        invariants_assume(r, &invariants);
        for (size_t part = IR_HEADER; part <= IR_BODY; part++) {
            walk_instructions(r, loop->regions[part]);
            value_assume(r, ir_yielded(loop->regions[part], 0), true);
        }
        hold = invariants_survive(r, loop, &invariants);
        r->rehearsals--;
        facts_undo(&r->facts, start);
    }
    return invariants;
}

// At the end of the header or the body, the case in which the loop ends there. The atoms of the
// loop then stand for its last trip. The host's loops are left out, since a check before a launch
// cannot name their atoms.
static void offer_exit(Ranges *r, const IrInst *loop, size_t part, Choices *results,
                       FactsMark start)
{
    const IrRegion *region = loop->regions[part];
    if (!r->kernel || ir_is_integer(ir_yielded(region, 0), true))
        return;
    FactsMark mark = facts_mark(&r->facts);
    value_assume(r, ir_yielded(region, 0), false);
    offer_results(r, loop,
                  part == IR_HEADER ? region->parameters.items : region->last->operands.items + 1,
                  results, start);
    facts_undo(&r->facts, mark);
}

static void walk_loop(Ranges *r, IrInst *loop)
{
    FactsMark start = facts_mark(&r->facts);
    Choices *results = arena_array(&r->arena, Choices, loop->results.count);
    Frame *frame = push_frame(r, loop);
    IrValues unbounded = counters_enter(r, frame);
    // The indices of tasks are taken on trust, so these would only cost time.
    if (r->kernel && !r->kernel->has_tasks && unbounded.count > 0) {
        Invariants invariants = find_invariants(r, loop, unbounded);
        invariants_assume(r, &invariants);
    }
    size_t sweep_count = frame->sweep_count;
    frame->sweep_count = 0;
    walk_instructions(r, loop->regions[IR_HEADER]);
    frame->sweep_count = sweep_count;
    offer_exit(r, loop, IR_HEADER, results, start);
    value_assume(r, ir_yielded(loop->regions[IR_HEADER], 0), true);
    walk_instructions(r, loop->regions[IR_BODY]);
    visit(r, loop);
    offer_exit(r, loop, IR_BODY, results, start);
    r->frame = frame->outer;
    facts_undo(&r->facts, start);
    if (r->kernel)
        set_results(r, loop, results);
    else
        set_unknown(r, &loop->results, KNOWN_TO_HOST);
}

// ---- Kernels -----------------------------------------------------------------------------------

static void assume_within(Ranges *r, IrValue *value, Interval range)
{
    Poly poly = ranges_exact(r, value);
    assume_ordered(r, poly_constant(&r->scratch, (int64_t)range.low), poly, 0);
    assume_ordered(r, poly, poly_constant(&r->scratch, (int64_t)range.high), 0);
}

// The host has checked that bounds and captures fit. One that fits may show that another did not
// wrap in 64 bits, whatever their order, so they are gone through twice.
static void assume_launch_fits(Ranges *r, const IrInst *forall)
{
    IrValues narrowed = {0};
    IR_FOR_EACH (inst, forall->regions[0]) {
        if (inst->op == IR_CAPTURE && ir_operand(inst, 0)->type == SCALAR_I64 &&
            ir_result(inst)->type == SCALAR_I32)
            vec_push(&r->arena, &narrowed, ir_operand(inst, 0));
    }
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < forall->operands.count; i++)
            assume_within(r, ir_operand(forall, i), (Interval){INT32_MIN, (Wide)INT32_MAX + 1});
        for (size_t i = 0; i < narrowed.count; i++) {
            assume_within(r, narrowed.items[i], interval_of_type(SCALAR_I32));
            arena_clear(&r->scratch);
        }
    }
}

// It has also checked the sizes of each buffer that has several.
static void assume_axes_fit(Ranges *r, const IrRegion *body)
{
    IrValues sizes = {0};
    IR_FOR_EACH (inst, body) {
        for (size_t k = 0;
             ir_accesses_buffer(inst) && inst->access.axes > 1 && k < inst->access.axes; k++) {
            const IrInst *capture = ir_defined_by(ir_access_size(inst, k), IR_CAPTURE);
            if (!capture || sizes.count == MAX_ASSUMED_SIZES ||
                ir_values_hold(&sizes, ir_operand(capture, 0)))
                continue;
            vec_push(&r->arena, &sizes, ir_operand(capture, 0));
            assume_within(r, vec_last(&sizes), (Interval){0, MAX_DEVICE_AXIS});
        }
    }
}

static void find_written(Ranges *r, const IrRegion *body)
{
    r->written = (Map){0};
    IR_FOR_EACH (inst, body) {
        if (inst->op == IR_STORE || inst->op == IR_ATOMIC) {
            const uint32_t *id = &ir_access_array(inst)->id;
            *map_slot(&r->arena, &r->written, id, sizeof *id) = inst;
        }
    }
}

bool ranges_kernel_writes(const Ranges *r, const IrValue *array)
{
    return map_get(&r->written, &array->id, sizeof array->id) != NULL;
}

static Sweep define_variable(Ranges *r, const IrInst *forall, size_t axis)
{
    Facts *facts = &r->facts;
    Poly first = ranges_exact(r, ir_operand(forall, 2 * axis));
    Poly last = poly_shift(&r->scratch, ranges_exact(r, ir_operand(forall, 2 * axis + 1)), -1);
    assume_ordered(r, first, last, 0);

    IrValue *variable = forall->regions[0]->parameters.items[axis];
    value_info(r, variable)->invariance = VARYING;
    Interval range = {facts_range(facts, first).low, facts_range(facts, last).high};
    Atom *atom = value_set_atom(r, variable, range);
    atom->is_position = true;
    Poly self = facts_poly(facts, atom);
    facts_record(facts, &atom->definition, poly_subtract(&r->scratch, self, first),
                 IS_NOT_NEGATIVE);
    facts_record(facts, &atom->definition, poly_subtract(&r->scratch, last, self), IS_NOT_NEGATIVE);
    return (Sweep){atom, poly_copy(&r->arena, first), poly_copy(&r->arena, last)};
}

static void walk_forall(Ranges *r, IrInst *forall)
{
    FactsMark start = facts_mark(&r->facts);
    Frame *frame = push_frame(r, forall);
    find_written(r, forall->regions[0]);
    assume_launch_fits(r, forall);
    assume_axes_fit(r, forall->regions[0]);
    for (; frame->sweep_count < forall->kernel->axes; frame->sweep_count++)
        frame->sweeps[frame->sweep_count] = define_variable(r, forall, frame->sweep_count);
    r->kernel = forall->kernel;
    r->rehearsal_fuel = REHEARSAL_FUEL;
    r->kernel_path = r->facts.path;
    walk_instructions(r, forall->regions[0]);
    visit(r, forall);
    r->kernel = NULL;
    r->frame = frame->outer;
    facts_undo(&r->facts, start);
}

// ---- The walk ----------------------------------------------------------------------------------

static void walk_access(Ranges *r, IrInst *access)
{
    for (size_t axis = 0; axis < access->access.axes; axis++) {
        Poly size = ranges_exact(r, ir_access_size(access, axis));
        if (!facts_prove(&r->facts, size))
            facts_assume(&r->facts, size, IS_NOT_NEGATIVE);
    }
    visit(r, access);

    // Only on the host does a failed check end the run.
    for (size_t axis = 0; !r->kernel && axis < access->access.axes; axis++) {
        Poly index = ranges_exact(r, ir_access_index(access, axis));
        facts_assume(&r->facts, index, IS_NOT_NEGATIVE);
        assume_ordered(r, index, ranges_exact(r, ir_access_size(access, axis)), 1);
    }
}

static void walk_simple(Ranges *r, IrInst *inst)
{
    if (ir_is_access(inst->op))
        walk_access(r, inst);
    else
        visit(r, inst);
    if (inst->op == IR_LAUNCH && r->launch_bounds && r->rehearsals == 0)
        launch_bounds_widen(r, inst);
    values_evaluate(r, inst);
    r->facts.impossible |= inst->op == IR_FAULT;
}

static void walk_instructions(Ranges *r, const IrRegion *region)
{
    for (IrInst *inst = region->first; inst; inst = inst->next) {
        arena_prefetch(inst, 1);
        arena_clear(&r->scratch);
        r->rehearsal_fuel += r->rehearsals > 0 ? -1 : REHEARSAL_FUEL_EARNED;
        if (inst->op == IR_IF)
            walk_if(r, inst);
        else if (inst->op == IR_LOOP)
            walk_loop(r, inst);
        else if (inst->op == IR_FORALL)
            walk_forall(r, inst);
        else
            walk_simple(r, inst);
    }
}

static void walk_func(Ranges *r, const IrFunc *func, const IrKernel *kernel)
{
    FactsMark start = facts_mark(&r->facts);
    r->kernel = kernel;
    r->rehearsal_fuel = REHEARSAL_FUEL;
    set_unknown(r, &func->body->parameters, KNOWN_TO_HOST);
    if (kernel) {
        find_written(r, func->body);
        threads_define(r);
        r->kernel_path = r->facts.path;
    }
    walk_instructions(r, func->body);
    facts_undo(&r->facts, start);
}

void ranges_open(Ranges *r, const IrModule *module)
{
    *r = (Ranges){0};
    r->arena = r->scratch = arena_scratch(module->arena);
    r->facts = (Facts){.arena = &r->arena, .scratch = &r->scratch};
    r->values = arena_array(&r->arena, ValueInfo, module->value_count);
}

void ranges_close(Ranges *r)
{
    arena_destroy(&r->scratch);
    arena_destroy(&r->arena);
}

void ranges_walk_launch(Ranges *r, const LaunchShape *shape, RangesVisitor *visitor, void *context)
{
    r->visit = visitor;
    r->context = context;
    r->shape = shape;
    walk_func(r, shape->kernel->func, shape->kernel);
}

static void walk_module(const IrModule *module, bool is_whole_program, RangesVisitor *visitor,
                        void *context)
{
    Ranges r;
    ranges_open(&r, module);
    r.visit = visitor;
    r.context = context;
    if (is_whole_program)
        r.launch_bounds = arena_array(&r.arena, LaunchBounds *, module->kernels.count);
    for (size_t i = 0; i < module->host_funcs.count; i++)
        walk_func(&r, module->host_funcs.items[i], NULL);
    for (size_t i = 0; i < module->kernels.count; i++) {
        const IrKernel *kernel = module->kernels.items[i];
        if (kernel->func)
            walk_func(&r, kernel->func, kernel);
    }
    ranges_close(&r);
}

void ranges_walk(const IrModule *module, RangesVisitor *visitor, void *context)
{
    walk_module(module, false, visitor, context);
}

void ranges_walk_whole_program(const IrModule *module, RangesVisitor *visitor, void *context)
{
    walk_module(module, true, visitor, context);
}
