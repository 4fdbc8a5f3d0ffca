// Checks a file that has syntax errors. What did not parse may have declared anything that it
// mentions, so the use of such a name is no further mistake.
#include "check/lookup.h"

void unparsed_declare(Checker *c, Module *module)
{
    const AstFile *file = module->file;
    c->has_syntax_errors |= file->has_errors;
    for (size_t i = 0; i < file->unparsed_names.count; i++) {
        AstName name = file->unparsed_names.items[i];
        void **slot = map_slot_string(c->arena, &module->by_name, name.text);
        if (!*slot)
            *slot = arena_copy(c->arena, &(Symbol){SYMBOL_UNPARSED, name, .module = module},
                               sizeof(Symbol));
    }
}

// Even if an earlier variable has its name, the new one may have had another type.
void check_unparsed(Checker *c, const AstUnparsed *unparsed)
{
    c->body->has_unparsed = true;
    if (unparsed->variable.text)
        local_reveal(c, local_create(c, unparsed->variable, LOCAL_VAR, c->types.error));
}

// Null in the script, and in what stands outside all functions.
static const AstFunction *function_at(const AstFile *file, uint32_t offset)
{
    for (size_t i = 0; i < file->functions.count; i++) {
        Span span = file->functions.items[i]->span;
        if (offset >= span.start && offset < span.end)
            return file->functions.items[i];
    }
    return NULL;
}

bool unparsed_may_export(const Module *module, const char *name)
{
    return module->file->may_lack_any_name || map_get_string(&module->file->doubtful_names, name);
}

bool unparsed_may_declare(const Checker *c, AstName name)
{
    if (!c->has_syntax_errors)
        return false;
    const Module *module = c->body->module;
    const AstFile *file = module->file;
    bool may = unparsed_may_export(module, name.text);
    for (size_t i = 0; i < module->imports.count; i++)
        may |= unparsed_may_export(module->imports.items[i].module, name.text);
    const AstFunction *function = function_at(file, name.span.start);
    for (size_t i = 0; i < file->unparsed.count && !may; i++) {
        const AstUnparsed *unparsed = file->unparsed.items[i];
        bool is_in_scope = function_at(file, unparsed->span.start) == function ||
                           (unparsed->is_misplaced && !function);
        may = unparsed->span.start < name.span.start && is_in_scope &&
              map_get_string(&unparsed->words, name.text);
    }
    return may;
}

// Which side an array is on follows from the calls of a function, and from the loops of a region.
bool unparsed_may_excuse(const Checker *c, DiagCode code)
{
    bool is_about_sides = code == DIAG_RESIDENCY || code == DIAG_HOST_ARRAY_IN_LAUNCH;
    if (!c->has_syntax_errors || !c->body)
        return false;
    if (is_about_sides && (c->checks_uncalled || c->body->in_region))
        return true;
    // Without its `use`, `min` makes no reduction.
    return (is_about_sides || code == DIAG_BAD_PARALLEL || code == DIAG_IMPOSSIBLE_ON_DEVICE) &&
           c->body->module->file->may_lack_any_name;
}
