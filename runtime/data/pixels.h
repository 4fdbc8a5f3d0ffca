// Moves pixels between an array and the rows that an image codec reads or writes.
//
// A pixel has 1 to 4 channels: grey, grey and alpha, RGB, or RGBA. A level of 16 bits is
// big-endian, as in PNG.
#ifndef DATA_PIXELS_H
#define DATA_PIXELS_H

#include "data/formats.h"

// An image as its file stores it.
typedef struct {
    uint32_t width;
    uint32_t height;
    uint32_t channels;
    uint32_t level_bytes;
    uint32_t orientation; // Exif's, 1 to 8; 0 is 1
} ImageLayout;

// Gives file->array the size of the picture when upright.
gpuc_status pixels_allocate(DataFile *file, const ImageLayout *picture);

// Stores the pixels of row `y` at x = first, first + step ..., which `levels` holds side by side.
void pixels_store(const DataFile *file, const ImageLayout *picture, uint32_t y, uint32_t first,
                  uint32_t step, const unsigned char *levels);

// The picture that keeps all of file->array's channels and levels, if it is no larger than `limit`
// each way.
gpuc_status pixels_describe(const DataFile *file, uint32_t limit, ImageLayout *picture);

void pixels_fetch(const DataFile *file, const ImageLayout *picture, uint32_t y,
                  unsigned char *levels);

bool pixels_are_opaque(const DataFile *file);

static inline size_t picture_row_bytes(const ImageLayout *picture)
{
    return (size_t)picture->width * picture->channels * picture->level_bytes;
}

#endif
