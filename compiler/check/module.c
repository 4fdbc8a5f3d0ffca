// Loads modules and finds top-level names.
#include <string.h>

#include "base/embedded.h"
#include "base/text.h"
#include "check/calls.h"
#include "check/lookup.h"
#include "syntax/parse.h"

// ---- Declaring ---------------------------------------------------------------------------------

static Symbol *declare(Checker *c, Module *module, SymbolKind kind, AstName name)
{
    Symbol *symbol = arena_new(c->arena, Symbol);
    *symbol = (Symbol){.kind = kind, .name = name, .module = module};
    void **slot = map_slot_string(c->arena, &module->by_name, name.text);
    Symbol *earlier = *slot;
    if (earlier && module->is_library && kind == SYMBOL_FUNCTION) {
        while (earlier->next_form)
            earlier = earlier->next_form;
        earlier->next_form = symbol;
    } else if (earlier) {
        bool constants = kind == SYMBOL_CONST && earlier->kind == SYMBOL_CONST;
        report(c, constants ? DIAG_FORBIDDEN_SHADOWING : DIAG_DUPLICATE_DEFINITION, name.span,
               "`%s` is defined twice", name.text);
        report_note(c, earlier->name.span, "the other definition");
    } else {
        *slot = symbol;
        vec_push(c->arena, &module->symbols, symbol);
    }
    return symbol;
}

static void declare_all(Checker *c, Module *module)
{
    const AstFile *file = module->file;
    for (size_t i = 0; i < file->statements.count; i++) {
        const AstStmt *stmt = file->statements.items[i];
        if (ast_is_const(stmt))
            declare(c, module, SYMBOL_CONST, stmt->binding.name)->binding = &stmt->binding;
        else if (module != c->main && !file->has_errors)
            report(c, DIAG_STATEMENT_BESIDE_MAIN, stmt->span,
                   "a module holds only functions, structs and constants");
    }
    for (size_t i = 0; i < file->structs.count; i++) {
        const AstStruct *structure = &file->structs.items[i];
        declare(c, module, SYMBOL_STRUCT, structure->name)->structure = structure;
    }
    for (size_t i = 0; i < file->functions.count; i++) {
        const AstFunction *function = file->functions.items[i];
        // Nothing calls a test, so it may have the name of the function that it is about.
        if (!function->is_test)
            declare(c, module, SYMBOL_FUNCTION, function->name)->function = function;
    }
}

// ---- Loading -----------------------------------------------------------------------------------

// Miri's modules whose contents are built in here, or left out: using one changes nothing.
static bool is_built_in_module(Checker *c, const char *path)
{
    const char *name = strchr(path, '/');
    return name && text_has_word("accelerator collections gpu io memory ops prelude result string "
                                 "stream text testing time",
                                 arena_copy(c->arena, name + 1, strcspn(name + 1, "/")));
}

static const char *path_of_use(Checker *c, const AstUse *use)
{
    size_t first = use->path.count > 1 && strcmp(use->path.items[0].text, "local") == 0 ? 1 : 0;
    Text path = {0};
    for (size_t i = first; i < use->path.count; i++)
        text_printf(c->arena, &path, "%s%s", i > first ? "/" : "", use->path.items[i].text);
    return text_string(&path);
}

static const char SHARING_MODULES[] = "system/math prelude/complex prelude/matrix fourier/axes "
                                      "fourier/butterflies fourier/passes fourier/roots";

Module *module_library(Checker *c, const char *path)
{
    const char *file_path = arena_printf(c->arena, "stdlib/%s.mi", path);
    const char *shown_path = arena_printf(c->arena, "<%s>", file_path);
    Module *module = map_get_string(&c->by_path, shown_path);
    const char *text = embedded_text(file_path);
    if (module || !text)
        return module;

    const SourceFile *source = sources_add(c->diags->sources, shown_path, text, strlen(text));
    module = module_create(c, parse_file(c->arena, c->diags, source), true);
    module->shares_instances = text_has_word(SHARING_MODULES, path);
    module->is_for_host = strcmp(path, "system/fft") == 0;
    if (strcmp(path, "system/math") == 0)
        math_declare(c, module);
    return module;
}

static Module *load(Checker *c, const Module *importer, const AstUse *use)
{
    const char *path = path_of_use(c, use);
    if (!importer->is_library && strcmp(use->path.items[0].text, "system") != 0) {
        Module *module = import_user_module(c, importer, use, path);
        c->has_missing_module |= !module;
        return module;
    }
    Module *module = module_library(c, path);
    if (!module && !is_built_in_module(c, path)) {
        report(c, DIAG_NO_SUCH_MODULE, use->span, "there is no such module in `system`");
        report_fix(c, "it has `math`, `random`, `linalg` and `fft`; the rest is built in");
        c->has_missing_module = true;
    }
    return module;
}

static void import(Checker *c, Module *module, const AstUse *use)
{
    Module *imported = load(c, module, use);
    if (!imported)
        return;
    vec_push(c->arena, &module->imports, (Import){use, imported});
    if (use->alias.text)
        declare(c, module, SYMBOL_MODULE, use->alias)->module = imported;
    for (size_t i = 0; i < use->only.count; i++) {
        AstName name = use->only.items[i];
        if (!module_own_symbol(imported, name.text) && !unparsed_may_export(imported, name.text))
            report(c, DIAG_UNKNOWN_NAME, name.span, "the module has no `%s`", name.text);
    }
}

Module *module_create(Checker *c, const AstFile *file, bool is_library)
{
    Module *module = arena_new(c->arena, Module);
    module->file = file;
    module->is_library = is_library;
    if (!c->main)
        c->main = module;

    // Listed before its imports are loaded, so modules may use each other.
    *map_slot_string(c->arena, &c->by_path, import_identity(c, file->source)) = module;
    vec_push(c->arena, &c->modules, module);
    declare_all(c, module);
    unparsed_declare(c, module);
    for (size_t i = 0; i < file->uses.count; i++)
        import(c, module, &file->uses.items[i]);
    return module;
}

// ---- Looking up --------------------------------------------------------------------------------

Symbol *module_own_symbol(const Module *module, const char *name)
{
    return map_get_string(&module->by_name, name);
}

Symbol *module_exported(const Module *module, const char *name)
{
    Symbol *symbol = module_own_symbol(module, name);
    bool hidden = symbol && (symbol->kind == SYMBOL_MODULE ||
                             (symbol->kind == SYMBOL_FUNCTION && symbol->function->is_private));
    return hidden ? NULL : symbol;
}

static bool brings_in(const AstUse *use, const char *name)
{
    for (size_t i = 0; i < use->only.count; i++) {
        if (strcmp(use->only.items[i].text, name) == 0)
            return true;
    }
    return use->only.count == 0;
}

// How strongly an import claims a name: the user's modules beat the library, and a plain `use`
// beats one with an alias.
static int claim(const Import *import)
{
    return 1 + 2 * !import->use->alias.text + !import->module->is_library;
}

Symbol *module_lookup(Checker *c, Module *module, AstName name)
{
    Symbol *best = module_own_symbol(module, name.text);
    if (best)
        return best;
    const Symbol *rival = NULL;
    int best_claim = 0;
    for (size_t i = 0; i < module->imports.count; i++) {
        const Import *import = &module->imports.items[i];
        Symbol *symbol = module_exported(import->module, name.text);
        if (!symbol || symbol == best || !brings_in(import->use, name.text) ||
            claim(import) < best_claim)
            continue;
        rival = claim(import) == best_claim ? best : NULL;
        best = symbol;
        best_claim = claim(import);
    }
    if (rival && best) {
        report(c, DIAG_DUPLICATE_DEFINITION, name.span, "two modules define `%s`", name.text);
        report_note(c, rival->name.span, "one definition");
        report_note(c, best->name.span, "the other");
        report_fix(c, "write the module's name before it, as in `module.%s`", name.text);
    }
    return best;
}

Module *module_named(const Checker *c, const AstExpr *node)
{
    if (node->kind != AST_NAME || scope_find(c, node->name.text))
        return NULL;
    const Module *module = c->body->module;
    const Symbol *own = module_own_symbol(module, node->name.text);
    if (own)
        return own->kind == SYMBOL_MODULE ? own->module : NULL;
    for (size_t i = 0; i < module->imports.count; i++) {
        const Import *import = &module->imports.items[i];
        if (strcmp(vec_last(&import->use->path).text, node->name.text) == 0)
            return import->module;
    }
    return NULL;
}

Symbol *symbol_of(Checker *c, const AstExpr *node)
{
    if (node->kind == AST_NAME)
        return scope_find(c, node->name.text) ? NULL
                                              : module_lookup(c, c->body->module, node->name);
    const Module *module = node->kind == AST_MEMBER ? module_named(c, ast_operand(node, 0)) : NULL;
    return module ? module_exported(module, node->name.text) : NULL;
}
