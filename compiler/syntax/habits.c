// Words and phrases from other languages, and misspelt keywords, with what to write in their place.
#include "base/text.h"
#include "gpuc.h"
#include "syntax/mistake.h"

static const char RANGE[] = "write `for i in 0..n`, or `0..=n` to include the end";
static const char STEPS[] = "count the steps and multiply, or use `while`";
static const char AXES[] = "write `forall x, y in 0..w, 0..h`";
static const char LAMBDA[] = "write `fn(a int, b int) int: a + b`";
static const char PRINT[] = "write `println(f\"x = {x}\")`";
static const char ARRAY_TYPE[] = "write `Array<f32, N>`, with `out` before it to write to it";

// A pattern is the tokens around the one where the parser stopped, which follows the `@`. `^` is
// the start of the line, `_` any name, and `a/b` either word. The first that matches applies.
static const struct {
    const char *pattern;
    const char *message;
    const char *fix;
} PHRASES[] = {
    {"print/println @ !", "there are no macros", PRINT},
    {"_ @ { _ :", "a struct is not built with braces", "write `Point(x: 1.0, y: 2.0)`"},
    {"_ << @ <", "this is a launch from CUDA",
     "write `k(a).launch(Dim3(1, 1, 1), Dim3(64, 1, 1))`"},
    {"^ __global__/__kernel @", "this is a kernel from another language", "write `gpu fn`"},
    {"^ for all @", "`forall` is one word", "write `forall`"},
    {"^ for/forall _ @ =/:/of", "a loop takes a variable, `in` and a range", RANGE},
    {"^ for _ @ ,", "`for` takes one variable", "write `for i in 0..a.length()`, and use `a[i]`"},
    {"^ forall @ (", "`forall` takes no parentheses", AXES},
    {"@ to", "a range has two dots", RANGE},
    {"@ step/by/downto", "a range has no step", STEPS},
    {"@ then", "there is no `then`", "indent the block; a choice is written `x if c else y`"},
    {"< @ >", "`<>` is not an operator of this language", "write `!=`"},
    {"@ not in", "there is no `not in`", "write `not (x in a)`"},
    {"_ @ is", "there is no `is`", "write `==`"},
    {"@ mod", "`mod` is not an operator of this language", "write `%`"},
    {"@ div", "`div` is not an operator of this language", "write `/`"},
    {"@ xor", "`xor` is not an operator of this language", "write `^`, or `!=` between bools"},
    {"@ AND/OR/And/Or", "keywords are in lower case", "write `and` or `or`"},
    {"new @ _", "there is no `new`", "call the type: `Array<f32, 64>()`"},
    {"( int/float/double/f32/f64/i32/u32 ) @", "this is a cast from C", "write `x as f32`"},
    {"lambda @", "this is a lambda from Python", LAMBDA},
    {",/( @ |", "this is a closure from Rust", LAMBDA},
    {"_ @ & mut/_", "there are no references", ARRAY_TYPE},
    {"( _ _ @ [", "the size goes inside the type", ARRAY_TYPE},
    {"\"\" @", "there are no triple quotes", "a comment starts with `//`"},
    {"^ _ @ , _ =", "an assignment has one target", "assign one at a time, or `swap` two arrays"},
    {"^ gpu @ _ =", "`gpu` goes before `let` or `var`", "write `gpu let` or `gpu var`"},
};

// Words that open a statement in other languages.
static const struct ForeignWord {
    const char *words;
    const char *fix;
} FOREIGN_WORDS[] = {
    {"elif elsif elseif", "write `else if`"},
    {"def func fun function", "write `fn`"},
    {"void", "a function is written `fn name(x int)`"},
    {"pub", "write `public`"},
    {"import", "write `use`"},
    {"from", "write `use module.{name}`"},
    {"loop", "write `forever`"},
    {"foreach", "write `for`"},
    {"switch", "use `if` and `else if`"},
    {"val", "write `let`"},
    {"auto", "write `let` or `var`"},
    {"static", "write `const`"},
    {"i32", "write `var x i32`"},
    {"u32 uint", "write `var x u32`"},
    {"f32", "write `var x f32`"},
    {"f64 double", "write `var x f64`"},
    {"int", "write `var x int`"},
    {"float", "write `var x float`"},
    {"bool", "write `var x bool`"},
    {"print", "write `print(\"text\")`"},
    {"println", "write `println(\"text\")`"},
    {"assert", "write `assert(condition)`"},
};

static bool token_matches(const Mistake *m, Token token, const char *word, size_t size)
{
    const char *text = source_text(m->p->source, token.span.start);
    for (const char *end = word + size; word < end; word += size + 1) {
        size = strcspn(word, "/ ");
        bool same = size == token.span.end - token.span.start && memcmp(word, text, size) == 0;
        if (same || (size == 1 && *word == '_' && token_is_name(token.kind)))
            return true;
    }
    return false;
}

static bool pattern_matches(const Mistake *m, const char *pattern)
{
    bool at_start = pattern[0] == '^';
    pattern += at_start ? 2 : 0;
    size_t before = 0;
    for (const char *at = pattern; *at != '@'; at++)
        before += *at == ' ';
    if (before > m->place || (at_start && before != m->place))
        return false;
    for (size_t next = m->place - before; *pattern;) {
        size_t size = strcspn(pattern, " ");
        if (*pattern != '@' &&
            (next == m->line_length || !token_matches(m, m->line[next++], pattern, size)))
            return false;
        pattern += size + (pattern[size] == ' ');
    }
    return true;
}

bool explain_foreign_phrase(const Mistake *m)
{
    for (size_t i = 0; i < COUNT_OF(PHRASES) && m->place < m->line_length; i++) {
        if (pattern_matches(m, PHRASES[i].pattern))
            return parser_report(m->p, DIAG_UNEXPECTED_TOKEN, m->line[m->place].span,
                                 PHRASES[i].fix, "%s", PHRASES[i].message);
    }
    return false;
}

bool explain_foreign_word(const Mistake *m)
{
    const char *word = token_text(m->p, m->line[0]);
    // `elif (x)` reads as a call, and goes wrong only where its block begins.
    bool is_late_arm =
        strcmp(word, "elif") == 0 && (m->found.kind == TOKEN_COLON || m->place == m->line_length);
    bool is_early = m->place == 1 || (m->place == 0 && m->found.kind == TOKEN_RESERVED);
    const struct ForeignWord *foreign = table_find(FOREIGN_WORDS, word);
    if (!foreign || !(is_early || is_late_arm))
        return false;
    return parser_report(m->p, DIAG_UNEXPECTED_TOKEN, m->line[0].span, foreign->fix,
                         "this use of `%s` is from another language", word) &&
           parser_edit_as_fix_quotes(m->p, m->line[0].span);
}

// A misspelt keyword reads as a name, so the parser stops at the word after it, or where a block
// begins. After `gpu` it stops at once.
bool explain_misspelt_keyword(const Mistake *m)
{
    static const char *const KEYWORDS[] = {
        "let",  "var",    "const",  "fn",     "for",     "forall", "while", "until",  "if",
        "else", "return", "struct", "shared", "forever", "unless", "gpu",   "public", "private"};
    const Layout *layout = &m->p->layout;
    Token first = m->line[m->line_length > 1 && m->line[0].kind == TOKEN_GPU];
    bool opens_block =
        m->found.kind == TOKEN_INDENT ||
        (m->place + 1 == m->line_length && line_kind(layout, m->place) == TOKEN_COLON);
    bool is_alone = m->line_length == 1 || line_kind(layout, 1) == TOKEN_LPAREN;
    if (first.kind != TOKEN_NAME ||
        !((m->place == 1 && m->line_length > 1) || (is_alone && opens_block)))
        return false;
    const char *word = token_text(m->p, first);
    const char *keyword = gpuc_nearest_name(word, KEYWORDS, COUNT_OF(KEYWORDS));
    if (!keyword)
        return false;
    return parser_report(m->p, DIAG_UNEXPECTED_TOKEN, first.span,
                         arena_printf(m->p->arena, "did you mean `%s`?", keyword),
                         "`%s` is not a keyword", word) &&
           parser_edit_as_fix_quotes(m->p, first.span);
}
