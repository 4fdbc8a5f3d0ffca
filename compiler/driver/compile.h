// Takes a source file through the stages of the compiler.
#ifndef DRIVER_COMPILE_H
#define DRIVER_COMPILE_H

#include <stdio.h>

#include "check/check.h"
#include "diag/diag.h"
#include "driver/gpuc_session.h"
#include "syntax/ast.h"
#include "target/emit.h"

typedef struct {
    const gpuc_definition *items;
    size_t count;
} Definitions;

typedef struct {
    Definitions definitions;
    TestHandling tests;
    bool for_binding;
    gpuc_instance instance;
    bool prepare;       // go on from the proofs to what the back ends take
    bool fuse;          // and then fuse loops
    bool strict_math;   // no product is fused into a sum
    bool has_host_code; // it will be run or written out, and not just its kernels
    bool defers_totals; // its host is libgpuc, on a device that may run ahead of it
    // Which form of the array methods to keep: all, for the device to choose between, or one.
    bool asks_device;
    MethodForm method_form;
    bool verify_ir;   // after each pass
    NameIndex *names; // to fill in; may be null
    bool only_names;  // stop after the checker
    FILE *ir_dump;    // receives the IR after each pass; may be null
} CompileOptions;

typedef struct {
    Arena arena;
    Sources sources;
    Diagnostics diags;
    const AstFile *file; // null until it has been parsed
    IrModule *module;    // null unless the program was accepted
    bool bad_definition; // the value of one is no expression
    const char *bug;     // what the IR verifier found, if anything
} Compilation;

// A compilation points into itself, so it must not be moved.
void compilation_init(Compilation *compilation, Guard *guard);
void compilation_destroy(Compilation *compilation);

// `source` is one of compilation->sources. True if the program was accepted. It is called in a run
// of the guard, which fails if memory runs out.
bool compile(Compilation *compilation, const SourceFile *source, const CompileOptions *options);

// The top-level constants of the files that share some definitions.
typedef struct {
    VEC(const char *) names;
    bool incomplete; // a file could not be read or parsed
} ConstantNames;

void constant_names_add(Arena *arena, ConstantNames *constants, const AstFile *file);
// Gives null, or a complaint about a definition that replaces none of them.
const char *constant_names_check(Arena *arena, const ConstantNames *constants,
                                 Definitions definitions);

// Ends a message with a guess at the word that was meant, if there is one.
const char *suggest_word(Arena *arena, const char *word, const char *const *known, size_t count);

// ---- pipeline.c --------------------------------------------------------------------------------

// Takes a module from lowering as far as `gpuc check` goes. No option reaches these passes, so none
// can change what they accept.
void pipeline_prove(IrModule *module, Diagnostics *diags);

// Takes an accepted module on to what the back ends need: each kernel is a function.
void pipeline_prepare(IrModule *module, const CompileOptions *options);

// ---- report.c: the text of `gpuc check --report` -----------------------------------------------

// For each `forall` and `gpu fn` of a module that has been through pipeline_prepare: where it runs,
// its grid, its buffers, the checks that are left and its schedule under `options`. Whole lines, in
// the module's arena.
const char *report_module(const IrModule *module, const Sources *sources,
                          const EmitOptions *options, bool for_webgpu);

// The same for those that begin within `span`. Empty if there are none.
const char *report_within(const IrModule *module, const Sources *sources,
                          const EmitOptions *options, Span span);

// What report_module ends with: the canvases and the pairs.
const char *report_frames(const IrModule *module, const Sources *sources);

// ---- emit.c: what `gpuc emit --to` can write ---------------------------------------------------

typedef struct {
    const char *name;
    // Whatever in the program the format cannot express is an error in `diags`, and then no file
    // is written.
    EmittedFiles (*write)(IrModule *module, Diagnostics *diags, const EmitOptions *options);
    // The driver may then be one that cuts long loops short, which the kernels must detect.
    bool runs_on_vulkan;
    bool has_host_code; // so the program's loops may be fused
} Format;

// The first is the default. Ends with a null name.
extern const Format FORMATS[];

// Null if there is none.
const Format *format_named(const char *name);

#endif
