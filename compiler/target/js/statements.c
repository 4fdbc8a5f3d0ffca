// Spells the host instructions that have effects. `rt` is the Runtime of runtime/web/runtime.js.
#include <string.h>

#include "target/js/writer.h"
#include "target/wgsl/webgpu.h"

static const char *operand_list(Listing *l, const IrInst *inst, size_t first, size_t end)
{
    Text list = {0};
    for (size_t k = first; k < end; k++)
        text_printf(l->arena, &list, "%s%s", k > first ? ", " : "",
                    listing_value(l, ir_operand(inst, k)));
    return text_string(&list);
}

// ---- Arrays ------------------------------------------------------------------------------------

// Nothing if the fields follow one another.
static const char *buffer_layout(Arena *arena, const IrArrayType *type)
{
    gpuc_element element = emit_element(arena, type);
    gpuc_element stored = webgpu_element(arena, &element);
    if (stored.stride == stored.field_count * sizeof(uint32_t))
        return "";
    Text offsets = {0};
    for (uint32_t k = 0; k < stored.field_count; k++)
        text_printf(arena, &offsets, "%s%zu", k > 0 ? ", " : "",
                    stored.fields[k].offset / sizeof(uint32_t));
    return arena_printf(arena, ", { stride: %zu, offsets: [%s] }", stored.stride / sizeof(uint32_t),
                        text_string(&offsets));
}

void js_declare_storage(JsWriter *w, const IrValue *handle)
{
    Listing *l = &w->listing;
    const IrArrayType *type = handle->array;
    Text types = {0};
    for (uint32_t k = 0; k < type->field_count; k++)
        text_printf(l->arena, &types, "%s\"%s\"", k > 0 ? ", " : "",
                    scalar_name(type->fields[k].type));
    if (type->space == SPACE_HOST) {
        listing_define(l, handle, arena_printf(l->arena, "new HostArray(%s)", text_string(&types)));
        return;
    }
    listing_define(l, handle,
                   arena_printf(l->arena, "new DeviceArray(rt, %s, [%s]%s)",
                                js_quote(l->arena, handle->name), text_string(&types),
                                buffer_layout(l->arena, type)));
}

static const char *axis_index(JsWriter *w, const IrInst *access, uint32_t axis)
{
    Listing *l = &w->listing;
    const IrValue *index = ir_access_index(access, axis);
    if (!((access->checks & ~access->waived) >> axis & 1))
        return js_number(l, index);
    return arena_printf(l->arena, "checkIndex(%s, %s, %s, %s%s)", listing_value(l, index),
                        listing_value(l, ir_access_size(access, axis)),
                        js_quote(l->arena, ir_access_array(access)->name), js_place(w, access),
                        access->access.axes > 1 ? arena_printf(l->arena, ", %u", axis) : "");
}

static const char *flat_index(JsWriter *w, const IrInst *access)
{
    Listing *l = &w->listing;
    const char *flat = axis_index(w, access, 0);
    for (uint32_t axis = 1; axis < access->access.axes; axis++)
        flat =
            arena_printf(l->arena, axis > 1 ? "(%s) * %s + %s" : "%s * %s + %s", flat,
                         js_number(l, ir_access_size(access, axis)), axis_index(w, access, axis));
    return flat;
}

// The field at `position` among those that `access` covers.
static const char *field_at(Listing *l, const IrInst *access, const char *index, size_t position)
{
    const IrValue *handle = ir_access_array(access);
    if (handle->array->field_count == 1)
        return arena_printf(l->arena, "%s.data[%s]", listing_name(l, handle), index);
    return arena_printf(l->arena, "%s.fields[%zu][%s]", listing_name(l, handle),
                        access->access.first_field + position, index);
}

static const char *load_field(Listing *l, const IrInst *load, const char *index, size_t position)
{
    const char *field = field_at(l, load, index, position);
    bool is_bool = load->results.items[position]->type == SCALAR_BOOL;
    return is_bool ? arena_printf(l->arena, "Boolean(%s)", field) : field;
}

const char *js_load(JsWriter *w, const IrInst *load)
{
    return load_field(&w->listing, load, flat_index(w, load), 0);
}

static void write_access(JsWriter *w, const IrInst *access)
{
    Listing *l = &w->listing;
    size_t first = ir_access_values(access), values = access->operands.count - first;
    const char *index = flat_index(w, access);
    if (values + access->results.count != 1 && strchr(index, '(')) {
        const char *name = names_claim(&l->names, "at");
        listing_line(l, "const %s = %s;", name, index);
        index = name;
    }
    for (size_t k = 0; k < values; k++)
        listing_line(l, "%s = %s;", field_at(l, access, index, k),
                     listing_value(l, ir_operand(access, first + k)));
    for (size_t k = 0; k < access->results.count; k++)
        listing_define(l, access->results.items[k], load_field(l, access, index, k));
}

// A method of the first operand, which takes the others and, if it can fail, the place.
static void write_method(JsWriter *w, const IrInst *inst, const char *method, bool can_fail)
{
    Listing *l = &w->listing;
    listing_line(l, "%s.%s(%s%s%s);", listing_name(l, ir_operand(inst, 0)), method,
                 operand_list(l, inst, 1, inst->operands.count), can_fail ? ", " : "",
                 can_fail ? js_place(w, inst) : "");
}

static void write_readback(JsWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    listing_line(l, "await %s.readBack(%s, %s, %s);", listing_name(l, ir_operand(inst, 1)),
                 listing_name(l, ir_operand(inst, 0)), operand_list(l, inst, 2, 4),
                 js_place(w, inst));
}

// ---- Text --------------------------------------------------------------------------------------

static const char *hole_text(Listing *l, const IrFormatPiece *piece, const IrValue *value)
{
    const char *text = listing_value(l, value);
    if (scalar_is_float(value->type))
        text = arena_printf(l->arena, "decimal(%s, \"%s\"%s)", text, scalar_name(value->type),
                            piece->precision >= 0 ? arena_printf(l->arena, ", %d", piece->precision)
                                                  : "");
    return piece->width > 0 ? arena_printf(l->arena, "pad(%s, %d)", text, piece->width) : text;
}

static const char *take_pending(JsWriter *w)
{
    const char *literal = arena_printf(w->listing.arena, "`%s`", text_string(&w->pending));
    w->pending = (Text){0};
    return literal;
}

static bool takes_text(const Listing *l, const IrInst *inst)
{
    while (inst->results.count == 1 && l->uses[ir_result(inst)->id].is_nested)
        inst = inst->next;
    return inst->op == IR_APPEND || inst->op == IR_PRINT || inst->op == IR_TAKE_TEXT ||
           inst->op == IR_FAULT;
}

// Text that the next statement takes becomes part of that one's literal.
static void write_append(JsWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    size_t holes = 0;
    for (size_t k = 0; k < inst->format->count; k++) {
        const IrFormatPiece *piece = &inst->format->items[k];
        js_append_template(l->arena, &w->pending, piece->text, piece->length, false);
        if (piece->has_hole)
            text_printf(l->arena, &w->pending, "${%s}",
                        hole_text(l, piece, ir_operand(inst, holes++)));
    }
    if (!takes_text(l, inst->next))
        listing_line(l, "rt.append(%s);", take_pending(w));
}

// ---- Calls and launches ------------------------------------------------------------------------

// Gives the results of `inst` their values, which come as a list if `is_list`.
static void define_results(Listing *l, const IrInst *inst, const char *text, bool is_list)
{
    Text names = {0};
    for (size_t k = 0; k < inst->results.count; k++)
        text_printf(l->arena, &names, "%s%s", k > 0 ? ", " : "",
                    listing_name(l, inst->results.items[k]));
    if (names.count == 0)
        listing_line(l, "%s;", text);
    else
        listing_line(l, is_list ? "const [%s] = %s;" : "const %s = %s;", text_string(&names), text);
}

static void write_call(JsWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    const JsFunction *callee = &w->functions[inst->callee->id];
    const char *call = arena_printf(l->arena, "%s(%s)", callee->name,
                                    operand_list(l, inst, 0, inst->operands.count));
    if (map_get(&w->recursive_calls, &inst, sizeof inst))
        call = arena_printf(l->arena, "rt.recurse(%s, %s, () => %s)",
                            js_quote(l->arena, inst->callee->name), js_place(w, inst), call);
    if (callee->is_async)
        call = arena_printf(l->arena, "await %s", call);
    define_results(l, inst, call, inst->results.count > 1);
}

static void write_argument(JsWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    const char *name = js_quote(l->arena, w->signature->arguments[inst->argument].name);
    const char *call;
    if (inst->op == IR_ARGUMENT_GIVEN)
        call = arena_printf(l->arena, "has(%s)", name);
    else if (inst->op == IR_ARGUMENT)
        call = arena_printf(l->arena, "values(%s)", name);
    else if (inst->op == IR_INPUT)
        call = arena_printf(l->arena, "input(%s, %s)", name, listing_name(l, ir_operand(inst, 0)));
    else
        call = arena_printf(l->arena, "output(%s, %s, [%s])", name,
                            listing_name(l, ir_operand(inst, 0)),
                            operand_list(l, inst, 1, inst->operands.count));
    define_results(l, inst, arena_printf(l->arena, "rt.arguments.%s", call),
                   inst->op != IR_ARGUMENT_GIVEN);
}

static void write_launch(JsWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    size_t arguments = ir_launch_arguments(inst);
    listing_line(l, "await rt.launch(%s, [%s], [%s], %s);", js_quote(l->arena, inst->kernel->name),
                 operand_list(l, inst, 0, arguments),
                 operand_list(l, inst, arguments, inst->operands.count), js_place(w, inst));
}

const char *js_counter_name(gpuc_counter counter)
{
    static const char *const NAMES[] = {
        [GPUC_COUNTER_UPLOADS] = "uploads",     [GPUC_COUNTER_LAUNCHES] = "launches",
        [GPUC_COUNTER_READBACKS] = "readbacks", [GPUC_COUNTER_FENCES] = "fences",
        [GPUC_COUNTER_RELEASES] = "releases",
    };
    return NAMES[counter];
}

static void write_runtime_call(JsWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    switch (inst->op) {
    case IR_PRINT:
        listing_line(l, "rt.%s(%s);", inst->to_stderr ? "printError" : "print", take_pending(w));
        break;
    case IR_TAKE_TEXT:
        listing_define(l, ir_result(inst), arena_printf(l->arena, "rt.text(%s)", take_pending(w)));
        break;
    case IR_FAULT:
        listing_line(l, "throw fault(\"%s\", rt.text(%s), %s);", diag_code_text(inst->fault),
                     take_pending(w), js_place(w, inst));
        break;
    case IR_COUNT:
        listing_line(l, "rt.counters.%s += Number(%s);", js_counter_name(inst->counter),
                     listing_value(l, ir_operand(inst, 0)));
        break;
    case IR_RESET_COUNTERS:
        listing_line(l, "rt.resetCounters();");
        break;
    case IR_FRAME_SHOW:
        listing_line(l, "await rt.frames.show(%s, %s, %s);",
                     operand_list(l, inst, 0, inst->operands.count),
                     inst->canvas.mapped ? "true" : "false", js_place(w, inst));
        break;
    default:
        if (inst->results.count == 1)
            listing_define(l, ir_result(inst), js_expression(l, inst).text);
        else
            w->untranslated = inst;
    }
}

void js_statement(Listing *l, const IrInst *inst)
{
    JsWriter *w = (JsWriter *)l;
    switch (inst->op) {
    case IR_STORAGE:
        if (!inst->parent->owner)
            js_declare_storage(w, ir_result(inst));
        break;
    case IR_LOAD:
    case IR_STORE:
        write_access(w, inst);
        break;
    case IR_ALLOCATE:
    case IR_RESIZE:
    case IR_COPY:
    case IR_UPLOAD:
        write_method(w, inst, ir_op_name(inst->op), true);
        break;
    case IR_SWAP:
    case IR_FREE:
        write_method(w, inst, ir_op_name(inst->op), false);
        break;
    case IR_READBACK:
        write_readback(w, inst);
        break;
    case IR_APPEND:
        write_append(w, inst);
        break;
    case IR_CALL:
        write_call(w, inst);
        break;
    case IR_ARGUMENT_GIVEN:
    case IR_ARGUMENT:
    case IR_INPUT:
    case IR_OUTPUT:
        write_argument(w, inst);
        break;
    case IR_LAUNCH:
        write_launch(w, inst);
        break;
    default:
        write_runtime_call(w, inst);
    }
}
