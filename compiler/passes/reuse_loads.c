// Removes a load of what an earlier one has surely read: from a buffer that the kernel never
// writes, or from shared memory with no write or barrier in between.
//
// If the later load has a check, the earlier one has made it or had no need to.
#include "analysis/affine.h"
#include "analysis/array_uses.h"
#include "ir/build.h"
#include "passes/passes.h"

typedef struct {
    const IrInst *load;
    const bool *is_in_sight; // its region is still being walked
} EarlierLoad;

typedef struct {
    Arena arena;
    Space space;
    const ArrayUse *uses;
    Affine affine;
    Map loads;      // by place
    uint32_t epoch; // goes up wherever shared memory may change
    bool has_reused;
} LoadReuser;

static bool changes_shared_memory(const IrInst *inst)
{
    bool writes = inst->op == IR_STORE || inst->op == IR_ATOMIC || inst->op == IR_COPY;
    return inst->op == IR_BARRIER || (writes && ir_operand(inst, 0)->array->space == SPACE_SHARED);
}

static bool region_changes_shared_memory(const IrRegion *region)
{
    IR_FOR_EACH (inst, region) {
        if (changes_shared_memory(inst))
            return true;
    }
    return false;
}

static bool can_be_reused(const LoadReuser *r, const IrValue *array)
{
    return array->array->space == r->space && !array->array->atomic &&
           (r->space == SPACE_SHARED || !r->uses[array->position].written);
}

// Unrolled code reaches one place in shared memory by many sums, so those go by their polynomials.
static Text key_of(LoadReuser *r, const IrInst *load)
{
    bool is_shared = r->space == SPACE_SHARED;
    uint32_t head[] = {ir_access_array(load)->id, load->access.first_field,
                       (uint32_t)load->results.count, is_shared ? r->epoch : 0};
    Text key = {0};
    text_append(&r->arena, &key, (const char *)head, sizeof head);
    for (size_t k = 1; k < load->operands.count; k++) {
        const IrValue *operand = ir_operand(load, k);
        uint32_t name = is_shared ? scalar_bits(operand->type) : operand->id;
        text_append(&r->arena, &key, (const char *)&name, sizeof name);
        if (is_shared)
            poly_append_key(&r->arena, &key, affine_of(&r->affine, operand));
    }
    return key;
}

static void reuse(LoadReuser *r, IrInst *load, const bool *is_in_sight)
{
    Text key = key_of(r, load);
    void **slot = map_slot(&r->arena, &r->loads, key.items, key.count);
    const EarlierLoad *earlier = *slot;
    if (!earlier || !*earlier->is_in_sight) {
        *slot = arena_copy(&r->arena, &(EarlierLoad){load, is_in_sight}, sizeof(EarlierLoad));
        return;
    }
    for (size_t k = 0; k < load->results.count; k++)
        load->results.items[k]->successor = earlier->load->results.items[k];
    ir_remove(load);
    r->has_reused = true;
}

static void reuse_in_region(LoadReuser *r, const IrRegion *region)
{
    bool *is_in_sight = arena_copy(&r->arena, &(bool){true}, sizeof(bool));
    for (IrInst *inst = region->first, *next; inst; inst = next) {
        next = inst->next;
        ir_resolve_operands(inst);
        // A loop's next trip comes after its writes.
        r->epoch +=
            changes_shared_memory(inst) ||
            (inst->op == IR_LOOP && (region_changes_shared_memory(inst->regions[IR_HEADER]) ||
                                     region_changes_shared_memory(inst->regions[IR_BODY])));
        for (size_t k = 0; k < inst->region_count; k++)
            reuse_in_region(r, inst->regions[k]);
        if (inst->op == IR_LOAD && can_be_reused(r, ir_access_array(inst)))
            reuse(r, inst, is_in_sight);
    }
    *is_in_sight = false;
}

void pass_reuse_loads(IrModule *module, IrFunc *func, Space space)
{
    LoadReuser r = {arena_scratch(module->arena), .space = space};
    r.uses = array_uses_find(&r.arena, func);
    r.affine = affine_create(&r.arena, SIDE_DEVICE);
    reuse_in_region(&r, func->body);
    bool has_reused = r.has_reused;
    arena_destroy(&r.arena);
    if (has_reused)
        pass_tidy(module, func);
}
