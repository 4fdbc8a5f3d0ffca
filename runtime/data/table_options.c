#include "data/table_options.h"

#include <string.h>

typedef struct {
    const char *word;
    char meaning;
} OptionWord;

static const OptionWord SEPARATORS[] = {{"comma", ','},
                                        {"semicolon", ';'},
                                        {"tab", '\t'},
                                        {"space", ' '},
                                        {"bar", '|'},
                                        {"none", '\n'},
                                        {0}};
static const OptionWord MARKS[] = {{"point", '.'}, {"comma", ','}, {0}};
static const OptionWord COMMENTS[] = {{"yes", COMMENTS_ALL}, {"no", COMMENTS_NONE}, {0}};

static bool add(Slices *slices, Slice slice)
{
    if (!heap_reserve(slices, slices->count + 1))
        return false;
    slices->items[slices->count++] = slice;
    return true;
}

bool slices_add_all(Slices *slices, const char *text)
{
    for (const char *end = text; text; text = *end ? end + 1 : NULL) {
        end = text + strcspn(text, ",");
        if (!add(slices, (Slice){text, (size_t)(end - text)}))
            return false;
    }
    return true;
}

// Zero if it is none of them.
static char meaning_of(Slice value, const OptionWord *words)
{
    while (words->word && !slice_equals_word(value, words->word))
        words++;
    return words->meaning;
}

// `3`, `3-7` or `3-`. A comma or the end of the text follows the value.
static bool parse_range(Slice value, TableRange *range)
{
    const char *end = value.start + value.length;
    char *at;
    range->first = range->last = strtoull(value.start, &at, 10);
    if (*at == '-')
        range->last = ++at == end ? SIZE_MAX : strtoull(at, &at, 10);
    return at == end && strspn(value.start, "0123456789-") == value.length && *value.start != '-' &&
           !strstr(value.start, "--") && range->first > 0 && range->first <= range->last;
}

// Gives null, or what the option takes.
static const char *apply(TableOptions *options, Slice key, Slice value)
{
    if (slice_equals_word(key, "rows"))
        return parse_range(value, &options->rows) ? NULL : "rows from 1, as in 3-100 or 3-";
    if (slice_equals_word(key, "columns"))
        return parse_range(value, &options->columns.items[options->columns.count++])
                   ? NULL
                   : "columns from 1, as in 2, 2-4 or 2-";
    if (slice_equals_word(key, "separator"))
        return (options->separator = meaning_of(value, SEPARATORS))
                   ? NULL
                   : "comma, semicolon, tab, space, bar or none";
    if (slice_equals_word(key, "decimal"))
        return (options->decimal_mark = meaning_of(value, MARKS)) ? NULL : "point or comma";
    options->comments = (unsigned char)meaning_of(value, COMMENTS);
    return options->comments ? NULL : "yes or no";
}

static bool is_option(Slice key)
{
    static const char *const KEYS[] = {"rows", "columns", "separator", "decimal", "comments"};
    for (size_t i = 0; i < sizeof KEYS / sizeof *KEYS; i++) {
        if (slice_equals_word(key, KEYS[i]))
            return true;
    }
    return false;
}

static gpuc_status parse_item(const DataFile *file, TableOptions *options, Slice item)
{
    const char *sign = memchr(item.start, '=', item.length);
    Slice key = {item.start, sign ? (size_t)(sign - item.start) : 0};
    Slice value = {item.start + key.length + 1, item.length - key.length - 1};
    if (item.length == 0)
        return file_fail(file, "`:%s` has a comma with no name beside it", file->part);
    if (!is_option(key)) {
        bool is_missing = slice_equals_word(key, "missing");
        return add(is_missing ? &options->missing : &options->names, is_missing ? value : item)
                   ? GPUC_OK
                   : device_out_of_memory(file->device);
    }
    if (!heap_reserve(&options->columns, options->columns.count + 1))
        return device_out_of_memory(file->device);
    const char *takes = apply(options, key, value);
    return !takes ? GPUC_OK
                  : file_fail(file, "`%.*s` is wrong: `%.*s` takes %s", (int)item.length,
                              item.start, (int)key.length, key.start, takes);
}

gpuc_status table_options_parse(const DataFile *file, TableOptions *options)
{
    *options = (TableOptions){0};
    Slices items = {0};
    gpuc_status status =
        slices_add_all(&items, file->part) ? GPUC_OK : device_out_of_memory(file->device);
    for (size_t i = 0; status == GPUC_OK && i < items.count; i++)
        status = parse_item(file, options, items.items[i]);
    free(items.items);
    if (status == GPUC_OK && options->names.count > 0 && options->columns.count > 0)
        return file_fail(file, "pick columns by name or with `columns=`, but not both");
    return status;
}

void table_options_free(TableOptions *options)
{
    free(options->names.items);
    free(options->columns.items);
    free(options->missing.items);
}
