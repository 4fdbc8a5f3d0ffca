// Has the host test, before a launch, what the independence proof could not decide without the
// run-time sizes.
#include "ir/shorthand.h"
#include "prove/checks.h"

enum {
    MAX_VALUES_SHOWN = 6
};

typedef struct {
    IrBuilder b;
    const Facts *facts;
    const IrInst *launch;
    const IrRegion *body;
    Map on_host; // by the id of a value in the body, or of a name in a launch's shape
    Text message;
    IrValues shown;
} SizeChecker;

static void show(SizeChecker *c, IrValue *value, const char *name)
{
    if (!name || value->is_constant || c->shown.count == MAX_VALUES_SHOWN ||
        ir_values_hold(&c->shown, value))
        return;
    Arena *arena = c->b.module->arena;
    text_printf(arena, &c->message, "%s %s = {}", c->shown.count > 0 ? "," : " when", name);
    vec_push(arena, &c->shown, value);
}

// Repeats a computation of the kernel on the host. A division that would fault there gives zero.
static IrValue *host_value(SizeChecker *c, IrValue *value)
{
    IrValue *done = map_get(&c->on_host, &value->id, sizeof value->id);
    if (done) {
        show(c, done, value->region ? value->name : NULL);
        return done;
    }
    if (value->is_constant || !ir_defined_within(value, c->body))
        return value;
    const IrInst *inst = value->inst;
    IrValues operands = {0};
    for (size_t i = 0; i < inst->operands.count; i++)
        vec_push(c->b.module->arena, &operands, host_value(c, ir_operand(inst, i)));
    if (inst->op == IR_CAPTURE) {
        show(c, ir_operand(inst, 0), value->name ? value->name : ir_operand(inst, 0)->name);
        done = ir_cast(&c->b, value->type, ir_operand(inst, 0));
    } else if (inst->op == IR_THREAD) {
        size_t first = inst->thread.value == THREAD_GRID_DIM ? LAUNCH_GRID : LAUNCH_BLOCK;
        done = ir_cast(&c->b, value->type, ir_operand(c->launch, first + inst->thread.axis));
    } else {
        IrInst *copy = ir_emit_list(&c->b, inst->op, operands.items, operands.count);
        done = ir_add_result(c->b.module, copy, value->type, NULL);
    }
    *map_slot(c->b.module->arena, &c->on_host, &value->id, sizeof value->id) = done;
    return done;
}

static IrValue *number(SizeChecker *c, ScalarType type, int64_t value)
{
    Scalar scalar = scalar_cast(type, SCALAR_I64, (Scalar){.i = value}, SIDE_HOST);
    return ir_constant(c->b.module, type, scalar);
}

static IrValue *evaluate(SizeChecker *c, Poly poly, ScalarType type);

static IrValue *atom_value(SizeChecker *c, AtomId id, ScalarType type)
{
    const Atom *atom = facts_atom(c->facts, id);
    IrValue *value = atom->value ? host_value(c, atom->value)
                                 : ir_binary(&c->b, IR_SHL, number(c, SCALAR_I64, 1),
                                             evaluate(c, atom->exponent, SCALAR_I64));
    show(c, value, value->name);
    if (value->type == SCALAR_BOOL)
        return ir_select(&c->b, value, number(c, type, 1), number(c, type, 0));
    return ir_cast(&c->b, type, value);
}

static IrValue *evaluate(SizeChecker *c, Poly poly, ScalarType type)
{
    IrValue *sum = NULL;
    for (uint32_t i = 0; i < poly.count; i++) {
        IrValue *product = number(c, type, poly.terms[i].coefficient);
        POLY_FOR_EACH_ATOM (id, ((Poly){&poly.terms[i], 1, false}))
            product = ir_binary(&c->b, IR_MUL, product, atom_value(c, id, type));
        sum = sum ? ir_binary(&c->b, IR_ADD, sum, product) : product;
    }
    return sum ? sum : number(c, type, 0);
}

// In 64 bits a polynomial is right if it fits. A float estimate tells whether it does, and gives
// the sign where it does not: the proof keeps the terms small enough for that.
static IrValue *row_holds(SizeChecker *c, const Row *row)
{
    IrBuilder *b = &c->b;
    IrValue *exact = evaluate(c, row->poly, SCALAR_I64);
    IrValue *zero = number(c, SCALAR_I64, 0);
    IrValue *holds;
    if (row->kind == ROW_MULTIPLE) {
        IrValue *modulus = number(c, SCALAR_I64, poly_offset(row->other));
        holds = ir_binary(b, IR_EQ, ir_binary(b, IR_REM, exact, modulus), zero);
    } else {
        holds = ir_binary(b, row->kind == ROW_NOT_ZERO ? IR_NE : IR_LE, zero, exact);
    }
    if (interval_contains(interval_of_type(SCALAR_I64), facts_range(c->facts, row->poly)))
        return holds;

    IrValue *estimate = evaluate(c, row->poly, SCALAR_F64);
    IrValue *fits =
        ir_binary(b, IR_LT, ir_unary(b, IR_ABS, estimate), number(c, SCALAR_F64, INT64_MAX / 2));
    IrValue *otherwise = row->kind == ROW_NOT_NEGATIVE
                             ? ir_binary(b, IR_LT, number(c, SCALAR_F64, 0), estimate)
                             : ir_bool(b->module, true);
    return ir_select(b, fits, holds, otherwise);
}

// A launch that runs nothing cannot race, and one with an empty block is another fault.
static IrValue *runs_anything(SizeChecker *c)
{
    IrBuilder *b = &c->b;
    const IrInst *launch = c->launch;
    IrValue *runs = ir_bool(b->module, true);
    for (size_t i = 0; i < ir_launch_arguments(launch); i++) {
        if (launch->op == IR_FORALL && i % 2 == 0)
            continue;
        IrValue *start =
            launch->op == IR_FORALL ? ir_operand(launch, i - 1) : number(c, SCALAR_I64, 0);
        runs = ir_binary(b, IR_AND, runs, ir_binary(b, IR_LT, start, ir_operand(launch, i)));
    }
    return runs;
}

void size_checks_insert(IrModule *module, const Facts *facts, IrInst *launch,
                        const LaunchShape *shape, const Verdict *verdict)
{
    SizeChecker c = {ir_builder_before(module, launch, SIDE_HOST), facts, launch,
                     .body = shape ? shape->kernel->func->body : launch->regions[0]};
    for (size_t i = 0; shape && i < shape->operands.count; i++) {
        const IrValue *name = i < LAUNCH_ARGUMENTS ? shape->operands.items[i]
                                                   : c.body->parameters.items[i - LAUNCH_ARGUMENTS];
        if (!name->is_constant)
            *map_slot(module->arena, &c.on_host, &name->id, sizeof name->id) =
                ir_operand(launch, i);
    }
    IrBuilder *b = &c.b;
    b->span = shape ? launch->span : verdict->accesses[0]->span;
    text_printf(module->arena, &c.message, "two %s may use the same element of `%s`",
                shape ? "threads" : "iterations", array_name(verdict->array));

    IrValue *races = ir_bool(module, false);
    for (size_t i = 0; i < verdict->hazards.count; i++) {
        Rows rows = verdict->hazards.items[i].rows;
        IrValue *all = ir_bool(module, true);
        for (size_t k = 0; k < rows.count; k++)
            all = ir_binary(b, IR_AND, all, row_holds(&c, &rows.items[k]));
        races = ir_binary(b, IR_OR, races, all);
    }
    races = ir_binary(b, IR_AND, races, runs_anything(&c));
    text_printf(module->arena, &c.message, "; if they never do, mark the %s `@independent`",
                shape ? "`gpu fn`" : "loop");
    ir_fault_if(b, races, DIAG_SIZES_ALLOW_RACE, text_string(&c.message), c.shown.items);
}

const char *launch_size_name(size_t position)
{
    static const char *const NAMES[LAUNCH_ARGUMENTS] = {"grid.x",  "grid.y",  "grid.z",
                                                        "block.x", "block.y", "block.z"};
    return NAMES[position];
}

void size_checks_warn(IrModule *module, IrInst *launch, unsigned taken_as_one)
{
    IrBuilder b = ir_builder_before(module, launch, SIDE_HOST);
    for (size_t i = 0; i < LAUNCH_ARGUMENTS; i++) {
        if (!(taken_as_one >> i & 1))
            continue;
        IrValue *size = ir_operand(launch, i);
        IrInst *branch = ir_begin_if(&b, ir_binary(&b, IR_LT, ir_integer_like(&b, size, 1), size));
        ir_append(
            &b,
            arena_printf(module->arena,
                         "warning[%s]: cannot prove that the threads of `%s` do not race when "
                         "%s = ",
                         diag_code_text(DIAG_RACE_UNDECIDED), launch->kernel->name,
                         launch_size_name(i)),
            size);
        ir_append(&b, ", an axis that it never asks about\n", NULL);
        ir_emit_list(&b, IR_PRINT, NULL, 0)->to_stderr = true;
        ir_end_if(&b, branch);
    }
}
