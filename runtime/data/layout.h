// Where in a sheet the data lies: below which row, and in which columns.
#ifndef DATA_LAYOUT_H
#define DATA_LAYOUT_H

#include "data/sheet.h"

typedef HEAP_LIST(size_t) Columns;

typedef struct {
    size_t first_line; // that may hold data
    SheetRow header;   // its line is 0 if there is none
    SheetRow first;    // of the data; its line is 0 if there is none
    size_t shift;      // 1 if the header has no cell for the row labels, as R writes it
    size_t labels;     // 1 if the first column holds row labels
    Columns picked;    // in the array's order; none if the array takes all that hold data
} TableLayout;

// Free the layout after a failure too.
gpuc_status layout_find(Sheet *sheet, TableLayout *layout);
void layout_free(TableLayout *layout);

// Whether it only underlines a header.
bool row_is_rule(const Sheet *sheet, const SheetRow *row);

// Fails because a cell of the data is no number. `other_rows` ends with 0 if it is open.
gpuc_status layout_fail_not_a_number(const Sheet *sheet, const SheetRow *row, size_t column,
                                     TableRange other_rows);

// ---- For layout_by_name.c and layout.c ---------------------------------------------------------

// What the cells of a row are, in the columns from `first` on that the options do not leave out.
typedef struct {
    size_t filled;
    size_t numbers;
    size_t missing; // filled with a text that stands for an empty cell
    size_t words;
    size_t first_other; // the first column with a filled cell that is no number
} Census;

Census census_take(const Sheet *sheet, const SheetRow *row, size_t first);

void rows_swap(SheetRow *a, SheetRow *b);

// Sets `shift` and `labels` if `header` and `first` show row labels.
void layout_find_labels(const Sheet *sheet, TableLayout *layout);

// Picks the columns that the options or the struct's fields name. It picks none if there are no
// such names, or if only a struct has them and the table has no header.
gpuc_status layout_find_by_name(Sheet *sheet, TableLayout *layout);

#endif
