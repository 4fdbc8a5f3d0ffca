// Fuzzes the reader of tables of text.
#include "data_file.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader("fuzzed.csv", 2, data, size);
    return 0;
}
