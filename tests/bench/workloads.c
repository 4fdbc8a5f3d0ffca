#include "workloads.h"

#include "base/arena.h"
#include "programs/openmp.h"

enum {
    MI = 1 << 20,
    INT64 = GPUC_FEATURE_INT64,
    FLOAT_SUMS = GPUC_FEATURE_SUBGROUP_ARITHMETIC | GPUC_FEATURE_ATOMIC_FLOAT_ADD,
};

// Sizes on a software driver stay under its 128 MiB a buffer. Those on a GPU exceed its caches.
// clang-format off
#define HISTOGRAM                                                                                  \
    .axes = 1, .buffers = {"data", "bins"}, .result_words = 256, .of_integers = true,              \
    .in_c = openmp_histogram, .plain = {"histogram", {1, 1}, {256, 1}, 0},                         \
    .software = {{3 * MI, 30 * MI}, {{"histogram_cpu", {4096, 1}, {16, 1}, INT64},                 \
                                     {"histogram_cpu", {16384, 1}, {8, 1}, INT64}},                \
                 {"fold_width=4", "fold_width=16", "bin_threads=64", "bin_run=4096"}},              \
    .hardware = {{12 * MI, 120 * MI}, {{"histogram_gpu", {32, 1}, {256, 1}, 0},                    \
                                       {"histogram_gpu", {128, 1}, {256, 1}, 0}},                  \
                 {"fold_width=4", "fold_width=16", "bin_threads=256", "bin_threads=512",           \
                  "bin_run=32", "bin_run=512"}}

const Workload WORKLOADS[] = {
    {"saxpy", .in_mean = true, .axes = 1, .buffers = {"xs", "ys"}, .tolerance = 1e-6F,
     .in_c = openmp_saxpy, .plain = {"saxpy", {1, 1}, {256, 1}, 0},
     .software = {{3 * MI, 30 * MI},
                  {{"saxpy_cpu", {8, 1}, {256, 1}, INT64}, {"saxpy_cpu", {32, 1}, {64, 1}, INT64}},
                  {"stream=8", "stream=16", "stream=32", "tile_threads=16", "tile_threads=256"}},
     .hardware = {{12 * MI, 120 * MI},
                  {{"saxpy_gpu", {4, 1}, {256, 1}, 0}, {"saxpy_gpu", {8, 1}, {256, 1}, 0}},
                  {"stream=1", "stream=2", "stream=8", "adjacent=4", "adjacent=2,stream=2",
                   "tile_threads=128", "tile_threads=512"}}},

    {"stencil", .in_mean = true, .axes = 2, .border = 1, .buffers = {"src", "dst"},
     .tolerance = 1e-6F, .in_c = openmp_stencil, .plain = {"stencil", {1, 1}, {16, 16}, 0},
     .software = {{1728, 5440},
                  {{"stencil_cpu", {8, 4}, {32, 1}, INT64}, {"stencil_cpu", {8, 8}, {8, 1}, INT64}},
                  {"window_x=8,window_y=2", "window_x=8,window_y=4", "window_x=16,window_y=2",
                   "window_x=16,window_y=4", "window_x=8,window_y=8"}},
     .hardware = {{3456, 10944},
                  {{"stencil_gpu", {1, 4}, {128, 2}, 0}, {"stencil_gpu", {1, 8}, {128, 1}, 0}},
                  {"window_y=1", "window_y=2", "window_y=8", "window_x=2", "window_x=4,adjacent=4",
                   "tile_row=64", "tile_row=128", "tile_row=256"}}},

    {"matmul", .in_mean = true, .axes = 2, .buffers = {"a", "b", "c"}, .tolerance = 1e-5F,
     .in_c = openmp_matmul, .plain = {"matmul", {1, 1}, {16, 16}, 0},
     .software = {{320, 704},
                  {{"matmul_cpu", {8, 8}, {8, 1}, INT64}, {"matmul_cpu", {4, 8}, {16, 1}, INT64},
                   {"matmul_cpu", {8, 16}, {8, 1}, INT64}},
                  {"reuse_x=4,reuse_y=4", "reuse_x=4,reuse_y=8", "reuse_x=8,reuse_y=8",
                   "reuse_x=4,reuse_y=16", "reuse_x=8,reuse_y=16", "unroll=1", "unroll=4"}},
     .hardware = {{2048, 4352},
                  {{"matmul_gpu", {4, 4}, {16, 16}, 0}, {"matmul_gpu", {8, 8}, {16, 16}, 0}},
                  {"reuse_y=4", "reuse_y=16", "reuse_x=8,max_code=4000", "unroll=1", "unroll=8",
                   "tile_row=16", "tile_threads=128", "wide_words=1", "adjacent=4",
                   "adjacent=4,tile_row=16", "adjacent=8,reuse_x=8,max_code=4000,tile_row=16",
                   "adjacent=4,reuse_y=16,max_code=4000,min_threads=16384"}}},

    {"mandelbrot", .in_mean = true, .axes = 2, .buffers = {"steps"}, .may_differ = 0.005,
     .in_c = openmp_mandelbrot, .plain = {"mandelbrot", {1, 1}, {16, 16}, 0},
     .software = {{1024, 3264},
                  {{"mandelbrot_tuned", {1, 1}, {64, 1}, 0}, {"mandelbrot_tuned", {1, 2}, {64, 1}, 0},
                   {"mandelbrot_tuned", {1, 4}, {64, 1}, 0}},
                  {"joined_y=1", "joined_y=2", "joined_y=4", "predicated=2", "predicated=4",
                   "predicated=8"}},
     .hardware = {{2048, 6464},
                  {{"mandelbrot_tuned", {1, 1}, {8, 16}, 0}, {"mandelbrot_tuned", {1, 2}, {8, 16}, 0}},
                  {"predicated=1", "predicated=2", "predicated=4", "predicated=8",
                   "predicated=16", "joined_y=2", "group_threads=64", "group_threads=128"}}},

    {"sum", .in_mean = true, .axes = 1, .buffers = {"xs", "total"}, .result_words = 1,
     .tolerance = 1e-3F, .in_c = openmp_sum, .plain = {"sum", {1, 1}, {256, 1}, FLOAT_SUMS},
     .software = {{3 * MI, 30 * MI},
                  {{"sum_cpu", {256, 1}, {64, 1}, FLOAT_SUMS | INT64},
                   {"sum_cpu", {960, 1}, {16, 1}, FLOAT_SUMS | INT64}},
                  {"fold_width=4", "fold_width=8", "fold_width=16", "fold_width=32"}},
     .hardware = {{12 * MI, 120 * MI},
                  {{"sum_gpu", {32, 1}, {256, 1}, FLOAT_SUMS},
                   {"sum_gpu", {128, 1}, {256, 1}, FLOAT_SUMS}},
                  {"fold_width=1", "fold_width=4", "fold_width=16", "fold_threads=64",
                   "fold_threads=128", "fold_threads=512"}}},

    {"histogram", .in_mean = true, HISTOGRAM},
    {"atomics", HISTOGRAM},

    {"nbody", .axes = 1, .buffers = {"bodies", "pulls"}, .element_words = 4, .tolerance = 1e-4F,
     .in_c = openmp_nbody, .plain = {"nbody", {1, 1}, {256, 1}, 0},
     .software = {{2048, 6400},
                  {{"nbody_tuned", {4, 1}, {32, 1}, 0}, {"nbody_tuned", {8, 1}, {32, 1}, 0}},
                  {"reuse_line=2", "reuse_line=4", "reuse_line=8", "reuse_line=16"}},
     .hardware = {{32768, 103424},
                  {{"nbody_tuned", {1, 1}, {128, 1}, 0}, {"nbody_tuned", {2, 1}, {128, 1}, 0}},
                  {"unroll=1", "unroll=8", "group_threads=128", "min_threads=16384",
                   "wide_words=1"}}},
};
// clang-format on

const size_t WORKLOAD_COUNT = COUNT_OF(WORKLOADS);
