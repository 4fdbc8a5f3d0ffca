// The functions that need no import: printing, assertions, telemetry and a few more.
#include <string.h>

#include "check/builtin.h"
#include "check/calls.h"
#include "check/lookup.h"
#include "check/values.h"

static Expr *check_print(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    Expr *text = call->operands.count > 1
                     ? check_as(c, ast_operand(call, 1), c->types.sized[SCALAR_STRING])
                     : expr_text(c, "", 0, call->span);
    if (entry->detail == '\n')
        text = concatenate(c, text, expr_text(c, "\n", 1, call->span), call->span);
    return expr_builtin_of(c, entry->kind, c->types.none, call->span, text);
}

static Expr *check_assert(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    Expr *assertion = expr_builtin_of(c, entry->kind, c->types.none, call->span,
                                      check_condition(c, ast_operand(call, 1)));
    if (call->operands.count == 2)
        return assertion;

    const AstExpr *message = ast_operand(call, 2);
    if (on_device(c) && message->kind != AST_STRING) {
        report(c, DIAG_BAD_KERNEL_VALUE, message->span,
               "in device code, the message of an `assert` is a plain string");
        return report_fix(c, "print values with `trace(f\"...\")`");
    }
    return expr_add(c, assertion,
                    on_device(c) ? check_format(c, message)
                                 : check_as(c, message, c->types.sized[SCALAR_STRING]));
}

static Expr *check_nearness(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    (void)entry;
    return check_assert_near(c, call);
}

static Expr *check_trace(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    const AstExpr *text = ast_operand(call, 1);
    if (text->kind != AST_STRING && text->kind != AST_FORMAT) {
        report(c, DIAG_TYPE_MISMATCH, text->span, "`trace` takes a string or an f-string");
        return report_fix(c, "write `trace(f\"{%s}\")`", excerpt(c, text->span));
    }
    // A helper may run on both sides, and on the host its lines go to stderr at once.
    if (!on_device(c))
        return check_print(c, call,
                           &(BuiltinFunction){.kind = BUILTIN_PRINT_ERROR, .detail = '\n'});
    return expr_builtin_of(c, entry->kind, c->types.none, call->span, check_format(c, text));
}

static Expr *check_bitcast(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    ScalarType to = (ScalarType)entry->detail;
    const Type *from = c->types.sized[to == SCALAR_F32 ? SCALAR_U32 : SCALAR_F32];
    return expr_builtin_of(c, entry->kind, c->types.sized[to], call->span,
                           check_as(c, ast_operand(call, 1), from));
}

static Expr *check_swap(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    Expr *a = check_array_name(c, ast_operand(call, 1));
    Expr *b = check_array_name(c, ast_operand(call, 2));
    if (is_error(a) || is_error(b))
        return c->error;
    if (!type_holds_array(a->type) || !type_converts(c, a->type, b->type))
        return report(c, DIAG_TYPE_MISMATCH, call->span,
                      "`swap` takes two arrays, or structs that hold arrays, of one type, not %s "
                      "and %s",
                      a->type->name, b->type->name);
    if (on_device(c) && (a->space != SPACE_PRIVATE || b->space != SPACE_PRIVATE))
        return report(c, DIAG_BAD_KERNEL_VALUE, call->span, "only host code can swap buffers");
    if (a->space != b->space)
        return report(c, DIAG_RESIDENCY, call->span,
                      "cannot swap a host array with one on the device");
    if (!place_write(c, a, DIAG_IMMUTABLE) || !place_write(c, b, DIAG_IMMUTABLE))
        return c->error;
    if (a->type->kind == TYPE_STRUCT || a->type->shape.is_list) {
        local_assigned(c, expr_root(a));
        local_assigned(c, expr_root(b));
    }
    return expr_add(c, expr_builtin_of(c, entry->kind, c->types.none, call->span, a), b);
}

static Expr *check_save(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    Expr *path = check_as(c, ast_operand(call, 1), c->types.sized[SCALAR_STRING]);
    Expr *array = check_array_name(c, ast_operand(call, 2));
    if (is_error(path) || is_error(array))
        return c->error;
    const Type *type = array->type;
    if (type->kind != TYPE_ARRAY || type_holds_array(type->element) ||
        type_holds(type->element, SCALAR_STRING)) {
        report(c, DIAG_TYPE_MISMATCH, array->span,
               "`save` takes an array or a list of numbers, bools, or vectors or structs of them, "
               "not %s",
               type->name);
        return type_is_number(type) ? report_fix(c, "write `[%s]`", excerpt(c, array->span))
                                    : c->error;
    }
    return expr_add(c, expr_builtin_of(c, entry->kind, c->types.none, call->span, path),
                    array->space == SPACE_HOST ? array : expr_copy(c, array, SPACE_HOST));
}

static Expr *check_telemetry(Checker *c, const AstExpr *call, const BuiltinFunction *entry)
{
    const Type *type = entry->kind == BUILTIN_COUNTER         ? c->types.integer
                       : entry->kind == BUILTIN_GPU_AVAILABLE ? c->types.sized[SCALAR_BOOL]
                                                              : c->types.none;
    Expr *expr = expr_builtin(c, entry->kind, type, call->span);
    expr->builtin.counter = (gpuc_counter)entry->detail;
    return expr;
}

static const BuiltinFunction FOR_PROGRAMS[] = {
    {"print", check_print, 1, 1, true, BUILTIN_PRINT, 0},
    {"println", check_print, 0, 1, true, BUILTIN_PRINT, '\n'},
    {"eprint", check_print, 1, 1, true, BUILTIN_PRINT_ERROR, 0},
    {"eprintln", check_print, 0, 1, true, BUILTIN_PRINT_ERROR, '\n'},
    {"panic", check_print, 1, 1, true, BUILTIN_PANIC, 0},
    {"assert", check_assert, 1, 2, false, BUILTIN_ASSERT, 0},
    {"assert_near", check_nearness, 0, SIZE_MAX, .detail = 0},
    {"trace", check_trace, 1, 1, false, BUILTIN_TRACE, 0},
    {"to_bits", check_bitcast, 1, 1, false, BUILTIN_BITCAST, SCALAR_U32},
    {"from_bits", check_bitcast, 1, 1, false, BUILTIN_BITCAST, SCALAR_F32},
    {"swap", check_swap, 2, 2, false, BUILTIN_SWAP, 0},
    {"save", check_save, 2, 2, true, BUILTIN_SAVE, 0},
    {"frames", check_stray_frames, 0, SIZE_MAX, .host_only = true},
    {"show", check_show, 1, 1, true, BUILTIN_FRAME_SHOW, 0},
    {"is_gpu_available", check_telemetry, 0, 0, true, BUILTIN_GPU_AVAILABLE, 0},
    {"gpu_reset_telemetry", check_telemetry, 0, 0, true, BUILTIN_RESET_COUNTERS, 0},
    {"gpu_uploads", check_telemetry, 0, 0, true, BUILTIN_COUNTER, GPUC_COUNTER_UPLOADS},
    {"gpu_launches", check_telemetry, 0, 0, true, BUILTIN_COUNTER, GPUC_COUNTER_LAUNCHES},
    {"gpu_readbacks", check_telemetry, 0, 0, true, BUILTIN_COUNTER, GPUC_COUNTER_READBACKS},
    {"gpu_fences", check_telemetry, 0, 0, true, BUILTIN_COUNTER, GPUC_COUNTER_FENCES},
    {"gpu_releases", check_telemetry, 0, 0, true, BUILTIN_COUNTER, GPUC_COUNTER_RELEASES},
};

Expr *check_builtin_call(Checker *c, const AstExpr *call, const char *name)
{
    const BuiltinFunction *entry = table_find(FOR_PROGRAMS, name);
    if (!entry && c->body->module->is_library)
        entry = primitive_named(name);
    if (strcmp(name, "grad") == 0)
        return check_grad(c, call);
    if (!entry) {
        Expr *atomic = check_atomic_call(c, call, name);
        return atomic ? atomic : check_prelude_call(c, call, name);
    }
    if (entry->host_only && on_device(c)) {
        report(c, DIAG_BAD_KERNEL_VALUE, call->span, "device code cannot call `%s`", name);
        if (entry->check == check_print)
            report_fix(c, entry->kind == BUILTIN_PANIC ? "use `assert(condition, \"text\")`"
                                                       : "use `trace(f\"...\")`");
        return c->error;
    }
    return check_argument_count(c, call, entry->least, entry->most) ? entry->check(c, call, entry)
                                                                    : c->error;
}

void builtin_spellings(Checker *c, Spellings *spellings)
{
    for (size_t i = 0; i < COUNT_OF(FOR_PROGRAMS); i++)
        vec_push(c->arena, spellings, FOR_PROGRAMS[i].name);
    vec_push(c->arena, spellings, "grad");
    atomic_spellings(c, spellings);
    prelude_spellings(c, spellings);
}
