// The arithmetic of a reduction's partial results, in the form that gpuc_partial_words describes.
//
// A partial result is one or two u32 words whatever the target's type, so a 64-bit target needs no
// 64-bit feature unless its terms do.
#ifndef SCHEDULE_PARTIAL_H
#define SCHEDULE_PARTIAL_H

#include "ir/shorthand.h"

// The partial result of no terms, which leaves the target as it is.
IrWords partial_identity(IrBuilder *b, const gpuc_reduction *reduction);

IrWords partial_of_term(IrBuilder *b, const gpuc_reduction *reduction, IrValue *term, bool negated);

IrWords partial_combine(IrBuilder *b, const gpuc_reduction *reduction, IrWords left, IrWords right);

#endif
