// Holds a launch to its kernel's gpuc_contract.
#include <inttypes.h>

#include "core/backend.h"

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

static gpuc_status check_length(gpuc_kernel *kernel, const gpuc_launch_desc *launch, uint32_t k)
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

static gpuc_status check_range(gpuc_kernel *kernel, const gpuc_launch_desc *launch, uint32_t axis)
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

gpuc_status contract_check(gpuc_kernel *kernel, const gpuc_launch_desc *launch)
{
    const gpuc_kernel_desc *desc = kernel->desc;
    gpuc_status status = GPUC_OK;
    for (uint32_t k = 0; desc->contract && status == GPUC_OK && k < desc->buffer_count; k++)
        status = check_length(kernel, launch, k);
    for (uint32_t axis = 0; desc->contract && status == GPUC_OK && axis < desc->axes; axis++)
        status = check_range(kernel, launch, axis);
    return status;
}
