// Declares arrays, and spells the accesses to them.
//
// An element with one field is that scalar, and any other is a vector or a flat struct.
// In WGSL the type says what is atomic, so an array with one atomic access has only such. A
// buffer whose accesses are wide is declared as its View.
#include <string.h>

#include "target/wgsl/wgsl.h"
#include "target/wgsl/writer.h"

enum {
    WORD_BYTES = 4,
    NUMBERS_PER_LINE = 8,  // of a table
    SHARED_ALIGNMENT = 16, // to which WebGPU rounds each variable when it counts shared memory
};

// ---- Declarations ------------------------------------------------------------------------------

static bool is_atomic_field(const WgslWriter *w, const IrValue *handle, size_t field)
{
    return w->arrays[handle->id].is_atomic && scalar_is_integer(handle->array->fields[field].type);
}

static const char *field_type(const WgslWriter *w, const IrValue *handle, size_t field)
{
    const char *type = wgsl_type(handle->array->fields[field].type);
    return is_atomic_field(w, handle, field) ? arena_printf(w->listing.arena, "atomic<%s>", type)
                                             : type;
}

// Only a buffer's fields have set places.
static WgslStruct declare_element(WgslWriter *w, const IrValue *handle, const char *name)
{
    Arena *arena = w->listing.arena;
    const IrArrayType *type = handle->array;
    gpuc_element layout = webgpu_element_of(arena, type);
    WgslMember *members = arena_array(arena, WgslMember, layout.field_count);
    for (uint32_t k = 0; k < layout.field_count; k++) {
        uint32_t end = k + 1 < layout.field_count ? layout.fields[k + 1].offset : layout.stride;
        uint32_t size = end - layout.fields[k].offset;
        members[k] = (WgslMember){
            type->field_names ? type->field_names[k] : arena_printf(arena, "f%u", k),
            field_type(w, handle, k), type->space == SPACE_BUFFER && size != WORD_BYTES ? size : 0};
    }
    return wgsl_declare_struct(w, name, members, layout.field_count);
}

// Names the array, and gives its type.
static const char *introduce(WgslWriter *w, const IrValue *handle)
{
    Listing *l = &w->listing;
    const IrArrayType *type = handle->array;
    const char *name = names_claim(&w->globals, handle->name ? handle->name : "elements");
    l->spelt[handle->id] = name;
    const char *element = field_type(w, handle, 0);
    if (type->is_vector) {
        element = arena_printf(l->arena, "vec%u<%s>", type->field_count, element);
    } else if (type->field_count > 1) {
        element = names_claim(&w->globals, arena_printf(l->arena, "%s_element", name));
        w->arrays[handle->id].element = declare_element(w, handle, element);
    }
    w->arrays[handle->id].element_type = element;
    if (type->space == SPACE_BUFFER)
        return arena_printf(l->arena, "array<%s>", element);
    // A read that is out of range takes element 0.
    return arena_printf(l->arena, "array<%s, %u>", element, type->capacity ? type->capacity : 1);
}

static bool has_names_of_vector(const IrArrayType *type)
{
    static const char *const NAMES[] = {"x", "y", "z", "w"};
    for (uint32_t k = 0; type->field_names && k < type->field_count; k++) {
        if (k == COUNT_OF(NAMES) || strcmp(type->field_names[k], NAMES[k]) != 0)
            return false;
    }
    return true;
}

// No code uses this struct. It tells the reader what the vectors of a View hold.
static void describe_viewed(WgslWriter *w, const IrValue *buffer)
{
    Listing *l = &w->listing;
    if (has_names_of_vector(buffer->array))
        return;
    listing_line(l, "// The next binding holds these, and is accessed as vectors for speed.");
    const char *stem = buffer->name ? buffer->name : "elements";
    declare_element(w, buffer,
                    names_claim(&w->globals, arena_printf(l->arena, "%s_element", stem)));
}

static void declare_buffer(WgslWriter *w, const IrValue *buffer, uint32_t binding)
{
    IrValue *view = shader_view_in_place_of(w->shader, buffer);
    if (view) {
        view->name = buffer->name;
        describe_viewed(w, buffer);
    }
    const IrValue *handle = view ? view : buffer;
    const gpuc_kernel_desc *desc = &w->shader->desc;
    bool is_written = binding >= desc->buffer_count || desc->buffers[binding].written;
    w->writes_buffers |= binding < desc->buffer_count && is_written;
    const char *type = introduce(w, handle);
    listing_line(&w->listing, "@group(0) @binding(%u) var<storage, %s> %s: %s;", binding,
                 is_written ? "read_write" : "read", listing_name(&w->listing, handle), type);
}

void wgsl_count_shared(WgslWriter *w, uint64_t bytes)
{
    uint32_t *total = &w->shader->desc.shared_bytes;
    uint64_t end = *total + (bytes + SHARED_ALIGNMENT - 1) / SHARED_ALIGNMENT * SHARED_ALIGNMENT;
    *total = end < UINT32_MAX ? (uint32_t)end : UINT32_MAX;
}

static const char *element_text(WgslWriter *w, const IrValue *table, uint32_t element)
{
    Listing *l = &w->listing;
    const IrArrayType *type = table->array;
    const char **fields = arena_array(l->arena, const char *, type->field_count);
    for (uint32_t k = 0; k < type->field_count; k++) {
        ScalarType field = type->fields[k].type;
        Scalar value = type->contents[(size_t)element * type->field_count + k];
        fields[k] =
            field == SCALAR_BOOL ? phrase_bool(value.u) : wgsl_constant(l, field, value).text;
    }
    return type->field_count == 1 ? fields[0]
                                  : wgsl_construct(l->arena, &w->arrays[table->id].element, fields);
}

static void declare_table(WgslWriter *w, const IrValue *table)
{
    Listing *l = &w->listing;
    const IrArrayType *type = table->array;
    listing_line(l, "const %s = %s(", listing_name(l, table), w->arrays[table->id].type);
    uint32_t per_line = type->field_count > 1 ? 1 : NUMBERS_PER_LINE;
    for (uint32_t first = 0; first < type->capacity; first += per_line) {
        Text line = {0};
        for (uint32_t k = first; k < first + per_line && k < type->capacity; k++)
            text_add_item(l->arena, &line, "%s", element_text(w, table, k));
        listing_line(l, "    %s,", text_string(&line));
    }
    listing_line(l, ");");
}

static void declare_storage(WgslWriter *w, const IrValue *handle)
{
    const IrArrayType *array = handle->array;
    w->arrays[handle->id].type = introduce(w, handle);
    if (array->contents)
        declare_table(w, handle);
    if (array->space != SPACE_SHARED)
        return;
    listing_line(&w->listing, "var<workgroup> %s: %s;", listing_name(&w->listing, handle),
                 w->arrays[handle->id].type);
    uint64_t count = array->capacity ? array->capacity : 1;
    wgsl_count_shared(w, count * array->field_count * WORD_BYTES);
}

uint32_t wgsl_declare_arrays(WgslWriter *w)
{
    const Shader *s = w->shader;
    IR_FOR_EACH (inst, s->func->body) {
        if (inst->op == IR_ATOMIC)
            w->arrays[ir_access_array(inst)->id].is_atomic = true;
    }
    uint32_t binding = 0;
    for (; binding < s->buffers.count; binding++)
        declare_buffer(w, s->buffers.items[binding], binding);
    if (s->fault_record)
        declare_buffer(w, s->fault_record, binding++);
    IR_FOR_EACH (inst, s->func->body) {
        if (inst->op == IR_STORAGE)
            declare_storage(w, ir_result(inst));
    }
    return binding;
}

void wgsl_declare_private_arrays(WgslWriter *w)
{
    IR_FOR_EACH (inst, w->shader->func->body) {
        const IrValue *handle = inst->op == IR_STORAGE ? ir_result(inst) : NULL;
        if (handle && handle->array->space == SPACE_PRIVATE && !handle->array->contents)
            listing_line(&w->listing, "var %s: %s;", listing_name(&w->listing, handle),
                         w->arrays[handle->id].type);
    }
}

// ---- Accesses ----------------------------------------------------------------------------------

// The text for an operand that is written more than once: a name or a number.
static const char *settled(Listing *l, const IrInst *inst, size_t position, const char *name)
{
    const IrValue *value = ir_operand(inst, position);
    const char *text = listing_value(l, value);
    return l->uses[value->id].is_nested ? listing_keep(l, value, name, text) : text;
}

static const char *index_of(WgslWriter *w, const IrInst *access)
{
    const IrValue *index = ir_access_index(access, 0);
    const IrArrayType *type = ir_access_array(access)->array;
    uint64_t end =
        type->space == SPACE_BUFFER ? INT32_MAX / (WORD_BYTES * type->stride) : type->capacity;
    bool is_refused = index->is_constant && index->constant.u >= end;
    if (is_refused)
        return wgsl_late(w, index);
    bool is_repeated = ir_access_field_count(access) > 1 && !type->is_vector;
    return is_repeated ? settled(&w->listing, access, 1, "at") : listing_value(&w->listing, index);
}

// The field at `position` among those that `access` covers.
static const char *place_of(WgslWriter *w, const IrInst *access, const char *index, size_t position)
{
    const IrValue *handle = ir_access_array(access);
    const char *name = listing_name(&w->listing, handle);
    if (handle->array->field_count == 1)
        return arena_printf(w->listing.arena, "%s[%s]", name, index);
    return arena_printf(w->listing.arena, "%s[%s].%s", name, index,
                        w->arrays[handle->id].element.paths[access->access.first_field + position]);
}

static const char *field(Listing *l, const IrInst *access, const char *index, size_t position,
                         const char *stored)
{
    WgslWriter *w = (WgslWriter *)l;
    const char *place = place_of(w, access, index, position);
    if (!is_atomic_field(w, ir_access_array(access), access->access.first_field + position))
        return stored ? arena_printf(l->arena, "%s = %s", place, stored) : place;
    return stored ? arena_printf(l->arena, "atomicStore(&%s, %s)", place, stored)
                  : arena_printf(l->arena, "atomicLoad(&%s)", place);
}

// WGSL has only the weak form, which may fail for no reason.
static Phrase compare_exchange(Listing *l, const IrInst *atomic, const char *place)
{
    const char *expected = settled(l, atomic, ir_access_values(atomic), "expected");
    const char *value = settled(l, atomic, ir_access_values(atomic) + 1, "desired");
    listing_declare(l, ir_result(atomic), NULL);
    const char *old = listing_name(l, ir_result(atomic));
    const char *attempt = names_claim(&l->names, "attempt");
    listing_open(l, "loop");
    listing_line(l, "let %s = atomicCompareExchangeWeak(&%s, %s, %s);", attempt, place, expected,
                 value);
    listing_line(l, "%s = %s.old_value;", old, attempt);
    listing_line(l, "if (%s.exchanged || %s != %s) { break; }", attempt, old, expected);
    listing_close(l, "");
    return WRITTEN;
}

static Phrase atomic_operation(WgslWriter *w, const IrInst *atomic, const char *index)
{
    static const char *const FUNCTIONS[] = {
        [ATOMIC_ADD] = "atomicAdd", [ATOMIC_SUB] = "atomicSub",
        [ATOMIC_MIN] = "atomicMin", [ATOMIC_MAX] = "atomicMax",
        [ATOMIC_AND] = "atomicAnd", [ATOMIC_OR] = "atomicOr",
        [ATOMIC_XOR] = "atomicXor", [ATOMIC_EXCHANGE] = "atomicExchange",
    };
    Listing *l = &w->listing;
    const char *place = place_of(w, atomic, index, 0);
    if (atomic->access.atomic == ATOMIC_COMPARE_EXCHANGE)
        return compare_exchange(l, atomic, place);
    if (atomic->access.atomic == ATOMIC_LOAD)
        return phrase_simple(l, "atomicLoad(&%s)", place);
    return phrase_simple(l, "%s(&%s, %s)", FUNCTIONS[atomic->access.atomic], place,
                         listing_value(l, vec_last(&atomic->operands)));
}

static Phrase vector_access(WgslWriter *w, const IrInst *access, const char *index)
{
    Listing *l = &w->listing;
    const IrValue *view = ir_access_array(access);
    const char *name = listing_name(l, view);
    if (access->op == IR_STORE) {
        listing_line(
            l, "%s[%s] = %s(%s);", name, index, w->arrays[view->id].element_type,
            listing_values(l, &access->operands, ir_access_values(access), access->operands.count));
        return WRITTEN;
    }
    const char *vector = names_claim(&l->names, name);
    listing_line(l, "let %s = %s[%s];", vector, name, index);
    for (size_t k = 0; k < access->results.count; k++)
        listing_define(l, access->results.items[k],
                       arena_printf(l->arena, "%s.%c", vector, "xyzw"[k]));
    return WRITTEN;
}

Phrase wgsl_access(WgslWriter *w, const IrInst *access)
{
    const char *index = index_of(w, access);
    if (ir_access_array(access)->array->is_vector)
        return vector_access(w, access, index);
    return access->op == IR_ATOMIC ? atomic_operation(w, access, index)
                                   : listing_access(&w->listing, access, index, field);
}
