// Compiling from memory, diagnostics, running the entry, and emitting.
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

Test(compile, takes_definitions_and_modules_from_memory_that_does_not_last)
{
    SessionFixture f;
    fixture_open(&f, REFERENCE);
    char text[] = "use shapes.square\n"
                  "const SIDE = 1.0\n"
                  "fn main(times int)\n"
                  "    println(f\"{square(SIDE) * (times as float)}\")\n"
                  "    eprintln(\"done\")\n";
    char value[] = "1.0 + 0.5";
    gpuc_compile_desc desc = program_of(text);
    desc.definitions = &(gpuc_definition){"SIDE", value};
    desc.definition_count = 1;
    cr_assert_eq(gpuc_session_compile(f.session, &desc), GPUC_OK);
    memset(text, '?', sizeof text);
    memset(value, '?', sizeof value);

    for (const char *const *word = (const char *[]){"times=2", "times=4", NULL}; *word; word++)
        cr_expect_eq(gpuc_session_run(f.session, &(gpuc_run_desc){word, .word_count = 1}), GPUC_OK);
    cr_expect_str_eq(f.printed[0], "4.5\n9.0\n");
    cr_expect_str_eq(f.printed[1], "done\ndone\n");

    cr_expect_eq(gpuc_session_run(f.session, NULL), GPUC_BAD_REQUEST);
    cr_expect(strstr(gpuc_session_error(f.session), "times"));
    fixture_close(&f);
}

Test(compile, gives_diagnostics_as_data_and_as_text)
{
    SessionFixture f;
    fixture_open(&f, NO_DEVICE);
    cr_assert_eq(fixture_compile(&f, "let width = 3\nlet s = \"é\" + f\"{widht}\"\n"),
                 GPUC_REJECTED);
    const gpuc_diagnostic *d = only_diagnostic(&f);
    cr_expect_eq(d->severity, GPUC_SEVERITY_ERROR);
    cr_expect_str_eq(d->remark.path, "memory/main.mi");
    cr_expect(d->remark.line == 2 && d->remark.column == 18);
    cr_expect(d->remark.end_line == 2 && d->remark.end_column == 23);
    cr_expect(strstr(d->remark.message, "widht") && strstr(d->fix, "width"));
    cr_expect_null(gpuc_session_error(f.session));

    const char *text;
    cr_assert_eq(gpuc_session_render(f.session, false, &text), GPUC_OK);
    cr_expect_eq(strstr(text, "memory/main.mi:2:18: error["), text);
    cr_expect(strstr(text, d->code) && strstr(text, "^~~~~\n"));
    fixture_close(&f);
}

Test(compile, gives_both_places_of_a_race)
{
    SessionFixture f;
    fixture_open(&f, NO_DEVICE);
    cr_assert_eq(fixture_compile(&f, "gpu var a = Array<i32, 9>()\n"
                                     "forall i in 0..8\n"
                                     "    a[i] = 1\n"
                                     "    a[i + 1] = 2\n"),
                 GPUC_REJECTED);
    const gpuc_diagnostic *d = only_diagnostic(&f);
    cr_assert_eq(d->note_count, 1);
    cr_expect_eq(d->remark.line * d->notes->line, 3 * 4);
    fixture_close(&f);
}

Test(compile, accepts_a_program_with_a_warning)
{
    SessionFixture f;
    fixture_load(&f, NO_DEVICE,
                 "gpu var a = Array<i32, 4>()\n"
                 "forall i in 0..5: a[i] = i\n");
    cr_expect_eq(only_diagnostic(&f)->severity, GPUC_SEVERITY_WARNING);
    fixture_close(&f);
}

Test(compile, looks_for_modules_in_its_folders)
{
    SessionFixture f;
    fixture_open(&f, NO_DEVICE);
    gpuc_compile_desc desc = program_of("use square\nlet area = square(2.0)\n");
    desc.module_folders = (const char *[]){"elsewhere", "memory/shapes"};
    desc.module_folder_count = 2;
    cr_expect_eq(gpuc_session_compile(f.session, &desc), GPUC_OK);

    desc.module_folder_count = 1;
    cr_expect_eq(gpuc_session_compile(f.session, &desc), GPUC_REJECTED);
    cr_expect(strstr(only_diagnostic(&f)->remark.message, "memory/square.mi, elsewhere/square.mi"));
    fixture_close(&f);
}

Test(compile, names_a_missing_module_or_constant_or_file)
{
    SessionFixture f;
    fixture_open(&f, NO_DEVICE);
    cr_expect_eq(fixture_compile(&f, "use shapes.circle\n"), GPUC_REJECTED);
    cr_expect(strstr(only_diagnostic(&f)->remark.message, "memory/shapes/circle.mi"));

    gpuc_compile_desc desc = program_of("const SIZE = 1\n");
    desc.definitions = &(gpuc_definition){"SIZ", "2"};
    desc.definition_count = 1;
    cr_expect_eq(gpuc_session_compile(f.session, &desc), GPUC_BAD_REQUEST);
    cr_expect(strstr(gpuc_session_error(f.session), "`SIZE`"));

    desc = (gpuc_compile_desc){.path = "no/such/file.mi"};
    cr_expect_eq(gpuc_session_compile(f.session, &desc), GPUC_BAD_REQUEST);
    cr_expect(strstr(gpuc_session_error(f.session), desc.path));
    fixture_close(&f);
}

static void expect_misuse(SessionFixture *f, gpuc_status status, const char *cause)
{
    cr_expect_eq(status, GPUC_INVALID_ARGUMENT, "%s", cause);
    cr_expect(strstr(gpuc_session_error(f->session), cause), "%s", cause);
}

Test(compile, refuses_a_use_that_the_program_was_not_compiled_for)
{
    SessionFixture f;
    const gpuc_file *files;
    size_t count;
    fixture_open(&f, NO_DEVICE);
    expect_misuse(&f, gpuc_session_run(f.session, NULL), "no program");
    gpuc_compile_desc desc = program_of("println(\"x\")\n");
    cr_assert_eq(gpuc_session_compile(f.session, &desc), GPUC_OK);
    expect_misuse(&f, gpuc_session_run(f.session, NULL), "no device");
    expect_misuse(&f, gpuc_session_emit(f.session, NULL, &files, &count), "format");
    desc.check_only = true;
    cr_assert_eq(gpuc_session_compile(f.session, &desc), GPUC_OK);
    expect_misuse(&f, gpuc_session_run(f.session, NULL), "no program");
    desc.format = "cuda";
    expect_misuse(&f, gpuc_session_compile(f.session, &desc), "cuda");
    fixture_close(&f);
}

Test(run, ends_an_endless_program_whose_output_is_refused)
{
    SessionFixture f;
    fixture_load(&f, REFERENCE, "forever\n    println(\"y\")\n");
    f.refuses_output = true;
    cr_expect_eq(gpuc_session_run(f.session, NULL), GPUC_BAD_REQUEST);
    cr_expect_str_eq(f.printed[0], "y\n");
    fixture_close(&f);
}

typedef struct {
    gpuc_session *session;
    gpuc_status status;
} Intruder;

static bool compile_meanwhile(void *context, bool to_stderr, const char *bytes, size_t length)
{
    Intruder *intruder = context;
    gpuc_compile_desc desc = {"other.mi", bytes, .length = length};
    intruder->status = gpuc_session_compile(intruder->session, &desc);
    return !to_stderr;
}

Test(run, refuses_a_callback_that_uses_the_session)
{
    gpuc_device *device;
    cr_assert_eq(gpuc_reference_device_create(NULL, &device), GPUC_OK);
    Intruder intruder = {0};
    gpuc_session_desc desc = {device, compile_meanwhile, .context = &intruder};
    cr_assert_eq(gpuc_session_create(&desc, &intruder.session), GPUC_OK);
    gpuc_compile_desc program = program_of("println(\"// a\")\nprintln(\"// b\")\n");
    cr_assert_eq(gpuc_session_compile(intruder.session, &program), GPUC_OK);
    cr_expect_eq(gpuc_session_run(intruder.session, NULL), GPUC_OK);
    cr_expect_eq(intruder.status, GPUC_INVALID_ARGUMENT);
    gpuc_session_destroy(intruder.session);
    gpuc_device_destroy(device);
}

Test(emit, gives_files_in_memory)
{
    SessionFixture f;
    fixture_open(&f, NO_DEVICE);
    gpuc_compile_desc desc = program_of("gpu fn fill(a out Array<i32, N>)\n"
                                        "    a[kernel.global_idx.x] = 7\n");
    desc.format = "spirv";
    const gpuc_file *files;
    size_t count;
    cr_assert_eq(gpuc_session_compile(f.session, &desc), GPUC_OK);
    cr_assert_eq(gpuc_session_emit(f.session, NULL, &files, &count), GPUC_OK);
    cr_assert_eq(count, 2);
    cr_expect_str_eq(files[0].name, "fill.spv");
    cr_expect_arr_eq(files[0].bytes, &(uint32_t){0x07230203}, sizeof(uint32_t));
    cr_expect_str_eq(files[1].name, "manifest.json");

    desc.format = "c";
    cr_assert_eq(gpuc_session_compile(f.session, &desc), GPUC_OK);
    cr_assert_eq(gpuc_session_emit(f.session, NULL, &files, &count), GPUC_OK);
    cr_assert_eq(count, 2);
    char *header = strndup(files[0].bytes, files[0].size);
    cr_expect(strstr(header, "_fill(struct"));
    free(header);
    fixture_close(&f);
}
