// Runs a module's host code on a register machine, which leaves arrays, text, files and launches to
// runtime/host as exported C does. Kernels are compiled at their first launch, and kept.
#ifndef VM_VM_H
#define VM_VM_H

#include "cluster/distributor.h"
#include "core/fault.h"
#include "host/host.h"
#include "target/emit.h"
#include "vm/bytecode.h"
#include "vm/tuner.h"

// Any function may be null. The first two give null, or why the run must end as a bad request.
typedef struct {
    // Before each LAUNCH, FRAME_NEXT, OUTPUT and SAVE, and with `live` now and then in a LOOP that
    // may not end. With it, the tag of a device's event is an IrInst.
    const char *(*on_step)(void *context, const IrInst *inst, const gpuc_device_info *device);
    // Once a program has succeeded, before its outputs replace their files.
    const char *(*on_success)(void *context);
    gpuc_status (*commit)(gpuc_outputs *outputs);       // in the place of gpuc_outputs_commit
    gpuc_status (*commit_early)(gpuc_outputs *outputs); // this and the next are as in RunFiles
    const char *trace;
    void *context;
    LiveState *live; // may be null; see handover.c
} VmWatcher;

typedef struct {
    gpuc_device *device;
    bool device_interprets; // it takes each kernel's KernelSource, and no SPIR-V
    EmitOptions kernels;    // the VM adds the profile and the launch, and `by_address` if it must
    HostOutput output;
    VmWatcher watcher;
    Tuner tuner;
    ClusterOptions cluster;
    // Receives why a run was refused or interrupted. Any other failure is a diagnostic.
    const char **refusal;
} VmOptions;

typedef struct Machine Machine;

// `module` has been through pipeline_prepare, and its arena holds the machine.
Machine *vm_create(IrModule *module, Diagnostics *diags, const VmOptions *options);
void vm_destroy(Machine *m);

// Calls `body`, which may use vm_call and the operations of runtime/host. A failure there without a
// place is put at `span`.
gpuc_status vm_perform(Machine *m, Span span, HostBody *body, void *context);

void vm_call(Machine *m, const IrFunc *func, const Register *arguments, Register *results);

// Performs the module's entry. `words` are name=value, for the parameters of `main`.
gpuc_status vm_run(Machine *m, const char *const *words, size_t word_count,
                   const gpuc_frames_desc *frames);

// The same for another function, which takes nothing and gives nothing.
gpuc_status vm_run_alone(Machine *m, const IrFunc *func);

// ---- wording.c: the text that bytecode gives, on the host and the reference device alike -------

// Appends the format of an APPEND or a TRACE, or gives false if there is no memory. `strings` may
// be null on the device.
bool format_step(Writer *line, VmStep step, const Strings *strings);

typedef struct {
    const char *code;
    const char *message; // in the words that libgpuc uses for a device's checks
    const char *fix;     // may be null
} FailedCheck;

// `step` is an ASSERT, or where the interpreter has stopped without delegating. `where` gives the
// kernel and the iteration, and is zeroed on the host.
FailedCheck describe_failed_check(Arena *arena, VmStep step, Fault where);

// Takes a code as the runtime spells it.
DiagCode diag_code_named(const char *text);

#endif
