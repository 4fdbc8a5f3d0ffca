#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for GLOB_BRACE
#include <glob.h>

#include "fmt/fmt.h"
#include "syntax/parse.h"
#include "syntax_fixture.h"

static const char *formatted(Arena *arena, const char *text)
{
    Text result;
    cr_assert_eq(fmt_text(arena, text, strlen(text), &result), FMT_OK, "%s", text);
    return text_string(&result);
}

// ---- The whole syntax tree as text, without its places -----------------------------------------

typedef struct {
    Arena *arena;
    Text text;
} TreeText;

#define SHOW(t, ...) text_printf((t)->arena, &(t)->text, __VA_ARGS__)

static void show_function(TreeText *t, const AstFunction *f);

static void show_names(TreeText *t, const AstName *names, size_t count)
{
    for (size_t k = 0; k < count; k++)
        SHOW(t, "%s,", names[k].text ? names[k].text : "");
    SHOW(t, ";");
}

static void show_expression(TreeText *t, const AstExpr *e)
{
    SHOW(t, "(%d %d ", e ? (int)e->kind : -1, e && e->is_bracketed);
    if (!e)
        return;
    AstExprKind kind = e->kind;
    if (kind == AST_NAME || kind == AST_GENERIC || kind == AST_MEMBER || kind == AST_LABELLED)
        show_names(t, &e->name, 1);
    else if (kind == AST_LAMBDA || kind == AST_FUNCTION_TYPE)
        show_function(t, e->lambda);
    else if (kind == AST_STRING)
        SHOW(t, "%zu %s", e->string.length, e->string.bytes);
    else if (kind == AST_HOLE)
        SHOW(t, "%d %d %d %d", e->hole.width, e->hole.precision, e->hole.has_zeros,
             e->hole.has_exponent);
    else // a number, a truth or an operator
        SHOW(t, "%lld", (long long)e->integer);
    for (size_t k = 0; k < e->operands.count; k++)
        show_expression(t, e->operands.items[k]);
    SHOW(t, ")");
}

static void show_block(TreeText *t, const AstBlock *block)
{
    SHOW(t, "{");
    for (size_t i = 0; i < block->count; i++) {
        const AstStmt *s = block->items[i];
        SHOW(t, "\n%d", (int)s->kind);
        show_expression(t, s->value);
        show_block(t, &s->body);
        if (s->kind == AST_BINDING) {
            SHOW(t, "%d %d %s", (int)s->binding.kind, s->binding.gpu, s->binding.name.text);
            show_expression(t, s->binding.type);
            show_expression(t, s->binding.value);
        } else if (s->kind == AST_ASSIGN) {
            SHOW(t, "%d", (int)s->assign.op);
            show_expression(t, s->assign.target);
        } else if (s->kind == AST_IF) {
            show_block(t, &s->otherwise);
        } else if (s->kind == AST_FOR || s->kind == AST_FORALL) {
            SHOW(t, "%d %d", s->loop.gpu, s->loop.independent);
            show_names(t, s->loop.variables.items, s->loop.variables.count);
            for (size_t k = 0; k < s->loop.ranges.count; k++)
                show_expression(t, s->loop.ranges.items[k]);
        }
    }
    SHOW(t, "}");
}

static void show_parameters(TreeText *t, const AstParameters *parameters)
{
    for (size_t k = 0; k < parameters->count; k++) {
        const AstParameter *p = &parameters->items[k];
        show_names(t, &p->name, 1);
        SHOW(t, "%d %d", p->out, (int)p->pinning);
        show_expression(t, p->type);
        show_expression(t, p->range);
        show_expression(t, p->fallback);
    }
}

static void show_function(TreeText *t, const AstFunction *f)
{
    SHOW(t, "\nfn %d%d%d%d%d", f->gpu, f->independent, f->is_test, f->is_public, f->is_private);
    show_names(t, &f->name, 1);
    show_names(t, f->type_parameters.items, f->type_parameters.count);
    show_parameters(t, &f->parameters);
    show_expression(t, f->result);
    show_block(t, &f->body);
}

// Null if the text does not parse.
static const char *tree_of(Arena *arena, const char *text)
{
    Sources sources = {.arena = arena};
    Diagnostics diags = {.arena = arena, .sources = &sources};
    const AstFile *file = parse_file(arena, &diags, sources_add(&sources, "", text, strlen(text)));
    if (!file || file->has_errors)
        return NULL;
    TreeText t = {.arena = arena};
    for (size_t k = 0; k < file->uses.count; k++) {
        const AstUse *use = &file->uses.items[k];
        show_names(&t, use->path.items, use->path.count);
        show_names(&t, use->only.items, use->only.count);
        show_names(&t, &use->alias, 1);
    }
    for (size_t k = 0; k < file->structs.count; k++) {
        const AstStruct *record = &file->structs.items[k];
        show_names(&t, &record->name, 1);
        show_names(&t, record->traits.items, record->traits.count);
        show_parameters(&t, &record->fields);
    }
    for (size_t k = 0; k < file->functions.count; k++)
        show_function(&t, file->functions.items[k]);
    show_block(&t, &file->statements);
    return text_string(&t.text);
}

// ---- The style ---------------------------------------------------------------------------------

static void expect_format(const char *text, const char *expected)
{
    Arena arena = {0};
    cr_expect_str_eq(formatted(&arena, text), expected);
    cr_expect_str_eq(formatted(&arena, expected), expected);
    cr_expect_str_eq(tree_of(&arena, expected), tree_of(&arena, text));
    arena_destroy(&arena);
}

Test(fmt, spaces_operators_but_not_signs_or_ranges)
{
    expect_format("let  x=- a*( b+~ c )-- 1 >>2", "let x = -a * (b + ~c) - -1 >> 2\n");
    expect_format("let x = -  - a + + +b * --c", "let x = - -a + + +b * --c\n");
    expect_format("for i in - 3 ..= n+1:f( i ,by :2 )", "for i in -3..=n + 1: f(i, by: 2)\n");
    expect_format("return-x if not(a)else+y", "return -x if not (a) else +y\n");
    expect_format("use a . b . { x ,y }\nuse c . *", "use a.b.{x, y}\nuse c.*\n");
}

Test(fmt, tells_types_from_comparisons_and_indices)
{
    expect_format("let a=Array< Vec3<f32> ,N*2 >()", "let a = Array<Vec3<f32>, N * 2>()\n");
    expect_format("f(a<b,c>d,e<g,h> (k))", "f(a < b, c > d, e < g, h > (k))\n");
    expect_format("fn f <T> (a[T;3],g fn (T)T)[T]:a [ 0 ]",
                  "fn f<T>(a [T; 3], g fn(T) T) [T]: a[0]\n");
    expect_format("struct S\n xs[f32;2]=[1.0,2.0]", "struct S\n    xs [f32; 2] = [1.0, 2.0]\n");
}

Test(fmt, keeps_a_space_that_ends_a_number)
{
    expect_format("f(1.  .. 2, 1 .. .5, 2. .x)", "f(1. ..2, 1...5, 2. .x)\n");
}

Test(fmt, leaves_strings_as_they_are)
{
    expect_format("f( 'a  //b' ,f\"{ x+1 :3} {f'{y}'}\",\"c \n\n\n  d\" )",
                  "f('a  //b', f\"{ x+1 :3} {f'{y}'}\", \"c \n\n\n  d\")\n");
}

Test(fmt, indents_blocks_by_four_and_drops_their_colons)
{
    expect_format("\n\n  if a: \n\n\t\tb()\n\n\n\n  else:// c\n   gpu:\n    d()\n\n",
                  "if a\n    b()\n\nelse // c\n    gpu\n        d()\n");
}

Test(fmt, aligns_or_hangs_the_lines_of_a_statement)
{
    expect_format("f(a,\nb(c,\nd),\ne)", "f(a,\n  b(c,\n    d),\n  e)\n");
    expect_format("let a = [ // x\n1,\n// y\n2,\n   ]",
                  "let a = [ // x\n    1,\n    // y\n    2,\n]\n");
    expect_format("let a = b\n.c()\n         .d", "let a = b\n    .c()\n    .d\n");
    expect_format("fn f(\na int)\n  a", "fn f(\n        a int)\n    a\n");
    expect_format("fn f(\na int,\n )\n  a", "fn f(\n    a int,\n)\n    a\n");
    Arena arena = {0};
    const char *wide = arena_printf(&arena, "'%90s')\n", "");
    expect_format(arena_printf(&arena, "longest(a,\n%s", wide),
                  arena_printf(&arena, "longest(a,\n    %s", wide));
    arena_destroy(&arena);
}

Test(fmt, keeps_a_comment_in_its_block)
{
    expect_format(
        "if a\n  if b\n// first\n    c()\n     // inner\n  // outer\n // top\nd()\n  // end",
        "if a\n    if b\n        // first\n        c()\n        // inner\n    // outer\n"
        "// top\nd()\n// end\n");
    expect_format("if a\n  b()\n  // last", "if a\n    b()\n    // last\n");
}

Test(fmt, aligns_the_trailing_comments_of_neighbours)
{
    expect_format("a() // x  \nlong()// y\n\nb()    // z",
                  "a()    // x\nlong() // y\n\nb() // z\n");
}

Test(fmt, keeps_block_comments_where_they_are)
{
    expect_format("#!gpuc\nf( /* a /* b */ */1/*c*/ ,2)/* d\n  e */\n/* f */g()",
                  "#!gpuc\nf(/* a /* b */ */ 1 /*c*/, 2) /* d\n  e */\n/* f */ g()\n");
}

Test(fmt, keeps_the_mark_and_the_line_ending_of_a_file)
{
    expect_format("\xEF\xBB\xBF"
                  "a( )\r\n\r\nb( ) // c\nd()",
                  "\xEF\xBB\xBF"
                  "a()\r\n\r\nb() // c\r\nd()\r\n");
    expect_format(" \n\t\n", "");
}

// ---- Every program -----------------------------------------------------------------------------

// Only white space and the colons of blocks may go, so this holds the comments too.
static const char *without_spacing(Arena *arena, const char *text)
{
    char *kept = arena_array(arena, char, strlen(text) + 1), *end = kept;
    for (; *text; text++) {
        if (!strchr(" \t\r\n:", *text))
            *end++ = *text;
    }
    return kept;
}

// False if it does not parse.
static bool check_program(Arena *arena, const char *path, const char *text)
{
    const char *tree = tree_of(arena, text);
    if (!tree) {
        cr_expect_eq(fmt_text(arena, text, strlen(text), &(Text){0}), FMT_REFUSED, "%s", path);
        return false;
    }
    const char *once = formatted(arena, text), *new_tree = tree_of(arena, once);
    cr_expect(new_tree && strcmp(new_tree, tree) == 0, "the tree of %s changed", path);
    cr_expect_str_eq(formatted(arena, once), once, "%s is not stable", path);
    cr_expect_str_eq(without_spacing(arena, once), without_spacing(arena, text), "%s", path);
    return true;
}

static size_t check_examples(Arena *arena, const char *path, const char *page)
{
    size_t count = 0;
    for (const char *start = page; (start = strstr(start, "\n```miri"));) {
        start = strchr(start + 1, '\n');
        count += check_program(arena, path,
                               arena_copy(arena, start, (size_t)(strstr(start, "\n```") - start)));
    }
    return count;
}

Test(fmt, keeps_the_tree_of_every_program_in_the_repository)
{
    static const char *const PATTERNS[] = {"{samples,stdlib,tests}/{,*/,*/*/,*/*/*/,*/*/*/*/}*.mi",
                                           "{.,docs,docs/*}/*.md"};
    glob_t found;
    for (size_t k = 0; k < COUNT_OF(PATTERNS); k++)
        cr_assert_eq(glob(PATTERNS[k], GLOB_BRACE | (k > 0 ? GLOB_APPEND : 0), NULL, &found), 0);
    size_t programs = 0, examples = 0;
    for (size_t k = 0; k < found.gl_pathc; k++) {
        Arena arena = {0};
        const char *path = found.gl_pathv[k];
        const char *text = sources_read(&(Sources){.arena = &arena}, path, &(ReadFailure){0})->text;
        if (strstr(path, ".md"))
            examples += check_examples(&arena, path, text);
        else
            programs += check_program(&arena, path, text);
        arena_destroy(&arena);
    }
    globfree(&found);
    cr_expect(programs > 500 && examples > 100, "%zu programs, %zu examples", programs, examples);
}
