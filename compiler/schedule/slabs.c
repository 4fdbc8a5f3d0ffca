#include "schedule/slabs.h"

#include "passes/loop_body.h"

enum {
    BANKS = 32
};

static uint32_t span_of(const Schedule *schedule, uint32_t axis)
{
    return axis == NO_AXIS ? 1 : schedule->group[axis] * schedule->tile[axis];
}

static uint32_t count_threads(const Schedule *schedule)
{
    return schedule->group[0] * schedule->group[1];
}

static uint32_t vector_of(const StagedLoad *load)
{
    return load->vector > 0 ? load->vector : 1;
}

// The padding puts the elements that neighbouring threads fetch into different banks.
SlabShape staging_shape(const Schedule *schedule, const Staging *staging, const StagedLoad *load)
{
    uint32_t depth =
        staging->kind == STAGED_LOOP ? staging->depth : span_of(schedule, 1) + load->margin[1];
    uint32_t width = span_of(schedule, load->axis) + load->margin[0];
    uint32_t padding = !load->is_fetched_across || width == 1 ? 0
                       : depth * vector_of(load) < BANKS      ? BANKS / depth
                                                              : vector_of(load);
    return (SlabShape){depth, width, width + padding};
}

static bool takes_neighbours(const Staging *staging, uint32_t axis)
{
    return axis < COUNT_OF(staging->neighbours) && staging->neighbours[axis] > 1;
}

IrValue *staging_first(const Shader *s, const Staging *staging, IrBuilder *b, uint32_t axis)
{
    IrValue *first = s->header.first[axis];
    return takes_neighbours(staging, axis)
               ? ir_binary_int(b, IR_AND, first, -(int64_t)staging->neighbours[axis])
               : first;
}

// ---- Columns -----------------------------------------------------------------------------------
//
// A column is for the iteration that has the same place in the group, unless the iterations of a
// thread lie a group's width apart and it is to read them as vectors. With 16 threads and vectors
// of 4, the columns are then for places 0, 16, 32, 48, 1, 17, 33, 49 and so on.

static bool is_shuffled(const Slabs *slabs, const Slab *slab)
{
    return slab->choice->vector > 1 &&
           !takes_neighbours(&slabs->schedule->staging, slab->choice->axis);
}

// The place of the iteration that has one component of a row's `number`th vector.
static IrValue *place_of_component(const Slabs *slabs, IrBuilder *b, const Slab *slab,
                                   IrValue *number, uint32_t component)
{
    uint32_t vector = vector_of(slab->choice);
    if (!is_shuffled(slabs, slab))
        return ir_binary_int(b, IR_ADD, ir_binary_int(b, IR_MUL, number, vector), component);
    int64_t threads = slabs->schedule->group[slab->choice->axis];
    IrValue *turn = ir_binary_int(b, IR_MUL, ir_binary_int(b, IR_AND, number, -threads), vector);
    IrValue *first = ir_binary(b, IR_ADD, turn, ir_binary_int(b, IR_AND, number, threads - 1));
    return ir_binary_int(b, IR_ADD, first, component * threads);
}

static IrValue *thread_number(IrBuilder *b, ThreadValue value, uint32_t axis, uint32_t scale)
{
    return ir_binary_int(b, IR_MUL, ir_as_unsigned(b, ir_thread(b, value, axis)), scale);
}

// Once the tile is written, all of it but the thread's number comes to a constant.
static IrValue *own_column(const Slabs *slabs, IrBuilder *b, const Slab *slab)
{
    uint32_t axis = slab->choice->axis;
    IrValue *place = slabs_own_place(slabs, b, axis);
    if (!is_shuffled(slabs, slab))
        return place;
    int64_t threads = slabs->schedule->group[axis], vector = slab->choice->vector;
    IrValue *thread = thread_number(b, THREAD_THREAD_IDX, axis, 1);
    IrValue *distance = ir_binary(b, IR_SUB, place, thread);
    IrValue *in_tile = ir_binary_int(b, IR_SHR, distance, __builtin_ctzll((uint64_t)threads));
    IrValue *column = ir_binary(b, IR_ADD, ir_binary_int(b, IR_AND, distance, -threads * vector),
                                ir_binary_int(b, IR_AND, in_tile, vector - 1));
    return ir_binary(b, IR_ADD, ir_binary_int(b, IR_MUL, thread, vector), column);
}

// ---- Declaring ---------------------------------------------------------------------------------

IrInst *slabs_find_load(const Shader *s, const StagedLoad *choice)
{
    IrInst *inst = s->func->body->first;
    uint32_t number = choice->load;
    while (inst->op != IR_LOAD || !ir_accesses_buffer(inst) || number-- > 0)
        inst = ir_next(s->func->body, inst);
    return inst;
}

IrInst *slabs_find_loop(const Shader *s, const Staging *staging)
{
    IrInst *inst = s->func->body->first;
    for (uint32_t number = staging->loop; inst->op != IR_LOOP || number-- > 0;)
        inst = ir_next(s->func->body, inst);
    return inst;
}

ScalarType slabs_cell_type(ScalarType field)
{
    return scalar_bits(field) >= 32 ? field
           : scalar_is_float(field) ? SCALAR_F32
                                    : scalar_integer(32, scalar_is_signed(field));
}

static Slab declare(const Slabs *slabs, IrBuilder *b, const StagedLoad *choice)
{
    const Shader *s = slabs->shader;
    Slab slab = {choice, staging_shape(slabs->schedule, &slabs->schedule->staging, choice),
                 .load = slabs_find_load(s, choice)};
    slab.cells = arena_array(s->arena, IrValue *, slab.load->results.count);
    for (size_t k = 0; k < slab.load->results.count; k++) {
        const IrArrayType *type =
            ir_array_of(b->module, SPACE_SHARED, slabs_cell_type(slab.load->results.items[k]->type),
                        slab.shape.depth * slab.shape.pitch);
        slab.cells[k] = ir_storage(b, type, ir_access_array(slab.load)->name);
    }
    return slab;
}

static IrValue *group_origin(const Schedule *schedule, IrBuilder *b, uint32_t axis)
{
    return thread_number(b, THREAD_BLOCK_IDX, axis, span_of(schedule, axis));
}

static IrValue *offset_below(IrBuilder *b, IrValue *origin, IrValue *place, IrValue *count)
{
    IrValue *offset = ir_binary(b, IR_ADD, origin, place);
    return ir_binary(b, IR_MIN, offset, ir_binary_int(b, IR_SUB, count, 1));
}

static IrValue *variable_at(const Shader *s, const Schedule *schedule, IrBuilder *b, uint32_t axis,
                            IrValue *offset)
{
    return ir_binary(b, IR_ADD, staging_first(s, &schedule->staging, b, axis),
                     ir_cast(b, SCALAR_I32, offset));
}

IrValue *slabs_group_first(const Shader *s, const Schedule *schedule, IrBuilder *b, uint32_t axis)
{
    return variable_at(s, schedule, b, axis, group_origin(schedule, b, axis));
}

IrValue *slabs_group_last(const Shader *s, const Schedule *schedule, IrBuilder *b, uint32_t axis)
{
    IrValue *origin = group_origin(schedule, b, axis);
    IrValue *place = ir_u32(b, span_of(schedule, axis) - 1);
    return variable_at(s, schedule, b, axis, offset_below(b, origin, place, s->header.count[axis]));
}

Slabs slabs_declare(const Shader *s, const Schedule *schedule, IrBuilder *b, const IrInst *loop,
                    IrValue *trips)
{
    Slabs slabs = {s, schedule, .loop = loop, .trips = trips};
    IrValue *column = thread_number(b, THREAD_THREAD_IDX, 0, 1);
    slabs.thread =
        ir_binary(b, IR_ADD, thread_number(b, THREAD_THREAD_IDX, 1, schedule->group[0]), column);
    for (uint32_t k = 0; k < s->kernel->axes; k++)
        slabs.origin[k] = group_origin(schedule, b, k);
    for (size_t k = 0; k < schedule->staging.loads.count; k++)
        vec_push(s->arena, &slabs.all, declare(&slabs, b, &schedule->staging.loads.items[k]));
    if (!loop)
        return slabs;
    LoopStep *steps = arena_array(s->arena, LoopStep, loop->results.count);
    for (size_t k = 0; k < loop->results.count; k++)
        steps[k] = loop_step(loop, k);
    slabs.steps = steps;
    slabs.header = loop->regions[IR_HEADER];
    slabs.first_values = loop_first_values(s->arena, loop, 0);
    return slabs;
}

// ---- Fetching ----------------------------------------------------------------------------------

// Of an element, or of a vector of them.
typedef struct {
    IrValue *row;
    IrValue *column;
} SlabPlace;

static uint32_t count_vectors(const Slab *slab)
{
    return slab->shape.depth * slab->shape.width / vector_of(slab->choice);
}

static uint32_t count_passes(const Slabs *slabs, const Slab *slab)
{
    uint32_t threads = count_threads(slabs->schedule);
    return (count_vectors(slab) + threads - 1) / threads;
}

// The vector that this thread fetches in one pass. In a small slab several threads have the same.
static SlabPlace place_in_pass(const Slabs *slabs, IrBuilder *b, const Slab *slab, uint32_t pass)
{
    bool is_across = slab->choice->is_fetched_across;
    uint32_t line = is_across ? slab->shape.depth : count_vectors(slab) / slab->shape.depth;
    uint32_t before = pass * count_threads(slabs->schedule);
    IrValue *thread = ir_binary_int(b, IR_AND, slabs->thread, (int64_t)count_vectors(slab) - 1);
    IrValue *along =
        ir_binary_int(b, IR_ADD, ir_binary_int(b, IR_AND, thread, line - 1), before % line);
    IrValue *other = ir_binary_int(b, IR_ADD, ir_binary_int(b, IR_SHR, thread, __builtin_ctz(line)),
                                   before / line);
    return is_across ? (SlabPlace){along, other} : (SlabPlace){other, along};
}

// Another iteration and trip than the running ones. A null variable is the same in both.
typedef struct {
    IrValue *variables[MAX_FORALL_AXES];
    IrValue *trip;
} Elsewhere;

static IrValue *recompute(const Slabs *slabs, IrBuilder *b, const Elsewhere *at, IrValue *value)
{
    const Shader *s = slabs->shader;
    if (value->region == s->func->body && value->position < s->kernel->axes &&
        at->variables[value->position])
        return at->variables[value->position];
    if (value->region && value->region == slabs->header) {
        LoopStep step = slabs->steps[value->position];
        step.amount = recompute(slabs, b, at, step.amount);
        return induction_advance(b, recompute(slabs, b, at, slabs->first_values[value->position]),
                                 step, at->trip);
    }
    if (!value->inst)
        return value;
    IrValues operands = {0};
    for (size_t k = 0; k < value->inst->operands.count; k++)
        vec_push(s->arena, &operands, recompute(slabs, b, at, ir_operand(value->inst, k)));
    IrInst *copy = ir_clone_operation(b, value->inst);
    copy->operands = operands;
    return ir_result(copy);
}

static void move_along(const Slabs *slabs, IrBuilder *b, Elsewhere *at, uint32_t axis,
                       IrValue *place)
{
    const Shader *s = slabs->shader;
    const Schedule *schedule = slabs->schedule;
    IrValue *offset = schedule_fills_groups(schedule, axis)
                          ? ir_binary(b, IR_ADD, slabs->origin[axis], place)
                          : offset_below(b, slabs->origin[axis], place, s->header.count[axis]);
    at->variables[axis] = variable_at(s, schedule, b, axis, offset);
}

static const IrInst *fetch(const Slabs *slabs, IrBuilder *b, const Slab *slab, SlabPlace place,
                           uint32_t component, IrValue *trip)
{
    Elsewhere at = {0};
    if (trip)
        at.trip = offset_below(b, trip, place.row, slabs->trips);
    else
        move_along(slabs, b, &at, 1, place.row);
    if (slab->choice->axis != NO_AXIS)
        move_along(slabs, b, &at, slab->choice->axis,
                   place_of_component(slabs, b, slab, place.column, component));
    IrValue *index = recompute(slabs, b, &at, ir_access_index(slab->load, 0));
    IrInst *load = ir_clone_operation(b, slab->load);
    load->operands.items[1] = index;
    return load;
}

IrValues slabs_fetch(const Slabs *slabs, IrBuilder *b, IrValue *trip)
{
    IrValues fetched = {0};
    for (const Slab *slab = slabs->all.items; slab < slabs->all.items + slabs->all.count; slab++) {
        IrBuilder at_load = *b;
        at_load.span = slab->load->span;
        for (uint32_t pass = 0; pass < count_passes(slabs, slab); pass++) {
            SlabPlace place = place_in_pass(slabs, &at_load, slab, pass);
            for (uint32_t component = 0; component < vector_of(slab->choice); component++) {
                const IrInst *load = fetch(slabs, &at_load, slab, place, component, trip);
                for (size_t k = 0; k < load->results.count; k++)
                    vec_push(slabs->shader->arena, &fetched, load->results.items[k]);
            }
        }
    }
    return fetched;
}

size_t slabs_count_fetched(const Slabs *slabs)
{
    size_t count = 0;
    for (const Slab *slab = slabs->all.items; slab < slabs->all.items + slabs->all.count; slab++)
        count +=
            (size_t)count_passes(slabs, slab) * vector_of(slab->choice) * slab->load->results.count;
    return count;
}

// ---- Using -------------------------------------------------------------------------------------

static IrValue *index_of(IrBuilder *b, const Slab *slab, SlabPlace place)
{
    return ir_binary(b, IR_ADD, ir_binary_int(b, IR_MUL, place.row, slab->shape.pitch),
                     place.column);
}

void slab_store(const Slab *slab, IrBuilder *b, IrValue *index, IrValue *const *fields)
{
    for (size_t k = 0; k < slab->load->results.count; k++)
        ir_flat_store(b, slab->cells[k], index, 0,
                      ir_cast(b, slabs_cell_type(fields[k]->type), fields[k]));
}

void slab_replace_load(const Slab *slab, IrBuilder *b, IrValue *index)
{
    for (size_t k = 0; k < slab->load->results.count; k++) {
        IrValue *field = slab->load->results.items[k];
        field->successor = ir_cast(b, field->type, ir_flat_load(b, slab->cells[k], index, 0));
    }
}

void slabs_publish(const Slabs *slabs, IrBuilder *b, IrValue *const *fetched)
{
    for (const Slab *slab = slabs->all.items; slab < slabs->all.items + slabs->all.count; slab++) {
        uint32_t vectors = count_vectors(slab), vector = vector_of(slab->choice);
        IrInst *guard = vectors < count_threads(slabs->schedule)
                            ? ir_begin_if(b, ir_binary_int(b, IR_LT, slabs->thread, vectors))
                            : NULL;
        for (uint32_t pass = 0; pass < count_passes(slabs, slab); pass++) {
            SlabPlace place = place_in_pass(slabs, b, slab, pass);
            place.column = ir_binary_int(b, IR_MUL, place.column, vector);
            for (uint32_t k = 0; k < vector; k++, fetched += slab->load->results.count)
                slab_store(slab, b, ir_binary_int(b, IR_ADD, index_of(b, slab, place), k), fetched);
        }
        if (guard)
            ir_end_if(b, guard);
    }
    ir_emit_list(b, IR_BARRIER, NULL, 0);
}

IrValue *slabs_own_place(const Slabs *slabs, IrBuilder *b, uint32_t axis)
{
    const Shader *s = slabs->shader;
    if (axis >= s->kernel->axes)
        return ir_u32(b, 0);
    IrValue *offset = ir_binary(b, IR_SUB, s->func->body->parameters.items[axis],
                                staging_first(s, &slabs->schedule->staging, b, axis));
    return ir_binary(b, IR_SUB, ir_as_unsigned(b, offset), slabs->origin[axis]);
}

void slabs_replace_loads(const Slabs *slabs, IrValue *row)
{
    for (const Slab *slab = slabs->all.items; slab < slabs->all.items + slabs->all.count; slab++) {
        IrBuilder b = ir_builder_before(slabs->shader->module, slab->load, SIDE_DEVICE);
        SlabPlace place = {row ? row : slabs_own_place(slabs, &b, 1), NULL};
        place.column = own_column(slabs, &b, slab);
        slab_replace_load(slab, &b, index_of(&b, slab, place));
        ir_remove(slab->load);
    }
}
