// Reductions: the only way in which a `forall` may change a variable from outside.
//
// They are recognised by their form, and follow the same rules on both sides. On the host each one
// is still a plain assignment.
#include <string.h>

#include "check/calls.h"
#include "check/lookup.h"
#include "check/statements.h"
#include "check/values.h"

typedef struct {
    ArithOp op;
    const AstExpr *value;
} FoldTerm;

// Last first.
typedef VEC(FoldTerm) FoldTerms;

// ---- Forms -------------------------------------------------------------------------------------

static bool ast_same(const AstExpr *a, const AstExpr *b)
{
    if (a->kind != b->kind || a->operands.count != b->operands.count)
        return false;
    for (size_t i = 0; i < a->operands.count; i++) {
        if (!ast_same(ast_operand(a, i), ast_operand(b, i)))
            return false;
    }
    if (a->kind == AST_NAME || a->kind == AST_MEMBER)
        return strcmp(a->name.text, b->name.text) == 0;
    if (a->kind == AST_UNARY || a->kind == AST_BINARY)
        return a->op == b->op;
    if (a->kind == AST_INTEGER || a->kind == AST_FLOAT)
        return a->integer == b->integer;
    return a->kind == AST_INDEX || a->kind == AST_CAST || a->kind == AST_CALL;
}

static bool reduction_operator(AstOperator written, ArithOp *op)
{
    return operator_arith(written, op) &&
           (*op == ARITH_ADD || *op == ARITH_SUB || *op == ARITH_MUL || arith_is_bitwise(*op));
}

static ArithOp family_of(ArithOp op)
{
    return op == ARITH_SUB ? ARITH_ADD : op;
}

bool split_fold_step(Checker *c, const AstExpr *node, ArithOp *op, const AstExpr *operands[2])
{
    bool is_call = node->kind == AST_CALL && node->operands.count == 3;
    if (is_call ? !callee_operator(c, ast_operand(node, 0), op)
                : node->kind != AST_BINARY || !reduction_operator(node->op, op))
        return false;
    operands[0] = ast_operand(node, is_call ? 1 : 0);
    operands[1] = ast_operand(node, is_call ? 2 : 1);
    return true;
}

// Splits `target op a op b ...`, `a op target` and the like with min and max.
static bool find_terms(Checker *c, const AstExpr *target, const AstExpr *value, FoldTerms *terms)
{
    ArithOp op;
    const AstExpr *operands[2];
    if (!split_fold_step(c, value, &op, operands) ||
        (terms->count > 0 && family_of(op) != family_of(terms->items[0].op)))
        return false;
    const AstExpr *left = operands[0], *right = operands[1];
    bool target_is_right = op != ARITH_SUB && !ast_same(left, target) && ast_same(right, target);
    vec_push(c->arena, terms, (FoldTerm){op, target_is_right ? left : right});
    return target_is_right || ast_same(left, target) || find_terms(c, target, left, terms);
}

// `target or a or b ...`, with the target anywhere, as `a or b ...`. That stays one term, so that
// `a` still guards `b`. Null if the target is not among the operands.
static const AstExpr *without_flag(Checker *c, const AstExpr *target, const AstExpr *chain)
{
    AstExpr *left = ast_operand(chain, 0), *right = ast_operand(chain, 1);
    if (ast_same(left, target) || ast_same(right, target))
        return ast_same(left, target) ? right : left;
    const AstExpr *rest =
        left->kind == AST_BINARY && left->op == chain->op ? without_flag(c, target, left) : NULL;
    if (!rest)
        return NULL;
    AstExpr *shorter = arena_copy(c->arena, chain, sizeof *chain);
    shorter->operands = (AstExprs){0};
    vec_push(c->arena, &shorter->operands, (AstExpr *)rest);
    vec_push(c->arena, &shorter->operands, right);
    return shorter;
}

// `flag = true` is `flag = flag or true`, and `flag = false` is `flag = flag and false`.
static bool find_flag_term(Checker *c, const AstStmt *node, FoldTerm *term)
{
    const AstExpr *value = node->value;
    *term = (FoldTerm){0};
    if (node->assign.op != OP_NONE)
        return false;
    if (value->kind == AST_BOOL)
        *term = (FoldTerm){value->truth ? ARITH_OR : ARITH_AND, value};
    else if (value->kind == AST_BINARY && (value->op == OP_OR || value->op == OP_AND))
        *term = (FoldTerm){value->op == OP_OR ? ARITH_OR : ARITH_AND,
                           without_flag(c, node->assign.target, value)};
    return term->value;
}

static bool reduction_terms(Checker *c, const AstStmt *node, FoldTerms *terms)
{
    ArithOp op;
    if (node->assign.op == OP_NONE)
        return find_terms(c, node->assign.target, node->value, terms);
    if (!reduction_operator(node->assign.op, &op))
        return false;
    vec_push(c->arena, terms, (FoldTerm){op, node->value});
    return true;
}

bool has_reduction_form(Checker *c, const AstStmt *node)
{
    return node->kind == AST_ASSIGN &&
           (find_flag_term(c, node, &(FoldTerm){0}) || reduction_terms(c, node, &(FoldTerms){0}));
}

static bool spells_target(const AstExpr *node, const AstExpr *target, const AstExpr *name)
{
    if (ast_same(node, target))
        return ast_root(node) == name;
    for (size_t i = 0; i < node->operands.count; i++) {
        if (spells_target(ast_operand(node, i), target, name))
            return true;
    }
    return false;
}

bool names_reduction_target(Checker *c, const FreeName *use)
{
    const AstStmt *node = use->statement;
    return has_reduction_form(c, node) &&
           (ast_root(node->assign.target) == use->name ||
            (node->assign.op == OP_NONE &&
             spells_target(node->value, node->assign.target, use->name)));
}

bool is_reducible_array(const Type *type)
{
    return type->kind == TYPE_ARRAY &&
           (type_is_number(type->element) || type_is(type->element, SCALAR_BOOL));
}

bool is_small_target(const Type *type)
{
    return type->kind == TYPE_ARRAY && type_is_number(type->element) &&
           type_length(type) != RUN_TIME_SIZE && type_length(type) <= MAX_REDUCTION_ELEMENTS;
}

// ---- Targets -----------------------------------------------------------------------------------

Forall *device_forall_inside(const Checker *c, const Local *local)
{
    for (Forall *forall = c->body->forall; forall && local->serial < forall->first_serial;
         forall = forall->outer) {
        if (forall->on_device)
            return forall;
    }
    return NULL;
}

// A mutable variable from outside the loop, or a field of one, without counting as a use of it.
static Expr *outer_place(Checker *c, const AstExpr *node, Reduction *reduction)
{
    if (node->kind == AST_MEMBER || node->kind == AST_INDEX) {
        Expr *record = outer_place(c, ast_operand(node, 0), reduction);
        const Field *field = record ? written_field(c, record->type, node) : NULL;
        if (!field)
            return NULL;
        reduction->first_leaf += field->first_leaf;
        return expr_field(c, record, field, node->span);
    }
    const Local *local = node->kind == AST_NAME ? scope_find(c, node->name.text) : NULL;
    if (!local || local->serial >= c->body->forall->first_serial || local->moved_at.start != 0 ||
        (local->kind != LOCAL_VAR && !local->variable.is_out))
        return NULL;
    reduction->variable = &local->variable;
    return expr_variable(c, local, node->span);
}

// Null if the assignment is to something else. On the host, an element needs no such treatment.
static Expr *find_target(Checker *c, const AstExpr *node, bool is_flag, Reduction *reduction)
{
    bool is_element = node->kind == AST_INDEX && !outer_place(c, node, &(Reduction){0});
    Expr *place = outer_place(c, is_element ? ast_operand(node, 0) : node, reduction);
    if (!place)
        return NULL;
    reduction->type = place->type;
    const Type *held = is_element ? place->type->element : type_component(place->type);
    if (is_element && place->type->kind == TYPE_ARRAY && place->space == SPACE_HOST &&
        type_is_compound(held) && device_forall_inside(c, local_of(reduction->variable))) {
        report(c, DIAG_RESIDENCY, place->span,
               "a host array of %s cannot be the target of a reduction", held->name);
        return report_fix(c, "give its numbers an axis of their own, as in `sums[k, c] += v[c]`");
    }
    if (!held || !(is_flag ? type_is(held, SCALAR_BOOL) : type_is_number(held)))
        return NULL;
    if (!is_element)
        return place;
    bool is_host_array = place->space == SPACE_HOST && is_reducible_array(place->type) &&
                         device_forall_inside(c, local_of(reduction->variable));
    reduction->is_large = is_host_array && !is_small_target(place->type);
    if (!is_host_array && place->type->kind != TYPE_VECTOR)
        return NULL;
    Expr *element =
        element_of(c, place, node->operands.items + 1, node->operands.count - 1, node->span);
    if (element->kind == EXPR_FIELD) { // a named constant has picked a component
        reduction->first_leaf += element->field->first_leaf;
        reduction->type = element->type;
    }
    return element;
}

static bool overlap(const Reduction *a, const Reduction *b)
{
    return a->variable == b->variable && a->first_leaf < b->first_leaf + b->type->leaves.count &&
           b->first_leaf < a->first_leaf + a->type->leaves.count;
}

// Where the reduction stands among the loop's.
static size_t enlist(Checker *c, const Forall *forall, Reduction reduction)
{
    DeviceLoop *loop = forall->loop;
    for (size_t i = 0; i < loop->reductions.count; i++) {
        const Reduction *earlier = &loop->reductions.items[i];
        if (!overlap(earlier, &reduction))
            continue;
        if (earlier->op != reduction.op || earlier->type != reduction.type) {
            report(c, DIAG_BAD_PARALLEL, reduction.span,
                   "`%s` is reduced in two different ways in one `forall`",
                   reduction.variable->name);
            report_note(c, earlier->span, "the other reduction");
            report_fix(c, "use a variable for each");
        }
        return i;
    }
    vec_push(c->arena, &loop->reductions, reduction);
    return loop->reductions.count - 1;
}

bool is_reduction_target(const Forall *forall, const Local *local)
{
    for (size_t i = 0; i < forall->loop->reductions.count; i++) {
        if (forall->loop->reductions.items[i].variable == &local->variable)
            return true;
    }
    return false;
}

void reductions_settle(Checker *c, const Forall *forall)
{
    for (size_t i = 0; i < forall->loop->reductions.count; i++) {
        const Reduction *reduction = &forall->loop->reductions.items[i];
        Local *local = local_of(reduction->variable);
        const Span *use = map_get(&forall->first_uses, &local, sizeof local);
        if (use) {
            report(c, DIAG_BAD_PARALLEL, *use,
                   "`%s` is the target of a reduction, so the `forall` cannot also use it",
                   local->variable.name);
            report_note(c, reduction->span, "the reduction");
            report_fix(c, "read it after the loop; for a running total, use `for` or `scan`");
        }
        local->written = true;
        local_assigned(c, local);
    }
}

// ---- Terms -------------------------------------------------------------------------------------

// A term that the target's type does not hold either cannot win, or is a fault.
static Expr *fit_extreme(Checker *c, ArithOp op, Expr *term, const Type *target)
{
    ScalarType width = target->widths[WIDTHS_OF_HOST];
    ScalarType own = width_here(c, type_component(term->type));
    Scalar limit = op == ARITH_MIN ? scalar_highest(width) : scalar_lowest(width);
    if (integer_always_fits(term, width) || scalar_holds(width, own))
        return term;
    if (scalar_fits(own, width, limit))
        term = arithmetic(c, op, term,
                          constant_sized(c, type_component(term->type), limit, term->span),
                          term->span);
    const Type *fitting =
        c->types.sized[scalar_bits(own) <= 32 && width == SCALAR_U64 ? SCALAR_U32 : width];
    return convert_if_it_fits(c, term, type_like(&c->types, term->type, fitting));
}

// The term keeps its own type, which may be narrower than the target's: widening it here would need
// a 64-bit feature of the device.
static Expr *check_term(Checker *c, const Expr *target, FoldTerm term)
{
    const Type *component = type_component(target->type);
    if (type_is(component, SCALAR_BOOL))
        return check_condition(c, term.value);
    Expr *value = check_value(c, term.value, NULL);
    bool is_bitwise = arith_is_bitwise(term.op);
    if (is_integer_literal(value) && type_is_float(component))
        value = convert(c, value, c->types.sized[SCALAR_F32]);
    value = algebra_term(c, term.op, target->type, value);
    if (is_error(value) || is_error(target))
        return c->error;
    if (!expr_converts(c, value, type_is_compound(value->type) ? target->type : component) ||
        (is_bitwise && !type_is_integer(component)))
        return report_mismatch(c, value, is_bitwise ? c->types.integer : target->type);
    if (type_is_integer(component) && (term.op == ARITH_MIN || term.op == ARITH_MAX))
        return fit_extreme(c, term.op, value, component);
    if (type_is_integer(component) && scalar_bits(component->widths[WIDTHS_OF_HOST]) <= 32)
        return convert(c, value, type_like(&c->types, value->type, component));
    return value;
}

static void add_accumulation(Checker *c, Forall *forall, size_t reduction, const Expr *target,
                             FoldTerm term, Span span)
{
    Expr *value = check_term(c, target, term);
    if (is_error(value))
        return;
    if (forall->loop->reductions.items[reduction].is_large) {
        large_target_take(c, forall, reduction, target, term.op, value);
        return;
    }
    Stmt *stmt = stmt_add(c, STMT_ACCUMULATE, span);
    stmt->accumulate.reduction = reduction;
    stmt->accumulate.op = term.op;
    stmt->accumulate.term = value;
    for (size_t i = 1; i < target->operands.count; i++)
        vec_push(c->arena, &stmt->accumulate.indices, expr_operand(target, i));
}

// As on the device, a flag's term is evaluated whatever the flag holds.
static void add_host_update(Checker *c, Expr *target, FoldTerm term, Span span)
{
    Expr *value, *current = current_value(c, target);
    if (type_is(target->type, SCALAR_BOOL)) {
        value = local_hold(c, check_condition(c, term.value));
        value = term.op == ARITH_OR ? expr_conditional(c, span, value, value, current)
                                    : expr_conditional(c, span, value, current, value);
    } else {
        value = check_value(c, term.value, NULL);
        value = coerce(c, arithmetic(c, term.op, current, value, span), target->type);
    }
    add_assignment(c, target, value, true, span);
}

bool check_reduction(Checker *c, const AstStmt *node)
{
    FoldTerms terms = {0};
    FoldTerm flag_term;
    bool is_flag = find_flag_term(c, node, &flag_term);
    if (is_flag)
        vec_push(c->arena, &terms, flag_term);
    else if (!reduction_terms(c, node, &terms) || terms.count == 0)
        return false;
    Reduction reduction = {.op = family_of(terms.items[0].op), .span = node->span};
    Expr *target = find_target(c, node->assign.target, is_flag, &reduction);
    if (!target)
        return false;

    const Local *local = local_of(reduction.variable);
    Forall *device = device_forall_inside(c, local);
    size_t position = 0;
    for (const Forall *forall = c->body->forall; forall && local->serial < forall->first_serial;
         forall = forall->outer) {
        size_t enlisted = enlist(c, forall, reduction);
        position = forall == device ? enlisted : position;
    }
    for (size_t i = 1; i < target->operands.count; i++)
        target->operands.items[i] = local_hold(c, expr_operand(target, i));
    while (terms.count > 0) {
        if (device)
            add_accumulation(c, device, position, target, vec_pop(&terms), node->span);
        else
            add_host_update(c, target, vec_pop(&terms), node->span);
    }
    return true;
}
