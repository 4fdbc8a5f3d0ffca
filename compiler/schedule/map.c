// Takes the code of one iteration out of a `forall`'s function, and writes that of one thread.
#include "schedule/mapping.h"

// The cell for the thread's fault stays behind, since its iterations share it.
static IrRegion *take_iteration(Shader *s)
{
    IrRegion *body = s->func->body, *iteration = arena_new(s->arena, IrRegion);
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        IrValue *variable = body->parameters.items[k];
        variable->successor = ir_add_parameter(s->module, iteration, SCALAR_I32, NULL);
    }
    IrBuilder b = {.module = s->module, .region = iteration, .side = SIDE_DEVICE};
    ir_move_code(&b, body);
    ir_emit_list(&b, IR_YIELD, NULL, 0);
    ir_resolve_region(iteration);
    b = shader_start(s);
    if (s->thread_fault)
        ir_move(&b, s->thread_fault->inst);
    return iteration;
}

void mapper_place_iteration(const Mapper *m, IrValue *const *offsets)
{
    const Shader *s = m->shader;
    for (uint32_t k = 0; k < s->kernel->axes; k++) {
        IrValue *variable =
            ir_binary(m->b, IR_ADD, s->header.first[k], ir_cast(m->b, SCALAR_I32, offsets[k]));
        variable->name = s->func->body->parameters.items[k]->name;
        m->iteration->parameters.items[k]->successor = variable;
    }
    ir_resolve_region(m->iteration);
    ir_move_code(m->b, m->iteration);
}

// The iteration has barriers, and so tests for itself whether it exists.
void map_teams(const Mapper *m)
{
    Shader *s = m->shader;
    uint32_t members = m->schedule->team.members, teams = m->schedule->group[0] / members;
    IrValue *offsets[MAX_FORALL_AXES] = {team_place(m->schedule, m->b).iteration};
    for (uint32_t k = 1; k < MAX_FORALL_AXES; k++)
        offsets[k] = ir_thread(m->b, THREAD_BLOCK_IDX, k);
    mapper_place_iteration(m, offsets);
    if (m->schedule->reductions.count > 0) {
        // A host counts a reduction's iterations by the first size of its groups alone.
        s->desc.group_size[0] = teams;
        s->desc.group_size[1] = members;
        return;
    }
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
        s->desc.group_span[s->written_axis[k]] = k == 0 ? teams : 1;
}

void schedule_map(Shader *s, const Schedule *schedule)
{
    for (uint32_t k = 0; k < MAX_FORALL_AXES; k++)
        s->desc.group_size[k] = schedule->group[k];
    if (schedule->mapping == MAPPING_AS_LAUNCHED)
        return;
    IrRegion *iteration = take_iteration(s);
    IrBuilder b = shader_end(s);
    b.span = s->kernel->span;
    const Mapper m = {s, schedule, iteration, &b};
    if (schedule->reductions.count > 0)
        map_reductions(&m);
    else if (schedule->mapping == MAPPING_TEAMS)
        map_teams(&m);
    else if (schedule->mapping == MAPPING_GANGS)
        map_gang(&m);
    else
        map_tiles(&m);
    for (size_t k = 0; k < schedule->privatised.count; k++)
        bins_privatise(&m, &schedule->privatised.items[k]);
}
