// One number in memory, by its type. Addresses need no alignment.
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

// The stride that gpuc_element_on_device gives.
uint32_t field_stride_on_device(const gpuc_element *element, uint32_t features);

gpuc_value field_load(gpuc_type type, const void *address);

// An integer wraps, and a float rounds to the nearest.
void field_store(gpuc_type type, void *address, gpuc_value value);

// Whether a value of integer type `from` is also a value of integer type `to`.
bool field_fits(gpuc_type to, gpuc_type from, gpuc_value value);

#endif
