// Bytecode against the IR's own meaning: the opcodes against base/scalar.h, and the sharing of
// registers against a walk of the IR that gives each value a place of its own.
#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "ir/build.h"
#include "vm/bytecode.h"

typedef struct {
    Arena arena;
    IrModule module;
    IrFunc *func;
    IrBuilder b;
} BytecodeFixture;

static void bench_start(BytecodeFixture *t)
{
    *t = (BytecodeFixture){0};
    t->module.arena = &t->arena;
    t->func = ir_func_create(&t->module, "f", (Span){0}, SIDE_HOST);
    t->b = (IrBuilder){.module = &t->module, .region = t->func->body};
}

static IrValue *parameter(BytecodeFixture *t, ScalarType type)
{
    return ir_add_parameter(&t->module, t->func->body, type, NULL);
}

static const Code *assemble(BytecodeFixture *t)
{
    Bytecode bytecode = bytecode_create(&t->module);
    return bytecode_of(&bytecode, t->func);
}

// Stops at the function's yield, or at a failed check.
static VmStep run(BytecodeFixture *t, const Code *code, const Scalar *arguments)
{
    Register *registers = arena_array(&t->arena, Register, code->register_count);
    memcpy(registers, code->constants.items, code->constants.count * sizeof(Register));
    memcpy(code_parameters(code, registers), arguments,
           t->func->body->parameters.count * sizeof(Register));
    atomic_bool never = false;
    return (VmStep){interpret(code->instructions.items, registers, &never), registers};
}

// ---- Opcodes -----------------------------------------------------------------------------------

enum {
    EDGE_COUNT = 16
};

static Scalar edge(ScalarType type, size_t k)
{
    static const int64_t WHOLE[EDGE_COUNT] = {
        0,   1,      -1,        2,         -7,        31,        33,        64,
        128, -32768, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN, 0x1000001, 0x20000020000001,
    };
    static const double REAL[EDGE_COUNT] = {
        0.0,    -0.0,    1.0,    -2.5,  0.1,    3.0,      255.9,     1e-40,
        0x1p31, -0x1p31, 0x1p63, 1e300, -3.9e9, INFINITY, -INFINITY, NAN,
    };
    Scalar value = scalar_is_float(type) ? (Scalar){.f = REAL[k]} : (Scalar){.i = WHOLE[k]};
    return scalar_normalize(type, value);
}

static bool same(ScalarType type, Scalar left, Scalar right)
{
    return left.u == right.u || (scalar_is_float(type) && isnan(left.f) && isnan(right.f));
}

static bool applies(ArithOp op, ScalarType type)
{
    bool is_bitwise = (op >= ARITH_AND && op <= ARITH_XOR) || op == ARITH_NOT;
    if (ARITH_INFO[op].kind == ARITH_ON_WORDS)
        return type == SCALAR_U32;
    if (type == SCALAR_BOOL)
        return is_bitwise || op == ARITH_EQ || op == ARITH_NE;
    if (scalar_is_float(type))
        return !is_bitwise && op != ARITH_SHL && op != ARITH_SHR;
    return op <= ARITH_ABS;
}

// A comparison that only a branch uses has an opcode of its own.
static IrValue *through_branch(BytecodeFixture *t, IrValue *condition)
{
    IrInst *branch = ir_emit(&t->b, IR_IF, condition);
    for (int arm = IR_THEN; arm <= IR_ELSE; arm++) {
        ir_enter(&t->b, branch->regions[arm]);
        ir_emit(&t->b, IR_YIELD, ir_bool(&t->module, arm == IR_THEN));
    }
    ir_continue_after(&t->b, branch);
    return ir_add_result(&t->module, branch, SCALAR_BOOL, NULL);
}

static void check_arith(ArithOp op, ScalarType type, bool branches)
{
    BytecodeFixture t;
    bench_start(&t);
    IrValue *left = parameter(&t, type);
    IrValue *result = arith_operand_count(op) == 1
                          ? ir_unary(&t.b, (IrOp)op, left)
                          : ir_binary(&t.b, (IrOp)op, left, parameter(&t, type));
    result = branches ? through_branch(&t, result) : result;
    ir_emit(&t.b, IR_YIELD, result);
    const Code *code = assemble(&t);

    bool checks = (op == ARITH_DIV || op == ARITH_REM) && scalar_is_integer(type);
    for (size_t k = 0; k < (size_t)EDGE_COUNT * EDGE_COUNT; k++) {
        Scalar operands[] = {edge(type, k / EDGE_COUNT), edge(type, k % EDGE_COUNT)};
        VmStep end = run(&t, code, operands);
        bool faults = end.at->opcode != BC_DELEGATE;
        Scalar expected = scalar_arith(op, type, operands[0], operands[1]);
        if (faults != (checks && operands[1].u == 0) ||
            (!faults && !same(result->type, step_operand(end, 0).scalar, expected)))
            cr_assert_fail("%s on %s, pair %zu", arith_name(op), scalar_name(type), k);
    }
    arena_destroy(&t.arena);
}

Test(bytecode, computes_each_operation_as_scalar_arith_does)
{
    for (ArithOp op = 0; (int)op < ARITH_OP_COUNT; op++) {
        for (ScalarType type = 0; type < SCALAR_STRING; type++) {
            if (applies(op, type))
                check_arith(op, type, false);
            if (applies(op, type) && arith_is_comparison(op))
                check_arith(op, type, true);
        }
    }
}

static void check_cast(ScalarType to, ScalarType from, Side side)
{
    BytecodeFixture t;
    bench_start(&t);
    t.b.side = side;
    IrValue *result = ir_cast(&t.b, to, parameter(&t, from));
    ir_emit(&t.b, IR_YIELD, result);
    const Code *code = assemble(&t);
    for (size_t k = 0; k < EDGE_COUNT; k++) {
        Scalar value = edge(from, k);
        Scalar cast = step_operand(run(&t, code, &value), 0).scalar;
        if (!same(to, cast, scalar_cast(to, from, value, side)))
            cr_assert_fail("%s to %s, value %zu", scalar_name(from), scalar_name(to), k);
    }
    arena_destroy(&t.arena);
}

Test(bytecode, casts_as_scalar_cast_does)
{
    for (ScalarType to = SCALAR_I8; to < SCALAR_STRING; to++) {
        for (ScalarType from = SCALAR_I8; from < SCALAR_STRING; from++) {
            check_cast(to, from, SIDE_HOST);
            check_cast(to, from, SIDE_DEVICE);
        }
    }
}

// ---- Random control flow -----------------------------------------------------------------------

enum {
    WIDTH = 3, // numbers that a region yields
    MAX_DEPTH = 3,
};

typedef struct {
    BytecodeFixture t;
    uint64_t seed;
    IrValues numbers; // those in scope
    IrValues bools;
} Generator;

static size_t below(Generator *g, size_t limit)
{
    g->seed = g->seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(g->seed >> 33) % limit;
}

// Mostly a recent one, since those are the ones that compete for registers.
static IrValue *pick(Generator *g, const IrValues *values)
{
    size_t reach = below(g, 4) > 0 && values->count > 6 ? 6 : values->count;
    return values->items[values->count - 1 - below(g, reach)];
}

static IrValue *condition(Generator *g)
{
    if (below(g, 3) == 0)
        return pick(g, &g->bools);
    IrOp op = below(g, 2) ? IR_LT : IR_NE;
    IrValue *left = pick(g, &g->numbers);
    return ir_binary(&g->t.b, op, left, pick(g, &g->numbers));
}

static void introduce(Generator *g, IrValue *value)
{
    IrValues *scope = value->type == SCALAR_BOOL ? &g->bools : &g->numbers;
    vec_push(&g->t.arena, scope, value);
}

// Each `if`, loop and yield passes on a bool and WIDTH numbers.
static void add_operands(Generator *g, IrInst *inst)
{
    ir_add_operand(&g->t.module, inst, pick(g, &g->bools));
    for (size_t k = 0; k < WIDTH; k++)
        ir_add_operand(&g->t.module, inst, pick(g, &g->numbers));
}

static void add_statements(Generator *g, int depth);

static void add_arms(Generator *g, IrInst *branch, int depth)
{
    size_t numbers = g->numbers.count, bools = g->bools.count;
    for (int arm = IR_THEN; arm <= IR_ELSE; arm++) {
        ir_enter(&g->t.b, branch->regions[arm]);
        add_statements(g, depth + 1);
        add_operands(g, ir_emit_list(&g->t.b, IR_YIELD, NULL, 0));
        g->numbers.count = numbers;
        g->bools.count = bools;
    }
}

// The first carried value counts the trips.
static void add_loop_regions(Generator *g, IrInst *loop, int depth)
{
    IrModule *module = &g->t.module;
    IrBuilder *b = &g->t.b;
    size_t numbers = g->numbers.count, bools = g->bools.count;
    add_operands(g, loop);
    ir_add_result(module, loop, SCALAR_I64, NULL);
    IrRegion *header = loop->regions[IR_HEADER];
    IrValue *trips = ir_add_parameter(module, header, SCALAR_I64, NULL);
    for (size_t k = 0; k <= WIDTH; k++)
        introduce(g, ir_add_parameter(module, header, k ? SCALAR_I64 : SCALAR_BOOL, NULL));

    ir_enter(b, header);
    if (below(g, 3) == 0)
        add_statements(g, depth + 1);
    IrValue *more = ir_binary(b, IR_LT, trips, ir_integer(module, SCALAR_I64, 3));
    ir_emit(b, IR_YIELD, more);
    ir_enter(b, loop->regions[IR_BODY]);
    add_statements(g, depth + 1);
    IrValue *next = ir_binary(b, IR_ADD, trips, ir_integer(module, SCALAR_I64, 1));
    IrValue *again = below(g, 2) ? condition(g) : ir_bool(module, true);
    add_operands(g, ir_emit(b, IR_YIELD, again, next));
    g->numbers.count = numbers;
    g->bools.count = bools;
}

static void add_control(Generator *g, int depth)
{
    bool is_loop = below(g, 2);
    IrValue *first = is_loop ? ir_integer(&g->t.module, SCALAR_I64, 0) : condition(g);
    IrInst *inst = ir_emit(&g->t.b, is_loop ? IR_LOOP : IR_IF, first);
    (is_loop ? add_loop_regions : add_arms)(g, inst, depth);
    ir_continue_after(&g->t.b, inst);
    for (size_t k = 0; k <= WIDTH; k++)
        introduce(g, ir_add_result(&g->t.module, inst, k ? SCALAR_I64 : SCALAR_BOOL, NULL));
}

static void add_statements(Generator *g, int depth)
{
    static const IrOp OPS[] = {IR_ADD, IR_SUB, IR_MUL, IR_LT};
    for (size_t left = below(g, 5); left > 0; left--) {
        if (depth < MAX_DEPTH && below(g, 3) == 0) {
            add_control(g, depth);
            continue;
        }
        IrOp op = OPS[below(g, COUNT_OF(OPS))];
        IrValue *operand = pick(g, &g->numbers);
        introduce(g, ir_binary(&g->t.b, op, operand, pick(g, &g->numbers)));
    }
}

static Scalar value_of(const Scalar *values, const IrValue *value)
{
    return value->is_constant ? value->constant : values[value->id];
}

static void assign(Scalar *values, const IrValues *to, const IrInst *from, size_t first)
{
    Scalar passed[WIDTH + 2];
    for (size_t k = 0; k < to->count; k++)
        passed[k] = value_of(values, ir_operand(from, first + k));
    for (size_t k = 0; k < to->count; k++)
        values[to->items[k]->id] = passed[k];
}

// Gives the first value that the region yields.
static bool walk(Scalar *values, const IrRegion *region);

static void walk_loop(Scalar *values, const IrInst *loop)
{
    const IrRegion *header = loop->regions[IR_HEADER];
    const IrValues *carried = &header->parameters;
    assign(values, carried, loop, 0);
    for (bool again = true; again && walk(values, header);) {
        again = walk(values, loop->regions[IR_BODY]);
        assign(values, carried, loop->regions[IR_BODY]->last, 1);
    }
    for (size_t k = 0; k < carried->count; k++)
        values[loop->results.items[k]->id] = values[carried->items[k]->id];
}

static bool walk(Scalar *values, const IrRegion *region)
{
    for (const IrInst *inst = region->first; inst != region->last; inst = inst->next) {
        Scalar first = value_of(values, ir_operand(inst, 0));
        if (inst->op == IR_LOOP) {
            walk_loop(values, inst);
        } else if (inst->op == IR_IF) {
            const IrRegion *arm = inst->regions[first.u ? IR_THEN : IR_ELSE];
            walk(values, arm);
            assign(values, &inst->results, arm->last, 0);
        } else {
            Scalar second = value_of(values, ir_operand(inst, inst->operands.count - 1));
            values[ir_result(inst)->id] =
                scalar_arith((ArithOp)inst->op, ir_operand(inst, 0)->type, first, second);
        }
    }
    return value_of(values, ir_yielded(region, 0)).u;
}

static void check_random_function(uint64_t seed)
{
    static const Scalar ARGUMENTS[] = {{.u = true}, {.i = 3}, {.i = -11}, {.i = 1009}};
    Generator g = {.seed = seed};
    bench_start(&g.t);
    for (size_t k = 0; k < COUNT_OF(ARGUMENTS); k++)
        introduce(&g, parameter(&g.t, k ? SCALAR_I64 : SCALAR_BOOL));
    add_control(&g, 0);
    add_statements(&g, 0);
    IrInst *yield = ir_emit_list(&g.t.b, IR_YIELD, g.numbers.items, g.numbers.count);

    Scalar *values = arena_array(&g.t.arena, Scalar, g.t.module.value_count);
    for (size_t k = 0; k < COUNT_OF(ARGUMENTS); k++)
        values[g.t.func->body->parameters.items[k]->id] = ARGUMENTS[k];
    walk(values, g.t.func->body);
    VmStep end = run(&g.t, assemble(&g.t), ARGUMENTS);
    for (size_t k = 0; k < yield->operands.count; k++) {
        if (step_operand(end, k).u != value_of(values, ir_operand(yield, k)).u)
            cr_assert_fail("seed %d, value %zu", (int)seed, k);
    }
    arena_destroy(&g.t.arena);
}

Test(bytecode, shares_registers_without_changing_any_value)
{
    for (uint64_t seed = 1; seed <= 5000; seed++)
        check_random_function(seed);
}

Test(bytecode, takes_three_instructions_for_a_trip_of_a_summing_loop)
{
    BytecodeFixture t;
    bench_start(&t);
    IrValue *zero = ir_integer(&t.module, SCALAR_I64, 0);
    IrValue *counter;
    IrInst *loop = ir_begin_count(&t.b, zero, parameter(&t, SCALAR_I64), &counter);
    ir_add_operand(&t.module, loop, zero);
    IrValue *sum = ir_add_parameter(&t.module, loop->regions[IR_HEADER], SCALAR_I64, NULL);
    IrValue *next = ir_binary(&t.b, IR_ADD, sum, counter);
    ir_end_count(&t.b, loop, ir_integer(&t.module, SCALAR_I64, 1));
    ir_add_operand(&t.module, loop->regions[IR_BODY]->last, next);
    ir_emit(&t.b, IR_YIELD, ir_add_result(&t.module, loop, SCALAR_I64, NULL));

    VmStep end = run(&t, assemble(&t), &(Scalar){.i = 101});
    cr_assert_eq(step_operand(end, 0).i, 5050);
    cr_assert_eq(end.at[-1].jump.distance, -2);
    arena_destroy(&t.arena);
}
