// The constant data of the source file: places, elements, kernels and the signature of `main`.
#include <inttypes.h>

#include "core/spelling.h"
#include "diag/render.h"
#include "gpuc_host.h"
#include "target/c/writer.h"

enum {
    WORDS_PER_LINE = 8
};

// ---- Places and elements -----------------------------------------------------------------------

static size_t place_number(CWriter *w, Span span)
{
    Arena *arena = w->listing.arena;
    void **slot = map_slot(arena, &w->place_numbers, &span, sizeof span);
    if (!*slot) {
        *slot = arena_copy(arena, &w->places.count, sizeof w->places.count);
        vec_push(arena, &w->places, span);
    }
    return *(size_t *)*slot;
}

const char *c_place(CWriter *w, Span span)
{
    return c_printf(w, "AT(%zu)", place_number(w, span));
}

void c_add_first_places(CWriter *w)
{
    place_number(w, w->module->entry->span);
    const Sources *sources = w->diags->sources;
    for (size_t k = 0; k < sources->files.count; k++) {
        const SourceFile *file = sources->files.items[k];
        if (!file->is_on_disk)
            continue;
        vec_push(w->listing.arena, &w->places, (Span){file->base, file->base});
        w->source_count++;
    }
}

static void write_places(CWriter *w)
{
    Listing *l = &w->listing;
    listing_blank(l);
    listing_open(l, "static const gpuc_place PLACES[%zu] =", w->places.count);
    for (size_t k = 0; k < w->places.count; k++) {
        Span span = w->places.items[k];
        Position position = sources_position(w->diags->sources, span.start);
        if (!position.file) {
            listing_line(l, "[%zu] = {0},", k);
            continue;
        }
        bool is_whole_file = k >= 1 && k <= w->source_count;
        listing_line(l, "[%zu] = {%s, %u, %u,", k, c_string(l->arena, position.file->path),
                     position.line, position.column);
        listing_line(l, "    %s},",
                     c_string(l->arena, is_whole_file ? "" : diag_render_excerpt(w->diags, span)));
    }
    listing_close(l, ";");
}

const char *c_element_initializer(Arena *arena, const gpuc_element *element)
{
    Text fields = {0};
    for (uint32_t k = 0; k < element->field_count; k++)
        text_add_item(arena, &fields, "{%s, %u}", c_type_enumerator(arena, element->fields[k].type),
                      element->fields[k].offset);
    if (element->field_count == 0)
        return "{0}";
    return arena_printf(arena, "{(const gpuc_field[]){%s}, %u, %u}", text_string(&fields),
                        element->field_count, element->stride);
}

const char *c_element(CWriter *w, const gpuc_element *element)
{
    Arena *arena = w->listing.arena;
    const char *initializer = c_element_initializer(arena, element);
    const char *name = map_get_string(&w->element_names, initializer);
    if (name)
        return name;
    name = element->field_count == 1 &&
                   element->stride == scalar_size((ScalarType)element->fields->type)
               ? c_printf(w, "ELEMENT_%s",
                          c_capitals(arena, scalar_name((ScalarType)element->fields->type)))
               : c_printf(w, "ELEMENT_%zu", w->element_names.count + 1);
    text_printf(arena, &w->elements, "static const gpuc_element %s = %s;\n", name, initializer);
    *map_slot_string(arena, &w->element_names, initializer) = (void *)name;
    return name;
}

// ---- Kernels -----------------------------------------------------------------------------------

// Opens a member that is an array, unless it is empty, and writes the member for its count.
static bool open_array(Listing *l, const char *type, const char *member, uint32_t count)
{
    if (count > 0) {
        listing_line(l, ".%s_count = %u,", member, count);
        listing_open(l, ".%ss = (const %s[])", member, type);
    }
    return count > 0;
}

static void write_number(Listing *l, const char *member, uint32_t value)
{
    if (value != 0)
        listing_line(l, ".%s = %u,", member, value);
}

static void write_triple(Listing *l, const char *member, const uint32_t values[3])
{
    if (values[0] != 0)
        listing_line(l, ".%s = {%u, %u, %u},", member, values[0], values[1], values[2]);
}

static void write_features(Listing *l, const char *member, uint32_t features)
{
    Text names = {0};
    for (uint32_t bit = 1; gpuc_feature_name(bit); bit <<= 1) {
        if (features & bit)
            text_printf(l->arena, &names, "%s%s", names.count > 0 ? " | " : "",
                        c_enumerator(l->arena, "FEATURE_", gpuc_feature_name(bit)));
    }
    if (features)
        listing_line(l, ".%s = %s,", member, text_string(&names));
}

static void write_arguments(Listing *l, const gpuc_kernel_desc *desc)
{
    Arena *arena = l->arena;
    if (open_array(l, "gpuc_binding", "buffer", desc->buffer_count)) {
        for (const gpuc_binding *b = desc->buffers; b < desc->buffers + desc->buffer_count; b++)
            listing_line(l, "{%s, %s, .read = %s, .written = %s},", c_string(arena, b->name),
                         c_element_initializer(arena, &b->element), phrase_bool(b->read),
                         phrase_bool(b->written));
        listing_close(l, ",");
    }
    if (open_array(l, "gpuc_parameter", "parameter", desc->parameter_count)) {
        for (const gpuc_parameter *p = desc->parameters;
             p < desc->parameters + desc->parameter_count; p++)
            listing_line(l, "{%s, %s, .offset = %u},", c_string(arena, p->name),
                         c_type_enumerator(arena, p->type), p->offset);
        listing_close(l, ",");
    }
    if (open_array(l, "gpuc_reduction", "reduction", desc->reduction_count)) {
        for (const gpuc_reduction *r = desc->reductions;
             r < desc->reductions + desc->reduction_count; r++)
            listing_line(l, "{%s, %s, %s, .count = %u, .partial_type = %s},",
                         c_string(arena, r->name),
                         c_enumerator(arena, "REDUCE_", abi_reduce_op_name(r->op)),
                         c_type_enumerator(arena, r->type), r->count,
                         c_type_enumerator(arena, r->partial_type));
        listing_close(l, ",");
    }
}

static void write_trace(Listing *l, const gpuc_trace *trace)
{
    listing_open(l, "%s", "");
    open_array(l, "gpuc_trace_piece", "piece", trace->piece_count);
    for (const gpuc_trace_piece *p = trace->pieces; p < trace->pieces + trace->piece_count; p++) {
        FormatSpec spec = format_unpack(p->format);
        listing_line(l, "{%s, %zu, %s, {%s, %d%s, %d%s}},", c_bytes(l->arena, p->text, p->length),
                     p->length, phrase_bool(p->has_value),
                     c_type_enumerator(l->arena, p->format.type), spec.width,
                     spec.has_zeros ? " | GPUC_PAD_WITH_ZEROS" : "", spec.precision,
                     spec.has_exponent ? " | GPUC_WITH_EXPONENT" : "");
    }
    listing_close(l, ",");
    listing_close(l, ",");
}

static void write_reports(Listing *l, const gpuc_kernel_desc *desc)
{
    if (open_array(l, "gpuc_trace", "trace", desc->trace_count)) {
        for (uint32_t k = 0; k < desc->trace_count; k++)
            write_trace(l, &desc->traces[k]);
        listing_close(l, ",");
    }
    if (open_array(l, "gpuc_site", "site", desc->site_count)) {
        for (const gpuc_site *s = desc->sites; s < desc->sites + desc->site_count; s++)
            listing_line(l, "{%s, %s, %d, %s, %s, %u, %u},",
                         c_enumerator(l->arena, "SITE_", abi_site_kind_name(s->kind)),
                         c_string(l->arena, s->text), s->axis, phrase_bool(s->index_unsigned),
                         c_string(l->arena, s->file), s->line, s->column);
        listing_close(l, ",");
    }
}

static void write_code(Listing *l, const gpuc_kernel_desc *desc)
{
    listing_line(l, ".code_words = %zu,", desc->code_words);
    listing_open(l, ".code = (const uint32_t[])");
    for (size_t first = 0; first < desc->code_words; first += WORDS_PER_LINE) {
        Text line = {0};
        for (size_t k = first; k < first + WORDS_PER_LINE && k < desc->code_words; k++)
            text_printf(l->arena, &line, "%s0x%x,", k > first ? " " : "", desc->code[k]);
        listing_line(l, "%s", text_string(&line));
    }
    listing_close(l, ",");
}

static void write_descriptor(Listing *l, const gpuc_kernel_desc *desc)
{
    listing_open(l, ".desc = &(const gpuc_kernel_desc)");
    listing_line(l, ".name = %s,", c_string(l->arena, desc->name));
    write_features(l, "features", desc->features);
    write_features(l, "widened", desc->widened);
    write_number(l, "axes", desc->axes);
    for (uint32_t k = 0; k < desc->axes; k++)
        listing_line(l, ".axis_names[%u] = %s,", k, c_string(l->arena, desc->axis_names[k]));
    write_triple(l, "group_size", desc->group_size);
    write_triple(l, "group_span", desc->group_span);
    listing_line(l, ".light = %s,", phrase_bool(desc->light));
    write_number(l, "shared_bytes", desc->shared_bytes);
    write_number(l, "parameter_bytes", desc->parameter_bytes);
    write_number(l, "address_offset", desc->address_offset);
    write_number(l, "max_run", desc->max_run);
    write_number(l, "records_per_group", desc->records_per_group);
    write_arguments(l, desc);
    write_reports(l, desc);
    write_code(l, desc);
    listing_close(l, ",");
}

static void write_kernels(CWriter *w, CKernels kernels)
{
    Listing *l = &w->listing;
    listing_blank(l);
    listing_open(l, "static const gpuc_program_kernel KERNELS[] =");
    for (size_t k = 0; k < kernels.count; k++) {
        const EmittedKernel *kernel = &kernels.items[k].emitted;
        listing_open(l, "[%s] =",
                     k < w->kernels.count ? w->kernel_names[w->kernels.items[k]->id]
                                          : c_printf(w, "%zu", k));
        Text places = {0};
        for (uint32_t s = 0; s < kernel->desc.site_count; s++)
            text_add_item(l->arena, &places, "%zu", place_number(w, kernel->site_spans[s]));
        if (places.count > 0)
            listing_line(l, ".site_places = (const uint32_t[]){%s},", text_string(&places));
        write_number(l, "addressed", (uint32_t)kernels.items[k].addressed);
        write_descriptor(l, &kernel->desc);
        listing_close(l, ",");
    }
    listing_close(l, ";");
}

// ---- The program -------------------------------------------------------------------------------

static void write_argument(Listing *l, const gpuc_argument_desc *argument)
{
    listing_open(l, "%s", "");
    listing_line(l, ".name = %s,", c_string(l->arena, argument->name));
    listing_line(l, ".kind = %s,",
                 c_enumerator(l->arena, "ARGUMENT_", PHRASE_ARGUMENT_KINDS[argument->kind]));
    listing_line(l, ".type_text = %s,", c_string(l->arena, argument->type_text));
    listing_line(l, ".default_text = %s,", c_string(l->arena, argument->default_text));
    listing_line(l, ".element = %s,", c_element_initializer(l->arena, &argument->element));
    write_number(l, "axes", argument->axes);
    for (uint32_t k = 0; k < argument->axes; k++)
        listing_line(l, ".sizes[%u] = %" PRId64 ", .size_names[%u] = %s,", k, argument->sizes[k], k,
                     c_string(l->arena, argument->size_names[k]));
    listing_close(l, ",");
}

static void write_ranges(Listing *l, const gpuc_signature *signature)
{
    bool has_any = false;
    for (uint32_t k = 0; k < signature->argument_count; k++)
        has_any |= signature->ranges[k].text != NULL;
    if (!has_any)
        return;
    listing_open(l, ".ranges = (const gpuc_range[])");
    for (uint32_t k = 0; k < signature->argument_count; k++) {
        gpuc_range range = signature->ranges[k];
        if (!range.text) {
            listing_line(l, "{0},");
            continue;
        }
        ScalarType type = (ScalarType)signature->arguments[k].element.fields[0].type;
        const char *member = c_value_member(type);
        listing_line(l, "{%s, {.%s = %s}, {.%s = %s}, {.%s = %s}},", c_string(l->arena, range.text),
                     member, c_constant(l, type, range.lowest).text, member,
                     c_constant(l, type, range.highest).text, member,
                     c_constant(l, type, range.start).text);
    }
    listing_close(l, ",");
}

static void write_signature(CWriter *w)
{
    Listing *l = &w->listing;
    const gpuc_signature *signature = &w->module->signature;
    listing_blank(l);
    listing_open(l, "static const gpuc_signature SIGNATURE =");
    listing_line(l, ".comment = %s,", c_string(l->arena, signature->comment));
    if (open_array(l, "gpuc_argument_desc", "argument", signature->argument_count)) {
        for (uint32_t k = 0; k < signature->argument_count; k++)
            write_argument(l, &signature->arguments[k]);
        listing_close(l, ",");
        Text names = {0};
        for (uint32_t k = 0; k < signature->argument_count; k++)
            text_add_item(l->arena, &names, "%s", c_string(l->arena, signature->field_names[k]));
        listing_line(l, ".field_names = (const char *const[]){%s},", text_string(&names));
    }
    write_ranges(l, signature);
    listing_close(l, ";");
}

void c_write_data(CWriter *w, CKernels kernels, const char *name)
{
    Listing *l = &w->listing;
    listing_line(l, "\n// ---- Data ----");
    if (w->kernels.count > 0)
        write_kernels(w, kernels);
    if (!w->module->is_library)
        write_signature(w);
    write_places(w);
    listing_blank(l);
    listing_open(l, "static const gpuc_program PROGRAM =");
    listing_line(l, ".version = %d,", GPUC_HOST_VERSION);
    listing_line(l, ".name = %s,", c_string(l->arena, name));
    listing_line(l, ".places = PLACES,");
    if (w->kernels.count > 0)
        listing_line(l, ".kernels = KERNELS,\n    .kernel_count = %zu,", kernels.count);
    if (!w->module->is_library)
        listing_line(l, ".signature = &SIGNATURE,");
    listing_line(l, ".recursive = %s,", phrase_bool(w->recursive));
    write_number(l, "source_count", w->source_count);
    listing_close(l, ";");
}
