// What a user may say of a table after its name, as in `day.csv:price,qty,rows=3-`.
#ifndef DATA_TABLE_OPTIONS_H
#define DATA_TABLE_OPTIONS_H

#include "core/heap.h"
#include "data/formats.h"
#include "data/numeral.h"

// Counted from 1, with both ends. `last` is SIZE_MAX if it was left open.
typedef struct {
    size_t first;
    size_t last;
} TableRange;

typedef HEAP_LIST(Slice) Slices;

// Zero means that nothing was said.
typedef struct {
    Slices names;
    HEAP_LIST(TableRange) columns;
    TableRange rows;
    Slices missing;
    char separator;
    char decimal_mark;
    enum {
        COMMENTS_IF_SURE,
        COMMENTS_ALL,
        COMMENTS_NONE
    } comments;
} TableOptions;

// From file->part. Free them after a failure too.
gpuc_status table_options_parse(const DataFile *file, TableOptions *options);
void table_options_free(TableOptions *options);

// Adds the pieces of `text` that its commas separate. False if memory runs out.
bool slices_add_all(Slices *slices, const char *text);

// Whether the cell is empty, or has a text that stands for that, as R's NA does.
static inline bool cell_is_missing(const TableOptions *options, Slice cell)
{
    for (size_t i = 0; i < options->missing.count; i++) {
        if (slices_are_equal(cell, options->missing.items[i]))
            return true;
    }
    return cell.length == 0 || slices_are_equal(cell, (Slice){"NA", 2});
}

// What goes between the file's name, as it was given, and a further option.
static inline char option_joint(const DataFile *file)
{
    return file->part ? ',' : ':';
}

#endif
