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
