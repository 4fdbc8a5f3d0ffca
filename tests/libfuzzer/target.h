// What each fuzz target defines. It gives 0 for any input, and aborts where it finds a bug.
#ifndef TESTS_LIBFUZZER_TARGET_H
#define TESTS_LIBFUZZER_TARGET_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
