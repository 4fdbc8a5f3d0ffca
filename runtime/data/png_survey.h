// A walk over a PNG's chunks before libpng decodes it. libpng gives Exif data that follows the
// pixels too late to store them upright, and merges the colour chunks by rules of its own.
#ifndef DATA_PNG_SURVEY_H
#define DATA_PNG_SURVEY_H

#include "data/look.h"

// zlib's crc32
typedef unsigned long CrcFunction(unsigned long crc, const unsigned char *bytes, unsigned length);

typedef struct {
    uint64_t compressed; // bytes of pixels
    uint32_t orientation;
    bool has_profile;
    ImageLook look; // without the profile, which libpng inflates
} PngSurvey;

// Fails if the file ends before its last chunk. Otherwise rewinds the stream.
gpuc_status png_survey(const DataFile *file, CrcFunction *crc, PngSurvey *survey);

// Says that the input is read without such a chunk.
void png_report_damaged_chunk(const DataFile *file, const char *type);

#endif
