// Reads manifest.json into kernel descriptors, trusting none of it.
#ifndef MODULE_MANIFEST_H
#define MODULE_MANIFEST_H

#include <jansson.h>

#include "core/backend.h"

typedef struct Allocation Allocation;

typedef struct {
    gpuc_kernel_desc desc; // without its code
    const char *file;
    const char *function; // null in a folder of 0.1.0, where the name holds it and the line
    uint32_t line;
    // These start null, and are the module's to fill in and free.
    void *code;
    gpuc_kernel *created;
} ManifestKernel;

typedef struct {
    ManifestKernel *kernels;
    size_t kernel_count;
    json_t *json; // owns the strings
    Allocation *allocations;
} Manifest;

// `path` is for messages. The manifest must be destroyed whatever the status.
gpuc_status manifest_read(gpuc_device *device, const char *path, const char *text, size_t length,
                          Manifest *manifest);
void manifest_destroy(Manifest *manifest);

#endif
