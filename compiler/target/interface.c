// Describes a kernel's parameters in the terms of gpuc.h. This depends on no device and no option,
// so the reference device and every driver take the same launch.
#include <assert.h>

#include "analysis/array_uses.h"
#include "analysis/cost.h"
#include "target/emit.h"

gpuc_element emit_element(Arena *arena, const IrArrayType *type)
{
    gpuc_field *fields = arena_array(arena, gpuc_field, type->field_count);
    for (uint32_t k = 0; k < type->field_count; k++)
        fields[k] = (gpuc_field){(gpuc_type)type->fields[k].type, type->fields[k].offset};
    return (gpuc_element){fields, type->field_count, type->stride};
}

static gpuc_reduce_op reduce_op(ArithOp op)
{
    static const gpuc_reduce_op OPS[] = {
        [ARITH_ADD] = GPUC_REDUCE_ADD, [ARITH_SUB] = GPUC_REDUCE_ADD, [ARITH_MUL] = GPUC_REDUCE_MUL,
        [ARITH_AND] = GPUC_REDUCE_AND, [ARITH_OR] = GPUC_REDUCE_OR,   [ARITH_XOR] = GPUC_REDUCE_XOR,
        [ARITH_MIN] = GPUC_REDUCE_MIN, [ARITH_MAX] = GPUC_REDUCE_MAX,
    };
    assert(op < COUNT_OF(OPS));
    return OPS[op];
}

static gpuc_parameter place_parameter(gpuc_kernel_desc *desc, const char *name, ScalarType type)
{
    uint32_t size = scalar_size(type) == 8 ? 8 : 4;
    uint32_t offset = (desc->parameter_bytes + size - 1) / size * size;
    desc->parameter_bytes = offset + size;
    return (gpuc_parameter){name, (gpuc_type)type, offset};
}

gpuc_kernel_desc emit_interface(Arena *arena, const IrKernel *kernel)
{
    const IrValues *values = &kernel->func->body->parameters;
    const ArrayUse *uses = array_uses_find(arena, kernel->func);
    gpuc_binding *buffers = arena_array(arena, gpuc_binding, values->count);
    gpuc_parameter *parameters = arena_array(arena, gpuc_parameter, values->count);
    gpuc_reduction *reductions = arena_array(arena, gpuc_reduction, values->count);
    gpuc_kernel_desc desc = {
        .name = kernel->name,
        .axes = kernel->axes,
        .light = cost_trips(kernel->func->body) <= LIGHT_TRIPS,
        .parameter_bytes = sizeof(gpuc_parameter_header),
        .buffers = buffers,
        .parameters = parameters,
        .reductions = reductions,
    };
    for (size_t k = 0; k < values->count; k++) {
        const IrValue *value = values->items[k];
        const IrArrayType *array = value->array;
        const char *name = value->name ? value->name : arena_printf(arena, "argument%zu", k);
        if (k < kernel->axes) {
            desc.axis_names[k] = name;
        } else if (!array) {
            parameters[desc.parameter_count++] = place_parameter(&desc, name, value->type);
        } else if (array->space == SPACE_HOST) {
            reductions[desc.reduction_count++] = (gpuc_reduction){
                .name = name,
                .op = reduce_op(uses[k].reduction),
                .type = (gpuc_type)array->fields[0].type,
                .count = array->capacity,
            };
        } else {
            buffers[desc.buffer_count++] =
                (gpuc_binding){name, emit_element(arena, array), uses[k].loaded || uses[k].atomic,
                               uses[k].written};
        }
    }
    return desc;
}
