// Host functions and their statements. A function returns a single result, and gives several
// through pointers. Its strings live in `scope_strings`, where the runtime finds them.
#include <inttypes.h>
#include <string.h>

#include "target/c/writer.h"

enum {
    MAX_FORMAT_BYTES = 1000 // in one call, so that no literal is longer than C promises to take
};

// ---- Variables ---------------------------------------------------------------------------------

static const char *declare(Listing *l, const IrValue *value, const char *name, bool is_variable)
{
    return arena_printf(l->arena, "%s%s %s", is_variable ? "" : "const ", c_type(value->type),
                        name);
}

static bool holds_string(const IrValue *value)
{
    return !value->array && value->type == SCALAR_STRING;
}

static const char *home(Listing *l, const IrValue *value)
{
    CWriter *w = c_writer_of(l);
    return holds_string(value) ? c_printf(w, "scope_strings[%zu]", w->string_count++) : NULL;
}

const char *c_cell(CWriter *w, const IrArrayType *type, const char *label)
{
    gpuc_element element = emit_element(w->listing.arena, type);
    return c_printf(w, "{.label = %s, .element = &%s%s}", c_string(w->listing.arena, label),
                    c_element(w, &element),
                    type->space == SPACE_BUFFER ? ", .on_device = true" : "");
}

bool c_enter_scope(CWriter *w, const char *const *cells, size_t cell_count, size_t string_count)
{
    Listing *l = &w->listing;
    Text fields = {0};
    if (cell_count > 0) {
        listing_open(l, "gpuc_cell scope_cells[] =");
        for (size_t k = 0; k < cell_count; k++)
            listing_line(l, "%s,", cells[k]);
        listing_close(l, ";");
        c_list_add(l->arena, &fields, ".cells = scope_cells, .cell_count = %zu", cell_count);
    }
    if (string_count > 0) {
        listing_line(l, "gpuc_string scope_strings[%zu] = {0};", string_count);
        c_list_add(l->arena, &fields, ".strings = scope_strings, .string_count = %zu",
                   string_count);
    }
    if (fields.count == 0)
        return false;
    listing_line(l, "gpuc_scope scope = {%s};", text_string(&fields));
    listing_line(l, "gpuc_enter(host, &scope);");
    listing_blank(l);
    return true;
}

// ---- Statements --------------------------------------------------------------------------------

// The operands from `first` up to `end`, with commas between.
static const char *operand_list(CWriter *w, const IrInst *inst, size_t first, size_t end)
{
    Text list = {0};
    for (size_t k = first; k < end; k++)
        c_list_add(w->listing.arena, &list, "%s", listing_value(&w->listing, ir_operand(inst, k)));
    return text_string(&list);
}

static const char *all_operands(CWriter *w, const IrInst *inst)
{
    return operand_list(w, inst, 0, inst->operands.count);
}

static void write_access(CWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    size_t values = ir_access_values(inst);
    size_t count = inst->op == IR_LOAD ? inst->results.count : inst->operands.count - values;
    const char *index = c_flat_index(w, inst);
    if (count != 1 && strchr(index, '('))
        index = c_keep_index(w, index);
    if (count == 0)
        listing_line(l, "(void)%s;", index);
    for (size_t k = 0; k < count; k++) {
        const char *field = c_field(w, inst, index, k);
        if (inst->op == IR_LOAD)
            listing_define(l, inst->results.items[k], field);
        else
            listing_line(l, "%s = %s;", field, listing_value(l, ir_operand(inst, values + k)));
    }
}

static void write_call(CWriter *w, const IrInst *call)
{
    Listing *l = &w->listing;
    Text arguments = {0};
    c_list_add(l->arena, &arguments, "host");
    if (w->recursive)
        c_list_add(l->arena, &arguments, "gpuc_deeper(host, %s, %s, depth)", c_place(w, call->span),
                   c_string(l->arena, call->callee->name));
    if (call->operands.count > 0)
        c_list_add(l->arena, &arguments, "%s", all_operands(w, call));
    for (size_t k = 0; call->results.count > 1 && k < call->results.count; k++) {
        listing_declare(l, call->results.items[k], NULL);
        c_list_add(l->arena, &arguments, "&%s", listing_name(l, call->results.items[k]));
    }
    const char *text =
        c_printf(w, "%s(%s)", w->func_names[call->callee->id], text_string(&arguments));
    if (call->results.count == 1 && l->uses[ir_result(call)->id].uses > 0)
        listing_define(l, ir_result(call), text);
    else
        listing_line(l, "%s;", text);
}

static const char *array_literal(CWriter *w, const char *type, const Text *items)
{
    return items->count > 0 ? c_printf(w, "(%s[]){%s}", type, text_string(items)) : "NULL";
}

static void write_launch(CWriter *w, const IrInst *launch)
{
    Listing *l = &w->listing;
    size_t first = ir_launch_arguments(launch);
    Text cells = {0}, values = {0};
    for (size_t k = first; k < launch->operands.count; k++) {
        const IrValue *value = ir_operand(launch, k);
        if (value->array)
            c_list_add(l->arena, &cells, "%s", listing_value(l, value));
        else
            c_list_add(l->arena, &values, "{.%s = %s}", c_value_member(value->type),
                       listing_value(l, value));
    }
    listing_line(l, "gpuc_dispatch(host, %s, %s, (int64_t[]){%s},", c_place(w, launch->span),
                 w->kernel_names[launch->kernel->id], operand_list(w, launch, 0, first));
    listing_line(l, "        %s, %s);", array_literal(w, "gpuc_cell *", &cells),
                 array_literal(w, "gpuc_value", &values));
}

// A call of gpuc_append being put together.
typedef struct {
    Text format;
    Text arguments;
} Appending;

static void finish_append(CWriter *w, Appending *a)
{
    if (a->format.count > 0)
        listing_line(&w->listing, "gpuc_append(host, %s%s);",
                     c_string(w->listing.arena, text_string(&a->format)),
                     text_string(&a->arguments));
    *a = (Appending){0};
}

static void append_byte(Arena *arena, Text *format, char byte)
{
    if (byte == '{' || byte == '\0')
        text_printf(arena, format, byte ? "{{" : "{nul}");
    else
        text_append(arena, format, &byte, 1);
}

// Only a name is sure to have exactly its value's type, as a variable argument must.
static void append_hole(CWriter *w, Appending *a, const IrFormatPiece *piece, const IrValue *value)
{
    Listing *l = &w->listing;
    text_printf(l->arena, &a->format, "{%s", scalar_name(value->type));
    if (piece->width > 0 || piece->precision >= 0)
        text_printf(l->arena, &a->format, ":%.0d", piece->width);
    if (piece->precision >= 0)
        text_printf(l->arena, &a->format, ".%d", piece->precision);
    text_printf(l->arena, &a->format, "}");
    bool is_named = !value->is_constant && !l->uses[value->id].is_nested;
    if (is_named || scalar_is_float(value->type) || scalar_bits(value->type) < 64)
        text_printf(l->arena, &a->arguments, ", %s", listing_value(l, value));
    else
        text_printf(l->arena, &a->arguments, ", (%s)%s", c_type(value->type),
                    listing_operand(l, value));
}

static void write_append(CWriter *w, const IrInst *inst)
{
    Appending a = {0};
    size_t holes = 0;
    for (size_t k = 0; k < inst->format->count; k++) {
        const IrFormatPiece *piece = &inst->format->items[k];
        for (size_t at = 0; at <= piece->length; at++) {
            if (a.format.count >= MAX_FORMAT_BYTES)
                finish_append(w, &a);
            if (at < piece->length)
                append_byte(w->listing.arena, &a.format, piece->text[at]);
        }
        if (piece->has_hole)
            append_hole(w, &a, piece, ir_operand(inst, holes++));
    }
    finish_append(w, &a);
}

static void write_input(CWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    const char *sizes = names_claim(&l->names, "sizes");
    listing_line(l, "int64_t %s[GPUC_MAX_AXES];", sizes);
    listing_line(l, "gpuc_main_input(host, %" PRIu32 ", %s, %s);", inst->argument,
                 all_operands(w, inst), sizes);
    for (size_t k = 0; k < inst->results.count; k++) {
        if (l->uses[inst->results.items[k]->id].uses > 0)
            listing_define(l, inst->results.items[k], c_printf(w, "%s[%zu]", sizes, k));
    }
}

static void write_frame(CWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    listing_line(l, "gpuc_show_frame(host, %s, %s, (gpuc_canvas){NULL, %s, .mapped = %s});",
                 c_place(w, inst->span), listing_value(l, ir_operand(inst, IR_CANVAS_BUFFER)),
                 operand_list(w, inst, IR_CANVAS_WIDTH, IR_CANVAS_CHANNELS + 1),
                 inst->canvas.mapped ? "true" : "false");
}

static void write_computation(CWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    if (inst->checks & ~inst->waived) {
        listing_line(l, "if (%s == 0)", listing_operand(l, ir_operand(inst, 1)));
        listing_line(l, "    gpuc_bad_divisor(host, %s, %s);", c_place(w, inst->span),
                     inst->op == IR_DIV ? "GPUC_SITE_DIVISION" : "GPUC_SITE_REMAINDER");
    }
    listing_define(l, ir_result(inst), c_expression(l, inst).text);
}

static void write_statement(Listing *l, const IrInst *inst)
{
    CWriter *w = c_writer_of(l);
    switch (inst->op) {
    case IR_STORAGE:
        listing_line(l, "gpuc_cell *const %s = &scope_cells[%zu];",
                     listing_name(l, ir_result(inst)), w->cell_count++);
        break;
    case IR_LOAD:
    case IR_STORE:
        write_access(w, inst);
        break;
    case IR_ALLOCATE:
    case IR_RESIZE:
    case IR_COPY:
    case IR_UPLOAD:
    case IR_READBACK:
        listing_line(l, "gpuc_%s(host, %s, %s);", ir_op_name(inst->op), c_place(w, inst->span),
                     all_operands(w, inst));
        break;
    case IR_FREE:
    case IR_SWAP:
        listing_line(l, "gpuc_%s(%s);", ir_op_name(inst->op), all_operands(w, inst));
        break;
    case IR_CALL:
        write_call(w, inst);
        break;
    case IR_LAUNCH:
        write_launch(w, inst);
        break;
    case IR_APPEND:
        write_append(w, inst);
        break;
    case IR_PRINT:
        listing_line(l, "gpuc_print%s(host);", inst->to_stderr ? "_error" : "");
        break;
    case IR_FAULT:
        listing_line(l, "gpuc_fault(host, %s, \"%s\");", c_place(w, inst->span),
                     diag_code_text(inst->fault));
        break;
    case IR_FRAME_SHOW:
        write_frame(w, inst);
        break;
    case IR_COUNT:
        listing_line(l, "gpuc_counter_add(gpuc_host_device(host), %s, %s);",
                     c_counter(inst->counter), all_operands(w, inst));
        break;
    case IR_RESET_COUNTERS:
        listing_line(l, "gpuc_counters_reset(gpuc_host_device(host));");
        break;
    case IR_ARGUMENT:
        for (size_t k = 0; k < inst->results.count; k++)
            listing_define(l, inst->results.items[k], c_main_value(w, inst, k));
        break;
    case IR_INPUT:
        write_input(w, inst);
        break;
    case IR_OUTPUT:
        listing_line(l, "gpuc_main_output(host, %s, %" PRIu32 ", %s, (int64_t[]){%s});",
                     c_place(w, inst->span), inst->argument, operand_list(w, inst, 0, 1),
                     operand_list(w, inst, 1, inst->operands.count));
        break;
    default:
        write_computation(w, inst);
    }
}

const Dialect C_DIALECT = {
    .declare = declare,
    .constant = c_constant,
    .may_nest = c_may_nest,
    .expression = c_expression,
    .statement = write_statement,
    .home = home,
    .forever = "for (;;)",
};

// ---- Functions ---------------------------------------------------------------------------------

// `results` receives the names of the pointers, or is null for a prototype without names.
static const char *signature(CWriter *w, const IrFunc *func, const char **results)
{
    Listing *l = &w->listing;
    const IrValues *given = &func->body->parameters, *yielded = &func->body->last->operands;
    Text list = {0};
    c_list_add(l->arena, &list, "gpuc_host *%s", results ? "host" : "");
    if (w->recursive)
        c_list_add(l->arena, &list, "int%s", results ? " depth" : "");
    for (size_t k = 0; k < given->count; k++) {
        const IrValue *value = given->items[k];
        c_list_add(l->arena, &list, "%s%s%s", value->array ? "gpuc_cell *" : c_type(value->type),
                   value->array || !results ? "" : " ", results ? listing_name(l, value) : "");
    }
    for (size_t k = 0; yielded->count > 1 && k < yielded->count; k++) {
        if (results)
            results[k] = names_claim(&l->names, "result");
        c_list_add(l->arena, &list, "%s *%s", c_type(yielded->items[k]->type),
                   results ? results[k] : "");
    }
    return c_printf(w, "static %s %s(%s)",
                    yielded->count == 1 ? c_type(yielded->items[0]->type) : "void",
                    w->func_names[func->id], text_string(&list));
}

void c_declare_function(CWriter *w, const IrFunc *func)
{
    listing_line(&w->listing, "%s;", signature(w, func, NULL));
}

// A loop's result is its carried value.
static bool enter_own_scope(CWriter *w, const IrFunc *func)
{
    VEC(const char *) cells = {0};
    size_t strings = 0;
    IR_FOR_EACH (inst, func->body) {
        if (inst->op == IR_STORAGE)
            vec_push(w->listing.arena, &cells,
                     c_cell(w, ir_result(inst)->array, ir_result(inst)->name));
        for (size_t k = 0; k < inst->results.count; k++)
            strings += holds_string(inst->results.items[k]);
    }
    w->cell_count = w->string_count = 0;
    return c_enter_scope(w, cells.items, cells.count, strings);
}

static void write_results(CWriter *w, const IrInst *yield, const char **results, bool has_scope)
{
    Listing *l = &w->listing;
    size_t count = yield->operands.count;
    for (size_t k = 0; count > 1 && k < count; k++)
        listing_line(l, "*%s = %s;", results[k], listing_value(l, ir_operand(yield, k)));
    const char *result = count == 1 ? listing_value(l, ir_operand(yield, 0)) : NULL;
    if (result && has_scope && l->uses[ir_operand(yield, 0)->id].is_nested) {
        const char *name = names_claim(&l->names, "result");
        listing_line(l, "%s = %s;", declare(l, ir_operand(yield, 0), name, false), result);
        result = name;
    }
    if (has_scope)
        listing_line(l, "gpuc_leave(host);");
    if (result)
        listing_line(l, "return %s;", result);
}

void c_write_function(CWriter *w, const IrFunc *func)
{
    Listing *l = &w->listing;
    listing_begin(l, func->body, &w->globals);
    const char **results = arena_array(l->arena, const char *, func->body->last->operands.count);
    listing_blank(l);
    listing_line(l, "%s", signature(w, func, results));
    listing_open(l, "%s", "");
    bool has_scope = enter_own_scope(w, func);
    listing_region(l, func->body);
    write_results(w, func->body->last, results, has_scope);
    listing_close(l, "");
}
