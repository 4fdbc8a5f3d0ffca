// How each value differs between the lanes of a CPU's vector, which go in step: not at all, by a
// constant from each lane to the next, or in any way. It holds for the lanes that run the value's
// region, modulo 2^32, and so is a proof where the strides of affine.h are a guide.
#ifndef ANALYSIS_LANE_FORMS_H
#define ANALYSIS_LANE_FORMS_H

#include "analysis/affine.h"

// That of a private array says whether its contents are irregular.
typedef struct {
    bool is_irregular;
    int32_t stride; // 0 if it is irregular, or no integer of 32 bits
} LaneForm;

typedef struct {
    LaneForm *forms;     // by IrValue.id
    const IrValue *lane; // null if nothing asks for it
    Affine affine;
} LaneForms;

// Differences start at THREAD_LANE_ID and at atomics, unless there is only one lane.
LaneForms lane_forms_find(Arena *arena, const IrModule *module, const IrRegion *body,
                          uint32_t lanes);

static inline LaneForm lane_form(const LaneForms *forms, const IrValue *value)
{
    return value->is_constant ? (LaneForm){0} : forms->forms[value->id];
}

// Whether an irregular integer mostly has a stride of 1, as one does that is clamped or wrapped.
bool lane_forms_suggest_a_run(LaneForms *forms, const IrValue *value);

#endif
