// `gpu` regions. Each host array that the region's loops name is hidden by a gpu binding of the
// same name, and is assigned from it on leaving if it was written. pass_track_writes later sees to
// it that the elements that were not keep all their digits.
#include <string.h>

#include "check/lookup.h"
#include "check/statements.h"
#include "check/values.h"

typedef struct {
    Local *host;
    Local *device; // null while the array stays on the host
    bool wanted;
    bool has_plain_use;
    bool has_size_query;
    bool has_scattered_update;
    bool has_host_target; // of a struct: a field that is better reduced into than uploaded
    Span first_use;
} Candidate;

typedef VEC(Candidate) Candidates;

static Candidate *candidate_for(Checker *c, Candidates *candidates, const AstExpr *name)
{
    Local *local = name->kind == AST_NAME ? scope_find(c, name->name.text) : NULL;
    const Type *type = local ? local->variable.type : NULL;
    if (!local || local->variable.space != SPACE_HOST ||
        (type->kind != TYPE_ARRAY && !(type->accelerable && type_holds_array(type))))
        return NULL;
    for (size_t i = 0; i < candidates->count; i++) {
        if (candidates->items[i].host == local)
            return &candidates->items[i];
    }
    vec_push(c->arena, candidates, (Candidate){.host = local, .first_use = name->span});
    return &vec_last(candidates);
}

// Whether the index is made from a variable of the `forall` by + - and * alone.
static bool follows_iteration(const AstExpr *index, const AstStmt *forall)
{
    for (size_t i = 0; index->kind == AST_NAME && i < forall->loop.variables.count; i++) {
        if (strcmp(forall->loop.variables.items[i].text, index->name.text) == 0)
            return true;
    }
    return index->kind == AST_BINARY &&
           (index->op == OP_ADD || index->op == OP_SUB || index->op == OP_MUL) &&
           (follows_iteration(ast_operand(index, 0), forall) ||
            follows_iteration(ast_operand(index, 1), forall));
}

static bool is_scattered(const AstExpr *element, const AstStmt *forall)
{
    for (size_t i = 1; i < element->operands.count; i++) {
        if (follows_iteration(ast_operand(element, i), forall))
            return false;
    }
    return true;
}

static bool is_rooted_at(const AstExpr *place, const AstExpr *name)
{
    place = ast_root(place);
    return place->kind == AST_NAME && strcmp(place->name.text, name->name.text) == 0;
}

static bool asks_size(const FreeName *use)
{
    return use->parent && use->parent->kind == AST_MEMBER &&
           text_has_word("length size", use->parent->name.text);
}

// An array that the loops only ever fold into, as in `bins[k] += 1`, can be a reduction's target.
// That has other rounding and costs more for a large one, so it is uploaded unless it is small and
// looks like a histogram, or there is no other way.
static bool stays_on_host(const Checker *c, const Candidate *candidate, const Type *array,
                          bool is_histogram)
{
    return is_reducible_array(array) &&
           ((is_small_target(array) && is_histogram) || type_is(array->element, SCALAR_BOOL) ||
            spans_hold(&c->options.raced_uploads, candidate->first_use));
}

// The type of a place in `root`, or that of the array which the place lies in.
static const Type *type_around(const Type *root, const AstExpr *place)
{
    if (place->kind == AST_NAME)
        return root;
    const Type *base = type_around(root, ast_operand(place, 0));
    const Field *field = place->kind == AST_MEMBER && base->kind == TYPE_STRUCT
                             ? type_field(base, place->name.text)
                             : NULL;
    return field ? field->type : base;
}

static void note_struct_use(Checker *c, Candidate *candidate, const FreeName *use)
{
    if (names_reduction_target(c, use)) {
        const AstExpr *target = use->statement->assign.target;
        const Type *type = type_around(candidate->host->variable.type, target);
        bool is_array = type->kind == TYPE_ARRAY;
        candidate->has_plain_use |= is_array && !is_reducible_array(type);
        candidate->has_host_target |=
            !is_array || stays_on_host(c, candidate, type, is_scattered(target, use->forall));
    } else {
        candidate->has_plain_use = true;
    }
    candidate->wanted = candidate->has_plain_use || !candidate->has_host_target;
}

static void note_array_use(Checker *c, Candidate *candidate, const FreeName *use)
{
    const AstExpr *target =
        has_reduction_form(c, use->statement) ? use->statement->assign.target : NULL;
    if (asks_size(use)) {
        candidate->has_size_query |= !target || !is_rooted_at(target, use->name);
    } else if (!target || target->kind != AST_INDEX || ast_operand(target, 0)->kind != AST_NAME ||
               strcmp(ast_operand(target, 0)->name.text, use->name->name.text) != 0) {
        candidate->has_plain_use = true;
    } else if (use->parent == target) {
        candidate->has_scattered_update |= is_scattered(target, use->forall);
    }
    candidate->wanted =
        candidate->has_plain_use ||
        !stays_on_host(c, candidate, candidate->host->variable.type,
                       candidate->has_scattered_update && !candidate->has_size_query);
}

static bool is_swap(const AstExpr *node)
{
    return node && node->kind == AST_CALL && node->operands.count == 3 &&
           ast_operand(node, 0)->kind == AST_NAME &&
           strcmp(ast_operand(node, 0)->name.text, "swap") == 0;
}

static bool is_on_device(Checker *c, Candidates *candidates, const AstExpr *name)
{
    const Candidate *candidate = candidate_for(c, candidates, name);
    const Local *local = name->kind == AST_NAME ? scope_find(c, name->name.text) : NULL;
    return candidate ? candidate->wanted : local && local->in_region;
}

// An array that is swapped with one on the device has to be there too.
static bool follow_swaps(Checker *c, Candidates *candidates, const FreeNames *names)
{
    bool changed = false;
    for (size_t i = 0; i < names->count; i++) {
        const FreeName *use = &names->items[i];
        const AstExpr *swap = use->statement->value;
        if (!is_swap(swap))
            continue;
        const AstExpr *a = ast_root(ast_operand(swap, 1)), *b = ast_root(ast_operand(swap, 2));
        if ((use->name != a && use->name != b) ||
            (!is_on_device(c, candidates, a) && !is_on_device(c, candidates, b)))
            continue;
        Candidate *candidate = candidate_for(c, candidates, use->name);
        if (candidate && !candidate->wanted)
            changed = candidate->wanted = true;
    }
    return changed;
}

static Candidates find_candidates(Checker *c, const AstStmt *region)
{
    Candidates candidates = {0};
    FreeNames names = free_names_in_body(c->arena, region);
    for (size_t i = 0; i < names.count; i++) {
        const FreeName *use = &names.items[i];
        Candidate *candidate = use->forall && free_name_local(c, use)
                                   ? candidate_for(c, &candidates, use->name)
                                   : NULL;
        if (candidate && candidate->host->variable.type->kind == TYPE_STRUCT)
            note_struct_use(c, candidate, use);
        else if (candidate)
            note_array_use(c, candidate, use);
    }
    while (follow_swaps(c, &candidates, &names)) {
    }
    return candidates;
}

static Local *upload(Checker *c, Local *host, Span span)
{
    const Variable *variable = &host->variable;
    bool storable = check_storable(c, variable->type, SPACE_BUFFER, span);
    LocalKind kind = variable->is_out ? LOCAL_VAR : host->kind;
    Local *device = local_create(c, (AstName){variable->name, variable->span}, kind,
                                 storable ? variable->type : c->types.error);
    device->variable.space = SPACE_BUFFER;
    device->variable.stands_for_host = true;
    device->gpu = true;
    device->in_region = storable;
    Stmt *stmt = stmt_add(c, STMT_DECLARE, span);
    stmt->declare.variable = &device->variable;
    stmt->declare.value = local_use(c, host, span);
    local_reveal(c, device);
    return device;
}

bool check_region(Checker *c, const AstStmt *node)
{
    if (on_device(c)) {
        report(c, DIAG_RESIDENCY, node->span, "a `gpu` region stands in host code");
        return true;
    }
    Candidates candidates = find_candidates(c, node);
    ScopeMark scope = scope_open(c);
    Block *outer = block_enter(c, &stmt_add(c, STMT_SCOPE, node->span)->scope.body);
    for (size_t i = 0; i < candidates.count; i++) {
        Candidate *candidate = &candidates.items[i];
        if (candidate->wanted)
            candidate->device = upload(c, candidate->host, candidate->first_use);
    }

    Stmt *region = stmt_add(c, STMT_SCOPE, node->span);
    bool was_in_region = c->body->in_region;
    c->body->in_region = true;
    bool goes_on = check_block(c, &node->body, &region->scope.body, false);
    c->body->in_region = was_in_region;

    block_enter(c, &region->scope.on_leaving);
    for (size_t i = 0; i < candidates.count; i++) {
        const Candidate *candidate = &candidates.items[i];
        if (candidate->device && candidate->device->written)
            add_assignment(c, expr_variable(c, candidate->host, node->span),
                           expr_variable(c, candidate->device, node->span), false, node->span);
    }
    block_enter(c, outer);
    scope_close(c, scope);
    return goes_on;
}
