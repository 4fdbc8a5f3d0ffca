#include "syntax/layout.h"
#include "syntax_fixture.h"

static const char *shown(SourceFixture *f, Token token)
{
    switch ((int)token.kind) {
    case TOKEN_NEWLINE:
        return ";";
    case TOKEN_INDENT:
        return "{";
    case TOKEN_DEDENT:
        return "}";
    case TOKEN_TYPE_OPEN:
        return "(<";
    case TOKEN_TYPE_CLOSE:
        return ">)";
    default:
        return sources_excerpt(&f->sources, token.span);
    }
}

static void expect_layout(const char *source, const char *tokens)
{
    SourceFixture f;
    fixture_open(&f, source);
    Layout layout = layout_start(&f.arena, f.source);
    Text found = {0};
    for (Token token; (token = layout_next(&layout)).kind != TOKEN_END;) {
        cr_assert_neq(token.kind, TOKEN_BAD_DEDENT, "%s", source);
        text_printf(&f.arena, &found, "%s%s", found.count ? " " : "", shown(&f, token));
    }
    cr_expect_str_eq(text_string(&found), tokens);
    fixture_close(&f);
}

Test(layout, closes_every_block_that_it_opens)
{
    expect_layout("a\n  b\n     c\nd\n  e\n", "a { b { c ; } } d { e ; }");
    expect_layout("", "");
}

Test(layout, treats_untidy_source_as_clean)
{
    const char *clean = "a { b ; c ; }";
    expect_layout("a\r\n    b\r\n\r\n    c\r\n", clean);
    expect_layout("\xEF\xBB\xBF"
                  "a\n    b\n    c",
                  clean);
    expect_layout("a\n\tb\n    c\n", clean);
    expect_layout("a\n    b\n// note\n  \n      /* note */\n    c\n   ", clean);
    expect_layout("  a\n      b\n      c\n", clean);
}

Test(layout, runs_a_line_on_inside_brackets_and_before_a_member)
{
    expect_layout("f(a,\nb\n      )\nc", "f ( a , b ) ; c ;");
    expect_layout("a\n    .b\n.5", "a . b ; .5 ;");
}

Test(layout, ends_a_line_whose_bracket_is_never_closed)
{
    expect_layout("f(a,\n  b\ng()\n", "f ( a , b ; g ( ) ;");
}

Test(layout, finds_type_arguments)
{
    expect_layout("A<f32, N * 4>()", "A (< f32 , N * 4 >) ( ) ;");
    expect_layout("L<V<f32>>()", "L (< V (< f32 >) >) ( ) ;");
    expect_layout("A<u8, N >> 1>()", "A (< u8 , N >> 1 >) ( ) ;");
    expect_layout("var a L<int>= b", "var a L (< int >) = b ;");
    expect_layout("fn f<T>(a A<T>)", "fn f (< T >) ( a A (< T >) ) ;");
}

Test(layout, leaves_comparisons_alone)
{
    expect_layout("i<n", "i < n ;");
    expect_layout("f(i<n, j>=0)", "f ( i < n , j >= 0 ) ;");
    expect_layout("f(i<n, j>k)", "f ( i < n , j > k ) ;");
    expect_layout("i<n and j>(k)", "i < n and j > ( k ) ;");
    expect_layout("(i<n) == (j>(k))", "( i < n ) == ( j > ( k ) ) ;");
    expect_layout("i<n>>(1)", "i < n >> ( 1 ) ;");
    expect_layout("a >>= b > > c", "a >>= b > > c ;");
}
