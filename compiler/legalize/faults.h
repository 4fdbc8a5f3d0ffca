// Makes checks and assertions explicit, and tells the scheduler beforehand what that will cost.
#ifndef LEGALIZE_FAULTS_H
#define LEGALIZE_FAULTS_H

#include "legalize/shader.h"

// Gives FACT_STOPS_AT_FAULT to the loops that need it.
void faults_mark_loops(Shader *s);

// A `forall`'s body is still one iteration at this point. With `by_thread`, an iteration only
// leaves its fault with its thread, and legalize_fault_report must follow once threads have code.
void legalize_faults(Shader *s, bool by_thread);
void legalize_fault_report(Shader *s);

// The CPU device's step in place of those. It leaves each check as an ASSERT with these further
// operands, the fields of gpuc_fault_record. A failure ends the whole block at once.
void legalize_fault_exits(Shader *s);

enum {
    EXIT_SITE = 1,
    EXIT_INDEX,
    EXIT_LENGTH,
    EXIT_ITERATION,
    EXIT_OPERAND_COUNT = EXIT_ITERATION + MAX_FORALL_AXES
};

// Whether the instruction is an assertion, or has a check that will be made.
bool faults_are_possible(const Shader *s, const IrInst *inst);

// What the step adds to an instruction, in the units of cost_size.
typedef struct {
    uint64_t size;
    uint64_t branches;
} FaultCost;

FaultCost faults_cost(const Shader *s, const IrInst *inst);

// What it adds to an iteration in which faults are possible, beside one branch.
enum {
    FAULT_REPORT_SIZE = 24,
    FAULT_REPORT_TRIPS = FAULT_WORD(iteration), // as cost_trips counts the clearing of its note
};

#endif
