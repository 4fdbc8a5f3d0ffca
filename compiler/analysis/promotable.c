#include "analysis/promotable.h"

#include "analysis/loops.h"

enum {
    FUEL = 64 // the instructions that go into an index
};

// Of one array.
typedef struct {
    IrInsts loops;
    bool has_unknown_index;
} IndexSources;

bool promotable_lists(const IrInsts *loops, const IrInst *loop)
{
    for (size_t k = 0; k < loops->count; k++) {
        if (loops->items[k] == loop)
            return true;
    }
    return false;
}

static void add_loop(Arena *arena, IrInsts *loops, IrInst *loop)
{
    if (!promotable_lists(loops, loop))
        vec_push(arena, loops, loop);
}

// Whether the value is a constant once some loops are unrolled, which it adds to the list.
static bool trace(Arena *arena, const IrValue *value, IrInsts *loops, unsigned *fuel)
{
    if (value->is_constant)
        return true;
    if (*fuel == 0)
        return false;
    (*fuel)--;
    IrInst *loop = value->region ? value->region->owner : ir_defined_by(value, IR_LOOP);
    if (loop) {
        LoopStep step = loop_step(loop, value->position);
        add_loop(arena, loops, loop);
        return loop_trip_count(loop).is_exact && step_is_linear(step) &&
               trace(arena, step.amount, loops, fuel) &&
               trace(arena, ir_operand(loop, value->position), loops, fuel);
    }
    const IrInst *inst = value->inst;
    bool is_known = inst && ir_op_effect(inst->op) == EFFECT_NONE && inst->op != IR_THREAD;
    for (size_t k = 0; is_known && k < inst->operands.count; k++)
        is_known = trace(arena, ir_operand(inst, k), loops, fuel);
    return is_known;
}

static IndexSources *sources_of(Arena *arena, Map *arrays, const IrValue *array)
{
    return map_entry(arena, arrays, &array->id, sizeof array->id, sizeof(IndexSources));
}

static bool is_candidate(const IrArrayType *type, uint64_t most_words)
{
    return type->space == SPACE_PRIVATE && !type->contents && ir_field_total(type) <= most_words;
}

IrInsts promotable_find_loops(Arena *arena, const IrRegion *body, uint64_t most_words)
{
    Map arrays = {0};
    IR_FOR_EACH (inst, body) {
        if (!ir_is_access(inst->op) || !is_candidate(ir_access_array(inst)->array, most_words))
            continue;
        IndexSources *sources = sources_of(arena, &arrays, ir_access_array(inst));
        for (size_t axis = 0; axis < inst->access.axes && !sources->has_unknown_index; axis++)
            sources->has_unknown_index =
                !trace(arena, ir_access_index(inst, axis), &sources->loops, &(unsigned){FUEL});
    }
    IrInsts loops = {0};
    IR_FOR_EACH (inst, body) {
        if (inst->op != IR_STORAGE)
            continue;
        const IndexSources *sources = sources_of(arena, &arrays, ir_result(inst));
        for (size_t k = 0; !sources->has_unknown_index && k < sources->loops.count; k++)
            add_loop(arena, &loops, sources->loops.items[k]);
    }
    return loops;
}
