// Translates arithmetic and conversions, which legalize/arithmetic.c has made safe as they are.
#include <spirv/unified1/GLSL.std.450.h>

#include "target/spirv/writer.h"

// An opcode, or else an extended instruction.
typedef struct {
    SpvOp op;
    enum GLSLstd450 glsl;
} Instruction;

// clang-format off
#define OP(name) {.op = SpvOp##name}
#define GLSL(name) {.glsl = GLSLstd450##name}
#define NONE {.op = SpvOpNop}

static const struct {
    Instruction of_float, of_signed, of_unsigned, of_bool;
} INSTRUCTIONS[] = {
    [IR_ADD]   = {OP(FAdd),              OP(IAdd),                 OP(IAdd),              NONE},
    [IR_SUB]   = {OP(FSub),              OP(ISub),                 OP(ISub),              NONE},
    [IR_MUL]   = {OP(FMul),              OP(IMul),                 OP(IMul),              NONE},
    [IR_DIV]   = {OP(FDiv),              OP(SDiv),                 OP(UDiv),              NONE},
    [IR_REM]   = {NONE,                  NONE,                     OP(UMod),              NONE},
    [IR_AND]   = {NONE,                  OP(BitwiseAnd),           OP(BitwiseAnd),        OP(LogicalAnd)},
    [IR_OR]    = {NONE,                  OP(BitwiseOr),            OP(BitwiseOr),         OP(LogicalOr)},
    [IR_XOR]   = {NONE,                  OP(BitwiseXor),           OP(BitwiseXor),        OP(LogicalNotEqual)},
    [IR_SHL]   = {NONE,                  OP(ShiftLeftLogical),     OP(ShiftLeftLogical),  NONE},
    [IR_SHR]   = {NONE,                  OP(ShiftRightArithmetic), OP(ShiftRightLogical), NONE},
    [IR_MIN]   = {NONE,                  GLSL(SMin),               GLSL(UMin),            NONE},
    [IR_MAX]   = {NONE,                  GLSL(SMax),               GLSL(UMax),            NONE},
    [IR_EQ]    = {OP(FOrdEqual),         OP(IEqual),               OP(IEqual),            OP(LogicalEqual)},
    [IR_NE]    = {OP(FUnordNotEqual),    OP(INotEqual),            OP(INotEqual),         OP(LogicalNotEqual)},
    [IR_LT]    = {OP(FOrdLessThan),      OP(SLessThan),            OP(ULessThan),         NONE},
    [IR_LE]    = {OP(FOrdLessThanEqual), OP(SLessThanEqual),       OP(ULessThanEqual),    NONE},
    [IR_NEG]   = {OP(FNegate),           OP(SNegate),              OP(SNegate),           NONE},
    [IR_NOT]   = {NONE,                  OP(Not),                  OP(Not),               OP(LogicalNot)},
    [IR_ABS]   = {GLSL(FAbs),            GLSL(SAbs),               OP(CopyObject),        NONE},
    [IR_POPCOUNT]       = {.of_unsigned = OP(BitCount)},
    [IR_LEADING_ZEROS]  = {.of_unsigned = GLSL(FindUMsb)},
    [IR_TRAILING_ZEROS] = {.of_unsigned = GLSL(FindILsb)},
    [IR_REVERSE_BITS]   = {.of_unsigned = OP(BitReverse)},
#define X(name, text, operands, kind, parameters, c, spirv, ...) [IR_##name] = {.of_float = GLSL(spirv)},
    MATH_FUNCTIONS(X)
#undef X
};
// clang-format on

static Instruction instruction_for(IrOp op, ScalarType type)
{
    if (type == SCALAR_BOOL)
        return INSTRUCTIONS[op].of_bool;
    if (scalar_is_float(type))
        return INSTRUCTIONS[op].of_float;
    return scalar_is_signed(type) ? INSTRUCTIONS[op].of_signed : INSTRUCTIONS[op].of_unsigned;
}

static SpvId extend_sign(SpirvWriter *w, ScalarType type, SpvId value, unsigned spare_bits)
{
    SpvId count = writer_u32(w, spare_bits);
    SpvId raised = writer_compute(w, SpvOpShiftLeftLogical, type, value, count);
    return writer_compute(w, SpvOpShiftRightArithmetic, type, raised, count);
}

// Extends the low bits of a 32-bit value again, if its type is narrower.
static SpvId wrap(SpirvWriter *w, ScalarType type, SpvId value)
{
    if (!scalar_is_integer(type) || scalar_bits(type) >= 32)
        return value;
    if (scalar_is_unsigned(type)) {
        SpvId mask = writer_constant(w, type, scalar_highest(type));
        return writer_compute(w, SpvOpBitwiseAnd, type, value, mask);
    }
    return extend_sign(w, type, value, 32 - scalar_bits(type));
}

// Whether a MUL gives the other word of the product before it. Written alike, the two become one
// instruction in the driver.
static bool is_low_word(const IrInst *inst)
{
    const IrInst *high = inst->previous;
    return inst->op == IR_MUL && high && high->op == IR_MUL_HIGH &&
           ir_operand(high, 0) == ir_operand(inst, 0) && ir_operand(high, 1) == ir_operand(inst, 1);
}

static SpvId word_of_product(SpirvWriter *w, SpvId left, SpvId right, uint32_t word)
{
    SpvId u32 = writer_type(w, SCALAR_U32);
    SpvId pair = spirv_intern(&w->module, SpvOpTypeStruct, 0, OPERANDS(u32, u32));
    SpvId product = writer_define(w, SpvOpUMulExtended, pair, left, right);
    return writer_compute(w, SpvOpCompositeExtract, SCALAR_U32, product, word);
}

// SPIR-V gives the place of the highest or the lowest one bit, and -1 if there is none.
static SpvId zeros_beyond(SpirvWriter *w, IrOp op, SpvId place)
{
    if (op == IR_LEADING_ZEROS)
        return writer_compute(w, SpvOpISub, SCALAR_U32, writer_u32(w, 31), place);
    return writer_compute(w, SpvOpExtInst, SCALAR_U32, w->glsl, GLSLstd450UMin, place,
                          writer_u32(w, 32));
}

static void forbid_regrouping(SpirvWriter *w, const IrInst *inst, SpvId result)
{
    bool is_loose = w->shader->options->fast_math || (inst->facts & FACT_HAS_NO_WRITTEN_ORDER);
    if (!is_loose || (inst->facts & FACT_ROUNDED_AS_WRITTEN))
        spirv_decorate(&w->module, result, SpvDecorationNoContraction);
}

// With NoContraction a driver must round every Fma alike, whether that is once or twice.
SpvId writer_mul_add(SpirvWriter *w, const IrInst *inst)
{
    SpvId left = writer_operand(w, inst, 0);
    SpvId right = writer_operand(w, inst, 1);
    SpvId addend = writer_operand(w, inst, 2);
    SpvId result = writer_compute(w, SpvOpExtInst, ir_result(inst)->type, w->glsl, GLSLstd450Fma,
                                  left, right, addend);
    forbid_regrouping(w, inst, result);
    return result;
}

SpvId writer_arithmetic(SpirvWriter *w, const IrInst *inst)
{
    ScalarType operand_type = ir_operand(inst, 0)->type;
    ScalarType type = ir_result(inst)->type;
    size_t count = inst->operands.count;
    SpvId left = writer_operand(w, inst, 0);
    SpvId right = writer_operand(w, inst, count - 1);
    if (inst->op == IR_MUL_HIGH || is_low_word(inst))
        return word_of_product(w, left, right, inst->op == IR_MUL_HIGH);
    // Drivers fold x != x, but respect the question when it is asked outright.
    if ((inst->op == IR_NE || inst->op == IR_EQ) && left == right &&
        scalar_is_float(operand_type)) {
        SpvId is_nan = writer_compute(w, SpvOpIsNan, type, left);
        return inst->op == IR_NE ? is_nan : writer_compute(w, SpvOpLogicalNot, type, is_nan);
    }

    Instruction instruction = instruction_for(inst->op, operand_type);
    SpvOp op = instruction.glsl ? SpvOpExtInst : instruction.op;
    uint32_t words[] = {w->glsl, instruction.glsl, left, right};
    Operands operands =
        instruction.glsl ? (Operands){words, 2 + count} : (Operands){words + 2, count};
    SpvId result = spirv_define(&w->module, SECTION_CODE, op, writer_type(w, type), operands);
    if (scalar_is_float(type) && !instruction.glsl)
        forbid_regrouping(w, inst, result);
    if (inst->op == IR_LEADING_ZEROS || inst->op == IR_TRAILING_ZEROS)
        return zeros_beyond(w, inst->op, result);
    return wrap(w, type, result);
}

// OpBitcast would do, but SPIRV-Cross writes that wrongly.
SpvId writer_words(SpirvWriter *w, const IrInst *inst)
{
    SpvId pair_type = writer_vector(w, SCALAR_U32, 2);
    SpvId first = writer_operand(w, inst, 0);
    if (inst->op == IR_FROM_WORDS) {
        SpvId high = writer_operand(w, inst, 1);
        SpvId pair = writer_define(w, SpvOpCompositeConstruct, pair_type, first, high);
        return writer_compute(w, SpvOpExtInst, SCALAR_F64, w->glsl, GLSLstd450PackDouble2x32, pair);
    }
    SpvId pair =
        writer_define(w, SpvOpExtInst, pair_type, w->glsl, GLSLstd450UnpackDouble2x32, first);
    return writer_compute(w, SpvOpCompositeExtract, SCALAR_U32, pair, inst->op == IR_HIGH_WORD);
}

static SpvId convert_integer(SpirvWriter *w, ScalarType to, ScalarType from, SpvId value)
{
    if ((scalar_bits(to) == 64) != (scalar_bits(from) == 64))
        value = writer_compute(w, SpvOpUConvert, to, value);
    // Mesa 22 gives wrong answers when it orders a 64-bit result of OpSConvert against a constant.
    if (scalar_bits(to) == 64 && scalar_bits(from) < 64 && scalar_is_signed(from))
        return extend_sign(w, to, value, 32);
    return wrap(w, to, value);
}

SpvId writer_convert(SpirvWriter *w, ScalarType to, ScalarType from, SpvId value)
{
    if (to == from)
        return value;
    if (from == SCALAR_BOOL) {
        SpvId one = writer_constant(w, to, scalar_cast(to, from, (Scalar){.u = 1}, SIDE_DEVICE));
        return writer_compute(w, SpvOpSelect, to, value, one, writer_constant(w, to, (Scalar){0}));
    }
    if (to == SCALAR_BOOL) {
        SpvId one = writer_constant(w, from, (Scalar){.u = 1});
        SpvId low_bit = writer_compute(w, SpvOpBitwiseAnd, from, value, one);
        return writer_compute(w, SpvOpIEqual, to, low_bit, one);
    }
    if (scalar_is_integer(to) && scalar_is_integer(from))
        return convert_integer(w, to, from, value);
    SpvOp op = SpvOpFConvert;
    if (scalar_is_integer(from))
        op = scalar_is_signed(from) ? SpvOpConvertSToF : SpvOpConvertUToF;
    if (scalar_is_integer(to))
        op = scalar_is_signed(to) ? SpvOpConvertFToS : SpvOpConvertFToU;
    SpvId result = writer_compute(w, op, to, value);
    // Stops a driver from fusing, reordering or skipping the step.
    if (!w->shader->options->fast_math)
        spirv_decorate(&w->module, result, SpvDecorationNoContraction);
    return result;
}
