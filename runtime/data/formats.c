// Picks a file's format, opens it for reading, and words the errors of every format.
#include "data/formats.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/ascii.h"
#include "core/field.h"

enum {
    CAUSE_SIZE = 512,
    SIGNATURE_BYTES = 16,
};

static const FileFormat FORMATS[] = {
    {".npy", 0, false, npy_admit, npy_read, npy_write},
    {".npz", 0, true, npz_admit, npz_read, npz_write},
    {".png", 0, false, image_admit, image_read, image_write_png},
    {".jpg", 0, false, image_admit, image_read, image_write_jpeg},
    {".jpeg", 0, false, image_admit, image_read, image_write_jpeg},
    {".jfif", 0, false, image_admit, image_read, image_write_jpeg},
    {".csv", ',', true, table_admit, table_read, table_write},
    {".tsv", '\t', true, table_admit, table_read, table_write},
    {".txt", ' ', true, table_admit, table_read, table_write},
    {".dat", ' ', true, table_admit, table_read, table_write},
    {".bin", 0, false, NULL, raw_read, raw_write},
};

// ---- Errors ------------------------------------------------------------------------------------

gpuc_status file_fail(const DataFile *file, const char *format, ...)
{
    char cause[CAUSE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    device_fail(file->device, GPUC_BAD_REQUEST, "cannot %s %s: %s",
                file->writing ? "write" : "read", file->path, cause);
    return GPUC_BAD_REQUEST;
}

gpuc_status file_fail_errno(const DataFile *file, int error)
{
    return file_fail(file, "%s", strerror(error));
}

const char *file_recognise(const unsigned char *start, size_t length)
{
    static const struct {
        size_t offset;
        const char *signature;
        const char *name;
    } KINDS[] = {
        {0, "\x93NUMPY", "a .npy file"},
        {0, "\x89PNG", "a PNG image"},
        {0, "\xff\xd8\xff", "a JPEG image"},
        {0, "GIF8", "a GIF image"},
        {8, "WEBPVP8", "a WebP image"},
        {4, "ftyphei", "a HEIC image"},
        {4, "ftypavif", "an AVIF image"},
        {0, "PK\x03\x04", "a zip archive, such as an .npz or .xlsx file"},
        {0, "\xd0\xcf\x11\xe0", "an .xls file"},
        {0, "\x1f\x8b", "compressed with gzip"},
        {0, "%PDF-", "a PDF file"},
        {0, "{\\rtf", "an RTF file"},
        {0, "<!DOCTYPE html", "a web page"},
        {0, "version https://", "a Git LFS pointer"},
    };
    for (size_t i = 0; i < sizeof KINDS / sizeof *KINDS; i++) {
        size_t needed = strlen(KINDS[i].signature);
        if (length >= KINDS[i].offset + needed &&
            memcmp(start + KINDS[i].offset, KINDS[i].signature, needed) == 0)
            return KINDS[i].name;
    }
    return NULL;
}

gpuc_status file_fail_foreign(const DataFile *file, const char *expected)
{
    unsigned char start[SIGNATURE_BYTES];
    rewind(file->stream);
    size_t length = fread(start, 1, sizeof start, file->stream);
    const char *kind = file_recognise(start, length);
    if (length == 0)
        return file_fail(file, "it is empty");
    return kind ? file_fail(file, "it is not %s, but %s", expected, kind)
                : file_fail(file, "it does not start as %s does", expected);
}

// ---- Opening -----------------------------------------------------------------------------------

// Of the first `length` bytes of the path; null if there is none.
static const FileFormat *format_of(const char *path, size_t length)
{
    for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS; i++) {
        size_t own = strlen(FORMATS[i].extension);
        if (length >= own && ascii_same_letters(path + length - own, FORMATS[i].extension, own))
            return &FORMATS[i];
    }
    return NULL;
}

// A member of an archive may have an extension of its own.
static bool starts_part(const char *text, const char *colon)
{
    const FileFormat *format = format_of(text, (size_t)(colon - text));
    return format && (format->read == npz_read || !format_of(text, strlen(text)));
}

FileName file_name_split(const char *text)
{
    const char *colon = strchr(text, ':');
    while (colon && !starts_part(text, colon))
        colon = strchr(colon + 1, ':');
    FileName name = {.part = colon ? colon + 1 : NULL};
    size_t length = colon ? (size_t)(colon - text) : strlen(text);
    memcpy(name.path, text, length < PATH_MAX ? length : PATH_MAX);
    return name;
}

gpuc_status file_choose_format(DataFile *file)
{
    const gpuc_array *array = &file->array;
    if (!element_is_valid(&array->element) || array->axes < 1 || array->axes > GPUC_MAX_AXES)
        return device_fail(file->device, GPUC_INVALID_ARGUMENT,
                           "the array for %s has no valid element or axes", file->path);
    file->format = format_of(file->path, strlen(file->path));
    if (!file->format)
        return file_fail(
            file, "its name must end in .npy, .npz, .png, .jpg, .csv, .tsv, .txt, .dat or .bin");
    if (file->part && !file->format->has_parts)
        return file_fail(file, "`:%s` follows its name, but such a file has no parts", file->part);
    if (file->part && !*file->part)
        return file_fail(file, "nothing follows the colon after its name");
    return file->format->admit ? file->format->admit(file) : GPUC_OK;
}

// Readers check a header against the file's size before they believe it, and a pipe has none.
static gpuc_status spool(DataFile *file)
{
    FILE *copy = tmpfile();
    if (!copy)
        return file_fail_errno(file, errno);
    char bytes[BUFSIZ];
    for (size_t count; !ferror(copy) && (count = fread(bytes, 1, sizeof bytes, file->stream));)
        file->size += fwrite(bytes, 1, count, copy);
    int error = ferror(file->stream) || ferror(copy) || fseek(copy, 0, SEEK_SET) != 0 ? errno : 0;
    fclose(file->stream);
    file->stream = copy;
    return error ? file_fail_errno(file, error) : GPUC_OK;
}

gpuc_status file_open(DataFile *file)
{
    struct stat status;
    file->stream = fopen(file->path, "rb");
    if (!file->stream || fstat(fileno(file->stream), &status) != 0)
        return file_fail_errno(file, errno);
    if (S_ISFIFO(status.st_mode))
        return spool(file);
    if (S_ISDIR(status.st_mode))
        return file_fail_errno(file, EISDIR);
    file->size = (uint64_t)status.st_size;
    return S_ISREG(status.st_mode) ? GPUC_OK : file_fail(file, "it is neither a file nor a pipe");
}

gpuc_status file_read_exactly(const DataFile *file, void *bytes, size_t count)
{
    if (count == 0 || fread(bytes, 1, count, file->stream) == count)
        return GPUC_OK;
    if (ferror(file->stream))
        return file_fail_errno(file, errno);
    return file_fail(file, "it is truncated: it ends at byte %lld",
                     (long long)ftello(file->stream));
}

gpuc_status file_load_keeping_stream(DataFile *file)
{
    file->array.data = NULL;
    gpuc_status status = file_choose_format(file);
    if (status != GPUC_OK || !file->format)
        return status;
    if (file->stream)
        rewind(file->stream);
    else
        status = file_open(file);
    if (status == GPUC_OK)
        status = file->format->read(file);
    if (status != GPUC_OK) {
        free(file->array.data);
        file->array.data = NULL;
    }
    return status;
}

gpuc_status file_load(DataFile *file)
{
    gpuc_status status = file_load_keeping_stream(file);
    if (file->stream)
        fclose(file->stream);
    return status;
}

gpuc_status gpuc_array_load(gpuc_device *device, const char *path, gpuc_array *array)
{
    FileName name = file_name_split(path);
    array->data = NULL;
    DataFile file = {device, name.path, .array = *array, .part = name.part};
    gpuc_status status = file_load(&file);
    if (status == GPUC_OK)
        *array = file.array;
    return status;
}
