// The C types of a library's header. A struct has the layout that the language gives its elements.

#include "lower/lower.h"
#include "target/c/writer.h"

typedef enum {
    AS_VALUE,
    AS_PADDED,  // a three-vector with the stride of four
    AS_ELEMENT, // the name of its gpuc_element
} Role;

// Null until it has been defined.
static const char **name_of(CWriter *w, const Type *type, Widths widths, Role role)
{
    const uintptr_t key[] = {(uintptr_t)type, widths, role};
    return map_entry(w->header.arena, &w->types, key, sizeof key, sizeof(const char *));
}

static const char *member_name(Arena *arena, const Type *record, const Field *wanted)
{
    Names names = {arena, .is_reserved = c_is_reserved};
    for (const Field *field = record->fields.items; field < wanted; field++)
        names_claim(&names, field->name);
    return names_claim(&names, wanted->name);
}

const char *c_leaf_path(Arena *arena, const Type *type, size_t leaf)
{
    if (type->fields.count == 0)
        return "";
    const Field *field = type_field_at(type, leaf);
    return arena_printf(arena, ".%s%s", member_name(arena, type, field),
                        c_leaf_path(arena, field->type, leaf - field->first_leaf));
}

static bool differ(const Type *type, Widths first, Widths second)
{
    for (size_t k = 0; k < type->leaves.count; k++) {
        if (type->leaves.items[k]->widths[first] != type->leaves.items[k]->widths[second])
            return true;
    }
    return false;
}

static uint32_t c_alignment(const Type *type, Widths widths)
{
    uint32_t alignment = 1;
    for (size_t k = 0; k < type->leaves.count; k++) {
        uint32_t size = scalar_size(type->leaves.items[k]->widths[widths]);
        alignment = size > alignment ? size : alignment;
    }
    return alignment;
}

// Only where C would not leave the gap by itself.
static void pad(Listing *header, uint32_t end, uint32_t alignment, uint32_t offset)
{
    if (offset - end >= alignment)
        listing_line(header, "char gpuc_padding_%u[%u];", end, offset - end);
}

static const char *member_type(CWriter *w, const Type *type, Widths widths)
{
    return type_is(type, SCALAR_F16) ? "uint16_t" : c_value_type(w, type, widths);
}

static const char *define_record(CWriter *w, const Type *type, Widths widths, Role role)
{
    static const char *const SUFFIXES[WIDTHS_COUNT] = {
        [WIDTHS_OF_HOST] = "", [WIDTHS_OF_DEVICE] = "_on_device", [WIDTHS_WITH_F64] = "_with_f64"};
    Listing *header = &w->header;
    Arena *arena = header->arena;
    for (size_t k = 0; k < type->fields.count; k++)
        member_type(w, type->fields.items[k].type, widths);
    const char *name =
        names_claim(&w->globals, c_printf(w, "%s_%s%s%s", w->prefix, type->name,
                                          role == AS_PADDED ? "_padded" : "", SUFFIXES[widths]));

    ElementLayout layout = lower_layout(arena, type, widths);
    uint32_t end = 0;
    listing_open(header, "typedef struct");
    for (size_t k = 0; k < type->fields.count; k++) {
        const Field *field = &type->fields.items[k];
        uint32_t offset = layout.fields[field->first_leaf].offset;
        pad(header, end, c_alignment(field->type, widths), offset);
        listing_line(header, "%s %s;%s", member_type(w, field->type, widths),
                     member_name(arena, type, field),
                     type_is(field->type, SCALAR_F16) ? " // the bits of an f16" : "");
        end = offset + lower_layout(arena, field->type, widths).size;
    }
    pad(header, end, c_alignment(type, widths), role == AS_PADDED ? layout.stride : layout.size);
    listing_close(header, c_printf(w, " %s;\n", name));
    listing_line(&w->listing, "\n_Static_assert(sizeof(%s) == %u, \"the layout of the language\");",
                 name, role == AS_PADDED ? layout.stride : layout.size);
    return name;
}

static const char *record_type(CWriter *w, const Type *type, Widths widths, Role role)
{
    if (!differ(type, widths, WIDTHS_OF_DEVICE))
        widths = WIDTHS_OF_DEVICE;
    if (!differ(type, widths, WIDTHS_OF_HOST))
        widths = WIDTHS_OF_HOST;
    const char **name = name_of(w, type, widths, role);
    if (!*name)
        *name = define_record(w, type, widths, role);
    return *name;
}

const char *c_value_type(CWriter *w, const Type *type, Widths widths)
{
    if (type->fields.count == 0)
        return c_type(type->leaves.items[0]->widths[widths]);
    return record_type(w, type, widths, AS_VALUE);
}

const char *c_element_type(CWriter *w, const Type *type, Widths widths)
{
    ElementLayout layout = lower_layout(w->header.arena, type, widths);
    return layout.stride == layout.size ? member_type(w, type, widths)
                                        : record_type(w, type, widths, AS_PADDED);
}

const char *c_buffer_element(CWriter *w, const Type *type, const IrArrayType *array)
{
    Arena *arena = w->listing.arena;
    if (type->fields.count == 0)
        return c_printf(w, "gpuc_element_of(%s)",
                        c_type_enumerator(arena, (gpuc_type)array->fields->type));
    const char *record = c_element_type(w, type, WIDTHS_OF_DEVICE);
    const char **name = name_of(w, type, WIDTHS_OF_DEVICE, AS_ELEMENT);
    if (!*name) {
        gpuc_element element = emit_element(arena, array);
        *name = names_claim(&w->globals, c_printf(w, "%s_element", record));
        listing_line(&w->header, "extern const gpuc_element %s;\n", *name);
        listing_line(&w->listing, "const gpuc_element %s = %s;", *name,
                     c_element_initializer(arena, &element));
    }
    return *name;
}
