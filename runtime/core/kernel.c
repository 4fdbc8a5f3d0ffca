// Kernels and launches: every rule of gpuc.h is checked here, so that a backend need not.
#include <inttypes.h>
#include <stdlib.h>

#include "core/backend.h"
#include "core/element.h"
#include "core/field.h"
#include "core/writer.h"

static const int64_t INDEX_END = (int64_t)INT32_MAX + 1;

// ---- Kernels -----------------------------------------------------------------------------------

static gpuc_status check_features(gpuc_device *device, const gpuc_kernel_desc *desc)
{
    uint32_t missing = desc->features & ~device->info.profile.features;
    if (!missing)
        return GPUC_OK;

    char names[256];
    Writer list = writer_start(names, sizeof names);
    for (uint32_t feature = 1; feature; feature <<= 1) {
        const char *name = gpuc_feature_name(feature);
        if (missing & feature)
            writer_printf(&list, "%s%s", list.length ? ", " : "", name ? name : "unknown");
    }
    device_fail(device, GPUC_MISSING_FEATURE, "kernel `%s` needs %s, which %s lacks", desc->name,
                names, device->info.name);
    device->error.fix = "`gpuc devices` lists the features of each device";
    return GPUC_MISSING_FEATURE;
}

gpuc_status kernel_create(gpuc_device *device, const gpuc_kernel_desc *desc, void *context,
                          gpuc_kernel **out)
{
    *out = NULL;
    if (!reserved_is_clear(desc))
        return reserved_fail(device, "gpuc_kernel_desc");
    if (!desc->name || desc->axes > 3)
        return device_fail(device, GPUC_INVALID_ARGUMENT,
                           "a kernel needs a name, and has at most three axes");
    gpuc_status status = gpuc_device_open(device, NULL);
    if (status == GPUC_OK)
        status = check_features(device, desc);
    if (status != GPUC_OK)
        return status;

    gpuc_kernel *kernel = malloc(sizeof *kernel);
    if (!kernel)
        return device_out_of_memory(device);
    *kernel = (gpuc_kernel){.device = device, .desc = desc, .context = context};
    status = device->backend->kernel_create(kernel);
    if (status != GPUC_OK) {
        free(kernel);
        return status;
    }
    *out = kernel;
    return GPUC_OK;
}

gpuc_status gpuc_kernel_create(gpuc_device *device, const gpuc_kernel_desc *desc, gpuc_kernel **out)
{
    return kernel_create(device, desc, NULL, out);
}

void gpuc_kernel_destroy(gpuc_kernel *kernel)
{
    if (!kernel)
        return;
    kernel->device->backend->kernel_destroy(kernel);
    free(kernel);
}

// ---- The shape of a launch ---------------------------------------------------------------------

static bool is_empty(const gpuc_kernel_desc *desc, const gpuc_launch_desc *launch)
{
    for (uint32_t axis = 0; axis < desc->axes; axis++) {
        if (launch->start[axis] >= launch->end[axis])
            return true;
    }
    return desc->axes == 0 && !(launch->grid[0] && launch->grid[1] && launch->grid[2]);
}

static gpuc_status check_ranges(gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    for (uint32_t axis = 0; axis < kernel->desc->axes; axis++) {
        if (launch->start[axis] < -INDEX_END || launch->end[axis] > INDEX_END)
            return device_fail(kernel->device, GPUC_OUT_OF_RANGE,
                               "the range %" PRId64 "..%" PRId64 " does not fit 32 bits",
                               launch->start[axis], launch->end[axis]);
    }
    return GPUC_OK;
}

// Returns null if the axis is in order.
static const char *grid_mistake(int64_t groups, int64_t threads, uint32_t fixed_threads, bool empty)
{
    if (groups < 0)
        return "a grid cannot be negative";
    if (threads < 1)
        return "a block needs at least one thread";
    if (fixed_threads && threads != fixed_threads)
        return "the kernel was compiled for another block size";
    if (!empty && groups > INDEX_END / threads)
        return "the global index would not fit 32 bits";
    return NULL;
}

static gpuc_status check_grid(gpuc_kernel *kernel, const gpuc_launch_desc *launch, bool empty)
{
    for (int axis = 0; axis < 3; axis++) {
        const char *mistake = grid_mistake(launch->grid[axis], launch->block[axis],
                                           kernel->desc->group_size[axis], empty);
        if (mistake)
            return device_fail(
                kernel->device, GPUC_INVALID_ARGUMENT,
                "`%s` is launched with %" PRId64 " blocks of %" PRId64 " threads along %c: %s",
                kernel->desc->name, launch->grid[axis], launch->block[axis], "xyz"[axis], mistake);
    }
    return GPUC_OK;
}

// ---- The arguments of a launch -----------------------------------------------------------------

// Returns null if the buffer is in order.
static const char *buffer_mistake(const gpuc_kernel *kernel, gpuc_buffer *const *buffers,
                                  uint32_t position)
{
    const gpuc_binding *bindings = kernel->desc->buffers;
    const gpuc_buffer *buffer = buffers ? buffers[position] : NULL;
    if (!buffer)
        return "is missing";
    if (buffer->device != kernel->device)
        return "belongs to another device";
    for (uint32_t other = 0; other < position; other++) {
        if (buffers[other] == buffer && (bindings[other].written || bindings[position].written))
            return "is passed twice, and written";
    }
    return NULL;
}

static gpuc_status wrong_element(gpuc_kernel *kernel, const gpuc_binding *binding,
                                 const gpuc_buffer *buffer)
{
    char wanted[ELEMENT_TEXT_SIZE], given[ELEMENT_TEXT_SIZE];
    return device_fail(kernel->device, GPUC_INVALID_ARGUMENT,
                       "the buffer for `%s` of kernel `%s` has the wrong element type: %s, not %s",
                       binding->name ? binding->name : "_", kernel->desc->name,
                       element_describe(&buffer->element, given),
                       element_describe(&binding->element, wanted));
}

static gpuc_status check_buffers(gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    for (uint32_t i = 0; i < desc->buffer_count; i++) {
        const char *mistake = buffer_mistake(kernel, launch->buffers, i);
        if (!mistake && !element_equals(&launch->buffers[i]->element, &desc->buffers[i].element))
            return wrong_element(kernel, &desc->buffers[i], launch->buffers[i]);
        if (mistake)
            return device_fail(
                kernel->device, GPUC_INVALID_ARGUMENT, "the buffer for `%s` of kernel `%s` %s",
                desc->buffers[i].name ? desc->buffers[i].name : "_", desc->name, mistake);
    }
    return GPUC_OK;
}

// A kernel numbers elements in an i32, and its proofs rest on that.
static gpuc_status check_lengths(gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    for (uint32_t i = 0; i < kernel->desc->buffer_count; i++) {
        const char *name = kernel->desc->buffers[i].name;
        int64_t length = (int64_t)launch->buffers[i]->count;
        if (length >= INDEX_END)
            return device_fail(kernel->device, GPUC_LIMIT_EXCEEDED,
                               "`%s` has %" PRId64 " elements, but a kernel can index %" PRId64
                               " at most",
                               name ? name : "_", length, INDEX_END - 1);
    }
    return GPUC_OK;
}

static bool lacks_a_target(const gpuc_kernel_desc *desc, const gpuc_launch_desc *launch)
{
    for (uint32_t i = 0; i < desc->reduction_count; i++) {
        if (!launch->reductions || (!launch->reductions[i] && desc->reductions[i].count > 0))
            return true;
    }
    return false;
}

static gpuc_status check_values(gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    if (lacks_a_target(desc, launch) || (desc->parameter_count > 0 && !launch->parameters))
        return device_fail(kernel->device, GPUC_INVALID_ARGUMENT,
                           "kernel `%s` lacks a parameter or a reduction's target", desc->name);

    for (uint32_t i = 0; i < desc->parameter_count; i++) {
        gpuc_type type = desc->parameters[i].type;
        gpuc_type given = field_is_signed(type) ? GPUC_I64 : GPUC_U64;
        if (field_is_float(type) || field_fits(type, given, launch->parameters[i]))
            continue;
        char value[32];
        gpuc_format_value(value, sizeof value, (gpuc_format){.type = given}, launch->parameters[i]);
        return device_fail(kernel->device, GPUC_OUT_OF_RANGE,
                           "parameter %" PRIu32 " of kernel `%s` is %s, which does not fit `%s`", i,
                           desc->name, value, field_type_name(type));
    }
    return GPUC_OK;
}

static gpuc_status check_launch(gpuc_kernel *kernel, const gpuc_launch_desc *launch, bool empty)
{
    gpuc_status status = check_buffers(kernel, launch);
    if (status == GPUC_OK && kernel->desc->axes == 0)
        status = check_grid(kernel, launch, empty);
    if (status == GPUC_OK && !empty)
        status = check_ranges(kernel, launch);
    if (status == GPUC_OK && !empty)
        status = check_lengths(kernel, launch);
    if (status == GPUC_OK && !empty)
        status = check_values(kernel, launch);
    return status == GPUC_OK && !empty ? contract_check(kernel, launch) : status;
}

// ---- Launching ---------------------------------------------------------------------------------

static void count_launch(gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    int64_t *counters = kernel->device->counters;
    counters[GPUC_COUNTER_LAUNCHES]++;
    counters[GPUC_COUNTER_READBACKS] += kernel->desc->reduction_count > 0;
    counters[GPUC_COUNTER_FENCES] += kernel->desc->reduction_count > 0;
    for (uint32_t i = 0; i < kernel->desc->buffer_count; i++)
        buffer_count_first_use(launch->buffers[i]);
}

gpuc_status gpuc_launch(gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    gpuc_device *device = kernel->device;
    if (!reserved_is_clear(launch))
        return reserved_fail(device, "gpuc_launch_desc");
    bool empty = is_empty(kernel->desc, launch);
    gpuc_status status = check_launch(kernel, launch, empty);
    if (status != GPUC_OK)
        return status;
    count_launch(kernel, launch);
    if (empty)
        return GPUC_OK;

    for (uint32_t i = 0; status == GPUC_OK && i < kernel->desc->buffer_count; i++)
        status = buffer_make_resident(launch->buffers[i], kernel->desc->widened);
    if (status != GPUC_OK)
        return status;
    if (device->wrapper.launch)
        return device->wrapper.launch(device->wrapper.context, kernel, launch);
    return device->backend->launch(kernel, launch);
}
