// Fuzzes the reader of .npy files.
#include "data_file.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader((DataFile){.path = "fuzzed.npy"}, GPUC_MAX_AXES, data, size);
    return 0;
}
