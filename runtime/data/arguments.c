// Binds a command line to the parameters of `main`. The cheap checks come first, so that a slip in
// the last word costs neither the loading of the inputs nor the run.
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/field.h"
#include "core/writer.h"
#include "data/formats.h"
#include "data/look.h"
#include "data/numeral.h"

enum {
    LIST_TEXT_SIZE = 512
};

typedef struct {
    const gpuc_argument_desc *desc;
    const char *field_names;
    gpuc_range range;
    const char *text;
    gpuc_value *values;
    char *target; // of an output
    char *member; // of an output to an .npz file
    FILE *stream; // of an input, until all are loaded
    uint64_t stream_size;
    gpuc_array array;
    bool loaded;
} Argument;

struct gpuc_arguments {
    gpuc_device *device;
    bool opens_files;
    uint32_t count;
    Argument items[];
};

// ---- Names -------------------------------------------------------------------------------------

static Argument *find(gpuc_arguments *all, Slice name)
{
    for (uint32_t i = 0; i < all->count; i++) {
        const char *own = all->items[i].desc->name;
        if (strlen(own) == name.length && memcmp(own, name.start, name.length) == 0)
            return &all->items[i];
    }
    return NULL;
}

static gpuc_status fail_unknown(gpuc_arguments *all, Slice name)
{
    char *word = strndup(name.start, name.length);
    const char **names = calloc(all->count, sizeof *names);
    char list[LIST_TEXT_SIZE];
    Writer out = writer_start(list, sizeof list);
    for (uint32_t i = 0; names && i < all->count; i++) {
        names[i] = all->items[i].desc->name;
        writer_printf(&out, "%s`%s`", i == 0 ? "" : i + 1 < all->count ? ", " : " and ", names[i]);
    }
    const char *nearest = word && names ? gpuc_nearest_name(word, names, all->count) : NULL;
    free(names);
    free(word);
    return device_fail(all->device, GPUC_BAD_REQUEST,
                       nearest ? "the program has no parameter `%.*s`; did you mean `%s`?"
                               : "the program has no parameter `%.*s`; it takes %s",
                       (int)name.length, name.start, nearest ? nearest : list);
}

static gpuc_status fail_unnamed(gpuc_arguments *all, const char *word)
{
    const Argument *named = find(all, (Slice){word, strlen(word)});
    if (named)
        return device_fail(all->device, GPUC_BAD_REQUEST,
                           "`%s` needs a value, with no spaces around the sign: %s=...", word,
                           word);
    uint32_t next = 0;
    while (next + 1 < all->count && all->items[next].text)
        next++;
    return device_fail(all->device, GPUC_BAD_REQUEST, "`%s` needs a parameter's name, as in %s=%s",
                       word, all->items[next].desc->name, word + (*word == '='));
}

static gpuc_status bind_word(gpuc_arguments *all, const char *word)
{
    if (all->count == 0)
        return device_fail(all->device, GPUC_BAD_REQUEST,
                           "`%s` is one argument too many: the program takes no parameters", word);
    Slice name = {word, strcspn(word, "=")};
    if (name.length == 0 || !word[name.length])
        return fail_unnamed(all, word);
    Argument *argument = find(all, name);
    if (!argument)
        return fail_unknown(all, name);
    if (argument->text)
        return device_fail(all->device, GPUC_BAD_REQUEST, "`%s` is given twice",
                           argument->desc->name);
    argument->text = word + name.length + 1;
    if (!*argument->text && argument->desc->kind != GPUC_ARGUMENT_TEXT)
        return device_fail(all->device, GPUC_BAD_REQUEST, "%s has nothing after the sign", word);
    return GPUC_OK;
}

static gpuc_status check_complete(gpuc_arguments *all)
{
    char list[LIST_TEXT_SIZE];
    Writer out = writer_start(list, sizeof list);
    for (uint32_t i = 0; i < all->count; i++) {
        const gpuc_argument_desc *desc = all->items[i].desc;
        if (!all->items[i].text && !desc->default_text)
            writer_printf(&out, "%s%s=%s (%s%s)", out.length > 0 ? ", " : "", desc->name,
                          desc->axes > 0 ? "FILE" : "VALUE",
                          desc->kind == GPUC_ARGUMENT_OUTPUT ? "out " : "", desc->type_text);
    }
    if (out.length == 0)
        return GPUC_OK;
    return device_fail(all->device, GPUC_BAD_REQUEST, "the program needs %s; --help says more",
                       list);
}

// ---- Values ------------------------------------------------------------------------------------

// Beside a table's numerals, the source's are taken: 1_000, 0xff, 0b11 and 0o17.
static const char *parse_number(char *text, gpuc_type type, gpuc_value *value, char *misfit)
{
    size_t length = 0;
    for (size_t i = 0; text[i]; i++) {
        if (text[i] != '_' || i == 0 || !text[i + 1])
            text[length++] = text[i];
    }
    text[length] = '\0';
    Slice numeral = {text, length};
    bool is_truth = slice_equals_word(numeral, "true") || slice_equals_word(numeral, "false");
    if (type == GPUC_BOOL && !is_truth && strcmp(text, "0") != 0 && strcmp(text, "1") != 0)
        return "is neither true nor false";

    int base = text[0] != '0'   ? 0
               : text[1] == 'x' ? 16
               : text[1] == 'o' ? 8
               : text[1] == 'b' ? 2
                                : 0;
    if (base && length > 2 && strspn(text + 2, "0123456789abcdefABCDEF") == length - 2) {
        char *end;
        errno = 0;
        value->u = strtoull(text + 2, &end, base);
        if (errno == ERANGE)
            return "does not fit 64 bits";
        if (!*end)
            return number_convert(type, GPUC_U64, value, misfit) ? NULL : misfit;
    }
    Numeral parsed;
    if (strchr(text, ','))
        return "is not a number; write it with a decimal point, and no commas";
    if (!numeral_parse(numeral, &parsed) || parsed.marks == MARKS_GROUPED ||
        (is_truth && type != GPUC_BOOL))
        return "is not a number";
    return numeral_convert(&parsed, '.', type, value, misfit);
}

static bool is_in_range(gpuc_range range, gpuc_type type, gpuc_value value)
{
    if (field_is_float(type))
        return range.lowest.f <= value.f && value.f <= range.highest.f;
    if (field_is_signed(type))
        return range.lowest.i <= value.i && value.i <= range.highest.i;
    return range.lowest.u <= value.u && value.u <= range.highest.u;
}

static gpuc_status parse_values(gpuc_device *device, Argument *argument)
{
    const gpuc_argument_desc *desc = argument->desc;
    uint32_t fields = desc->element.field_count;
    if (!(argument->values = calloc(fields, sizeof(gpuc_value))))
        return device_out_of_memory(device);
    const char *next = argument->text;
    for (uint32_t i = 0; i < fields; i++) {
        size_t length = fields > 1 ? strcspn(next, ",") : strlen(next);
        if ((next[length] == ',') != (i + 1 < fields))
            return device_fail(device, GPUC_BAD_REQUEST,
                               "%s=%s: %s takes %" PRIu32 " numbers with commas between them",
                               desc->name, argument->text, desc->type_text, fields);
        char *text = strndup(next, length);
        if (!text)
            return device_out_of_memory(device);
        char misfit[MISFIT_TEXT_SIZE];
        const char *problem =
            parse_number(text, desc->element.fields[i].type, &argument->values[i], misfit);
        free(text);
        if (problem)
            return device_fail(device, GPUC_BAD_REQUEST, "%s=%s: `%.*s` %s; `%s` is %s", desc->name,
                               argument->text, (int)length, next, problem, desc->name,
                               desc->type_text);
        next += length + 1;
        next += i + 1 < fields ? strspn(next, " ") : 0;
    }
    if (argument->range.text &&
        !is_in_range(argument->range, desc->element.fields[0].type, argument->values[0]))
        return device_fail(device, GPUC_BAD_REQUEST, "%s=%s: `%s` must be in %s", desc->name,
                           argument->text, desc->name, argument->range.text);
    return GPUC_OK;
}

// ---- Files -------------------------------------------------------------------------------------

// The value or the loaded input that has settled a size name; null if none has.
static const Argument *find_size(const gpuc_arguments *all, const char *name, int64_t *size)
{
    for (uint32_t i = 0; name && i < all->count; i++) {
        const Argument *argument = &all->items[i];
        const gpuc_argument_desc *desc = argument->desc;
        if (argument->values && strcmp(desc->name, name) == 0) {
            *size = argument->values[0].i;
            return argument;
        }
        for (uint32_t axis = 0; argument->loaded && axis < desc->axes; axis++) {
            if (desc->size_names[axis] && strcmp(desc->size_names[axis], name) == 0) {
                *size = argument->array.sizes[axis];
                return argument;
            }
        }
    }
    return NULL;
}

static gpuc_array describe(const gpuc_arguments *all, const gpuc_argument_desc *desc,
                           bool with_named_sizes)
{
    gpuc_array array = {desc->element, .axes = desc->axes};
    for (uint32_t axis = 0; axis < desc->axes; axis++) {
        int64_t size;
        bool settled = with_named_sizes && find_size(all, desc->size_names[axis], &size);
        array.sizes[axis] = settled && size >= 0 ? size : desc->sizes[axis];
    }
    return array;
}

// `name` must outlive the result.
static DataFile file_of(const gpuc_arguments *all, const Argument *argument, const FileName *name,
                        gpuc_array array)
{
    return (DataFile){
        .device = all->device,
        .path = name->path,
        .writing = argument->desc->kind == GPUC_ARGUMENT_OUTPUT,
        .array = array,
        .part = name->part,
        .name = argument->desc->name,
        .field_names = argument->field_names,
    };
}

static gpuc_status check_sizes(gpuc_arguments *all, const Argument *input)
{
    const gpuc_argument_desc *desc = input->desc;
    for (uint32_t axis = 0; axis < desc->axes; axis++) {
        const char *name = desc->size_names[axis];
        int64_t size = 0;
        const Argument *other = find_size(all, name, &size);
        for (uint32_t earlier = 0; name && !other && earlier < axis; earlier++) {
            if (desc->size_names[earlier] && strcmp(desc->size_names[earlier], name) == 0) {
                other = input;
                size = input->array.sizes[earlier];
            }
        }
        if (other && size != input->array.sizes[axis])
            return device_fail(all->device, GPUC_BAD_REQUEST,
                               "the sizes do not agree: `%s` is %" PRId64 " in %s=%s, and %" PRId64
                               " in %s=%s",
                               name, size, other->desc->name, other->text, input->array.sizes[axis],
                               desc->name, input->text);
    }
    return GPUC_OK;
}

static bool is_raw(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && slice_equals_word((Slice){extension, strlen(extension)}, ".bin");
}

// Several inputs may be parts of one named pipe, which can be read only once.
static gpuc_status load_input(gpuc_arguments *all, Argument *input, bool raw)
{
    FileName name = file_name_split(input->text);
    DataFile file = file_of(all, input, &name, describe(all, input->desc, raw));
    Argument *opener = input;
    for (Argument *other = all->items; other < input; other++) {
        if (other->stream && strcmp(file_name_split(other->text).path, name.path) == 0)
            opener = other;
    }
    file.sets_look = true;
    file.stream = opener->stream;
    file.size = opener->stream_size;
    gpuc_status status = file_load_keeping_stream(&file);
    opener->stream = file.stream;
    opener->stream_size = file.size;
    input->array = file.array;
    return status;
}

static void close_inputs(gpuc_arguments *all)
{
    for (uint32_t i = 0; i < all->count; i++) {
        if (all->items[i].stream)
            fclose(all->items[i].stream);
        all->items[i].stream = NULL;
    }
}

// Raw data has no shape of its own, so it is loaded last and takes the sizes that are settled.
static gpuc_status load_inputs(gpuc_arguments *all, bool raw)
{
    gpuc_status status = GPUC_OK;
    for (uint32_t i = 0; i < all->count && status == GPUC_OK; i++) {
        Argument *input = &all->items[i];
        if (input->desc->kind != GPUC_ARGUMENT_INPUT || !input->text || is_raw(input->text) != raw)
            continue;
        status = load_input(all, input, raw);
        if (status == GPUC_OK)
            status = check_sizes(all, input);
        input->loaded = true;
    }
    close_inputs(all);
    return status;
}

static gpuc_status check_output(gpuc_arguments *all, Argument *output)
{
    FileName name = file_name_split(output->text);
    DataFile file = file_of(all, output, &name, describe(all, output->desc, false));
    gpuc_status status = output_check(&file, &output->target);
    if (status == GPUC_OK && npz_is_format(&file) && !(output->member = npz_member_name(&file)))
        return device_out_of_memory(all->device);
    for (const Argument *other = all->items; status == GPUC_OK && other < output; other++) {
        bool are_members = other->member && output->member;
        if (other->target && strcmp(other->target, output->target) == 0 &&
            (!are_members || strcmp(other->member, output->member) == 0))
            return file_fail(&file, "`%s` and `%s` are the same %s", other->desc->name,
                             output->desc->name, are_members ? "member" : "file");
    }
    return status;
}

// ---- The whole ---------------------------------------------------------------------------------

static gpuc_status bind_all(gpuc_arguments *all, const char *const *words, size_t word_count)
{
    gpuc_status status = GPUC_OK;
    for (size_t i = 0; i < word_count && status == GPUC_OK; i++)
        status = bind_word(all, words[i]);
    if (status == GPUC_OK)
        status = check_complete(all);
    for (uint32_t i = 0; i < all->count && status == GPUC_OK; i++) {
        Argument *argument = &all->items[i];
        if (argument->text && argument->desc->kind == GPUC_ARGUMENT_VALUE)
            status = parse_values(all->device, argument);
        else if (argument->text && argument->desc->kind == GPUC_ARGUMENT_OUTPUT && all->opens_files)
            status = check_output(all, argument);
    }
    if (status != GPUC_OK || !all->opens_files)
        return status;
    status = load_inputs(all, false);
    return status == GPUC_OK ? load_inputs(all, true) : status;
}

gpuc_status arguments_create(gpuc_device *device, const gpuc_signature *signature,
                             const char *const *words, size_t word_count, bool opens_files,
                             gpuc_arguments **out)
{
    *out = NULL;
    gpuc_arguments *all = calloc(1, sizeof *all + signature->argument_count * sizeof(Argument));
    if (!all)
        return device_out_of_memory(device);
    look_forget_inputs(device);
    all->device = device;
    all->opens_files = opens_files;
    all->count = signature->argument_count;
    for (uint32_t i = 0; i < all->count; i++) {
        all->items[i].desc = &signature->arguments[i];
        all->items[i].field_names = signature->field_names ? signature->field_names[i] : NULL;
        all->items[i].range = signature->ranges ? signature->ranges[i] : (gpuc_range){0};
    }

    gpuc_status status = bind_all(all, words, word_count);
    if (status == GPUC_OK)
        *out = all;
    else
        gpuc_arguments_destroy(all);
    return status;
}

gpuc_status gpuc_arguments_create(gpuc_device *device, const gpuc_signature *signature,
                                  const char *const *words, size_t word_count, gpuc_arguments **out)
{
    return arguments_create(device, signature, words, word_count, true, out);
}

void gpuc_arguments_destroy(gpuc_arguments *arguments)
{
    for (uint32_t i = 0; arguments && i < arguments->count; i++) {
        free(arguments->items[i].values);
        free(arguments->items[i].target);
        free(arguments->items[i].member);
        free(arguments->items[i].array.data);
    }
    free(arguments);
}

const char *gpuc_argument_text(const gpuc_arguments *arguments, uint32_t position)
{
    return arguments->items[position].text;
}

const gpuc_value *gpuc_argument_values(const gpuc_arguments *arguments, uint32_t position)
{
    return arguments->items[position].values;
}

gpuc_array gpuc_argument_take(gpuc_arguments *arguments, uint32_t position)
{
    gpuc_array array = arguments->items[position].array;
    arguments->items[position].array.data = NULL;
    return array;
}

gpuc_status gpuc_argument_save(const gpuc_arguments *arguments, uint32_t position,
                               gpuc_outputs *outputs, const gpuc_array *array)
{
    const Argument *output = &arguments->items[position];
    FileName name = file_name_split(output->text);
    DataFile file = file_of(arguments, output, &name, *array);
    return outputs_add_file(outputs, &file);
}
