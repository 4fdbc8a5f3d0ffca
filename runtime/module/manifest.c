// The bounds here keep the runtime's own arithmetic and memory safe. That a module's code matches
// its description cannot be checked.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/field.h"
#include "core/format.h"
#include "core/spelling.h"
#include "module/manifest.h"

enum {
    MAX_ITEMS = 1 << 20, // in any list
    MAX_SIZE = 1 << 20,  // of an element, a parameter block, a group's side or a field's width
    MAX_TARGET_COUNT = 1 << 12,
    MAX_SPAN = 1 << 30,
};

struct Allocation {
    Allocation *next;
    max_align_t bytes[];
};

void manifest_destroy(Manifest *manifest)
{
    while (manifest->allocations) {
        Allocation *allocation = manifest->allocations;
        manifest->allocations = allocation->next;
        free(allocation);
    }
    json_decref(manifest->json);
    *manifest = (Manifest){0};
}

// ---- Typed access to the JSON ------------------------------------------------------------------

// The first mistake becomes the device's error, and from then on every call gives a harmless value,
// so that a caller need test the status only at the end.
typedef struct {
    gpuc_device *device;
    const char *path;
    const char *kernel; // the name of the one being read; may be null
    Manifest *manifest;
    gpuc_status status;
} ManifestReader;

// `problem` follows the key's name.
static void reader_refuse(ManifestReader *r, const char *key, const char *problem)
{
    if (r->status != GPUC_OK)
        return;
    r->status =
        r->kernel ? device_fail(r->device, GPUC_BAD_REQUEST, "%s: in kernel `%s`, `%s` %s", r->path,
                                r->kernel, key, problem)
                  : device_fail(r->device, GPUC_BAD_REQUEST, "%s: `%s` %s", r->path, key, problem);
}

// Zeroed, and the manifest's. Null after any failure.
// The count is that of a JSON array in memory, so the product cannot overflow.
static void *reader_allocate(ManifestReader *r, size_t count, size_t size)
{
    if (r->status != GPUC_OK)
        return NULL;
    Allocation *allocation = calloc(1, sizeof *allocation + count * size);
    if (!allocation) {
        r->status = device_out_of_memory(r->device);
        return NULL;
    }
    allocation->next = r->manifest->allocations;
    r->manifest->allocations = allocation;
    return allocation->bytes;
}

// Null if the key's value is `null`.
static const json_t *reader_optional(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

// An array of at most `most` items, or null.
static const json_t *reader_list(ManifestReader *r, const json_t *object, const char *key,
                                 size_t most)
{
    const json_t *list = json_object_get(object, key);
    if (json_is_array(list) && json_array_size(list) <= most)
        return list;
    reader_refuse(r, key, json_is_array(list) ? "is too long" : "must be a list");
    return NULL;
}

static bool reader_flag(ManifestReader *r, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (!json_is_boolean(value))
        reader_refuse(r, key, "must be true or false");
    return json_is_true(value);
}

static const char *reader_text(ManifestReader *r, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    if (!text)
        reader_refuse(r, key, "must be a string");
    return text ? text : "";
}

static const char *reader_optional_text(ManifestReader *r, const json_t *object, const char *key)
{
    return reader_optional(object, key) ? reader_text(r, object, key) : NULL;
}

// This and the next take the value itself, and its key for the message.
static int64_t reader_integer(ManifestReader *r, const json_t *value, const char *key,
                              int64_t least, int64_t most)
{
    int64_t integer = json_integer_value(value);
    if (json_is_integer(value) && integer >= least && integer <= most)
        return integer;
    char problem[96];
    snprintf(problem, sizeof problem, "must be an integer from %" PRId64 " to %" PRId64, least,
             most);
    reader_refuse(r, key, problem);
    return least;
}

// The place of a string among those that `name_of` gives for 0, 1, ... up to a null.
static uint32_t reader_choice(ManifestReader *r, const json_t *value, const char *key,
                              const char *(*name_of)(uint32_t place))
{
    const char *name = json_string_value(value);
    for (uint32_t place = 0; name && name_of(place); place++) {
        if (strcmp(name, name_of(place)) == 0)
            return place;
    }
    char problem[96];
    snprintf(problem, sizeof problem, "holds `%.40s`, which this libgpuc does not know",
             name ? name : "");
    reader_refuse(r, key, name ? problem : "must be a string");
    return 0;
}

static uint32_t reader_count(ManifestReader *r, const json_t *object, const char *key,
                             uint32_t least, uint32_t most)
{
    return (uint32_t)reader_integer(r, json_object_get(object, key), key, least, most);
}

static const char *type_at(uint32_t place)
{
    return place <= GPUC_F64 ? field_type_name((gpuc_type)place) : NULL;
}

static gpuc_type reader_type(ManifestReader *r, const json_t *object, const char *key)
{
    return (gpuc_type)reader_choice(r, json_object_get(object, key), key, type_at);
}

// Gives `items` one element for each of a list's, then runs the statement that follows on each
// `item` of the list.
#define FOR_EACH_ITEM(r, list, items, k)                                  \
    (items) = reader_allocate(r, json_array_size(list), sizeof *(items)); \
    const json_t *item;                                                   \
    for (size_t k = 0; (r)->status == GPUC_OK && (item = json_array_get(list, k)); (k)++)

static uint32_t length_of(const json_t *list)
{
    return (uint32_t)json_array_size(list);
}

static const char *feature_at(uint32_t place)
{
    return place < 32 ? gpuc_feature_name(1U << place) : NULL;
}

static uint32_t read_features(ManifestReader *r, const json_t *object)
{
    const json_t *list = reader_list(r, object, "features", MAX_ITEMS);
    uint32_t features = 0;
    for (size_t k = 0; k < json_array_size(list); k++)
        features |= 1U << reader_choice(r, json_array_get(list, k), "features", feature_at);
    return features;
}

// `null` leaves zeros.
static void read_triple(ManifestReader *r, const json_t *object, const char *key, uint32_t most,
                        uint32_t triple[3])
{
    const json_t *list = reader_optional(object, key) ? reader_list(r, object, key, 3) : NULL;
    for (size_t k = 0; list && k < 3; k++)
        triple[k] = (uint32_t)reader_integer(r, json_array_get(list, k), key, 1, most);
}

static gpuc_formula read_formula(ManifestReader *r, const json_t *object, const char *key,
                                 const gpuc_kernel_desc *desc)
{
    const json_t *json = reader_optional(object, key);
    if (!json)
        return (gpuc_formula){0};
    const json_t *factors = reader_list(r, json, "factors", GPUC_MAX_FACTORS);
    gpuc_formula formula = {
        .known = true,
        .factor_count = length_of(factors),
        .scale = reader_integer(r, json_object_get(json, "scale"), "scale", INT64_MIN, INT64_MAX),
        .offset =
            reader_integer(r, json_object_get(json, "offset"), "offset", INT64_MIN, INT64_MAX),
    };
    for (size_t k = 0; k < formula.factor_count; k++)
        formula.factors[k] = (uint32_t)reader_integer(r, json_array_get(factors, k), "factors", 0,
                                                      (int64_t)desc->parameter_count - 1);
    return formula;
}

// ---- The parts of a kernel ---------------------------------------------------------------------

static void read_parameters(ManifestReader *r, const json_t *json, gpuc_kernel_desc *desc)
{
    const uint32_t header = sizeof(gpuc_parameter_header);
    const json_t *list = reader_list(r, json, "members", MAX_ITEMS);
    desc->parameter_bytes = reader_count(r, json, "bytes", header, MAX_SIZE);
    const char **size_names = reader_allocate(r, length_of(list), sizeof *size_names);
    gpuc_parameter *parameters;
    FOR_EACH_ITEM (r, list, parameters, k) {
        parameters[k].name = reader_text(r, item, "name");
        size_names[k] = reader_optional_text(r, item, "size_name");
        parameters[k].type = reader_type(r, item, "type");
        uint32_t size = field_size(field_carrier(parameters[k].type));
        parameters[k].offset =
            reader_count(r, item, "offset", header, desc->parameter_bytes - size);
    }
    desc->parameters = parameters;
    desc->size_names = size_names;
    desc->parameter_count = length_of(list);
}

static gpuc_element read_element(ManifestReader *r, const json_t *json)
{
    const json_t *list = reader_list(r, json, "fields", MAX_ITEMS);
    gpuc_field *fields;
    FOR_EACH_ITEM (r, list, fields, k) {
        fields[k].type = reader_type(r, item, "type");
        fields[k].offset = reader_count(r, item, "natural_offset", 0, MAX_SIZE);
    }
    gpuc_element element = {fields, length_of(list),
                            reader_count(r, json, "natural_stride", 1, MAX_SIZE)};
    if (r->status == GPUC_OK && !element_is_valid(&element))
        reader_refuse(r, "element", "needs fields, all inside its stride");
    return element;
}

static void read_buffers(ManifestReader *r, const json_t *json, gpuc_kernel_desc *desc,
                         gpuc_contract *contract)
{
    const json_t *list = reader_list(r, json, "buffers", MAX_ITEMS);
    gpuc_formula *lengths = reader_allocate(r, length_of(list), sizeof *lengths);
    gpuc_binding *buffers;
    FOR_EACH_ITEM (r, list, buffers, k) {
        uint32_t access =
            reader_choice(r, json_object_get(item, "access"), "access", abi_access_name);
        buffers[k].name = reader_text(r, item, "name");
        buffers[k].element = read_element(r, json_object_get(item, "element"));
        buffers[k].read = access & ACCESS_READ;
        buffers[k].written = access & ACCESS_WRITTEN;
        lengths[k] = read_formula(r, item, "length", desc);
    }
    desc->buffers = buffers;
    desc->buffer_count = length_of(list);
    contract->lengths = lengths;
}

static void read_grid(ManifestReader *r, const json_t *json, gpuc_kernel_desc *desc,
                      gpuc_contract *contract)
{
    const json_t *variables = reader_list(r, json, "variables", 3);
    const json_t *ranges = reader_list(r, json, "ranges", 3);
    desc->axes = length_of(variables);
    for (size_t k = 0; k < desc->axes; k++) {
        desc->axis_names[k] = json_string_value(json_array_get(variables, k));
        if (!desc->axis_names[k])
            reader_refuse(r, "variables", "must hold strings");
        contract->starts[k] = read_formula(r, json_array_get(ranges, k), "start", desc);
        contract->ends[k] = read_formula(r, json_array_get(ranges, k), "end", desc);
    }
    read_triple(r, json, "group_span", MAX_SPAN, desc->group_span);
}

static void read_reductions(ManifestReader *r, const json_t *json, gpuc_kernel_desc *desc)
{
    const json_t *list = reader_list(r, json, "targets", MAX_TARGET_COUNT);
    gpuc_reduction *targets;
    FOR_EACH_ITEM (r, list, targets, k) {
        targets[k].name = reader_text(r, item, "name");
        targets[k].op =
            (gpuc_reduce_op)reader_choice(r, json_object_get(item, "op"), "op", abi_reduce_op_name);
        targets[k].type = reader_type(r, item, "type");
        targets[k].count = reader_count(r, item, "count", 0, MAX_TARGET_COUNT);
        targets[k].partial_type = reader_type(r, item, "partial_type");
    }
    desc->reductions = targets;
    desc->reduction_count = length_of(list);
    desc->max_run = reader_count(r, json, "max_run", 1, MAX_SPAN);
    desc->records_per_group = reader_count(r, json, "records_per_group", 1, MAX_SIZE);
}

static gpuc_trace read_trace(ManifestReader *r, const json_t *list)
{
    if (!json_is_array(list))
        reader_refuse(r, "lines", "must hold lists");
    gpuc_trace_piece *pieces;
    FOR_EACH_ITEM (r, list, pieces, k) {
        pieces[k].text = json_string_value(item);
        pieces[k].length = json_string_length(item);
        pieces[k].has_value = !json_is_string(item);
        if (json_is_string(item))
            continue;
        gpuc_type type = reader_type(r, item, "type");
        FormatSpec spec = {.width = (int)reader_count(r, item, "width", 0, MAX_SIZE)};
        spec.precision =
            (int)reader_integer(r, json_object_get(item, "precision"), "precision", -1, MAX_SIZE);
        spec.has_zeros = reader_optional(item, "zeros") && reader_flag(r, item, "zeros");
        spec.has_exponent = reader_optional(item, "exponent") && reader_flag(r, item, "exponent");
        pieces[k].format = format_pack(type, spec);
    }
    return (gpuc_trace){pieces, length_of(list)};
}

static void read_traces(ManifestReader *r, const json_t *json, gpuc_kernel_desc *desc)
{
    const json_t *list = reader_list(r, json, "lines", MAX_ITEMS);
    gpuc_trace *traces;
    FOR_EACH_ITEM (r, list, traces, k)
        traces[k] = read_trace(r, item);
    desc->traces = traces;
    desc->trace_count = length_of(list);
}

static void read_sites(ManifestReader *r, const json_t *json, gpuc_kernel_desc *desc)
{
    const json_t *list = reader_list(r, json, "sites", MAX_ITEMS);
    gpuc_site *sites;
    FOR_EACH_ITEM (r, list, sites, k) {
        sites[k].kind = (gpuc_site_kind)reader_choice(r, json_object_get(item, "kind"), "kind",
                                                      abi_site_kind_name);
        sites[k].text = reader_optional_text(r, item, "text");
        sites[k].axis =
            reader_optional(item, "axis") ? (int)reader_count(r, item, "axis", 0, MAX_SIZE) : -1;
        sites[k].index_unsigned = reader_flag(r, item, "index_unsigned");
        sites[k].file = reader_text(r, item, "file");
        sites[k].line = reader_count(r, item, "line", 0, UINT32_MAX);
        sites[k].column = reader_count(r, item, "column", 0, UINT32_MAX);
    }
    desc->sites = sites;
    desc->site_count = length_of(list);
}

static void read_kernel(ManifestReader *r, const json_t *json, ManifestKernel *kernel)
{
    gpuc_kernel_desc *desc = &kernel->desc;
    gpuc_contract *contract = reader_allocate(r, 1, sizeof *contract);
    if (!contract)
        return;
    desc->contract = contract;
    r->kernel = desc->name = reader_text(r, json, "name");
    kernel->file = reader_text(r, json, "file");
    if (strchr(kernel->file, '/'))
        reader_refuse(r, "file", "must name a file beside the manifest");
    kernel->function = reader_optional_text(r, json, "function");
    kernel->line = kernel->function ? reader_count(r, json, "line", 0, UINT32_MAX) : 0;
    desc->features = read_features(r, json);
    desc->shared_bytes = reader_count(r, json, "shared_bytes", 0, UINT32_MAX);
    desc->light = reader_flag(r, json, "light");
    read_triple(r, json, "group_size", MAX_SIZE, desc->group_size);
    read_parameters(r, json_object_get(json, "parameters"), desc);
    read_buffers(r, json, desc, contract);
    read_grid(r, json_object_get(json, "grid"), desc, contract);
    if (reader_optional(json, "reductions"))
        read_reductions(r, json_object_get(json, "reductions"), desc);
    if (reader_optional(json, "traces"))
        read_traces(r, json_object_get(json, "traces"), desc);
    if (reader_optional(json, "faults"))
        read_sites(r, json_object_get(json, "faults"), desc);
    r->kernel = NULL;
}

// ---- The whole ---------------------------------------------------------------------------------

static void require_version(ManifestReader *r, const json_t *json, const char *key, uint32_t known)
{
    uint32_t version = reader_count(r, json, key, 0, UINT32_MAX);
    if (r->status != GPUC_OK || version == known)
        return;
    r->status = device_fail(r->device, GPUC_WRONG_VERSION,
                            "%s: `%s` is %u, but libgpuc %s reads version %u", r->path, key,
                            version, gpuc_version(), known);
    r->device->error.fix = "emit the folder again with the gpuc that came with this libgpuc";
}

gpuc_status manifest_read(gpuc_device *device, const char *path, const char *text, size_t length,
                          Manifest *manifest)
{
    json_error_t error;
    *manifest = (Manifest){.json = json_loadb(text, length, 0, &error)};
    const json_t *json = manifest->json;
    if (!json)
        return device_fail(device, GPUC_BAD_REQUEST, "%s:%d:%d: this is not JSON: %s", path,
                           error.line, error.column, error.text);

    ManifestReader reader = {device, path, .manifest = manifest}, *r = &reader;
    require_version(r, json, "manifest_version", GPUC_MANIFEST_VERSION);
    require_version(r, json, "abi_version", GPUC_ABI_VERSION);
    if (strcmp(reader_text(r, json, "language"), "spirv") != 0)
        reader_refuse(r, "language", "must be spirv, the only one that libgpuc runs");
    uint32_t features = read_features(r, json_object_get(json, "profile"));
    const json_t *list = reader_list(r, json, "kernels", MAX_ITEMS);
    FOR_EACH_ITEM (r, list, manifest->kernels, k) {
        read_kernel(r, item, &manifest->kernels[k]);
        manifest->kernels[k].desc.widened = GPUC_STORAGE_FEATURES & ~features;
    }
    manifest->kernel_count = r->status == GPUC_OK ? json_array_size(list) : 0;
    return r->status;
}
