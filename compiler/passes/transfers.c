// Finds the uploads and readbacks that need no copy where both sides have one memory and one
// layout.
//
// The source's memory may *move* if nothing reads the source again. It may be *lent* if no program
// could tell that the two arrays are one, until the borrower is freed. A fault changes neither,
// since it ends the run, and leaves a caller's `out` arrays unspecified.
#include "analysis/cell_uses.h"
#include "passes/passes.h"

enum {
    MAX_SEARCHED_INSTRUCTIONS = 4096 // for one question, so that the pass is linear
};

typedef struct {
    Arena *arena;
    int fuel;
} TransferSearch;

static bool is_transfer(const IrInst *inst)
{
    return inst->op == IR_UPLOAD || inst->op == IR_READBACK;
}

// With its regions. Once the fuel is spent, anything may happen.
static unsigned uses_within(TransferSearch *search, const IrInst *outer, const IrValue *cell)
{
    unsigned uses = 0;
    for (const IrInst *inst = outer; inst && inst != outer->next;
         inst = ir_next(outer->parent, inst)) {
        if (--search->fuel < 0)
            return ~0U;
        uses |= cell_uses(search->arena, inst, cell);
    }
    return uses;
}

// ---- Moving ------------------------------------------------------------------------------------

typedef enum {
    FATE_READ,
    FATE_LOST,
    FATE_OPEN,
} Fate;

// What becomes of the contents from `inst` to the end of its region.
static Fate fate_from(TransferSearch *search, const IrInst *inst, const IrValue *cell)
{
    for (; inst; inst = inst->next) {
        unsigned uses = uses_within(search, inst, cell);
        if (uses & CELL_READ)
            return FATE_READ;
        if (uses && inst->region_count == 0)
            return FATE_LOST;
    }
    return FATE_OPEN;
}

static bool is_read_on_the_next_trip(TransferSearch *search, const IrInst *loop,
                                     const IrValue *cell)
{
    Fate fate = fate_from(search, loop->regions[IR_HEADER]->first, cell);
    return (fate == FATE_OPEN ? fate_from(search, loop->regions[IR_BODY]->first, cell) : fate) ==
           FATE_READ;
}

// What a function leaves in a cell is for its caller to read.
static bool is_dead_after(TransferSearch *search, const IrInst *inst, const IrValue *cell)
{
    for (; inst; inst = inst->parent->owner) {
        Fate fate = fate_from(search, inst->next, cell);
        if (fate != FATE_OPEN)
            return fate == FATE_LOST;
        const IrInst *owner = inst->parent->owner;
        if (owner && owner->op == IR_LOOP &&
            (inst->parent == owner->regions[IR_HEADER] ||
             is_read_on_the_next_trip(search, owner, cell)))
            return false;
    }
    return false;
}

// ---- Lending -----------------------------------------------------------------------------------

static bool frees(const IrInst *inst, const IrValue *cell)
{
    return inst->op == IR_FREE && ir_operand(inst, 0) == cell;
}

static bool are_both_only_read(TransferSearch *search, const IrInst *transfer)
{
    const IrValue *to = ir_operand(transfer, 0), *from = ir_operand(transfer, 1);
    const IrInst *inst = transfer->next;
    for (; inst && !frees(inst, to); inst = inst->next) {
        unsigned uses = uses_within(search, inst, to) | uses_within(search, inst, from);
        // A borrower has nothing of its own that could move.
        bool moves_to =
            is_transfer(inst) && ir_operand(inst, 1) == to && ir_operand(inst, 0) != from;
        if ((uses & ~(unsigned)CELL_READ) && !moves_to)
            return false;
    }
    return inst != NULL;
}

// As in a `gpu` region: the buffer is worked on in place and read back, and then it is freed. The
// host array is left alone all that time.
static bool has_the_source_to_itself(TransferSearch *search, const IrInst *upload)
{
    const IrValue *buffer = ir_operand(upload, 0), *items = ir_operand(upload, 1);
    bool is_back = false;
    for (const IrInst *inst = upload->next; inst; inst = inst->next) {
        if (frees(inst, buffer))
            return is_back;
        unsigned allowed = is_back ? 0 : CELL_READ | CELL_WRITTEN;
        if (!is_back && inst->op == IR_READBACK && ir_operand(inst, 0) == items &&
            ir_operand(inst, 1) == buffer && ir_defined_by(buffer, IR_STORAGE) &&
            buffer->inst->stands_for_host)
            is_back = true;
        else if ((uses_within(search, inst, buffer) & ~allowed) || uses_within(search, inst, items))
            return false;
    }
    return false;
}

// A move is a change to its source, so all moves must be known before any loan.
void pass_share_transfers(IrModule *module)
{
    Arena arena = arena_scratch(module->arena);
    IR_FOR_EACH_IN_HOST_CODE (inst, module) {
        TransferSearch search = {&arena, MAX_SEARCHED_INSTRUCTIONS};
        if (is_transfer(inst))
            inst->transfer.may_move = is_dead_after(&search, inst, ir_operand(inst, 1));
    }
    IR_FOR_EACH_IN_HOST_CODE (inst, module) {
        TransferSearch search = {&arena, 4 * MAX_SEARCHED_INSTRUCTIONS};
        if (is_transfer(inst))
            inst->transfer.may_lend =
                are_both_only_read(&search, inst) ||
                (inst->op == IR_UPLOAD && has_the_source_to_itself(&search, inst));
    }
    arena_destroy(&arena);
}
