// Puts a schedule into words, for `check --report` and `--dump-ir`.
#include <inttypes.h>

#include "base/text.h"
#include "schedule/schedule.h"

typedef struct {
    const Shader *shader;
    const Schedule *schedule;
    const char *margin;
    Text text;
} Describer;

#define say(d, format, ...) \
    text_printf((d)->shader->arena, &(d)->text, "%s" format "\n", (d)->margin, __VA_ARGS__)

// Such as "16 x 4".
static const char *shape(const Describer *d, const uint32_t *size, uint32_t axes)
{
    Text text = {0};
    for (uint32_t k = 0; k < axes; k++)
        text_printf(d->shader->arena, &text, "%s%" PRIu32, k > 0 ? " x " : "", size[k]);
    return text_string(&text);
}

static void describe_mapping(Describer *d)
{
    const Schedule *schedule = d->schedule;
    const gpuc_kernel_desc *desc = &d->shader->desc;
    const uint32_t *tile = schedule->tile;
    bool is_a_row = desc->reduction_count > 0 || schedule->mapping == MAPPING_TEAMS;
    if (schedule->mapping != MAPPING_AS_LAUNCHED)
        say(d, "a group has %s threads", shape(d, schedule->group, is_a_row ? 1 : desc->axes));
    switch (schedule->mapping) {
    case MAPPING_AS_LAUNCHED:
        say(d, "%s", "threads and groups are as the launch gives them");
        break;
    case MAPPING_TILES:
    case MAPPING_STAGED_TILES:
        if (tile[0] * tile[1] * tile[2] == 1)
            say(d, "%s", "a thread takes one iteration");
        else
            say(d, "a thread takes a tile of %s iterations, unrolled and jammed",
                shape(d, tile, desc->axes));
        break;
    case MAPPING_RUNS:
        say(d, "a thread takes a run of up to %" PRIu32 " iterations, %" PRIu32 " at a time",
            tile[0], schedule->run_width);
        break;
    case MAPPING_FLAT_RUNS:
        say(d, "a thread takes a run of up to %" PRIu32 " iterations, 1 at a time", tile[0]);
        break;
    case MAPPING_GANGS:
        break;
    case MAPPING_TEAMS:
        say(d, "a team of %" PRIu32 " threads takes one iteration", schedule->team.members);
        break;
    }
    const char *innermost = desc->axis_names[d->shader->written_axis[0]];
    if (schedule->team.lies_along_loops)
        say(d, "%s", "neighbouring threads take neighbouring trips of a loop");
    else if (schedule->staging.neighbours[0] > 1)
        say(d, "a thread's values of %s come as %" PRIu32 " neighbours at a time", innermost,
            schedule->staging.neighbours[0]);
    else if (tile[0] > 1 && !schedule->is_interleaved)
        say(d, "a thread's values of %s are neighbours", innermost);
    else if (tile[0] > 1 || desc->axes > 1 || schedule->mapping == MAPPING_TEAMS)
        say(d, "neighbouring threads take neighbouring values of %s", innermost);
    if (schedule->rotation > 0)
        say(d, "they begin %" PRIu32 " values into the range, which aligns their accesses",
            schedule->rotation);
}

static void describe_gang(Describer *d)
{
    const Shader *s = d->shader;
    const Schedule *schedule = d->schedule;
    const Gang *gang = &schedule->gang;
    const char *const *names = s->desc.axis_names;
    if (s->kernel->axes == 0)
        say(d, "the %" PRIu32 " lanes of a vector take neighbouring threads", gang->lanes);
    else if (gang->lies_along_loops)
        say(d, "the %" PRIu32 " lanes of a vector take neighbouring trips of a loop", gang->lanes);
    else if (gang->lanes > 1)
        say(d, "the %" PRIu32 " lanes of a vector take neighbouring values of %s", gang->lanes,
            names[s->written_axis[0]]);
    else
        say(d, "%s", "the code is scalar");
    if (schedule->tile[0] * schedule->tile[1] * schedule->tile[2] > 1)
        say(d, "a tile has %s %s, unrolled and jammed", shape(d, schedule->tile, s->kernel->axes),
            gang->lanes > 1 ? "vectors" : "iterations");
    if (gang->aligns_rows)
        say(d, "whole vectors start at a multiple of %" PRIu32, gang->lanes);
    if (gang->may_stream)
        say(d, "%s", "what is only written goes past the caches, if the buffers exceed them");
    if (s->kernel->axes > 0)
        say(d,
            "a core takes a block of at least %" PRIu32
            " iterations, in steps of %s, first along %s",
            gang->block_iterations, shape(d, gang->granule, s->kernel->axes),
            names[s->written_axis[gang->order[0]]]);
}

static const char *manner_of(UnrollKind kind)
{
    switch (kind) {
    case UNROLL_FULLY:
        return ", which removes it";
    case UNROLL_PREDICATED:
        return ", and holds its results once it has ended";
    case UNROLL_GUARDED:
        return ", with a test in each copy";
    case UNROLL_NONE:
    case UNROLL_CONSTANT:
    case UNROLL_COUNTED:
        break;
    }
    return "";
}

static void describe_staging(Describer *d)
{
    const Staging *staging = &d->schedule->staging;
    const char *plural = staging->loads.count == 1 ? "" : "s";
    if (staging->loads.count == 0)
        return;
    if (d->schedule->mapping == MAPPING_GANGS)
        say(d, "the loop on line %" PRIu32 " reads packed panels, and is unrolled by %" PRIu32,
            sources_position(d->shader->sources, staging->span.start).line, staging->factor);
    else if (staging->kind == STAGED_LOOP)
        say(d,
            "the loop on line %" PRIu32 " has %zu load%s staged in shared memory, %" PRIu32
            " trips at a time, and is unrolled by %" PRIu32,
            sources_position(d->shader->sources, staging->span.start).line, staging->loads.count,
            plural, staging->depth, staging->factor);
    else if (staging->kind == STAGED_WINDOW)
        say(d, "the group keeps the window%s of %zu load%s in shared memory", plural,
            staging->loads.count, plural);
    else
        say(d, "the group transposes %zu load%s in shared memory", staging->loads.count, plural);
}

static void describe_updates(Describer *d)
{
    const Shader *s = d->shader;
    const Schedule *schedule = d->schedule;
    bool has_gangs = schedule->gang.lanes > 0;
    const char *copies = has_gangs                    ? "each block counts in its own copy"
                         : schedule->gathers_by_group ? "each group counts in shared memory"
                                                      : "each thread counts in its own copy";
    for (size_t k = 0; k < schedule->privatised.count; k++) {
        const IrValue *buffer =
            s->func->body->parameters.items[schedule->privatised.items[k].parameter];
        say(d, "%s is privatised: %s", buffer->name ? buffer->name : "an array", copies);
    }
    for (size_t k = 0; k < schedule->reductions.count; k++) {
        const ReductionSchedule *choice = &schedule->reductions.items[k];
        const char *name = s->desc.reductions[k].name;
        if (choice->is_binned)
            say(d, "%s is privatised: %s", name, copies);
        else if (has_gangs)
            say(d, "%s is reduced by %seach block, then by the host", name,
                choice->by_subgroups ? "each lane, " : "");
        else
            say(d, "%s is reduced by each thread, %s%sthen by the host", name,
                choice->by_subgroups ? "each subgroup, " : "",
                schedule->gathers_by_group ? "each group, " : "");
    }
}

const char *schedule_describe(const Shader *s, const Schedule *schedule, const char *margin)
{
    Describer d = {s, schedule, .margin = margin};
    if (schedule->gang.lanes > 0)
        describe_gang(&d);
    else
        describe_mapping(&d);
    describe_staging(&d);
    for (size_t k = 0; k < schedule->loops.count; k++) {
        const LoopSchedule *loop = &schedule->loops.items[k];
        uint32_t line = sources_position(s->sources, loop->span.start).line;
        if (loop->is_scanned)
            say(&d, "the lanes scan the running totals of the loop on line %" PRIu32, line);
        else if (loop->is_split && schedule->gang.lanes > 0)
            say(&d,
                "the loop on line %" PRIu32 " is split between the lanes, %" PRIu32
                " vectors at a time",
                line, loop->factor);
        else if (loop->is_split)
            say(&d, "the loop on line %" PRIu32 " is split between the team", line);
        if (loop->kind != UNROLL_NONE)
            say(&d, "the loop on line %" PRIu32 " is unrolled by %" PRIu32 "%s", line, loop->factor,
                manner_of(loop->kind));
    }
    describe_updates(&d);
    if (schedule->spills)
        say(&d, "local arrays of %" PRIu64 " words are spilled to a buffer",
            legalize_spillable_words(s));
    if (schedule->is_tuned && schedule->access_words > 1)
        say(&d, "a thread's neighbouring accesses merge, up to %" PRIu32 " words of 32 bits",
            schedule->access_words);
    return text_string(&d.text);
}
