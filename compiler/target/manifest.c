// Writes manifest.json, which docs/kernel-abi.md describes and runtime/module/manifest.c reads.
#include <stddef.h>
#include <stdlib.h>

#include "base/json.h"
#include "core/spelling.h"
#include "target/back_end.h"
#include "target/wgsl/wgsl.h"

typedef struct {
    const char *key;
    json_t *value;
} JsonMember;

static json_t *object_json(const JsonMember *members)
{
    json_t *object = json_object();
    for (; members->key; members++)
        object = json_with(object, members->key, members->value);
    return object;
}

#define OBJECT(...) object_json((JsonMember[]){__VA_ARGS__, {0}})

static json_t *type_json(gpuc_type type)
{
    return json_string(scalar_name((ScalarType)type));
}

static json_t *triple_json(const uint32_t *values)
{
    return json_pack("[III]", (json_int_t)values[0], (json_int_t)values[1], (json_int_t)values[2]);
}

static json_t *features_json(uint32_t features)
{
    json_t *names = json_array();
    for (uint32_t bit = 1; bit != 0; bit <<= 1) {
        if (features & bit)
            names = json_appended(names, json_string(gpuc_feature_name(bit)));
    }
    return names;
}

json_t *emit_profile_json(const gpuc_profile *p)
{
    return OBJECT({"software", json_boolean(p->software)}, {"features", features_json(p->features)},
                  {"subgroup_size", json_integer(p->subgroup_size)},
                  {"max_group_invocations", json_integer(p->max_group_invocations)},
                  {"max_group_size", triple_json(p->max_group_size)},
                  {"max_group_count", triple_json(p->max_group_count)},
                  {"max_shared_bytes", json_integer(p->max_shared_bytes)},
                  {"max_buffers", json_integer(p->max_buffers)},
                  {"max_buffer_bytes", json_integer((json_int_t)p->max_buffer_bytes)},
                  {"loop_cap", json_integer(p->loop_cap)});
}

static json_t *formula_json(const gpuc_formula *formula)
{
    if (!formula || !formula->known)
        return json_null();
    json_t *factors = json_array();
    for (uint32_t k = 0; k < formula->factor_count; k++)
        factors = json_appended(factors, json_integer(formula->factors[k]));
    return OBJECT({"scale", json_integer(formula->scale)}, {"factors", factors},
                  {"offset", json_integer(formula->offset)});
}

static json_t *element_json(const gpuc_element *element, const char *const *names,
                            const KernelForm *form, uint32_t features)
{
    gpuc_field *scratch = calloc(element->field_count + 1, sizeof(gpuc_field));
    if (!scratch)
        return NULL;
    gpuc_element stored = form->is_for_webgpu ? webgpu_element(element, scratch)
                                              : gpuc_element_on_device(element, features, scratch);
    json_t *fields = json_array();
    for (uint32_t k = 0; k < stored.field_count; k++) {
        json_t *field = OBJECT({"name", json_any_string(names ? names[k] : NULL)},
                               {"type", type_json(element->fields[k].type)},
                               {"stored_as", type_json(stored.fields[k].type)},
                               {"offset", json_integer(stored.fields[k].offset)},
                               {"natural_offset", json_integer(element->fields[k].offset)});
        fields = json_appended(fields, field);
    }
    free(scratch);
    return OBJECT({"stride", json_integer(stored.stride)},
                  {"natural_stride", json_integer(element->stride)}, {"fields", fields});
}

static json_t *buffers_json(const IrKernel *kernel, const gpuc_kernel_desc *desc,
                            const KernelForm *form, uint32_t features)
{
    json_t *buffers = json_array();
    IrValue *const *parameter = kernel->func->body->parameters.items;
    for (uint32_t k = 0; k < desc->buffer_count; k++, parameter++) {
        while (!(*parameter)->array || (*parameter)->array->space == SPACE_HOST)
            parameter++;
        const gpuc_binding *buffer = &desc->buffers[k];
        uint32_t access = buffer->read * ACCESS_READ | buffer->written * ACCESS_WRITTEN;
        const gpuc_formula *length = desc->contract ? &desc->contract->lengths[k] : NULL;
        json_t *entry = OBJECT(
            {"name", json_any_string(buffer->name)}, {"binding", json_integer(k)},
            {"access", json_string(abi_access_name(access))}, {"length", formula_json(length)},
            {"element",
             element_json(&buffer->element, (*parameter)->array->field_names, form, features)});
        buffers = json_appended(buffers, entry);
    }
    return buffers;
}

// The runtime's own buffers follow the kernel's: for traces, then partial results, then faults.
uint32_t emit_parameters_binding(const gpuc_kernel_desc *desc)
{
    return desc->buffer_count + (desc->trace_count > 0) + (desc->reduction_count > 0) +
           (desc->site_count > 0);
}

static json_t *parameters_json(const IrKernel *kernel, const gpuc_kernel_desc *desc,
                               const KernelForm *form)
{
    json_t *members = json_array();
    for (uint32_t k = 0; k < desc->parameter_count; k++) {
        const gpuc_parameter *p = &desc->parameters[k];
        json_t *member =
            OBJECT({"name", json_any_string(p->name)},
                   {"size_name", json_any_string(map_get_string(&kernel->size_names, p->name))},
                   {"type", type_json(p->type)}, {"offset", json_integer(p->offset)});
        members = json_appended(members, member);
    }
    bool is_pushed = desc->parameter_bytes <= GPUC_MAX_PUSH_BYTES && !form->is_for_webgpu;
    json_int_t binding = emit_parameters_binding(desc);
    return OBJECT({"storage", json_string(is_pushed ? "push_constants" : "uniform_buffer")},
                  {"binding", is_pushed ? json_null() : json_integer(binding)},
                  {"bytes", json_integer(desc->parameter_bytes)}, {"members", members});
}

static json_t *faults_json(const gpuc_kernel_desc *desc)
{
    if (desc->site_count == 0)
        return json_null();
    json_t *sites = json_array();
    for (uint32_t k = 0; k < desc->site_count; k++) {
        const gpuc_site *site = &desc->sites[k];
        json_t *entry = OBJECT(
            {"site", json_integer(k + 1)}, {"kind", json_string(abi_site_kind_name(site->kind))},
            {"text", json_any_string(site->text)},
            {"axis", site->axis < 0 ? json_null() : json_integer(site->axis)},
            {"index_unsigned", json_boolean(site->index_unsigned)},
            {"file", json_any_string(site->file)}, {"line", json_integer(site->line)},
            {"column", json_integer(site->column)});
        sites = json_appended(sites, entry);
    }
    return OBJECT({"binding", json_integer(emit_parameters_binding(desc) - 1)}, {"sites", sites});
}

static json_t *reductions_json(const gpuc_kernel_desc *desc)
{
    if (desc->reduction_count == 0)
        return json_null();
    json_t *targets = json_array();
    json_int_t words = 0;
    for (uint32_t k = 0; k < desc->reduction_count; k++) {
        const gpuc_reduction *target = &desc->reductions[k];
        json_t *entry =
            OBJECT({"name", json_any_string(target->name)},
                   {"op", json_string(abi_reduce_op_name(target->op))},
                   {"type", type_json(target->type)}, {"count", json_integer(target->count)},
                   {"partial_type", type_json(target->partial_type)},
                   {"partial_words", json_integer(gpuc_partial_words(target))},
                   {"first_word", json_integer(words)});
        targets = json_appended(targets, entry);
        words += (json_int_t)target->count * gpuc_partial_words(target);
    }
    return OBJECT({"binding", json_integer(desc->buffer_count + (desc->trace_count > 0))},
                  {"max_run", json_integer(desc->max_run)},
                  {"records_per_group", json_integer(desc->records_per_group)},
                  {"record_words", json_integer(words)}, {"targets", targets});
}

static json_t *trace_json(const gpuc_trace *trace)
{
    json_t *pieces = json_array();
    for (uint32_t k = 0; k < trace->piece_count; k++) {
        const gpuc_trace_piece *piece = &trace->pieces[k];
        FormatSpec spec = format_unpack(piece->format);
        if (piece->length > 0)
            pieces = json_appended(pieces, json_any_stringn(piece->text, piece->length));
        if (piece->has_value)
            pieces = json_appended(pieces, OBJECT({"type", type_json(piece->format.type)},
                                                  {"width", json_integer(spec.width)},
                                                  {"precision", json_integer(spec.precision)},
                                                  {"zeros", json_boolean(spec.has_zeros)},
                                                  {"exponent", json_boolean(spec.has_exponent)}));
    }
    return pieces;
}

static json_t *traces_json(const gpuc_kernel_desc *desc)
{
    if (desc->trace_count == 0)
        return json_null();
    json_t *lines = json_array();
    for (uint32_t k = 0; k < desc->trace_count; k++)
        lines = json_appended(lines, trace_json(&desc->traces[k]));
    json_int_t words = gpuc_trace_record_words(desc->traces, desc->trace_count);
    return OBJECT({"binding", json_integer(desc->buffer_count)},
                  {"record_words", json_integer(words)}, {"lines", lines});
}

static json_t *grid_json(const gpuc_kernel_desc *desc)
{
    const gpuc_contract *contract = desc->contract;
    json_t *variables = json_array(), *ranges = json_array();
    for (uint32_t k = 0; k < desc->axes; k++) {
        json_t *start = formula_json(contract ? &contract->starts[k] : NULL);
        json_t *end = formula_json(contract ? &contract->ends[k] : NULL);
        variables = json_appended(variables, json_any_string(desc->axis_names[k]));
        ranges = json_appended(ranges, OBJECT({"start", start}, {"end", end}));
    }
    const char *groups = desc->axes > 0 ? "ceil(count / group_span)" : "count";
    if (desc->reduction_count > 0)
        groups = "ceil(product(count) / (group_size * run))";
    uint32_t span[] = {gpuc_group_span(desc, 0), gpuc_group_span(desc, 1),
                       gpuc_group_span(desc, 2)};
    bool has_span = desc->axes > 0 && desc->reduction_count == 0;
    return OBJECT({"variables", variables}, {"ranges", ranges},
                  {"group_span", has_span ? triple_json(span) : json_null()},
                  {"groups", json_string(groups)});
}

static json_t *constants_json(const IrValues *constants, size_t first, size_t end)
{
    json_t *list = json_array();
    for (size_t k = first; k < end; k++) {
        const IrValue *value = constants->items[k];
        list = json_appended(list, value ? json_integer(value->constant.i) : json_null());
    }
    return list;
}

static json_t *sums_json(const IrSums *sums)
{
    json_t *list = json_array();
    for (size_t i = 0; i < sums->count; i++) {
        json_t *terms = json_array();
        for (size_t k = 0; k < sums->items[i].count; k++)
            terms = json_appended(terms, formula_json(&sums->items[i].items[k]));
        list = json_appended(list, terms);
    }
    return list;
}

static json_t *race_free_json(const IrKernel *kernel)
{
    if (kernel->axes > 0 || kernel->promised)
        return json_null();
    json_t *launches = json_array();
    for (size_t i = 0; i < kernel->race_free.count; i++) {
        const IrGuarantee *guarantee = &kernel->race_free.items[i];
        const IrValues *constants = &guarantee->constants;
        json_t *unless = json_array();
        for (size_t k = 0; k < guarantee->unless.count; k++)
            unless = json_appended(unless, sums_json(&guarantee->unless.items[k]));
        json_t *entry = OBJECT(
            {"grid", constants_json(constants, 0, 3)}, {"block", constants_json(constants, 3, 6)},
            {"parameters", constants_json(constants, 6, constants->count)}, {"unless", unless});
        launches = json_appended(launches, entry);
    }
    return launches;
}

static json_t *kernel_json(const IrKernel *kernel, const EmittedKernel *emitted,
                           const KernelForm *form, const gpuc_profile *profile)
{
    const gpuc_kernel_desc *desc = &emitted->desc;
    bool names_subgroups = form->is_for_webgpu && desc->features;
    json_t *features =
        names_subgroups ? json_pack("[s]", "subgroups") : features_json(desc->features);
    bool is_specialized = desc->group_size[0] == 0;
    return OBJECT(
        {"name", json_any_string(desc->name)}, {"function", json_any_string(kernel->function)},
        {"line", json_integer(emitted->line)},
        {"file", json_sprintf("%s.%s", desc->name, form->extension)},
        {"entry_point", json_string(form->entry_point)},
        {"kind", json_string(desc->axes > 0 ? "forall" : "gpu_fn")}, {"features", features},
        {"group_size", is_specialized ? json_null() : triple_json(desc->group_size)},
        {"grid", grid_json(desc)}, {"race_free", race_free_json(kernel)},
        {"shared_bytes", json_integer(desc->shared_bytes)}, {"light", json_boolean(desc->light)},
        {"buffers", buffers_json(kernel, desc, form, profile->features)},
        {"parameters", parameters_json(kernel, desc, form)}, {"traces", traces_json(desc)},
        {"reductions", reductions_json(desc)}, {"faults", faults_json(desc)});
}

// A field of one of the ABI's fixed structs: one 32-bit word, or three.
typedef struct {
    const char *name;
    gpuc_type type;
    uint32_t offset;
    uint32_t bytes;
} AbiField;

// clang-format off
#define ABI_FIELD(Struct, field, type) \
    {#field, type, offsetof(Struct, field), sizeof(((Struct *)0)->field)}
// clang-format on

static const AbiField HEADER_FIELDS[] = {
    ABI_FIELD(gpuc_parameter_header, first, GPUC_I32),
    ABI_FIELD(gpuc_parameter_header, count, GPUC_U32),
    ABI_FIELD(gpuc_parameter_header, two, GPUC_U32),
    ABI_FIELD(gpuc_parameter_header, run, GPUC_U32),
};

static const AbiField FAULT_FIELDS[] = {
    ABI_FIELD(gpuc_fault_record, site, GPUC_U32),
    ABI_FIELD(gpuc_fault_record, index_low, GPUC_U32),
    ABI_FIELD(gpuc_fault_record, index_high, GPUC_U32),
    ABI_FIELD(gpuc_fault_record, length, GPUC_U32),
    ABI_FIELD(gpuc_fault_record, iteration, GPUC_I32),
    ABI_FIELD(gpuc_fault_record, cut_loop, GPUC_U32),
};

static json_t *struct_json(const AbiField *fields, size_t count, uint32_t bytes)
{
    json_t *members = json_array();
    for (const AbiField *field = fields; field < fields + count; field++)
        members = json_appended(members, OBJECT({"name", json_string(field->name)},
                                                {"type", type_json(field->type)},
                                                {"count", json_integer(field->bytes / 4)},
                                                {"offset", json_integer(field->offset)}));
    return OBJECT({"bytes", json_integer(bytes)}, {"members", members});
}

json_t *emit_manifest_json(const IrModule *module, const EmittedKernel *kernels,
                           const KernelForm *form, const EmitOptions *options)
{
    json_t *list = json_array();
    for (size_t k = 0; k < module->kernels.count; k++)
        list = json_appended(
            list, kernel_json(module->kernels.items[k], &kernels[k], form, &options->profile));
    return OBJECT({"manifest_version", json_integer(GPUC_MANIFEST_VERSION)},
                  {"abi_version", json_integer(GPUC_ABI_VERSION)},
                  {"generator", json_string("gpuc " GPUC_VERSION)},
                  {"language", json_string(form->language)},
                  {"options", OBJECT({"fast_math", json_boolean(options->fast_math)},
                                     {"strict_math", json_boolean(options->strict_math)},
                                     {"unchecked", json_boolean(options->unchecked)})},
                  {"profile", emit_profile_json(&options->profile)},
                  {"parameter_header", struct_json(HEADER_FIELDS, COUNT_OF(HEADER_FIELDS),
                                                   sizeof(gpuc_parameter_header))},
                  {"fault_record",
                   struct_json(FAULT_FIELDS, COUNT_OF(FAULT_FIELDS), sizeof(gpuc_fault_record))},
                  {"kernels", list});
}

void emit_manifest(const IrModule *module, const EmittedKernel *kernels, const KernelForm *form,
                   const EmitOptions *options, EmittedFiles *out)
{
    Arena *arena = module->arena;
    json_t *manifest = emit_manifest_json(module, kernels, form, options);
    const char *text = arena_printf(arena, "%s\n", json_text(arena, manifest, JSON_INDENT(2)));
    emit_text_file(arena, out, "manifest.json", text);
}
