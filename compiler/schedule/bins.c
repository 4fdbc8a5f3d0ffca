// Privatisation: small arrays of integers that many iterations update get a copy near the thread.
#include "schedule/mapping.h"

static uint32_t count_owners(const Schedule *schedule)
{
    const uint32_t *size = schedule->group;
    return schedule->gathers_by_group ? size[0] * size[1] * size[2] : 1;
}

IrInst *bins_begin_visit(const Mapper *m, uint32_t count, IrValue **place)
{
    IrBuilder *b = m->b;
    IrValue *first = ir_i32(b, 0);
    if (m->schedule->gathers_by_group) {
        ir_emit_list(b, IR_BARRIER, NULL, 0);
        for (uint32_t k = MAX_FORALL_AXES; k-- > 0;) {
            first = ir_binary_int(b, IR_MUL, first, m->schedule->group[k]);
            first = ir_binary(b, IR_ADD, first, ir_thread(b, THREAD_THREAD_IDX, k));
        }
    }
    IrInst *visit = ir_begin_count(b, first, ir_i32(b, count), place);
    visit->max_trips = count / count_owners(m->schedule) + 1;
    return visit;
}

void bins_end_visit(const Mapper *m, IrInst *visit)
{
    ir_end_count(m->b, visit, ir_i32(m->b, count_owners(m->schedule)));
    if (m->schedule->gathers_by_group)
        ir_emit_list(m->b, IR_BARRIER, NULL, 0);
}

IrValue *bins_declare(const Mapper *m, IrValue *identity, uint32_t count, const char *name)
{
    IrArrayType type = *ir_array_of(m->b->module, SPACE_PRIVATE, identity->type, count);
    type.atomic = m->schedule->gathers_by_group;
    type.space = type.atomic ? SPACE_SHARED : SPACE_PRIVATE;
    IrValue *bins = ir_storage(m->b, arena_copy(m->shader->arena, &type, sizeof type), name),
            *place;
    IrInst *visit = bins_begin_visit(m, count, &place);
    ir_flat_store(m->b, bins, place, 0, identity);
    bins_end_visit(m, visit);
    return bins;
}

IrValue *bins_update(IrBuilder *b, IrValue *bins, IrValue *place, AtomicOp op, IrValue *value)
{
    if (bins->array->space != SPACE_PRIVATE)
        return ir_flat_atomic(b, op, bins, place, value);
    IrValue *held = ir_flat_load(b, bins, place, 0);
    ir_flat_store(b, bins, place, 0, ir_binary(b, (IrOp)atomic_arith(op), held, value));
    return held;
}

static IrValue *identity_of(IrModule *module, AtomicOp op, ScalarType type)
{
    if (op == ATOMIC_MIN || op == ATOMIC_MAX)
        return ir_constant(module, type,
                           op == ATOMIC_MIN ? scalar_highest(type) : scalar_lowest(type));
    return ir_integer(module, type, op == ATOMIC_AND ? -1 : 0);
}

// Writes what is to stand for an atomic operation on the buffer.
static void redirect(IrBuilder *b, const IrInst *atomic, IrValue *bins,
                     const PrivatisedBuffer *privatised)
{
    IrValue *index = ir_access_index(atomic, 0), *term = vec_last(&atomic->operands);
    if (!privatised->may_be_longer) {
        bins_update(b, bins, index, atomic->access.atomic, term);
        return;
    }
    IrInst *branch = ir_emit(b, IR_IF, ir_binary_int(b, IR_LT, index, privatised->count));
    for (size_t arm = IR_THEN; arm <= IR_ELSE; arm++) {
        ir_enter(b, branch->regions[arm]);
        bins_update(b, arm == IR_THEN ? bins : ir_access_array(atomic), index,
                    atomic->access.atomic, term);
        ir_emit_list(b, IR_YIELD, NULL, 0);
    }
}

void bins_privatise(const Mapper *m, const PrivatisedBuffer *privatised)
{
    const Shader *s = m->shader;
    IrBuilder *b = m->b;
    IrValue *buffer = s->func->body->parameters.items[privatised->parameter], *place;
    IrValue *identity = identity_of(s->module, privatised->op, buffer->array->fields[0].type);
    *b = shader_start(s);
    IrValue *bins = bins_declare(m, identity, privatised->count, buffer->name);

    IR_FOR_EACH (inst, s->func->body) {
        if (inst->op != IR_ATOMIC || ir_access_array(inst) != buffer || ir_is_atomic_load(inst))
            continue;
        *b = ir_builder_before(s->module, inst, SIDE_DEVICE);
        redirect(b, inst, bins, privatised);
        ir_remove(inst);
    }

    *b = shader_end(s);
    IrInst *visit = bins_begin_visit(m, privatised->count, &place);
    IrValue *total = ir_flat_load(b, bins, place, 0);
    IrInst *matters = ir_begin_if(b, ir_binary(b, IR_NE, total, identity));
    bins_update(b, buffer, place, privatised->op, total);
    ir_end_if(b, matters);
    bins_end_visit(m, visit);
}
