// A browser loads no module from a `file:` address. So that index.html opens from anywhere, it
// holds its own copy of the two modules, joined by dropping the lines that import.
#include "target/js/page.h"

#include <inttypes.h>
#include <string.h>

#include "base/embedded.h"
#include "base/json.h"
#include "target/js/writer.h"
#include "target/wgsl/wgsl.h"

// Each comes after those that it imports.
static const char *const RUNTIME_MODULES[] = {
    "errors",    "numbers", "text",       "arrays", "buffers", "originals", "gpu",      "pace",
    "kernel",    "launch",  "reductions", "traces", "canvas",  "pointer",   "keyboard", "frames",
    "images",    "png",     "numerals",   "sheet",  "layout",  "columns",   "tables",   "raw",
    "arguments", "runtime", "files",      "fields", "page",
};

static const char IMPORT[] = "import ";

// An import takes one line.
static void append_without_imports(Arena *arena, Text *text, const char *module)
{
    while (*module) {
        size_t length = strcspn(module, "\n");
        length += module[length] == '\n';
        if (strncmp(module, IMPORT, strlen(IMPORT)) != 0)
            text_append(arena, text, module, length);
        module += length;
    }
}

static const char *runtime_module(Arena *arena)
{
    Text text = {0};
    text_printf(arena, &text, "// The runtime of gpuc " GPUC_VERSION " for WebGPU.\n");
    for (size_t k = 0; k < COUNT_OF(RUNTIME_MODULES); k++) {
        const char *path = arena_printf(arena, "runtime/web/%s.js", RUNTIME_MODULES[k]);
        text_printf(arena, &text, "\n// ==== %s ====\n\n", RUNTIME_MODULES[k]);
        append_without_imports(arena, &text, embedded_text(path));
    }
    return text_string(&text);
}

// The modules take the place of the page's first import.
static const char *page(Arena *arena, const char *runtime, const char *program)
{
    const char *html = embedded_text("runtime/web/index.html");
    const char *imports = strstr(html, "\nimport ") + 1;
    Text text = {0};
    text_append(arena, &text, html, (size_t)(imports - html));
    text_printf(arena, &text, "%s\n", runtime);
    append_without_imports(arena, &text, program);
    append_without_imports(arena, &text, imports);
    return text_string(&text);
}

// ---- program.js --------------------------------------------------------------------------------

// In JSON, `<` can only be inside a string.
static void write_member(Listing *l, const char *key, json_t *value)
{
    const char *dump = json_text(l->arena, json_incref(value), JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    Text text = {0};
    for (const char *c = dump; *c; c++)
        text_append(l->arena, &text, *c == '<' ? "\\u003c" : c, *c == '<' ? strlen("\\u003c") : 1);
    listing_line(l, "%s: %s,", key, text_string(&text));
}

// The kernel's entry in the manifest, with its code in the place of a file.
static void write_kernel(Listing *l, json_t *kernel, const char *wgsl)
{
    json_object_del(kernel, "file");
    listing_open(l, "%s", "");
    const char *key;
    json_t *value;
    json_object_foreach (kernel, key, value)
        write_member(l, key, value);
    Text code = {0};
    js_append_escaped(l->arena, &code, wgsl, strlen(wgsl), '`', true);
    listing_line(l, "code: `\n%s`,", text_string(&code));
    listing_close(l, ",");
}

static void write_kernels(Listing *l, const IrModule *module, const WgslKernels *kernels)
{
    // A published page should not tell where its source was kept.
    for (size_t k = 0; k < module->kernels.count; k++) {
        gpuc_kernel_desc *desc = &kernels->emitted[k].desc;
        gpuc_site *sites = arena_array(l->arena, gpuc_site, desc->site_count);
        for (uint32_t s = 0; s < desc->site_count; s++) {
            sites[s] = desc->sites[s];
            sites[s].file = js_file_name(sites[s].file);
        }
        desc->sites = sites;
    }
    json_t *manifest = emit_manifest_json(module, kernels->emitted, &WGSL_FORM, &kernels->options);
    Cleanup cleanup;
    json_defer(l->arena->guard, &cleanup, manifest);
    listing_line(l, "const kernels = [");
    l->depth++;
    for (size_t k = 0; k < module->kernels.count; k++)
        write_kernel(l, json_array_get(json_object_get(manifest, "kernels"), k),
                     kernels->texts.items[k]);
    l->depth--;
    listing_line(l, "];");
    guard_release(l->arena->guard, &cleanup);
}

static bool calls(const char *code, const char *call)
{
    for (const char *at = code; (at = strstr(at, call)); at++) {
        if (strchr(" ([{!~-", at[-1]))
            return true;
    }
    return false;
}

static const char *import_line(Arena *arena, const char *code)
{
    Text names = {0};
    for (const char *name = JS_HELPERS; *name; name += strspn(name, " ")) {
        int length = (int)strcspn(name, " ");
        bool is_built_in = memchr(name, '.', (size_t)length);
        if (!is_built_in && calls(code, arena_printf(arena, "%.*s(", length, name)))
            text_printf(arena, &names, "%.*s, ", length, name);
        name += length;
    }
    return arena_printf(arena, "import { %sexecute } from \"./gpuc.js\";", text_string(&names));
}

// Whether a frame loop reads the parameter again for each frame.
static bool is_read_each_frame(const IrModule *module, uint32_t position)
{
    IR_FOR_EACH_IN_HOST_CODE (inst, module) {
        if (inst->op != IR_ARGUMENT || inst->argument != position)
            continue;
        for (const IrInst *owner = inst->parent->owner; owner; owner = owner->parent->owner) {
            if (owner->op == IR_LOOP)
                return true;
        }
    }
    return false;
}

static void write_range(Listing *l, const IrModule *module, uint32_t position)
{
    gpuc_range range = module->signature.ranges[position];
    ScalarType type = (ScalarType)module->signature.arguments[position].element.fields[0].type;
    const char *ends[3];
    for (size_t k = 0; k < COUNT_OF(ends); k++) {
        Scalar value = (Scalar[]){range.lowest, range.highest, range.start}[k];
        ends[k] = scalar_is_float(type)    ? phrase_decimal(l->arena, type, value.f)
                  : scalar_is_signed(type) ? arena_printf(l->arena, "%" PRId64, value.i)
                                           : arena_printf(l->arena, "%" PRIu64, value.u);
    }
    listing_line(l,
                 "  range: { text: %s, lowest: \"%s\", highest: \"%s\", start: \"%s\", live: %s },",
                 js_quote(l->arena, range.text), ends[0], ends[1], ends[2],
                 phrase_bool(is_read_each_frame(module, position)));
}

static void write_parameter(Listing *l, const IrModule *module, uint32_t position)
{
    const gpuc_argument_desc *desc = &module->signature.arguments[position];
    const char *field_names = module->signature.field_names[position];
    Arena *arena = l->arena;
    Text fields = {0}, sizes = {0}, names = {0};
    for (uint32_t k = 0; desc->kind != GPUC_ARGUMENT_TEXT && k < desc->element.field_count; k++)
        text_add_item(arena, &fields, "\"%s\"",
                      scalar_name((ScalarType)desc->element.fields[k].type));
    for (uint32_t axis = 0; axis < desc->axes; axis++) {
        int64_t size = desc->sizes[axis];
        text_add_item(arena, &sizes, "%s",
                      size == GPUC_ANY_SIZE ? "null" : arena_printf(arena, "%" PRId64, size));
        text_add_item(arena, &names, "%s", js_quote(arena, desc->size_names[axis]));
    }
    listing_line(l, "{ name: %s, kind: \"%s\", type: %s, default: %s,", js_quote(arena, desc->name),
                 PHRASE_ARGUMENT_KINDS[desc->kind], js_quote(arena, desc->type_text),
                 js_quote(arena, desc->default_text));
    if (module->signature.ranges[position].text)
        write_range(l, module, position);
    if (field_names && !js_is_complex(field_names))
        listing_line(l, "  field_names: %s,", js_quote(arena, field_names));
    listing_line(l, "  fields: [%s], sizes: [%s], size_names: [%s]%s },", text_string(&fields),
                 text_string(&sizes), text_string(&names),
                 js_is_complex(field_names) ? ", complex: true" : "");
}

static void write_exports(Listing *l, const IrModule *module, const char *name)
{
    bool has_frames = false;
    for (size_t k = 0; k < module->host_funcs.count && !has_frames; k++)
        has_frames = ir_contains(module->host_funcs.items[k]->body, IR_FRAME_NEXT);
    listing_open(l, "export const program =");
    listing_line(l, "name: %s,", js_quote(l->arena, name));
    listing_line(l, "comment: %s,", js_quote(l->arena, module->signature.comment));
    listing_line(l, "parameters: [");
    l->depth++;
    for (uint32_t k = 0; k < module->signature.argument_count; k++)
        write_parameter(l, module, k);
    l->depth--;
    listing_line(l, "],");
    listing_line(l, "hasFrames: %s,", phrase_bool(has_frames));
    listing_line(l, "host,");
    listing_line(l, "kernels,");
    listing_close(l, ";");
    listing_blank(l);
    listing_line(l, "export const run = (options) => execute(program, options);");
}

static const char *program_module(IrModule *module, Diagnostics *diags, const WgslKernels *kernels)
{
    Arena *arena = module->arena;
    const char *name = kernels->options.name ? kernels->options.name : "program";
    Listing host = js_write_host(module, diags), *l = &host;
    const char *imports = import_line(arena, text_string(&l->text));
    listing_blank(l);
    write_kernels(l, module, kernels);
    listing_blank(l);
    write_exports(l, module, name);
    return arena_printf(arena, "// %s, generated by gpuc " GPUC_VERSION ".\n%s\n\n%s",
                        names_plain(arena, name), imports, text_string(&l->text));
}

EmittedFiles web_files(IrModule *module, Diagnostics *diags, const EmitOptions *options)
{
    Arena *arena = module->arena;
    WgslKernels kernels = wgsl_kernels(module, diags, options);
    EmittedFiles out = {.error = kernels.error};
    if (!kernels.emitted)
        return out;
    const char *program = program_module(module, diags, &kernels);
    const char *runtime = runtime_module(arena);
    emit_text_file(arena, &out, "program.js", program);
    emit_text_file(arena, &out, "gpuc.js", runtime);
    emit_text_file(arena, &out, "index.html", page(arena, runtime, program));
    return out;
}
