// What keeps a kernel from being split.
//
// The iterations of a `forall` are independent, so a rank's plain stores never undo another's.
// Atomic operations are the exception. Ranks can make them on copies of their own if no iteration
// looks at the results, and if the order cannot show.
#include "cluster/partition.h"

// What the kernel does to one buffer.
typedef struct {
    const IrInst *atomic; // the first that writes
    bool is_observed;     // in a way that depends on the order of those
} AtomicUse;

// MERGE_REPLACE if there is none.
static MergeRule rule_for(const IrInst *atomic)
{
    if (scalar_is_float(ir_result(atomic)->type))
        return MERGE_REPLACE;
    if (ir_access_array(atomic)->array->carrying_planes > 0)
        return MERGE_CARRY;
    switch (atomic->access.atomic) {
    case ATOMIC_ADD:
    case ATOMIC_SUB:
        return MERGE_ADD;
    case ATOMIC_MIN:
        return MERGE_MIN;
    case ATOMIC_MAX:
        return MERGE_MAX;
    case ATOMIC_XOR:
        return MERGE_XOR;
    case ATOMIC_AND:
    case ATOMIC_OR:
        return MERGE_BITS;
    case ATOMIC_EXCHANGE:
        return vec_last(&atomic->operands)->is_constant ? MERGE_STORES : MERGE_REPLACE;
    case ATOMIC_LOAD:
    case ATOMIC_COMPARE_EXCHANGE:
        break;
    }
    return MERGE_REPLACE;
}

static bool commute(const IrInst *a, const IrInst *b)
{
    if (rule_for(a) == MERGE_REPLACE || rule_for(a) != rule_for(b))
        return false;
    return rule_for(a) == MERGE_ADD || rule_for(a) == MERGE_CARRY ||
           (a->access.atomic == b->access.atomic &&
            (a->access.atomic != ATOMIC_EXCHANGE ||
             vec_last(&a->operands) == vec_last(&b->operands)));
}

// By the address of the instruction.
static Map find_used_accesses(Arena *arena, const IrFunc *func)
{
    Map used = {0};
    IR_FOR_EACH (inst, func->body) {
        for (size_t k = 0; k < inst->operands.count; k++) {
            IrValue *operand = ir_operand(inst, k);
            if (operand->inst && ir_accesses_buffer(operand->inst))
                *map_slot(arena, &used, &operand->inst, sizeof(IrInst *)) = operand;
        }
    }
    return used;
}

static const char *find_obstacle(Arena *arena, const IrFunc *func, AtomicUse *uses)
{
    Map used = find_used_accesses(arena, func);
    IR_FOR_EACH (inst, func->body) {
        if (!ir_accesses_buffer(inst))
            continue;
        const IrValue *array = ir_access_array(inst);
        AtomicUse *use = &uses[array->position];
        bool is_used = map_get(&used, &inst, sizeof(IrInst *));
        if (inst->op != IR_ATOMIC || ir_is_atomic_load(inst)) {
            use->is_observed |= (inst->op == IR_STORE || is_used) && !array->array->holds_marks;
        } else {
            use->atomic = use->atomic ? use->atomic : inst;
            use->is_observed |=
                (is_used && rule_for(inst) != MERGE_CARRY) || !commute(use->atomic, inst);
        }
        if (use->atomic && use->is_observed)
            return arena_printf(arena, "the order of its atomic calls on `%s` can show",
                                array->name ? array->name : "an array");
    }
    return NULL;
}

KernelNature nature_of(Arena *arena, const IrKernel *kernel)
{
    const IrValues *parameters = &kernel->func->body->parameters;
    AtomicUse *uses = arena_array(arena, AtomicUse, parameters->count);
    KernelNature nature = {.merges = arena_array(arena, Transfer, parameters->count)};
    nature.obstacle = kernel->axes == 0 ? "it is a `gpu fn`"
                      : ir_contains(kernel->func->body, IR_TRACE)
                          ? "it traces"
                          : find_obstacle(arena, kernel->func, uses);
    nature.may_vary = nature.obstacle || (kernel->promised && !kernel->in_library);
    for (size_t k = 0, buffer = 0; k < parameters->count; k++) {
        const IrArrayType *array = parameters->items[k]->array;
        if (array && array->space == SPACE_BUFFER)
            nature.merges[buffer++] =
                (Transfer){.rule = uses[k].atomic ? rule_for(uses[k].atomic) : MERGE_STORES,
                           array->carrying_planes};
    }
    return nature;
}
