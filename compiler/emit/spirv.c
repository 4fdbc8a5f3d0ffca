// Writes the one function of a SPIR-V module, and its entry point.
//
// Regions map straight onto structured control flow, and the values that they yield onto phis.
#include "emit/spirv.h"

#include "emit/spirv_writer.h"

static void write_region(Writer *w, const IrRegion *region);

static void begin_block(Writer *w, SpvId label)
{
    writer_put(w, SpvOpLabel, label);
    w->block = label;
}

static void write_if(Writer *w, const IrInst *branch)
{
    SpvId arms[] = {spirv_new_id(&w->module), spirv_new_id(&w->module)};
    SpvId merge = spirv_new_id(&w->module);
    SpvId condition = writer_operand(w, branch, 0);
    writer_put(w, SpvOpSelectionMerge, merge, SpvSelectionControlMaskNone);
    writer_put(w, SpvOpBranchConditional, condition, arms[IR_THEN], arms[IR_ELSE]);
    SpvId ends[COUNT_OF(arms)];
    for (size_t k = 0; k < COUNT_OF(arms); k++) {
        begin_block(w, arms[k]);
        write_region(w, branch->regions[k]);
        ends[k] = w->block;
        writer_put(w, SpvOpBranch, merge);
    }
    begin_block(w, merge);
    for (size_t k = 0; k < branch->results.count; k++) {
        const IrValue *result = branch->results.items[k];
        SpvId then = writer_id(w, ir_yielded(branch->regions[IR_THEN], k));
        SpvId otherwise = writer_id(w, ir_yielded(branch->regions[IR_ELSE], k));
        writer_bind(w, result,
                    writer_compute(w, SpvOpPhi, result->type, then, ends[IR_THEN], otherwise,
                                   ends[IR_ELSE]));
    }
}

// Opens a loop with a phi for each carried value. Gives the ids that their next values must take.
static const SpvId *write_loop_phis(Writer *w, const IrInst *loop, SpvId top, SpvId latch)
{
    const IrValues *carried = &loop->regions[IR_HEADER]->parameters;
    SpvId *next = arena_array(w->module.arena, SpvId, carried->count);
    SpvId entry = w->block;
    writer_put(w, SpvOpBranch, top);
    begin_block(w, top);
    for (size_t k = 0; k < carried->count; k++) {
        const IrValue *value = carried->items[k];
        SpvId first = writer_operand(w, loop, k);
        next[k] = spirv_new_id(&w->module);
        writer_bind(w, value,
                    writer_compute(w, SpvOpPhi, value->type, first, entry, next[k], latch));
    }
    return next;
}

// `body_exit` is 0 if only the header leaves the loop.
static void bind_loop_results(Writer *w, const IrInst *loop, SpvId header_exit, SpvId body_exit)
{
    for (size_t k = 0; k < loop->results.count; k++) {
        const IrValue *result = loop->results.items[k];
        SpvId id = writer_id(w, loop->regions[IR_HEADER]->parameters.items[k]);
        if (body_exit) {
            SpvId next = writer_id(w, ir_yielded(loop->regions[IR_BODY], 1 + k));
            id = writer_compute(w, SpvOpPhi, result->type, id, header_exit, next, body_exit);
        }
        writer_bind(w, result, id);
    }
}

// Goes on to `label` if what `region` yields first is true. Gives the block that leaves for
// `merge`.
static SpvId leave_unless(Writer *w, const IrRegion *region, SpvId label, SpvId merge)
{
    SpvId condition = writer_id(w, ir_yielded(region, 0));
    writer_put(w, SpvOpBranchConditional, condition, label, merge);
    return w->block;
}

static void write_loop(Writer *w, const IrInst *loop)
{
    const IrRegion *header = loop->regions[IR_HEADER];
    const IrRegion *body = loop->regions[IR_BODY];
    SpvId top = spirv_new_id(&w->module);
    SpvId test = spirv_new_id(&w->module);
    SpvId work = spirv_new_id(&w->module);
    SpvId latch = spirv_new_id(&w->module);
    SpvId merge = spirv_new_id(&w->module);

    const SpvId *next = write_loop_phis(w, loop, top, latch);
    writer_put(w, SpvOpLoopMerge, merge, latch, SpvLoopControlMaskNone);
    writer_put(w, SpvOpBranch, test);
    begin_block(w, test);
    write_region(w, header);
    SpvId header_exit = leave_unless(w, header, work, merge);

    begin_block(w, work);
    write_region(w, body);
    SpvId body_exit = 0;
    if (ir_is_integer(ir_yielded(body, 0), true))
        writer_put(w, SpvOpBranch, latch);
    else
        body_exit = leave_unless(w, body, latch, merge);

    begin_block(w, latch);
    for (size_t k = 0; k < header->parameters.count; k++) {
        const IrValue *value = ir_yielded(body, 1 + k);
        SpvId type = writer_type(w, value->type);
        writer_put(w, SpvOpCopyObject, type, next[k], writer_id(w, value));
    }
    writer_put(w, SpvOpBranch, top);
    begin_block(w, merge);
    bind_loop_results(w, loop, header_exit, body_exit);
}

static SpvId write_value(Writer *w, const IrInst *inst)
{
    ScalarType type = ir_result(inst)->type;
    if (ir_is_arith(inst->op))
        return writer_arithmetic(w, inst);
    if (inst->op == IR_THREAD)
        return writer_thread(w, inst->thread.value, inst->thread.axis);
    if (inst->op == IR_WARP)
        return writer_warp(w, inst);
    if (inst->op == IR_ATOMIC)
        return writer_atomic(w, inst);

    SpvId first = writer_operand(w, inst, 0);
    ScalarType first_type = ir_operand(inst, 0)->type;
    if (inst->op == IR_SELECT) {
        SpvId then = writer_operand(w, inst, 1);
        return writer_compute(w, SpvOpSelect, type, first, then, writer_operand(w, inst, 2));
    }
    if (inst->op == IR_BITCAST && scalar_is_float(type) != scalar_is_float(first_type))
        return writer_compute(w, SpvOpBitcast, type, first);
    return writer_convert(w, type, first_type, first);
}

static bool computes_a_value(IrOp op)
{
    return ir_is_arith(op) || op == IR_CAST || op == IR_BITCAST || op == IR_SELECT ||
           op == IR_THREAD || op == IR_WARP || op == IR_ATOMIC;
}

static void write_region(Writer *w, const IrRegion *region)
{
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        if (computes_a_value(inst->op))
            writer_bind(w, ir_result(inst), write_value(w, inst));
        else if (inst->op == IR_IF)
            write_if(w, inst);
        else if (inst->op == IR_LOOP)
            write_loop(w, inst);
        else if (inst->op == IR_STORAGE)
            writer_declare_storage(w, ir_result(inst));
        else if (inst->op == IR_LOAD)
            writer_load(w, inst);
        else if (inst->op == IR_STORE)
            writer_store(w, inst);
        else if (inst->op == IR_BARRIER)
            writer_barrier(w);
        else
            w->untranslated = inst;
    }
}

static SpvId write_function(Writer *w)
{
    SpirvModule *m = &w->module;
    SpvId nothing = spirv_intern(m, SpvOpTypeVoid, 0, NO_OPERANDS);
    SpvId type = spirv_intern(m, SpvOpTypeFunction, 0, OPERANDS(nothing));
    SpvId function = spirv_define(m, SECTION_LOCALS, SpvOpFunction, nothing,
                                  OPERANDS(SpvFunctionControlMaskNone, type));
    spirv_name(m, function, w->shader->desc.name);
    w->block = spirv_define(m, SECTION_LOCALS, SpvOpLabel, 0, NO_OPERANDS);
    writer_declare_parameters(w);
    write_region(w, w->shader->func->body);
    spirv_put(m, SECTION_CODE, SpvOpReturn, NO_OPERANDS);
    spirv_put(m, SECTION_CODE, SpvOpFunctionEnd, NO_OPERANDS);
    return function;
}

static void write_entry_point(Writer *w, SpvId function, const uint32_t *local_size)
{
    SpirvModule *m = &w->module;
    const EmitOptions *options = w->shader->options;
    spirv_put(m, SECTION_ENTRY, SpvOpMemoryModel,
              OPERANDS(SpvAddressingModelLogical, SpvMemoryModelGLSL450));
    spirv_put_text(m, SECTION_ENTRY, SpvOpEntryPoint,
                   OPERANDS(SpvExecutionModelGLCompute, function), "main",
                   (Operands){w->inputs.items, w->inputs.count});
    spirv_put(
        m, SECTION_ENTRY, SpvOpExecutionMode,
        OPERANDS(function, SpvExecutionModeLocalSize, local_size[0], local_size[1], local_size[2]));
    if (w->types[SCALAR_F32] && !options->fast_math &&
        (options->profile.features & GPUC_FEATURE_PRESERVE_NAN)) {
        spirv_extension(m, "SPV_KHR_float_controls");
        writer_require(w, SpvCapabilitySignedZeroInfNanPreserve, GPUC_FEATURE_PRESERVE_NAN);
        spirv_put(m, SECTION_ENTRY, SpvOpExecutionMode,
                  OPERANDS(function, SpvExecutionModeSignedZeroInfNanPreserve, 32));
    }
}

const char *spirv_write(Shader *s)
{
    Writer w = {
        .shader = s,
        .module = {.arena = s->arena},
        .values = arena_array(s->arena, Translation, s->module->value_count - s->first_value),
    };
    spirv_capability(&w.module, SpvCapabilityShader);
    w.glsl = spirv_new_id(&w.module);
    spirv_put_text(&w.module, SECTION_IMPORTS, SpvOpExtInstImport, OPERANDS(w.glsl), "GLSL.std.450",
                   NO_OPERANDS);
    uint32_t local_size[MAX_FORALL_AXES];
    writer_declare_group(&w, local_size);
    write_entry_point(&w, write_function(&w), local_size);
    if (w.untranslated)
        return arena_printf(s->arena, "`%s` was not lowered", ir_op_name(w.untranslated->op));

    Words binary = spirv_assemble(&w.module);
    s->desc.code = binary.items;
    s->desc.code_words = binary.count;
    return spirv_validate(s->arena, binary);
}
