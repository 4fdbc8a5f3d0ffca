#include "syntax/lexer.h"
#include "syntax/literal.h"
#include "syntax_fixture.h"

// `pieces` is the text of each token, with `|` between them.
static void expect_pieces(const char *source, const char *pieces)
{
    SourceFixture f;
    fixture_open(&f, source);
    Lexer lexer = lexer_start(f.source, f.source->base);
    Text found = {0};
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
        text_printf(&f.arena, &found, "%s%s", found.count ? "|" : "",
                    sources_excerpt(&f.sources, token.span));
    cr_expect_str_eq(text_string(&found), pieces);
    fixture_close(&f);
}

static Token first_token(SourceFixture *f, const char *source)
{
    fixture_open(f, source);
    Lexer lexer = lexer_start(f->source, f->source->base);
    return lexer_next(&lexer);
}

static void expect_kind(const char *source, TokenKind kind)
{
    SourceFixture f;
    Token token = first_token(&f, source);
    cr_expect_eq(token.kind, kind, "%s", source);
    cr_expect_eq(token.span.end - token.span.start, strlen(source), "%s", source);
    fixture_close(&f);
}

static void expect_integer(const char *source, int64_t value)
{
    SourceFixture f;
    Token token = first_token(&f, source);
    cr_expect_eq(token.kind, TOKEN_INTEGER, "%s", source);
    cr_expect_eq(literal_integer(f.source, token.span), value, "%s", source);
    fixture_close(&f);
}

static void expect_float(const char *source, double value)
{
    SourceFixture f;
    Token token = first_token(&f, source);
    cr_expect_eq(token.kind, TOKEN_FLOAT, "%s", source);
    cr_expect_eq(literal_float(&f.arena, f.source, token.span), value, "%s", source);
    fixture_close(&f);
}

Test(lexer, reads_integers_in_four_radixes)
{
    expect_integer("1_000", 1000);
    expect_integer("017", 17);
    expect_integer("0o17", 15);
    expect_integer("0b1_01", 5);
    expect_integer("0xfF", 255);
    expect_integer("9223372036854775807", INT64_MAX);
    expect_integer("0xFFFFFFFFFFFFFFFE", -2);
}

Test(lexer, reads_floats)
{
    expect_float(".5", 0.5);
    expect_float("5.", 5.0);
    expect_float("1_0.2_5", 10.25);
    expect_float("1e3", 1000.0);
    expect_float("2.5E-1", 0.25);
}

Test(lexer, tells_the_sizes_of_oversized_integers_apart)
{
    expect_kind("9223372036854775808", TOKEN_LOWEST_MAGNITUDE);
    expect_kind("9223372036854775809", TOKEN_LARGE_INTEGER);
    expect_kind("18446744073709551616", TOKEN_LONG_INTEGER);
    expect_kind("0x10000000000000000", TOKEN_LONG_INTEGER);
}

Test(lexer, keeps_a_malformed_number_whole)
{
    expect_kind("0b12", TOKEN_BAD_BINARY);
    expect_kind("0o8", TOKEN_BAD_OCTAL);
    expect_kind("0x", TOKEN_BAD_HEX);
    expect_kind("1_", TOKEN_BAD_DECIMAL);
    expect_kind("_1", TOKEN_BAD_DECIMAL);
    expect_kind("1.5f", TOKEN_BAD_DECIMAL);
    expect_kind("1.2.3", TOKEN_BAD_DECIMAL);
    expect_kind("_1a", TOKEN_NAME);
}

Test(lexer, leaves_the_dot_of_a_range_or_a_member)
{
    expect_pieces("0..4 1..=n 3.abs 2.5..3", "0|..|4|1|..=|n|3|.|abs|2.5|..|3");
}

Test(lexer, skips_comments_that_nest)
{
    expect_pieces("#!/bin/gpuc\na /* b /* c */ d */ e // f\ng", "a|e|g");
    expect_kind("/* /* */", TOKEN_UNCLOSED_COMMENT);
}

Test(lexer, reads_the_holes_of_an_f_string_as_code)
{
    expect_pieces("f\"a\\{{x + 1:8.3}b\"", "f\"|a\\{|{|x|+|1|:8.3|}|b|\"");
    expect_pieces("f\"{f'{y}'}{g('}')}\"", "f\"|{|f'|{|y|}|'|}|{|g|(|'}'|)|}|\"");
}

Test(lexer, goes_on_after_an_f_string_with_a_bad_hole)
{
    expect_pieces("f\"{a\" + b", "f\"|{|a|\"|+|b");
    expect_pieces("f\"{a // }\" + b", "f\"|{|a|\"|+|b");
}

Test(lexer, resolves_escapes_and_line_ends_in_a_string)
{
    static const char MEANT[] = "\t\0\"{\\q\n!";
    SourceFixture f;
    Span span = first_token(&f, "\"\\t\\0\\\"\\{\\q\r\n!\"").span;
    Text value = literal_string(&f.arena, f.source, (Span){span.start + 1, span.end - 1});
    cr_expect_eq(value.count, sizeof MEANT - 1);
    cr_expect_arr_eq(value.items, MEANT, sizeof MEANT);
    fixture_close(&f);
}
