// Tables of numbers: .csv, .tsv and .txt. A first pass finds where the numbers start, how many
// there are and how they are written; a second converts them.
//
// The danger is a row of data with a mistake in it that passes for a title, so what stands above
// the numbers is skipped only if it could not be such a row.
#include "data/table.h"

#include <stdlib.h>
#include <string.h>

#include "core/field.h"
#include "data/sheet.h"

enum {
    SHOWN_BYTES = 40,
    NUMBER_TEXT_SIZE = 400, // the longest double without an exponent
};

typedef struct {
    Slice text;
    size_t line; // 0 for no cell
    size_t column;
} CellPlace;

typedef struct {
    Sheet sheet;
    Cursor data;
    SheetRow row;
    SheetRow first;  // of the numbers; its filled cells are the table's columns
    SheetRow header; // the last row above them
    size_t rows;
    size_t columns;
    char point;
    CellPlace shows_point;
    bool shows_grouping;
    CellPlace ambiguous[2]; // the first number like 1.234, and the first like 1,234
} Table;

static CellPlace place_in(const SheetRow *row, size_t column)
{
    return (CellPlace){column < row->count ? row->cells[column] : (Slice){"", 0}, row->line,
                       column + 1};
}

static gpuc_status fail_at(const Table *t, CellPlace place, const char *problem)
{
    char shown[SHOWN_BYTES + 1] = "";
    size_t length = place.text.length < SHOWN_BYTES ? place.text.length : SHOWN_BYTES;
    while (length > 0 && length < place.text.length && (place.text.start[length] & 0xc0) == 0x80)
        length--;
    for (size_t i = 0; i < length; i++)
        shown[i] = (char)((unsigned char)place.text.start[i] < ' ' ? ' ' : place.text.start[i]);
    if (place.text.length == 0)
        return file_fail(t->sheet.file, "row %zu, column %zu: the cell %s", place.line,
                         place.column, problem);
    return file_fail(t->sheet.file, "row %zu, column %zu: `%s%s` %s", place.line, place.column,
                     shown, length < place.text.length ? "..." : "", problem);
}

// ---- What stands above the numbers -------------------------------------------------------------

static bool marks_missing_value(Slice cell)
{
    static const char *const WORDS[] = {"na", "n/a", "n.a.", "null", "none",   "nil",   "missing",
                                        "-",  "--",  "?",    ".",    "\u2013", "\u2014"};
    for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++) {
        if (slice_equals_word(cell, WORDS[i]))
            return true;
    }
    return cell.start[0] == '#' && cell.length > 2 && cell.start[1] >= 'A' && cell.start[1] <= 'Z';
}

// Whether a filled cell that is no number is a name or a phrase, rather than a spoilt number such
// as `$5`, `1O` or `N/A`.
static bool is_wording(Slice cell)
{
    bool has_digit = false;
    size_t run = 0;
    for (size_t i = 0; i < cell.length; i++) {
        unsigned char c = (unsigned char)cell.start[i];
        bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
        has_digit |= c >= '0' && c <= '9';
        run = is_letter || c >= 0xc0 ? run + 1 : c >= 0x80 ? run : 0;
        if (run >= 3 || (is_letter && i == 0))
            return !marks_missing_value(cell);
    }
    return !has_digit && !marks_missing_value(cell);
}

typedef struct {
    size_t filled;
    size_t numbers;
    size_t words;
    CellPlace first_other; // the first filled cell that is no number
} Census;

static Census take_census(const SheetRow *row)
{
    Census census = {0};
    for (size_t i = 0; i < row->count; i++) {
        Slice cell = row->cells[i];
        if (cell.length == 0)
            continue;
        census.filled++;
        if (numeral_recognise(cell, &(Notation){0})) {
            census.numbers++;
            continue;
        }
        census.words += is_wording(cell);
        if (!census.first_other.line)
            census.first_other = place_in(row, i);
    }
    return census;
}

static void swap_rows(SheetRow *a, SheetRow *b)
{
    SheetRow kept = *a;
    *a = *b;
    *b = kept;
}

static gpuc_status find_numbers(Table *t)
{
    CellPlace suspect = {0};
    CellPlace words = {0};
    for (Cursor cursor = t->sheet.start;; swap_rows(&t->header, &t->first)) {
        t->data = cursor;
        gpuc_status status = sheet_next(&t->sheet, &cursor, &t->first);
        if (status != GPUC_OK)
            return status;
        if (t->first.count == 0)
            break;
        Census census = take_census(&t->first);
        t->columns = census.filled;
        if (census.numbers == census.filled)
            return GPUC_OK;
        if (!suspect.line && census.words < census.filled)
            suspect = census.first_other;
        words = census.first_other;
    }
    if (suspect.line || words.line)
        return fail_at(t, suspect.line ? suspect : words,
                       "is not a number, and no row holds only numbers");
    return file_fail(t->sheet.file, t->sheet.file->size ? "it holds no numbers" : "it is empty");
}

// A row that has numbers in it, or nothing worded, may be a title if it differs from the data in
// width, or if a plain header follows it.
static gpuc_status check_titles(Table *t)
{
    CellPlace suspect = {0};
    for (Cursor cursor = t->sheet.start; cursor.at < t->data.at;) {
        gpuc_status status = sheet_next(&t->sheet, &cursor, &t->row);
        if (status != GPUC_OK)
            return status;
        Census census = take_census(&t->row);
        bool is_plain = census.numbers == 0 && census.words > 0;
        bool could_be_data = census.filled == t->columns || census.numbers > census.words;
        if (is_plain && census.filled >= t->columns && t->columns > 1)
            suspect = (CellPlace){0};
        else if (!is_plain && could_be_data && !suspect.line)
            suspect = census.first_other;
    }
    if (!suspect.line)
        return GPUC_OK;
    return fail_at(t, suspect, "is not a number; if this row is not data, start it with #");
}

static bool has_space_after_separator(const SheetRow *row)
{
    return row->count > 1 && row->cells[1].length > 0 && row->cells[1].start[-1] == ' ';
}

// The columns that the row above the numbers names. Between spaces a name may be several cells, and
// a comma in a sentence, with a space after it where the numbers have none, separates nothing.
static size_t count_names(const Table *t)
{
    bool is_prose = has_space_after_separator(&t->header) && !has_space_after_separator(&t->first);
    return t->sheet.separator == ' ' || is_prose ? 0 : take_census(&t->header).filled;
}

// A header says how many columns there are, so it can show that the numbers were split wrongly or
// are not all data.
static gpuc_status check_header(const Table *t)
{
    const SheetRow *header = &t->header;
    size_t names = count_names(t);
    if (names == 0)
        return GPUC_OK;
    if (header->count == t->first.count && names + 1 == t->columns &&
        header->cells[0].length == 0 && t->first.cells[0].length > 0)
        return fail_at(t, place_in(header, 0),
                       "is empty, so the numbers below it may be row labels; name the column, or "
                       "save without the index");
    if (names > 1 && names < t->columns && t->sheet.separator == ',')
        return file_fail(t->sheet.file,
                         "row %zu names %zu columns, and row %zu has %zu; if its commas are "
                         "decimal or group thousands, separate the cells with semicolons",
                         header->line, names, t->first.line, t->columns);
    return GPUC_OK;
}

// A column that is empty in every row is no part of the table if a header leaves it unnamed, or if
// it is the margin to the left of several rows.
static gpuc_status check_empty_columns(const Table *t)
{
    size_t names = count_names(t);
    bool has_header = names >= t->columns && names > 1;
    bool in_margin = t->rows > 1 || names > 0;
    for (size_t i = 0; i < t->first.count || (has_header && i < t->header.count); i++) {
        CellPlace cell = place_in(&t->first, i);
        in_margin &= cell.text.length == 0;
        bool is_needed = has_header ? place_in(&t->header, i).text.length > 0 : !in_margin;
        bool under_title = t->columns == 1 && i >= t->first.count;
        if (cell.text.length == 0 && is_needed && !under_title)
            return fail_at(t, cell, "is empty");
    }
    return GPUC_OK;
}

// ---- The first pass ----------------------------------------------------------------------------

static const char *mark_name(char mark)
{
    return mark == '.' ? "point" : "comma";
}

static gpuc_status survey_cell(Table *t, CellPlace place)
{
    Notation notation;
    if (!numeral_recognise(place.text, &notation))
        return fail_at(t, place, "is not a number");
    if (notation.marks == MARKS_AMBIGUOUS && !t->ambiguous[notation.mark == ','].line)
        t->ambiguous[notation.mark == ','] = place;
    if (notation.marks != MARKS_DECIMAL && notation.marks != MARKS_GROUPED)
        return GPUC_OK;
    t->shows_grouping |= notation.marks == MARKS_GROUPED;
    if (!t->point) {
        t->point = notation.mark;
        t->shows_point = place;
    }
    if (t->point == notation.mark)
        return GPUC_OK;
    char problem[MISFIT_TEXT_SIZE];
    snprintf(problem, sizeof problem, "needs a decimal %s, and row %zu, column %zu a decimal %s",
             mark_name(notation.mark), t->shows_point.line, t->shows_point.column,
             mark_name(t->point));
    return fail_at(t, place, problem);
}

static gpuc_status survey_row(Table *t)
{
    gpuc_status status = GPUC_OK;
    for (size_t i = 0; status == GPUC_OK && (i < t->row.count || i < t->first.count); i++) {
        CellPlace own = place_in(&t->row, i);
        CellPlace model = place_in(&t->first, i);
        if (own.text.length > 0)
            status = survey_cell(t, own);
        if (status != GPUC_OK || (own.text.length == 0) == (model.text.length == 0))
            continue;
        char problem[MISFIT_TEXT_SIZE];
        snprintf(problem, sizeof problem, "is empty, where row %zu has a number",
                 own.text.length == 0 ? model.line : own.line);
        return fail_at(t, own.text.length == 0 ? own : model, problem);
    }
    return status;
}

// Where no number shows it, semicolons go with decimal commas and all else with points. The other
// mark groups thousands only if some number shows that it does.
static gpuc_status settle_point(Table *t)
{
    if (!t->point)
        t->point = t->sheet.separator == ';' ? ',' : '.';
    CellPlace doubtful = t->ambiguous[t->point == '.'];
    if (!doubtful.line || t->shows_grouping)
        return GPUC_OK;
    char problem[MISFIT_TEXT_SIZE];
    snprintf(problem, sizeof problem,
             "is ambiguous: its %s may be decimal or group thousands; leave out grouping, or write "
             "a fourth decimal",
             mark_name(t->point == '.' ? ',' : '.'));
    return fail_at(t, doubtful, problem);
}

static gpuc_status table_open(Table *t, const DataFile *file)
{
    gpuc_status status = sheet_open(&t->sheet, file);
    if (status == GPUC_OK)
        status = find_numbers(t);
    if (status == GPUC_OK)
        status = check_titles(t);
    if (status == GPUC_OK)
        status = check_header(t);
    for (Cursor cursor = t->data; status == GPUC_OK; t->rows++) {
        status = sheet_next(&t->sheet, &cursor, &t->row);
        if (status == GPUC_OK && t->row.count == 0)
            break;
        if (status == GPUC_OK)
            status = survey_row(t);
    }
    if (status == GPUC_OK)
        status = check_empty_columns(t);
    return status == GPUC_OK ? settle_point(t) : status;
}

static void table_close(Table *t)
{
    sheet_close(&t->sheet);
    free(t->row.cells);
    free(t->first.cells);
    free(t->header.cells);
}

// ---- The second pass ---------------------------------------------------------------------------

// `lines` may be null.
static gpuc_status convert_rows(Table *t, const gpuc_array *array, size_t *lines)
{
    Cursor cursor = t->data;
    for (size_t row = 0, number = 0; row < t->rows; row++) {
        gpuc_status status = sheet_next(&t->sheet, &cursor, &t->row);
        if (status != GPUC_OK)
            return status;
        if (lines)
            lines[row] = t->row.line;
        for (size_t i = 0; i < t->row.count; i++) {
            if (t->row.cells[i].length == 0)
                continue;
            gpuc_type type = array_number_type(array, number);
            gpuc_value value;
            char misfit[MISFIT_TEXT_SIZE];
            const char *problem = numeral_convert(t->row.cells[i], t->point, type, &value, misfit);
            if (problem)
                return fail_at(t, place_in(&t->row, i), problem);
            field_store(type, array_number_address(array, number++), value);
        }
    }
    return GPUC_OK;
}

gpuc_status table_admit(const DataFile *file)
{
    uint32_t axes = array_file_shape(&file->array).axes;
    if (axes > 2)
        return file_fail(file, "a table has one or two axes, and the array has %u; use .npy", axes);
    return GPUC_OK;
}

static gpuc_status allocate(const Table *t, DataFile *file)
{
    if (array_file_shape(&file->array).axes == 2)
        return file_allocate(file, (FileShape){2, {(int64_t)t->rows, (int64_t)t->columns}});
    if (t->rows == 1 || t->columns == 1)
        return file_allocate(file, (FileShape){1, {(int64_t)(t->rows * t->columns)}});
    bool may_be_decimal = t->columns == 2 && t->sheet.separator == ',';
    return file_fail(file, "it has %zu rows of %zu columns, where the array has one axis%s",
                     t->rows, t->columns,
                     may_be_decimal ? "; if the commas are decimal, use points" : "");
}

gpuc_status table_read(DataFile *file)
{
    Table table = {0};
    gpuc_status status = table_open(&table, file);
    if (status == GPUC_OK)
        status = allocate(&table, file);
    if (status == GPUC_OK)
        status = convert_rows(&table, &file->array, NULL);
    table_close(&table);
    return status;
}

// ---- Named columns -----------------------------------------------------------------------------

static bool copy_names(const Table *t, NamedTable *named)
{
    named->names_line = t->header.count > 0 ? t->header.line : 0;
    if (take_census(&t->header).filled != t->columns)
        return true;
    named->names = calloc(t->columns + 1, sizeof *named->names);
    for (size_t i = 0, count = 0; named->names && i < t->header.count; i++) {
        Slice cell = t->header.cells[i];
        if (cell.length > 0 && !(named->names[count++] = strndup(cell.start, cell.length)))
            return false;
    }
    return named->names != NULL;
}

gpuc_status named_table_load(gpuc_device *device, const char *path, NamedTable *table)
{
    static const gpuc_field NUMBER = {GPUC_F64, 0};
    static const FileFormat CSV = {.separator = ','};
    DataFile file = {
        device, path, &CSV,
        .array = {{&NUMBER, 1, sizeof(double)}, 2, .sizes = {GPUC_ANY_SIZE, GPUC_ANY_SIZE}}};
    Table t = {0};
    gpuc_status status = file_open(&file);
    if (status == GPUC_OK)
        status = table_open(&t, &file);
    if (status == GPUC_OK)
        status = allocate(&t, &file);
    *table = (NamedTable){t.rows, t.columns, .values = file.array.data};
    if (status == GPUC_OK) {
        table->lines = calloc(t.rows + 1, sizeof *table->lines);
        status = table->lines && copy_names(&t, table) ? convert_rows(&t, &file.array, table->lines)
                                                       : device_out_of_memory(device);
    }
    table_close(&t);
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
    FileShape shape = array_file_shape(array);
    size_t columns = shape.axes == 2 ? (size_t)shape.sizes[1] : 1;
    for (size_t i = 0, count = array_number_count(array); i < count && !ferror(file->stream); i++) {
        gpuc_type type = array_number_type(array, i);
        char text[NUMBER_TEXT_SIZE];
        gpuc_format_value(text, sizeof text,
                          (gpuc_format){type == GPUC_BOOL ? GPUC_U8 : type, 0, -1},
                          field_load(type, array_number_address(array, i)));
        fputs(text, file->stream);
        putc((i + 1) % columns == 0 ? '\n' : file->format->separator, file->stream);
    }
    return GPUC_OK;
}
