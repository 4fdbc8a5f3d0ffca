#include "vm/format.h"

static bool format_hole(Line *line, const IrFormatPiece *piece, ScalarType type, Register value,
                        const Strings *strings)
{
    if (type == SCALAR_STRING)
        return line_add_string(line, strings_get(strings, value.u), piece->width);
    gpuc_format format = {(gpuc_type)type, piece->width, piece->precision};
    return line_add_number(line, format, value.scalar);
}

bool format_step(Line *line, Step step, const Strings *strings)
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
