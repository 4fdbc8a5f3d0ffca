// Finds the size of a canvas that has no axes: the extent of a two-dimensional `forall` that writes
// it, or else what a `forall` with an iteration for each element shows. `scratch` marks the handles
// that may hold the canvas, through calls, moves and swaps.
#include "passes/passes.h"

#include "ir/shorthand.h"

enum {
    MAX_ATTEMPTS = 8, // of following the canvas from handle to handle
    RGBA = 4,
    RGBA_SHIFT = 2,
    MAX_INDEX_DEPTH = 8, // of the sums that are searched for a factor
};

typedef struct {
    IrModule *module;
    IrInst *show;
    IrBuilder b;
    IrValue *pixels; // as lowering guessed them
    IrValue *channels;
    IrValue *elements;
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

    IrValue *by_pixel = ir_binary(b, IR_EQ, iterations, s->pixels);
    IrValue *fits = ir_binary(b, IR_OR, by_pixel, ir_binary(b, IR_EQ, iterations, s->elements));
    fits = ir_binary(b, IR_AND, fits, ir_binary(b, IR_LT, ir_integer_like(b, width, 0), width));
    IrValue *taken = ir_binary(b, IR_AND, fits, ir_unary(b, IR_NOT, s->settled));
    choose(s, IR_CANVAS_WIDTH, taken, width);
    choose(s, IR_CANVAS_HEIGHT, taken, height);
    choose(s, IR_CANVAS_CHANNELS, taken,
           ir_select(b, by_pixel, s->channels, ir_integer_like(b, width, 1)));
    s->settled = ir_binary(b, IR_OR, s->settled, fits);
}

static bool can_tell_size(const CanvasSearch *s, const IrInst *inst, size_t axes)
{
    return inst->op == IR_FORALL && inst->kernel->axes == axes && writes_canvas(inst) &&
           (has_constant_bounds(inst) || precedes(inst, s->show));
}

static void try_extents(CanvasSearch *s)
{
    IR_FOR_EACH_IN_HOST_CODE (inst, s->module) {
        if (can_tell_size(s, inst, 2))
            try_extent(s, inst);
    }
}

// ---- One number for each pixel -----------------------------------------------------------------

// As in `4 * pixel + k`.
static bool counts_in_fours(const IrValue *index, int depth)
{
    const IrInst *inst = index->inst;
    if (!inst || depth == 0)
        return false;
    if (inst->op == IR_MUL)
        return ir_is_integer(ir_operand(inst, 0), RGBA) || ir_is_integer(ir_operand(inst, 1), RGBA);
    if (inst->op == IR_SHL)
        return ir_is_integer(ir_operand(inst, 1), RGBA_SHIFT);
    bool is_sum = inst->op == IR_ADD || inst->op == IR_SUB || inst->op == IR_OR ||
                  inst->op == IR_CAST || inst->op == IR_SELECT;
    for (size_t i = 0; is_sum && i < inst->operands.count; i++) {
        if (counts_in_fours(ir_operand(inst, i), depth - 1))
            return true;
    }
    return false;
}

// What the instruction divides by; null if it does no such thing.
static IrValue *divisor_of(IrModule *module, const IrInst *inst)
{
    if (inst->operands.count != 2)
        return NULL;
    IrValue *right = ir_operand(inst, 1);
    if (inst->op == IR_DIV || inst->op == IR_REM)
        return right;
    uint64_t bits = right->is_constant ? right->constant.u : UINT64_MAX;
    if (inst->op == IR_SHR && bits < scalar_bits(SCALAR_I32) - 1)
        return ir_integer(module, SCALAR_I32, (int64_t)1 << bits);
    bool is_mask = inst->op == IR_AND && bits < INT32_MAX && (bits & (bits + 1)) == 0;
    return is_mask ? ir_integer(module, SCALAR_I32, (int64_t)bits + 1) : NULL;
}

// The same, if what it divides is the loop's first variable.
static IrValue *divisor_of_variable(IrModule *module, const IrInst *forall, const IrInst *inst)
{
    IrValue *divisor = divisor_of(module, inst);
    return divisor && ir_operand(inst, 0) == forall->regions[0]->parameters.items[0] ? divisor
                                                                                     : NULL;
}

static bool is_remainder(const IrInst *inst)
{
    return inst->op == IR_REM || inst->op == IR_AND;
}

// Whether it steps with the loop's first variable `i`, as `i + 1` and `i % (4 * W)` do.
static bool follows_variable(const IrInst *forall, const IrValue *value)
{
    for (const IrInst *inst; (inst = value->inst); value = ir_operand(inst, 0)) {
        IrOp op = inst->op == IR_EXACT ? inst->exact : inst->op;
        if (op != IR_ADD && op != IR_SUB && op != IR_CAST && op != IR_WRAP && !is_remainder(inst))
            return false;
    }
    return value == forall->regions[0]->parameters.items[0];
}

// As `i / 4` and `i % 4` do. A quotient of anything else may just as well draw squares.
static bool finds_pixel_or_channel(IrModule *module, const IrInst *forall, const IrInst *inst)
{
    const IrValue *divisor = divisor_of(module, inst);
    if (!divisor)
        return false;
    const IrInst *capture = ir_defined_by(divisor, IR_CAPTURE);
    return ir_is_integer(capture ? ir_operand(capture, 0) : divisor, RGBA) &&
           (is_remainder(inst) ? follows_variable(forall, ir_operand(inst, 0))
                               : divisor_of_variable(module, forall, inst) != NULL);
}

// Whether it is the canvas, or has the form of an array that holds an earlier stage of it.
static bool accesses_picture(const CanvasSearch *s, const IrInst *inst)
{
    if (!ir_accesses_buffer(inst) || inst->access.axes != 1)
        return false;
    const IrValue *array = ir_access_array(inst), *length = ir_access_size(inst, 0);
    return array->scratch ||
           (array->array->field_count == 1 && array->array->fields[0].type == SCALAR_F32 &&
            length->is_constant && ir_is_integer(s->elements, length->constant.i));
}

static bool treats_as_rgba(const CanvasSearch *s, const IrInst *forall)
{
    bool has_picture = false, takes_variable_apart = false;
    IR_FOR_EACH (inst, forall->regions[0]) {
        bool is_picture = accesses_picture(s, inst);
        if (is_picture && counts_in_fours(ir_access_index(inst, 0), MAX_INDEX_DEPTH))
            return true;
        has_picture |= is_picture;
        takes_variable_apart |= finds_pixel_or_channel(s->module, forall, inst);
    }
    return has_picture && takes_variable_apart;
}

static bool takes_quotient(IrModule *module, const IrInst *forall, const IrValue *divisor)
{
    IR_FOR_EACH (inst, forall->regions[0]) {
        if (!is_remainder(inst) && divisor_of_variable(module, forall, inst) == divisor)
            return true;
    }
    return false;
}

// The `W` of `i % W` and `i / W`, if the host knows it; else zero.
static IrValue *written_width(CanvasSearch *s, const IrInst *forall)
{
    IR_FOR_EACH (inst, forall->regions[0]) {
        IrValue *divisor = is_remainder(inst) ? divisor_of_variable(s->module, forall, inst) : NULL;
        if (!divisor || !takes_quotient(s->module, forall, divisor))
            continue;
        const IrInst *capture = ir_defined_by(divisor, IR_CAPTURE);
        if (capture && precedes(forall, s->show))
            return ir_cast(&s->b, SCALAR_I64, ir_operand(capture, 0));
        if (divisor->is_constant)
            return ir_cast(&s->b, SCALAR_I64, divisor);
    }
    return ir_integer(s->module, SCALAR_I64, 0);
}

// The picture has the written width if that gives whole rows, and is otherwise a square or a row.
static void try_elements(CanvasSearch *s, const IrInst *forall)
{
    IrBuilder *b = &s->b;
    IrValue *count = s->elements, *one = ir_integer_like(b, count, 1);
    IrValue *side = ir_cast(b, SCALAR_I64, ir_unary(b, IR_SQRT, ir_cast(b, SCALAR_F64, count)));
    IrValue *width =
        ir_select(b, ir_binary(b, IR_EQ, ir_binary(b, IR_MUL, side, side), count), side, count);
    IrValue *written = ir_binary(b, IR_MAX, written_width(s, forall), one);
    IrValue *is_width = ir_binary(b, IR_AND, ir_binary(b, IR_LT, one, written),
                                  ir_binary_int(b, IR_EQ, ir_binary(b, IR_REM, count, written), 0));
    width = ir_select(b, is_width, written, ir_binary(b, IR_MAX, width, one));

    IrValue *iterations = ir_binary(b, IR_SUB, ir_operand(forall, 1), ir_operand(forall, 0));
    IrValue *fits = ir_binary(b, IR_EQ, iterations, count);
    IrValue *taken = ir_binary(b, IR_AND, fits, ir_unary(b, IR_NOT, s->settled));
    choose(s, IR_CANVAS_WIDTH, taken, width);
    choose(s, IR_CANVAS_HEIGHT, taken, ir_binary(b, IR_DIV, count, width));
    choose(s, IR_CANVAS_CHANNELS, taken, one);
    s->settled = ir_binary(b, IR_OR, s->settled, ir_binary(b, IR_AND, fits, is_width));
}

// A loop over all the floats of an RGBA picture may only fade it or copy it. So it tells nothing if
// any loop takes the floats in fours.
static void try_loops_over_elements(CanvasSearch *s)
{
    const IrArrayType *type = ir_operand(s->show, IR_CANVAS_BUFFER)->array;
    if (type->field_count != 1 || type->fields[0].type != SCALAR_F32)
        return;
    IR_FOR_EACH_IN_HOST_CODE (inst, s->module) {
        if (inst->op == IR_FORALL && treats_as_rgba(s, inst))
            return;
    }
    IR_FOR_EACH_IN_HOST_CODE (inst, s->module) {
        if (can_tell_size(s, inst, 1) && !inst->kernel->in_library)
            try_elements(s, inst);
    }
}

// ---- The whole ---------------------------------------------------------------------------------

// A `forall` that names the canvas itself comes before one that names what may become it.
static void size_canvas(IrModule *module, IrInst *show)
{
    CanvasSearch s = {module, show, ir_builder_before(module, show, SIDE_HOST),
                      .channels = ir_operand(show, IR_CANVAS_CHANNELS),
                      .settled = ir_bool(module, false)};
    s.pixels = ir_binary(&s.b, IR_MUL, ir_operand(show, IR_CANVAS_WIDTH),
                         ir_operand(show, IR_CANVAS_HEIGHT));
    bool holds_numbers = ir_operand(show, IR_CANVAS_BUFFER)->array->field_count == 1;
    s.elements = holds_numbers ? ir_binary(&s.b, IR_MUL, s.pixels, s.channels) : s.pixels;
    unmark(module);
    ir_operand(show, IR_CANVAS_BUFFER)->scratch = true;
    try_extents(&s);
    for (size_t attempt = 0; attempt < MAX_ATTEMPTS && !ir_is_integer(s.settled, true); attempt++) {
        if (!follow_canvas(module))
            break;
        try_extents(&s);
    }
    try_loops_over_elements(&s);
}

void pass_size_canvases(IrModule *module)
{
    IR_FOR_EACH_IN_HOST_CODE (inst, module) {
        if (inst->op == IR_FRAME_SHOW && !inst->canvas.has_axes)
            size_canvas(module, inst);
    }
}
