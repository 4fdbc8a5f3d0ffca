// Follows masks.h: the operations of scalars.h again for vectors of LANES numbers, and warps.
//
// Everything has a form in plain vector extensions. Where compilers make poor code of that, there
// is one instruction of inline assembly, which GCC and Clang spell alike at every width.

// ---- Arithmetic --------------------------------------------------------------------------------

// Gives `x[from[lane]]` in each lane. `I` is the signed integer of the same width.
#ifdef __clang__
#define PERMUTE(I, x, from)              \
    ({                                   \
        __typeof__(x) moved;             \
        FOR_LANES (lane)                 \
            moved[lane] = x[from[lane]]; \
        moved;                           \
    })
#else
#define PERMUTE(I, x, from) __builtin_shuffle(x, CONVERT(from, I##v))
#endif

#define DEFINE_LANES(T, I)                                  \
    INLINE T##v splat_##T##v(T x)                           \
    {                                                       \
        return x - (T##v){0};                               \
    }                                                       \
    /* The copy keeps the caller's vector out of memory. */ \
    INLINE T lane_##T##v(T##v x, int lane)                  \
    {                                                       \
        T numbers[LANES];                                   \
        *(T##v_unaligned *)numbers = x;                     \
        return numbers[lane];                               \
    }                                                       \
    INLINE T##v permute_##T##v(T##v x, i32v from)           \
    {                                                       \
        return PERMUTE(I, x, from);                         \
    }

DEFINE_LANES(i32, i32)
DEFINE_LANES(u32, i32)
DEFINE_LANES(f32, i32)
DEFINE_LANES(i64, i64)
DEFINE_LANES(u64, i64)
DEFINE_LANES(f64, i64)

// An instruction of x86 with two operands.
#ifdef __AVX2__
#define BINARY(text, a, b) "v" text " %2, %1, %0" : "=v"(result) : "v"(a), "v"(b)
#else
#define BINARY(text, a, b) text " %2, %0" : "=x"(result) : "0"(a), "x"(b)
#endif
#define DEFINE_BINARY(name, T, text, first, second) \
    INLINE T##v name##_##T##v(T##v a, T##v b) \
    { \
        T##v result; \
        __asm__(BINARY(text, first, second)); \
        return result; \
    }

#if defined __AVX2__ && !defined __clang__
DEFINE_BINARY(min, i32, "pminsd", a, b)
DEFINE_BINARY(max, i32, "pmaxsd", a, b)
DEFINE_BINARY(min, u32, "pminud", a, b)
DEFINE_BINARY(max, u32, "pmaxud", a, b)
#else
DEFINE_EXTREMES(i32, v)
DEFINE_EXTREMES(u32, v)
#endif
DEFINE_EXTREMES(i64, v)
DEFINE_EXTREMES(u64, v)
FOR_INTEGERS(DEFINE_INTEGER, v)

// These give their second operand if the two are equal or unordered.
#define DEFINE_X86_BOUNDS(T, x86) \
    DEFINE_BINARY(at_most, T, "min" x86, b, a) DEFINE_BINARY(at_least, T, "max" x86, b, a)
#if defined __SSE2__ && NATIVE_32
DEFINE_X86_BOUNDS(f32, "ps")
#else
DEFINE_BOUNDS(f32, v)
#endif
#if defined __SSE2__ && NATIVE_64
DEFINE_X86_BOUNDS(f64, "pd")
#else
DEFINE_BOUNDS(f64, v)
#endif

#ifdef __AVX512F__
DEFINE_BINARY(scale, f32, "scalefps", a, b)
#else
DEFINE_SCALE(f32, u32, v, 23, 127)
#endif
#if defined __AVX512F__ && NATIVE_64
DEFINE_BINARY(scale, f64, "scalefpd", a, b)
#else
DEFINE_SCALE(f64, u64, v, 52, 1023)
#endif

DEFINE_FLOAT(f32, u32, v)
DEFINE_FLOAT(f64, u64, v)
DEFINE_F16(v)

// No processor divides vectors of integers, and an f64 is exact for those of 32 bits.
#define DEFINE_QUOTIENT(T)                                         \
    INLINE T##v quotient_##T##v(T##v a, T##v b)                    \
    {                                                              \
        return CONVERT(f64_of_##T##v(a) / f64_of_##T##v(b), T##v); \
    }
DEFINE_QUOTIENT(i32)
DEFINE_QUOTIENT(u32)

#define DEFINE_INSTRUCTION(name, T, kind, text)     \
    INLINE T##v name##_##T##v(T##v x)               \
    {                                               \
        T##v result;                                \
        __asm__(text : "=" kind(result) : kind(x)); \
        return result;                              \
    }
#define DEFINE_ROOT_BY_LANE(T)           \
    INLINE T##v sqrt_##T##v(T##v x)      \
    {                                    \
        FOR_LANES (lane)                 \
            x[lane] = sqrt_##T(x[lane]); \
        return x;                        \
    }
#define DEFINE_PORTABLE_MATH(T, whole) DEFINE_ROOT_BY_LANE(T) DEFINE_ROUNDING(T, v, whole)

#ifdef __AVX512F__
#define ROUND "vrndscale"
#else
#define ROUND "vround"
#endif
#if defined __AVX2__
#define DEFINE_NATIVE_MATH(T, whole, x86, arm)                 \
    DEFINE_INSTRUCTION(sqrt, T, "v", "vsqrt" x86 " %1, %0")    \
    DEFINE_INSTRUCTION(round, T, "v", ROUND x86 " $8, %1, %0") \
    DEFINE_INSTRUCTION(floor, T, "v", ROUND x86 " $9, %1, %0") \
    DEFINE_INSTRUCTION(ceil, T, "v", ROUND x86 " $10, %1, %0") \
    DEFINE_INSTRUCTION(trunc, T, "v", ROUND x86 " $11, %1, %0")
#elif defined __SSE2__
#define DEFINE_NATIVE_MATH(T, whole, x86, arm) \
    DEFINE_INSTRUCTION(sqrt, T, "x", "sqrt" x86 " %1, %0") DEFINE_ROUNDING(T, v, whole)
#elif defined __aarch64__
#define DEFINE_NATIVE_MATH(T, whole, x86, arm)                    \
    DEFINE_INSTRUCTION(sqrt, T, "w", "fsqrt %0" arm ", %1" arm)   \
    DEFINE_INSTRUCTION(round, T, "w", "frintn %0" arm ", %1" arm) \
    DEFINE_INSTRUCTION(floor, T, "w", "frintm %0" arm ", %1" arm) \
    DEFINE_INSTRUCTION(ceil, T, "w", "frintp %0" arm ", %1" arm) \
    DEFINE_INSTRUCTION(trunc, T, "w", "frintz %0" arm ", %1" arm)
#else
#define DEFINE_NATIVE_MATH(T, whole, x86, arm) DEFINE_PORTABLE_MATH(T, whole)
#endif

#if NATIVE_32
DEFINE_NATIVE_MATH(f32, 0x1p23f, "ps", ".4s")
#else
DEFINE_PORTABLE_MATH(f32, 0x1p23f)
#endif
#if NATIVE_64
DEFINE_NATIVE_MATH(f64, 0x1p52, "pd", ".2d")
#else
DEFINE_PORTABLE_MATH(f64, 0x1p52)
#endif

// Only a processor that fuses is given a mul_add. Assembly would hide from the compiler that it can
// fold a negation or a broadcast into the instruction.
#define FUSE_BY_LANE(T)                                   \
    FOR_LANES (lane)                                      \
        c[lane] = mul_add_##T(a[lane], b[lane], c[lane]); \
    return c

INLINE f32v mul_add_f32v(f32v a, f32v b, f32v c)
{
#if defined __clang__
#pragma clang fp contract(on)
    return a * b + c;
#elif defined __AVX512F__ && LANES == 16
    return __builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4);
#elif defined __FMA__ && LANES == 8
    return __builtin_ia32_vfmaddps256(a, b, c);
#elif defined __FMA__ && LANES == 4
    return __builtin_ia32_vfmaddps(a, b, c);
#elif defined __aarch64__ && LANES == 4
    return __builtin_aarch64_fmav4sf(a, b, c);
#else
    FUSE_BY_LANE(f32);
#endif
}

INLINE f64v mul_add_f64v(f64v a, f64v b, f64v c)
{
#if defined __clang__
#pragma clang fp contract(on)
    return a * b + c;
#elif defined __AVX512F__ && LANES == 8
    return __builtin_ia32_vfmaddpd512_mask(a, b, c, -1, 4);
#elif defined __FMA__ && LANES == 4
    return __builtin_ia32_vfmaddpd256(a, b, c);
#elif defined __aarch64__ && LANES == 2
    return __builtin_aarch64_fmav2df(a, b, c);
#else
    FUSE_BY_LANE(f64);
#endif
}

DEFINE_INVERSE_ROOT(v, "vrsqrt14ps %1, %0")

#if defined __SSE2__ && NATIVE_32
// The 64-bit products of the even lanes.
DEFINE_BINARY(even_products, u32, "pmuludq", a, b)
#endif

INLINE u32v mul_high_u32v(u32v a, u32v b)
{
#if defined __SSE2__ && NATIVE_32
    typedef u64 Pairs __attribute__((vector_size(sizeof a)));
    u32v even = even_products_u32v(a, b);
    u32v odd = even_products_u32v((u32v)((Pairs)a >> 32), (u32v)((Pairs)b >> 32));
#ifdef __AVX512F__
    __asm__("vpshufd $0xf5, %1, %0%{%2%}" : "+v"(odd) : "v"(even), "Yk"((u16)0x5555));
    return odd;
#else
    return (u32v)((Pairs)even >> 32 | ((Pairs)odd & 0xffffffff00000000));
#endif
#elif defined __aarch64__ && NATIVE_32
    u32v low, high;
    __asm__("umull %0.2d, %2.2s, %3.2s; umull2 %1.2d, %2.4s, %3.4s; uzp2 %1.4s, %0.4s, %1.4s"
            : "=&w"(low), "=w"(high)
            : "w"(a), "w"(b));
    return high;
#else
    return CONVERT(CONVERT(a, u64v) * CONVERT(b, u64v) >> 32, u32v);
#endif
}

// ---- Bits --------------------------------------------------------------------------------------

#if defined __aarch64__ && NATIVE_32
DEFINE_INSTRUCTION(popcount, u32, "w", "cnt %0.16b, %1.16b; uaddlp %0.8h, %0.16b; uaddlp %0.4s, %0.8h")
DEFINE_INSTRUCTION(reverse_bits, u32, "w", "rbit %0.16b, %1.16b; rev32 %0.16b, %0.16b")
DEFINE_INSTRUCTION(leading_zeros, u32, "w", "clz %0.4s, %1.4s")
#else
DEFINE_POPCOUNT(v)
DEFINE_REVERSE_BITS(v)

// The exponent of a float gives the highest one. With a zero after it, rounding cannot move that.
INLINE u32v leading_zeros_u32v(u32v x)
{
    u32v exponent = BITCAST(u32v, CONVERT((i32v)(x & ~(x >> 1)), f32v)) >> 23;
    return min_u32v(158 - exponent, splat_u32v(32)) & ~(u32v)((i32v)x >> 31);
}
#endif

INLINE u32v trailing_zeros_u32v(u32v x)
{
    return 32 - leading_zeros_u32v(~x & (x - 1));
}

// ---- Warps -------------------------------------------------------------------------------------

#define DEFINE_FOLD(name, T, identity, step)                                       \
    INLINE T warp_##name##_##T##v(T##v x, boolv mask)                              \
    {                                                                              \
        x = select_##T##v(mask, x, splat_##T##v(identity));                        \
        _Pragma("GCC unroll 4") for (int apart = LANES / 2; apart > 0; apart /= 2) \
        {                                                                          \
            T##v other = permute_##T##v(x, LANE_NUMBERS ^ apart);                  \
            x = step;                                                              \
        }                                                                          \
        return x[0];                                                               \
    }
#define DEFINE_WARP(T)                                                          \
    DEFINE_FOLD(sum, T, -(T)0, x + other)                                       \
    DEFINE_FOLD(min, T, lane_##T##v(x, first_lane(mask)), min_##T##v(x, other)) \
    DEFINE_FOLD(max, T, lane_##T##v(x, first_lane(mask)), max_##T##v(x, other)) \
    INLINE T##v warp_shuffle_##T##v(T##v x, i32v from, boolv mask)              \
    {                                                                           \
        i32v inside = from & (LANES - 1);                                       \
        i32v is_active = permute_i32v(numbers_of(mask), inside);                \
        boolv is_present = eq_i32v(inside, from) & mask_of(is_active);          \
        return select_##T##v(is_present, permute_##T##v(x, inside), x);         \
    }
FOR_NUMBERS(DEFINE_WARP)
