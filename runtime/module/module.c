// An emitted folder in memory. A kernel is made when it is first asked for.
#include <errno.h>
#include <fcntl.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/writer.h"
#include "module/manifest.h"

enum {
    SPIRV_HEADER_WORDS = 5
};

struct gpuc_module {
    gpuc_device *device;
    Manifest manifest;
};

// ---- Files -------------------------------------------------------------------------------------

typedef struct {
    char *path;
    char *bytes;
    size_t size;
} File;

// Gives 0 or an errno.
static int read_whole(int descriptor, File *file)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    size_t size = (size_t)status.st_size;
    file->bytes = malloc(size + 1);
    if (!file->bytes)
        return ENOMEM;
    for (ssize_t got = 1; got != 0 && file->size < size;) {
        got = read(descriptor, file->bytes + file->size, size - file->size);
        if (got < 0 && errno != EINTR)
            return errno;
        file->size += got > 0 ? (size_t)got : 0;
    }
    return 0;
}

// The caller frees the path and the bytes, whatever the status.
static gpuc_status read_file(gpuc_device *device, const char *folder, const char *name, File *file)
{
    Writer path = {0};
    writer_printf(&path, "%s%s%s", folder, *folder ? "/" : "", name);
    *file = (File){.path = writer_finish(&path)};
    if (!file->path)
        return device_out_of_memory(device);

    // Without O_NONBLOCK, opening a pipe would wait for a writer.
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int error = descriptor < 0 ? errno : read_whole(descriptor, file);
    if (descriptor >= 0)
        close(descriptor);
    char cause[128] = "";
    if (error == 0)
        return GPUC_OK;
    strerror_r(error, cause, sizeof cause);
    return device_fail(device, GPUC_BAD_REQUEST, "cannot read %s: %s", file->path, cause);
}

// Drivers trust what they are given, so a file that was cut short must not reach one.
static bool is_whole_module(const uint32_t *words, size_t bytes)
{
    size_t count = bytes / sizeof *words;
    if (bytes % sizeof *words != 0 || count <= SPIRV_HEADER_WORDS || words[0] != SpvMagicNumber)
        return false;
    size_t at = SPIRV_HEADER_WORDS;
    while (at < count - 1 && words[at] >> SpvWordCountShift > 0)
        at += words[at] >> SpvWordCountShift;
    return at == count - 1 && words[at] == (1U << SpvWordCountShift | SpvOpFunctionEnd);
}

static gpuc_status load_code(gpuc_module *module, const char *folder, ManifestKernel *kernel)
{
    File file;
    gpuc_status status = read_file(module->device, folder, kernel->file, &file);
    kernel->desc.code = kernel->code = file.bytes;
    kernel->desc.code_words = file.size / sizeof(uint32_t);
    if (status == GPUC_OK && !is_whole_module(kernel->desc.code, file.size))
        status = device_fail(module->device, GPUC_BAD_REQUEST, "%s is not a whole SPIR-V module",
                             file.path);
    free(file.path);
    return status;
}

// ---- Modules -----------------------------------------------------------------------------------

gpuc_status gpuc_module_load(gpuc_device *device, const char *folder, gpuc_module **out)
{
    *out = NULL;
    gpuc_module *module = calloc(1, sizeof *module);
    if (!module)
        return device_out_of_memory(device);
    module->device = device;

    File file;
    gpuc_status status = read_file(device, folder, "manifest.json", &file);
    if (status == GPUC_OK)
        status = manifest_read(device, file.path, file.bytes, file.size, &module->manifest);
    free(file.path);
    free(file.bytes);
    for (size_t k = 0; status == GPUC_OK && k < module->manifest.kernel_count; k++)
        status = load_code(module, folder, &module->manifest.kernels[k]);
    if (status == GPUC_OK)
        *out = module;
    else
        gpuc_module_destroy(module);
    return status;
}

void gpuc_module_destroy(gpuc_module *module)
{
    if (!module)
        return;
    for (size_t k = 0; k < module->manifest.kernel_count; k++) {
        gpuc_kernel_destroy(module->manifest.kernels[k].created);
        free(module->manifest.kernels[k].code);
    }
    manifest_destroy(&module->manifest);
    free(module);
}

const gpuc_kernel_desc *gpuc_module_describe(const gpuc_module *module, size_t place)
{
    return place < module->manifest.kernel_count ? &module->manifest.kernels[place].desc : NULL;
}

// What follows `FUNCTION_line` in a name; null if the name has another form.
static const char *after_line(const char *name, const char *function)
{
    static const char LINE[] = "_line";
    size_t length = strlen(function);
    if (strncmp(name, function, length) != 0 || strncmp(name + length, LINE, strlen(LINE)) != 0)
        return NULL;
    const char *number = name + length + strlen(LINE);
    return *number && strspn(number, "0123456789_") == strlen(number) ? number : NULL;
}

static bool is_of_function(const ManifestKernel *kernel, const char *name)
{
    return kernel->function ? strcmp(kernel->function, name) == 0
                            : after_line(kernel->desc.name, name) != NULL;
}

// `FUNCTION_lineN` is the function's first kernel on line N, and `FUNCTION_lineN_K` its Kth there.
// `*passed` counts those of that line.
static bool is_at_line(const ManifestKernel *kernel, const char *name, size_t *passed)
{
    const char *number = kernel->function ? after_line(name, kernel->function) : NULL;
    char *rest;
    if (!number || strtoul(number, &rest, 10) != kernel->line)
        return false;
    return ++*passed == (*rest ? strtoul(rest + 1, NULL, 10) : 1);
}

static gpuc_status find_kernel(const gpuc_module *module, const char *name, size_t *place)
{
    char names[512];
    Writer list = writer_start(names, sizeof names);
    size_t matches = 0, on_line = 0;
    for (size_t k = 0; k < module->manifest.kernel_count; k++) {
        const ManifestKernel *kernel = &module->manifest.kernels[k];
        bool is_exact = strcmp(kernel->desc.name, name) == 0;
        if (is_exact || is_of_function(kernel, name) || is_at_line(kernel, name, &on_line)) {
            *place = k;
            matches++;
        }
        if (is_exact)
            return GPUC_OK;
        writer_printf(&list, "%s%s", k > 0 ? ", " : "", kernel->desc.name);
    }
    if (matches == 1)
        return GPUC_OK;
    return device_fail(module->device, GPUC_INVALID_ARGUMENT, "`%s` names %s; the module has %s%s",
                       name, matches > 1 ? "several kernels" : "no kernel",
                       list.length > 0 ? names : "none", list.length >= sizeof names ? "..." : "");
}

gpuc_status gpuc_module_kernel(gpuc_module *module, const char *name, gpuc_kernel **out)
{
    *out = NULL;
    size_t place = 0;
    gpuc_status status = find_kernel(module, name, &place);
    if (status != GPUC_OK)
        return status;
    ManifestKernel *kernel = &module->manifest.kernels[place];
    if (!kernel->created)
        status = gpuc_kernel_create(module->device, &kernel->desc, &kernel->created);
    *out = kernel->created;
    return status;
}
