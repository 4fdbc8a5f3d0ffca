// A kernel on its way from portable IR to a shader, and the steps that make it legal for a driver.
// target/kernel.c runs them, and those of the kernel's schedule, in order.
//
// Each step rewrites IR to IR, on a private copy of the kernel, so that a back end only has to
// translate one instruction at a time. What is left at the end is *legal* IR:
//
// - Nothing is checked, and every access has one axis and an index that is in range.
// - Arithmetic stays where every driver agrees: see math.c and arithmetic.c.
// - There is no COPY, CLEAR, ASSERT, ACCUMULATE or TRACE.
// - THREAD describes one dispatch, not the whole launch, and is never GLOBAL_IDX.
// - WARP takes 32 bits or an f64, and the only shuffle is SHUFFLE. It and THREAD mean the driver's
//   subgroups, not the language's warps: see lanes.h.
// - The only atomic operation on floats is an ADD that the device has.
//
// For the CPU device, checks stay as the ASSERTs of faults.h, and gang_threads.c says what is left
// of THREAD and WARP.
#ifndef LEGALIZE_SHADER_H
#define LEGALIZE_SHADER_H

#include <stddef.h>

#include "ir/shorthand.h"

typedef struct {
    gpuc_profile profile;
    bool fast_math;       // the driver may reassociate and fuse floats, and use its own functions
    bool strict_math;     // floats keep their written order and roundings; never with fast_math
    bool unchecked;       // no checks of an index, a divisor or overflow; assertions stay
    bool source_lines;    // the code says which line each instruction comes from
    bool lacks_warp_ids;  // the shading language has no THREAD_WARP_ID
    bool has_own_buffers; // the host binds those of own_buffers.c, which the ABI does not have
    bool lacks_aliases;   // a binding can be declared only once, so a View must replace its buffer
    bool lacks_offsets;   // fields of an element cannot be placed, so gaps must be filled
} ShaderOptions;

// The time that SwiftShader takes to compile a loop doubles with each branch in it, so no choice
// multiplies them past this.
enum {
    MAX_LOOP_BRANCHES = 16
};

// A parameter of the function that comes from the parameter block.
typedef struct {
    IrValue *value;
    uint32_t offset;
} BlockMember;

// A buffer of 32-bit numbers, seen through the same binding as an array of vectors: of u32 or u64,
// or with `lacks_aliases` perhaps of its own type. An access covers a whole vector.
typedef struct {
    const IrValue *buffer;
    IrValue *handle;
} View;

typedef struct {
    Arena *arena; // dies with the shader
    Arena *kept;  // for what `desc` and `site_spans` point to
    const Sources *sources;
    const ShaderOptions *options;
    gpuc_kernel_desc desc;

    // The copy, alone in a module of its own.
    IrModule *module;
    const IrKernel *kernel;
    IrFunc *func;
    bool is_twin; // it comes from legalize_twin

    // Parameters of the copy, by where they come from.
    IrValues buffers;      // in the order of their bindings
    VEC(uint64_t) lengths; // of those in `desc`, in elements; 0 unless a constant
    IrValue *fault_record; // an array of u32; null until a site needs it
    VEC(View) views;
    VEC(BlockMember) block; // in the order of their offsets
    struct {
        IrValue *first[MAX_FORALL_AXES];
        IrValue *count[MAX_FORALL_AXES];
        IrValue *two;
        IrValue *run;
    } header; // as in gpuc_parameter_header

    // Axes are numbered as they are scheduled: in the function, in `header` and in THREAD. Each has
    // this number in the source, which is the one that hosts know it by.
    uint32_t written_axis[MAX_FORALL_AXES];

    // Of own_buffers.c: the contents of one, and each thread's share of the other.
    VEC(uint32_t) table_words;
    uint32_t spilled_words;

    VEC(gpuc_site) sites;
    Spans site_spans;
    // Where iterations leave their faults, if their thread is to report one at its end.
    IrValue *thread_fault;
    // Where panels are packed, it stands for whether a tile is the first of its column.
    IrValue *begins_column;

    // With reductions, the loop over a thread's iterations, if the driver's cap may have to
    // shorten it. Its max_trips is desc.max_run.
    IrInst *run_loop;

    // Threads exchange nothing through buffers, so a barrier need not wait for accesses to them.
    bool barriers_skip_buffers;
    bool teams_share_buffers; // a member may touch what another has written

    // The driver sees each group as one row of threads, whatever the shape in `desc`.
    bool flat_groups;
} Shader;

// Copies the kernel into `arena`, and gives its function the header's fields as further parameters.
// `interface` is the descriptor that the steps complete.
Shader shader_create(Arena *arena, const IrModule *module, const Sources *sources,
                     const IrKernel *kernel, gpuc_kernel_desc interface,
                     const ShaderOptions *options);

// ---- The steps, beside those of faults.h --------------------------------------------------------

// A `forall`'s body is still one iteration at this point.
void legalize_traces(Shader *s);

// These come after its iterations have been mapped onto threads.
void legalize_threads(Shader *s);
void legalize_memory(Shader *s);
void legalize_warps(Shader *s);
void legalize_math(Shader *s);
void legalize_arithmetic(Shader *s);
void legalize_float_words(Shader *s);

// For the CPU device, in place of legalize_threads and legalize_warps.
void legalize_gang_threads(Shader *s, uint32_t lanes);

// A copy of the kernel with the further parameters of its twin, and the step that puts them to use.
const IrKernel *legalize_twin(Arena *arena, const IrModule *module, const IrKernel *kernel);
void legalize_futures(Shader *s);

// cost_size, with the code that legalize_math will put in place of the instruction.
uint64_t legalize_size(const Shader *s, const IrInst *inst);

// This comes once accesses have been merged. Large private arrays move only if it `spills`.
void legalize_own_buffers(Shader *s, bool spills);

// The words of the private arrays that it would move.
uint64_t legalize_spillable_words(const Shader *s);

// These come last, since other steps add loops and rebuild them.
void legalize_endless_loops(Shader *s);
void legalize_loop_cap(Shader *s);

// ---- For the steps -----------------------------------------------------------------------------

// The place of a gpuc_fault_record's field in Shader.fault_record.
#define FAULT_WORD(field) ((int64_t)(offsetof(gpuc_fault_record, field) / sizeof(uint32_t)))

// Adds a buffer of u32 to the function's parameters. The caller gives it a binding.
IrValue *shader_add_words(Shader *s, const char *name);

// With `lacks_aliases`, the View that all accesses of the buffer go through. Null if there is none.
IrValue *shader_view_in_place_of(const Shader *s, const IrValue *buffer);

// What names the running iteration along an axis of the source: the `forall` variable, or
// kernel.global_idx.
IrValue *shader_iteration(const Shader *s, IrBuilder *b, uint32_t written_axis);

// An i32: the threads of a group along the axis.
IrValue *shader_block_dim(const Shader *s, IrBuilder *b, uint32_t axis);

// Whether it has a warp operation, or asks for the size of a warp or for a lane.
bool shader_sees_warps(const Shader *s);

// The lane that a shuffle of any kind reads, for the thread in `lane`.
IrValue *shader_source_lane(IrBuilder *b, IrValue *lane, const IrInst *shuffle);

// A u32 zero that the driver cannot see through.
IrValue *shader_hidden_zero(const Shader *s, IrBuilder *b);

// Whether it is for the CPU device, whose arithmetic is IEEE 754's, with no driver in between.
static inline bool shader_is_native(const Shader *s)
{
    return s->options->profile.vector_bytes > 0;
}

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

// Has the code from `first` up to `end` use `value` for the `forall`'s variable of that axis.
void shader_replace_variable(const Shader *s, uint32_t axis, IrValue *value, IrInst *first,
                             const IrInst *end);

#endif
