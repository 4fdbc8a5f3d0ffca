// Expresses a thread's place in its launch by its place in one dispatch.
//
// The host may split one launch into several dispatches. The parameter header says where each one
// starts, so that the program sees a single grid.
#include "ir/shorthand.h"
#include "legalize/shader.h"

IrValue *shader_block_dim(const Shader *s, IrBuilder *b, uint32_t axis)
{
    uint32_t size = s->desc.group_size[axis];
    return size != 0 ? ir_i32(b, size) : ir_thread(b, THREAD_BLOCK_DIM, axis);
}

static IrValue *thread_idx(const Shader *s, IrBuilder *b, uint32_t axis)
{
    if (s->desc.group_size[axis] == 1)
        return ir_i32(b, 0);
    if (!s->flat_groups)
        return ir_thread(b, THREAD_THREAD_IDX, axis);
    IrValue *place = ir_as_unsigned(b, ir_thread(b, THREAD_THREAD_IDX, 0));
    for (uint32_t k = 0; k < axis; k++)
        place = ir_binary(b, IR_DIV, place, ir_as_unsigned(b, shader_block_dim(s, b, k)));
    place = ir_binary(b, IR_REM, place, ir_as_unsigned(b, shader_block_dim(s, b, axis)));
    return ir_cast(b, SCALAR_I32, place);
}

// A `forall` has no grid that the program can see, so its groups count from the dispatch's first.
static IrValue *block_idx(const Shader *s, IrBuilder *b, uint32_t axis)
{
    bool has_one_row_of_groups = s->desc.reduction_count > 0;
    IrValue *in_dispatch =
        ir_thread(b, THREAD_BLOCK_IDX, has_one_row_of_groups ? axis : s->written_axis[axis]);
    if (s->kernel->axes > 0)
        return in_dispatch;
    return ir_binary(b, IR_ADD, s->header.first[axis], in_dispatch);
}

static IrValue *global_idx(const Shader *s, IrBuilder *b, uint32_t axis)
{
    IrValue *block = block_idx(s, b, axis);
    IrValue *start = ir_binary(b, IR_MUL, block, shader_block_dim(s, b, axis));
    return ir_binary(b, IR_ADD, start, thread_idx(s, b, axis));
}

static void lower_thread(Shader *s, IrBuilder *b, IrInst *inst)
{
    if (inst->op != IR_THREAD)
        return;
    uint32_t axis = inst->thread.axis;
    switch (inst->thread.value) {
    case THREAD_THREAD_IDX:
        shader_replace(inst, thread_idx(s, b, axis));
        break;
    case THREAD_BLOCK_IDX:
        shader_replace(inst, block_idx(s, b, axis));
        break;
    case THREAD_GLOBAL_IDX:
        shader_replace(inst, global_idx(s, b, axis));
        break;
    case THREAD_BLOCK_DIM:
        shader_replace(inst, shader_block_dim(s, b, axis));
        break;
    case THREAD_GRID_DIM:
        if (s->kernel->axes == 0)
            shader_replace(inst, ir_cast(b, SCALAR_I32, s->header.count[axis]));
        break;
    case THREAD_WARP_ID:
    case THREAD_WARP_SIZE:
    case THREAD_LANE_ID:
        break;
    }
}

bool shader_sees_warps(const Shader *s)
{
    IR_FOR_EACH (inst, s->func->body) {
        bool names_a_lane = inst->op == IR_THREAD && (inst->thread.value == THREAD_WARP_SIZE ||
                                                      inst->thread.value == THREAD_LANE_ID);
        if (inst->op == IR_WARP || names_a_lane)
            return true;
    }
    return false;
}

void legalize_threads(Shader *s)
{
    // Some drivers start a new subgroup with each row of a group. A single row leaves no lanes
    // empty for that reason.
    bool is_one_row = s->desc.group_size[1] == 1 && s->desc.group_size[2] == 1;
    s->flat_groups = !is_one_row && shader_sees_warps(s);
    shader_rewrite(s, lower_thread);
}
