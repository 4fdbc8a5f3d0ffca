#include "schedule/bins.h"

#include "ir/shorthand.h"

enum {
    MAX_TALLY_WORDS = 2048 // in one kernel
};

// ---- Copies ------------------------------------------------------------------------------------

IrValue *bins_declare(const Shader *s, IrBuilder *b, ScalarType type, uint32_t count,
                      const char *name)
{
    bool is_shared = s->tuning.share_results;
    IrArrayType *array =
        arena_copy(s->arena, ir_array_of(s->module, SPACE_PRIVATE, type, count), sizeof *array);
    array->space = is_shared ? SPACE_SHARED : SPACE_PRIVATE;
    array->atomic = is_shared;
    return ir_storage(b, array, name);
}

static uint32_t count_owners(const Shader *s)
{
    const uint32_t *size = s->desc.group_size;
    return s->tuning.share_results ? size[0] * size[1] * size[2] : 1;
}

IrInst *bins_begin_visit(const Shader *s, IrBuilder *b, uint32_t count, IrValue **place)
{
    IrValue *first = ir_i32(b, 0);
    if (s->tuning.share_results) {
        ir_emit_list(b, IR_BARRIER, NULL, 0);
        for (uint32_t k = MAX_FORALL_AXES; k-- > 0;) {
            first = ir_binary_int(b, IR_MUL, first, s->desc.group_size[k]);
            first = ir_binary(b, IR_ADD, first, ir_thread(b, THREAD_THREAD_IDX, k));
        }
    }
    IrInst *visit = ir_begin_count(b, first, ir_i32(b, count), place);
    visit->max_trips = count / count_owners(s) + 1;
    return visit;
}

void bins_end_visit(const Shader *s, IrBuilder *b, IrInst *visit)
{
    ir_end_count(b, visit, ir_i32(b, count_owners(s)));
    if (s->tuning.share_results)
        ir_emit_list(b, IR_BARRIER, NULL, 0);
}

IrValue *bins_update(IrBuilder *b, IrValue *bins, IrValue *place, AtomicOp op, IrValue *value)
{
    static const IrOp OPS[] = {
        [ATOMIC_ADD] = IR_ADD, [ATOMIC_SUB] = IR_SUB, [ATOMIC_MIN] = IR_MIN, [ATOMIC_MAX] = IR_MAX,
        [ATOMIC_AND] = IR_AND, [ATOMIC_OR] = IR_OR,   [ATOMIC_XOR] = IR_XOR,
    };
    if (bins->array->space != SPACE_PRIVATE)
        return ir_flat_atomic(b, op, bins, place, value);
    IrValue *held = ir_flat_load(b, bins, place, 0);
    ir_flat_store(b, bins, place, 0, ir_binary(b, OPS[op], held, value));
    return held;
}

// ---- Tallies -----------------------------------------------------------------------------------

// Zero unless it is a constant.
static uint64_t array_length(const IrInst *access)
{
    uint64_t length = 1;
    for (uint32_t k = 0; k < access->access.axes; k++)
        length *=
            ir_access_size(access, k)->is_constant ? ir_access_size(access, k)->constant.u : 0;
    return length;
}

static bool find_tally(const Shader *s, IrValue *buffer, Tally *tally)
{
    *tally = (Tally){.buffer = buffer};
    IR_FOR_EACH (inst, s->func->body) {
        if (!ir_values_hold(&inst->operands, buffer))
            continue;
        if (inst->op != IR_ATOMIC || scalar_is_float(ir_result(inst)->type))
            return false;
        AtomicOp op = inst->access.atomic == ATOMIC_SUB ? ATOMIC_ADD : inst->access.atomic;
        if (op == ATOMIC_EXCHANGE || op == ATOMIC_COMPARE_EXCHANGE || array_length(inst) == 0 ||
            (tally->count > 0 && op != tally->op))
            return false;
        *tally = (Tally){buffer, (uint32_t)array_length(inst), op};
    }
    return tally->count > 0 && buffer->array->field_count == 1;
}

// Iterations that learn from an atomic operation may be watching each other's progress.
static bool uses_an_atomic_result(const IrRegion *body)
{
    IR_FOR_EACH (inst, body) {
        for (size_t k = 0; k < inst->operands.count; k++) {
            if (ir_defined_by(ir_operand(inst, k), IR_ATOMIC))
                return true;
        }
    }
    return false;
}

void shader_find_tallies(Shader *s)
{
    if (uses_an_atomic_result(s->func->body))
        return;
    uint64_t words = 0;
    for (size_t k = 0; k < s->buffers.count; k++) {
        Tally tally;
        if (find_tally(s, s->buffers.items[k], &tally) && words + tally.count <= MAX_TALLY_WORDS) {
            words += tally.count;
            vec_push(s->arena, &s->tallies, tally);
        }
    }
}

static IrValue *identity_of(const Shader *s, const Tally *tally)
{
    ScalarType type = tally->buffer->array->fields[0].type;
    if (tally->op == ATOMIC_MIN || tally->op == ATOMIC_MAX)
        return ir_constant(s->module, type,
                           tally->op == ATOMIC_MIN ? scalar_highest(type) : scalar_lowest(type));
    return ir_integer(s->module, type, tally->op == ATOMIC_AND ? -1 : 0);
}

static void stand_in(Shader *s, const Tally *tally)
{
    IrValue *identity = identity_of(s, tally), *place;
    IrBuilder b = shader_start(s);
    IrValue *bins = bins_declare(s, &b, identity->type, tally->count, tally->buffer->name);
    IrInst *visit = bins_begin_visit(s, &b, tally->count, &place);
    ir_flat_store(&b, bins, place, 0, identity);
    bins_end_visit(s, &b, visit);

    IR_FOR_EACH (inst, s->func->body) {
        if (inst->op != IR_ATOMIC || ir_access_array(inst) != tally->buffer)
            continue;
        b = ir_builder_before(s->module, inst, SIDE_DEVICE);
        bins_update(&b, bins, ir_access_index(inst, 0), inst->access.atomic,
                    vec_last(&inst->operands));
        ir_remove(inst);
    }

    b = shader_end(s);
    visit = bins_begin_visit(s, &b, tally->count, &place);
    IrValue *total = ir_flat_load(&b, bins, place, 0);
    IrInst *matters = ir_begin_if(&b, ir_binary(&b, IR_NE, total, identity));
    bins_update(&b, tally->buffer, place, tally->op, total);
    ir_end_if(&b, matters);
    bins_end_visit(s, &b, visit);
}

void bins_stand_in_for_tallies(Shader *s)
{
    for (size_t k = 0; k < s->tallies.count; k++)
        stand_in(s, &s->tallies.items[k]);
}
