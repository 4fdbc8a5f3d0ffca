// This looks at the IR and not at the source, so that a 64-bit constant which has been folded away,
// or a reduction's 64-bit target, gives no warning: neither needs anything of the device.
#include "prove/features.h"

#include "base/text.h"

static const ScalarType OPTIONAL_TYPES[] = {SCALAR_I64, SCALAR_U64, SCALAR_F64, SCALAR_F16};

typedef struct {
    unsigned used; // a bit for each ScalarType
    Span first;
} FeatureUse;

static void note_type(FeatureUse *usage, ScalarType type, Span span)
{
    for (size_t i = 0; i < COUNT_OF(OPTIONAL_TYPES); i++) {
        if (OPTIONAL_TYPES[i] != type)
            continue;
        if (usage->used == 0 || span.start < usage->first.start)
            usage->first = span;
        usage->used |= 1U << type;
    }
}

static void note_values(FeatureUse *usage, const IrValues *values, Span span)
{
    for (size_t i = 0; i < values->count; i++) {
        const IrArrayType *array = values->items[i]->array;
        if (!array)
            note_type(usage, values->items[i]->type, span);
        for (uint32_t field = 0; array && array->space != SPACE_HOST && field < array->field_count;
             field++)
            note_type(usage, array->fields[field].type, span);
    }
}

static void note_kernel(FeatureUse *usage, const IrRegion *body)
{
    IR_FOR_EACH (inst, body) {
        if (inst->op != IR_CAPTURE)
            note_values(usage, &inst->operands, inst->span);
    }
}

void features_warn(const IrModule *module, Diagnostics *diags)
{
    FeatureUse usage = {0};
    for (size_t i = 0; i < module->kernels.count; i++) {
        if (module->kernels.items[i]->func)
            note_kernel(&usage, module->kernels.items[i]->func->body);
    }
    for (size_t i = 0; i < module->host_funcs.count; i++) {
        IR_FOR_EACH_ON_HOST (inst, module->host_funcs.items[i]->body) {
            if (inst->op == IR_FORALL)
                note_kernel(&usage, inst->regions[0]);
        }
    }
    Text names = {0};
    for (size_t i = 0; i < COUNT_OF(OPTIONAL_TYPES); i++) {
        if (usage.used & 1U << OPTIONAL_TYPES[i])
            text_printf(module->arena, &names, "%s%s", names.count > 0 ? " and " : "",
                        scalar_name(OPTIONAL_TYPES[i]));
    }
    if (names.count == 0)
        return;
    Diagnostic *warning =
        diag_report(diags, DIAG_NEEDS_FEATURE, usage.first,
                    "device code uses %s, which not every device has", text_string(&names));
    diag_fix(diags, warning,
             "for any device, use i32, u32 and f32; `gpuc devices` lists the features here");
}
