#include "data/sheet.h"

#include <stdlib.h>
#include <string.h>

enum {
    END_OF_FILE_MARK = 0x1a, // as DOS programs leave
    SAMPLED_LINES = 1000,
};

// ---- Encodings ---------------------------------------------------------------------------------

// Characters beyond 16 bits occur only in titles, so their halves may stay apart.
static char *from_utf16(const unsigned char *bytes, size_t *length, bool big_endian)
{
    unsigned char *text = calloc(*length / 2 * 3 + 1, 1);
    size_t count = 0;
    for (size_t i = 0; text && i + 1 < *length; i += 2) {
        unsigned unit = (unsigned)bytes[i + !big_endian] << 8 | bytes[i + big_endian];
        int trailing = (unit >= 0x80) + (unit >= 0x800);
        text[count++] =
            (unsigned char)((trailing ? 0xff80U >> trailing : 0) | unit >> 6 * trailing);
        while (trailing-- > 0)
            text[count++] = (unsigned char)(0x80 | (unit >> 6 * trailing & 0x3f));
    }
    *length = count;
    return (char *)text;
}

// Other encodings can stay as they are: only ASCII matters, and the marks that numeral.c knows.
static gpuc_status decode(Sheet *sheet, size_t *length)
{
    const unsigned char *bytes = (const unsigned char *)sheet->text;
    if (file_recognise(bytes, *length))
        return file_fail_foreign(sheet->file, "a table of text");
    if (*length < 2)
        return GPUC_OK;
    bool big_endian = (bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]);
    bool little_endian = (bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]);
    if (!big_endian && !little_endian)
        return GPUC_OK;
    if (*length % 2 != 0)
        return file_fail(sheet->file, "it starts as UTF-16 text, but has an odd number of bytes");
    char *text = from_utf16(bytes, length, big_endian);
    if (!text)
        return device_out_of_memory(sheet->file->device);
    free(sheet->text);
    sheet->text = text;
    return GPUC_OK;
}

// ---- Lines and cells ---------------------------------------------------------------------------

static bool starts_with(const char *text, const char *prefix)
{
    while (*prefix && *text == *prefix)
        text++, prefix++;
    return !*prefix;
}

static bool ends_line(char c)
{
    return c == '\n' || c == '\r' || c == '\0';
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

// `\r\r\n` is what Python's csv module writes on Windows to a file opened the usual way.
static void next_line(Cursor *cursor)
{
    cursor->at += strcspn(cursor->at, "\r\n");
    cursor->at += starts_with(cursor->at, "\r\r\n") ? 3
                  : starts_with(cursor->at, "\r\n") ? 2
                                                    : *cursor->at != '\0';
    cursor->line++;
}

// A spreadsheet's error values look like comments, and must not vanish as such.
static bool starts_comment(const char *at)
{
    static const char *const ERRORS[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NAME?", "#NUM!",   "#NULL!",  "#SPILL!",
                                         "#CALC!", "#ERROR!", "#WERT!",  "#NV"};
    if (*at != '#')
        return false;
    for (size_t i = 0; i < sizeof ERRORS / sizeof *ERRORS; i++) {
        if (starts_with(at, ERRORS[i]))
            return false;
    }
    // #VALEUR!, #ZAHL! and their kin in other languages.
    size_t capitals = strspn(at + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return capitals < 3 || at[1 + capitals] != '!';
}

static Slice trim(Slice cell)
{
    static const char *const SPACES[] = {" ", "\t", "\u00a0", "\xa0", "\u200b", "\ufeff"};
    for (size_t i = 0; i < sizeof SPACES / sizeof *SPACES && cell.length > 0;) {
        char first = cell.start[0];
        char last = cell.start[cell.length - 1];
        if (first > ' ' && first <= '~' && last > ' ' && last <= '~')
            break;
        size_t length = strlen(SPACES[i]);
        if (cell.length >= length && memcmp(cell.start, SPACES[i], length) == 0)
            cell.start += length;
        else if (cell.length < length ||
                 memcmp(cell.start + cell.length - length, SPACES[i], length) != 0)
            length = 0;
        cell.length -= length;
        i = length > 0 ? 0 : i + 1;
    }
    return cell;
}

static void skip_padding(const Sheet *sheet, Cursor *cursor)
{
    while (*cursor->at == ' ' || (*cursor->at == '\t' && sheet->separator != '\t'))
        cursor->at++;
}

static bool ends_cell(const Sheet *sheet, const char *at)
{
    return ends_line(*at) || *at == sheet->separator ||
           (is_blank(*at) && (sheet->separator == ' ' || starts_comment(at + 1)));
}

// Leaves the cursor after the closing quote.
static bool skip_quoted(Cursor *cursor)
{
    for (cursor->at++; *cursor->at;) {
        if (ends_line(*cursor->at))
            next_line(cursor);
        else if (*cursor->at++ == '"' && *cursor->at != '"')
            return true;
        else if (cursor->at[-1] == '"')
            cursor->at++;
    }
    return false;
}

// Text after a closing quote makes the quotes part of the cell.
static bool read_cell(const Sheet *sheet, Cursor *cursor, Slice *cell)
{
    const char *start = cursor->at;
    if (*start == '"' && !skip_quoted(cursor))
        return false;
    const char *after_quote = cursor->at;
    while (!ends_cell(sheet, cursor->at))
        cursor->at++;
    *cell = trim((Slice){start, (size_t)(cursor->at - start)});
    if (*start == '"' && cell->start + cell->length == after_quote)
        *cell = trim((Slice){start + 1, cell->length - 2});
    return true;
}

static bool row_add(SheetRow *row, Slice cell)
{
    if (row->count == row->capacity) {
        size_t capacity = 2 * row->capacity + 16;
        Slice *cells = realloc(row->cells, capacity * sizeof *cells);
        if (!cells)
            return false;
        row->cells = cells;
        row->capacity = capacity;
    }
    row->cells[row->count++] = cell;
    return true;
}

// Leaves out the empty cells at the row's end.
static gpuc_status read_row(const Sheet *sheet, Cursor *cursor, SheetRow *row)
{
    size_t filled = 0;
    row->line = cursor->line;
    for (;;) {
        skip_padding(sheet, cursor);
        if (ends_line(*cursor->at) || starts_comment(cursor->at))
            break;
        Slice cell;
        if (!read_cell(sheet, cursor, &cell))
            return file_fail(sheet->file, "row %zu, column %zu: a quote is never closed", row->line,
                             row->count + 1);
        if (!row_add(row, cell))
            return device_out_of_memory(sheet->file->device);
        filled = cell.length > 0 ? row->count : filled;
        cursor->at += *cursor->at == sheet->separator;
    }
    row->count = filled;
    next_line(cursor);
    return GPUC_OK;
}

gpuc_status sheet_next(const Sheet *sheet, Cursor *cursor, SheetRow *row)
{
    gpuc_status status = GPUC_OK;
    for (row->count = 0; status == GPUC_OK && row->count == 0 && *cursor->at;)
        status = read_row(sheet, cursor, row);
    return status;
}

// ---- The separator -----------------------------------------------------------------------------

// In order of precedence: a comma may be decimal and a space may be padding, so they come last.
static const char SEPARATORS[] = ";|\t, ";

// The separator that one line suggests, or the terminator of SEPARATORS.
static size_t suggest_separator(const char *at, bool *has_words)
{
    size_t best = strlen(SEPARATORS);
    size_t letters = 0;
    char previous = 0; // outside blanks
    for (bool quoted = false; !ends_line(*at) && (quoted || !starts_comment(at)); at++) {
        quoted ^= *at == '"';
        bool is_letter = (*at | 0x20) >= 'a' && (*at | 0x20) <= 'z';
        letters = is_letter ? letters + 1 : 0;
        *has_words |= letters > 1;
        const char *found = quoted ? NULL : strchr(SEPARATORS, *at);
        if (!is_blank(*at))
            previous = *at;
        else if (!previous || previous == ',' || (!is_blank(at[1]) && strchr("\r\n#,", at[1])) ||
                 (is_blank(at[1]) && *at == ' '))
            found = NULL;
        if (found && (size_t)(found - SEPARATORS) < best)
            best = (size_t)(found - SEPARATORS);
    }
    *has_words |= !previous;
    return best;
}

// Lines without words decide, since a title may hold any mark. Excel can also be told outright.
static void choose_separator(Sheet *sheet)
{
    const char *hint = sheet->start.at + (*sheet->start.at == '"');
    if (starts_with(hint, "sep=") && hint[4] && strchr(SEPARATORS, hint[4])) {
        sheet->separator = hint[4];
        next_line(&sheet->start);
        return;
    }
    size_t best = strlen(SEPARATORS);
    size_t of_last_line = best;
    size_t sampled = 0;
    for (Cursor cursor = sheet->start; *cursor.at && sampled < SAMPLED_LINES; next_line(&cursor)) {
        bool has_words = false;
        size_t own = suggest_separator(cursor.at, &has_words);
        of_last_line = SEPARATORS[own] ? own : of_last_line;
        best = !has_words && own < best ? own : best;
        sampled += !has_words;
    }
    best = sampled > 0 ? best : of_last_line;
    sheet->separator = (char)(SEPARATORS[best] ? SEPARATORS[best] : sheet->file->format->separator);
}

// ---- Opening -----------------------------------------------------------------------------------

gpuc_status sheet_open(Sheet *sheet, const DataFile *file)
{
    size_t length = (size_t)file->size;
    *sheet = (Sheet){.file = file, .text = calloc(length + 1, 1)};
    if (!sheet->text)
        return device_out_of_memory(file->device);
    gpuc_status status = file_read_exactly(file, sheet->text, length);
    if (status != GPUC_OK || (status = decode(sheet, &length)) != GPUC_OK)
        return status;

    length -= length > 0 && sheet->text[length - 1] == END_OF_FILE_MARK;
    sheet->text[length] = '\0';
    sheet->start = (Cursor){sheet->text + (starts_with(sheet->text, "\ufeff") ? 3 : 0), 1};
    if (strlen(sheet->text) < length) {
        Cursor cursor = sheet->start;
        while (cursor.at[strcspn(cursor.at, "\r\n")])
            next_line(&cursor);
        return file_fail(file, "row %zu holds a zero byte, which text never does", cursor.line);
    }
    choose_separator(sheet);
    return GPUC_OK;
}

void sheet_close(Sheet *sheet)
{
    free(sheet->text);
}
