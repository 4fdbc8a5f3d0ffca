// Finds what is to be written, and puts the two files together.
#include "target/c/c.h"

#include <string.h>

#include "check/tree.h"
#include "target/c/writer.h"

// ---- What the roots reach ----------------------------------------------------------------------

// A function is listed after those that it calls, unless it is recursive.
static void reach(CWriter *w, bool *is_open, const IrFunc *func)
{
    w->recursive |= is_open[func->id];
    if (w->func_names[func->id])
        return;
    w->func_names[func->id] = names_claim(&w->globals, c_printf(w, "fn_%s", func->name));
    is_open[func->id] = true;
    IR_FOR_EACH (inst, func->body) {
        if (inst->op == IR_CALL)
            reach(w, is_open, inst->callee);
        if (inst->op == IR_LAUNCH)
            c_reach_twin(w, inst);
        if (inst->op != IR_LAUNCH || w->kernel_names[inst->kernel->id])
            continue;
        w->kernel_names[inst->kernel->id] =
            names_claim(&w->globals, c_printf(w, "kernel_%s", inst->kernel->name));
        vec_push(w->module->arena, &w->kernels, inst->kernel);
    }
    is_open[func->id] = false;
    vec_push(w->module->arena, &w->funcs, func);
}

// The names of the API are claimed first, so that nothing private can take them.
static void reach_roots(CWriter *w)
{
    static const char *const FIXED[] = {"main", "create", "destroy"};
    const IrModule *module = w->module;
    for (size_t k = 0; k < COUNT_OF(FIXED); k++)
        names_claim(&w->globals, c_printf(w, "%s_%s", w->prefix, FIXED[k]));
    for (size_t k = 0; k < module->exports.count; k++) {
        const char *name = module->exports.items[k].source->name.text;
        w->export_names[k] = names_claim(&w->globals, c_printf(w, "%s_%s", w->prefix, name));
    }

    bool *is_open = arena_array(module->arena, bool, module->func_count);
    if (!module->is_library)
        reach(w, is_open, module->entry);
    for (size_t k = 0; k < module->exports.count; k++) {
        const IrExport *export = &module->exports.items[k];
        if (c_export_obstacle(module->arena, export))
            continue;
        if (export->measure)
            reach(w, is_open, export->measure);
        reach(w, is_open, export->func);
    }
}

// ---- The files ---------------------------------------------------------------------------------

// A folder that is searched for headers must not hide one of the system's.
static bool is_bad_file_name(const char *name)
{
    return strncmp(name, "gpuc", strlen("gpuc")) == 0 ||
           text_has_word("alloca assert complex ctype endian errno features fenv float inttypes "
                         "limits locale math memory pthread sched setjmp signal stdarg stdbool "
                         "stddef stdint stdio stdlib string strings threads time unistd wchar",
                         name);
}

static void write_banner(const CWriter *w, Listing *l)
{
    listing_line(l, "// Written by gpuc " GPUC_VERSION " from %s.",
                 c_comment(l->arena, w->diags->sources->files.items[0]->path));
}

static void write_program_api(CWriter *w)
{
    Listing *l = &w->listing, *header = &w->header;
    const char *entry = w->func_names[w->module->entry->id];
    const char *no_main = c_printf(w, "%s_NO_MAIN", c_capitals(l->arena, w->prefix));
    listing_line(
        header, "// Runs the program, and gives its exit status. %s.c also has a `main` that calls",
        w->file);
    listing_line(header, "// this, unless %s is defined.", no_main);
    listing_line(header, "int %s_main(int argc, char **argv);", w->prefix);
    listing_blank(header);

    if (w->recursive) {
        const char *script = entry;
        entry = names_claim(&w->globals, "fn_start");
        listing_line(l, "\nstatic void %s(gpuc_host *host)\n{\n    %s(host, 1);\n}", entry, script);
    }
    listing_line(l, "\nint %s_main(int argc, char **argv)\n{", w->prefix);
    listing_line(l, "    return gpuc_host_main(&PROGRAM, %s, argc, argv);\n}", entry);
    listing_line(l, "\n#ifndef %s\nint main(int argc, char **argv)\n{", no_main);
    listing_line(l, "    return %s_main(argc, argv);\n}\n#endif", w->prefix);
}

static void write_header(CWriter *w)
{
    Listing *header = &w->header;
    const char *guard = c_printf(w, "GPUC_EXPORT_%s_H", w->prefix);
    write_banner(w, header);
    listing_line(header, "#ifndef %s\n#define %s\n", guard, guard);
    if (w->module->is_library)
        listing_line(header, "#include <gpuc.h>\n");
    listing_line(header, "#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
    if (w->module->is_library)
        c_write_library(w);
    else
        write_program_api(w);
    listing_line(header, "#ifdef __cplusplus\n}\n#endif\n\n#endif");
}

// What the functions need to have been declared, which is known only once they are written.
static Text preamble(const CWriter *w)
{
    Listing top = {.arena = w->listing.arena};
    write_banner(w, &top);
    listing_line(&top, "#include \"%s.h\"\n\n#include <gpuc_arith.h>\n#include <gpuc_host.h>\n",
                 w->file);
    listing_line(&top, "GPUC_GENERATED_CODE\n");
    listing_line(&top, "static const gpuc_program PROGRAM;");
    listing_line(&top, "static const gpuc_place PLACES[%zu];", w->places.count);
    listing_line(&top, "#define AT(place) (&PLACES[place])");
    if (w->kernels.count > 0) {
        listing_blank(&top);
        listing_open(&top, "enum");
        for (size_t k = 0; k < w->kernels.count; k++)
            listing_line(&top, "%s,", w->kernel_names[w->kernels.items[k]->id]);
        for (size_t k = 0; k < w->twinned.count; k++)
            listing_line(&top, "%s,", w->twin_names[w->twinned.items[k]->id]);
        if (w->evaluator_name)
            listing_line(&top, "%s,", w->evaluator_name);
        listing_close(&top, ";");
    }
    if (w->elements.count > 0)
        text_printf(top.arena, &top.text, "\n%s", text_string(&w->elements));
    return top.text;
}

// Whether a buffer could be larger than a descriptor allows, even with every field widened.
static bool may_need_addresses(const gpuc_kernel_desc *desc, const gpuc_contract *contract,
                               uint64_t most_bytes)
{
    for (uint32_t k = 0; k < desc->buffer_count; k++) {
        const gpuc_formula *length = &contract->lengths[k];
        uint64_t stride = (uint64_t)desc->buffers[k].element.stride * sizeof(uint32_t);
        if (!length->known || length->factor_count > 0 ||
            (uint64_t)length->scale > most_bytes / stride)
            return true;
    }
    return false;
}

static void emit_twins(CWriter *w, CKernels *kernels)
{
    IrModule *module = w->module;
    for (size_t k = 0; k < w->twinned.count; k++) {
        const IrKernel *kernel = w->twinned.items[k];
        size_t plain = 0;
        while (w->kernels.items[plain] != kernel)
            plain++;
        EmitOptions options = *w->options;
        options.is_twin = true;
        options.schedule = &kernels->items[plain].emitted.schedule;
        CKernel twin = {.emitted = emit_kernel(module, w->diags->sources, kernel, &options)};
        vec_push(module->arena, kernels, twin);
    }
    if (w->evaluator_name)
        vec_push(module->arena, kernels, (CKernel){.emitted = emit_evaluator(module, w->options)});
}

// No driver confines a stray access through an address, so such a version keeps its checks.
static CKernels emit_reached(CWriter *w, const EmitOptions *options)
{
    IrModule *module = w->module;
    const gpuc_contract *contracts = contracts_find(module);
    EmitOptions addressing = *options;
    addressing.by_address = true;
    addressing.unchecked = false;
    CKernels kernels = {0};
    for (size_t k = 0; k < w->kernels.count; k++)
        vec_push(module->arena, &kernels,
                 (CKernel){.emitted = emit_kernel(module, w->diags->sources, w->kernels.items[k],
                                                  options)});
    emit_twins(w, &kernels);
    for (size_t k = 0; k < w->kernels.count; k++) {
        const IrKernel *kernel = w->kernels.items[k];
        if (!may_need_addresses(&kernels.items[k].emitted.desc, &contracts[kernel->id],
                                options->profile.max_buffer_bytes))
            continue;
        kernels.items[k].addressed = kernels.count;
        vec_push(module->arena, &kernels,
                 (CKernel){.emitted = emit_kernel(module, w->diags->sources, kernel, &addressing)});
    }
    return kernels;
}

static EmittedFile file_of(const CWriter *w, const char *extension, const Text *text)
{
    Text wrapped = c_wrap_lines(w->listing.arena, text);
    return (EmittedFile){c_printf(w, "%s.%s", w->file, extension), wrapped.items, wrapped.count};
}

EmittedFiles export_c(IrModule *module, Diagnostics *diags, const EmitOptions *options)
{
    Arena *arena = module->arena;
    CWriter *w = &(CWriter){
        .listing = listing_create(module, &C_DIALECT),
        .header = {.arena = arena},
        .module = module,
        .diags = diags,
        .options = options,
        .twin_names = arena_array(arena, const char *, module->kernels.count),
        .file = names_claim(&(Names){arena, .is_reserved = is_bad_file_name}, options->name),
        .prefix = names_claim(&(Names){arena, .is_reserved = c_is_reserved}, options->name),
        .globals = {arena, .is_reserved = c_is_reserved},
        .export_names = arena_array(arena, const char *, module->exports.count),
        .func_names = arena_array(arena, const char *, module->func_count),
        .kernel_names = arena_array(arena, const char *, module->kernels.count),
    };
    EmittedFiles out = {0};
    c_add_first_places(w);
    reach_roots(w);
    c_write_functions(w);
    write_header(w);

    CKernels kernels = emit_reached(w, options);
    for (size_t k = 0; k < kernels.count && !out.error; k++)
        out.error = kernels.items[k].emitted.error;
    if (out.error)
        return out;
    c_write_data(w, kernels, options->name);
    Text source = preamble(w);
    text_append(arena, &source, w->listing.text.items, w->listing.text.count);
    vec_push(arena, &out.files, file_of(w, "h", &w->header.text));
    vec_push(arena, &out.files, file_of(w, "c", &source));
    return out;
}
