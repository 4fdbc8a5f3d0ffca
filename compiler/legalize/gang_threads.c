// Threads and warps on the CPU device, where a warp is a gang: the lanes of one vector.
//
// What is left of THREAD is the lane, the warp's number, and a block size that only the launch
// knows. The only shuffle is SHUFFLE, and there is a barrier only where a block has several warps.
#include "legalize/shader.h"

typedef struct {
    Shader *shader;
    uint32_t lanes;
    IrValue *lane;
    IrValue *threads;
    IrValue *place[MAX_FORALL_AXES]; // kernel.thread_idx
    IrValue *exists;
} GangThreads;

static bool is_multiple(const IrValue *size, uint32_t lanes)
{
    return size->is_constant && size->constant.u % lanes == 0;
}

// If rows are whole warps, the lanes agree on all but x, and are consecutive along that.
static void find_places(GangThreads *g, IrBuilder *b, IrValue *first)
{
    IrValue *sizes[MAX_FORALL_AXES];
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
        sizes[k] = ir_as_unsigned(b, shader_block_dim(g->shader, b, k));
    bool has_whole_rows = is_multiple(sizes[0], g->lanes);
    IrValue *rest =
        ir_as_unsigned(b, has_whole_rows ? first : ir_binary(b, IR_ADD, first, g->lane));
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++) {
        bool is_last = true;
        for (uint32_t later = k + 1; later < MAX_FORALL_AXES; later++)
            is_last &= ir_is_integer(sizes[later], 1);
        g->place[k] = ir_cast(b, SCALAR_I32, is_last ? rest : ir_binary(b, IR_REM, rest, sizes[k]));
        rest = is_last ? ir_u32(b, 0) : ir_binary(b, IR_DIV, rest, sizes[k]);
    }
    if (has_whole_rows)
        g->place[0] = ir_binary(b, IR_ADD, g->place[0], g->lane);
}

static bool is_one_warp(const GangThreads *g)
{
    return g->threads->is_constant && g->threads->constant.u <= g->lanes;
}

// A `forall`'s group is one gang. Unless its lanes take iterations, it counts as one thread.
static GangThreads find_threads(Shader *s, IrBuilder *b, uint32_t lanes)
{
    GangThreads g = {s, lanes, ir_thread(b, THREAD_LANE_ID, 0), .threads = ir_i32(b, 1)};
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++) {
        g.threads = ir_binary(b, IR_MUL, g.threads, shader_block_dim(s, b, k));
        g.place[k] = ir_i32(b, 0);
    }
    g.exists = ir_bool(s->module, true);
    if (s->kernel->axes > 0) {
        g.place[0] = ir_is_integer(g.threads, 1) ? g.place[0] : g.lane;
        return g;
    }
    IrValue *warp = is_one_warp(&g) ? ir_i32(b, 0) : ir_thread(b, THREAD_WARP_ID, 0);
    IrValue *first = ir_binary_int(b, IR_MUL, warp, lanes);
    find_places(&g, b, first);
    if (!is_multiple(g.threads, lanes))
        g.exists = ir_binary(b, IR_LT, ir_binary(b, IR_ADD, first, g.lane), g.threads);
    return g;
}

// Each call of the kernel runs one block, which the header names. A `forall`'s has its own record.
static IrValue *lower_thread(const GangThreads *g, IrBuilder *b, const IrInst *inst)
{
    const Shader *s = g->shader;
    uint32_t axis = inst->thread.axis;
    IrValue *block = s->kernel->axes > 0 ? ir_i32(b, 0) : s->header.first[axis];
    switch (inst->thread.value) {
    case THREAD_THREAD_IDX:
        return g->place[axis];
    case THREAD_BLOCK_IDX:
        return block;
    case THREAD_GLOBAL_IDX:
        return ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, block, shader_block_dim(s, b, axis)),
                         g->place[axis]);
    case THREAD_BLOCK_DIM:
        return shader_block_dim(s, b, axis);
    case THREAD_GRID_DIM:
        return ir_cast(b, SCALAR_I32, s->header.count[axis]);
    case THREAD_WARP_SIZE:
        return ir_i32(b, g->lanes);
    case THREAD_WARP_ID:
        return ir_thread(b, THREAD_WARP_ID, 0);
    case THREAD_LANE_ID:
        break;
    }
    return g->lane;
}

static void lower_instruction(const GangThreads *g, IrInst *inst)
{
    IrBuilder b = ir_builder_before(g->shader->module, inst, SIDE_DEVICE);
    if (inst->op == IR_THREAD) {
        shader_replace(inst, lower_thread(g, &b, inst));
    } else if (inst->op == IR_WARP && warp_is_shuffle(inst->warp)) {
        inst->operands.items[1] = shader_source_lane(&b, g->lane, inst);
        inst->warp = WARP_SHUFFLE;
    } else if (inst->op == IR_BARRIER && is_one_warp(g)) {
        ir_remove(inst);
    }
}

void legalize_gang_threads(Shader *s, uint32_t lanes)
{
    IrRegion *body = s->func->body;
    IrInst *first = body->first;
    IrBuilder b = shader_start(s);
    GangThreads g = find_threads(s, &b, lanes);
    if (!g.exists->is_constant) {
        IrInst *present = ir_begin_if(&b, g.exists);
        while (present->next != body->last)
            ir_move(&b, present->next);
        ir_end_if(&b, present);
    }
    for (IrInst *inst = first, *next; inst; inst = next) {
        next = ir_next(body, inst);
        ir_resolve_operands(inst);
        lower_instruction(&g, inst);
    }
}
