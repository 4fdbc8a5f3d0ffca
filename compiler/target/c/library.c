// The C function for each function of a library. It packs its arguments for gpuc_host_call, which
// runs a body that lends the caller's arrays to cells and calls the function that the IR has.
#include <string.h>

#include "check/tree.h"
#include "target/c/writer.h"

typedef VEC(const char *) CodeLines;

// One C function being put together.
typedef struct {
    CWriter *w;
    Arena *arena;
    const IrExport *export;
    const Instance *instance;
    const char *place;
    Names names;          // of its parameters
    CodeLines parameters; // their declarations
    Text members;         // their names, with commas between
    CodeLines notes;      // for its comment

    // Its body, by stages.
    CodeLines cells, requirements, loans, results, returns;
    size_t string_count;
    Text free_sizes;   // the arguments of `measure`
    size_t size_count; // and its results
    Text arguments;
    size_t leaf_count; // of the IR function's parameters so far
} Wrapper;

#define ADD_LINE(f, lines, ...) \
    vec_push((f)->arena, &(f)->lines, arena_printf((f)->arena, __VA_ARGS__))

// ---- What can be exported ----------------------------------------------------------------------

static bool is_plain(const Type *type)
{
    return !type_holds_array(type) && !type_holds(type, SCALAR_STRING);
}

static bool has_c_form(const Type *type, bool is_out)
{
    if (type->kind == TYPE_ARRAY)
        return is_plain(type->element) && !(is_out && type->shape.is_list);
    if (type->fields.count > 0 && type_holds(type, SCALAR_F16))
        return false;
    return is_plain(type) || (type_is(type, SCALAR_STRING) && !is_out);
}

const char *c_export_obstacle(Arena *arena, const IrExport *export)
{
    const Instance *instance = export->source->instance;
    if (!instance)
        return export->source->obstacle;
    for (size_t k = 0; k < instance->parameters.count; k++) {
        const Variable *p = instance->parameters.items[k];
        if (!has_c_form(p->type, p->is_out))
            return arena_printf(arena, "C has no form for its parameter `%s %s%s`", p->name,
                                p->is_out ? "out " : "", p->type->name);
    }
    if (instance->result->kind != TYPE_NONE && !has_c_form(instance->result, false))
        return arena_printf(arena, "C has no form for its result, %s", instance->result->name);
    return NULL;
}

// ---- Parameters --------------------------------------------------------------------------------

// Gives the name that it has been given. `type` ends in a space or a star.
static const char *add_parameter(Wrapper *f, const char *type, const char *wanted)
{
    const char *name = names_claim(&f->names, wanted);
    ADD_LINE(f, parameters, "%s%s", type, name);
    text_add_item(f->arena, &f->members, "%s", name);
    return name;
}

static const char *add_pointer(Wrapper *f, const char *pointee, const char *wanted)
{
    const char *name =
        add_parameter(f, c_printf(f->w, "%s%s*", pointee, strchr(pointee, '*') ? "" : " "), wanted);
    ADD_LINE(f, requirements, "gpuc_require(host, %s, \"%s\", in->%s);", f->place, name, name);
    return name;
}

static void pass(Wrapper *f, const char *argument)
{
    text_add_item(f->arena, &f->arguments, "%s", argument);
    f->leaf_count++;
}

// Passes a new cell, and gives it.
static const char *pass_cell(Wrapper *f, const char *label, const IrArrayType **type)
{
    *type = f->export->func->body->parameters.items[f->leaf_count]->array;
    const char *cell = c_printf(f->w, "&scope_cells[%zu]", f->cells.count);
    vec_push(f->arena, &f->cells, c_cell(f->w, *type, label));
    pass(f, cell);
    return cell;
}

static void describe_buffer(Wrapper *f, const char *name, const Type *type,
                            const IrArrayType *array, const char *use)
{
    ADD_LINE(f, notes, "%s: %s of %s (%s), %s", name,
             type->shape.axes > 1 ? "row-major buffer" : "buffer",
             c_element_type(f->w, type->element, WIDTHS_OF_DEVICE),
             c_buffer_element(f->w, type->element, array), use);
}

// A buffer with one axis knows its own size. Any other size that no rule gives is a parameter.
static void take_sizes(Wrapper *f, size_t position, const char *name)
{
    const Variable *p = f->instance->parameters.items[position];
    const Shape *shape = &p->type->shape;
    for (size_t axis = 0; axis < shape->axes; axis++) {
        if (shape->sizes[axis] != RUN_TIME_SIZE)
            continue;
        pass(f, c_printf(f->w, "sizes[%zu]", f->size_count++));
        if (instance_size_rule(f->instance, position, axis))
            continue;
        const char *size = f->export->source->size_names[position * MAX_AXES + axis];
        if (shape->axes == 1 && p->space == SPACE_BUFFER)
            text_add_item(f->arena, &f->free_sizes, "(int64_t)gpuc_buffer_count(in->%s)", name);
        else
            text_add_item(
                f->arena, &f->free_sizes, "in->%s",
                add_parameter(f, "int64_t ", size ? size : c_printf(f->w, "%s_length", name)));
    }
}

static void take_array(Wrapper *f, size_t position)
{
    const Variable *p = f->instance->parameters.items[position];
    const IrArrayType *array;
    const char *cell = pass_cell(f, p->name, &array);
    bool is_buffer = p->space == SPACE_BUFFER;
    const char *name;
    if (is_buffer) {
        name = add_pointer(f, "gpuc_buffer", p->name);
        describe_buffer(f, name, p->type, array, p->is_out ? "written" : "read");
    } else {
        const char *item = c_element_type(f->w, p->type->element, WIDTHS_OF_HOST);
        name = add_parameter(f, c_printf(f->w, "%s%s *", p->is_out ? "" : "const ", item), p->name);
    }
    take_sizes(f, position, name);
    ADD_LINE(f, loans, "gpuc_borrow_%s(host, %s, %s, in->%s, sizes[%zu], %s);",
             is_buffer ? "buffer" : "items", f->place, cell, name, f->size_count++,
             phrase_bool(p->is_out));
}

static void take_string(Wrapper *f, const Variable *p)
{
    const char *name = add_pointer(f, "const char", p->name);
    const char *string = c_printf(f->w, "scope_strings[%zu]", f->string_count++);
    ADD_LINE(f, loans, "%s = gpuc_string_from(host, in->%s);", string, name);
    pass(f, string);
}

// Gives an expression for the value.
static const char *take_value(Wrapper *f, const Variable *p)
{
    const char *type = c_value_type(f->w, p->type, f->instance->widths);
    const char *value =
        p->is_out
            ? c_printf(f->w, "(*in->%s)", add_pointer(f, type, p->name))
            : c_printf(f->w, "in->%s", add_parameter(f, c_printf(f->w, "%s ", type), p->name));
    for (size_t leaf = 0; leaf < p->type->leaves.count; leaf++)
        pass(f, c_printf(f->w, "%s%s", value, c_leaf_path(f->arena, p->type, leaf)));
    return value;
}

static void take_shape(Wrapper *f, const char *wanted)
{
    const char *name = add_parameter(f, "gpuc_dim3 ", wanted);
    pass(f, c_printf(f->w, "in->%s.x, in->%s.y, in->%s.z", name, name, name));
}

// ---- Results -----------------------------------------------------------------------------------

// A variable for the IR function's next result.
static const char *next_result(Wrapper *f)
{
    size_t position = f->results.count;
    const char *name = c_printf(f->w, "result_%zu", position);
    ADD_LINE(f, results, "%s %s", c_type(ir_yielded(f->export->func->body, position)->type), name);
    return name;
}

static void give_value(Wrapper *f, const char *target, const Type *type)
{
    for (size_t leaf = 0; leaf < type->leaves.count; leaf++)
        ADD_LINE(f, returns, "%s%s = %s;", target, c_leaf_path(f->arena, type, leaf),
                 next_result(f));
}

static void give_array(Wrapper *f, const Type *type)
{
    const IrArrayType *array;
    const char *cell = pass_cell(f, "result", &array);
    if (array->space == SPACE_BUFFER) {
        const char *name = add_pointer(f, "gpuc_buffer *", "result");
        describe_buffer(f, name, type, array, "new; destroy it with gpuc_buffer_destroy");
        ADD_LINE(f, returns, "*in->%s = gpuc_hand_over_buffer(host, %s, %s);", name, f->place,
                 cell);
    } else {
        const char *name = add_pointer(
            f, c_printf(f->w, "%s *", c_element_type(f->w, type->element, WIDTHS_OF_HOST)),
            "result");
        ADD_LINE(f, notes, "%s: new; release it with free", name);
        ADD_LINE(f, returns, "*in->%s = gpuc_hand_over_items(%s);", name, cell);
    }
    for (size_t axis = 0; axis < type->shape.axes; axis++) {
        if (type->shape.sizes[axis] != RUN_TIME_SIZE)
            continue;
        const char *size = next_result(f);
        if (type->shape.axes == 1 && array->space == SPACE_BUFFER)
            ADD_LINE(f, returns, "(void)%s;", size);
        else
            ADD_LINE(f, returns, "*in->%s = %s;",
                     add_pointer(f, "int64_t",
                                 type->shape.axes == 1 ? "result_length"
                                                       : c_printf(f->w, "result_size_%zu", axis)),
                     size);
    }
}

static void give_result(Wrapper *f, const Type *type)
{
    if (type->kind == TYPE_ARRAY) {
        give_array(f, type);
    } else if (type_is(type, SCALAR_STRING)) {
        const char *name = add_pointer(f, "char *", "result");
        ADD_LINE(f, notes, "%s: new; release it with free", name);
        ADD_LINE(f, returns, "*in->%s = gpuc_string_copy(host, %s);", name, next_result(f));
    } else if (type->kind != TYPE_NONE) {
        const char *name = add_pointer(f, c_value_type(f->w, type, WIDTHS_OF_HOST), "result");
        give_value(f, c_printf(f->w, "(*in->%s)", name), type);
    }
}

static void plan(Wrapper *f)
{
    const Variables *parameters = &f->instance->parameters;
    const char **values = arena_array(f->arena, const char *, parameters->count);
    for (size_t k = 0; k < parameters->count; k++) {
        const Variable *p = parameters->items[k];
        if (p->type->kind == TYPE_ARRAY)
            take_array(f, k);
        else if (type_is(p->type, SCALAR_STRING))
            take_string(f, p);
        else
            values[k] = take_value(f, p);
    }
    if (f->instance->is_kernel) {
        take_shape(f, "grid");
        take_shape(f, "block");
    }
    give_result(f, f->instance->result);
    for (size_t k = 0; k < parameters->count; k++) {
        if (values[k] && parameters->items[k]->is_out)
            give_value(f, values[k], parameters->items[k]->type);
    }
}

// ---- Writing -----------------------------------------------------------------------------------

static void write_lines(Listing *l, const CodeLines *lines, const char *before, const char *after)
{
    for (size_t k = 0; k < lines->count; k++)
        listing_line(l, "%s%s%s", before, lines->items[k], after);
}

// Each result goes to the variable that has its number between `result` and `ending`.
static void write_call(Wrapper *f, const IrFunc *func, const Text *arguments, const char *result,
                       const char *ending)
{
    Text list = {0};
    text_add_item(f->arena, &list, "host%s", f->w->recursive ? ", 1" : "");
    if (arguments->count > 0)
        text_add_item(f->arena, &list, "%s", text_string(arguments));
    size_t count = func->body->last->operands.count;
    for (size_t k = 0; count > 1 && k < count; k++)
        text_add_item(f->arena, &list, "&%s%zu%s", result, k, ending);
    listing_line(&f->w->listing, "%s%s(%s);",
                 count == 1 ? c_printf(f->w, "%s0%s = ", result, ending) : "",
                 f->w->func_names[func->id], text_string(&list));
}

static void write_body(Wrapper *f, const char *body, const char *packed)
{
    Listing *l = &f->w->listing;
    listing_line(l, "\nstatic void %s(gpuc_host *host, void *arguments)", body);
    listing_open(l, "%s", "");
    if (packed)
        listing_line(l, "const struct %s *in = arguments;", packed);
    bool has_scope = c_enter_scope(f->w, f->cells.items, f->cells.count, f->string_count);
    write_lines(l, &f->requirements, "", "");
    if (f->export->measure) {
        listing_line(l, "int64_t sizes[%zu];", f->size_count);
        write_call(f, f->export->measure, &f->free_sizes, "sizes[", "]");
    }
    write_lines(l, &f->loans, "", "");
    write_lines(l, &f->results, "", ";");
    write_call(f, f->export->func, &f->arguments, "result_", "");
    if (f->export->measure)
        listing_line(l, "gpuc_give_back(host, %s);", f->place);
    write_lines(l, &f->returns, "", "");
    if (has_scope)
        listing_line(l, "gpuc_leave(host);");
    listing_close(l, "");
}

static void write_function(Wrapper *f, const char *name)
{
    CWriter *w = f->w;
    Listing *l = &w->listing, *header = &w->header;
    Text list = {0};
    text_add_item(f->arena, &list, "struct %s *self", w->prefix);
    for (size_t k = 0; k < f->parameters.count; k++)
        text_add_item(f->arena, &list, "%s", f->parameters.items[k]);
    const char *prototype = c_printf(w, "gpuc_status %s(%s)", name, text_string(&list));
    listing_line(header, "// %s", c_comment(f->arena, f->export->source->heading));
    write_lines(header, &f->notes, "//   ", "");
    listing_line(header, "%s;\n", prototype);

    const char *body = names_claim(&w->globals, c_printf(w, "fn_%s_from_c", f->instance->name));
    if (f->parameters.count > 0) {
        listing_blank(l);
        listing_open(l, "struct %s", body);
        write_lines(l, &f->parameters, "", ";");
        listing_close(l, ";");
    }
    write_body(f, body, f->parameters.count > 0 ? body : NULL);
    listing_line(l, "\n%s\n{", prototype);
    const char *packed = f->parameters.count > 0
                             ? c_printf(w, "&(struct %s){%s}", body, text_string(&f->members))
                             : "NULL";
    listing_line(l, "    return gpuc_host_call((gpuc_host *)self, %s, %s);\n}", body, packed);
}

static void write_lifetime(CWriter *w)
{
    Listing *l = &w->listing, *header = &w->header;
    const char *p = w->prefix;
    const char *create =
        c_printf(w, "gpuc_status %s_create(gpuc_device *device, struct %s **out)", p, p);
    const char *destroy = c_printf(w, "void %s_destroy(struct %s *self)", p, p);
    listing_line(header,
                 "// The library's kernels on one device, which must outlive it. After a failure,");
    listing_line(header, "// gpuc_device_error says what happened. A function may return before "
                         "its kernels have run.");
    listing_line(header, "struct %s;\n%s;\n%s;\n", p, create, destroy);

    listing_line(l, "\n%s\n{", create);
    listing_line(l, "    gpuc_host *host;\n    gpuc_status status = gpuc_host_create(device, "
                    "&PROGRAM, &host);");
    listing_line(l, "    *out = (struct %s *)host;\n    return status;\n}", p);
    listing_line(l, "\n%s\n{\n    gpuc_host_destroy((gpuc_host *)self);\n}", destroy);
}

void c_write_library(CWriter *w)
{
    Arena *arena = w->listing.arena;
    write_lifetime(w);
    for (size_t k = 0; k < w->module->exports.count; k++) {
        const IrExport *export = &w->module->exports.items[k];
        const Export *source = export->source;
        const char *obstacle = c_export_obstacle(arena, export);
        if (obstacle) {
            diag_report(w->diags, DIAG_NOT_EXPORTED, source->name.span,
                        "`%s` gets no C function: %s", source->name.text, obstacle);
            continue;
        }
        Wrapper f = {w, arena, export, source->instance, .place = c_place(w, source->name.span)};
        f.names = (Names){arena, c_is_reserved, .outer = &w->globals};
        names_claim(&f.names, "self");
        plan(&f);
        write_function(&f, w->export_names[k]);
    }
}
