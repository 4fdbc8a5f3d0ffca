// Follows vectors.h: loads and stores of vectors. They move bits, as unsigned integers. A lane that
// is masked off touches nothing. `step` is the numbers from one element to the next.

// Makes the compiler read a local array from memory, which is cheaper than taking a vector apart.
#define SPILL(array) __asm__("" : "+m"(array))

#define DEFINE_ACCESS(T)                                                             \
    INLINE T##v load_##T(const void *at)                                             \
    {                                                                                \
        return *(const T##v_unaligned *)at;                                          \
    }                                                                                \
    INLINE void store_##T(void *at, T##v x)                                          \
    {                                                                                \
        *(T##v_unaligned *)at = x;                                                   \
    }                                                                                \
    INLINE T##v gather_by_lane_##T(const void *at, i32v index, i64 step, boolv mask) \
    {                                                                                \
        i32 places[LANES];                                                           \
        i32v some = splat_i32v(lane_i32v(index, first_lane(mask)));                  \
        *(i32v_unaligned *)places = select_i32v(mask, index, some);                  \
        T##v x;                                                                      \
        FOR_LANES (lane)                                                             \
            x[lane] = ((const T *)at)[places[lane] * step];                          \
        return x;                                                                    \
    }                                                                                \
    INLINE void scatter_##T(void *at, i32v index, i64 step, T##v x, boolv mask)      \
    {                                                                                \
        i32 places[LANES];                                                           \
        T numbers[LANES];                                                            \
        *(i32v_unaligned *)places = index;                                           \
        store_##T(numbers, x);                                                       \
        SPILL(numbers);                                                              \
        if (all(mask)) {                                                             \
            FOR_LANES (lane)                                                         \
                ((T *)at)[places[lane] * step] = numbers[lane];                      \
        } else {                                                                     \
            FOR_LANES_OF (lane, mask)                                                \
                ((T *)at)[places[lane] * step] = numbers[lane];                      \
        }                                                                            \
    }
DEFINE_ACCESS(u8)
DEFINE_ACCESS(u16)
DEFINE_ACCESS(u32)
DEFINE_ACCESS(u64)

#define DEFINE_PORTABLE_ACCESS(T)                                                        \
    INLINE T##v load_some_##T(const void *at, boolv mask)                                \
    {                                                                                    \
        return all(mask) ? load_##T(at) : gather_by_lane_##T(at, LANE_NUMBERS, 1, mask); \
    }                                                                                    \
    INLINE void store_some_##T(void *at, T##v x, boolv mask)                             \
    {                                                                                    \
        if (all(mask))                                                                   \
            store_##T(at, x);                                                            \
        else                                                                             \
            scatter_##T(at, LANE_NUMBERS, 1, x, mask);                                   \
    }                                                                                    \
    INLINE T##v gather_##T(const void *at, i32v index, i64 step, boolv mask)             \
    {                                                                                    \
        return gather_by_lane_##T(at, index, step, mask);                                \
    }

// What an instruction may read, which is all of an array.
#define ARRAY_AT(at) (*(const char(*)[1 << 30])(at))

#if defined __AVX512F__
#define DEFINE_NATIVE_ACCESS(T, I, bits, letter)                                        \
    INLINE T##v load_some_##T(const void *at, boolv mask)                               \
    {                                                                                   \
        T##v x;                                                                         \
        __asm__ volatile("vmovdqu" bits " %1, %0%{%2%}%{z%}"                            \
                         : "=v"(x)                                                      \
                         : "m"(*(const T##v_unaligned *)at), "Yk"((u16)bits_of(mask))); \
        return x;                                                                       \
    }                                                                                   \
    INLINE void store_some_##T(void *at, T##v x, boolv mask)                            \
    {                                                                                   \
        __asm__ volatile("vmovdqu" bits " %1, %0%{%2%}"                                 \
                         : "+m"(*(T##v_unaligned *)at)                                  \
                         : "v"(x), "Yk"((u16)bits_of(mask)));                           \
    }                                                                                   \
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

DEFINE_PORTABLE_ACCESS(u8)
DEFINE_PORTABLE_ACCESS(u16)
DEFINE_NATIVE_ACCESS(u32, i32, "32", "d")
#if NATIVE_64
DEFINE_NATIVE_ACCESS(u64, i64, "64", "q")
#else
DEFINE_PORTABLE_ACCESS(u64)
#endif

// Whether the lanes hold consecutive numbers.
#define is_run(index) (!any(ne_i32v(index, splat_i32v((index)[0]) + LANE_NUMBERS)))
