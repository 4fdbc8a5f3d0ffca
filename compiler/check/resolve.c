// Turns types as they are written into types, and says where values of each may be kept.
#include <inttypes.h>
#include <string.h>

#include "check/lookup.h"
#include "check/values.h"

// Shared arrays are limited by each device; this only keeps their sizes within 32 bits.
enum {
    MAX_SHARED_BYTES = 1 << 30
};

const Generic *generic_find(const Generics *generics, const char *name)
{
    for (size_t i = 0; i < generics->count; i++) {
        if (strcmp(generics->items[i].name.text, name) == 0)
            return &generics->items[i];
    }
    return NULL;
}

bool is_generic_type_name(const char *name)
{
    return text_has_word("Array List Atomic", name) || is_compound_name(name);
}

// ---- Names -------------------------------------------------------------------------------------

static const Type *report_unknown_type(Checker *c, AstName name)
{
    static const struct LeftOutType {
        const char *names;
        const char *subject;
    } LEFT_OUT[] = {
        {"i128 u128", "128-bit integers"},
        {"Map", "maps"},
        {"Set", "sets"},
        {"Tuple", "tuples"},
        {"Option", "optionals"},
        {"Result", "enums"},
        {"Future", "`async` values"},
    };
    const struct LeftOutType *left_out = table_find(LEFT_OUT, name.text);
    if (left_out)
        return report(c, DIAG_LEFT_OUT, name.span, "gpuc has no %s", left_out->subject)->type;
    if (is_generic_type_name(name.text)) {
        report(c, DIAG_MALFORMED_TYPE, name.span, "`%s` needs type arguments", name.text);
        bool is_array = strcmp(name.text, "Array") == 0;
        return report_fix(c, "write `%s<f32%s>`", name.text, is_array ? ", 64" : "")->type;
    }
    return report_unknown_type_name(c, name)->type;
}

static const Type *resolve_name(Checker *c, const AstExpr *node)
{
    if (node->kind == AST_NAME) {
        const Generic *generic = generic_find(&c->body->generics, node->name.text);
        if (generic && generic->type)
            return generic->type;
    }
    Symbol *symbol = symbol_of(c, node);
    if (is_unparsed(symbol))
        return c->types.error;
    if (symbol && symbol->kind == SYMBOL_STRUCT)
        return struct_type(c, symbol);
    const Type *built_in = node->kind == AST_NAME ? type_named(&c->types, node->name.text) : NULL;
    return built_in ? built_in : report_unknown_type(c, node->name);
}

// ---- Sizes -------------------------------------------------------------------------------------

// Whether the size is known now. Beyond constants, that takes in the sizes of a generic function's
// arguments, which are known in this instance and not in others.
static bool known_size(const Expr *size, int64_t *value)
{
    if (size->kind == EXPR_VARIABLE && local_of(size->variable)->known)
        size = local_of(size->variable)->known;
    if (is_constant(size)) {
        *value = size->constant.wide.i;
        return true;
    }
    if (size->kind == EXPR_SIZE && expr_operand(size, 0)->kind == EXPR_VARIABLE) {
        const Type *array = expr_operand(size, 0)->type;
        size_t axis = size->size.axis;
        *value = axis == WHOLE_LENGTH ? type_length(array) : array->shape.sizes[axis];
        return *value != RUN_TIME_SIZE;
    }
    Scalar left;
    Scalar right;
    if (size->kind != EXPR_ARITH || size->operands.count != 2 ||
        !known_size(expr_operand(size, 0), &left.i) || !known_size(expr_operand(size, 1), &right.i))
        return false;
    *value = scalar_arith(size->op, SCALAR_I64, left, right).i;
    return right.i != 0 || (size->op != ARITH_DIV && size->op != ARITH_REM);
}

// What either side can work out from the sizes of a call's arguments.
static bool is_size_arithmetic(const Expr *size)
{
    bool is =
        size->kind == EXPR_ARITH || size->kind == EXPR_CONVERT || size->kind == EXPR_CONDITIONAL;
    for (size_t i = 0; is && i < size->operands.count; i++)
        is = is_size_arithmetic(expr_operand(size, i));
    return is || is_constant(size) || size->kind == EXPR_PARAMETER_SIZE;
}

// Sets `*value` to the size, or to RUN_TIME_SIZE.
static Expr *resolve_size(Checker *c, const AstExpr *node, bool may_vary, int64_t *value)
{
    Expr *size = check_value(c, node, NULL);
    if (is_error(size))
        return size;
    if (!type_is_integer(size->type))
        return report(c, DIAG_BAD_ARRAY_CONSTRUCTOR, node->span,
                      "an array's size is an integer, not %s", size->type->name);
    size = convert_if_it_fits(c, size, c->types.integer);
    if (is_constant(size) && size->constant.overflowed)
        return report(c, DIAG_CONSTANT_ARITHMETIC, node->span, "this size overflows 64 bits");
    if (is_constant(size) && size->constant.wide.i <= 0)
        return report(c, DIAG_SIZE_NOT_POSITIVE, node->span,
                      "a constant size must be positive, and this one is %" PRId64,
                      size->constant.wide.i);
    if (known_size(size, value) && *value > 0)
        return size;
    *value = RUN_TIME_SIZE;
    bool in_signature = !c->body->function;
    if (may_vary && (in_signature ? is_size_arithmetic(size) : !on_device(c)))
        return size;
    if (may_vary && in_signature) {
        report(c, DIAG_SIZE_NOT_CONSTANT, node->span,
               "a size here is made of constants, size names and arithmetic");
        return report_fix(c, "give the size a name, and `assert` what it must be in the body");
    }
    report(c, DIAG_SIZE_NOT_CONSTANT, node->span, "this size must be a constant");
    return report_fix(c, "use a `const`; only host and gpu arrays can be sized at run time");
}

// ---- Types with arguments ----------------------------------------------------------------------

static const Type *resolve(Checker *c, const AstExpr *node, Sizes *sizes);

bool check_element_type(Checker *c, const Type *element, Span span)
{
    if (!type_holds_array(element))
        return !type_is_error(element);
    report(c, c->body->in_gpu_initializer ? DIAG_NOT_GPU_RESIDENT : DIAG_LEFT_OUT, span,
           "an array cannot hold arrays");
    if (element->kind == TYPE_STRUCT)
        return reject_fix(c,
                          "`%s` has one: give its arrays one more axis, or use a variable for each",
                          element->name);
    return reject_fix(c, "give one array several axes: `Array<f32, H, W>`, indexed as `a[y, x]`");
}

static const Type *resolve_array(Checker *c, const AstExpr *node, Sizes *sizes)
{
    size_t axes = node->operands.count - 1;
    if (axes < 1 || axes > MAX_AXES)
        return report(c, DIAG_BAD_ARRAY_CONSTRUCTOR, node->span,
                      "`Array` takes an element type and 1 to %d sizes", MAX_AXES)
            ->type;
    const Type *element = resolve(c, ast_operand(node, 0), NULL);
    if (!check_element_type(c, element, ast_operand(node, 0)->span))
        return c->types.error;

    Shape shape = {.axes = axes};
    int64_t length = 1;
    for (size_t axis = 0; axis < axes; axis++) {
        Expr *size =
            resolve_size(c, ast_operand(node, 1 + axis), sizes != NULL, &shape.sizes[axis]);
        if (is_error(size))
            return size->type;
        if (sizes)
            sizes->of_axis[axis] = size;
        if (shape.sizes[axis] > 0 && __builtin_mul_overflow(length, shape.sizes[axis], &length))
            return report(c, DIAG_LIMIT_EXCEEDED, node->span,
                          "this array's length overflows 64 bits")
                ->type;
    }
    return type_array(&c->types, element, shape);
}

static const Type *resolve_generic(Checker *c, const AstExpr *node, Sizes *sizes)
{
    const char *name = node->name.text;
    if (!is_generic_type_name(name))
        return report_unknown_type(c, node->name);
    if (strcmp(name, "Array") == 0)
        return resolve_array(c, node, sizes);
    if (node->operands.count != 1)
        return report(c, DIAG_MALFORMED_TYPE, node->span, "`%s` takes one type argument", name)
            ->type;

    Span span = ast_operand(node, 0)->span;
    const Type *element = resolve(c, ast_operand(node, 0), NULL);
    if (type_is_error(element))
        return element;
    if (strcmp(name, "List") == 0)
        return check_element_type(c, element, span) ? type_list(&c->types, element)
                                                    : c->types.error;
    if (strcmp(name, "Atomic") == 0) {
        if (type_is_number(element) && scalar_bits(element->widths[WIDTHS_OF_DEVICE]) >= 32)
            return type_atomic(&c->types, element);
        return report(c, DIAG_NOT_GPU_RESIDENT, span,
                      "an `Atomic` holds a number of 32 or 64 bits, not %s", element->name)
            ->type;
    }
    return compound_type(c, name, element, span);
}

static const Type *resolve(Checker *c, const AstExpr *node, Sizes *sizes)
{
    if (node->kind == AST_NAME || node->kind == AST_MEMBER)
        return resolve_name(c, node);
    if (node->kind == AST_GENERIC)
        return resolve_generic(c, node, sizes);
    return report(c, DIAG_MALFORMED_TYPE, node->span, "`%s` is not a type", excerpt(c, node->span))
        ->type;
}

const Type *resolve_type(Checker *c, const AstExpr *node, Sizes *sizes)
{
    const Type *type = resolve(c, node, sizes);
    if (type->kind != TYPE_ATOMIC)
        return type;
    report(c, DIAG_NOT_ATOMIC, node->span, "an `Atomic` can only be the element of an array");
    return report_fix(c, "use `Array<%s, 1>`", type->name)->type;
}

// ---- Where values may be kept ------------------------------------------------------------------

static bool fits_on_chip(Checker *c, const Type *array, Space space, Span span)
{
    int64_t element_bytes = 0;
    for (size_t i = 0; i < array->element->leaves.count; i++)
        element_bytes += scalar_size(width_here(c, array->element->leaves.items[i]));
    int64_t limit = space == SPACE_PRIVATE ? MAX_PRIVATE_ARRAY_BYTES : MAX_SHARED_BYTES;
    if (element_bytes == 0 || type_length(array) <= limit / element_bytes)
        return true;
    report(c, DIAG_LIMIT_EXCEEDED, span,
           "an array in device code can take %" PRId64 " bytes at most", limit);
    return reject_fix(c, "use a `gpu var` with a part for each thread");
}

static bool check_in_device_code(Checker *c, const Type *type, Space space, Span span)
{
    if (type_holds(type, SCALAR_STRING)) {
        report_string_on_device(c, span);
        return false;
    }
    for (size_t i = 0; i < type->leaves.count; i++) {
        const Type *leaf = type->leaves.items[i];
        if (leaf->shape.is_list ||
            (leaf != type && leaf->kind == TYPE_ARRAY && type_length(leaf) == RUN_TIME_SIZE)) {
            report(c, DIAG_BAD_KERNEL_VALUE, span,
                   leaf->shape.is_list ? "device code has no lists"
                                       : "device code cannot make a struct with a size name");
            return reject_fix(c, "use an `Array` of constant size");
        }
        if (leaf->kind == TYPE_ARRAY && !fits_on_chip(c, leaf, space, span))
            return false;
    }
    return true;
}

static bool check_in_buffer(Checker *c, const Type *type, Span span)
{
    const Type *obstacle = type_gpu_obstacle(type);
    if (!obstacle)
        return true;
    report(c, DIAG_NOT_GPU_RESIDENT, span, "%s cannot live in device memory", obstacle->name);
    if (type_is(obstacle, SCALAR_BOOL))
        report_fix(c, "use i32, with 0 and 1");
    else if (obstacle->kind == TYPE_STRUCT)
        report_fix(c, "declare it as `struct %s implements Accelerable`", obstacle->name);
    return false;
}

bool check_storable(Checker *c, const Type *type, Space space, Span span)
{
    if (space == SPACE_BUFFER)
        return check_in_buffer(c, type, span);
    if (space != SPACE_HOST)
        return check_in_device_code(c, type, space, span);
    if (!type_holds(type, SCALAR_F16) || c->body->in_gpu_initializer)
        return true;
    report(c, DIAG_DEVICE_ONLY, span, "f16 exists only on the device");
    return reject_fix(
        c, "keep f32 on the host, and convert in a `forall`: `let wide float = half[i]`");
}
