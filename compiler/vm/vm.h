// Runs a program: its host code on a register machine, and its kernels through libgpuc.
#ifndef VM_VM_H
#define VM_VM_H

#include "diag/diag.h"
#include "ir/ir.h"

// The selector of the checking interpreter, which needs no Vulkan.
#define VM_REFERENCE_DEVICE "reference"

// docs/reference-device.md says how a tolerance is applied.
#define VM_DEFAULT_TOLERANCE 1e-4

typedef enum {
    VM_STDOUT,
    VM_STDERR,
} VmStream;

typedef struct {
    const char *const *words; // name=value, for the parameters of `main`
    size_t word_count;

    const char *device; // a selector of gpuc.h, or VM_REFERENCE_DEVICE; null for "auto"
    bool verify;        // run each launch on the reference device too, and compare
    double tolerance;   // for floats under `verify`; zero asks for equal values
    bool unchecked;     // leave the index and division checks out of kernels
    bool fast_math;
    bool validate; // a message from the Vulkan validation layer fails the run
    bool force_staging;
    const char *tuning;     // as in EmitOptions
    double max_dispatch_ms; // as in gpuc_device_desc
    gpuc_frames_desc frames;

    // The tag of an event is the IrInst that caused it.
    gpuc_observer observer;
    // Gets the observer's context before each LAUNCH and FRAME_NEXT. May be null.
    void (*on_step)(void *context, const IrInst *inst, const gpuc_device_info *device);
    // The same, once all has succeeded and before the outputs replace their files. False ends the
    // run as a bad request. May be null.
    bool (*on_success)(void *context);

    // Must deliver the bytes at once, since the VM does the buffering. False ends the run.
    bool (*write)(void *context, VmStream stream, const char *bytes, size_t length);
    void *write_context;
    bool interactive; // someone is watching VM_STDOUT, so it is not buffered
} VmOptions;

typedef enum {
    VM_FINISHED,
    VM_PROGRAM_FAULT,   // a failed check, a race, or a difference between the devices
    VM_BAD_REQUEST,     // a wrong argument or a bad file, as VM_STDERR has been told
    VM_OUTPUT_FAILED,   // VmOptions.write refused
    VM_MACHINE_FAILURE, // no device, a missing feature, a limit, no memory, a lost device
} VmOutcome;

// `module` has been through pipeline_prepare. A fault or a failure of the machine is reported to
// `diags`. All of the program's output has been written when this returns.
VmOutcome vm_run(IrModule *module, const VmOptions *options, Diagnostics *diags);

#endif
