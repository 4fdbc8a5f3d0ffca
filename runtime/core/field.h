// One number in memory, by its type, and elements of several. Addresses need no alignment.
#ifndef CORE_FIELD_H
#define CORE_FIELD_H

#include "gpuc.h"

static inline bool field_is_signed(gpuc_type type)
{
    return type == GPUC_I8 || type == GPUC_I16 || type == GPUC_I32 || type == GPUC_I64;
}

static inline bool field_is_float(gpuc_type type)
{
    return type == GPUC_F16 || type == GPUC_F32 || type == GPUC_F64;
}

uint32_t field_size(gpuc_type type); // in bytes; a bool takes one
const char *field_type_name(gpuc_type type);

// The feature without which a buffer holds the type in 32 bits, or 0.
uint32_t field_storage_feature(gpuc_type type);

// The type that carries a value in a parameter block or a record, where nothing is below 32 bits.
gpuc_type field_carrier(gpuc_type type);

static inline uint32_t field_words(gpuc_type type)
{
    return field_size(field_carrier(type)) / (uint32_t)sizeof(uint32_t);
}

gpuc_value field_load(gpuc_type type, const void *address);

// An integer wraps, and a float rounds to the nearest.
void field_store(gpuc_type type, void *address, gpuc_value value);

// The nearest value of a float type.
static inline double field_round(gpuc_type type, double value)
{
    unsigned char rounded[sizeof value];
    field_store(type, rounded, (gpuc_value){.f = value});
    return field_load(type, rounded).f;
}

// Whether a value of integer type `from` is also a value of integer type `to`, or a float that is
// finite stays so when it is rounded to the float type `to`.
bool field_fits(gpuc_type to, gpuc_type from, gpuc_value value);

// ---- element.c: array elements, and conversion between two layouts of one ----------------------

// It has fields, each of a known type and inside the stride.
bool element_is_valid(const gpuc_element *element);

bool element_equals(const gpuc_element *a, const gpuc_element *b);

// Whether some of its bytes belong to no field. A conversion leaves those alone.
bool element_has_gaps(const gpuc_element *element);

enum {
    ELEMENT_TEXT_SIZE = 160,
    VALUE_TEXT_SIZE = 320, // the largest f64 prints with 309 digits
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

// Returns false, and says which, if a number does not fit. Padding in `to` may be overwritten.
bool element_convert(const gpuc_element *to_layout, void *to, const gpuc_element *from_layout,
                     const void *from, size_t count, Misfit *misfit);

#endif
