// The compiler as a library. docs/internals/session.md is the guide. This header is for bindings in
// gpuc's own tree: it is not installed, and may change with any version.
//
// As in gpuc.h, zero in a descriptor means the default. A session and its device belong to one
// thread at a time. Nothing here exits, aborts, prints, or reads the locale or a GPUC_ variable.
//
// An *operation* is a compile, a run, a call or an emit. Its diagnostics, its error and whatever
// else it gives from the session's memory last until the next one begins.
#ifndef GPUC_SESSION_H
#define GPUC_SESSION_H

#include "gpuc_frames.h"

#ifdef __cplusplus
extern "C" {
#endif

// As gpuc_device_create, for a device that only sessions use. Its selector may also be "cpu", and
// "auto" takes that device if Vulkan has only software drivers.
gpuc_status gpuc_session_device_create(const gpuc_device_desc *desc, gpuc_device **out);

// A device that interprets a session's kernels with every check made, and needs no Vulkan.
gpuc_status gpuc_reference_device_create(const gpuc_device_desc *desc, gpuc_device **out);

// Whether it has loaded a driver or may have started threads.
bool gpuc_device_is_open(const gpuc_device *device);

// While this is set, a run or a call on the device soon ends with GPUC_INTERRUPTED. It may be
// called from any thread, and from a signal handler.
void gpuc_device_interrupt(gpuc_device *device, bool is_interrupted);

// ---- Sessions ----------------------------------------------------------------------------------

// The callbacks may be null, and must not use the session.
typedef struct {
    gpuc_device *device; // outlives the session; needed only to run and to call
    // Receives what the program prints, and `flush` is called before a launch, a wait and the end.
    // Either ends the operation with GPUC_BAD_REQUEST by giving false, and may set errno.
    bool (*write)(void *context, bool to_stderr, const char *bytes, size_t length);
    bool (*flush)(void *context);
    // Finds the module that a file uses: `use a.b` in `dir/main.mi` asks for `dir/a/b.mi`, and
    // after a false for `a/b.mi` in each of the module folders. The text is copied at once. Without
    // this callback, modules are read from disk.
    bool (*read_module)(void *context, const char *path, const char **text, size_t *length);
    void *context;
} gpuc_session_desc;

typedef struct gpuc_session gpuc_session;

gpuc_status gpuc_session_create(const gpuc_session_desc *desc, gpuc_session **out);
void gpuc_session_destroy(gpuc_session *session);

// ---- Compiling ---------------------------------------------------------------------------------

// `-D name=value`.
typedef struct {
    const char *name;
    const char *value; // an expression
} gpuc_definition;

// A generic function, with a type for each of its type parameters, such as "Vec3<f32>".
typedef struct {
    const char *function;
    const char *const *types;
    size_t type_count;
} gpuc_instance;

// Nothing in it need outlast the call.
typedef struct {
    const char *path; // names the file in diagnostics, and is where modules are looked for first
    const char *text; // null to read `path` from disk
    size_t length;
    const gpuc_definition *definitions;
    size_t definition_count;
    const char *const *module_folders; // as `-I`: for modules that are not beside their importer
    size_t module_folder_count;
    bool for_binding;       // a program with statements has functions too, and those have defaults
    gpuc_instance instance; // the only function that is wanted, if it names one
    bool check_only;        // stop once all diagnostics are known
    const char *format; // of `gpuc emit --to`, for a program to emit; null for one to run and call
    bool no_fuse;       // these are the command's options of the same names
    bool unchecked;
    bool fast_math;
    bool strict_math; // overrides fast_math
} gpuc_compile_desc;

// Frees the session's program, and compiles another. GPUC_REJECTED says that it has errors.
gpuc_status gpuc_session_compile(gpuc_session *session, const gpuc_compile_desc *desc);

// ---- Diagnostics -------------------------------------------------------------------------------

// Lines and columns count from 1, and columns count characters. The end is not included.
typedef struct {
    const char *path; // null for a message without a place
    uint32_t line, column, end_line, end_column;
    const char *message;
} gpuc_remark;

typedef enum {
    GPUC_SEVERITY_ERROR,
    GPUC_SEVERITY_WARNING,
} gpuc_severity;

typedef struct {
    const char *code; // as `gpuc explain` takes it
    gpuc_severity severity;
    gpuc_remark remark;
    const char *fix;          // null if none is known
    const gpuc_remark *notes; // other places that take part
    size_t note_count;
} gpuc_diagnostic;

// Those of the latest operation, in the order of their places: as data, or as the command shows
// them.
gpuc_status gpuc_session_diagnostics(gpuc_session *session, const gpuc_diagnostic **list,
                                     size_t *count);
gpuc_status gpuc_session_render(gpuc_session *session, bool colour, const char **text);

// Why the latest operation failed, if that is no diagnostic, as for a missing file. Else null.
const char *gpuc_session_error(const gpuc_session *session);

// ---- Running a program -------------------------------------------------------------------------

typedef struct {
    const char *const *words; // name=value, for the parameters of `main`
    size_t word_count;
    gpuc_frames_desc frames;
} gpuc_run_desc;

// Runs the program's statements and its `main`, as `gpuc run` does.
gpuc_status gpuc_session_run(gpuc_session *session, const gpuc_run_desc *desc);

// ---- Calling a library's functions -------------------------------------------------------------

typedef enum {
    GPUC_OPERAND_NONE,  // the result of a function that gives nothing
    GPUC_OPERAND_VALUE, // a number, a bool, a vector or a struct
    GPUC_OPERAND_TEXT,
    GPUC_OPERAND_HOST_ARRAY,
    GPUC_OPERAND_BUFFER,
} gpuc_operand_kind;

typedef enum {
    GPUC_PART_NUMBER, // or a bool
    GPUC_PART_VECTOR,
    GPUC_PART_MATRIX, // its members are its columns
    GPUC_PART_COMPLEX,
    GPUC_PART_STRUCT,
} gpuc_part_kind;

// A value, an element or a member of one. Its numbers, in order, are fields of a gpuc_element.
typedef struct gpuc_part {
    gpuc_part_kind kind;
    const char *name; // of a member
    const char *type_text;
    const struct gpuc_part *members;
    size_t member_count;
} gpuc_part;

// A parameter or a result. A struct that holds arrays is one for each field, as in `m.values`.
typedef struct {
    const char *name;
    gpuc_operand_kind kind;
    const char *type_text;
    bool is_out;
    gpuc_element element; // of an array; for a value, only the types of its fields count
    gpuc_part whole;      // what those fields make up
    uint32_t axes;
    int64_t sizes[GPUC_MAX_AXES]; // GPUC_ANY_SIZE for one that is known only at run time
} gpuc_operand_desc;

typedef struct gpuc_function gpuc_function;

// A parameter as it is written, which a generic function has too.
typedef struct {
    const char *name;
    const char *type_text;
    const char *default_text;      // null if it has no default
    const gpuc_function *fallback; // gives that default, in a program `for_binding`; may be null
    uint32_t axes;                 // 0 unless it is an array
    bool is_pinned;                // by `host` or `gpu`
    const char *type_parameter; // that of its value or its elements, or of their numbers; or null
    bool is_in_compound;        // the last of these, as in `Vec3<T>`
} gpuc_declaration;

struct gpuc_function {
    const char *name;
    const char *comment; // the one above it
    bool is_kernel;      // a `gpu fn`
    const gpuc_declaration *declarations;
    size_t declaration_count;
    const char *const *type_parameters;
    size_t type_parameter_count;
    const char *obstacle; // why it cannot be called, and then the rest is zero; else null
    const gpuc_operand_desc *parameters;
    size_t parameter_count;
    gpuc_operand_desc result;
};

// The functions that `gpuc emit --to c` would export, by position or by name. Null if there is no
// such function. They last until the next compile.
const gpuc_function *gpuc_session_function(const gpuc_session *session, size_t position);
const gpuc_function *gpuc_session_find(const gpuc_session *session, const char *name);

// The kind of its gpuc_operand_desc says which field counts.
typedef struct {
    gpuc_value *values; // one for each field
    const char *text;   // a result may hold null characters, so `sizes[0]` is its length
    void *items;        // of a host array, row-major
    // It may be null if `items` has the elements, which the CPU device then does not copy.
    gpuc_buffer *buffer;
    int64_t sizes[GPUC_MAX_AXES]; // of an array; a buffer with one axis need not give its own
} gpuc_operand;

typedef struct {
    const gpuc_function *function;
    const gpuc_operand *operands; // one for each parameter
    size_t operand_count;
    gpuc_dim3 grid, block; // for a `gpu fn`
    bool may_leave_work;   // kernels that cannot fault need not have run when it returns
} gpuc_call_desc;

// Waits for the function's kernels. `result` may be null. The caller frees its `items` and destroys
// its `buffer`; its `values` and `text` are in the session's memory.
gpuc_status gpuc_session_call(gpuc_session *session, const gpuc_call_desc *desc,
                              gpuc_operand *result);

// ---- Emitting ----------------------------------------------------------------------------------

typedef struct {
    uint32_t features; // beyond those of gpuc_portable_profile
    bool source_lines; // -g
    bool disassemble;  // -S
} gpuc_emit_desc;

typedef struct {
    const char *name; // without a folder
    const void *bytes;
    size_t size;
} gpuc_file;

// Gives the files of `gpuc emit`, in the format that the program was compiled for. They keep their
// memory until the next compile.
gpuc_status gpuc_session_emit(gpuc_session *session, const gpuc_emit_desc *desc,
                              const gpuc_file **files, size_t *count);

#ifdef __cplusplus
}
#endif

#endif
