// One walk draws a graph of what depends on what, and one search marks it. So loops need no
// iteration to a fixed point.
#include "analysis/uniformity.h"

typedef struct FlowNode FlowNode;

typedef struct FlowEdge {
    FlowNode *to;
    const struct FlowEdge *next;
} FlowEdge;

struct FlowNode {
    const FlowEdge *edges;
    Axes axes;
    Axes immune; // along which it cannot differ, whatever flows into it
    const IrInst *source;
};

typedef VEC(FlowNode *) FlowNodes;

// ---- The graph ---------------------------------------------------------------------------------

static FlowNode *node_of(Uniformity *u, const void *thing)
{
    void **slot = map_slot(u->arena, &u->nodes, (const void *)&thing, sizeof thing);
    if (!*slot)
        *slot = arena_new(u->arena, FlowNode);
    return *slot;
}

static void connect(Uniformity *u, const void *from, const void *to)
{
    FlowNode *node = node_of(u, from);
    FlowEdge *edge = arena_new(u->arena, FlowEdge);
    *edge = (FlowEdge){node_of(u, to), node->edges};
    node->edges = edge;
}

static void connect_control(Uniformity *u, const void *from, const void *to)
{
    if (u->kind != AMONG_INPUTS)
        connect(u, from, to);
}

// A condition decides who runs the regions, and which values come out.
static void connect_condition(Uniformity *u, const IrValue *condition, const IrInst *owner)
{
    for (size_t i = 0; i < owner->region_count; i++)
        connect_control(u, condition, owner->regions[i]);
    for (size_t i = 0; i < owner->results.count; i++)
        connect_control(u, condition, owner->results.items[i]);
}

static void connect_if(Uniformity *u, const IrInst *branch)
{
    connect_condition(u, ir_operand(branch, 0), branch);
    for (size_t i = 0; i < branch->results.count; i++) {
        connect(u, ir_yielded(branch->regions[IR_THEN], i), branch->results.items[i]);
        connect(u, ir_yielded(branch->regions[IR_ELSE], i), branch->results.items[i]);
    }
}

// A carried value is one variable, inside the loop and after it. But lanes that leave at different
// trips may agree on it until then.
static void connect_loop(Uniformity *u, const IrInst *loop)
{
    const IrRegion *header = loop->regions[IR_HEADER], *body = loop->regions[IR_BODY];
    if (u->kind != AMONG_ITERATIONS || !(loop->facts & FACT_PREDICATED)) {
        connect_condition(u, ir_yielded(header, 0), loop);
        connect_condition(u, ir_yielded(body, 0), loop);
    }
    for (size_t i = 0; i < loop->results.count; i++) {
        const IrValue *result = loop->results.items[i];
        const IrValue *parameter = header->parameters.items[i];
        connect(u, ir_operand(loop, i), parameter);
        connect(u, ir_yielded(body, 1 + i), parameter);
        connect(u, parameter, result);
        if (u->kind != AMONG_LANES)
            connect(u, result, parameter);
    }
}

static void connect_write(Uniformity *u, const IrInst *write)
{
    const IrValue *array = ir_operand(write, 0);
    if ((u->kind == AMONG_THREADS || u->kind == AMONG_LANES) &&
        array->array->space != SPACE_PRIVATE)
        return;
    if (u->kind == AMONG_ALL_THREADS && array->array->space != SPACE_PRIVATE)
        node_of(u, array)->immune =
            THREAD_AXES | (array->array->space == SPACE_BUFFER ? BLOCK_AXES : 0);
    connect_control(u, write->parent, array);
    for (size_t i = 1; i < write->operands.count; i++) {
        if (write->op == IR_COPY || i >= ir_access_values(write))
            connect(u, ir_operand(write, i), array);
        else
            connect_control(u, ir_operand(write, i), array);
    }
}

static void connect_operation(Uniformity *u, const IrInst *inst)
{
    for (size_t i = 0; i < inst->results.count; i++) {
        for (size_t k = 0; k < inst->operands.count; k++) {
            if (inst->op == IR_SELECT && k == 0)
                connect_control(u, ir_operand(inst, k), inst->results.items[i]);
            else if (!ir_operand(inst, k)->is_constant)
                connect(u, ir_operand(inst, k), inst->results.items[i]);
        }
    }
}

static bool writes_an_array(const IrInst *inst)
{
    return (ir_is_access(inst->op) && inst->op != IR_LOAD) || inst->op == IR_COPY ||
           inst->op == IR_CLEAR;
}

static void connect_inst(Uniformity *u, const IrInst *inst)
{
    for (size_t i = 0; i < inst->region_count; i++)
        connect_control(u, inst->parent, inst->regions[i]);
    if (inst->op == IR_IF)
        connect_if(u, inst);
    else if (inst->op == IR_LOOP)
        connect_loop(u, inst);
    else if (u->kind != AMONG_LANES || inst->op != IR_WARP || warp_is_shuffle(inst->warp))
        connect_operation(u, inst);
    if (writes_an_array(inst))
        connect_write(u, inst);
    if (inst->op == IR_WARP && u->kind == AMONG_ALL_THREADS)
        connect(u, inst->parent, ir_result(inst));
}

// ---- Where differences begin -------------------------------------------------------------------

static bool names_one_thread(ThreadValue value)
{
    return value == THREAD_THREAD_IDX || value == THREAD_GLOBAL_IDX || value == THREAD_WARP_ID ||
           value == THREAD_LANE_ID;
}

static bool results_differ(UniformityKind kind, const IrInst *inst)
{
    bool is_own = inst->op == IR_ATOMIC || inst->op == IR_WARP;
    switch (kind) {
    case AMONG_THREADS:
        return is_own || (inst->op == IR_THREAD && names_one_thread(inst->thread.value));
    case AMONG_ALL_THREADS:
        return is_own || inst->op == IR_THREAD;
    case AMONG_THREADS_IN_WGSL:
        return is_own || inst->op == IR_STORAGE ||
               (inst->op == IR_THREAD && inst->thread.value != THREAD_BLOCK_IDX &&
                inst->thread.value != THREAD_BLOCK_DIM);
    case AMONG_ITERATIONS:
        return inst->facts & FACT_STOPS_AT_FAULT;
    case AMONG_LANES:
        return inst->op == IR_ATOMIC ||
               (inst->op == IR_THREAD && inst->thread.value == THREAD_LANE_ID);
    case AMONG_INPUTS:
        return (inst->op == IR_LOAD || inst->op == IR_ATOMIC) &&
               ir_access_array(inst)->array->space == SPACE_BUFFER;
    }
    return true;
}

static Axes axes_in_a_launch(const IrInst *inst)
{
    if (inst->op != IR_THREAD)
        return inst->op == IR_WARP ? THREAD_AXES : THREAD_AXES | BLOCK_AXES;
    Axes axis = 1U << inst->thread.axis;
    switch (inst->thread.value) {
    case THREAD_THREAD_IDX:
        return axis;
    case THREAD_BLOCK_IDX:
        return axis << MAX_FORALL_AXES;
    case THREAD_GLOBAL_IDX:
        return axis | axis << MAX_FORALL_AXES;
    case THREAD_WARP_ID:
    case THREAD_LANE_ID:
        return THREAD_AXES;
    case THREAD_BLOCK_DIM:
    case THREAD_GRID_DIM:
    case THREAD_WARP_SIZE:
        break;
    }
    return 0;
}

static void mark(Uniformity *u, FlowNodes *pending, FlowNode *node, Axes axes, const IrInst *source)
{
    axes &= ~node->immune;
    if (!(axes & ~node->axes))
        return;
    node->source = node->axes ? node->source : source;
    node->axes |= axes;
    vec_push(u->arena, pending, node);
}

Uniformity uniformity_find(Arena *arena, const IrRegion *body, UniformityKind kind,
                           uint32_t variables)
{
    Uniformity u = {arena, .kind = kind};
    FlowNodes pending = {0};
    Axes all = variables > 0 ? (1U << variables) - 1 : 1;
    for (uint32_t k = 0; k < variables; k++)
        mark(&u, &pending, node_of(&u, body->parameters.items[k]), 1U << k, NULL);
    bool distrusts_writes = kind == AMONG_THREADS_IN_WGSL || kind == AMONG_ITERATIONS;
    IR_FOR_EACH (inst, body) {
        connect_inst(&u, inst);
        if (results_differ(kind, inst)) {
            Axes axes = kind == AMONG_ALL_THREADS ? axes_in_a_launch(inst) : all;
            for (size_t i = 0; i < inst->results.count; i++)
                mark(&u, &pending, node_of(&u, inst->results.items[i]), axes, inst);
            for (size_t i = 0; i < inst->region_count; i++)
                mark(&u, &pending, node_of(&u, inst->regions[i]), all, inst);
        }
        // Each block makes its atomic calls in an order of its own.
        if (kind == AMONG_ALL_THREADS && inst->op == IR_ATOMIC)
            mark(&u, &pending, node_of(&u, ir_access_array(inst)), BLOCK_AXES, inst);
        const IrValue *array =
            distrusts_writes && writes_an_array(inst) ? ir_operand(inst, 0) : NULL;
        if (array && !(array->inst && ir_defined_within(array, body)))
            mark(&u, &pending, node_of(&u, array), all, inst);
    }
    for (size_t i = 0; i < pending.count; i++) {
        const FlowNode *node = pending.items[i];
        for (const FlowEdge *edge = node->edges; edge; edge = edge->next)
            mark(&u, &pending, edge->to, node->axes, node->source);
    }
    return u;
}

// ---- Questions ---------------------------------------------------------------------------------

static const FlowNode *find_node(const Uniformity *u, const void *thing)
{
    static const FlowNode UNIFORM = {0};
    const FlowNode *node = map_get(&u->nodes, (const void *)&thing, sizeof thing);
    return node ? node : &UNIFORM;
}

Axes uniformity_axes(const Uniformity *u, const void *value_or_region)
{
    return find_node(u, value_or_region)->axes;
}

Axes uniformity_of_exit(const Uniformity *u, const IrInst *loop)
{
    Axes axes = uniformity_axes(u, ir_yielded(loop->regions[IR_HEADER], 0)) |
                uniformity_axes(u, ir_yielded(loop->regions[IR_BODY], 0));
    return loop->facts & FACT_STOPS_AT_FAULT ? axes | uniformity_axes(u, loop->regions[IR_BODY])
                                             : axes;
}

Axes uniformity_of_inst(const Uniformity *u, const IrInst *inst)
{
    if (inst->op == IR_LOOP)
        return inst->facts & FACT_PREDICATED ? 0 : uniformity_of_exit(u, inst);
    if (inst->op == IR_STORAGE)
        return uniformity_axes(u, ir_result(inst));
    Axes axes = 0;
    for (size_t k = 0; k < inst->operands.count; k++)
        axes |= uniformity_axes(u, ir_operand(inst, k));
    return axes;
}

const IrInst *uniformity_source(const Uniformity *u, const void *value_or_region)
{
    return find_node(u, value_or_region)->source;
}

const IrInst *uniformity_index_source(const Uniformity *u, const IrInst *access)
{
    const IrInst *source = NULL;
    for (size_t axis = 0; axis < access->access.axes && !source; axis++)
        source = uniformity_source(u, ir_access_index(access, axis));
    return source;
}
