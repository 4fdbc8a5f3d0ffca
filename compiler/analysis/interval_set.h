// Sets of integers, as a few intervals. One interval cannot describe an index that wraps round, or
// one into several planes of an array; these can.
#ifndef ANALYSIS_INTERVAL_SET_H
#define ANALYSIS_INTERVAL_SET_H

#include "analysis/interval.h"
#include "base/vec.h"

// In order, and with a gap between any two. A zeroed one is empty. No operation changes its inputs.
typedef VEC(Interval) IntervalSet;

enum {
    MAX_SET_INTERVALS = 64 // of what arithmetic gives
};

// Empty if `high` is below `low`.
IntervalSet intervals_between(Arena *arena, Wide low, Wide high);

// Makes a set of any list of intervals, in place. Gaps of up to `gap` numbers are closed, and then
// the smallest, until there are at most `most` intervals.
IntervalSet intervals_tidy(Arena *arena, IntervalSet list, Wide gap, size_t most);

// The set is not empty.
static inline Interval intervals_hull(IntervalSet set)
{
    return (Interval){set.items[0].low, vec_last(&set).high};
}

static inline bool intervals_are_one_number(IntervalSet set)
{
    return set.count == 1 && set.items[0].low == set.items[0].high;
}

Wide intervals_size(IntervalSet set);

// The position of the first interval that ends at or after `number`.
size_t intervals_search(IntervalSet set, Wide number);

// These are exact.
IntervalSet intervals_union(Arena *arena, IntervalSet a, IntervalSet b);
IntervalSet intervals_within(Arena *arena, IntervalSet a, Interval bounds);
IntervalSet intervals_without(Arena *arena, IntervalSet a, IntervalSet b);

// These hold every result for a number from each set, and perhaps more.
IntervalSet intervals_add(Arena *arena, IntervalSet a, IntervalSet b);
IntervalSet intervals_multiply(Arena *arena, IntervalSet a, IntervalSet b);

// The same for a positive divisor. The quotient is rounded down, or else towards zero.
IntervalSet intervals_divide(Arena *arena, IntervalSet a, Wide divisor, bool rounds_down);
IntervalSet intervals_remainder(Arena *arena, IntervalSet a, Wide divisor, bool rounds_down);

#endif
