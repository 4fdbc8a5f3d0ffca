#include "cli/monitor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t launches;
    double time; // on the device
    uint64_t uploaded;
    uint64_t read_back;
    uint64_t copied;
    uint64_t sent;
    double transfer_time; // on the host
} Costs;

struct ProfileRow {
    Position at;
    Costs costs;
    const ProfileRow *fused_into; // the row that has this one's time
};

static ProfileRow *row_at(Profile *profile, Span span)
{
    Position at = sources_position(profile->sources, span.start);
    const uint32_t key[] = {at.file ? at.file->base : 0, at.line};
    void **slot = map_slot(profile->arena, &profile->by_line, key, sizeof key);
    if (!*slot) {
        ProfileRow *row = *slot = arena_new(profile->arena, ProfileRow);
        row->at = at;
        vec_push(profile->arena, &profile->rows, row);
    }
    return *slot;
}

void profile_launch(Profile *profile, const IrInst *launch)
{
    ProfileRow *first = row_at(profile, launch->span);
    first->costs.launches++;
    const IrKernel *kernel = launch->kernel;
    for (size_t i = 1; i < kernel->fused.count; i++) {
        ProfileRow *row = row_at(profile, kernel->fused.items[i]->span);
        row->costs.launches++;
        if (row != first)
            row->fused_into = first;
    }
}

void profile_event(Profile *profile, Span span, const gpuc_event *event)
{
    Costs *costs = &row_at(profile, span)->costs;
    switch (event->kind) {
    case GPUC_EVENT_KERNEL:
    case GPUC_EVENT_COPY:
        costs->copied += event->bytes;
        costs->time += event->duration;
        break;
    case GPUC_EVENT_UPLOAD:
        costs->uploaded += event->bytes;
        costs->transfer_time += event->duration;
        break;
    case GPUC_EVENT_READBACK:
        costs->read_back += event->bytes;
        costs->transfer_time += event->duration;
        break;
    case GPUC_EVENT_SEND:
        costs->sent += event->bytes;
        costs->transfer_time += event->duration;
        break;
    }
}

// ---- The table ---------------------------------------------------------------------------------

#define SENT_WIDTH 11
#define COLUMNS "%-*s %9s %10s %6s %10s %10s %10s%*s %11s"

typedef struct {
    Arena *arena;
    Text text;
    int label_width;
    int sent_width; // 0 if there is no such column
    Costs total;
} CostTable;

static const char *count_text(Arena *arena, uint64_t count)
{
    return count > 0 ? arena_printf(arena, "%" PRIu64, count) : "-";
}

static const char *time_text(Arena *arena, double nanoseconds)
{
    return nanoseconds > 0 ? arena_printf(arena, "%.3f", nanoseconds / 1e6) : "-";
}

const char *profile_size_text(Arena *arena, uint64_t bytes)
{
    static const char *const UNITS[] = {"kB", "MB", "GB", "TB"};
    if (bytes < 10000)
        return bytes > 0 ? arena_printf(arena, "%" PRIu64 " B", bytes) : "-";
    double size = (double)bytes / 1000;
    size_t unit = 0;
    for (; size >= 1000 && unit + 1 < COUNT_OF(UNITS); unit++)
        size /= 1000;
    return arena_printf(arena, "%.1f %s", size, UNITS[unit]);
}

static const char *label(Arena *arena, const ProfileRow *row)
{
    return row->at.file ? arena_printf(arena, "%s:%" PRIu32, row->at.file->path, row->at.line) : "";
}

static void put_row(CostTable *table, const char *name, const ProfileRow *row)
{
    Arena *arena = table->arena;
    const Costs *costs = &row->costs;
    const char *remark = row->fused_into
                             ? arena_printf(arena, "  fused into %s", label(arena, row->fused_into))
                             : "";
    const char *share = costs->time > 0
                            ? arena_printf(arena, "%.0f%%", 100 * costs->time / table->total.time)
                            : "-";
    text_printf(arena, &table->text, COLUMNS "%s\n", table->label_width, name,
                count_text(arena, costs->launches), time_text(arena, costs->time), share,
                profile_size_text(arena, costs->uploaded),
                profile_size_text(arena, costs->read_back), profile_size_text(arena, costs->copied),
                table->sent_width, table->sent_width ? profile_size_text(arena, costs->sent) : "",
                time_text(arena, costs->transfer_time), remark);
}

static void include(CostTable *table, const ProfileRow *row)
{
    int width = (int)strlen(label(table->arena, row));
    table->label_width = width > table->label_width ? width : table->label_width;
    table->total.launches += row->costs.launches;
    table->total.time += row->costs.time;
    table->total.uploaded += row->costs.uploaded;
    table->total.read_back += row->costs.read_back;
    table->total.sent += row->costs.sent;
    table->total.copied += row->costs.copied;
    table->total.transfer_time += row->costs.transfer_time;
}

static int compare_rows(const void *left, const void *right)
{
    Position a = (*(const ProfileRow *const *)left)->at;
    Position b = (*(const ProfileRow *const *)right)->at;
    if (a.file != b.file)
        return !a.file || (b.file && a.file->base < b.file->base) ? -1 : 1;
    return (a.line > b.line) - (a.line < b.line);
}

const char *profile_table(Profile *profile, const char *device, double elapsed)
{
    Arena *arena = profile->arena;
    if (profile->rows.count == 0)
        return arena_printf(arena, "profile: %.3f ms in all, and nothing ran on a device\n",
                            elapsed / 1e6);
    qsort(profile->rows.items, profile->rows.count, sizeof(ProfileRow *), compare_rows);
    CostTable table = {arena, .label_width = (int)strlen("total"),
                       .sent_width = profile->ranks > 0 ? SENT_WIDTH : 0};
    if (profile->ranks > 0)
        device = arena_printf(arena, "rank 0 of %" PRIu32 ", with %s", profile->ranks, device);
    for (size_t i = 0; i < profile->rows.count; i++)
        include(&table, profile->rows.items[i]);

    text_printf(arena, &table.text, "profile: %.3f ms in all, on %s\n" COLUMNS "\n", elapsed / 1e6,
                device, table.label_width, "line", "launches", "device ms", "share", "uploaded",
                "read back", "copied", table.sent_width, table.sent_width ? "sent" : "",
                "transfer ms");
    for (size_t i = 0; i < profile->rows.count; i++)
        put_row(&table, label(arena, profile->rows.items[i]), profile->rows.items[i]);
    put_row(&table, "total", &(ProfileRow){.costs = table.total});
    return text_string(&table.text);
}
