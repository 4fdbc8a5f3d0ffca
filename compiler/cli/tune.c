// What the command says of tuned schedules. `gpuc tune` gives a row of its table as each search
// ends, so that an interrupted run has shown all that it has kept.
#include <inttypes.h>
#include <string.h>

#include "cli/monitor.h"

#define ROW "%-*s  %14s  %5s  %10s  %10s  %8s  %s\n"

enum {
    PLACE_MARGIN = 5 // for a colon and the number of a line
};

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *place_text(Arena *arena, const Sources *sources, Span span)
{
    Position at = sources_position(sources, span.start);
    return arena_printf(arena, "%s:%" PRIu32, at.file ? base_name(at.file->path) : "", at.line);
}

static const char *size_text(Arena *arena, const TunerReport *report)
{
    const gpuc_launch_desc *launch = report->launch;
    uint32_t axes = report->kernel->axes;
    if (axes == 0)
        return arena_printf(arena, "%" PRId64 " blocks",
                            launch->grid[0] * launch->grid[1] * launch->grid[2]);
    Text text = {0};
    for (uint32_t axis = 0; axis < axes; axis++)
        text_printf(arena, &text, "%s%" PRId64, axis > 0 ? " x " : "",
                    launch->end[axis] - launch->start[axis]);
    return text_string(&text);
}

static const char *time_text(Arena *arena, double nanoseconds)
{
    return nanoseconds > 0 ? arena_printf(arena, "%.4f", nanoseconds / 1e6) : "-";
}

static const char *verdict_text(Arena *arena, const TunerReport *report)
{
    switch (report->verdict) {
    case TUNED_EARLIER:
    case TUNED_NOW:
        return report->choices;
    case TUNED_IN_VAIN:
        return arena_printf(arena, "%s, which could not be kept",
                            *report->choices ? report->choices : "the default");
    case UNTUNED_BEST:
        break;
    case UNTUNED_SLOW:
        return "not tuned: too little time for it";
    case UNTUNED_VARIES:
        return "not tuned: its results differ from run to run";
    case UNTUNED_FAILS:
        return "not tuned: it fails, or there is no memory to copy its arrays";
    }
    return "the default";
}

static const char *row_text(Arena *arena, const TunerReport *report, const char *place, int width)
{
    Text remark = {0};
    text_printf(arena, &remark, "%s", verdict_text(arena, report));
    if (report->was_cut_short)
        text_printf(arena, &remark, " (out of time)");
    if (report->differing > 0)
        text_printf(arena, &remark, " (%" PRIu32 " left out, for giving other bits)",
                    report->differing);
    const char *gain =
        report->time > 0 ? arena_printf(arena, "%.2fx", report->default_time / report->time) : "-";
    return arena_printf(arena, ROW, width, place, size_text(arena, report),
                        arena_printf(arena, "%" PRIu32, report->timed),
                        time_text(arena, report->default_time), time_text(arena, report->time),
                        gain, text_string(&remark));
}

const char *tune_describe(TuneTable *table, const TunerReport *report)
{
    Arena *arena = table->arena;
    const char *place = place_text(arena, table->sources, report->span);
    if (report->verdict == TUNED_EARLIER)
        return arena_printf(arena, "gpuc: %s has a tuned schedule: %s\n", place, report->choices);
    int width = (int)strlen(base_name(table->sources->files.items[0]->path)) + PLACE_MARGIN;
    const char *heading = table->rows++ > 0
                              ? ""
                              : arena_printf(arena, ROW, width, "line", "iterations", "tried",
                                             "default ms", "best ms", "speed-up", "schedule");
    table->kept += report->verdict == TUNED_NOW;
    table->has_lost_one |= report->verdict == TUNED_IN_VAIN;
    table->wants_time |= report->was_cut_short || report->verdict == UNTUNED_SLOW;
    return arena_printf(arena, "%s%s", heading, row_text(arena, report, place, width));
}

ExitStatus tune_conclude(const TuneTable *table, const char *device, const char *folder)
{
    if (table->has_lost_one)
        return cli_fail(
            EXIT_BAD_REQUEST,
            "cannot keep schedules in %s: it must be a folder of your own that only you "
            "can write to",
            folder);
    if (table->rows == 0)
        fputs("gpuc: no kernel has enough work to be worth tuning\n", stderr);
    else if (table->kept == 0)
        fprintf(stderr, "gpuc: found no schedule that is faster than the default on %s\n", device);
    else
        fprintf(stderr, "gpuc: kept %zu schedule%s for %s in %s\n", table->kept,
                table->kept == 1 ? "" : "s", device, folder);
    if (table->wants_time)
        fputs("gpuc: a larger --seconds may find more\n", stderr);
    return EXIT_OK;
}
