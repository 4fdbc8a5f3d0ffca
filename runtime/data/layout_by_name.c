// Finds the header that has the wanted names. All that stands above it is a title, and all below it
// is data, so nothing has to be guessed.
#include <string.h>

#include "core/ascii.h"
#include "core/writer.h"
#include "data/layout.h"

enum {
    LISTED_NAMES_SIZE = 160
};

#define NO_COLUMN SIZE_MAX

// `Unit price` is the column of a field `unit_price`, and `at_x` that of `at.x`.
static int folded(char c)
{
    return c == ' ' || c == '-' || c == '.' ? '_' : ascii_lower(c);
}

static bool are_alike(Slice a, Slice b)
{
    for (size_t i = 0; a.length == b.length && i < a.length; i++) {
        if (folded(a.start[i]) != folded(b.start[i]))
            return false;
    }
    return a.length == b.length;
}

// As `x` is of `at.x`.
static bool is_last_part(Slice part, Slice name)
{
    const char *start = name.start + name.length - (part.length < name.length ? part.length : 0);
    return part.length < name.length && start[-1] == '.' &&
           are_alike(part, (Slice){start, part.length});
}

// The closest match counts. `*twin` receives another that is as close.
static size_t find_name(const Slice *cells, size_t count, Slice name, size_t *twin)
{
    static bool (*const TESTS[])(Slice, Slice) = {slices_are_equal, are_alike, is_last_part};
    size_t found = *twin = NO_COLUMN;
    for (size_t test = 0; test < sizeof TESTS / sizeof *TESTS && found == NO_COLUMN; test++) {
        for (size_t i = 0; i < count; i++) {
            if (TESTS[test](cells[i], name))
                *(found == NO_COLUMN ? &found : twin) = i;
        }
    }
    return found;
}

static size_t count_matches(const SheetRow *row, const Slices *names)
{
    size_t matches = 0;
    for (size_t i = 0; row->line && i < names->count; i++)
        matches +=
            find_name(row->cells.items, row->width, names->items[i], &(size_t){0}) != NO_COLUMN;
    return matches;
}

// ---- The header --------------------------------------------------------------------------------

static bool is_comment(const SheetRow *row)
{
    return row->kind == ROW_COMMENT || row->kind == ROW_TIGHT;
}

// Leaves the row with the most names as the header, or if none has any, the last that has no number
// above one that has. numpy.savetxt writes its header as a comment, just above the data.
static gpuc_status find_header(Sheet *sheet, TableLayout *layout, const Slices *names,
                               SheetRow *comment)
{
    size_t start = sheet->options->rows.first, best = 0;
    bool has_met_numbers = false;
    SheetRow *row = &layout->first;
    gpuc_status status = GPUC_OK;
    SHEET_FOR_EACH (row, sheet, &status) {
        if (row->filled > 0 && is_comment(row))
            rows_swap(comment, row);
        if (!row->line || row->filled == 0 || comment->line > row->line || row_is_rule(sheet, row))
            continue;
        Census census = census_take(sheet, row, 0);
        size_t matches = start && row->line >= start ? 0 : count_matches(row, names);
        SheetRow *candidate = row;
        if (matches == 0 && census.numbers > 0 && comment->width == row->cells.count) {
            candidate = comment;
            matches = count_matches(comment, names);
        }
        bool is_data = start ? row->line >= start : census.numbers == row->filled;
        has_met_numbers |= census.numbers > 0 || is_data;
        if (matches > best || (best == 0 && !has_met_numbers)) {
            best = matches;
            rows_swap(&layout->header, candidate);
        }
        comment->line = 0;
        if (best == names->count || is_data)
            break;
    }
    return status;
}

static gpuc_status find_row_below(Sheet *sheet, TableLayout *layout)
{
    gpuc_status status = GPUC_OK;
    SheetRow *row = &layout->first;
    layout->first_line = layout->header.line + 1;
    sheet_rewind(sheet);
    SHEET_FOR_EACH (row, sheet, &status) {
        if (row->line >= layout->first_line && row->line >= sheet->options->rows.first &&
            row->filled > 0 && !is_comment(row) && !row_is_rule(sheet, row))
            break;
    }
    return status;
}

static gpuc_status fail_unmatched(const Sheet *sheet, const SheetRow *header, Slice name)
{
    char list[LISTED_NAMES_SIZE], shown[SHOWN_CELL_SIZE], joint = option_joint(sheet->file);
    if (!header->line)
        return file_fail(sheet->file,
                         "it has no header, so no column `%s`. To pick columns by position, write "
                         "`:columns=1-2` after the file's name",
                         cell_show(shown, name));
    Writer out = writer_start(list, sizeof list);
    for (size_t i = 0; i < header->width; i++) {
        if (header->cells.items[i].length == 0)
            continue;
        bool is_full = out.length + SHOWN_CELL_SIZE + sizeof ", ``, ..." > sizeof list;
        writer_printf(&out, is_full ? "%s..." : "%s`%s`", out.length > 0 ? ", " : "",
                      cell_show(shown, header->cells.items[i]));
        if (is_full)
            break;
    }
    return file_fail(sheet->file,
                     "row %zu has no column `%s`, only %s. After the file's name, `%cNAME,NAME` or "
                     "`%ccolumns=1-2` picks columns in the array's order",
                     header->line, cell_show(shown, name), list, joint, joint);
}

// ---- Picking -----------------------------------------------------------------------------------

static gpuc_status pick(const Sheet *sheet, TableLayout *layout, const Slices *names)
{
    const SheetRow *header = &layout->header;
    if (!heap_reserve(&layout->picked, names->count))
        return device_out_of_memory(sheet->file->device);
    for (size_t i = 0; i < names->count; i++) {
        size_t twin, count = header->line ? header->width : 0;
        size_t column = find_name(header->cells.items, count, names->items[i], &twin);
        for (size_t k = 0; column != NO_COLUMN && k < i; k++) {
            if (layout->picked.items[k] == column + layout->shift &&
                !are_alike(names->items[k], names->items[i]))
                column = NO_COLUMN;
        }
        if (column == NO_COLUMN)
            return fail_unmatched(sheet, header, names->items[i]);
        if (twin != NO_COLUMN)
            return sheet_fail_at(
                sheet, header, twin,
                "names column %zu too. To pick one, write `:columns=%zu` after the "
                "file's name",
                column + 1, column + 1 + layout->shift);
        layout->picked.items[layout->picked.count++] = column + layout->shift;
    }
    return GPUC_OK;
}

// A name that is a field's goes to that field, wherever it stands. The rest keep their order.
static bool match_fields(Slices *names, const Slices *fields)
{
    Slice *ordered = calloc(names->count, sizeof *ordered);
    for (size_t i = 0; ordered && i < names->count; i++) {
        size_t field = find_name(fields->items, fields->count, names->items[i], &(size_t){0});
        if (field != NO_COLUMN && !ordered[field].start) {
            ordered[field] = names->items[i];
            names->items[i].start = NULL;
        }
    }
    for (size_t i = 0, field = 0; ordered && i < names->count; i++) {
        while (names->items[i].start && ordered[field].start)
            field++;
        if (names->items[i].start)
            ordered[field] = names->items[i];
    }
    if (ordered)
        memcpy(names->items, ordered, names->count * sizeof *ordered);
    free(ordered);
    return ordered;
}

static gpuc_status find_named(Sheet *sheet, TableLayout *layout, const Slices *names,
                              bool is_required)
{
    SheetRow comment = {0};
    gpuc_status status = find_header(sheet, layout, names, &comment);
    row_free(&comment);
    if (status == GPUC_OK)
        status = find_row_below(sheet, layout);
    if (status != GPUC_OK)
        return status;
    layout_find_labels(sheet, layout);
    const SheetRow *header = &layout->header;
    bool is_title = header->width + layout->shift != layout->first.width || !header->line;
    if (!is_required && is_title && count_matches(header, names) == 0)
        return GPUC_OK;
    return pick(sheet, layout, names);
}

gpuc_status layout_find_by_name(Sheet *sheet, TableLayout *layout)
{
    const TableOptions *options = sheet->options;
    // The options belong to this reading of the file, so their names can be put in order.
    Slices asked = options->names, fields = {0};
    gpuc_status status = GPUC_OK;
    if (!slices_add_all(&fields, file_column_names(sheet->file)) ||
        (asked.count > 0 && asked.count == fields.count && !match_fields(&asked, &fields)))
        status = device_out_of_memory(sheet->file->device);
    else if (asked.count > 0)
        status = find_named(sheet, layout, &asked, true);
    else if (fields.count > 0 && options->columns.count == 0)
        status = find_named(sheet, layout, &fields, false);
    free(fields.items);
    return status;
}
