// Numbers as people write them, in a table's cell or on the command line. No locale has a say.
#ifndef DATA_NUMERAL_H
#define DATA_NUMERAL_H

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
} Notation;

// Whether the text is a number in some notation. `nan`, `inf`, `true` and `false` are.
bool numeral_recognise(Slice text, Notation *notation);

// Converts a recognised numeral whose decimal mark is `point`. Gives null, or why it cannot,
// worded to follow the number and perhaps kept in `misfit`.
const char *numeral_convert(Slice text, char point, gpuc_type type, gpuc_value *value,
                            char *misfit);

bool slice_equals_word(Slice text, const char *word); // in any letter case

#endif
