// The top of every kernel for the CPU device, after runtime/cpu/abi.h: the types and operations of
// scalar code. It is text that is built into gpuc, and includes nothing, since a header would take
// longer to compile than the kernel.
//
// A bool is an i32 with all bits set or none. Narrow integers are held in 32 bits, and an f16 as
// the f32 of the same value. The compiler is told that signed arithmetic wraps.
#define INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define BITCAST(To, x)                           \
    ({                                           \
        __auto_type from = (x);                  \
        To to;                                   \
        __builtin_memcpy(&to, &from, sizeof to); \
        to;                                      \
    })

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

// ---- Arithmetic --------------------------------------------------------------------------------
//
// Where a macro takes `S`, that is empty for scalars and `v` for vectors.

#define DEFINE_SELECT(T)                         \
    DEFINE_COMPARISONS(T, )                      \
    INLINE T select_##T(i32 condition, T a, T b) \
    {                                            \
        return condition ? a : b;                \
    }                                            \
    INLINE T splat_##T(T x)                      \
    {                                            \
        return x;                                \
    }
#define BOOL i32
#define BOOLv boolv
#define AS_MASK(comparison) (-(comparison))
#define DEFINE_COMPARISONS(T, S)                                            \
    INLINE BOOL##S eq_##T##S(T##S a, T##S b) { return AS_MASK##S(a == b); } \
    INLINE BOOL##S ne_##T##S(T##S a, T##S b) { return AS_MASK##S(a != b); } \
    INLINE BOOL##S lt_##T##S(T##S a, T##S b) { return AS_MASK##S(a < b); }  \
    INLINE BOOL##S le_##T##S(T##S a, T##S b) { return AS_MASK##S(a <= b); }

#define DEFINE_EXTREMES(T, S)                                                               \
    INLINE T##S min_##T##S(T##S a, T##S b) { return select_##T##S(lt_##T##S(a, b), a, b); } \
    INLINE T##S max_##T##S(T##S a, T##S b) { return select_##T##S(lt_##T##S(b, a), a, b); }

// Code may run ahead of the test that guards it, so no divisor may trap.
#define DEFINE_INTEGER(T, S)                                                      \
    INLINE T##S abs_##T##S(T##S x)                                                \
    {                                                                             \
        return select_##T##S(lt_##T##S(x, splat_##T##S(0)), -x, x);               \
    }                                                                             \
    INLINE T##S divisor_##T##S(T##S a, T##S b)                                    \
    {                                                                             \
        T##S zero = splat_##T##S(0);                                              \
        BOOL##S overflows = eq_##T##S(b + 1, zero) & lt_##T##S(a & -a, zero);     \
        return select_##T##S(eq_##T##S(b, zero) | overflows, splat_##T##S(1), b); \
    }

// `U` is the unsigned integer of the same width.
#define DEFINE_FLOAT(T, U, S)                                                                \
    INLINE T##S abs_##T##S(T##S x)                                                           \
    {                                                                                        \
        return BITCAST(T##S, BITCAST(U##S, x) & (U)-1 >> 1);                                 \
    }                                                                                        \
    INLINE T##S with_sign_##T##S(T##S magnitude, T##S x)                                     \
    {                                                                                        \
        return BITCAST(T##S, BITCAST(U##S, magnitude) | (BITCAST(U##S, x) & ~((U)-1 >> 1))); \
    } \
    INLINE T##S min_##T##S(T##S a, T##S b) \
    { \
        return select_##T##S(ne_##T##S(b, b), b, at_most_##T##S(a, b)); \
    } \
    INLINE T##S max_##T##S(T##S a, T##S b) \
    { \
        return select_##T##S(ne_##T##S(b, b), b, at_least_##T##S(a, b)); \
    }

// The minimum and maximum with a `b` that is not NaN.
#define DEFINE_BOUNDS(T, S) \
    INLINE T##S at_most_##T##S(T##S a, T##S b) { return select_##T##S(lt_##T##S(b, a), b, a); } \
    INLINE T##S at_least_##T##S(T##S a, T##S b) { return select_##T##S(lt_##T##S(a, b), b, a); }

// The power of two comes in halves, each of which T can hold, and the first product is exact.
// Adding to `whole` leaves the sum of their exponent fields in the last bits.
#define DEFINE_SCALE(T, U, S, place, bias) \
    INLINE T##S scale_##T##S(T##S p, T##S k) \
    { \
        const T whole = (1ull << place) + 2 * bias; \
        U##S both = BITCAST(U##S, k + whole), first = both >> 1 << place; \
        return p * BITCAST(T##S, first) * BITCAST(T##S, (both << place) - first); \
    }

// A kernel may have scalar code and vectors by turns, so both take the same steps to the same bits.
#ifdef __AVX512F__
// One of Newton's steps doubles the estimate's 14 digits. For zero and infinity it gives NaN.
// Halving by the exponent leaves the multipliers free.
#define DEFINE_INVERSE_ROOT(S, estimate) \
    INLINE f32##S inverse_root_f32##S(f32##S x) \
    { \
        f32##S r; \
        __asm__(estimate : "=v"(r) : "v"(x)); \
        f32##S rest = mul_add_f32##S(-(x * r), r, splat_f32##S(1)); \
        f32##S half = BITCAST(f32##S, BITCAST(u32##S, r) - (1 << 23)); \
        return select_f32##S(eq_f32##S(rest, rest), mul_add_f32##S(half, rest, r), r); \
    }
#else
#define DEFINE_INVERSE_ROOT(S, estimate) \
    INLINE f32##S inverse_root_f32##S(f32##S x) { return 1 / sqrt_f32##S(x); }
#endif

// For a processor without the instructions. From `whole` on, a float has no fraction.
#define DEFINE_ROUNDING(T, S, whole)                                                              \
    INLINE T##S round_##T##S(T##S x)                                                              \
    {                                                                                             \
        T##S size = abs_##T##S(x);                                                                \
        return select_##T##S(AS_MASK##S(size < whole), with_sign_##T##S(size + whole - whole, x), \
                             x);                                                                  \
    }                                                                                             \
    INLINE T##S floor_##T##S(T##S x)                                                              \
    {                                                                                             \
        T##S nearest = round_##T##S(x);                                                           \
        return select_##T##S(AS_MASK##S(x < nearest), nearest - 1, nearest);                      \
    }                                                                                             \
    INLINE T##S ceil_##T##S(T##S x)                                                               \
    {                                                                                             \
        return -floor_##T##S(-x);                                                                 \
    }                                                                                             \
    INLINE T##S trunc_##T##S(T##S x)                                                              \
    {                                                                                             \
        return with_sign_##T##S(floor_##T##S(abs_##T##S(x)), x);                                  \
    }

// For a processor without the instructions: neighbouring bits, then pairs of them, and so on.
#define DEFINE_POPCOUNT(S) \
    INLINE u32##S popcount_u32##S(u32##S x) \
    { \
        x -= x >> 1 & 0x55555555; \
        x = (x & 0x33333333) + (x >> 2 & 0x33333333); \
        return ((x + (x >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24; \
    }
#define DEFINE_REVERSE_BITS(S) \
    INLINE u32##S reverse_bits_u32##S(u32##S x) \
    { \
        x = (x >> 1 & 0x55555555) | (x & 0x55555555) << 1; \
        x = (x >> 2 & 0x33333333) | (x & 0x33333333) << 2; \
        x = (x >> 4 & 0x0f0f0f0f) | (x & 0x0f0f0f0f) << 4; \
        return x >> 24 | (x >> 8 & 0xff00) | (x & 0xff00) << 8 | x << 24; \
    }

// An f16 has 13 digits fewer than an f32, and an exponent that is biased by 112 less. Its denormals
// are the last digits of an f32 from 0.5 on.
#define DEFINE_F16(S)                                                                           \
    INLINE f32##S to_f16##S(f32##S x)                                                           \
    {                                                                                           \
        u32##S exponent = BITCAST(u32##S, x) & 0x7f800000;                                      \
        exponent =                                                                              \
            min_u32##S(max_u32##S(exponent, splat_u32##S(113 << 23)), splat_u32##S(143 << 23)); \
        f32##S shift = BITCAST(f32##S, exponent + (13 << 23));                                  \
        f32##S size = abs_f32##S(x) + shift - shift;                                            \
        size = select_f32##S(AS_MASK##S(size > 65504), splat_f32##S(__builtin_inff()), size);   \
        return with_sign_f32##S(size, x);                                                       \
    }                                                                                           \
    INLINE u32##S pack_f16##S(f32##S x)                                                         \
    {                                                                                           \
        u32##S size = BITCAST(u32##S, abs_f32##S(x)), bits = (size - (112 << 23)) >> 13;        \
        bits = select_u32##S(AS_MASK##S(size < 113 << 23),                                      \
                             BITCAST(u32##S, abs_f32##S(x) + 0.5f) & 0x3ff, bits);              \
        bits = select_u32##S(AS_MASK##S(size >= 0x7f800000), size >> 13 & 0x7fff, bits);        \
        return bits | (BITCAST(u32##S, x) >> 16 & 0x8000);                                      \
    }                                                                                           \
    INLINE f32##S unpack_f16##S(u32##S bits)                                                    \
    {                                                                                           \
        u32##S size = bits & 0x7fff, wide = (size << 13) + (112 << 23);                         \
        f32##S denormal = BITCAST(f32##S, size | 0x3f000000) - 0.5f;                            \
        wide = select_u32##S(AS_MASK##S(size < 0x400), BITCAST(u32##S, denormal), wide);        \
        wide = select_u32##S(AS_MASK##S(size >= 0x7c00), wide | 0x7f800000, wide);              \
        return BITCAST(f32##S, wide | (bits & 0x8000) << 16);                                   \
    }

#define FOR_INTEGERS(X, S) X(i32, S) X(u32, S) X(i64, S) X(u64, S)
#define FOR_NUMBERS(X) X(i32) X(u32) X(i64) X(u64) X(f32) X(f64)

FOR_NUMBERS(DEFINE_SELECT)
FOR_INTEGERS(DEFINE_EXTREMES, )
FOR_INTEGERS(DEFINE_INTEGER, )
DEFINE_BOUNDS(f32, )
DEFINE_BOUNDS(f64, )
DEFINE_SCALE(f32, u32, , 23, 127)
DEFINE_SCALE(f64, u64, , 52, 1023)
DEFINE_FLOAT(f32, u32, )
DEFINE_FLOAT(f64, u64, )
DEFINE_F16()

#define sqrt_f32 __builtin_sqrtf
#define sqrt_f64 __builtin_sqrt
#define mul_add_f32 __builtin_fmaf
#define mul_add_f64 __builtin_fma
#define mul_high_u32(a, b) ((u32)((u64)(a) * (b) >> 32))

INLINE u32 leading_zeros_u32(u32 x)
{
    return x ? __builtin_clz(x) : 32;
}

INLINE u32 trailing_zeros_u32(u32 x)
{
    return x ? __builtin_ctz(x) : 32;
}

#if defined __POPCNT__ || defined __aarch64__
#define popcount_u32 __builtin_popcount
#else
DEFINE_POPCOUNT()
#endif
DEFINE_REVERSE_BITS()

DEFINE_INVERSE_ROOT(, "vrsqrt14ss %1, %1, %0")

#if defined __AVX2__ || defined __aarch64__
#define round_f32 __builtin_rintf
#define round_f64 __builtin_rint
#define floor_f32 __builtin_floorf
#define floor_f64 __builtin_floor
#define ceil_f32 __builtin_ceilf
#define ceil_f64 __builtin_ceil
#define trunc_f32 __builtin_truncf
#define trunc_f64 __builtin_trunc
#else
DEFINE_ROUNDING(f32, , 0x1p23f)
DEFINE_ROUNDING(f64, , 0x1p52)
#endif

// ---- Atomics -----------------------------------------------------------------------------------
//
// Each gives the old value. One core runs a whole block, so shared memory takes the plain ones.

#define DEFINE_PLAIN(name, T, next)                         \
    INLINE T plain_##name##_##T(T *at, T value, T expected) \
    {                                                       \
        T old = *at;                                        \
        *at = next;                                         \
        return old;                                         \
    }
#define DEFINE_ATOMIC(name, T, next, builtin)                \
    DEFINE_PLAIN(name, T, next)                              \
    INLINE T atomic_##name##_##T(T *at, T value, T expected) \
    {                                                        \
        return builtin(at, value, __ATOMIC_ACQ_REL);         \
    }
#define DEFINE_RETRIED(name, T, BITS, next)                                                              \
    DEFINE_PLAIN(name, T, next)                                                                    \
    INLINE T atomic_##name##_##T(T *at, T value, T expected)                                       \
    {                                                                                              \
        for (BITS held = __atomic_load_n((BITS *)at, __ATOMIC_ACQUIRE);;) {                          \
            T old = BITCAST(T, held);                                                              \
            BITS wanted = BITCAST(BITS, next);                                                       \
            if (wanted == held || __atomic_compare_exchange_n((BITS *)at, &held, wanted, 1,         \
                                                              __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) \
                return old;                                                                        \
        }                                                                                          \
    }
#define ATOMIC_LOAD(at, value, order) __atomic_load_n(at, __ATOMIC_ACQUIRE)
#define DEFINE_ATOMICS(T)                                    \
    DEFINE_ATOMIC(add, T, old + value, __atomic_fetch_add)   \
    DEFINE_ATOMIC(sub, T, old - value, __atomic_fetch_sub)   \
    DEFINE_ATOMIC(and, T, (old & value), __atomic_fetch_and) \
    DEFINE_ATOMIC(or, T, old | value, __atomic_fetch_or)     \
    DEFINE_ATOMIC(xor, T, old ^ value, __atomic_fetch_xor)   \
    DEFINE_ATOMIC(exchange, T, value, __atomic_exchange_n)   \
    DEFINE_ATOMIC(load, T, old, ATOMIC_LOAD) \
    DEFINE_RETRIED(min, T, T, min_##T(old, value))              \
    DEFINE_RETRIED(max, T, T, max_##T(old, value))              \
    DEFINE_RETRIED(compare_exchange, T, T, old == expected ? value : old)

DEFINE_ATOMICS(i32)
DEFINE_ATOMICS(u32)
DEFINE_ATOMICS(i64)
DEFINE_ATOMICS(u64)
DEFINE_RETRIED(add, f32, u32, old + value)

// ---- Running a block ---------------------------------------------------------------------------

// What a gang gives, unless it is the number of the barrier at which it waits.
enum {
    GANG_ENDED = -1,
    GANG_FAULTED = -2
};

static __attribute__((cold, noinline)) void note_fault(const CpuCall *call, u32 site, i64 index,
                                                       u32 length, i32 x, i32 y, i32 z)
{
    u32 *record = call->fault;
    record[0] = site;
    record[1] = (u32)index;
    record[2] = (u32)(index >> 32);
    record[3] = length;
    record[4] = x;
    record[5] = y;
    record[6] = z;
}

// The kernel's own code. It starts from barrier `resume`, or with 0 from the top.
INLINE int run_gang(const CpuCall *call, i32 warp, char *frame, int resume);

static void run_block(const CpuCall *call)
{
    const int *size = call->block_dim;
    int warps = IS_FORALL ? 1 : (size[0] * size[1] * size[2] + LANES - 1) / LANES;
    char *frames = call->scratch + BLOCK_BYTES;
#if HAS_BARRIERS
    int places[CPU_MAX_THREADS / LANES];
    for (int first = 1, waiting = 1; waiting; first = 0) {
        waiting = 0;
        for (int warp = 0; warp < warps; warp++) {
            if (!first && places[warp] == GANG_ENDED)
                continue;
            places[warp] =
                run_gang(call, warp, frames + warp * FRAME_BYTES, first ? 0 : places[warp]);
            if (places[warp] == GANG_FAULTED)
                return;
            waiting |= places[warp] != GANG_ENDED;
        }
    }
#else
    for (int warp = 0; warp < warps && run_gang(call, warp, frames, 0) == GANG_ENDED; warp++)
        continue;
#endif
}
