#include "rounds.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/gpuc_session.h"

typedef struct {
    const char *expected;
    double last_line; // when it came; 0 before the first
    Contender fastest;
} LineTimer;

static bool take_line(void *context, bool to_stderr, const char *bytes, size_t length)
{
    LineTimer *watch = context;
    if (to_stderr || length < 2)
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

Contender rounds_time(const Bench *bench, const TimedProgram *rounds)
{
    LineTimer watch = {rounds->expected, .fastest.seconds = INFINITY};
    char path[PATH_MAX], size[32];
    snprintf(path, sizeof path, "%s/%s.mi", bench->programs, rounds->name);
    snprintf(size, sizeof size, "%zu", rounds->n);
    gpuc_device_desc device = {rounds->on_cpu ? "cpu" : getenv("GPUC_DEVICE"),
                               .max_dispatch_ms = rounds->max_dispatch_ms};
    gpuc_session_desc desc = {.write = take_line, .context = &watch};
    gpuc_compile_desc program = {path,
                                 rounds->text,
                                 rounds->text ? strlen(rounds->text) : 0,
                                 .definitions = &(gpuc_definition){"N", size},
                                 .definition_count = 1,
                                 .no_fuse = rounds->unfused};
    gpuc_session *session = NULL;
    if ((rounds->on_cpu ? gpuc_session_device_create : gpuc_device_create)(&device, &desc.device) !=
            GPUC_OK ||
        gpuc_session_create(&desc, &session) != GPUC_OK ||
        gpuc_session_compile(session, &program) != GPUC_OK ||
        gpuc_session_run(session, NULL) != GPUC_OK)
        bench_fail("%s fails with N = %zu", path, rounds->n);
    gpuc_session_destroy(session);
    gpuc_device_destroy(desc.device);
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
