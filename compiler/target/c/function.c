// Host functions and their statements. A function returns a single result, and gives several
// through pointers. Its strings live in `scope_strings`, where the runtime finds them.
#include <inttypes.h>
#include <stdlib.h>

#include "target/c/writer.h"

#define X(name, text, type) "GPUC_FRAME_" #name,
static const char *const FRAME_ENUMERATORS[] = {GPUC_FRAME_FIELDS(X)};
#undef X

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

// A string that no variable holds could be reclaimed while it is still an argument.
static bool may_nest(const IrInst *inst)
{
    return ir_result(inst)->type != SCALAR_STRING;
}

static const char *home(Listing *l, const IrValue *value)
{
    CWriter *w = (CWriter *)l;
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
        text_add_item(l->arena, &fields, ".cells = scope_cells, .cell_count = %zu", cell_count);
    }
    if (string_count > 0) {
        listing_line(l, "gpuc_string scope_strings[%zu] = {0};", string_count);
        text_add_item(l->arena, &fields, ".strings = scope_strings, .string_count = %zu",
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

static Phrase call_function(CWriter *w, const IrInst *call)
{
    Listing *l = &w->listing;
    Text arguments = {0};
    text_add_item(l->arena, &arguments, "host");
    if (w->recursive)
        text_add_item(l->arena, &arguments, "gpuc_deeper(host, %s, %s, depth)",
                      c_place(w, call->span), c_string(l->arena, call->callee->name));
    if (call->operands.count > 0)
        text_add_item(l->arena, &arguments, "%s", listing_arguments(l, call));
    for (size_t k = 0; call->results.count > 1 && k < call->results.count; k++) {
        listing_declare(l, call->results.items[k], NULL);
        text_add_item(l->arena, &arguments, "&%s", listing_name(l, call->results.items[k]));
    }
    return phrase_simple(l, "%s(%s)", w->func_names[call->callee->id], text_string(&arguments));
}

static const char *array_literal(CWriter *w, const char *type, const Text *items)
{
    return items->count > 0 ? c_printf(w, "(%s[]){%s}", type, text_string(items)) : "NULL";
}

static Phrase dispatch(CWriter *w, const IrInst *launch)
{
    Listing *l = &w->listing;
    size_t first = ir_launch_arguments(launch);
    Text cells = {0}, values = {0};
    for (size_t k = first; k < launch->operands.count; k++) {
        const IrValue *value = ir_operand(launch, k);
        if (value->array)
            text_add_item(l->arena, &cells, "%s", listing_value(l, value));
        else
            text_add_item(l->arena, &values, "{.%s = %s}", c_value_member(value->type),
                          listing_value(l, value));
    }
    bool has_futures = ir_passes_futures(launch) || ir_defers_totals(launch);
    listing_line(l, "gpuc_dispatch%s(host, %s, %s, (int64_t[]){%s},", has_futures ? "_futures" : "",
                 c_place(w, launch->span), w->kernel_names[launch->kernel->id],
                 listing_values(l, &launch->operands, 0, first));
    return phrase_simple(l, "        %s, %s%s%s)", array_literal(w, "gpuc_cell *", &cells),
                         array_literal(w, "gpuc_value", &values), has_futures ? ", " : "",
                         has_futures ? c_forwarding(w, launch) : "");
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
    FormatSpec spec = piece->spec;
    if (spec.width > 0 || spec.precision >= 0)
        text_printf(l->arena, &a->format, ":%s%.0d", spec.has_zeros ? "0" : "", spec.width);
    if (spec.precision >= 0)
        text_printf(l->arena, &a->format, ".%d%s", spec.precision, spec.has_exponent ? "e" : "");
    text_printf(l->arena, &a->format, "}");
    bool is_named = !value->is_constant && !l->uses[value->id].is_nested;
    if (is_named || scalar_is_float(value->type) || scalar_bits(value->type) < 64)
        text_printf(l->arena, &a->arguments, ", %s", listing_value(l, value));
    else
        text_printf(l->arena, &a->arguments, ", (%s)%s", c_type(value->type),
                    listing_operand(l, value));
}

static Phrase append(CWriter *w, const IrInst *inst)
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
    return WRITTEN;
}

static Phrase main_values(CWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    for (size_t k = 0; k < inst->results.count; k++) {
        const IrValue *result = inst->results.items[k];
        if (result->type == SCALAR_STRING)
            return phrase_simple(l, "gpuc_main_text(host, %u)", inst->argument);
        listing_define(l, result,
                       c_printf(w, "(%s)gpuc_main_value(host, %u, %zu).%s", c_type(result->type),
                                inst->argument, k, c_value_member(result->type)));
    }
    return WRITTEN;
}

static Phrase save_array(CWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    size_t count = inst->operands.count;
    return phrase_simple(
        l, "gpuc_save(host, %s, %s, %zu, (int64_t[]){%s}, %s)", c_place(w, inst->span),
        listing_values(l, &inst->operands, 0, IR_SAVE_SIZES), count - IR_SAVE_SIZES,
        listing_values(l, &inst->operands, IR_SAVE_SIZES, count),
        c_string(l->arena, inst->field_names));
}

static Phrase main_input(CWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    const char *sizes = names_claim(&l->names, "sizes");
    listing_line(l, "int64_t %s[GPUC_MAX_AXES];", sizes);
    listing_line(l, "gpuc_main_input(host, %u, %s, %s);", inst->argument,
                 listing_arguments(l, inst), sizes);
    for (size_t k = 0; k < inst->results.count; k++) {
        if (l->uses[inst->results.items[k]->id].uses > 0)
            listing_define(l, inst->results.items[k], c_printf(w, "%s[%zu]", sizes, k));
    }
    return WRITTEN;
}

static Phrase first_mark(Listing *l, const IrInst *inst)
{
    const char *cells = listing_values(l, &inst->operands, 0, 2);
    size_t count = inst->operands.count;
    if (count == 2)
        return phrase_simple(l, "gpuc_first_mark(%s, NULL, 0)", cells);
    return phrase_simple(l, "gpuc_first_mark(%s, (int64_t[]){%s}, %zu)", cells,
                         listing_values(l, &inst->operands, 2, count), count - 2);
}

static Phrase instruction(Listing *l, const IrInst *inst)
{
    CWriter *w = (CWriter *)l;
    switch (inst->op) {
        ARITH_OPS(IR_CASE)
        return c_arithmetic(w, inst);
    case IR_FMA:
        return phrase_call(l, inst, ir_result(inst)->type == SCALAR_F32 ? "fmaf" : "fma");
    case IR_CAST:
        return c_cast(l, inst);
    case IR_BITCAST:
        return c_bitcast(l, inst);
    case IR_SELECT:
        return c_narrowed(l, ir_result(inst)->type, phrase_choice(l, inst));
    case IR_STORAGE:
        listing_line(l, "gpuc_cell *const %s = &scope_cells[%zu];",
                     listing_name(l, ir_result(inst)), w->cell_count++);
        return WRITTEN;
    case IR_LOAD:
    case IR_STORE:
        return c_access(w, inst);
    case IR_ALLOCATE:
    case IR_RESIZE:
    case IR_COPY:
    case IR_UPLOAD:
    case IR_READBACK:
    case IR_TRACK:
    case IR_RESTORE:
        return phrase_simple(l, "gpuc_%s%s(host, %s, %s)", ir_op_name(inst->op),
                             inst->facts & FACT_IS_OVERWRITTEN ? "_overwritten" : "",
                             c_place(w, inst->span), listing_arguments(l, inst));
    case IR_FREE:
    case IR_SWAP:
    case IR_UNTRACK:
        return phrase_simple(l, "gpuc_%s(%s)", ir_op_name(inst->op), listing_arguments(l, inst));
    case IR_FIRST_MARK:
        return first_mark(l, inst);
    case IR_CALL:
        return call_function(w, inst);
    case IR_LAUNCH:
        return dispatch(w, inst);
        IR_FUTURE_OPS(IR_CASE)
        return c_future(w, inst);
    case IR_ARGUMENT_GIVEN:
        return phrase_simple(l, "gpuc_main_has(host, %u)", inst->argument);
    case IR_ARGUMENT:
        return main_values(w, inst);
    case IR_INPUT:
        return main_input(w, inst);
    case IR_OUTPUT:
        return phrase_simple(l, "gpuc_main_output(host, %s, %u, %s, (int64_t[]){%s})",
                             c_place(w, inst->span), inst->argument, listing_value_at(l, inst, 0),
                             listing_values(l, &inst->operands, 1, inst->operands.count));
    case IR_SAVE:
        return save_array(w, inst);
    case IR_APPEND:
        return append(w, inst);
    case IR_TAKE_TEXT:
        return phrase_simple(l, "gpuc_take_text(host)");
    case IR_PRINT:
        return phrase_simple(l, "gpuc_print%s(host)", inst->to_stderr ? "_error" : "");
    case IR_FAULT:
        return phrase_simple(l, "gpuc_fault(host, %s, \"%s\")", c_place(w, inst->span),
                             diag_code_text(inst->fault));
    case IR_STRING_LENGTH:
        return phrase_simple(l, "gpuc_string_length(host, %s)", listing_arguments(l, inst));
    case IR_FRAME_BEGIN:
        return phrase_simple(l, "gpuc_begin_frames(host, %s, %s)", c_place(w, inst->span),
                             listing_arguments(l, inst));
    case IR_FRAME_END:
        return phrase_simple(l, "gpuc_end_frames(host)");
    case IR_FRAME_NEXT:
        return phrase_simple(l, "gpuc_next_frame(host, %s)", c_place(w, inst->span));
    case IR_FRAME_INPUT:
        return phrase_simple(l, "(%s)gpuc_frame_input(host, %s).%s", c_type(ir_result(inst)->type),
                             FRAME_ENUMERATORS[inst->frame_field],
                             c_value_member(ir_result(inst)->type));
    case IR_FRAME_SHOW:
        return phrase_simple(
            l, "gpuc_show_frame(host, %s, %s, (gpuc_canvas){NULL, %s, .mapped = %s})",
            c_place(w, inst->span), listing_value_at(l, inst, IR_CANVAS_BUFFER),
            listing_values(l, &inst->operands, IR_CANVAS_WIDTH, IR_CANVAS_CHANNELS + 1),
            phrase_bool(inst->canvas.mapped));
    case IR_COUNTER:
        return phrase_simple(l, "gpuc_counter_get(gpuc_host_device(host), %s)",
                             c_enumerator(l->arena, "COUNTER_", PHRASE_COUNTERS[inst->counter]));
    case IR_COUNT:
        return phrase_simple(l, "gpuc_counter_add(gpuc_host_device(host), %s, %s)",
                             c_enumerator(l->arena, "COUNTER_", PHRASE_COUNTERS[inst->counter]),
                             listing_arguments(l, inst));
    case IR_RESET_COUNTERS:
        return phrase_simple(l, "gpuc_counters_reset(gpuc_host_device(host))");
    case IR_GPU_AVAILABLE:
        return phrase_simple(l, "(gpuc_device_open(gpuc_host_device(host), NULL) == GPUC_OK)");
        NOT_SPELT_ON_HOST
        break;
    }
    abort();
}

const Dialect C_DIALECT = {
    .declare = declare,
    .constant = c_constant,
    .instruction = instruction,
    .may_nest = may_nest,
    .home = home,
    .forever = "for (;;)",
    .assumes_loops_end = true,
};

// ---- Functions ---------------------------------------------------------------------------------

// `results` receives the names of the pointers, or is null for a prototype without names.
static const char *signature(CWriter *w, const IrFunc *func, const char **results)
{
    Listing *l = &w->listing;
    const IrValues *given = &func->body->parameters, *yielded = &func->body->last->operands;
    Text list = {0};
    text_add_item(l->arena, &list, "gpuc_host *%s", results ? "host" : "");
    if (w->recursive)
        text_add_item(l->arena, &list, "int%s", results ? " depth" : "");
    for (size_t k = 0; k < given->count; k++) {
        const IrValue *value = given->items[k];
        text_add_item(l->arena, &list, "%s%s%s", value->array ? "gpuc_cell *" : c_type(value->type),
                      value->array || !results ? "" : " ", results ? listing_name(l, value) : "");
    }
    for (size_t k = 0; yielded->count > 1 && k < yielded->count; k++) {
        if (results)
            results[k] = names_claim(&l->names, "result");
        text_add_item(l->arena, &list, "%s *%s", c_type(yielded->items[k]->type),
                      results ? results[k] : "");
    }
    return c_printf(w, "static %s %s(%s)",
                    yielded->count == 1 ? c_type(yielded->items[0]->type) : "void",
                    w->func_names[func->id], text_string(&list));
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
        listing_line(l, "*%s = %s;", results[k], listing_value_at(l, yield, k));
    const char *result = count == 1 ? listing_value_at(l, yield, 0) : NULL;
    if (result && has_scope && l->uses[ir_operand(yield, 0)->id].is_nested)
        result = listing_keep(l, ir_operand(yield, 0), "result", result);
    if (has_scope)
        listing_line(l, "gpuc_leave(host);");
    if (result)
        listing_line(l, "return %s;", result);
}

static void write_function(CWriter *w, const IrFunc *func)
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

void c_write_functions(CWriter *w)
{
    if (w->recursive)
        listing_blank(&w->listing);
    for (size_t k = 0; w->recursive && k < w->funcs.count; k++)
        listing_line(&w->listing, "%s;", signature(w, w->funcs.items[k], NULL));
    for (size_t k = 0; k < w->funcs.count; k++)
        write_function(w, w->funcs.items[k]);
}
