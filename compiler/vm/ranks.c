// Host code on a cluster. Every rank runs all of it, but only rank 0 has files, a window and an
// audience.
#include "cluster/holdings.h"
#include "vm/machine.h"
#include "window/frames.h"

static gpuc_status launch_on_cluster(void *context, gpuc_kernel *kernel,
                                     const gpuc_launch_desc *launch)
{
    const LoadedKernel *loaded = kernel->context;
    return distributor_launch(context, loaded->source.kernel, &loaded->emitted, kernel, launch);
}

void machine_join_cluster(Machine *m)
{
    m->distributor = distributor_create(m->module->arena, m->options.cluster);
    m->host.device->wrapper = (LaunchWrapper){launch_on_cluster, m->distributor};
    m->host.files.are_anothers = !cluster_is_root(m->options.cluster.cluster);
}

static void require(Machine *m, VmStep step, gpuc_status status)
{
    host_accept(&m->host, place_of(step.at->source), status);
}

// What has been printed need not wait for the other ranks.
static Cluster *prepare_to_meet(Machine *m, VmStep step)
{
    host_flush(&m->host);
    host_tag(&m->host, place_of(step.at->source));
    return m->options.cluster.cluster;
}

static gpuc_buffer *buffer_at(VmStep step, size_t position)
{
    return step_cell(step, position)->contents.buffer;
}

static void gather(Machine *m, VmStep step, size_t position, int64_t first, int64_t count)
{
    prepare_to_meet(m, step);
    require(m, step,
            distributor_gather(m->distributor, buffer_at(step, position), (size_t)first,
                               (size_t)count, false));
}

static void gather_all(Machine *m, VmStep step, size_t position, bool for_root_alone)
{
    gpuc_buffer *buffer = buffer_at(step, position);
    prepare_to_meet(m, step);
    require(
        m, step,
        distributor_gather(m->distributor, buffer, 0, buffer ? buffer->count : 0, for_root_alone));
}

static void copy(Machine *m, VmStep step)
{
    const gpuc_place *place = place_of(step.at->source);
    gpuc_cell *to = step_cell(step, 0), *from = step_cell(step, 1);
    if (to == from)
        return;
    host_tag(&m->host, place);
    host_prepare(&m->host, place, to, host_require_buffer(&m->host, place, from)->count);
    require(m, step, distributor_copy(m->distributor, to->contents.buffer, from->contents.buffer));
}

// ---- Files -------------------------------------------------------------------------------------

static void share_input(Machine *m, VmStep step)
{
    const IrInst *inst = step.at->source;
    Cluster *cluster = prepare_to_meet(m, step);
    gpuc_cell *cell = step_cell(step, 0);
    int64_t sizes[GPUC_MAX_AXES] = {0}, count = 1;
    if (cluster_is_root(cluster))
        gpuc_main_input(&m->host, inst->argument, cell, sizes);
    require(m, step, cluster_broadcast(cluster, sizes, sizeof sizes));
    for (size_t axis = 0; axis < inst->results.count; axis++)
        count *= step_result(step, axis)->i = sizes[axis];
    if (!cluster_is_root(cluster))
        gpuc_allocate(&m->host, place_of(inst), cell, count);
    require(m, step,
            cluster_broadcast(cluster, cell->contents.items.data,
                              (size_t)count * cell->element->stride));
}

static void write_on_root(Machine *m, VmStep step)
{
    Cluster *cluster = prepare_to_meet(m, step);
    require(m, step, cluster_meet(cluster, 0));
    if (cluster_is_root(cluster))
        machine_execute(m, step);
}

// ---- Frames ------------------------------------------------------------------------------------

// The other ranks' drivers would go on for ever, and show nothing.
static void share_frame(Machine *m, VmStep step)
{
    machine_execute(m, step);
    Cluster *cluster = prepare_to_meet(m, step);
    m->frame.runs = step_result(step, 0)->u;
    m->frame.takes_picture = frames_take_picture(m->host.frames);
    for (gpuc_frame_field field = 0; field < GPUC_FRAME_FIELD_COUNT; field++)
        m->frame.inputs[field] = gpuc_frame_input(&m->host, field);
    require(m, step, cluster_broadcast(cluster, &m->frame, sizeof m->frame));
    step_result(step, 0)->u = m->frame.runs;
    if (!m->frame.runs && !cluster_is_root(cluster))
        gpuc_end_frames(&m->host);
}

// ---- Any operation -----------------------------------------------------------------------------

void machine_execute_on_cluster(Machine *m, VmStep step)
{
    const IrInst *inst = step.at->source;
    IrOp op = inst->op;
    if (op == IR_READBACK)
        gather(m, step, 1, step_operand(step, 2).i, step_operand(step, 3).i);
    else if (op == IR_TRACK || op == IR_RESTORE)
        gather_all(m, step, 0, false);
    else if (op == IR_FRAME_SHOW && m->frame.takes_picture)
        gather_all(m, step, IR_CANVAS_BUFFER, true);
    else if (op == IR_UPLOAD && buffer_at(step, 0))
        holdings_forget(buffer_at(step, 0));

    if (op == IR_INPUT)
        share_input(m, step);
    else if (op == IR_OUTPUT || op == IR_SAVE)
        write_on_root(m, step);
    else if (op == IR_COPY && step_cell(step, 0)->on_device)
        copy(m, step);
    else if (op == IR_FRAME_NEXT)
        share_frame(m, step);
    else if (op == IR_FRAME_INPUT)
        step_result(step, 0)->scalar = m->frame.inputs[inst->frame_field];
    else
        machine_execute(m, step);
}
