#include "diag/explain.h"
#include "diag/render.h"
#include "gpuc.h"
#include "syntax_fixture.h"

static Span span_of(const SourceFixture *f, const char *piece)
{
    uint32_t start = f->source->base + (uint32_t)(strstr(f->source->text, piece) - f->source->text);
    return (Span){start, start + (uint32_t)strlen(piece)};
}

static Diagnostic *report(SourceFixture *f, DiagCode code, const char *piece)
{
    return diag_report(&f->diags, code, span_of(f, piece), "about %s", piece);
}

Test(render, shows_diagnostics_in_order_with_notes_and_fixes)
{
    SourceFixture f;
    fixture_open(&f, "one two\r\n\t\xC3\xA9 three\r\n");
    diag_report(&f.diags, DIAG_MACHINE_FAILURE, (Span){0}, "nowhere");
    Diagnostic *later = report(&f, DIAG_TYPE_MISMATCH, "three");
    diag_note(&f.diags, later, span_of(&f, "one"), "see this");
    diag_fix(&f.diags, later, "do that");
    report(&f, DIAG_DOUBLE_NEGATION, "two");
    cr_expect_str_eq(diag_render_text(&f.diags, false),
                     "test.mi:1:5: warning[GPUC_002]: about two\n"
                     "    1 | one two\n"
                     "      |     ^~~\n"
                     "test.mi:2:4: error[MER_TYP_002]: about three\n"
                     "    2 |     \xC3\xA9 three\n"
                     "      |       ^~~~~\n"
                     "test.mi:1:1: note: see this\n"
                     "    1 | one two\n"
                     "      | ^~~\n"
                     "  fix: do that\n"
                     "error[GPUC_016]: nowhere\n");
    fixture_close(&f);
}

Test(render, shows_a_window_of_a_long_line)
{
    char line[2001] = {0};
    memset(line, 'a', 2000);
    line[1000] = 'X';
    SourceFixture f;
    fixture_open(&f, line);
    diag_report(&f.diags, DIAG_UNKNOWN_NAME, span_of(&f, "X"), "here");
    const char *text = diag_render_text(&f.diags, false);
    const char *source = strchr(text, '\n');
    const char *caret = strchr(source + 1, '\n');
    cr_expect(strstr(text, ":1:1001:"));
    cr_expect_lt(caret - source, 200);
    cr_expect_eq(strchr(source, 'X') - source, strchr(caret, '^') - caret);
    fixture_close(&f);
}

Test(render, lets_no_source_steer_the_terminal)
{
    SourceFixture f;
    fixture_open(&f, "a \x1b[2J \xFF");
    report(&f, DIAG_STRAY_CHARACTER, "\x1b[2J");
    cr_expect_null(strpbrk(diag_render_text(&f.diags, false), "\x1b\xFF"));
    cr_expect(strstr(diag_render_text(&f.diags, true), "\x1b[0m"));
    fixture_close(&f);
}

Test(render, gives_json_for_any_bytes)
{
    SourceFixture f;
    fixture_open(&f, "\n a\xC0\x80");
    report(&f, DIAG_STRAY_CHARACTER, "a\xC0");
    json_t *list = json_array();
    diag_render_json(&f.diags, list);
    json_t *expected = json_loads(
        "[{\"code\": \"MER_LEX_001\", \"severity\": \"error\", \"file\": \"test.mi\", \"line\": 2,"
        "\"column\": 2, \"end_line\": 2, \"end_column\": 4, \"message\": \"about a\\uFFFD\","
        "\"fix\": null, \"notes\": []}]",
        0, NULL);
    cr_expect(json_equal(list, expected));
    json_decref(expected);
    json_decref(list);
    fixture_close(&f);
}

Test(render, places_offsets_in_the_right_file)
{
    SourceFixture f;
    fixture_open(&f, "ab\n");
    const SourceFile *second = sources_add(&f.sources, "second.mi", "cd", 2);
    Position end = sources_position(&f.sources, f.source->base + 3);
    Position start = sources_position(&f.sources, second->base);
    cr_expect(end.file == f.source && end.line == 2 && end.column == 1);
    cr_expect(start.file == second && start.line == 1 && start.column == 1);
    fixture_close(&f);
}

Test(explain, has_a_wrong_and_a_right_example_for_every_code)
{
    Arena arena = {0};
    for (DiagCode code = 0; code < DIAG_CODE_COUNT; code++) {
        const char *section = explain_code(&arena, code);
        const char *right = strstr(section, "```miri\n");
        cr_expect(right && strstr(section, "```") < right, "%s", diag_code_text(code));
        cr_expect_null(strstr(section, "\n## "));
    }
    arena_destroy(&arena);
}

Test(explain, finds_a_code_however_it_is_spelt)
{
    DiagCode code;
    cr_expect(explain_find_code("tar_005", &code) && code == DIAG_BAD_PARALLEL);
    cr_expect(explain_find_code("Mer_Rt_001", &code) && code == DIAG_DIVISION_BY_ZERO);
    cr_expect(explain_find_code("gpuc_001", &code) && code == DIAG_LEFT_OUT);
    cr_expect_not(explain_find_code("_001", &code));
}

Test(spelling, suggests_only_what_is_close)
{
    const char *const names[] = {"width", "height", "N", "x"};
    cr_expect_str_eq(gpuc_nearest_name("hieght", names, 4), "height");
    cr_expect_str_eq(gpuc_nearest_name("widt", names, 4), "width");
    cr_expect_str_eq(gpuc_nearest_name("n", names, 4), "N");
    cr_expect_null(gpuc_nearest_name("y", names, 4));
    cr_expect_null(gpuc_nearest_name("depth", names, 4));
}
