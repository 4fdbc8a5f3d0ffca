// Fits arguments to a function's signature, and finds the instance for them.
//
// An array parameter takes the sizes and the space of its argument, so a constant size stays one in
// the callee. What the signature says of a size is checked now if both are known, and otherwise
// becomes a SizeRule.
#include <string.h>

#include "check/calls.h"
#include "check/lookup.h"
#include "check/values.h"

typedef struct {
    const Callable *callable;
    Context context;
    Exprs *arguments; // null for a function that nothing calls
    Space space;      // of its arrays, then
    Body body;        // in which the signature's types are resolved
    Instance instance;
} Fitting;

// ---- Generics ----------------------------------------------------------------------------------

static bool is_type_parameter(const AstFunction *function, const AstExpr *node)
{
    for (size_t i = 0; node->kind == AST_NAME && i < function->type_parameters.count; i++) {
        if (strcmp(function->type_parameters.items[i].text, node->name.text) == 0)
            return true;
    }
    return false;
}

static void bind_size(Checker *c, Fitting *f, Generic size)
{
    const Symbol *symbol = module_lookup(c, f->callable->module, size.name);
    if (symbol && symbol->kind == SYMBOL_CONST)
        return;
    Generic *earlier = (Generic *)generic_find(&f->body.generics, size.name.text);
    if (!earlier)
        vec_push(c->arena, &f->body.generics, size);
    else if (earlier->size == RUN_TIME_SIZE && size.size != RUN_TIME_SIZE)
        earlier->size = size.size;
}

// Binds the names in `node` from the matching parts of `type`, which is null if there are none.
static void bind(Checker *c, Fitting *f, const AstExpr *node, const Type *type, size_t parameter)
{
    if (type && is_type_parameter(f->callable->function, node) &&
        !generic_find(&f->body.generics, node->name.text)) {
        const Type *plain = type->kind == TYPE_ATOMIC ? type->element : type;
        vec_push(c->arena, &f->body.generics, (Generic){.name = node->name, .type = plain});
    }
    if (node->kind != AST_GENERIC || node->operands.count == 0)
        return;
    bind(c, f, ast_operand(node, 0), type ? type->element : NULL, parameter);

    size_t axes = node->operands.count - 1;
    bool fits = type && type->kind == TYPE_ARRAY && type->shape.axes == axes;
    for (size_t axis = 0; axis < axes && axis < MAX_AXES; axis++) {
        const AstExpr *size = ast_operand(node, 1 + axis);
        if (size->kind == AST_NAME)
            bind_size(c, f,
                      (Generic){size->name, NULL, fits ? type->shape.sizes[axis] : RUN_TIME_SIZE,
                                parameter, axis});
    }
}

// The names in a function's type that no other argument has bound come from the function given.
static void bind_function(Checker *c, Fitting *f, const AstFunction *written, const Expr *closure)
{
    const FunctionType *given = function_type_of(c, closure->type->callable);
    size_t bound = f->body.generics.count;
    for (size_t i = 0; given && i < written->parameters.count; i++)
        bind(c, f, written->parameters.items[i].type, given->parameters.items[i], 0);
    if (given && written->result && given->result->kind != TYPE_NONE)
        bind(c, f, written->result, given->result, 0);
    // No argument has the sizes.
    Generics *generics = &f->body.generics;
    for (size_t i = bound; i < generics->count; i++) {
        if (generics->items[i].type)
            generics->items[bound++] = generics->items[i];
    }
    generics->count = bound;
}

// A constant that the device's `int` cannot hold keeps its value by giving `T` a wider type.
static const Type *binding_type(const Checker *c, const Expr *argument)
{
    bool is_too_wide = on_device(c) && is_adaptable(argument) && argument->constant.too_wide;
    return is_too_wide ? c->types.sized[SCALAR_I64] : argument->type;
}

// A literal says least about a type, so it has the last word: `larger(0, x)` takes the type of x.
static bool bind_parameters(Checker *c, Fitting *f, Span call)
{
    const AstFunction *function = f->callable->function;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < function->parameters.count; i++) {
            const Expr *argument = f->arguments ? f->arguments->items[i] : NULL;
            if ((argument && is_adaptable(argument)) == (pass == 1))
                bind(c, f, function->parameters.items[i].type,
                     argument ? binding_type(c, argument) : NULL, i);
        }
    }
    for (size_t i = 0; f->arguments && i < function->parameters.count; i++) {
        const AstExpr *written = function->parameters.items[i].type;
        if (written->kind == AST_FUNCTION_TYPE)
            bind_function(c, f, written->lambda, f->arguments->items[i]);
    }
    for (size_t i = 0; i < function->type_parameters.count; i++) {
        const char *name = function->type_parameters.items[i].text;
        if (!generic_find(&f->body.generics, name))
            return reject(c, DIAG_CANNOT_INFER, call,
                          "the arguments do not say what `%s` is in `%s`", name,
                          function->name.text);
    }
    return true;
}

static const Type *resolve_in_signature(Checker *c, Fitting *f, const AstExpr *node, Sizes *sizes)
{
    Body *caller = c->body;
    c->body = &f->body;
    const Type *type = resolve_type(c, node, sizes);
    c->body = caller;
    return type;
}

// Sizes are resolved as the host would: they are plain `int` arithmetic, fit for either side.
static Fitting fitting_create(Checker *c, const Callable *callable)
{
    Fitting f = {.callable = callable, .body = {.module = callable->module}};
    for (size_t i = 0; i < callable->given.count; i++) {
        if (callable->given.items[i].type)
            vec_push(c->arena, &f.body.generics, callable->given.items[i]);
    }
    return f;
}

const Type *parameter_hint(Checker *c, const Callable *callable, const AstParameter *parameter)
{
    if (callable->function->type_parameters.count > callable->given.count)
        return NULL;
    Fitting f = fitting_create(c, callable);
    for (size_t i = 0; i < callable->function->parameters.count; i++)
        bind(c, &f, callable->function->parameters.items[i].type, NULL, i);
    return resolve_in_signature(c, &f, parameter->type, &(Sizes){0});
}

// A size name that is not bound yet stands for any size.
static const Type *resolve_open(Checker *c, Fitting *f, const AstExpr *node)
{
    size_t bound = f->body.generics.count;
    bind(c, f, node, NULL, 0);
    const Type *type = resolve_in_signature(c, f, node, &(Sizes){0});
    f->body.generics.count = bound;
    return type;
}

// Null after a report.
static const FunctionType *resolve_function_type(Checker *c, Fitting *f, const AstFunction *written)
{
    FunctionType *type = arena_new(c->arena, FunctionType);
    type->written = written;
    type->result = written->result ? resolve_open(c, f, written->result) : c->types.none;
    bool is_whole = !type_is_error(type->result);
    for (size_t i = 0; i < written->parameters.count; i++) {
        vec_push(c->arena, &type->parameters,
                 resolve_open(c, f, written->parameters.items[i].type));
        is_whole &= !type_is_error(vec_last(&type->parameters));
    }
    return is_whole ? type : NULL;
}

const FunctionType *function_type_of(Checker *c, const Callable *callable)
{
    if (callable->declared || !callable->function || is_generic_function(callable->function))
        return callable->declared;
    Fitting f = fitting_create(c, callable);
    for (size_t i = 0; i < callable->function->parameters.count; i++)
        bind(c, &f, callable->function->parameters.items[i].type, NULL, i);
    return resolve_function_type(c, &f, callable->function);
}

// ---- Parameters --------------------------------------------------------------------------------

static Variable *add_parameter(Checker *c, Fitting *f, AstName name, const Type *type, Space space)
{
    Instance *instance = &f->instance;
    Local *local = arena_new(c->arena, Local);
    local->variable =
        (Variable){name.text, name.span, type, space, .first_leaf = instance->leaf_count};
    local->kind = LOCAL_PARAMETER;
    local->serial = instance->parameters.count;
    local->gpu = space == SPACE_BUFFER;
    instance->leaf_count += type->leaves.count;
    vec_push(c->arena, &instance->parameters, &local->variable);
    return &local->variable;
}

// On the device, what is declared as `float` takes an `f32`, and the other way round. Where their
// widths differ the parameter has the argument's type, since it is passed by reference.
static const Type *referred_type(const Checker *c, const Type *given, const Type *declared)
{
    bool differ = c->body->widths == WIDTHS_WITH_F64 && types_agree_in_buffers(given, declared);
    return differ ? given : declared;
}

// The element type of the parameter, or null if the array does not fit it.
static const Type *fit_elements(const Checker *c, const Type *given, const Type *declared)
{
    if (given->kind != TYPE_ARRAY || !shapes_may_agree(given->shape, declared->shape) ||
        (declared->shape.is_list && !given->shape.is_list))
        return NULL;
    const Type *element =
        declared->element->kind == TYPE_ATOMIC ? given->element : type_element_value(given);
    const Type *wanted = referred_type(c, element, declared->element);
    return types_agree(c, element, wanted) ? wanted : NULL;
}

bool array_fits(const Checker *c, const Type *array, const Type *declared)
{
    return fit_elements(c, array, declared);
}

static void add_size_rules(Checker *c, Fitting *f, const Type *type, const Type *declared,
                           const Sizes *sizes)
{
    size_t parameter = f->instance.parameters.count;
    for (size_t axis = 0; axis < type->shape.axes; axis++) {
        Expr *size = sizes->of_axis[axis];
        bool both_known = type->shape.sizes[axis] != RUN_TIME_SIZE &&
                          declared->shape.sizes[axis] != RUN_TIME_SIZE;
        if (!size || both_known || is_own_size(size, parameter, axis))
            continue;
        vec_push(c->arena, &f->instance.size_rules, (SizeRule){parameter, axis, size});
    }
}

// The parameter's type in this instance, or null after a report.
static const Type *fit_argument(Checker *c, Expr **argument, const AstParameter *parameter,
                                const Type *declared)
{
    const Type *given = (*argument)->type;
    const Type *element = declared->kind == TYPE_ARRAY ? fit_elements(c, given, declared) : NULL;
    if (element) {
        Shape shape = given->shape;
        shape.is_list = declared->shape.is_list;
        const Type *type = type_array(&c->types, element, shape);
        *argument = reshape(c, *argument, type, &(Sizes){0});
        return type;
    }
    if (parameter->out && declared->kind != TYPE_ARRAY && type_converts(c, given, declared)) {
        if (types_agree(c, given, referred_type(c, given, declared)))
            return referred_type(c, given, declared);
        report(c, DIAG_MISUSED_OUT, (*argument)->span,
               "`%s` is an `out` parameter, so its argument must be exactly %s, not %s",
               parameter->name.text, declared->name, given->name);
        return NULL;
    }
    *argument = declared->kind == TYPE_ARRAY ? report_mismatch(c, *argument, declared)
                                             : coerce(c, *argument, declared);
    return is_error(*argument) ? NULL : declared;
}

static bool check_kernel_parameter(Checker *c, const AstParameter *parameter, const Type *type)
{
    Span span = parameter->name.span;
    if (parameter->pinning == PINNED_HOST) {
        report(c, DIAG_RESIDENCY, span, "a `gpu fn` cannot have a `host` parameter");
    } else if (type->shape.is_list || type_holds(type, SCALAR_STRING)) {
        report(c, DIAG_BAD_KERNEL_VALUE, span, "a `gpu fn` cannot take %s", type->name);
        report_fix(c, "it takes arrays, numbers, vectors and structs");
    } else if (type_holds_array(type) && type->kind != TYPE_FUNCTION) {
        return check_storable(c, type, SPACE_BUFFER, parameter->type->span);
    } else if (parameter->out) {
        report(c, DIAG_BAD_KERNEL_VALUE, span,
               "only an array can be an `out` parameter of a `gpu fn`");
        report_fix(c, "use `Array<%s, 1>`", type->name);
    } else {
        return true;
    }
    return false;
}

static bool check_pinning(Checker *c, const AstParameter *parameter, const Expr *argument)
{
    bool is_on_host = argument->space == SPACE_HOST;
    if (!type_holds_array(argument->type) || parameter->pinning == PINNED_NOWHERE ||
        is_on_host == (parameter->pinning == PINNED_HOST))
        return true;
    report(c, DIAG_RESIDENCY, argument->span, "`%s` must be on the %s, and `%s` is not",
           parameter->name.text, is_on_host ? "device" : "host", excerpt(c, argument->span));
    return reject_fix(c, "copy it first with `%slet`", is_on_host ? "gpu " : "");
}

static Space parameter_space(const Fitting *f, const AstParameter *parameter, const Type *type,
                             const Expr *argument)
{
    Space own = f->context == IN_HOST ? SPACE_HOST : SPACE_PRIVATE;
    if (!type_holds_array(type))
        return own;
    if (f->callable->function->gpu)
        return SPACE_BUFFER;
    if (argument)
        return argument->space;
    if (type->kind == TYPE_STRUCT && !type->accelerable)
        return own;
    if ((parameter->pinning == PINNED_NOWHERE && !type->shape.is_list) || f->context != IN_HOST)
        return f->space;
    return parameter->pinning == PINNED_GPU ? SPACE_BUFFER : SPACE_HOST;
}

static bool fit_function_parameter(Checker *c, Fitting *f, const AstParameter *parameter,
                                   Expr **argument)
{
    if (parameter->out)
        return reject(c, DIAG_MISUSED_OUT, parameter->name.span,
                      "a function cannot be an `out` parameter");
    const FunctionType *declared = resolve_function_type(c, f, parameter->type->lambda);
    *argument = declared ? closure_declare(c, *argument, declared) : c->error;
    if (is_error(*argument))
        return false;
    const Type *type = (*argument)->type;
    if (f->callable->function->gpu && type_holds(type, SCALAR_STRING)) {
        report_string_on_device(c, (*argument)->span);
        return false;
    }
    add_parameter(c, f, parameter->name, type, parameter_space(f, parameter, type, *argument));
    return true;
}

// A function that names a struct with a syntax error cannot be called, but its body can be checked.
static bool tolerates_unknown_types(const Checker *c, const Fitting *f)
{
    return c->has_syntax_errors && !f->arguments;
}

static bool fit_parameter(Checker *c, Fitting *f, size_t position)
{
    const AstParameter *parameter = &f->callable->function->parameters.items[position];
    if (parameter->type->kind == AST_FUNCTION_TYPE && f->arguments)
        return fit_function_parameter(c, f, parameter, &f->arguments->items[position]);
    bool is_kernel = f->callable->function->gpu;
    Sizes sizes = {0};
    const Type *declared = resolve_in_signature(c, f, parameter->type, &sizes);
    if (type_is_error(declared) && tolerates_unknown_types(c, f)) {
        add_parameter(c, f, parameter->name, declared, SPACE_HOST);
        return true;
    }
    if (type_is_error(declared) || (is_kernel && !check_kernel_parameter(c, parameter, declared)))
        return false;

    Expr **argument = f->arguments ? &f->arguments->items[position] : NULL;
    const Type *type = argument ? fit_argument(c, argument, parameter, declared) : declared;
    if (!type || (argument && !is_kernel && !check_pinning(c, parameter, *argument)))
        return false;
    Space space = parameter_space(f, parameter, type, argument ? *argument : NULL);
    if (!is_kernel && (!argument || space == SPACE_HOST) &&
        !check_storable(c, type, space, parameter->type->span))
        return false;

    if (type->kind == TYPE_ARRAY)
        add_size_rules(c, f, type, declared, &sizes);
    Variable *variable = add_parameter(c, f, parameter->name, type, space);
    variable->is_out = parameter->out;
    local_of(variable)->gpu |= parameter->pinning == PINNED_GPU;
    return true;
}

static bool fit_result(Checker *c, Fitting *f)
{
    const AstFunction *function = f->callable->function;
    Instance *instance = &f->instance;
    instance->result = c->types.none;
    instance->result_space = f->context == IN_HOST ? SPACE_HOST : SPACE_PRIVATE;
    if (!function->result)
        return true;
    if (function->gpu) {
        report(c, DIAG_BAD_KERNEL_VALUE, function->result->span,
               "a `gpu fn` cannot return a value");
        return reject_fix(c, "write the results to an `out` array parameter");
    }
    instance->result = resolve_open(c, f, function->result);
    if (type_is_error(instance->result))
        return tolerates_unknown_types(c, f);
    return (f->context == IN_HOST && type_holds_array(instance->result)) ||
           check_storable(c, instance->result, instance->result_space, function->result->span);
}

// ---- Instances ---------------------------------------------------------------------------------

// Each call into the library gets its own instances, so that their kernels and faults carry the
// user's line. A math function has neither, and one instance serves all; see Module.
static Span library_call_of(const Checker *c, const Callable *callable, Span call)
{
    const Specialization *caller = c->body->function;
    if (!callable->module->is_library)
        return (Span){0};
    return caller && caller->instance.library_call.start != 0 ? caller->instance.library_call
                                                              : call;
}

// The name of the one being checked, or of the one that has called into the library.
static const char *users_function(const Checker *c)
{
    const Instance *instance = c->body->function ? &c->body->function->instance : NULL;
    return !instance                      ? "script"
           : instance->library_call.start ? instance->library_caller
                                          : instance->name;
}

static void **instance_slot(Checker *c, const Fitting *f)
{
    const Instance *instance = &f->instance;
    bool is_shared = f->callable->module->shares_instances;
    VEC(uintptr_t) key = {0};
    vec_reserve(c->arena, &key, 6 + 2 * instance->parameters.count + f->body.generics.count);
    vec_push(c->arena, &key, (uintptr_t)f->callable->function);
    vec_push(c->arena, &key, (uintptr_t)f->callable->formula);
    vec_push(c->arena, &key, f->context);
    vec_push(c->arena, &key, instance->widths);
    vec_push(c->arena, &key, is_shared ? 0 : instance->library_call.start);
    vec_push(c->arena, &key, is_shared ? 0 : instance->library_call.end);
    for (size_t i = 0; i < instance->parameters.count; i++) {
        vec_push(c->arena, &key, (uintptr_t)instance->parameters.items[i]->type);
        vec_push(c->arena, &key, instance->parameters.items[i]->space);
    }
    for (size_t i = 0; i < f->body.generics.count; i++)
        vec_push(c->arena, &key, (uintptr_t)f->body.generics.items[i].type);
    return map_slot(c->arena, &c->by_signature, key.items, key.count * sizeof(uintptr_t));
}

static bool has_buffer_parameter(const Instance *instance)
{
    for (size_t i = 0; i < instance->parameters.count; i++) {
        if (instance->parameters.items[i]->space == SPACE_BUFFER)
            return true;
    }
    return false;
}

static Specialization *create_fitted(Checker *c, const Fitting *f, Span call)
{
    const AstFunction *function = f->callable->function;
    Specialization *created = specialization_create(c, f->callable, f->context);
    Instance *instance = &created->instance;
    size_t id = instance->id;
    *instance = f->instance;
    instance->id = id;
    instance->name = function->name.text ? function->name.text : "lambda";
    instance->span = function->name.span;
    instance->side = f->context == IN_HOST ? SIDE_HOST : SIDE_DEVICE;
    instance->is_kernel = function->gpu;
    instance->promised = function->independent;

    created->generics = f->body.generics;
    created->caller = c->body->function;
    created->call = call;
    created->is_special =
        f->arguments &&
        (f->body.generics.count > 0 || is_generic_function(function) ||
         (!function->gpu && (f->context != IN_HOST || has_buffer_parameter(instance))));
    return created;
}

Specialization *specialize(Checker *c, const Callable *callable, Context context, Exprs *arguments,
                           Space space, Span call)
{
    Fitting f = fitting_create(c, callable);
    f.context = context;
    f.arguments = arguments;
    f.space = space;
    f.instance.widths = on_device(c)         ? c->body->widths
                        : context == IN_HOST ? WIDTHS_OF_HOST
                                             : WIDTHS_OF_DEVICE;
    f.body.signature_call = f.instance.library_call = library_call_of(c, callable, call);
    f.instance.library_caller = users_function(c);
    if (!bind_parameters(c, &f, call))
        return NULL;

    bool fits = true;
    for (size_t i = 0; i < callable->function->parameters.count; i++)
        fits &= fit_parameter(c, &f, i);
    for (size_t i = 0; callable->captures && i < callable->captures->fields.count; i++) {
        const Field *field = &callable->captures->fields.items[i];
        const Expr *captured = arguments->items[callable->function->parameters.count + i];
        add_parameter(c, &f, (AstName){field->name, call}, field->type,
                      type_holds_array(field->type) ? captured->space : local_space(c))
            ->is_captured = true;
    }
    if (!fit_result(c, &f) || !fits)
        return NULL;
    if (callable->formula)
        formula_add_size_rules(c, callable->formula, &f.instance);

    void **slot = instance_slot(c, &f);
    const Specialization *existing = *slot;
    if (!existing || existing->discarded)
        *slot = create_fitted(c, &f, call);
    return *slot;
}
