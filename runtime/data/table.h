// A table with the names of its columns, for readers that go by name.
#ifndef DATA_TABLE_H
#define DATA_TABLE_H

#include "gpuc.h"

typedef struct {
    size_t rows;
    size_t columns;
    double *values;    // row by row
    size_t *lines;     // of each row in the file, from 1
    char **names;      // of each column; null unless the line above the numbers has one for each
    size_t names_line; // 0 if nothing stands above the numbers
} NamedTable;

// Reads text by the rules of .csv, whatever the path's extension.
gpuc_status named_table_load(gpuc_device *device, const char *path, NamedTable *table);

// Also after a failure.
void named_table_free(NamedTable *table);

#endif
