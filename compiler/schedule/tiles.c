// Gives each thread of a `forall` without reductions its tile of iterations, or its run.
#include "schedule/mapping.h"

typedef struct {
    const Mapper *mapper;
    Shader *shader;
    const Schedule *schedule;
    IrBuilder *b;
    const uint32_t *size;
    // A thread's iterations come in strands of so many neighbours, which lie a stride apart.
    uint32_t strand[MAX_FORALL_AXES];
    uint32_t stride[MAX_FORALL_AXES];
    IrValue *origin[MAX_FORALL_AXES]; // the u32 offset of its first, from the dispatch's
} Tiler;

static uint32_t group_span(const Tiler *t, uint32_t axis)
{
    return t->schedule->group[axis] * t->size[axis];
}

static IrValue *group_origin(const Tiler *t, uint32_t axis)
{
    IrValue *group = ir_as_unsigned(t->b, ir_thread(t->b, THREAD_BLOCK_IDX, axis));
    return ir_binary_int(t->b, IR_MUL, group, group_span(t, axis));
}

static IrValue *thread_origin(const Tiler *t, uint32_t axis)
{
    IrBuilder *b = t->b;
    if (t->size[axis] == 1)
        return ir_as_unsigned(b, ir_thread(b, THREAD_GLOBAL_IDX, axis));
    IrValue *thread = ir_as_unsigned(b, ir_thread(b, THREAD_THREAD_IDX, axis));
    thread = ir_binary_int(b, IR_MUL, thread,
                           t->stride[axis] > t->strand[axis] ? t->strand[axis] : t->size[axis]);
    return ir_binary(b, IR_ADD, group_origin(t, axis), thread);
}

static int64_t distance_to(const Tiler *t, uint32_t axis, uint32_t place)
{
    return (int64_t)(place / t->strand[axis]) * t->stride[axis] + place % t->strand[axis];
}

static IrValue *offset_of(const Tiler *t, uint32_t axis, uint32_t place)
{
    return ir_binary_int(t->b, IR_ADD, t->origin[axis], distance_to(t, axis, place));
}

static IrValue *exists(const Tiler *t, uint32_t axis, IrValue *offset)
{
    return ir_binary(t->b, IR_LT, offset, t->shader->header.count[axis]);
}

// `first` has the values of the header's.
static void write_tile(const Tiler *t, const Uniformity *uniformity, IrValue *const *first,
                       bool is_whole)
{
    const Shader *s = t->shader;
    IrValue **variables[MAX_FORALL_AXES] = {0};
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        variables[k] = arena_array(s->arena, IrValue *, t->size[k]);
        IrValue *base = ir_binary(t->b, IR_ADD, first[k], ir_cast(t->b, SCALAR_I32, t->origin[k]));
        for (uint32_t place = 0; place < t->size[k]; place++) {
            IrValue *own = ir_binary_int(t->b, IR_ADD, base, distance_to(t, k, place));
            variables[k][place] =
                is_whole || place == 0
                    ? own
                    : ir_select(t->b, exists(t, k, offset_of(t, k, place)), own, base);
        }
    }
    jam_write(t->mapper, uniformity, t->size, variables);
}

static void write_one_by_one(const Tiler *t)
{
    IrBuilder *b = t->b;
    const Shader *s = t->shader;
    IrInst *loops[MAX_FORALL_AXES] = {0};
    IrValue *offsets[MAX_FORALL_AXES] = {t->origin[0], t->origin[1], t->origin[2]};
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        if (t->size[k] > 1) {
            IrValue *end = ir_binary(b, IR_MIN, offset_of(t, k, t->size[k]), s->header.count[k]);
            loops[k] = ir_begin_count(b, t->origin[k], end, &offsets[k]);
            loops[k]->max_trips = t->size[k];
        }
    }
    mapper_place_iteration(t->mapper, offsets);
    for (uint32_t k = s->kernel->axes; k-- > 0;) {
        if (loops[k])
            ir_end_count(b, loops[k], ir_u32(b, t->stride[k]));
    }
}

// Whether every dispatch is known to cover a multiple of `unit` iterations.
static bool comes_in(const Tiler *t, uint32_t axis, uint32_t unit)
{
    return t->schedule->count_divisor[axis] % unit == 0;
}

static bool are_all_whole(const Tiler *t, uint32_t axis)
{
    return t->size[axis] == 1 ||
           comes_in(t, axis, t->stride[axis] > 1 ? group_span(t, axis) : t->size[axis]);
}

// Where edges are padded the whole group decides alike, or threads in step would run both versions.
static IrValue *is_whole_along(const Tiler *t, uint32_t axis)
{
    IrBuilder *b = t->b;
    const Shader *s = t->shader;
    if (are_all_whole(t, axis))
        return ir_bool(s->module, true);
    if (!t->schedule->pads_edges)
        return exists(t, axis, offset_of(t, axis, t->size[axis] - 1));
    uint32_t span = group_span(t, axis);
    IrValue *is_inside = exists(t, axis, ir_binary_int(b, IR_ADD, group_origin(t, axis), span - 1));
    if (t->stride[axis] > 1)
        return is_inside;
    IrValue *odd = ir_binary_int(b, IR_AND, s->header.count[axis], t->size[axis] - 1);
    return ir_binary(b, IR_OR, is_inside, ir_binary_int(b, IR_EQ, odd, 0));
}

// Gives the start of the first axis as a value that shows its low bits. `holds` gains their test.
static IrValue *assume_alignment(const Tiler *t, IrValue **holds)
{
    IrValue *first = t->shader->header.first[0];
    IrValue *aligned = ir_binary_int(t->b, IR_AND, first, -(int64_t)t->schedule->start_alignment);
    IrValue *assumed = ir_binary_int(t->b, IR_ADD, aligned, t->schedule->start_phase);
    *holds = ir_binary(t->b, IR_AND, *holds, ir_binary(t->b, IR_EQ, first, assumed));
    return assumed;
}

static Uniformity find_uniformity(const Tiler *t)
{
    const Shader *s = t->shader;
    return uniformity_find(s->arena, t->mapper->iteration, AMONG_ITERATIONS, s->kernel->axes);
}

static void write_either_version(const Tiler *t)
{
    IrBuilder *b = t->b;
    const Shader *s = t->shader;
    const Uniformity u = find_uniformity(t);
    IrValue *is_whole = ir_bool(s->module, true);
    for (uint32_t k = 0; k < s->kernel->axes; k++)
        is_whole = ir_binary(b, IR_AND, is_whole, is_whole_along(t, k));
    bool has_edges = !is_whole->is_constant;
    IrValue *first[] = {assume_alignment(t, &is_whole), s->header.first[1], s->header.first[2]};
    IrInst *branch = ir_emit(b, IR_IF, is_whole);
    ir_enter(b, branch->regions[IR_THEN]);
    write_tile(t, &u, first, true);
    ir_emit_list(b, IR_YIELD, NULL, 0);
    ir_enter(b, branch->regions[IR_ELSE]);
    if (!t->schedule->pads_edges || !has_edges)
        write_one_by_one(t);
    else
        write_tile(t, &u, s->header.first, false);
    ir_end_if(b, branch);
}

// Each iteration tests for itself whether it exists.
static void write_staged_tile(const Tiler *t)
{
    const Uniformity u = find_uniformity(t);
    IrValue *first[MAX_FORALL_AXES];
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
        first[k] = staging_first(t->shader, &t->schedule->staging, t->b, k);
    write_tile(t, &u, first, true);
}

static void write_run(const Tiler *t)
{
    IrValue *end = ir_binary(t->b, IR_MIN, offset_of(t, 0, t->size[0]), t->shader->header.count[0]);
    run_write(t->mapper, &(Run){{t->origin[0], t->origin[1], t->origin[2]}, end, t->stride[0]});
}

void map_tiles(const Mapper *m)
{
    Shader *s = m->shader;
    const Schedule *schedule = m->schedule;
    Tiler t = {m,
               s,
               schedule,
               m->b,
               schedule->tile,
               .strand = {1, 1, 1},
               .stride = {schedule->is_interleaved ? schedule->group[0] : 1, 1, 1}};
    for (uint32_t k = 0; k < 2 && staging_is_product(&schedule->staging); k++) {
        t.strand[k] = schedule->staging.neighbours[k];
        t.stride[k] = schedule->group[k] * t.strand[k];
    }
    IrValue *has_work = ir_bool(s->module, true);
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
        s->desc.group_span[s->written_axis[k]] = group_span(&t, k);
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        t.origin[k] = thread_origin(&t, k);
        if (!schedule->is_tuned || !comes_in(&t, k, group_span(&t, k)))
            has_work = ir_binary(t.b, IR_AND, has_work, exists(&t, k, t.origin[k]));
    }
    if (schedule->mapping == MAPPING_STAGED_TILES) {
        write_staged_tile(&t);
        return;
    }
    IrInst *guard = ir_begin_if(t.b, has_work);
    if (schedule->mapping == MAPPING_RUNS)
        write_run(&t);
    else if (t.size[0] * t.size[1] * t.size[2] > 1)
        write_either_version(&t);
    else
        write_one_by_one(&t);
    ir_end_if(t.b, guard);
}
