// One walk draws a graph and one search marks it, so loops need no iteration to a fixed point.
#include "analysis/uniformity.h"

typedef struct Node Node;

typedef struct Edge {
    Node *to;
    const struct Edge *next;
} Edge;

struct Node {
    const Edge *edges;
    const IrInst *source;
};

static Node *node_of(Flow *flow, const void *thing)
{
    void **slot = map_slot(flow->arena, &flow->nodes, (const void *)&thing, sizeof thing);
    if (!*slot)
        *slot = arena_new(flow->arena, Node);
    return *slot;
}

static void connect(Flow *flow, const void *from, const void *to)
{
    Node *node = node_of(flow, from);
    Edge *edge = arena_new(flow->arena, Edge);
    *edge = (Edge){node_of(flow, to), node->edges};
    node->edges = edge;
}

static void connect_control(Flow *flow, const void *from, const void *to)
{
    if (flow->kind == FLOW_FROM_THREADS)
        connect(flow, from, to);
}

// A condition decides which threads run the regions, and which values come out.
static void connect_condition(Flow *flow, const IrValue *condition, const IrInst *owner)
{
    for (size_t i = 0; i < owner->region_count; i++) {
        connect_control(flow, condition, owner->regions[i]);
        connect_control(flow, owner->parent, owner->regions[i]);
    }
    for (size_t i = 0; i < owner->results.count; i++)
        connect_control(flow, condition, owner->results.items[i]);
}

static void connect_if(Flow *flow, const IrInst *branch)
{
    connect_condition(flow, ir_operand(branch, 0), branch);
    for (size_t i = 0; i < branch->results.count; i++) {
        connect(flow, ir_yielded(branch->regions[IR_THEN], i), branch->results.items[i]);
        connect(flow, ir_yielded(branch->regions[IR_ELSE], i), branch->results.items[i]);
    }
}

static void connect_loop(Flow *flow, const IrInst *loop)
{
    const IrRegion *header = loop->regions[IR_HEADER];
    const IrRegion *body = loop->regions[IR_BODY];
    connect_condition(flow, ir_yielded(header, 0), loop);
    connect_condition(flow, ir_yielded(body, 0), loop);
    for (size_t i = 0; i < loop->results.count; i++) {
        const IrValue *carried = header->parameters.items[i];
        connect(flow, ir_operand(loop, i), carried);
        connect(flow, ir_yielded(body, 1 + i), carried);
        connect(flow, carried, loop->results.items[i]);
    }
}

// An array counts as one value. Memory that threads share looks the same to all of them.
static void connect_write(Flow *flow, const IrInst *write)
{
    const IrValue *array = ir_operand(write, 0);
    if (flow->kind == FLOW_FROM_THREADS && array->array->space != SPACE_PRIVATE)
        return;
    connect_control(flow, write->parent, array);
    for (size_t i = 1; i < write->operands.count; i++) {
        if (write->op == IR_COPY || i >= ir_access_values(write))
            connect(flow, ir_operand(write, i), array);
        else
            connect_control(flow, ir_operand(write, i), array);
    }
}

static void connect_operation(Flow *flow, const IrInst *inst)
{
    for (size_t i = 0; i < inst->results.count; i++) {
        for (size_t k = 0; k < inst->operands.count; k++) {
            if (inst->op == IR_SELECT && k == 0)
                connect_control(flow, ir_operand(inst, k), inst->results.items[i]);
            else if (!ir_operand(inst, k)->is_constant)
                connect(flow, ir_operand(inst, k), inst->results.items[i]);
        }
    }
}

static bool is_source(const Flow *flow, const IrInst *inst)
{
    if (flow->kind == FLOW_FROM_BUFFERS)
        return (inst->op == IR_LOAD || inst->op == IR_ATOMIC) &&
               ir_access_array(inst)->array->space == SPACE_BUFFER;
    if (inst->op != IR_THREAD)
        return inst->op == IR_ATOMIC || inst->op == IR_WARP;
    ThreadValue value = inst->thread.value;
    return value == THREAD_THREAD_IDX || value == THREAD_GLOBAL_IDX || value == THREAD_LANE_ID;
}

Flow flow_trace(Arena *arena, const IrRegion *body, FlowKind kind)
{
    Flow flow = {arena, .kind = kind};
    VEC(Node *) reached = {0};
    IR_FOR_EACH (inst, body) {
        if (inst->op == IR_IF)
            connect_if(&flow, inst);
        else if (inst->op == IR_LOOP)
            connect_loop(&flow, inst);
        else
            connect_operation(&flow, inst);
        if (inst->op == IR_STORE || inst->op == IR_ATOMIC || inst->op == IR_COPY ||
            inst->op == IR_CLEAR)
            connect_write(&flow, inst);
        for (size_t i = 0; i < inst->results.count && is_source(&flow, inst); i++) {
            vec_push(arena, &reached, node_of(&flow, inst->results.items[i]));
            vec_last(&reached)->source = inst;
        }
    }
    for (size_t i = 0; i < reached.count; i++) {
        const Node *node = reached.items[i];
        for (const Edge *edge = node->edges; edge; edge = edge->next) {
            if (!edge->to->source) {
                edge->to->source = node->source;
                vec_push(arena, &reached, edge->to);
            }
        }
    }
    return flow;
}

const IrInst *flow_source(const Flow *flow, const void *value_or_region)
{
    const Node *node =
        map_get(&flow->nodes, (const void *)&value_or_region, sizeof value_or_region);
    return node ? node->source : NULL;
}

const IrInst *flow_index_source(const Flow *flow, const IrInst *access)
{
    const IrInst *source = NULL;
    for (size_t axis = 0; axis < access->access.axes && !source; axis++)
        source = flow_source(flow, ir_access_index(access, axis));
    return source;
}
