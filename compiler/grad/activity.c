// Finds the active values, by reachability in a graph of what is computed from what.
//
// An array is two nodes, one for all its floats and one for the rest, whenever they are accessed.
#include "grad/grad.h"

typedef enum {
    FLOW_DEPENDENCE = 1 << 0,
    FLOW_DERIVATIVE = 1 << 1, // only ever between floats
    FLOW_ALL = FLOW_DEPENDENCE | FLOW_DERIVATIVE,
} Flow;

typedef enum {
    DOWNSTREAM,
    UPSTREAM
} Way;

typedef struct Node Node;

typedef struct Edge {
    Node *to;
    Flow flow;
    struct Edge *next;
} Edge;

struct Node {
    IrValue *value;
    bool is_float;
    unsigned marks;
    Edge *edges[2]; // by Way
};

// Until the end, a value's `scratch` is the position of its first node.
typedef struct {
    Arena arena;
    VEC(Node *) nodes;
    VEC(Node *) pending;
} Graph;

// ---- Building ----------------------------------------------------------------------------------

static void add_node(Graph *graph, IrValue *value, bool is_float)
{
    Node *node = arena_new(&graph->arena, Node);
    *node = (Node){.value = value, .is_float = is_float};
    vec_push(&graph->arena, &graph->nodes, node);
}

static void add_nodes(Graph *graph, const IrValues *values)
{
    for (size_t i = 0; i < values->count; i++) {
        IrValue *value = values->items[i];
        value->scratch = (uint32_t)graph->nodes.count;
        const IrArrayType *array = value->array;
        add_node(graph, value,
                 array ? grad_count_floats(array, array->field_count) > 0
                       : scalar_is_float(value->type));
        if (array)
            add_node(graph, value, false);
    }
}

// Null for a constant. For an array, the node that stands for its floats or for the rest.
static Node *node_of(const Graph *graph, const IrValue *value, bool floats)
{
    return value->is_constant ? NULL
                              : graph->nodes.items[value->scratch + (value->array && !floats)];
}

static void link_nodes(Graph *graph, Node *from, Node *to, Flow flow)
{
    if (!from || !to)
        return;
    if (!from->is_float || !to->is_float)
        flow &= FLOW_DEPENDENCE;
    Edge *edges = arena_array(&graph->arena, Edge, 2);
    edges[DOWNSTREAM] = (Edge){to, flow, from->edges[DOWNSTREAM]};
    edges[UPSTREAM] = (Edge){from, flow, to->edges[UPSTREAM]};
    from->edges[DOWNSTREAM] = &edges[DOWNSTREAM];
    to->edges[UPSTREAM] = &edges[UPSTREAM];
}

// A scalar meets the part of an array that is of its own kind, and arrays meet part by part.
static void link(Graph *graph, const IrValue *from, const IrValue *to, Flow flow)
{
    bool floats =
        from->array ? to->array || scalar_is_float(to->type) : scalar_is_float(from->type);
    link_nodes(graph, node_of(graph, from, floats), node_of(graph, to, floats), flow);
    if (from->array && to->array)
        link_nodes(graph, node_of(graph, from, false), node_of(graph, to, false), flow);
}

static void link_control(Graph *graph, const IrInst *inst)
{
    for (size_t i = 0; i < inst->results.count; i++) {
        const IrValue *result = inst->results.items[i];
        if (inst->op == IR_IF) {
            link(graph, ir_yielded(inst->regions[IR_THEN], i), result, FLOW_ALL);
            link(graph, ir_yielded(inst->regions[IR_ELSE], i), result, FLOW_ALL);
            continue;
        }
        const IrValue *carried = inst->regions[IR_HEADER]->parameters.items[i];
        link(graph, ir_operand(inst, i), carried, FLOW_ALL);
        link(graph, ir_yielded(inst->regions[IR_BODY], 1 + i), carried, FLOW_ALL);
        link(graph, carried, result, FLOW_ALL);
        link(graph, result, carried, FLOW_DERIVATIVE);
    }
}

// Nothing is known of the callee, so whatever it is given may reach whatever it can change.
static void link_call(Graph *graph, const IrInst *call)
{
    add_node(graph, NULL, true);
    Node *callee = vec_last(&graph->nodes);
    for (size_t i = 0; i < call->operands.count; i++) {
        const IrValue *operand = ir_operand(call, i);
        link_nodes(graph, node_of(graph, operand, true), callee, FLOW_ALL);
        if (operand->array && operand->inst)
            link_nodes(graph, callee, node_of(graph, operand, true), FLOW_ALL);
    }
    for (size_t i = 0; i < call->results.count; i++)
        link_nodes(graph, callee, node_of(graph, call->results.items[i], true), FLOW_ALL);
}

static void link_inst(Graph *graph, const IrInst *inst)
{
    IrOp op = inst->op;
    if (op == IR_IF || op == IR_LOOP) {
        link_control(graph, inst);
    } else if (op == IR_CALL) {
        link_call(graph, inst);
    } else if (op == IR_COPY || op == IR_SWAP) {
        link(graph, ir_operand(inst, 1), ir_operand(inst, 0), FLOW_ALL);
        link(graph, ir_operand(inst, 0), ir_operand(inst, 1),
             op == IR_SWAP ? FLOW_ALL : FLOW_DERIVATIVE);
    } else if (op == IR_STORE) {
        for (size_t i = ir_access_values(inst); i < inst->operands.count; i++)
            link(graph, ir_operand(inst, i), ir_access_array(inst), FLOW_ALL);
    } else {
        bool is_stepped = ir_is_arith(op) && ARITH_INFO[op].kind == ARITH_TO_WHOLE;
        for (size_t i = 0; i < inst->operands.count; i++) {
            for (size_t k = 0; k < inst->results.count; k++)
                link(graph, ir_operand(inst, i), inst->results.items[k],
                     is_stepped ? FLOW_DEPENDENCE : FLOW_ALL);
        }
    }
}

static void build(Graph *graph, const IrRegion *body)
{
    vec_reserve(&graph->arena, &graph->nodes, body->parameters.count);
    add_nodes(graph, &body->parameters);
    IR_FOR_EACH (inst, body) {
        add_nodes(graph, &inst->results);
        if (inst->region_count > 0)
            add_nodes(graph, &inst->regions[0]->parameters);
    }
    IR_FOR_EACH (inst, body)
        link_inst(graph, inst);
}

// ---- Marking -----------------------------------------------------------------------------------

static void reach(Graph *graph, Node *node, Mark mark)
{
    if (node && !(node->marks & mark)) {
        node->marks |= mark;
        vec_push(&graph->arena, &graph->pending, node);
    }
}

static void spread(Graph *graph, const IrValue *start, Mark mark, Way way, Flow flow)
{
    reach(graph, node_of(graph, start, true), mark);
    while (graph->pending.count > 0) {
        for (const Edge *edge = vec_pop(&graph->pending)->edges[way]; edge; edge = edge->next) {
            if (edge->flow & flow)
                reach(graph, edge->to, mark);
        }
    }
}

static void mark_special_uses(Graph *graph, const IrRegion *body)
{
    IR_FOR_EACH (inst, body) {
        if (inst->op != IR_SQRT && inst->op != IR_POW && inst->op != IR_BITCAST)
            continue;
        const Node *operand = node_of(graph, ir_operand(inst, 0), true);
        if (!operand || !(operand->marks & MARK_VARIED))
            continue;
        if (inst->op == IR_BITCAST)
            spread(graph, ir_result(inst), MARK_FROM_BITS, DOWNSTREAM, FLOW_DEPENDENCE);
        else
            spread(graph, operand->value, MARK_UNDER_ROOT, UPSTREAM, FLOW_DERIVATIVE);
    }
}

// Whether the result may turn out not to depend on `operand`, though `user` has it. The function's
// own yield is sure to count.
static bool may_drop(const IrInst *user, const IrValue *operand)
{
    IrOp op = user->op;
    const IrRegion *home = operand->inst ? operand->inst->parent : operand->region;
    return home != user->parent || op == IR_SELECT || op == IR_MIN || op == IR_MAX ||
           op == IR_STORE || op == IR_LOOP || (op == IR_YIELD && user->parent->owner);
}

static void mark_droppable(Graph *graph, const IrRegion *body)
{
    IR_FOR_EACH (inst, body) {
        for (size_t i = 0; i < inst->operands.count; i++) {
            if (may_drop(inst, ir_operand(inst, i)))
                spread(graph, ir_operand(inst, i), MARK_DROPPABLE, UPSTREAM, FLOW_DERIVATIVE);
        }
    }
}

void grad_mark(const Gradient *g, IrFunc *func, uint32_t first, uint32_t end)
{
    Graph graph = {.arena = arena_scratch(g->arena)};
    const IrRegion *body = func->body;
    build(&graph, body);
    for (size_t i = 0; i < g->output; i++) {
        const Inputs *inputs = &g->inputs[i];
        uint32_t count = inputs->floats * inputs->length;
        if (count == 0 || inputs->first >= end || inputs->first + count <= first)
            continue;
        spread(&graph, body->parameters.items[i], MARK_VARIED, DOWNSTREAM, FLOW_DERIVATIVE);
        spread(&graph, body->parameters.items[i], MARK_DEPENDENT, DOWNSTREAM, FLOW_DEPENDENCE);
    }
    spread(&graph, ir_yielded(body, 0), MARK_USEFUL, UPSTREAM, FLOW_DERIVATIVE);
    mark_special_uses(&graph, body);
    mark_droppable(&graph, body);

    // Backwards, so that an array ends with the marks of its floats.
    while (graph.nodes.count > 0) {
        const Node *node = vec_pop(&graph.nodes);
        if (node->value)
            node->value->scratch = node->marks;
    }
    arena_destroy(&graph.arena);
}
