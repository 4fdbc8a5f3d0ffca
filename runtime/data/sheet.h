// The text of a table, split into rows of cells. What the cells mean is left to table.c.
#ifndef DATA_SHEET_H
#define DATA_SHEET_H

#include "data/formats.h"
#include "data/numeral.h"

typedef struct {
    Slice *cells; // without their quotes and the spaces around them
    size_t count;
    size_t capacity;
    size_t line; // from 1
} SheetRow;

// A place from which rows can be read.
typedef struct {
    const char *at;
    size_t line;
} Cursor;

typedef struct {
    const DataFile *file;
    char *text; // terminated by its only zero byte
    Cursor start;
    char separator; // a space stands for any run of spaces and tabs
} Sheet;

// Reads the whole file, and works out its encoding and its separator.
gpuc_status sheet_open(Sheet *sheet, const DataFile *file);
void sheet_close(Sheet *sheet);

// Reads the next row that has a filled cell. At the end it leaves `row` with no cells.
gpuc_status sheet_next(const Sheet *sheet, Cursor *cursor, SheetRow *row);

#endif
