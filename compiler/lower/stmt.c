// Lowers statements. A jump sets flags, and the rest of its block goes under a test of them, so
// control always reaches the end of every scope: that is where arrays are freed and regions copy
// back.
#include "lower/lowering.h"

static void lower_from(Lowerer *l, const Block *block, size_t first);

static IrValue *flag(const Lowerer *l, Flag which)
{
    return l->slots.items[flag_slot(l, which)].value;
}

// Each flag implies those that jump less far, so they are set with it.
static void set_flags(Lowerer *l, Flag furthest, IrValue *value)
{
    slot_set(l, flag_slot(l, FLAG_SKIPPING), value);
    if (furthest != FLAG_SKIPPING)
        slot_set(l, flag_slot(l, FLAG_STOPPING), value);
    slot_set(l, flag_slot(l, furthest), value);
}

// A value whose temporaries are not needed afterwards.
static IrValue *lower_alone(Lowerer *l, const Expr *expr)
{
    size_t cells = l->cells.count;
    IrValue *value = lower_scalar(l, expr);
    cells_release(l, cells, NULL);
    return value;
}

// ---- Simple statements -------------------------------------------------------------------------

static void lower_declare(Lowerer *l, const Stmt *stmt)
{
    const Variable *variable = stmt->declare.variable;
    size_t cells = l->cells.count;
    Value value = lower_expr(l, stmt->declare.value);
    lower_at(l, stmt->span);
    value = value_own(l, value, variable->space);
    for (size_t i = 0; i < value.type->leaves.count; i++) {
        if (variable->stands_for_host && value.leaves[i]->array)
            value.leaves[i]->inst->stands_for_host = true;
        if (!value.leaves[i]->is_constant && !value.leaves[i]->name)
            value.leaves[i]->name = leaf_name(l, variable, i);
    }
    if (variable->has_carries) {
        IrArrayType type = *value.leaves[0]->array;
        type.carrying_planes = (uint32_t)variable->type->shape.sizes[0];
        value.leaves[0]->array = arena_copy(l->arena, &type, sizeof type);
    }
    if (variable->names_size)
        *map_slot(l->arena, &l->size_names, &value.leaves[0]->id, sizeof(uint32_t)) =
            (void *)variable->name;
    slots_write(l, variable->first_leaf, value);
    cells_release(l, cells, &value);
}

static void lower_assign(Lowerer *l, const Stmt *stmt)
{
    Lvalue place = lower_place(l, stmt->assign.target);
    if (stmt->assign.compound)
        l->current = place_load(l, &place);
    Value value = lower_expr(l, stmt->assign.value);
    lower_at(l, stmt->span);
    place_store(l, &place, value);
}

static void lower_return(Lowerer *l, const Stmt *stmt)
{
    if (stmt->value) {
        Lvalue result = {.type = l->instance->result, .first = result_slot(l)};
        place_store(l, &result, lower_expr(l, stmt->value));
    }
    set_flags(l, FLAG_RETURNED, ir_bool(l->module, true));
}

// ---- Loops -------------------------------------------------------------------------------------

typedef VEC(size_t) SlotList;

static void carry(Lowerer *l, IrInst *loop, SlotList *carried, size_t slot)
{
    IrValue *first = l->slots.items[slot].value;
    IrRegion *header = loop->regions[IR_HEADER];
    if (first->array || first->region == header)
        return;
    IrValue *parameter = ir_add_parameter(l->module, header, first->type, NULL);
    parameter->name = first->name;
    ir_add_operand(l->module, loop, first);
    slot_set(l, slot, parameter);
    vec_push(l->arena, carried, slot);
}

static void carry_variable(Lowerer *l, IrInst *loop, SlotList *carried, const Variable *variable)
{
    for (size_t i = 0; i < variable->type->leaves.count; i++) {
        size_t count = carried->count;
        carry(l, loop, carried, variable->first_leaf + i);
        if (carried->count > count)
            l->slots.items[variable->first_leaf + i].value->name = leaf_name(l, variable, i);
    }
}

static SlotList carry_all(Lowerer *l, IrInst *loop, const Stmt *stmt)
{
    SlotList carried = {0};
    if (stmt->loop.counter)
        carry_variable(l, loop, &carried, stmt->loop.counter);
    for (size_t i = 0; i < stmt->loop.assigned.count; i++)
        carry_variable(l, loop, &carried, stmt->loop.assigned.items[i]);
    if (stmt->loop.has_return) {
        carry(l, loop, &carried, flag_slot(l, FLAG_RETURNED));
        for (size_t i = 0; !l->forall && i < l->instance->result->leaves.count; i++)
            carry(l, loop, &carried, result_slot(l) + i);
    }
    return carried;
}

static void begin_body(Lowerer *l, IrInst *loop, IrValue *runs)
{
    ir_emit(&l->b, IR_YIELD, runs);
    ir_enter(&l->b, loop->regions[IR_BODY]);
    set_flags(l, FLAG_RETURNED, ir_bool(l->module, false));
}

// These fill in the loop's regions, all but the last yield, and give whether to iterate again.

static IrValue *lower_counted(Lowerer *l, IrInst *loop, const Stmt *stmt, IrValue *end)
{
    IrBuilder *b = &l->b;
    size_t slot = stmt->loop.counter->first_leaf;
    IrValue *counter = l->slots.items[slot].value;
    IrValue *one = int_constant(l, 1);
    // An end that may be the highest `int` has no successor to stop at.
    bool stops_at_end = stmt->loop.range.inclusive &&
                        !(end->is_constant && end->constant.u != scalar_highest(end->type).u);
    if (stmt->loop.range.inclusive && !stops_at_end)
        end = ir_binary(b, IR_ADD, end, one);
    begin_body(l, loop, ir_binary(b, stops_at_end ? IR_LE : IR_LT, counter, end));
    lower_block(l, &stmt->loop.body);

    lower_at(l, stmt->span);
    slot_set(l, slot, ir_binary(b, IR_ADD, counter, one));
    IrValue *again = ir_unary(b, IR_NOT, flag(l, FLAG_STOPPING));
    return stops_at_end ? ir_binary(b, IR_AND, again, ir_binary(b, IR_LT, counter, end)) : again;
}

static IrValue *lower_while(Lowerer *l, IrInst *loop, const Stmt *stmt)
{
    const Expr *condition = stmt->loop.condition;
    IrValue *always = ir_bool(l->module, true);
    if (stmt->loop.tests_last) {
        begin_body(l, loop, always);
        lower_block(l, &stmt->loop.body);
        Branch stopping = branch_begin(l, flag(l, FLAG_STOPPING));
        branch_else(l, &stopping);
        slot_set(l, flag_slot(l, FLAG_STOPPING),
                 ir_unary(&l->b, IR_NOT, lower_alone(l, condition)));
        branch_end(l, &stopping);
    } else if (condition->mutates) {
        // A header cannot change the carried values, so this test goes in the body.
        begin_body(l, loop, always);
        Branch holds = branch_begin(l, lower_alone(l, condition));
        lower_block(l, &stmt->loop.body);
        branch_else(l, &holds);
        set_flags(l, FLAG_STOPPING, always);
        branch_end(l, &holds);
    } else {
        begin_body(l, loop, lower_alone(l, condition));
        lower_block(l, &stmt->loop.body);
    }
    return ir_unary(&l->b, IR_NOT, flag(l, FLAG_STOPPING));
}

static void lower_loop(Lowerer *l, const Stmt *stmt)
{
    IrValue *end = NULL;
    if (stmt->loop.counter) {
        slot_set(l, stmt->loop.counter->first_leaf, lower_alone(l, stmt->loop.range.start));
        end = lower_alone(l, stmt->loop.range.end);
    }
    lower_at(l, stmt->span);
    IrInst *loop = ir_emit_list(&l->b, IR_LOOP, NULL, 0);
    if (stmt->loop.is_host_forall)
        loop->facts = FACT_WRITTEN_AS_FORALL;
    else if (!end)
        loop->facts = FACT_MAY_NOT_END;
    size_t mark = l->trail.count;
    SlotList carried = carry_all(l, loop, stmt);

    ir_enter(&l->b, loop->regions[IR_HEADER]);
    l->depth++;
    l->loop_depth++;
    IrValue *again = end ? lower_counted(l, loop, stmt, end) : lower_while(l, loop, stmt);
    IrInst *yield = ir_emit(&l->b, IR_YIELD, again);
    for (size_t i = 0; i < carried.count; i++)
        ir_add_operand(l->module, yield, l->slots.items[carried.items[i]].value);
    l->loop_depth--;
    l->depth--;

    slots_undo(l, mark);
    ir_continue_after(&l->b, loop);
    for (size_t i = 0; i < carried.count; i++) {
        const IrValue *parameter = loop->regions[IR_HEADER]->parameters.items[i];
        IrValue *result = ir_add_result(l->module, loop, parameter->type, NULL);
        result->name = parameter->name;
        slot_set(l, carried.items[i], result);
    }
    set_flags(l, FLAG_STOPPING, flag(l, FLAG_RETURNED));
}

// ---- Blocks ------------------------------------------------------------------------------------

static bool ends_in_jump(const Block *block)
{
    StmtKind last = block->count > 0 ? vec_last(block)->kind : STMT_EVALUATE;
    return last == STMT_BREAK || last == STMT_CONTINUE || last == STMT_RETURN;
}

static bool is_guard(const Stmt *stmt)
{
    return stmt->kind == STMT_IF && stmt->branch.otherwise.count == 0 &&
           ends_in_jump(&stmt->branch.then);
}

// The else arm is `otherwise` from its statement `first` on.
static void lower_if(Lowerer *l, const Stmt *stmt, const Block *otherwise, size_t first)
{
    IrValue *condition = lower_alone(l, stmt->branch.condition);
    lower_at(l, stmt->span);
    Branch branch = branch_begin(l, condition);
    lower_block(l, &stmt->branch.then);
    branch_else(l, &branch);
    lower_from(l, otherwise, first);
    branch_end(l, &branch);
}

static void lower_stmt(Lowerer *l, const Stmt *stmt)
{
    size_t cells = l->cells.count;
    lower_at(l, stmt->span);
    l->shared->diags->progress = stmt->span;
    switch (stmt->kind) {
    case STMT_DECLARE:
        lower_declare(l, stmt);
        return;
    case STMT_SHARED:
        lower_shared(l, stmt->declare.variable);
        break;
    case STMT_ASSIGN:
        lower_assign(l, stmt);
        break;
    case STMT_ACCUMULATE:
        lower_accumulate(l, stmt);
        break;
    case STMT_EVALUATE:
        lower_expr(l, stmt->value);
        break;
    case STMT_IF:
        lower_if(l, stmt, &stmt->branch.otherwise, 0);
        break;
    case STMT_LOOP:
        lower_loop(l, stmt);
        break;
    case STMT_FORALL:
        lower_forall(l, stmt);
        break;
    case STMT_SCOPE:
        lower_block(l, &stmt->scope.body);
        for (size_t i = 0; i < stmt->scope.on_leaving.count; i++)
            lower_stmt(l, stmt->scope.on_leaving.items[i]);
        break;
    case STMT_BREAK:
    case STMT_CONTINUE:
        set_flags(l, stmt->kind == STMT_BREAK ? FLAG_STOPPING : FLAG_SKIPPING,
                  ir_bool(l->module, true));
        break;
    case STMT_RETURN:
        lower_return(l, stmt);
        break;
    }
    cells_release(l, cells, NULL);
}

static void lower_unless_skipping(Lowerer *l, const Block *block, size_t first)
{
    if (first == block->count || ir_is_integer(flag(l, FLAG_SKIPPING), 1))
        return;
    Branch skipping = branch_begin(l, flag(l, FLAG_SKIPPING));
    branch_else(l, &skipping);
    set_flags(l, FLAG_RETURNED, ir_bool(l->module, false));
    lower_from(l, block, first);
    branch_end(l, &skipping);
}

static void lower_from(Lowerer *l, const Block *block, size_t first)
{
    if (l->depth > MAX_REGION_DEPTH && first < block->count) {
        if (l->shared->diags->error_count == 0)
            diag_report(l->shared->diags, DIAG_LIMIT_EXCEEDED, block->items[first]->span,
                        "this code nests more than %d deep, counting each early exit as a level",
                        MAX_REGION_DEPTH);
        return;
    }
    size_t cells = l->cells.count;
    for (size_t i = first; i < block->count; i++) {
        const Stmt *stmt = block->items[i];
        // After `if c: return`, the rest is simply the else arm, and needs no test of the flags.
        if (is_guard(stmt)) {
            lower_if(l, stmt, block, i + 1);
            break;
        }
        lower_stmt(l, stmt);
        if (!ir_is_integer(flag(l, FLAG_SKIPPING), 0)) {
            lower_unless_skipping(l, block, i + 1);
            break;
        }
    }
    cells_release(l, cells, NULL);
}

void lower_block(Lowerer *l, const Block *block)
{
    lower_from(l, block, 0);
}
