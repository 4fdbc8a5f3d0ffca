#include "vm/vm.h"

#include <assert.h>

#include "core/spelling.h"
#include "diag/explain.h"

bool format_step(Writer *line, VmStep step, const Strings *strings)
{
    const IrInst *inst = step.at->source;
    size_t hole = 0;
    for (size_t k = 0; k < inst->format->count; k++) {
        const IrFormatPiece *piece = &inst->format->items[k];
        writer_bytes(line, piece->text, piece->length);
        if (!piece->has_hole)
            continue;
        ScalarType type = ir_operand(inst, hole)->type;
        Register value = step_operand(step, hole++);
        if (type == SCALAR_STRING)
            string_write(line, strings_get(strings, value.u), piece->spec.width);
        else
            writer_value(line, format_pack((gpuc_type)type, piece->spec), value.scalar);
    }
    return writer_is_whole(line);
}

DiagCode diag_code_named(const char *text)
{
    DiagCode code;
    bool is_known = explain_find_code(text, &code);
    assert(is_known);
    return is_known ? code : DIAG_MACHINE_FAILURE;
}

FailedCheck describe_failed_check(Arena *arena, VmStep step, Fault where)
{
    const IrInst *inst = step.at->source;
    uint32_t axis = step.at->opcode == BC_AXIS ? step.at->axis : 0;
    gpuc_site site = ir_check_site(inst, axis);
    where.site = &site;
    where.index = step.registers[step.at->c].scalar;
    where.length = step.registers[step.at->d].i;

    Writer out = writer_start(NULL, 0);
    fault_write(&out, &where);
    char *text = arena_array(arena, char, out.length + 1);
    out = writer_start(text, out.length + 1);
    fault_write(&out, &where);
    bool was_ruled_out = inst->op != IR_ASSERT && !(ir_live_checks(inst) >> axis & 1);
    if (was_ruled_out)
        text = arena_printf(arena, "%s; the compiler had ruled this out, so this is a bug in gpuc",
                            text);
    return (FailedCheck){fault_site_code(site.kind), text, abi_site_fix(site.kind)};
}
