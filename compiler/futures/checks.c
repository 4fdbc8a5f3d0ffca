// Finds the checks of futures that may fail late.
#include <string.h>

#include "base/text.h"
#include "diag/diag.h"
#include "futures/deferral.h"

enum {
    MAX_CONDITION_DEPTH = 8
};

// Launches go on after a check that fails late, so no proof may rest on it. They know nothing of
// floats.
static bool tests_only_floats(const IrValue *condition, int depth)
{
    const IrInst *inst = condition->inst;
    if (!inst || inst->op != IR_DEFER || depth == MAX_CONDITION_DEPTH)
        return false;
    if (inst->deferred.operand_type != SCALAR_BOOL)
        return scalar_is_float(inst->deferred.operand_type);
    return inst->operands.count <= 2 && tests_only_floats(ir_operand(inst, 0), depth + 1) &&
           tests_only_floats(vec_last(&inst->operands), depth + 1);
}

// Gives whether the message still has at most one hole, for a number in its usual form.
static bool add_to_message(Arena *arena, const IrInst *append, Text parts[2], IrValue **shown)
{
    for (size_t k = 0; k < append->format->count; k++) {
        const IrFormatPiece *piece = &append->format->items[k];
        if (piece->length > 0 && memchr(piece->text, '\0', piece->length))
            return false;
        text_append(arena, &parts[*shown != NULL], piece->text, piece->length);
        if (!piece->has_hole)
            continue;
        if (*shown || piece->spec.width > 0 || piece->spec.precision >= 0)
            return false;
        *shown = ir_operand(append, 0);
    }
    return !*shown || deferral_takes_type((*shown)->type);
}

// That a value fits its type on the device teaches the proofs only about that value, and
// deferral_may_pass keeps it from their indices.
bool deferral_check(Arena *arena, const IrInst *inst, DeferredCheck *check)
{
    if (inst->op != IR_IF || inst->results.count > 0)
        return false;
    bool fails_if = inst->regions[IR_ELSE]->first->op == IR_YIELD;
    if (!fails_if && inst->regions[IR_THEN]->first->op != IR_YIELD)
        return false;
    Text parts[2] = {0};
    IrValue *shown = NULL;
    const IrInst *inner = inst->regions[fails_if ? IR_THEN : IR_ELSE]->first;
    while (inner->op == IR_APPEND && add_to_message(arena, inner, parts, &shown))
        inner = inner->next;
    if (inner->op != IR_FAULT ||
        !(inner->fault == DIAG_INTEGER_OVERFLOW || tests_only_floats(ir_operand(inst, 0), 0)))
        return false;
    gpuc_complaint complaint = {diag_code_text(inner->fault), text_string(&parts[0]),
                                shown ? text_string(&parts[1]) : NULL,
                                shown ? (gpuc_type)shown->type : GPUC_BOOL};
    *check = (DeferredCheck){fails_if, shown, inner->span, complaint};
    return true;
}
