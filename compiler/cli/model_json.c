// `--profile-json`: the model device's figures for a program. docs/model-device.md has the keys.
#include <math.h>

#include "cli/monitor.h"

static json_int_t whole(double count)
{
    return count < 0x1p63 ? llround(count) : INT64_MAX;
}

static json_t *place_json(Position at)
{
    return json_pack("{so sI}", "file", json_any_string(at.file->path), "line",
                     (json_int_t)at.line);
}

static json_t *costs_json(const RequestFigures *buffers, const RequestFigures *shared)
{
    return json_pack("{sI sI sI sI}", "sectors", whole(buffers->cost), "least_sectors",
                     whole(buffers->least), "shared_turns", whole(shared->cost), "bank_conflicts",
                     whole(shared->cost - shared->least));
}

static json_t *work_json(const WorkFigures *work)
{
    return json_merged(json_pack("{sI sI}", "instructions", whole(work->instructions),
                                 "lane_instructions", whole(work->lane_instructions)),
                       costs_json(&work->buffers, &work->shared));
}

static json_t *access_json(const AccessFigures *access)
{
    const RequestFigures *traffic = &access->traffic, none = {0};
    bool is_shared = access->space == SPACE_SHARED;
    json_t *json = json_pack("{so ss ss sI sI}", "array", json_any_string(access->array), "space",
                             is_shared ? "shared" : "buffer", "op", ir_op_name(access->op),
                             "requests", whole(traffic->requests), "bytes", whole(traffic->bytes));
    return json_merged(json, is_shared ? costs_json(&none, traffic) : costs_json(traffic, &none));
}

static json_t *line_json(const LineFigures *line)
{
    json_t *accesses = json_array();
    for (size_t k = 0; k < line->accesses.count; k++)
        accesses = json_appended(accesses, access_json(&line->accesses.items[k]));
    json_t *json = json_merged(place_json(line->at), work_json(&line->work));
    return json_with(json, "accesses", accesses);
}

static json_t *kernel_json(const KernelFigures *k)
{
    json_t *json = json_pack("{so ss}", "name", json_any_string(k->kernel->name), "kind",
                             k->kernel->axes > 0 ? "forall" : "gpu_fn");
    json = json_merged(json, place_json(k->at));
    json = json_merged(
        json, json_pack("{sI sI sI sI sb sb}", "launches", (json_int_t)k->size.launches, "groups",
                        (json_int_t)k->size.groups, "threads", (json_int_t)k->size.threads,
                        "counted_groups", (json_int_t)k->size.counted_groups, "sampled",
                        k->size.is_sampled, "unreliable", k->size.is_unreliable));
    json =
        json_merged(json, json_pack("{sI sI sI sI sI}", "shared_bytes", (json_int_t)k->shared_bytes,
                                    "loaded_bytes", whole(k->loaded_bytes), "stored_bytes",
                                    whole(k->stored_bytes), "atomic_bytes", whole(k->atomic_bytes),
                                    "barriers", whole(k->barriers)));
    json_t *lines = json_array();
    for (size_t i = 0; i < k->lines.count; i++)
        lines = json_appended(lines, line_json(&k->lines.items[i]));
    return json_with(json_merged(json, work_json(&k->work)), "lines", lines);
}

const char *model_json(Arena *arena, const ModelFigures *figures, bool withholds_output,
                       bool has_ended_early)
{
    json_t *kernels = json_array();
    for (size_t k = 0; k < figures->count; k++)
        kernels = json_appended(kernels, kernel_json(&figures->items[k]));
    json_t *json = json_pack("{ss sb sb so}", "device", "model", "output_withheld",
                             withholds_output, "ended_early", has_ended_early, "kernels", kernels);
    return arena_printf(arena, "%s\n", json_text(arena, json, JSON_INDENT(2)));
}
