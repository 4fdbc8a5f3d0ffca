// Adds up the counts of instructions by kernel, source line and array.
#include <string.h>

#include "model/dispatch.h"

typedef struct {
    Arena *arena;
    const ModelKernel *version;
    KernelFigures *figures;
    Map meters; // by the address of a delegated IrInst
} Accountant;

static Meter meter_of(const Accountant *a, const IrInst *inst)
{
    const Meter *meter = map_get(&a->meters, &inst, sizeof(const IrInst *));
    return meter ? *meter : (Meter){0};
}

static bool comes_before(Position a, Position b)
{
    return a.file == b.file ? a.line < b.line : a.file->base < b.file->base;
}

// What the compiler has added at no place in the source goes to the kernel's own line.
static LineFigures *line_of(Accountant *a, const IrInst *inst)
{
    KernelFigures *figures = a->figures;
    Position at = sources_position(a->version->source->shader->sources, inst->span.start);
    at = at.file ? at : figures->at;
    size_t place = 0;
    while (place < figures->lines.count && comes_before(figures->lines.items[place].at, at))
        place++;
    if (place == figures->lines.count || comes_before(at, figures->lines.items[place].at)) {
        vec_push(a->arena, &figures->lines, (LineFigures){0});
        LineFigures *line = &figures->lines.items[place];
        memmove(line + 1, line, (figures->lines.count - 1 - place) * sizeof *line);
        *line = (LineFigures){.at = at};
    }
    return &figures->lines.items[place];
}

static const char *array_name(const Shader *s, const IrValue *handle)
{
    for (size_t k = 0; k < s->views.count; k++)
        handle = s->views.items[k].handle == handle ? s->views.items[k].buffer : handle;
    return handle->name ? handle->name : "_";
}

static RequestFigures *traffic_of(Accountant *a, LineFigures *line, const IrInst *access)
{
    const IrValue *handle = ir_access_array(access);
    AccessFigures wanted = {array_name(a->version->source->shader, handle), handle->array->space,
                            .op = access->op};
    for (size_t k = 0; k < line->accesses.count; k++) {
        AccessFigures *known = &line->accesses.items[k];
        if (known->op == wanted.op && known->space == wanted.space &&
            strcmp(known->array, wanted.array) == 0)
            return &known->traffic;
    }
    vec_push(a->arena, &line->accesses, wanted);
    return &vec_last(&line->accesses).traffic;
}

static void add_traffic(RequestFigures *to, RequestFigures more)
{
    to->requests += more.requests;
    to->bytes += more.bytes;
    to->cost += more.cost;
    to->least += more.least;
}

static void add_access(Accountant *a, LineFigures *line, const IrInst *access)
{
    KernelFigures *figures = a->figures;
    Meter meter = meter_of(a, access);
    RequestFigures traffic = {meter.visits, meter.lanes * (double)meter_bytes(access).size,
                              meter.cost, meter.least};
    bool is_shared = ir_access_array(access)->array->space == SPACE_SHARED;
    add_traffic(traffic_of(a, line, access), traffic);
    add_traffic(is_shared ? &line->work.shared : &line->work.buffers, traffic);
    add_traffic(is_shared ? &figures->work.shared : &figures->work.buffers, traffic);
    if (!is_shared)
        *(access->op == IR_LOAD    ? &figures->loaded_bytes
          : access->op == IR_STORE ? &figures->stored_bytes
                                   : &figures->atomic_bytes) += traffic.bytes;
}

static void add_instruction(Accountant *a, const IrInst *inst, Meter runs)
{
    LineFigures *line = line_of(a, inst->op == IR_YIELD ? inst->parent->owner : inst);
    line->work.instructions += runs.visits;
    line->work.lane_instructions += runs.lanes;
    a->figures->work.instructions += runs.visits;
    a->figures->work.lane_instructions += runs.lanes;
    a->figures->barriers += inst->op == IR_BARRIER ? runs.visits : 0;
    if (ir_is_access(inst->op) && ir_access_array(inst)->array->space != SPACE_PRIVATE)
        add_access(a, line, inst);
}

// A loop's header runs when the loop is entered, and after each run of the body.
static void add_region(Accountant *a, const IrRegion *region, Meter runs)
{
    for (const IrInst *inst = region->first; inst && runs.visits > 0; inst = inst->next) {
        if (meter_weight(inst) > 0)
            add_instruction(a, inst, runs);
        for (size_t k = 0; k < inst->region_count; k++) {
            Meter inner = meter_of(a, inst->regions[k]->last);
            if (inst->op == IR_LOOP && k == IR_HEADER) {
                inner = meter_of(a, inst->regions[IR_BODY]->last);
                inner.visits += runs.visits;
                inner.lanes += runs.lanes;
            }
            add_region(a, inst->regions[k], inner);
        }
    }
}

static void add_version(Arena *arena, KernelFigures *figures, const ModelKernel *version)
{
    Accountant a = {arena, version, .figures = figures};
    for (size_t k = 0; k < version->code->instructions.count; k++) {
        const VmInst *at = &version->code->instructions.items[k];
        if (at->opcode == BC_DELEGATE)
            *map_slot(arena, &a.meters, &at->source, sizeof(const IrInst *)) = &version->meters[k];
    }
    const Shader *s = version->source->shader;
    add_region(&a, s->func->body, meter_of(&a, s->func->body->last));
    figures->shared_bytes = (uint32_t)larger(figures->shared_bytes, s->desc.shared_bytes);
    figures->size.launches += version->size.launches;
    figures->size.groups += version->size.groups;
    figures->size.threads += version->size.threads;
    figures->size.counted_groups += version->size.counted_groups;
    figures->size.is_sampled |= version->size.is_sampled;
    figures->size.is_unreliable |= version->size.is_unreliable;
}

ModelFigures model_figures(Arena *arena, const ModelProfile *profile)
{
    ModelFigures all = {0};
    for (size_t k = 0; k < profile->kernels.count; k++) {
        const ModelKernel *version = profile->kernels.items[k];
        const IrKernel *kernel = version->source->kernel;
        if (version->size.groups == 0)
            continue;
        size_t place = 0;
        while (place < all.count && all.items[place].kernel != kernel)
            place++;
        Position at = sources_position(version->source->shader->sources, kernel->span.start);
        if (place == all.count)
            vec_push(arena, &all, (KernelFigures){kernel, .at = at});
        add_version(arena, &all.items[place], version);
    }
    return all;
}
