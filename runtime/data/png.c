// PNG, through libpng. Levels are taken as they are stored: gamma and colour profiles are not
// applied, but handed on to the outputs.
#include <errno.h>
#include <inttypes.h>
#include <png.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "core/library.h"
#include "data/png_survey.h"

// clang-format off
#define FUNCTIONS(X)                                                                       \
    X(png_create_info_struct) X(png_create_read_struct) X(png_create_write_struct)         \
    X(png_destroy_read_struct) X(png_destroy_write_struct) X(png_get_PLTE)                 \
    X(png_get_bit_depth) X(png_get_channels) X(png_get_color_type) X(png_get_error_ptr)    \
    X(png_get_iCCP) X(png_get_image_height) X(png_get_image_width)                         \
    X(png_get_interlace_type) X(png_get_rowbytes) X(png_get_tRNS) X(png_get_valid)         \
    X(png_init_io) X(png_read_end) X(png_read_info) X(png_read_row)                        \
    X(png_read_update_info) X(png_set_IHDR) X(png_set_benign_errors)                       \
    X(png_set_chunk_malloc_max) X(png_set_compression_level) X(png_set_expand)             \
    X(png_set_filter) X(png_set_iCCP) X(png_set_keep_unknown_chunks) X(png_set_option)     \
    X(png_set_packing) X(png_write_chunk) X(png_write_end) X(png_write_info)               \
    X(png_write_row) X(crc32) /* of zlib, which libpng brings along */
// clang-format on

enum {
    MIN_CHUNK_LIMIT = 1 << 24, // inflated; the largest profile that a JPEG can hold
    // On photos, zlib's default takes several times as long for a few percent of the size.
    COMPRESSION_LEVEL = 2,
};

typedef struct {
    FUNCTIONS(LIBRARY_POINTER)
} Libpng;

typedef struct {
    png_colorp colours;
    int colour_count; // zero unless the pixels are indices
    png_bytep alphas;
    int alpha_count;
} PngPalette;

typedef struct {
    Libpng lib;
    const DataFile *file;
    png_structp png;
    png_infop info;
    PngPalette palette;
    unsigned char *row;
    jmp_buf on_error;
} PngCodec;

static const char *libpng_load(Libpng *lib)
{
    static const char *const FILES[] = {"libpng16.so.16", "libpng16.16.dylib", NULL};
    static const char *const NAMES[] = {FUNCTIONS(LIBRARY_NAME) NULL};
    return library_load(FILES, NAMES, lib);
}

// Only a function of the library can say which codec this is.
static PngCodec *codec_of(png_structp png)
{
    Libpng lib;
    libpng_load(&lib);
    return lib.png_get_error_ptr(png);
}

static _Noreturn void on_error(png_structp png, const char *message)
{
    int error = errno;
    PngCodec *codec = codec_of(png);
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

// What libpng calls benign comes as a warning, and leaves the pixels alone. But it counts their
// wrong checksum as benign if a chunk happens to end just before it, and as an error otherwise.
static void on_warning(png_structp png, const char *message)
{
    if (strncmp(message, "IDAT", strlen("IDAT")) != 0)
        return;
    if (strstr(message, "data check") || strstr(message, "ADLER32"))
        on_error(png, message);
    const DataFile *file = codec_of(png)->file;
    if (strstr(message, "Too much image data"))
        device_log_printf(file->device, GPUC_LOG_NOTICE,
                          "%s has more pixels than its header says; the rest are not read",
                          file->path);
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
    lib->png_set_benign_errors(codec->png, 1);
    // Or libpng would refuse some common profiles of sRGB, and add chunks of its own to others.
    lib->png_set_option(codec->png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    return GPUC_OK;
}

// ---- Reading -----------------------------------------------------------------------------------

// Turns the row's indices into colours, in place. libpng would make a wrong index black.
static gpuc_status look_up_colours(const PngCodec *codec, const ImageLayout *picture, uint32_t y,
                                   uint32_t first_x, uint32_t step_x)
{
    const PngPalette *palette = &codec->palette;
    size_t count = (picture->width - first_x + step_x - 1) / step_x;
    for (size_t i = 0; i < count; i++) {
        if (codec->row[i] >= palette->colour_count)
            return file_fail(codec->file,
                             "the PNG is damaged: the pixel at x = %zu, y = %" PRIu32
                             " has the index %u, and the palette ends at %d",
                             first_x + i * step_x, y, codec->row[i], palette->colour_count - 1);
    }
    for (size_t i = count; i-- > 0;) {
        unsigned char index = codec->row[i];
        png_color colour = palette->colours[index];
        unsigned char pixel[] = {colour.red, colour.green, colour.blue,
                                 index < palette->alpha_count ? palette->alphas[index] : UINT8_MAX};
        memcpy(codec->row + i * picture->channels, pixel, picture->channels);
    }
    return GPUC_OK;
}

// The passes of an interlaced file are taken one by one, so no second copy of the image is needed.
static gpuc_status read_rows(PngCodec *codec, const ImageLayout *picture)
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
            if (codec->palette.colour_count > 0 &&
                look_up_colours(codec, picture, y, first_x, step_x) != GPUC_OK)
                return GPUC_BAD_REQUEST;
            pixels_store(codec->file, picture, y, first_x, step_x, codec->row);
        }
    }
    return GPUC_OK;
}

// Of the chunks that may be left out, libpng takes only tRNS and iCCP. Some versions refuse a chunk
// above their limit even if they would skip it.
static void read_header(const PngCodec *codec)
{
    const Libpng *lib = &codec->lib;
    uint64_t size = codec->file->size;
    lib->png_set_chunk_malloc_max(codec->png, size > MIN_CHUNK_LIMIT ? size : MIN_CHUNK_LIMIT);
    lib->png_set_keep_unknown_chunks(codec->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    lib->png_set_keep_unknown_chunks(codec->png, PNG_HANDLE_CHUNK_AS_DEFAULT,
                                     (png_const_bytep) "iCCP", 1);
    lib->png_read_info(codec->png, codec->info);
}

// Has libpng give whole bytes: levels, or indices into the palette.
static void choose_levels(PngCodec *codec, ImageLayout *picture)
{
    const Libpng *lib = &codec->lib;
    PngPalette *palette = &codec->palette;
    bool has_palette = lib->png_get_color_type(codec->png, codec->info) == PNG_COLOR_TYPE_PALETTE;
    if (has_palette) {
        lib->png_get_PLTE(codec->png, codec->info, &palette->colours, &palette->colour_count);
        lib->png_get_tRNS(codec->png, codec->info, &palette->alphas, &palette->alpha_count, NULL);
    }
    (has_palette ? lib->png_set_packing : lib->png_set_expand)(codec->png);
    lib->png_read_update_info(codec->png, codec->info);
    picture->channels = !has_palette               ? lib->png_get_channels(codec->png, codec->info)
                        : palette->alpha_count > 0 ? 4
                                                   : 3;
    picture->level_bytes = lib->png_get_bit_depth(codec->png, codec->info) / 8U;
}

static gpuc_status note_look(const PngCodec *codec, const ImageLayout *picture,
                             const PngSurvey *survey)
{
    ImageLook look = survey->look;
    png_charp name;
    int method;
    if (survey->has_profile && !codec->lib.png_get_iCCP(codec->png, codec->info, &name, &method,
                                                        &look.profile.bytes, &look.profile.size))
        png_report_damaged_chunk(codec->file, "iCCP");
    return look_note_input(codec->file, picture, &look);
}

static gpuc_status decode(PngCodec *codec, DataFile *file)
{
    const Libpng *lib = &codec->lib;
    if (setjmp(codec->on_error))
        return GPUC_BAD_REQUEST;
    PngSurvey survey;
    gpuc_status status = codec_start(codec);
    if (status != GPUC_OK || (status = png_survey(file, lib->crc32, &survey)) != GPUC_OK)
        return status;
    read_header(codec);
    ImageLayout picture = {.width = lib->png_get_image_width(codec->png, codec->info),
                           .height = lib->png_get_image_height(codec->png, codec->info),
                           .orientation = survey.orientation};
    uint64_t claimed = (uint64_t)lib->png_get_rowbytes(codec->png, codec->info) * picture.height;
    if (claimed / MAX_DEFLATE_RATIO > survey.compressed)
        return file_fail(file,
                         "its header claims %" PRIu32 " x %" PRIu32
                         " pixels, more than its %" PRIu64 " bytes of data can hold",
                         picture.width, picture.height, survey.compressed);

    choose_levels(codec, &picture);
    if ((status = pixels_allocate(file, &picture)) != GPUC_OK)
        return status;
    if (!(codec->row = malloc(picture_row_bytes(&picture))))
        return device_out_of_memory(file->device);
    if ((status = read_rows(codec, &picture)) != GPUC_OK)
        return status;
    lib->png_read_end(codec->png, NULL);
    return note_look(codec, &picture, &survey);
}

gpuc_status image_read_png(DataFile *file)
{
    PngCodec codec = {.file = file};
    gpuc_status status = decode(&codec, file);
    if (codec.png)
        codec.lib.png_destroy_read_struct(&codec.png, &codec.info, NULL);
    free(codec.row);
    return status;
}

// ---- Writing -----------------------------------------------------------------------------------

static void write_header(const PngCodec *codec, ImageLook look)
{
    const Libpng *lib = &codec->lib;
    if (look.profile.bytes) {
        lib->png_set_iCCP(codec->png, codec->info, "ICC profile", PNG_COMPRESSION_TYPE_BASE,
                          look.profile.bytes, look.profile.size);
        if (lib->png_get_valid(codec->png, codec->info, PNG_INFO_iCCP))
            look.has_chunk[CHUNK_SRGB] = false; // a file should not have both
        else
            look_report_loss(codec->file, "colour profile", "which libpng finds invalid");
    }
    lib->png_write_info(codec->png, codec->info);
#define X(name, type, bytes)          \
    if (look.has_chunk[CHUNK_##name]) \
        lib->png_write_chunk(codec->png, (png_const_bytep)(type), look.chunks[CHUNK_##name], bytes);
    COLOUR_CHUNKS(X)
#undef X
}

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
    write_header(codec, look_of_output(codec->file, picture));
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
