// Lowers the edge between host and device: `forall`, its reductions, launches and shared memory.
#include <math.h>

#include "lower/lowering.h"

// ---- Values that cross -------------------------------------------------------------------------

static void require_32_bits(Lowerer *l, IrValue *value, const char *what)
{
    IrBuilder *b = &l->b;
    IrValue *below = ir_binary(b, IR_LT, value, int_constant(l, INT32_MIN));
    IrValue *above = ir_binary(b, IR_LT, int_constant(l, INT32_MAX), value);
    IrValue *outside = ir_binary(b, IR_OR, below, above);
    ir_fault_if(b, outside, DIAG_INTEGER_OVERFLOW,
                arena_printf(l->arena,
                             "%s is {}, which does not fit the 32 bits of an `int` on the device",
                             what),
                &value);
}

static void require_short_axis(Lowerer *l, IrValue *size, const char *what)
{
    ir_fault_if(&l->b, ir_binary(&l->b, IR_LT, int_constant(l, MAX_DEVICE_AXIS), size),
                DIAG_INTEGER_OVERFLOW,
                arena_printf(l->arena,
                             "%s is {}, but on the device an axis has at most %d elements", what,
                             MAX_DEVICE_AXIS),
                &size);
}

// A buffer that is too long for the device is the runtime's to report, as a limit of the machine.
void require_fit(Lowerer *l, const Variable *variable, Value value)
{
    if (value.type->kind == TYPE_ARRAY && value.type->shape.axes == 1 &&
        variable->space != SPACE_HOST)
        return;
    for (size_t i = 0; i < value.type->leaves.count; i++) {
        const Type *leaf = value.type->leaves.items[i];
        if (!type_is_integer(leaf) || !type_is_unsized(leaf))
            continue;
        const char *name = arena_printf(l->arena, "`%s`", leaf_name(l, variable, i));
        if (value.type->kind == TYPE_ARRAY)
            require_short_axis(l, value.leaves[i], name);
        else
            require_32_bits(l, value.leaves[i], name);
    }
}

void require_finite_as(IrBuilder *host, ScalarType type, IrValue *value, const char *message)
{
    if (!scalar_is_float(value->type) || !scalar_is_float(type) ||
        scalar_bits(type) >= scalar_bits(value->type))
        return;
    IrValue *size = ir_unary(host, IR_ABS, value);
    IrValue *rounded = ir_cast(host, value->type, ir_cast(host, type, size));
    IrValue *overflows = ir_binary(host, IR_AND, ir_binary_float(host, IR_LT, size, INFINITY),
                                   ir_binary_float(host, IR_EQ, rounded, INFINITY));
    ir_fault_if(host, overflows, DIAG_INTEGER_OVERFLOW, message, &value);
}

void require_finite_on_device(IrBuilder *host, ScalarType type, IrValue *value, const char *name)
{
    require_finite_as(host, type, value,
                      arena_printf(host->module->arena,
                                   "`%s` is {}, which does not fit an `%s` on the device",
                                   name ? name : "_", scalar_name(type)));
}

// `checks` is where host code runs before a launch that is not empty.
static void capture(Lowerer *l, const Variable *variable, IrBuilder *checks)
{
    kernel_name_sizes(l, l->forall_inst->kernel, variable);
    for (size_t i = 0; i < variable->type->leaves.count; i++) {
        const Type *leaf = variable->type->leaves.items[i];
        if (is_handle(leaf))
            continue;
        size_t slot = variable->first_leaf + i;
        IrValue *captured =
            access_results(l, ir_emit(&l->b, IR_CAPTURE, l->slots.items[slot].value), leaf)
                .leaves[0];
        captured->name = leaf_name(l, variable, i);
        require_finite_on_device(checks, captured->type, l->slots.items[slot].value,
                                 captured->name);
        slot_set(l, slot, captured);
    }
}

// ---- Reductions --------------------------------------------------------------------------------

static Value target_value(Lowerer *l, const Reduction *reduction)
{
    return slots_read(l, reduction->variable->first_leaf + reduction->first_leaf, reduction->type);
}

static IrInst *access_target(Lowerer *l, IrOp op, IrValue *target, size_t component)
{
    IrValue *index = int_constant(l, (int64_t)component);
    IrValue *size = int_constant(l, target->array->capacity);
    return ir_access(&l->b, op, target, 1, &index, &size);
}

// For the length of the loop, the variable's numbers live in a host array of their own. A flag
// is 0 or 1 there.
static IrValue *open_target(Lowerer *l, const Reduction *reduction)
{
    const Type *type = reduction->type;
    bool is_array = type->kind == TYPE_ARRAY;
    int64_t count = is_array ? type_length(type) : (int64_t)type->leaves.count;
    ScalarType number = width_of(l, type->element ? type->element : type);
    number = number == SCALAR_BOOL ? SCALAR_U32 : number;
    const char *name = is_array || type->kind == TYPE_SCALAR
                           ? leaf_name(l, reduction->variable, reduction->first_leaf)
                           : reduction->variable->name;
    IrValue *target =
        ir_storage(&l->b, ir_array_of(l->module, SPACE_HOST, number, (uint32_t)count), name);
    vec_push(l->arena, &l->cells, target);

    Value value = target_value(l, reduction);
    if (is_array) {
        ir_emit(&l->b, IR_SWAP, target, value.leaves[0]);
        return target;
    }
    ir_emit(&l->b, IR_ALLOCATE, target, int_constant(l, count));
    for (size_t i = 0; i < type->leaves.count; i++) {
        IrValue *first = ir_cast(&l->b, number, value.leaves[i]);
        ir_add_operand(l->module, access_target(l, IR_STORE, target, i), first);
    }
    return target;
}

static void close_target(Lowerer *l, const Reduction *reduction, IrValue *target)
{
    Value value = target_value(l, reduction);
    if (value.type->kind == TYPE_ARRAY) {
        ir_emit(&l->b, IR_SWAP, target, value.leaves[0]);
        return;
    }
    for (size_t i = 0; i < value.type->leaves.count; i++) {
        IrValue *total = ir_add_result(l->module, access_target(l, IR_LOAD, target, i),
                                       target->array->fields[0].type, NULL);
        value.leaves[i] =
            type_is(value.type, SCALAR_BOOL) ? ir_binary_int(&l->b, IR_NE, total, 0) : total;
    }
    slots_write(l, reduction->variable->first_leaf + reduction->first_leaf, value);
}

// The target's own type, or 32 bits where that widens to it without changing the outcome.
static IrValue *fit_term(Lowerer *l, IrValue *term, ScalarType target)
{
    if (scalar_bits(target) <= 32 || scalar_bits(term->type) == 64)
        return ir_cast(&l->b, target, term);
    return ir_cast(&l->b,
                   scalar_is_float(target) ? SCALAR_F32
                                           : scalar_integer(32, scalar_is_signed(term->type)),
                   term);
}

void lower_accumulate(Lowerer *l, const Stmt *stmt)
{
    const Type *type = l->forall->reductions.items[stmt->accumulate.reduction].type;
    IrValue *target = l->targets[stmt->accumulate.reduction];
    size_t axes = stmt->accumulate.indices.count;
    IrValue *indices[MAX_AXES];
    for (size_t axis = 0; axis < axes; axis++)
        indices[axis] = array_index(l, lower_scalar(l, stmt->accumulate.indices.items[axis]));
    Value term = lower_expr(l, stmt->accumulate.term);
    lower_at(l, stmt->span);

    for (size_t i = 0; i < (axes > 0 ? 1 : type->leaves.count); i++) {
        IrValue *fitted = fit_term(l, value_component(term, i), target->array->fields[0].type);
        IrInst *inst =
            axes > 0 ? array_access(l, IR_ACCUMULATE, value_of(l, type, target), indices, axes)
                     : access_target(l, IR_ACCUMULATE, target, i);
        inst->access.reduction = stmt->accumulate.op;
        ir_add_operand(l->module, inst, fitted);
    }
}

// ---- forall ------------------------------------------------------------------------------------

// Gives start and exclusive end for each axis. An empty range is judged first, in 64 bits, and then
// nothing has to fit. Returns the place for further checks.
static IrBuilder lower_bounds(Lowerer *l, const Stmt *stmt, IrValue **bounds)
{
    IrBuilder *b = &l->b;
    const DeviceLoop *loop = stmt->forall;
    IrValue *runs = ir_bool(l->module, true);
    for (size_t axis = 0; axis < loop->axes; axis++) {
        IrValue *start = bounds[2 * axis] = lower_scalar(l, loop->ranges[axis].start);
        IrValue *end = bounds[2 * axis + 1] = lower_scalar(l, loop->ranges[axis].end);
        runs = ir_binary(b, IR_AND, runs,
                         ir_binary(b, loop->ranges[axis].inclusive ? IR_LE : IR_LT, start, end));
    }
    IrInst *branch = ir_begin_if(b, runs);
    for (size_t axis = 0; axis < loop->axes; axis++) {
        lower_at(l, loop->ranges[axis].start->span);
        require_32_bits(l, bounds[2 * axis], "the start of this range");
        lower_at(l, loop->ranges[axis].end->span);
        require_32_bits(l, bounds[2 * axis + 1], "the end of this range");
    }
    lower_at(l, stmt->span);
    for (size_t i = 0; i < loop->captures.count; i++) {
        const Variable *variable = loop->captures.items[i];
        require_fit(l, variable, slots_read(l, variable->first_leaf, variable->type));
    }
    ir_end_if(b, branch);
    for (size_t axis = 0; axis < loop->axes; axis++)
        bounds[2 * axis + 1] = ir_binary(b, IR_ADD, bounds[2 * axis + 1],
                                         int_constant(l, loop->ranges[axis].inclusive));
    return ir_builder_before(l->module, branch->regions[IR_THEN]->last, SIDE_HOST);
}

static void lower_forall_body(Lowerer *l, const DeviceLoop *loop, IrInst *inst, IrBuilder *checks)
{
    size_t mark = l->trail.count;
    l->forall = loop;
    l->forall_inst = inst;
    l->b.side = SIDE_DEVICE;
    l->widths = loop->widths;
    ir_enter(&l->b, inst->regions[0]);
    for (size_t axis = 0; axis < loop->axes; axis++) {
        IrValue *index = ir_add_parameter(l->module, inst->regions[0], SCALAR_I32, NULL);
        index->name = loop->variables[axis]->name;
        slot_set(l, loop->variables[axis]->first_leaf, index);
    }
    for (size_t i = 0; i < loop->captures.count; i++)
        capture(l, loop->captures.items[i], checks);
    lower_block(l, &loop->body);
    ir_emit_list(&l->b, IR_YIELD, NULL, 0);

    ir_continue_after(&l->b, inst);
    l->b.side = SIDE_HOST;
    l->widths = WIDTHS_OF_HOST;
    l->forall_inst = NULL;
    l->forall = NULL;
    slots_undo(l, mark);
}

void lower_forall(Lowerer *l, const Stmt *stmt)
{
    const DeviceLoop *loop = stmt->forall;
    IrValue *bounds[2 * MAX_FORALL_AXES];
    IrBuilder checks = lower_bounds(l, stmt, bounds);
    l->targets = arena_array(l->arena, IrValue *, loop->reductions.count);
    for (size_t i = 0; i < loop->reductions.count; i++) {
        if (!loop->reductions.items[i].is_large)
            l->targets[i] = open_target(l, &loop->reductions.items[i]);
    }

    IrInst *inst = ir_emit_list(&l->b, IR_FORALL, bounds, 2 * loop->axes);
    inst->kernel = forall_kernel(l, loop->axes, loop->promised);
    lower_forall_body(l, loop, inst, &checks);

    lower_at(l, stmt->span);
    for (size_t i = 0; i < loop->reductions.count; i++) {
        if (l->targets[i])
            close_target(l, &loop->reductions.items[i], l->targets[i]);
    }
}

// ---- gpu fn ------------------------------------------------------------------------------------

void lower_launch(Lowerer *l, const Expr *launch)
{
    const Expr *call = expr_operand(launch, 0);
    const Instance *callee = call->callee;
    Value *arguments = lower_arguments(l, call);
    Value grid = lower_expr(l, expr_operand(launch, 1));
    Value block = lower_expr(l, expr_operand(launch, 2));
    lower_at(l, launch->span);

    IrValues operands = {0};
    for (size_t i = 0; i < 2 * (size_t)MAX_FORALL_AXES; i++)
        vec_push(l->arena, &operands,
                 (i < MAX_FORALL_AXES ? grid : block).leaves[i % MAX_FORALL_AXES]);
    for (size_t i = 0; i < call->operands.count; i++) {
        const Type *type = arguments[i].type;
        require_fit(l, callee->parameters.items[i], arguments[i]);
        for (size_t leaf = 0; leaf < type->leaves.count; leaf++) {
            IrValue *value = arguments[i].leaves[leaf];
            ScalarType width = type->leaves.items[leaf]->widths[callee->widths];
            if (!value->array)
                require_finite_on_device(&l->b, width, value,
                                         leaf_name(l, callee->parameters.items[i], leaf));
            vec_push(l->arena, &operands, value->array ? value : ir_cast(&l->b, width, value));
        }
    }
    ir_emit_list(&l->b, IR_LAUNCH, operands.items, operands.count)->kernel =
        kernel_of(l->shared, callee);
}

// The threads of a group take the elements in turn.
static void zero_shared(IrBuilder *b, IrValue *array)
{
    IrValue *thread = ir_i32(b, 0);
    IrValue *threads = ir_i32(b, 1);
    for (uint32_t axis = 0; axis < MAX_FORALL_AXES; axis++) {
        IrValue *offset = ir_binary(b, IR_MUL, ir_thread(b, THREAD_THREAD_IDX, axis), threads);
        thread = ir_binary(b, IR_ADD, thread, offset);
        threads = ir_binary(b, IR_MUL, threads, ir_thread(b, THREAD_BLOCK_DIM, axis));
    }
    IrValue *length = ir_i32(b, array->array->capacity);
    IrValue *index;
    IrInst *loop = ir_begin_count(b, thread, length, &index);
    IrInst *store = ir_access(b, IR_STORE, array, 1, &index, &length);
    store->checks = 0;
    for (uint32_t i = 0; i < array->array->field_count; i++)
        ir_add_operand(b->module, store, ir_integer(b->module, array->array->fields[i].type, 0));
    ir_end_count(b, loop, threads);
}

// A declaration that runs once is zeroed at the kernel's start, where every thread is present.
// The library's kernels write theirs before they read it.
void lower_shared(Lowerer *l, const Variable *variable)
{
    const IrArrayType *type = array_type_of(l, variable->type, SPACE_SHARED);
    if (l->instance->library_call.start != 0) {
        slot_set(l, variable->first_leaf, ir_storage(&l->b, type, variable->name));
        return;
    }
    IrBuilder b = l->b;
    if (l->loop_depth > 0) {
        ir_emit_list(&b, IR_BARRIER, NULL, 0);
        b.before = ir_emit_list(&b, IR_BARRIER, NULL, 0);
    } else {
        b.region = l->shared->funcs[l->instance->id]->body;
        b.before = b.region->first;
        if (!l->shared_barrier)
            l->shared_barrier = ir_emit_list(&b, IR_BARRIER, NULL, 0);
        b.before = l->shared_barrier;
    }
    IrValue *array = ir_storage(&b, type, variable->name);
    zero_shared(&b, array);
    slot_set(l, variable->first_leaf, array);
}
