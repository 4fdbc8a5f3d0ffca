// What memory.c and interleaved.c share.
#ifndef TARGET_CPU_PLACES_H
#define TARGET_CPU_PLACES_H

#include "target/cpu/writer.h"

// One field of the elements that the lanes access.
typedef struct {
    ScalarType stored;
    const char *bits;  // the unsigned integer of that size
    const char *start; // a pointer to the field in element 0
    int64_t step;      // the numbers from there to element 1
    const IrValue *index;
    bool is_by_lane; // in an array of vectors
    bool may_stream;
} GangPlace;

static inline const IrValue *gang_loaded(GangField field)
{
    return field.access->results.items[field.position];
}

static inline const IrValue *gang_stored(GangField field)
{
    return ir_operand(field.access, ir_access_values(field.access) + field.position);
}

// ---- memory.c ----------------------------------------------------------------------------------

GangPlace gang_place(GangWriter *w, GangField accessed);

// For an index that is held as a scalar.
const char *gang_first_address(GangWriter *w, const GangPlace *place);

// The numbers from one lane's to the next's, if that is a small constant; otherwise 0.
int64_t gang_lane_step(const GangWriter *w, const GangPlace *place);

// Between a carrier and the bits that the prelude's loads and stores take.
const char *gang_unpack(GangWriter *w, ScalarType stored, bool is_vector, const char *bits);
const char *gang_pack(GangWriter *w, const GangPlace *place, bool is_vector, const char *value);

// Of all lanes, to consecutive numbers.
const char *gang_store_whole(GangWriter *w, const GangPlace *place, const char *at,
                             const char *bits);

// ---- interleaved.c -----------------------------------------------------------------------------

bool gang_is_interleaved(GangWriter *w, GangField field);

// Defines its result, and those of later loads that can go with it.
void gang_load_interleaved(GangWriter *w, GangField first);

#endif
