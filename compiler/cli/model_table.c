// `--device model --profile` for a reader: a table for each kernel, and what makes it slow.
#include <inttypes.h>
#include <string.h>

#include "cli/monitor.h"

#define COLUMNS "  %-*s %12s %6s %10s %10s %6s %14s\n"

// Below these, a remark would be noise.
static const double WASTEFUL_RATIO = 1.5;   // of a cost to the least
static const double NOTABLE_SHARE = 0.05;   // of the kernel's cost, or of the run's
static const double IDLE_LANES_BELOW = 0.5; // the share of lanes that are active
static const double LONG_THREAD = 1000;     // instructions

typedef struct {
    Arena *arena;
    Text *text;
    const KernelFigures *kernel;
} KernelTable;

static const char *amount_text(Arena *arena, double amount)
{
    static const char UNITS[] = "kMGTP";
    if (amount < 1e5)
        return amount > 0 ? arena_printf(arena, "%.0f", amount) : "-";
    size_t unit = 0;
    for (amount /= 1000; amount >= 1000 && UNITS[unit + 1]; unit++)
        amount /= 1000;
    return arena_printf(arena, "%.1f%c", amount, UNITS[unit]);
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static const char *line_label(const KernelTable *t, Position at)
{
    if (at.file == t->kernel->at.file)
        return arena_printf(t->arena, "%" PRIu32, at.line);
    return arena_printf(t->arena, "%s:%" PRIu32, at.file->path, at.line);
}

static double active_share(const WorkFigures *work)
{
    return work->instructions > 0 ? work->lane_instructions / work->instructions / MODEL_WARP_SIZE
                                  : 1;
}

// ---- Figures -----------------------------------------------------------------------------------

static const char *bytes_text(Arena *arena, double bytes)
{
    return bytes > 0 ? profile_size_text(arena, (uint64_t)(bytes + 0.5)) : "nothing";
}

static void put_heading(const KernelTable *t)
{
    const KernelFigures *k = t->kernel;
    double launches = (double)k->size.launches, groups = (double)k->size.groups / launches;
    double threads = (double)k->size.threads / launches;
    text_printf(t->arena, t->text,
                "\n%s:%" PRIu32 " `%s`: %.0f launch%s of %.0f thread%s in %.0f group%s",
                k->at.file->path, k->at.line, k->kernel->name, launches, launches == 1 ? "" : "es",
                threads, plural(threads), groups, plural(groups));
    if (k->shared_bytes > 0)
        text_printf(t->arena, t->text, " with %s shared", bytes_text(t->arena, k->shared_bytes));
    text_printf(t->arena, t->text, "\n  loads %s, stores %s", bytes_text(t->arena, k->loaded_bytes),
                bytes_text(t->arena, k->stored_bytes));
    if (k->atomic_bytes > 0)
        text_printf(t->arena, t->text, ", updates %s atomically",
                    bytes_text(t->arena, k->atomic_bytes));
    if (k->size.is_sampled)
        text_printf(t->arena, t->text, "; estimated from %" PRIu64 " of %" PRIu64 " groups",
                    k->size.counted_groups, k->size.groups);
    text_printf(t->arena, t->text, "\n");
}

static void put_row(const KernelTable *t, int width, const char *label, const WorkFigures *work)
{
    Arena *arena = t->arena;
    const RequestFigures *buffers = &work->buffers;
    double conflicts = work->shared.cost - work->shared.least;
    text_printf(arena, t->text, COLUMNS, width, label, amount_text(arena, work->instructions),
                arena_printf(arena, "%.0f%%", 100 * active_share(work)),
                amount_text(arena, buffers->cost), amount_text(arena, buffers->least),
                buffers->least > 0 ? arena_printf(arena, "%.2f", buffers->cost / buffers->least)
                                   : "-",
                work->shared.cost > 0 && conflicts <= 0 ? "0" : amount_text(arena, conflicts));
}

static void put_rows(const KernelTable *t)
{
    const KernelFigures *k = t->kernel;
    int width = (int)strlen("total");
    for (size_t i = 0; i < k->lines.count; i++) {
        int length = (int)strlen(line_label(t, k->lines.items[i].at));
        width = length > width ? length : width;
    }
    text_printf(t->arena, t->text, COLUMNS, width, "line", "instructions", "lanes", "sectors",
                "least", "ratio", "bank conflicts");
    for (size_t i = 0; i < k->lines.count; i++)
        put_row(t, width, line_label(t, k->lines.items[i].at), &k->lines.items[i].work);
    put_row(t, width, "total", &k->work);
}

// ---- Remarks -----------------------------------------------------------------------------------

// gpuc lays out a `forall`'s threads and shared memory, so only a `gpu fn` is told what to change.
static void remark(const KernelTable *t, const char *finding, const char *advice)
{
    text_printf(t->arena, t->text, "  slow: %s\n", finding);
    if (t->kernel->kernel->axes == 0 && !t->kernel->kernel->in_library)
        text_printf(t->arena, t->text, "        %s\n", advice);
}

static void remark_on_access(const KernelTable *t, const char *line, const AccessFigures *access)
{
    const RequestFigures *traffic = &access->traffic;
    bool is_shared = access->space == SPACE_SHARED;
    const RequestFigures *all = is_shared ? &t->kernel->work.shared : &t->kernel->work.buffers;
    if (traffic->cost <= WASTEFUL_RATIO * traffic->least ||
        traffic->cost - traffic->least < NOTABLE_SHARE * all->cost)
        return;
    const char *finding =
        arena_printf(t->arena, "on line %s, a warp %s `%s` in %.3g %s, where %.3g would do", line,
                     access->op == IR_LOAD    ? "reads"
                     : access->op == IR_STORE ? "writes"
                                              : "updates",
                     access->array, traffic->cost / traffic->requests,
                     is_shared ? "turns of shared memory" : "sectors of 32 bytes",
                     traffic->least / traffic->requests);
    if (!is_shared)
        remark(t, finding,
               "let neighbouring threads (`thread_idx.x`) take neighbouring elements, "
               "through a `shared` tile if need be");
    else if (access->op == IR_ATOMIC)
        remark(t, finding,
               "its threads meet at one element or bank: combine their values first, "
               "or keep several copies");
    else
        remark(t, finding,
               "its threads meet in one of the 32 banks: give each row of the array "
               "an odd length, such as 33 for 32");
}

static void remark_on_line(const KernelTable *t, const LineFigures *line)
{
    const char *label = line_label(t, line->at);
    for (size_t k = 0; k < line->accesses.count; k++)
        remark_on_access(t, label, &line->accesses.items[k]);
    const WorkFigures *whole = &t->kernel->work;
    if (active_share(whole) < IDLE_LANES_BELOW && active_share(&line->work) < IDLE_LANES_BELOW &&
        line->work.instructions >= 4 * NOTABLE_SHARE * whole->instructions)
        remark(t,
               arena_printf(t->arena, "on line %s, only %.3g of a warp's 32 threads are at work",
                            label, active_share(&line->work) * MODEL_WARP_SIZE),
               "make blocks a multiple of 32 threads, and let neighbours take the same branches");
}

static void put_remarks(const KernelTable *t, const WorkFigures *run)
{
    const KernelFigures *k = t->kernel;
    if (k->size.is_unreliable) {
        text_printf(t->arena, t->text,
                    "  unreliable: its indices or loops depend on data that a sample left out; "
                    "use a smaller size or --no-sample\n");
        return;
    }
    if (k->work.instructions < NOTABLE_SHARE * run->instructions &&
        k->work.buffers.cost <= NOTABLE_SHARE * run->buffers.cost)
        return;
    for (size_t i = 0; i < k->lines.count; i++)
        remark_on_line(t, &k->lines.items[i]);
    double threads = (double)k->size.threads / (double)k->size.launches;
    double each = k->work.lane_instructions / (double)k->size.threads;
    if (threads * 8 < MODEL_RESIDENT_THREADS && each > LONG_THREAD)
        remark(t,
               arena_printf(t->arena,
                            "a launch has %.0f thread%s of %s instructions each, and a large GPU "
                            "runs %d at once",
                            threads, plural(threads), amount_text(t->arena, each),
                            MODEL_RESIDENT_THREADS),
               "share the work out among more threads");
}

const char *model_table(Arena *arena, const ModelFigures *figures)
{
    if (figures->count == 0)
        return "profile: nothing ran on the model device\n";
    Text text = {0};
    text_printf(arena, &text,
                "profile: counts on the model device, over all launches; no GPU was measured\n");
    WorkFigures run = {0};
    for (size_t k = 0; k < figures->count; k++) {
        run.instructions += figures->items[k].work.instructions;
        run.buffers.cost += figures->items[k].work.buffers.cost;
    }
    for (size_t k = 0; k < figures->count; k++) {
        KernelTable table = {arena, &text, &figures->items[k]};
        put_heading(&table);
        put_rows(&table);
        put_remarks(&table, &run);
    }
    return text_string(&text);
}
