// Reads binary numbers a block at a time, and is the whole of the .bin format.
#include <inttypes.h>
#include <string.h>

#include "core/ascii.h"
#include "core/field.h"
#include "core/writer.h"
#include "data/formats.h"

enum {
    BLOCK_BYTES = 16 * 1024,
    NUMBER_TEXT_SIZE = 32,
};

// Walks an array's numbers in the order of the file.
typedef struct {
    FileShape shape;
    uint32_t order[MAX_FILE_AXES]; // the axes, from the one that changes fastest
    int64_t index[MAX_FILE_AXES];
    size_t strides[MAX_FILE_AXES];
    size_t number;
} Walk;

static Walk walk_start(const gpuc_array *array, Encoding encoding)
{
    Walk walk = {.shape = array_file_shape(array)};
    uint32_t axes = walk.shape.axes;
    for (uint32_t i = 0; i < axes; i++)
        walk.order[i] = !encoding.column_major ? axes - 1 - i
                        : encoding.is_complex  ? (i + axes - 1) % axes
                                               : i;
    size_t stride = 1;
    for (uint32_t axis = walk.shape.axes; axis-- > 0;) {
        walk.strides[axis] = stride;
        stride *= (size_t)walk.shape.sizes[axis];
    }
    return walk;
}

static void walk_on(Walk *walk)
{
    for (uint32_t i = 0; i < walk->shape.axes; i++) {
        uint32_t axis = walk->order[i];
        walk->number += walk->strides[axis];
        if (++walk->index[axis] < walk->shape.sizes[axis])
            return;
        walk->number -= (size_t)walk->index[axis] * walk->strides[axis];
        walk->index[axis] = 0;
    }
}

static void reverse(unsigned char *bytes, size_t count)
{
    for (size_t low = 0, high = count - 1; low < high; low++, high--) {
        unsigned char byte = bytes[low];
        bytes[low] = bytes[high];
        bytes[high] = byte;
    }
}

static gpuc_status fail_at_element(const DataFile *file, const Walk *walk, gpuc_type type,
                                   gpuc_value value, const char *misfit)
{
    char index[SHAPE_TEXT_SIZE];
    Writer out = writer_start(index, sizeof index);
    for (uint32_t axis = 0; axis < walk->shape.axes; axis++)
        writer_printf(&out, "%s%" PRId64, axis > 0 ? ", " : "", walk->index[axis]);
    char number[NUMBER_TEXT_SIZE];
    if (gpuc_format_value(number, sizeof number, (gpuc_format){type, 0, -1}, value) >=
        sizeof number)
        snprintf(number, sizeof number, "%s", ascii_brief(value.f).text);
    return file_fail(file, "element [%s] is %s, which %s", index, number, misfit);
}

static gpuc_status convert_block(const DataFile *file, Encoding encoding, Walk *walk,
                                 unsigned char *bytes, size_t count)
{
    size_t size = field_size(encoding.type);
    for (size_t i = 0; i < count; i++, bytes += size, walk_on(walk)) {
        if (encoding.big_endian)
            reverse(bytes, size);
        gpuc_type type = array_number_type(&file->array, walk->number);
        gpuc_value value = field_load(encoding.type, bytes);
        char misfit[MISFIT_TEXT_SIZE];
        if (!number_convert(type, encoding.type, &value, misfit))
            return fail_at_element(file, walk, encoding.type, field_load(encoding.type, bytes),
                                   misfit);
        field_store(type, array_number_address(&file->array, walk->number), value);
    }
    return GPUC_OK;
}

gpuc_status binary_read(const DataFile *file, Encoding encoding)
{
    const gpuc_array *array = &file->array;
    size_t size = field_size(encoding.type);
    size_t left = array_number_count(array);
    if (array_is_packed(array) && array_number_type(array, 0) == encoding.type &&
        encoding.type != GPUC_BOOL && !encoding.big_endian && !encoding.column_major)
        return file_read_exactly(file, array->data, left * size);

    Walk walk = walk_start(array, encoding);
    gpuc_status status = GPUC_OK;
    while (left > 0 && status == GPUC_OK) {
        unsigned char block[BLOCK_BYTES];
        size_t count = left < BLOCK_BYTES / size ? left : BLOCK_BYTES / size;
        status = file_read_exactly(file, block, count * size);
        if (status == GPUC_OK)
            status = convert_block(file, encoding, &walk, block, count);
        left -= count;
    }
    return status;
}

// ---- .bin --------------------------------------------------------------------------------------

// The file's size can settle one size of the array.
static gpuc_status infer_shape(const DataFile *file, FileShape *shape)
{
    const gpuc_element *element = &file->array.element;
    uint64_t unit = 0;
    for (uint32_t i = 0; i < element->field_count; i++)
        unit += field_size(element->fields[i].type);

    char text[SHAPE_TEXT_SIZE];
    int64_t *unknown = NULL;
    for (uint32_t axis = 0; axis < file->array.axes; axis++) {
        if (shape->sizes[axis] != GPUC_ANY_SIZE) {
            if (__builtin_mul_overflow(unit, shape->sizes[axis], &unit))
                unit = UINT64_MAX;
        } else if (unknown) {
            return file_fail(file, "raw data cannot settle more than one size of %s; use .npy",
                             shape_text(text, *shape));
        } else {
            unknown = &shape->sizes[axis];
        }
    }
    if (unknown && unit > 0 ? file->size % unit != 0 : file->size != unit)
        return file_fail(file, "it has %" PRIu64 " bytes, where the array takes %s%" PRIu64,
                         file->size, unknown ? "a multiple of " : "", unit);
    if (unknown)
        *unknown = unit > 0 ? (int64_t)(file->size / unit) : 0;
    return GPUC_OK;
}

// Raw data may start with any bytes, but not by chance with these six.
static bool is_npy(const DataFile *file)
{
    char start[sizeof "\x93NUMPY"] = "";
    size_t length = fread(start, 1, sizeof start - 1, file->stream);
    rewind(file->stream);
    return length > 0 && strcmp(start, "\x93NUMPY") == 0;
}

gpuc_status raw_read(DataFile *file)
{
    if (is_npy(file))
        return file_fail_foreign(file, "raw data");
    const gpuc_array *array = &file->array;
    FileShape shape = array_file_shape(array);
    gpuc_status status = infer_shape(file, &shape);
    if (status == GPUC_OK)
        status = file_allocate(file, shape);
    if (status != GPUC_OK)
        return status;
    if (array_is_packed(array))
        return binary_read(file, (Encoding){.type = array_number_type(array, 0)});

    for (size_t i = 0, count = array_number_count(array); i < count && status == GPUC_OK; i++) {
        unsigned char bytes[sizeof(gpuc_value)];
        gpuc_type type = array_number_type(array, i);
        status = file_read_exactly(file, bytes, field_size(type));
        field_store(type, array_number_address(array, i), field_load(type, bytes));
    }
    return status;
}

gpuc_status raw_write(const DataFile *file)
{
    const gpuc_array *array = &file->array;
    size_t count = array_number_count(array);
    size_t run = array_is_packed(array) ? count : 1;
    for (size_t i = 0; i < count && !ferror(file->stream); i += run)
        fwrite(array_number_address(array, i), field_size(array_number_type(array, i)), run,
               file->stream);
    return GPUC_OK;
}
