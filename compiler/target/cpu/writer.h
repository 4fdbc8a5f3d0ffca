// What the files of the back end for the CPU share.
//
// A shader's function is the code of one *gang*: the lanes of a vector, which go in step. A value
// that all lanes agree on, or that rises evenly from lane to lane, is a C scalar that holds that of
// lane 0. Any other is a vector. Where only some lanes run, a mask says which, and at least one
// does. The others hold any value, and touch no memory.
//
// Nothing that a program has named or quoted appears in the C.
#ifndef TARGET_CPU_WRITER_H
#define TARGET_CPU_WRITER_H

#include "analysis/array_uses.h"
#include "analysis/lane_forms.h"
#include "base/text.h"
#include "target/cpu/cpu.h"

// A C variable, which a barrier must keep if it is used later.
typedef struct {
    const char *type;
    const char *name;
    uint32_t bytes;
    uint32_t last_use; // as in GangWriter.last_uses
    uint64_t slot;     // 1 + its place in the gang's frame; 0 until it has one
} GangVariable;

// One of the fields that a load or a store covers.
typedef struct {
    const IrInst *access;
    size_t position;
} GangField;

typedef struct {
    Shader *shader;
    Arena *arena;
    uint32_t lanes;
    LaneForms forms;
    bool lies_along_loops; // as in Gang

    Text declarations; // at the top of the function
    Text code;
    uint32_t depth;
    const char *mask; // null while all lanes run
    uint32_t masks;   // that have been named

    const ArrayUse *streamed_uses; // of the parameters, under Gang.may_stream; otherwise null

    // Interleaved accesses are not written where they stand.
    bool *is_loaded;        // by IrValue.id
    VEC(GangField) pending; // stores

    // Of scratch memory, as in CpuKernel.
    uint64_t block_bytes;
    uint64_t frame_bytes;
    uint64_t stack_bytes; // of the arrays that are not there

    bool has_barriers;
    uint32_t barriers; // that have been written
    VEC(GangVariable) visible;
    uint32_t *last_uses; // by IrValue.id: the latest instruction that may come before a use
} GangWriter;

#define gang_text(w, ...) arena_printf((w)->arena, __VA_ARGS__)

// ---- cpu.c -------------------------------------------------------------------------------------

// A line that ends in `{` opens a level of indentation, and one that starts with `}` closes it.
void gang_line(GangWriter *w, const char *format, ...) PRINTF_LIKE(2, 3);

// Takes room from `*used`, and gives its offset.
uint64_t gang_reserve(uint64_t *used, uint64_t bytes);

// ---- values.c ----------------------------------------------------------------------------------

// The type in which registers hold it: one of 32 or 64 bits that is no bool.
ScalarType gang_carrier(ScalarType type);
const char *gang_type(GangWriter *w, ScalarType type, bool is_vector);

bool gang_is_vector(const GangWriter *w, const IrValue *value);
bool gang_is_uniform(const GangWriter *w, const IrValue *value);

const char *gang_literal(GangWriter *w, ScalarType type, Scalar value);

// The value as it is held, as a vector, as one or the other, and in the lane that C's `lane` names.
const char *gang_name(GangWriter *w, const IrValue *value);
const char *gang_vector(GangWriter *w, const IrValue *value);
const char *gang_value(GangWriter *w, const IrValue *value, bool as_vector);
const char *gang_lane(GangWriter *w, const IrValue *value);

// Between a value as it is held and as its carrier. They differ for a vector of bools, which is a
// mask.
const char *gang_numbers(GangWriter *w, const IrValue *value, bool as_vector);
const char *gang_from_numbers(GangWriter *w, const IrValue *value, const char *numbers);

// The mask, even if all lanes run.
const char *gang_mask(const GangWriter *w);

void gang_define(GangWriter *w, const IrValue *value, const char *expression);

// Makes a carrier hold a value of a narrower type.
const char *gang_narrow(GangWriter *w, ScalarType type, bool is_vector, const char *expression);

const char *gang_convert(GangWriter *w, const char *to, bool is_vector, const char *expression);

// ---- arithmetic.c ------------------------------------------------------------------------------

// The result of an instruction that has no effect, or of a WARP.
const char *gang_expression(GangWriter *w, const IrInst *inst);

// ---- memory.c ----------------------------------------------------------------------------------

void gang_declare_buffer(GangWriter *w, const IrValue *buffer, const char *address);
void gang_declare_storage(GangWriter *w, const IrValue *array);
void gang_write_load(GangWriter *w, const IrInst *load);
void gang_write_store(GangWriter *w, const IrInst *store);
void gang_write_atomic(GangWriter *w, const IrInst *atomic);

// ---- interleaved.c -----------------------------------------------------------------------------

// Writes the pending stores, unless they can wait until after `next`.
void gang_settle_stores(GangWriter *w, const IrInst *next);

// ---- control.c ---------------------------------------------------------------------------------

void gang_write_region(GangWriter *w, const IrRegion *region);

// ---- barriers.c --------------------------------------------------------------------------------

// Numbers the instructions in their `scratch`, and sets `has_barriers` and `last_uses`.
void gang_find_last_uses(GangWriter *w);

void gang_write_barrier(GangWriter *w, const IrInst *barrier);

#endif
