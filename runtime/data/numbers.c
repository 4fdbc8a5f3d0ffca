// An array as a file sees it: a shape, and numbers that must fit the types of their fields.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/field.h"
#include "core/writer.h"
#include "data/formats.h"

bool file_is_for_complex(const DataFile *file)
{
    return file->field_names && strcmp(file->field_names, GPUC_COMPLEX_FIELDS) == 0;
}

const char *file_column_names(const DataFile *file)
{
    return file_is_for_complex(file) ? "re,im" : file->field_names;
}

FileShape array_file_shape(const gpuc_array *array)
{
    FileShape shape = {.axes = array->axes};
    for (uint32_t axis = 0; axis < array->axes; axis++)
        shape.sizes[axis] = array->sizes[axis];
    if (array->element.field_count > 1)
        shape.sizes[shape.axes++] = array->element.field_count;
    return shape;
}

size_t array_number_count(const gpuc_array *array)
{
    size_t count = array->element.field_count;
    for (uint32_t axis = 0; axis < array->axes; axis++)
        count *= (size_t)array->sizes[axis];
    return count;
}

bool array_is_packed(const gpuc_array *array)
{
    const gpuc_element *element = &array->element;
    gpuc_type type = element->fields[0].type;
    for (uint32_t i = 0; i < element->field_count; i++) {
        if (element->fields[i].type != type || element->fields[i].offset != i * field_size(type))
            return false;
    }
    return element->stride == element->field_count * field_size(type);
}

gpuc_type array_number_type(const gpuc_array *array, size_t number)
{
    uint32_t fields = array->element.field_count;
    return array->element.fields[fields == 1 ? 0 : number % fields].type;
}

void *array_number_address(const gpuc_array *array, size_t number)
{
    const gpuc_element *element = &array->element;
    size_t index = element->field_count == 1 ? number : number / element->field_count;
    size_t field = number - index * element->field_count;
    return (char *)array->data + index * element->stride + element->fields[field].offset;
}

// ---- Shapes ------------------------------------------------------------------------------------

const char *shape_text(char text[SHAPE_TEXT_SIZE], FileShape shape)
{
    Writer out = writer_start(text, SHAPE_TEXT_SIZE);
    for (uint32_t axis = 0; axis < shape.axes; axis++) {
        writer_printf(&out, "%s", axis > 0 ? " x " : "");
        if (shape.sizes[axis] == GPUC_ANY_SIZE)
            writer_printf(&out, "?");
        else
            writer_printf(&out, "%" PRId64, shape.sizes[axis]);
    }
    return text;
}

static gpuc_status check_shape(const DataFile *file, FileShape has)
{
    FileShape wants = array_file_shape(&file->array);
    char has_text[SHAPE_TEXT_SIZE];
    char wants_text[SHAPE_TEXT_SIZE];
    if (has.axes == 0)
        return file_fail(file, "it holds one number with no axes, where an array is needed");
    if (has.axes != wants.axes)
        return file_fail(file, "it has %u ax%cs (%s), where the array has %u", has.axes,
                         has.axes == 1 ? 'i' : 'e', shape_text(has_text, has), wants.axes);
    for (uint32_t axis = 0; axis < has.axes; axis++) {
        if (wants.sizes[axis] != GPUC_ANY_SIZE && wants.sizes[axis] != has.sizes[axis])
            return file_fail(file, "its size is %s, where %s is needed", shape_text(has_text, has),
                             shape_text(wants_text, wants));
    }
    return GPUC_OK;
}

gpuc_status file_take_shape(DataFile *file, FileShape shape)
{
    gpuc_status status = check_shape(file, shape);
    for (uint32_t axis = 0; status == GPUC_OK && axis < file->array.axes; axis++)
        file->array.sizes[axis] = shape.sizes[axis];
    return status;
}

gpuc_status file_allocate(DataFile *file, FileShape shape)
{
    gpuc_status status = file_take_shape(file, shape);
    if (status != GPUC_OK)
        return status;

    // Programs multiply sizes in any order, so those beside a zero must not overflow either.
    gpuc_array *array = &file->array;
    char text[SHAPE_TEXT_SIZE];
    ptrdiff_t bytes = array->element.stride;
    bool is_empty = false;
    for (uint32_t axis = 0; axis < array->axes; axis++) {
        int64_t size = array->sizes[axis];
        is_empty |= size == 0;
        if (size > 0 && __builtin_mul_overflow(bytes, size, &bytes))
            return file_fail(file, "its size, %s, overflows", shape_text(text, shape));
    }
    array->data = array_memory_create(is_empty ? 1 : (size_t)bytes, true);
    if (array->data)
        return GPUC_OK;
    device_fail(file->device, GPUC_OUT_OF_MEMORY, "out of memory for the %s array in %s",
                shape_text(text, shape), file->path);
    return GPUC_OUT_OF_MEMORY;
}

// ---- Conversion --------------------------------------------------------------------------------

static bool convert_to_float(gpuc_type to, gpuc_type from, gpuc_value *value)
{
    if (!field_is_float(from) && to == GPUC_F32)
        value->f = field_is_signed(from) ? (float)value->i : (float)value->u;
    else if (!field_is_float(from))
        value->f = field_is_signed(from) ? (double)value->i : (double)value->u;
    if (to == GPUC_F64 || !isfinite(value->f))
        return true;
    value->f = field_round(to, value->f);
    return isfinite(value->f);
}

static bool convert_whole_float(gpuc_type to, gpuc_value *value)
{
    double whole = value->f;
    if (whole < -0x1p63 || whole >= 0x1p64)
        return false;
    *value = whole < 0 ? (gpuc_value){.i = (int64_t)whole} : (gpuc_value){.u = (uint64_t)whole};
    return field_fits(to, whole < 0 ? GPUC_I64 : GPUC_U64, *value);
}

bool number_convert(gpuc_type to, gpuc_type from, gpuc_value *value, char misfit[MISFIT_TEXT_SIZE])
{
    bool fits;
    if (field_is_float(to)) {
        fits = convert_to_float(to, from, value);
    } else if (!field_is_float(from)) {
        fits = field_fits(to, from, *value);
    } else if (value->f == trunc(value->f)) {
        fits = convert_whole_float(to, value);
    } else {
        snprintf(misfit, MISFIT_TEXT_SIZE, "is not a whole number");
        return false;
    }
    if (!fits)
        snprintf(misfit, MISFIT_TEXT_SIZE, "does not fit %s", field_type_name(to));
    return fits;
}
