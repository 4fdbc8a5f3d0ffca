// Follows prelude.h in a kernel with more than one lane: its operations again for vectors of LANES
// numbers, and those on masks and memory. A mask is a vector of bools.
//
// Everything has a form in plain vector extensions. Where compilers make poor code of that, there
// is one instruction of inline assembly, which GCC and Clang spell alike at every width. It serves
// the vectors that are a whole register: those of 32-bit numbers if NATIVE_32, and so on.
#define NATIVE_32 (LANES * 4 >= 16)
#define NATIVE_64 (LANES * 8 <= VECTOR_BYTES)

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
#define ALL_LANES (~(i32v){0})

// ---- Masks -------------------------------------------------------------------------------------

// A bit for each lane.
INLINE u32 bits_of(i32v mask)
{
#if defined __AVX512F__ && LANES == 16
    return (u16)__builtin_ia32_cvtd2mask512(mask);
#elif defined __AVX2__ && LANES == 8
    return __builtin_ia32_movmskps256((f32v)mask);
#elif defined __SSE2__ && LANES == 4
    return __builtin_ia32_movmskps((f32v)mask);
#else
    u32 bits = 0;
    FOR_LANES(lane)
    bits |= mask[lane] & 1 << lane;
    return bits;
#endif
}

#define any(mask) (bits_of(mask) != 0)
#define all(mask) (bits_of(mask) == (1u << LANES) - 1)
#define first_lane(mask) __builtin_ctz(bits_of(mask))
#define last_lane(mask) (31 - __builtin_clz(bits_of(mask)))
#define FOR_LANES_OF(lane, mask) \
    for (u32 rest = bits_of(mask), lane; rest && (lane = __builtin_ctz(rest), 1); rest &= rest - 1)

// ---- Arithmetic --------------------------------------------------------------------------------

// Gives `x[from[lane]]` in each lane. `I` is the signed integer of the same width.
#ifdef __clang__
#define PERMUTE(I, x, from)          \
    ({                               \
        __typeof__(x) moved;         \
        FOR_LANES(lane)              \
        moved[lane] = x[from[lane]]; \
        moved;                       \
    })
#else
#define PERMUTE(I, x, from) __builtin_shuffle(x, CONVERT(from, I##v))
#endif

#define DEFINE_LANES(T, I)                                    \
    INLINE T##v splat_##T##v(T x)                             \
    {                                                         \
        return x - (T##v){0};                                 \
    }                                                         \
    INLINE T##v select_##T##v(i32v condition, T##v a, T##v b) \
    {                                                         \
        I##v mask = CONVERT(condition, I##v);                 \
        return (T##v)(((I##v)a & mask) | ((I##v)b & ~mask));  \
    }                                                         \
    /* The copy keeps the caller's vector out of memory. */   \
    INLINE T lane_##T##v(T##v x, int lane)                    \
    {                                                         \
        T numbers[LANES];                                     \
        *(T##v_unaligned *)numbers = x;                       \
        return numbers[lane];                                 \
    }                                                         \
    INLINE T##v permute_##T##v(T##v x, i32v from)             \
    {                                                         \
        return PERMUTE(I, x, from);                           \
    }

DEFINE_LANES(i32, i32)
DEFINE_LANES(u32, i32)
DEFINE_LANES(f32, i32)
DEFINE_LANES(i64, i64)
DEFINE_LANES(u64, i64)
DEFINE_LANES(f64, i64)
FOR_INTEGERS(DEFINE_INTEGER, v)
DEFINE_FLOAT(f32, u32, v)
DEFINE_FLOAT(f64, u64, v)
DEFINE_F16(v)

// No processor divides vectors of integers, and an f64 is exact for those of 32 bits.
#define DEFINE_QUOTIENT(T)                                         \
    INLINE T##v quotient_##T##v(T##v a, T##v b)                    \
    {                                                              \
        return CONVERT(CONVERT(a, f64v) / CONVERT(b, f64v), T##v); \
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
#define DEFINE_ROOT_BY_LANE(T)       \
    INLINE T##v sqrt_##T##v(T##v x)  \
    {                                \
        FOR_LANES(lane)              \
        x[lane] = sqrt_##T(x[lane]); \
        return x;                    \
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
    DEFINE_INSTRUCTION(ceil, T, "v", ROUND x86 " $10, %1, %0")
#elif defined __SSE2__
#define DEFINE_NATIVE_MATH(T, whole, x86, arm) \
    DEFINE_INSTRUCTION(sqrt, T, "x", "sqrt" x86 " %1, %0") DEFINE_ROUNDING(T, v, whole)
#elif defined __aarch64__
#define DEFINE_NATIVE_MATH(T, whole, x86, arm)                    \
    DEFINE_INSTRUCTION(sqrt, T, "w", "fsqrt %0" arm ", %1" arm)   \
    DEFINE_INSTRUCTION(round, T, "w", "frintn %0" arm ", %1" arm) \
    DEFINE_INSTRUCTION(floor, T, "w", "frintm %0" arm ", %1" arm) \
    DEFINE_INSTRUCTION(ceil, T, "w", "frintp %0" arm ", %1" arm)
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
#define FUSE_BY_LANE(T)                               \
    FOR_LANES(lane)                                   \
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

INLINE u32v mul_high_u32v(u32v a, u32v b)
{
#ifdef __AVX2__
    typedef u64 Pairs __attribute__((vector_size(sizeof a)));
    Pairs even, odd;
    __asm__("vpmuludq %2, %1, %0" : "=v"(even) : "v"(a), "v"(b));
    __asm__("vpmuludq %2, %1, %0" : "=v"(odd) : "v"((Pairs)a >> 32), "v"((Pairs)b >> 32));
    return (u32v)(even >> 32 | (odd & 0xffffffff00000000));
#else
    return CONVERT(CONVERT(a, u64v) * CONVERT(b, u64v) >> 32, u32v);
#endif
}

// ---- Warps -------------------------------------------------------------------------------------

#define DEFINE_FOLD(name, T, identity, step)                                       \
    INLINE T warp_##name##_##T##v(T##v x, i32v mask)                               \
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
    INLINE T##v warp_shuffle_##T##v(T##v x, i32v from, i32v mask)               \
    {                                                                           \
        i32v inside = from & (LANES - 1);                                       \
        i32v is_present = (inside == from) & permute_i32v(mask, inside);        \
        return select_##T##v(is_present, permute_##T##v(x, inside), x);         \
    }
FOR_NUMBERS(DEFINE_WARP)

// ---- Memory ------------------------------------------------------------------------------------
//
// It moves bits, as unsigned integers. A lane that is masked off touches nothing. `step` is the
// numbers from one element to the next.

#define DEFINE_ACCESS(T)                                                                  \
    INLINE T##v load_##T(const void *at)                                                  \
    {                                                                                     \
        return *(const T##v_unaligned *)at;                                               \
    }                                                                                     \
    INLINE void store_##T(void *at, T##v x)                                               \
    {                                                                                     \
        *(T##v_unaligned *)at = x;                                                        \
    }                                                                                     \
    INLINE T##v gather_by_lane_##T(const void *at, i32v index, i64 step, i32v mask)       \
    {                                                                                     \
        T##v x;                                                                           \
        index = select_i32v(mask, index, splat_i32v(lane_i32v(index, first_lane(mask)))); \
        FOR_LANES(lane)                                                                   \
        x[lane] = ((const T *)at)[index[lane] * step];                                    \
        return x;                                                                         \
    }                                                                                     \
    INLINE void scatter_##T(void *at, i32v index, i64 step, T##v x, i32v mask)            \
    {                                                                                     \
        if (all(mask)) {                                                                  \
            FOR_LANES(lane)                                                               \
            ((T *)at)[index[lane] * step] = x[lane];                                      \
            return;                                                                       \
        }                                                                                 \
        i32 places[LANES];                                                                \
        T numbers[LANES];                                                                 \
        *(i32v_unaligned *)places = index;                                                \
        store_##T(numbers, x);                                                            \
        FOR_LANES_OF(lane, mask)                                                          \
        ((T *)at)[places[lane] * step] = numbers[lane];                                   \
    }
DEFINE_ACCESS(u8)
DEFINE_ACCESS(u16)
DEFINE_ACCESS(u32)
DEFINE_ACCESS(u64)

#define DEFINE_PORTABLE_ACCESS(T)                                                        \
    INLINE T##v load_some_##T(const void *at, i32v mask)                                 \
    {                                                                                    \
        return all(mask) ? load_##T(at) : gather_by_lane_##T(at, LANE_NUMBERS, 1, mask); \
    }                                                                                    \
    INLINE void store_some_##T(void *at, T##v x, i32v mask)                              \
    {                                                                                    \
        if (all(mask))                                                                   \
            store_##T(at, x);                                                            \
        else                                                                             \
            scatter_##T(at, LANE_NUMBERS, 1, x, mask);                                   \
    }                                                                                    \
    INLINE T##v gather_##T(const void *at, i32v index, i64 step, i32v mask)              \
    {                                                                                    \
        return gather_by_lane_##T(at, index, step, mask);                                \
    }

// What an instruction may read, which is all of an array.
#define ARRAY_AT(at) (*(const char(*)[1 << 30])(at))

#if defined __AVX512F__
#define DEFINE_NATIVE_ACCESS(T, I, bits, letter)                                        \
    INLINE T##v load_some_##T(const void *at, i32v mask)                                \
    {                                                                                   \
        T##v x;                                                                         \
        __asm__ volatile("vmovdqu" bits " %1, %0%{%2%}%{z%}"                            \
                         : "=v"(x)                                                      \
                         : "m"(*(const T##v_unaligned *)at), "Yk"((u16)bits_of(mask))); \
        return x;                                                                       \
    }                                                                                   \
    INLINE void store_some_##T(void *at, T##v x, i32v mask)                             \
    {                                                                                   \
        __asm__ volatile("vmovdqu" bits " %1, %0%{%2%}"                                 \
                         : "+m"(*(T##v_unaligned *)at)                                  \
                         : "v"(x), "Yk"((u16)bits_of(mask)));                           \
    }                                                                                   \
    INLINE T##v gather_##T(const void *at, i32v index, i64 step, i32v mask)             \
    {                                                                                   \
        if (step != 1)                                                                  \
            return gather_by_lane_##T(at, index, step, mask);                           \
        T##v x = {0};                                                                   \
        u16 wanted = bits_of(mask);                                                     \
        __asm__ volatile("vpgatherd" letter " (%2,%3,%c4), %0%{%1%}"                    \
                         : "+&v"(x), "+Yk"(wanted)                                      \
                         : "r"(at), "v"(index), "i"(sizeof(T)), "m"(ARRAY_AT(at)));     \
        return x;                                                                       \
    }
#elif defined __AVX2__
#define DEFINE_NATIVE_ACCESS(T, I, bits, letter)                                        \
    INLINE T##v load_some_##T(const void *at, i32v mask)                                \
    {                                                                                   \
        T##v x;                                                                         \
        __asm__ volatile("vpmaskmov" letter " %1, %2, %0"                               \
                         : "=x"(x)                                                      \
                         : "m"(*(const T##v_unaligned *)at), "x"(CONVERT(mask, I##v))); \
        return x;                                                                       \
    }                                                                                   \
    INLINE void store_some_##T(void *at, T##v x, i32v mask)                             \
    {                                                                                   \
        __asm__ volatile("vpmaskmov" letter " %1, %2, %0"                               \
                         : "+m"(*(T##v_unaligned *)at)                                  \
                         : "x"(x), "x"(CONVERT(mask, I##v)));                           \
    }                                                                                   \
    INLINE T##v gather_##T(const void *at, i32v index, i64 step, i32v mask)             \
    {                                                                                   \
        if (step != 1)                                                                  \
            return gather_by_lane_##T(at, index, step, mask);                           \
        T##v x = {0};                                                                   \
        I##v wanted = CONVERT(mask, I##v);                                              \
        __asm__ volatile("vpgatherd" letter " %1, (%2,%3,%c4), %0"                      \
                         : "+&x"(x), "+&x"(wanted)                                      \
                         : "r"(at), "x"(index), "i"(sizeof(T)), "m"(ARRAY_AT(at)));     \
        return x;                                                                       \
    }
#else
#define DEFINE_NATIVE_ACCESS(T, I, bits, letter) DEFINE_PORTABLE_ACCESS(T)
#endif

DEFINE_PORTABLE_ACCESS(u8)
DEFINE_PORTABLE_ACCESS(u16)
DEFINE_NATIVE_ACCESS(u32, i32, "32", "d")
#if NATIVE_64
DEFINE_NATIVE_ACCESS(u64, i64, "64", "q")
#else
DEFINE_PORTABLE_ACCESS(u64)
#endif

// Whether the lanes hold consecutive numbers.
#define is_run(index) (!any((index) != splat_i32v((index)[0]) + LANE_NUMBERS))
