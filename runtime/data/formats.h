// What the readers and writers of the file formats share.
//
// They see an array as its numbers: the fields of each element in turn, in row-major order.
#ifndef DATA_FORMATS_H
#define DATA_FORMATS_H

#include <limits.h>
#include <stdio.h>

#include "core/backend.h"

enum {
    MAX_FILE_AXES = GPUC_MAX_AXES + 1,
    SHAPE_TEXT_SIZE = 24 * MAX_FILE_AXES,
    MISFIT_TEXT_SIZE = 128,
    MAX_DEFLATE_RATIO = 1032, // a run of 258 bytes in two bits
};

// Of an array's numbers.
typedef struct {
    uint32_t axes;
    int64_t sizes[MAX_FILE_AXES];
} FileShape;

typedef struct {
    FILE *stream;
    uint64_t start;
    uint64_t size;
} StreamRange;

// A .npy file that is to go into an .npz file.
typedef struct {
    char *name;
    StreamRange bytes;
} NpzMember;

typedef struct FileFormat FileFormat;

// A file being read or written.
typedef struct {
    gpuc_device *device;
    const char *path;
    const FileFormat *format;
    bool writing;
    bool sets_look; // it is an input of the program, which the images written will look like
    FILE *stream;   // can seek, when reading
    uint64_t size;  // in bytes, when reading
    gpuc_array array;
    // Each of these may be null.
    const char *part;        // what follows the path and a colon: a member, or columns
    const char *name;        // of the parameter
    const char *field_names; // as in gpuc_signature
    // What an .npz file is written from, in place of the array.
    const NpzMember *members;
    size_t member_count;
} DataFile;

// FILE or FILE:PART, as a user names it.
typedef struct {
    char path[PATH_MAX + 1];
    const char *part;
} FileName;

struct FileFormat {
    const char *extension;
    char separator; // that a table is written with
    bool has_parts;
    // Whether the format can hold such an array. Sizes may be GPUC_ANY_SIZE. Null if it always can.
    gpuc_status (*admit)(const DataFile *file);
    gpuc_status (*read)(DataFile *file);
    // May leave a failure of the stream for the caller to find.
    gpuc_status (*write)(const DataFile *file);
};

// ---- formats.c ---------------------------------------------------------------------------------

// A colon belongs to the path unless it follows `.npz`, or another extension in a name that does
// not end in one.
FileName file_name_split(const char *text);

// Reads file->array, whose data is null after a failure. The second leaves file->stream open for
// the caller to close, and takes one that an earlier call has left: a pipe gives its bytes once.
gpuc_status file_load(DataFile *file);
gpuc_status file_load_keeping_stream(DataFile *file);

// Sets file->format from the path, and asks it to admit the array.
gpuc_status file_choose_format(DataFile *file);

// Opens file->path for reading. A pipe is copied to a temporary file.
gpuc_status file_open(DataFile *file);

// Gives GPUC_BAD_REQUEST, with "cannot read PATH: " or "cannot write PATH: " before the message.
gpuc_status file_fail(const DataFile *file, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
gpuc_status file_fail_errno(const DataFile *file, int error);

// What the first bytes of a file show it to be, such as "a zip archive"; null if nothing known.
const char *file_recognise(const unsigned char *start, size_t length);

// Says that the file is not `expected`, and what it is if that shows.
gpuc_status file_fail_foreign(const DataFile *file, const char *expected);

// Fails unless the stream has that many more bytes.
gpuc_status file_read_exactly(const DataFile *file, void *bytes, size_t count);

// ---- numbers.c ---------------------------------------------------------------------------------

bool file_is_for_complex(const DataFile *file);

// What a table calls the numbers of an element, with commas between them; null if nothing.
const char *file_column_names(const DataFile *file);

FileShape array_file_shape(const gpuc_array *array);
size_t array_number_count(const gpuc_array *array);

// Whether the numbers are of one type and lie side by side.
bool array_is_packed(const gpuc_array *array);

gpuc_type array_number_type(const gpuc_array *array, size_t number);
void *array_number_address(const gpuc_array *array, size_t number);

// "3 x 4", with a question mark for GPUC_ANY_SIZE.
const char *shape_text(char text[SHAPE_TEXT_SIZE], FileShape shape);

// Give file->array this shape, if it is one that was asked for. The second adds zeroed data.
gpuc_status file_take_shape(DataFile *file, FileShape shape);
gpuc_status file_allocate(DataFile *file, FileShape shape);

// Converts a number without changing it, except that a float may round. If it cannot, leaves the
// reason in `misfit`, worded to follow the number: "does not fit u8".
bool number_convert(gpuc_type to, gpuc_type from, gpuc_value *value, char misfit[MISFIT_TEXT_SIZE]);

// ---- binary.c ----------------------------------------------------------------------------------

// Like Vulkan's buffers, this takes the host to be little-endian.
typedef struct {
    gpuc_type type;
    bool big_endian;
    bool column_major;
    bool is_complex; // so the two numbers of an element are neighbours in either order
} Encoding;

// Fills file->array from the stream. A number that does not convert is an error with its index.
gpuc_status binary_read(const DataFile *file, Encoding encoding);

// ---- pixels.c: moves pixels between an array and the rows of an image codec --------------------

// An image as its file stores it. A pixel has 1 to 4 channels: grey, grey and alpha, RGB, or RGBA.
// A level of 16 bits is big-endian, as in PNG.
typedef struct {
    uint32_t width;
    uint32_t height;
    uint32_t channels;
    uint32_t level_bytes;
    uint32_t orientation; // Exif's, 1 to 8; 0 is 1
} ImageLayout;

// Gives file->array the size of the picture when upright.
gpuc_status pixels_allocate(DataFile *file, const ImageLayout *picture);

// Stores the pixels of row `y` at x = first, first + step ..., which `levels` holds side by side.
void pixels_store(const DataFile *file, const ImageLayout *picture, uint32_t y, uint32_t first,
                  uint32_t step, const unsigned char *levels);

// The picture that keeps file->array's channels, if it is no larger than `limit` each way. Floats
// take the depth of the program's inputs.
gpuc_status pixels_describe(const DataFile *file, uint32_t limit, ImageLayout *picture);

void pixels_fetch(const DataFile *file, const ImageLayout *picture, uint32_t y,
                  unsigned char *levels);

bool pixels_are_opaque(const DataFile *file);

static inline bool picture_is_grey(const ImageLayout *picture)
{
    return picture->channels < 3;
}

static inline size_t picture_row_bytes(const ImageLayout *picture)
{
    return (size_t)picture->width * picture->channels * picture->level_bytes;
}

// ---- outputs.c ---------------------------------------------------------------------------------

// Finds what can be known against writing `file` before its data exists. `*target` receives the
// path without links, from malloc.
gpuc_status output_check(DataFile *file, char **target);

// gpuc_outputs_add, for a file that is described already.
gpuc_status outputs_add_file(gpuc_outputs *outputs, DataFile *file);

// Adds a file of any format, for the caller to write, sync and close before the commit.
gpuc_status outputs_add_descriptor(gpuc_outputs *outputs, const DataFile *file, int *descriptor);

// Adds and commits one file. `commit` stands in for gpuc_outputs_commit, unless it is null.
gpuc_status output_write_now(DataFile *file, gpuc_status (*commit)(gpuc_outputs *outputs));

// ---- The formats -------------------------------------------------------------------------------

gpuc_status npy_admit(const DataFile *file);
gpuc_status npy_read(DataFile *file);
gpuc_status npy_write(const DataFile *file);

gpuc_status npz_admit(const DataFile *file);
gpuc_status npz_read(DataFile *file);
gpuc_status npz_write(const DataFile *file);
bool npz_is_format(const DataFile *file);
char *npz_member_name(const DataFile *file); // "NAME.npy", from malloc

gpuc_status raw_read(DataFile *file);
gpuc_status raw_write(const DataFile *file);

gpuc_status table_admit(const DataFile *file);
gpuc_status table_read(DataFile *file);
gpuc_status table_write(const DataFile *file);

gpuc_status image_admit(const DataFile *file);
gpuc_status image_read(DataFile *file); // PNG or JPEG, whichever the file holds
gpuc_status image_read_png(DataFile *file);
gpuc_status image_read_jpeg(DataFile *file);
gpuc_status image_write_png(const DataFile *file);
gpuc_status image_write_jpeg(const DataFile *file);

// ---- arguments.c -------------------------------------------------------------------------------

// gpuc_arguments_create. Unless it `opens_files`, there are only values and texts to take.
gpuc_status arguments_create(gpuc_device *device, const gpuc_signature *signature,
                             const char *const *words, size_t word_count, bool opens_files,
                             gpuc_arguments **out);

#endif
