// The state of lowering, and what its files share. Nothing else includes this.
//
// SSA is built directly: each leaf of each variable has a slot with its current value, and a trail
// of changes lets a branch or a loop see what its regions assigned. `break`, `continue` and
// `return` set flags, which are slots like any other.
#ifndef LOWER_LOWERING_H
#define LOWER_LOWERING_H

#include "check/tree.h"
#include "ir/shorthand.h"

// A source value: one IR value for each leaf of its type.
typedef struct {
    const Type *type;
    IrValue **leaves;
    bool owned; // nothing else refers to its arrays, so they can be taken rather than copied
} Value;

typedef struct {
    IrValue *value; // null outside its variable's scope
    IrValue *in_arm[2];
} LeafSlot;

typedef struct {
    size_t slot;
    IrValue *value;
} Change;

typedef VEC(Change) Changes;

// These follow the variables' slots, and are followed by the result's.
typedef enum {
    FLAG_SKIPPING, // a jump has been taken, so the rest of the block does not run
    FLAG_STOPPING, // ... and neither does the next iteration
    FLAG_RETURNED, // ... nor anything after the loop
    FLAG_COUNT
} Flag;

// What all functions share.
typedef struct {
    IrModule *module;
    Diagnostics *diags;
    IrFunc **funcs;     // by instance
    IrKernel **kernels; // by instance
    VEC(const Instance *) pending;
    Map array_types;
} Lowering;

// One function being lowered.
typedef struct {
    Lowering *shared;
    IrModule *module;
    Arena *arena;
    const Instance *instance;
    IrBuilder b;
    Widths widths;
    VEC(LeafSlot) slots;
    Changes trail;  // each with the value from before
    IrValues cells; // host storage, freed as statements and scopes end
    size_t depth;
    size_t loop_depth;
    Value current;          // for EXPR_CURRENT
    const Value *arguments; // for EXPR_PARAMETER_SIZE
    const DeviceLoop *forall;
    IrInst *forall_inst;
    IrValue **targets;      // of the current `forall`'s reductions
    IrInst *shared_barrier; // follows the zeroing of shared memory
    Map size_names;         // of the sizes that the signature names, by IrValue.id
} Lowerer;

static inline bool is_handle(const Type *leaf)
{
    return leaf->kind == TYPE_ARRAY;
}

static inline ScalarType width_of(const Lowerer *l, const Type *scalar)
{
    return scalar->widths[l->widths];
}

static inline size_t flag_slot(const Lowerer *l, Flag flag)
{
    return l->instance->leaf_count + flag;
}

static inline size_t result_slot(const Lowerer *l)
{
    return l->instance->leaf_count + FLAG_COUNT;
}

// ---- kernels.c ---------------------------------------------------------------------------------

IrKernel *forall_kernel(Lowerer *l, size_t axes, bool promised);
IrKernel *kernel_of(Lowering *shared, const Instance *instance);

// Makes the names unique, once all kernels are there.
void kernels_settle_names(IrModule *module);

// For a variable that the kernel takes or captures: notes which of its leaves are named sizes.
void kernel_name_sizes(Lowerer *l, IrKernel *kernel, const Variable *variable);

// ---- lower.c: functions and calls --------------------------------------------------------------

// What follows comes from `span`, or in a library function from the user's call.
void lower_at(Lowerer *l, Span span);
IrFunc *func_of(Lowering *shared, const Instance *instance);

// Gives each size of the parameters that a rule fixes the rule's value.
void apply_size_rules(Lowerer *l, Value *parameters);

// Faults unless the arguments keep the rule. `what` names the one that it is about.
void require_size_rule(Lowerer *l, const SizeRule *rule, const Value *arguments, const char *what);

// Evaluates a call's arguments and checks its size rules.
Value *lower_arguments(Lowerer *l, const Expr *call);
Value lower_call(Lowerer *l, const Expr *call);

// ---- ssa.c: slots and branches -----------------------------------------------------------------

void slot_set(Lowerer *l, size_t slot, IrValue *value);
Value slots_read(Lowerer *l, size_t first, const Type *type);
void slots_write(Lowerer *l, size_t first, Value value);

// New slots that hold `value`.
size_t slots_add(Lowerer *l, Value value);

// Puts every slot back as it was when the trail had `mark` entries.
void slots_undo(Lowerer *l, size_t mark);

typedef struct {
    IrInst *inst;
    size_t mark;
    Changes in_arm[2];
} Branch;

Branch branch_begin(Lowerer *l, IrValue *condition);
void branch_else(Lowerer *l, Branch *branch);
void branch_end(Lowerer *l, Branch *branch);

// ---- array.c: values and their storage ---------------------------------------------------------

Value value_create(Lowerer *l, const Type *type);
Value value_of(Lowerer *l, const Type *type, IrValue *scalar);
Value value_field(Value record, const Field *field);

// What to call a leaf of a variable: `p.x`, `a`, or `a.size(0)`. Null if the variable has no name.
const char *leaf_name(Lowerer *l, const Variable *variable, size_t leaf);

// The same leaf of a compound, or the one leaf of a scalar that serves every component.
IrValue *value_component(Value value, size_t component);
IrValue *int_constant(Lowerer *l, int64_t value);

const IrArrayType *array_type_of(const Lowerer *l, const Type *array, Space space);

// Empty storage for each array and zero for each scalar. It lasts until the statement ends.
Value value_blank(Lowerer *l, const Type *type, Space space);

// Gives the arrays of `to` the contents of those of `from`, across spaces if need be, and gives
// `from` with the handles of `to`.
Value value_store(Lowerer *l, Value to, Value from);

// The value in storage of its own in `space`.
Value value_own(Lowerer *l, Value value, Space space);

// Frees the storage made since there were `mark` cells, except that of `kept`, which may be null.
void cells_release(Lowerer *l, size_t mark, const Value *kept);

IrValue *array_size(Lowerer *l, Value array, size_t axis); // or WHOLE_LENGTH
void array_set_size(Value array, size_t axis, IrValue *size);
IrValue *array_index(Lowerer *l, IrValue *integer);
IrInst *array_access(Lowerer *l, IrOp op, Value array, IrValue *const *indices, size_t count);
Value access_results(Lowerer *l, IrInst *access, const Type *type);
void access_operands(Lowerer *l, IrInst *access, Value value);

// Faults unless the sizes are equal. `what` names the array.
void require_size(Lowerer *l, IrValue *has, IrValue *wanted, const char *what);
void require_on_device(Lowerer *l, IrValue *condition, const char *message);

// `length` times `size`, after faulting if that is no length of an array.
IrValue *array_checked_length(Lowerer *l, IrValue *length, IrValue *size);

Value lower_array_literal(Lowerer *l, const Expr *expr);
Value lower_new_array(Lowerer *l, const Expr *expr);
Value lower_reshape(Lowerer *l, const Expr *expr);

// ---- expr.c ------------------------------------------------------------------------------------

Value lower_expr(Lowerer *l, const Expr *expr);
IrValue *lower_scalar(Lowerer *l, const Expr *expr);

// One way in which a swizzle or an index may have picked the leaves of a place.
typedef struct {
    IrValue *condition;
    const size_t *leaves; // counted from Lvalue.first
} LeafChoice;

typedef VEC(LeafChoice) LeafChoices;

// Part of a variable, or of an element whose indices have been evaluated.
typedef struct {
    const Type *type;
    size_t first;        // a slot, or a field of the element
    const Expr *element; // null for a variable
    Value array;         // has no type if it is a variable's, to be read when needed
    IrValue *indices[MAX_AXES];
    LeafChoices choices; // none if the leaves simply follow `first`
} Lvalue;

const Expr *under_fields(const Expr *expr);
Lvalue lower_place(Lowerer *l, const Expr *expr);
IrInst *place_access(Lowerer *l, IrOp op, const Lvalue *place);
Value place_load(Lowerer *l, const Lvalue *place);
void place_store(Lowerer *l, const Lvalue *place, Value value);

// ---- swizzle.c ---------------------------------------------------------------------------------

// For an EXPR_SWIZZLE or an EXPR_COMPONENT, under any fields. Its operand need not be a place.
Lvalue lower_picked(Lowerer *l, const Expr *expr);
Value picked_load(Lowerer *l, const Lvalue *place);
void picked_store(Lowerer *l, const Lvalue *place, Value value);

// ---- arith.c -----------------------------------------------------------------------------------

Value lower_arith(Lowerer *l, const Expr *expr);
// `value`, which `term` gave, is about to be added. If that is written as a product, it may fuse.
void lower_mark_products(const Lowerer *l, const Expr *term, Value value);
Value lower_convert(Lowerer *l, const Expr *expr);
Value lower_fit(Lowerer *l, const Expr *expr);

// For a number of the source type `type`: its sum over the warp, and the check of an atomic call.
IrValue *lower_warp_sum(Lowerer *l, const Type *type, IrValue *value);
void lower_atomic_check(Lowerer *l, const Type *type, const IrInst *atomic);

// ---- bits.c, floats.c --------------------------------------------------------------------------

// One component of an EXPR_ARITH that counts or reverses bits.
IrValue *lower_bits(Lowerer *l, const Expr *expr, IrValue *value);

// A u32. An f32 has only a high word.
IrValue *lower_word_of_float(Lowerer *l, IrValue *value, bool is_high);

Value lower_fma(Lowerer *l, const Expr *expr);
IrValue *lower_classify(Lowerer *l, const Expr *expr);
IrValue *lower_is_near(Lowerer *l, const Expr *expr);

// ---- main.c ------------------------------------------------------------------------------------

// For an array of structs, what a table calls their numbers, as in "mass,at.x,at.y". For one of
// complex numbers GPUC_COMPLEX_FIELDS, and otherwise null.
const char *lower_field_names(Arena *arena, const Type *type);

gpuc_signature lower_signature(Arena *arena, const MainSignature *signature);
Value lower_main_argument(Lowerer *l, const Expr *expr);

// ---- builtin.c, frame.c, text.c, stmt.c, device.c ----------------------------------------------

Value lower_builtin(Lowerer *l, const Expr *expr);
Value lower_grad(Lowerer *l, const Expr *expr);
Value lower_frame_inputs(Lowerer *l, const Expr *expr);
Value lower_frame_swaps(Lowerer *l, const Expr *expr);
void lower_frame_show(Lowerer *l, const Expr *expr);

// Emits a string expression, after `prefix`, as APPENDs or as one TRACE.
void lower_text(Lowerer *l, IrOp op, const char *prefix, const Expr *text);

void lower_block(Lowerer *l, const Block *block);

// Faults unless each `int` of the value fits the device.
void require_fit(Lowerer *l, const Variable *variable, Value value);

// These fault if rounding to `type` would make a finite float infinite. A "{}" in the message takes
// the value.
void require_finite_as(IrBuilder *host, ScalarType type, IrValue *value, const char *message);
void require_finite_on_device(IrBuilder *host, ScalarType type, IrValue *value, const char *name);

void lower_forall(Lowerer *l, const Stmt *stmt);
void lower_accumulate(Lowerer *l, const Stmt *stmt);
void lower_launch(Lowerer *l, const Expr *launch);
void lower_shared(Lowerer *l, const Variable *variable);

// ---- export.c ----------------------------------------------------------------------------------

// Its instance has been lowered.
IrExport lower_export(Lowering *shared, const Export *source);

#endif
