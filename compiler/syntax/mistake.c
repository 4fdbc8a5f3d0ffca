// Each `explain_` function knows one family of mistakes. It reports and gives true if it sees one,
// and they are asked from the most particular to the most general.
#include "syntax/mistake.h"

#include "base/text.h"

static const struct LeftOutWord {
    const char *words;
    const char *subject;
    const char *fix;
} LEFT_OUT_WORDS[] = {
    {"class abstract", "classes", "use a `struct`, and functions that take it"},
    {"extends includes", "classes", "make the other struct a field"},
    {"super protected", "classes", NULL},
    {"trait", "traits other than `Accelerable`", "use a generic function"},
    {"enum", "enums", "give each case a `const`"},
    {"match", "`match` expressions", "use `if` and `else if`"},
    {"None", "optionals", "use a value that marks absence, or a `bool` beside the value"},
    {"async", "`async` functions", NULL},
    {"await", "`async` functions and `await`", "launches need no `await`: a readback waits"},
    {"spawn", "`async` functions and `spawn`", "use `forall`"},
    {"parallel", "`parallel` functions", "use `forall`"},
    {"type", "type aliases", "write the type out"},
    {"runtime", "`runtime` functions", NULL},
    {"intrinsic", "`intrinsic` functions", NULL},
};

// ---- The scene ---------------------------------------------------------------------------------

static TokenKind kind_at(const Mistake *m, size_t place)
{
    return line_kind(&m->p->layout, place);
}

static bool spells(const Mistake *m, Token token, const char *text)
{
    return token_spells(m->p->source, token, text);
}

static bool expects(const Mistake *m, TokenKind kind)
{
    for (size_t i = 0; i < m->expected_count; i++) {
        if (m->expected[i].kind == kind)
            return true;
    }
    return false;
}

static bool expects_expression(const Mistake *m)
{
    return expects(m, TOKEN_INTEGER);
}

static bool expects_type(const Mistake *m)
{
    return expects(m, TOKEN_LBRACKET) && expects(m, TOKEN_NAME) && !expects_expression(m);
}

static bool at_line_end(const Mistake *m)
{
    return m->place == m->line_length;
}

// TOKEN_NEWLINE outside all brackets.
static TokenKind open_bracket(const Mistake *m)
{
    return m->bracket < m->place ? m->line[m->bracket].kind : TOKEN_NEWLINE;
}

static size_t find_open_bracket(const Token *line, size_t place)
{
    size_t closed = 0;
    for (size_t i = place; i-- > 0;) {
        TokenKind kind = line[i].kind;
        bool opens =
            token_opens_bracket(kind) || kind == TOKEN_HOLE_OPEN || kind == TOKEN_TYPE_OPEN;
        if (opens && closed == 0)
            return i;
        closed -= opens;
        closed +=
            token_closes_bracket(kind) || kind == TOKEN_HOLE_CLOSE || kind == TOKEN_TYPE_CLOSE;
    }
    return place;
}

static bool refuse(const Mistake *m, DiagCode code, Token at, const char *message, const char *fix)
{
    return parser_report(m->p, code, at.span, fix, "%s", message);
}

static bool unexpected(const Mistake *m, const char *message, const char *fix)
{
    return refuse(m, DIAG_UNEXPECTED_TOKEN, m->found, message, fix);
}

static bool left_out(const Mistake *m, Token at, const char *feature, const char *fix)
{
    return parser_report(m->p, DIAG_LEFT_OUT, at.span, fix, "gpuc leaves out %s", feature);
}

// ---- Families of mistakes ----------------------------------------------------------------------

// Strings may span lines, so a missing quote shows only where the next string begins, and turns
// all later ones inside out.
static bool explain_unclosed_string(const Mistake *m)
{
    for (size_t i = 0; i <= m->place && i < m->line_length; i++) {
        Span span = m->line[i].span;
        TokenKind kind = m->line[i].kind;
        bool runs_on = (kind == TOKEN_STRING || kind == TOKEN_FORMAT_TEXT) && i < m->place &&
                       memchr(source_text(m->p->source, span.start), '\n', span.end - span.start);
        if (kind != TOKEN_UNCLOSED_STRING && !runs_on)
            continue;
        layout_reread_after(&m->p->layout, span.start);
        return refuse(m, DIAG_STRAY_CHARACTER, m->line[i], "this string is not closed",
                      "end it with the quote that it begins with");
    }
    return false;
}

static bool explain_gpu_modifier(const Mistake *m)
{
    bool after_gpu = m->previous.kind == TOKEN_GPU;
    if (after_gpu && m->found.kind == TOKEN_CONST)
        return refuse(m, DIAG_BAD_GPU_MODIFIER, m->previous, "a `const` cannot be `gpu`",
                      "kernels see a plain `const`; for a buffer, write `gpu let`");
    if (after_gpu && m->found.kind == TOKEN_FOR)
        return refuse(m, DIAG_BAD_GPU_MODIFIER, m->previous, "a `for` loop cannot be `gpu`",
                      "write `gpu forall`");
    if (spells(m, m->found, "async") && (after_gpu || kind_at(m, m->place + 1) == TOKEN_GPU))
        return refuse(m, DIAG_BAD_GPU_MODIFIER, m->found, "a `gpu fn` cannot be `async`",
                      "remove `async`: a launch does not wait");
    return false;
}

static bool explain_import(const Mistake *m)
{
    if (m->place == 0 || m->line[0].kind != TOKEN_USE || m->found.kind == TOKEN_STRAY ||
        m->found.kind == TOKEN_SEMICOLON || m->found.kind == TOKEN_INDENT)
        return false;
    return refuse(m, DIAG_MALFORMED_IMPORT, m->found, "this is not the path of a module",
                  "write `use a.b`, `use a.b as M` or `use a.b.{x, y}`");
}

static bool explain_hole(const Mistake *m)
{
    if (open_bracket(m) != TOKEN_HOLE_OPEN)
        return false;
    bool is_first = m->previous.kind == TOKEN_HOLE_OPEN;
    if (m->found.kind == TOKEN_COLON)
        return refuse(
            m, DIAG_BAD_FORMAT_STRING, m->found, "this is not a format",
            "write `{x:8}` for a width, `{x:08}` to fill it with zeros, `{x:.3}` for digits after "
            "the point, `{x:.3e}` for an exponent, or a mix such as `{x:8.3}`");
    if (is_first && (m->found.kind == TOKEN_HOLE_CLOSE || m->found.kind == TOKEN_HOLE_SPEC ||
                     m->found.kind == TOKEN_LBRACE))
        return refuse(m, DIAG_BAD_FORMAT_STRING, m->previous, "this hole has no value in it",
                      "write `{x}` for a value, or `\\{` for a brace");
    // The parser may stumble over the text after a missing `}` before it reaches the quote.
    size_t end = m->place;
    while (end < m->line_length && kind_at(m, end) != TOKEN_HOLE_CLOSE &&
           kind_at(m, end) != TOKEN_UNCLOSED_HOLE && kind_at(m, end) != TOKEN_BACKSLASH_IN_HOLE)
        end++;
    if (kind_at(m, end) == TOKEN_HOLE_CLOSE && m->found.kind == TOKEN_LBRACE)
        return refuse(m, DIAG_UNCLOSED_HOLE, m->line[m->bracket], "this hole is not closed",
                      "close it with `}`");
    return end < m->line_length && report_malformed_token(m->p, m->line[end]);
}

static bool explain_reserved_word(const Mistake *m)
{
    if (!token_is_word(m->found.kind) || token_is_name(m->found.kind))
        return false;
    const char *word = token_text(m->p, m->found);
    const struct LeftOutWord *advice = table_find(LEFT_OUT_WORDS, word);
    bool names_something = expects(m, TOKEN_NAME) && !expects_expression(m) && m->place > 0;
    if (advice && !names_something)
        return left_out(m, m->found, advice->subject, advice->fix);
    if (names_something ? m->found.kind == TOKEN_IN || expects_type(m)
                        : m->found.kind != TOKEN_RESERVED)
        return false;
    return parser_report(m->p, DIAG_UNEXPECTED_TOKEN, m->found.span,
                         expects(m, TOKEN_NAME) ? "choose another name" : NULL,
                         "`%s` is a reserved word", word);
}

static bool explain_collection(const Mistake *m)
{
    if (m->found.kind != TOKEN_LBRACE || m->place == 0 ||
        !(expects_expression(m) || expects_type(m)))
        return false;
    if (m->line[0].kind == TOKEN_GPU && m->previous.kind == TOKEN_ASSIGN)
        return refuse(m, DIAG_NOT_GPU_RESIDENT, m->found, "a map or a set cannot be on the device",
                      "use an array, as in `[1, 2, 3]`");
    return left_out(m, m->found, "maps and sets", "an array is written `[1, 2, 3]`");
}

// A comma in parentheses that call nothing, or parentheses where a name or a type is declared.
static bool is_tuple(const Mistake *m)
{
    TokenKind before = m->previous.kind;
    if (m->found.kind == TOKEN_COMMA)
        return open_bracket(m) == TOKEN_LPAREN && !expects_expression(m) &&
               !expects(m, TOKEN_NAME) && !expects(m, TOKEN_COMMA);
    return m->found.kind == TOKEN_LPAREN && m->place > 0 &&
           (expects_type(m) || before == TOKEN_LET || before == TOKEN_VAR ||
            before == TOKEN_RPAREN || (token_is_name(before) && expects(m, TOKEN_NEWLINE)));
}

static bool explain_left_out_syntax(const Mistake *m)
{
    TokenKind found = m->found.kind;
    bool is_field = expects(m, TOKEN_DEDENT) && !expects_expression(m);
    if (is_tuple(m))
        return left_out(m, m->found, "tuples", "use a `struct`, a vector or `out` parameters");
    if (spells(m, m->found, "?") && tokens_touch(m->previous, m->found))
        return left_out(m, m->found, "optionals", NULL);
    if (found == TOKEN_FN && expects_type(m))
        return left_out(m, m->found, "function types, except for parameters",
                        "pass the function to the code that calls it");
    if (found == TOKEN_FN && is_field)
        return left_out(m, m->found, "classes and methods",
                        "write a function that takes the struct");
    if (found == TOKEN_FN && expects_expression(m) && kind_at(m, m->place + 1) == TOKEN_LPAREN)
        return left_out(m, m->found, "lambdas other than as arguments or values of `let`",
                        "declare a function at the top level");
    if (found == TOKEN_TYPE_OPEN && m->line[0].kind == TOKEN_STRUCT)
        return left_out(m, m->found, "generic structs", NULL);
    return explain_collection(m);
}

// A header whose block seems to be missing may be right, and the line below it wrong.
static bool explain_block(const Mistake *m)
{
    bool lacks_block = expects(m, TOKEN_INDENT) && at_line_end(m);
    Token culprit = lacks_block ? layout_following(&m->p->layout) : m->found;
    if (culprit.kind == TOKEN_LBRACE || (culprit.kind == TOKEN_RBRACE && m->place == 0))
        return refuse(m, DIAG_UNEXPECTED_TOKEN, culprit, "blocks are not written with braces",
                      "remove the braces and indent the block");
    if (m->found.kind == TOKEN_ELSE && expects(m, TOKEN_BLOCK_ELSE))
        return unexpected(m, "this `else` has no block", "write `else:` before the statement");
    if (m->found.kind == TOKEN_BLOCK_ELSE && m->place == 0)
        return unexpected(m, "this `else` follows no `if`", "line it up with its `if`");
    return culprit.kind == TOKEN_STRAY && report_malformed_token(m->p, culprit);
}

static bool follows_doubled_sign(const Mistake *m)
{
    TokenKind sign = m->previous.kind;
    return (sign == TOKEN_PLUS || sign == TOKEN_MINUS) && kind_at(m, m->place - 2) == sign &&
           tokens_touch(m->line[m->place - 2], m->previous);
}

static bool explain_habit(const Mistake *m)
{
    TokenKind found = m->found.kind;
    TokenKind first = m->line[0].kind;
    bool in_header = expects(m, TOKEN_INDENT);
    bool declares = first == TOKEN_LET || first == TOKEN_VAR || first == TOKEN_CONST ||
                    first == TOKEN_SHARED || first == TOKEN_GPU;
    if (found == TOKEN_INDENT && (first == TOKEN_FN || first == TOKEN_GPU) &&
        kind_at(m, m->place - 2) == TOKEN_COLON && kind_at(m, m->place - 3) == TOKEN_RPAREN)
        return refuse(m, DIAG_UNEXPECTED_TOKEN, m->line[m->place - 2],
                      "the result type follows the parameters with no colon",
                      "write `fn f(x int) int`") &&
               parser_edit(m->p, m->line[m->place - 2].span, "");
    if (first == TOKEN_FOR && found == TOKEN_LPAREN && m->place == 1)
        return unexpected(m, "`for` takes a variable and a range", "write `for i in 0..n`");
    if (found == TOKEN_SEMICOLON && open_bracket(m) == TOKEN_LBRACKET)
        return unexpected(m, "`[T; N]` is a type, not a value",
                          "`Array<T, N>()` makes an array of zeros");
    if (found == TOKEN_COLON && open_bracket(m) == TOKEN_LBRACKET)
        return unexpected(m, "an index cannot be a slice",
                          "copy in a loop; a gpu array has `a.slice(start..end)`");
    if (found == TOKEN_FOR && open_bracket(m) == TOKEN_LBRACKET)
        return unexpected(m, "there are no comprehensions",
                          "make an `Array<T, N>()` and fill it in a `forall`");
    if (follows_doubled_sign(m))
        return refuse(m, DIAG_UNEXPECTED_TOKEN, m->line[m->place - 2], "there is no `++` or `--`",
                      "write `x += 1` or `x -= 1`") &&
               (!at_line_end(m) ||
                parser_edit(m->p, span_join(m->line[m->place - 2].span, m->previous.span),
                            m->previous.kind == TOKEN_PLUS ? " += 1" : " -= 1"));
    if (found == TOKEN_SEMICOLON)
        return unexpected(m, "`;` does not end a statement",
                          "remove it, and give each statement a line of its own") &&
               (m->place + 1 < m->line_length || parser_edit(m->p, m->found.span, ""));
    if (found == TOKEN_COLON && token_is_name(m->previous.kind) &&
        (expects_type(m) || m->place == 1 || (declares && m->place <= 3)))
        return unexpected(m, "a type follows its name with no colon",
                          "write `x int`, not `x: int`") &&
               (m->place == 1 || parser_edit(m->p, m->found.span, ""));
    if (found == TOKEN_ASSIGN && (in_header || expects(m, TOKEN_RPAREN)) && !expects(m, TOKEN_NAME))
        return unexpected(m, "an assignment is not a value",
                          "compare with `==`; name an argument as `name: value`");
    return false;
}

static bool is_operator(TokenKind kind)
{
    return (kind >= TOKEN_PLUS && kind <= TOKEN_SHR_ASSIGN) || kind == TOKEN_AND ||
           kind == TOKEN_OR;
}

static DiagCode code_for_gap(const Mistake *m)
{
    Token next = m->found.kind == TOKEN_NEWLINE ? layout_following(&m->p->layout) : m->line[0];
    return next.kind == TOKEN_END ? DIAG_UNEXPECTED_END : DIAG_UNEXPECTED_TOKEN;
}

static bool explain_line_break(const Mistake *m)
{
    static const char CONTINUE[] = "to continue a line, put the expression in parentheses";
    if (!at_line_end(m))
        return false;
    if (token_opens_bracket(open_bracket(m)))
        return parser_report(m->p, code_for_gap(m), m->line[m->bracket].span, NULL,
                             "this `%s` is never closed", token_text(m->p, m->line[m->bracket]));
    if (is_operator(m->previous.kind))
        return parser_report(m->p, code_for_gap(m), m->previous.span, CONTINUE,
                             "the line ends after `%s`", token_text(m->p, m->previous));
    if (m->found.kind != TOKEN_INDENT || expects(m, TOKEN_NAME) ||
        !(expects(m, TOKEN_NEWLINE) || expects(m, TOKEN_BLOCK_ELSE)))
        return false;
    Token next = layout_following(&m->p->layout);
    return refuse(m, DIAG_UNEXPECTED_TOKEN, next, "this line is indented, but no block begins here",
                  is_operator(next.kind) ? CONTINUE : "line it up with the line above");
}

static bool explain_declaration(const Mistake *m)
{
    TokenKind found = m->found.kind;
    bool after_parameter = expects_type(m) && expects(m, TOKEN_OUT);
    if (after_parameter && (found == TOKEN_COMMA || found == TOKEN_RPAREN || found == TOKEN_ASSIGN))
        return parser_report(m->p, DIAG_PARAMETER_WITHOUT_TYPE, m->previous.span,
                             "write the type after the name, as in `x f32`",
                             "the parameter `%s` has no type", token_text(m->p, m->previous));
    bool is_declaration = found == TOKEN_FN || found == TOKEN_STRUCT || found == TOKEN_PUBLIC ||
                          found == TOKEN_PRIVATE;
    if (is_declaration && m->p->layout.levels.count > 1 &&
        (m->place == 0 || m->previous.kind == TOKEN_GPU))
        return unexpected(m, "a function or a struct cannot be declared inside a block",
                          "move it to the top level");
    return false;
}

// ---- The general case --------------------------------------------------------------------------

static const char *describe_expected(const Mistake *m)
{
    if (expects_expression(m) && open_bracket(m) == TOKEN_TYPE_OPEN)
        return "a type or a size";
    if (expects_expression(m))
        return expects(m, TOKEN_LET) ? "a statement" : "an expression";
    if (expects(m, TOKEN_FORALL))
        return "`forall` or `gpu fn` after `@independent`";
    if (expects_type(m))
        return "a type";
    if (expects(m, TOKEN_NAME))
        return "a name";
    if (expects(m, TOKEN_INDENT))
        return "an indented block";
    // An `if` statement on one line may go on with `else`, but need not.
    if (expects(m, TOKEN_NEWLINE) || (expects(m, TOKEN_BLOCK_ELSE) && m->line[0].kind == TOKEN_IF))
        return "the end of the line";

    Text text = {0};
    for (size_t i = 0; i < m->expected_count; i++) {
        const char *alias = m->expected[i].alias;
        const char *quote = strchr(alias, ' ') ? "" : "`";
        const char *separator = i == 0 ? "" : i + 1 < m->expected_count ? ", " : " or ";
        text_printf(m->p->arena, &text, "%s%s%s%s", separator, quote, alias, quote);
    }
    return text_string(&text);
}

static const char *describe_found(const Mistake *m)
{
    if (kind_at(m, m->place) == TOKEN_END)
        return "the end of the file";
    if (m->found.kind == TOKEN_DEDENT)
        return "the end of the block";
    if (at_line_end(m))
        return "the end of the line";
    return arena_printf(m->p->arena, "`%s`", token_text(m->p, m->found));
}

static bool explain_expectation(const Mistake *m)
{
    bool in_type = expects_type(m) || open_bracket(m) == TOKEN_TYPE_OPEN ||
                   (open_bracket(m) == TOKEN_LBRACKET &&
                    (expects(m, TOKEN_SEMICOLON) || m->previous.kind == TOKEN_SEMICOLON));
    return parser_report(m->p, in_type ? DIAG_MALFORMED_TYPE : code_for_gap(m), m->found.span, NULL,
                         "expected %s, found %s", describe_expected(m), describe_found(m));
}

static bool explain_malformed_token(const Mistake *m)
{
    return report_malformed_token(m->p, m->found);
}

void recover_from_mistake(Parser *p, const Expectation *expected, size_t count)
{
    static bool (*const EXPLAINERS[])(const Mistake *) = {
        explain_unclosed_string, explain_gpu_modifier,
        explain_import,          explain_hole,
        explain_foreign_phrase,  explain_left_out_syntax,
        explain_malformed_token, explain_foreign_word,
        explain_reserved_word,   explain_block,
        explain_habit,           explain_misspelt_keyword,
        explain_line_break,      explain_declaration,
        explain_expectation,
    };
    Layout *layout = &p->layout;
    size_t place = layout->given > 0 ? layout->given - 1 : 0;
    Mistake mistake = {
        .p = p,
        .expected = expected,
        .expected_count = count,
        .line = layout->line,
        .line_length = layout->line_length,
        .place = place,
        .found = layout->latest,
        .previous = place > 0 ? layout->line[place - 1] : (Token){.kind = TOKEN_NEWLINE},
        .bracket = find_open_bracket(layout->line, place),
    };
    bool explained = p->latest_error >= mistake.line[0].span.start;
    size_t loose_errors = p->loose_errors.count;
    for (size_t i = 0; !explained; i++)
        explained = EXPLAINERS[i](&mistake);
    p->loose_errors.count = loose_errors;
    p->abandoned = (Abandoned){
        .bad_dedent = mistake.found.kind == TOKEN_BAD_DEDENT ? mistake.found.span.start : 0,
        .is_misaligned =
            mistake.found.kind == TOKEN_INDENT || mistake.line[0].kind == TOKEN_BLOCK_ELSE,
        .starts_with_name = mistake.line[0].kind == TOKEN_NAME,
        .lacks_block = expects(&mistake, TOKEN_INDENT) && at_line_end(&mistake),
    };
    layout_abandon_statement(layout);
    p->abandoned.end = layout->line[0].span.start;
    layout_insert(layout, TOKEN_RESUME);
}
