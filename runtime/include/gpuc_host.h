// libgpuc's support for host code that `gpuc emit --to c` has written. Other code has no need of
// it.
//
// Generated code runs inside gpuc_host_main or gpuc_host_call. A function here that takes a place
// does not return if it fails: it frees the cells of every open scope, and the run ends there.
#ifndef GPUC_HOST_H
#define GPUC_HOST_H

#include "gpuc.h"
#include "gpuc_frames.h"

#define GPUC_HOST_VERSION 1
#define GPUC_MAX_CALL_DEPTH 200000

// clang-format off
#ifdef __GNUC__
// Turns off the warnings that would judge the source program, such as for comparing `x < 0` where
// `x` is unsigned, or for having a value that it does not use. GCC also warns of a change of
// sign that a cast has asked for.
#define GPUC_GENERATED_CODE                                         \
    _Pragma("GCC diagnostic ignored \"-Wpragmas\"")                 \
    _Pragma("GCC diagnostic ignored \"-Wunknown-warning-option\"")  \
    _Pragma("GCC diagnostic ignored \"-Wbool-compare\"")            \
    _Pragma("GCC diagnostic ignored \"-Winfinite-recursion\"")      \
    _Pragma("GCC diagnostic ignored \"-Wsign-conversion\"")         \
    _Pragma("GCC diagnostic ignored \"-Wtautological-compare\"")    \
    _Pragma("GCC diagnostic ignored \"-Wtype-limits\"")             \
    _Pragma("GCC diagnostic ignored \"-Wunused-but-set-variable\"") \
    _Pragma("GCC diagnostic ignored \"-Wunused-parameter\"")        \
    _Pragma("GCC diagnostic ignored \"-Wunused-variable\"")
#else
#define GPUC_GENERATED_CODE
#endif
// clang-format on

typedef struct gpuc_host gpuc_host;

// Somewhere in the source.
typedef struct {
    const char *file;
    uint32_t line;
    uint32_t column;
    const char *excerpt; // the line and its caret, as a diagnostic shows them
} gpuc_place;

// ---- Programs ----------------------------------------------------------------------------------

typedef struct {
    const gpuc_kernel_desc *desc;
    const uint32_t *site_places; // for each of its sites, a place in gpuc_program.places
    uint32_t addressed;          // the number of its twin that takes addresses; 0 if it has none
} gpuc_program_kernel;

typedef struct {
    uint32_t version; // GPUC_HOST_VERSION, as it was when the code was written
    const char *name;
    const gpuc_place *places; // the first stands for the program as a whole
    const gpuc_program_kernel *kernels;
    uint32_t kernel_count;
    const gpuc_signature *signature; // of `main`; may be null
    bool recursive;                  // so it needs a large stack
    uint32_t source_count;           // the places after the first are the starts of so many files
} gpuc_program;

// Runs a program as `gpuc run` does, and gives its exit status.
int gpuc_host_main(const gpuc_program *program, void (*script)(gpuc_host *host), int argc,
                   char **argv);

gpuc_status gpuc_host_create(gpuc_device *device, const gpuc_program *program, gpuc_host **out);
void gpuc_host_destroy(gpuc_host *host);

// Runs one function of a library. A fault becomes the device's error.
gpuc_status gpuc_host_call(gpuc_host *host, void (*body)(gpuc_host *host, void *arguments),
                           void *arguments);

gpuc_device *gpuc_host_device(const gpuc_host *host);

// ---- Text --------------------------------------------------------------------------------------

typedef uint64_t gpuc_string; // zero is ""

// The type of a field that holds one.
#define GPUC_STRING ((gpuc_type)(GPUC_F64 + 1))

// Adds to the pending text. `{i64}`, `{f32:08.3e}` or `{String}` takes an argument of that type,
// `{{` is a brace and `{nul}` a zero byte.
void gpuc_append(gpuc_host *host, const char *format, ...);

// These take the pending text, and leave it empty.
void gpuc_print(gpuc_host *host);
void gpuc_print_error(gpuc_host *host);
gpuc_string gpuc_take_text(gpuc_host *host);
_Noreturn void gpuc_fault(gpuc_host *host, const gpuc_place *place, const char *code);

bool gpuc_string_equals(const gpuc_host *host, gpuc_string a, gpuc_string b);
int64_t gpuc_string_length(const gpuc_host *host, gpuc_string string);

// ---- Arrays ------------------------------------------------------------------------------------

typedef struct {
    char *data;
    size_t count;
} gpuc_items;

// What an array variable holds: items on the host, or a buffer. It starts empty.
typedef struct {
    gpuc_items items;
    size_t capacity;     // of `items`
    gpuc_buffer *buffer; // null while it is empty
    bool borrowed;       // the items or the buffer are a caller's
} gpuc_contents;

typedef struct {
    gpuc_contents contents;
    const char *label;
    const gpuc_element *element;
    bool on_device;
} gpuc_cell;

#define GPUC_AT(Type, cell, index) (((Type *)(void *)(cell)->contents.items.data)[index])
#define GPUC_FIELD(Type, cell, index, stride, offset) \
    (*(Type *)(void *)((cell)->contents.items.data + (size_t)(index) * (stride) + (offset)))

void gpuc_allocate(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell, int64_t count);
// For a buffer whose every element is written before any is read, so that it need not be zeroed.
void gpuc_allocate_overwritten(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell,
                               int64_t count);
void gpuc_resize(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell, int64_t count);
void gpuc_copy(gpuc_host *host, const gpuc_place *place, gpuc_cell *to, gpuc_cell *from);
void gpuc_upload(gpuc_host *host, const gpuc_place *place, gpuc_cell *to, gpuc_cell *from);
void gpuc_readback(gpuc_host *host, const gpuc_place *place, gpuc_cell *to, gpuc_cell *from,
                   int64_t first, int64_t count);
void gpuc_swap(gpuc_cell *left, gpuc_cell *right);
void gpuc_free(gpuc_cell *cell);

// These keep the digits of the floats that a `gpu` region does not write. If uploading `on_host` to
// `array` has lost any, gpuc_track keeps the original in `marks`, and adds bits to that buffer in
// which kernels mark the fields that they store to. After a readback, gpuc_restore puts the other
// fields back.
void gpuc_track(gpuc_host *host, const gpuc_place *place, gpuc_cell *marks, const gpuc_cell *array,
                const gpuc_cell *on_host, int64_t marks_per_element);
void gpuc_untrack(const gpuc_cell *marks, const gpuc_cell *array);
void gpuc_restore(gpuc_host *host, const gpuc_place *place, const gpuc_cell *marks,
                  const gpuc_cell *array, gpuc_cell *on_host);

#define GPUC_MAX_WRITE_KEY 16

// Before a launch that stores to `array`: the word where its bits begin, or -1 if the launch need
// set none. Launches with one key store to the same fields, unless the key is empty.
int32_t gpuc_first_mark(const gpuc_cell *marks, const gpuc_cell *array, const int64_t *key,
                        size_t key_length);

// The cells and strings of one running function. A string that no scope holds may be reclaimed.
typedef struct gpuc_scope {
    gpuc_cell *cells;
    size_t cell_count;
    gpuc_string *strings;
    size_t string_count;
    struct gpuc_scope *outer;
} gpuc_scope;

void gpuc_enter(gpuc_host *host, gpuc_scope *scope);
void gpuc_leave(gpuc_host *host);

// ---- Checks ------------------------------------------------------------------------------------

// `axis` and `index_unsigned` are as in gpuc_site.
_Noreturn void gpuc_bad_index(gpuc_host *host, const gpuc_place *place, const char *array, int axis,
                              bool index_unsigned, uint64_t index, int64_t size);
_Noreturn void gpuc_bad_divisor(gpuc_host *host, const gpuc_place *place, gpuc_site_kind kind);

static inline size_t gpuc_axis_index(gpuc_host *host, const gpuc_place *place, const char *array,
                                     int axis, int64_t index, int64_t size)
{
    if ((uint64_t)index >= (uint64_t)size)
        gpuc_bad_index(host, place, array, axis, false, (uint64_t)index, size);
    return (size_t)index;
}

static inline size_t gpuc_unsigned_index(gpuc_host *host, const gpuc_place *place,
                                         const char *array, int axis, uint64_t index, int64_t size)
{
    if (index >= (uint64_t)size)
        gpuc_bad_index(host, place, array, axis, true, index, size);
    return (size_t)index;
}

static inline size_t gpuc_index(gpuc_host *host, const gpuc_place *place, const char *array,
                                int64_t index, int64_t size)
{
    return gpuc_axis_index(host, place, array, -1, index, size);
}

// The depth of a call of `function` from one at `depth`.
int gpuc_deeper(gpuc_host *host, const gpuc_place *place, const char *function, int depth);

// ---- The device --------------------------------------------------------------------------------

// `shape` is the start and the end of each axis, or a grid and then a block. `cells` are the
// kernel's buffers and targets, and `values` its parameters.
void gpuc_dispatch(gpuc_host *host, const gpuc_place *place, uint32_t kernel, const int64_t *shape,
                   gpuc_cell *const *cells, const gpuc_value *values);

// The nearest f16, on its way to a kernel.
float gpuc_to_f16(double value);

void gpuc_begin_frames(gpuc_host *host, const gpuc_place *place, bool shows_each_frame);
void gpuc_end_frames(gpuc_host *host);
bool gpuc_next_frame(gpuc_host *host, const gpuc_place *place);
gpuc_value gpuc_frame_input(const gpuc_host *host, gpuc_frame_field field);
void gpuc_show_frame(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell, gpuc_canvas canvas);

// ---- Futures -----------------------------------------------------------------------------------

// A number that may follow from a reduction that the host has not waited for. It is reclaimed as a
// string is.
typedef gpuc_string gpuc_future;

// The first seven are those of gpuc_reduce_op too.
// clang-format off
#define GPUC_FUTURE_OPS(X)                                                        \
    X(ADD) X(MUL) X(MIN) X(MAX) X(AND) X(OR) X(XOR) X(SUB) X(DIV) X(REM) X(EQ)    \
    X(NE) X(LT) X(LE) X(NEG) X(NOT) X(ABS) X(SQRT) X(FLOOR) X(CEIL) X(SHL)    \
    X(SHR) X(CAST) X(SELECT)
// clang-format on

typedef enum {
#define GPUC_FUTURE_OP(name) GPUC_FUTURE_##name,
    GPUC_FUTURE_OPS(GPUC_FUTURE_OP)
#undef GPUC_FUTURE_OP
} gpuc_future_op;

gpuc_future gpuc_ready(gpuc_host *host, gpuc_value value);
gpuc_value gpuc_await(gpuc_host *host, gpuc_future future);

// `operand_type` is that of `a`. Operands that the operation does not take are zero. No type is
// GPUC_F16, and a remainder is of integers.
gpuc_future gpuc_defer(gpuc_host *host, const gpuc_place *place, gpuc_future_op op, gpuc_type type,
                       gpuc_type operand_type, gpuc_future a, gpuc_future b, gpuc_future c);

// A fault, with a number in its message unless `after` is null.
typedef struct {
    const char *code;
    const char *before;
    const char *after;
    gpuc_type type;
} gpuc_complaint;

// If it has failed, the run ends before anything else of it can be seen. `shown` may be zero.
void gpuc_defer_check(gpuc_host *host, const gpuc_place *place, gpuc_future has_failed,
                      gpuc_future shown, gpuc_complaint complaint);

// These come before gpuc_dispatch_futures. The first replaces one of its values. The second stands
// for the next element of its targets, which starts as `first`; it serves all of them or none.
void gpuc_pass_future(gpuc_host *host, uint32_t parameter, gpuc_future future);
gpuc_future gpuc_defer_total(gpuc_host *host, gpuc_future first);

#define GPUC_ALWAYS_WAIT UINT32_MAX

typedef struct {
    // So many launches wait for their futures before the rest take them on the device. Unless it is
    // zero, all do on a software driver.
    uint32_t patience;
    uint32_t twin; // this and the next are kernels of the program, if futures are passed
    uint32_t evaluator;
} gpuc_forwarding;

void gpuc_dispatch_futures(gpuc_host *host, const gpuc_place *place, uint32_t kernel,
                           const int64_t *shape, gpuc_cell *const *cells, const gpuc_value *values,
                           gpuc_forwarding forwarding);

// ---- The parameters of `main`, by their place in its signature ---------------------------------

bool gpuc_main_has(const gpuc_host *host, uint32_t argument);
gpuc_value gpuc_main_value(const gpuc_host *host, uint32_t argument, uint32_t field);
gpuc_string gpuc_main_text(gpuc_host *host, uint32_t argument);
void gpuc_main_input(gpuc_host *host, uint32_t argument, gpuc_cell *cell, int64_t *sizes);
void gpuc_main_output(gpuc_host *host, const gpuc_place *place, uint32_t argument,
                      const gpuc_cell *cell, const int64_t *sizes);

// ---- Files -------------------------------------------------------------------------------------

// Waits for the device, then replaces the file. `field_names` is as in gpuc_signature.
void gpuc_save(gpuc_host *host, const gpuc_place *place, gpuc_string path, const gpuc_cell *cell,
               uint32_t axes, const int64_t *sizes, const char *field_names);

// ---- The edge of a library ---------------------------------------------------------------------

// Faults unless the caller has given the pointer.
void gpuc_require(gpuc_host *host, const gpuc_place *place, const char *name, const void *pointer);

// Lends a caller's array to a cell of the innermost scope, which has `count` elements or faults.
// An array that will be `written` must not overlap one that another cell there has borrowed.
void gpuc_borrow_items(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell, const void *items,
                       int64_t count, bool written);
void gpuc_borrow_buffer(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell,
                        gpuc_buffer *buffer, int64_t count, bool written);

// Puts what each written cell holds now into the array that it borrowed.
void gpuc_give_back(gpuc_host *host, const gpuc_place *place);

// These leave the cell empty. The caller frees the items, or destroys the buffer.
void *gpuc_hand_over_items(gpuc_cell *cell);
gpuc_buffer *gpuc_hand_over_buffer(gpuc_host *host, const gpuc_place *place, gpuc_cell *cell);

gpuc_string gpuc_string_from(gpuc_host *host, const char *text);
char *gpuc_string_copy(gpuc_host *host, gpuc_string string); // from malloc

#endif
