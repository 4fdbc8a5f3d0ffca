// Translates what concerns a thread's place among the others: the group's size, built-in
// variables, barriers and subgroup operations.
#include <assert.h>

#include "target/spirv/writer.h"

static void declare_specialized_group(SpirvWriter *w)
{
    SpirvModule *m = &w->module;
    SpvId u32 = writer_type(w, SCALAR_U32);
    SpvId size[MAX_FORALL_AXES];
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++) {
        w->block_dim[k] = spirv_define(m, SECTION_GLOBALS, SpvOpSpecConstant, u32, OPERANDS(1));
        spirv_decorate(m, w->block_dim[k], SpvDecorationSpecId, k);
        size[k] = w->block_dim[k];
    }
    for (uint32_t k = 1; w->shader->flat_groups && k < MAX_FORALL_AXES; k++) {
        size[0] = spirv_define(m, SECTION_GLOBALS, SpvOpSpecConstantOp, u32,
                               OPERANDS(SpvOpIMul, size[0], size[k]));
        size[k] = writer_u32(w, 1);
    }
    SpvId group = spirv_define(m, SECTION_GLOBALS, SpvOpSpecConstantComposite,
                               writer_vector(w, SCALAR_U32, MAX_FORALL_AXES),
                               (Operands){size, MAX_FORALL_AXES});
    spirv_decorate(m, group, SpvDecorationBuiltIn, SpvBuiltInWorkgroupSize);
    // SPIRV-Cross declares the parts of that constant in GLSL only as gl_WorkGroupSize.
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++) {
        if (!w->shader->flat_groups)
            w->block_dim[k] = spirv_define(m, SECTION_GLOBALS, SpvOpSpecConstantOp, u32,
                                           OPERANDS(SpvOpCompositeExtract, group, k));
        spirv_name(m, w->block_dim[k], arena_printf(m->arena, "block_dim_%c", "xyz"[k]));
    }
}

void writer_declare_group(SpirvWriter *w, uint32_t *local_size)
{
    const Shader *s = w->shader;
    local_size[0] = local_size[1] = local_size[2] = 1;
    if (s->desc.group_size[0] == 0) {
        declare_specialized_group(w);
        return;
    }
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
        local_size[s->flat_groups ? 0 : k] *= s->desc.group_size[k];
}

static SpvId load_builtin(SpirvWriter *w, ThreadValue value, SpvId type)
{
    static const SpvBuiltIn BUILTINS[] = {
        [THREAD_THREAD_IDX] = SpvBuiltInLocalInvocationId,
        [THREAD_BLOCK_IDX] = SpvBuiltInWorkgroupId,
        [THREAD_GRID_DIM] = SpvBuiltInNumWorkgroups,
        [THREAD_WARP_ID] = SpvBuiltInSubgroupId,
        [THREAD_WARP_SIZE] = SpvBuiltInSubgroupSize,
        [THREAD_LANE_ID] = SpvBuiltInSubgroupLocalInvocationId,
    };
    SpirvModule *m = &w->module;
    SpvId *variable = &w->builtins[value];
    if (!*variable) {
        *variable = writer_variable(w, SpvStorageClassInput, type);
        spirv_decorate(m, *variable, SpvDecorationBuiltIn, BUILTINS[value]);
        vec_push(m->arena, &w->inputs, *variable);
    }
    return writer_define(w, SpvOpLoad, type, *variable);
}

SpvId writer_thread(SpirvWriter *w, ThreadValue value, uint32_t axis)
{
    assert(value != THREAD_GLOBAL_IDX);
    if (value == THREAD_BLOCK_DIM)
        return w->block_dim[axis];
    if (value == THREAD_WARP_ID || value == THREAD_WARP_SIZE || value == THREAD_LANE_ID) {
        spirv_capability(&w->module, SpvCapabilityGroupNonUniform);
        return load_builtin(w, value, writer_type(w, SCALAR_U32));
    }
    SpvId axes = load_builtin(w, value, writer_vector(w, SCALAR_U32, MAX_FORALL_AXES));
    return writer_compute(w, SpvOpCompositeExtract, SCALAR_U32, axes, axis);
}

void writer_barrier(SpirvWriter *w)
{
    SpvId group = writer_u32(w, SpvScopeWorkgroup);
    uint32_t buffers = w->shader->barriers_skip_buffers ? 0 : SpvMemorySemanticsUniformMemoryMask;
    SpvId semantics = writer_u32(w, SpvMemorySemanticsAcquireReleaseMask |
                                        SpvMemorySemanticsWorkgroupMemoryMask | buffers);
    writer_put(w, SpvOpControlBarrier, group, group, semantics);
}

// `lane` if it takes part in this call, else the thread's own. Vulkan defines no other source.
static SpvId present_lane(SpirvWriter *w, SpvId scope, SpvId lane)
{
    writer_require(w, SpvCapabilityGroupNonUniformBallot, GPUC_FEATURE_SUBGROUP_BALLOT);
    SpvId own = writer_thread(w, THREAD_LANE_ID, 0);
    SpvId size = writer_thread(w, THREAD_WARP_SIZE, 0);
    SpvId exists = writer_compute(w, SpvOpULessThan, SCALAR_BOOL, lane, size);
    lane = writer_compute(w, SpvOpSelect, SCALAR_U32, exists, lane, own);
    SpvId yes = writer_constant(w, SCALAR_BOOL, (Scalar){.u = true});
    SpvId ballot =
        writer_define(w, SpvOpGroupNonUniformBallot, writer_vector(w, SCALAR_U32, 4), scope, yes);
    SpvId is_present =
        writer_compute(w, SpvOpGroupNonUniformBallotBitExtract, SCALAR_BOOL, scope, ballot, lane);
    return writer_compute(w, SpvOpSelect, SCALAR_U32, is_present, lane, own);
}

static SpvOp reduction_opcode(WarpOp op, ScalarType type)
{
    if (op == WARP_SUM)
        return scalar_is_float(type) ? SpvOpGroupNonUniformFAdd : SpvOpGroupNonUniformIAdd;
    assert(op == WARP_MIN || op == WARP_MAX);
    if (scalar_is_float(type))
        return op == WARP_MIN ? SpvOpGroupNonUniformFMin : SpvOpGroupNonUniformFMax;
    if (scalar_is_signed(type))
        return op == WARP_MIN ? SpvOpGroupNonUniformSMin : SpvOpGroupNonUniformSMax;
    return op == WARP_MIN ? SpvOpGroupNonUniformUMin : SpvOpGroupNonUniformUMax;
}

SpvId writer_warp(SpirvWriter *w, const IrInst *inst)
{
    ScalarType type = ir_result(inst)->type;
    SpvId scope = writer_u32(w, SpvScopeSubgroup);
    SpvId value = writer_operand(w, inst, 0);
    if (inst->warp == WARP_SHUFFLE) {
        writer_require(w, SpvCapabilityGroupNonUniformShuffle, GPUC_FEATURE_SUBGROUP_SHUFFLE);
        SpvId lane = writer_operand(w, inst, 1);
        if (!(inst->facts & FACT_LANE_IS_PRESENT))
            lane = present_lane(w, scope, lane);
        return writer_compute(w, SpvOpGroupNonUniformShuffle, type, scope, value, lane);
    }
    if (inst->warp == WARP_ANY || inst->warp == WARP_ALL) {
        writer_require(w, SpvCapabilityGroupNonUniformVote, GPUC_FEATURE_SUBGROUP_VOTE);
        SpvOp op = inst->warp == WARP_ANY ? SpvOpGroupNonUniformAny : SpvOpGroupNonUniformAll;
        return writer_compute(w, op, type, scope, value);
    }
    writer_require(w, SpvCapabilityGroupNonUniformArithmetic, GPUC_FEATURE_SUBGROUP_ARITHMETIC);
    return writer_compute(w, reduction_opcode(inst->warp, type), type, scope,
                          SpvGroupOperationReduce, value);
}
