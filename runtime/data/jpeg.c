// JPEG, through libjpeg-turbo. The library makes up the pixels that a damaged file lacks and only
// warns, so here its warnings are errors unless they leave the pixels alone.
#include <errno.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

// After the library's configuration, on which the numbers of its messages depend.
#include <jerror.h>

#include "core/library.h"
#include "data/look.h"

// clang-format off
#define FUNCTIONS(X)                                                                              \
    X(jpeg_CreateCompress) X(jpeg_CreateDecompress) X(jpeg_destroy) X(jpeg_finish_compress)       \
    X(jpeg_finish_decompress) X(jpeg_read_header) X(jpeg_read_scanlines) X(jpeg_save_markers)     \
    X(jpeg_set_defaults) X(jpeg_set_quality) X(jpeg_start_compress) X(jpeg_start_decompress)      \
    X(jpeg_std_error) X(jpeg_stdio_dest) X(jpeg_stdio_src) X(jpeg_write_scanlines)           \
    X(jpeg_read_icc_profile) X(jpeg_write_icc_profile)
// clang-format on

enum {
    QUALITY = 95,
    MARKER_EXIF = JPEG_APP0 + 1,
    MARKER_PROFILE = JPEG_APP0 + 2,
    MARKER_START_OF_SCAN = 0xda,
    MAX_PROFILE_BYTES = 255 * 65519, // so many segments of so many bytes: ICC.1, annex B.4
    MAX_SCANS = 1000, // each one passes over the whole image; encoders write about ten
};

typedef struct {
    FUNCTIONS(LIBRARY_POINTER)
} Libjpeg;

typedef struct {
    union {
        struct jpeg_common_struct common;
        struct jpeg_decompress_struct in;
        struct jpeg_compress_struct out;
    };
    struct jpeg_error_mgr errors;
    Libjpeg lib;
    const DataFile *file;
    bool in_pixels;
    uint64_t compressed; // bytes between the segments
    uint64_t padding;    // zeros before the last marker
    IccProfile profile;  // that was read or made
    unsigned char *row;
    jmp_buf on_error;
} JpegCodec;

static _Noreturn void on_error(j_common_ptr common)
{
    int error = errno;
    JpegCodec *codec = (JpegCodec *)common;
    const DataFile *file = codec->file;
    char message[JMSG_LENGTH_MAX];
    codec->errors.format_message(common, message);
    if (codec->errors.msg_code == JERR_OUT_OF_MEMORY)
        device_out_of_memory(file->device);
    else if (ferror(file->stream))
        file_fail_errno(file, error);
    else if (file->writing || !codec->in.src)
        file_fail(file, "%s", message);
    else
        file_fail(file, "the JPEG cannot be decoded at byte %lld: %s",
                  (long long)(ftello(file->stream) - (off_t)codec->in.src->bytes_in_buffer),
                  message);
    longjmp(codec->on_error, 1);
}

// Bytes left over after the pixels are a sign of damage, unless they are a camera's padding.
static bool is_padding(const JpegCodec *codec)
{
    const int *details = codec->errors.msg_parm.i;
    return !codec->in_pixels || (details[1] == JPEG_EOI && (uint64_t)details[0] <= codec->padding);
}

static void on_message(j_common_ptr common, int level)
{
    const JpegCodec *codec = (JpegCodec *)common;
    int code = codec->errors.msg_code;
    bool harmless = code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL ||
                    (code == JWRN_EXTRANEOUS_DATA && is_padding(codec));
    if (code == JWRN_BOGUS_ICC)
        device_log_printf(codec->file->device, GPUC_LOG_NOTICE,
                          "%s is read without its colour profile, which is damaged",
                          codec->file->path);
    else if (level < 0 && !harmless)
        on_error(common);
}

static gpuc_status codec_start(JpegCodec *codec)
{
    static const char *const FILES[] = {
#if JPEG_LIB_VERSION == 62
        "libjpeg.so.62",
        "libjpeg.62.dylib",
#elif JPEG_LIB_VERSION == 80
        "libjpeg.so.8",
        "libjpeg.8.dylib",
#endif
        "libjpeg.so",
        NULL
    };
    static const char *const NAMES[] = {FUNCTIONS(LIBRARY_NAME) NULL};
    const char *missing = library_load(FILES, NAMES, &codec->lib);
    if (missing)
        return device_fail(codec->file->device, GPUC_MISSING_FEATURE,
                           "%s needs libjpeg-turbo, and %s is missing", codec->file->path, missing);
    codec->common.err = codec->lib.jpeg_std_error(&codec->errors);
    codec->errors.error_exit = on_error;
    codec->errors.emit_message = on_message;
    return GPUC_OK;
}

static void codec_end(JpegCodec *codec)
{
    if (codec->lib.jpeg_destroy)
        codec->lib.jpeg_destroy(&codec->common);
    free(codec->profile.bytes);
    free(codec->row);
}

// ---- Reading -----------------------------------------------------------------------------------

static uint32_t find_orientation(jpeg_saved_marker_ptr marker)
{
    while (marker &&
           (marker->marker != MARKER_EXIF || !exif_has_prefix(marker->data, marker->data_length)))
        marker = marker->next;
    return marker ? exif_orientation(marker->data, marker->data_length) : 0;
}

// Follows the markers to the one that ends the image.
static gpuc_status measure(JpegCodec *codec)
{
    const DataFile *file = codec->file;
    FILE *stream = file->stream;
    unsigned scans = 0;
    for (int previous = 0, byte; (byte = getc_unlocked(stream)) != EOF; previous = byte) {
        codec->compressed++;
        if (previous == 0xff && byte == JPEG_EOI) {
            rewind(stream);
            return GPUC_OK;
        }
        if (byte != 0xff)
            codec->padding = byte == 0 && previous != 0xff ? codec->padding + 1 : 0;
        if (previous != 0xff || byte < 0xc0 || (byte >= JPEG_RST0 && byte < JPEG_EOI) ||
            byte == 0xff)
            continue;
        if (byte == MARKER_START_OF_SCAN && ++scans > MAX_SCANS)
            return file_fail(file, "it has more than %d scans", MAX_SCANS);
        int high = getc_unlocked(stream);
        int low = getc_unlocked(stream);
        if (low == EOF || fseeko(stream, high * 256 + low - 2, SEEK_CUR) != 0)
            break;
    }
    return file_fail(file, "it is truncated: it ends at byte %" PRIu64 ", before the image does",
                     file->size);
}

// Huffman coding spends a bit or more on each block. Arithmetic coding has no such floor, and its
// decoder runs on past the end of the data, so a wrong size in its header would go unnoticed.
static gpuc_status check_header(const JpegCodec *codec)
{
    const struct jpeg_decompress_struct *in = &codec->in;
    if (in->arith_code)
        return file_fail(codec->file, "it uses arithmetic coding; convert it with `jpegtran`");
    if (in->out_color_space == JCS_UNKNOWN)
        return file_fail(codec->file, "its %d components are not grey, RGB or CMYK",
                         in->num_components);
    uint64_t blocks = 0;
    for (int c = 0; c < in->num_components; c++)
        blocks += (uint64_t)in->comp_info[c].width_in_blocks * in->comp_info[c].height_in_blocks;
    if (blocks / 8 > codec->compressed)
        return file_fail(codec->file,
                         "its header claims %u x %u pixels, more than its %" PRIu64
                         " bytes of data can hold",
                         in->image_width, in->image_height, codec->compressed);
    return GPUC_OK;
}

// As Adobe's programs write them, the four inks are inverted.
static void inks_to_rgb(unsigned char *row, size_t width)
{
    for (size_t x = 0; x < width; x++) {
        unsigned key = row[4 * x + 3];
        for (size_t c = 0; c < 3; c++)
            row[3 * x + c] = (unsigned char)((row[4 * x + c] * key + 127) / 255);
    }
}

static gpuc_status decode(JpegCodec *codec, DataFile *file)
{
    const Libjpeg *lib = &codec->lib;
    struct jpeg_decompress_struct *in = &codec->in;
    if (setjmp(codec->on_error))
        return gpuc_device_error(file->device)->status;
    lib->jpeg_CreateDecompress(in, JPEG_LIB_VERSION, sizeof *in);
    lib->jpeg_stdio_src(in, file->stream);
    lib->jpeg_save_markers(in, MARKER_EXIF, UINT16_MAX);
    lib->jpeg_save_markers(in, MARKER_PROFILE, UINT16_MAX);
    lib->jpeg_read_header(in, TRUE);
    lib->jpeg_read_icc_profile(in, &codec->profile.bytes, &codec->profile.size);
    ImageLayout picture = {in->image_width, in->image_height, in->num_components == 1 ? 1 : 3, 1,
                           find_orientation(in->marker_list)};
    gpuc_status status = check_header(codec);
    if (status != GPUC_OK || (status = pixels_allocate(file, &picture)) != GPUC_OK)
        return status;
    if (!(codec->row = malloc((size_t)picture.width * (size_t)in->num_components)))
        return device_out_of_memory(file->device);

    codec->in_pixels = true;
    lib->jpeg_start_decompress(in);
    for (uint32_t y = 0; y < picture.height; y++) {
        lib->jpeg_read_scanlines(in, &codec->row, 1);
        if (in->out_color_space == JCS_CMYK)
            inks_to_rgb(codec->row, picture.width);
        pixels_store(file, &picture, y, 0, 1, codec->row);
    }
    lib->jpeg_finish_decompress(in);
    return look_note_input(file, &picture, &(ImageLook){.profile = codec->profile});
}

gpuc_status image_read_jpeg(DataFile *file)
{
    JpegCodec codec = {.file = file};
    gpuc_status status = measure(&codec);
    if (status == GPUC_OK)
        status = codec_start(&codec);
    if (status == GPUC_OK)
        status = decode(&codec, file);
    codec_end(&codec);
    return status;
}

// ---- Writing -----------------------------------------------------------------------------------

static void write_profile(JpegCodec *codec, const ImageLayout *picture)
{
    ImageLook look = look_of_output(codec->file, picture);
    if (!look.profile.bytes && !gamma_is_srgb(&look))
        look.profile = codec->profile =
            gamma_make_profile(codec->file, &look, picture_is_grey(picture));
    if (look.profile.size > MAX_PROFILE_BYTES)
        look_report_loss(codec->file, "colour profile", "which is too large for JPEG");
    else if (look.profile.bytes)
        codec->lib.jpeg_write_icc_profile(&codec->out, look.profile.bytes, look.profile.size);
}

static gpuc_status encode(JpegCodec *codec, const ImageLayout *picture)
{
    const Libjpeg *lib = &codec->lib;
    struct jpeg_compress_struct *out = &codec->out;
    if (!(codec->row = malloc(picture_row_bytes(picture))))
        return device_out_of_memory(codec->file->device);
    if (setjmp(codec->on_error))
        return gpuc_device_error(codec->file->device)->status;
    lib->jpeg_CreateCompress(out, JPEG_LIB_VERSION, sizeof *out);
    lib->jpeg_stdio_dest(out, codec->file->stream);
    out->image_width = picture->width;
    out->image_height = picture->height;
    out->input_components = (int)picture->channels;
    out->in_color_space = picture->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    lib->jpeg_set_defaults(out);
    lib->jpeg_set_quality(out, QUALITY, TRUE);
    // Colour keeps its full resolution.
    out->comp_info[0].h_samp_factor = out->comp_info[0].v_samp_factor = 1;
    lib->jpeg_start_compress(out, TRUE);
    write_profile(codec, picture);
    for (uint32_t y = 0; y < picture->height; y++) {
        pixels_fetch(codec->file, picture, y, codec->row);
        lib->jpeg_write_scanlines(out, &codec->row, 1);
    }
    lib->jpeg_finish_compress(out);
    return GPUC_OK;
}

gpuc_status image_write_jpeg(const DataFile *file)
{
    ImageLayout picture;
    gpuc_status status = pixels_describe(file, JPEG_MAX_DIMENSION, &picture);
    if (status != GPUC_OK)
        return status;
    picture.channels = picture_is_grey(&picture) ? 1 : 3;
    picture.level_bytes = 1;

    JpegCodec codec = {.file = file};
    if ((status = codec_start(&codec)) == GPUC_OK)
        status = encode(&codec, &picture);
    codec_end(&codec);
    if (status == GPUC_OK && !pixels_are_opaque(file))
        device_log_printf(file->device, GPUC_LOG_NOTICE,
                          "%s is written without its transparency, which JPEG cannot hold",
                          file->path);
    return status;
}
