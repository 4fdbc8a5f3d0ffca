// Buffers of words that a kernel has beyond its descriptor's, in the bindings before the fault
// record. Only a kernel that is compiled for the open device has them, so they are in no ABI.
#ifndef CORE_KERNEL_MEMORY_H
#define CORE_KERNEL_MEMORY_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint32_t *table_words; // the contents of the first, which is only read
    size_t table_word_count;     // 0 if there is none
    // The second has so many words for each thread of a dispatch, and starts undefined. A dispatch
    // then takes whole rows or planes of its grid, or else part of one row.
    uint32_t spilled_words;
} KernelMemory;

#endif
