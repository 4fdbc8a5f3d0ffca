#include "module/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/field.h"
#include "core/writer.h"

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

void reader_refuse(ManifestReader *r, const char *key, const char *problem)
{
    if (r->status != GPUC_OK)
        return;
    r->status =
        r->kernel ? device_fail(r->device, GPUC_BAD_REQUEST, "%s: in kernel `%s`, `%s` %s", r->path,
                                r->kernel, key, problem)
                  : device_fail(r->device, GPUC_BAD_REQUEST, "%s: `%s` %s", r->path, key, problem);
}

// The count is that of a JSON array in memory, so the product cannot overflow.
void *reader_allocate(ManifestReader *r, size_t count, size_t size)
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

const json_t *reader_optional(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

const json_t *reader_list(ManifestReader *r, const json_t *object, const char *key, size_t most)
{
    const json_t *list = json_object_get(object, key);
    if (json_is_array(list) && json_array_size(list) <= most)
        return list;
    reader_refuse(r, key, json_is_array(list) ? "is too long" : "must be a list");
    return NULL;
}

bool reader_flag(ManifestReader *r, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (!json_is_boolean(value))
        reader_refuse(r, key, "must be true or false");
    return json_is_true(value);
}

const char *reader_text(ManifestReader *r, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    if (!text)
        reader_refuse(r, key, "must be a string");
    return text ? text : "";
}

int64_t reader_integer(ManifestReader *r, const json_t *value, const char *key, int64_t least,
                       int64_t most)
{
    int64_t integer = json_integer_value(value);
    if (json_is_integer(value) && integer >= least && integer <= most)
        return integer;
    char problem[96];
    Writer text = writer_start(problem, sizeof problem);
    writer_printf(&text, "must be an integer from %" PRId64 " to %" PRId64, least, most);
    reader_refuse(r, key, problem);
    return least;
}

uint32_t reader_choice(ManifestReader *r, const json_t *value, const char *key,
                       const char *(*name_of)(uint32_t place))
{
    const char *name = json_string_value(value);
    for (uint32_t place = 0; name && name_of(place); place++) {
        if (strcmp(name, name_of(place)) == 0)
            return place;
    }
    char problem[96];
    Writer text = writer_start(problem, sizeof problem);
    writer_printf(&text, "holds `%.40s`, which this libgpuc does not know", name ? name : "");
    reader_refuse(r, key, name ? problem : "must be a string");
    return 0;
}

uint32_t reader_count(ManifestReader *r, const json_t *object, const char *key, uint32_t least,
                      uint32_t most)
{
    return (uint32_t)reader_integer(r, json_object_get(object, key), key, least, most);
}

static const char *type_at(uint32_t place)
{
    return place <= GPUC_F64 ? field_type_name((gpuc_type)place) : NULL;
}

gpuc_type reader_type(ManifestReader *r, const json_t *object, const char *key)
{
    return (gpuc_type)reader_choice(r, json_object_get(object, key), key, type_at);
}
