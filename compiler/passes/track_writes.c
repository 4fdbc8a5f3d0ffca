// Lets a `gpu` region leave what it does not write bit for bit, though its `float` arrays have 64
// bits on the host and 32 on the device.
//
// Comparing values cannot tell a written element from a rounded one, so stores leave marks: see
// TRACK in ops.h. A launch runs a marking copy of its kernel only if it may add to the marks of a
// tracked array, and otherwise runs the kernel as it was.
#include "analysis/array_uses.h"
#include "analysis/cell_uses.h"
#include "gpuc_host.h"
#include "passes/passes.h"
#include "passes/tracking.h"

typedef struct {
    IrModule *module;
    IrValues handles; // whose contents may be tracked
    IrValue *marks;
    const IrValue *outermost; // the array whose scope the marks have; null outside it
} Tracker;

static bool is_region_array(const IrValue *handle)
{
    const IrInst *storage = ir_defined_by(handle, IR_STORAGE);
    return storage && storage->stands_for_host;
}

static bool enters_region(const IrInst *inst)
{
    return inst->op == IR_UPLOAD && is_region_array(ir_operand(inst, 0));
}

// The kernel's parameter for an operand of its launch.
static IrValue *parameter_at(const IrInst *launch, size_t position)
{
    const IrKernel *kernel = launch->kernel;
    return kernel->func->body->parameters
        .items[position - ir_launch_arguments(launch) + kernel->axes];
}

static bool kernel_writes(IrModule *module, const IrInst *launch, size_t position)
{
    const ArrayUse *uses = array_uses_find(module->arena, launch->kernel->func);
    return uses[parameter_at(launch, position)->position].written;
}

// ---- What needs tracking -----------------------------------------------------------------------

static bool rounds(const IrArrayType *buffer, const IrArrayType *host)
{
    for (uint32_t k = 0; k < buffer->field_count; k++) {
        if (host->fields[k].type == SCALAR_F64 && buffer->fields[k].type == SCALAR_F32)
            return true;
    }
    return false;
}

// Not if nothing changes the array or copies it back, as happens to all those of a struct, or if
// the first change is sure to overwrite it.
static bool needs_tracking(IrModule *module, const IrInst *upload)
{
    const IrValue *handle = ir_operand(upload, 0);
    if (!rounds(handle->array, ir_operand(upload, 1)->array))
        return false;
    for (const IrInst *inst = upload; (inst = ir_next(upload->parent, inst));) {
        for (size_t k = 0; k < inst->operands.count; k++) {
            if (ir_operand(inst, k) != handle ||
                (inst->op != IR_READBACK && !cell_may_change(module->arena, inst, handle)))
                continue;
            bool overwrites = inst->op == IR_LAUNCH && inst->parent == upload->parent &&
                              launch_overwrites(module, inst, parameter_at(inst, k));
            return inst->op != IR_FREE && !overwrites;
        }
    }
    return false;
}

// Tracking follows an array's contents through `swap`.
static bool follow_swaps(Tracker *t, const IrFunc *func)
{
    size_t count = t->handles.count;
    IR_FOR_EACH (inst, func->body) {
        if (inst->op != IR_SWAP)
            continue;
        bool has_first = ir_values_hold(&t->handles, ir_operand(inst, 0));
        if (has_first != ir_values_hold(&t->handles, ir_operand(inst, 1)))
            vec_push(t->module->arena, &t->handles, ir_operand(inst, has_first));
    }
    return t->handles.count > count;
}

// ---- Launches ----------------------------------------------------------------------------------

// Whether the launch must mark its stores to the array, after what can be settled before it.
static bool needs_marks(const Tracker *t, IrBuilder *b, const IrInst *launch, size_t position)
{
    IrValue *handle = ir_operand(launch, position);
    if (!ir_values_hold(&t->handles, handle) || !kernel_writes(t->module, launch, position))
        return false;
    if (launch_overwrites(t->module, launch, parameter_at(launch, position))) {
        ir_emit(b, IR_UNTRACK, t->marks, handle);
        return false;
    }
    IrValue *overwrites = launch_test_overwrites(b, launch, parameter_at(launch, position));
    if (overwrites) {
        IrInst *branch = ir_begin_if(b, overwrites);
        ir_emit(b, IR_UNTRACK, t->marks, handle);
        ir_end_if(b, branch);
    }
    return true;
}

// A launch that repeats an earlier one's stores, as each step of a stencil does, need not mark
// them.
static IrValue *ask_first_mark(const Tracker *t, IrBuilder *b, const IrInst *launch,
                               size_t position)
{
    IrModule *module = t->module;
    IrValue *array = parameter_at(launch, position);
    IrValues key = {0};
    vec_push(module->arena, &key, ir_integer(module, SCALAR_I64, array->id));
    if (!launch_find_write_set(module, launch, array, &key) || key.count > GPUC_MAX_WRITE_KEY)
        key.count = 0;
    for (size_t k = 0; k < key.count; k++)
        key.items[k] = ir_cast(b, SCALAR_I64, key.items[k]);
    IrInst *query = ir_emit(b, IR_FIRST_MARK, t->marks, ir_operand(launch, position));
    for (size_t k = 0; k < key.count; k++)
        ir_add_operand(module, query, key.items[k]);
    return ir_add_result(module, query, SCALAR_I32, NULL);
}

static void track_launch(const Tracker *t, IrInst *launch)
{
    IrModule *module = t->module;
    IrBuilder builder = ir_builder_before(module, launch, SIDE_HOST), *b = &builder;
    IrValues arrays = {0}, first_words = {0};
    IrValue *is_needed = ir_bool(module, false);
    for (size_t k = ir_launch_arguments(launch); k < launch->operands.count; k++) {
        if (!needs_marks(t, b, launch, k))
            continue;
        IrValue *first = ask_first_mark(t, b, launch, k);
        is_needed = ir_binary(b, IR_OR, is_needed, ir_binary(b, IR_LE, ir_i32(b, 0), first));
        vec_push(module->arena, &arrays, parameter_at(launch, k));
        vec_push(module->arena, &first_words, first);
    }
    if (arrays.count == 0)
        return;

    IrInst *branch = ir_begin_if(b, is_needed);
    IrInst *marking = ir_emit_list(b, IR_LAUNCH, launch->operands.items, launch->operands.count);
    marking->kernel = marks_copy_kernel(module, launch->kernel, &arrays);
    ir_add_operand(module, marking, t->marks);
    for (size_t k = 0; k < first_words.count; k++)
        ir_add_operand(module, marking, first_words.items[k]);
    ir_end_if(b, branch);
    *b = ir_builder_before(module, branch->regions[IR_ELSE]->last, SIDE_HOST);
    ir_move(b, launch);
}

// ---- Host code ---------------------------------------------------------------------------------

static IrBuilder builder_after(const Tracker *t, const IrInst *inst)
{
    IrBuilder b = ir_builder_before(t->module, inst->next, SIDE_HOST);
    b.span = inst->span;
    return b;
}

// Its `scratch` says whether it needs tracking. If not, a swap may still give it contents that do.
static void enter_region(Tracker *t, const IrInst *upload)
{
    IrBuilder b = builder_after(t, upload);
    IrValue *handle = ir_operand(upload, 0);
    if (!t->outermost && ir_values_hold(&t->handles, handle))
        t->outermost = handle;
    if (upload->scratch)
        ir_emit(&b, IR_TRACK, t->marks, handle, ir_operand(upload, 1),
                ir_integer(t->module, SCALAR_I64, marks_per_element(handle->array)));
}

// Other host code cannot leave marks, so what it may change counts as written.
static void track_operation(Tracker *t, IrInst *inst)
{
    for (size_t k = 0; k < inst->operands.count; k++) {
        IrValue *handle = ir_operand(inst, k);
        if (!ir_values_hold(&t->handles, handle))
            continue;
        IrBuilder before = ir_builder_before(t->module, inst, SIDE_HOST);
        IrBuilder after = builder_after(t, inst);
        if (inst->op == IR_READBACK && is_region_array(handle)) {
            ir_emit(&after, IR_RESTORE, t->marks, handle, ir_operand(inst, 0));
        } else if (inst->op == IR_FREE && handle == t->outermost) {
            ir_emit(&after, IR_FREE, t->marks);
            t->outermost = NULL;
        } else if (cell_may_change(t->module->arena, inst, handle)) {
            ir_emit(&before, IR_UNTRACK, t->marks, handle);
        }
    }
}

static void track_in(IrModule *module, const IrFunc *func)
{
    Tracker t = {.module = module};
    IR_FOR_EACH (inst, func->body) {
        inst->scratch = enters_region(inst) && needs_tracking(module, inst);
        if (inst->scratch)
            vec_push(module->arena, &t.handles, ir_operand(inst, 0));
    }
    if (t.handles.count == 0)
        return;
    while (follow_swaps(&t, func)) {
    }
    IrBuilder b = ir_builder_before(module, func->body->first, SIDE_HOST);
    t.marks = ir_storage(&b, marks_type(module), "marks");
    for (IrInst *inst = func->body->first, *next; inst; inst = next) {
        next = ir_next(func->body, inst);
        if (enters_region(inst))
            enter_region(&t, inst);
        else if (t.outermost && inst->op == IR_LAUNCH)
            track_launch(&t, inst);
        else if (t.outermost && inst->op != IR_SWAP)
            track_operation(&t, inst);
    }
}

void pass_track_writes(IrModule *module)
{
    for (size_t k = 0; k < module->host_funcs.count; k++)
        track_in(module, module->host_funcs.items[k]);
}
