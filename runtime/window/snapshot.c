// Saves pictures as image files.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/ascii.h"
#include "core/writer.h"
#include "data/formats.h"
#include "window/frames.h"

enum {
    MAX_WIDTH_DIGITS = 3, // as in %010d
    DECIMAL = 10,
};

// The length of the `%d` at `text`; 0 if there is none.
static size_t number_mark(const char *text)
{
    size_t digits = text[0] == '%' ? strspn(text + 1, "0123456789") : 0;
    return text[0] == '%' && digits <= MAX_WIDTH_DIGITS && text[1 + digits] == 'd' ? digits + 2 : 0;
}

bool snapshot_is_numbered(const char *pattern)
{
    while (*pattern && !number_mark(pattern))
        pattern++;
    return *pattern != '\0';
}

// From malloc. Any other `%` is itself.
static char *path_of(const char *pattern, int64_t number)
{
    Writer path = {0};
    for (size_t mark; *pattern; pattern += mark ? mark : 1) {
        mark = number_mark(pattern);
        if (mark)
            writer_printf(&path, "%0*" PRId64, (int)strtol(pattern + 1, NULL, DECIMAL), number);
        else
            writer_bytes(&path, pattern, 1);
    }
    return writer_finish(&path);
}

static gpuc_array pixel_array(const FramePicture *picture)
{
    static const gpuc_field LEVEL = {GPUC_U8, 0};
    return (gpuc_array){
        .element = {&LEVEL, 1, 1},
        .axes = 3,
        .sizes = {(int64_t)picture->height, (int64_t)picture->width, (int64_t)picture->channels},
        .data = picture->rgba,
    };
}

static bool is_image_name(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && (ascii_same_letters(extension, ".png", SIZE_MAX) ||
                         ascii_same_letters(extension, ".jpg", SIZE_MAX) ||
                         ascii_same_letters(extension, ".jpeg", SIZE_MAX) ||
                         ascii_same_letters(extension, ".jfif", SIZE_MAX));
}

gpuc_status snapshot_check(gpuc_device *device, const char *pattern)
{
    char *path = path_of(pattern, 0);
    if (!path)
        return device_out_of_memory(device);
    DataFile file = {.device = device,
                     .path = path,
                     .writing = true,
                     .array = pixel_array(&(FramePicture){.width = 1, .height = 1, .channels = 1})};
    char *target = NULL;
    gpuc_status status = is_image_name(path)
                             ? output_check(&file, &target)
                             : file_fail(&file, "an image's name ends in .png or .jpg");
    free(target);
    free(path);
    return status;
}

gpuc_status snapshot_add(gpuc_device *device, gpuc_outputs *outputs, const char *pattern,
                         int64_t number, FramePicture *picture)
{
    char *path = path_of(pattern, number);
    if (!path)
        return device_out_of_memory(device);
    picture_pack(picture);
    gpuc_array pixels = pixel_array(picture);
    gpuc_status status = gpuc_outputs_add(outputs, path, &pixels);
    free(path);
    return status;
}
