// Follows scalars.h in a kernel with more than one lane: the types of vectors, and all that knows
// how a mask is held. A mask is a `boolv`, and takes C's bitwise operators.
#define DEFINE_VECTOR(T)                                            \
    typedef T T##v __attribute__((vector_size(LANES * sizeof(T)))); \
    typedef T##v T##v_unaligned __attribute__((aligned(1), may_alias));
DEFINE_VECTOR(i8)
DEFINE_VECTOR(u8)
DEFINE_VECTOR(i16)
DEFINE_VECTOR(u16)
FOR_NUMBERS(DEFINE_VECTOR)

#define CONVERT __builtin_convertvector
#define FOR_LANES(lane) _Pragma("GCC unroll 16") for (int lane = 0; lane < LANES; lane++)
#define LANE_NUMBERS ((i32v){LANE_LIST})
#define AS_MASKv(comparison) mask_of(CONVERT(comparison, i32v))

// Whether vectors of that width are one register, as an instruction of inline assembly needs.
#define NATIVE_32 (LANES * 4 >= 16)
#define NATIVE_64 (LANES * 8 <= VECTOR_BYTES)

// GCC widens a vector half by half, in four instructions.
#define DEFINE_PLAIN_WIDENING(To, From) \
    INLINE To##v To##_of_##From##v(From##v x) { return CONVERT(x, To##v); }
#if defined __AVX2__ && NATIVE_64 && !defined __clang__
#define DEFINE_WIDENING(To, From, text) \
    INLINE To##v To##_of_##From##v(From##v x) \
    { \
        To##v wide; \
        __asm__(text " %1, %0" : "=v"(wide) : "v"(x)); \
        return wide; \
    }
#else
#define DEFINE_WIDENING(To, From, text) DEFINE_PLAIN_WIDENING(To, From)
#endif
DEFINE_WIDENING(i64, i32, "vpmovsxdq")
DEFINE_WIDENING(u64, i32, "vpmovsxdq")
DEFINE_WIDENING(f64, i32, "vcvtdq2pd")
DEFINE_WIDENING(i64, u32, "vpmovzxdq")
DEFINE_WIDENING(u64, u32, "vpmovzxdq")
DEFINE_WIDENING(f64, f32, "vcvtps2pd")
DEFINE_PLAIN_WIDENING(f64, u32)
DEFINE_PLAIN_WIDENING(i64, f32)
DEFINE_PLAIN_WIDENING(u64, f32)
#define i32_of_i32v(x) (x)

// `I` is the signed integer of the same width.
#define DEFINE_BLEND(T, I)                                     \
    DEFINE_COMPARISONS(T, v)                                   \
    INLINE T##v select_##T##v(boolv condition, T##v a, T##v b) \
    {                                                          \
        I##v mask = I##_of_i32v(numbers_of(condition));      \
        return (T##v)(((I##v)a & mask) | ((I##v)b & ~mask));   \
    }

#if defined __AVX512F__ && !defined __clang__

// ---- In a mask register, which Clang finds by itself -------------------------------------------

// `X86` gives the name of a builtin for vectors of 32-bit numbers.
#if LANES == 16
typedef u16 boolv;
#define X86(stem, end) __builtin_ia32_##stem##512##end
#define COMPARE_f32(a, b, test) X86(cmpps, _mask)(a, b, test, -1, 4)
#else
typedef u8 boolv;
#define X86(stem, end) __builtin_ia32_##stem##256##end
#define COMPARE_f32(a, b, test) X86(cmpps, _mask)(a, b, test, -1)
#endif

#define ALL_LANES ((boolv)-1)
#define splat_boolv(x) ((boolv)(x))
#define bits_of(mask) ((u32)(boolv)(mask))
#define mask_of X86(cvtd2mask, )
#define numbers_of X86(cvtmask2d, )

#define COMPARE_i32(a, b, test) X86(cmpd, _mask)(a, b, test, -1)
#define COMPARE_u32(a, b, test) X86(ucmpd, _mask)((i32v)a, (i32v)b, test, -1)
#define COMPARE_i64(a, b, test) __builtin_ia32_cmpq512_mask(a, b, test, -1)
#define COMPARE_u64(a, b, test) __builtin_ia32_ucmpq512_mask((i64v)a, (i64v)b, test, -1)
#define COMPARE_f64(a, b, test) __builtin_ia32_cmppd512_mask(a, b, test, -1, 4)
#define DEFINE_NATIVE_BLEND(T, As, blend)                                   \
    INLINE boolv eq_##T##v(T##v a, T##v b) { return COMPARE_##T(a, b, 0); } \
    INLINE boolv lt_##T##v(T##v a, T##v b) { return COMPARE_##T(a, b, 1); } \
    INLINE boolv le_##T##v(T##v a, T##v b) { return COMPARE_##T(a, b, 2); } \
    INLINE boolv ne_##T##v(T##v a, T##v b) { return COMPARE_##T(a, b, 4); } \
    INLINE T##v select_##T##v(boolv condition, T##v a, T##v b)              \
    {                                                                       \
        return (T##v)blend((As)b, (As)a, condition);                        \
    }
DEFINE_NATIVE_BLEND(i32, i32v, X86(blendmd_, _mask))
DEFINE_NATIVE_BLEND(u32, i32v, X86(blendmd_, _mask))
DEFINE_NATIVE_BLEND(f32, f32v, X86(blendmps_, _mask))

#else

// ---- In a vector, with all the bits of a lane set or none --------------------------------------

typedef i32v boolv;

#define ALL_LANES (~(i32v){0})
#define splat_boolv(x) ((x) - (i32v){0})
#define mask_of(numbers) (numbers)
#define numbers_of(mask) (mask)

// A bit for each lane.
INLINE u32 bits_of(boolv mask)
{
#if defined __AVX512F__ && LANES == 16
    return (u16)__builtin_ia32_cvtd2mask512(mask);
#elif defined __AVX2__ && LANES == 8
    return __builtin_ia32_movmskps256((f32v)mask);
#elif defined __SSE2__ && LANES == 4
    return __builtin_ia32_movmskps((f32v)mask);
#elif defined __aarch64__ && LANES == 4
    i32v bits;
    __asm__("addv %s0, %1.4s" : "=w"(bits) : "w"(mask & (i32v){1, 2, 4, 8}));
    return bits[0];
#else
    u32 bits = 0;
    FOR_LANES (lane)
        bits |= mask[lane] & 1 << lane;
    return bits;
#endif
}

DEFINE_BLEND(i32, i32)
DEFINE_BLEND(u32, i32)
DEFINE_BLEND(f32, i32)

#endif

// ---- Either way --------------------------------------------------------------------------------

#if defined DEFINE_NATIVE_BLEND && NATIVE_64
DEFINE_NATIVE_BLEND(i64, i64v, __builtin_ia32_blendmq_512_mask)
DEFINE_NATIVE_BLEND(u64, i64v, __builtin_ia32_blendmq_512_mask)
DEFINE_NATIVE_BLEND(f64, f64v, __builtin_ia32_blendmpd_512_mask)
#else
DEFINE_BLEND(i64, i64)
DEFINE_BLEND(u64, i64)
DEFINE_BLEND(f64, i64)
#endif

INLINE boolv select_boolv(boolv condition, boolv a, boolv b)
{
    return (a & condition) | (b & ~condition);
}

#define any(mask) (bits_of(mask) != 0)
#define all(mask) (bits_of(mask) == (1u << LANES) - 1)
#define first_lane(mask) __builtin_ctz(bits_of(mask))
#define last_lane(mask) (31 - __builtin_clz(bits_of(mask)))
#define lane_boolv(mask, lane) (-(i32)(bits_of(mask) >> (lane) & 1))
#define FOR_LANES_OF(lane, mask) \
    for (u32 rest = bits_of(mask), lane; rest && (lane = __builtin_ctz(rest), 1); rest &= rest - 1)
