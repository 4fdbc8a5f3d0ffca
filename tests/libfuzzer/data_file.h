// What the targets for the readers of data files share.
#ifndef TESTS_LIBFUZZER_DATA_FILE_H
#define TESTS_LIBFUZZER_DATA_FILE_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/field.h"
#include "data/formats.h"

static void require(bool holds)
{
    if (!holds)
        abort();
}

// Gives whether the bytes are such an array. If they are not, the error must name the file.
static bool read_bytes(DataFile *file, const void *bytes, size_t size)
{
    file->size = size;
    file->stream = size > 0 ? fmemopen((void *)bytes, size, "rb") : tmpfile();
    require(file->stream && file_choose_format(file) == GPUC_OK);
    gpuc_status status = file->format->read(file);
    fclose(file->stream);
    require(status == GPUC_OK || (status == GPUC_BAD_REQUEST &&
                                  strstr(gpuc_device_error(file->device)->message, file->path)));
    return status == GPUC_OK;
}

// What has been read must come back from the format's writer, number for number.
static inline void require_round_trip(DataFile file)
{
    char *bytes;
    size_t size;
    file.stream = open_memstream(&bytes, &size);
    require(file.stream && file.format->write(&file) == GPUC_OK && fclose(file.stream) == 0);
    DataFile again = file;
    // A first row of 0, 1, 2 could be a header.
    again.part = file.format->separator && !file.field_names ? "rows=1-" : NULL;
    require(read_bytes(&again, bytes, size));
    for (size_t i = 0, count = array_number_count(&file.array); i < count; i++) {
        gpuc_type type = array_number_type(&file.array, i);
        gpuc_value before = field_load(type, array_number_address(&file.array, i));
        gpuc_value after = field_load(type, array_number_address(&again.array, i));
        require(before.u == after.u || (field_is_float(type) && isnan(before.f) && isnan(after.f)));
    }
    free(again.array.data);
    free(bytes);
}

// Tries the bytes as arrays of several types, with up to `most_axes` axes. `model` has the names.
static inline void fuzz_reader(DataFile model, uint32_t most_axes, const uint8_t *bytes,
                               size_t size)
{
    static const gpuc_field FIELDS[] = {{GPUC_F64, 0}, {GPUC_F32, 0}, {GPUC_I64, 0},
                                        {GPUC_U8, 0},  {GPUC_F32, 0}, {GPUC_F32, 8}};
    static const gpuc_element ELEMENTS[] = {{&FIELDS[0], 1, 8},
                                            {&FIELDS[1], 1, 4},
                                            {&FIELDS[2], 1, 8},
                                            {&FIELDS[3], 1, 1},
                                            {&FIELDS[4], 2, 16}};
    gpuc_device *device;
    require(gpuc_device_create(NULL, &device) == GPUC_OK);
    for (size_t i = 0; i < sizeof ELEMENTS / sizeof *ELEMENTS; i++) {
        for (uint32_t axes = 1; axes + (ELEMENTS[i].field_count > 1) <= most_axes; axes++) {
            DataFile file = {device, model.path, .array = {ELEMENTS[i], .axes = axes},
                             .part = model.part,
                             .field_names = ELEMENTS[i].field_count > 1 ? model.field_names : NULL};
            for (uint32_t axis = 0; axis < axes; axis++)
                file.array.sizes[axis] = GPUC_ANY_SIZE;
            if (read_bytes(&file, bytes, size)) {
                require(model.part || array_number_count(&file.array) <= size);
                file.part = NULL;
                if (array_number_count(&file.array) > 0 || !file.format->separator)
                    require_round_trip(file);
            }
            free(file.array.data);
        }
    }
    gpuc_device_destroy(device);
}

#endif
