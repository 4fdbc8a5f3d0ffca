#include "vm/failed_check.h"

#include <assert.h>

#include "diag/explain.h"

DiagCode diag_code_named(const char *text)
{
    DiagCode code;
    bool is_known = explain_find_code(text, &code);
    assert(is_known);
    return is_known ? code : DIAG_MACHINE_FAILURE;
}

static gpuc_site site_of(const IrInst *inst, uint32_t axis)
{
    if (inst->op == IR_ASSERT)
        return (gpuc_site){.kind = GPUC_SITE_ASSERT, .text = inst->message};
    if (!ir_is_access(inst->op))
        return (gpuc_site){.kind = inst->op == IR_DIV ? GPUC_SITE_DIVISION : GPUC_SITE_REMAINDER};
    return (gpuc_site){
        .kind = GPUC_SITE_INDEX,
        .text = ir_access_array(inst)->name,
        .axis = inst->access.axes > 1 ? (int)axis : -1,
        .index_unsigned = scalar_is_unsigned(ir_access_index(inst, axis)->type),
    };
}

void failed_check_report(Diagnostics *diags, Step step, Fault where)
{
    const IrInst *inst = step.at->source;
    uint32_t axis = step.at->opcode == OP_AXIS ? step.at->axis : 0;
    gpuc_site site = site_of(inst, axis);
    where.site = &site;
    where.index = step.registers[step.at->c].scalar;
    where.length = step.registers[step.at->d].i;

    size_t size = fault_describe(NULL, 0, &where) + 1;
    char *text = arena_array(diags->arena, char, size);
    fault_describe(text, size, &where);
    bool was_ruled_out = inst->op != IR_ASSERT && !((inst->checks & ~inst->waived) >> axis & 1);
    diag_report(diags, diag_code_named(fault_site_code(site.kind)), inst->span, "%s%s", text,
                was_ruled_out ? "; the compiler had ruled this out, so this is a bug in gpuc" : "");
}
