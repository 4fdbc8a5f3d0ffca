// The winners on disk. An entry is found by the default's code, which stands for the kernel, its
// options and the compiler. It holds changes to the table, and a hash of the code that they gave
// when they were tried. So a run only ever uses code whose results have been compared.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/disk_cache.h"
#include "schedule/tuning.h"
#include "vm/tuner.h"

enum {
    MAX_CHOICES_BYTES = 1024
};

typedef struct {
    uint64_t code;
    char choices[MAX_CHOICES_BYTES]; // only those in use are stored, with their terminator
} WinnerEntry;

static uint64_t hash_code(uint64_t hash, const gpuc_kernel_desc *desc)
{
    return disk_cache_hash(hash, desc->code, desc->code_words * sizeof *desc->code);
}

// Sizes within a factor of two are alike.
static uint64_t hash_size(uint64_t hash, uint64_t size)
{
    unsigned char digits = size > 0 ? (unsigned char)(64 - __builtin_clzll(size)) : 0;
    return disk_cache_hash(hash, &digits, sizeof digits);
}

static uint64_t key_of(const TunerSubject *subject)
{
    const gpuc_device_info *device = &subject->device->info;
    const EmittedKernel *kernel = subject->by_default;
    uint64_t key = disk_cache_hash(DISK_CACHE_SEED, device->name, strlen(device->name) + 1);
    key = disk_cache_hash(key, device->driver, strlen(device->driver) + 1);
    key = disk_cache_hash(key, &device->api_version, sizeof device->api_version);
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++)
        key =
            hash_size(key, kernel->desc.axes > 0 ? kernel->estimate.counts[axis]
                                                 : (uint64_t)subject->options->launch->grid[axis]);
    for (uint32_t k = 0; k < kernel->desc.parameter_count; k++)
        key = hash_size(key, kernel->estimate.parameters[k]);
    return hash_code(key, &kernel->desc);
}

EmitOptions winners_options(Arena *arena, const TunerSubject *subject, const char *choices)
{
    EmitOptions options = *subject->options;
    if (*choices)
        options.tuning =
            options.tuning ? arena_printf(arena, "%s,%s", options.tuning, choices) : choices;
    return options;
}

// The default's estimate stays, so that the kernel is compiled again at the same launches.
bool winners_emit(const TunerSubject *subject, const char *choices, EmittedKernel *out)
{
    const EmittedKernel *by_default = subject->by_default;
    EmitOptions options = winners_options(subject->module->arena, subject, choices);
    if (!tuning_choose(&options.profile, options.tuning, &(Tuning){0}))
        return false;
    *out = emit_kernel(subject->module, subject->sources, subject->launch->kernel, &options);
    out->estimate = by_default->estimate;
    return !out->error &&
           schedule_rounds_alike(&by_default->desc, &by_default->schedule, &out->schedule);
}

static bool load_entry(const char *folder, uint64_t key, WinnerEntry *entry)
{
    size_t size;
    char *bytes = disk_cache_load(folder, key, &size);
    bool is_whole = size > sizeof entry->code && size <= sizeof *entry && bytes[size - 1] == '\0';
    if (is_whole)
        memcpy(entry, bytes, size);
    free(bytes);
    return is_whole;
}

const char *winners_recall(const char *folder, const TunerSubject *subject, EmittedKernel *out)
{
    WinnerEntry entry;
    if (!load_entry(folder, key_of(subject), &entry) || !*entry.choices)
        return NULL;
    const char *choices = arena_printf(subject->module->arena, "%s", entry.choices);
    bool is_fresh =
        winners_emit(subject, choices, out) && hash_code(DISK_CACHE_SEED, &out->desc) == entry.code;
    return is_fresh ? choices : NULL;
}

bool winners_keep(const char *folder, const TunerSubject *subject, const char *choices,
                  const EmittedKernel *winner)
{
    uint64_t key = key_of(subject);
    WinnerEntry entry = {.code = hash_code(DISK_CACHE_SEED, &winner->desc)}, found;
    if (!*choices && !load_entry(folder, key, &found))
        return true;
    snprintf(entry.choices, sizeof entry.choices, "%s", choices);
    disk_cache_store(folder, key, &entry, sizeof entry.code + strlen(entry.choices) + 1);
    return load_entry(folder, key, &found) && strcmp(found.choices, choices) == 0;
}
