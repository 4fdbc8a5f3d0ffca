// One walk in program order that folds, hoists and merges pure operations and flattens branches.
//
// A value's `scratch` is the number of loops around its definition. Nothing moves or merges across
// the edge of a `forall`, where the side changes.
#include "passes/passes.h"

#include "analysis/numbering.h"
#include "ir/build.h"

// The most instructions that may run needlessly for a branch to become selects.
enum {
    SPECULATION_BUDGET = 4
};

// A region during the walk. Its values can be reused while it is open.
typedef struct {
    bool open;
} OpenRegion;

typedef struct {
    IrInst *loop;
    OpenRegion *around;
} OpenLoop;

typedef struct {
    IrValue *value;
    const OpenRegion *scope;
} Available;

typedef struct {
    IrModule *module;
    Arena arena; // for the tables, which die with the pass
    Side side;
    OpenRegion *scope;
    VEC(OpenLoop) loops;
    size_t host_loops; // inside a `forall`, how many of `loops` are outside it
    Map available;
    bool pins_floats;
} Simplifier;

static void simplify_region(Simplifier *s, IrRegion *region);

static void define_here(const Simplifier *s, const IrValues *values)
{
    for (size_t i = 0; i < values->count; i++)
        values->items[i]->scratch = (uint32_t)s->loops.count;
}

// Gives the scope to go back to.
static OpenRegion *open_scope(Simplifier *s)
{
    OpenRegion *outer = s->scope;
    s->scope = arena_new(&s->arena, OpenRegion);
    s->scope->open = true;
    return outer;
}

static void close_scope(Simplifier *s, OpenRegion *outer)
{
    s->scope->open = false;
    s->scope = outer;
}

// Each step below gives the instruction to visit next. Where it has put new ones before `inst`,
// that is the first of them: the one after `previous`.
static IrInst *after(const IrRegion *region, const IrInst *previous)
{
    return previous ? previous->next : region->first;
}

// ---- Pure operations ---------------------------------------------------------------------------

static bool is_cheap(const IrInst *inst)
{
    bool slow = inst->op == IR_DIV || inst->op == IR_REM || inst->op == IR_SQRT ||
                inst->op == IR_STRING_LENGTH ||
                (ir_is_arith(inst->op) && arith_is_transcendental((ArithOp)inst->op));
    return ir_is_pure(inst) && !slow;
}

static bool is_pinned(const Simplifier *s, const IrInst *inst)
{
    return s->pins_floats && ir_is_arith(inst->op) && scalar_is_float(ir_result(inst)->type);
}

// Moves `inst` out of the loops that do not change it, and gives the scope where it ends up.
static OpenRegion *hoist(Simplifier *s, IrInst *inst)
{
    size_t depth = s->host_loops;
    for (size_t i = 0; i < inst->operands.count; i++) {
        const IrValue *operand = ir_operand(inst, i);
        if (!operand->is_constant && operand->scratch > depth)
            depth = operand->scratch;
    }
    for (size_t k = depth; is_cheap(inst) && k < s->loops.count; k++)
        depth = s->loops.items[k].loop->facts & FACT_KEEPS_ITS_CODE ? k + 1 : depth;
    // Under a branch, a slow operation may be one that hardly ever runs.
    bool every_time = inst->parent->owner && inst->parent->owner->op == IR_LOOP;
    if (depth == s->loops.count || is_pinned(s, inst) ||
        !(is_cheap(inst) || (every_time && ir_is_pure(inst)))) {
        define_here(s, &inst->results);
        return s->scope;
    }
    IrBuilder b = ir_builder_before(s->module, s->loops.items[depth].loop, s->side);
    ir_move(&b, inst);
    inst->facts &= ~(uint32_t)FACT_NOT_NEGATIVE; // it may have held only where the loop runs
    ir_result(inst)->scratch = (uint32_t)depth;
    return s->loops.items[depth].around;
}

// The one that stays must round as strictly as either.
static void merge_facts(IrInst *kept, const IrInst *dropped)
{
    kept->facts |= dropped->facts & FACT_ROUNDED_AS_WRITTEN;
    if (!(dropped->facts & FACT_HAS_NO_WRITTEN_ORDER))
        kept->facts &= ~(uint32_t)FACT_HAS_NO_WRITTEN_ORDER;
}

// The backward sweep of `grad` repeats a sum, and must find its product beside it to round alike.
static bool stays_with_its_sum(const Simplifier *s, const IrInst *inst, const Available *earlier)
{
    return s->pins_floats && (inst->facts & FACT_MAY_STAY_UNROUNDED) &&
           earlier->value->inst->parent != inst->parent;
}

static void merge(Simplifier *s, IrInst *inst)
{
    IrValue *result = ir_result(inst);
    OperationKey key = numbering_operation_key(inst, s->side);
    for (size_t i = 0; i < inst->operands.count; i++)
        key.operands[i] = ir_operand(inst, i)->id;
    void **slot = map_slot(&s->arena, &s->available, &key, sizeof key);
    Available *earlier = *slot;
    if (earlier && earlier->scope->open && earlier->value != result &&
        !stays_with_its_sum(s, inst, earlier)) {
        result->successor = earlier->value;
        merge_facts(earlier->value->inst, inst);
        ir_remove(inst);
        return;
    }
    if (!earlier)
        *slot = earlier = arena_new(&s->arena, Available);
    *earlier = (Available){result, hoist(s, inst)};
}

static IrInst *simplify_operation(Simplifier *s, IrInst *inst)
{
    IrInst *previous = inst->previous;
    IrInst *next = inst->next;
    IrBuilder b = ir_builder_before(s->module, inst, s->side);
    IrValue *folded = ir_fold(&b, inst->op, ir_result(inst)->type, inst->operands.items);
    if (!folded) {
        merge(s, inst);
        return next;
    }
    ir_result(inst)->successor = folded;
    ir_remove(inst);
    return after(inst->parent, previous);
}

static bool fold_table_load(const Simplifier *s, IrInst *load)
{
    const IrArrayType *table = ir_access_array(load)->array;
    uint32_t element;
    if (!table->contents || !ir_constant_element(load, &element))
        return false;
    const Scalar *fields =
        table->contents + (size_t)element * table->field_count + load->access.first_field;
    for (size_t i = 0; i < load->results.count; i++) {
        IrValue *result = load->results.items[i];
        result->successor = ir_constant(s->module, result->type, fields[i]);
    }
    ir_remove(load);
    return true;
}

// ---- Branches ----------------------------------------------------------------------------------

static IrInst *take_arm(Simplifier *s, IrInst *branch, const IrRegion *arm)
{
    IrInst *previous = branch->previous;
    IrBuilder b = ir_builder_before(s->module, branch, s->side);
    ir_move_code(&b, arm);
    for (size_t i = 0; i < branch->results.count; i++)
        branch->results.items[i]->successor = ir_yielded(arm, i);
    ir_remove(branch);
    return after(branch->parent, previous);
}

// Inside an arm the condition is a constant, which undoes most of the flags of early exits.
static void simplify_arm(Simplifier *s, IrRegion *arm, IrValue *condition, bool truth)
{
    const IrInst *negation = ir_defined_by(condition, IR_NOT);
    IrValue *negated = negation ? ir_operand(negation, 0) : NULL;
    if (negated && negated->successor)
        negated = NULL;
    condition->successor = ir_bool(s->module, truth);
    if (negated)
        negated->successor = ir_bool(s->module, !truth);
    simplify_region(s, arm);
    condition->successor = NULL;
    if (negated)
        negated->successor = NULL;
}

static bool is_worth_flattening(const Simplifier *s, const IrInst *branch)
{
    size_t count = 0;
    for (size_t i = 0; i < branch->region_count; i++) {
        for (const IrInst *inst = branch->regions[i]->first; inst->next; inst = inst->next) {
            if (!is_cheap(inst) || is_pinned(s, inst) || ++count > SPECULATION_BUDGET)
                return false;
        }
    }
    return true;
}

static bool is_computed_in(const IrValue *value, const IrRegion *arm)
{
    return value->inst && value->inst->parent == arm;
}

// A result that neither arm computes is a select, which goes after the branch to be visited next.
static void select_results(Simplifier *s, IrInst *branch)
{
    IrBuilder b = ir_builder_before(s->module, branch->next, s->side);
    b.span = branch->span;
    for (size_t i = 0; i < branch->results.count; i++) {
        IrValue *then = ir_yielded(branch->regions[IR_THEN], i);
        IrValue *otherwise = ir_yielded(branch->regions[IR_ELSE], i);
        if (!is_computed_in(then, branch->regions[IR_THEN]) &&
            !is_computed_in(otherwise, branch->regions[IR_ELSE]))
            branch->results.items[i]->successor =
                ir_select(&b, ir_operand(branch, 0), then, otherwise);
    }
}

static IrInst *simplify_if(Simplifier *s, IrInst *branch)
{
    IrValue *condition = ir_operand(branch, 0);
    if (condition->is_constant)
        return take_arm(s, branch, branch->regions[condition->constant.u ? IR_THEN : IR_ELSE]);

    simplify_arm(s, branch->regions[IR_THEN], condition, true);
    simplify_arm(s, branch->regions[IR_ELSE], condition, false);
    define_here(s, &branch->results);
    if (!is_worth_flattening(s, branch)) {
        select_results(s, branch);
        return branch->next;
    }
    IrInst *previous = branch->previous;
    IrBuilder b = ir_builder_before(s->module, branch, s->side);
    ir_move_code(&b, branch->regions[IR_THEN]);
    ir_move_code(&b, branch->regions[IR_ELSE]);
    select_results(s, branch);
    ir_remove(branch);
    return after(branch->parent, previous);
}

// ---- Loops -------------------------------------------------------------------------------------

static void simplify_instructions(Simplifier *s, IrRegion *region);

static void simplify_loop(Simplifier *s, IrInst *loop)
{
    IrRegion *header = loop->regions[IR_HEADER];
    IrRegion *body = loop->regions[IR_BODY];
    for (size_t i = 0; i < loop->results.count; i++) {
        IrValue *carried = header->parameters.items[i];
        IrValue *first = ir_operand(loop, i);
        if (ir_yielded(body, 1 + i) == carried || ir_yielded(body, 1 + i) == first)
            carried->successor = loop->results.items[i]->successor = first;
    }
    define_here(s, &loop->results);

    vec_push(&s->arena, &s->loops, (OpenLoop){loop, s->scope});
    OpenRegion *outer = open_scope(s);
    simplify_instructions(s, header);
    simplify_instructions(s, body);
    close_scope(s, outer);
    s->loops.count--;
}

static void simplify_forall(Simplifier *s, IrInst *forall)
{
    s->side = SIDE_DEVICE;
    s->host_loops = s->loops.count;
    simplify_region(s, forall->regions[0]);
    s->host_loops = 0;
    s->side = SIDE_HOST;
}

// ---- The walk ----------------------------------------------------------------------------------

static IrInst *simplify_inst(Simplifier *s, IrInst *inst)
{
    arena_prefetch(inst, 1);
    ir_resolve_operands(inst);
    inst->checks = ir_unsettled_checks(inst);
    inst->waived &= inst->checks;
    if (ir_op_effect(inst->op) == EFFECT_NONE)
        return simplify_operation(s, inst);
    if (inst->op == IR_IF)
        return simplify_if(s, inst);
    if (inst->op == IR_LOAD && fold_table_load(s, inst))
        return inst->next;

    if (inst->op == IR_LOOP)
        simplify_loop(s, inst);
    else if (inst->op == IR_FORALL)
        simplify_forall(s, inst);
    else
        define_here(s, &inst->results);
    return inst->next;
}

static void simplify_instructions(Simplifier *s, IrRegion *region)
{
    define_here(s, &region->parameters);
    for (IrInst *inst = region->first; inst;)
        inst = simplify_inst(s, inst);
}

static void simplify_region(Simplifier *s, IrRegion *region)
{
    OpenRegion *outer = open_scope(s);
    simplify_instructions(s, region);
    close_scope(s, outer);
}

static void simplify(IrModule *module, IrFunc *func, bool pins_floats)
{
    Simplifier s = {.module = module, .side = func->side, .pins_floats = pins_floats};
    s.arena = arena_scratch(module->arena);
    simplify_region(&s, func->body);
    arena_destroy(&s.arena);
}

void pass_simplify(IrModule *module, IrFunc *func)
{
    simplify(module, func, false);
}

void pass_simplify_in_place(IrModule *module, IrFunc *func)
{
    simplify(module, func, true);
}

void pass_tidy(IrModule *module, IrFunc *func)
{
    pass_simplify(module, func);
    pass_remove_dead(module, func);
}
