// Reductions into a host array that is large, or whose size is known only at run time.
//
// Partial records have room for every element of a target, so their cost would be the number of
// threads times its size. Here the kernel updates two atomic gpu arrays instead, which are declared
// before the loop and folded into the target after it. stdlib/arrays/targets.mi has the arithmetic.
#include "check/calls.h"
#include "check/lookup.h"
#include "check/statements.h"
#include "check/values.h"

static const char LIBRARY[] = "arrays/targets";

// A pair of functions in the library, and the planes that they need in `high`.
typedef struct {
    const char *take;
    const char *finish;
    int64_t planes;
    bool negated; // it works on complements
    bool carries; // the planes of an element are one integer, to which terms are added
} TotalsMethod;

// What the terms of one type for one target are folded into.
struct AtomicTotals {
    size_t reduction;
    Expr *target;
    const Type *term;
    bool is_count; // of one statement that cannot run 2^32 times
    bool is_wide;  // more than the low word of an element matters
    TotalsMethod method;
    Local *low;
    Local *high;
};

static TotalsMethod method_for(ArithOp op, const Type *term, bool is_wide)
{
    if (type_is(term, SCALAR_BOOL))
        return (TotalsMethod){"take_flag", "finish_flags", 1, .negated = op == ARITH_AND};
    if (op == ARITH_MIN || op == ARITH_MAX)
        return (TotalsMethod){"take_extreme", "finish_extremes", 1, .negated = op == ARITH_MIN};
    if (type_is_float(term) && op == ARITH_MUL)
        return (TotalsMethod){"take_float_product", "finish_float_products", .planes = 4};
    if (type_is_float(term))
        return (TotalsMethod){"take_float_sum", "finish_float_sums",
                              type_is(term, SCALAR_F64) ? 67 : 10, .carries = true};
    if (op == ARITH_MUL)
        return (TotalsMethod){"take_product", "finish_product", .planes = 2};
    if (is_wide && (op == ARITH_ADD || op == ARITH_SUB))
        return (TotalsMethod){"take_wide_sum", "finish_wide_sums", 2, .carries = true};
    const char *take = op == ARITH_AND   ? "take_and"
                       : op == ARITH_OR  ? "take_or"
                       : op == ARITH_XOR ? "take_xor"
                                         : "take_sum";
    return (TotalsMethod){take, "finish_words", 1, .negated = op == ARITH_AND};
}

static Expr *flag(Checker *c, bool truth, Span span)
{
    return constant_sized(c, c->types.sized[SCALAR_BOOL], (Scalar){.i = truth}, span);
}

static Expr *flattened(Checker *c, Expr *array)
{
    const Type *flat = type_flat_array(&c->types, array->type->element, type_length(array->type));
    return reshape(c, array, flat, &(Sizes){0});
}

static void add_call(Checker *c, const char *name, Expr *const *given, size_t count, Span span)
{
    Exprs arguments = {0};
    vec_append(c->arena, &arguments, given, count);
    Callable callable = callable_of(module_own_symbol(module_library(c, LIBRARY), name));
    stmt_add_evaluate(c, call_with(c, &callable, arguments, span));
}

// ---- In the loop -------------------------------------------------------------------------------

// A gpu array that the loop captures, though it is not declared until the loop has been checked.
static Local *add_buffer(Checker *c, Forall *forall, AstName name, ScalarType word, Shape shape)
{
    const Type *type = type_array(&c->types, type_atomic(&c->types, c->types.sized[word]), shape);
    Local *local = local_create(c, name, LOCAL_VAR, type);
    local->variable.space = SPACE_BUFFER;
    local->gpu = true;
    vec_push(c->arena, &forall->loop->captures, &local->variable);
    return local;
}

// `low` has the target's name and shape, and so a fault speaks of the target.
static void add_buffers(Checker *c, Forall *forall, AtomicTotals *totals)
{
    const Type *type = totals->target->type;
    ArithOp op = forall->loop->reductions.items[totals->reduction].op;
    bool has_wide_keys =
        (op == ARITH_MIN || op == ARITH_MAX) && scalar_bits(width_here(c, totals->term)) == 64;
    Shape shape = type->shape;
    shape.is_list = false;
    AstName name = {excerpt(c, totals->target->span), totals->target->span};
    totals->low = add_buffer(c, forall, name, has_wide_keys ? SCALAR_U64 : SCALAR_U32, shape);
    name.text = arena_printf(c->arena, "%s_high", name.text);
    totals->high = add_buffer(c, forall, name, SCALAR_U32,
                              (Shape){2, {totals->method.planes, type_length(type)}, false});
    totals->high->variable.has_carries = totals->method.carries;
}

static AtomicTotals *totals_for(Checker *c, Forall *forall, ArithOp op, AtomicTotals wanted)
{
    for (size_t i = 0; i < forall->totals.count; i++) {
        AtomicTotals *totals = forall->totals.items[i];
        if (totals->reduction != wanted.reduction)
            continue;
        if (totals->term == wanted.term && !totals->is_count)
            return totals;
        wanted.is_count = false; // or a loop of many statements would run out of buffers
    }
    wanted.is_wide &= !wanted.is_count;
    wanted.method = method_for(op, wanted.term, wanted.is_wide);
    AtomicTotals *totals = arena_copy(c->arena, &wanted, sizeof wanted);
    add_buffers(c, forall, totals);
    vec_push(c->arena, &forall->totals, totals);
    return totals;
}

// One word holds such a count. With no carry to find, the kernel does not look at what an atomic
// call gives, and the schedule may give each group its own bins.
static bool is_short_count(const Checker *c, const Forall *forall, ArithOp op, const Expr *term)
{
    if (op != ARITH_ADD || !is_constant(term) || !type_is_integer(term->type) ||
        term->constant.wide.i != 1 || c->body->loop->stmt->kind != STMT_FORALL)
        return false;
    const DeviceLoop *loop = forall->loop;
    double iterations = 1;
    for (size_t axis = 0; axis < loop->axes; axis++) {
        Range range = loop->ranges[axis];
        double start = is_constant(range.start) ? (double)range.start->constant.wide.i : INT32_MIN;
        double end = is_constant(range.end) ? (double)range.end->constant.wide.i : INT32_MAX;
        iterations *= end - start + range.inclusive;
    }
    return iterations <= UINT32_MAX;
}

// The type in which the library takes a term: one that means the same on both sides.
static const Type *term_type(const Checker *c, const Type *type)
{
    ScalarType width = width_here(c, type);
    if (width != SCALAR_BOOL && scalar_bits(width) < 32)
        width = scalar_is_float(width) ? SCALAR_F32 : SCALAR_I32;
    return c->types.sized[width];
}

// Checks each index against its own axis, by a load of which only the check remains.
static Expr *checked_flat_index(Checker *c, Expr *low, const Expr *element)
{
    const Type *word = c->types.sized[SCALAR_I32];
    Expr *same = expr_wrap(c, EXPR_ELEMENT, type_element_value(low->type), low);
    same->span = element->span;
    Expr *flat = NULL;
    for (size_t axis = 0; axis + 1 < element->operands.count; axis++) {
        Expr *index = expr_operand(element, 1 + axis);
        expr_add(c, same, index);
        index = convert(c, index, word);
        Expr *size = convert(c, expr_size(c, low, axis, element->span), word);
        flat = flat ? expr_arith(c, ARITH_ADD, expr_arith(c, ARITH_MUL, flat, size, element->span),
                                 index, element->span)
                    : index;
    }
    stmt_add_evaluate(c, expr_atomic(c, ATOMIC_LOAD, same));
    return flat;
}

void large_target_take(Checker *c, Forall *forall, size_t reduction, const Expr *element,
                       ArithOp op, Expr *term)
{
    Span span = element->span;
    const Type *type = term_type(c, term->type);
    const AtomicTotals *totals = totals_for(
        c, forall, op,
        (AtomicTotals){reduction, expr_operand(element, 0), type,
                       is_short_count(c, forall, op, term),
                       .is_wide = scalar_bits(element->type->widths[WIDTHS_OF_HOST]) == 64});
    // As on the host, an `int` that overflows is a fault even where the fold takes its low word.
    term = local_hold(c, type_is_integer(type) ? convert_implicitly(c, term, type)
                                               : convert(c, term, type));
    Expr *low = expr_variable(c, totals->low, span);
    Expr *arguments[] = {flattened(c, low),
                         expr_variable(c, totals->high, span),
                         checked_flat_index(c, low, element),
                         term,
                         flag(c, totals->method.negated || op == ARITH_SUB, span),
                         flag(c, totals->is_wide, span)};
    // These are not the user's arrays, which alone a frame may show.
    size_t written = forall->loop->written.count;
    add_call(c, totals->method.take, arguments, COUNT_OF(arguments), span);
    forall->loop->written.count = written;
}

// ---- Around it ---------------------------------------------------------------------------------

static void declare_buffer(Checker *c, const Local *local, const Sizes *sizes)
{
    Expr *zeros = new_array(c, local->variable.type, sizes, local->variable.span);
    zeros->space = SPACE_BUFFER;
    stmt_add_declare(c, local, zeros);
}

static void declare_totals(Checker *c, const AtomicTotals *totals)
{
    Expr *target = totals->target;
    Sizes sizes = {0};
    for (size_t axis = 0; axis < target->type->shape.axes; axis++)
        sizes.of_axis[axis] = expr_size(c, target, axis, target->span);
    declare_buffer(c, totals->low, &sizes);
    declare_buffer(c, totals->high,
                   &(Sizes){{NULL, expr_size(c, target, WHOLE_LENGTH, target->span)}});
}

// Only a variable can be passed as `out`, so a struct's field goes through one.
static void finish_totals(Checker *c, const AtomicTotals *totals, ArithOp op)
{
    Expr *target = totals->target;
    Span span = target->span;
    if (target->kind != EXPR_VARIABLE) {
        Local *copy = local_create(c, (AstName){NULL, span}, LOCAL_VAR, target->type);
        stmt_add_declare(c, copy, target);
        target = expr_variable(c, copy, span);
    }
    Expr *arguments[] = {flattened(c, target),
                         flattened(c, expr_variable(c, totals->low, span)),
                         expr_variable(c, totals->high, span),
                         expr_zero(c, totals->term, span),
                         operator_closure(c, op, span),
                         flag(c, totals->method.negated, span)};
    add_call(c, totals->method.finish, arguments, COUNT_OF(arguments), span);
    if (target != totals->target)
        add_assignment(c, totals->target, target, false, span);
}

void large_targets_finish(Checker *c, const Forall *forall)
{
    if (forall->totals.count == 0)
        return;
    Stmt *loop = vec_pop(c->body->block);
    Block *outer = block_enter(c, &stmt_add(c, STMT_SCOPE, loop->span)->scope.body);
    for (size_t i = 0; i < forall->totals.count; i++)
        declare_totals(c, forall->totals.items[i]);
    vec_push(c->arena, c->body->block, loop);
    for (size_t i = 0; i < forall->totals.count; i++) {
        const AtomicTotals *totals = forall->totals.items[i];
        finish_totals(c, totals, forall->loop->reductions.items[totals->reduction].op);
    }
    block_enter(c, outer);
}
