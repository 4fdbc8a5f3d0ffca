// Follows vectors.h: loads and stores of vectors. They move bits, as unsigned integers `T`, which
// registers hold as `H`. A lane that is masked off touches nothing. `step` is the numbers from one
// element to the next.

// Makes the compiler read a local array from memory, which is cheaper than taking a vector apart.
#define SPILL(array) __asm__("" : "+m"(array))

// The lanes of `a` and then `b` that the constants name.
#ifdef __clang__
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, ...)                                               \
    ({                                                                   \
        __auto_type first = a;                                           \
        __builtin_shuffle(first, b, (__typeof__(first)){__VA_ARGS__});   \
    })
#endif

// ---- Lane by lane ------------------------------------------------------------------------------

#define DEFINE_BY_LANE(T, H)                                                         \
    INLINE H##v gather_by_lane_##T(const void *at, i32v index, i64 step, boolv mask) \
    {                                                                                \
        i32 places[LANES];                                                           \
        i32v some = splat_i32v(lane_i32v(index, first_lane(mask)));                  \
        *(i32v_unaligned *)places = select_i32v(mask, index, some);                  \
        H##v x;                                                                      \
        FOR_LANES (lane)                                                             \
            x[lane] = ((const T *)at)[places[lane] * step];                          \
        return x;                                                                    \
    }                                                                                \
    INLINE void scatter_##T(void *at, i32v index, i64 step, H##v x, boolv mask)      \
    {                                                                                \
        i32 places[LANES];                                                           \
        H numbers[LANES];                                                            \
        *(i32v_unaligned *)places = index;                                           \
        *(H##v_unaligned *)numbers = x;                                              \
        SPILL(numbers);                                                              \
        if (all(mask)) {                                                             \
            FOR_LANES (lane)                                                         \
                ((T *)at)[places[lane] * step] = numbers[lane];                      \
        } else {                                                                     \
            FOR_LANES_OF (lane, mask)                                                \
                ((T *)at)[places[lane] * step] = numbers[lane];                      \
        }                                                                            \
    }
DEFINE_BY_LANE(u8, u32)
DEFINE_BY_LANE(u16, u32)
DEFINE_BY_LANE(u32, u32)
DEFINE_BY_LANE(u64, u64)

// ---- Whole vectors -----------------------------------------------------------------------------

// Compilers convert well only to a neighbouring width, so bytes go by way of `Half`.
#define DEFINE_LOAD(T, Half, H)                                                  \
    INLINE H##v load_##T(const void *at)                                         \
    {                                                                            \
        return CONVERT(CONVERT(*(const T##v_unaligned *)at, Half##v), H##v);     \
    }
#define DEFINE_STORE(T, Half, H)                                       \
    INLINE void store_##T(void *at, H##v x)                            \
    {                                                                  \
        *(T##v_unaligned *)at = CONVERT(CONVERT(x, Half##v), T##v);    \
    }
#ifdef __AVX2__
#define DEFINE_NARROW_LOAD(T, letter)                                                         \
    INLINE u32v load_##T(const void *at)                                                      \
    {                                                                                         \
        u32v x;                                                                               \
        __asm__("vpmovzx" letter "d %1, %0" : "=v"(x) : "m"(*(const T##v_unaligned *)at));    \
        return x;                                                                             \
    }
#else
#define DEFINE_NARROW_LOAD(T, letter) DEFINE_LOAD(T, u16, u32)
#endif
#ifdef __AVX512F__
#define DEFINE_NARROW_STORE(T, letter)                                              \
    INLINE void store_##T(void *at, u32v x)                                         \
    {                                                                               \
        __asm__("vpmovd" letter " %1, %0" : "=m"(*(T##v_unaligned *)at) : "v"(x));  \
    }
#else
#define DEFINE_NARROW_STORE(T, letter) DEFINE_STORE(T, u16, u32)
#endif
DEFINE_NARROW_LOAD(u8, "b")
DEFINE_NARROW_LOAD(u16, "w")
DEFINE_LOAD(u32, u32, u32)
DEFINE_LOAD(u64, u64, u64)
DEFINE_NARROW_STORE(u8, "b")
DEFINE_NARROW_STORE(u16, "w")
DEFINE_STORE(u32, u32, u32)
DEFINE_STORE(u64, u64, u64)

// A store that goes past the caches need not read its line first. ARM finds that out by itself.
#ifdef __SSE2__
#ifdef __AVX2__
#define STREAM "vmovntps %1, %0"
#else
#define STREAM "movntps %1, %0"
#endif
#define DEFINE_STREAM(T)                                               \
    INLINE void stream_##T(void *at, T##v x, int streams)              \
    {                                                                  \
        if (streams && (u64)at % sizeof x == 0)                        \
            __asm__(STREAM : "=m"(*(T##v *)at) : "x"(x));              \
        else                                                           \
            store_##T(at, x);                                          \
    }
#define end_streams(streams) \
    if (streams)             \
    __asm__ volatile("sfence" ::: "memory")
#else
#define end_streams(streams)
#endif
#if defined __SSE2__ && NATIVE_32
DEFINE_STREAM(u32)
#else
#define stream_u32(at, x, streams) store_u32(at, x)
#endif
#if defined __SSE2__ && NATIVE_64
DEFINE_STREAM(u64)
#else
#define stream_u64(at, x, streams) store_u64(at, x)
#endif

// ---- Under a mask ------------------------------------------------------------------------------

// For the end of a row. A processor's own prefetching keeps up poorly with short, ragged rows.
INLINE void fetch_ahead(const void *at)
{
    __builtin_prefetch((const char *)at + 16 * CPU_ALIGNMENT);
    __builtin_prefetch((const char *)at + 17 * CPU_ALIGNMENT);
}

#define DEFINE_PORTABLE_MASKING(T, H)                                                    \
    INLINE H##v load_some_##T(const void *at, boolv mask)                                \
    {                                                                                    \
        return all(mask) ? load_##T(at) : gather_by_lane_##T(at, LANE_NUMBERS, 1, mask); \
    }                                                                                    \
    INLINE void store_some_##T(void *at, H##v x, boolv mask)                             \
    {                                                                                    \
        if (all(mask))                                                                   \
            store_##T(at, x);                                                            \
        else                                                                             \
            scatter_##T(at, LANE_NUMBERS, 1, x, mask);                                   \
    }
#define DEFINE_PORTABLE_ACCESS(T) \
    DEFINE_PORTABLE_MASKING(T, T) \
    INLINE T##v gather_##T(const void *at, i32v index, i64 step, boolv mask) \
    { \
        return gather_by_lane_##T(at, index, step, mask); \
    }
#define gather_u8 gather_by_lane_u8
#define gather_u16 gather_by_lane_u16

// What an instruction may read, which is all of an array.
#define ARRAY_AT(at) (*(const char(*)[1 << 30])(at))

#if defined __AVX512F__
#define DEFINE_MASKING(T, H, load, store)                                               \
    INLINE H##v load_some_##T(const void *at, boolv mask)                               \
    {                                                                                   \
        H##v x;                                                                         \
        __asm__ volatile(load " %1, %0%{%2%}%{z%}"                                      \
                         : "=v"(x)                                                      \
                         : "m"(*(const T##v_unaligned *)at), "Yk"((u16)bits_of(mask))); \
        return x;                                                                       \
    }                                                                                   \
    INLINE void store_some_##T(void *at, H##v x, boolv mask)                            \
    {                                                                                   \
        __asm__ volatile(store " %1, %0%{%2%}"                                          \
                         : "+m"(*(T##v_unaligned *)at)                                  \
                         : "v"(x), "Yk"((u16)bits_of(mask)));                           \
    }
#define DEFINE_NARROW_MASKING(T, letter) DEFINE_MASKING(T, u32, "vpmovzx" letter "d", "vpmovd" letter)
#define DEFINE_NATIVE_ACCESS(T, I, bits, letter)                                        \
    DEFINE_MASKING(T, T, "vmovdqu" bits, "vmovdqu" bits)                                \
    INLINE T##v gather_##T(const void *at, i32v index, i64 step, boolv mask)            \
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
    INLINE T##v load_some_##T(const void *at, boolv mask)                               \
    {                                                                                   \
        T##v x;                                                                         \
        __asm__ volatile("vpmaskmov" letter " %1, %2, %0"                               \
                         : "=x"(x)                                                      \
                         : "m"(*(const T##v_unaligned *)at), "x"(CONVERT(mask, I##v))); \
        return x;                                                                       \
    }                                                                                   \
    INLINE void store_some_##T(void *at, T##v x, boolv mask)                            \
    {                                                                                   \
        __asm__ volatile("vpmaskmov" letter " %1, %2, %0"                               \
                         : "+m"(*(T##v_unaligned *)at)                                  \
                         : "x"(x), "x"(CONVERT(mask, I##v)));                           \
    }                                                                                   \
    INLINE T##v gather_##T(const void *at, i32v index, i64 step, boolv mask)            \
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
#ifndef __AVX512F__
#define DEFINE_NARROW_MASKING(T, letter) DEFINE_PORTABLE_MASKING(T, u32)
#endif

DEFINE_NARROW_MASKING(u8, "b")
DEFINE_NARROW_MASKING(u16, "w")
DEFINE_NATIVE_ACCESS(u32, i32, "32", "d")
#if NATIVE_64
DEFINE_NATIVE_ACCESS(u64, i64, "64", "q")
#else
DEFINE_PORTABLE_ACCESS(u64)
#endif

// Whether the lanes hold consecutive numbers.
#define is_run(index) (!any(ne_i32v(index, splat_i32v((index)[0]) + LANE_NUMBERS)))
