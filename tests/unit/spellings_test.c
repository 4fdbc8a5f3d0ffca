// That a schedule depends on what a loop does, and not on how it is spelt.
#include "compile_fixture.h"

CompilingSuite(spellings);

// The program's first kernel, for a large GPU. Its arrays are N x N and N long.
static EmittedKernel kernel_with(const char *loop, EmitOptions options)
{
    options.profile = gpuc_portable_profile();
    options.profile.max_group_invocations = options.profile.max_group_size[0] = 1024;
    options.profile.max_shared_bytes = 49152;
    return emit_first(arena_printf(&compilation.arena,
                                   "use system.math\n"
                                   "const N = 4096\n"
                                   "gpu let a = Array<f32, N, N>()\n"
                                   "gpu let b = Array<f32, N, N>()\n"
                                   "gpu var c = Array<f32, N, N>()\n"
                                   "gpu let x = Array<f32, N>()\n"
                                   "gpu let starts = Array<i32, N + 1>()\n"
                                   "gpu var y = Array<f32, N>()\n"
                                   "%s",
                                   loop),
                      options);
}

static Schedule schedule_of(const char *loop)
{
    return kernel_with(loop, (EmitOptions){0}).schedule;
}

static void expect_alike(const char *const *spellings, size_t count)
{
    Schedule first = schedule_of(spellings[0]);
    for (size_t n = 1; n < count; n++) {
        Schedule other = schedule_of(spellings[n]);
        bool is_alike =
            other.mapping == first.mapping && other.team.members == first.team.members &&
            other.team.lies_along_loops == first.team.lies_along_loops &&
            other.is_interleaved == first.is_interleaved &&
            memcmp(other.group, first.group, sizeof first.group) == 0 &&
            memcmp(other.tile, first.tile, sizeof first.tile) == 0 &&
            other.staging.loads.count == first.staging.loads.count &&
            other.staging.depth == first.staging.depth &&
            other.staging.factor == first.staging.factor && other.loops.count == first.loops.count;
        for (size_t k = 0; is_alike && k < first.loops.count; k++) {
            const LoopSchedule *a = &first.loops.items[k], *b = &other.loops.items[k];
            is_alike = a->kind == b->kind && a->factor == b->factor && a->is_split == b->is_split;
        }
        cr_expect(is_alike, "%s", spellings[n]);
    }
}

// ---- The order of variables --------------------------------------------------------------------

Test(spellings, the_variable_with_unit_strides_lies_along_the_lanes)
{
    gpuc_kernel_desc columns_first =
        kernel_with("forall j, i in 0..N, 0..N: c[i, j] = a[i, j]\n", (EmitOptions){0}).desc;
    gpuc_kernel_desc rows_first =
        kernel_with("forall i, j in 0..N, 0..N: c[i, j] = a[i, j]\n", (EmitOptions){0}).desc;
    cr_expect_gt(columns_first.group_span[0], 32 * columns_first.group_span[1]);
    cr_expect_eq(rows_first.group_span[1], columns_first.group_span[0]);
    cr_expect_eq(rows_first.group_span[0], columns_first.group_span[1]);
    cr_expect_str_eq(rows_first.axis_names[0], "i", "hosts know the axes as they are written");
}

Test(spellings, three_axes_go_by_their_strides)
{
    const char *loop = "forall i, j, k in 0..64, 0..512, 0..512\n"
                       "    c[(j * 512 + k) * 64 + i] = a[(j * 512 + k) * 64 + i]\n";
    const uint32_t *span = kernel_with(loop, (EmitOptions){0}).desc.group_span;
    cr_expect(span[0] == 64 && span[1] == 1 && span[2] > 1);
}

Test(spellings, a_thin_axis_stays_off_the_lanes)
{
    const char *loop = "forall k, i in 0..3, 0..4000000: c[i * 3 + k] = a[i * 3 + k]\n";
    cr_expect_geq(kernel_with(loop, (EmitOptions){0}).desc.group_span[1], 128);
}

// ---- Whole loops -------------------------------------------------------------------------------

Test(spellings, of_a_product)
{
    const char *const spellings[] = {
        "forall j, i in 0..N, 0..N\n"
        "    var s = 0.0\n"
        "    for k in 0..N: s += a[i, k] * b[k, j]\n"
        "    c[i, j] = s\n",

        "forall i, j in 0..N, 0..N\n"
        "    var s = 0.0\n"
        "    for k in 0..N: s += a[i * N + k] * b[k * N + j]\n"
        "    c[i * N + j] = s\n",

        "forall i, j in 0..N, 0..N\n"
        "    c[i, j] = 0.0\n"
        "    for k in 0..N: c[i, j] += a[i, k] * b[k, j]\n",

        "fn term(p f32, q f32) f32: p * q\n"
        "forall i, j in 0..N, 0..N\n"
        "    var s = 0.0\n"
        "    var k = 0\n"
        "    while k < N\n"
        "        s = term(a[i, k], b[k, j]) + s\n"
        "        k += 1\n"
        "    c[i, j] = s\n",

        "forall e in 0..N * N\n"
        "    var s = 0.0\n"
        "    for k in 0..N: s += a[e / N * N + k] * b[k * N + e % N]\n"
        "    c[e] = s\n",

        "forall e in 0..N * N\n"
        "    let i = e / N\n"
        "    let j = e - i * N\n"
        "    for k in 0..N: c[e] += b[k, j] * a[i, k]\n",

        "forall i in 0..N\n"
        "    for j in 0..N\n"
        "        var s = 0.0\n"
        "        for k in 0..N: s += a[i, k] * b[k, j]\n"
        "        c[i, j] = s\n",

        "forall i in 0..N\n"
        "    for j in 0..N: c[i, j] = 0.0\n"
        "    for k in 0..N\n"
        "        let factor = a[i, k]\n"
        "        for j in 0..N: c[i, j] += factor * b[k, j]\n",

        "forall i, j in 0..N, 0..N\n"
        "    return if j > i\n"
        "    for k in 0..N: c[i, j] += a[i, k] * b[k, j]\n",
    };
    expect_alike(spellings, COUNT_OF(spellings));
    Schedule schedule = schedule_of(spellings[0]);
    cr_expect_eq(schedule.staging.loads.count, 2);
    cr_expect(schedule.tile[0] == 8 && schedule.tile[1] == 8);
}

Test(spellings, of_a_transpose)
{
    const char *const spellings[] = {
        "forall j, i in 0..N, 0..N: c[i, j] = a[j, i]\n",
        "forall i, j in 0..N, 0..N: c[i, j] = a[j, i]\n",
        "forall e in 0..N * N: c[e] = a[e % N * N + e / N]\n",
        "forall e in 0..N * N: c[e % N, e / N] = a[e]\n",
        "forall i in 0..N\n    forall j in 0..N: c[i, j] = a[j, i]\n",
    };
    expect_alike(spellings, COUNT_OF(spellings));
    Schedule schedule = schedule_of(spellings[0]);
    cr_assert_eq(schedule.staging.loads.count, 1);
    SlabShape shape = staging_shape(&schedule, &schedule.staging, schedule.staging.loads.items);
    cr_expect(shape.depth == 32 && shape.width == 32 && shape.pitch == 33);
}

Test(spellings, of_a_sum_along_each_row)
{
    const char *const spellings[] = {
        "forall i in 0..N\n"
        "    var s = 0.0\n"
        "    for k in 0..N: s += a[i, k] * x[k]\n"
        "    y[i] = s\n",

        "forall i in 0..N\n"
        "    for k in 0..N: y[i] += a[i * N + k] * x[k]\n",

        "forall i in 0..N\n"
        "    var s = 0.0\n"
        "    var k = N - 1\n"
        "    while k >= 0\n"
        "        s -= x[k] * a[i, k]\n"
        "        k -= 1\n"
        "    y[i] = s\n",

        "forall i in 0..N\n"
        "    if starts[i] > 0\n"
        "        for k in 0..N: y[i] += a[i, k] * x[k]\n",
    };
    expect_alike(spellings, COUNT_OF(spellings));
    Team team = schedule_of(spellings[0]).team;
    cr_expect(team.members == 256 && team.lies_along_loops);
}

Test(spellings, of_a_convolution)
{
    const char *const spellings[] = {
        "forall i, j in 0..N, 0..N\n"
        "    var s = 0.0\n"
        "    for v in 0..7\n"
        "        for u in 0..7\n"
        "            s += b[v, u] * a[min(max(i + v - 3, 0), N - 1), min(max(j + u - 3, 0), N - "
        "1)]\n"
        "    c[i, j] = s\n",

        "fn edge(k int) int: 0 if k < 0 else min(k, N - 1)\n"
        "forall j, i in 0..N, 0..N\n"
        "    c[i * N + j] = 0.0\n"
        "    for u in -3..4\n"
        "        for v in -3..4\n"
        "            c[i * N + j] += b[v + 3, u + 3] * a[edge(i - v) * N + edge(j - u)]\n",

        "forall e in 0..N * N\n"
        "    var s = 0.0\n"
        "    for v in 0..7\n"
        "        for u in 0..7\n"
        "            s += b[v, u] * a[(e / N + v + N - 3) % N, (e % N + u + N - 3) % N]\n"
        "    c[e] = s\n",
    };
    expect_alike(spellings, COUNT_OF(spellings));
    Schedule schedule = schedule_of(spellings[0]);
    cr_assert(schedule.staging.kind == STAGED_WINDOW && schedule.staging.loads.count == 1);
    const StagedLoad *load = schedule.staging.loads.items;
    cr_expect(load->lead == 5 && load->margin[0] == 16 && load->margin[1] == 6);
    cr_expect_eq(count_after("reuse shared", "f32 = load %a"), 7 * (6 + 8) + (48 * 70 + 255) / 256,
                 "a column of 8 iterations reads each cell once; the rest fetch the slab");
}

// ---- Axes --------------------------------------------------------------------------------------

Test(spellings, an_inner_loop_whose_trips_depend_on_each_other_gets_no_axis)
{
    const char *const bodies[] = {
        "for j in 1..N: c[i, j] = c[i, j - 1] + 1.0",
        "for j in 0..N: c[i, j / 2] = a[i, j]",
        "for j in 0..N: c[i, j] = 1.0\n    for j in 0..N: c[i, j] += c[i, N - 1 - j]",
        "for j in 0..N: c[i, j] = c[i, 0] + 1.0",
        "for j in 0..N: c[i, j] = 1.0\n    y[i] = 2.0",
        "let before = c[i, 7]\n    for j in 0..N: c[i, j] += before",
    };
    for (size_t k = 0; k < COUNT_OF(bodies); k++) {
        const char *loop =
            arena_printf(&compilation.arena, "forall i in 0..N\n    %s\n", bodies[k]);
        cr_expect_eq(kernel_with(loop, (EmitOptions){0}).desc.axes, 1, "%s", bodies[k]);
    }
}

Test(spellings, an_inner_loop_that_few_iterations_may_run_gets_no_axis)
{
    const char *const bodies[] = {"if x[i] > 0.0\n        for j in 0..N: c[i, j] = 1.0",
                                  "for k in i..2\n        for j in 0..N: total += x[j]"};
    for (size_t k = 0; k < COUNT_OF(bodies); k++) {
        const char *loop = arena_printf(&compilation.arena,
                                        "var total = 0.0\nforall i in 0..N\n    %s\n", bodies[k]);
        cr_expect_eq(kernel_with(loop, (EmitOptions){0}).desc.axes, 1, "%s", bodies[k]);
    }
}

Test(spellings, subgroups_begin_at_a_cache_line_inside_a_grid)
{
    const char *inside =
        "forall i, j in 2..N, 2..N: c[i, j] = a[i, j] + a[i - 2, j] + a[i, j - 2]\n";
    cr_expect_eq(schedule_of(inside).rotation, 30);
    cr_expect_eq(schedule_of("forall i in 1..N * N: c[i - 1] = a[i]\n").rotation, 0);
}

// ---- Staging -----------------------------------------------------------------------------------

Test(spellings, a_product_is_staged_whatever_its_operation_and_layout)
{
    const char *const folds[] = {"s += a[k, i] * b[j, k]", "s = min(s, a[i, k] + b[k, j])",
                                 "s += (a[i, k] - b[j, k]) * (a[i, k] - b[j, k]) * x[k]"};
    for (size_t k = 0; k < COUNT_OF(folds); k++) {
        const char *loop = arena_printf(&compilation.arena,
                                        "forall i, j in 0..N, 0..N\n"
                                        "    var s = 0.0\n"
                                        "    for k in 0..N: %s\n"
                                        "    c[i, j] = max(s + x[j], 0.0)\n",
                                        folds[k]);
        cr_expect_eq(schedule_of(loop).mapping, MAPPING_STAGED_TILES, "%s", folds[k]);
    }
}

static const char PRODUCT[] = "forall i, j in 0..N, 0..N\n"
                              "    var s = 0.0\n"
                              "    for k in 0..N: s += a[i, k] * b[k, j]\n"
                              "    c[i, j] = s\n";

Test(spellings, a_product_reads_its_slabs_as_vectors)
{
    Schedule schedule = schedule_of(PRODUCT);
    cr_expect_eq(schedule.staging.neighbours[0], 1);
    // Two vectors of each slab for each trip, and one of each fetched before the loop and in it.
    cr_expect_eq(count_after("sink", "= load"), 4 * schedule.staging.depth + 2 * 2 * 4);
}

Test(spellings, a_product_moves_aligned_rows_as_vectors)
{
    const gpuc_launch_desc launch = {0};
    Schedule schedule = kernel_with(PRODUCT, (EmitOptions){.launch = &launch}).schedule;
    cr_expect_eq(schedule.staging.neighbours[0], 4);
    cr_expect_eq(count_after("sink", "= load"), 4 * schedule.staging.depth + 2 * (4 + 1));
    cr_expect_eq(count_after("sink", "store"), 2 + 8 * 8 / 4);
}

Test(spellings, a_stream_that_all_iterations_read_is_staged_once_for_a_group)
{
    Schedule schedule = schedule_of("forall i in 0..N * N\n"
                                    "    var s = 1e9\n"
                                    "    for k in 0..N: s = min(s, abs(a[i] - x[k]))\n"
                                    "    c[i] = s\n");
    cr_assert_eq(schedule.staging.loads.count, 1);
    cr_expect_eq(schedule.staging.depth, schedule.group[0]);
}

Test(spellings, a_place_that_no_neighbour_shares_is_no_window)
{
    Schedule schedule = schedule_of("forall i in 0..1000000\n"
                                    "    var s = 0.0\n"
                                    "    for u in 0..20: s += a[i + u + min(i, 9)]\n"
                                    "    c[i] = s\n");
    cr_expect_neq(schedule.mapping, MAPPING_STAGED_TILES);
}

Test(spellings, bins_are_privatised_as_far_as_shared_memory_goes)
{
    const char *loop = "gpu var bins = Array<Atomic<i32>, %d>()\n"
                       "forall i in 0..N * N: atomic_add(bins, a[i] as int, 1)\n";
    cr_expect_eq(schedule_of(arena_printf(&compilation.arena, loop, 12288)).privatised.count, 1);
    cr_expect_eq(schedule_of(arena_printf(&compilation.arena, loop, 12289)).privatised.count, 0);
}

// ---- Promotion ---------------------------------------------------------------------------------

Test(spellings, a_mean_that_is_kept_in_its_element_leaves_both_loops_to_a_team)
{
    Schedule schedule = schedule_of("forall j in 0..N\n"
                                    "    y[j] = 0.0\n"
                                    "    for i in 0..N: y[j] += c[i, j]\n"
                                    "    y[j] /= N as f32\n"
                                    "    for i in 0..N: c[i, j] -= y[j]\n");
    cr_assert_eq(schedule.loops.count, 2);
    cr_expect(schedule.loops.items[0].is_split && schedule.loops.items[1].is_split);
}

Test(spellings, an_element_leaves_a_nest_of_loops)
{
    schedule_of("forall i in 0..N\n"
                "    for p in 0..64\n"
                "        for q in 0..64: y[i] += a[i, p * 64 + q]\n");
    cr_expect_eq(count_after("promote", "\n    store %y"), 1, "outside both loops");
    cr_expect_eq(count_after("promote", "store %y"), 1);
}

Test(spellings, an_element_that_may_not_be_written_stays_in_its_loop)
{
    schedule_of("forall i in 0..N\n"
                "    for k in 0..N\n"
                "        if a[i, k] > 0.0: y[i] += 1.0\n");
    cr_expect_eq(count_after("promote", "\n    store %y"), 0);
}

Test(spellings, an_element_that_a_loop_keeps_reading_is_loaded_before_it)
{
    schedule_of("forall i in 0..N\n    for k in 0..N: y[i] += abs(x[k] - x[i])\n");
    cr_expect_eq(count_after("unroll", "load %x"), 1 + 8, "x[i], and x[k] for 8 trips");
}

// ---- Teams -------------------------------------------------------------------------------------

static const char COLUMN_SUMS[] = "forall j in 0..N\n"
                                  "    var s = 0.0\n"
                                  "    for k in 0..N: s += a[k, j]\n"
                                  "    y[j] = s\n";

Test(spellings, sums_down_columns_are_cut_into_parts_until_the_device_is_full)
{
    EmittedKernel kernel = kernel_with(COLUMN_SUMS, (EmitOptions){0});
    cr_expect_eq(kernel.schedule.team.members, 262144 / 4096);
    cr_expect_not(kernel.schedule.team.lies_along_loops);
    cr_expect_geq(kernel.desc.group_span[0], 8, "a sector's worth of columns");
    Schedule with_enough =
        kernel_with(COLUMN_SUMS, (EmitOptions){.tuning = "fill_threads=4096"}).schedule;
    cr_expect_eq(with_enough.mapping, MAPPING_TILES);
}

Test(spellings, the_host_of_a_reduction_counts_teams_as_it_would_threads)
{
    EmittedKernel kernel = kernel_with("var squares = 0.0\n"
                                       "forall i in 0..N\n"
                                       "    var s = 0.0\n"
                                       "    for k in 0..N: s += a[i, k] * x[k]\n"
                                       "    squares += s * s\n",
                                       (EmitOptions){0});
    cr_expect(kernel.schedule.team.members == 64 && kernel.schedule.team.lies_along_loops);
    cr_expect(kernel.desc.group_size[0] == 2 && kernel.desc.group_size[1] == 64);
    cr_expect_eq(kernel.desc.max_run, 1);
}

Test(spellings, a_sparse_row_gets_a_few_threads)
{
    const char *loop = "forall i in 0..N\n"
                       "    var s = 0.0\n"
                       "    for k in starts[i]..starts[i + 1]: s += a[k]\n"
                       "    y[i] = s\n";
    Team team =
        kernel_with(loop, (EmitOptions){.tuning = "fill_threads=1,min_work=9"}).schedule.team;
    cr_expect(team.members == 8 && team.lies_along_loops);
}

Test(spellings, a_row_that_is_read_again_stays_in_registers)
{
    schedule_of("forall i in 0..N\n"
                "    var top = 0.0\n"
                "    for k in 0..N: top = max(top, a[i, k])\n"
                "    for k in 0..N: c[i, k] = a[i, k] - top\n");
    cr_expect_eq(count_after("tidy", "= load %a"), 4096 / 256);
}

Test(spellings, a_search_for_an_extreme_is_split_even_where_floats_keep_their_order)
{
    const char *loop = "forall i in 0..N\n"
                       "    var best = 0.0\n"
                       "    var at = 0\n"
                       "    for k in 0..N\n"
                       "        if a[i, k] > best\n"
                       "            best = a[i, k]\n"
                       "            at = k\n"
                       "    y[i] = at as f32\n";
    cr_expect_eq(kernel_with(loop, (EmitOptions){.strict_math = true}).schedule.mapping,
                 MAPPING_TEAMS);
}

Test(spellings, floats_keep_their_order_when_asked_to)
{
    cr_expect_eq(kernel_with(COLUMN_SUMS, (EmitOptions){.strict_math = true}).schedule.mapping,
                 MAPPING_TILES);
    const char *of_integers = "forall j in 0..N\n"
                              "    var s i32 = 0\n"
                              "    for k in 0..N: s += a[k, j] as i32\n"
                              "    y[j] = s as f32\n";
    cr_expect_eq(kernel_with(of_integers, (EmitOptions){.strict_math = true}).schedule.mapping,
                 MAPPING_TEAMS);
}

Test(spellings, a_loop_that_looks_at_its_sum_is_not_split)
{
    const char *const bodies[] = {
        "let v = a[i, k] - lost\n        let t = s + v\n        lost = (t - s) - v\n        s = t",
        "s += a[i, k]\n        c[i, k] = s",
        "if s < 9.0: s += a[i, k]",
        "s = s * 0.5 + a[i, k]",
        "s = a[i, k] - s",
        "s = max(s + a[i, k], 0.0)",
        "s += c[i, N - 1 - k]\n        c[i, k] = 1.0",
    };
    for (size_t k = 0; k < COUNT_OF(bodies); k++) {
        const char *loop = arena_printf(&compilation.arena,
                                        "forall i in 0..N\n"
                                        "    var s = 0.0\n"
                                        "    var lost = 0.0\n"
                                        "    for k in 0..N\n"
                                        "        %s\n"
                                        "    y[i] = s + lost\n",
                                        bodies[k]);
        cr_expect_neq(schedule_of(loop).mapping, MAPPING_TEAMS, "%s", bodies[k]);
    }
}
