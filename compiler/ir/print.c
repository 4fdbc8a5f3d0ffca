// Values are numbered in the order in which they are printed, so the text of a function does not
// depend on the rest of the module.
#include "ir/inspect.h"

#include <inttypes.h>

#include "base/text.h"
#include "diag/diag.h"

typedef struct {
    Arena *arena;
    Text text;
    Map labels; // by value id
    int depth;
} Printer;

#define put(p, ...) text_printf((p)->arena, &(p)->text, __VA_ARGS__)

#define X(name, text) text,
static const char *const ATOMIC_NAMES[] = {ATOMIC_OPS(X)};
static const char *const THREAD_NAMES[] = {THREAD_VALUES(X)};
static const char *const WARP_NAMES[] = {WARP_OPS(X)};
#define FRAME_FIELD(name, text, type) text,
static const char *const FRAME_NAMES[] = {GPUC_FRAME_FIELDS(FRAME_FIELD)};

static const char *const SPACE_NAMES[] = {
    [SPACE_HOST] = "host",
    [SPACE_BUFFER] = "buffer",
    [SPACE_PRIVATE] = "private",
    [SPACE_SHARED] = "shared",
};

static void print_constant(Printer *p, const IrValue *value)
{
    if (value->type == SCALAR_BOOL)
        put(p, "%s", value->constant.u ? "true" : "false");
    else if (scalar_is_float(value->type))
        put(p, "%.*g", value->type == SCALAR_F64 ? 17 : 9, value->constant.f);
    else if (scalar_is_signed(value->type))
        put(p, "%" PRId64, value->constant.i);
    else
        put(p, "%" PRIu64, value->constant.u);
}

static void print_value(Printer *p, const IrValue *value)
{
    if (value->is_constant) {
        print_constant(p, value);
        return;
    }
    void **label = map_slot(p->arena, &p->labels, &value->id, sizeof value->id);
    if (!*label) {
        *label = value->name ? arena_printf(p->arena, "%%%s.%zu", value->name, p->labels.count)
                             : arena_printf(p->arena, "%%%zu", p->labels.count);
    }
    put(p, "%s", (const char *)*label);
}

static void print_type(Printer *p, const IrValue *value)
{
    const IrArrayType *array = value->array;
    if (!array) {
        put(p, "%s", scalar_name(value->type));
        return;
    }
    put(p, "%s<%s", array->contents ? "table" : SPACE_NAMES[array->space],
        array->atomic ? "atomic " : "");
    for (uint32_t i = 0; i < array->field_count; i++)
        put(p, "%s%s", i > 0 ? " " : "", scalar_name(array->fields[i].type));
    if (array->capacity > 0)
        put(p, "; %" PRIu32, array->capacity);
    put(p, ">");
}

static void print_definitions(Printer *p, const IrValues *values)
{
    for (size_t i = 0; i < values->count; i++) {
        put(p, "%s", i > 0 ? ", " : "");
        print_value(p, values->items[i]);
        put(p, " ");
        print_type(p, values->items[i]);
    }
}

static void print_format(Printer *p, const IrFormat *format)
{
    put(p, " \"");
    for (size_t i = 0; i < format->count; i++) {
        const IrFormatPiece *piece = &format->items[i];
        for (size_t at = 0; at < piece->length; at++) {
            unsigned char byte = (unsigned char)piece->text[at];
            put(p, byte < ' ' || byte == '"' ? "\\x%02x" : "%c", byte);
        }
        put(p, "%s", piece->has_hole ? "{}" : "");
    }
    put(p, "\"");
}

static void print_attribute(Printer *p, const IrInst *inst)
{
    IrOp op = inst->op;
    if (op == IR_CALL)
        put(p, " %s", inst->callee->name);
    else if (op == IR_FORALL || op == IR_LAUNCH)
        put(p, " %s", inst->kernel->name);
    else if (op == IR_ATOMIC)
        put(p, " %s", ATOMIC_NAMES[inst->access.atomic]);
    else if (op == IR_ACCUMULATE)
        put(p, " %s", arith_name(inst->access.reduction));
    else if (op == IR_THREAD)
        put(p, " %s.%c", THREAD_NAMES[inst->thread.value], "xyz"[inst->thread.axis]);
    else if (op == IR_EXACT)
        put(p, " %s", ir_op_name(inst->exact));
    else if (op == IR_WARP)
        put(p, " %s", WARP_NAMES[inst->warp]);
    else if (op == IR_FRAME_INPUT)
        put(p, " %s", FRAME_NAMES[inst->frame_field]);
    else if (op == IR_FRAME_SHOW)
        put(p, " %s", inst->canvas.mapped ? "mapped" : "levels");
    else if (op == IR_FAULT)
        put(p, " %s", diag_code_text(inst->fault));
    else if (op == IR_DEFER)
        put(p, " %s %s", ir_op_name(ir_deferred_op(inst->deferred.op)),
            scalar_name(inst->deferred.type));
    else if (op == IR_DEFER_CHECK)
        put(p, " %s", inst->complaint->code);
    else if (ir_is_argument(op) || op == IR_PASS_FUTURE)
        put(p, " #%" PRIu32, inst->argument);
    else if (op == IR_COUNTER || op == IR_COUNT)
        put(p, " #%d", (int)inst->counter);
    else if (op == IR_APPEND || op == IR_TRACE)
        print_format(p, inst->format);
}

static void print_operands(Printer *p, const IrInst *inst)
{
    size_t first = 0;
    if (ir_is_access(inst->op)) {
        put(p, " ");
        print_value(p, ir_access_array(inst));
        for (size_t axis = 0; axis < inst->access.axes; axis++) {
            put(p, "%s", axis > 0 ? ", " : "[");
            print_value(p, ir_access_index(inst, axis));
            put(p, " of ");
            print_value(p, ir_access_size(inst, axis));
        }
        put(p, "]");
        if (inst->access.first_field > 0)
            put(p, ".%" PRIu32, inst->access.first_field);
        first = ir_access_values(inst);
    }
    for (size_t i = first; i < inst->operands.count; i++) {
        put(p, "%s", i > 0 ? ", " : " ");
        print_value(p, ir_operand(inst, i));
    }
}

static void print_region(Printer *p, const IrRegion *region);

static void print_inst(Printer *p, const IrInst *inst)
{
    put(p, "%*s", 4 * p->depth, "");
    print_definitions(p, &inst->results);
    put(p, "%s%s", inst->results.count > 0 ? " = " : "", ir_op_name(inst->op));
    print_attribute(p, inst);
    print_operands(p, inst);
    if (inst->checks)
        put(p, " %s", ir_live_checks(inst) ? "checked" : "waived");
    if (inst->op == IR_LOOP && inst->max_trips > 0)
        put(p, " max_trips %" PRIu64, inst->max_trips);
    for (size_t i = 0; i < inst->region_count; i++) {
        if (i > 0)
            put(p, " %s", inst->op == IR_IF ? "else" : "do");
        print_region(p, inst->regions[i]);
    }
    put(p, "\n");
}

static void print_region(Printer *p, const IrRegion *region)
{
    if (region->parameters.count > 0) {
        put(p, " (");
        print_definitions(p, &region->parameters);
        put(p, ")");
    }
    put(p, " {\n");
    p->depth++;
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        if (inst->op != IR_YIELD || inst->operands.count > 0)
            print_inst(p, inst);
    }
    p->depth--;
    put(p, "%*s}", 4 * p->depth, "");
}

static void print_func(Printer *p, const IrFunc *func)
{
    p->labels = (Map){0};
    put(p, "%s %s", func->side == SIDE_HOST ? "host" : "device", func->name);
    print_region(p, func->body);
    put(p, "\n");
}

const char *ir_print_func(const IrModule *module, const IrFunc *func)
{
    Printer p = {.arena = module->arena};
    print_func(&p, func);
    return text_string(&p.text);
}

const char *ir_print_module(const IrModule *module)
{
    Printer p = {.arena = module->arena};
    for (size_t i = 0; i < module->host_funcs.count; i++)
        print_func(&p, module->host_funcs.items[i]);
    for (size_t i = 0; i < module->kernels.count; i++) {
        if (module->kernels.items[i]->func)
            print_func(&p, module->kernels.items[i]->func);
    }
    return text_string(&p.text);
}
