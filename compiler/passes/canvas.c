// Finds the size of a canvas that has no axes: the extent of a two-dimensional `forall` that writes
// it. `scratch` marks the handles that may hold the canvas, through calls, moves and swaps.
#include "passes/passes.h"

#include "ir/shorthand.h"

enum {
    MAX_ATTEMPTS = 8 // of following the canvas from handle to handle
};

typedef struct {
    IrModule *module;
    IrInst *show;
    IrBuilder b;
    IrValue *pixels; // as lowering guessed them
    IrValue *channels;
    IrValue *settled; // whether an earlier `forall` has given the size
} CanvasSearch;

static void unmark(const IrModule *module)
{
    for (size_t f = 0; f < module->host_funcs.count; f++) {
        const IrRegion *body = module->host_funcs.items[f]->body;
        for (size_t i = 0; i < body->parameters.count; i++)
            body->parameters.items[i]->scratch = false;
        IR_FOR_EACH (inst, body) {
            if (inst->op == IR_STORAGE)
                ir_result(inst)->scratch = false;
        }
    }
}

static bool join(IrValue *a, IrValue *b)
{
    if (!a->array || a->array->space != SPACE_BUFFER || a->scratch == b->scratch)
        return false;
    a->scratch = b->scratch = true;
    return true;
}

// Says whether it marked anything.
static bool follow_canvas(const IrModule *module)
{
    bool changed = false;
    IR_FOR_EACH_IN_HOST_CODE (inst, module) {
        if (inst->op == IR_SWAP)
            changed |= join(ir_operand(inst, 0), ir_operand(inst, 1));
        for (size_t i = 0; inst->op == IR_CALL && i < inst->operands.count; i++)
            changed |= join(ir_operand(inst, i), inst->callee->body->parameters.items[i]);
    }
    return changed;
}

static bool writes_canvas(const IrInst *forall)
{
    IR_FOR_EACH (inst, forall->regions[0]) {
        if ((inst->op == IR_STORE || inst->op == IR_ATOMIC) && ir_access_array(inst)->scratch)
            return true;
    }
    return false;
}

static bool has_constant_bounds(const IrInst *forall)
{
    for (size_t i = 0; i < forall->operands.count; i++) {
        if (!ir_operand(forall, i)->is_constant)
            return false;
    }
    return true;
}

// Whether `earlier` has always run before `later`, so that its operands are visible there.
static bool precedes(const IrInst *earlier, const IrInst *later)
{
    while (later && later->parent != earlier->parent)
        later = later->parent->owner;
    while (later && later != earlier)
        later = later->previous;
    return later != NULL;
}

static void choose(CanvasSearch *s, size_t operand, IrValue *condition, IrValue *value)
{
    IrValue **chosen = &s->show->operands.items[operand];
    *chosen = ir_select(&s->b, condition, value, *chosen);
}

// The extent counts if it has one iteration for each pixel. If it has one for each element of what
// was taken for RGBA, the canvas has one channel after all.
static void try_extent(CanvasSearch *s, const IrInst *forall)
{
    IrBuilder *b = &s->b;
    IrValue *width = ir_binary(b, IR_SUB, ir_operand(forall, 1), ir_operand(forall, 0));
    IrValue *height = ir_binary(b, IR_SUB, ir_operand(forall, 3), ir_operand(forall, 2));
    IrValue *iterations = ir_binary(b, IR_MUL, width, height);
    bool holds_numbers = ir_operand(s->show, IR_CANVAS_BUFFER)->array->field_count == 1;
    IrValue *elements = holds_numbers ? ir_binary(b, IR_MUL, s->pixels, s->channels) : s->pixels;

    IrValue *by_pixel = ir_binary(b, IR_EQ, iterations, s->pixels);
    IrValue *fits = ir_binary(b, IR_OR, by_pixel, ir_binary(b, IR_EQ, iterations, elements));
    fits = ir_binary(b, IR_AND, fits, ir_binary(b, IR_LT, ir_integer_like(b, width, 0), width));
    IrValue *taken = ir_binary(b, IR_AND, fits, ir_unary(b, IR_NOT, s->settled));
    choose(s, IR_CANVAS_WIDTH, taken, width);
    choose(s, IR_CANVAS_HEIGHT, taken, height);
    choose(s, IR_CANVAS_CHANNELS, taken,
           ir_select(b, by_pixel, s->channels, ir_integer_like(b, width, 1)));
    s->settled = ir_binary(b, IR_OR, s->settled, fits);
}

static void try_extents(CanvasSearch *s)
{
    IR_FOR_EACH_IN_HOST_CODE (inst, s->module) {
        if (inst->op == IR_FORALL && inst->kernel->axes == 2 && writes_canvas(inst) &&
            (has_constant_bounds(inst) || precedes(inst, s->show)))
            try_extent(s, inst);
    }
}

// A `forall` that names the canvas itself comes before one that names what may become it.
static void size_canvas(IrModule *module, IrInst *show)
{
    CanvasSearch s = {module, show, ir_builder_before(module, show, SIDE_HOST),
                      .channels = ir_operand(show, IR_CANVAS_CHANNELS),
                      .settled = ir_bool(module, false)};
    s.pixels = ir_binary(&s.b, IR_MUL, ir_operand(show, IR_CANVAS_WIDTH),
                         ir_operand(show, IR_CANVAS_HEIGHT));
    unmark(module);
    ir_operand(show, IR_CANVAS_BUFFER)->scratch = true;
    try_extents(&s);
    for (size_t attempt = 0; attempt < MAX_ATTEMPTS && !ir_is_integer(s.settled, true); attempt++) {
        if (!follow_canvas(module))
            break;
        try_extents(&s);
    }
}

void pass_size_canvases(IrModule *module)
{
    IR_FOR_EACH_IN_HOST_CODE (inst, module) {
        if (inst->op == IR_FRAME_SHOW && !inst->canvas.has_axes)
            size_canvas(module, inst);
    }
}
