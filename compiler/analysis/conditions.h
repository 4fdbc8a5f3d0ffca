// Takes conditions apart, whichever of AND, OR, NOT, SELECT and IF they are made with.
#ifndef ANALYSIS_CONDITIONS_H
#define ANALYSIS_CONDITIONS_H

#include "ir/ir.h"

enum {
    MAX_LITERALS = 32
};

typedef struct {
    IrValue *value;
    bool truth;
    bool is_leaf; // nothing else in the list follows from it
} Literal;

typedef struct {
    Literal items[MAX_LITERALS];
    size_t count;
} Literals;

// What is certain when `condition` has the value `truth`, in the order of evaluation.
void condition_implies(IrValue *condition, bool truth, Literals *literals);

// Whether the literals settle `condition`, and how.
bool condition_follows(const Literals *literals, const IrValue *condition, bool *truth);

// A value that a SELECT or an IF picks from two.
typedef struct {
    IrValue *condition;
    IrValue *arms[2]; // IR_THEN, IR_ELSE
} Pick;

bool value_is_pick(const IrValue *value, Pick *pick);

#endif
