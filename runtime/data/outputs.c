// Output files. Each is written and synced beside its target, and all are renamed at the end.
//
// Where the system allows, a file has no name until then, so even a killed process leaves nothing.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for O_TMPFILE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/heap.h"
#include "core/paths.h"
#include "data/formats.h"
#include "data/npz_queue.h"

enum {
    MAX_NAMELESS = 200, // each holds a descriptor, so any more share the spool
    COPY_BYTES = 1 << 16,
};

typedef struct {
    char *path;      // as it was given
    char *target;    // absolute, without links
    int nameless;    // the new contents, or -1
    char *temporary; // their name once they have one
    char *backup;    // during a commit, a second name of the old contents
    bool is_new;
    off_t spooled[2]; // the start and end of the new contents in the spool, if they are there
} Output;

struct gpuc_outputs {
    gpuc_device *device;
    Output *items;
    size_t count;
    size_t capacity;
    size_t names_made;
    int spool; // a nameless file, or -1
    NpzQueue members;
};

// ---- Targets -----------------------------------------------------------------------------------

// A pipe or a device is written to, not replaced.
static bool is_special(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static int check_replaceable(const char *target)
{
    struct stat status;
    if (stat(target, &status) != 0 ? errno != ENOENT : access(target, W_OK) != 0)
        return errno;
    if (access(target, F_OK) == 0 && S_ISDIR(status.st_mode))
        return EISDIR;
    char *folder = path_beside(target, ".");
    int error = !folder || access(folder, W_OK | X_OK) != 0 ? errno : 0;
    free(folder);
    return error;
}

static gpuc_status find_target(const DataFile *file, char **target)
{
    bool special = is_special(file->path);
    *target = special ? strdup(file->path) : path_resolve(file->path);
    if (!*target)
        return errno == ENOENT ? file_fail(file, "its folder does not exist")
                               : file_fail_errno(file, errno);
    int error = special ? 0 : check_replaceable(*target);
    return error ? file_fail_errno(file, error) : GPUC_OK;
}

gpuc_status output_check(DataFile *file, char **target)
{
    *target = NULL;
    gpuc_status status = file_choose_format(file);
    return status == GPUC_OK ? find_target(file, target) : status;
}

// ---- Temporary files ---------------------------------------------------------------------------

// Calls `make` with hidden names beside the target until one is free. Gives its result.
static int make_hidden(gpuc_outputs *outputs, const Output *output, char **name,
                       int (*make)(const Output *, const char *))
{
    for (;;) {
        char base[64];
        snprintf(base, sizeof base, ".gpuc-%ld-%zu.tmp", (long)getpid(), outputs->names_made++);
        int result = (*name = path_beside(output->target, base)) ? make(output, *name) : -1;
        if (result >= 0)
            return result;
        int error = errno;
        free(*name);
        *name = NULL;
        if ((errno = error) != EEXIST)
            return result;
    }
}

static int create_named(const Output *output, const char *name)
{
    (void)output;
    return open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static int name_the_nameless(const Output *output, const char *name)
{
    char handle[64];
    snprintf(handle, sizeof handle, "/proc/self/fd/%d", output->nameless);
    return linkat(AT_FDCWD, handle, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
}

static int link_old_contents(const Output *output, const char *name)
{
    return link(output->target, name);
}

static int create_nameless(const Output *output)
{
    int descriptor = -1;
#ifdef O_TMPFILE
    char *folder = path_beside(output->target, ".");
    if (folder && access("/proc/self/fd", X_OK) == 0)
        descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    free(folder);
#else
    (void)output;
#endif
    return descriptor;
}

// The new file takes over the old one's owner and permissions, as far as it may.
static int create_temporary(gpuc_outputs *outputs, Output *output)
{
    output->nameless = outputs->count < MAX_NAMELESS ? create_nameless(output) : -1;
    int descriptor = output->nameless >= 0
                         ? fcntl(output->nameless, F_DUPFD_CLOEXEC, 0)
                         : make_hidden(outputs, output, &output->temporary, create_named);
    struct stat old;
    if (descriptor >= 0 && stat(output->target, &old) == 0) {
        bool keeps_owner = fchown(descriptor, old.st_uid, old.st_gid) == 0;
        fchmod(descriptor, old.st_mode & (keeps_owner ? 07777 : 0777));
    }
    return descriptor;
}

static void remove_hidden(char *name)
{
    if (name)
        unlink(name);
    free(name);
}

static void output_discard(Output *output)
{
    if (output->nameless >= 0)
        close(output->nameless);
    remove_hidden(output->temporary);
    remove_hidden(output->backup);
    free(output->target);
    free(output->path);
}

// ---- Adding ------------------------------------------------------------------------------------

gpuc_status gpuc_outputs_create(gpuc_device *device, gpuc_outputs **out)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return device_out_of_memory(device);
    **out = (gpuc_outputs){.device = device, .spool = -1};
    return GPUC_OK;
}

static void discard_all(gpuc_outputs *outputs)
{
    while (outputs->count > 0)
        output_discard(&outputs->items[--outputs->count]);
    if (outputs->spool >= 0)
        close(outputs->spool);
    outputs->spool = -1;
    npz_queue_clear(&outputs->members);
}

void gpuc_outputs_destroy(gpuc_outputs *outputs)
{
    if (!outputs)
        return;
    discard_all(outputs);
    free(outputs->items);
    free(outputs);
}

// Closes the descriptor. Some file systems report a full disk only when they are synced.
static gpuc_status encode(DataFile *file, int descriptor, bool sync)
{
    file->stream = descriptor >= 0 ? fdopen(descriptor, "wb") : NULL;
    if (!file->stream) {
        gpuc_status status = file_fail_errno(file, errno);
        if (descriptor >= 0)
            close(descriptor);
        return status;
    }
    gpuc_status status = file->format->write(file);
    if (status == GPUC_OK && (ferror(file->stream) || fflush(file->stream) != 0 ||
                              (sync && fsync(descriptor) != 0 && errno != EINVAL)))
        status = file_fail_errno(file, errno);
    if (fclose(file->stream) != 0 && status == GPUC_OK)
        status = file_fail_errno(file, errno);
    return status;
}

static gpuc_status stage(gpuc_outputs *outputs, Output *output, DataFile *file)
{
    if (outputs->count >= MAX_NAMELESS && outputs->spool < 0)
        outputs->spool = create_nameless(output);
    if (outputs->spool < 0)
        return encode(file, create_temporary(outputs, output), true);
    output->spooled[0] = lseek(outputs->spool, 0, SEEK_END);
    gpuc_status status = encode(file, fcntl(outputs->spool, F_DUPFD_CLOEXEC, 0), false);
    output->spooled[1] = lseek(outputs->spool, 0, SEEK_END);
    return status;
}

// The members wait beside their archive if they can, since /tmp may be small.
static gpuc_status queue_member(NpzQueue *queue, const Output *output, const DataFile *file)
{
    int descriptor = queue->spool || is_special(file->path) ? -1 : create_nameless(output);
    if (descriptor >= 0 && !(queue->spool = fdopen(descriptor, "w+b")))
        close(descriptor);
    if (!queue->spool && !(queue->spool = tmpfile()))
        return file_fail_errno(file, errno);
    return npz_queue_add(queue, file, output->target);
}

gpuc_status outputs_add_file(gpuc_outputs *outputs, DataFile *file)
{
    Output output = {.nameless = -1};
    if (!heap_reserve(outputs, outputs->count + 1) || !(output.path = strdup(file->path)))
        return device_out_of_memory(file->device);
    gpuc_status status = output_check(file, &output.target);
    bool special = is_special(file->path);
    bool is_member = status == GPUC_OK && npz_is_format(file) && !file->members;
    if (is_member && output.target) {
        status = queue_member(&outputs->members, &output, file);
    } else if (status == GPUC_OK && output.target) {
        status = special ? encode(file, open(file->path, O_WRONLY | O_CLOEXEC), false)
                         : stage(outputs, &output, file);
    }
    if (status == GPUC_OK && !special && !is_member)
        outputs->items[outputs->count++] = output;
    else
        output_discard(&output);
    return status;
}

gpuc_status outputs_add_descriptor(gpuc_outputs *outputs, const DataFile *file, int *descriptor)
{
    Output output = {.nameless = -1};
    *descriptor = -1;
    if (!heap_reserve(outputs, outputs->count + 1) || !(output.path = strdup(file->path)))
        return device_out_of_memory(file->device);
    gpuc_status status = find_target(file, &output.target);
    bool special = is_special(file->path);
    if (status == GPUC_OK && output.target) {
        *descriptor =
            special ? open(file->path, O_WRONLY | O_CLOEXEC) : create_temporary(outputs, &output);
        status = *descriptor >= 0 ? GPUC_OK : file_fail_errno(file, errno);
    }
    if (status == GPUC_OK && !special)
        outputs->items[outputs->count++] = output;
    else
        output_discard(&output);
    return status;
}

gpuc_status gpuc_outputs_add(gpuc_outputs *outputs, const char *path, const gpuc_array *array)
{
    FileName name = file_name_split(path);
    DataFile file = {outputs->device, name.path, .writing = true, .array = *array,
                     .part = name.part};
    return outputs_add_file(outputs, &file);
}

// ---- Committing --------------------------------------------------------------------------------

static bool unspool(gpuc_outputs *outputs, Output *output)
{
    int descriptor = create_temporary(outputs, output);
    bool copied = descriptor >= 0;
    for (off_t at = output->spooled[0], end = output->spooled[1]; copied && at < end;) {
        char bytes[COPY_BYTES];
        ssize_t count = pread(outputs->spool, bytes,
                              (size_t)(end - at < COPY_BYTES ? end - at : COPY_BYTES), at);
        count = count > 0 ? write(descriptor, bytes, (size_t)count) : -1;
        copied = count > 0;
        at += count;
    }
    copied = copied && (fsync(descriptor) == 0 || errno == EINVAL);
    return descriptor >= 0 && close(descriptor) == 0 && copied;
}

static bool replace(gpuc_outputs *outputs, Output *output)
{
    if (!output->temporary && output->nameless < 0 && !unspool(outputs, output))
        return false;
    if (!output->temporary &&
        make_hidden(outputs, output, &output->temporary, name_the_nameless) != 0)
        return false;
    // On a file system without links, this file cannot be put back should a later one fail.
    output->is_new =
        make_hidden(outputs, output, &output->backup, link_old_contents) != 0 && errno == ENOENT;
    if (rename(output->temporary, output->target) != 0)
        return false;
    free(output->temporary);
    output->temporary = NULL;
    return true;
}

static gpuc_status replace_all(gpuc_outputs *outputs)
{
    size_t done = 0;
    while (done < outputs->count && replace(outputs, &outputs->items[done]))
        done++;
    if (done == outputs->count)
        return GPUC_OK;

    DataFile file = {.device = outputs->device, .path = outputs->items[done].path, .writing = true};
    gpuc_status status = file_fail_errno(&file, errno);
    while (done-- > 0) {
        const Output *output = &outputs->items[done];
        if (output->backup)
            rename(output->backup, output->target);
        else if (output->is_new)
            unlink(output->target);
    }
    return status;
}

static int compare_targets(const void *a, const void *b)
{
    return strcmp(((const Output *)a)->target, ((const Output *)b)->target);
}

static gpuc_status check_distinct(gpuc_outputs *outputs)
{
    qsort(outputs->items, outputs->count, sizeof *outputs->items, compare_targets);
    for (size_t i = 1; i < outputs->count; i++) {
        const Output *output = &outputs->items[i];
        DataFile file = {.device = outputs->device, .path = output->path, .writing = true};
        if (compare_targets(output - 1, output) == 0)
            return file_fail(&file, "two outputs are the same file");
    }
    return GPUC_OK;
}

gpuc_status gpuc_outputs_commit(gpuc_outputs *outputs)
{
    gpuc_status status = gpuc_device_wait(outputs->device);
    if (status != GPUC_OK)
        return status;
    status = npz_queue_pack(&outputs->members, outputs->device, outputs);
    if (status == GPUC_OK && outputs->count > 0)
        status = check_distinct(outputs);
    if (status == GPUC_OK)
        status = replace_all(outputs);
    discard_all(outputs);
    return status;
}

gpuc_status output_write_now(DataFile *file, gpuc_status (*commit)(gpuc_outputs *outputs))
{
    gpuc_outputs *outputs;
    gpuc_status status = gpuc_outputs_create(file->device, &outputs);
    if (!outputs)
        return status;
    status = outputs_add_file(outputs, file);
    // `commit` may hold signals back, and a pipe can wait for ever for its reader.
    if (status == GPUC_OK)
        status = commit && !is_special(file->path) ? commit(outputs) : gpuc_outputs_commit(outputs);
    gpuc_outputs_destroy(outputs);
    return status;
}
