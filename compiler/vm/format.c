#include "vm/format.h"

#include <string.h>

#include "vm/heap.h"

enum {
    USUAL_NUMBER_SIZE = 32
};

bool format_bytes(Text *text, const char *bytes, size_t length)
{
    if (length == 0)
        return true;
    if (!heap_reserve(text, text->count + length))
        return false;
    memcpy(text->items + text->count, bytes, length);
    text->count += length;
    return true;
}

static bool format_string(Text *text, const String *string, int width)
{
    if (width > 0) {
        for (size_t filled = string_characters(string); filled < (size_t)width; filled++) {
            if (!format_bytes(text, " ", 1))
                return false;
        }
    }
    return format_bytes(text, string->bytes, string->length);
}

static bool format_number(Text *text, gpuc_format format, Scalar value)
{
    for (size_t size = USUAL_NUMBER_SIZE; heap_reserve(text, text->count + size);) {
        size_t length = gpuc_format_value(text->items + text->count, size, format, value);
        if (length < size) {
            text->count += length;
            return true;
        }
        size = length + 1;
    }
    return false;
}

static bool format_hole(Text *text, const IrFormatPiece *piece, ScalarType type, Register value,
                        const Strings *strings)
{
    if (type == SCALAR_STRING)
        return format_string(text, strings_get(strings, value.u), piece->width);
    gpuc_format format = {(gpuc_type)type, piece->width, piece->precision};
    return format_number(text, format, value.scalar);
}

bool format_step(Text *text, Step step, const Strings *strings)
{
    const IrInst *inst = step.at->source;
    size_t hole = 0;
    for (size_t k = 0; k < inst->format->count; k++) {
        const IrFormatPiece *piece = &inst->format->items[k];
        if (!format_bytes(text, piece->text, piece->length))
            return false;
        if (!piece->has_hole)
            continue;
        if (!format_hole(text, piece, ir_operand(inst, hole)->type, step_operand(step, hole),
                         strings))
            return false;
        hole++;
    }
    return true;
}
