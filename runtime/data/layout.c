// Finds the data of a table whose columns go by position.
//
// The danger is a row of data with a mistake in it that passes for a title, or a header that passes
// for data. So only one row that has the shape of data is skipped, the header, and only if it is
// plainly worded. Any doubt is an error, which the option `rows` settles.
#include "data/layout.h"

#include <string.h>

enum {
    SAMPLED_ROWS = 100
};

// ---- Cells and rows ----------------------------------------------------------------------------

// Whether a filled cell that is no number is a name or a phrase, rather than a spoilt number such
// as `$5`, `<LOD`, `1O` or `N/A`.
static bool is_wording(Slice cell)
{
    static const char *const NO_VALUE[] = {"na",  "n/a",  "n.a.",  "nd",      "n.d.",   "null",
                                           "nil", "none", "error", "missing", "\u2013", "\u2014"};
    for (size_t i = 0; i < sizeof NO_VALUE / sizeof *NO_VALUE; i++) {
        if (slice_equals_word(cell, NO_VALUE[i]))
            return false;
    }
    bool is_bracketed = cell.start[0] == '<' && cell.start[cell.length - 1] == '>';
    if ((strchr("#<>~", cell.start[0]) && !is_bracketed) ||
        (cell.length > 4 && memcmp(cell.start, "Err:", 4) == 0))
        return false;
    bool has_digit = false;
    size_t run = 0;
    for (size_t i = 0; i < cell.length; i++) {
        unsigned char c = (unsigned char)cell.start[i];
        bool is_letter = ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c >= 0xc0;
        has_digit |= c >= '0' && c <= '9';
        run = is_letter ? run + 1 : c >= 0x80 ? run : 0;
        if (run >= 3 || (is_letter && i == 0 && c < 0x80))
            return true;
    }
    return !has_digit && !strchr("-?.*", cell.start[0]);
}

static bool is_in_view(const TableOptions *options, size_t column)
{
    for (size_t i = 0; i < options->columns.count; i++) {
        if (options->columns.items[i].first <= column + 1 &&
            column < options->columns.items[i].last)
            return true;
    }
    return options->columns.count == 0;
}

Census census_take(const Sheet *sheet, const SheetRow *row, size_t first)
{
    Census census = {.first_other = SIZE_MAX};
    for (size_t i = first; i < row->width; i++) {
        Slice cell = row->cells.items[i];
        if (cell.length == 0 || !is_in_view(sheet->options, i))
            continue;
        census.filled++;
        if (numeral_is_one(cell)) {
            census.numbers++;
            continue;
        }
        census.missing += cell_is_missing(sheet->options, cell);
        census.words += is_wording(cell) && !cell_is_missing(sheet->options, cell);
        if (census.first_other == SIZE_MAX && !cell_is_missing(sheet->options, cell))
            census.first_other = i;
    }
    return census;
}

bool row_is_rule(const Sheet *sheet, const SheetRow *row)
{
    bool may_be_data = sheet->separator != ' ' && sheet->separator != '|' &&
                       (row->cells.count > 1 || sheet->separator == '\n');
    size_t dashes = 0;
    for (size_t i = 0; !may_be_data && i < row->text.count; i++) {
        if (!strchr("-=+:", row->text.items[i]))
            return false;
        dashes++;
    }
    return dashes > 2 * row->filled;
}

static bool is_noise(const Sheet *sheet, const SheetRow *row)
{
    return row->filled == 0 || row->kind == ROW_COMMENT || row->kind == ROW_TIGHT ||
           row_is_rule(sheet, row) ||
           (row->kind == ROW_ERROR && row->cells.count == 1 && sheet->separator != '\n');
}

void rows_swap(SheetRow *a, SheetRow *b)
{
    SheetRow kept = *a;
    *a = *b;
    *b = kept;
}

static bool is_whole(Slice cell)
{
    size_t sign = cell.length > 1 && cell.start[0] == '-';
    size_t end = sign;
    while (end < cell.length && cell.start[end] >= '0' && cell.start[end] <= '9')
        end++;
    return end > sign && end == cell.length;
}

static bool is_count(Slice cell, size_t count)
{
    char text[24];
    snprintf(text, sizeof text, "%zu", count);
    return slice_equals_word(cell, text);
}

// pandas names the columns of a plain array 0, 1, 2 and so on.
static bool counts_from_zero(const SheetRow *row, size_t first)
{
    for (size_t i = first; i < row->width; i++) {
        if (!is_count(row->cells.items[i], i - first))
            return false;
    }
    return row->width > first;
}

// ---- Row labels --------------------------------------------------------------------------------

// pandas and R's write.csv leave the labels' name empty. R's write.table leaves it out, and then
// the header could be a title, or the numbers could have decimal commas.
void layout_find_labels(const Sheet *sheet, TableLayout *layout)
{
    const SheetRow *header = &layout->header, *first = &layout->first;
    Slice corner = row_cell(header, 0), label = row_cell(first, 0);
    bool is_text = label.length > 0 && !numeral_is_one(label) && is_wording(label);
    bool is_no_title =
        sheet->separator != ',' && (is_text || (sheet->separator != ' ' && is_count(label, 1)));
    bool is_short =
        header->filled == header->cells.count && header->filled + 1 == first->cells.count;
    bool is_unnamed = corner.length == 0 && header->filled + 1 == header->width &&
                      first->width <= header->width && header->width <= first->cells.count;
    layout->shift =
        header->line && is_short &&
        ((header->starts_quoted && first->starts_quoted) || (header->filled > 1 && is_no_title));
    layout->labels =
        header->line && (layout->shift || is_unnamed || slice_equals_word(corner, "Unnamed: 0"));
}

// ---- The first row of data ---------------------------------------------------------------------

gpuc_status layout_fail_not_a_number(const Sheet *sheet, const SheetRow *row, size_t column,
                                     TableRange other_rows)
{
    char shown[SHOWN_CELL_SIZE], joint = option_joint(sheet->file);
    return sheet_fail_at(sheet, row, column,
                         "is not a number. After the file's name, `%cmissing=%s` takes it for an "
                         "empty cell, `%crows=%zu-%.0zu` leaves the row out, and `%cNAME,NAME` "
                         "picks columns",
                         joint, cell_show(shown, row_cell(row, column)), joint, other_rows.first,
                         other_rows.last, joint);
}

static gpuc_status fail_doubtful(const Sheet *sheet, const SheetRow *row, size_t column,
                                 const char *doubt, size_t next_line)
{
    char joint = option_joint(sheet->file);
    return sheet_fail_at(sheet, row, column,
                         "%s. After the file's name, write `%crows=%zu-` if the data starts below, "
                         "or `%crows=%zu-` if this row is data",
                         doubt, joint, next_line, joint, row->line);
}

// A row with no number is one of empty cells only below a header. By itself NA could be a name.
static bool holds_data(const Sheet *sheet, const TableLayout *layout)
{
    const SheetRow *header = &layout->header, *row = &layout->first;
    Census census = census_take(sheet, row, layout->labels);
    return census.first_other == SIZE_MAX &&
           (census.numbers > 0 || numeral_is_one(row_cell(row, 0)) ||
            (header->line && header->cells.count + layout->shift == row->cells.count));
}

// Leaves the row above it as the header. Rows that the options skip may be data, and then the
// header is the row above those.
static gpuc_status find_first_row(Sheet *sheet, TableLayout *layout)
{
    size_t start = sheet->options->rows.first;
    bool has_passed_data = false;
    gpuc_status status = GPUC_OK;
    sheet_rewind(sheet);
    SHEET_FOR_EACH (&layout->first, sheet, &status) {
        if (is_noise(sheet, &layout->first))
            continue;
        layout_find_labels(sheet, layout);
        bool is_data = holds_data(sheet, layout);
        if (start ? layout->first.line >= start : is_data)
            break;
        has_passed_data |= is_data && layout->header.line;
        if (!has_passed_data)
            rows_swap(&layout->header, &layout->first);
    }
    return status;
}

// Blames the first cell that keeps a row with numbers from being data, or else the last row.
static gpuc_status fail_without_data(Sheet *sheet, TableLayout *layout)
{
    const DataFile *file = sheet->file;
    if (!layout->header.line || sheet->options->rows.first)
        return file_fail(file, file->size == 0              ? "it is empty"
                               : sheet->options->rows.first ? "it has no numbers in those rows"
                                                            : "it holds no numbers");
    gpuc_status status = GPUC_OK;
    sheet_rewind(sheet);
    SHEET_FOR_EACH (&layout->first, sheet, &status) {
        Census census = census_take(sheet, &layout->first, 0);
        if (!is_noise(sheet, &layout->first) && census.numbers > 0 &&
            layout->first.cells.count == layout->header.cells.count)
            return layout_fail_not_a_number(sheet, &layout->first, census.first_other,
                                            (TableRange){layout->first.line + 1, 0});
    }
    size_t column = census_take(sheet, &layout->header, 0).first_other;
    return status ? status
                  : sheet_fail_at(sheet, &layout->header, column == SIZE_MAX ? 0 : column,
                                  "is not a number, and no row holds only numbers");
}

// ---- What stands above it ----------------------------------------------------------------------

// A comma in a sentence has a space after it, where the numbers have none.
static bool is_prose(const Sheet *sheet, const SheetRow *row, const SheetRow *data)
{
    return sheet->separator == ' ' || (row->has_space_after_comma && !data->has_space_after_comma);
}

static bool has_shape_of_header(const Sheet *sheet, const TableLayout *layout)
{
    const SheetRow *header = &layout->header, *first = &layout->first;
    if (header->width > first->cells.count)
        return first->cells.count > 1 && !is_prose(sheet, header, first);
    for (size_t i = layout->labels; i < first->width; i++) {
        if (first->cells.items[i].length > 0 && row_cell(header, i - layout->shift).length == 0)
            return false;
    }
    return header->line;
}

static bool is_worded(const Sheet *sheet, const SheetRow *row)
{
    Census census = census_take(sheet, row, 0);
    bool repeats = row->filled > 1;
    for (size_t i = 1; i < row->width; i++)
        repeats &= slices_are_equal(row->cells.items[i], row->cells.items[0]);
    return census.numbers + census.missing == 0 && census.words > 0 && !repeats;
}

// Whether a row that is not the header could be data with a mistake in it.
static bool could_be_data(const Sheet *sheet, const TableLayout *layout, const SheetRow *row)
{
    const SheetRow *first = &layout->first;
    Census census = census_take(sheet, row, 0);
    bool fits = row->cells.count >= first->width && row->width <= first->cells.count;
    bool starts_worded = census.first_other != SIZE_MAX &&
                         census_take(sheet, row, census.first_other).filled == census.filled &&
                         is_wording(row->cells.items[census.first_other]);
    if (layout->header.line)
        return fits && !starts_worded;
    return census.numbers > census.words ||
           (fits && (!starts_worded || row->filled >= first->filled));
}

static gpuc_status fail_at_row(Sheet *sheet, const TableLayout *layout, SheetRow *row, size_t line)
{
    gpuc_status status = GPUC_OK;
    sheet_rewind(sheet);
    SHEET_FOR_EACH (row, sheet, &status) {
        size_t column = census_take(sheet, row, 0).first_other;
        if (row->line == line && column == SIZE_MAX)
            return fail_doubtful(sheet, row, 0, "may be a name or an empty cell",
                                 layout->first.line);
        if (row->line == line)
            return layout_fail_not_a_number(sheet, row, column,
                                            (TableRange){layout->first.line, 0});
    }
    return status;
}

// Below a header, every row is data. A blank line sets apart what stands above a header.
static gpuc_status check_titles(Sheet *sheet, const TableLayout *layout, SheetRow *row)
{
    const SheetRow *first = &layout->first;
    bool may_have_twin = sheet->separator == ' ' && first->width > 1;
    size_t spoilt = 0;
    size_t twin = 0; // the second row that could be the header
    bool follows_header = false;
    gpuc_status status = GPUC_OK;
    sheet_rewind(sheet);
    SHEET_FOR_EACH (row, sheet, &status) {
        if (row->line >= first->line)
            break;
        if (row->filled == 0 && row->kind == ROW_OF_CELLS && row->line < layout->header.line)
            spoilt = twin = follows_header = 0;
        if (is_noise(sheet, row))
            continue;
        if (row->line == layout->header.line ||
            (is_worded(sheet, row) && row->width == first->width &&
             row->filled + layout->labels >= first->filled)) {
            twin = follows_header && !twin && !may_have_twin ? row->line : twin;
            follows_header = true;
        } else if (!spoilt && ((follows_header && !layout->header.line) ||
                               could_be_data(sheet, layout, row))) {
            spoilt = row->line;
        }
    }
    if (status != GPUC_OK || !(spoilt || twin))
        return status;
    return fail_at_row(sheet, layout, row, spoilt ? spoilt : twin);
}

// A header with too few names shows that the rows were split wrongly, or start with labels.
static gpuc_status check_short_header(const Sheet *sheet, const TableLayout *layout,
                                      const SheetRow *second)
{
    const SheetRow *header = &layout->header, *first = &layout->first;
    char joint = option_joint(sheet->file);
    if (header->filled < 2 || header->filled >= first->filled || sheet->options->columns.count > 0)
        return GPUC_OK;
    if (sheet->separator == ',' && !is_prose(sheet, header, first))
        return file_fail(sheet->file,
                         "row %zu names %zu columns, and row %zu has %zu, so its commas may be "
                         "decimal or group thousands. If they separate columns, write "
                         "`%ccolumns=1-` after the file's name",
                         header->line, header->filled, first->line, first->filled, joint);
    Slice label = row_cell(first, 0);
    bool may_be_label = sheet->separator == ' '
                            ? is_count(label, 1) && is_count(row_cell(second, 0), 2)
                            : is_whole(label) && sheet->separator != ',';
    if (header->cells.count + 1 == first->filled && may_be_label && is_worded(sheet, header))
        return sheet_fail_at(sheet, first, 0,
                             "may be a row's label, since row %zu has no name for it. After the "
                             "file's name, write `%ccolumns=2-` if it is, or `%ccolumns=1-`",
                             header->line, joint, joint);
    return GPUC_OK;
}

// ---- Headers that are made of numbers ----------------------------------------------------------

static gpuc_status next_row(Sheet *sheet, SheetRow *row)
{
    gpuc_status status = GPUC_OK;
    SHEET_FOR_EACH (row, sheet, &status) {
        if (!is_noise(sheet, row))
            break;
    }
    return status;
}

// pandas writes every float with a point. `row` is the second.
static gpuc_status all_are_floats(Sheet *sheet, SheetRow *row, bool *answer)
{
    gpuc_status status = GPUC_OK;
    *answer = row->line;
    for (size_t i = 0; i < SAMPLED_ROWS && row->line && *answer && status == GPUC_OK; i++) {
        *answer = !is_whole(row_cell(row, 0));
        status = next_row(sheet, row);
    }
    return status;
}

// The first row has only numbers, and the sheet is just after the second.
static gpuc_status check_numbered_header(Sheet *sheet, TableLayout *layout, SheetRow *second)
{
    SheetRow *first = &layout->first;
    Slice label = row_cell(second, 0);
    if (first->filled + 1 == first->width && row_cell(first, 0).length == 0 && label.length > 0) {
        if (numeral_is_one(label) ? is_whole(label) && counts_from_zero(first, 1)
                                  : is_wording(label)) {
            rows_swap(&layout->header, first);
            rows_swap(first, second);
            layout->labels = 1;
        } else if (is_count(label, 0) || is_count(label, 1)) {
            return fail_doubtful(sheet, first, 0, "is empty, as in a header over row labels",
                                 second->line);
        }
        return GPUC_OK;
    }
    size_t next_line = second->line;
    gpuc_status status = GPUC_OK;
    bool is_doubtful = counts_from_zero(first, 0) && !is_count(label, first->width);
    if (is_doubtful && (first->width == 1 || sheet->separator == ' '))
        status = all_are_floats(sheet, second, &is_doubtful);
    if (status != GPUC_OK || !is_doubtful)
        return status;
    return fail_doubtful(sheet, first, 0, "may be a column's name, as pandas numbers them from 0",
                         next_line);
}

// ---- The whole ---------------------------------------------------------------------------------

static gpuc_status pick_by_position(const Sheet *sheet, TableLayout *layout)
{
    size_t named = layout->header.line ? layout->header.width + layout->shift : 0;
    size_t width = named > layout->first.width ? named : layout->first.width;
    for (size_t i = 0; i < sheet->options->columns.count; i++) {
        TableRange range = sheet->options->columns.items[i];
        size_t last = range.last == SIZE_MAX ? width : range.last;
        size_t highest = last > range.first ? last : range.first;
        if (highest > layout->first.cells.count)
            return file_fail(sheet->file, "row %zu has no column %zu", layout->first.line, highest);
        if (!heap_reserve(&layout->picked, layout->picked.count + highest))
            return device_out_of_memory(sheet->file->device);
        for (size_t column = range.first; column <= highest; column++)
            layout->picked.items[layout->picked.count++] = column - 1;
    }
    return GPUC_OK;
}

static gpuc_status find_by_position(Sheet *sheet, TableLayout *layout, SheetRow *spare)
{
    gpuc_status status = find_first_row(sheet, layout);
    if (status != GPUC_OK || !layout->first.line)
        return status == GPUC_OK ? fail_without_data(sheet, layout) : status;
    bool is_told = sheet->options->rows.first > 0;
    size_t last_title = layout->header.line;
    bool is_shaped = has_shape_of_header(sheet, layout);
    status = next_row(sheet, spare);
    if (status == GPUC_OK && !is_shaped)
        status = check_short_header(sheet, layout, spare);
    if (!is_shaped || !(is_told || is_worded(sheet, &layout->header)))
        layout->header.line = layout->shift = layout->labels = 0;
    if (status == GPUC_OK && !is_told && !layout->header.line && spare->line)
        status = check_numbered_header(sheet, layout, spare);
    if (status == GPUC_OK && !is_told && last_title)
        status = check_titles(sheet, layout, spare);
    layout->first_line = (layout->header.line ? layout->header.line : last_title) + 1;
    return status == GPUC_OK ? pick_by_position(sheet, layout) : status;
}

gpuc_status layout_find(Sheet *sheet, TableLayout *layout)
{
    *layout = (TableLayout){0};
    gpuc_status status = layout_find_by_name(sheet, layout);
    if (status == GPUC_OK && layout->picked.count == 0) {
        SheetRow spare = {0};
        layout->header.line = 0;
        status = find_by_position(sheet, layout, &spare);
        row_free(&spare);
    }
    if (sheet->options->rows.first)
        layout->first_line = sheet->options->rows.first;
    return status;
}

void layout_free(TableLayout *layout)
{
    row_free(&layout->header);
    row_free(&layout->first);
    free(layout->picked.items);
}
