// Reports names that mean nothing here, with what was probably meant: a near spelling, a missing
// `use` line, or this language's word for something from another.
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "check/calls.h"
#include "check/lookup.h"

// Each search reads every name in sight, which a file full of mistakes cannot afford.
enum {
    MAX_SEARCHES = 50
};

typedef struct {
    const char *names; // separated by spaces
    const char *fix;
} Habit;

static const Habit NAME_HABITS[] = {
    {"kernel gpu_context", "`kernel` exists only in a `gpu fn` and its helpers"},
    {"frame", "`frame` exists only in `for frame in frames()`, and in the passes of `gpu frame`"},
    {"frames", "write `for frame in frames()`"},
    {"True TRUE", "write `true`"},
    {"False FALSE", "write `false`"},
    {"null nil NULL nullptr", "there is no null; use a value that marks absence"},
    {"pass", "a block needs a statement that does something; remove the block"},
    {"printf puts console cout", "write `println(f\"x = {x}\")`"},
    {"math Math np numpy", "add the line `use system.math`, and call its functions by name"},
    {"M_PI", "write `PI`, from system.math"},
};

static const Habit KEY_HABITS[] = {
    {"escape esc", "Escape closes the window, and the program then carries on after the loop"},
    {"arrow_left arrow_right arrow_up arrow_down", "write `left`, `right`, `up` or `down`"},
    {"zero one two three", "the digits are `digit_0` to `digit_9`"},
    {"plus", "write `equal`, which is the same key"},
};

static const Habit CALL_HABITS[] = {
    {"range xrange", "write a range as `0..n`"},
    {"len sizeof arrayLength", "write `a.length()`"},
    {"sum", "write `a.sum()`"},
    {"sort sorted", "write `a.sort()`"},
    {"zeros", "write `Array<f32, N>()`"},
    {"atan", "write `atan2(x, 1.0)`, from system.math"},
    {"asin", "write `atan2(x, sqrt(1 - x * x))`, from system.math"},
    {"acos", "write `atan2(sqrt(1 - x * x), x)`, from system.math"},
    {"lerp", "write `mix(a, b, t)`, from system.math"},
    {"saturate", "write `clamp(x, 0.0, 1.0)`, from system.math"},
    {"rsqrt inversesqrt inverseSqrt", "write `1 / sqrt(x)`, from system.math"},
    {"mod fmod", "write `a % b`, which has the sign of `a`"},
    {"rand random", "write `uniform(seed, i, k)`, from system.random"},
    {"dim3", "write `Dim3`"},
};

static const Habit THREAD_HABITS[] = {
    {"threadIdx gl_LocalInvocationID get_local_id local_invocation_id local_id",
     "write `kernel.thread_idx`"},
    {"blockIdx gl_WorkGroupID get_group_id workgroup_id", "write `kernel.block_idx`"},
    {"blockDim gl_WorkGroupSize get_local_size", "write `kernel.block_dim`"},
    {"gridDim gl_NumWorkGroups get_num_groups num_workgroups", "write `kernel.grid_dim`"},
    {"gl_GlobalInvocationID get_global_id global_invocation_id global_id",
     "write `kernel.global_idx`"},
    {"warpSize gl_SubgroupSize", "write `kernel.warp.size`"},
    {"__syncthreads syncthreads sync_threads sync barrier workgroupBarrier",
     "write `kernel.barrier()`"},
};

static const Habit TYPE_HABITS[] = {
    {"double float64", "write `f64`"},
    {"float32 single", "write `f32`"},
    {"half float16", "write `f16`"},
    {"uint unsigned uint32 uint32_t", "write `u32`"},
    {"int32 int32_t", "write `i32`"},
    {"long int64 int64_t", "write `i64`"},
    {"ulong uint64 uint64_t", "write `u64`"},
    {"short int16 int16_t", "write `i16`"},
    {"ushort uint16 uint16_t", "write `u16`"},
    {"byte char uchar uint8 uint8_t", "write `u8`"},
    {"int8 int8_t", "write `i8`"},
    {"usize isize size_t integer", "write `int`"},
    {"boolean", "write `bool`"},
    {"str", "write `String`"},
    {"void", "leave the type out"},
    {"vec2 vec2f float2", "write `Vec2<f32>`"},
    {"vec3 vec3f float3", "write `Vec3<f32>`"},
    {"vec4 vec4f float4", "write `Vec4<f32>`"},
    {"ivec2 int2", "write `Vec2<i32>`"},
    {"ivec3 int3", "write `Vec3<i32>`"},
    {"ivec4 int4", "write `Vec4<i32>`"},
    {"mat2 mat2x2f float2x2", "write `Mat2<f32>`"},
    {"mat3 mat3x3f float3x3", "write `Mat3<f32>`"},
    {"mat4 mat4x4f float4x4", "write `Mat4<f32>`"},
    {"complex complex64", "write `Complex<f32>`"},
    {"complex128", "write `Complex<f64>`"},
    {"Vec vector", "write `List<T>`, or `Vec2<T>` to `Vec4<T>`"},
};

static const Habit ARRAY_HABITS[] = {
    {"len count length", "write `a.length()`"},
    {"shape dim size", "write `a.size(k)` for axis `k`, or `a.length()` for all the elements"},
    {"append push_back add", "write `a.push(v)`, on a `List`"},
    {"sorted", "write `a.sort()`, which gives a new array"},
    {"fold", "write `a.reduce(first, f)`"},
    {"cumsum", "write `a.scan(first, f)`, which is exclusive"},
    {"average avg", "write `a.mean()`"},
    {"T transpose", "write `transpose(a)`, from system.linalg"},
    {"dot matmul", "write `matmul(a, b)`, from system.linalg, or `(a * b).sum()`"},
    {"abs sqrt exp log round clamp", "it is a function of system.math, as in `abs(a)`"},
    {"clip", "write `clamp(a, low, high)`, from system.math"},
    {"astype", "write a cast, as in `a as f32`"},
    {"reshape flatten ravel", "copy it in a `forall`: one index counts through all the axes"},
    {"std var", "with `d` for `a - a.mean()`, the variance is `(d * d).mean()`"},
    {"prod product any all", "write a reduction in a `forall`, or `a.reduce(first, f)`"},
    {"copy clone", "arrays are values: `var b = a` copies"},
    {"map for_each forEach", "write the formula on whole arrays, or a `forall` over the elements"},
};

static const Habit VECTOR_HABITS[] = {
    {"length norm magnitude", "write `length(v)`"},
    {"dot cross", "write `dot(a, b)` or `cross(a, b)`"},
    {"normalize normalized", "write `normalize(v)`"},
};

static const Habit ALGEBRA_HABITS[] = {
    {"real imag", "the parts of a complex number are `re` and `im`"},
    {"conj conjugate", "write `conj(z)`"},
    {"T transpose transposed", "write `transpose(m)`"},
    {"inv inverse", "write `inverse(m)`"},
    {"det determinant", "write `determinant(m)`"},
};

static const char *fix_of(const Habit *habit)
{
    return habit ? habit->fix : NULL;
}

#define HABIT_FIX(name, habits) fix_of(table_find(habits, name))

// For advice that may be no more than our spelling of the name.
static Expr *report_respelling(Checker *c, AstName name, const char *fix)
{
    report_fix(c, "%s", fix);
    diag_edit_as_fix_quotes(c->diags, c->latest, name.span);
    return c->error;
}

Expr *report_nearest(Checker *c, AstName word, const Spellings *candidates)
{
    const char *nearest = gpuc_nearest_name(word.text, candidates->items, candidates->count);
    return nearest
               ? report_respelling(c, word, arena_printf(c->arena, "did you mean `%s`?", nearest))
               : c->error;
}

// ---- Names -------------------------------------------------------------------------------------

static bool is_script_variable(const Checker *c, const char *name)
{
    const AstBlock *statements = &c->body->module->file->statements;
    for (size_t i = 0; i < statements->count; i++) {
        const AstStmt *stmt = statements->items[i];
        if (stmt->kind == AST_BINDING && strcmp(stmt->binding.name.text, name) == 0)
            return true;
    }
    return false;
}

static void add_symbols(Checker *c, Spellings *spellings, const Module *module)
{
    for (size_t i = 0; i < module->symbols.count; i++)
        vec_push(c->arena, spellings, module->symbols.items[i]->name.text);
}

static Spellings visible_names(Checker *c)
{
    static const char *const KEYWORDS[] = {"true", "false", "break", "continue", "return"};
    Spellings names = {0};
    const Body *body = c->body;
    for (size_t i = 0; i < body->visible.count; i++)
        vec_push(c->arena, &names, body->visible.items[i]->variable.name);
    add_symbols(c, &names, body->module);
    for (size_t i = 0; i < body->module->imports.count; i++)
        add_symbols(c, &names, body->module->imports.items[i].module);
    builtin_spellings(c, &names);
    vec_append(c->arena, &names, KEYWORDS, COUNT_OF(KEYWORDS));
    return names;
}

static bool is_called(const Checker *c, AstName name)
{
    const SourceFile *file = sources_position(c->diags->sources, name.span.start).file;
    return file && *source_text(file, name.span.end) == '(';
}

// The new line goes above the first `use`, or else below the comment that opens the file.
static void edit_in_use(Checker *c, const char *library)
{
    const AstFile *file = c->body->module->file;
    const char *text = file->source->text, *at = text;
    const char *first_end = text + strcspn(text, "\r\n");
    const char *newline = *first_end == '\r' ? "\r\n" : "\n";
    while ((strncmp(at, "//", 2) == 0 || strncmp(at, "#!", 2) == 0) && strchr(at, '\n'))
        at = strchr(at, '\n') + 1;
    // A comment with no blank line below it is about the code that follows.
    if (*at == '\r' || *at == '\n')
        at += strspn(at, "\r\n");
    else
        at = strncmp(text, "#!", 2) == 0 ? first_end + strspn(first_end, "\r\n") : text;
    uint32_t place = file->source->base + (uint32_t)(at - text);
    bool joins = file->uses.count > 0 &&
                 sources_position(c->diags->sources, file->uses.items[0].span.start).column == 1;
    place = joins ? file->uses.items[0].span.start : place;
    report_edit(
        c, (Span){place, place},
        arena_printf(c->arena, "use system.%s%s%s", library, newline, joins ? "" : newline));
}

// One missing line is one mistake, so all the names that need it are reported as the first was.
static bool report_missing_use(Checker *c, AstName name)
{
    static const char *const LIBRARIES[] = {"math", "random", "linalg"};
    for (size_t i = 0; i < COUNT_OF(LIBRARIES); i++) {
        const char *path = arena_printf(c->arena, "system/%s", LIBRARIES[i]);
        const Symbol *symbol = module_own_symbol(module_library(c, path), name.text);
        if (!symbol || (symbol->function && symbol->function->is_private) ||
            (symbol->kind != SYMBOL_CONST && !is_called(c, name)))
            continue;
        void **first = map_slot_string(c->arena, &c->body->module->missing_uses, path);
        if (!*first)
            *first = arena_copy(c->arena, &name, sizeof name);
        name = *(const AstName *)*first;
        report(c, DIAG_UNKNOWN_NAME, name.span, "unknown name `%s`", name.text);
        report_fix(c, "add the line `use system.%s`", LIBRARIES[i]);
        edit_in_use(c, LIBRARIES[i]);
        return true;
    }
    return false;
}

static const char *name_habit(Checker *c, AstName name)
{
    const char *fix = HABIT_FIX(name.text, THREAD_HABITS);
    if (fix && c->body->forall)
        return arena_printf(c->arena, "a `forall` has only its variables; in a `gpu fn`, %s", fix);
    fix = fix ? fix : HABIT_FIX(name.text, NAME_HABITS);
    if (fix || !is_called(c, name))
        return fix;
    const char *type = HABIT_FIX(name.text, TYPE_HABITS);
    return type && strchr(type, '<') ? type : HABIT_FIX(name.text, CALL_HABITS);
}

Expr *report_unknown_name(Checker *c, AstName name)
{
    if (unparsed_may_declare(c, name))
        return c->error;
    bool may_search = c->diags->error_count <= MAX_SEARCHES;
    const Specialization *function = c->body->function;
    bool is_in_script = may_search && (!function || function->callable.function) &&
                        is_script_variable(c, name.text);
    if (c->const_depth > 0 && !function && is_in_script) {
        report(c, DIAG_NOT_CONSTANT, name.span, "`%s` is a variable, not a constant", name.text);
        return report_fix(c, "declare it with `const`, or use `let` here too");
    }
    if (!is_in_script && report_missing_use(c, name))
        return c->error;
    report(c, DIAG_UNKNOWN_NAME, name.span, "unknown name `%s`", name.text);
    if (is_in_script)
        return report_fix(c, function ? "a function sees constants, but not the script's "
                                        "variables: pass it as an argument"
                                      : "only constants and literals can be used here");
    if (main_open_size_fix(c, name.text))
        return report_fix(c, "%s", main_open_size_fix(c, name.text));
    if (name_habit(c, name))
        return report_respelling(c, name, name_habit(c, name));
    Spellings names = may_search ? visible_names(c) : (Spellings){0};
    return report_nearest(c, name, &names);
}

// By a plain `=`, at the start of a statement.
static bool is_assigned(const Checker *c, AstName name)
{
    const char *after = source_text(c->body->module->file->source, name.span.end);
    return name.span.start == c->diags->progress.start && after[strspn(after, " \t")] == '=';
}

void report_undeclared_target(Checker *c, AstName name)
{
    if (unparsed_may_declare(c, name))
        return;
    report(c, DIAG_UNKNOWN_NAME, name.span, "unknown name `%s`", name.text);
    if (c->diags->error_count <= MAX_SEARCHES) {
        report_fix(c, "declare it: `var %s = ...`", name.text);
        if (is_assigned(c, name))
            report_edit(c, name.span, arena_printf(c->arena, "var %s", name.text));
        Spellings names = visible_names(c);
        if (c->body->function->callable.function && is_script_variable(c, name.text))
            report_fix(c, "a function does not see the script's variables: pass it as `out`");
        else
            report_nearest(c, name, &names);
    }
    local_declare(c, name, LOCAL_VAR, c->types.error);
}

// ---- Types -------------------------------------------------------------------------------------

// The word before a name on its line: in `int x`, the parser took `int` for what is declared.
static const char *word_before(const Checker *c, AstName name)
{
    const SourceFile *file = sources_position(c->diags->sources, name.span.start).file;
    Span word = {name.span.start, name.span.start};
    while (file && word.end > file->base && *source_text(file, word.end - 1) == ' ')
        word.start = --word.end;
    while (file && word.start > file->base &&
           isalnum((unsigned char)*source_text(file, word.start - 1)))
        word.start--;
    return excerpt(c, word);
}

Expr *report_unknown_type_name(Checker *c, AstName name)
{
    static const char *const OTHERS[] = {"int", "float", "Dim3", "Array", "List", "Atomic", "Vec3"};
    if (unparsed_may_declare(c, name))
        return c->error;
    report(c, DIAG_UNKNOWN_TYPE, name.span, "unknown type `%s`", name.text);
    const char *before = word_before(c, name);
    if (type_named(&c->types, before))
        return report_fix(c, "the type follows the name: `%s %s`", name.text, before);
    if (strcmp(before, "gpu") == 0)
        return report_fix(c, "`gpu` comes first: `gpu var %s`", name.text);
    if (HABIT_FIX(name.text, TYPE_HABITS))
        return report_respelling(c, name, HABIT_FIX(name.text, TYPE_HABITS));

    Spellings names = {0};
    vec_append(c->arena, &names, OTHERS, COUNT_OF(OTHERS));
    for (size_t i = 0; i < SCALAR_TYPE_COUNT; i++)
        vec_push(c->arena, &names, c->types.sized[i]->name);
    const AstFile *file = c->body->module->file;
    for (size_t i = 0; i < file->structs.count && c->diags->error_count <= MAX_SEARCHES; i++)
        vec_push(c->arena, &names, file->structs.items[i].name.text);
    return report_nearest(c, name, &names);
}

// ---- Members -----------------------------------------------------------------------------------

Expr *report_thread_habit(Checker *c, AstName name, const Spellings *members)
{
    const char *fix = HABIT_FIX(name.text, THREAD_HABITS);
    return fix ? report_fix(c, "%s", fix) : report_nearest(c, name, members);
}

const char *array_member_fix(Checker *c, const char *name)
{
    static const char *const METHODS[] = {
        "length", "size", "sum",     "min", "max",      "reduce", "scan", "filter", "sort",
        "slice",  "push", "argsort", "pop", "contains", "fill",   "mean", "argmin", "argmax"};
    const char *fix = HABIT_FIX(name, ARRAY_HABITS);
    const char *nearest = gpuc_nearest_name(name, METHODS, COUNT_OF(METHODS));
    return fix || !nearest ? fix : arena_printf(c->arena, "did you mean `%s`?", nearest);
}

Expr *report_unknown_member(Checker *c, const Type *type, AstName name, const char *kind)
{
    report(c, DIAG_NO_SUCH_MEMBER, name.span, "%s has no %s `%s`", type->name, kind, name.text);
    if (type->kind == TYPE_ARRAY) {
        const char *fix = array_member_fix(c, name.text);
        if (fix)
            return report_respelling(c, name, fix);
        return report_fix(c, "arrays have the methods length, size, fill, sum, mean, min, max, "
                             "argmin, argmax, reduce, scan, "
                             "filter, sort, argsort and contains; lists also have push and pop");
    }
    if (type->kind == TYPE_KERNEL)
        return report_fix(c, "run it with `.launch(grid, block)`");
    if (type->kind == TYPE_VECTOR && HABIT_FIX(name.text, VECTOR_HABITS))
        return report_fix(c, "%s", HABIT_FIX(name.text, VECTOR_HABITS));
    if (type_has_algebra(type) && HABIT_FIX(name.text, ALGEBRA_HABITS))
        return report_fix(c, "%s", HABIT_FIX(name.text, ALGEBRA_HABITS));
    if (type_is_number(type) && module_own_symbol(module_library(c, "system/math"), name.text))
        return report_fix(c, "write `%s(x)`, from system.math", name.text);
    if (type == c->types.frame && strncmp(name.text, "key_", strlen("key_")) == 0)
        return report_fix(c, "write `keys.left` for a key that is down, or `pressed.left`");
    if (type == type_field(c->types.frame, "keys")->type && HABIT_FIX(name.text, KEY_HABITS))
        return report_fix(c, "%s", HABIT_FIX(name.text, KEY_HABITS));
    Spellings names = {0};
    for (size_t i = 0; i < type->fields.count; i++)
        vec_push(c->arena, &names, type->fields.items[i].name);
    return report_nearest(c, name, &names);
}
