// The answers of the shared analyses, on kernels as people write them.
#include "analysis/affine.h"
#include "analysis/footprint.h"
#include "analysis/loops.h"
#include "analysis/uniformity.h"
#include "compile_fixture.h"

CompilingSuite(analysis);

// The body has `x` and `y`, the buffers `a` (flat), `m` (with axes) and `ys`, and a number `w`.
static const IrRegion *body_of(const char *statements)
{
    const char *text = arena_printf(&compilation.arena,
                                    "use system.math\n"
                                    "fn main(w i32 = 3)\n"
                                    "    gpu let a = Array<int, 1000000>()\n"
                                    "    gpu let m = Array<int, 1000, 700>()\n"
                                    "    gpu var ys = Array<int, 500, 500>()\n"
                                    "    forall x, y in 0..500, 0..500\n"
                                    "        var s = w\n"
                                    "        %s\n"
                                    "        ys[y, x] = s\n",
                                    statements);
    return module_of(text)->kernels.items[0]->func->body;
}

// Counts from the end of the kernel, where the outermost load of an expression stands.
static const IrInst *last_of(const IrRegion *body, IrOp op)
{
    const IrInst *last = NULL;
    IR_FOR_EACH (inst, body)
        last = inst->op == op ? inst : last;
    cr_assert_not_null(last);
    return last;
}

static const IrValue *parameter(const IrRegion *body, const char *name)
{
    const IrValues *parameters = &body->parameters;
    size_t k = 0;
    while (k + 1 < parameters->count && strcmp(parameters->items[k]->name, name) != 0)
        k++;
    cr_assert_str_eq(parameters->items[k]->name, name);
    return parameters->items[k];
}

// ---- Loops -------------------------------------------------------------------------------------

#define THEN "\n        "
#define INSIDE "\n            "

Test(analysis, trip_counts_do_not_depend_on_spelling)
{
    static const struct {
        const char *loop;
        bool is_exact;
        uint64_t most;
    } CASES[] = {
        {"for k in 3..13: s *= s", true, 10},
        {"for k in 5..5: s *= s", true, 0},
        {"var k = 3" THEN "while 13 > k" INSIDE "s *= s" INSIDE "k = 1 + k", true, 10},
        {"var k = 0" THEN "while k <= 10" INSIDE "s *= s" INSIDE "k += 3", true, 4},
        {"var k = 10" THEN "while k > 0" INSIDE "s *= s" INSIDE "k -= 4", true, 3},
        {"var k u32 = 10" THEN "while k >= 1" INSIDE "s *= s" INSIDE "k -= 1", true, 10},
        {"var k = 0" THEN "while k < 9 and s < 99" INSIDE "s *= s" INSIDE "k += 1", false, 9},
        {"for k in 0..9" INSIDE "if s > 99: break" INSIDE "s *= s", false, 9},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        TripCount trips = loop_trip_count(last_of(body_of(CASES[k].loop), IR_LOOP));
        cr_expect(trips.is_bounded && trips.is_exact == CASES[k].is_exact &&
                      trips.most == CASES[k].most,
                  "%s", CASES[k].loop);
    }
}

Test(analysis, a_counter_that_wraps_or_stalls_bounds_nothing)
{
    const char *const loops[] = {
        "var k u8 = 0" THEN "while k < 255" INSIDE "s *= s" INSIDE "k += 2",
        "var k u32 = 10" THEN "while k > 0" INSIDE "s *= s" INSIDE "k -= 4",
        "var k = 0" THEN "while k < 9" INSIDE "s *= s" INSIDE "if s > 0: k += 1",
    };
    for (size_t k = 0; k < COUNT_OF(loops); k++)
        cr_expect_not(loop_trip_count(last_of(body_of(loops[k]), IR_LOOP)).is_bounded, "%s",
                      loops[k]);
}

// ---- Strides -----------------------------------------------------------------------------------

enum {
    IRREGULAR = INT32_MIN
};

// times_w * w + constant
typedef struct {
    int64_t constant;
    int64_t times_w;
} Amount;

static Poly amount_of(Affine *affine, const IrRegion *body, Amount amount)
{
    Poly w = affine_of(affine, parameter(body, "w"));
    return poly_shift(affine->arena, poly_scale(affine->arena, w, amount.times_w), amount.constant);
}

static bool is_amount(Affine *affine, const IrRegion *body, Poly stride, Amount amount)
{
    return amount.constant == IRREGULAR ? stride.lost
                                        : poly_equal(stride, amount_of(affine, body, amount));
}

Test(analysis, an_access_has_a_stride_for_each_variable)
{
    static const struct {
        const char *access;
        const char *variable;
        Amount step;
        Amount stride;
    } CASES[] = {
        {"m[y, x]", "x", {1, 0}, {1, 0}},
        {"m[y, x]", "y", {1, 0}, {700, 0}},
        {"a[(x + 1) * w - y]", "x", {1, 0}, {0, 1}},
        {"a[(x + 1) * w - y]", "y", {1, 0}, {-1, 0}},
        {"a[x << 3]", "x", {1, 0}, {8, 0}},
        {"m[min(y + 1, 999), max(x - 1, 0)]", "y", {1, 0}, {700, 0}},
        {"a[x + 1 if x < w else 0]", "x", {1, 0}, {1, 0}},
        // A flat index, along a row and then down a column.
        {"m[x / w, x % w]", "x", {1, 0}, {1, 0}},
        {"m[x / w, x % w]", "x", {0, 1}, {700, 0}},
        {"m[x % w, x / w]", "x", {1, 0}, {700, 0}},
        {"m[x % w, x / w]", "x", {0, 1}, {1, 0}},
        {"m[x & 15, x >> 4]", "x", {1, 0}, {700, 0}},
        {"m[x & 15, x >> 4]", "x", {16, 0}, {1, 0}},
        {"a[x / 20 * 9000 + x / 4 % 5 * 100 + x % 4]", "x", {4, 0}, {100, 0}},
        {"a[x / 20 * 9000 + x / 4 % 5 * 100 + x % 4]", "x", {20, 0}, {9000, 0}},
        {"a[a[y] + x]", "x", {1, 0}, {1, 0}},
        {"a[a[y] + x]", "y", {1, 0}, {IRREGULAR, 0}},
        {"a[x * x]", "x", {1, 0}, {IRREGULAR, 0}},
        {"a[x ^ 5]", "x", {1, 0}, {IRREGULAR, 0}},
        {"a[y / (x + 1)]", "x", {1, 0}, {IRREGULAR, 0}},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        const IrRegion *body =
            body_of(arena_printf(&compilation.arena, "s += %s", CASES[k].access));
        Affine affine = affine_create(&compilation.arena, SIDE_DEVICE);
        Poly stride = affine_stride(&affine, affine_index(&affine, last_of(body, IR_LOAD)),
                                    parameter(body, CASES[k].variable),
                                    amount_of(&affine, body, CASES[k].step));
        cr_expect(is_amount(&affine, body, stride, CASES[k].stride), "%s along %s", CASES[k].access,
                  CASES[k].variable);
    }
}

Test(analysis, an_access_in_a_loop_has_a_stride_for_it_too)
{
    const char *const loops[] = {
        "for k in 0..100: s += a[k * w + 2 * x]",
        "var p = 2 * x" THEN "for k in 0..100" INSIDE "s += a[p]" INSIDE "p += w",
    };
    for (size_t k = 0; k < COUNT_OF(loops); k++) {
        const IrRegion *body = body_of(loops[k]);
        Affine affine = affine_create(&compilation.arena, SIDE_DEVICE);
        Poly index = affine_index(&affine, last_of(body, IR_LOAD)),
             one = poly_constant(affine.arena, 1);
        cr_expect(is_amount(&affine, body,
                            affine_loop_stride(&affine, index, last_of(body, IR_LOOP)),
                            (Amount){0, 1}));
        cr_expect(is_amount(&affine, body, affine_stride(&affine, index, parameter(body, "x"), one),
                            (Amount){2, 0}));
        cr_expect(is_amount(&affine, body, affine_stride(&affine, index, parameter(body, "y"), one),
                            (Amount){0, 0}));
    }
}

Test(analysis, distances_and_alignments_see_through_arithmetic)
{
    const IrRegion *body =
        body_of("s += a[8 * min(x + 1 - 1, w) + 1]" THEN "s += a[(min(x, w) * 2 + 1) * 4 + 2]");
    Affine affine = affine_create(&compilation.arena, SIDE_DEVICE);
    const IrInst *first = body->first;
    while (first->op != IR_LOAD)
        first = first->next;
    Poly second = affine_index(&affine, last_of(body, IR_LOAD));
    int64_t distance;
    cr_expect(affine_distance(affine_index(&affine, first), second, &distance) && distance == 5);
    cr_expect_not(
        affine_distance(affine_index(&affine, last_of(body, IR_STORE)), second, &distance));
    LowBits low = affine_low_bits(&affine, second);
    cr_expect(low.count == 3 && low.bits % 8 == 6);
}

// ---- Uniformity --------------------------------------------------------------------------------

Test(analysis, a_value_varies_along_the_axes_that_reach_it)
{
    enum {
        X = 1,
        Y = 2
    };
    static const struct {
        const char *statements;
        Axes axes;
    } CASES[] = {
        {"for k in 0..w: s += a[k]", 0},
        {"for k in 0..w: s += m[y, k]", Y},
        {"for k in 0..x: s += a[k]", X},
        {"if y > 3: s = a[0]", Y},
        {"var own = Array<int, 4>()" THEN "own[x % 4] = 1" THEN "s = own[0]", X},
        {"s = ys[y, x] * 0 + ys[y, x]", X | Y},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        const IrRegion *body = body_of(CASES[k].statements);
        Uniformity uniformity = uniformity_find(&compilation.arena, body, AMONG_ITERATIONS, 2);
        const IrValue *stored = vec_last(&last_of(body, IR_STORE)->operands);
        cr_expect_eq(uniformity_axes(&uniformity, stored), CASES[k].axes, "%s",
                     CASES[k].statements);
    }
}

// ---- Footprints --------------------------------------------------------------------------------

// With `w` = 3, which is the kernel's only number.
static LaunchNumbers launch_of(const char *statements)
{
    body_of(statements);
    Arena *arena = &compilation.arena;
    return (LaunchNumbers){compilation.module->kernels.items[0],
                           arena_copy(arena, &(gpuc_value){.i = 3}, sizeof(gpuc_value)),
                           arena_new(arena, bool)};
}

static const IterationBox TEN_ROWS = {{0, 100, 0}, {500, 110, 1}};

static IntervalSet reads_of(const LaunchNumbers *launch, IterationBox box)
{
    BufferFootprint footprints[2] = {0};
    footprint_add(&compilation.arena, launch, box, footprints);
    return footprints[footprints[0].written.count > 0].touched;
}

// Each is an expression of the language and of C, in which `n` is an i32.
// clang-format off
#define INDICES(X)                                                                                 \
    X(n / 7) X(n % 7) X(n >> 2) X(n * 8) X(n & 15) X(n & 21) X(n & -8) X(n | 5) X(n ^ 9) X(~n)    \
    X(n * n) X(-n * 3) X((n + 99) / (n + 61)) X((n + 99) % (n + 61)) X((n * 5) % 64 * 100 + n)     \
    X(n - n / 7 * 7) X(n - n / 7 * 3) X(n - n / 12 * 3 * 4) X(n - (n >> 3) * 8)                    \
    X(n - (n >> 3) * 2) X(n - (n + 1) / 7 * 7) X(((n & 127) << 2) >> 3)
// clang-format on

static int32_t index_at(size_t number, int32_t n)
{
#define X(index) (index),
    return (const int32_t[]){INDICES(X)}[number];
#undef X
}

Test(analysis, a_footprint_holds_every_index)
{
    const int32_t middle = 500000;
#define X(index) #index,
    static const char *const TEXTS[] = {INDICES(X)};
#undef X
    for (size_t k = 0; k < COUNT_OF(TEXTS); k++) {
        LaunchNumbers launch = launch_of(
            arena_printf(&compilation.arena, "let n = (y as i32) - 60" THEN "s += a[%d + (%s)]",
                         middle, TEXTS[k]));
        for (int32_t first = 0; first < 120; first++) {
            int32_t end = first + 1 + first % 11;
            IntervalSet reads = reads_of(&launch, (IterationBox){{0, first, 0}, {1, end, 1}});
            for (int32_t y = first; y < end; y++) {
                Wide index = middle + index_at(k, y - 60);
                cr_assert_eq(
                    intervals_within(&compilation.arena, reads, (Interval){index, index}).count, 1,
                    "%s for y = %d", TEXTS[k], y);
            }
        }
    }
}

Test(analysis, a_footprint_follows_loops_and_wrapping)
{
    static const struct {
        const char *statements;
        Interval reads;
    } CASES[] = {
        {"s += a[((y + 150) as u8) as int]", {0, 255}},
        {"for k in y - 2..y + 3: s += a[k]", {98, 111}},
        {"var k = y" THEN "while k <= y + 3" INSIDE "s += a[k]" INSIDE "k += 1", {100, 112}},
        {"var k = y" THEN "while k >= 50" INSIDE "s += a[k]" INSIDE "k -= 1", {50, 109}},
        {"var k = y" THEN "for _ in 0..20" INSIDE "s += a[k]" INSIDE "k -= w", {43, 109}},
        {"var k = y" THEN "for _ in 0..20" INSIDE "k += w" INSIDE "s += a[k]", {103, 169}},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        LaunchNumbers launch = launch_of(CASES[k].statements);
        Interval hull = intervals_hull(reads_of(&launch, TEN_ROWS));
        cr_expect(hull.low == CASES[k].reads.low && hull.high == CASES[k].reads.high, "%s",
                  CASES[k].statements);
    }
}

Test(analysis, a_footprint_notes_only_the_numbers_that_narrow_it)
{
    static const struct {
        const char *statements;
        int64_t elements;
        bool needs_w;
    } CASES[] = {
        {"s += a[y]", 10, false},
        {"s += a[y + w]", 10, true},
        {"if (x + y + w) % 2 == 0: s += a[y]", 10, false},
        {"if w == 3: s += a[y]", 10, false},
        {"if w == 4: s += a[y]", 0, true},
    };
    for (size_t k = 0; k < COUNT_OF(CASES); k++) {
        LaunchNumbers launch = launch_of(CASES[k].statements);
        cr_expect(intervals_size(reads_of(&launch, TEN_ROWS)) == CASES[k].elements &&
                      launch.is_needed[0] == CASES[k].needs_w,
                  "%s", CASES[k].statements);
    }
}

static double time_of(const char *statements)
{
    LaunchNumbers launch = launch_of(statements);
    return (double)footprint_time(&compilation.arena, &launch, TEN_ROWS);
}

Test(analysis, the_time_of_a_launch_is_that_of_one_iteration_and_one_guess)
{
    cr_expect_lt(time_of("for k in y * 900..y * 900 + 900: s += a[k]"),
                 2 * time_of("for k in 0..900: s += a[k]"));
    cr_expect_lt(time_of("for j in 0..a[y]" INSIDE "for k in 0..a[j]: s += a[k]"),
                 3 * time_of("for k in 0..a[y]: s += a[k]"));
}
