// From a kernel's C to its code in this process. The compiler and the loader work on files in a
// private folder that lasts for one kernel. The cache holds the object's bytes, so it is checked as
// any other entry is, and no file of it is ever mapped.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for mkdtemp
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "core/disk_cache.h"
#include "cpu/device.h"

extern char **environ;

#define DEFAULT_PATH "/usr/bin:/bin"
#define FOLDER_PREFIX "gpuc-kernel-"

enum {
    MAX_WORDS = 48,
    ABANDONED_SECONDS = 3600,
    MAX_QUOTED_BYTES = 1500,     // of what the compiler says
    LARGE_SOURCE_BYTES = 200000, // beyond this, -O2 takes seconds
};

// The kernel has its own vectors and fused products, and calls nothing but memcpy and its like.
static const char *const COMMON_FLAGS[] = {"-w",
                                           "-pipe",
                                           "-fPIC",
                                           "-shared",
                                           "-fwrapv",
                                           "-fno-strict-aliasing",
                                           "-ffp-contract=off",
                                           "-fno-math-errno",
                                           "-fno-trapping-math",
                                           "-fno-tree-vectorize",
                                           "-fno-stack-protector",
#ifndef __APPLE__
                                           "-nostdlib",
#endif
                                           NULL};

// ---- Finding the compiler ----------------------------------------------------------------------

static bool is_program(const char *path, struct stat *info)
{
    return stat(path, info) == 0 && S_ISREG(info->st_mode) && access(path, X_OK) == 0;
}

static bool find_program(const char *name, char path[PATH_MAX], struct stat *info)
{
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path, info);
    const char *folders = cpu_setting("PATH");
    for (folders = folders ? folders : DEFAULT_PATH; *folders; folders += *folders == ':') {
        int length = (int)strcspn(folders, ":");
        if (length > 0 && snprintf(path, PATH_MAX, "%.*s/%s", length, folders, name) < PATH_MAX &&
            is_program(path, info))
            return true;
        folders += length;
    }
    return false;
}

static bool find_compiler(char path[PATH_MAX], struct stat *info)
{
    const char *chosen = cpu_setting("GPUC_CC");
    if (chosen)
        return find_program(chosen, path, info);
    return find_program("cc", path, info) || find_program("gcc", path, info) ||
           find_program("clang", path, info);
}

bool toolchain_is_installed(void)
{
    char path[PATH_MAX];
    struct stat info;
    return find_compiler(path, &info);
}

static uint64_t hash_words(uint64_t hash, const char *const *words)
{
    for (; *words; words++)
        hash = disk_cache_hash(hash, *words, strlen(*words) + 1);
    return hash;
}

gpuc_status toolchain_find(gpuc_device *device, const InstructionSet *instructions, Toolchain *out)
{
    const char *chosen = cpu_setting("GPUC_CC");
    char path[PATH_MAX];
    struct stat info;
    if (!find_compiler(path, &info)) {
        device_fail(device, GPUC_NO_DEVICE,
                    "the CPU device needs a C compiler, and there is no `%s`",
                    chosen ? chosen : "cc");
        device->error.fix = "install GCC or Clang, or name one in GPUC_CC";
        return GPUC_NO_DEVICE;
    }
    // An upgrade changes these, and asking for the version would take longer than a warm start.
    const int64_t file[] = {info.st_size, info.st_mtime};
    uint64_t hash = disk_cache_hash(DISK_CACHE_SEED, file, sizeof file);
    hash = hash_words(hash, (const char *[]){path, instructions->name, NULL});
    hash = hash_words(hash_words(hash, COMMON_FLAGS), instructions->flags);
    char target[PATH_MAX];
    bool is_clang = realpath(path, target) && strstr(strrchr(target, '/'), "clang");
    *out = (Toolchain){strdup(path), is_clang, instructions, hash};
    return out->compiler ? GPUC_OK : device_out_of_memory(device);
}

// ---- The folder --------------------------------------------------------------------------------

typedef struct {
    char folder[PATH_MAX - NAME_MAX];
    char source[PATH_MAX];
    char messages[PATH_MAX];
    char object[PATH_MAX];
} Workshop;

static void name_files(Workshop *w)
{
    snprintf(w->source, PATH_MAX, "%s/kernel.c", w->folder);
    snprintf(w->messages, PATH_MAX, "%s/messages", w->folder);
    snprintf(w->object, PATH_MAX, "%s/kernel.so", w->folder);
}

// The loader takes two objects of one path to be the same, so the path has the key.
static bool open_workshop(Workshop *w, const char *parent, uint64_t key)
{
    if (!parent ||
        snprintf(w->folder, sizeof w->folder, "%s/" FOLDER_PREFIX "%016" PRIx64 "-XXXXXX", parent,
                 key) >= (int)sizeof w->folder ||
        !mkdtemp(w->folder))
        return false;
    name_files(w);
    return true;
}

static void close_workshop(const Workshop *w)
{
    unlink(w->source);
    unlink(w->messages);
    unlink(w->object);
    rmdir(w->folder);
}

// A process that is killed while it compiles leaves its folder behind.
static void close_abandoned_workshops(const char *parent)
{
    DIR *listing = opendir(parent);
    if (!listing)
        return;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this listing.
    for (const struct dirent *entry; (entry = readdir(listing));) {
        Workshop w;
        struct stat info;
        if (strncmp(entry->d_name, FOLDER_PREFIX, strlen(FOLDER_PREFIX)) != 0 ||
            snprintf(w.folder, sizeof w.folder, "%s/%s", parent, entry->d_name) >=
                (int)sizeof w.folder ||
            lstat(w.folder, &info) != 0 || !S_ISDIR(info.st_mode) || info.st_uid != geteuid() ||
            time(NULL) - info.st_mtime < ABANDONED_SECONDS)
            continue;
        name_files(&w);
        close_workshop(&w);
    }
    closedir(listing);
}

static bool write_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wbe");
    bool is_whole = file && fwrite(bytes, 1, size, file) == size;
    return file && fclose(file) == 0 && is_whole;
}

// From malloc, and followed by a zero; or null.
static char *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rbe");
    struct stat info;
    char *bytes =
        file && fstat(fileno(file), &info) == 0 ? calloc((size_t)info.st_size + 1, 1) : NULL;
    *size = bytes ? fread(bytes, 1, (size_t)info.st_size, file) : 0;
    if (file)
        fclose(file);
    return bytes;
}

// ---- Compiling ---------------------------------------------------------------------------------

typedef struct {
    const Toolchain *toolchain;
    gpuc_device *device;
    const char *name;
    const char *source;
    uint64_t key;
    void *object; // null until the cache or the compiler has given it
    size_t object_size;
} Build;

static size_t add_words(const char **words, size_t count, const char *const *more)
{
    for (; *more; more++)
        words[count++] = *more;
    return count;
}

// Gives 0 or an errno. In a process that ignores SIGCHLD the status is lost, and reads as success.
static int run_compiler(const Build *build, const Workshop *w, int *status)
{
    const char *level = strlen(build->source) < LARGE_SOURCE_BYTES ? "-O2" : "-O1";
    const char *words[MAX_WORDS] = {build->toolchain->compiler, level};
    size_t count = add_words(words, 2, COMMON_FLAGS);
    count = add_words(words, count, build->toolchain->instructions->flags);
    // A kernel's branches may nest deeper than Clang allows by default.
    if (build->toolchain->is_clang)
        words[count++] = "-fbracket-depth=4096";
    add_words(words, count, (const char *[]){"-o", w->object, w->source, NULL});

    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error != 0)
        return error;
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, w->messages, O_WRONLY | O_CREAT,
                                     S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    // GCC looks for its linker in the PATH, and has no default.
    char *const *variables = cpu_setting("PATH") ? environ : (char *[]){"PATH=" DEFAULT_PATH, NULL};
    pid_t child;
    error = posix_spawn(&child, words[0], &actions, NULL, (char *const *)words, variables);
    posix_spawn_file_actions_destroy(&actions);
    *status = 0;
    while (error == 0 && waitpid(child, status, 0) < 0 && errno == EINTR)
        continue;
    return error;
}

static gpuc_status fail_to_compile(const Build *build, const char *reason)
{
    int length = (int)smaller(strlen(reason), MAX_QUOTED_BYTES);
    while (length > 0 && reason[length - 1] == '\n')
        length--;
    device_fail(build->device, GPUC_NO_DEVICE, "%s could not compile kernel `%s`: %.*s",
                build->toolchain->compiler, build->name, length, reason);
    build->device->error.fix = "name a working GCC or Clang in GPUC_CC, or use `--device vulkan`";
    return GPUC_NO_DEVICE;
}

static gpuc_status compile(Build *build, const Workshop *w)
{
    int status, error = run_compiler(build, w, &status);
    if (error != 0)
        return fail_to_compile(build, strerror(error)); // NOLINT(concurrency-mt-unsafe)
    if (status == 0 && (build->object = read_file(w->object, &build->object_size)))
        return GPUC_OK;
    size_t size;
    char *said = read_file(w->messages, &size);
    gpuc_status failure =
        fail_to_compile(build, size > 0 ? said : "it gave no object, and no reason");
    free(said);
    return failure;
}

// ---- Loading -----------------------------------------------------------------------------------

// Leaves `*library` null if this folder will not do, such as one that is full or forbids code.
static gpuc_status load_in(Build *build, const Workshop *w, void **library)
{
    bool is_written = build->object ? write_file(w->object, build->object, build->object_size)
                                    : write_file(w->source, build->source, strlen(build->source));
    gpuc_status status = is_written && !build->object ? compile(build, w) : GPUC_OK;
    if (is_written && status == GPUC_OK)
        *library = dlopen(w->object, RTLD_NOW | RTLD_LOCAL);
    if (*library && !dlsym(*library, CPU_KERNEL_SYMBOL)) {
        dlclose(*library);
        *library = NULL;
    }
    return status;
}

static gpuc_status load(Build *build, void **library)
{
    const char *parents[] = {cpu_setting("TMPDIR"), "/tmp", cpu_setting("XDG_RUNTIME_DIR"),
                             "/var/tmp", "/dev/shm"};
    gpuc_status status = GPUC_OK;
    for (size_t k = 0; status == GPUC_OK && !*library && k < sizeof parents / sizeof *parents;
         k++) {
        Workshop workshop;
        if (!open_workshop(&workshop, parents[k], build->key))
            continue;
        if (!build->object)
            close_abandoned_workshops(parents[k]);
        status = load_in(build, &workshop, library);
        close_workshop(&workshop);
    }
    return status;
}

gpuc_status toolchain_load(const Toolchain *toolchain, const gpuc_kernel *kernel, void **library)
{
    const char *source = (const char *)kernel->desc->code,
               *cache = kernel->device->desc.pipeline_cache;
    Build build = {toolchain, kernel->device, kernel->desc->name, source,
                   .key = disk_cache_hash(toolchain->identity, source, strlen(source))};
    *library = NULL;
    if (cache && (build.object = disk_cache_load(cache, build.key, &build.object_size))) {
        load(&build, library);
        free(build.object);
        build.object = NULL;
        if (*library)
            return GPUC_OK;
    }
    gpuc_status status = load(&build, library);
    if (cache && *library)
        disk_cache_store(cache, build.key, build.object, build.object_size);
    free(build.object);
    if (status != GPUC_OK || *library)
        return status;
    device_fail(build.device, GPUC_NO_DEVICE,
                "cannot load kernel `%s`: no temporary folder takes files and lets them run",
                build.name);
    build.device->error.fix = "name such a folder in TMPDIR, or use `--device vulkan`";
    return GPUC_NO_DEVICE;
}
