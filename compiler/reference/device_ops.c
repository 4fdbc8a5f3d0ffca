// The instructions of a kernel that the interpreter delegates.
#include <assert.h>
#include <math.h>
#include <string.h>

#include "core/field.h"
#include "core/product.h"
#include "reference/grid.h"

// ---- Memory ------------------------------------------------------------------------------------

// One number in an array.
typedef struct {
    const IrValue *handle;
    Array *array;
    size_t index;
    size_t field;
} Location;

static Location access_place(VmStep step)
{
    const IrInst *access = step.at->source;
    return (Location){ir_access_array(access), step_operand(step, 0).array,
                      step.registers[step.at->c].u, access->access.first_field};
}

static ScalarType place_type(const Location *place)
{
    return place->handle->array->fields[place->field].type;
}

static char *place_address(const Location *place)
{
    const IrArrayType *type = place->handle->array;
    return place->array->data + place->index * type->stride + type->fields[place->field].offset;
}

static Scalar place_load(const Location *place)
{
    return field_load((gpuc_type)place_type(place), place_address(place));
}

static void place_store(const Location *place, Scalar value)
{
    field_store((gpuc_type)place_type(place), place_address(place), value);
}

static Rival find_rival(Grid *grid, const Thread *thread, const Location *place, MemoryUse use,
                        bool changes_nothing)
{
    Memory *memory = (Memory *)place->array;
    ShadowMark mark = grid_mark(grid, thread);
    if (!memory->words)
        return shadow_use(&memory->shadow, &grid->clock,
                          place->index * place->handle->array->field_count + place->field, use,
                          mark, changes_nothing);
    size_t word = (size_t)(place_address(place) - memory->array.data) / sizeof(uint32_t);
    size_t end = word + scalar_size(place_type(place)) / sizeof(uint32_t);
    Rival rival = {0};
    for (; word < end && !rival.mark; word++)
        rival = shadow_use(memory->words, &grid->clock, word, use, mark, changes_nothing);
    return rival;
}

static bool watch(Grid *grid, const Thread *thread, const Location *place, MemoryUse use,
                  bool changes_nothing)
{
    const IrArrayType *type = place->handle->array;
    if (type->space == SPACE_PRIVATE || type->holds_marks ||
        ((Memory *)place->array)->is_read_only ||
        (thread->step.at->source->facts & FACT_ONLY_GUESSES))
        return true;
    Rival rival = find_rival(grid, thread, place, use, changes_nothing);
    if (!rival.mark || (grid->held_race && grid->held_race->rival.mark))
        return true;
    Race race = race_at(grid, thread, place->handle, place->index, use, rival);
    if (!grid->held_race)
        return report_race(grid, &race);
    *grid->held_race = race;
    return true;
}

static bool read_place(Grid *grid, const Thread *thread, const Location *place, Scalar *value)
{
    // A report needs the index, whose register the value may take over.
    if (!watch(grid, thread, place, USE_READ, false))
        return false;
    *value = place_load(place);
    return true;
}

// Only in a `gpu fn` may several threads store one value to one place.
static bool write_place(Grid *grid, const Thread *thread, const Location *place, Scalar value)
{
    bool changes_nothing = grid->kernel->axes == 0 && place_load(place).u == value.u;
    place_store(place, value);
    return watch(grid, thread, place, USE_WRITE, changes_nothing);
}

static bool load_or_store(Grid *grid, const Thread *thread)
{
    VmStep step = thread->step;
    const IrInst *inst = step.at->source;
    Location place = access_place(step);
    bool ok = true;
    for (size_t k = 0; ok && k < inst->results.count; k++, place.field++)
        ok = read_place(grid, thread, &place, &step_result(step, k)->scalar);
    for (size_t k = ir_access_values(inst); ok && k < inst->operands.count; k++, place.field++)
        ok = write_place(grid, thread, &place, step_operand(step, k).scalar);
    return ok;
}

static bool copy(Grid *grid, const Thread *thread)
{
    VmStep step = thread->step;
    Location to = {.handle = ir_operand(step.at->source, 0), .array = step_operand(step, 0).array};
    Location from = {.handle = ir_operand(step.at->source, 1),
                     .array = step_operand(step, 1).array};
    for (; to.index < to.handle->array->capacity; from.index = ++to.index) {
        for (from.field = to.field = 0; to.field < to.handle->array->field_count;
             from.field = ++to.field) {
            Scalar value;
            if (!read_place(grid, thread, &from, &value) || !write_place(grid, thread, &to, value))
                return false;
        }
    }
    return true;
}

static Scalar atomic_outcome(VmStep step, ScalarType type, Scalar old)
{
    const IrInst *inst = step.at->source;
    Scalar value = step_operand(step, inst->operands.count - 1).scalar;
    if (inst->access.atomic == ATOMIC_EXCHANGE)
        return value;
    if (inst->access.atomic == ATOMIC_COMPARE_EXCHANGE)
        return old.u == step_operand(step, ir_access_values(inst)).u ? value : old;
    return scalar_arith(atomic_arith(inst->access.atomic), type, old, value);
}

static bool atomic(Grid *grid, const Thread *thread)
{
    Location place = access_place(thread->step);
    bool only_reads = ir_is_atomic_load(thread->step.at->source);
    if (!watch(grid, thread, &place, only_reads ? USE_ATOMIC_READ : USE_ATOMIC, false))
        return false;
    Scalar old = place_load(&place);
    if (!only_reads)
        place_store(&place, atomic_outcome(thread->step, place_type(&place), old));
    step_result(thread->step, 0)->scalar = old;
    return true;
}

// A canonical term is already extended as the total needs it.
static void accumulate(VmStep step)
{
    const IrInst *inst = step.at->source;
    Location place = access_place(step);
    Memory *target = (Memory *)place.array;
    ScalarType type = scalar_is_float(place_type(&place)) ? SCALAR_F64 : place_type(&place);
    Scalar term = scalar_normalize(type, step_operand(step, ir_access_values(inst)).scalar);
    ArithOp op = inst->access.reduction;
    Scalar *total = &target->totals[place.index];
    if (type == SCALAR_F64 && op == ARITH_MUL)
        product_fold(&total->f, &target->exponents[place.index], term.f);
    else
        *total = scalar_arith(op, type, *total, term);
    if (target->magnitudes && type == SCALAR_F64 && (op == ARITH_ADD || op == ARITH_SUB))
        target->magnitudes[place.index] += fabs(term.f);
}

// ---- One thread --------------------------------------------------------------------------------

static bool trace(Grid *grid, const Thread *thread)
{
    int64_t iteration[3];
    grid_iteration(grid, grid_id_of(grid, thread), iteration);
    if (grid->simulation->silent || traces_add(&grid->traces, thread->step, iteration))
        return true;
    grid->status = device_out_of_memory(grid->simulation->kernel->device);
    return false;
}

// clang-format off
bool device_execute(Grid *grid, const Thread *thread)
{
    VmStep step = thread->step;
    const IrInst *inst = step.at->source;
    switch (inst->op) {
    case IR_LOAD:
    case IR_STORE:
        return load_or_store(grid, thread);
    case IR_COPY:
        return copy(grid, thread);
    case IR_ATOMIC:
        return atomic(grid, thread);
    case IR_CLEAR:
        memset(step_operand(step, 0).array->data, 0,
               step_operand(step, 0).array->count * ir_operand(inst, 0)->array->stride);
        return true;
    case IR_ACCUMULATE:
        accumulate(step);
        return true;
    case IR_THREAD:
        step_result(step, 0)->i = (int32_t)grid_thread_value(grid, grid_id_of(grid, thread),
                                                             inst->thread.value, inst->thread.axis);
        return true;
    case IR_ASSERT:
        return step_operand(step, 0).u || report_failed_check(grid, thread);
    case IR_TRACE:
        return trace(grid, thread);
    // The interpreter and the group's meetings take these, or a kernel does not have them.
    ARITH_OPS(IR_CASE) IR_HOST_OPS(IR_CASE)
    case IR_CAST: case IR_BITCAST: case IR_SELECT: case IR_IF: case IR_LOOP: case IR_YIELD:
    case IR_CALL: case IR_STORAGE: case IR_CAPTURE: case IR_BARRIER: case IR_WARP:
    case IR_FMA: case IR_MUL_ADD: case IR_LOW_WORD: case IR_HIGH_WORD: case IR_FROM_WORDS:
    case IR_SCALE: case IR_INVERSE_ROOT: case IR_EXACT: case IR_WRAP:
        break;
    }
    assert(false);
    return true;
}
// clang-format on

// ---- Warps -------------------------------------------------------------------------------------

static int64_t source_lane(VmStep step, int64_t lane)
{
    int64_t argument = step_operand(step, 1).i;
    WarpOp op = step.at->source->warp;
    return op == WARP_SHUFFLE_DOWN  ? lane + argument
           : op == WARP_SHUFFLE_UP  ? lane - argument
           : op == WARP_SHUFFLE_XOR ? lane ^ argument
                                    : argument;
}

static Scalar shuffled(const Thread *lanes, uint32_t lane_count, uint32_t lane)
{
    int64_t source = source_lane(lanes[lane].step, lane);
    bool is_there =
        source >= 0 && source < lane_count && lanes[source].step.at == lanes[lane].step.at;
    return step_operand(lanes[is_there ? source : lane].step, 0).scalar;
}

// A result may share its register with an operand, so all are found before any is written.
void device_execute_warp(const VmInst *at, const Thread *lanes, uint32_t lane_count)
{
    const IrInst *inst = at->source;
    bool shuffles = inst->operands.count > 1, is_first = true;
    Scalar results[MAX_WARP_SIZE], total = {0};
    for (uint32_t lane = 0; lane < lane_count; lane++) {
        if (lanes[lane].step.at != at)
            continue;
        Scalar value = step_operand(lanes[lane].step, 0).scalar;
        if (shuffles)
            results[lane] = shuffled(lanes, lane_count, lane);
        else
            total = is_first
                        ? value
                        : scalar_arith(warp_arith(inst->warp), ir_result(inst)->type, total, value);
        is_first = false;
    }
    for (uint32_t lane = 0; lane < lane_count; lane++) {
        if (lanes[lane].step.at == at)
            step_result(lanes[lane].step, 0)->scalar = shuffles ? results[lane] : total;
    }
}
