// What the files of the C back end share. runtime/include/gpuc_host.h is the vocabulary of the code
// that they write.
#ifndef TARGET_C_WRITER_H
#define TARGET_C_WRITER_H

#include "check/type.h"
#include "diag/diag.h"
#include "target/back_end.h"
#include "target/text/listing.h"

// An entry of the program's table of kernels.
typedef struct {
    EmittedKernel emitted;
    size_t addressed; // as in gpuc_program_kernel
} CKernel;

typedef VEC(CKernel) CKernels;

typedef struct {
    Listing listing; // the source file's functions
    Listing header;
    IrModule *module;
    Diagnostics *diags;
    const EmitOptions *options;
    const char *file;   // the name of both, without an extension
    const char *prefix; // of every name that is seen outside the source file
    Names globals;
    const char **export_names; // one for each of module->exports
    bool recursive;            // every function then takes its depth

    // Only what the roots reach is written.
    VEC(const IrFunc *) funcs;
    const char **func_names; // by IrFunc.id; null for one that is not reached
    VEC(const IrKernel *) kernels;
    const char **kernel_names; // by IrKernel.id; likewise
    // In the table of kernels, these are followed by the twins of some, and then by the evaluator.
    VEC(const IrKernel *) twinned;
    const char **twin_names;    // as kernel_names
    const char *evaluator_name; // null if there are no twins

    Spans places;
    uint32_t source_count; // as in gpuc_program
    Map place_numbers;
    Text elements; // their definitions
    Map element_names;
    Map types; // those that the header has defined, each when it was first needed

    // Of the current function.
    size_t cell_count;
    size_t string_count;
} CWriter;

#define c_printf(w, ...) arena_printf((w)->listing.arena, __VA_ARGS__)

// ---- text.c ------------------------------------------------------------------------------------

bool c_is_reserved(const char *name);
const char *c_type(ScalarType type);

// String literals. A null `text` gives NULL.
const char *c_bytes(Arena *arena, const char *bytes, size_t length);
const char *c_string(Arena *arena, const char *text);

// Text that is safe in a `//` comment.
const char *c_comment(Arena *arena, const char *text);

const char *c_capitals(Arena *arena, const char *name);

// `GPUC_`, the prefix and the name in capitals.
const char *c_enumerator(Arena *arena, const char *prefix, const char *name);
const char *c_type_enumerator(Arena *arena, gpuc_type type);

// Breaks long lines of code after their commas.
Text c_wrap_lines(Arena *arena, const Text *text);

// ---- expression.c ------------------------------------------------------------------------------

Phrase c_constant(Listing *l, ScalarType type, Scalar value);
Phrase c_arithmetic(CWriter *w, const IrInst *inst);
Phrase c_cast(Listing *l, const IrInst *inst);
Phrase c_bitcast(Listing *l, const IrInst *inst);
Phrase c_narrowed(Listing *l, ScalarType type, Phrase wide);
Phrase c_access(CWriter *w, const IrInst *access);

// The member of a gpuc_value that holds the type.
const char *c_value_member(ScalarType type);

// ---- function.c --------------------------------------------------------------------------------

extern const Dialect C_DIALECT;

void c_write_functions(CWriter *w);

// An initializer for an empty gpuc_cell.
const char *c_cell(CWriter *w, const IrArrayType *type, const char *label);

// Opens a scope of `scope_cells` and `scope_strings`. False, with nothing written, if both are
// empty.
bool c_enter_scope(CWriter *w, const char *const *cells, size_t cell_count, size_t string_count);

// ---- futures.c ---------------------------------------------------------------------------------

void c_reach_twin(CWriter *w, const IrInst *launch);

// An expression for the launch's gpuc_forwarding.
const char *c_forwarding(CWriter *w, const IrInst *launch);

// One of IR_FUTURE_OPS.
Phrase c_future(CWriter *w, const IrInst *inst);

// ---- tables.c ----------------------------------------------------------------------------------

// The program as a whole, and then each of its source files.
void c_add_first_places(CWriter *w);

// An expression for the gpuc_place.
const char *c_place(CWriter *w, Span span);

// The name of a gpuc_element.
const char *c_element(CWriter *w, const gpuc_element *element);
const char *c_element_initializer(Arena *arena, const gpuc_element *element);

// Writes PROGRAM and the tables that it points to. `kernels` begins with those of w->kernels.
void c_write_data(CWriter *w, CKernels kernels, const char *name);

// ---- types.c -----------------------------------------------------------------------------------

// Of a number, a vector or a struct of them.
const char *c_value_type(CWriter *w, const Type *type, Widths widths);

// The same as an array's element.
const char *c_element_type(CWriter *w, const Type *type, Widths widths);

// An expression for the gpuc_element of a buffer of them.
const char *c_buffer_element(CWriter *w, const Type *type, const IrArrayType *array);

// What follows a value of the type to reach one of its leaves: nothing, or such as `.speed.x`.
const char *c_leaf_path(Arena *arena, const Type *type, size_t leaf);

// ---- library.c ---------------------------------------------------------------------------------

// Null if it can have a C function.
const char *c_export_obstacle(Arena *arena, const IrExport *export);

// Adds the API to the header, and its definitions to the source.
void c_write_library(CWriter *w);

#endif
