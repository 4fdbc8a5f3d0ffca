// A kernel on its way from portable IR to a shader, and the steps that take it there.
//
// Each step rewrites IR to IR, on a private copy of the kernel's function, so that a back end only
// has to translate one instruction at a time. What is left at the end is *plain* IR:
//
// - Nothing is checked, and every access has one axis and an index that is in range.
// - Arithmetic stays where every driver agrees: see arithmetic.c.
// - There is no COPY, CLEAR, ASSERT, ACCUMULATE or TRACE.
// - THREAD describes one dispatch, not the whole launch, and is never GLOBAL_IDX.
// - WARP takes 32 bits or an f64, and the only shuffle is SHUFFLE.
// - The only atomic operation on floats is an ADD that the device has.
#ifndef LEGALIZE_SHADER_H
#define LEGALIZE_SHADER_H

#include <stddef.h>

#include "ir/build.h"
#include "schedule/tuning.h"
#include "target/emit.h"

// A parameter of the function that comes from the parameter block.
typedef struct {
    IrValue *value;
    uint32_t offset;
} BlockMember;

// A buffer of 32-bit numbers, seen through the same binding as an array of vectors of u32 or u64.
// An access covers a whole vector.
typedef struct {
    const IrValue *buffer;
    IrValue *handle;
} View;

// A small buffer that is touched only by one atomic operation, whose order does not matter.
typedef struct {
    IrValue *buffer;
    uint32_t count;
    AtomicOp op; // ADD stands for SUB too
} Tally;

typedef struct {
    Arena *arena;
    IrModule *module;
    const Sources *sources;
    const EmitOptions *options;
    const IrKernel *kernel;
    Tuning tuning;
    EmitForecast forecast;
    bool is_heavy;         // the forecast is of enough work to be worth more code
    gpuc_kernel_desc desc; // takes its sites and code at the end

    // The copy. Its values are numbered from `first_value`, constants aside.
    IrFunc *func;
    uint32_t first_value;

    // Parameters of the copy, by where they come from.
    IrValues buffers;      // in the order of their bindings
    IrValue *fault_record; // an array of u32; null until a site needs it
    VEC(View) views;
    VEC(Tally) tallies;
    VEC(BlockMember) block; // in the order of their offsets
    struct {
        IrValue *first[MAX_FORALL_AXES];
        IrValue *count[MAX_FORALL_AXES];
        IrValue *two;
        IrValue *run;
    } header; // as in gpuc_parameter_header

    VEC(gpuc_site) sites;
    VEC(Span) site_spans;
    // In a heavy kernel, an iteration leaves its fault here, and the thread reports it at the end.
    IrValue *thread_fault;

    // With reductions, the loop over a thread's iterations, if the driver's cap may have to
    // shorten it. Its max_trips is desc.max_run.
    IrInst *run_loop;

    // The driver sees each group as one row of threads, whatever the shape in `desc`.
    bool flat_groups;
} Shader;

// Copies the kernel's function and gives it the header's fields as further parameters.
Shader shader_create(IrModule *module, const Sources *sources, const IrKernel *kernel,
                     const EmitOptions *options);

// ---- The steps, in order -----------------------------------------------------------------------
//
// A back end may leave out unrolling, tiles and merging, and then never sets `is_heavy`.

// Sets desc.group_size.
void shader_choose_group(Shader *s);

void shader_find_tallies(Shader *s);

// Makes checks and assertions explicit. A `forall`'s body is still one iteration at this point.
void legalize_faults(Shader *s);

void legalize_traces(Shader *s);
void shader_unroll_loops(Shader *s);

// A `forall` takes one of these. The first runs its body once in each thread that has an iteration.
void shader_map_iterations(Shader *s);
void shader_map_tiles(Shader *s);
void shader_lower_reductions(Shader *s);

void legalize_fault_report(Shader *s);
void legalize_threads(Shader *s);
void legalize_memory(Shader *s);
void legalize_warps(Shader *s);
void legalize_arithmetic(Shader *s);
void shader_merge_accesses(Shader *s);

// Comes last, since other steps add loops.
void legalize_loop_cap(Shader *s);

// ---- For the steps -----------------------------------------------------------------------------

// The place of a gpuc_fault_record's field in Shader.fault_record.
#define FAULT_WORD(field) ((int64_t)(offsetof(gpuc_fault_record, field) / sizeof(uint32_t)))

// Adds a buffer of u32 to the function's parameters. The caller gives it a binding.
IrValue *shader_add_words(Shader *s, const char *name);

// What names the running iteration along an axis: the `forall` variable, or kernel.global_idx.
IrValue *shader_iteration(const Shader *s, IrBuilder *b, uint32_t axis);

// Lists a site, whose position comes from `span`, and gives the u32 that stands for it in the
// fault record.
IrValue *shader_add_site(Shader *s, gpuc_site site, Span span);

// Writes `site` to a word of the fault record unless that is taken, and gives whether it did.
IrValue *shader_claim_fault(const Shader *s, IrBuilder *b, int64_t word, IrValue *site);

// Gets a builder just before `inst`, whose operands are up to date.
typedef void ShaderRewrite(Shader *s, IrBuilder *b, IrInst *inst);

// Calls `rewrite` on each instruction in program order, except those that it adds.
void shader_rewrite(Shader *s, ShaderRewrite *rewrite);

// Removes `inst`. Within shader_rewrite, later uses of its result become uses of `value`.
void shader_replace(IrInst *inst, IrValue *value);

// A builder before the first instruction, or before the final yield.
IrBuilder shader_start(const Shader *s);
IrBuilder shader_end(const Shader *s);

#endif
