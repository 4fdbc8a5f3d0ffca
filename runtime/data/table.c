// Tables of numbers: .csv, .tsv, .txt and .dat.
//
// One pass converts the rows as it reads them, on the assumption that the decimal mark is the usual
// one, and that a column which is empty in the first row stays so. If a later row shows otherwise,
// a second pass starts with what the first has learnt.
#include "data/table.h"

#include <math.h>
#include <string.h>

#include "core/field.h"
#include "data/layout.h"

enum {
    NUMBER_TEXT_SIZE = 400, // the longest double without an exponent
    COMPLAINT_SIZE = 256,
};

// A cell that may have to be blamed once the whole table has been seen.
typedef struct {
    size_t line; // 0 for no cell
    size_t column;
    char text[SHOWN_CELL_SIZE];
    char problem[MISFIT_TEXT_SIZE];
} KeptCell;

typedef struct {
    TableOptions options;
    Sheet sheet;
    TableLayout layout;
    SheetRow row;
    DataFile *file;

    Columns columns;         // that the array takes
    HEAP_LIST(bool) is_used; // whether each column has been seen to hold anything
    char point;              // the decimal mark that is assumed
    KeptCell shows_point;    // the first number that leaves no doubt of it
    bool shows_grouping;
    bool has_misread;

    // Of one pass:
    HEAP_LIST(char) data;
    Columns *lines; // of each row; may be null
    size_t rows;
    size_t next_field;     // of the element that starts at the end of `data`
    KeptCell ambiguous[2]; // the first number like 1.234, and the first like 1,234
    KeptCell misfit;
    size_t gap;          // the first empty row since the last data; 0 if none
    size_t gap_rows;     // and how many there are
    size_t first_gap;    // between rows of data
    size_t skipped_rows; // likewise
} Table;

static void keep(KeptCell *kept, const SheetRow *row, size_t column, const char *problem)
{
    if (kept->line)
        return;
    *kept = (KeptCell){.line = row->line, .column = column + 1};
    cell_show(kept->text, row_cell(row, column));
    snprintf(kept->problem, sizeof kept->problem, "%s", problem);
}

// ---- Columns -----------------------------------------------------------------------------------

static bool note_used_columns(Table *t, const SheetRow *row)
{
    if (!heap_reserve(&t->is_used, row->width))
        return false;
    while (t->is_used.count < row->width)
        t->is_used.items[t->is_used.count++] = false;
    for (size_t i = 0; i < row->width; i++)
        t->is_used.items[i] |= row->cells.items[i].length > 0;
    return true;
}

// A column that is empty throughout is no part of the table if the header leaves it unnamed, or if
// there is none and the column is a margin.
static bool choose_columns(Table *t, bool has_margin)
{
    const TableLayout *layout = &t->layout;
    size_t named = layout->header.line ? layout->header.width + layout->shift : 0;
    size_t width = named > t->is_used.count ? named : t->is_used.count;
    if (!heap_reserve(&t->columns, width + layout->picked.count))
        return false;
    t->columns.count = layout->picked.count;
    for (size_t i = 0; i < layout->picked.count; i++)
        t->columns.items[i] = layout->picked.items[i];
    for (size_t i = layout->labels; layout->picked.count == 0 && i < width; i++) {
        bool is_expected = named ? row_cell(&layout->header, i - layout->shift).length > 0
                                 : t->columns.count > 0 || !has_margin;
        if (is_expected || (i < t->is_used.count && t->is_used.items[i]))
            t->columns.items[t->columns.count++] = i;
    }
    return true;
}

// ---- Cells -------------------------------------------------------------------------------------

static const char *mark_name(char mark)
{
    return mark == '.' ? "point" : "comma";
}

static gpuc_status note_notation(Table *t, const Numeral *numeral, size_t column)
{
    if (numeral->marks == MARKS_AMBIGUOUS)
        keep(&t->ambiguous[numeral->mark == ','], &t->row, column, "");
    if (numeral->marks != MARKS_DECIMAL && numeral->marks != MARKS_GROUPED)
        return GPUC_OK;
    t->shows_grouping |= numeral->marks == MARKS_GROUPED;
    if (numeral->mark != t->point && t->options.decimal_mark)
        return sheet_fail_at(&t->sheet, &t->row, column, "has no decimal %s", mark_name(t->point));
    if (numeral->mark != t->point && t->shows_point.line)
        return sheet_fail_at(&t->sheet, &t->row, column,
                             "needs a decimal %s, and row %zu, column %zu a decimal %s",
                             mark_name(numeral->mark), t->shows_point.line, t->shows_point.column,
                             mark_name(t->point));
    t->has_misread |= numeral->mark != t->point && (t->ambiguous[0].line || t->ambiguous[1].line);
    t->point = numeral->mark;
    keep(&t->shows_point, &t->row, column, "");
    return GPUC_OK;
}

static gpuc_status read_cell(Table *t, size_t column, gpuc_type type, gpuc_value *value)
{
    Slice cell = t->row.cells.items[column];
    Numeral numeral;
    char misfit[MISFIT_TEXT_SIZE];
    const char *problem = NULL;
    if (cell_is_missing(&t->options, cell)) {
        value->f = NAN;
        problem = field_is_float(type) ? NULL
                                       : "stands for no number, and only a float can be NaN: read "
                                         "the column into floats, or leave it out";
    } else if (numeral_parse(cell, &numeral)) {
        gpuc_status status = note_notation(t, &numeral, column);
        if (status != GPUC_OK)
            return status;
        problem = numeral_convert(&numeral, t->point, type, value, misfit);
    } else {
        TableRange above = {t->layout.first.line, t->row.line - 1}, below = {t->row.line + 1, 0};
        return layout_fail_not_a_number(&t->sheet, &t->row, column, t->rows > 0 ? above : below);
    }
    if (problem)
        keep(&t->misfit, &t->row, column, problem);
    return GPUC_OK;
}

// ---- Rows --------------------------------------------------------------------------------------

static gpuc_status store_row(Table *t)
{
    gpuc_element element = t->file->array.element;
    size_t most = (t->columns.count / element.field_count + 2) * element.stride;
    if (!heap_reserve(&t->data, t->data.count + most) ||
        (t->lines && !heap_reserve(t->lines, t->rows + 1)))
        return device_out_of_memory(t->file->device);
    if (t->lines)
        t->lines->items[t->rows] = t->row.line;
    char certain_point = (char)(t->shows_point.line ? t->point : 0);
    if (element.field_count > 1) // for its padding
        memset(t->data.items + t->data.count, 0, most);
    for (size_t i = 0; i < t->columns.count; i++) {
        gpuc_field field = element.fields[t->next_field];
        gpuc_value value = {0};
        size_t column = t->columns.items[i];
        gpuc_status status = GPUC_OK;
        if (t->options.missing.count > 0 ||
            !numeral_read_plain(t->row.cells.items[column], certain_point, field.type, &value))
            status = read_cell(t, column, field.type, &value);
        if (status != GPUC_OK)
            return status;
        field_store(field.type, t->data.items + t->data.count + field.offset, value);
        if (++t->next_field == element.field_count) {
            t->next_field = 0;
            t->data.count += element.stride;
        }
    }
    t->rows++;
    return GPUC_OK;
}

// Cells that are too few or too many may have slipped into other columns.
static gpuc_status check_width(const Table *t, size_t needed)
{
    const TableLayout *layout = &t->layout;
    const SheetRow *row = &t->row;
    size_t most = layout->header.line ? layout->header.cells.count + layout->shift
                                      : layout->first.cells.count;
    if (row->cells.count < needed)
        return file_fail(
            t->file,
            "row %zu, column %zu: the row ends, where the table has %zu columns. If it "
            "is not data, `%crows=A-B` after the file's name says which rows are",
            row->line, row->cells.count + 1, needed, option_joint(t->file));
    if (row->width > most && (layout->picked.count > 0 || layout->header.line))
        return sheet_fail_at(&t->sheet, row, row->width - 1,
                             "lies beyond the %zu columns of row %zu", most,
                             layout->header.line ? layout->header.line : layout->first.line);
    return GPUC_OK;
}

static bool takes_first_column(const Table *t)
{
    for (size_t i = 0; i < t->columns.count; i++) {
        if (t->columns.items[i] == 0)
            return true;
    }
    return false;
}

// `width` is that of the data. A lone `""` is how pandas writes an empty cell in a single column.
static gpuc_status read_row(Table *t, size_t width)
{
    const SheetRow *row = &t->row;
    bool has_shape_of_data = row->cells.count >= width && row->width <= t->layout.first.cells.count;
    if (row->kind == ROW_TIGHT && row->cells.count == width && width > 1 && !takes_first_column(t))
        return file_fail(t->file,
                         "row %zu starts with `#`, as a comment does, but has the cells of data. "
                         "After the file's name, write `%ccomments=no` if it is data, or "
                         "`%ccomments=yes`",
                         row->line, option_joint(t->file), option_joint(t->file));
    if (row->kind != ROW_OF_CELLS && (row->kind != ROW_ERROR || !has_shape_of_data))
        return GPUC_OK;
    if (t->rows == 0 && width > 1 && row_is_rule(&t->sheet, row))
        return GPUC_OK;
    if (row->filled == 0 && !(width == 1 && row->cells.count == 1 && row->starts_quoted)) {
        t->gap = t->gap_rows++ == 0 ? row->line : t->gap;
        return GPUC_OK;
    }
    if (t->rows > 0 && t->gap_rows > 0) {
        t->first_gap = t->skipped_rows == 0 ? t->gap : t->first_gap;
        t->skipped_rows += t->gap_rows;
    }
    t->gap_rows = 0;
    gpuc_status status = check_width(t, width);
    bool has_more = (row->width > width ? row->width : width) > t->layout.labels + t->columns.count;
    if (status == GPUC_OK && has_more && t->layout.picked.count == 0 && !note_used_columns(t, row))
        return device_out_of_memory(t->file->device);
    return status == GPUC_OK ? store_row(t) : status;
}

static gpuc_status read_rows(Table *t)
{
    const TableLayout *layout = &t->layout;
    size_t width = layout->header.line ? layout->header.width + layout->shift : layout->first.width;
    for (size_t i = 0; i < t->columns.count; i++)
        width = t->columns.items[i] >= width ? t->columns.items[i] + 1 : width;
    t->data.count = t->rows = t->next_field = t->gap_rows = t->skipped_rows = 0;
    t->ambiguous[0].line = t->ambiguous[1].line = t->misfit.line = 0;
    t->has_misread = false;

    gpuc_status status = GPUC_OK;
    sheet_rewind(&t->sheet);
    SHEET_FOR_EACH (&t->row, &t->sheet, &status) {
        if (t->options.rows.last && t->row.line > t->options.rows.last)
            break;
        if (t->row.line >= layout->first_line)
            status = read_row(t, width);
    }
    return status;
}

// ---- The whole ---------------------------------------------------------------------------------

static gpuc_status fail_kept(const Table *t, const KeptCell *cell, const char *problem)
{
    return file_fail(t->file, "row %zu, column %zu: %s%s%s %s", cell->line, cell->column,
                     *cell->text ? "`" : "the empty cell", cell->text, *cell->text ? "`" : "",
                     problem);
}

// The mark that is not decimal groups thousands only if some number shows that it does.
static gpuc_status check_marks(const Table *t)
{
    const KeptCell *doubtful = &t->ambiguous[t->point == '.'];
    if (!doubtful->line || t->shows_grouping || t->options.decimal_mark)
        return GPUC_OK;
    char problem[COMPLAINT_SIZE], joint = option_joint(t->file);
    snprintf(problem, sizeof problem,
             "is ambiguous: its %s may be decimal or group thousands. After the file's name, write "
             "`%cdecimal=point` or `%cdecimal=comma`",
             mark_name(t->point == '.' ? ',' : '.'), joint, joint);
    return fail_kept(t, doubtful, problem);
}

static gpuc_status adopt_numbers(Table *t)
{
    DataFile *file = t->file;
    int64_t rows = (int64_t)t->rows, columns = (int64_t)t->columns.count;
    FileShape shape = {2, {rows, columns}};
    if (array_file_shape(&file->array).axes == 1) {
        bool may_be_decimal = columns == 2 && t->sheet.separator == ',' && !t->layout.header.line;
        if (rows > 1 && columns > 1)
            return file_fail(file,
                             "it has %zu rows of %zu columns, where the array has one axis. After "
                             "the file's name, `:NAME` or `:columns=2` picks a column%s",
                             t->rows, t->columns.count,
                             may_be_decimal ? ", and `:separator=none` makes the commas decimal"
                                            : "");
        shape = (FileShape){1, {rows * columns}};
    }
    gpuc_status status = file_take_shape(file, shape);
    if (status != GPUC_OK || t->misfit.line)
        return status == GPUC_OK ? fail_kept(t, &t->misfit, t->misfit.problem) : status;
    file->array.data = realloc(t->data.items, t->data.count + 1);
    t->data.items = file->array.data ? NULL : t->data.items;
    return file->array.data ? GPUC_OK : device_out_of_memory(file->device);
}

static gpuc_status read_numbers(Table *t)
{
    t->point = t->options.decimal_mark;
    if (!t->point)
        t->point = t->sheet.separator == ';' ? ',' : '.';
    if (!note_used_columns(t, &t->layout.first) || !choose_columns(t, true))
        return device_out_of_memory(t->file->device);
    size_t assumed = t->columns.count;
    gpuc_status status = read_rows(t);
    if (status == GPUC_OK && !choose_columns(t, t->rows > 1 || t->layout.first_line > 1))
        return device_out_of_memory(t->file->device);
    if (status == GPUC_OK && (t->has_misread || t->columns.count != assumed))
        status = read_rows(t);
    return status == GPUC_OK ? check_marks(t) : status;
}

static gpuc_status table_load(Table *t, DataFile *file)
{
    t->file = file;
    gpuc_status status = table_options_parse(file, &t->options);
    if (status == GPUC_OK)
        status = sheet_open(&t->sheet, file, &t->options);
    if (status == GPUC_OK)
        status = layout_find(&t->sheet, &t->layout);
    if (status == GPUC_OK)
        status = read_numbers(t);
    if (status == GPUC_OK)
        status = adopt_numbers(t);
    if (status == GPUC_OK && t->skipped_rows > 0)
        device_log_printf(file->device, GPUC_LOG_NOTICE,
                          "%s: skipped %zu empty row%s between rows of data, from row %zu",
                          file->path, t->skipped_rows, t->skipped_rows > 1 ? "s" : "",
                          t->first_gap);
    return status;
}

static void table_free(Table *t)
{
    sheet_close(&t->sheet);
    table_options_free(&t->options);
    layout_free(&t->layout);
    row_free(&t->row);
    free(t->columns.items);
    free(t->is_used.items);
    free(t->data.items);
}

gpuc_status table_admit(const DataFile *file)
{
    uint32_t axes = array_file_shape(&file->array).axes;
    if (axes > 2)
        return file_fail(file, "a table has one or two axes, and the array has %u; use .npy", axes);
    if (file->writing && file->part)
        return file_fail(file, "`:%s` follows its name, but a table is written whole", file->part);
    return GPUC_OK;
}

gpuc_status table_read(DataFile *file)
{
    Table table = {0};
    gpuc_status status = table_load(&table, file);
    table_free(&table);
    return status;
}

// ---- Named columns -----------------------------------------------------------------------------

static bool copy_names(const Table *t, NamedTable *named)
{
    const TableLayout *layout = &t->layout;
    named->names_line = layout->header.line;
    if (!layout->header.line)
        return true;
    named->names = calloc(t->columns.count + 1, sizeof *named->names);
    for (size_t i = 0; named->names && i < t->columns.count; i++) {
        char shown[SHOWN_CELL_SIZE];
        Slice name = row_cell(&layout->header, t->columns.items[i] - layout->shift);
        if (!(named->names[i] = strdup(cell_show(shown, name))))
            return false;
    }
    return named->names != NULL;
}

gpuc_status named_table_load(gpuc_device *device, const char *path, NamedTable *table)
{
    static const gpuc_field NUMBER = {GPUC_F64, 0};
    FileName name = file_name_split(path);
    DataFile file = {
        device, name.path, .part = name.part,
        .array = {{&NUMBER, 1, sizeof(double)}, 2, .sizes = {GPUC_ANY_SIZE, GPUC_ANY_SIZE}}};
    Columns lines = {0};
    Table t = {.lines = &lines};
    gpuc_status status = file_open(&file);
    if (status == GPUC_OK)
        status = table_load(&t, &file);
    *table = (NamedTable){t.rows, t.columns.count, .values = file.array.data, .lines = lines.items};
    if (status == GPUC_OK && !copy_names(&t, table))
        status = device_out_of_memory(device);
    table_free(&t);
    if (file.stream)
        fclose(file.stream);
    return status;
}

void named_table_free(NamedTable *table)
{
    for (size_t i = 0; table->names && i < table->columns; i++)
        free(table->names[i]);
    free(table->names);
    free(table->lines);
    free(table->values);
}

// ---- Writing -----------------------------------------------------------------------------------

gpuc_status table_write(const DataFile *file)
{
    const gpuc_array *array = &file->array;
    char separator = file->format->separator;
    for (const char *at = file_column_names(file); at; at = *at ? at + 1 : NULL)
        putc(*at == ',' ? separator : *at ? *at : '\n', file->stream);
    FileShape shape = array_file_shape(array);
    size_t columns = shape.axes == 2 ? (size_t)shape.sizes[1] : 1;
    for (size_t i = 0, count = array_number_count(array); i < count && !ferror(file->stream); i++) {
        gpuc_type type = array_number_type(array, i);
        char text[NUMBER_TEXT_SIZE];
        gpuc_format_value(text, sizeof text,
                          (gpuc_format){type == GPUC_BOOL ? GPUC_U8 : type, 0, -1},
                          field_load(type, array_number_address(array, i)));
        fputs(text, file->stream);
        putc((i + 1) % columns == 0 ? '\n' : separator, file->stream);
    }
    return GPUC_OK;
}
