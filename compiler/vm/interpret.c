// The interpreter's loop. Each handler ends in a jump of its own to the next one, which processors
// predict far better than the single jump of a `switch`.
#include <math.h>
#include <string.h>

#include "vm/bytecode.h"

static Scalar arith(const VmInst *at, Register left, Register right)
{
    const IrInst *inst = at->source;
    return scalar_arith((ArithOp)inst->op, ir_operand(inst, 0)->type, left.scalar, right.scalar);
}

static Scalar cast(const VmInst *at, Register value)
{
    const IrInst *inst = at->source;
    return scalar_cast(ir_result(inst)->type, ir_operand(inst, 0)->type, value.scalar,
                       inst->cast_side);
}

// From a float, to an i32 or i64. Only a large one needs saturating.
static int64_t to_signed(const VmInst *at, Register value)
{
    return fabs(value.f) < 0x1p31 ? (int64_t)value.f : cast(at, value).i;
}

static Scalar bitcast(const VmInst *at, Register value)
{
    const IrInst *inst = at->source;
    return scalar_bitcast(ir_result(inst)->type, ir_operand(inst, 0)->type, value.scalar);
}

#define A registers[at->a]
#define B registers[at->b]
#define C registers[at->c]
#define D registers[at->d]

#define GO(distance) goto *HANDLERS[(at += (distance))->opcode]
#define REQUIRE(condition)                 \
    if (__builtin_expect(!(condition), 0)) \
    return at
#define JUMP()                                                  \
    REQUIRE(!atomic_load_explicit(stop, memory_order_relaxed)); \
    GO(at->jump.distance)
#define BRANCH_ON(condition)          \
    if ((condition) != at->jump.when) \
        GO(1);                        \
    JUMP()

// A negative index is a huge unsigned one.
#define INDEX_IN_RANGE (C.u < D.u)
#define FIELD_ADDRESS (B.array->data + C.u * at->field.stride + at->field.offset)

// clang-format off
#define LABEL(name, ...) [BC_##name] = &&handle_##name,
#define COMPARISON_LABELS(name, ...) LABEL(name) LABEL(BRANCH_##name)
#define ACCESS_LABELS(name, ...) LABEL(LOAD_##name) LABEL(STORE_##name)

#define COMPUTE(name, op, types, member, value) \
    handle_##name: A.member = (value); GO(1);

#define DIVIDE(name, op, types, member, value) \
    handle_##name: REQUIRE(C.u != 0); A.member = (value); GO(1);

#define COMPARE(name, op, types, member, value) \
    COMPUTE(name, op, types, member, value)     \
    handle_BRANCH_##name: BRANCH_ON(value);

#define ACCESS(name, types, Stored, member)                       \
    handle_LOAD_##name: {                                         \
        REQUIRE(INDEX_IN_RANGE);                                  \
        Stored stored;                                            \
        memcpy(&stored, FIELD_ADDRESS, sizeof stored);            \
        A.member = (__typeof__(A.member))stored;                  \
        GO(1);                                                    \
    }                                                             \
    handle_STORE_##name: {                                        \
        REQUIRE(INDEX_IN_RANGE);                                  \
        Stored stored = (Stored)A.member;                         \
        memcpy(FIELD_ADDRESS, &stored, sizeof stored);            \
        GO(1);                                                    \
    }

const VmInst *interpret(const VmInst *at, Register *registers, const atomic_bool *stop)
{
    static const void *const HANDLERS[] = {
        ARITH_OPCODES(LABEL)
        MUL_ADD_OPCODES(LABEL)
        WORD_OPCODES(LABEL)
        DIVISION_OPCODES(LABEL)
        CAST_OPCODES(LABEL)
        COMPARISON_OPCODES(COMPARISON_LABELS)
        ACCESS_OPCODES(ACCESS_LABELS)
        OTHER_OPCODES(LABEL)
    };
    GO(0);

    ARITH_OPCODES(COMPUTE)
    MUL_ADD_OPCODES(COMPUTE)
    WORD_OPCODES(COMPUTE)
    DIVISION_OPCODES(DIVIDE)
    CAST_OPCODES(COMPUTE)
    COMPARISON_OPCODES(COMPARE)
    ACCESS_OPCODES(ACCESS)

    handle_MOVE:     A = B; GO(1);
    handle_SELECT:   A = B.u ? C : D; GO(1);
    handle_ARITH:    A.scalar = arith(at, B, C); GO(1);
    handle_DIVIDE:   REQUIRE(C.u != 0); A.scalar = arith(at, B, C); GO(1);
    handle_CAST:     A.scalar = cast(at, B); GO(1);
    handle_BITCAST:  A.scalar = bitcast(at, B); GO(1);
    handle_AXIS:     REQUIRE(INDEX_IN_RANGE); A.u = B.u * D.u + C.u; GO(1);
    handle_JUMP:     JUMP();
    handle_BRANCH:   BRANCH_ON(B.u);
    handle_DELEGATE: return at;
}
// clang-format on
