// This looks at the IR and not at the source, so that a 64-bit constant which has been folded away,
// or a reduction's 64-bit target, gives no warning: neither needs anything of the device.
#include "base/text.h"
#include "prove/prove.h"

static const ScalarType OPTIONAL_TYPES[] = {SCALAR_I64, SCALAR_U64, SCALAR_F64, SCALAR_F16};

static void note_type(TypeSearch *search, ScalarType type, Span span)
{
    if (!(search->wanted & 1U << type))
        return;
    if (!search->found || span.start < search->first_span.start) {
        search->first = type;
        search->first_span = span;
    }
    search->found |= 1U << type;
}

void features_search(TypeSearch *search, const IrValues *values, Span span)
{
    for (size_t i = 0; i < values->count; i++) {
        const IrArrayType *array = values->items[i]->array;
        if (!array)
            note_type(search, values->items[i]->type, span);
        for (uint32_t field = 0; array && array->space != SPACE_HOST && field < array->field_count;
             field++)
            note_type(search, array->fields[field].type, span);
    }
}

static void note_kernel(TypeSearch *search, const IrRegion *body)
{
    IR_FOR_EACH (inst, body) {
        if (inst->op != IR_CAPTURE)
            features_search(search, &inst->operands, inst->span);
    }
}

void features_warn(const IrModule *module, Diagnostics *diags)
{
    TypeSearch search = {0};
    for (size_t i = 0; i < COUNT_OF(OPTIONAL_TYPES); i++)
        search.wanted |= 1U << OPTIONAL_TYPES[i];
    for (size_t i = 0; i < module->kernels.count; i++) {
        if (module->kernels.items[i]->func)
            note_kernel(&search, module->kernels.items[i]->func->body);
    }
    for (size_t i = 0; i < module->host_funcs.count; i++) {
        IR_FOR_EACH_ON_HOST (inst, module->host_funcs.items[i]->body) {
            if (inst->op == IR_FORALL)
                note_kernel(&search, inst->regions[0]);
        }
    }
    Text names = {0};
    for (size_t i = 0; i < COUNT_OF(OPTIONAL_TYPES); i++) {
        if (search.found & 1U << OPTIONAL_TYPES[i])
            text_printf(module->arena, &names, "%s%s", names.count > 0 ? " and " : "",
                        scalar_name(OPTIONAL_TYPES[i]));
    }
    if (names.count == 0)
        return;
    Diagnostic *warning =
        diag_report(diags, DIAG_NEEDS_FEATURE, search.first_span,
                    "device code uses %s, which not every device has", text_string(&names));
    diag_fix(diags, warning,
             "for any device, use i32, u32 and f32; `gpuc devices` lists the features here");
}
