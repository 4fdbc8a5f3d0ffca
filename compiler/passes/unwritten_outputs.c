// Finds the `out` parameters of `main` that nothing writes, whose files would be replaced by zeros.
//
// Contents are followed from cell to cell, whatever the order of the instructions: an output is
// written if it can come to hold anything but the zeros that outputs start with. So a trip to the
// device and back is no write, and neither is a call of a helper that leaves its parameter alone.
#include "passes/passes.h"

// Marks that spread along edges between handles. Both arrays go by a value's id.
typedef struct {
    Arena *arena;
    IrValues *successors;
    bool *is_marked;
    IrValues pending;
} HandleGraph;

typedef struct {
    const IrModule *module;
    bool *is_output;
    HandleGraph changed; // an instruction puts something into the cell, if only its own contents
    HandleGraph written;
} OutputSearch;

static HandleGraph graph_create(Arena *arena, const IrModule *module)
{
    return (HandleGraph){arena, arena_array(arena, IrValues, module->value_count),
                         .is_marked = arena_array(arena, bool, module->value_count)};
}

static void graph_link(HandleGraph *graph, const IrValue *from, IrValue *to)
{
    vec_push(graph->arena, &graph->successors[from->id], to);
}

static void graph_mark(HandleGraph *graph, IrValue *handle)
{
    if (!graph->is_marked[handle->id])
        vec_push(graph->arena, &graph->pending, handle);
    graph->is_marked[handle->id] = true;
}

static void graph_spread(HandleGraph *graph)
{
    while (graph->pending.count > 0) {
        const IrValues *successors = &graph->successors[vec_pop(&graph->pending)->id];
        for (size_t i = 0; i < successors->count; i++)
            graph_mark(graph, successors->items[i]);
    }
}

static void note_transfer(OutputSearch *s, IrValue *to, const IrValue *from)
{
    graph_mark(&s->changed, to);
    graph_link(&s->written, from, to);
}

// The parameter that receives an operand of a CALL or a LAUNCH. The arguments come last in both.
static IrValue *receiver_of(const IrInst *inst, size_t position)
{
    const IrFunc *func = inst->op == IR_CALL ? inst->callee : inst->kernel->func;
    const IrValues *parameters = &func->body->parameters;
    return parameters->items[parameters->count - (inst->operands.count - position)];
}

static bool passes_arguments(IrOp op)
{
    return op == IR_CALL || op == IR_LAUNCH;
}

static bool only_reads(IrOp op)
{
    return op == IR_LOAD || op == IR_FREE || op == IR_OUTPUT || op == IR_SAVE ||
           op == IR_FRAME_SHOW;
}

static void note_use(OutputSearch *s, const IrInst *inst, size_t position)
{
    IrValue *handle = ir_operand(inst, position);
    IrOp op = inst->op;
    if (passes_arguments(op)) {
        graph_link(&s->changed, receiver_of(inst, position), handle);
        graph_link(&s->written, handle, receiver_of(inst, position));
    } else if (op == IR_SWAP) {
        note_transfer(s, handle, ir_operand(inst, 1 - position));
    } else if (op == IR_COPY || op == IR_UPLOAD || op == IR_READBACK) {
        if (position == 0)
            note_transfer(s, handle, ir_operand(inst, 1));
    } else if (!only_reads(op) && !(op == IR_ALLOCATE && s->is_output[handle->id])) {
        graph_mark(&s->changed, handle);
        graph_mark(&s->written, handle);
    }
}

// A helper that only reads a parameter carries nothing from one of its arguments to another.
static void note_hand_back(OutputSearch *s, const IrInst *inst, size_t position)
{
    if (passes_arguments(inst->op) && s->changed.is_marked[receiver_of(inst, position)->id])
        graph_link(&s->written, receiver_of(inst, position), ir_operand(inst, position));
}

typedef void HandleVisitor(OutputSearch *s, const IrInst *inst, size_t position);

static void visit_func(OutputSearch *s, const IrFunc *func, HandleVisitor *visit)
{
    IR_FOR_EACH (inst, func->body) {
        for (size_t k = 0; k < inst->operands.count; k++) {
            if (ir_operand(inst, k)->array)
                visit(s, inst, k);
        }
    }
}

static void visit_handles(OutputSearch *s, HandleVisitor *visit)
{
    for (size_t i = 0; i < s->module->host_funcs.count; i++)
        visit_func(s, s->module->host_funcs.items[i], visit);
    for (size_t i = 0; i < s->module->kernels.count; i++) {
        if (s->module->kernels.items[i]->func)
            visit_func(s, s->module->kernels.items[i]->func, visit);
    }
}

static void report_unwritten(Diagnostics *diags, const IrModule *module, const IrInst *output)
{
    const char *name = module->signature.arguments[output->argument].name;
    Diagnostic *error =
        diag_report(diags, DIAG_UNWRITTEN_OUTPUT, output->span,
                    "nothing writes the `out` parameter `%s`, so its file would be replaced by "
                    "zeros or an empty array",
                    name);
    diag_fix(diags, error, "assign the result, as in `%s = result`, or remove the parameter", name);
}

void pass_refuse_unwritten_outputs(const IrModule *module, Diagnostics *diags)
{
    if (module->signature.argument_count == 0)
        return;
    Arena scratch = arena_scratch(module->arena);
    OutputSearch s = {module, arena_array(&scratch, bool, module->value_count),
                      graph_create(&scratch, module), graph_create(&scratch, module)};
    VEC(const IrInst *) outputs = {0};
    IR_FOR_EACH_IN_HOST_CODE (inst, module) {
        if (inst->op == IR_OUTPUT) {
            vec_push(&scratch, &outputs, inst);
            s.is_output[ir_operand(inst, 0)->id] = true;
        }
    }
    visit_handles(&s, note_use);
    graph_spread(&s.changed);
    visit_handles(&s, note_hand_back);
    graph_spread(&s.written);
    for (size_t i = 0; i < outputs.count; i++) {
        if (!s.written.is_marked[ir_operand(outputs.items[i], 0)->id])
            report_unwritten(diags, module, outputs.items[i]);
    }
    arena_destroy(&scratch);
}
