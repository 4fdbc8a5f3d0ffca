// A function that the checker knows by its name.
#ifndef CHECK_BUILTIN_H
#define CHECK_BUILTIN_H

#include "check/checker.h"

typedef struct BuiltinFunction BuiltinFunction;

struct BuiltinFunction {
    const char *name;
    Expr *(*check)(Checker *c, const AstExpr *call, const BuiltinFunction *entry);
    size_t least; // arguments
    size_t most;
    bool host_only;
    Builtin kind;
    int detail;
};

// frame.c
Expr *check_stray_frames(Checker *c, const AstExpr *call, const BuiltinFunction *entry);
Expr *check_show(Checker *c, const AstExpr *call, const BuiltinFunction *entry);

// primitives.c: null unless it is one of those that only stdlib/ may call.
const BuiltinFunction *primitive_named(const char *name);

#endif
