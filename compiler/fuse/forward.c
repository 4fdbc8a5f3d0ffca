// Keeps a kernel's values in registers between the store of one loop and the load of the next.
// No other iteration touches what this one writes, so only its own accesses matter.
//
// Only what every iteration does is remembered. Inside a branch or a loop it is merely used.
#include "analysis/affine.h"
#include "fuse/fusion.h"

// The value of one field of one element.
typedef struct {
    IrInst *access;
    uint32_t field;
    IrValue *value;
    bool unread; // it comes from a store that no load from memory may have seen
} Known;

typedef struct {
    Arena *arena;
    Affine affine;
    VEC(Known) known;
    IrValues forwarded; // the buffers
} Forwarder;

// ---- Places ------------------------------------------------------------------------------------

// Whether both see the buffer with the same axes. The first one's size follows from the others.
static bool same_shape(const IrInst *a, const IrInst *b)
{
    bool same = a->access.axes == b->access.axes;
    for (size_t axis = 1; same && axis < a->access.axes; axis++)
        same = ir_access_size(a, axis) == ir_access_size(b, axis);
    return same;
}

static bool same_element(const IrInst *a, const IrInst *b)
{
    bool same = ir_access_array(a) == ir_access_array(b) && same_shape(a, b);
    for (size_t axis = 0; same && axis < a->access.axes; axis++)
        same = ir_access_index(a, axis) == ir_access_index(b, axis);
    return same;
}

static bool may_overlap(Forwarder *f, const IrInst *a, const IrInst *b)
{
    if (ir_access_array(a) != ir_access_array(b))
        return false;
    for (size_t axis = 0; same_shape(a, b) && axis < a->access.axes; axis++) {
        Poly from = affine_of(&f->affine, ir_access_index(a, axis));
        int64_t distance;
        if (affine_distance(from, affine_of(&f->affine, ir_access_index(b, axis)), &distance) &&
            distance != 0)
            return false;
    }
    return true;
}

static bool covers(const IrInst *access, size_t first_field, size_t count)
{
    return access->access.first_field <= first_field &&
           first_field + count <= access->access.first_field + ir_access_field_count(access);
}

// ---- What is known -----------------------------------------------------------------------------

static const Known *find(const Forwarder *f, const IrInst *load, size_t field)
{
    for (size_t i = f->known.count; i-- > 0;) {
        const Known *known = &f->known.items[i];
        if (known->field == field && same_element(known->access, load))
            return known;
    }
    return NULL;
}

static void remember(Forwarder *f, IrInst *access)
{
    bool stores = access->op == IR_STORE;
    for (uint32_t k = 0; k < ir_access_field_count(access); k++) {
        IrValue *value =
            stores ? ir_operand(access, ir_access_values(access) + k) : access->results.items[k];
        vec_push(f->arena, &f->known,
                 (Known){access, access->access.first_field + k, value, stores});
    }
}

static void note_write(Forwarder *f, const IrInst *access)
{
    size_t kept = 0;
    for (size_t i = 0; i < f->known.count; i++) {
        const Known *known = &f->known.items[i];
        if (!covers(access, known->field, 1) || !may_overlap(f, known->access, access))
            f->known.items[kept++] = *known;
    }
    f->known.count = kept;
}

// ---- Rewriting ---------------------------------------------------------------------------------

// The earlier access has made the load's checks.
static bool forward(Forwarder *f, IrInst *load)
{
    for (size_t k = 0; k < load->results.count; k++) {
        if (!find(f, load, load->access.first_field + k))
            return false;
    }
    IrValue *buffer = ir_access_array(load);
    for (size_t k = 0; k < load->results.count; k++) {
        const Known *known = find(f, load, load->access.first_field + k);
        load->results.items[k]->successor = known->value;
        if (known->access->op == IR_STORE && !ir_values_hold(&f->forwarded, buffer))
            vec_push(f->arena, &f->forwarded, buffer);
    }
    ir_remove(load);
    return true;
}

static void remove_overwritten(const Forwarder *f, const IrInst *store)
{
    for (size_t i = 0; i < f->known.count; i++) {
        const Known *known = &f->known.items[i];
        IrInst *earlier = known->access;
        if (known->unread && known->field == earlier->access.first_field &&
            !ir_live_checks(earlier) && same_element(earlier, store) &&
            covers(store, known->field, ir_access_field_count(earlier)))
            ir_remove(earlier);
    }
}

static void visit_access(Forwarder *f, IrInst *access, bool certain)
{
    if (access->op == IR_LOAD && forward(f, access))
        return;
    for (size_t i = 0; access->op != IR_STORE && i < f->known.count; i++)
        f->known.items[i].unread &= !may_overlap(f, f->known.items[i].access, access);
    if (access->op == IR_STORE && certain)
        remove_overwritten(f, access);
    if (access->op != IR_LOAD)
        note_write(f, access);
    if (certain && access->op != IR_ATOMIC)
        remember(f, access);
}

// A write may come before any load of a loop, from the iteration before.
static void forget_what_loop_writes(Forwarder *f, const IrInst *loop)
{
    for (size_t i = 0; i < loop->region_count; i++) {
        IR_FOR_EACH (inst, loop->regions[i]) {
            if (ir_accesses_buffer(inst) && inst->op != IR_LOAD)
                note_write(f, inst);
        }
    }
}

IrValues fusion_forward_stores(Arena *arena, IrFunc *func)
{
    Forwarder f = {arena, .affine = affine_create(arena, SIDE_DEVICE)};
    IR_FOR_EACH (inst, func->body) {
        ir_resolve_operands(inst);
        if (inst->op == IR_LOOP)
            forget_what_loop_writes(&f, inst);
        if (ir_accesses_buffer(inst))
            visit_access(&f, inst, inst->parent == func->body);
    }
    return f.forwarded;
}
