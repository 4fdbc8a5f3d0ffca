// Reports the tokens that are wrong wherever they stand.
#include "base/text.h"
#include "core/utf8.h"
#include "syntax/mistake.h"

// Each message follows the token's text if `quoted`.
static const struct {
    TokenKind kind;
    DiagCode code;
    bool quoted;
    const char *message;
    const char *fix;
} MALFORMED[] = {
    {TOKEN_UNCLOSED_COMMENT, DIAG_UNCLOSED_COMMENT, false, "this comment is never closed",
     "end it with `*/`; comments nest, so each `/*` needs its own"},
    {TOKEN_BAD_DEDENT, DIAG_BAD_DEDENT, false, "this line's indentation matches no block around it",
     "line it up with the statements of its block; a tab counts as 4 columns"},
    {TOKEN_BAD_BINARY, DIAG_BAD_BINARY, true, "is not a binary number",
     "`0b` takes the digits 0 and 1"},
    {TOKEN_BAD_OCTAL, DIAG_BAD_OCTAL, true, "is not an octal number",
     "`0o` takes the digits 0 to 7"},
    {TOKEN_BAD_HEX, DIAG_BAD_HEX, true, "is not a hexadecimal number",
     "`0x` takes the digits 0 to 9 and a to f"},
    {TOKEN_BAD_DECIMAL, DIAG_BAD_DECIMAL, true, "is not a number",
     "`_` goes between digits, and a type is given by a cast, as in `1.5 as f32`"},
    {TOKEN_LONG_INTEGER, DIAG_INTEGER_TOO_LONG, true, "does not fit in 64 bits",
     "if an approximation will do, write a float"},
    {TOKEN_LARGE_INTEGER, DIAG_LITERAL_TOO_LARGE, true, "is beyond the range of `int`",
     "write a `u64` of this size in hexadecimal"},
    {TOKEN_LOWEST_MAGNITUDE, DIAG_LITERAL_TOO_LARGE, true, "is beyond the range of `int`",
     "write a `u64` of this size in hexadecimal"},
    {TOKEN_UNCLOSED_HOLE, DIAG_UNCLOSED_HOLE, false, "the f-string ends inside a hole",
     "close the hole with `}`; inside one, write strings with the other kind of quote"},
    {TOKEN_BACKSLASH_IN_HOLE, DIAG_BACKSLASH_IN_HOLE, false, "a hole cannot hold a backslash",
     "name the value with `let` first, or use the other kind of quote"},
    {TOKEN_BAD_ATTRIBUTE, DIAG_UNEXPECTED_TOKEN, true, "is not an attribute",
     "the attributes are `@independent` and `@test`"},
};

static const struct ForeignOperator {
    const char *text;
    DiagCode code;
    const char *fix;
} FOREIGN[] = {
    {"&&", DIAG_C_LOGICAL_OPERATOR, "write `and`"},
    {"||", DIAG_C_LOGICAL_OPERATOR, "write `or`"},
    {"!", DIAG_STRAY_CHARACTER, "write `not`"},
    {"**", DIAG_UNEXPECTED_TOKEN, "write `pow(x, y)`, from `system.math`, or `x * x`"},
    {"->", DIAG_UNEXPECTED_TOKEN, "the result type follows directly: `fn f(x int) int`"},
    {"=>", DIAG_UNEXPECTED_TOKEN, "a lambda is written `fn(x int) int: x + 1`"},
    {":=", DIAG_UNEXPECTED_TOKEN, "declare with `let x = 1` or `var x = 1`"},
    {"::", DIAG_UNEXPECTED_TOKEN, "write `.`"},
    {"===", DIAG_UNEXPECTED_TOKEN, "write `==`"},
    {"!==", DIAG_UNEXPECTED_TOKEN, "write `!=`"},
    {"?", DIAG_UNEXPECTED_TOKEN, "a choice is written `x if c else y`"},
    {"\\", DIAG_STRAY_CHARACTER, "to continue a line, put the expression in parentheses"},
};

// Characters that look like others, or like nothing.
static const struct {
    uint32_t first;
    uint32_t last;
    const char *name;
    const char *fix;
} LOOKALIKES[] = {
    {0, 0, "a zero byte", "a source file is UTF-8 text"},
    {'\r', '\r', "a carriage return with no line feed", "save the file with LF or CRLF line ends"},
    {'#', '#', "`#`", "a comment starts with `//`"},
    {'`', '`', "a backquote", "a string with values in it is written `f\"x = {x}\"`"},
    {0xA0, 0xA0, "a non-breaking space", "replace it with an ordinary space"},
    {0x202F, 0x202F, "a non-breaking space", "replace it with an ordinary space"},
    {0x2000, 0x200A, "a typographic space", "replace it with an ordinary space"},
    {0x3000, 0x3000, "a full-width space", "replace it with an ordinary space"},
    {0x200B, 0x200F, "an invisible character", "delete it"},
    {0xFEFF, 0xFEFF, "a byte order mark", "delete it"},
    {0x2018, 0x201F, "a smart quote", "write a straight quote, `\"` or `'`"},
    {0x2010, 0x2015, "a typographic dash", "write `-`"},
    {0x2212, 0x2212, "a typographic minus", "write `-`"},
    {0xD7, 0xD7, "a multiplication sign", "write `*`"},
    {UTF8_INVALID, UTF8_INVALID, "a byte that is not UTF-8", "save the file as UTF-8"},
};

// By its byte order mark, or by the zero halves of two ASCII characters.
static bool is_utf16(const SourceFile *source)
{
    const char *text = source->text;
    if (strncmp(text, "\xFF\xFE", 2) == 0 || strncmp(text, "\xFE\xFF", 2) == 0)
        return true;
    return source->length >= 4 && !text[0] == !text[2] && !text[1] == !text[3] &&
           !text[0] != !text[1];
}

bool report_wrong_encoding(Parser *p)
{
    if (!is_utf16(p->source))
        return false;
    return parser_report(p, DIAG_STRAY_CHARACTER, (Span){p->source->base, p->source->base},
                         "save it as UTF-8", "this file is encoded as UTF-16");
}

static bool report_stray(Parser *p, uint32_t offset)
{
    const char *text = source_text(p->source, offset);
    Utf8Character stray = utf8_decode(text, p->source->base + p->source->length - offset);
    Span span = {offset, offset + stray.size};
    bool defines = strncmp(text, "#define", strlen("#define")) == 0;
    if (defines || strncmp(text, "#include", strlen("#include")) == 0)
        return parser_report(p, DIAG_STRAY_CHARACTER, span,
                             defines ? "write `const N = 64`"
                                     : "write `use helpers` for helpers.mi",
                             "there is no preprocessor");
    for (size_t i = 0; i < COUNT_OF(LOOKALIKES); i++) {
        if (stray.code >= LOOKALIKES[i].first && stray.code <= LOOKALIKES[i].last)
            return parser_report(p, DIAG_STRAY_CHARACTER, span, LOOKALIKES[i].fix,
                                 "%s cannot stand here", LOOKALIKES[i].name) &&
                   (stray.code == '#' ? parser_edit(p, span, "//")
                                      : parser_edit_as_fix_quotes(p, span));
    }
    if (stray.code > ' ' && stray.code <= '~')
        return parser_report(p, DIAG_STRAY_CHARACTER, span, NULL, "`%c` cannot stand here",
                             text[0]);
    return parser_report(p, DIAG_STRAY_CHARACTER, span, "outside strings and comments, write ASCII",
                         "the character U+%04X cannot stand here", stray.code);
}

static bool edit_foreign_operator(Parser *p, Token token)
{
    bool ends_heading = token_spells(p->source, token, "->") &&
                        *source_text(p->source, token.span.end) == ' ' && p->layout.given > 1 &&
                        line_kind(&p->layout, p->layout.given - 2) == TOKEN_RPAREN;
    return ends_heading ? parser_edit(p, (Span){token.span.start, token.span.end + 1}, "")
                        : parser_edit_as_fix_quotes(p, token.span);
}

bool report_malformed_token(Parser *p, Token token)
{
    if (token.kind == TOKEN_STRAY)
        return report_stray(p, token.span.start);
    const char *text = token_text(p, token);
    const struct ForeignOperator *foreign = table_find(FOREIGN, text);
    if (token.kind == TOKEN_FOREIGN && foreign)
        return parser_report(p, foreign->code, token.span, foreign->fix,
                             "`%s` is not an operator of this language", text) &&
               edit_foreign_operator(p, token);
    for (size_t i = 0; i < COUNT_OF(MALFORMED); i++) {
        if (MALFORMED[i].kind == token.kind)
            return parser_report(p, MALFORMED[i].code, token.span, MALFORMED[i].fix, "%s%s",
                                 MALFORMED[i].quoted ? arena_printf(p->arena, "`%s` ", text) : "",
                                 MALFORMED[i].message);
    }
    return false;
}
