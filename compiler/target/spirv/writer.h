// What the files of the SPIR-V back end share.
//
// Integers of either sign have one unsigned SPIR-V type, since the opcodes say how to read them.
// Those of 8 and 16 bits are held in 32, extended by their own sign.
#ifndef TARGET_SPIRV_WRITER_H
#define TARGET_SPIRV_WRITER_H

#include "legalize/shader.h"
#include "target/spirv/module.h"

// What stands for an IR value.
typedef struct {
    SpvId id;                  // for a handle, its variable
    const gpuc_field *storage; // for a handle, its fields as they lie in memory
    const uint32_t *members;   // for a buffer of structs: the member that each field is
    SpvId address_type;        // for a buffer that is reached by address, which `id` then is
    bool keeps_signs;          // for an array: its `i32` fields are declared as signed
} Translation;

typedef struct {
    Shader *shader;
    SpirvModule module;
    Translation *values; // by IrValue.id
    SpvId block;         // the label of the block that is being written
    SpvId glsl;          // the GLSL.std.450 instructions
    SpvId block_dim[MAX_FORALL_AXES];
    Words inputs; // the built-in variables in use
    SpvId builtins[THREAD_LANE_ID + 1];
    SpvId types[SCALAR_TYPE_COUNT]; // 0 for one that is not in use
    const IrInst *untranslated;     // an instruction that legal IR should not have
} SpirvWriter;

// ---- values.c ----------------------------------------------------------------------------------

// Declares a capability, and notes the device feature that it takes.
void writer_require(SpirvWriter *w, SpvCapability capability, gpuc_feature feature);

SpvId writer_type(SpirvWriter *w, ScalarType type);
SpvId writer_vector(SpirvWriter *w, ScalarType type, uint32_t length);
SpvId writer_pointer(SpirvWriter *w, SpvStorageClass storage, SpvId pointee);
SpvId writer_variable(SpirvWriter *w, SpvStorageClass storage, SpvId type);
SpvId writer_constant(SpirvWriter *w, ScalarType type, Scalar value);
SpvId writer_u32(SpirvWriter *w, uint32_t value);

SpvId writer_id(SpirvWriter *w, const IrValue *value);
#define writer_operand(w, inst, position) writer_id(w, ir_operand(inst, position))
void writer_bind(SpirvWriter *w, const IrValue *value, SpvId id);

// An instruction in the current block: with a result of any type, of a scalar type, or with none.
#define writer_define(w, op, type, ...) \
    spirv_define(&(w)->module, SECTION_CODE, op, type, OPERANDS(__VA_ARGS__))
#define writer_compute(w, op, type, ...) writer_define(w, op, writer_type(w, type), __VA_ARGS__)
#define writer_put(w, op, ...) spirv_put(&(w)->module, SECTION_CODE, op, OPERANDS(__VA_ARGS__))

// ---- arithmetic.c ------------------------------------------------------------------------------

SpvId writer_arithmetic(SpirvWriter *w, const IrInst *inst);
SpvId writer_mul_add(SpirvWriter *w, const IrInst *inst);
SpvId writer_words(SpirvWriter *w, const IrInst *inst); // LOW_WORD, HIGH_WORD or FROM_WORDS
SpvId writer_convert(SpirvWriter *w, ScalarType to, ScalarType from, SpvId value);

// ---- memory.c ----------------------------------------------------------------------------------

// Declares the buffers and the parameter block, and loads the latter.
void writer_declare_parameters(SpirvWriter *w);

void writer_declare_storage(SpirvWriter *w, const IrValue *handle);
void writer_load(SpirvWriter *w, const IrInst *load);
void writer_store(SpirvWriter *w, const IrInst *store);
SpvId writer_atomic(SpirvWriter *w, const IrInst *atomic);

// ---- threads.c ---------------------------------------------------------------------------------

// Gives the three sizes for the LocalSize mode, which specialization constants may override.
void writer_declare_group(SpirvWriter *w, uint32_t *local_size);

SpvId writer_thread(SpirvWriter *w, ThreadValue value, uint32_t axis);
SpvId writer_warp(SpirvWriter *w, const IrInst *inst);
void writer_barrier(SpirvWriter *w);

#endif
