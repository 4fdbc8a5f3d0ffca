// NumPy's .npy format, versions 1 to 3: a signature, the header's length, a Python dictionary with
// `descr`, `fortran_order` and `shape`, and the numbers.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/field.h"
#include "core/writer.h"
#include "data/formats.h"

#define SIGNATURE "\x93NUMPY"

enum {
    SIGNATURE_BYTES = sizeof SIGNATURE - 1,
    PREFIX_BYTES = SIGNATURE_BYTES + 2, // with the version
    MAX_HEADER_BYTES = 1 << 20,
    DATA_ALIGNMENT = 64,
    WORD_SIZE = 32,
};

typedef enum {
    KEY_DESCR,
    KEY_ORDER,
    KEY_SHAPE,
    KEY_COUNT
} Key;

static const char *const KEYS[] = {"descr", "fortran_order", "shape"};

typedef struct {
    const DataFile *file;
    const char *text;
    size_t offset; // of `text` in the file
    const char *at;
    bool has[KEY_COUNT];
    Encoding encoding;
    FileShape shape;
} Header;

static char kind_letter(gpuc_type type)
{
    return (char)(type == GPUC_BOOL       ? 'b'
                  : field_is_float(type)  ? 'f'
                  : field_is_signed(type) ? 'i'
                                          : 'u');
}

// As in "f4" or "c8".
static const char *type_code(char code[WORD_SIZE], gpuc_type type, bool is_complex)
{
    snprintf(code, WORD_SIZE, "%c%u", is_complex ? 'c' : kind_letter(type),
             field_size(type) * (is_complex ? 2 : 1));
    return code;
}

// ---- The header --------------------------------------------------------------------------------

static gpuc_status expected(const Header *h, const char *what)
{
    return file_fail(h->file, "its header is damaged: expected %s at byte %zu", what,
                     h->offset + (size_t)(h->at - h->text));
}

static void skip_spaces(Header *h)
{
    h->at += strspn(h->at, " \t\r\n");
}

static bool accept(Header *h, const char *token)
{
    skip_spaces(h);
    bool found = strncmp(h->at, token, strlen(token)) == 0;
    h->at += found ? strlen(token) : 0;
    return found;
}

static bool accept_string(Header *h, char word[WORD_SIZE])
{
    if (!accept(h, "'") && !accept(h, "\""))
        return false;
    size_t length = 0;
    while (length < WORD_SIZE - 1 && h->at[length] >= ' ' && h->at[length] <= '~' &&
           h->at[length] != h->at[-1])
        length++;
    if (h->at[length] != h->at[-1])
        return false;
    memcpy(word, h->at, length);
    word[length] = '\0';
    h->at += length + 1;
    return true;
}

static const char *foreign_kind(char letter)
{
    return letter == 'c'                    ? "complex numbers"
           : letter == 'O'                  ? "pickled Python objects"
           : letter == 'U' || letter == 'S' ? "strings"
           : letter == 'M' || letter == 'm' ? "dates or times"
                                            : "elements";
}

static gpuc_status parse_descr(Header *h)
{
    char descr[WORD_SIZE];
    if (accept(h, "["))
        return file_fail(h->file, "it holds records with named fields; save plain numbers, as "
                                  "numpy.lib.recfunctions.structured_to_unstructured gives");
    if (!accept_string(h, descr))
        return expected(h, "the name of a type");
    const char *code = descr + (descr[0] && strchr("<>|=", descr[0]));
    h->encoding.is_complex = code[0] == 'c';
    for (gpuc_type type = h->encoding.is_complex ? GPUC_F32 : GPUC_BOOL; type <= GPUC_F64; type++) {
        char own[WORD_SIZE];
        if (strcmp(code, type_code(own, type, h->encoding.is_complex)) == 0) {
            h->encoding.type = type;
            h->encoding.big_endian = descr[0] == '>';
            return GPUC_OK;
        }
    }
    return file_fail(h->file,
                     "it holds %s of type '%s'; save bools, integers, floats of up to "
                     "64 bits, complex64 or complex128",
                     foreign_kind(code[0]), descr);
}

static gpuc_status parse_order(Header *h)
{
    h->encoding.column_major = accept(h, "True");
    return h->encoding.column_major || accept(h, "False") ? GPUC_OK : expected(h, "True or False");
}

static bool accept_size(Header *h, int64_t *size)
{
    skip_spaces(h);
    const char *start = h->at;
    for (*size = 0; *h->at >= '0' && *h->at <= '9'; h->at++) {
        if (__builtin_mul_overflow(*size, 10, size) ||
            __builtin_add_overflow(*size, *h->at - '0', size))
            return false;
    }
    if (h->at == start)
        return false;
    accept(h, "L"); // as Python 2 wrote
    return true;
}

static gpuc_status parse_shape(Header *h)
{
    if (!accept(h, "("))
        return expected(h, "`(`");
    while (!accept(h, ")")) {
        if (h->shape.axes == MAX_FILE_AXES)
            return file_fail(h->file, "it has more than %d axes", MAX_FILE_AXES);
        if (!accept_size(h, &h->shape.sizes[h->shape.axes++]))
            return expected(h, "a size below 2^63");
        if (!accept(h, ",") && *h->at != ')')
            return expected(h, "`,` or `)`");
    }
    return GPUC_OK;
}

static gpuc_status parse_entry(Header *h)
{
    char name[WORD_SIZE];
    Key key = accept_string(h, name) ? KEY_DESCR : KEY_COUNT;
    while (key < KEY_COUNT && strcmp(KEYS[key], name) != 0)
        key++;
    if (key == KEY_COUNT || h->has[key])
        return expected(h, "'descr', 'fortran_order' or 'shape', once each,");
    if (!accept(h, ":"))
        return expected(h, "`:`");
    h->has[key] = true;
    return key == KEY_DESCR ? parse_descr(h) : key == KEY_ORDER ? parse_order(h) : parse_shape(h);
}

static gpuc_status parse_header(Header *h, size_t length)
{
    if (!accept(h, "{"))
        return expected(h, "`{`");
    while (!accept(h, "}")) {
        gpuc_status status = parse_entry(h);
        if (status != GPUC_OK)
            return status;
        if (!accept(h, ",") && *h->at != '}')
            return expected(h, "`,` or `}`");
    }
    for (Key key = KEY_DESCR; key < KEY_COUNT; key++) {
        if (!h->has[key])
            return file_fail(h->file, "its header has no '%s'", KEYS[key]);
    }
    skip_spaces(h);
    return h->at == h->text + length ? GPUC_OK : expected(h, "only spaces");
}

static gpuc_status read_header_length(Header *h, uint32_t *length)
{
    const DataFile *file = h->file;
    unsigned char prefix[PREFIX_BYTES];
    if (fread(prefix, 1, sizeof prefix, file->stream) != sizeof prefix ||
        memcmp(prefix, SIGNATURE, SIGNATURE_BYTES) != 0)
        return file->size > 0 && file->size < sizeof prefix && prefix[0] == 0x93
                   ? file_read_exactly(file, prefix, 1)
                   : file_fail_foreign(file, "a .npy file");
    unsigned major = prefix[SIGNATURE_BYTES];
    unsigned minor = prefix[SIGNATURE_BYTES + 1];
    if (major < 1 || major > 3 || minor != 0)
        return file_fail(file, "its format is version %u.%u, and only 1.0 to 3.0 are known", major,
                         minor);
    size_t width = major == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    h->offset = PREFIX_BYTES + width;
    gpuc_status status = file_read_exactly(file, length, width);
    if (status == GPUC_OK && h->offset + *length > file->size)
        return file_fail(file, "it is truncated: its header takes %zu bytes, and it has %" PRIu64,
                         h->offset + *length, file->size);
    if (status == GPUC_OK && *length > MAX_HEADER_BYTES)
        return file_fail(file, "its header claims %" PRIu32 " bytes, which no array needs",
                         *length);
    return status;
}

// ---- Reading -----------------------------------------------------------------------------------

static gpuc_status check_data_size(const Header *h, uint64_t present)
{
    char shape[SHAPE_TEXT_SIZE];
    uint64_t claimed = (uint64_t)field_size(h->encoding.type) * (h->encoding.is_complex ? 2 : 1);
    for (uint32_t axis = 0; axis < h->shape.axes; axis++) {
        if (__builtin_mul_overflow(claimed, h->shape.sizes[axis], &claimed))
            return file_fail(h->file, "its header claims %s numbers, more than any file holds",
                             shape_text(shape, h->shape));
    }
    if (claimed == present)
        return GPUC_OK;
    return file_fail(
        h->file, "%s: its header claims %" PRIu64 " bytes of %s (%s), and %" PRIu64 " follow",
        claimed > present ? "it is truncated" : "it holds more than one array", claimed,
        h->encoding.is_complex ? "complex numbers" : field_type_name(h->encoding.type),
        h->shape.axes > 0 ? shape_text(shape, h->shape) : "one number", present);
}

// A column or a row has the same bytes as one axis, in either order.
static FileShape fitted_shape(const DataFile *file, FileShape shape)
{
    bool is_line = shape.axes == 2 && (shape.sizes[0] == 1 || shape.sizes[1] == 1);
    return is_line && array_file_shape(&file->array).axes == 1
               ? (FileShape){.axes = 1, .sizes = {shape.sizes[0] * shape.sizes[1]}}
               : shape;
}

// A complex array takes a file of its own shape, whose numbers are complex or else its real parts.
static gpuc_status read_into_complex(DataFile *file, const Header *h)
{
    DataFile by_element = *file;
    by_element.array.element.field_count = 1;
    gpuc_status status = file_allocate(&by_element, fitted_shape(&by_element, h->shape));
    gpuc_element element = file->array.element;
    file->array = by_element.array;
    file->array.element = element;
    if (status != GPUC_OK)
        return status;
    return binary_read(h->encoding.is_complex ? file : &by_element, h->encoding);
}

static gpuc_status read_numbers(DataFile *file, const Header *h)
{
    if (file_is_for_complex(file))
        return read_into_complex(file, h);
    if (h->encoding.is_complex)
        return file_fail(file, "it holds complex numbers, which need an array of `Complex<%s>`",
                         field_type_name(h->encoding.type));
    gpuc_status status = file_allocate(file, fitted_shape(file, h->shape));
    return status == GPUC_OK ? binary_read(file, h->encoding) : status;
}

gpuc_status npy_read(DataFile *file)
{
    Header header = {.file = file};
    uint32_t length = 0;
    gpuc_status status = read_header_length(&header, &length);
    if (status != GPUC_OK)
        return status;
    char *text = calloc((size_t)length + 1, 1);
    if (!text)
        return device_out_of_memory(file->device);
    header.at = header.text = text;
    status = file_read_exactly(file, text, length);
    if (status == GPUC_OK)
        status = parse_header(&header, length);
    free(text);

    if (status == GPUC_OK)
        status = check_data_size(&header, file->size - header.offset - length);
    return status == GPUC_OK ? read_numbers(file, &header) : status;
}

// ---- Writing -----------------------------------------------------------------------------------

gpuc_status npy_admit(const DataFile *file)
{
    const gpuc_element *element = &file->array.element;
    for (uint32_t i = 1; file->writing && i < element->field_count; i++) {
        if (element->fields[i].type != element->fields[0].type)
            return file_fail(file, "the fields of its elements differ in type; use .csv or .bin");
    }
    return GPUC_OK;
}

gpuc_status npy_write(const DataFile *file)
{
    gpuc_type type = array_number_type(&file->array, 0);
    FileShape shape = array_file_shape(&file->array);
    shape.axes -= file_is_for_complex(file);
    char code[WORD_SIZE], text[4 * DATA_ALIGNMENT];
    Writer out = writer_start(text, sizeof text);
    writer_printf(&out, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                  field_size(type) == 1 ? '|' : '<',
                  type_code(code, type, file_is_for_complex(file)));
    for (uint32_t axis = 0; axis < shape.axes; axis++)
        writer_printf(&out, "%s%" PRId64, axis > 0 ? ", " : "", shape.sizes[axis]);
    writer_printf(&out, "%s), }", shape.axes == 1 ? "," : "");
    size_t used = PREFIX_BYTES + sizeof(uint16_t) + out.length + 1;
    writer_repeat(&out, ' ', (DATA_ALIGNMENT - used % DATA_ALIGNMENT) % DATA_ALIGNMENT);
    writer_repeat(&out, '\n', 1);

    fwrite(SIGNATURE "\x01\x00", 1, PREFIX_BYTES, file->stream);
    fwrite(&(uint16_t){(uint16_t)out.length}, sizeof(uint16_t), 1, file->stream);
    fwrite(text, 1, out.length, file->stream);
    return raw_write(file);
}
