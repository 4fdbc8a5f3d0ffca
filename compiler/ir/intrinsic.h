// The vocabulary that the checker shares with the IR: where arrays live, and the operations that
// the language has built in. Each list gives the name that a program writes.
#ifndef IR_INTRINSIC_H
#define IR_INTRINSIC_H

#include <stdlib.h>

#include "base/arith.h"

typedef enum {
    SPACE_HOST,
    SPACE_BUFFER,  // on the device, for all threads
    SPACE_PRIVATE, // one thread's
    SPACE_SHARED,  // one group's
} Space;

// On integers of 32 or 64 bits. On floats: ADD, SUB, MIN, MAX, LOAD and EXCHANGE.
#define ARITHMETIC_ATOMICS(X) \
    X(ADD, "atomic_add")      \
    X(SUB, "atomic_sub")      \
    X(MIN, "atomic_min")      \
    X(MAX, "atomic_max")      \
    X(AND, "atomic_and")      \
    X(OR, "atomic_or")        \
    X(XOR, "atomic_xor")
#define ATOMIC_OPS(X)              \
    ARITHMETIC_ATOMICS(X)          \
    X(LOAD, "atomic_load")         \
    X(EXCHANGE, "atomic_exchange") \
    X(COMPARE_EXCHANGE, "atomic_compare_exchange")

typedef enum {
#define X(name, text) ATOMIC_##name,
    ATOMIC_OPS(X)
#undef X
} AtomicOp;

// How many values it takes after the place.
static inline size_t atomic_value_count(AtomicOp op)
{
    return op == ATOMIC_LOAD ? 0 : op == ATOMIC_COMPARE_EXCHANGE ? 2 : 1;
}

static inline bool atomic_is_arithmetic(AtomicOp op)
{
    return op != ATOMIC_LOAD && op != ATOMIC_EXCHANGE && op != ATOMIC_COMPARE_EXCHANGE;
}

// For one that is arithmetic.
static inline ArithOp atomic_arith(AtomicOp op)
{
    // clang-format off
    switch (op) {
#define X(name, text) case ATOMIC_##name: return ARITH_##name;
    ARITHMETIC_ATOMICS(X)
#undef X
    case ATOMIC_LOAD: case ATOMIC_EXCHANGE: case ATOMIC_COMPARE_EXCHANGE: break;
    }
    // clang-format on
    abort();
}

// The members of `kernel`, which have three axes, and those of `kernel.warp`, which have one.
#define GRID_VALUES(X)          \
    X(THREAD_IDX, "thread_idx") \
    X(BLOCK_IDX, "block_idx")   \
    X(GLOBAL_IDX, "global_idx") \
    X(BLOCK_DIM, "block_dim")   \
    X(GRID_DIM, "grid_dim")
#define LANE_VALUES(X) X(WARP_SIZE, "size") X(LANE_ID, "lane_id")
// The number of a subgroup in its group is no member, and appears only in shaders.
#define THREAD_VALUES(X) GRID_VALUES(X) X(WARP_ID, "warp_id") LANE_VALUES(X)

typedef enum {
#define X(name, text) THREAD_##name,
    THREAD_VALUES(X)
#undef X
} ThreadValue;

// A shuffle from a lane that does not exist gives the lane's own value. The others combine the
// lanes that reach the call together; ANY and ALL take bools, and the rest any number.
#define WARP_OPS(X)                 \
    X(SHUFFLE, "shuffle")           \
    X(SHUFFLE_DOWN, "shuffle_down") \
    X(SHUFFLE_UP, "shuffle_up")     \
    X(SHUFFLE_XOR, "shuffle_xor")   \
    X(SUM, "sum")                   \
    X(MIN, "min")                   \
    X(MAX, "max")                   \
    X(ANY, "any")                   \
    X(ALL, "all")

typedef enum {
#define X(name, text) WARP_##name,
    WARP_OPS(X)
#undef X
} WarpOp;

static inline bool warp_is_shuffle(WarpOp op)
{
    return op == WARP_SHUFFLE || op == WARP_SHUFFLE_DOWN || op == WARP_SHUFFLE_UP ||
           op == WARP_SHUFFLE_XOR;
}

// What combines the lanes. Not for a shuffle.
static inline ArithOp warp_arith(WarpOp op)
{
    // clang-format off
    switch (op) {
    case WARP_SUM: return ARITH_ADD;
    case WARP_MIN: return ARITH_MIN;
    case WARP_MAX: return ARITH_MAX;
    case WARP_ANY: return ARITH_OR;
    case WARP_ALL: return ARITH_AND;
    case WARP_SHUFFLE: case WARP_SHUFFLE_DOWN: case WARP_SHUFFLE_UP: case WARP_SHUFFLE_XOR: break;
    }
    // clang-format on
    abort();
}

#endif
