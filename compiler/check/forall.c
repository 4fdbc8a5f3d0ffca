// `forall`: decides the side on which it runs, and checks it as a kernel or as nested loops.
#include "check/calls.h"
#include "check/lookup.h"
#include "check/statements.h"

static void forall_begin(Checker *c, Forall *forall, DeviceLoop *loop, bool is_on_device)
{
    *forall = (Forall){c->body->forall, loop, is_on_device, .first_serial = c->body->next_serial};
    c->body->forall = forall;
}

static void forall_end(Checker *c, const Forall *forall)
{
    c->body->forall = forall->outer;
    reductions_settle(c, forall);
}

bool names_gpu_binding(Checker *c, const AstStmt *forall)
{
    FreeNames names = free_names_in_body(c->arena, forall);
    for (size_t i = 0; i < names.count; i++) {
        const Local *local = free_name_local(c, &names.items[i]);
        if (local && local->gpu)
            return true;
    }
    return false;
}

static void check_kernel_body(Checker *c, const AstStmt *node, DeviceLoop *loop, Local *frame)
{
    Body *body = c->body;
    ScopeMark scope = scope_open(c);
    body->context = IN_FORALL;
    body->widths = loop->widths;
    body->uses_f64 = false;
    body->narrow_literals = loop->widths == WIDTHS_OF_DEVICE;
    if (frame)
        local_reveal(c, frame);
    for (size_t axis = 0; axis < loop->axes; axis++) {
        AstName name = node->loop.variables.items[axis];
        loop->variables[axis] = &local_declare(c, name, LOCAL_COUNTER, c->types.integer)->variable;
    }
    check_block(c, &node->body, &loop->body, false);
    body->context = IN_HOST;
    body->widths = WIDTHS_OF_HOST;
    body->narrow_literals = false;
    scope_close(c, scope);
}

const DeviceLoop *check_device_forall(Checker *c, const AstStmt *node, Local *frame)
{
    DeviceLoop *loop = arena_new(c->arena, DeviceLoop);
    loop->axes = node->loop.variables.count;
    loop->promised = node->loop.independent;
    loop->widths = WIDTHS_OF_DEVICE;
    for (size_t axis = 0; axis < loop->axes; axis++)
        loop->ranges[axis] = check_range(c, node->loop.ranges.items[axis], DIAG_BAD_PARALLEL);

    Forall forall;
    forall_begin(c, &forall, loop, true);
    EnclosingLoop edge;
    loop_begin(c, &edge, STMT_FORALL, node->span)->forall = loop;
    DeviceLoop heading = *loop;
    Checkpoint start = checkpoint_here(c);
    check_kernel_body(c, node, loop, frame);
    if (c->body->uses_f64) {
        checkpoint_rewind(c, start);
        *loop = heading;
        loop->widths = WIDTHS_WITH_F64;
        forall.first_uses = (Map){0};
        forall.totals.count = 0;
        check_kernel_body(c, node, loop, frame);
    }
    loop_end(c, &edge);
    forall_end(c, &forall);
    large_targets_finish(c, &forall);
    return loop;
}

// The first variable is outermost, and every range is evaluated once, before any iteration.
static void check_sequential_forall(Checker *c, const AstStmt *node)
{
    size_t axes = node->loop.variables.count;
    Range ranges[MAX_FORALL_AXES];
    for (size_t axis = 0; axis < axes; axis++) {
        ranges[axis] = check_range(c, node->loop.ranges.items[axis], DIAG_BAD_PARALLEL);
        ranges[axis].start = local_hold(c, ranges[axis].start);
        ranges[axis].end = local_hold(c, ranges[axis].end);
    }
    Forall forall;
    forall_begin(c, &forall, arena_new(c->arena, DeviceLoop), false);
    ScopeMark scope = scope_open(c);
    Block *outer = c->body->block;
    EnclosingLoop loops[MAX_FORALL_AXES];
    for (size_t axis = 0; axis < axes; axis++) {
        AstName name = node->loop.variables.items[axis];
        Stmt *stmt = loop_begin_count(c, &loops[axis], ranges[axis], name, node->span);
        stmt->loop.is_host_forall = axis == 0 && !on_device(c);
        loops[axis].forbids_break = axes > 1;
        block_enter(c, &stmt->loop.body);
    }
    check_block(c, &node->body, c->body->block, false);
    block_enter(c, outer);
    while (axes > 0)
        loop_end(c, &loops[--axes]);
    scope_close(c, scope);
    forall_end(c, &forall);
}

void check_forall(Checker *c, const AstStmt *node)
{
    if (on_device(c) && node->loop.gpu) {
        report(c, DIAG_BAD_PARALLEL, node->span, "device code cannot launch a `gpu forall`");
        report_fix(c, "use `for`, or give the outer `forall` a second variable");
    }
    bool has_gpu_data = !on_device(c) && (c->body->in_region || names_gpu_binding(c, node));
    if (on_device(c) || (!has_gpu_data && !node->loop.gpu)) {
        check_sequential_forall(c, node);
        return;
    }
    size_t errors = c->diags->error_count;
    const DeviceLoop *loop = check_device_forall(c, node, NULL);
    if (!has_gpu_data && loop->reductions.count == 0 && c->diags->error_count == errors &&
        !c->has_syntax_errors) {
        report(c, DIAG_RESIDENCY, node->span,
               "this `gpu forall` names no gpu binding and has no reduction");
        report_fix(c, "declare its arrays with `gpu var`, or leave out `gpu`; in a `gpu` region, "
                      "any `forall` runs on the device");
    }
}
