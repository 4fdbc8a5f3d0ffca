#include "syntax/habits.h"

#include <string.h>

#include "gpuc.h"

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

typedef struct {
    const SourceFile *source;
    const Token *tokens;
    size_t length;
} SourceLine;

static bool token_matches(const SourceLine *line, Token token, const char *word, size_t size)
{
    const char *text = source_text(line->source, token.span.start);
    for (const char *end = word + size; word < end; word += size + 1) {
        size = strcspn(word, "/ ");
        bool same = size == token.span.end - token.span.start && memcmp(word, text, size) == 0;
        if (same || (size == 1 && *word == '_' && token_is_name(token.kind)))
            return true;
    }
    return false;
}

static bool pattern_matches(const SourceLine *line, const char *pattern, size_t place)
{
    bool at_start = pattern[0] == '^';
    pattern += at_start ? 2 : 0;
    size_t before = 0;
    for (const char *at = pattern; *at != '@'; at++)
        before += *at == ' ';
    if (before > place || (at_start && before != place))
        return false;
    for (size_t next = place - before; *pattern;) {
        size_t size = strcspn(pattern, " ");
        if (*pattern != '@' &&
            (next == line->length || !token_matches(line, line->tokens[next++], pattern, size)))
            return false;
        pattern += size + (pattern[size] == ' ');
    }
    return true;
}

bool report_foreign_phrase(Parser *p, const Token *line, size_t length, size_t place)
{
    for (size_t i = 0; i < COUNT_OF(PHRASES) && place < length; i++) {
        if (pattern_matches(&(SourceLine){p->source, line, length}, PHRASES[i].pattern, place)) {
            parser_report(p, DIAG_UNEXPECTED_TOKEN, line[place].span, PHRASES[i].fix, "%s",
                          PHRASES[i].message);
            return true;
        }
    }
    return false;
}

// A misspelt keyword reads as a name, so the parser stops at the word after it, or where a block
// begins. After `gpu` it stops at once.
bool report_misspelt_keyword(Parser *p, const Token *line, size_t length, size_t place)
{
    static const char *const KEYWORDS[] = {
        "let",  "var",    "const",  "fn",     "for",     "forall", "while", "until",  "if",
        "else", "return", "struct", "shared", "forever", "unless", "gpu",   "public", "private"};
    size_t at = length > 1 && line[0].kind == TOKEN_GPU;
    bool opens_block = p->layout.latest.kind == TOKEN_INDENT;
    bool ends_header = place + 1 == length && line[place].kind == TOKEN_COLON;
    bool is_alone = length == 1 || (length > 1 && line[1].kind == TOKEN_LPAREN);
    if (length == 0 || line[at].kind != TOKEN_NAME ||
        !((place == 1 && length > 1) || (is_alone && (opens_block || ends_header))))
        return false;
    const char *word = sources_excerpt(p->diags->sources, line[at].span);
    const char *keyword = gpuc_nearest_name(word, KEYWORDS, COUNT_OF(KEYWORDS));
    if (keyword)
        parser_report(p, DIAG_UNEXPECTED_TOKEN, line[at].span,
                      arena_printf(p->arena, "did you mean `%s`?", keyword),
                      "`%s` is not a keyword", word);
    return keyword;
}
