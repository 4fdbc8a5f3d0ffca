// The checker: resolves names, types and residency, and instantiates each function for every way
// in which it is called. It loads the modules that a file uses.
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

#include "base/scalar.h"
#include "diag/diag.h"
#include "syntax/ast.h"

typedef struct Program Program;
typedef struct NameIndex NameIndex;

// Replaces the value of a top-level `const` of the main file.
typedef struct {
    const char *name;
    const AstExpr *value;
} ConstOverride;

// The main file's `@test` functions are always checked. This says what then becomes of them.
typedef enum {
    TESTS_DROPPED,
    TESTS_KEPT,     // so that they are proved too
    TESTS_EXPORTED, // in the place of a library's functions
} TestHandling;

// A generic function of the main file, with a type for each of its type parameters.
typedef struct {
    const char *name; // null for none
    AstExprs types;
} WantedInstance;

typedef struct {
    const ConstOverride *overrides;
    size_t override_count;
    TestHandling tests;
    bool for_binding;        // any program has exports, and so have their parameters' defaults
    WantedInstance instance; // it is then the only export
    Spans raced_uploads;     // from an earlier attempt; see IrModule
    NameIndex *names;        // to fill in, even if there are errors; may be null
} CheckOptions;

// Null if there was an error.
const Program *check_program(Arena *arena, Diagnostics *diags, const AstFile *file,
                             const CheckOptions *options);

// The same for a module of stdlib/.
const Program *check_library_program(Arena *arena, Diagnostics *diags, const char *path);

// A program whose entry is a generic function of stdlib/, as device code, with `type` for its type
// parameter. Null if the module has no such function, or if there was an error.
const Program *check_library_function(Arena *arena, Diagnostics *diags, const char *path,
                                      const char *name, ScalarType type, bool is_native);

#endif
