// The code of the register machine, which runs host functions and the reference device's kernels.
//
// The interpreter knows arithmetic, jumps and plain array accesses. Any other IR instruction is
// delegated: the interpreter stops there, and its caller carries the instruction out.
//
// Code follows the IR's program order, and only the end of a loop jumps backwards.
#ifndef VM_BYTECODE_H
#define VM_BYTECODE_H

#include <stdatomic.h>

#include "diag/diag.h"
#include "gpuc_host.h"
#include "legalize/shader.h"

// What a handle points to. The host and the reference device each put it first in a larger struct.
typedef gpuc_items Array;

// Holds a canonical Scalar, a string or a handle.
typedef union {
    int64_t i;
    uint64_t u;
    double f;
    Scalar scalar;
    Array *array;
} Register;

// Sets of scalar types.
#define ONLY(type) (1U << SCALAR_##type)
#define WIDE (ONLY(I64) | ONLY(U64))
#define SIGNED (ONLY(I8) | ONLY(I16) | ONLY(I32) | ONLY(I64))
#define UNSIGNED (ONLY(BOOL) | ONLY(U8) | ONLY(U16) | ONLY(U32) | ONLY(U64))
#define INTEGERS (SIGNED | UNSIGNED)
#define FIT_I64 (INTEGERS & ~ONLY(U64))
#define FLOATS (ONLY(F16) | ONLY(F32) | ONLY(F64))

// The common cases of scalar_arith, on registers B and C. The rest go through BC_ARITH.
//
// clang-format off
//    name       op     types       result
#define ARITH_OPCODES(X)                                                    \
    X(ADD_64,    ADD,   WIDE,       u, B.u + C.u)                           \
    X(ADD_I32,   ADD,   ONLY(I32),  i, (int32_t)(B.u + C.u))                \
    X(ADD_U32,   ADD,   ONLY(U32),  u, (uint32_t)(B.u + C.u))               \
    X(ADD_F32,   ADD,   ONLY(F32),  f, (float)(B.f + C.f))                  \
    X(ADD_F64,   ADD,   ONLY(F64),  f, B.f + C.f)                           \
    X(SUB_64,    SUB,   WIDE,       u, B.u - C.u)                           \
    X(SUB_I32,   SUB,   ONLY(I32),  i, (int32_t)(B.u - C.u))                \
    X(SUB_U32,   SUB,   ONLY(U32),  u, (uint32_t)(B.u - C.u))               \
    X(SUB_F32,   SUB,   ONLY(F32),  f, (float)(B.f - C.f))                  \
    X(SUB_F64,   SUB,   ONLY(F64),  f, B.f - C.f)                           \
    X(MUL_64,    MUL,   WIDE,       u, (B.u * C.u))                         \
    X(MUL_I32,   MUL,   ONLY(I32),  i, (int32_t)(B.u * C.u))                \
    X(MUL_U32,   MUL,   ONLY(U32),  u, (uint32_t)(B.u * C.u))               \
    X(MUL_F32,   MUL,   ONLY(F32),  f, (float)(B.f * C.f))                  \
    X(MUL_F64,   MUL,   ONLY(F64),  f, (B.f * C.f))                         \
    X(MUL_HIGH,  MUL_HIGH, ONLY(U32), u, (B.u * C.u) >> 32)                 \
    X(DIV_F32,   DIV,   ONLY(F32),  f, (float)(B.f / C.f))                  \
    X(DIV_F64,   DIV,   ONLY(F64),  f, B.f / C.f)                           \
    X(AND,       AND,   INTEGERS,   u, (B.u & C.u))                         \
    X(OR,        OR,    INTEGERS,   u, B.u | C.u)                           \
    X(XOR,       XOR,   INTEGERS,   u, B.u ^ C.u)                           \
    X(NOT_BOOL,  NOT,   ONLY(BOOL), u, B.u ^ 1)                             \
    X(SHL_64,    SHL,   WIDE,       u, B.u << (C.u & 63))                   \
    X(SHL_I32,   SHL,   ONLY(I32),  i, (int32_t)(B.u << (C.u & 31)))        \
    X(SHL_U32,   SHL,   ONLY(U32),  u, (uint32_t)(B.u << (C.u & 31)))       \
    X(SHR_I64,   SHR,   ONLY(I64),  i, B.i >> (C.u & 63))                   \
    X(SHR_U64,   SHR,   ONLY(U64),  u, B.u >> (C.u & 63))                   \
    X(SHR_I32,   SHR,   ONLY(I32),  i, B.i >> (C.u & 31))                   \
    X(SHR_U32,   SHR,   ONLY(U32),  u, B.u >> (C.u & 31))                   \
    X(MIN_INT,   MIN,   SIGNED,     i, C.i < B.i ? C.i : B.i)               \
    X(MAX_INT,   MAX,   SIGNED,     i, B.i < C.i ? C.i : B.i)               \
    X(MIN_FLOAT, MIN,   FLOATS,     f, C.f < B.f || isnan(C.f) ? C.f : B.f) \
    X(MAX_FLOAT, MAX,   FLOATS,     f, B.f < C.f || isnan(C.f) ? C.f : B.f) \
    X(NEG_FLOAT, NEG,   FLOATS,     f, -B.f)                                \
    X(ABS_FLOAT, ABS,   FLOATS,     f, fabs(B.f))                           \
    X(SQRT_F32,  SQRT,  ONLY(F32),  f, sqrtf((float)B.f))                   \
    X(SQRT_F64,  SQRT,  ONLY(F64),  f, sqrt(B.f))

// B * C + D. The split forms round the product too, as some drivers do. An FMA never becomes one.
#define MUL_ADD_OPCODES(X)                                                                \
    X(FMA_F32,           FMA,     ONLY(F32), f, fmaf((float)B.f, (float)C.f, (float)D.f)) \
    X(FMA_F64,           FMA,     ONLY(F64), f, fma(B.f, C.f, D.f))                       \
    X(MUL_ADD_F32,       MUL_ADD, ONLY(F32), f, fmaf((float)B.f, (float)C.f, (float)D.f)) \
    X(MUL_ADD_F64,       MUL_ADD, ONLY(F64), f, fma(B.f, C.f, D.f))                       \
    X(SPLIT_MUL_ADD_F32, MUL_ADD, ONLY(F32), f, (float)((float)(B.f * C.f) + D.f))        \
    X(SPLIT_MUL_ADD_F64, MUL_ADD, ONLY(F64), f, (B.f * C.f) + D.f)

#define WORD_OPCODES(X)                                           \
    X(LOW_WORD,   LOW_WORD,   ONLY(F64), u, (uint32_t)B.u)        \
    X(HIGH_WORD,  HIGH_WORD,  ONLY(F64), u, B.u >> 32)            \
    X(FROM_WORDS, FROM_WORDS, ONLY(U32), u, C.u << 32 | B.u)

// Divisions, after checking that C is not zero. The rest go through BC_DIVIDE.
#define DIVISION_OPCODES(X)                                                          \
    X(DIV_I64,      DIV, ONLY(I64), u, C.i == -1 ? 0 - B.u : (uint64_t)(B.i / C.i))  \
    X(DIV_I32,      DIV, ONLY(I32), i, (int32_t)(B.i / C.i))                         \
    X(DIV_UNSIGNED, DIV, UNSIGNED,  u, B.u / C.u)                                    \
    X(REM_SIGNED,   REM, SIGNED,    i, C.i == -1 ? 0 : B.i % C.i)                    \
    X(REM_UNSIGNED, REM, UNSIGNED,  u, B.u % C.u)

// Each gives two opcodes: one that computes a bool, and one that branches on it.
#define COMPARISON_OPCODES(X)                   \
    X(EQ_INT,      EQ, INTEGERS, u, B.u == C.u) \
    X(NE_INT,      NE, INTEGERS, u, B.u != C.u) \
    X(LT_SIGNED,   LT, SIGNED,   u, B.i < C.i)  \
    X(LE_SIGNED,   LE, SIGNED,   u, B.i <= C.i) \
    X(LT_UNSIGNED, LT, UNSIGNED, u, B.u < C.u)  \
    X(LE_UNSIGNED, LE, UNSIGNED, u, B.u <= C.u) \
    X(EQ_FLOAT,    EQ, FLOATS,   u, B.f == C.f) \
    X(NE_FLOAT,    NE, FLOATS,   u, B.f != C.f) \
    X(LT_FLOAT,    LT, FLOATS,   u, B.f < C.f)  \
    X(LE_FLOAT,    LE, FLOATS,   u, B.f <= C.f)

// The common cases of scalar_cast. The rest go through BC_CAST.
//    name          to                     from      result
#define CAST_OPCODES(X)                                                  \
    X(TO_64,        WIDE,                  INTEGERS, u, B.u)             \
    X(TO_I32,       ONLY(I32),             INTEGERS, i, (int32_t)B.u)    \
    X(TO_U32,       ONLY(U32),             INTEGERS, u, (uint32_t)B.u)   \
    X(TO_U8,        ONLY(U8),              INTEGERS, u, (uint8_t)B.u)    \
    X(TO_F32,       ONLY(F32),             FLOATS,   f, (float)B.f)      \
    X(TO_F64,       ONLY(F64),             FLOATS,   f, B.f)             \
    X(INT_TO_F32,   ONLY(F32),             FIT_I64,  f, (float)B.i)      \
    X(INT_TO_F64,   ONLY(F64),             FIT_I64,  f, (double)B.i)     \
    X(FLOAT_TO_INT, ONLY(I32) | ONLY(I64), FLOATS,   i, to_signed(at, B))

// Each gives two opcodes: a load and a store. Accesses to f16 are delegated.
//    name types                     in memory, in a register
#define ACCESS_OPCODES(X)                       \
    X(I8,  ONLY(I8),              int8_t,   i)  \
    X(I16, ONLY(I16),             int16_t,  i)  \
    X(I32, ONLY(I32),             int32_t,  i)  \
    X(U8,  ONLY(U8) | ONLY(BOOL), uint8_t,  u)  \
    X(U16, ONLY(U16),             uint16_t, u)  \
    X(U32, ONLY(U32),             uint32_t, u)  \
    X(F32, ONLY(F32),             float,    f)  \
    X(64,  WIDE | ONLY(F64) | ONLY(STRING), uint64_t, u)

#define OTHER_OPCODES(X)                                                              \
    X(MOVE)     /* A = B                                                           */ \
    X(SELECT)   /* A = B ? C : D                                                   */ \
    X(ARITH)    /* A = the IR instruction's operation on B and C                   */ \
    X(DIVIDE)   /* the same, after checking that C is not zero                     */ \
    X(CAST)     /* A = B, cast as the IR instruction says                          */ \
    X(BITCAST)  /* likewise                                                        */ \
    X(AXIS)     /* A = B * D + C, after checking that C is below D                 */ \
    X(JUMP)                                                                           \
    X(BRANCH)   /* jumps if B equals `when`                                        */ \
    X(DELEGATE)

typedef enum {
#define ONE(name, ...) BC_##name,
#define COMPARISON(name, ...) BC_##name, BC_BRANCH_##name,
#define ACCESS(name, ...) BC_LOAD_##name, BC_STORE_##name,
    ARITH_OPCODES(ONE)
    MUL_ADD_OPCODES(ONE)
    WORD_OPCODES(ONE)
    DIVISION_OPCODES(ONE)
    CAST_OPCODES(ONE)
    COMPARISON_OPCODES(COMPARISON)
    ACCESS_OPCODES(ACCESS)
    OTHER_OPCODES(ONE)
#undef ONE
#undef COMPARISON
#undef ACCESS
} Opcode;
// clang-format on

// A load or store moves register A from or to element C of handle B, after checking that C is
// below D.
typedef struct {
    Opcode opcode;
    uint32_t a, b, c, d; // register numbers
    union {
        struct {
            int32_t distance; // from this instruction to the target
            bool when;
        } jump;
        struct {
            uint32_t stride;
            uint32_t offset;
        } field;
        uint32_t axis;
        // BC_DELEGATE: the registers of the operands, then of the results. For an access, C holds
        // the flat index, which has been checked.
        const uint32_t *registers;
    };
    const IrInst *source;
} VmInst;

// A STORAGE instruction. Whoever starts the function makes the cell and sets its register.
typedef struct {
    const IrValue *handle;
    uint32_t reg;
    gpuc_element element;
} Storage;

// A bad read in a shader takes element 0, so even an empty array has one.
static inline size_t storage_length(const IrArrayType *type)
{
    return type->capacity > 0 ? type->capacity : 1;
}

// A function's registers are its constants and storage handles, its parameters, then the rest.
// Only the rest are ever written, so a kernel's registers serve one thread after another.
typedef struct {
    VEC(VmInst) instructions; // the last one delegates the function's YIELD
    VEC(Register) constants;  // first values of the registers below the parameters
    VEC(Storage) storage;
    uint32_t register_count;
    bool has_barriers;
    bool has_warp_operations;
} Code;

static inline Register *code_parameters(const Code *code, Register *registers)
{
    return registers + code->constants.count;
}

// Runs from `at`, and gives the instruction that it stops before: one that is delegated, one
// whose check fails, or a jump once `stop` is set.
const VmInst *interpret(const VmInst *at, Register *registers, const atomic_bool *stop);

// A delegated instruction, as it is about to run.
typedef struct {
    const VmInst *at;
    Register *registers;
} VmStep;

static inline Register step_operand(VmStep step, size_t position)
{
    return step.registers[step.at->registers[position]];
}

static inline Register *step_result(VmStep step, size_t position)
{
    return &step.registers[step.at->registers[step.at->source->operands.count + position]];
}

// ---- assemble.c: turns a module's functions into bytecode, each when it is first needed --------

typedef struct ValueNotes ValueNotes;

typedef struct {
    Arena *arena;
    ValueNotes *values; // by IrValue.id
    Code **code;        // by IrFunc.id
    // The module is a shader's. Every access to a buffer is delegated, with an unchecked index.
    bool is_legalised;
    // Each arm of an IF that is not empty, and each body of a LOOP, delegates its YIELD.
    bool stops_after_regions;
    // On the host, a LOOP that may not end is delegated after each run of its body.
    bool pauses_open_loops;
} Bytecode;

// Covers the functions that the module has now.
Bytecode bytecode_create(const IrModule *module);

const Code *bytecode_of(const Bytecode *bytecode, const IrFunc *func);

// A copy in which each MUL_ADD rounds its product.
const Code *code_split_mul_adds(Arena *arena, const Code *code);

// The context of each gpuc_kernel that the VM creates: all that it takes to interpret the kernel.
typedef struct {
    const IrKernel *kernel;
    const Bytecode *bytecode;
    Diagnostics *diags;   // for what is found
    Span launch;          // the latest
    const Shader *shader; // as in EmittedKernel
} KernelSource;

#endif
