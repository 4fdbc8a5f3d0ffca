// What the parts of the JavaScript writer share. It takes host code, whose launches have been
// outlined. runtime/web/numbers.js says how values are held.
#ifndef TARGET_JS_WRITER_H
#define TARGET_JS_WRITER_H

#include <string.h>

#include "diag/diag.h"
#include "target/text/listing.h"

typedef struct {
    const char *name; // null until a call has reached it
    bool is_visiting; // while the calls in it are followed
    bool is_async;    // it may wait for the device, or recurse
} JsFunction;

typedef struct {
    Listing listing;
    Diagnostics *diags;
    const gpuc_signature *signature;
    Names globals;
    JsFunction *functions; // by IrFunc.id
    Map recursive_calls;   // by the instruction's address: a call in each cycle
    Map library;           // see js_library_slot
    VEC(const IrFunc *) library_funcs;
    Text pending; // what APPENDs have given, as the inside of a template literal
} JsWriter;

// ---- functions.c -------------------------------------------------------------------------------

// What generated code may call without a prefix, separated by spaces.
extern const char JS_HELPERS[];

// A listing that starts with `function host(rt)`, which gives the program's entry function.
Listing js_write_host(IrModule *module, Diagnostics *diags);

// ---- library.c ---------------------------------------------------------------------------------

// Whether the operation is a call of a function from stdlib/math/, since JavaScript has none.
bool js_lacks(IrOp op);

// Makes those functions for the module's host code.
void js_gather_library(JsWriter *w, IrModule *module);

// Holds the function for an operation that JavaScript lacks.
const IrFunc **js_library_slot(JsWriter *w, const IrInst *inst);

// The helper for an operation on the words of an f64, which only those functions have. Else null.
const char *js_word_helper(IrOp op);

// ---- statements.c ------------------------------------------------------------------------------

Phrase js_instruction(Listing *l, const IrInst *inst);
void js_declare_storage(JsWriter *w, const IrValue *handle);

// ---- expressions.c -----------------------------------------------------------------------------

Phrase js_constant(Listing *l, ScalarType type, Scalar value);
Phrase js_arithmetic(JsWriter *w, const IrInst *inst);
Phrase js_library_call(JsWriter *w, const IrInst *inst);
Phrase js_cast(Listing *l, const IrInst *cast);
Phrase js_bitcast(Listing *l, const IrInst *bitcast);

// An index or a size, as a Number.
const char *js_number(Listing *l, const IrValue *value);

// ---- strings.c ---------------------------------------------------------------------------------

// Whatever the bytes are, these are safe inside an HTML script element too.

// A string literal, or `null`.
const char *js_quote(Arena *arena, const char *text);

// Adds to the inside of a literal between `quote`s.
void js_append_escaped(Arena *arena, Text *out, const char *bytes, size_t length, char quote,
                       bool keeps_lines);

// The name that a page shows for a source file: without its folder.
const char *js_file_name(const char *path);

// The literal "file:line:column".
const char *js_place(const JsWriter *w, const IrInst *inst);

// `field_names` is as in gpuc_signature.
static inline bool js_is_complex(const char *field_names)
{
    return field_names && strcmp(field_names, GPUC_COMPLEX_FIELDS) == 0;
}

#endif
