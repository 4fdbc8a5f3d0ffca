// Array elements, and conversion between two layouts of one.
#ifndef CORE_ELEMENT_H
#define CORE_ELEMENT_H

#include "gpuc.h"

// It has fields, each of a known type and inside the stride.
bool element_is_valid(const gpuc_element *element);

bool element_equals(const gpuc_element *a, const gpuc_element *b);

enum {
    ELEMENT_TEXT_SIZE = 160
};

// "f32", or "{f32 at 0, u8 at 4} in 8 bytes". Gives `text`.
const char *element_describe(const gpuc_element *element, char text[ELEMENT_TEXT_SIZE]);

// Their fields pair up, integer with integer and float with float.
bool element_converts(const gpuc_element *a, const gpuc_element *b);

typedef struct {
    size_t index;
    gpuc_type from;
    gpuc_type to;
    gpuc_value value;
} Misfit;

// Returns false, and says which, if an integer does not fit. Padding in `to` may be overwritten.
bool element_convert(const gpuc_element *to_layout, void *to, const gpuc_element *from_layout,
                     const void *from, size_t count, Misfit *misfit);

#endif
