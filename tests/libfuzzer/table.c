// Fuzzes the reader of tables of text. A first line that starts with a colon gives the options.
#include "data_file.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char part[64] = "";
    const uint8_t *end = size > 0 && data[0] == ':' ? memchr(data, '\n', size) : NULL;
    size_t skipped = end && (size_t)(end - data) < sizeof part ? (size_t)(end - data) + 1 : 0;
    if (skipped > 0)
        memcpy(part, data + 1, skipped - 2);
    DataFile model = {.path = "fuzzed.csv", .part = *part ? part : NULL, .field_names = "a,b"};
    fuzz_reader(model, 2, data + skipped, size - skipped);
    return 0;
}
