// Branches, loops and failed checks. One on which the lanes agree is C's own; any other narrows the
// mask.
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/cost.h"
#include "legalize/faults.h"
#include "target/cpu/writer.h"

enum {
    MAX_UNTESTED_INSTRUCTIONS = 4,
    BRIEF_TRIPS = 1024,
};

// ---- Masks and results -------------------------------------------------------------------------

static const char *within_mask(GangWriter *w, const char *condition)
{
    return w->mask ? gang_text(w, "%s & %s", w->mask, condition) : condition;
}

static const char *define_mask(GangWriter *w, const char *lanes)
{
    GangVariable mask = {"boolv", gang_text(w, "m%" PRIu32, w->masks++),
                         w->lanes * (uint32_t)sizeof(int32_t), .last_use = UINT32_MAX};
    gang_line(w, "boolv %s = %s;", mask.name, lanes);
    vec_push(w->arena, &w->visible, mask);
    return mask.name;
}

static const char *in_form_of(GangWriter *w, const IrValue *value, const IrValue *variable)
{
    return gang_value(w, value, gang_is_vector(w, variable));
}

// With a mask, only its lanes change.
static void assign(GangWriter *w, const IrValue *variable, const char *value, const char *mask)
{
    const char *name = gang_name(w, variable);
    if (mask)
        gang_line(w, "%s = select_%s(%s, %s, %s);", name, gang_type(w, variable->type, true), mask,
                  value, name);
    else
        gang_line(w, "%s = %s;", name, value);
}

// ---- Branches ----------------------------------------------------------------------------------

static void write_arm(GangWriter *w, const IrInst *branch, size_t arm, const char *blends)
{
    size_t visible = w->visible.count;
    gang_write_region(w, branch->regions[arm]);
    for (size_t k = 0; k < branch->results.count; k++) {
        const IrValue *result = branch->results.items[k];
        assign(w, result, in_form_of(w, ir_yielded(branch->regions[arm], k), result), blends);
    }
    w->visible.count = visible;
}

// Such an arm is quicker to run than to test for.
static bool is_trivial(const IrRegion *arm)
{
    size_t count = 0;
    for (const IrInst *inst = arm->first; inst != arm->last; inst = inst->next) {
        if (!ir_is_pure(inst) || ++count > MAX_UNTESTED_INSTRUCTIONS)
            return false;
    }
    return true;
}

// The arm that goes first fills all lanes of the results, and the other puts its own over them.
static void write_masked_arm(GangWriter *w, const IrInst *branch, size_t arm, bool is_first)
{
    const char *outer = w->mask;
    size_t visible = w->visible.count;
    const char *condition = gang_vector(w, ir_operand(branch, 0));
    w->mask =
        define_mask(w, within_mask(w, arm == IR_THEN ? condition : gang_text(w, "~%s", condition)));
    if (is_trivial(branch->regions[arm]))
        gang_line(w, "{");
    else
        gang_line(w, "if (%s(any(%s))) {", branch->facts & FACT_IS_RARE ? "UNLIKELY" : "", w->mask);
    write_arm(w, branch, arm, is_first ? NULL : w->mask);
    gang_line(w, "}");
    w->visible.count = visible;
    w->mask = outer;
}

static void write_branch(GangWriter *w, const IrInst *branch)
{
    for (size_t k = 0; k < branch->results.count; k++)
        gang_define(w, branch->results.items[k], "{0}");
    const IrValue *condition = ir_operand(branch, 0);
    if (gang_is_vector(w, condition)) {
        // A rare path then costs the common one a test, and no blend.
        size_t first = is_trivial(branch->regions[IR_ELSE]) ? IR_ELSE : IR_THEN;
        write_masked_arm(w, branch, first, true);
        write_masked_arm(w, branch, 1 - first, false);
        return;
    }
    gang_line(w, "if (%s) {", gang_name(w, condition));
    write_arm(w, branch, IR_THEN, NULL);
    gang_line(w, "} else {");
    write_arm(w, branch, IR_ELSE, NULL);
    gang_line(w, "}");
}

// ---- Loops -------------------------------------------------------------------------------------

static void leave_unless(GangWriter *w, const IrValue *condition)
{
    if (gang_is_vector(w, condition)) {
        gang_line(w, "%s &= %s;", w->mask, gang_name(w, condition));
        gang_line(w, "if (!any(%s)) break;", w->mask);
    } else if (!ir_is_integer(condition, 1)) {
        gang_line(w, "if (!%s) break;", gang_name(w, condition));
    }
}

// One carried value may be the next of another, and the condition may be one too.
static void go_round(GangWriter *w, const IrInst *loop, bool diverges)
{
    const IrValues *carried = &loop->regions[IR_HEADER]->parameters;
    const IrRegion *body = loop->regions[IR_BODY];
    const IrValue *again = ir_yielded(body, 0);
    bool is_vector = gang_is_vector(w, again);
    gang_line(w, "%s again = %s;", gang_type(w, SCALAR_BOOL, is_vector), gang_name(w, again));
    for (size_t k = 0; k < carried->count; k++) {
        const IrValue *value = carried->items[k], *next = ir_yielded(body, 1 + k);
        gang_line(w, "%s next_%zu = %s;", gang_type(w, value->type, gang_is_vector(w, value)), k,
                  in_form_of(w, next, value));
        if (diverges)
            assign(w, loop->results.items[k], gang_vector(w, next), w->mask);
    }
    for (size_t k = 0; k < carried->count; k++)
        assign(w, carried->items[k], gang_text(w, "next_%zu", k), NULL);
    if (is_vector)
        gang_line(w, "if (!any(%s &= again)) break;", w->mask);
    else
        gang_line(w, "if (!again) break;");
}

// An innermost loop that counts is left alone: it is the hottest, and ends within 2^32 trips.
static bool may_take_long(const IrInst *loop)
{
    return (loop->facts & FACT_MAY_NOT_END) || cost_trips(loop->regions[IR_BODY]) > BRIEF_TRIPS;
}

// A lane that has left a loop keeps its results apart, and its carried values run on. So no blend
// lies on the path from one iteration to the next, and a counter stays a scalar.
static void write_loop(GangWriter *w, const IrInst *loop)
{
    const IrRegion *header = loop->regions[IR_HEADER], *body = loop->regions[IR_BODY];
    const IrValues *carried = &header->parameters;
    bool diverges =
        gang_is_vector(w, ir_yielded(header, 0)) || gang_is_vector(w, ir_yielded(body, 0));
    for (size_t k = 0; diverges && k < carried->count; k++)
        gang_define(w, loop->results.items[k], gang_vector(w, ir_operand(loop, k)));
    size_t visible = w->visible.count;
    for (size_t k = 0; k < carried->count; k++)
        gang_define(w, carried->items[k], in_form_of(w, ir_operand(loop, k), carried->items[k]));
    const char *outer = w->mask;
    if (diverges)
        w->mask = define_mask(w, gang_mask(w));

    gang_line(w, "for (;;) {");
    // This is an effect too. C lets a compiler take it that a loop without any ends.
    if (may_take_long(loop))
        gang_line(w, "if (UNLIKELY(*call->is_interrupted)) return GANG_FAULTED;");
    gang_write_region(w, header);
    leave_unless(w, ir_yielded(header, 0));
    gang_write_region(w, body);
    go_round(w, loop, diverges);
    gang_line(w, "}");

    w->mask = outer;
    w->visible.count = visible;
    for (size_t k = 0; !diverges && k < carried->count; k++)
        gang_define(w, loop->results.items[k],
                    in_form_of(w, carried->items[k], loop->results.items[k]));
}

// ---- Checks ------------------------------------------------------------------------------------

// Rising indices are all in range if the last one is, which needs no vector. Otherwise null.
static const char *last_index_fails(GangWriter *w, const IrValue *passes)
{
    const IrInst *test = ir_defined_by(passes, IR_LT);
    if (!test || w->mask || w->has_barriers || ir_operand(test, 0)->type != SCALAR_U32 ||
        !gang_is_uniform(w, ir_operand(test, 1)))
        return NULL;
    int32_t stride = lane_form(&w->forms, ir_operand(test, 0)).stride;
    return stride > 0 ? gang_text(w, "%s + %" PRId32 "ull * (LANES - 1) >= %s",
                                  gang_name(w, ir_operand(test, 0)), stride,
                                  gang_name(w, ir_operand(test, 1)))
                      : NULL;
}

static void write_check(GangWriter *w, const IrInst *check)
{
    const IrValue *passes = ir_operand(check, 0);
    const char *failing = NULL, *fails = gang_text(w, "!%s", gang_name(w, passes));
    if (w->lanes > 1)
        failing = within_mask(w, gang_text(w, "~%s", gang_vector(w, passes)));
    if (gang_is_vector(w, passes)) {
        fails = last_index_fails(w, passes);
        fails = fails ? fails : gang_text(w, "any(%s)", failing);
    }
    gang_line(w, "if (UNLIKELY(%s)) {", fails);
    if (failing)
        gang_line(w, "int lane = first_lane(%s);", failing);
    Text details = {0};
    for (size_t k = EXIT_SITE; k < EXIT_OPERAND_COUNT; k++)
        text_add_item(w->arena, &details, "%s", gang_lane(w, ir_operand(check, k)));
    gang_line(w, "note_fault(call, %s);", text_string(&details));
    gang_line(w, "return GANG_FAULTED;");
    gang_line(w, "}");
}

// ---- Regions -----------------------------------------------------------------------------------

static void write_instruction(GangWriter *w, const IrInst *inst)
{
    if (inst->op == IR_IF)
        write_branch(w, inst);
    else if (inst->op == IR_LOOP)
        write_loop(w, inst);
    else if (inst->op == IR_ASSERT)
        write_check(w, inst);
    else if (inst->op == IR_BARRIER)
        gang_write_barrier(w, inst);
    else if (inst->op == IR_STORAGE)
        gang_declare_storage(w, ir_result(inst));
    else if (inst->op == IR_LOAD)
        gang_write_load(w, inst);
    else if (inst->op == IR_STORE)
        gang_write_store(w, inst);
    else if (inst->op == IR_ATOMIC)
        gang_write_atomic(w, inst);
    else
        gang_define(w, ir_result(inst), gang_expression(w, inst));
}

void gang_write_region(GangWriter *w, const IrRegion *region)
{
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        gang_settle_stores(w, inst);
        write_instruction(w, inst);
    }
    gang_settle_stores(w, region->last);
}
