// Between two frames, hands a frame loop's state from one version of a program to the next.
//
// The state is the gpu arrays that the loop changes. One that it only reads comes from the code
// before the loop, which the user may just have edited, and the proofs may know its contents.
#include "analysis/cell_uses.h"
#include "base/text.h"
#include "vm/machine.h"

static IrValues changed_buffers(Arena *arena, const IrInst *loop)
{
    IrValues changed = {0};
    IR_FOR_EACH (inst, loop->regions[IR_BODY]) {
        for (size_t k = 0; k < inst->operands.count; k++) {
            IrValue *handle = ir_operand(inst, k);
            if (handle->array && handle->array->space == SPACE_BUFFER &&
                !handle->array->holds_marks && !ir_values_hold(&changed, handle) &&
                (cell_uses(arena, inst, handle) & ~(unsigned)CELL_READ))
                vec_push(arena, &changed, handle);
        }
    }
    return changed;
}

// A handle is a parameter of the running function, or its storage.
static const gpuc_cell *cell_of(const Machine *m, const IrValue *handle)
{
    const Activation *current = &vec_last(&m->stack);
    const Code *code = current->code;
    for (size_t k = 0; k < code->storage.count; k++) {
        if (code->storage.items[k].handle == handle)
            return &current->locals->cells[k];
    }
    Register *parameters = code_parameters(code, m->registers.items + current->base);
    return (const gpuc_cell *)parameters[handle->position].array;
}

static const char *identity_of(Arena *arena, const char *name, const IrArrayType *type)
{
    Text text = {0};
    text_printf(arena, &text, "%s %s", name, type->name ? type->name : "");
    for (size_t k = 0; type->field_names && k < type->field_count; k++)
        text_printf(arena, &text, " %s", type->field_names[k]);
    return text_string(&text);
}

typedef gpuc_status StateTransfer(LiveState *live, const char *identity, gpuc_buffer *buffer);

// The cells of the loop's own variables are empty between frames.
static void transfer_state(Machine *m, const IrInst *next_frame, StateTransfer *transfer)
{
    Arena *arena = m->diags->arena;
    IrValues handles = changed_buffers(arena, next_frame->parent->owner);
    host_tag(&m->host, place_of(next_frame));
    for (size_t i = 0; i < handles.count; i++) {
        const gpuc_cell *cell = cell_of(m, handles.items[i]);
        if (!cell->contents.buffer || !cell->label)
            continue;
        const char *identity = identity_of(arena, cell->label, handles.items[i]->array);
        host_accept(&m->host, place_of(next_frame),
                    transfer(m->host.files.live, identity, cell->contents.buffer));
    }
}

void machine_hand_over(Machine *m, const IrInst *next_frame)
{
    gpuc_host *host = &m->host;
    LiveState *live = host->files.live;
    if (!live)
        return;
    if (live->frames == 0)
        transfer_state(m, next_frame, live_restore);
    // A fault may still be on its way, and then the copies are wanted again.
    if (live->frames == 1 || live->must_leave)
        host_wait(host, place_of(next_frame));
    if (live->frames == 1)
        live_forget(live);
    live->frames++;
    if (!live->must_leave)
        return;
    if (live_has_taken_over(live)) {
        transfer_state(m, next_frame, live_keep);
        live->kept_frames = live->stage.begun;
    }
    host_refuse(host, NULL, GPUC_BAD_REQUEST, "another version of the program takes over");
}
