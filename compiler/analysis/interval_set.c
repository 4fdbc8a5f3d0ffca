#include "analysis/interval_set.h"

#include <stdlib.h>

static void put(Arena *arena, IntervalSet *list, Wide low, Wide high)
{
    if (low <= high)
        vec_push(arena, list, (Interval){low, high});
}

IntervalSet intervals_between(Arena *arena, Wide low, Wide high)
{
    IntervalSet set = {0};
    put(arena, &set, low, high);
    return set;
}

static int compare_starts(const void *left, const void *right)
{
    Wide a = ((const Interval *)left)->low, b = ((const Interval *)right)->low;
    return (a > b) - (a < b);
}

static bool is_in_order(IntervalSet list)
{
    for (size_t k = 1; k < list.count; k++) {
        if (list.items[k].low < list.items[k - 1].low)
            return false;
    }
    return true;
}

static size_t close_gaps(IntervalSet list, Wide gap)
{
    size_t count = 1;
    for (size_t k = 1; k < list.count; k++) {
        Interval *last = &list.items[count - 1];
        if (list.items[k].low - last->high - 1 <= gap)
            last->high = wide_max(last->high, list.items[k].high);
        else
            list.items[count++] = list.items[k];
    }
    return count;
}

IntervalSet intervals_tidy(Arena *arena, IntervalSet list, Wide gap, size_t most)
{
    if (list.count < 2)
        return list;
    if (!is_in_order(list))
        qsort(list.items, list.count, sizeof *list.items, compare_starts);
    list.count = close_gaps(list, gap);
    if (list.count <= most)
        return list;
    Interval *gaps = arena_array(arena, Interval, list.count - 1);
    for (size_t k = 1; k < list.count; k++)
        gaps[k - 1].low = list.items[k].low - list.items[k - 1].high - 1;
    qsort(gaps, list.count - 1, sizeof *gaps, compare_starts);
    list.count = close_gaps(list, gaps[list.count - most - 1].low);
    return list;
}

Wide intervals_size(IntervalSet set)
{
    Wide size = 0;
    for (size_t k = 0; k < set.count; k++)
        size += set.items[k].high - set.items[k].low + 1;
    return size;
}

size_t intervals_search(IntervalSet set, Wide number)
{
    size_t first = 0;
    for (size_t end = set.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (set.items[middle].high < number)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

// ---- Sets --------------------------------------------------------------------------------------

IntervalSet intervals_union(Arena *arena, IntervalSet a, IntervalSet b)
{
    if (a.count == 0 || b.count == 0)
        return a.count == 0 ? b : a;
    IntervalSet list = {0};
    vec_reserve(arena, &list, a.count + b.count);
    for (size_t i = 0, k = 0; i < a.count || k < b.count;) {
        bool a_is_next = k == b.count || (i < a.count && a.items[i].low < b.items[k].low);
        list.items[list.count++] = a_is_next ? a.items[i++] : b.items[k++];
    }
    return intervals_tidy(arena, list, 0, SIZE_MAX);
}

IntervalSet intervals_within(Arena *arena, IntervalSet a, Interval bounds)
{
    IntervalSet set = {0};
    for (size_t k = intervals_search(a, bounds.low); k < a.count && a.items[k].low <= bounds.high;
         k++)
        put(arena, &set, wide_max(a.items[k].low, bounds.low),
            wide_min(a.items[k].high, bounds.high));
    return set;
}

IntervalSet intervals_without(Arena *arena, IntervalSet a, IntervalSet b)
{
    IntervalSet set = {0};
    for (size_t i = 0; i < a.count; i++) {
        Interval rest = a.items[i];
        for (size_t k = intervals_search(b, rest.low); k < b.count && b.items[k].low <= rest.high;
             k++) {
            put(arena, &set, rest.low, b.items[k].low - 1);
            rest.low = b.items[k].high + 1;
        }
        put(arena, &set, rest.low, rest.high);
    }
    return set;
}

// ---- Arithmetic --------------------------------------------------------------------------------

static IntervalSet of_pairs(Arena *arena, IntervalSet a, IntervalSet b,
                            Interval (*combine)(Interval, Interval))
{
    IntervalSet list = {0};
    for (size_t i = 0; i < a.count; i++) {
        for (size_t k = 0; k < b.count; k++)
            vec_push(arena, &list, combine(a.items[i], b.items[k]));
    }
    return intervals_tidy(arena, list, 0, MAX_SET_INTERVALS);
}

IntervalSet intervals_add(Arena *arena, IntervalSet a, IntervalSet b)
{
    return of_pairs(arena, a, b, interval_add);
}

// The multiples of a few numbers lie apart, as the planes of an array do.
static IntervalSet one_by_one(Arena *arena, IntervalSet set)
{
    if (intervals_size(set) > MAX_SET_INTERVALS)
        return set;
    IntervalSet list = {0};
    for (size_t k = 0; k < set.count; k++) {
        for (Wide number = set.items[k].low; number <= set.items[k].high; number++)
            put(arena, &list, number, number);
    }
    return list;
}

IntervalSet intervals_multiply(Arena *arena, IntervalSet a, IntervalSet b)
{
    if (intervals_are_one_number(a))
        return of_pairs(arena, a, one_by_one(arena, b), interval_multiply);
    return of_pairs(arena, intervals_are_one_number(b) ? one_by_one(arena, a) : a, b,
                    interval_multiply);
}

IntervalSet intervals_divide(Arena *arena, IntervalSet a, Wide divisor, bool rounds_down)
{
    IntervalSet list = {0};
    for (const Interval *x = a.items; x < a.items + a.count; x++) {
        if (rounds_down)
            put(arena, &list, wide_floor_divide(x->low, divisor),
                wide_floor_divide(x->high, divisor));
        else
            put(arena, &list, x->low / divisor, x->high / divisor);
    }
    return intervals_tidy(arena, list, 0, MAX_SET_INTERVALS);
}

// Adds the remainders of a division that rounds down, times `sign`.
static void put_remainders(Arena *arena, IntervalSet *list, Interval x, Wide divisor, int sign)
{
    if (x.low > x.high)
        return;
    Wide low = x.low - wide_floor_divide(x.low, divisor) * divisor, high = low + x.high - x.low;
    const Interval pieces[] = {{low, wide_min(high, divisor - 1)},
                               {0, wide_min(high - divisor, divisor - 1)}};
    for (size_t k = 0; k < COUNT_OF(pieces); k++) {
        Interval piece = sign > 0 ? pieces[k] : interval_negate(pieces[k]);
        put(arena, list, piece.low, piece.high);
    }
}

IntervalSet intervals_remainder(Arena *arena, IntervalSet a, Wide divisor, bool rounds_down)
{
    IntervalSet list = {0};
    for (size_t k = 0; k < a.count; k++) {
        Interval x = a.items[k];
        if (!rounds_down) {
            put_remainders(arena, &list, (Interval){wide_max(-x.high, 1), -x.low}, divisor, -1);
            x.low = wide_max(x.low, 0);
        }
        put_remainders(arena, &list, x, divisor, 1);
    }
    return intervals_tidy(arena, list, 0, MAX_SET_INTERVALS);
}
