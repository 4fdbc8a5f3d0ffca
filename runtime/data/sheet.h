// The text of a table, as rows of cells. What the rows mean is left to layout.c and table.c.
#ifndef DATA_SHEET_H
#define DATA_SHEET_H

#include <csv.h>

#include "core/heap.h"
#include "core/library.h"
#include "data/table_options.h"

#define LIBCSV_FUNCTIONS(X) X(csv_init) X(csv_parse) X(csv_fini) X(csv_free) X(csv_set_delim)

typedef enum {
    ROW_OF_CELLS,
    ROW_COMMENT, // its cells are those after the `#`
    ROW_TIGHT,   // likewise, with no space after the `#`, so it may be data such as `#1001,2.5`
    ROW_ERROR,   // starts as a spreadsheet's error does, as with `#N/A`, or else is a comment
} SheetRowKind;

typedef struct {
    HEAP_LIST(Slice) cells; // without their quotes and the spaces around them
    HEAP_LIST(char) text;
    size_t line;   // from 1; 0 after the last row
    size_t filled; // the cells that are not empty
    size_t width;  // the cells up to the last of those
    SheetRowKind kind;
    bool starts_quoted;
    bool has_space_after_comma;
} SheetRow;

typedef struct {
    const DataFile *file;
    const TableOptions *options;
    char separator; // a space stands for any run of spaces and tabs, and a newline for none
    struct {
        LIBCSV_FUNCTIONS(LIBRARY_POINTER)
    } lib;
    struct csv_parser parser;
    FILE *stream; // of UTF-8
    long origin;  // of the text in it, after any byte-order mark
    HEAP_LIST(char) buffer;
    size_t unread; // the place in the buffer
    size_t line;   // the last that was read
    bool follows_comment;
    bool has_separator_line;
    bool is_choosing_separator;
} Sheet;

// Leaves the sheet at its first row. Close it after a failure too.
gpuc_status sheet_open(Sheet *sheet, const DataFile *file, const TableOptions *options);
void sheet_close(Sheet *sheet);

void sheet_rewind(Sheet *sheet);

// Reads the next row, be it blank or a comment.
gpuc_status sheet_next(Sheet *sheet, SheetRow *row);

// Repeats for each row that is left, while `*status` is GPUC_OK.
#define SHEET_FOR_EACH(row, sheet, status) \
    while (*(status) == GPUC_OK && (*(status) = sheet_next(sheet, row)) == GPUC_OK && (row)->line)

void row_free(SheetRow *row);

static inline Slice row_cell(const SheetRow *row, size_t column)
{
    return column < row->cells.count ? row->cells.items[column] : (Slice){"", 0};
}

enum {
    SHOWN_CELL_SIZE = 64
};

// The start of a cell, made safe for a message.
const char *cell_show(char shown[SHOWN_CELL_SIZE], Slice cell);

// Fails with the place and the text of a cell, and then the problem.
gpuc_status sheet_fail_at(const Sheet *sheet, const SheetRow *row, size_t column,
                          const char *format, ...) __attribute__((format(printf, 4, 5)));

#endif
