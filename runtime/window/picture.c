// Draws a canvas as RGBA pixels.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/field.h"
#include "window/frames.h"

enum {
    GREY = 1,
    GREY_ALPHA,
    RGB,
    RGBA,
    ALPHA = 3,
    FULL = UINT8_MAX,
};

// Evenly spaced stops, ever lighter, so that the order of values survives in grey.
static const uint8_t COLOUR_MAP[][RGB] = {
    {0, 0, 0}, {64, 16, 112}, {176, 48, 112}, {248, 136, 64}, {255, 255, 208},
};

// One channel of every pixel.
typedef struct {
    const char *first;
    size_t step;
    size_t count;
    gpuc_type type;
} Channel;

static Channel channel_of(const FramePicture *picture, const gpuc_canvas *canvas, size_t which)
{
    const gpuc_element *element = &canvas->buffer->element;
    bool by_field = element->field_count > 1;
    gpuc_field field = element->fields[by_field ? which : 0];
    return (Channel){
        .first =
            (char *)picture->elements + field.offset + (by_field ? 0 : which * element->stride),
        .step = element->stride * (by_field ? 1 : (size_t)canvas->channels),
        .count = picture->width * picture->height,
        .type = field.type,
    };
}

static inline double number_at(Channel channel, size_t pixel)
{
    const char *address = channel.first + pixel * channel.step;
    // Nearly every other canvas has one of these types, and a frame has millions of numbers.
    if (channel.type == GPUC_U8)
        return *(const uint8_t *)address;
    if (channel.type == GPUC_F32) {
        float number;
        memcpy(&number, address, sizeof number);
        return number;
    }
    gpuc_value value = field_load(channel.type, address);
    return field_is_float(channel.type)    ? value.f
           : field_is_signed(channel.type) ? (double)value.i
                                           : (double)value.u;
}

// NaN gives 0.
static inline uint8_t nearest_level(double level)
{
    level = level > 0 ? level : 0;
    return (uint8_t)((level < FULL ? level : FULL) + 0.5);
}

static void draw_levels(Channel channel, uint8_t *to)
{
    double scale = field_is_float(channel.type) ? FULL
                   : channel.type == GPUC_U16   ? (double)FULL / UINT16_MAX
                                                : 1;
    for (size_t pixel = 0; pixel < channel.count; pixel++)
        to[pixel * RGBA] = nearest_level(number_at(channel, pixel) * scale);
}

typedef float Floats __attribute__((vector_size(RGBA * sizeof(float))));
typedef int32_t Ints __attribute__((vector_size(RGBA * sizeof(int32_t))));

// The usual canvas, a pixel at a time: by channels, a full screen takes longer than a frame lasts.
// It reads a fourth float even where there are three.
static void draw_float_colours(Channel red, uint8_t *to)
{
    const Floats ones = {1, 1, 1, 1};
    for (size_t pixel = 0; pixel < red.count; pixel++) {
        Floats colour;
        memcpy(&colour, red.first + pixel * red.step, sizeof colour);
        Ints inside = (colour > 0) & (colour < 1);
        colour = (Floats)(((Ints)colour & inside) | ((Ints)ones & (colour >= 1)));
        Ints levels = __builtin_convertvector(colour * FULL + 0.5F, Ints);
        uint32_t packed = (uint32_t)levels[0] | (uint32_t)levels[1] << 8 |
                          (uint32_t)levels[2] << 16 | (uint32_t)levels[3] << 24;
        memcpy(to + pixel * RGBA, &packed, sizeof packed);
    }
}

static bool has_float_colours(const FramePicture *picture, const gpuc_canvas *canvas)
{
    bool side_by_side = canvas->channels >= RGB;
    for (size_t k = 0; side_by_side && k < (size_t)canvas->channels; k++) {
        Channel channel = channel_of(picture, canvas, k);
        side_by_side = channel.type == GPUC_F32 &&
                       channel.first == (char *)picture->elements + k * sizeof(float);
    }
    return side_by_side;
}

static void fill_palette(uint8_t palette[FULL + 1][RGBA])
{
    size_t spans = sizeof COLOUR_MAP / sizeof *COLOUR_MAP - 1;
    for (size_t level = 0; level <= FULL; level++) {
        size_t span = level < FULL ? level * spans / FULL : spans - 1;
        double along = (double)(level * spans) / FULL - (double)span;
        for (size_t k = 0; k < RGB; k++)
            palette[level][k] =
                nearest_level(COLOUR_MAP[span][k] * (1 - along) + COLOUR_MAP[span + 1][k] * along);
        palette[level][ALPHA] = FULL;
    }
}

static void draw_mapped(Channel channel, uint8_t *to)
{
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t pixel = 0; pixel < channel.count; pixel++) {
        double number = number_at(channel, pixel);
        lowest = isfinite(number) && number < lowest ? number : lowest;
        highest = isfinite(number) && number > highest ? number : highest;
    }
    uint8_t palette[FULL + 1][RGBA];
    fill_palette(palette);
    double scale = highest > lowest ? FULL / (highest - lowest) : 0;
    for (size_t pixel = 0; pixel < channel.count; pixel++) {
        uint8_t level = nearest_level((number_at(channel, pixel) - lowest) * scale);
        memcpy(to + pixel * RGBA, palette[level], RGBA);
    }
}

static void draw(FramePicture *picture, const gpuc_canvas *canvas)
{
    if (canvas->channels == GREY && canvas->mapped) {
        picture->channels = RGB;
        draw_mapped(channel_of(picture, canvas, 0), picture->rgba);
        return;
    }
    size_t channels = picture->channels = (size_t)canvas->channels;
    bool by_pixel = has_float_colours(picture, canvas);
    if (by_pixel)
        draw_float_colours(channel_of(picture, canvas, 0), picture->rgba);
    for (size_t k = 0; k < channels && !by_pixel; k++) {
        size_t place = channels == GREY_ALPHA && k == 1 ? ALPHA : k;
        draw_levels(channel_of(picture, canvas, k), picture->rgba + place);
    }
    uint8_t *end = picture->rgba + picture->width * picture->height * RGBA;
    for (uint8_t *pixel = picture->rgba; channels != RGBA && pixel < end; pixel += RGBA) {
        if (channels < RGB)
            pixel[1] = pixel[2] = pixel[0];
        if (channels != GREY_ALPHA)
            pixel[ALPHA] = FULL;
    }
}

static gpuc_status check_canvas(const gpuc_canvas *canvas)
{
    const gpuc_buffer *buffer = canvas->buffer;
    if (buffer->count == 0)
        return device_fail(buffer->device, GPUC_INVALID_ARGUMENT,
                           "the canvas `%s` is empty, so there is nothing to show", buffer->label);
    uint32_t fields = buffer->element.field_count;
    size_t elements = 0;
    if (canvas->width > 0 && canvas->height > 0 && canvas->channels >= GREY &&
        canvas->channels <= RGBA && (fields == 1 || canvas->channels <= fields) &&
        !__builtin_mul_overflow(canvas->width, canvas->height, &elements) &&
        !__builtin_mul_overflow(elements, fields == 1 ? canvas->channels : 1, &elements) &&
        elements == buffer->count)
        return GPUC_OK;
    return device_fail(buffer->device, GPUC_INVALID_ARGUMENT,
                       "`%s` does not hold %" PRId64 " x %" PRId64 " pixels of %" PRId64
                       " channels",
                       buffer->label, canvas->width, canvas->height, canvas->channels);
}

static bool make_room(FramePicture *picture, const gpuc_canvas *canvas)
{
    size_t width = (size_t)canvas->width, height = (size_t)canvas->height;
    size_t bytes = canvas->buffer->count * canvas->buffer->element.stride;
    if (width == picture->width && height == picture->height && bytes == picture->element_bytes)
        return true;
    picture_free(picture);
    picture->rgba = calloc(width * height, RGBA);
    picture->elements = calloc(1, bytes + sizeof(float));
    if (!picture->rgba || !picture->elements)
        return false;
    picture->width = width;
    picture->height = height;
    picture->element_bytes = bytes;
    return true;
}

gpuc_status picture_take(FramePicture *picture, const gpuc_canvas *canvas)
{
    gpuc_buffer *buffer = canvas->buffer;
    gpuc_device *device = buffer->device;
    gpuc_status status = check_canvas(canvas);
    if (status != GPUC_OK)
        return status;
    if (!make_room(picture, canvas))
        return device_out_of_memory(device);

    int64_t counters[COUNTER_COUNT];
    memcpy(counters, device->counters, sizeof counters);
    status = gpuc_buffer_read(buffer, 0, buffer->count, NULL, picture->elements);
    memcpy(device->counters, counters, sizeof counters);
    if (status == GPUC_OK)
        draw(picture, canvas);
    return status;
}

void picture_pack(FramePicture *picture)
{
    size_t channels = picture->channels;
    uint8_t *to = picture->rgba;
    for (size_t pixel = 0; channels != RGBA && pixel < picture->width * picture->height; pixel++) {
        for (size_t k = 0; k < channels; k++)
            *to++ = picture->rgba[pixel * RGBA + (channels == GREY_ALPHA && k == 1 ? ALPHA : k)];
    }
}

void picture_free(FramePicture *picture)
{
    free(picture->rgba);
    free(picture->elements);
    *picture = (FramePicture){0};
}
