// Fuzzes the reader of manifest.json, and then reads all that it has accepted.
#include <stdlib.h>
#include <string.h>

#include "core/backend.h"
#include "core/fault.h"
#include "core/field.h"
#include "module/manifest.h"
#include "target.h"

static void require(bool condition)
{
    if (!condition)
        abort();
}

// As a launch writes them.
static void use_parameters(const gpuc_kernel_desc *desc)
{
    char *block = malloc(desc->parameter_bytes);
    gpuc_value *values = calloc(desc->parameter_count + 1, sizeof *values);
    require(block && values && desc->parameter_bytes >= sizeof(gpuc_parameter_header));
    for (uint32_t k = 0; k < desc->parameter_count; k++) {
        values[k].i = INT32_MAX;
        field_store(field_carrier(desc->parameters[k].type), block + desc->parameters[k].offset,
                    (gpuc_value){0});
    }
    int64_t value;
    for (uint32_t k = 0; k < desc->buffer_count; k++)
        formula_value(&desc->contract->lengths[k], values, &value);
    for (uint32_t k = 0; k < desc->axes; k++) {
        formula_value(&desc->contract->starts[k], values, &value);
        formula_value(&desc->contract->ends[k], values, &value);
    }
    free(values);
    free(block);
}

static void use_kernel(gpuc_device *device, const gpuc_kernel_desc *desc)
{
    use_parameters(desc);
    for (uint32_t k = 0; k < desc->buffer_count; k++) {
        char text[ELEMENT_TEXT_SIZE];
        gpuc_buffer_desc one = {desc->buffers[k].name, desc->buffers[k].element, .count = 1};
        gpuc_buffer *buffer;
        require(gpuc_buffer_create(device, &one, &buffer) == GPUC_OK &&
                *element_describe(&one.element, text));
        gpuc_buffer_destroy(buffer);
    }
    for (uint32_t k = 0; k < desc->reduction_count; k++)
        require(gpuc_partial_words(&desc->reductions[k]) <= 2);
    require(gpuc_trace_record_words(desc->traces, desc->trace_count) > 0);
    for (uint32_t k = 0; k < desc->site_count; k++) {
        Writer out = writer_start(NULL, 0);
        fault_write(&out, &(Fault){&desc->sites[k], .kernel = desc});
        require(out.length > 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gpuc_device *device;
    require(gpuc_device_create(NULL, &device) == GPUC_OK);
    Manifest manifest;
    gpuc_status status =
        manifest_read(device, "manifest.json", (const char *)data, size, &manifest);
    require(status == GPUC_OK || strstr(gpuc_device_error(device)->message, "manifest.json"));
    for (size_t k = 0; k < manifest.kernel_count; k++)
        use_kernel(device, &manifest.kernels[k].desc);
    manifest_destroy(&manifest);
    gpuc_device_destroy(device);
    return 0;
}
