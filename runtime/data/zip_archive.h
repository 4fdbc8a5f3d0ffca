// Zip archives on streams, through libzip.
#ifndef DATA_ZIP_ARCHIVE_H
#define DATA_ZIP_ARCHIVE_H

#include <zip.h>

#include "core/library.h"
#include "data/formats.h"

// clang-format off
#define LIBZIP_FUNCTIONS(X)                                                                       \
    X(zip_close) X(zip_discard) X(zip_error_code_system) X(zip_error_code_zip) X(zip_error_fini)  \
    X(zip_error_init) X(zip_error_strerror) X(zip_fclose) X(zip_file_add) X(zip_file_get_error)   \
    X(zip_file_replace) X(zip_file_set_dostime) X(zip_fopen_index) X(zip_fread) X(zip_get_error)  \
    X(zip_get_name) X(zip_get_num_entries) X(zip_open_from_source) X(zip_set_file_compression)    \
    X(zip_source_free) X(zip_source_function_create) X(zip_stat_index)
// clang-format on

typedef struct {
    LIBZIP_FUNCTIONS(LIBRARY_POINTER)
} Libzip;

typedef struct {
    Libzip lib;
    zip_t *zip; // null unless it is open
} ZipArchive;

// `rewritten` is null, or a stream at its start that can seek and receives the whole archive at
// zip_close. When `file` is being written, empty contents are an archive with no members.
gpuc_status archive_open(ZipArchive *archive, const DataFile *file, StreamRange contents,
                         FILE *rewritten);

// Discards any changes. The streams stay open.
void archive_close(ZipArchive *archive);

// A source of `bytes` for a member; null if there is no memory.
zip_source_t *archive_source(const ZipArchive *archive, StreamRange bytes);

// Words an error of libzip as one of `file`.
gpuc_status archive_fail(const ZipArchive *archive, const DataFile *file, zip_error_t *error);

#endif
