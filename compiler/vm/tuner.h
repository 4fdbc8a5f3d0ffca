// Tunes kernels on the device that runs them, and keeps the winners for later runs.
#ifndef VM_TUNER_H
#define VM_TUNER_H

#include "core/backend.h"
#include "target/emit.h"

typedef enum {
    TUNED_EARLIER,  // a winner of another run is in use
    TUNED_NOW,      // one has been found and kept
    TUNED_IN_VAIN,  // one has been found, and cannot be written to the folder
    UNTUNED_BEST,   // no candidate is faster than the default by more than noise
    UNTUNED_SLOW,   // its launch takes too long to be timed in the time that is left
    UNTUNED_VARIES, // two runs of the default give different bits
    UNTUNED_FAILS,  // the default faults, or there is no memory for copies of its arrays
} TunerVerdict;

// For one version of a kernel. Times are in nanoseconds, and 0 if it was not timed.
typedef struct {
    TunerVerdict verdict;
    const IrKernel *kernel;
    Span span;
    const gpuc_launch_desc *launch;
    const char *choices; // the winner's changes to the table of schedule/tuning.h
    uint32_t timed;      // candidates
    uint32_t differing;  // those that were left out since their results had other bits
    bool was_cut_short;  // by the time
    double default_time;
    double time;
} TunerReport;

typedef struct {
    const char *folder; // of the winners; null to use none
    bool searches;      // for new ones, in the place of using those
    double seconds;     // that the searches may still take
    void (*report)(void *context, const TunerReport *report); // may be null
    void *context;
} Tuner;

// A version of a kernel, as it has been compiled for a launch that is about to be made.
typedef struct {
    gpuc_device *device;
    const IrModule *module;
    const Sources *sources;
    const IrInst *launch;
    const EmitOptions *options; // with that launch
    const EmittedKernel *by_default;
    void *source; // for gpuc_kernel.context
} TunerSubject;

// ---- tuner.c -----------------------------------------------------------------------------------

// The version that is to run. A search leaves the program's arrays and counters as they were, and
// must not meet the fault of an earlier launch.
EmittedKernel tuner_choose(Tuner *tuner, const TunerSubject *subject, size_t kernels_left);

// ---- winners.c ---------------------------------------------------------------------------------

EmitOptions winners_options(Arena *arena, const TunerSubject *subject, const char *choices);

// False if the choices give no kernel that is sure to round as the default does.
bool winners_emit(const TunerSubject *subject, const char *choices, EmittedKernel *out);

// Gives the choices of the subject's winner, or null.
const char *winners_recall(const char *folder, const TunerSubject *subject, EmittedKernel *out);

// With no choices, it drops an earlier winner. False if the folder cannot be written to.
bool winners_keep(const char *folder, const TunerSubject *subject, const char *choices,
                  const EmittedKernel *winner);

// ---- trials.c: runs of the subject's launch, on copies of all that it writes -------------------

typedef struct Trials Trials;

// Null if there is no memory. Until trials_end, the device's counters and observer are theirs.
Trials *trials_begin(const TunerSubject *subject);
void trials_end(Trials *trials);

typedef enum {
    TRIAL_AGREES, // with the first kernel that was added, bit for bit
    TRIAL_DIFFERS,
    TRIAL_FAILS,
} TrialOutcome;

// Loads and runs a kernel, which must outlast the trials.
TrialOutcome trials_add(Trials *trials, const EmittedKernel *emitted, gpuc_kernel **kernel);

// In nanoseconds, and infinite if the launch fails.
double trials_time(Trials *trials, gpuc_kernel *kernel);

#endif
