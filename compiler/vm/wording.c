#include "vm/wording.h"

#include <assert.h>

#include "diag/explain.h"

static bool format_hole(HeapLine *line, const IrFormatPiece *piece, ScalarType type, Register value,
                        const Strings *strings)
{
    if (type == SCALAR_STRING)
        return line_add_string(line, strings_get(strings, value.u), piece->width);
    gpuc_format format = {(gpuc_type)type, piece->width, piece->precision};
    return line_add_number(line, format, value.scalar);
}

bool format_step(HeapLine *line, VmStep step, const Strings *strings)
{
    const IrInst *inst = step.at->source;
    size_t hole = 0;
    for (size_t k = 0; k < inst->format->count; k++) {
        const IrFormatPiece *piece = &inst->format->items[k];
        if (!line_add_bytes(line, piece->text, piece->length))
            return false;
        if (!piece->has_hole)
            continue;
        if (!format_hole(line, piece, ir_operand(inst, hole)->type, step_operand(step, hole),
                         strings))
            return false;
        hole++;
    }
    return true;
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

    size_t size = fault_describe(NULL, 0, &where) + 1;
    char *text = arena_array(arena, char, size);
    fault_describe(text, size, &where);
    bool was_ruled_out = inst->op != IR_ASSERT && !(ir_live_checks(inst) >> axis & 1);
    if (was_ruled_out)
        text = arena_printf(arena, "%s; the compiler had ruled this out, so this is a bug in gpuc",
                            text);
    return (FailedCheck){fault_site_code(site.kind), text};
}
