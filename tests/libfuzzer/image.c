// Fuzzes what gpuc parses of an image itself: Exif, a PNG's chunks and palette, a JPEG's markers,
// and the look that goes on to the outputs.
#include "data/look.h"
#include "data_file.h"
#include "target.h"

enum {
    MAX_NUMBERS_WRITTEN = 1 << 12
};

static void ignore_notice(void *context, gpuc_log_kind kind, const char *line, size_t length)
{
    (void)context;
    (void)kind;
    (void)line;
    (void)length;
}

// Whatever an input says of its colours, the output must be written, and be readable.
static void require_written(DataFile file, const char *path)
{
    char *bytes;
    size_t size;
    file.path = path;
    file.writing = true;
    file.stream = open_memstream(&bytes, &size);
    require(file.stream && file_choose_format(&file) == GPUC_OK);
    require(file.format->write(&file) == GPUC_OK && fclose(file.stream) == 0);
    DataFile again = {file.device, path, .array = file.array};
    require(read_bytes(&again, bytes, size));
    free(again.array.data);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    require(exif_orientation(data, size) <= 8);
    gpuc_device *device;
    require(gpuc_device_create(&(gpuc_device_desc){.log = ignore_notice}, &device) == GPUC_OK);
    DataFile file = {device, "fuzzed.png", .sets_look = true,
                     .array = {gpuc_element_of(GPUC_U8), 3,
                               .sizes = {GPUC_ANY_SIZE, GPUC_ANY_SIZE, GPUC_ANY_SIZE}}};
    if (read_bytes(&file, data, size) && array_number_count(&file.array) <= MAX_NUMBERS_WRITTEN) {
        require_written(file, "written.png");
        require_written(file, "written.jpg");
    }
    free(file.array.data);
    gpuc_device_destroy(device);
    return 0;
}
