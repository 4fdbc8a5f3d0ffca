// Numbers as people write them, in a table's cell or on the command line. No locale has a say.
#ifndef DATA_NUMERAL_H
#define DATA_NUMERAL_H

#include <string.h>

#include "gpuc.h"

typedef struct {
    const char *start;
    size_t length;
} Slice;

// What the points and commas in a numeral show.
typedef enum {
    MARKS_NONE,
    MARKS_DECIMAL,   // 1,5
    MARKS_GROUPED,   // 1.234,5 or 1.234.567: the other mark groups thousands
    MARKS_AMBIGUOUS, // 1,234: the mark is decimal or groups thousands
} Marks;

typedef struct {
    Marks marks;
    char mark; // the decimal one, or the ambiguous one
    bool is_negative;
    bool is_word; // `nan`, `inf`, `true` or `false`
    bool is_long; // it has more digits than `significand` holds
    double word;
    Slice digits;         // with their marks
    uint64_t significand; // all of them, as one number
    size_t decimals;      // those that follow `mark`
    int64_t exponent;
} Numeral;

// Whether the text is a number in some notation.
bool numeral_parse(Slice text, Numeral *numeral);

static inline bool numeral_is_one(Slice text)
{
    return numeral_parse(text, &(Numeral){0});
}

// Converts a numeral whose decimal mark is `point`. Gives null, or why it cannot, worded to follow
// the number and perhaps kept in `misfit`.
const char *numeral_convert(const Numeral *numeral, char point, gpuc_type type, gpuc_value *value,
                            char *misfit);

// Both of those at once, and faster, for a minus, a few digits and perhaps the decimal mark
// `point`, if that is not zero. False for anything else, and for a number that may not fit.
bool numeral_read_plain(Slice text, char point, gpuc_type type, gpuc_value *value);

bool slice_equals_word(Slice text, const char *word); // in any letter case

static inline bool slices_are_equal(Slice a, Slice b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

#endif
