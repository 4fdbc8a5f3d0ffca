// Takes any bytes as a program, through the proofs to SPIR-V. A program is either refused with an
// error, or gives valid IR after every pass and valid modules.
#include <stdlib.h>

#include "analysis/report.h"
#include "cli/compile.h"
#include "diag/render.h"
#include "emit/emit.h"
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
    json_t *list = json_array();
    diag_render_json(diags, list);
    json_decref(list);
}

static void emit(Compilation *compilation)
{
    report_module(compilation->module, &compilation->sources);
    const EmitOptions options = {.profile = gpuc_portable_profile()};
    expect_no_bug(emit_files(compilation->module, &compilation->sources, &options).error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Compilation compilation;
    compilation_init(&compilation, NULL);
    // Nothing lies below a device, so a `use` line reads no file.
    const SourceFile *source = sources_add(&compilation.sources, "/dev/null/input.mi",
                                           arena_copy(&compilation.arena, data, size), size);
    const CompileOptions options = {.prepare = true, .verify_ir = true};
    bool accepted = compile(&compilation, source, &options);
    expect_no_bug(compilation.bug);
    if (accepted != (compilation.diags.error_count == 0))
        expect_no_bug("the verdict and the diagnostics disagree");
    render(&compilation.diags);
    if (accepted)
        emit(&compilation);
    compilation_destroy(&compilation);
    return 0;
}
