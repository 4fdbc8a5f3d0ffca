// The orientation in Exif data, which is a TIFF structure: Exif 2.3, section 4.6.2.
#include <string.h>

#include "data/look.h"

#define PREFIX "Exif\0"

enum {
    TAG_ORIENTATION = 0x0112,
    ENTRY_BYTES = 12,
    TYPE_LONG = 4,
    MAX_ORIENTATION = 8,
};

typedef struct {
    const unsigned char *bytes;
    size_t length;
} Tiff;

// Zero beyond the end.
static uint32_t tiff_number(Tiff tiff, uint64_t offset, size_t width)
{
    uint32_t number = 0;
    for (size_t i = 0; i < width && offset + width <= tiff.length; i++)
        number = number << 8 | tiff.bytes[offset + (tiff.bytes[0] == 'M' ? i : width - 1 - i)];
    return number;
}

// Writers differ in the prefix's last byte.
bool exif_has_prefix(const unsigned char *bytes, size_t length)
{
    return length >= sizeof PREFIX && memcmp(bytes, PREFIX, sizeof PREFIX - 1) == 0;
}

uint32_t exif_orientation(const unsigned char *bytes, size_t length)
{
    size_t skipped = exif_has_prefix(bytes, length) ? sizeof PREFIX : 0;
    Tiff tiff = {bytes + skipped, length - skipped};
    uint64_t directory = tiff_number(tiff, 4, 4);
    for (uint64_t i = 0, count = tiff_number(tiff, directory, 2); i < count; i++) {
        uint64_t entry = directory + 2 + i * ENTRY_BYTES;
        if (tiff_number(tiff, entry, 2) == TAG_ORIENTATION) {
            bool is_long = tiff_number(tiff, entry + 2, 2) == TYPE_LONG;
            uint32_t orientation = tiff_number(tiff, entry + 8, is_long ? 4 : 2);
            return orientation <= MAX_ORIENTATION ? orientation : 0;
        }
    }
    return 0;
}
