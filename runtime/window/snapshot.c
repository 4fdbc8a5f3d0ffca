// Saves pictures as image files.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for DT_REG
#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/ascii.h"
#include "core/paths.h"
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

// ---- The files that a pattern reaches ----------------------------------------------------------

// Tries each number that is written anywhere in `text`.
static bool is_hinted_at(const char *pattern, int64_t count, const char *path, const char *text)
{
    bool is_found = false;
    for (const char *start = text; *start && !is_found; start++) {
        int64_t number = 0;
        for (const char *digit = start; *digit >= '0' && *digit <= '9' && !is_found; digit++) {
            number = number * DECIMAL + (*digit - '0');
            if (number >= count)
                break;
            char *frame = path_of(pattern, number);
            is_found = frame && paths_are_one_file(frame, path);
            free(frame);
        }
    }
    return is_found;
}

// Only a link can give the file a name without its number in the file's own path. A hard link shows
// in the file's count of names, and a symbolic one in its folder.
static bool is_reached_by_link(const char *pattern, int64_t count, const char *path)
{
    char folder[PATH_MAX] = ".";
    for (size_t i = 0; pattern[i] && !number_mark(pattern + i); i++) {
        if (pattern[i] == '/')
            snprintf(folder, sizeof folder, "%.*s", (int)i + 1, pattern);
    }
    struct stat status;
    bool has_hard_links = stat(path, &status) == 0 && status.st_nlink > 1;
    DIR *entries = opendir(folder);
    bool is_found = false;
    for (const struct dirent *entry; entries && !is_found && (entry = readdir(entries));) {
        if (has_hard_links || entry->d_type != DT_REG)
            is_found = is_hinted_at(pattern, count, path, entry->d_name);
    }
    if (entries)
        closedir(entries);
    return is_found;
}

// There may be two billion frames, so only the numbers that some name suggests are tried.
bool snapshot_would_write(const char *pattern, int64_t count, const char *path)
{
    char *target = path_resolve(path);
    bool is_found = target && is_hinted_at(pattern, count, path, target);
    free(target);
    return is_found || is_reached_by_link(pattern, count, path);
}

// ---- Saving ------------------------------------------------------------------------------------

gpuc_status snapshot_add(gpuc_outputs *outputs, const char *path, FramePicture *picture)
{
    picture_pack(picture);
    gpuc_array pixels = pixel_array(picture);
    return gpuc_outputs_add(outputs, path, &pixels);
}

gpuc_status snapshot_save(gpuc_device *device, const FrameSaver *saver, const char *pattern,
                          int64_t number, FramePicture *picture)
{
    char *path = path_of(pattern, number);
    if (!path)
        return device_out_of_memory(device);
    picture_pack(picture);
    DataFile file = {device, path, .writing = true, .array = pixel_array(picture)};
    gpuc_status status = saver->admit ? saver->admit(saver->context, path) : GPUC_OK;
    if (status == GPUC_OK)
        status = output_write_now(&file, saver->commit);
    free(path);
    return status;
}
