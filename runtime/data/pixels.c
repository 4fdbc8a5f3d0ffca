// What PNG and JPEG share: which arrays are images, and the conversion of levels and channels.
// Between file and array a level is a fraction from 0 to 1.
#include <inttypes.h>
#include <string.h>

#include "core/field.h"
#include "data/look.h"

enum {
    MAX_CHANNELS = 4
};

static uint32_t array_channels(const gpuc_array *array)
{
    FileShape shape = array_file_shape(array);
    return shape.axes == 3 ? (uint32_t)shape.sizes[2] : 1;
}

gpuc_status image_admit(const DataFile *file)
{
    const gpuc_array *array = &file->array;
    FileShape shape = array_file_shape(array);
    if (array->axes < 2 || shape.axes > 3)
        return file_fail(file, "an image is an `Array<T, H, W, C>` or an `Array<T, H, W>`");
    int64_t channels = shape.axes == 3 ? shape.sizes[2] : 1;
    if (channels == 0 || channels > MAX_CHANNELS)
        return file_fail(file, "an image has 1 to 4 channels, and the array has %" PRId64,
                         channels);
    for (uint32_t i = 0; i < array->element.field_count; i++) {
        gpuc_type type = array->element.fields[i].type;
        if (type != GPUC_U8 && type != GPUC_U16 && !field_is_float(type))
            return file_fail(file, "an image's array holds u8, u16 or floats, not %s",
                             field_type_name(type));
    }
    return GPUC_OK;
}

// Photos are often saved under the other extension, and both kinds fill the same arrays.
gpuc_status image_read(DataFile *file)
{
    unsigned char start[4] = {0};
    size_t length = fread(start, 1, sizeof start, file->stream);
    rewind(file->stream);
    if (length >= 3 && memcmp(start, "\xff\xd8\xff", 3) == 0)
        return image_read_jpeg(file);
    if (length >= 4 && memcmp(start, "\x89PNG", 4) == 0)
        return image_read_png(file);
    return file_fail_foreign(file, "a PNG or JPEG image");
}

// ---- Levels and channels -----------------------------------------------------------------------

// NaN is 0, as when a program converts it to an integer.
static uint32_t level_of(double fraction, uint32_t highest)
{
    return fraction >= 1 ? highest : fraction > 0 ? (uint32_t)(fraction * highest + 0.5) : 0;
}

static uint32_t highest_level(uint32_t bytes)
{
    return bytes == 1 ? UINT8_MAX : UINT16_MAX;
}

static double load_fraction(const gpuc_array *array, size_t number)
{
    gpuc_type type = array_number_type(array, number);
    gpuc_value value = field_load(type, array_number_address(array, number));
    return field_is_float(type) ? value.f : (double)value.u / highest_level(field_size(type));
}

static void store_fraction(const gpuc_array *array, size_t number, double fraction)
{
    gpuc_type type = array_number_type(array, number);
    gpuc_value value = {.f = fraction};
    if (!field_is_float(type))
        value.u = level_of(fraction, highest_level(field_size(type)));
    field_store(type, array_number_address(array, number), value);
}

// Grey is the luma of Rec. 709, whose primaries sRGB shares.
static void convert_channels(double pixel[MAX_CHANNELS], uint32_t from, uint32_t to)
{
    double alpha = from % 2 == 0 ? pixel[from - 1] : 1;
    if (from >= 3 && to < 3)
        pixel[0] += 0.715158 * (pixel[1] - pixel[0]) + 0.072186 * (pixel[2] - pixel[0]);
    if (from < 3)
        pixel[1] = pixel[2] = pixel[0];
    if (to % 2 == 0)
        pixel[to - 1] = alpha;
}

// Whether a pixel has the same bytes in the file and in the array.
static bool is_verbatim(const gpuc_array *array, const ImageLayout *picture)
{
    return array_is_packed(array) && array_number_type(array, 0) == GPUC_U8 &&
           picture->level_bytes == 1 && picture->channels == array_channels(array);
}

// ---- Reading -----------------------------------------------------------------------------------

// Orientations 5 to 8 exchange the axes.
static bool is_transposed(const ImageLayout *picture)
{
    return picture->orientation >= 5;
}

gpuc_status pixels_allocate(DataFile *file, const ImageLayout *picture)
{
    FileShape shape = array_file_shape(&file->array);
    shape.sizes[0] = is_transposed(picture) ? picture->width : picture->height;
    shape.sizes[1] = is_transposed(picture) ? picture->height : picture->width;
    if (shape.sizes[2] == GPUC_ANY_SIZE)
        shape.sizes[2] = picture->channels;
    return file_allocate(file, shape);
}

static size_t upright_index(const ImageLayout *picture, uint32_t x, uint32_t y)
{
    uint32_t turn = picture->orientation;
    if (turn == 2 || turn == 3 || turn == 7 || turn == 8)
        x = picture->width - 1 - x;
    if (turn == 3 || turn == 4 || turn == 6 || turn == 7)
        y = picture->height - 1 - y;
    return is_transposed(picture) ? (size_t)x * picture->height + y
                                  : (size_t)y * picture->width + x;
}

static void store_pixel(const gpuc_array *array, size_t first_number, uint32_t channels,
                        const ImageLayout *picture, const unsigned char *levels)
{
    double pixel[MAX_CHANNELS] = {0};
    for (size_t c = 0; c < picture->channels; c++) {
        int level = picture->level_bytes == 1 ? levels[c] : levels[2 * c] << 8 | levels[2 * c + 1];
        pixel[c] = (double)level / highest_level(picture->level_bytes);
    }
    convert_channels(pixel, picture->channels, channels);
    for (uint32_t c = 0; c < channels; c++)
        store_fraction(array, first_number + c, pixel[c]);
}

void pixels_store(const DataFile *file, const ImageLayout *picture, uint32_t y, uint32_t first,
                  uint32_t step, const unsigned char *levels)
{
    const gpuc_array *array = &file->array;
    uint32_t channels = array_channels(array);
    size_t pixel_bytes = (size_t)picture->channels * picture->level_bytes;
    bool verbatim = is_verbatim(array, picture);
    if (verbatim && step == 1 && picture->orientation <= 1) {
        memcpy((char *)array->data + y * picture_row_bytes(picture), levels,
               picture_row_bytes(picture));
        return;
    }
    for (uint32_t x = first; x < picture->width; x += step, levels += pixel_bytes) {
        size_t number = upright_index(picture, x, y) * channels;
        if (verbatim)
            memcpy((char *)array->data + number, levels, pixel_bytes);
        else
            store_pixel(array, number, channels, picture, levels);
    }
}

// ---- Writing -----------------------------------------------------------------------------------

gpuc_status pixels_describe(const DataFile *file, uint32_t limit, ImageLayout *picture)
{
    const gpuc_array *array = &file->array;
    int64_t height = array->sizes[0];
    int64_t width = array->sizes[1];
    if (height < 1 || width < 1 || height > limit || width > limit)
        return file_fail(file,
                         "the array is %" PRId64 " x %" PRId64 ", and this format takes 1 to "
                         "%" PRIu32 " pixels each way",
                         height, width, limit);
    gpuc_type type = array_number_type(array, 0);
    bool is_deep = type == GPUC_U16 || (type != GPUC_U8 && look_wants_16_bits(file->device));
    *picture = (ImageLayout){.width = (uint32_t)width,
                             .height = (uint32_t)height,
                             .channels = array_channels(array),
                             .level_bytes = is_deep ? 2 : 1};
    return GPUC_OK;
}

void pixels_fetch(const DataFile *file, const ImageLayout *picture, uint32_t y,
                  unsigned char *levels)
{
    const gpuc_array *array = &file->array;
    uint32_t channels = array_channels(array);
    size_t number = (size_t)y * picture->width * channels;
    if (is_verbatim(array, picture)) {
        memcpy(levels, array_number_address(array, number), picture_row_bytes(picture));
        return;
    }
    for (uint32_t x = 0; x < picture->width; x++, number += channels) {
        for (uint32_t c = 0; c < picture->channels; c++) {
            uint32_t level =
                level_of(load_fraction(array, number + c), highest_level(picture->level_bytes));
            if (picture->level_bytes == 2)
                *levels++ = (unsigned char)(level >> 8);
            *levels++ = (unsigned char)level;
        }
    }
}

bool pixels_are_opaque(const DataFile *file)
{
    const gpuc_array *array = &file->array;
    uint32_t channels = array_channels(array);
    size_t count = channels % 2 == 0 ? array_number_count(array) : 0;
    for (size_t number = channels - 1; number < count; number += channels) {
        if (level_of(load_fraction(array, number), UINT8_MAX) < UINT8_MAX)
            return false;
    }
    return true;
}
