// Affine analysis: each integer as a polynomial, so that any pass can ask how two indices differ,
// how an index is aligned, and how far it moves from one iteration to the next.
//
// A value is congruent to its polynomial, modulo two to the power of its width. The atoms are what
// is no sum or product: parameters, loop counters, loads, quotients and so on. Equal operations on
// equal polynomials get one atom, so `min(i + 1 - 1, n)` is `min(i, n)`.
//
// A polynomial is worked out when it is first asked for, and lasts as long as the arena. It stays
// true under any rewrite that keeps the values. That is what sets it apart from those of ranges.h,
// which are exact, but only under the facts that hold at one instruction.
#ifndef ANALYSIS_AFFINE_H
#define ANALYSIS_AFFINE_H

#include "analysis/numbering.h"
#include "analysis/poly.h"

typedef struct {
    Arena *arena;
    Side side;
    Map forms; // by IrValue.id
    Map atoms; // by AtomId
    Numbering numbering;
} Affine;

Affine affine_create(Arena *arena, Side side);

// Never lost.
Poly affine_of(Affine *a, const IrValue *value);

// Makes the value an atom, whatever it is computed from, and gives that. It comes before any
// question that involves the value.
AtomId affine_declare(Affine *a, const IrValue *value);

// One of the values that the atom stands for.
const IrValue *affine_value(const Affine *a, AtomId atom);

// The place of an access's element in its array, over all axes. Lost if that is too large.
Poly affine_index(Affine *a, const IrInst *access);

// Whether `to` is `from` plus a constant, and which.
static inline bool affine_distance(Poly from, Poly to, int64_t *distance)
{
    *distance = (int64_t)((uint64_t)poly_offset(to) - (uint64_t)poly_offset(from));
    return poly_equal(poly_without_offset(from), poly_without_offset(to));
}

// ---- Alignment ---------------------------------------------------------------------------------

// A number's lowest `count` bits are those of `bits`.
typedef struct {
    uint32_t count;
    uint32_t bits;
} LowBits;

LowBits affine_low_bits(const Affine *a, Poly p);

// How many of the lowest are known to be zero.
static inline uint32_t low_bits_zeros(LowBits x)
{
    return (uint32_t)__builtin_ctz(x.bits | 1U << x.count);
}

// ---- Strides -----------------------------------------------------------------------------------
//
// A stride holds between the places where a remainder wraps, and away from the edges where a clamp
// applies. So it guides choices of speed, and proves nothing. It is lost if the index moves
// irregularly, as it does through a table.

// How far `index` moves when a variable of a `forall` moves by `step`. With `row = i / w` and
// `column = i % w`, a step of 1 moves to the next column, and a step of `w` to the next row.
Poly affine_stride(Affine *a, Poly index, const IrValue *variable, Poly step);

// How far it moves from one iteration of the loop to the next.
Poly affine_loop_stride(Affine *a, Poly index, const IrInst *loop);

#endif
