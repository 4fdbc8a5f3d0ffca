// Every choice that depends on the class of device. None of them changes an integer result.
//
// A driver on the CPU pays for each number that it moves and for each thread, and loses by
// barriers. A GPU wants neighbouring threads at neighbouring addresses, and enough threads to hide
// latency.
#ifndef SCHEDULE_TUNING_H
#define SCHEDULE_TUNING_H

#include "gpuc.h"
#include "ir/ir.h"

// clang-format off
//    name            CPU      GPU      most
#define TUNING_TABLE(X)                                                                            \
    /* Threads in a group where each takes one iteration. */                                       \
    X(group_threads,  256,     256,     1024)                                                      \
    /* The same where each takes a tile of them, and the most in one row of the group. */          \
    X(tile_threads,   64,      256,     1024)                                                      \
    X(tile_row,       1024,    128,     1024)                                                      \
    /* A thread's iterations along x are neighbours: always, or if they are no more than so */     \
    /* many. Otherwise they lie a group's width apart. */                                          \
    X(contiguous,     1,       0,       1)                                                         \
    X(adjacent,       1,       1,       64)                                                        \
    /* Subgroups begin at a cache line, wherever the range does. */                                \
    X(aligns_lanes,   0,       1,       1)                                                         \
    /* Tiles for a body without loops, and for one that also reads its neighbours' elements. */    \
    X(stream,         16,      4,       64)                                                        \
    X(window_x,       8,       1,       64)                                                        \
    X(window_y,       8,       4,       64)                                                        \
    /* Tiles for a loop whose loads several iterations share: with one axis, and with more. */     \
    X(reuse_line,     8,       4,       64)                                                        \
    X(reuse_x,        8,       4,       64)                                                        \
    X(reuse_y,        16,      16,      64)                                                        \
    /* Iterations that go together through a loop of pure arithmetic, to hide its latency. */      \
    X(joined_x,       1,       1,       8)                                                         \
    X(joined_y,       2,       1,       8)                                                         \
    /* The factors by which such a loop, and a counted one, are unrolled. */                       \
    X(predicated,     8,       8,       64)                                                        \
    X(unroll,         2,       8,       64)                                                        \
    /* The most 32-bit words in one access, and whether they travel in pairs, as 64 bits. */       \
    X(wide_words,     8,       4,       8)                                                         \
    X(pairs,          1,       0,       1)                                                         \
    /* With reductions: threads in a group, and the iterations that a run jams. */                 \
    X(fold_threads,   16,      512,     1024)                                                      \
    X(fold_width,     16,      8,       64)                                                        \
    /* A group gathers its results in shared memory. */                                            \
    X(share_results,  0,       1,       1)                                                         \
    /* With many bins: threads in a group, and the longest run for atomic ones. */                 \
    X(bin_threads,    8,       1024,    1024)                                                      \
    X(bin_run,        16384,   128,     32768)                                                     \
    /* The most words of atomic arrays that a thread or a block has its own copy of. */           \
    X(private_words,  2048,    2048,    1 << 20)                                                   \
    /* The CPU device: the instructions that make a block worth another core's time, and the */    \
    /* vectors that a loop along the lanes takes at a time. */                                     \
    X(block_work,     4096,    4096,    UINT32_MAX)                                                \
    X(split_vectors,  4,       4,       16)                                                        \
    /* Scan, filter and sort give a group a tile in shared memory, and not a thread a run. */      \
    X(group_methods,  0,       1,       1)                                                         \
    /* Otherwise they give a core a long run. */                                                   \
    X(core_methods,   0,       0,       1)                                                         \
    /* The most threads in a group of teams, and the threads that fill the device. */              \
    X(team_threads,   1,       1024,    1024)                                                      \
    X(fill_threads,   1,       262144,  UINT32_MAX)                                                \
    /* Private arrays of so many words in all are spilled to a buffer; 0 for never. */             \
    X(spill_words,    1024,    0,       1 << 20)                                                   \
    /* Groups load through shared memory. The side of a product's tile, and a slab's trips. */     \
    X(stages,         0,       1,       1)                                                         \
    X(product_tile,   1,       8,       16)                                                        \
    X(slab_depth,     1,       8,       64)                                                        \
    /* On the CPU device: the trips between two tests in a product. */                             \
    X(panel_unroll,   2,       2,       16)                                                        \
    /* The rows that a thread takes where a window is staged. */                                   \
    X(window_rows,    1,       8,       32)                                                        \
    /* So many launches wait for the totals that they take, before the rest take them on the */    \
    /* device. With the most, the host waits for every reduction. */                               \
    X(patience,       UINT32_MAX, 8,    UINT32_MAX)                                                \
    /* A tile shrinks to leave this many threads, and to stay within this many instructions. */    \
    X(min_threads,    256,     65536,   UINT32_MAX)                                                \
    X(max_code,       3000,    1600,    100000)                                                    \
    /* A launch of fewer instructions than this would not repay a longer compilation. With 0, */   \
    /* every step applies wherever it can, as tests want. */                                       \
    X(min_work,       4000000, 4000000, UINT32_MAX)

// The column of the CPU device, where it differs from that of a driver on the CPU. Along x its tiles
// count vectors, of which a loop with 16 registers gets half.
#define NATIVE_TUNING(X)     \
    X(stream,        4)      \
    X(reuse_line,    4)      \
    X(reuse_x,       4)      \
    X(reuse_y,       4)      \
    X(joined_x,      4)      \
    X(predicated,    2)      \
    X(unroll,        1)      \
    X(private_words, 65536)  \
    X(core_methods,  1)      \
    X(max_code,      1000)   \
    X(min_work,      100000)

// The numbers that `gpuc tune` doubles and halves, in this order and within these bounds. Any may be
// listed that only shapes a Schedule: a candidate that would reorder floats is left out by
// schedule_rounds_alike, whichever number has led to it.
//
//    name           least  most
#define TUNING_SEARCH(X)                \
    X(stream,        1,     64)         \
    X(window_x,      1,     16)         \
    X(window_y,      1,     16)         \
    X(window_rows,   1,     32)         \
    X(reuse_x,       1,     32)         \
    X(reuse_y,       1,     32)         \
    X(reuse_line,    1,     32)         \
    X(product_tile,  1,     16)         \
    X(slab_depth,    2,     64)         \
    X(stages,        0,     1)          \
    X(joined_x,      1,     8)          \
    X(joined_y,      1,     8)          \
    X(unroll,        1,     32)         \
    X(predicated,    1,     32)         \
    X(group_threads, 16,    1024)       \
    X(tile_threads,  8,     1024)       \
    X(tile_row,      8,     1024)       \
    X(contiguous,    0,     1)          \
    X(adjacent,      1,     8)          \
    X(aligns_lanes,  0,     1)          \
    X(wide_words,    1,     8)          \
    X(pairs,         0,     1)          \
    X(fold_threads,  8,     1024)       \
    X(fold_width,    1,     64)         \
    X(bin_threads,   8,     1024)       \
    X(bin_run,       8,     32768)      \
    X(panel_unroll,  1,     8)          \
    X(split_vectors, 1,     16)         \
    X(block_work,    1024,  1 << 20)    \
    X(min_threads,   64,    1 << 20)    \
    X(max_code,      200,   12800)
// clang-format on

typedef struct {
#define X(name, cpu, gpu, most) uint32_t name;
    TUNING_TABLE(X)
#undef X
} Tuning;

// The profile's column, with `changes` made to it. They are null, or a list such as "cpu,stream=8"
// in which `cpu` and `gpu` stand for whole columns. False if it is no such list, or if a number is
// out of range or, for a count of threads or iterations, no power of two.
bool tuning_choose(const gpuc_profile *profile, const char *changes, Tuning *tuning);

// From its `group_methods` and `core_methods`.
MethodForm tuning_method_form(const gpuc_profile *profile, const char *changes);

// Its `patience`, as gpuc_forwarding takes it.
uint32_t tuning_patience(const gpuc_profile *profile, const char *changes);

#endif
