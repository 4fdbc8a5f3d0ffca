// Keeps a driver from deleting a loop that may never end.
//
// A driver may take it that every loop ends, and then drop one whose results it does not need or
// can tell from the condition. So each such loop counts its iterations, and the count decides a
// write that never happens, though the driver cannot know that.
#include "legalize/shader.h"

static IrValue *count_iterations(IrModule *module, IrInst *loop)
{
    IrInst *yield = loop->regions[IR_BODY]->last;
    IrBuilder b = ir_builder_before(module, yield, SIDE_DEVICE);
    IrValue *count = ir_add_parameter(module, loop->regions[IR_HEADER], SCALAR_U32, NULL);
    ir_add_operand(module, loop, ir_integer_like(&b, count, 0));
    ir_add_operand(module, yield, ir_binary_int(&b, IR_ADD, count, 1));
    return ir_add_result(module, loop, SCALAR_U32, NULL);
}

static void pin(Shader *s, IrBuilder *b, IrInst *loop)
{
    if (!(loop->facts & FACT_MAY_NOT_END))
        return;
    IrValue *count = count_iterations(s->module, loop);
    ir_continue_after(b, loop);
    IrValue *zero = ir_binary(b, IR_AND, count, shader_hidden_zero(s, b));
    IrValue *site = shader_add_site(s, (gpuc_site){.kind = GPUC_SITE_LOOP, .axis = -1}, loop->span);
    IrInst *never = ir_begin_if(b, ir_binary_int(b, IR_NE, zero, 0));
    ir_flat_store(b, s->fault_record, ir_i32(b, FAULT_WORD(cut_loop)), 0, site);
    ir_end_if(b, never);
}

void legalize_endless_loops(Shader *s)
{
    shader_rewrite(s, pin);
}
