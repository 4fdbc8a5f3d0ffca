#include <inttypes.h>

#include "base/limits.h"
#include "syntax/parse.h"
#include "syntax_fixture.h"

// ---- Expressions, shown in prefix form ---------------------------------------------------------

static const char *head_of(Arena *arena, const AstExpr *e)
{
    switch ((int)e->kind) {
    case AST_INTEGER:
        return arena_printf(arena, "%" PRId64, e->integer);
    case AST_STRING:
        return arena_printf(arena, "'%s'", e->string.bytes);
    case AST_HOLE:
        return arena_printf(arena, "hole:%d.%d", e->hole.width, e->hole.precision);
    case AST_NAME:
    case AST_GENERIC:
    case AST_MEMBER:
    case AST_LABELLED:
        return e->name.text;
    case AST_UNARY:
    case AST_BINARY:
        return ast_operator_text(e->op);
    case AST_RANGE:
        return e->inclusive ? "..=" : "..";
    default:
        return (const char *[]){
            [AST_FORMAT] = "format", [AST_ARRAY] = "array", [AST_CONDITIONAL] = "if",
            [AST_CAST] = "as",       [AST_INDEX] = "index", [AST_CALL] = "call",
            [AST_LAMBDA] = "lambda"}[e->kind];
    }
}

static const char *shown(Arena *arena, const AstExpr *e)
{
    const char *text = head_of(arena, e);
    for (size_t i = 0; i < e->operands.count; i++)
        text = arena_printf(arena, "%s %s", text, shown(arena, e->operands.items[i]));
    return e->operands.count > 0 ? arena_printf(arena, "(%s)", text) : text;
}

static void expect_tree(const char *source, const char *tree)
{
    SourceFixture f;
    fixture_open(&f, source);
    const AstExpr *expression = parse_expression(&f.arena, &f.diags, f.source);
    cr_assert_not_null(expression, "%s", source);
    cr_expect_str_eq(shown(&f.arena, expression), tree);
    fixture_close(&f);
}

Test(parser, binds_operators_by_level)
{
    expect_tree("a or b and c == d < e..f + g * -h",
                "(or a (and b (== c (< d (.. e (+ f (* g (- h))))))))");
    expect_tree("a & b + c ^ d", "(^ (+ (& a b) c) d)");
    expect_tree("a + b << c * d", "(+ a (* (<< b c) d))");
    expect_tree("not a == b", "(== (not a) b)");
    expect_tree("-a as i32 * b as f32", "(* (- (as a i32)) (as b f32))");
}

Test(parser, nests_conditionals_to_the_right)
{
    expect_tree("a if b else c unless d else e", "(if b a (if (not d) c e))");
    expect_tree("if a: 1 else if b: 2 else: 3", "(if a 1 (if b 2 3))");
}

Test(parser, reads_the_lowest_integer_only_after_a_sign)
{
    expect_tree("1 - -9223372036854775808", "(- 1 -9223372036854775808)");
}

Test(parser, reads_postfix_forms)
{
    expect_tree("a[y, x].out.f(0..=n, k: 1,)", "(call (f (out (index a y x))) (..= 0 n) (k 1))");
    expect_tree("g.reduce(0, fn(p int, q int) int: p + q)", "(call (reduce g) 0 lambda)");
    expect_tree("f'a{x:8.3}{y:.0}{z}'", "(format 'a' (hole:8.3 x) (hole:0.0 y) (hole:0.-1 z))");
}

Test(parser, spells_out_bracket_types)
{
    expect_tree("a as [[f32; 2 * N]]", "(as a (List (Array f32 (* 2 N))))");
    expect_tree("Array<[int], 3>()", "(call (Array (List int) 3))");
}

// ---- Statements and declarations ---------------------------------------------------------------

static const AstFile *parse_text(SourceFixture *f, const char *source)
{
    fixture_open(f, source);
    const AstFile *file = parse_file(&f->arena, &f->diags, f->source);
    cr_assert_not_null(file, "%s", source);
    return file;
}

Test(parser, tells_a_guard_from_a_conditional)
{
    SourceFixture f;
    AstBlock body = parse_text(&f, "return a if c\nreturn a if c else b\n")->statements;
    cr_assert_eq(body.items[0]->kind, AST_IF);
    cr_expect_str_eq(shown(&f.arena, body.items[0]->body.items[0]->value), "a");
    cr_assert_eq(body.items[1]->kind, AST_RETURN);
    cr_expect_str_eq(shown(&f.arena, body.items[1]->value), "(if c a b)");
    fixture_close(&f);
}

Test(parser, assigns_a_chain_from_the_right)
{
    SourceFixture f;
    AstBlock body = parse_text(&f, "a += b = 7")->statements;
    cr_assert_eq(body.count, 2);
    cr_expect_str_eq(shown(&f.arena, body.items[0]->assign.target), "b");
    cr_expect_str_eq(shown(&f.arena, body.items[1]->value), "b");
    cr_expect_eq(body.items[1]->assign.op, OP_ADD);
    fixture_close(&f);
}

Test(parser, reads_a_whole_signature)
{
    SourceFixture f;
    const AstFile *file = parse_text(
        &f, "@independent\npublic gpu fn k<T>(a out gpu [T; N], host host int = 2)\n  use x.local");
    const AstFunction *k = file->functions.items[0];
    cr_expect(k->independent && k->is_public && k->gpu && !k->result);
    cr_expect_str_eq(k->type_parameters.items[0].text, "T");
    const AstParameter *parameters = k->parameters.items;
    cr_expect(parameters[0].out && parameters[0].pinning == PINNED_GPU);
    cr_expect(!parameters[1].out && parameters[1].pinning == PINNED_HOST);
    cr_expect_eq(parameters[1].fallback->integer, 2);
    cr_expect_str_eq(file->uses.items[0].path.items[1].text, "local");
    fixture_close(&f);
}

Test(parser, wraps_a_single_pass_in_a_frame)
{
    SourceFixture f;
    const AstStmt *frame = parse_text(&f, "gpu frame i in 0..4: a[i] = 0")->statements.items[0];
    cr_assert_eq(frame->kind, AST_FRAME);
    cr_expect_eq(frame->body.items[0]->kind, AST_FORALL);
    fixture_close(&f);
}

// ---- Mistakes ----------------------------------------------------------------------------------

static bool parses_whole(SourceFixture *f)
{
    const AstFile *file = parse_file(&f->arena, &f->diags, f->source);
    return file && !file->has_errors;
}

// `expected` lists every diagnostic as LINE:CODE.
static void expect_reports_of(SourceFixture *f, const char *expected)
{
    bool parsed = parses_whole(f);
    cr_expect_eq(parsed, f->diags.error_count == 0);
    Text found = {0};
    for (size_t i = 0; i < f->diags.list.count; i++) {
        const Diagnostic *d = f->diags.list.items[i];
        text_printf(&f->arena, &found, "%s%u:%s", i ? " " : "",
                    sources_position(&f->sources, d->span.start).line, diag_code_text(d->code));
    }
    cr_expect_str_eq(text_string(&found), expected, "`%s` from %.200s", text_string(&found),
                     f->source->text);
    fixture_close(f);
}

static void expect_reports(const char *source, const char *expected)
{
    SourceFixture f;
    fixture_open(&f, source);
    expect_reports_of(&f, expected);
}

static void expect_fix(const char *source, const char *spelling)
{
    SourceFixture f;
    fixture_open(&f, source);
    cr_expect_not(parses_whole(&f));
    cr_assert_eq(f.diags.list.count, 1, "%s", source);
    const char *fix = f.diags.list.items[0]->fix;
    cr_expect(fix && strstr(fix, spelling), "%s", source);
    fixture_close(&f);
}

Test(parser, reports_each_mistake_once_and_goes_on)
{
    expect_reports("fn f()\n  a = = 1\n  if b ||\n    c()\n  else\n    d()\n  1 = e\nlet = 2\nf()",
                   "2:MER_PAR_001 3:MER_PAR_020 7:MER_PAR_004 8:MER_PAR_001");
    expect_reports("f(\"a)\ng(\"b\")\nh(0x)\n", "1:MER_LEX_001 3:MER_LEX_007");
    expect_reports("f(1\ng(2)\nh(3", "1:MER_PAR_001 3:MER_PAR_002");
    expect_reports("if a\n    b\n  c\n    d\ne $", "3:MER_LEX_003 5:MER_LEX_001");
    expect_reports("fn f()\n  do: a\ng(;)", "3:MER_PAR_001");
    expect_reports("struct P\n  x\n  y ?\n  z int\nenum E\n  A, B",
                   "2:MER_PAR_012 3:MER_PAR_001 5:GPUC_001");
}

Test(parser, translates_habits_from_other_languages)
{
    expect_fix("fn f() {\n  if a {\n    b()\n  }\n}", "indent");
    expect_fix("fn f()\n{\n  b()\n}", "indent");
    expect_fix("if a\n  b\nelif c\n  d\nelif e\n  f\nelse\n  g", "else if");
    expect_fix("a = !b", "not");
    expect_fix("a = b ** 2", "pow");
    expect_fix("fn f(x: int)\n  x", "x int");
    expect_fix("fn f() -> int\n  1", "int) int");
    expect_fix("i++", "+= 1");
    expect_fix("# it's (not code\na = 1", "//");
    expect_fix("f(\xE2\x80\x9Chi\xE2\x80\x9D)", "straight quote");
    expect_fix("if a\n\xC2\xA0 b()", "ordinary space");
}

Test(parser, names_utf16_once)
{
    SourceFixture f;
    fixture_open_bytes(&f, "a\0=\0b\0\n\0c\0\n\0", 12);
    expect_reports_of(&f, "1:MER_LEX_001");
}

Test(parser, refuses_what_it_would_have_to_guess)
{
    expect_reports("if a: if b: c\nelse: d", "1:MER_PAR_001");
    expect_reports("if a: if b: c else: d", "");
    expect_reports("if a: const N else: d", "1:MER_PAR_016");
}

// `before` and `after` stand `count` times around `middle`.
static void expect_nested(const char *before, const char *middle, const char *after, int count,
                          const char *expected)
{
    Arena arena = {0};
    Text source = {0};
    for (int i = 0; i <= 2 * count; i++)
        text_printf(&arena, &source, "%s", i < count ? before : i == count ? middle : after);
    expect_reports(text_string(&source), expected);
    arena_destroy(&arena);
}

Test(parser, bounds_depth)
{
    expect_nested("", "1", " + 1", MAX_EXPRESSION_DEPTH, "");
    expect_nested("", "1", " + 1", MAX_EXPRESSION_DEPTH + 1, "1:MER_PAR_021");
    expect_nested("f(1, ", "1", ")", MAX_EXPRESSION_DEPTH, "");
    expect_nested("(", "1", ")", 50 * MAX_EXPRESSION_DEPTH, "1:MER_PAR_021");
    expect_nested("while a: ", "b", "", MAX_BLOCK_DEPTH, "");
    expect_nested("while a: ", "b", "", MAX_BLOCK_DEPTH + 1, "1:MER_PAR_021");
    expect_nested("if a\n  b\nelse ", "if c: d", "", 2000, "");
}

Test(parser, explains_every_refusal_of_token_soup)
{
    static const char *const PIECES[] = {
        "\n",   "\n  ",    "\n    ",
        "\"",   "f\"",     "f'",
        "'",    "{",       "}",
        "(",    ")",       "[",
        "]",    "<",       ">",
        "=",    ":",       ",",
        ".",    "..",      "\\",
        "/*",   "a",       "1",
        " ",    "if ",     "else",
        "do",   "gpu ",    "fn ",
        "use ", "struct ", "@independent\n",
        "\xFF",
    };
    uint32_t state = 1;
    for (int iteration = 0; iteration < 5000; iteration++) {
        Arena arena = {0};
        Text source = {0};
        for (int i = 0; i <= iteration % 20; i++) {
            state = state * 1664525 + 1013904223;
            text_printf(&arena, &source, "%s", PIECES[(state >> 16) % COUNT_OF(PIECES)]);
        }
        SourceFixture f;
        fixture_open(&f, text_string(&source));
        bool parsed = parses_whole(&f);
        if (parsed != (f.diags.error_count == 0))
            cr_assert_fail("%s", f.source->text);
        fixture_close(&f);
        arena_destroy(&arena);
    }
}
