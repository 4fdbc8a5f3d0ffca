#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for flock and asprintf
#include "data/npz_queue.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/heap.h"

struct QueuedMember {
    NpzMember member;
    char *target;
    char *lock_path; // null unless `lock` is held
    int lock;
};

gpuc_status npz_queue_add(NpzQueue *queue, const DataFile *file, const char *target)
{
    DataFile spooled = *file;
    spooled.stream = queue->spool;
    clearerr(queue->spool);
    off_t start = ftello(queue->spool);
    gpuc_status status = npy_write(&spooled);
    if (status == GPUC_OK && (ferror(queue->spool) || fflush(queue->spool) != 0))
        status = file_fail_errno(file, errno);
    if (status != GPUC_OK)
        return status;

    StreamRange bytes = {queue->spool, (uint64_t)start, (uint64_t)(ftello(queue->spool) - start)};
    QueuedMember queued = {{npz_member_name(file), bytes}, .target = strdup(target)};
    if (!queued.member.name || !queued.target || !heap_reserve(queue, queue->count + 1)) {
        free(queued.member.name);
        free(queued.target);
        return device_out_of_memory(file->device);
    }
    queue->items[queue->count++] = queued;
    return GPUC_OK;
}

// Two runs that add to one archive at once would each drop the other's member. The archive itself
// cannot hold the lock, since it is replaced and may not exist yet. Where no lock can be had, as on
// some network file systems, the commit goes on without one.
static void lock_archive(QueuedMember *first)
{
    const char *slash = strrchr(first->target, '/');
    struct stat held = {0};
    struct stat named;
    char *path;
    if (!slash || (stat(first->target, &named) == 0 && !S_ISREG(named.st_mode)) ||
        asprintf(&path, "%.*s/.gpuc-%s.lock", (int)(slash - first->target), first->target,
                 slash + 1) < 0)
        return;
    for (int lock; (lock = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666)) >= 0;) {
        int error = flock(lock, LOCK_EX) == 0 && fstat(lock, &held) == 0 ? 0 : errno;
        // Whoever held the lock before has removed its file, and a new one may stand there.
        bool is_stale = !error && (stat(path, &named) != 0 || named.st_ino != held.st_ino);
        if (error != EINTR && !is_stale) {
            first->lock_path = path;
            first->lock = lock;
            return;
        }
        close(lock);
    }
    free(path);
}

// Every process locks its archives in this order, so no two wait for each other.
static int compare_queued(const void *left, const void *right)
{
    const QueuedMember *a = left;
    const QueuedMember *b = right;
    int order = strcmp(a->target, b->target);
    return order ? order : a->member.bytes.start < b->member.bytes.start ? -1 : 1;
}

static gpuc_status pack_archive(QueuedMember *queued, size_t count, gpuc_device *device,
                                gpuc_outputs *outputs)
{
    NpzMember *members = calloc(count, sizeof *members);
    if (!members)
        return device_out_of_memory(device);
    DataFile file = {device,
                     queued->target,
                     .writing = true,
                     .array = {gpuc_element_of(GPUC_U8), .axes = 1},
                     .members = members,
                     .member_count = count};
    gpuc_status status = GPUC_OK;
    for (size_t i = 0; i < count && status == GPUC_OK; i++) {
        members[i] = queued[i].member;
        for (size_t earlier = 0; earlier < i && status == GPUC_OK; earlier++) {
            if (strcmp(members[earlier].name, members[i].name) == 0)
                status = file_fail(&file, "two outputs are its member %s", members[i].name);
        }
    }
    if (status == GPUC_OK) {
        lock_archive(queued);
        status = outputs_add_file(outputs, &file);
    }
    free(members);
    return status;
}

gpuc_status npz_queue_pack(NpzQueue *queue, gpuc_device *device, gpuc_outputs *outputs)
{
    QueuedMember *items = queue->items;
    if (queue->count > 0)
        qsort(items, queue->count, sizeof *items, compare_queued);
    gpuc_status status = GPUC_OK;
    for (size_t first = 0, end = 0; first < queue->count && status == GPUC_OK; first = end) {
        while (end < queue->count && strcmp(items[end].target, items[first].target) == 0)
            end++;
        status = pack_archive(&items[first], end - first, device, outputs);
    }
    return status;
}

void npz_queue_clear(NpzQueue *queue)
{
    for (size_t i = 0; i < queue->count; i++) {
        QueuedMember *queued = &queue->items[i];
        if (queued->lock_path) {
            unlink(queued->lock_path);
            close(queued->lock);
        }
        free(queued->lock_path);
        free(queued->target);
        free(queued->member.name);
    }
    if (queue->spool)
        fclose(queue->spool);
    free(queue->items);
    *queue = (NpzQueue){0};
}
