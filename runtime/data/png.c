// PNG, through libpng. Levels are taken as they are stored: gamma and colour profiles are not
// applied.
#include <errno.h>
#include <inttypes.h>
#include <png.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "core/library.h"
#include "data/formats.h"

// clang-format off
#define FUNCTIONS(X)                                                                       \
    X(png_create_info_struct) X(png_create_read_struct) X(png_create_write_struct)         \
    X(png_destroy_read_struct) X(png_destroy_write_struct) X(png_get_bit_depth)            \
    X(png_get_channels) X(png_get_error_ptr) X(png_get_image_height)                       \
    X(png_get_image_width) X(png_get_interlace_type) X(png_get_rowbytes) X(png_init_io)    \
    X(png_read_end) X(png_read_info) X(png_read_row) X(png_read_update_info)               \
    X(png_set_IHDR) X(png_set_benign_errors) X(png_set_compression_level)                  \
    X(png_set_expand) X(png_set_filter) X(png_set_keep_unknown_chunks) X(png_write_end)    \
    X(png_write_info) X(png_write_row)
// clang-format on

enum {
    SIGNATURE_BYTES = 8,
    CRC_BYTES = 4,
    // On photos, zlib's default takes several times as long for a few percent of the size.
    COMPRESSION_LEVEL = 2,
};

typedef struct {
    FUNCTIONS(LIBRARY_POINTER)
} Libpng;

typedef struct {
    Libpng lib;
    const DataFile *file;
    png_structp png;
    png_infop info;
    unsigned char *row;
    jmp_buf on_error;
} PngCodec;

static const char *libpng_load(Libpng *lib)
{
    static const char *const FILES[] = {"libpng16.so.16", "libpng16.16.dylib", NULL};
    static const char *const NAMES[] = {FUNCTIONS(LIBRARY_NAME) NULL};
    return library_load(FILES, NAMES, lib);
}

static _Noreturn void on_error(png_structp png, const char *message)
{
    int error = errno;
    // Only a function of the library can say which codec this is.
    Libpng lib;
    libpng_load(&lib);
    PngCodec *codec = lib.png_get_error_ptr(png);
    const DataFile *file = codec->file;
    if (ferror(file->stream))
        file_fail_errno(file, error);
    else if (file->writing)
        file_fail(file, "%s", message);
    else
        file_fail(file, "the PNG is damaged before byte %lld: %s", (long long)ftello(file->stream),
                  message);
    longjmp(codec->on_error, 1);
}

// What is still a warning concerns chunks that do not change the pixels.
static void on_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static gpuc_status codec_start(PngCodec *codec)
{
    const DataFile *file = codec->file;
    const Libpng *lib = &codec->lib;
    const char *missing = libpng_load(&codec->lib);
    if (missing)
        return device_fail(file->device, GPUC_MISSING_FEATURE, "%s needs libpng, and %s is missing",
                           file->path, missing);
    codec->png = (file->writing ? lib->png_create_write_struct : lib->png_create_read_struct)(
        PNG_LIBPNG_VER_STRING, codec, on_error, on_warning);
    codec->info = codec->png ? lib->png_create_info_struct(codec->png) : NULL;
    if (!codec->info)
        return device_out_of_memory(file->device);
    lib->png_init_io(codec->png, file->stream);
    return GPUC_OK;
}

// ---- Reading -----------------------------------------------------------------------------------

// Follows the chunks to the last one, and adds up the compressed pixels.
static gpuc_status measure(const DataFile *file, uint64_t *compressed)
{
    for (uint64_t offset = SIGNATURE_BYTES; offset < file->size;) {
        unsigned char head[8];
        if (fseeko(file->stream, (off_t)offset, SEEK_SET) != 0)
            return file_fail_errno(file, errno);
        gpuc_status status = file_read_exactly(file, head, sizeof head);
        if (status != GPUC_OK || memcmp(head + 4, "IEND", 4) == 0) {
            rewind(file->stream);
            return status;
        }
        uint64_t length = png_get_uint_32(head);
        if (offset + sizeof head + length + CRC_BYTES > file->size)
            return file_fail(file,
                             "it is truncated or damaged: the chunk at byte %" PRIu64
                             " claims %" PRIu64 " bytes, and the file ends at %" PRIu64,
                             offset, length, file->size);
        *compressed += memcmp(head + 4, "IDAT", 4) == 0 ? length : 0;
        offset += sizeof head + length + CRC_BYTES;
    }
    return file_fail(file, "it is truncated: it ends at byte %" PRIu64 ", before its last chunk",
                     file->size);
}

// The passes of an interlaced file are taken one by one, so no second copy of the image is needed.
static void read_rows(PngCodec *codec, const ImageLayout *picture)
{
    const Libpng *lib = &codec->lib;
    bool interlaced = lib->png_get_interlace_type(codec->png, codec->info) != PNG_INTERLACE_NONE;
    for (int pass = 0; pass < (interlaced ? PNG_INTERLACE_ADAM7_PASSES : 1); pass++) {
        uint32_t first_x = interlaced ? (uint32_t)PNG_PASS_START_COL(pass) : 0;
        uint32_t first_y = interlaced ? (uint32_t)PNG_PASS_START_ROW(pass) : 0;
        uint32_t step_x = interlaced ? (uint32_t)PNG_PASS_COL_OFFSET(pass) : 1;
        uint32_t step_y = interlaced ? (uint32_t)PNG_PASS_ROW_OFFSET(pass) : 1;
        for (uint32_t y = first_y; y < picture->height && first_x < picture->width; y += step_y) {
            lib->png_read_row(codec->png, codec->row, NULL);
            pixels_store(codec->file, picture, y, first_x, step_x, codec->row);
        }
    }
}

static gpuc_status decode(PngCodec *codec, DataFile *file, uint64_t compressed)
{
    const Libpng *lib = &codec->lib;
    if (setjmp(codec->on_error))
        return GPUC_BAD_REQUEST;
    gpuc_status status = codec_start(codec);
    if (status != GPUC_OK)
        return status;
    lib->png_set_keep_unknown_chunks(codec->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    lib->png_read_info(codec->png, codec->info);
    ImageLayout picture = {.width = lib->png_get_image_width(codec->png, codec->info),
                           .height = lib->png_get_image_height(codec->png, codec->info)};
    uint64_t claimed = (uint64_t)lib->png_get_rowbytes(codec->png, codec->info) * picture.height;
    if (claimed / MAX_DEFLATE_RATIO > compressed)
        return file_fail(file,
                         "its header claims %" PRIu32 " x %" PRIu32
                         " pixels, more than its %" PRIu64 " bytes of data can hold",
                         picture.width, picture.height, compressed);

    lib->png_set_benign_errors(codec->png, 0); // a wrong checksum of the pixels is one
    lib->png_set_expand(codec->png);
    lib->png_read_update_info(codec->png, codec->info);
    picture.channels = lib->png_get_channels(codec->png, codec->info);
    picture.level_bytes = lib->png_get_bit_depth(codec->png, codec->info) / 8U;
    if ((status = pixels_allocate(file, &picture)) != GPUC_OK)
        return status;
    if (!(codec->row = malloc(picture_row_bytes(&picture))))
        return device_out_of_memory(file->device);
    read_rows(codec, &picture);
    lib->png_read_end(codec->png, NULL);
    return GPUC_OK;
}

gpuc_status image_read_png(DataFile *file)
{
    PngCodec codec = {.file = file};
    uint64_t compressed = 0;
    gpuc_status status = measure(file, &compressed);
    if (status == GPUC_OK)
        status = decode(&codec, file, compressed);
    if (codec.png)
        codec.lib.png_destroy_read_struct(&codec.png, &codec.info, NULL);
    free(codec.row);
    return status;
}

// ---- Writing -----------------------------------------------------------------------------------

static gpuc_status encode(PngCodec *codec, const ImageLayout *picture)
{
    static const int COLOUR_TYPES[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    const Libpng *lib = &codec->lib;
    if (setjmp(codec->on_error))
        return GPUC_BAD_REQUEST;
    gpuc_status status = codec_start(codec);
    if (status != GPUC_OK)
        return status;
    if (!(codec->row = malloc(picture_row_bytes(picture))))
        return device_out_of_memory(codec->file->device);
    lib->png_set_IHDR(codec->png, codec->info, picture->width, picture->height,
                      8 * (int)picture->level_bytes, COLOUR_TYPES[picture->channels - 1],
                      PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    lib->png_set_compression_level(codec->png, COMPRESSION_LEVEL);
    lib->png_set_filter(codec->png, PNG_FILTER_TYPE_DEFAULT, PNG_FILTER_SUB | PNG_FILTER_UP);
    lib->png_write_info(codec->png, codec->info);
    for (uint32_t y = 0; y < picture->height; y++) {
        pixels_fetch(codec->file, picture, y, codec->row);
        lib->png_write_row(codec->png, codec->row);
    }
    lib->png_write_end(codec->png, NULL);
    return GPUC_OK;
}

gpuc_status image_write_png(const DataFile *file)
{
    PngCodec codec = {.file = file};
    ImageLayout picture;
    gpuc_status status = pixels_describe(file, PNG_USER_WIDTH_MAX, &picture);
    if (status == GPUC_OK)
        status = encode(&codec, &picture);
    if (codec.png)
        codec.lib.png_destroy_write_struct(&codec.png, &codec.info);
    free(codec.row);
    return status;
}
