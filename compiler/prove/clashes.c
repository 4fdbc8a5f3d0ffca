// Remembers who has touched each element in a trial, and finds two that race.
#include <string.h>

#include "prove/search.h"

enum {
    FUEL_PER_TOUCH = 8
};

// The first to have touched an element by an access of one kind.
typedef struct Toucher {
    Touch touch;
    Iteration iteration;
    bool is_mixed; // it has stored more than one value there
    struct Toucher *next;
} Toucher;

// Within a block, only the touches between the same barriers are compared.
typedef struct {
    int64_t element;
    int64_t phase;
    int64_t block[MAX_FORALL_AXES];
} ClashKey;

static size_t field_end(const IrInst *access)
{
    return access->access.first_field + ir_access_field_count(access);
}

bool accesses_conflict(const IrInst *a, const IrInst *b)
{
    bool are_safe =
        (ir_only_reads(a) && ir_only_reads(b)) || (a->op == IR_ATOMIC && b->op == IR_ATOMIC);
    return !are_safe && a->access.first_field < field_end(b) &&
           b->access.first_field < field_end(a);
}

bool accesses_are_an_update(const IrInst *store, const IrInst *load)
{
    return store->op == IR_STORE && load->op == IR_LOAD && accesses_share_a_place(store, load);
}

static bool cover_the_same(const IrInst *a, const IrInst *b)
{
    return a->op == b->op && ir_only_reads(a) == ir_only_reads(b) &&
           a->access.first_field == b->access.first_field && field_end(a) == field_end(b);
}

static bool are_in_one_phase(const Clashes *clashes, const Touch *a, const Touch *b)
{
    return clashes->rivalry != RIVAL_THREADS || a->phase == b->phase;
}

static bool are_rivals(const Clashes *clashes, const Iteration *a, const Iteration *b)
{
    return clashes->rivalry == RIVAL_BLOCKS ? memcmp(a->block, b->block, sizeof a->block) != 0
                                            : memcmp(a, b, sizeof *a) != 0;
}

// ---- Stores of equal values --------------------------------------------------------------------

static Axes axes_apart(const Iteration *a, const Iteration *b)
{
    Axes apart = 0;
    for (size_t axis = 0; axis < MAX_FORALL_AXES; axis++)
        apart |= (Axes)(a->variables[axis] != b->variables[axis]) << axis |
                 (Axes)(a->block[axis] != b->block[axis]) << (MAX_FORALL_AXES + axis);
    return apart;
}

static bool values_matter(const Clashes *clashes, const IrInst *a, const IrInst *b)
{
    return clashes->survey && a->op == IR_STORE && b->op == IR_STORE;
}

static bool store_the_same(const Clashes *clashes, const Toucher *a, const Toucher *b)
{
    const Touch *x = &a->touch, *y = &b->touch;
    if (a->is_mixed || !cover_the_same(x->access, y->access))
        return false;
    if (x->stored.is_known && y->stored.is_known)
        return x->stored.value.u == y->stored.value.u;
    const StoredValue *common = survey_common_value(clashes->survey, x->access, y->access);
    return common && !common->changes && !(common->axes & axes_apart(&a->iteration, &b->iteration));
}

static bool store_unequal_examples(const Touch *a, const Touch *b)
{
    return cover_the_same(a->access, b->access) && a->stored.is_example && b->stored.is_example &&
           a->stored.value.u != b->stored.value.u;
}

// ---- Clashes -----------------------------------------------------------------------------------

// Once the kernel cannot be cleared, only a witness is worth looking for, and not for long.
void clashes_worsen(Clashes *clashes, SearchResult result)
{
    int64_t fuel = result == SEARCH_CERTAIN ? 0 : FUEL_TO_SAMPLE;
    if (clashes->trial->fuel > fuel)
        clashes->trial->fuel = fuel;
    if (result > clashes->result)
        clashes->result = result;
}

static void clash(Clashes *clashes, const Toucher *earlier, const Toucher *later)
{
    const Touch *a = &earlier->touch, *b = &later->touch;
    bool is_certain =
        a->is_certain && b->is_certain && are_in_one_phase(clashes, a, b) &&
        (!values_matter(clashes, a->access, b->access) || store_unequal_examples(a, b));
    SearchResult result = is_certain ? SEARCH_CERTAIN : SEARCH_POSSIBLE;
    if (result <= clashes->result)
        return;
    bool swap = a->access->op != IR_STORE && !ir_only_reads(b->access);
    const Toucher *writer = swap ? later : earlier;
    const Toucher *other = swap ? earlier : later;
    *clashes->witness = (Witness){{writer->touch.access, other->touch.access},
                                  .iterations = {writer->iteration, other->iteration}};
    memcpy(clashes->witness->indices, writer->touch.indices, sizeof writer->touch.indices);
    clashes_worsen(clashes, result);
}

static void **touchers_of(Clashes *clashes, const Touch *touch)
{
    ClashKey key = {.element = touch->element};
    if (clashes->rivalry != RIVAL_THREADS)
        return map_slot(&clashes->arena, &clashes->touchers, &key, sizeof key.element);
    key.phase = trial_first_phase(clashes->trial, touch->phase);
    memcpy(key.block, clashes->now.block, sizeof key.block);
    return map_slot(&clashes->arena, &clashes->touchers, &key, sizeof key);
}

void clashes_note(Clashes *clashes, const Touch *touch)
{
    if (ir_access_array(touch->access) != clashes->array || touch->is_outside)
        return;
    if (!touch->is_known) {
        clashes_worsen(clashes, SEARCH_OPEN);
        return;
    }
    clashes->trial->fuel -= FUEL_PER_TOUCH;
    void **slot = touchers_of(clashes, touch);
    Toucher toucher = {*touch, clashes->now, .next = *slot};
    bool is_first = true;
    for (Toucher *earlier = *slot; earlier; earlier = earlier->next) {
        const IrInst *access = earlier->touch.access;
        clashes->trial->fuel--;
        bool agrees = values_matter(clashes, access, touch->access) &&
                      store_the_same(clashes, earlier, &toucher);
        if (!agrees && accesses_conflict(access, touch->access) &&
            are_rivals(clashes, &earlier->iteration, &clashes->now))
            clash(clashes, earlier, &toucher);
        if (cover_the_same(access, touch->access) &&
            earlier->touch.is_certain == touch->is_certain &&
            are_in_one_phase(clashes, &earlier->touch, touch)) {
            is_first = false;
            earlier->is_mixed |= !agrees;
        }
    }
    if (is_first)
        *slot = arena_copy(&clashes->arena, &toucher, sizeof toucher);
}
