// Runs of binary numbers, as .npy and .bin files hold them. Like Vulkan's buffers, this takes the
// host to be little-endian.
#ifndef DATA_BINARY_H
#define DATA_BINARY_H

#include "data/formats.h"

typedef struct {
    gpuc_type type;
    bool big_endian;
    bool column_major;
} Encoding;

// Fills file->array from the stream. A number that does not convert is an error with its index.
gpuc_status binary_read(const DataFile *file, Encoding encoding);

#endif
