// The back end: from outlined kernels to what libgpuc, or a foreign host, needs to run them.
//
// Everything that comes back lives in the module's arena. The same input gives the same bytes.
// docs/kernel-abi.md is the contract between a kernel and its host.
#ifndef TARGET_EMIT_H
#define TARGET_EMIT_H

#include <jansson.h>

#include "core/kernel_memory.h"
#include "schedule/schedule.h"

typedef struct {
    gpuc_profile profile;
    bool fast_math;      // the driver may reassociate and fuse floats, and use its own functions
    bool strict_math;    // floats keep their written order and roundings; never with fast_math
    bool unchecked;      // no index or divisor checks; assertions stay
    const char *name;    // of the program: its file's, without folder or extension; may be null
    bool source_lines;   // modules say which line each instruction comes from
    bool disassemble;    // emit_files writes each module as text too
    const char *tuning;  // changes to the table of schedule/tuning.h, which it accepts; may be null
    bool by_address;     // buffers are reached by device address; see gpuc_kernel_desc
    bool lacks_warp_ids; // as in ShaderOptions
    bool lacks_aliases;  // likewise
    bool lacks_offsets;  // likewise
    bool stays_untuned;  // as in ScheduleRequest
    bool keeps_shader;   // in the module's arena, for EmittedKernel.shader
    bool has_own_buffers; // as in ShaderOptions; EmittedKernel.memory then goes to kernel_create
    // A launch to tune for; may be null. The code is right for every other launch too.
    const gpuc_launch_desc *launch;
    bool is_frequent; // however small that launch, it comes often enough to be worth tuning
    bool is_verified; // results are to be compared with the reference device's, so sums keep order
    bool is_twin; // it loads IrKernel.future_parameters, and must be given the kernel's schedule
    const Schedule *schedule; // if not null, it stands in for the one that would be chosen
} EmitOptions;

gpuc_element emit_element(Arena *arena, const IrArrayType *type);

// What a launch needs to know, without code, features, group size or sites. The buffers, the
// scalar parameters and the reductions are each in the order of the function's parameters.
gpuc_kernel_desc emit_interface(Arena *arena, const IrKernel *kernel);

typedef struct {
    gpuc_kernel_desc desc;  // the interface, completed, with validated SPIR-V
    uint32_t line;          // of the kernel in its source file
    const Span *site_spans; // one for each of desc.sites
    const char *error;      // null, unless a bug of the compiler has made the rest unusable
    KernelMemory memory;
    Schedule schedule;
    LaunchEstimate estimate;
    uint32_t axis_order[MAX_FORALL_AXES]; // in which a group takes iterations, the fastest first
    bool has_flat_groups;                 // it uses warps, so the driver sees its group as one row
    const Shader *shader; // the legal IR that the code was written from; null unless it is kept
} EmittedKernel;

// Leaves the module as it is, and keeps nothing but the result. A feature or a limit that the
// profile lacks is no error here: the descriptor says what the code needs, and gpuc_kernel_create
// compares.
EmittedKernel emit_kernel(const IrModule *module, const Sources *sources, const IrKernel *kernel,
                          const EmitOptions *options);

// The kernel that works out futures for twins.
EmittedKernel emit_evaluator(const IrModule *module, const EmitOptions *options);

// The schedule that emit_kernel would apply, as schedule_describe words it.
const char *emit_schedule_text(const IrModule *module, const Sources *sources,
                               const IrKernel *kernel, const EmitOptions *options,
                               const char *margin);

typedef struct {
    const char *name; // without a folder
    const void *bytes;
    size_t size;
} EmittedFile;

typedef struct {
    VEC(EmittedFile) files;
    const char *error; // as in EmittedKernel
} EmittedFiles;

// The output of `gpuc emit`: a .spv file for each kernel, then manifest.json.
EmittedFiles emit_files(IrModule *module, const Sources *sources, const EmitOptions *options);

// A profile as the manifest shows it. The caller releases it.
json_t *emit_profile_json(const gpuc_profile *p);

#endif
