// libzip's own sources want a path, and replace the file themselves. These read the copy of a pipe
// as well as a file, and leave the replacing to outputs.c.
#include "data/zip_archive.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

// ---- A source for libzip -----------------------------------------------------------------------

typedef struct {
    StreamRange contents;
    uint64_t position;
    FILE *rewritten;
    int error[2]; // libzip's code, and errno
} ZipSource;

static zip_int64_t source_fail(ZipSource *source, int code, int error)
{
    source->error[0] = code;
    source->error[1] = error;
    return -1;
}

// Several sources may share a stream, so each keeps its own position.
static zip_int64_t source_read(ZipSource *source, void *bytes, uint64_t wanted)
{
    const StreamRange *range = &source->contents;
    uint64_t left = range->size - source->position;
    size_t count = (size_t)(wanted < left ? wanted : left);
    if (count == 0)
        return 0;
    if (fseeko(range->stream, (off_t)(range->start + source->position), SEEK_SET) != 0)
        return source_fail(source, ZIP_ER_SEEK, errno);
    if (fread(bytes, 1, count, range->stream) != count)
        return ferror(range->stream) ? source_fail(source, ZIP_ER_READ, errno)
                                     : source_fail(source, ZIP_ER_EOF, 0);
    source->position += count;
    return (zip_int64_t)count;
}

static zip_int64_t source_seek(ZipSource *source, const zip_source_args_seek_t *seek)
{
    uint64_t from = seek->whence == SEEK_CUR   ? source->position
                    : seek->whence == SEEK_END ? source->contents.size
                                               : 0;
    uint64_t position = from + (uint64_t)seek->offset; // before the start, it wraps past the end
    if (position > source->contents.size)
        return source_fail(source, ZIP_ER_EOF, 0);
    source->position = position;
    return 0;
}

static zip_int64_t source_write(ZipSource *source, void *data, uint64_t length,
                                zip_source_cmd_t command)
{
    const zip_source_args_seek_t *seek = data;
    FILE *stream = source->rewritten;
    zip_int64_t result = command == ZIP_SOURCE_TELL_WRITE ? ftello(stream)
                         : command == ZIP_SOURCE_SEEK_WRITE
                             ? fseeko(stream, seek->offset, seek->whence)
                         : fwrite(data, 1, length, stream) == length ? (zip_int64_t)length
                                                                     : -1;
    return result < 0 ? source_fail(source, ZIP_ER_WRITE, errno) : result;
}

static zip_int64_t source_serve(void *context, void *data, zip_uint64_t length,
                                zip_source_cmd_t command)
{
    ZipSource *source = context;
    zip_stat_t *status = data;
    switch ((int)command) {
    case ZIP_SOURCE_SUPPORTS:
        return source->rewritten ? ZIP_SOURCE_SUPPORTS_WRITABLE : ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_STAT:
        status->size = source->contents.size;
        status->valid |= ZIP_STAT_SIZE;
        return sizeof *status;
    case ZIP_SOURCE_OPEN:
        source->position = 0;
        return 0;
    case ZIP_SOURCE_READ:
        return source_read(source, data, length);
    case ZIP_SOURCE_SEEK:
        return source_seek(source, data);
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)source->position;
    case ZIP_SOURCE_WRITE:
    case ZIP_SOURCE_SEEK_WRITE:
    case ZIP_SOURCE_TELL_WRITE:
        return source_write(source, data, length, command);
    case ZIP_SOURCE_ERROR:
        memcpy(data, source->error, sizeof source->error);
        return sizeof source->error;
    case ZIP_SOURCE_FREE:
        free(source);
        return 0;
    default: // closing, committing and rolling back are for the owner of the streams
        return 0;
    }
}

static zip_source_t *source_create(const Libzip *lib, StreamRange contents, FILE *rewritten)
{
    ZipSource *source = malloc(sizeof *source);
    if (!source)
        return NULL;
    *source = (ZipSource){.contents = contents, .rewritten = rewritten};
    zip_source_t *created = lib->zip_source_function_create(source_serve, source, NULL);
    if (!created)
        free(source);
    return created;
}

zip_source_t *archive_source(const ZipArchive *archive, StreamRange bytes)
{
    return source_create(&archive->lib, bytes, NULL);
}

// ---- Archives ----------------------------------------------------------------------------------

gpuc_status archive_fail(const ZipArchive *archive, const DataFile *file, zip_error_t *error)
{
    const Libzip *lib = &archive->lib;
    int code = lib->zip_error_code_zip(error);
    if (code == ZIP_ER_MEMORY)
        return device_out_of_memory(file->device);
    if (code == ZIP_ER_READ || code == ZIP_ER_WRITE)
        return file_fail_errno(file, lib->zip_error_code_system(error));
    return file_fail(file, "the archive is damaged: %s", lib->zip_error_strerror(error));
}

// The list of members is at the end, so libzip finds no archive in the first part of one.
static gpuc_status fail_as_no_archive(const DataFile *file, FILE *stream)
{
    char start[sizeof "PK\3\4"] = "";
    rewind(stream);
    if (fread(start, 1, sizeof start - 1, stream) > 0 && strcmp(start, "PK\3\4") == 0)
        return file_fail(file, "it is truncated or damaged: the list of its members is missing");
    DataFile foreign = *file;
    foreign.stream = stream;
    return file_fail_foreign(&foreign, "an .npz file");
}

gpuc_status archive_open(ZipArchive *archive, const DataFile *file, StreamRange contents,
                         FILE *rewritten)
{
    // Debian kept the number 4 for some years, for the same interface.
    static const char *const FILES[] = {"libzip.so.5", "libzip.so.4", "libzip.5.dylib", NULL};
    static const char *const NAMES[] = {LIBZIP_FUNCTIONS(LIBRARY_NAME) NULL};
    const Libzip *lib = &archive->lib;
    archive->zip = NULL;
    const char *missing = library_load(FILES, NAMES, &archive->lib);
    if (missing)
        return device_fail(file->device, GPUC_MISSING_FEATURE, "%s needs libzip, and %s is missing",
                           file->path, missing);
    if (contents.size == 0 && !file->writing)
        return file_fail(file, "it is empty");
    zip_source_t *source = source_create(lib, contents, rewritten);
    if (!source)
        return device_out_of_memory(file->device);

    zip_error_t error;
    lib->zip_error_init(&error);
    gpuc_status status = GPUC_OK;
    if (!(archive->zip = lib->zip_open_from_source(source, 0, &error))) {
        lib->zip_source_free(source);
        status = lib->zip_error_code_zip(&error) == ZIP_ER_NOZIP
                     ? fail_as_no_archive(file, contents.stream)
                     : archive_fail(archive, file, &error);
    }
    lib->zip_error_fini(&error);
    return status;
}

void archive_close(ZipArchive *archive)
{
    if (archive->zip)
        archive->lib.zip_discard(archive->zip);
    archive->zip = NULL;
}
