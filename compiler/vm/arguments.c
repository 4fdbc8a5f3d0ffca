// The program's command line and files, all of which libgpuc handles.
#include <string.h>

#include "vm/machine.h"

bool machine_bind_arguments(Machine *m)
{
    const VmOptions *options = m->options;
    return machine_accept(m, gpuc_outputs_create(m->device, &m->outputs)) &&
           machine_accept(m, gpuc_arguments_create(m->device, &m->module->signature, options->words,
                                                   options->word_count, &m->arguments));
}

static bool take_value(Machine *m, Step step, const gpuc_argument_desc *desc)
{
    uint32_t position = step.at->source->argument;
    if (desc->kind == GPUC_ARGUMENT_TEXT) {
        const char *text = gpuc_argument_text(m->arguments, position);
        return strings_add(&m->strings, text, strlen(text), &step_result(step, 0)->u) ||
               machine_out_of_memory(m);
    }
    for (uint32_t k = 0; k < desc->element.field_count; k++)
        step_result(step, k)->scalar = gpuc_argument_values(m->arguments, position)[k];
    return true;
}

static void take_input(Machine *m, Step step)
{
    gpuc_array input = gpuc_argument_take(m->arguments, step.at->source->argument);
    cell_adopt(step_cell(step, 0), &input);
    for (uint32_t axis = 0; axis < input.axes; axis++)
        step_result(step, axis)->i = input.sizes[axis];
}

// A fault that is still on its way outranks whatever might be wrong with the file.
static bool give_output(Machine *m, Step step, const gpuc_argument_desc *desc)
{
    gpuc_array output = {desc->element, desc->axes,
                         .data = step_cell(step, 0)->contents.items.data};
    for (uint32_t axis = 0; axis < desc->axes; axis++)
        output.sizes[axis] = step_operand(step, 1 + axis).i;
    const char *path = gpuc_argument_text(m->arguments, step.at->source->argument);
    return machine_flush(m) && machine_accept(m, gpuc_device_wait(m->device)) &&
           machine_accept(m, gpuc_outputs_add(m->outputs, path, &output));
}

bool machine_argument(Machine *m, Step step)
{
    const IrInst *inst = step.at->source;
    const gpuc_argument_desc *desc = &m->module->signature.arguments[inst->argument];
    if (inst->op == IR_OUTPUT)
        return give_output(m, step, desc);
    if (inst->op == IR_ARGUMENT)
        return take_value(m, step, desc);
    if (inst->op == IR_INPUT)
        take_input(m, step);
    else
        step_result(step, 0)->u = gpuc_argument_text(m->arguments, inst->argument) != NULL;
    return true;
}
