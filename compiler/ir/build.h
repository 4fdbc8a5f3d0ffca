// Creates and edits IR.
#ifndef IR_BUILD_H
#define IR_BUILD_H

#include "ir/ir.h"

// Where new instructions go.
typedef struct {
    IrModule *module;
    IrRegion *region;
    IrInst *before; // null for the region's end
    Side side;
    Span span;
} IrBuilder;

IrBuilder ir_builder_before(IrModule *module, IrInst *inst, Side side);

// ---- Values ------------------------------------------------------------------------------------

IrValue *ir_constant(IrModule *module, ScalarType type, Scalar value);
IrValue *ir_integer(IrModule *module, ScalarType type, int64_t value); // zero serves any type
IrValue *ir_bool(IrModule *module, bool value);

// `array` is null for a scalar.
IrValue *ir_add_result(IrModule *module, IrInst *inst, ScalarType type, const IrArrayType *array);
IrValue *ir_add_parameter(IrModule *module, IrRegion *region, ScalarType type,
                          const IrArrayType *array);
void ir_add_operand(IrModule *module, IrInst *inst, IrValue *value);

// An array of plain numbers.
const IrArrayType *ir_array_of(IrModule *module, Space space, ScalarType type, uint32_t capacity);

// ---- Instructions ------------------------------------------------------------------------------

// A function with an empty body, not yet listed in the module.
IrFunc *ir_func_create(IrModule *module, const char *name, Span span, Side side);

// `wanted` if no kernel has had that name, and else `wanted_2` and so on.
const char *ir_claim_kernel_name(IrModule *module, const char *wanted);

// Inserts an instruction with empty regions and no results.
IrInst *ir_emit_list(IrBuilder *b, IrOp op, IrValue *const *operands, size_t count);

#define ir_emit(b, op, ...)                         \
    ir_emit_list(b, op, (IrValue *[]){__VA_ARGS__}, \
                 sizeof((IrValue *[]){__VA_ARGS__}) / sizeof(IrValue *))

// These fold what they can, so the value that comes back may be a constant or an older one.
IrValue *ir_binary(IrBuilder *b, IrOp op, IrValue *left, IrValue *right);
IrValue *ir_unary(IrBuilder *b, IrOp op, IrValue *value);
IrValue *ir_cast(IrBuilder *b, ScalarType type, IrValue *value);
IrValue *ir_bitcast(IrBuilder *b, ScalarType type, IrValue *value);
IrValue *ir_fma(IrBuilder *b, IrValue *left, IrValue *right, IrValue *addend);
IrValue *ir_select(IrBuilder *b, IrValue *condition, IrValue *then, IrValue *otherwise);

IrValue *ir_thread(IrBuilder *b, ThreadValue value, uint32_t axis);
IrValue *ir_storage(IrBuilder *b, const IrArrayType *type, const char *name);

// An access with every axis checked. The caller adds the values and results.
IrInst *ir_access(IrBuilder *b, IrOp op, IrValue *array, size_t axes, IrValue *const *indices,
                  IrValue *const *sizes);

// Moves the builder to the end of `region`.
void ir_enter(IrBuilder *b, IrRegion *region);

// Moves the builder to just after `inst`.
void ir_continue_after(IrBuilder *b, IrInst *inst);

// `if condition` with no else and no results. The builder is inside it between the two calls.
IrInst *ir_begin_if(IrBuilder *b, IrValue *condition);
void ir_end_if(IrBuilder *b, IrInst *branch);

// A loop that carries only its counter, from `start` while below `end`; likewise.
IrInst *ir_begin_count(IrBuilder *b, IrValue *start, IrValue *end, IrValue **counter);
void ir_end_count(IrBuilder *b, IrInst *loop, IrValue *step);

// Makes a loop carry one more value, and gives its parameter. The caller yields the next value.
IrValue *ir_carry(IrModule *module, IrInst *loop, IrValue *first);

// Adds `text`, then `value` unless it is null, to the pending text.
void ir_append(IrBuilder *b, const char *text, IrValue *value);

// On the host, faults with `code` if `condition` holds. Each "{}" in the message takes a value.
void ir_fault_if(IrBuilder *b, IrValue *condition, DiagCode code, const char *message,
                 IrValue *const *values);

// ---- Folding ------------------------------------------------------------------------------------

// A simpler value equal to `op` of `operands` as a `type`, built where `b` points, or null.
// Either way the operands may be put in canonical order: a constant goes on the right.
IrValue *ir_fold(IrBuilder *b, IrOp op, ScalarType type, IrValue **operands);

// The checks of `inst` that its constant operands do not already settle.
uint8_t ir_unsettled_checks(const IrInst *inst);

// ---- Editing -----------------------------------------------------------------------------------

void ir_remove(IrInst *inst);

// Takes `inst` from where it is to where the builder points.
void ir_move(IrBuilder *b, IrInst *inst);

// The same for all of a region but its yield.
void ir_move_code(IrBuilder *b, const IrRegion *from);

// What stands for `value` now.
IrValue *ir_resolve(IrValue *value);

// Values keep no list of their uses. A pass replaces one by setting its `successor`, and calls
// this on each later instruction as it walks on.
void ir_resolve_operands(IrInst *inst);
void ir_resolve_region(const IrRegion *region);

// Copies the instructions of `region`, except its yield, to where the builder points, with
// `arguments` for its parameters. Gives the copies of the values that it yields.
IrValues ir_clone_into(IrBuilder *b, const IrRegion *region, IrValue *const *arguments);

// Replaces a call by a copy of its callee, and gives the copy's first instruction. The call's
// results get successors.
IrInst *ir_inline_call(IrModule *module, IrInst *call, Side side);

// Copies one instruction that has no regions, with the same operands and results of its own.
IrInst *ir_clone_operation(IrBuilder *b, const IrInst *original);

IrFunc *ir_clone_func(IrModule *module, const IrFunc *func);

// A module in `arena` that holds only a copy of one outlined kernel, and has the watch of `module`.
IrModule *ir_isolate_kernel(Arena *arena, const IrModule *module, const IrKernel *kernel);

#endif
