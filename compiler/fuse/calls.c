// Brings launches in different host functions side by side, where fusion can see them.
#include "fuse/fusion.h"

enum {
    MAX_LAUNCHER_SIZE = 150, // instructions, with those of the launchers that it calls
    MAX_GROWTH = 100000,     // of the module
};

typedef struct {
    bool measured;
    size_t size; // 0 unless it is a launcher
    bool inlined;
    bool needed;
} Callee;

typedef struct {
    IrModule *module;
    Callee *callees; // by the function's id
    size_t growth;
} CallInliner;

static size_t launcher_size(CallInliner *in, const IrFunc *func);

static bool launches_forall(CallInliner *in, const IrInst *inst)
{
    return inst->op == IR_CALL ? launcher_size(in, inst->callee) > 0
                               : inst->op == IR_LAUNCH && inst->kernel->axes > 0;
}

// A launcher is small, always launches a `forall`, and calls only launchers. One that is being
// measured is not yet one, which rules out recursion.
static size_t launcher_size(CallInliner *in, const IrFunc *func)
{
    Callee *callee = &in->callees[func->id];
    if (callee->measured)
        return callee->size;
    callee->measured = true;
    size_t size = 0;
    bool launches = false;
    IR_FOR_EACH (inst, func->body) {
        size_t part = inst->op == IR_CALL ? launcher_size(in, inst->callee) : 1;
        size += part;
        if (part == 0 || size > MAX_LAUNCHER_SIZE)
            return 0;
        launches |= inst->parent == func->body && launches_forall(in, inst);
    }
    return callee->size = launches ? size : 0;
}

static bool share_a_buffer(const IrInst *a, const IrInst *b)
{
    for (size_t i = 0; i < a->operands.count; i++) {
        const IrArrayType *array = ir_operand(a, i)->array;
        if (array && array->space == SPACE_BUFFER && ir_values_hold(&b->operands, ir_operand(a, i)))
            return true;
    }
    return false;
}

static bool has_partner(CallInliner *in, const IrInst *call, bool forwards)
{
    const IrInst *other = call;
    do
        other = forwards ? other->next : other->previous;
    while (other && (other->op == IR_IF || fusion_may_pass(other->op)));
    return other && launches_forall(in, other) && share_a_buffer(call, other);
}

static void inline_in(CallInliner *in, const IrRegion *body)
{
    for (IrInst *inst = body->first; inst;) {
        ir_resolve_operands(inst);
        bool is_worthwhile = inst->op == IR_CALL && in->growth < MAX_GROWTH &&
                             launches_forall(in, inst) &&
                             (has_partner(in, inst, false) || has_partner(in, inst, true));
        if (!is_worthwhile) {
            inst = ir_next(body, inst);
            continue;
        }
        Callee *callee = &in->callees[inst->callee->id];
        callee->inlined = true;
        in->growth += callee->size;
        inst = ir_inline_call(in->module, inst, SIDE_HOST);
    }
}

// Only launchers can have lost their callers, and those are few calls deep.
static void keep_launchers_of(CallInliner *in, const IrFunc *func)
{
    in->callees[func->id].needed = true;
    IR_FOR_EACH (inst, func->body) {
        const Callee *callee = inst->op == IR_CALL ? &in->callees[inst->callee->id] : NULL;
        if (callee && callee->inlined && !callee->needed)
            keep_launchers_of(in, inst->callee);
    }
}

static void drop_uncalled(CallInliner *in)
{
    IrModule *module = in->module;
    for (size_t i = 0; i < module->host_funcs.count; i++) {
        if (!in->callees[module->host_funcs.items[i]->id].inlined)
            keep_launchers_of(in, module->host_funcs.items[i]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < module->host_funcs.count; i++) {
        if (in->callees[module->host_funcs.items[i]->id].needed)
            module->host_funcs.items[kept++] = module->host_funcs.items[i];
    }
    module->host_funcs.count = kept;
}

void fusion_inline_launchers(IrModule *module)
{
    CallInliner in = {module, .callees = arena_array(module->arena, Callee, module->func_count)};
    for (size_t i = 0; i < module->host_funcs.count; i++)
        inline_in(&in, module->host_funcs.items[i]->body);
    if (in.growth > 0)
        drop_uncalled(&in);
}
