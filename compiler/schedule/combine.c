#include "schedule/combine.h"

#include <string.h>

enum {
    RADIX = 8 // the members whose parts one folds between two barriers
};

typedef struct {
    const Partials *partials;
    const TeamPlace *place;
    IrBuilder *b;
    IrValue **slots; // for each partial, an array with a place for each thread of the group
} Combiner;

// Of equal keys, a strict test keeps the first and any other the last.
static IrValue *test_challenger(const Combiner *c, IrValue *const *holder,
                                IrValue *const *challenger)
{
    const Partials *p = c->partials;
    IrValue *keys[2];
    keys[p->key_operand] = holder[p->key];
    keys[1 - p->key_operand] = challenger[p->key];
    size_t trip = p->all.count - 1;
    IrValue *breaks_tie = p->test->op == IR_LT
                              ? ir_binary(c->b, IR_LT, challenger[trip], holder[trip])
                              : ir_binary(c->b, IR_LT, holder[trip], challenger[trip]);
    breaks_tie = ir_binary(c->b, IR_AND, breaks_tie, ir_binary(c->b, IR_EQ, keys[0], keys[1]));
    return ir_binary(c->b, IR_OR, breaks_tie, ir_binary(c->b, IR_LT, keys[0], keys[1]));
}

static void fold_pair(const Combiner *c, IrValue **left, IrValue *const *right)
{
    IrValue *right_wins = c->partials->test ? test_challenger(c, left, right) : NULL;
    for (size_t k = 0; k < c->partials->all.count; k++) {
        IrOp op = c->partials->all.items[k].op;
        left[k] = op == IR_SELECT ? ir_select(c->b, right_wins, right[k], left[k])
                                  : ir_binary(c->b, op, left[k], right[k]);
    }
}

// Folds the slots of `count` members in pairs, from the one at `first` on and `apart` members
// apart.
static IrValue **fold_slots(const Combiner *c, IrValue *first, uint32_t count, uint32_t apart)
{
    size_t width = c->partials->all.count;
    IrValue **parts[RADIX] = {0};
    for (uint32_t n = 0; n < count; n++) {
        IrValue *slot = ir_binary_int(c->b, IR_ADD, first, (int64_t)n * apart * c->place->stride);
        parts[n] = arena_array(c->b->module->arena, IrValue *, width);
        for (size_t k = 0; k < width; k++)
            parts[n][k] = ir_flat_load(c->b, c->slots[k], slot, 0);
    }
    for (uint32_t gap = 1; gap < count; gap *= 2) {
        for (uint32_t n = 0; n + gap < count; n += 2 * gap)
            fold_pair(c, parts[n], parts[n + gap]);
    }
    return parts[0];
}

static void store_own(const Combiner *c, IrValue *const *values)
{
    for (size_t k = 0; k < c->partials->all.count; k++)
        ir_flat_store(c->b, c->slots[k], c->place->thread, 0, values[k]);
}

void combine_partials(const Partials *partials, const Schedule *schedule, const TeamPlace *place,
                      IrBuilder *b, IrValue **values)
{
    size_t width = partials->all.count;
    const Combiner c = {partials, place, b, arena_array(b->module->arena, IrValue *, width)};
    for (size_t k = 0; k < width; k++)
        c.slots[k] =
            ir_storage(b, ir_array_of(b->module, SPACE_SHARED, values[k]->type, schedule->group[0]),
                       "partials");
    store_own(&c, values);
    ir_emit_list(b, IR_BARRIER, NULL, 0);
    uint32_t left = schedule->team.members;
    for (; left > RADIX; left /= RADIX) {
        IrInst *folds = ir_begin_if(b, ir_binary_int(b, IR_LT, place->member, left / RADIX));
        store_own(&c, fold_slots(&c, place->thread, RADIX, left / RADIX));
        ir_end_if(b, folds);
        ir_emit_list(b, IR_BARRIER, NULL, 0);
    }
    IrValue *leader =
        ir_binary(b, IR_SUB, place->thread, ir_binary_int(b, IR_MUL, place->member, place->stride));
    memcpy(values, fold_slots(&c, leader, left, 1), width * sizeof(IrValue *));
}
