// Fuzzes the reader of .npz files: the choice of a member, and the checks of its sizes.
#include "data_file.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const PARTS_AND_NAMES[][2] = {{NULL, NULL}, {NULL, "a"}, {"b", "a"}};
    gpuc_device *device;
    require(gpuc_device_create(NULL, &device) == GPUC_OK);
    for (size_t i = 0; i < sizeof PARTS_AND_NAMES / sizeof *PARTS_AND_NAMES; i++) {
        DataFile file = {device, "fuzzed.npz", .part = PARTS_AND_NAMES[i][0],
                         .name = PARTS_AND_NAMES[i][1],
                         .array = {gpuc_element_of(GPUC_F32), .axes = 1, {GPUC_ANY_SIZE}}};
        read_bytes(&file, data, size);
        require(!file.array.data || array_number_count(&file.array) / MAX_DEFLATE_RATIO <= size);
        free(file.array.data);
    }
    gpuc_device_destroy(device);
    return 0;
}
