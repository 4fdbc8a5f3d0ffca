// Writes manifest.json, which docs/kernel-abi.md describes and runtime/module/manifest.c reads.
#include <stddef.h>
#include <stdlib.h>

#include "base/json.h"
#include "core/spelling.h"
#include "target/back_end.h"
#include "target/wgsl/wgsl.h"

static const char *type_name(gpuc_type type)
{
    return scalar_name((ScalarType)type);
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
    // clang-format off
    return json_pack("{sb so sI sI so so sI sI sI sI}",
                     "software", p->software,
                     "features", features_json(p->features),
                     "subgroup_size", (json_int_t)p->subgroup_size,
                     "max_group_invocations", (json_int_t)p->max_group_invocations,
                     "max_group_size", triple_json(p->max_group_size),
                     "max_group_count", triple_json(p->max_group_count),
                     "max_shared_bytes", (json_int_t)p->max_shared_bytes,
                     "max_buffers", (json_int_t)p->max_buffers,
                     "max_buffer_bytes", (json_int_t)p->max_buffer_bytes,
                     "loop_cap", (json_int_t)p->loop_cap);
    // clang-format on
}

static json_t *formula_json(const gpuc_formula *formula)
{
    if (!formula || !formula->known)
        return json_null();
    json_t *factors = json_array();
    for (uint32_t k = 0; k < formula->factor_count; k++)
        factors = json_appended(factors, json_integer(formula->factors[k]));
    return json_pack("{sI so sI}", "scale", (json_int_t)formula->scale, "factors", factors,
                     "offset", (json_int_t)formula->offset);
}

static json_t *element_json(const gpuc_element *element, const KernelForm *form, uint32_t features)
{
    gpuc_field *scratch = calloc(element->field_count + 1, sizeof(gpuc_field));
    if (!scratch)
        return NULL;
    gpuc_element stored = form->is_for_webgpu ? webgpu_element(element, scratch)
                                              : gpuc_element_on_device(element, features, scratch);
    json_t *fields = json_array();
    for (uint32_t k = 0; k < stored.field_count; k++) {
        // clang-format off
        json_t *field = json_pack("{ss ss sI sI}",
                                  "type", type_name(element->fields[k].type),
                                  "stored_as", type_name(stored.fields[k].type),
                                  "offset", (json_int_t)stored.fields[k].offset,
                                  "natural_offset", (json_int_t)element->fields[k].offset);
        // clang-format on
        fields = json_appended(fields, field);
    }
    free(scratch);
    return json_pack("{sI sI so}", "stride", (json_int_t)stored.stride, "natural_stride",
                     (json_int_t)element->stride, "fields", fields);
}

static json_t *buffers_json(const gpuc_kernel_desc *desc, const KernelForm *form, uint32_t features)
{
    json_t *buffers = json_array();
    for (uint32_t k = 0; k < desc->buffer_count; k++) {
        const gpuc_binding *buffer = &desc->buffers[k];
        uint32_t access = buffer->read * ACCESS_READ | buffer->written * ACCESS_WRITTEN;
        const gpuc_formula *length = desc->contract ? &desc->contract->lengths[k] : NULL;
        // clang-format off
        json_t *entry = json_pack("{so sI ss so so}",
                                  "name", json_any_string(buffer->name),
                                  "binding", (json_int_t)k,
                                  "access", abi_access_name(access),
                                  "length", formula_json(length),
                                  "element", element_json(&buffer->element, form, features));
        // clang-format on
        buffers = json_appended(buffers, entry);
    }
    return buffers;
}

// The buffers of the runtime's own follow the kernel's, in this order.
static json_int_t partials_binding(const gpuc_kernel_desc *desc)
{
    return desc->buffer_count + (desc->trace_count > 0);
}

static json_int_t faults_binding(const gpuc_kernel_desc *desc)
{
    return partials_binding(desc) + (desc->reduction_count > 0);
}

uint32_t emit_parameters_binding(const gpuc_kernel_desc *desc)
{
    return (uint32_t)faults_binding(desc) + (desc->site_count > 0);
}

static json_t *parameters_json(const gpuc_kernel_desc *desc, const KernelForm *form)
{
    json_t *members = json_array();
    for (uint32_t k = 0; k < desc->parameter_count; k++) {
        const gpuc_parameter *p = &desc->parameters[k];
        json_t *member = json_pack("{so ss sI}", "name", json_any_string(p->name), "type",
                                   type_name(p->type), "offset", (json_int_t)p->offset);
        members = json_appended(members, member);
    }
    bool is_pushed = desc->parameter_bytes <= GPUC_MAX_PUSH_BYTES && !form->is_for_webgpu;
    json_int_t binding = emit_parameters_binding(desc);
    // clang-format off
    return json_pack("{ss so sI so}",
                     "storage", is_pushed ? "push_constants" : "uniform_buffer",
                     "binding", is_pushed ? json_null() : json_integer(binding),
                     "bytes", (json_int_t)desc->parameter_bytes,
                     "members", members);
    // clang-format on
}

static json_t *faults_json(const gpuc_kernel_desc *desc)
{
    if (desc->site_count == 0)
        return json_null();
    json_t *sites = json_array();
    for (uint32_t k = 0; k < desc->site_count; k++) {
        const gpuc_site *site = &desc->sites[k];
        // clang-format off
        json_t *entry = json_pack("{sI ss so so sb so sI sI}",
                                  "site", (json_int_t)k + 1,
                                  "kind", abi_site_kind_name(site->kind),
                                  "text", json_any_string(site->text),
                                  "axis", site->axis < 0 ? json_null() : json_integer(site->axis),
                                  "index_unsigned", site->index_unsigned,
                                  "file", json_any_string(site->file),
                                  "line", (json_int_t)site->line,
                                  "column", (json_int_t)site->column);
        // clang-format on
        sites = json_appended(sites, entry);
    }
    return json_pack("{sI so}", "binding", faults_binding(desc), "sites", sites);
}

static json_t *reductions_json(const gpuc_kernel_desc *desc)
{
    if (desc->reduction_count == 0)
        return json_null();
    json_t *targets = json_array();
    json_int_t words = 0;
    for (uint32_t k = 0; k < desc->reduction_count; k++) {
        const gpuc_reduction *target = &desc->reductions[k];
        // clang-format off
        json_t *entry = json_pack("{so ss ss sI ss sI sI}",
                                  "name", json_any_string(target->name),
                                  "op", abi_reduce_op_name(target->op),
                                  "type", type_name(target->type),
                                  "count", (json_int_t)target->count,
                                  "partial_type", type_name(target->partial_type),
                                  "partial_words", (json_int_t)gpuc_partial_words(target),
                                  "first_word", words);
        // clang-format on
        targets = json_appended(targets, entry);
        words += (json_int_t)target->count * gpuc_partial_words(target);
    }
    // clang-format off
    return json_pack("{sI sI sI sI so}",
                     "binding", partials_binding(desc),
                     "max_run", (json_int_t)desc->max_run,
                     "records_per_group", (json_int_t)desc->records_per_group,
                     "record_words", words,
                     "targets", targets);
    // clang-format on
}

static json_t *trace_json(const gpuc_trace *trace)
{
    json_t *pieces = json_array();
    for (uint32_t k = 0; k < trace->piece_count; k++) {
        const gpuc_trace_piece *piece = &trace->pieces[k];
        const gpuc_format *format = &piece->format;
        if (piece->length > 0)
            pieces = json_appended(pieces, json_any_stringn(piece->text, piece->length));
        if (piece->has_value)
            pieces = json_appended(pieces,
                                   json_pack("{ss si si}", "type", type_name(format->type), "width",
                                             format->width, "precision", format->precision));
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
    return json_pack("{sI sI so}", "binding", (json_int_t)desc->buffer_count, "record_words", words,
                     "lines", lines);
}

static json_t *grid_json(const gpuc_kernel_desc *desc)
{
    const gpuc_contract *contract = desc->contract;
    json_t *variables = json_array(), *ranges = json_array();
    for (uint32_t k = 0; k < desc->axes; k++) {
        json_t *start = formula_json(contract ? &contract->starts[k] : NULL);
        json_t *end = formula_json(contract ? &contract->ends[k] : NULL);
        variables = json_appended(variables, json_any_string(desc->axis_names[k]));
        ranges = json_appended(ranges, json_pack("{so so}", "start", start, "end", end));
    }
    const char *groups = desc->axes > 0 ? "ceil(count / group_span)" : "count";
    if (desc->reduction_count > 0)
        groups = "ceil(product(count) / (group_size * run))";
    uint32_t span[] = {gpuc_group_span(desc, 0), gpuc_group_span(desc, 1),
                       gpuc_group_span(desc, 2)};
    bool has_span = desc->axes > 0 && desc->reduction_count == 0;
    return json_pack("{so so so ss}", "variables", variables, "ranges", ranges, "group_span",
                     has_span ? triple_json(span) : json_null(), "groups", groups);
}

static json_t *kernel_json(const gpuc_kernel_desc *desc, const KernelForm *form,
                           const gpuc_profile *profile)
{
    bool names_subgroups = form->is_for_webgpu && desc->features;
    json_t *features =
        names_subgroups ? json_pack("[s]", "subgroups") : features_json(desc->features);
    bool is_specialized = desc->group_size[0] == 0;
    // clang-format off
    return json_pack("{so so ss ss so so so sI sb so so so so so}",
                     "name", json_any_string(desc->name),
                     "file", json_sprintf("%s.%s", desc->name, form->extension),
                     "entry_point", form->entry_point,
                     "kind", desc->axes > 0 ? "forall" : "gpu_fn",
                     "features", features,
                     "group_size", is_specialized ? json_null() : triple_json(desc->group_size),
                     "grid", grid_json(desc),
                     "shared_bytes", (json_int_t)desc->shared_bytes,
                     "light", desc->light,
                     "buffers", buffers_json(desc, form, profile->features),
                     "parameters", parameters_json(desc, form),
                     "traces", traces_json(desc),
                     "reductions", reductions_json(desc),
                     "faults", faults_json(desc));
    // clang-format on
}

// A field of one of the ABI's fixed structs: one 32-bit word, or three.
typedef struct {
    const char *name;
    gpuc_type type;
    size_t offset;
    size_t bytes;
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

static json_t *struct_json(const AbiField *fields, size_t count, size_t bytes)
{
    json_t *members = json_array();
    for (const AbiField *field = fields; field < fields + count; field++) {
        // clang-format off
        members = json_appended(members, json_pack("{ss ss sI sI}",
                                                   "name", field->name,
                                                   "type", type_name(field->type),
                                                   "count", (json_int_t)field->bytes / 4,
                                                   "offset", (json_int_t)field->offset));
        // clang-format on
    }
    return json_pack("{sI so}", "bytes", (json_int_t)bytes, "members", members);
}

json_t *emit_manifest_json(const IrModule *module, const EmittedKernel *kernels,
                           const KernelForm *form, const EmitOptions *options)
{
    json_t *list = json_array();
    for (size_t k = 0; k < module->kernels.count; k++)
        list = json_appended(list, kernel_json(&kernels[k].desc, form, &options->profile));
    // clang-format off
    return json_pack("{si si ss ss s{sb sb} so so so so}",
                     "manifest_version", GPUC_MANIFEST_VERSION,
                     "abi_version", GPUC_ABI_VERSION,
                     "generator", "gpuc " GPUC_VERSION,
                     "language", form->language,
                     "options", "fast_math", options->fast_math, "unchecked", options->unchecked,
                     "profile", emit_profile_json(&options->profile),
                     "parameter_header", struct_json(HEADER_FIELDS, COUNT_OF(HEADER_FIELDS),
                                                     sizeof(gpuc_parameter_header)),
                     "fault_record", struct_json(FAULT_FIELDS, COUNT_OF(FAULT_FIELDS),
                                                 sizeof(gpuc_fault_record)),
                     "kernels", list);
    // clang-format on
}

void emit_manifest(const IrModule *module, const EmittedKernel *kernels, const KernelForm *form,
                   const EmitOptions *options, EmittedFiles *out)
{
    Arena *arena = module->arena;
    json_t *manifest = emit_manifest_json(module, kernels, form, options);
    const char *text = arena_printf(arena, "%s\n", json_text(arena, manifest, JSON_INDENT(2)));
    emit_text_file(arena, out, "manifest.json", text);
}
