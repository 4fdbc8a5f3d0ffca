// libgpuc: a program's command line, and the data files that it names. Included by gpuc.h.
//
// These calls use the device to report errors and notices, and never open it. A mistake on the
// command line, or a file that cannot be read, understood or written, is GPUC_BAD_REQUEST.
// docs/data-files.md has the rules of each format.
#ifndef GPUC_DATA_H
#define GPUC_DATA_H

#include "gpuc.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Arrays in files ---------------------------------------------------------------------------

#define GPUC_MAX_AXES 4
#define GPUC_ANY_SIZE (-1)

// A row-major array on the host. In a file, an element's fields are one more axis if it has
// several.
typedef struct {
    gpuc_element element;
    uint32_t axes;
    int64_t sizes[GPUC_MAX_AXES];
    void *data;
} gpuc_array;

// The path's extension picks the format, and a part of the file may follow it, as in
// "day.csv:price,qty". `array` gives the element, the axes, and each size or
// GPUC_ANY_SIZE. It receives the other sizes and the data, which the caller releases with `free`.
gpuc_status gpuc_array_load(gpuc_device *device, const char *path, gpuc_array *array);

// Files that replace their old versions together or not at all.
typedef struct gpuc_outputs gpuc_outputs;

gpuc_status gpuc_outputs_create(gpuc_device *device, gpuc_outputs **out);

// Discards what has not been committed.
void gpuc_outputs_destroy(gpuc_outputs *outputs);

// Encodes the array at once, into a temporary file beside `path`. "r.npz:u" is the member `u` of
// an archive, whose other members stay.
gpuc_status gpuc_outputs_add(gpuc_outputs *outputs, const char *path, const gpuc_array *array);

// Waits as gpuc_device_wait does, then gives every file its name. Two outputs to one file, or to
// one member of an archive, are an error. A signal that ends the process during this call can leave
// only some files replaced, so a `main` may want to ignore SIGINT, SIGTERM and SIGHUP around it.
gpuc_status gpuc_outputs_commit(gpuc_outputs *outputs);

// ---- The parameters of `main` ------------------------------------------------------------------

typedef enum {
    GPUC_ARGUMENT_VALUE,  // a number or a bool, or one for each field with commas between
    GPUC_ARGUMENT_TEXT,   // a String
    GPUC_ARGUMENT_INPUT,  // an array, read from a file
    GPUC_ARGUMENT_OUTPUT, // an array, written to a file
} gpuc_argument_kind;

typedef struct {
    const char *name;
    gpuc_argument_kind kind;
    const char *type_text;    // as written in the source
    const char *default_text; // likewise; null if the argument must be given
    gpuc_element element;     // unused for a text
    uint32_t axes;
    int64_t sizes[GPUC_MAX_AXES];
    // For an axis of GPUC_ANY_SIZE, the name that stands for its size, or null. Inputs agree on a
    // name with each other, and with the value argument that has it.
    const char *size_names[GPUC_MAX_AXES];
} gpuc_argument_desc;

// The values that a number may have, both ends included.
typedef struct {
    const char *text; // as written in the source; null for an argument without a range
    gpuc_value lowest;
    gpuc_value highest;
    gpuc_value start; // where a slider begins: at the default, or else at the lowest
} gpuc_range;

// No struct has these names, so a .npy file gets a complex type and a table the columns re and im.
#define GPUC_COMPLEX_FIELDS "(re,im)"

typedef struct {
    const char *comment; // the lines above `main`, each with its newline; may be null
    const gpuc_argument_desc *arguments;
    uint32_t argument_count;
    // Null, or for each argument: if its elements are structs, the names of their numbers with
    // commas between them, and otherwise null. They name the columns of a table. For complex
    // numbers it is GPUC_COMPLEX_FIELDS.
    const char *const *field_names;
    const gpuc_range *ranges; // null, or one for each argument
} gpuc_signature;

// The text for --help, where `command` is what starts the program. Works as snprintf does.
size_t gpuc_signature_help(char *text, size_t size, const gpuc_signature *signature,
                           const char *command);

typedef struct gpuc_arguments gpuc_arguments;

// Binds words of the form name=value, checks that each output can be written, and loads the inputs.
// The signature and the words must outlive the result. Until the next call, every image written
// through the device takes the depth and the colour profile of the images among these inputs.
gpuc_status gpuc_arguments_create(gpuc_device *device, const gpuc_signature *signature,
                                  const char *const *words, size_t word_count,
                                  gpuc_arguments **out);
void gpuc_arguments_destroy(gpuc_arguments *arguments);

// What follows the `=`. Null if the argument was left out, and then the next three may not be
// called.
const char *gpuc_argument_text(const gpuc_arguments *arguments, uint32_t position);

// One for each field.
const gpuc_value *gpuc_argument_values(const gpuc_arguments *arguments, uint32_t position);

// Hands an input over, once. The caller releases its data with `free`.
gpuc_array gpuc_argument_take(gpuc_arguments *arguments, uint32_t position);

// gpuc_outputs_add for an output, with all that the signature and the inputs say of its file.
gpuc_status gpuc_argument_save(const gpuc_arguments *arguments, uint32_t position,
                               gpuc_outputs *outputs, const gpuc_array *array);

// The candidate that a misspelt word is closest to, the earliest among equals; null if none is
// close. The word itself is never suggested.
const char *gpuc_nearest_name(const char *word, const char *const *candidates, size_t count);

#ifdef __cplusplus
}
#endif

#endif
