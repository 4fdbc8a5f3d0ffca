// Spells a kernel's instructions.
//
// WGSL works out an expression of constants when it compiles the module, and refuses one that
// overflows or divides by zero even in code that never runs. So none is ever written.
#include <inttypes.h>

#include "target/wgsl/writer.h"

const char *wgsl_type(ScalarType type)
{
    if (type == SCALAR_BOOL)
        return "bool";
    return scalar_is_float(type) ? "f32" : scalar_is_signed(type) ? "i32" : "u32";
}

Phrase wgsl_constant(Listing *l, ScalarType type, Scalar value)
{
    if (scalar_is_unsigned(type))
        return phrase_simple(l, "%" PRIu64 "u", value.u);
    if (scalar_is_signed(type))
        return phrase_number(arena_printf(l->arena, "%" PRId64, value.i));
    if (scalar_has_literal(type, value))
        return phrase_number(phrase_decimal(l->arena, SCALAR_F32, value.f));
    return phrase_simple(l, "%s(0x%08" PRIx64 "u)", wgsl_library((WgslWriter *)l, "from_bits"),
                         scalar_bitcast(SCALAR_U32, SCALAR_F32, value).u);
}

const char *wgsl_late(WgslWriter *w, const IrValue *value)
{
    Listing *l = &w->listing;
    if (!value->is_constant || !scalar_has_literal(value->type, value->constant))
        return listing_operand(l, value);
    if (value->type == SCALAR_BOOL)
        return arena_printf(l->arena, "(%s(%" PRIu64 "u) != 0u)", wgsl_library(w, "late_u32"),
                            value->constant.u);
    const char *late = wgsl_library(w, arena_printf(l->arena, "late_%s", wgsl_type(value->type)));
    return arena_printf(l->arena, "%s(%s)", late, listing_value(l, value));
}

static bool has_only_constants(const IrInst *inst)
{
    for (size_t k = 0; k < inst->operands.count; k++) {
        if (!ir_operand(inst, k)->is_constant)
            return false;
    }
    return true;
}

// The first operand: as an argument, and beside an operator.
static const char *first_value(WgslWriter *w, const IrInst *inst)
{
    const IrValue *first = ir_operand(inst, 0);
    return has_only_constants(inst) ? wgsl_late(w, first) : listing_value(&w->listing, first);
}

static const char *first_operand(WgslWriter *w, const IrInst *inst)
{
    const IrValue *first = ir_operand(inst, 0);
    return has_only_constants(inst) ? wgsl_late(w, first) : listing_operand(&w->listing, first);
}

// Brings a 32-bit result back into a narrower type.
static Phrase narrowed(WgslWriter *w, ScalarType type, Phrase wide)
{
    if (type == SCALAR_F16)
        return phrase_simple(&w->listing, "%s(%s)", wgsl_library(w, "to_f16"), wide.text);
    if (!scalar_is_integer(type) || scalar_bits(type) == 32)
        return wide;
    return phrase_simple(&w->listing, "extractBits(%s, 0, %u)", wide.text, scalar_bits(type));
}

// ---- Arithmetic --------------------------------------------------------------------------------

// Browsers differ on `!=` with NaN, but not on `==`.
static Phrase float_equality(WgslWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    if (ir_operand(inst, 0) == ir_operand(inst, 1))
        return phrase_simple(l, "%s%s(%s)", inst->op == IR_EQ ? "!" : "", wgsl_library(w, "is_nan"),
                             first_value(w, inst));
    Phrase equal =
        phrase_compound(l, "%s == %s", first_operand(w, inst), listing_operand_at(l, inst, 1));
    return inst->op == IR_EQ ? equal : phrase_simple(l, "!(%s)", equal.text);
}

static const char *second_operand(WgslWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    const IrValue *right = ir_operand(inst, 1);
    bool shifts = inst->op == IR_SHL || inst->op == IR_SHR;
    if (shifts && right->is_constant)
        return arena_printf(l->arena, "%" PRIu64 "u", right->constant.u % 32);
    if (shifts && scalar_is_signed(right->type))
        return arena_printf(l->arena, "u32(%s)", listing_value(l, right));
    bool divides_by_zero = (inst->op == IR_DIV || inst->op == IR_REM) && ir_is_integer(right, 0);
    return divides_by_zero ? wgsl_late(w, right) : listing_operand(l, right);
}

static const char *function_name(IrOp op)
{
    static const char *const OF_BITS[ARITH_OP_COUNT] = {
        [IR_POPCOUNT] = "countOneBits",
        [IR_LEADING_ZEROS] = "countLeadingZeros",
        [IR_TRAILING_ZEROS] = "countTrailingZeros",
        [IR_REVERSE_BITS] = "reverseBits",
    };
    const ArithInfo *info = &ARITH_INFO[op];
    return OF_BITS[op] ? OF_BITS[op] : info->in_wgsl ? info->in_wgsl : info->name;
}

static Phrase wide_arithmetic(WgslWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    const ArithInfo *info = &ARITH_INFO[inst->op];
    if (info->symbol && info->operand_count == 2)
        return phrase_compound(l, "%s %s %s", first_operand(w, inst), info->symbol,
                               second_operand(w, inst));
    if (inst->op == IR_NOT)
        return phrase_simple(l, "~%s", first_operand(w, inst));
    if (inst->op == IR_NEG) {
        bool is_unsigned = scalar_is_unsigned(ir_result(inst)->type);
        return phrase_compound(l, "%s%s", is_unsigned ? "0u - " : "-", first_operand(w, inst));
    }
    const char *name = function_name(inst->op);
    if (inst->op == IR_MUL_HIGH)
        wgsl_library(w, name);
    if (inst->operands.count == 1)
        return phrase_simple(l, "%s(%s)", name, first_value(w, inst));
    return phrase_simple(l, "%s(%s, %s)", name, first_value(w, inst), listing_value_at(l, inst, 1));
}

static Phrase keep_rounding(WgslWriter *w, const IrInst *inst, Phrase result)
{
    if (!(inst->facts & FACT_ROUNDED_AS_WRITTEN))
        return result;
    return phrase_simple(&w->listing, "%s(%s)", wgsl_library(w, "as_written"), result.text);
}

static Phrase mul_add(WgslWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    return keep_rounding(w, inst,
                         phrase_simple(l, "fma(%s, %s, %s)", first_value(w, inst),
                                       listing_value_at(l, inst, 1), listing_value_at(l, inst, 2)));
}

// `&&` and `||` are branches in WGSL, and the time to compile a loop can double with each branch.
static Phrase logic(WgslWriter *w, const IrInst *inst)
{
    bool joins = inst->op == IR_AND || inst->op == IR_OR;
    return phrase_applied(&w->listing, inst,
                          phrase_operator(inst->op, joins ? SCALAR_U32 : SCALAR_BOOL));
}

static Phrase arithmetic(WgslWriter *w, const IrInst *inst)
{
    ScalarType type = ir_operand(inst, 0)->type;
    if (type == SCALAR_BOOL)
        return logic(w, inst);
    if (scalar_is_float(type) && (inst->op == IR_EQ || inst->op == IR_NE))
        return float_equality(w, inst);
    Phrase wide = keep_rounding(w, inst, wide_arithmetic(w, inst));
    IrOp op = inst->op;
    bool stays_in_range = op == IR_AND || op == IR_OR || op == IR_XOR || op == IR_SHR ||
                          op == IR_MIN || op == IR_MAX || op == IR_REM;
    return stays_in_range ? wide : narrowed(w, ir_result(inst)->type, wide);
}

// ---- Conversions -------------------------------------------------------------------------------

static bool holds_every(ScalarType to, ScalarType from)
{
    if (from == SCALAR_BOOL || to == from)
        return true;
    return scalar_bits(to) > scalar_bits(from) && scalar_is_float(to) == scalar_is_float(from) &&
           (scalar_is_signed(to) || !scalar_is_signed(from));
}

static Phrase conversion(WgslWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    ScalarType to = ir_result(inst)->type, from = ir_operand(inst, 0)->type;
    if (to == SCALAR_BOOL && from == SCALAR_BOOL)
        return phrase_simple(l, "%s(%s, %s)", wgsl_library(w, "agreed"),
                             wgsl_input(w, INPUT_THREAD_INDEX), first_value(w, inst));
    if (to == SCALAR_BOOL)
        return phrase_compound(l, "(%s & 1) == 1", first_operand(w, inst));
    if (inst->op == IR_BITCAST && scalar_is_float(to) != scalar_is_float(from))
        return phrase_simple(l, "bitcast<%s>(%s)", wgsl_type(to), first_value(w, inst));
    bool is_held_alike = wgsl_type(to)[0] == wgsl_type(from)[0];
    Phrase wide = is_held_alike ? phrase_simple(l, "%s", first_operand(w, inst))
                                : phrase_simple(l, "%s(%s)", wgsl_type(to), first_value(w, inst));
    return holds_every(to, from) ? wide : narrowed(w, to, wide);
}

// ---- Threads -----------------------------------------------------------------------------------

// For what legalisation should have replaced.
static Phrase untranslated(WgslWriter *w, const IrInst *inst)
{
    w->untranslated = inst;
    return (Phrase){"", false};
}

static Phrase thread_value(WgslWriter *w, const IrInst *inst)
{
    Listing *l = &w->listing;
    char axis = "xyz"[inst->thread.axis];
    switch (inst->thread.value) {
    case THREAD_THREAD_IDX:
        return phrase_simple(l, "i32(%s.%c)", wgsl_input(w, INPUT_THREAD_IDX), axis);
    case THREAD_BLOCK_IDX:
        return phrase_simple(l, "i32(%s.%c)", wgsl_input(w, INPUT_BLOCK_IDX), axis);
    case THREAD_GRID_DIM:
        return phrase_simple(l, "i32(%s.%c)", wgsl_input(w, INPUT_GRID_DIM), axis);
    case THREAD_BLOCK_DIM: // an expression of overrides is worked out early too
        return phrase_simple(l, "%s(i32(block_dim_%c))", wgsl_library(w, "late_i32"), axis);
    case THREAD_WARP_SIZE:
        return phrase_simple(l, "i32(%s)", wgsl_input(w, INPUT_WARP_SIZE));
    case THREAD_LANE_ID:
        return phrase_simple(l, "i32(%s)", wgsl_input(w, INPUT_LANE_ID));
    case THREAD_GLOBAL_IDX:
    case THREAD_WARP_ID:
        break;
    }
    return untranslated(w, inst);
}

static Phrase warp_operation(WgslWriter *w, const IrInst *inst)
{
    static const char *const FUNCTIONS[] = {
        [WARP_SUM] = "Add", [WARP_MIN] = "Min", [WARP_MAX] = "Max",
        [WARP_ANY] = "Any", [WARP_ALL] = "All",
    };
    Listing *l = &w->listing;
    const char *value = wgsl_late(w, ir_operand(inst, 0));
    w->subgroups = true;
    if (inst->operands.count == 1)
        return phrase_simple(l, "subgroup%s(%s)", FUNCTIONS[inst->warp], value);
    if (inst->warp != WARP_SHUFFLE)
        return untranslated(w, inst);
    if (inst->facts & FACT_LANE_IS_PRESENT)
        return phrase_simple(l, "subgroupShuffle(%s, u32(%s))", value,
                             wgsl_late(w, ir_operand(inst, 1)));
    return phrase_simple(l, "subgroupShuffle(%s, %s(u32(%s), %s))", value,
                         wgsl_library(w, "present_lane"), wgsl_late(w, ir_operand(inst, 1)),
                         wgsl_input(w, INPUT_LANE_ID));
}

Phrase wgsl_instruction(Listing *l, const IrInst *inst)
{
    WgslWriter *w = (WgslWriter *)l;
    switch (inst->op) {
        ARITH_OPS(IR_CASE)
        return arithmetic(w, inst);
    case IR_MUL_ADD:
        return mul_add(w, inst);
    case IR_CAST:
    case IR_BITCAST:
        return conversion(w, inst);
    case IR_SELECT:
        // The condition comes last, so no `<` can pair with a later `>` as a template's brackets.
        return phrase_simple(l, "select(%s, %s, %s)", listing_operand_at(l, inst, 2),
                             listing_operand_at(l, inst, 1), first_value(w, inst));
    case IR_THREAD:
        return thread_value(w, inst);
    case IR_WARP:
        return warp_operation(w, inst);
    case IR_STORAGE:
        return WRITTEN;
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC:
        return wgsl_access(w, inst);
    case IR_BARRIER:
        if (w->writes_buffers && !w->shader->barriers_skip_buffers)
            listing_line(l, "storageBarrier();");
        return phrase_simple(l, "workgroupBarrier()");
    case IR_IF:
    case IR_LOOP:
    case IR_YIELD:
    case IR_FMA:
    case IR_LOW_WORD:
    case IR_HIGH_WORD:
    case IR_FROM_WORDS:
    case IR_SCALE:
    case IR_INVERSE_ROOT:
        IR_NOT_IN_SHADERS
        break;
    }
    return untranslated(w, inst);
}
