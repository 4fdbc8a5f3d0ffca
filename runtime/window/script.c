// Frame inputs from a table.
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/ascii.h"
#include "data/formats.h"
#include "data/table.h"
#include "window/frames.h"

#define X(name, text, type) text,
static const char *const NAMES[] = {GPUC_FRAME_FIELDS(X)};
#undef X
#define X(name, text, type) GPUC_##type,
static const gpuc_type TYPES[] = {GPUC_FRAME_FIELDS(X)};
#undef X

typedef struct {
    int64_t index;
    size_t line;
    const double *values;
} ScriptRow;

struct Script {
    NamedTable table;
    gpuc_frame_field fields[GPUC_FRAME_FIELD_COUNT]; // of each column
    ScriptRow *rows;                                 // by index
};

static gpuc_status name_columns(const DataFile *file, Script *script)
{
    const NamedTable *table = &script->table;
    if (!table->names)
        return file_fail(file, "the line above the numbers must name each column, as in "
                               "`index,mouse_x,mouse_down`");
    bool seen[GPUC_FRAME_FIELD_COUNT] = {0};
    for (size_t column = 0; column < table->columns; column++) {
        const char *name = table->names[column];
        gpuc_frame_field field = 0;
        while (field < GPUC_FRAME_FIELD_COUNT && strcmp(NAMES[field], name) != 0)
            field++;
        if (field == GPUC_FRAME_FIELD_COUNT) {
            const char *nearest = gpuc_nearest_name(name, NAMES, GPUC_FRAME_FIELD_COUNT);
            return file_fail(file, "row %zu, column %zu: `frame` has no field `%s`%s%s%s",
                             table->names_line, column + 1, name, nearest ? "; did you mean `" : "",
                             nearest ? nearest : "", nearest ? "`?" : "");
        }
        if (seen[field])
            return file_fail(file, "row %zu, column %zu: `%s` has a column already",
                             table->names_line, column + 1, name);
        seen[field] = true;
        script->fields[column] = field;
    }
    return seen[GPUC_FRAME_INDEX]
               ? GPUC_OK
               : file_fail(file, "it needs a column `index`, to say which frame each row is for");
}

// What a value of this type must be, if `value` is not; else null.
static const char *unmet_rule(gpuc_type type, double value)
{
    if (type == GPUC_BOOL)
        return value == 0 || value == 1 ? NULL : "0, 1, false or true";
    if (type == GPUC_F32)
        return fabs(value) <= FLT_MAX ? NULL : "a finite number";
    return value >= 0 && value <= INT32_MAX && value == floor(value) ? NULL
                                                                     : "a frame's number, from 0";
}

static gpuc_status read_row(const DataFile *file, const Script *script, size_t position,
                            ScriptRow *row)
{
    const NamedTable *table = &script->table;
    *row = (ScriptRow){.line = table->lines[position],
                       .values = table->values + position * table->columns};
    for (size_t column = 0; column < table->columns; column++) {
        gpuc_frame_field field = script->fields[column];
        const char *rule = unmet_rule(TYPES[field], row->values[column]);
        if (rule)
            return file_fail(file, "row %zu, column %zu: `%s` is %s, not %s", row->line, column + 1,
                             NAMES[field], rule, ascii_brief(row->values[column]).text);
        if (field == GPUC_FRAME_INDEX)
            row->index = (int64_t)row->values[column];
    }
    return GPUC_OK;
}

static int compare_indices(const void *a, const void *b)
{
    int64_t left = ((const ScriptRow *)a)->index, right = ((const ScriptRow *)b)->index;
    return (left > right) - (left < right);
}

static gpuc_status read_rows(const DataFile *file, Script *script)
{
    size_t count = script->table.rows;
    ScriptRow *rows = script->rows = calloc(count + 1, sizeof *rows);
    if (!rows)
        return device_out_of_memory(file->device);
    for (size_t i = 0; i < count; i++) {
        gpuc_status status = read_row(file, script, i, &rows[i]);
        if (status != GPUC_OK)
            return status;
    }
    qsort(rows, count, sizeof *rows, compare_indices);
    for (size_t i = 1; i < count; i++) {
        if (rows[i - 1].index == rows[i].index)
            return file_fail(file, "rows %zu and %zu are both for frame %d", rows[i - 1].line,
                             rows[i].line, (int)rows[i].index);
    }
    return GPUC_OK;
}

gpuc_status script_load(gpuc_device *device, const char *path, Script **out)
{
    Script *script = *out = calloc(1, sizeof *script);
    if (!script)
        return device_out_of_memory(device);
    DataFile file = {.device = device, .path = path};
    gpuc_status status = named_table_load(device, path, &script->table);
    if (status == GPUC_OK)
        status = name_columns(&file, script);
    return status == GPUC_OK ? read_rows(&file, script) : status;
}

void script_destroy(Script *script)
{
    if (!script)
        return;
    named_table_free(&script->table);
    free(script->rows);
    free(script);
}

void script_apply(const Script *script, int64_t index, gpuc_value *inputs)
{
    const ScriptRow *row = bsearch(&(ScriptRow){.index = index}, script->rows, script->table.rows,
                                   sizeof *row, compare_indices);
    for (size_t column = 0; row && column < script->table.columns; column++) {
        gpuc_frame_field field = script->fields[column];
        double value = row->values[column];
        inputs[field] =
            TYPES[field] == GPUC_F32 ? (gpuc_value){.f = value} : (gpuc_value){.i = (int64_t)value};
    }
}
