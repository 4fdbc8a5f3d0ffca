// An entry is a checksum and then its bytes. It is written under another name and renamed, so a
// reader finds a whole one or none; the checksum is for what a crash of the machine leaves.
#include "core/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/heap.h"

#define PREFIX "gpuc-"

enum {
    KEY_DIGITS = 16,
    NAME_SIZE = 64,
    LEAST_CHARGE = 16 << 10, // for a file, which bounds their number too
};

uint64_t disk_cache_hash(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static uint64_t checksum(uint64_t key, const void *bytes, size_t size)
{
    return disk_cache_hash(disk_cache_hash(DISK_CACHE_SEED, &key, sizeof key), bytes, size);
}

// ---- The folder --------------------------------------------------------------------------------

// A driver trusts what it is given, so nobody else may be able to write there. Gives -1 otherwise.
static int open_folder(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat info;
    if (folder < 0 || (fstat(folder, &info) == 0 && info.st_uid == geteuid() &&
                       !(info.st_mode & (S_IWGRP | S_IWOTH))))
        return folder;
    close(folder);
    return -1;
}

static void make_folders(const char *path)
{
    char *part = strdup(path);
    if (!part)
        return;
    for (char *slash = strchr(part, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(part, S_IRWXU);
        *slash = '/';
    }
    mkdir(part, S_IRWXU);
    free(part);
}

typedef struct {
    char name[NAME_SIZE];
    struct timespec used;
    uint64_t charge;
} CachedFile;

// An entry, or one that was never finished. Whatever else is in the folder is not ours to remove.
static bool describe_file(int folder, const char *name, CachedFile *file)
{
    struct stat info;
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0 || strlen(name) >= NAME_SIZE ||
        strspn(name + strlen(PREFIX), "0123456789abcdef") != KEY_DIGITS ||
        fstatat(folder, name, &info, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(info.st_mode))
        return false;
    *file =
        (CachedFile){.used = info.st_mtim,
                     .charge = info.st_size > LEAST_CHARGE ? (uint64_t)info.st_size : LEAST_CHARGE};
    memcpy(file->name, name, strlen(name));
    return true;
}

static int compare_newest_first(const void *left, const void *right)
{
    struct timespec a = ((const CachedFile *)left)->used, b = ((const CachedFile *)right)->used;
    return a.tv_sec != b.tv_sec ? (a.tv_sec < b.tv_sec) - (a.tv_sec > b.tv_sec)
                                : (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

static void make_room(DIR *listing, uint64_t wanted)
{
    HEAP_LIST(CachedFile) files = {0};
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this listing.
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (heap_reserve(&files, files.count + 1))
            files.count += describe_file(dirfd(listing), entry->d_name, &files.items[files.count]);
    }
    if (files.count > 0)
        qsort(files.items, files.count, sizeof *files.items, compare_newest_first);
    uint64_t total = wanted;
    for (size_t i = 0; i < files.count; i++) {
        total += files.items[i].charge;
        if (total > DISK_CACHE_BYTES)
            unlinkat(dirfd(listing), files.items[i].name, 0);
    }
    free(files.items);
}

// ---- Entries -----------------------------------------------------------------------------------

static void name_entry(char name[NAME_SIZE], uint64_t key)
{
    snprintf(name, NAME_SIZE, PREFIX "%0*" PRIx64, KEY_DIGITS, key);
}

static void *read_entry(int file, uint64_t key, size_t *size)
{
    struct stat info;
    uint64_t expected;
    if (fstat(file, &info) != 0 || !S_ISREG(info.st_mode) ||
        info.st_size <= (off_t)sizeof expected ||
        info.st_size > (off_t)(sizeof expected + DISK_CACHE_ENTRY_BYTES))
        return NULL;
    size_t length = (size_t)info.st_size - sizeof expected;
    void *bytes = malloc(length);
    if (!bytes || read(file, &expected, sizeof expected) != sizeof expected ||
        read(file, bytes, length) != (ssize_t)length || checksum(key, bytes, length) != expected) {
        free(bytes);
        return NULL;
    }
    // The time of the last change stands for the last use, which many file systems do not keep.
    futimens(file, NULL);
    *size = length;
    return bytes;
}

void *disk_cache_load(const char *folder, uint64_t key, size_t *size)
{
    *size = 0;
    int place = open_folder(folder);
    if (place < 0)
        return NULL;
    char name[NAME_SIZE];
    name_entry(name, key);
    int file = openat(place, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    close(place);
    if (file < 0)
        return NULL;
    void *bytes = read_entry(file, key, size);
    close(file);
    return bytes;
}

static void write_entry(int folder, uint64_t key, const void *bytes, size_t size)
{
    char name[NAME_SIZE], draft[NAME_SIZE];
    name_entry(name, key);
    name_entry(draft, key);
    // The time tells this draft from one that a killed process with the same id has left.
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(draft + strlen(name), NAME_SIZE - strlen(name), ".%d.%ld", (int)getpid(), now.tv_nsec);
    int file = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return;
    uint64_t sum = checksum(key, bytes, size);
    bool is_whole =
        write(file, &sum, sizeof sum) == sizeof sum && write(file, bytes, size) == (ssize_t)size;
    if (close(file) != 0 || !is_whole || renameat(folder, draft, folder, name) != 0)
        unlinkat(folder, draft, 0);
}

void disk_cache_store(const char *folder, uint64_t key, const void *bytes, size_t size)
{
    if (size > DISK_CACHE_ENTRY_BYTES)
        return;
    make_folders(folder);
    int place = open_folder(folder);
    if (place < 0)
        return;
    DIR *listing = fdopendir(place);
    if (!listing) {
        close(place);
        return;
    }
    make_room(listing, sizeof(uint64_t) + size);
    write_entry(place, key, bytes, size);
    closedir(listing);
}
