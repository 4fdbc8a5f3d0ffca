// Compiles a test's program, with every step verified and dumped. Criterion runs each test in a
// process of its own, so the state here starts afresh.
#ifndef TESTS_COMPILE_FIXTURE_H
#define TESTS_COMPILE_FIXTURE_H

#include <criterion/criterion.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>

#include "diag/render.h"
#include "driver/compile.h"
#include "target/emit.h"

enum {
    SPIRV_HEADER_WORDS = 5
};

static Compilation compilation;
static struct {
    FILE *file;
    char *text;
    size_t length;
} dump;

static inline void start_compiling(void)
{
    compilation_init(&compilation, NULL);
    dump.file = open_memstream(&dump.text, &dump.length);
}

static inline void finish_compiling(void)
{
    compilation_destroy(&compilation);
    fclose(dump.file);
    free(dump.text);
}

#define CompilingSuite(name) TestSuite(name, .init = start_compiling, .fini = finish_compiling)

static inline IrModule *module_of(const char *text)
{
    const SourceFile *source = sources_add(&compilation.sources, "test.mi", text, strlen(text));
    CompileOptions options = {.prepare = true,
                              .fuse = true,
                              .has_host_code = true,
                              .verify_ir = true,
                              .ir_dump = dump.file};
    compilation.module = NULL;
    cr_assert(compile(&compilation, source, &options), "%s",
              diag_render_text(&compilation.diags, false));
    return compilation.module;
}

// The program's first kernel.
static inline EmittedKernel emit_first(const char *text, EmitOptions options)
{
    const IrModule *module = module_of(text);
    EmittedKernel kernel =
        emit_kernel(module, &compilation.sources, module->kernels.items[0], &options);
    cr_assert_null(kernel.error, "%s", kernel.error);
    return kernel;
}

// How often `needle` stands in the IR as the latest step of that name left it.
static inline size_t count_after(const char *step, const char *needle)
{
    fflush(dump.file);
    const char *heading = arena_printf(&compilation.arena, "// after %s\n", step), *start = NULL;
    for (const char *at = dump.text; (at = strstr(at, heading)); at++)
        start = at + strlen(heading);
    cr_assert_not_null(start, "no step `%s`", step);
    const char *end = strstr(start, "\n// ");
    size_t count = 0;
    for (const char *at = start; (at = strstr(at, needle)) && (!end || at < end); at++)
        count++;
    return count;
}

static inline uint32_t count_opcodes(const gpuc_kernel_desc *desc, SpvOp op)
{
    uint32_t count = 0;
    for (size_t at = SPIRV_HEADER_WORDS; at < desc->code_words;
         at += desc->code[at] >> SpvWordCountShift)
        count += (desc->code[at] & SpvOpCodeMask) == op;
    return count;
}

static inline uint32_t count_fmas(const gpuc_kernel_desc *desc)
{
    uint32_t count = 0;
    for (size_t at = SPIRV_HEADER_WORDS; at < desc->code_words;
         at += desc->code[at] >> SpvWordCountShift)
        count +=
            (desc->code[at] & SpvOpCodeMask) == SpvOpExtInst && desc->code[at + 4] == GLSLstd450Fma;
    return count;
}

#endif
