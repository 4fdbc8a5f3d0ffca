#include "rounds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "driver/compile.h"
#include "vm/vm.h"

typedef struct {
    const char *expected;
    double last_line; // when it came; 0 before the first
    Contender fastest;
} Stopwatch;

static bool take_line(void *context, VmStream stream, const char *bytes, size_t length)
{
    Stopwatch *watch = context;
    if (stream != VM_STDOUT || length < 2)
        return true;
    char line[32];
    snprintf(line, sizeof line, "%.*s", (int)length, bytes);
    line[strcspn(line, "\n")] = '\0';
    if (strcmp(line, watch->expected) != 0)
        bench_fail("a round printed %s instead of %s", line, watch->expected);
    double now = bench_now();
    if (watch->last_line > 0)
        watch->fastest.seconds = fmin(watch->fastest.seconds, now - watch->last_line);
    watch->last_line = now;
    return true;
}

Contender rounds_time(const Bench *bench, const Rounds *rounds)
{
    Stopwatch watch = {rounds->expected, .fastest.seconds = INFINITY};
    Compilation c;
    compilation_init(&c, NULL);
    const char *path = arena_printf(&c.arena, "%s/%s.mi", bench->programs, rounds->name);
    const char *problem = "it does not compile";
    const SourceFile *source = sources_read(&c.sources, path, &problem);
    Definition size = {"N", arena_printf(&c.arena, "%zu", rounds->n)};
    if (!source ||
        !compile(&c, source,
                 &(CompileOptions){{&size, 1, 1}, .prepare = true, .fuse = !rounds->unfused}))
        bench_fail("%s: %s", path, problem);
    VmOptions options = {.device = getenv("GPUC_DEVICE"),
                         .max_dispatch_ms = rounds->max_dispatch_ms,
                         .write = take_line,
                         .write_context = &watch,
                         .interactive = true};
    if (vm_run(c.module, &options, &c.diags) != VM_FINISHED)
        bench_fail("%s fails with N = %zu", path, rounds->n);
    compilation_destroy(&c);
    return watch.fastest;
}

bool rounds_run_on_software(void)
{
    const gpuc_device_info *info;
    gpuc_device *device = bench_open_device(&info);
    bool is_software = info->profile.software;
    gpuc_device_destroy(device);
    return is_software;
}
