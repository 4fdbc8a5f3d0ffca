// Converts arrays one field at a time. The language's `int` and `float` differ in width between
// host and device, so those four conversions have loops of their own.

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/field.h"
#include "core/writer.h"

bool element_is_valid(const gpuc_element *element)
{
    if (!element->fields)
        return false;
    for (uint32_t i = 0; i < element->field_count; i++) {
        gpuc_field field = element->fields[i];
        if ((unsigned)field.type > GPUC_F64 ||
            (uint64_t)field.offset + field_size(field.type) > element->stride)
            return false;
    }
    return element->field_count > 0;
}

bool element_equals(const gpuc_element *a, const gpuc_element *b)
{
    if (a->stride != b->stride || a->field_count != b->field_count)
        return false;
    for (uint32_t i = 0; i < a->field_count; i++) {
        if (a->fields[i].type != b->fields[i].type || a->fields[i].offset != b->fields[i].offset)
            return false;
    }
    return true;
}

const char *element_describe(const gpuc_element *element, char text[ELEMENT_TEXT_SIZE])
{
    Writer out = writer_start(text, ELEMENT_TEXT_SIZE);
    const gpuc_field *fields = element->fields;
    if (element->field_count == 1 && element->stride == field_size(fields->type)) {
        writer_printf(&out, "%s", field_type_name(fields->type));
        return text;
    }
    for (uint32_t i = 0; i < element->field_count; i++)
        writer_printf(&out, "%s%s at %u", i == 0 ? "{" : ", ", field_type_name(fields[i].type),
                      fields[i].offset);
    writer_printf(&out, "} in %u bytes", element->stride);
    return text;
}

bool element_converts(const gpuc_element *a, const gpuc_element *b)
{
    if (a->field_count != b->field_count)
        return false;
    for (uint32_t i = 0; i < a->field_count; i++) {
        if (field_is_float(a->fields[i].type) != field_is_float(b->fields[i].type))
            return false;
    }
    return true;
}

// One field of every element.
typedef struct {
    gpuc_type type;
    char *first;
    size_t stride;
} FieldColumn;

#define CONVERT_WHILE(To, From, fits)                                      \
    for (; done < count; done++) {                                         \
        From value;                                                        \
        memcpy(&value, from.first + done * from.stride, sizeof value);     \
        if (!(fits))                                                       \
            break;                                                         \
        memcpy(to.first + done * to.stride, &(To){(To)value}, sizeof(To)); \
    }

static bool fits_f32(double value)
{
    return field_fits(GPUC_F32, GPUC_F64, (gpuc_value){.f = value});
}

// Returns how many it converted before one did not fit.
static size_t convert_column(FieldColumn to, FieldColumn from, size_t count)
{
    size_t done = 0;
    if (to.type == GPUC_F32 && from.type == GPUC_F64) {
        CONVERT_WHILE(float, double, fabs(value) <= FLT_MAX || fits_f32(value))
    } else if (to.type == GPUC_F64 && from.type == GPUC_F32) {
        CONVERT_WHILE(double, float, true)
    } else if (to.type == GPUC_I32 && from.type == GPUC_I64) {
        CONVERT_WHILE(int32_t, int64_t, value >= INT32_MIN && value <= INT32_MAX)
    } else if (to.type == GPUC_I64 && from.type == GPUC_I32) {
        CONVERT_WHILE(int64_t, int32_t, true)
    } else if (to.type == GPUC_F32 && from.type == GPUC_F32) {
        CONVERT_WHILE(uint32_t, uint32_t, true) // as bits, which keeps a signalling NaN
    } else {
        for (; done < count; done++) {
            gpuc_value value = field_load(from.type, from.first + done * from.stride);
            if (!field_fits(to.type, from.type, value))
                break;
            field_store(to.type, to.first + done * to.stride, value);
        }
    }
    return done;
}

static FieldColumn column_of(const gpuc_element *layout, const void *data, uint32_t field)
{
    return (FieldColumn){layout->fields[field].type, (char *)data + layout->fields[field].offset,
                         layout->stride};
}

bool element_has_gaps(const gpuc_element *element)
{
    size_t bytes = 0;
    for (uint32_t field = 0; field < element->field_count; field++)
        bytes += field_size(element->fields[field].type);
    return bytes != element->stride;
}

bool element_convert(const gpuc_element *to_layout, void *to, const gpuc_element *from_layout,
                     const void *from, size_t count, Misfit *misfit)
{
    if (element_equals(to_layout, from_layout)) {
        memcpy(to, from, count * to_layout->stride);
        return true;
    }
    size_t fitting = count;
    for (uint32_t field = 0; field < to_layout->field_count; field++) {
        FieldColumn source = column_of(from_layout, from, field);
        FieldColumn target = column_of(to_layout, to, field);
        size_t done = convert_column(target, source, fitting);
        if (done < fitting) {
            fitting = done;
            *misfit = (Misfit){done, source.type, target.type,
                               field_load(source.type, source.first + done * source.stride)};
        }
    }
    return fitting == count;
}
