#include "reference/grid.h"

#include <string.h>

static bool comes_before(const int64_t left[3], const int64_t right[3])
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (left[axis] != right[axis])
            return left[axis] < right[axis];
    }
    return false;
}

bool traces_add(Traces *traces, VmStep trace, const int64_t iteration[3])
{
    traces->total++;
    size_t place = traces->lines.count;
    while (place > 0 && comes_before(iteration, traces->lines.items[place - 1].iteration))
        place--;
    if (place == GPUC_TRACE_LINE_LIMIT)
        return true;
    if (traces->lines.count == GPUC_TRACE_LINE_LIMIT)
        free(vec_pop(&traces->lines).out.text);
    if (!heap_reserve(&traces->lines, traces->lines.count + 1))
        return false;

    TraceLine *line = &traces->lines.items[place];
    memmove(line + 1, line, (traces->lines.count++ - place) * sizeof *line);
    *line = (TraceLine){.iteration = {iteration[0], iteration[1], iteration[2]}};
    return format_step(&line->out, trace, NULL);
}

void traces_log(const Traces *traces, gpuc_device *device)
{
    for (size_t k = 0; k < traces->lines.count; k++) {
        Writer out = traces->lines.items[k].out;
        device_log(device, GPUC_LOG_TRACE, out.text ? out.text : "", out.length);
    }
    trace_log_rest(device, traces->total);
}

void traces_free(void *traces)
{
    Traces *all = traces;
    for (size_t k = 0; k < all->lines.count; k++)
        free(all->lines.items[k].out.text);
    free(all->lines.items);
}
