// Writes the one function of a SPIR-V module, and its entry point.
//
// Regions map straight onto structured control flow, and the values that they yield onto phis.
#include "target/back_end.h"
#include "target/spirv/writer.h"

static void write_region(SpirvWriter *w, const IrRegion *region);

static void begin_block(SpirvWriter *w, SpvId label)
{
    writer_put(w, SpvOpLabel, label);
    w->block = label;
}

static void write_if(SpirvWriter *w, const IrInst *branch)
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

// The labels of a loop, in their order.
typedef struct {
    SpvId entry, top, test, work, latch, merge;
} LoopBlocks;

// A value that goes round a loop: its phi, and the id that the latch must give its next value.
typedef struct {
    SpvId now, next;
} Carried;

static Carried carry(SpirvWriter *w, const LoopBlocks *blocks, ScalarType type, SpvId first)
{
    SpvId next = spirv_new_id(&w->module);
    SpvId now = writer_compute(w, SpvOpPhi, type, first, blocks->entry, next, blocks->latch);
    return (Carried){now, next};
}

// Gives one Carried for each value that the body yields. The first is zeroed if the body always
// goes round again.
static const Carried *write_loop_top(SpirvWriter *w, const IrInst *loop, const LoopBlocks *blocks)
{
    const IrValues *parameters = &loop->regions[IR_HEADER]->parameters;
    Carried *carried = arena_array(w->module.arena, Carried, 1 + parameters->count);
    begin_block(w, blocks->top);
    if (!ir_is_integer(ir_yielded(loop->regions[IR_BODY], 0), true))
        carried[0] = carry(w, blocks, SCALAR_BOOL, writer_constant(w, SCALAR_BOOL, (Scalar){1}));
    for (size_t k = 0; k < parameters->count; k++) {
        carried[1 + k] = carry(w, blocks, parameters->items[k]->type, writer_operand(w, loop, k));
        writer_bind(w, parameters->items[k], carried[1 + k].now);
        w->values[loop->results.items[k]->id].id = carried[1 + k].now;
    }
    bool stays_rolled = loop->facts & FACT_STAYS_ROLLED;
    writer_put(w, SpvOpLoopMerge, blocks->merge, blocks->latch,
               stays_rolled ? SpvLoopControlDontUnrollMask : SpvLoopControlMaskNone);
    if (carried[0].now)
        writer_put(w, SpvOpBranchConditional, carried[0].now, blocks->test, blocks->merge);
    else
        writer_put(w, SpvOpBranch, blocks->test);
    return carried;
}

// The body never leaves the loop itself: the next iteration's top does, so the results are always
// the phis there. SwiftShader loses any other value of a thread that leaves before its neighbours.
static void write_loop(SpirvWriter *w, const IrInst *loop)
{
    const IrRegion *header = loop->regions[IR_HEADER];
    const IrRegion *body = loop->regions[IR_BODY];
    LoopBlocks blocks = {.entry = w->block};
    blocks.top = spirv_new_id(&w->module);
    blocks.test = spirv_new_id(&w->module);
    blocks.work = spirv_new_id(&w->module);
    blocks.latch = spirv_new_id(&w->module);
    blocks.merge = spirv_new_id(&w->module);

    writer_put(w, SpvOpBranch, blocks.top);
    const Carried *carried = write_loop_top(w, loop, &blocks);
    begin_block(w, blocks.test);
    write_region(w, header);
    SpvId runs = writer_id(w, ir_yielded(header, 0));
    writer_put(w, SpvOpBranchConditional, runs, blocks.work, blocks.merge);

    begin_block(w, blocks.work);
    write_region(w, body);
    writer_put(w, SpvOpBranch, blocks.latch);

    begin_block(w, blocks.latch);
    for (size_t k = carried[0].now ? 0 : 1; k < body->last->operands.count; k++) {
        const IrValue *value = ir_yielded(body, k);
        SpvId type = writer_type(w, value->type);
        writer_put(w, SpvOpCopyObject, type, carried[k].next, writer_id(w, value));
    }
    writer_put(w, SpvOpBranch, blocks.top);
    begin_block(w, blocks.merge);
}

// Gives 0 unless the instruction is one that computes a value.
static SpvId write_value(SpirvWriter *w, const IrInst *inst)
{
    if (ir_is_arith(inst->op))
        return writer_arithmetic(w, inst);
    if (inst->op == IR_MUL_ADD)
        return writer_mul_add(w, inst);
    if (inst->op == IR_THREAD)
        return writer_thread(w, inst->thread.value, inst->thread.axis);
    if (inst->op == IR_WARP)
        return writer_warp(w, inst);
    if (inst->op == IR_ATOMIC)
        return writer_atomic(w, inst);
    if (inst->op == IR_LOW_WORD || inst->op == IR_HIGH_WORD || inst->op == IR_FROM_WORDS)
        return writer_words(w, inst);
    if (inst->op != IR_SELECT && inst->op != IR_CAST && inst->op != IR_BITCAST)
        return 0;

    SpvId first = writer_operand(w, inst, 0);
    ScalarType type = ir_result(inst)->type, first_type = ir_operand(inst, 0)->type;
    if (inst->op == IR_SELECT) {
        SpvId then = writer_operand(w, inst, 1);
        return writer_compute(w, SpvOpSelect, type, first, then, writer_operand(w, inst, 2));
    }
    if (inst->op == IR_BITCAST && scalar_is_float(type) != scalar_is_float(first_type))
        return writer_compute(w, SpvOpBitcast, type, first);
    return writer_convert(w, type, first_type, first);
}

// A line lasts until the next one or the end of its block.
static void write_line(SpirvWriter *w, const IrInst *inst)
{
    const IrInst *previous = inst->previous;
    if (previous && previous->region_count == 0 && previous->span.start == inst->span.start)
        return;
    Position position = sources_position(w->shader->sources, inst->span.start);
    if (position.file)
        spirv_line(&w->module, position.file->path, position.line, position.column);
}

static void write_region(SpirvWriter *w, const IrRegion *region)
{
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        if (w->shader->options->source_lines)
            write_line(w, inst);
        SpvId value = write_value(w, inst);
        if (value)
            writer_bind(w, ir_result(inst), value);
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

static SpvId write_function(SpirvWriter *w)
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

static void write_entry_point(SpirvWriter *w, SpvId function, const uint32_t *local_size)
{
    SpirvModule *m = &w->module;
    const ShaderOptions *options = w->shader->options;
    SpvAddressingModel addressing = SpvAddressingModelLogical;
    if (w->shader->desc.address_offset) {
        spirv_extension(m, "SPV_KHR_physical_storage_buffer");
        spirv_capability(m, SpvCapabilityPhysicalStorageBufferAddresses);
        addressing = SpvAddressingModelPhysicalStorageBuffer64;
    }
    spirv_put(m, SECTION_ENTRY, SpvOpMemoryModel, OPERANDS(addressing, SpvMemoryModelGLSL450));
    spirv_put_text(m, SECTION_ENTRY, SpvOpEntryPoint,
                   OPERANDS(SpvExecutionModelGLCompute, function), "main",
                   (Operands){w->inputs.items, w->inputs.count});
    spirv_put(
        m, SECTION_ENTRY, SpvOpExecutionMode,
        OPERANDS(function, SpvExecutionModeLocalSize, local_size[0], local_size[1], local_size[2]));
    // Without this mode for its width, a driver may take it that no float is NaN.
    bool preserves = !options->fast_math && (options->profile.features & GPUC_FEATURE_PRESERVE_NAN);
    for (ScalarType type = SCALAR_F16; preserves && type <= SCALAR_F64; type++) {
        if (!w->types[type])
            continue;
        spirv_extension(m, "SPV_KHR_float_controls");
        writer_require(w, SpvCapabilitySignedZeroInfNanPreserve, GPUC_FEATURE_PRESERVE_NAN);
        spirv_put(m, SECTION_ENTRY, SpvOpExecutionMode,
                  OPERANDS(function, SpvExecutionModeSignedZeroInfNanPreserve, scalar_bits(type)));
    }
}

const char *spirv_write(Shader *s, void *unused)
{
    (void)unused;
    SpirvWriter w = {
        .shader = s,
        .module = {.arena = s->arena},
        .values = arena_array(s->arena, Translation, s->module->value_count),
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
    s->desc.code = arena_copy(s->kept, binary.items, binary.count * sizeof *binary.items);
    s->desc.code_words = binary.count;
    return spirv_validate(s->arena, binary);
}
