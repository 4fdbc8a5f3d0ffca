// JavaScript has no erf, lgamma or fma, so a page's host code gets the code that kernels have for
// them, as functions of its own.
#include <assert.h>

#include "passes/math_library.h"
#include "target/js/writer.h"

bool js_lacks(IrOp op)
{
    return op == IR_FMA || (ir_is_transcendental(op) && *ARITH_INFO[op].in_javascript == '\0');
}

// As in scalar_arith, an f32 goes through the function for f64. An FMA would then round twice.
static ScalarType working_type(const IrInst *inst)
{
    return inst->op == IR_FMA ? ir_result(inst)->type : SCALAR_F64;
}

const IrFunc **js_library_slot(JsWriter *w, const IrInst *inst)
{
    uint32_t key[] = {inst->op, working_type(inst)};
    return (const IrFunc **)map_slot(w->globals.arena, &w->library, key, sizeof key);
}

static const IrFunc *copy_function(IrModule *module, const IrInst *use)
{
    ScalarType type = working_type(use);
    const char *name = arena_printf(module->arena, "%s_%s", ir_op_name(use->op), scalar_name(type));
    IrFunc *func = ir_func_create(module, name, use->span, SIDE_HOST);
    const IrFunc *original = math_library_find(module, use->op, "accurate", type);
    assert(original);
    for (size_t k = 0; k < use->operands.count; k++)
        ir_add_parameter(module, func->body, type, NULL)->name =
            original->body->parameters.items[k]->name;
    IrBuilder b = {module, func->body, .side = SIDE_HOST, .span = use->span};
    IrValues results = math_library_inline(&b, original, func->body->parameters.items);
    ir_emit(&b, IR_YIELD, results.items[0]);
    return func;
}

void js_gather_library(JsWriter *w, IrModule *module)
{
    for (size_t k = 0; k < module->host_funcs.count; k++) {
        IR_FOR_EACH (inst, module->host_funcs.items[k]->body) {
            if (!js_lacks(inst->op) || *js_library_slot(w, inst))
                continue;
            const IrFunc *func = copy_function(module, inst);
            *js_library_slot(w, inst) = func;
            vec_push(module->arena, &w->library_funcs, func);
        }
    }
}

const char *js_word_helper(IrOp op)
{
    return op == IR_LOW_WORD     ? "lowWord"
           : op == IR_HIGH_WORD  ? "highWord"
           : op == IR_FROM_WORDS ? "fromWords"
                                 : NULL;
}
