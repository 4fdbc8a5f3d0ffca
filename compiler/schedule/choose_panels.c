// Chooses whether the CPU device packs a product's operands, and the tile to go with that.
#include "analysis/loops.h"
#include "schedule/stager.h"

enum {
    REGISTERS_FOR_A_COLUMN = 8, // of vectors in a CPU's tile
    PANEL_ROWS = 6,
    SPARE_REGISTERS = 2,
    MAX_EDGE_CODE = 2000, // before and after its loop
    MAX_PANEL_TRIPS = 1 << 16,
};

// Beside its sums, a tile needs a register for each vector that it loads, and a few to work in.
static void shape_panels(Stager *g, uint32_t lanes)
{
    const Scheduler *c = g->scheduler;
    uint32_t *tile = c->schedule->tile, registers = c->shader->options->profile.vector_registers;
    uint64_t sums = 0, packed = 0;
    for (size_t k = 0; k < g->loop->results.count; k++)
        sums += !step_is_linear(loop_step(g->loop, k));
    for (size_t k = 0; k < g->staging.loads.count; k++)
        packed += g->staging.loads.items[k].axis == 0;
    tile[0] = registers / REGISTERS_FOR_A_COLUMN;
    tile[1] = PANEL_ROWS;
    while (tile[0] > 1 && (uint64_t)tile[0] / 2 * lanes >= c->estimate->counts[0])
        tile[0] /= 2;
    const IrRegion *body = g->loop->regions[IR_BODY];
    while (tile[0] * tile[1] > 1 &&
           (tile[0] * (tile[1] * sums + packed) + SPARE_REGISTERS > registers ||
            stager_jammed_size(g, body, tile) > c->tuning.max_code ||
            stager_jammed_size(g, c->shader->func->body, tile) > MAX_EDGE_CODE))
        *(tile[0] > 2 || tile[1] == 1 ? &tile[0] : &tile[1]) /= 2;
    uint64_t trips = stager_likely_trips(g, g->loop);
    g->staging.depth = trips < MAX_PANEL_TRIPS ? (uint32_t)trips : MAX_PANEL_TRIPS;
    g->staging.factor = c->tuning.panel_unroll;
    while (g->staging.factor > 1 &&
           g->staging.factor * stager_jammed_size(g, body, tile) > c->tuning.max_code)
        g->staging.factor /= 2;
}

bool scheduler_choose_panels(Scheduler *c, uint32_t lanes)
{
    const Shader *s = c->shader;
    const uint64_t *counts = c->estimate->counts;
    if (!c->schedule->is_tuned || s->kernel->axes < 2 || s->desc.reduction_count > 0)
        return false;
    Stager g = stager_begin(c);
    if (!stager_find_loop(&g) || g.loop->parent->owner || !stager_is_uniform_count(&g) ||
        !stager_list_loads_of_loop(&g) || !(g.inputs & ALONG_X) ||
        stager_can_fault(s, g.loop->regions[IR_BODY]))
        return false;
    if (!stager_is_forced(&g) && (counts[0] < lanes / 2 || counts[1] < MIN_PRODUCT_SIDE ||
                                  stager_likely_trips(&g, g.loop) < MIN_PRODUCT_SIDE))
        return false;
    shape_panels(&g, lanes);
    g.staging.span = g.loop->span;
    c->schedule->staging = g.staging;
    c->staged_loop = g.loop;
    return true;
}
