// Kernels and launches: every rule of gpuc.h is checked here, so that a backend need not.
#include <inttypes.h>
#include <stdlib.h>

#include "core/backend.h"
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

static gpuc_status upload_tables(gpuc_kernel *kernel, KernelMemory memory)
{
    gpuc_buffer_desc desc = {.label = "tables",
                             .element = gpuc_element_of(GPUC_U32),
                             .count = memory.table_word_count,
                             .data = memory.table_words};
    gpuc_status status = gpuc_buffer_create(kernel->device, &desc, &kernel->tables);
    if (status != GPUC_OK)
        return status;
    kernel->tables->uncounted = true;
    return buffer_make_resident(kernel->tables, 0);
}

gpuc_status kernel_create(gpuc_device *device, const gpuc_kernel_desc *desc, KernelMemory memory,
                          void *context, gpuc_kernel **out)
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
    *kernel = (gpuc_kernel){
        .device = device, .desc = desc, .context = context, .spilled_words = memory.spilled_words};
    if (memory.table_word_count > 0)
        status = upload_tables(kernel, memory);
    if (status == GPUC_OK)
        status = device->backend->kernel_create(kernel);
    if (status != GPUC_OK) {
        gpuc_buffer_destroy(kernel->tables);
        free(kernel);
        return status;
    }
    *out = kernel;
    return GPUC_OK;
}

gpuc_status gpuc_kernel_create(gpuc_device *device, const gpuc_kernel_desc *desc, gpuc_kernel **out)
{
    return kernel_create(device, desc, (KernelMemory){0}, NULL, out);
}

void gpuc_kernel_destroy(gpuc_kernel *kernel)
{
    if (kernel && kernel->device->backend->kernel_destroy)
        kernel->device->backend->kernel_destroy(kernel);
    if (kernel)
        gpuc_buffer_destroy(kernel->tables);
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

static gpuc_status check_buffers(gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    for (uint32_t i = 0; i < desc->buffer_count; i++) {
        const gpuc_binding *binding = &desc->buffers[i];
        const char *name = binding->name ? binding->name : "_";
        const char *mistake = buffer_mistake(kernel, launch->buffers, i);
        if (mistake)
            return device_fail(kernel->device, GPUC_INVALID_ARGUMENT,
                               "the buffer for `%s` of kernel `%s` %s", name, desc->name, mistake);
        char wanted[ELEMENT_TEXT_SIZE], given[ELEMENT_TEXT_SIZE];
        if (!element_equals(&launch->buffers[i]->element, &binding->element))
            return device_fail(
                kernel->device, GPUC_INVALID_ARGUMENT,
                "the buffer for `%s` of kernel `%s` has the wrong element type: %s, not %s", name,
                desc->name, element_describe(&launch->buffers[i]->element, given),
                element_describe(&binding->element, wanted));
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
        gpuc_type given = field_is_float(type)    ? GPUC_F64
                          : field_is_signed(type) ? GPUC_I64
                                                  : GPUC_U64;
        if (field_fits(type, given, launch->parameters[i]))
            continue;
        char value[VALUE_TEXT_SIZE];
        gpuc_format_value(value, sizeof value, (gpuc_format){given, .precision = -1},
                          launch->parameters[i]);
        return device_fail(kernel->device, GPUC_OUT_OF_RANGE,
                           "parameter %" PRIu32 " of kernel `%s` is %s, which does not fit `%s`", i,
                           desc->name, value, field_type_name(type));
    }
    return GPUC_OK;
}

// ---- The kernel's gpuc_contract ----------------------------------------------------------------

bool formula_value(const gpuc_formula *formula, const gpuc_value *parameters, int64_t *value)
{
    *value = formula->scale;
    for (uint32_t k = 0; formula->known && k < formula->factor_count; k++) {
        int64_t factor = parameters[formula->factors[k]].i;
        bool is_negative = (*value < 0) != (factor < 0);
        if (__builtin_mul_overflow(*value, factor, value))
            *value = is_negative ? INT64_MIN : INT64_MAX;
    }
    if (__builtin_add_overflow(*value, formula->offset, value))
        *value = formula->offset < 0 ? INT64_MIN : INT64_MAX;
    return formula->known;
}

static gpuc_status check_contract_length(gpuc_kernel *kernel, const gpuc_launch_desc *launch,
                                         uint32_t k)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    const gpuc_formula *formula = &desc->contract->lengths[k];
    for (uint32_t f = 0; formula->known && f < formula->factor_count; f++) {
        uint32_t size = formula->factors[f];
        if (launch->parameters[size].i < 0)
            return device_fail(kernel->device, GPUC_INVALID_ARGUMENT,
                               "`%s` is a size of kernel `%s`, and cannot be %" PRId64,
                               desc->parameters[size].name, desc->name, launch->parameters[size].i);
    }
    int64_t length;
    size_t count = launch->buffers[k]->count;
    if (!formula_value(formula, launch->parameters, &length) || (uint64_t)length <= count)
        return GPUC_OK;
    return device_fail(kernel->device, GPUC_INVALID_ARGUMENT,
                       "kernel `%s` needs %" PRId64 " elements in `%s`, but the buffer has %zu",
                       desc->name, length, desc->buffers[k].name, count);
}

static gpuc_status check_contract_range(gpuc_kernel *kernel, const gpuc_launch_desc *launch,
                                        uint32_t axis)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    int64_t start, end;
    bool too_early = formula_value(&desc->contract->starts[axis], launch->parameters, &start) &&
                     launch->start[axis] < start;
    bool too_late = formula_value(&desc->contract->ends[axis], launch->parameters, &end) &&
                    launch->end[axis] > end;
    if (!too_early && !too_late)
        return GPUC_OK;
    return device_fail(kernel->device, GPUC_INVALID_ARGUMENT,
                       "kernel `%s` cannot run `%s` over %" PRId64 "..%" PRId64
                       ": its range %s at %" PRId64,
                       desc->name, desc->axis_names[axis], launch->start[axis], launch->end[axis],
                       too_early ? "starts" : "ends", too_early ? start : end);
}

// The launch is not empty, and has all its buffers and parameters.
static gpuc_status check_contract(gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    gpuc_status status = GPUC_OK;
    for (uint32_t k = 0; desc->contract && status == GPUC_OK && k < desc->buffer_count; k++)
        status = check_contract_length(kernel, launch, k);
    for (uint32_t axis = 0; desc->contract && status == GPUC_OK && axis < desc->axes; axis++)
        status = check_contract_range(kernel, launch, axis);
    return status;
}

// ---- Launching ---------------------------------------------------------------------------------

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
    return status == GPUC_OK && !empty ? check_contract(kernel, launch) : status;
}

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
    device->launches++;
    device->may_hold_fault |= kernel->desc->site_count > 0 || !device->backend->finish;
    if (device->wrapper.launch)
        return device->wrapper.launch(device->wrapper.context, kernel, launch);
    return device->backend->launch(kernel, launch);
}

gpuc_status kernel_launch_keeping(gpuc_kernel *kernel, const gpuc_launch_desc *launch,
                                  gpuc_buffer *records)
{
    gpuc_status status = buffer_make_resident(records, 0);
    kernel->kept_records = records;
    if (status == GPUC_OK)
        status = gpuc_launch(kernel, launch);
    kernel->kept_records = NULL;
    return status;
}
