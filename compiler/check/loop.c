// Sequential loops and the jumps out of them.
#include "check/lookup.h"
#include "check/statements.h"
#include "check/values.h"

Stmt *loop_begin(Checker *c, EnclosingLoop *loop, StmtKind kind, Span span)
{
    *loop = (EnclosingLoop){c->body->loop, stmt_add(c, kind, span),
                            .first_serial = c->body->next_serial};
    c->body->loop = loop;
    return loop->stmt;
}

Stmt *loop_begin_count(Checker *c, EnclosingLoop *loop, Range range, AstName counter, Span span)
{
    Stmt *stmt = loop_begin(c, loop, STMT_LOOP, span);
    Local *local = local_create(c, counter, LOCAL_COUNTER, c->types.integer);
    if (counter.text)
        local_admit(c, local);
    stmt->loop.counter = &local->variable;
    stmt->loop.range = range;
    return stmt;
}

void loop_end(Checker *c, const EnclosingLoop *loop)
{
    c->body->loop = loop->outer;
}

static Expr *check_bound(Checker *c, const AstExpr *node, DiagCode code)
{
    Expr *bound = check_value(c, node, NULL);
    if (is_error(bound) || type_is_integer(bound->type))
        return convert_if_it_fits(c, bound, c->types.integer);
    report(c, code, node->span, "the end of a range is an integer, not %s", bound->type->name);
    if (node->kind == AST_FLOAT && excerpt(c, node->span)[0] == '.')
        return report_fix(c, "a range has two dots: `a..b`, or `a..=b` to include the end");
    return type_is_float(bound->type) ? report_cast(c, "convert it", node->span, "int") : c->error;
}

Range check_range(Checker *c, const AstExpr *node, DiagCode code)
{
    if (node->kind != AST_RANGE) {
        if (!is_error(check_expr(c, node, NULL))) {
            report(c, code, node->span, "expected a range");
            report_fix(c, "write `0..n`, or `0..a.length()` for an array");
        }
        return (Range){c->error, c->error, false};
    }
    Expr *start = check_bound(c, ast_operand(node, 0), code);
    Expr *end = is_error(start) ? start : check_bound(c, ast_operand(node, 1), code);
    return (Range){start, end, node->inclusive};
}

bool check_while(Checker *c, const AstStmt *node)
{
    EnclosingLoop loop;
    Stmt *stmt = loop_begin(c, &loop, STMT_LOOP, node->span);
    stmt->loop.tests_last = node->kind == AST_DO_WHILE;
    Expr *condition = stmt->loop.condition = check_condition(c, node->value);
    bool body_goes_on = check_block(c, &node->body, &stmt->loop.body, false);
    loop_end(c, &loop);

    bool is_endless = is_constant(condition) && condition->constant.wide.u;
    bool reaches_test = !stmt->loop.tests_last || body_goes_on || loop.has_continue;
    return stmt->loop.has_break || (reaches_test && !is_endless);
}

// The array to take elements from: a gpu array is read back first, and a temporary is kept.
static Expr *check_iterated_array(Checker *c, const AstExpr *node)
{
    Expr *array = check_value(c, node, NULL);
    if (is_error(array))
        return array;
    if (array->type->kind != TYPE_ARRAY) {
        report(c, DIAG_TYPE_MISMATCH, node->span, "`for` runs over a range or an array, not %s",
               array->type->name);
        if (!type_is_integer(array->type))
            return c->error;
        report_fix(c, "write `0..%s`", excerpt_as_operand(c, node->span));
        return report_edit_around(c, node->span, "0..", "");
    }
    if (is_gpu_array(array) && !on_device(c)) {
        if (!check_storable(c, array->type, SPACE_HOST, node->span))
            return c->error;
        return local_hold(c, expr_copy(c, array, SPACE_HOST));
    }
    return expr_root(array) ? array : local_hold(c, array);
}

static void check_for_each(Checker *c, const AstStmt *node)
{
    AstName name = node->loop.variables.items[0];
    Block *outer = block_enter(c, &stmt_add(c, STMT_SCOPE, node->span)->scope.body);
    Expr *array = check_iterated_array(c, node->loop.ranges.items[0]);
    Range range = {constant_integer(c, 0, name.span), expr_size(c, array, WHOLE_LENGTH, name.span),
                   false};

    EnclosingLoop loop;
    Stmt *stmt = loop_begin_count(c, &loop, range, (AstName){NULL, name.span}, node->span);
    const Type *type = is_error(array) ? array->type : type_element_value(array->type);
    Expr *element = expr_wrap(c, EXPR_ELEMENT, type, array);
    expr_add(c, element, expr_variable(c, local_of(stmt->loop.counter), name.span));

    block_enter(c, &stmt->loop.body);
    stmt_add_declare(c, local_declare(c, name, LOCAL_COUNTER, type), element);
    check_block(c, &node->body, &stmt->loop.body, false);
    loop_end(c, &loop);
    block_enter(c, outer);
}

void check_for(Checker *c, const AstStmt *node)
{
    ScopeMark scope = scope_open(c);
    const AstExpr *over = node->loop.ranges.items[0];
    if (over->kind == AST_RANGE) {
        EnclosingLoop loop;
        Stmt *stmt = loop_begin_count(c, &loop, check_range(c, over, DIAG_BAD_RANGE),
                                      node->loop.variables.items[0], node->span);
        check_block(c, &node->body, &stmt->loop.body, false);
        loop_end(c, &loop);
    } else if (is_frames_call(c, over)) {
        check_frame_loop(c, node);
    } else {
        check_for_each(c, node);
    }
    scope_close(c, scope);
}

void check_jump(Checker *c, const AstStmt *node)
{
    bool breaks = node->kind == AST_BREAK;
    const char *word = breaks ? "break" : "continue";
    EnclosingLoop *loop = c->body->loop;
    if (!loop) {
        report(c, DIAG_BREAK_OUTSIDE_LOOP, node->span, "`%s` is outside any loop", word);
    } else if (loop->stmt->kind == STMT_FORALL) {
        report(c, DIAG_BAD_PARALLEL, node->span,
               "`%s` needs a loop of its own inside a device `forall`", word);
        report_fix(c, "use `return` to end this iteration");
    } else if (breaks && loop->forbids_break) {
        report(c, DIAG_BAD_PARALLEL, node->span,
               "`break` cannot leave a `forall` of several variables");
        report_fix(c, "write nested `for` loops");
    } else {
        loop->stmt->loop.has_break |= breaks;
        loop->has_continue |= !breaks;
        stmt_add(c, breaks ? STMT_BREAK : STMT_CONTINUE, node->span);
    }
}
