// libcsv splits the cells. It is given a line at a time, since it knows nothing of comments and
// does not count lines.
#include "data/sheet.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "core/utf8.h"
#include "core/writer.h"

enum {
    READ_BYTES = 1 << 16,
    LOOKAHEAD = 5, // bytes: the longest end of a line, and the start of a comment
    SIGNATURE_BYTES = 16,
    SAMPLED_ROWS = 200,
    WEIGHT_OF_PURE_ROW = 8,
    PROBLEM_SIZE = 384,
};

// ---- Lines -------------------------------------------------------------------------------------

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

// Keeps what is unread, and a zero byte after it.
static gpuc_status refill(Sheet *sheet)
{
    size_t kept = sheet->buffer.count - sheet->unread;
    if (!heap_reserve(&sheet->buffer, 2 * kept + READ_BYTES))
        return device_out_of_memory(sheet->file->device);
    char *bytes = memmove(sheet->buffer.items, sheet->buffer.items + sheet->unread, kept);
    sheet->unread = 0;
    sheet->buffer.count =
        kept + fread(bytes + kept, 1, sheet->buffer.capacity - kept - 1, sheet->stream);
    bytes[sheet->buffer.count] = '\0';
    return ferror(sheet->stream) ? file_fail_errno(sheet->file, errno) : GPUC_OK;
}

// Gives the line without its end, or a null after the last. It lasts until the next is read.
static gpuc_status read_line(Sheet *sheet, char **line, size_t *length)
{
    for (;;) {
        *line = sheet->buffer.items + sheet->unread;
        *length = strcspn(*line, "\r\n");
        if (sheet->unread + *length + LOOKAHEAD < sheet->buffer.count || feof(sheet->stream))
            break;
        gpuc_status status = refill(sheet);
        if (status != GPUC_OK)
            return status;
    }
    const char *end = *line + *length;
    sheet->line++;
    if (!*end && sheet->unread + *length < sheet->buffer.count)
        return file_fail(sheet->file,
                         "row %zu holds a zero byte, so it is not UTF-8 text. UTF-16 needs a "
                         "byte-order mark, and raw numbers need the extension .bin",
                         sheet->line);
    // Python's csv module writes `\r\r\n` on Windows, to a file that was opened the usual way.
    sheet->unread += *length + (*end != '\r'                 ? *end != '\0'
                                : starts_with(end, "\r\r\n") ? 3
                                                             : 1 + (size_t)(end[1] == '\n'));
    *line = *length > 0 || *end ? *line : NULL;
    return GPUC_OK;
}

// ---- Comments ----------------------------------------------------------------------------------

// Whether the cell at this `#` looks like a spreadsheet's error, in any language: `#NOM?`, `#N/B`,
// `#ДЕЛ/0!`, or the `#####` of a column that was too narrow.
static bool starts_error(const Sheet *sheet, const char *hash, const char *end)
{
    const char *at = hash + 1;
    bool is_spelt = at < end && ((*at >= 'A' && *at <= 'Z') || *at & 0x80);
    while (at < end && *at != sheet->separator && !is_blank(*at) &&
           (is_spelt ? *at < 'a' || *at > 'z' : *at == '#'))
        at++;
    bool is_long = at - hash > 2;
    while (at < end && is_blank(*at) && *at != sheet->separator && sheet->separator != ' ')
        at++;
    return is_long && (at == end || *at == sheet->separator || is_blank(*at));
}

static SheetRowKind kind_of(const Sheet *sheet, const char *start, const char *end)
{
    if (start == end || *start != '#' || sheet->options->comments == COMMENTS_NONE)
        return ROW_OF_CELLS;
    if (sheet->options->comments == COMMENTS_ALL)
        return ROW_COMMENT;
    bool is_banner =
        start + strspn(start, "#") == end &&
        (sheet->follows_comment || starts_with(sheet->buffer.items + sheet->unread, "# "));
    if (is_banner || is_blank(start[1]))
        return ROW_COMMENT;
    return starts_error(sheet, start, end) ? ROW_ERROR : ROW_TIGHT;
}

// A comment may follow a number, as in `1,2 # note`.
static char *end_before_comment(const Sheet *sheet, char *start, char *end)
{
    char *hash = memchr(start, '#', (size_t)(end - start));
    if (!hash || hash == start || !is_blank(hash[-1]) || sheet->options->comments == COMMENTS_NONE)
        return end;
    bool starts_cell = hash[-1] == '\t' && sheet->separator == '\t' && !is_blank(hash[1]);
    char *last = hash - 1;
    while (last > start && is_blank(*last))
        last--;
    bool is_quoted = false;
    for (const char *at = start; at < hash; at++)
        is_quoted ^= *at == '"';
    bool follows_number = strchr("0123456789.\"", *last) || is_blank(hash[1]);
    return follows_number && !starts_cell && !is_quoted && !starts_error(sheet, hash, end)
               ? last + 1
               : end;
}

// ---- Cells -------------------------------------------------------------------------------------

typedef struct {
    SheetRow *row;
    size_t bytes; // that libcsv has been given, which bound the cells and their text
    bool joins_separators;
    bool is_complete;
    bool is_out_of_memory;
} RowBuilder;

// The text may move until the row is complete, so a cell has only its length so far.
static void on_cell(void *text, size_t length, void *context)
{
    const RowBuilder *builder = context;
    SheetRow *row = builder->row;
    if (!text && builder->joins_separators)
        return;
    row->cells.items[row->cells.count++].length = length;
    row->text.count += length;
    if (text)
        memcpy(row->text.items + row->text.count - length, text, length);
}

static void on_row(int terminator, void *context)
{
    (void)terminator;
    ((RowBuilder *)context)->is_complete = true;
}

static bool is_graphic(char c)
{
    return c > ' ' && c <= '~';
}

// DOS programs end a file with \x1a, and joined files have byte-order marks inside.
static Slice trim(Slice cell)
{
    static const char *const SPACES[] = {" ", "\t", "\x1a", "\u00a0", "\u200b", "\ufeff"};
    for (size_t i = 0; i < sizeof SPACES / sizeof *SPACES && cell.length > 0;) {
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

static void finish_row(SheetRow *row)
{
    const char *text = row->text.items;
    for (size_t i = 0; i < row->cells.count; i++) {
        Slice *cell = &row->cells.items[i];
        cell->start = text;
        text += cell->length;
        if (cell->length > 0 && !(is_graphic(text[-1]) && is_graphic(cell->start[0])))
            *cell = trim(*cell);
        row->filled += cell->length > 0;
        row->width = cell->length > 0 ? i + 1 : row->width;
    }
}

// Gives whether a quote is left open, so that the row goes on in the next line.
static bool feed(Sheet *sheet, RowBuilder *builder, char *start, char *end, bool was_open)
{
    size_t length = (size_t)(end - start) + 1;
    for (char *tab = start;
         builder->joins_separators && (tab = memchr(tab, '\t', (size_t)(end - tab)));)
        *tab = ' ';
    builder->bytes += length;
    char after = *end;
    *end = '\n';
    builder->is_out_of_memory =
        !heap_reserve(&builder->row->cells, builder->row->cells.count + length) ||
        !heap_reserve(&builder->row->text, builder->bytes) ||
        sheet->lib.csv_parse(&sheet->parser, start, length, on_cell, on_row, builder) < length;
    *end = after;
    if (builder->is_complete || builder->is_out_of_memory)
        return false;
    bool is_open = was_open;
    for (const char *at = start; at < end; at++)
        is_open ^= *at == '"';
    // libcsv also waits after `"a"b`, and would take the rows below into that cell.
    if (is_open && builder->row->kind == ROW_OF_CELLS)
        return true;
    sheet->lib.csv_fini(&sheet->parser, on_cell, on_row, builder);
    return false;
}

static gpuc_status split(Sheet *sheet, SheetRow *row, char *start, char *end)
{
    RowBuilder builder = {row, .joins_separators = sheet->separator == ' '};
    for (bool is_open = false; feed(sheet, &builder, start, end, is_open); is_open = true) {
        size_t length;
        gpuc_status status = read_line(sheet, &start, &length);
        if (status != GPUC_OK)
            return status;
        if (!start && !sheet->is_choosing_separator)
            return file_fail(sheet->file, "row %zu, column %zu: a quote is never closed", row->line,
                             row->cells.count + 1);
        if (!start)
            break;
        end = start + length;
    }
    finish_row(row);
    return builder.is_out_of_memory ? device_out_of_memory(sheet->file->device) : GPUC_OK;
}

gpuc_status sheet_next(Sheet *sheet, SheetRow *row)
{
    row->cells.count = row->text.count = row->line = row->filled = row->width = 0;
    char *start;
    size_t length;
    gpuc_status status = read_line(sheet, &start, &length);
    if (status != GPUC_OK || !start)
        return status;
    char *end = start + length;
    // A tab at either end may be padding, so it says nothing of the separator.
    bool keeps_tabs = sheet->separator == '\t' && !sheet->is_choosing_separator;
    while (start < end && (*start == ' ' || (*start == '\t' && !keeps_tabs)))
        start++;
    while (start < end && is_blank(end[-1]) && !keeps_tabs)
        end--;

    row->line = sheet->line;
    row->kind = kind_of(sheet, start, end);
    sheet->follows_comment = row->kind == ROW_COMMENT;
    if (row->kind == ROW_COMMENT || row->kind == ROW_TIGHT)
        start++;
    else
        end = end_before_comment(sheet, start, end);
    const char *comma = memchr(start, ',', (size_t)(end - start));
    row->has_space_after_comma = comma && comma[1] == ' ';
    row->starts_quoted = *start == '"';
    return sheet->has_separator_line && row->line == 1 ? GPUC_OK : split(sheet, row, start, end);
}

void row_free(SheetRow *row)
{
    free(row->cells.items);
    free(row->text.items);
}

void sheet_rewind(Sheet *sheet)
{
    fseek(sheet->stream, sheet->origin, SEEK_SET);
    sheet->buffer.count = sheet->unread = sheet->line = 0;
    sheet->buffer.items[0] = '\0';
    sheet->follows_comment = false;
    sheet->lib.csv_fini(&sheet->parser, NULL, NULL, NULL);
    sheet->lib.csv_set_delim(&sheet->parser,
                             (unsigned char)(sheet->separator == '\n' ? 0 : sheet->separator));
}

// ---- The separator -----------------------------------------------------------------------------

// In order of precedence: a comma may be decimal and a space may be padding, so they come last.
static const char SEPARATORS[] = ";|\t, ";

// Rows that split into numbers count most, then those with a number among text, and last any that
// split at all. Every sentence splits at its spaces.
static gpuc_status score_separator(Sheet *sheet, SheetRow *row, size_t *score)
{
    size_t sampled = 0, pure = 0, mixed = 0, split = 0;
    gpuc_status status = GPUC_OK;
    sheet_rewind(sheet);
    SHEET_FOR_EACH (row, sheet, &status) {
        if (row->kind == ROW_COMMENT)
            continue;
        size_t numbers = 0;
        for (size_t i = 0; row->cells.count > 1 && i < row->width; i++)
            numbers += numeral_is_one(row->cells.items[i]);
        pure += numbers > 0 && numbers == row->filled;
        mixed += numbers > 0 && numbers < row->filled;
        split += row->cells.count > 1;
        if (++sampled == SAMPLED_ROWS)
            break;
    }
    if (sheet->separator == ' ') {
        mixed = pure > 0 ? 0 : mixed;
        split = 0;
    }
    *score = (pure * WEIGHT_OF_PURE_ROW + mixed) * (SAMPLED_ROWS + 1) + split;
    return status;
}

// Excel reads a first line such as `sep=;`.
static gpuc_status choose_separator(Sheet *sheet, const char *start)
{
    const char *hint = start + (*start == '"');
    sheet->has_separator_line = starts_with(hint, "sep=") && hint[4] && strchr(SEPARATORS, hint[4]);
    char chosen = sheet->options->separator;
    if (!chosen && sheet->has_separator_line)
        chosen = hint[4];
    gpuc_status status = GPUC_OK;
    SheetRow row = {0};
    size_t best = 0;
    sheet->is_choosing_separator = !chosen;
    for (const char *mark = SEPARATORS; sheet->is_choosing_separator && *mark && !status; mark++) {
        size_t score = 0;
        sheet->separator = *mark;
        status = score_separator(sheet, &row, &score);
        if (score > best) {
            best = score;
            chosen = *mark;
        }
    }
    row_free(&row);
    sheet->is_choosing_separator = false;
    sheet->separator = (char)(chosen ? chosen : '\n');
    sheet_rewind(sheet);
    return status;
}

// ---- Opening -----------------------------------------------------------------------------------

static gpuc_status convert(Sheet *sheet, iconv_t decoder, const char *encoding)
{
    const DataFile *file = sheet->file;
    char bytes[BUFSIZ], text[2 * BUFSIZ];
    size_t left = 0;
    for (size_t count; (count = fread(bytes + left, 1, sizeof bytes - left, file->stream)) > 0;) {
        char *from = bytes, *to = text;
        left += count;
        if (iconv(decoder, &from, &left, &to, &(size_t){sizeof text}) == (size_t)-1 &&
            errno != EINVAL)
            break;
        fwrite(text, 1, (size_t)(to - text), sheet->stream);
        memmove(bytes, from, left);
    }
    if (ferror(file->stream) || fflush(sheet->stream) != 0 || ferror(sheet->stream))
        return file_fail_errno(file, errno);
    return left == 0 ? GPUC_OK
                     : file_fail(file, "its byte-order mark says %s, which it is not at byte %lld",
                                 encoding, (long long)ftello(file->stream) - (long long)left);
}

// Puts a copy in UTF-8 in the place of the stream.
static gpuc_status decode(Sheet *sheet, const char *encoding)
{
    rewind(sheet->file->stream);
    iconv_t decoder = iconv_open("UTF-8", encoding);
    if ((intptr_t)decoder == -1)
        return file_fail(sheet->file, "it is %s, which this system cannot decode", encoding);
    sheet->stream = tmpfile();
    gpuc_status status =
        sheet->stream ? convert(sheet, decoder, encoding) : file_fail_errno(sheet->file, errno);
    iconv_close(decoder);
    return status;
}

static void read_start(const Sheet *sheet, char start[SIGNATURE_BYTES + 1])
{
    fseek(sheet->stream, sheet->origin, SEEK_SET);
    memset(start, 0, SIGNATURE_BYTES + 1);
    fread(start, 1, SIGNATURE_BYTES, sheet->stream);
}

gpuc_status sheet_open(Sheet *sheet, const DataFile *file, const TableOptions *options)
{
    static const char *const FILES[] = {"libcsv.so.3", "libcsv.3.dylib", NULL};
    static const char *const NAMES[] = {LIBCSV_FUNCTIONS(LIBRARY_NAME) NULL};
    *sheet = (Sheet){.file = file, .options = options, .stream = file->stream};
    const char *missing = library_load(FILES, NAMES, &sheet->lib);
    if (missing)
        return device_fail(file->device, GPUC_MISSING_FEATURE, "%s needs libcsv, and %s is missing",
                           file->path, missing);
    sheet->lib.csv_init(&sheet->parser, CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
    if (!heap_reserve(&sheet->buffer, READ_BYTES))
        return device_out_of_memory(file->device);

    char start[SIGNATURE_BYTES + 1];
    read_start(sheet, start);
    if (file_recognise((const unsigned char *)start, SIGNATURE_BYTES))
        return file_fail_foreign(file, "a table of text");
    gpuc_status status = GPUC_OK;
    if (memcmp(start, "\xff\xfe\0\0", 4) == 0 || memcmp(start, "\0\0\xfe\xff", 4) == 0)
        status = decode(sheet, "UTF-32");
    else if (starts_with(start, "\xff\xfe") || starts_with(start, "\xfe\xff"))
        status = decode(sheet, "UTF-16");
    else if (starts_with(start, "\ufeff"))
        sheet->origin = (long)strlen("\ufeff");
    if (status != GPUC_OK)
        return status;
    read_start(sheet, start);
    return choose_separator(sheet, start);
}

void sheet_close(Sheet *sheet)
{
    if (sheet->lib.csv_free)
        sheet->lib.csv_free(&sheet->parser);
    if (sheet->stream && sheet->stream != sheet->file->stream)
        fclose(sheet->stream);
    free(sheet->buffer.items);
}

// ---- Messages ----------------------------------------------------------------------------------

const char *cell_show(char shown[SHOWN_CELL_SIZE], Slice cell)
{
    Writer out = writer_start(shown, SHOWN_CELL_SIZE);
    while (cell.length > 0 && out.length + sizeof "...." + sizeof(uint32_t) < SHOWN_CELL_SIZE) {
        Utf8Character next = utf8_decode(cell.start, cell.length);
        if (next.code == UTF8_INVALID || utf8_is_control(next.code))
            writer_printf(&out, next.code == UTF8_INVALID ? UTF8_REPLACEMENT : " ");
        else
            writer_bytes(&out, cell.start, next.size);
        cell = (Slice){cell.start + next.size, cell.length - next.size};
    }
    writer_printf(&out, "%s", cell.length > 0 ? "..." : "");
    return shown;
}

gpuc_status sheet_fail_at(const Sheet *sheet, const SheetRow *row, size_t column,
                          const char *format, ...)
{
    char problem[PROBLEM_SIZE], shown[SHOWN_CELL_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    if (!*cell_show(shown, row_cell(row, column)))
        return file_fail(sheet->file, "row %zu, column %zu: the cell %s", row->line, column + 1,
                         problem);
    return file_fail(sheet->file, "row %zu, column %zu: `%s` %s%s", row->line, column + 1, shown,
                     problem, strstr(shown, UTF8_REPLACEMENT) ? ". The text is not UTF-8" : "");
}
