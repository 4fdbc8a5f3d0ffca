// Blocks, branches, returns and assignments.
#include <string.h>

#include "check/calls.h"
#include "check/lookup.h"
#include "check/statements.h"
#include "check/values.h"

// ---- Assignments -------------------------------------------------------------------------------

Expr *current_value(Checker *c, const Expr *target)
{
    return expr_create(c, EXPR_CURRENT, target->type, target->span);
}

void add_assignment(Checker *c, Expr *target, Expr *value, bool compound, Span span)
{
    const Expr *base = target;
    while (expr_is_part(base))
        base = expr_operand(base, 0);
    if (base->kind == EXPR_VARIABLE)
        local_assigned(c, local_of(base->variable));
    Stmt *stmt = stmt_add(c, STMT_ASSIGN, span);
    stmt->assign.target = target;
    stmt->assign.value = value;
    stmt->assign.compound = compound;
}

bool keeps_its_size(const Expr *target)
{
    return target->type->kind == TYPE_ARRAY && !target->type->shape.is_list &&
           (target->kind == EXPR_FIELD || expr_root(target)->variable.is_out);
}

static Expr *fit_arrays(Checker *c, Expr *target, Expr *value)
{
    if (holds_buffer(c, target)) {
        report(c, DIAG_BAD_KERNEL_VALUE, target->span, "device code cannot assign a whole buffer");
        return report_fix(c, "assign its elements");
    }
    if (is_error(value) || !check_transfer(c, value, target->space))
        return c->error;
    return keeps_its_size(target) ? reshape_like(c, value, target) : value;
}

static bool add_store_in_place(Checker *c, Expr *target, Expr *formula, Span span)
{
    Expr *store = is_error(target) ? target : formula_store(c, target, formula, span);
    if (store)
        stmt_add_evaluate(c, store);
    return store;
}

static void check_assignment(Checker *c, const AstStmt *node)
{
    if (c->body->forall && check_reduction(c, node))
        return;
    const Symbol *symbol = symbol_of(c, node->assign.target);
    if (symbol && symbol->kind == SYMBOL_CONST) {
        report(c, DIAG_IMMUTABLE, node->assign.target->span, "cannot change the constant `%s`",
               symbol->name.text);
        return;
    }
    const AstExpr *place = node->assign.target;
    if (place->kind == AST_NAME && !symbol && !scope_find(c, place->name.text) &&
        !is_kernel_object(c, place))
        report_undeclared_target(c, place->name);
    Expr *target = check_value(c, place, NULL);
    if (!is_error(target) && !place_write(c, target, DIAG_IMMUTABLE))
        target = c->error;

    bool compound = node->assign.op != OP_NONE;
    bool was_in_initializer = c->body->in_gpu_initializer;
    c->body->in_gpu_initializer = holds_gpu_array(target) && !on_device(c);
    Expr *value = check_operand(c, node->value, target->type);
    c->body->in_gpu_initializer = was_in_initializer;
    // An array is no element, so naming it again evaluates nothing again.
    bool is_array = target->type->kind == TYPE_ARRAY;
    if (compound)
        value = binary_operation(c, node->assign.op, is_array ? target : current_value(c, target),
                                 value, node->span);
    if (value->kind == EXPR_FORMULA && add_store_in_place(c, target, value, node->span))
        return;
    value = formula_evaluate(c, value, target->type);
    value = coerce(c, value, target->type);
    if (type_holds_array(target->type))
        value = fit_arrays(c, target, value);
    const Local *root = is_error(value) ? NULL : expr_root(target);
    if (root && root->gpu && !check_floats_for_device(c, value))
        return;
    if (!is_error(value))
        add_assignment(c, target, value, compound && !is_array, node->span);
}

// `a.set(i, v)` is `a[i] = v`.
static bool check_as_assignment(Checker *c, const AstExpr *call)
{
    const AstExpr *member = call->kind == AST_CALL ? ast_operand(call, 0) : NULL;
    if (!member || member->kind != AST_MEMBER || strcmp(member->name.text, "set") != 0 ||
        call->operands.count != 3 || symbol_of(c, member))
        return false;
    AstExpr *parts[] = {ast_operand(member, 0), ast_operand(call, 1)};
    AstExpr element = {.kind = AST_INDEX, .span = call->span, .operands = {parts, 2, 2}};
    check_assignment(
        c, &(AstStmt){AST_ASSIGN, call->span, ast_operand(call, 2), .assign = {&element, OP_NONE}});
    return true;
}

// ---- Returns -----------------------------------------------------------------------------------

// Marks the loops that a `return` leaves, and says whether it ends only a thread of a `forall`.
static bool mark_return(const Checker *c)
{
    for (const EnclosingLoop *loop = c->body->loop; loop; loop = loop->outer) {
        if (loop->stmt->kind == STMT_FORALL)
            return true;
        loop->stmt->loop.has_return = true;
    }
    return false;
}

// The first array that is returned decides where the result lives; later ones are copied there.
static Expr *returned_array(Checker *c, Expr *value)
{
    Specialization *function = c->body->function;
    if (!on_device(c) && !function->has_result_space) {
        function->instance.result_space = value->space;
        function->has_result_space = true;
    }
    if (!check_transfer(c, value, function->instance.result_space))
        return c->error;
    if (value->kind != EXPR_VARIABLE || local_of(value->variable)->kind == LOCAL_PARAMETER)
        return value;
    return expr_move(c, local_of(value->variable), value->span);
}

static void add_return(Checker *c, Expr *value, Span span)
{
    const Instance *instance = &c->body->function->instance;
    const Type *result = mark_return(c) ? c->types.none : instance->result;
    if (value && !is_error(value) && result->kind == TYPE_NONE) {
        report(c, DIAG_TYPE_MISMATCH, value->span, "no value can be returned from here");
        if (!instance->is_kernel && c->body->function->callable.function && !c->body->forall)
            report_fix(c, "write the type after the parameters: `fn %s(...) %s`", instance->name,
                       value->type->name);
    } else if (!value && result->kind != TYPE_NONE) {
        report(c, DIAG_BAD_SIGNATURE, span, "`%s` must return %s", instance->name, result->name);
    } else if (value) {
        value = coerce(c, value, result);
        if (type_holds_array(value->type))
            value = returned_array(c, value);
    }
    stmt_add(c, STMT_RETURN, span)->value = value;
}

static bool check_expression_statement(Checker *c, const AstStmt *node, bool yields)
{
    if (check_as_assignment(c, node->value))
        return true;
    Expr *value = check_expr(c, node->value, yields ? c->body->function->instance.result : NULL);
    if (yields && value->type->kind != TYPE_NONE) {
        add_return(c, value, node->span);
        return false;
    }
    if (value->type->kind == TYPE_KERNEL) {
        report(c, DIAG_NOT_LAUNCHED, node->span, "calling a `gpu fn` runs nothing");
        report_fix(c, "add `.launch(grid, block)`, with a `Dim3` for each");
    }
    stmt_add(c, STMT_EVALUATE, node->span)->value = value;
    return value->kind != EXPR_BUILTIN || value->builtin.kind != BUILTIN_PANIC;
}

// ---- Branches ----------------------------------------------------------------------------------

static bool check_if(Checker *c, const AstStmt *node, bool yields)
{
    Body *body = c->body;
    Expr *condition = check_condition(c, node->value);
    Stmt *stmt = stmt_add(c, STMT_IF, node->span);
    stmt->branch.condition = condition;

    // What one arm moves is still there in the other.
    size_t first_move = body->moves.count;
    bool then_goes_on = check_block(c, &node->body, &stmt->branch.then, yields);
    size_t move_count = body->moves.count - first_move;
    Span *moved_at = arena_array(c->arena, Span, move_count);
    for (size_t i = 0; i < move_count; i++) {
        moved_at[i] = body->moves.items[first_move + i]->moved_at;
        body->moves.items[first_move + i]->moved_at = (Span){0};
    }
    bool else_goes_on = check_block(c, &node->otherwise, &stmt->branch.otherwise, yields);
    for (size_t i = 0; i < move_count && then_goes_on; i++) {
        if (moved_at[i].start != 0)
            body->moves.items[first_move + i]->moved_at = moved_at[i];
    }
    return then_goes_on || else_goes_on;
}

// ---- Blocks ------------------------------------------------------------------------------------

static bool check_statement(Checker *c, const AstStmt *node, bool yields)
{
    switch (node->kind) {
    case AST_BINDING:
        check_binding(c, node);
        return true;
    case AST_ASSIGN:
        check_assignment(c, node);
        return true;
    case AST_EXPRESSION:
        return check_expression_statement(c, node, yields);
    case AST_IF:
        return check_if(c, node, yields);
    case AST_WHILE:
    case AST_DO_WHILE:
        return check_while(c, node);
    case AST_FOR:
        check_for(c, node);
        return true;
    case AST_FORALL:
        check_forall(c, node);
        return true;
    case AST_FRAME:
        check_frame_block(c, node);
        return true;
    case AST_REGION:
        return check_region(c, node);
    case AST_BREAK:
    case AST_CONTINUE:
        check_jump(c, node);
        return false;
    case AST_UNPARSED:
        check_unparsed(c, node->unparsed);
        return true;
    case AST_RETURN:
        break;
    }
    const Type *result = c->body->function->instance.result;
    add_return(c, node->value ? check_value(c, node->value, result) : NULL, node->span);
    return false;
}

bool check_statements(Checker *c, const AstBlock *block, bool yields)
{
    bool goes_on = true;
    for (size_t i = 0; i < block->count; i++) {
        c->diags->progress = block->items[i]->span;
        size_t errors = c->diags->error_count;
        size_t wide_constants = c->body->wide_constants.count;
        goes_on &= check_statement(c, block->items[i], yields && i + 1 == block->count);
        // In a statement with a mistake, a constant may have missed the type that it was meant for.
        if (c->diags->error_count > errors || c->has_syntax_errors)
            c->body->wide_constants.count = wide_constants;
        constants_settle(c, wide_constants);
        if (block->items[i]->kind == AST_UNPARSED && block->items[i]->unparsed->lacks_block)
            break;
    }
    return goes_on;
}

bool check_block(Checker *c, const AstBlock *block, Block *into, bool yields)
{
    Block *outer = block_enter(c, into);
    ScopeMark scope = scope_open(c);
    bool goes_on = check_statements(c, block, yields);
    scope_close(c, scope);
    block_enter(c, outer);
    return goes_on;
}
