// Checks statements: bindings, loops, `forall` with its reductions, regions and frames.
#ifndef CHECK_STATEMENTS_H
#define CHECK_STATEMENTS_H

#include "check/lookup.h"

// ---- stmt.c, binding.c, loop.c, forall.c, reduction.c, region.c --------------------------------

// Each of these that gives a bool says whether control can go on past the code. With `yields`, a
// last expression is the function's result.
bool check_block(Checker *c, const AstBlock *block, Block *into, bool yields);
bool check_statements(Checker *c, const AstBlock *block, bool yields);
void check_binding(Checker *c, const AstStmt *node);

// Whether the value may be put in a binding in `space`, with a report if not.
bool check_transfer(Checker *c, const Expr *value, Space space);

// For the value of a gpu binding or an argument of a `gpu fn`. Reports a finite constant that
// would be infinite there, and has the implicit conversions tested at run time.
bool check_floats_for_device(Checker *c, Expr *value);

// A variable whose size is known only at run time takes that of the new value. A parameter cannot,
// since its caller has the old one, and nor can a field, whose size may be tied to another's.
bool keeps_its_size(const Expr *target);

// Adds `target = value`; with `compound`, the value is built on `current_value(target)`.
void add_assignment(Checker *c, Expr *target, Expr *value, bool compound, Span span);
Expr *current_value(Checker *c, const Expr *target);

Range check_range(Checker *c, const AstExpr *node, DiagCode code);
Stmt *loop_begin(Checker *c, EnclosingLoop *loop, StmtKind kind, Span span);
// Also declares the counter, unless its name has no text.
Stmt *loop_begin_count(Checker *c, EnclosingLoop *loop, Range range, AstName counter, Span span);
void loop_end(Checker *c, const EnclosingLoop *loop);
bool check_while(Checker *c, const AstStmt *node);
void check_for(Checker *c, const AstStmt *node);
void check_jump(Checker *c, const AstStmt *node);

void check_forall(Checker *c, const AstStmt *node);
bool names_gpu_binding(Checker *c, const AstStmt *forall);

// `frame` is the local of that name in a frame pass, else null.
const DeviceLoop *check_device_forall(Checker *c, const AstStmt *node, Local *frame);
bool check_region(Checker *c, const AstStmt *node);

// The device `forall` between the local's declaration and here; null if there is none.
Forall *device_forall_inside(const Checker *c, const Local *local);

// If the assignment is a reduction of the current `forall`, checks it and says so.
bool check_reduction(Checker *c, const AstStmt *node);
// Whether `node` is one of + - * & | ^ min max of two operands, which it then gives.
bool split_fold_step(Checker *c, const AstExpr *node, ArithOp *op, const AstExpr *operands[2]);
bool has_reduction_form(Checker *c, const AstStmt *node);
// Whether the name starts the target of such a statement, on either side of `t = t + e`.
bool names_reduction_target(Checker *c, const FreeName *use);
// Whether it can be a reduction's target, and whether partial records then have room for it.
bool is_reducible_array(const Type *type);
bool is_small_target(const Type *type);
bool is_reduction_target(const Forall *forall, const Local *local);
void reductions_settle(Checker *c, const Forall *forall);

// In the body of a device `forall`, folds a term into an element of a target that is not small.
void large_target_take(Checker *c, Forall *forall, size_t reduction, const Expr *element,
                       ArithOp op, Expr *term);
// Puts what such targets need around the `forall`, which is the last statement so far.
void large_targets_finish(Checker *c, const Forall *forall);

// ---- frame.c, frame_block.c --------------------------------------------------------------------

typedef struct {
    EnclosingLoop enclosing;
    Block *outer;
    Local *inputs; // which no name reaches yet
} FrameLoop;

// Between these two, statements go to the loop's body.
void frame_loop_begin(Checker *c, FrameLoop *loop, const AstStmt *node, AstName inputs);
void frame_loop_end(Checker *c, const FrameLoop *loop);

// Whether it is `frames(...)`, and the program has no function of that name.
bool is_frames_call(Checker *c, const AstExpr *node);
void check_frame_loop(Checker *c, const AstStmt *node);
void check_frame_block(Checker *c, const AstStmt *node);

#endif
