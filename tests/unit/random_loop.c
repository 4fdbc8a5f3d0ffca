#include "random_loop.h"

#include "ir/build.h"

enum {
    // The leaves that are not constants: the sizes, the loop's variables and the inner counter.
    FIRST_VARIABLE = LOOP_SIZES,
    COUNTER = FIRST_VARIABLE + MAX_FORALL_AXES,
    LEAF_COUNT,
    MAX_TRIPS = 64,
    MAX_EXTENT = 40,
    MAX_LENGTH = 30000,
};

// A leaf has no operands, and is the constant unless `leaf` is a leaf's number.
struct RandomExpr {
    IrOp op;
    const RandomExpr *operands[3];
    int leaf;
    int32_t constant;
};

// ---- Trees -------------------------------------------------------------------------------------

typedef struct {
    Arena *arena;
    uint64_t *seed;
    LoopStyle style;
    size_t axes;
    bool has_counter;
} LoopGenerator;

int32_t random_between(uint64_t *seed, int32_t low, int32_t high)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return low + (int32_t)((*seed >> 33) % (uint64_t)(high - low + 1));
}

static int32_t between(const LoopGenerator *g, int32_t low, int32_t high)
{
    return random_between(g->seed, low, high);
}

static bool one_in(const LoopGenerator *g, int32_t count)
{
    return between(g, 1, count) == 1;
}

#define ANY_OF(g, list) (list)[between(g, 0, COUNT_OF(list) - 1)]

static const RandomExpr *node(const LoopGenerator *g, RandomExpr expr)
{
    return arena_copy(g->arena, &expr, sizeof expr);
}

static const RandomExpr *constant(const LoopGenerator *g, int32_t value)
{
    return node(g, (RandomExpr){.leaf = -1, .constant = value});
}

static const RandomExpr *leaf(const LoopGenerator *g, int number)
{
    return node(g, (RandomExpr){.leaf = number});
}

static const RandomExpr *binary(const LoopGenerator *g, IrOp op, const RandomExpr *left,
                                const RandomExpr *right)
{
    return node(g, (RandomExpr){op, .operands = {left, right}});
}

static const RandomExpr *size(const LoopGenerator *g)
{
    return leaf(g, between(g, 0, LOOP_SIZES - 1));
}

static const RandomExpr *amount(const LoopGenerator *g, int32_t low, int32_t high)
{
    if (g->style != STYLE_AFFINE && one_in(g, g->style == STYLE_RUN_TIME ? 2 : 6))
        return size(g);
    return constant(g, between(g, low, high));
}

static const RandomExpr *digit(const LoopGenerator *g)
{
    int number = between(g, g->has_counter ? -1 : 0, (int32_t)g->axes - 1);
    return leaf(g, number < 0 ? COUNTER : FIRST_VARIABLE + number);
}

static const RandomExpr *linear(const LoopGenerator *g)
{
    const RandomExpr *sum = amount(g, 0, 12);
    for (int number = FIRST_VARIABLE; number < LEAF_COUNT; number++) {
        bool exists = number == COUNTER ? g->has_counter : number < FIRST_VARIABLE + (int)g->axes;
        if (!exists || one_in(g, 12))
            continue;
        const RandomExpr *stride = one_in(g, 3) ? constant(g, 1) : amount(g, 1, 24);
        if (g->style == STYLE_RUN_TIME && one_in(g, 6))
            stride = binary(g, IR_MUL, stride, size(g));
        sum = binary(g, one_in(g, 8) ? IR_SUB : IR_ADD, sum,
                     binary(g, IR_MUL, leaf(g, number), stride));
    }
    return sum;
}

static const RandomExpr *wild(const LoopGenerator *g, int depth);

static const RandomExpr *comparison(const LoopGenerator *g, int depth)
{
    static const IrOp TESTS[] = {IR_LT, IR_LT, IR_LE, IR_EQ, IR_NE};
    const RandomExpr *sides[2];
    sides[0] = g->style == STYLE_WILD ? wild(g, depth) : digit(g);
    sides[1] = one_in(g, 3) ? digit(g) : amount(g, 0, 4);
    bool swap = one_in(g, 2);
    return binary(g, ANY_OF(g, TESTS), sides[swap], sides[!swap]);
}

static const RandomExpr *wild(const LoopGenerator *g, int depth)
{
    static const IrOp OPS[] = {IR_ADD, IR_ADD, IR_SUB, IR_MUL, IR_MUL, IR_DIV, IR_REM,    IR_AND,
                               IR_OR,  IR_XOR, IR_SHL, IR_SHR, IR_MIN, IR_MAX, IR_SELECT, IR_ABS};
    static const int32_t EDGES[] = {INT32_MAX, INT32_MIN, 1 << 30, 1 << 16, -1, -4, 0x55555555, 31};
    if (depth == 0)
        return one_in(g, 3) ? linear(g) : digit(g);
    RandomExpr expr = {ANY_OF(g, OPS), .leaf = -1};
    expr.operands[0] = expr.op == IR_SELECT ? comparison(g, depth - 1) : wild(g, depth - 1);
    if (expr.op != IR_ABS)
        expr.operands[1] = one_in(g, 3)   ? wild(g, depth - 1)
                           : one_in(g, 6) ? constant(g, ANY_OF(g, EDGES))
                                          : amount(g, 1, 8);
    if (expr.op == IR_SELECT)
        expr.operands[2] = wild(g, depth - 1);
    return node(g, expr);
}

static Statement random_statement(LoopGenerator *g, const RandomLoop *loop)
{
    Statement statement = {.writes = loop->statement_count == 0 || one_in(g, 2)};
    g->has_counter = false;
    if (one_in(g, 3)) {
        statement.start = one_in(g, 4) ? digit(g) : constant(g, between(g, 0, 1));
        statement.end = one_in(g, 4) ? digit(g) : amount(g, 1, 5);
        statement.step = one_in(g, 3) ? between(g, 2, 3) : 1;
        if (g->style == STYLE_WILD && one_in(g, 4))
            statement.start = wild(g, 1);
        if (one_in(g, 5))
            statement = (Statement){statement.end, statement.start, -statement.step,
                                    .writes = statement.writes};
        g->has_counter = true;
    }
    if (one_in(g, 3))
        statement.guard = comparison(g, between(g, 0, 2));
    if (statement.guard && one_in(g, 4))
        statement.guard =
            binary(g, one_in(g, 3) ? IR_OR : IR_AND, comparison(g, 1), statement.guard);

    const Statement *first = &loop->statements[0];
    bool is_neighbour =
        loop->statement_count > 0 && (g->has_counter || !first->start) && one_in(g, 2);
    for (size_t axis = 0; axis < loop->buffer_axes; axis++)
        statement.indices[axis] = is_neighbour
                                      ? binary(g, IR_ADD, first->indices[axis], amount(g, 0, 3))
                                  : g->style == STYLE_WILD ? wild(g, between(g, 1, 3))
                                                           : linear(g);
    return statement;
}

static void generate(LoopGenerator *g, RandomLoop *loop)
{
    g->axes = loop->axes = one_in(g, 12) ? 3 : (size_t)between(g, 1, 2);
    for (size_t axis = 0; axis < loop->axes; axis++) {
        loop->starts[axis] = one_in(g, 4) ? amount(g, -2, 2) : constant(g, 0);
        loop->ends[axis] = amount(g, 2, loop->axes == 1 ? 12 : 5);
    }
    loop->buffer_axes = one_in(g, 6) ? 2 : 1;
    for (size_t axis = 0; axis < loop->buffer_axes; axis++) {
        loop->lengths[axis] = one_in(g, 4) ? amount(g, 4, 64) : constant(g, MAX_LENGTH);
        if (g->style == STYLE_RUN_TIME && one_in(g, 4))
            loop->lengths[axis] = binary(g, IR_MUL, loop->ends[0], size(g));
    }
    for (int32_t count = between(g, 1, LOOP_STATEMENTS); count > 0; count--) {
        Statement statement = random_statement(g, loop);
        loop->statements[loop->statement_count++] = statement;
    }
}

// ---- IR ----------------------------------------------------------------------------------------

typedef struct {
    IrBuilder b;
    IrValue *leaves[LEAF_COUNT];
    IrValue *buffer;
    IrValue *lengths[2];
} LoopBuilder;

static IrValue *lower(LoopBuilder *l, const RandomExpr *expr)
{
    if (!expr->operands[0]) {
        ScalarType type = l->b.side == SIDE_HOST ? SCALAR_I64 : SCALAR_I32;
        return expr->leaf < 0 ? ir_integer(l->b.module, type, expr->constant)
                              : l->leaves[expr->leaf];
    }
    IrValue *first = lower(l, expr->operands[0]);
    if (!expr->operands[1])
        return ir_unary(&l->b, expr->op, first);
    IrValue *second = lower(l, expr->operands[1]);
    if (!expr->operands[2])
        return ir_binary(&l->b, expr->op, first, second);
    return ir_select(&l->b, first, second, lower(l, expr->operands[2]));
}

static IrValue *capture(LoopBuilder *l, IrValue *value)
{
    return ir_add_result(l->b.module, ir_emit(&l->b, IR_CAPTURE, value), SCALAR_I32, NULL);
}

static IrInst *begin_loop(LoopBuilder *l, const Statement *statement)
{
    IrValue *start = lower(l, statement->start);
    IrValue *end = lower(l, statement->end);
    IrInst *loop = ir_begin_count(&l->b, start, end, &l->leaves[COUNTER]);
    if (statement->step < 0) {
        IrInst *test = ir_yielded(loop->regions[IR_HEADER], 0)->inst;
        test->operands.items[0] = end;
        test->operands.items[1] = l->leaves[COUNTER];
    }
    return loop;
}

static void lower_statement(LoopBuilder *l, const RandomLoop *loop, Statement *statement)
{
    IrModule *module = l->b.module;
    if (statement->start)
        statement->loop = begin_loop(l, statement);
    IrInst *branch = statement->guard ? ir_begin_if(&l->b, lower(l, statement->guard)) : NULL;
    IrValue *indices[2];
    for (size_t axis = 0; axis < loop->buffer_axes; axis++)
        indices[axis] = lower(l, statement->indices[axis]);
    statement->access = ir_access(&l->b, statement->writes ? IR_STORE : IR_LOAD, l->buffer,
                                  loop->buffer_axes, indices, l->lengths);
    if (statement->writes)
        ir_add_operand(module, statement->access, ir_integer(module, SCALAR_I32, 1));
    else
        ir_add_result(module, statement->access, SCALAR_I32, NULL);
    if (branch)
        ir_end_if(&l->b, branch);
    if (statement->start)
        ir_end_count(&l->b, statement->loop, ir_integer(module, SCALAR_I32, statement->step));
}

static void lower_body(LoopBuilder *l, RandomLoop *loop)
{
    IrRegion *body = loop->forall->regions[0];
    ir_enter(&l->b, body);
    l->b.side = SIDE_DEVICE;
    for (size_t i = 0; i < LOOP_SIZES; i++)
        l->leaves[i] = capture(l, l->leaves[i]);
    for (size_t axis = 0; axis < loop->buffer_axes; axis++)
        l->lengths[axis] = capture(l, l->lengths[axis]);
    for (size_t axis = 0; axis < loop->axes; axis++)
        l->leaves[FIRST_VARIABLE + axis] = ir_add_parameter(l->b.module, body, SCALAR_I32, NULL);
    for (size_t i = 0; i < loop->statement_count; i++) {
        l->b.span.start++;
        lower_statement(l, loop, &loop->statements[i]);
    }
    ir_emit_list(&l->b, IR_YIELD, NULL, 0);
}

RandomLoop *random_loop(IrModule *module, uint64_t *seed, LoopStyle style)
{
    RandomLoop *loop = arena_new(module->arena, RandomLoop);
    generate(&(LoopGenerator){module->arena, seed, .style = style}, loop);

    Span span = {(uint32_t)module->host_funcs.count * (LOOP_STATEMENTS + 1), 0};
    loop->func = ir_func_create(module, "f", span, SIDE_HOST);
    vec_push(module->arena, &module->host_funcs, loop->func);
    LoopBuilder l = {.b = {module, loop->func->body, .side = SIDE_HOST, .span = span}};
    for (size_t i = 0; i < LOOP_SIZES; i++)
        l.leaves[i] = ir_add_parameter(module, loop->func->body, SCALAR_I64, NULL);
    l.buffer = ir_storage(&l.b, ir_array_of(module, SPACE_BUFFER, SCALAR_I32, 0), "d");
    for (size_t axis = 0; axis < loop->buffer_axes; axis++)
        l.lengths[axis] = lower(&l, loop->lengths[axis]);

    IrValue *bounds[2 * MAX_FORALL_AXES];
    for (size_t axis = 0; axis < loop->axes; axis++) {
        bounds[2 * axis] = lower(&l, loop->starts[axis]);
        bounds[2 * axis + 1] = lower(&l, loop->ends[axis]);
    }
    loop->forall = ir_emit_list(&l.b, IR_FORALL, bounds, 2 * loop->axes);
    loop->forall->kernel = arena_new(module->arena, IrKernel);
    loop->forall->kernel->axes = (uint32_t)loop->axes;
    ir_emit_list(&l.b, IR_YIELD, NULL, 0);
    lower_body(&l, loop);
    return loop;
}

// ---- Running the trees -------------------------------------------------------------------------

typedef struct {
    Arena *arena;
    const RandomLoop *loop;
    int32_t leaves[LEAF_COUNT];
    LoopRun *run;
} Runner;

static int64_t apply(Runner *r, IrOp op, int64_t a, int64_t b)
{
    if ((op == IR_DIV || op == IR_REM) && b == 0) {
        r->run->divides_by_zero = true;
        return -12345; // a device may give anything
    }
    // clang-format off
    switch ((int)op) {
    case IR_ADD: return a + b;
    case IR_SUB: return a - b;
    case IR_MUL: return a * b;
    case IR_DIV: return a / b;
    case IR_REM: return a % b;
    case IR_AND: return a & b;
    case IR_OR:  return a | b;
    case IR_XOR: return a ^ b;
    case IR_SHL: return a * ((int64_t)1 << (b & 31));
    case IR_SHR: return a >> (b & 31);
    case IR_MIN: return a < b ? a : b;
    case IR_MAX: return a < b ? b : a;
    case IR_EQ:  return a == b;
    case IR_NE:  return a != b;
    case IR_LT:  return a < b;
    case IR_LE:  return a <= b;
    default:     return a < 0 ? -a : a;
    }
    // clang-format on
}

static int32_t evaluate(Runner *r, const RandomExpr *expr)
{
    if (!expr->operands[0])
        return expr->leaf < 0 ? expr->constant : r->leaves[expr->leaf];
    int32_t values[3] = {0};
    for (size_t i = 0; i < 3 && expr->operands[i]; i++)
        values[i] = evaluate(r, expr->operands[i]);
    if (expr->op == IR_SELECT)
        return values[values[0] ? 1 : 2];
    return (int32_t)(uint32_t)apply(r, expr->op, values[0], values[1]);
}

static void run_access(Runner *r, size_t number, uint64_t trip)
{
    const Statement *statement = &r->loop->statements[number];
    if (statement->guard && !evaluate(r, statement->guard))
        return;
    Event event = {number, .inside = {true, true}, .trip = trip};
    for (size_t axis = 0; axis < r->loop->axes; axis++)
        event.variables[axis] = r->leaves[FIRST_VARIABLE + axis];
    for (size_t axis = 0; axis < r->loop->buffer_axes; axis++) {
        int32_t index = event.indices[axis] = evaluate(r, statement->indices[axis]);
        event.inside[axis] = index >= 0 && index < evaluate(r, r->loop->lengths[axis]);
    }
    vec_push(r->arena, &r->run->events, event);
}

static void run_statement(Runner *r, size_t number)
{
    const Statement *statement = &r->loop->statements[number];
    if (!statement->start) {
        run_access(r, number, 1);
        return;
    }
    int32_t *counter = &r->leaves[COUNTER];
    int32_t end = evaluate(r, statement->end);
    *counter = evaluate(r, statement->start);
    for (uint64_t trip = 1; statement->step > 0 ? *counter < end : *counter > end; trip++) {
        if (trip > MAX_TRIPS) {
            r->run->is_cut_short = true;
            return;
        }
        run_access(r, number, trip);
        *counter = (int32_t)((uint32_t)*counter + (uint32_t)statement->step);
    }
}

static void run_axis(Runner *r, size_t axis)
{
    if (axis == r->loop->axes) {
        for (size_t i = 0; i < r->loop->statement_count; i++)
            run_statement(r, i);
        return;
    }
    int32_t end = evaluate(r, r->loop->ends[axis]);
    for (int32_t value = evaluate(r, r->loop->starts[axis]); value < end; value++) {
        r->leaves[FIRST_VARIABLE + axis] = value;
        run_axis(r, axis + 1);
    }
}

void random_loop_run(Arena *arena, const RandomLoop *loop, const int32_t sizes[LOOP_SIZES],
                     LoopRun *run)
{
    Runner runner = {arena, loop, .run = run};
    for (size_t i = 0; i < LOOP_SIZES; i++)
        runner.leaves[i] = sizes[i];
    run->events.count = 0;
    run->divides_by_zero = run->is_cut_short = false;
    run_axis(&runner, 0);
}

bool random_loop_can_launch(const RandomLoop *loop, const int32_t sizes[LOOP_SIZES])
{
    LoopRun unused = {0};
    Runner runner = {.loop = loop, .run = &unused};
    for (size_t i = 0; i < LOOP_SIZES; i++)
        runner.leaves[i] = sizes[i];
    bool can = true;
    for (size_t axis = 0; axis < loop->buffer_axes; axis++) {
        const RandomExpr *length = loop->lengths[axis];
        int64_t value = length->operands[0] ? (int64_t)evaluate(&runner, length->operands[0]) *
                                                  evaluate(&runner, length->operands[1])
                                            : evaluate(&runner, length);
        can &= value >= 0 && value <= MAX_LENGTH;
    }
    for (size_t axis = 0; axis < loop->axes; axis++)
        can &=
            (int64_t)evaluate(&runner, loop->ends[axis]) - evaluate(&runner, loop->starts[axis]) <=
            MAX_EXTENT;
    return can;
}
