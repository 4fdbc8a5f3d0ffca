// Spells the host's instructions. `rt` is the Runtime of runtime/web/runtime.js.
#include <stdlib.h>
#include <string.h>

#include "target/js/writer.h"
#include "target/wgsl/wgsl.h"

// ---- Arrays ------------------------------------------------------------------------------------

// Nothing if the fields follow one another.
static const char *buffer_layout(Arena *arena, const IrArrayType *type)
{
    gpuc_element stored = webgpu_element_of(arena, type);
    if (stored.stride == stored.field_count * sizeof(uint32_t))
        return "";
    Text offsets = {0};
    for (uint32_t k = 0; k < stored.field_count; k++)
        text_add_item(arena, &offsets, "%zu", stored.fields[k].offset / sizeof(uint32_t));
    return arena_printf(arena, ", { stride: %zu, offsets: [%s] }", stored.stride / sizeof(uint32_t),
                        text_string(&offsets));
}

void js_declare_storage(JsWriter *w, const IrValue *handle)
{
    Listing *l = &w->listing;
    const IrArrayType *type = handle->array;
    Text types = {0};
    for (uint32_t k = 0; k < type->field_count; k++)
        text_add_item(l->arena, &types, "\"%s\"", scalar_name(type->fields[k].type));
    if (type->space == SPACE_HOST)
        listing_define(l, handle, arena_printf(l->arena, "new HostArray(%s)", text_string(&types)));
    else
        listing_define(l, handle,
                       arena_printf(l->arena, "new DeviceArray(rt, %s, [%s]%s)",
                                    js_quote(l->arena, handle->name), text_string(&types),
                                    buffer_layout(l->arena, type)));
}

static const char *axis_index(JsWriter *w, const IrInst *access, uint32_t axis)
{
    Listing *l = &w->listing;
    const IrValue *index = ir_access_index(access, axis);
    if (!(ir_live_checks(access) >> axis & 1))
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

static const char *field(Listing *l, const IrInst *access, const char *index, size_t position,
                         const char *stored)
{
    const IrValue *handle = ir_access_array(access);
    const char *name = listing_name(l, handle);
    const char *place = handle->array->field_count == 1
                            ? arena_printf(l->arena, "%s.data[%s]", name, index)
                            : arena_printf(l->arena, "%s.fields[%zu][%s]", name,
                                           access->access.first_field + position, index);
    if (stored)
        return arena_printf(l->arena, "%s = %s", place, stored);
    bool is_bool = access->results.items[position]->type == SCALAR_BOOL;
    return is_bool ? arena_printf(l->arena, "Boolean(%s)", place) : place;
}

static Phrase access_fields(JsWriter *w, const IrInst *access)
{
    Listing *l = &w->listing;
    const char *index = flat_index(w, access);
    if (ir_access_field_count(access) != 1 && strchr(index, '('))
        index = listing_keep(l, ir_access_index(access, 0), "at", index);
    return listing_access(l, access, index, field);
}

// ---- Text --------------------------------------------------------------------------------------

static const char *hole_text(Listing *l, const IrFormatPiece *piece, const IrValue *value)
{
    const char *text = listing_value(l, value);
    FormatSpec spec = piece->spec;
    if (spec.has_exponent)
        text = arena_printf(l->arena, "scientific(%s, %d)", text, spec.precision);
    else if (scalar_is_float(value->type))
        text =
            arena_printf(l->arena, "decimal(%s, \"%s\"%s)", text, scalar_name(value->type),
                         spec.precision >= 0 ? arena_printf(l->arena, ", %d", spec.precision) : "");
    const char *padding = spec.has_zeros ? "padWithZeros" : "pad";
    return spec.width > 0 ? arena_printf(l->arena, "%s(%s, %d)", padding, text, spec.width) : text;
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
static Phrase append(JsWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    size_t holes = 0;
    for (size_t k = 0; k < inst->format->count; k++) {
        const IrFormatPiece *piece = &inst->format->items[k];
        js_append_escaped(l->arena, &w->pending, piece->text, piece->length, '`', false);
        if (piece->has_hole)
            text_printf(l->arena, &w->pending, "${%s}",
                        hole_text(l, piece, ir_operand(inst, holes++)));
    }
    return takes_text(l, inst->next) ? WRITTEN : phrase_simple(l, "rt.append(%s)", take_pending(w));
}

// ---- Calls -------------------------------------------------------------------------------------

// For an instruction whose results come as a list.
static Phrase unpack(Listing *l, const IrInst *inst, const char *list)
{
    if (inst->results.count == 0)
        return (Phrase){list, false};
    listing_line(l, "const [%s] = %s;", listing_values(l, &inst->results, 0, inst->results.count),
                 list);
    return WRITTEN;
}

static Phrase call(JsWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    const JsFunction *callee = &w->functions[inst->callee->id];
    Phrase phrase = phrase_call(l, inst, callee->name);
    if (map_get(&w->recursive_calls, &inst, sizeof inst))
        phrase =
            phrase_simple(l, "rt.recurse(%s, %s, () => %s)", js_quote(l->arena, inst->callee->name),
                          js_place(w, inst), phrase.text);
    if (callee->is_async)
        phrase = phrase_compound(l, "await %s", phrase.text);
    return inst->results.count == 1 ? phrase : unpack(l, inst, phrase.text);
}

static Phrase launch(JsWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    size_t first = ir_launch_arguments(inst);
    return phrase_compound(
        l, "await rt.launch(%s, [%s], [%s], %s)", js_quote(l->arena, inst->kernel->name),
        listing_values(l, &inst->operands, 0, first),
        listing_values(l, &inst->operands, first, inst->operands.count), js_place(w, inst));
}

static Phrase main_argument(JsWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    const char *name = js_quote(l->arena, w->signature->arguments[inst->argument].name);
    if (inst->op == IR_ARGUMENT_GIVEN)
        return phrase_simple(l, "rt.arguments.has(%s)", name);
    if (inst->op == IR_ARGUMENT)
        return unpack(l, inst, arena_printf(l->arena, "rt.arguments.values(%s)", name));
    const char *array = listing_value_at(l, inst, 0);
    if (inst->op == IR_INPUT)
        return unpack(l, inst, arena_printf(l->arena, "rt.arguments.input(%s, %s)", name, array));
    return phrase_simple(l, "rt.arguments.output(%s, %s, [%s])", name, array,
                         listing_values(l, &inst->operands, 1, inst->operands.count));
}

Phrase js_instruction(Listing *l, const IrInst *inst)
{
    JsWriter *w = (JsWriter *)l;
    const char *helper = js_word_helper(inst->op);
    if (helper)
        return phrase_call(l, inst, helper);
    switch (inst->op) {
        ARITH_OPS(IR_CASE)
        return js_arithmetic(w, inst);
    case IR_FMA:
        return js_library_call(w, inst);
    case IR_CAST:
        return js_cast(l, inst);
    case IR_BITCAST:
        return js_bitcast(l, inst);
    case IR_SELECT:
        return phrase_choice(l, inst);
    case IR_STORAGE:
        if (!inst->parent->owner)
            js_declare_storage(w, ir_result(inst));
        return WRITTEN;
    case IR_LOAD:
    case IR_STORE:
        return access_fields(w, inst);
    case IR_ALLOCATE:
    case IR_RESIZE:
    case IR_COPY:
    case IR_UPLOAD:
        return phrase_simple(l, "%s.%s(%s, %s)", listing_value_at(l, inst, 0), ir_op_name(inst->op),
                             listing_value_at(l, inst, 1), js_place(w, inst));
    case IR_SWAP:
    case IR_FREE:
        return phrase_simple(l, "%s.%s(%s)", listing_value_at(l, inst, 0), ir_op_name(inst->op),
                             listing_values(l, &inst->operands, 1, inst->operands.count));
    case IR_READBACK:
        return phrase_compound(l, "await %s.readBack(%s, %s, %s)", listing_value_at(l, inst, 1),
                               listing_value_at(l, inst, 0),
                               listing_values(l, &inst->operands, 2, 4), js_place(w, inst));
    case IR_TRACK:
    case IR_RESTORE:
        return phrase_compound(l, "await %s(%s, %s)", ir_op_name(inst->op),
                               listing_arguments(l, inst), js_place(w, inst));
    case IR_UNTRACK:
        return phrase_simple(l, "untrack(%s)", listing_arguments(l, inst));
    case IR_FIRST_MARK:
        return phrase_simple(l, "firstMark(%s)", listing_arguments(l, inst));
    case IR_CALL:
        return call(w, inst);
    case IR_LAUNCH:
        return launch(w, inst);
    case IR_ARGUMENT_GIVEN:
    case IR_ARGUMENT:
    case IR_INPUT:
    case IR_OUTPUT:
        return main_argument(w, inst);
    case IR_SAVE:
        return phrase_compound(
            l, "await rt.save(%s, [%s]%s)", listing_values(l, &inst->operands, 0, IR_SAVE_SIZES),
            listing_values(l, &inst->operands, IR_SAVE_SIZES, inst->operands.count),
            js_is_complex(inst->field_names) ? ", true" : "");
    case IR_APPEND:
        return append(w, inst);
    case IR_TAKE_TEXT:
        return phrase_simple(l, "rt.text(%s)", take_pending(w));
    case IR_PRINT:
        return phrase_simple(l, "rt.print%s(%s)", inst->to_stderr ? "Error" : "", take_pending(w));
    case IR_FAULT:
        return phrase_compound(l, "throw fault(\"%s\", rt.text(%s), %s)",
                               diag_code_text(inst->fault), take_pending(w), js_place(w, inst));
    case IR_STRING_LENGTH:
        return phrase_simple(l, "BigInt(characters(%s))", listing_arguments(l, inst));
    case IR_FRAME_BEGIN:
        return phrase_simple(l, "rt.frames.begin(%s)", js_place(w, inst));
    case IR_FRAME_END:
        return phrase_simple(l, "rt.frames.end()");
    case IR_FRAME_NEXT:
        return phrase_compound(l, "await rt.frames.next()");
    case IR_FRAME_INPUT:
        return phrase_simple(l, "rt.frames.inputs.%s", PHRASE_FRAME_FIELDS[inst->frame_field]);
    case IR_FRAME_SHOW:
        return phrase_compound(l, "await rt.frames.show(%s, %s, %s)", listing_arguments(l, inst),
                               phrase_bool(inst->canvas.mapped), js_place(w, inst));
    case IR_COUNTER:
        return phrase_simple(l, "BigInt(rt.counters.%s)", PHRASE_COUNTERS[inst->counter]);
    case IR_COUNT:
        return phrase_compound(l, "rt.counters.%s += Number(%s)", PHRASE_COUNTERS[inst->counter],
                               listing_arguments(l, inst));
    case IR_RESET_COUNTERS:
        return phrase_simple(l, "rt.resetCounters()");
    case IR_GPU_AVAILABLE:
        return phrase_compound(l, "await rt.hasDevice()");
        IR_FUTURE_OPS(IR_CASE)
        NOT_SPELT_ON_HOST
        break;
    }
    abort();
}
