// Scalar promotion: an element of a buffer that a loop keeps updating, as in `c[i] += a[i, k]`,
// becomes a value that the loop carries. It is loaded before the loop and stored after it. One that
// the loop keeps reading is loaded before it too, and one that has just been stored is not loaded.
//
// No other iteration or thread may touch an element that this one writes, so none can tell.
#include <string.h>

#include "analysis/array_uses.h"
#include "analysis/loops.h"
#include "legalize/faults.h"
#include "passes/passes.h"
#include "schedule/schedule.h"

enum {
    MAX_HOISTED_FIELDS = 16 // each takes a register
};

typedef struct {
    Shader *shader;
    const IrInst *store; // one of the loop's, which shows the place
    size_t fields;
} Promoter;

static bool touches(const IrInst *inst, const IrValue *buffer)
{
    return ir_values_hold(&inst->operands, buffer);
}

static bool may_observe(const IrInst *inst, const IrValue *buffer);

static bool region_may_observe(const IrRegion *region, const IrValue *buffer)
{
    const IrInst *inst = region->first;
    while (inst && !may_observe(inst, buffer))
        inst = inst->next;
    return inst != NULL;
}

// Whether it depends on what the buffer holds, or lets another thread do so.
static bool may_observe(const IrInst *inst, const IrValue *buffer)
{
    for (size_t k = 0; k < inst->region_count; k++) {
        if (region_may_observe(inst->regions[k], buffer))
            return true;
    }
    return touches(inst, buffer) || inst->op == IR_BARRIER;
}

static bool has_place_of(const IrInst *inst, const IrInst *store)
{
    return (inst->op == IR_LOAD || inst->op == IR_STORE) &&
           inst->access.axes == store->access.axes &&
           inst->access.first_field == store->access.first_field &&
           ir_access_field_count(inst) == ir_access_field_count(store) &&
           memcmp(inst->operands.items, store->operands.items,
                  ir_access_values(store) * sizeof(IrValue *)) == 0;
}

// ---- Whether it may be done --------------------------------------------------------------------

static bool stays_still(const IrInst *loop, const IrInst *access)
{
    for (size_t k = 0; k < ir_access_values(access); k++) {
        if (!loop_is_invariant(loop, ir_operand(access, k)))
            return false;
    }
    return true;
}

// Whether the loop touches the buffer only at the place of `store`, which stays still.
static bool keeps_to_one_place(const IrInst *loop, const IrInst *store)
{
    const IrValue *buffer = ir_access_array(store);
    if (!stays_still(loop, store))
        return false;
    IR_FOR_EACH (inst, loop->regions[IR_BODY]) {
        if (inst->op == IR_BARRIER || inst->op == IR_TRACE ||
            (inst->op == IR_LOOP && region_may_observe(inst->regions[IR_HEADER], buffer)) ||
            (touches(inst, buffer) && !has_place_of(inst, store)))
            return false;
    }
    return loop_header_is_pure(loop);
}

// The store just before the loop that gives the element its first value, or null.
static IrInst *find_first_store(const IrInst *loop, const IrInst *store)
{
    IrInst *inst = loop->previous;
    while (inst && !may_observe(inst, ir_access_array(store)))
        inst = inst->previous;
    return inst && inst->op == IR_STORE && has_place_of(inst, store) ? inst : NULL;
}

static bool always_stores(const IrInst *loop, const IrValue *buffer)
{
    const IrInst *inst = loop->regions[IR_BODY]->first;
    while (inst && !(inst->op == IR_STORE && touches(inst, buffer)))
        inst = inst->next;
    return inst != NULL;
}

// The access with which every run of the body begins its use of the buffer, or null. If it is
// checked, no other fault may come before it, so that the check can move out of the loop.
static const IrInst *find_first_access(const Shader *s, const IrInst *loop, const IrInst *store)
{
    const IrRegion *body = loop->regions[IR_BODY];
    bool follows_a_check = false;
    const IrInst *inst = body->first;
    for (; !touches(inst, ir_access_array(store)); inst = ir_next(body, inst))
        follows_a_check |= faults_are_possible(s, inst);
    return inst->parent == body && !(follows_a_check && faults_are_possible(s, inst)) ? inst : NULL;
}

// ---- Doing it ----------------------------------------------------------------------------------

static IrValue **copy_fields(const Promoter *p, IrValue *const *fields)
{
    return arena_copy(p->shader->arena, fields, p->fields * sizeof(IrValue *));
}

static void yield_fields(const Promoter *p, const IrRegion *region, IrValue *const *fields)
{
    for (size_t k = 0; k < p->fields; k++)
        ir_add_operand(p->shader->module, region->last, fields[k]);
}

static void forward_in_region(const Promoter *p, const IrRegion *region, IrValue **fields);

// `fields` go from what the element holds before the `if` or the loop to what it holds after.
static void forward_through(const Promoter *p, IrInst *inst, IrValue **fields)
{
    IrModule *module = p->shader->module;
    size_t first_result = inst->results.count;
    for (size_t k = 0; k < p->fields; k++) {
        if (inst->op == IR_LOOP)
            fields[k] = ir_carry(module, inst, fields[k]);
        else
            ir_add_result(module, inst, fields[k]->type, NULL);
    }
    for (size_t k = inst->op == IR_LOOP ? IR_BODY : IR_THEN; k < inst->region_count; k++) {
        IrValue **inside = copy_fields(p, fields);
        forward_in_region(p, inst->regions[k], inside);
        yield_fields(p, inst->regions[k], inside);
    }
    memcpy(fields, inst->results.items + first_result, p->fields * sizeof(IrValue *));
}

static void forward_in_region(const Promoter *p, const IrRegion *region, IrValue **fields)
{
    for (IrInst *inst = region->first, *next; inst; inst = next) {
        next = inst->next;
        if (!may_observe(inst, ir_access_array(p->store)))
            continue;
        if (inst->region_count > 0) {
            forward_through(p, inst, fields);
            continue;
        }
        for (size_t k = 0; k < p->fields; k++) {
            if (inst->op == IR_LOAD)
                inst->results.items[k]->successor = fields[k];
            else
                fields[k] = ir_operand(inst, ir_access_values(inst) + k);
        }
        ir_remove(inst);
    }
}

// A load or store at the place of `model`, with its checks and so far without values.
static IrInst *repeat_place(IrBuilder *b, IrOp op, const IrInst *model)
{
    IrInst *access = ir_emit_list(b, op, model->operands.items, ir_access_values(model));
    access->access = model->access;
    access->checks = model->checks;
    access->waived = model->waived;
    access->span = model->span;
    return access;
}

// Gives what the element holds, or zeros unless `runs`.
static IrValue **load_if(IrBuilder *b, IrValue *runs, const IrInst *model)
{
    IrInst *branch = ir_emit(b, IR_IF, runs);
    ir_enter(b, branch->regions[IR_THEN]);
    IrInst *load = repeat_place(b, IR_LOAD, model), *loaded = ir_emit_list(b, IR_YIELD, NULL, 0);
    ir_enter(b, branch->regions[IR_ELSE]);
    IrInst *zeros = ir_emit_list(b, IR_YIELD, NULL, 0);
    const IrField *fields = ir_access_array(model)->array->fields + model->access.first_field;
    for (size_t k = 0; k < ir_access_field_count(model); k++) {
        ScalarType type = fields[k].type;
        ir_add_operand(b->module, loaded, ir_add_result(b->module, load, type, NULL));
        ir_add_operand(b->module, zeros, ir_integer(b->module, type, 0));
        ir_add_result(b->module, branch, type, NULL);
    }
    return branch->results.items;
}

static void store_if(const Promoter *p, IrBuilder *b, IrValue *runs, const IrInst *model,
                     IrValue *const *fields)
{
    IrInst *guard = ir_begin_if(b, runs);
    IrInst *store = repeat_place(b, IR_STORE, model);
    for (size_t k = 0; k < p->fields; k++)
        ir_add_operand(b->module, store, fields[k]);
    ir_end_if(b, guard);
}

static IrValue *test_first_trip(IrBuilder *b, const IrInst *loop)
{
    return ir_clone_into(b, loop->regions[IR_HEADER], loop->operands.items).items[0];
}

// Unless it was stored to just before, the element is this iteration's only if the loop surely
// writes it.
static bool promote(Shader *s, IrInst *loop, const IrInst *store)
{
    const Promoter p = {s, store, ir_access_field_count(store)};
    IrInst *first_store = find_first_store(loop, store);
    const IrInst *model = first_store;
    if (!model && always_stores(loop, ir_access_array(store)))
        model = find_first_access(s, loop, store);
    if (!model)
        return false;

    IrBuilder b = ir_builder_before(s->module, loop, SIDE_DEVICE);
    IrValue *runs = first_store ? ir_bool(s->module, true) : test_first_trip(&b, loop);
    IrValue **fields = copy_fields(&p, first_store ? model->operands.items + ir_access_values(model)
                                                   : load_if(&b, runs, model));
    forward_through(&p, loop, fields);
    ir_continue_after(&b, loop);
    store_if(&p, &b, runs, model, fields);
    if (first_store) {
        // Its check stays where it was.
        b = ir_builder_before(s->module, first_store, SIDE_DEVICE);
        if (faults_are_possible(s, first_store))
            load_if(&b, runs, first_store);
        ir_remove(first_store);
    }
    ir_resolve_region(loop->regions[IR_BODY]);
    return true;
}

// Gives one store for each buffer that the loop writes.
static IrInsts list_stores(Arena *arena, const IrInst *loop)
{
    IrValues buffers = {0};
    IrInsts stores = {0};
    IR_FOR_EACH (inst, loop->regions[IR_BODY]) {
        if (inst->op == IR_STORE && ir_accesses_buffer(inst) &&
            !ir_values_hold(&buffers, ir_access_array(inst))) {
            vec_push(arena, &buffers, ir_access_array(inst));
            vec_push(arena, &stores, inst);
        }
    }
    return stores;
}

static bool promote_all(Shader *s)
{
    bool has_changed = false;
    IR_FOR_EACH (loop, s->func->body) {
        IrInsts stores = loop->op == IR_LOOP ? list_stores(s->arena, loop) : (IrInsts){0};
        for (size_t k = 0; k < stores.count; k++)
            has_changed |=
                keeps_to_one_place(loop, stores.items[k]) && promote(s, loop, stores.items[k]);
    }
    return has_changed;
}

// ---- Elements that have just been stored --------------------------------------------------------

static bool writes(const IrInst *inst, const IrValue *buffer)
{
    return inst->op != IR_LOAD && touches(inst, buffer);
}

// A loop's next trip comes after all of its writes.
static bool may_overwrite(const IrInst *inst, const IrValue *buffer)
{
    for (size_t k = 0; inst->op == IR_LOOP && k < inst->region_count; k++) {
        IR_FOR_EACH (inner, inst->regions[k]) {
            if (writes(inner, buffer))
                return true;
        }
    }
    return writes(inst, buffer);
}

// The store has made the check of any load that it replaces.
static bool forward_store(const IrInst *store)
{
    bool has_changed = false;
    for (IrInst *inst = store->next, *next; inst && !may_overwrite(inst, ir_access_array(store));
         inst = next) {
        next = ir_next(store->parent, inst);
        if (!has_place_of(inst, store))
            continue;
        for (size_t k = 0; k < inst->results.count; k++)
            inst->results.items[k]->successor = ir_operand(store, ir_access_values(store) + k);
        ir_remove(inst);
        has_changed = true;
    }
    return has_changed;
}

// A team cannot repeat code that both loads and stores an element, as `mean[j] /= n` does between
// two loops.
static bool forward_all(const Shader *s)
{
    bool has_changed = false;
    IR_FOR_EACH (inst, s->func->body) {
        ir_resolve_operands(inst);
        if (inst->op == IR_STORE && ir_accesses_buffer(inst) &&
            !ir_access_array(inst)->array->atomic)
            has_changed |= forward_store(inst);
    }
    return has_changed;
}

// ---- Elements that are only read ---------------------------------------------------------------

// A check may move too, if it is the first of the body.
static bool hoist_loads(const Shader *s, const ArrayUse *uses, IrInst *loop)
{
    const IrRegion *body = loop->regions[IR_BODY];
    size_t hoisted = 0;
    bool follows_a_check = false;
    for (IrInst *inst = body->first, *next; inst && hoisted < MAX_HOISTED_FIELDS; inst = next) {
        next = inst->next;
        bool is_checked = faults_are_possible(s, inst);
        if (inst->op != IR_LOAD || !ir_accesses_buffer(inst) || !stays_still(loop, inst) ||
            uses[ir_access_array(inst)->position].written || (is_checked && follows_a_check)) {
            follows_a_check |= is_checked || inst->region_count > 0 || inst->op == IR_TRACE;
            continue;
        }
        IrBuilder b = ir_builder_before(s->module, loop, SIDE_DEVICE);
        IrValue **fields = load_if(&b, test_first_trip(&b, loop), inst);
        for (size_t k = 0; k < inst->results.count; k++)
            inst->results.items[k]->successor = fields[k];
        hoisted += inst->results.count;
        ir_remove(inst);
    }
    return hoisted > 0;
}

static bool hoist_all(const Shader *s)
{
    const ArrayUse *uses = array_uses_find(s->arena, s->func);
    bool has_changed = false;
    IR_FOR_EACH (loop, s->func->body) {
        if (loop->op == IR_LOOP && loop_header_is_pure(loop))
            has_changed |= hoist_loads(s, uses, loop);
    }
    ir_resolve_region(s->func->body);
    return has_changed;
}

// What has left an inner loop may then leave the outer one.
void schedule_promote(Shader *s)
{
    while (promote_all(s))
        pass_tidy(s->module, s->func);
    if (s->kernel->axes > 0 && forward_all(s))
        pass_tidy(s->module, s->func);
    if (hoist_all(s))
        pass_tidy(s->module, s->func);
}
