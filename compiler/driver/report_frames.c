// The report's lines on frames: each canvas, and what becomes of each pair.
#include "driver/compile.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

static const char *describe_canvas(Arena *arena, const IrInst *show)
{
    static const char *const PIXELS[] = {"grey", "grey and alpha", "RGB", "RGBA"};
    const IrValue *width = ir_operand(show, IR_CANVAS_WIDTH);
    const IrValue *height = ir_operand(show, IR_CANVAS_HEIGHT);
    const IrValue *channels = ir_operand(show, IR_CANVAS_CHANNELS);
    const char *name = ir_operand(show, IR_CANVAS_BUFFER)->name;
    Text text = {0};
    text_printf(arena, &text, name ? "the canvas is `%s`: " : "the canvas is a temporary: ", name);
    if (width->is_constant && height->is_constant)
        text_printf(arena, &text, "%" PRId64 " x %" PRId64 " pixels", width->constant.i,
                    height->constant.i);
    else
        text_printf(arena, &text, "sized at run time");
    if (channels->is_constant && channels->constant.u - 1 < COUNT_OF(PIXELS))
        text_printf(arena, &text, ", %s",
                    channels->constant.u == 1 && show->canvas.mapped
                        ? "through the colour map"
                        : PIXELS[channels->constant.u - 1]);
    return text_string(&text);
}

static const char *describe_pair(Arena *arena, const IrFramePair *pair)
{
    const char *both =
        arena_printf(arena, "the pair `%s` and `%s`", pair->names[0], pair->names[1]);
    switch (pair->verdict) {
    case PAIR_SWAPS:
        break;
    case PAIR_ENDS_WHERE_IT_BEGAN:
        return arena_printf(arena, "%s does not swap: no frame begins with the older one", both);
    case PAIR_IS_UPDATED_IN_PLACE:
        return arena_printf(arena, "%s does not swap: `%s` is updated in place", both,
                            pair->names[pair->last_written]);
    }
    return arena_printf(arena, "%s swaps between frames", both);
}

// A function may have several instances, which need not differ in this.
static void add_line(Arena *arena, Text *text, const Sources *sources, Span span, const char *fact)
{
    Position at = sources_position(sources, span.start);
    const char *line = arena_printf(arena, "%s:%" PRIu32 ": %s\n", at.file->path, at.line, fact);
    if (!strstr(text_string(text), line))
        text_printf(arena, text, "%s", line);
}

const char *report_frames(const IrModule *module, const Sources *sources)
{
    Arena *arena = module->arena;
    Text text = {0};
    IR_FOR_EACH_IN_HOST_CODE (inst, module) {
        if (inst->op == IR_FRAME_SHOW)
            add_line(arena, &text, sources, inst->span, describe_canvas(arena, inst));
    }
    for (size_t i = 0; i < module->frame_pairs.count; i++) {
        const IrFramePair *pair = module->frame_pairs.items[i];
        add_line(arena, &text, sources, pair->block, describe_pair(arena, pair));
    }
    return text_string(&text);
}
