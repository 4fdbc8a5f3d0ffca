// Local names: declaring them, and the rules on using, moving and writing them, which depend on the
// loops that lie between a declaration and its use.
#include "check/calls.h"
#include "check/lookup.h"
#include "check/statements.h"
#include "check/values.h"

// ---- Declaring ---------------------------------------------------------------------------------

ScopeMark scope_open(Checker *c)
{
    Body *body = c->body;
    ScopeMark mark = {body->visible.count, body->scope_serial};
    body->scope_serial = body->next_serial;
    return mark;
}

void scope_close(Checker *c, ScopeMark mark)
{
    Body *body = c->body;
    while (body->visible.count > mark.visible) {
        const Local *local = vec_pop(&body->visible);
        *map_slot_string(c->arena, &body->by_name, local->variable.name) = local->hidden;
    }
    body->scope_serial = mark.serial;
}

Local *scope_find(const Checker *c, const char *name)
{
    return map_get_string(&c->body->by_name, name);
}

Local *local_create(Checker *c, AstName name, LocalKind kind, const Type *type)
{
    Instance *instance = &c->body->function->instance;
    Local *local = arena_new(c->arena, Local);
    local->variable =
        (Variable){name.text, name.span, type, local_space(c), .first_leaf = instance->leaf_count};
    local->kind = kind;
    local->serial = c->body->next_serial++;
    instance->leaf_count += type->leaves.count;
    return local;
}

void local_reveal(Checker *c, Local *local)
{
    void **slot = map_slot_string(c->arena, &c->body->by_name, local->variable.name);
    local->hidden = *slot;
    *slot = local;
    vec_push(c->arena, &c->body->visible, local);
    names_note_local(c, local);
}

void local_admit(Checker *c, Local *local)
{
    AstName name = {local->variable.name, local->variable.span};
    LocalKind kind = local->kind;
    const Symbol *global = module_own_symbol(c->body->module, name.text);
    const Local *earlier = scope_find(c, name.text);
    if ((global && global->kind == SYMBOL_CONST) || (earlier && earlier->kind == LOCAL_CONST)) {
        report(c, DIAG_FORBIDDEN_SHADOWING, name.span, "`%s` would hide a constant", name.text);
        report_note(c, earlier ? earlier->variable.span : global->name.span, "the constant");
    } else if (earlier && kind == LOCAL_CONST) {
        report(c, DIAG_FORBIDDEN_SHADOWING, name.span, "the constant `%s` would hide a variable",
               name.text);
        report_note(c, earlier->variable.span, "the variable");
    } else if (earlier && earlier->serial >= c->body->scope_serial &&
               !type_is_error(earlier->variable.type) &&
               (kind != LOCAL_LET || earlier->kind != LOCAL_LET)) {
        report(c, DIAG_FORBIDDEN_SHADOWING, name.span, "`%s` is already declared in this scope",
               name.text);
        report_note(c, earlier->variable.span, "the first declaration");
        report_fix(c, "choose another name; in one scope, only a `let` may hide a `let`");
    }
    local_reveal(c, local);
}

Local *local_declare(Checker *c, AstName name, LocalKind kind, const Type *type)
{
    Local *local = local_create(c, name, kind, type);
    local_admit(c, local);
    return local;
}

Expr *local_hold(Checker *c, Expr *value)
{
    if (is_constant(value) || is_error(value))
        return value;
    Local *local = local_create(c, (AstName){NULL, value->span}, LOCAL_LET, value->type);
    local->variable.space = value->space;
    stmt_add_declare(c, local, value);
    return expr_variable(c, local, value->span);
}

// ---- Using -------------------------------------------------------------------------------------

void report_edit_to_gpu(Checker *c, const Local *local)
{
    const AstStmt *declaration = local ? local->declaration : NULL;
    if (declaration && !ast_is_const(declaration) && !declaration->binding.gpu)
        report_edit(c, (Span){declaration->span.start, declaration->span.start}, "gpu ");
}

static bool check_capturable(Checker *c, const Local *local, Span span)
{
    const Variable *variable = &local->variable;
    const Type *type = variable->type;
    bool could_move = type->kind != TYPE_STRUCT || type->accelerable;
    if (type_holds_array(type) && variable->space == SPACE_HOST && could_move) {
        report(c, DIAG_RESIDENCY, span, "`%s` %s a host array, and this loop runs on the device",
               variable->name, type->kind == TYPE_ARRAY ? "is" : "holds");
        report_note(c, variable->span, "declared on the host here");
        if (type->kind == TYPE_FUNCTION)
            report_fix(c, "declare the arrays that the lambda names with `gpu let` or `gpu var`");
        else if (c->body->in_region)
            report_fix(c, "declare it before the `gpu` region, or with `gpu var`");
        else
            report_fix(c,
                       "declare it with `gpu let` or `gpu var`, or put the loop in a `gpu` region");
        if (type->kind != TYPE_FUNCTION)
            report_edit_to_gpu(c, local);
        return false;
    }
    if (type->kind == TYPE_KERNEL || type_holds(type, SCALAR_STRING) ||
        (type_holds_array(type) && !could_move)) {
        report(c, DIAG_BAD_KERNEL_VALUE, span, "device code cannot capture `%s`, of type %s",
               variable->name, type->name);
        return reject_fix(c, "a `forall` takes numbers, bools, vectors and structs; one that holds "
                             "arrays must be `Accelerable`, and a gpu binding");
    }
    return true;
}

// Tells each `forall` between the declaration and here that its body names the local.
static bool record_use(Checker *c, Local *local, Span span)
{
    for (Forall *forall = c->body->forall; forall && local->serial < forall->first_serial;
         forall = forall->outer) {
        if (forall->on_device && !is_reduction_target(forall, local) &&
            !check_capturable(c, local, span))
            return false;
        void **first_use = map_slot(c->arena, &forall->first_uses, &local, sizeof local);
        if (*first_use)
            break;
        *first_use = arena_copy(c->arena, &span, sizeof span);
        if (forall->on_device)
            vec_push(c->arena, &forall->loop->captures, &local->variable);
    }
    return true;
}

Expr *local_use(Checker *c, Local *local, Span span)
{
    local->is_used = true;
    if (type_is_error(local->variable.type))
        return c->error;
    if (local->kind == LOCAL_CONST && local->known)
        return constant_reuse(c, local->known, span);
    if (local->variable.type->kind == TYPE_FUNCTION && local->known)
        return closure_remake(c, local->known, span);
    if (local->moved_at.start != 0) {
        report(c, DIAG_USE_AFTER_MOVE, span, "`%s` is used after it was moved",
               local->variable.name);
        report_note(c, local->moved_at, "moved here");
        return report_fix(c, "to keep both, declare the new array first and then assign to it");
    }
    return record_use(c, local, span) ? expr_variable(c, local, span) : c->error;
}

Expr *local_use_sizes(Checker *c, Local *local, Span span)
{
    Forall *forall = device_forall_inside(c, local);
    const Variable *variable = &local->variable;
    if (!forall || variable->space != SPACE_HOST || variable->type->kind != TYPE_ARRAY ||
        local->moved_at.start != 0)
        return local_use(c, local, span);
    Variables *captures = &forall->loop->captures;
    bool is_captured = false;
    for (size_t i = 0; i < captures->count; i++)
        is_captured |= captures->items[i] == variable;
    if (!is_captured)
        vec_push(c->arena, captures, variable);
    return expr_variable(c, local, span);
}

Expr *local_move(Checker *c, Local *local, Span span)
{
    if (c->body->loop && local->serial < c->body->loop->first_serial) {
        report(c, DIAG_USE_AFTER_MOVE, span,
               "`%s` is moved inside a loop, so the next iteration would find it gone",
               local->variable.name);
        return report_fix(c, "use `swap`, or declare the new array first and then assign to it");
    }
    local->moved_at = span;
    vec_push(c->arena, &c->body->moves, local);
    return expr_move(c, local, span);
}

// ---- Writing -----------------------------------------------------------------------------------

void local_assigned(Checker *c, const Local *local)
{
    for (EnclosingLoop *loop = c->body->loop; loop && local->serial < loop->first_serial;
         loop = loop->outer) {
        if (loop->stmt->kind == STMT_LOOP)
            vec_push(c->arena, &loop->stmt->loop.assigned, &local->variable);
    }
}

static void report_immutable(Checker *c, const Local *local, Span span, DiagCode code)
{
    const char *name = local->variable.name;
    switch (local->kind) {
    case LOCAL_PARAMETER:
        report(c, code, span, "cannot change `%s`: it is a parameter without `out`", name);
        if (c->body->function->takes_command_line)
            report_fix(c, "copy it into a `var`, or into an `out` parameter");
        else
            report_fix(c, "declare it as `%s out %s`", name, local->variable.type->name);
        if (!c->body->function->takes_command_line &&
            c->body->function->callable.function->name.text)
            report_edit(c, (Span){local->variable.span.end, local->variable.span.end}, " out");
        break;
    case LOCAL_COUNTER:
        report(c, code, span, "cannot change the loop variable `%s`", name);
        report_fix(c, "copy it into a `var`");
        break;
    case LOCAL_CONST:
        report(c, code, span, "cannot change the constant `%s`", name);
        break;
    case LOCAL_LET:
    case LOCAL_VAR:
        report(c, code, span, "cannot change `%s`: it is not a `var`", name);
        report_note(c, local->variable.span, "declared here");
        report_fix(c, "declare it with `%svar`", local->gpu && !local->in_region ? "gpu " : "");
        if (local->declaration)
            report_edit(c, (Span){local->declaration->span.start, local->variable.span.start},
                        local->declaration->binding.gpu ? "gpu var " : "var ");
        break;
    }
}

static bool is_in_array(const Expr *place)
{
    while (expr_is_part(place))
        place = expr_operand(place, 0);
    return place->kind == EXPR_ELEMENT;
}

bool place_write(Checker *c, const Expr *place, DiagCode code)
{
    Local *local = expr_root(place);
    if (!local)
        return reject(c, code, place->span, "cannot change `%s`: it is not a variable",
                      excerpt(c, place->span));
    if (repeats_a_component(place))
        return reject(c, code, place->span, "cannot change `%s`: it has one component twice",
                      excerpt(c, place->span));
    Forall *forall = c->body->forall;
    bool is_scalar = !is_in_array(place) && place->type->kind != TYPE_ARRAY;
    if (local->kind != LOCAL_VAR && !local->variable.is_out) {
        report_immutable(c, local, place->span, code);
        return false;
    }
    if (is_scalar && forall && local->serial < forall->first_serial) {
        report(c, DIAG_BAD_PARALLEL, place->span,
               "every iteration of this `forall` would assign to the outer variable `%s`",
               local->variable.name);
        return reject_fix(
            c,
            "make it a reduction (`+=`, `*=`, `min`, `max`, `= true`), declare it inside the loop, "
            "or write to an array");
    }
    if (is_scalar && local->kind == LOCAL_PARAMETER && c->body->function->instance.is_kernel) {
        report(c, DIAG_BAD_KERNEL_VALUE, place->span,
               "a `gpu fn` can change only the arrays of `%s`", local->variable.name);
        return reject_fix(c, "make the field an array of one element");
    }
    local->written = true;
    for (; forall && local->variable.space == SPACE_BUFFER; forall = forall->outer)
        vec_push(c->arena, &forall->loop->written, (Expr *)place);
    return true;
}
