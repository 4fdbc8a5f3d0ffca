// Lowers f-strings. Every hole is evaluated before any text is appended, since a hole may call a
// function that prints.
#include <string.h>

#include "base/text.h"
#include "lower/lowering.h"

// Text, or a hole with its value.
typedef struct {
    const Expr *expr;
    Value value;
    FormatSpec spec;
} TextPart;

typedef VEC(TextPart) TextParts;

// An APPEND or TRACE being put together.
typedef struct {
    Lowerer *l;
    IrOp op;
    IrFormat format;
    IrValues values;
    Text text; // since the last hole
} Appender;

static void evaluate(Lowerer *l, const Expr *text, TextParts *parts)
{
    if (text->kind != EXPR_FORMAT) {
        vec_push(l->arena, parts, (TextPart){text, lower_expr(l, text), {.precision = -1}});
        return;
    }
    for (size_t i = 0; i < text->operands.count; i++) {
        const Expr *part = expr_operand(text, i);
        if (part->kind == EXPR_TEXT)
            vec_push(l->arena, parts, (TextPart){.expr = part});
        else if (expr_operand(part, 0)->kind == EXPR_FORMAT && part->hole.width == 0)
            evaluate(l, expr_operand(part, 0), parts);
        else
            vec_push(l->arena, parts,
                     (TextPart){part, lower_expr(l, expr_operand(part, 0)), part->hole});
    }
}

static void write_text(Appender *w, const char *text)
{
    text_append(w->l->arena, &w->text, text, strlen(text));
}

static void end_piece(Appender *w, IrFormatPiece piece)
{
    piece.text = text_string(&w->text);
    piece.length = w->text.count;
    vec_push(w->l->arena, &w->format, piece);
    w->text = (Text){0};
}

static void flush(Appender *w)
{
    if (w->text.count > 0 || (w->op == IR_TRACE && w->format.count == 0))
        end_piece(w, (IrFormatPiece){0});
    if (w->format.count == 0)
        return;
    IrInst *inst = ir_emit_list(&w->l->b, w->op, w->values.items, w->values.count);
    inst->format = arena_copy(w->l->arena, &w->format, sizeof w->format);
    *w = (Appender){.l = w->l, .op = w->op};
}

static void write_value(Appender *w, Value value, const TextPart *part);

static void write_axis(Appender *w, Value array, IrValue **indices, size_t axis,
                       const TextPart *part)
{
    Lowerer *l = w->l;
    if (axis == array.type->shape.axes) {
        IrInst *load = array_access(l, IR_LOAD, array, indices, axis);
        write_value(w, access_results(l, load, type_element_value(array.type)), part);
        return;
    }
    write_text(w, "[");
    flush(w);
    IrInst *loop =
        ir_begin_count(&l->b, int_constant(l, 0), array_size(l, array, axis), &indices[axis]);
    IrInst *later = ir_begin_if(&l->b, ir_binary(&l->b, IR_NE, indices[axis], int_constant(l, 0)));
    ir_append(&l->b, ", ", NULL);
    ir_end_if(&l->b, later);
    write_axis(w, array, indices, axis + 1, part);
    flush(w);
    ir_end_count(&l->b, loop, int_constant(l, 1));
    write_text(w, "]");
}

// `Vec2(1.0, 2.0)` and `Point(x: 1, y: 2)`, as they would be constructed.
static void write_record(Appender *w, Value record, const TextPart *part)
{
    const Type *type = record.type;
    text_append(w->l->arena, &w->text, type->name, strcspn(type->name, "<"));
    for (size_t i = 0; i < type->fields.count; i++) {
        write_text(w, i == 0 ? "(" : ", ");
        if (type->kind == TYPE_STRUCT)
            text_printf(w->l->arena, &w->text, "%s: ", type->fields.items[i].name);
        write_value(w, value_field(record, &type->fields.items[i]), part);
    }
    write_text(w, ")");
}

// The hole's format goes to each scalar within the value, as far as it applies.
static void write_value(Appender *w, Value value, const TextPart *part)
{
    IrValue *indices[MAX_AXES];
    if (value.type->kind == TYPE_ARRAY) {
        write_axis(w, value, indices, 0, part);
    } else if (value.type->kind != TYPE_SCALAR) {
        write_record(w, value, part);
    } else {
        FormatSpec spec = part->spec;
        if (!type_is_float(value.type))
            spec = (FormatSpec){spec.width, -1,
                                .has_zeros = spec.has_zeros && type_is_integer(value.type)};
        end_piece(w, (IrFormatPiece){.has_hole = true, .spec = spec});
        vec_push(w->l->arena, &w->values, value.leaves[0]);
    }
}

void lower_text(Lowerer *l, IrOp op, const char *prefix, const Expr *text)
{
    Span span = l->b.span;
    TextParts parts = {0};
    evaluate(l, text, &parts);
    l->b.span = span;

    Appender w = {.l = l, .op = op};
    write_text(&w, prefix);
    for (size_t i = 0; i < parts.count; i++) {
        const TextPart *part = &parts.items[i];
        if (part->value.type)
            write_value(&w, part->value, part);
        else
            text_append(l->arena, &w.text, part->expr->text.bytes, part->expr->text.length);
    }
    flush(&w);
}
