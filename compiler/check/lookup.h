// What names stand for: modules, their constants and structs, and locals.
#ifndef CHECK_LOOKUP_H
#define CHECK_LOOKUP_H

#include "check/checker.h"

// ---- unknown.c: names that mean nothing --------------------------------------------------------

// These two add a fix to the latest diagnostic, if they have one.
Expr *report_nearest(Checker *c, AstName word, const Spellings *candidates);
Expr *report_thread_habit(Checker *c, AstName name, const Spellings *members);

Expr *report_unknown_name(Checker *c, AstName name);
Expr *report_unknown_type_name(Checker *c, AstName name);

// `kind` is "field" or "method".
Expr *report_unknown_member(Checker *c, const Type *type, AstName name, const char *kind);

// Also declares the name, so that its uses are no further mistakes.
void report_undeclared_target(Checker *c, AstName name);

// What to write in place of a member that arrays lack; null if nothing comes to mind.
const char *array_member_fix(Checker *c, const char *name);

// ---- module.c ----------------------------------------------------------------------------------

Module *module_create(Checker *c, const AstFile *file, bool is_library);
Module *module_library(Checker *c, const char *path);
Symbol *module_own_symbol(const Module *module, const char *name);
Symbol *module_exported(const Module *module, const char *name);

// The module that `node` names, unless a local hides it. Else null.
Module *module_named(const Checker *c, const AstExpr *node);

// Looks in the module and then in its imports. Null if there is none.
Symbol *module_lookup(Checker *c, Module *module, AstName name);

// What `name` or `module.name` stands for, unless a local hides it. Null if it is neither.
Symbol *symbol_of(Checker *c, const AstExpr *node);

// ---- names.c: see names.h ----------------------------------------------------------------------

void names_note_local(Checker *c, const Local *local);
void names_note_value(Checker *c, const AstExpr *node, const Expr *value);
void names_index(Checker *c, NameIndex *index);

// ---- imports.c ---------------------------------------------------------------------------------

// `path` is as in `a/b`. Null after a report.
Module *import_user_module(Checker *c, const Module *importer, const AstUse *use, const char *path);

// The file's key in Checker.by_path.
const char *import_identity(Checker *c, const SourceFile *source);

// ---- unparsed.c --------------------------------------------------------------------------------

void unparsed_declare(Checker *c, Module *module);
void check_unparsed(Checker *c, const AstUnparsed *unparsed);

// Whether a name that is unknown might not be, but for a syntax error: here, or in that module.
bool unparsed_may_declare(const Checker *c, AstName name);
bool unparsed_may_export(const Module *module, const char *name);

// Likewise for a mistake of this kind here.
bool unparsed_may_excuse(const Checker *c, DiagCode code);

// ---- global.c: constants and structs -----------------------------------------------------------

// Checks a constant or a struct, unless that has been done.
void global_check(Checker *c, Symbol *symbol);
Expr *const_use(Checker *c, Symbol *symbol, Span span);
const Type *struct_type(Checker *c, Symbol *symbol);

// Makes `body` current, with no locals and on the side that `context` says. Gives the one before.
Body *enter_module(Checker *c, Body *body, Module *module, Context context);

// Checks an expression that sees no locals, such as a default value.
Expr *check_in_module(Checker *c, Module *module, const AstExpr *node, const Type *hint);

// ---- scope.c -----------------------------------------------------------------------------------

typedef struct {
    size_t visible;
    size_t serial;
} ScopeMark;

ScopeMark scope_open(Checker *c);
void scope_close(Checker *c, ScopeMark mark);
Local *scope_find(const Checker *c, const char *name);

// A local that no name reaches yet.
Local *local_create(Checker *c, AstName name, LocalKind kind, const Type *type);
void local_reveal(Checker *c, Local *local);

// Reveals it under the rules on shadowing.
void local_admit(Checker *c, Local *local);
Local *local_declare(Checker *c, AstName name, LocalKind kind, const Type *type);

// Evaluates `value` once, here, and gives an expression for the result.
Expr *local_hold(Checker *c, Expr *value);

// Adds the edit that makes it a gpu binding to the latest report. The local may be null.
void report_edit_to_gpu(Checker *c, const Local *local);

Expr *local_use(Checker *c, Local *local, Span span);
// For asking an array's sizes, which device code may do of a host array too.
Expr *local_use_sizes(Checker *c, Local *local, Span span);
Expr *local_move(Checker *c, Local *local, Span span);

// Whether the place may be written, with a report of `code` if not. Records the write.
bool place_write(Checker *c, const Expr *place, DiagCode code);

// Records that the local's own leaves change, as opposed to its array's elements.
void local_assigned(Checker *c, const Local *local);

// ---- free_names.c ------------------------------------------------------------------------------

// A name that the code at hand uses and does not declare.
typedef struct {
    const AstExpr *name;
    const AstExpr *parent;    // null for a whole expression
    const AstStmt *statement; // the innermost
    const AstStmt *forall;    // the outermost whose body holds it; null if none
} FreeName;

typedef VEC(FreeName) FreeNames;

// The local that the name stands for, or null. Only one that holds a function can be called.
Local *free_name_local(const Checker *c, const FreeName *name);

FreeNames free_names_in_body(Arena *arena, const AstStmt *stmt);
FreeNames free_names_in_lambda(Arena *arena, const AstFunction *lambda);

#endif
