// Takes any bytes as a program, through the proofs to the back ends. A program is either refused
// with an error, or gives valid IR after every pass and valid modules.
#include <stdlib.h>
#include <string.h>

#include "diag/render.h"
#include "driver/compile.h"
#include "target.h"

static void expect_no_bug(const char *bug)
{
    if (bug) {
        fprintf(stderr, "%s\n", bug);
        abort();
    }
}

static void render(Diagnostics *diags)
{
    diag_render_text(diags, true);
    json_decref(diag_render_json(diags, json_array()));
}

static void write_as(Compilation *compilation, const char *name, const char *tuning)
{
    const Format *format = FORMATS;
    while (strcmp(format->name, name) != 0)
        format++;
    EmitOptions options = {.profile = gpuc_portable_profile(), .tuning = tuning, .name = "input"};
    options.profile.loop_cap = format->runs_on_vulkan ? GPUC_KNOWN_LOOP_CAP : 0;
    EmittedFiles emitted = format->write(compilation->module, &compilation->diags, &options);
    if (compilation->diags.error_count == 0)
        expect_no_bug(emitted.error);
}

// Exported C holds SPIR-V too, so the two cover both classes of device.
static void use_every_back_end(Compilation *compilation)
{
    report_module(compilation->module, &compilation->sources,
                  &(EmitOptions){.profile = gpuc_portable_profile()}, false);
    write_as(compilation, "spirv", "cpu");
    write_as(compilation, "c", NULL);
    write_as(compilation, "web", NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Compilation compilation;
    compilation_init(&compilation, NULL);
    // Nothing lies below a device, so a `use` line reads no file.
    const SourceFile *source = sources_add(&compilation.sources, "/dev/null/input.mi",
                                           arena_copy(&compilation.arena, data, size), size);
    const CompileOptions options = {.prepare = true, .fuse = true, .verify_ir = true};
    bool accepted = compile(&compilation, source, &options);
    expect_no_bug(compilation.bug);
    if (accepted != (compilation.diags.error_count == 0))
        expect_no_bug("the verdict and the diagnostics disagree");
    if (accepted)
        use_every_back_end(&compilation);
    render(&compilation.diags);
    compilation_destroy(&compilation);
    return 0;
}
