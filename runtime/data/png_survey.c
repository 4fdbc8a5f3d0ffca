#include "data/png_survey.h"

#include <errno.h>
#include <inttypes.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIGNATURE_BYTES = 8,
    TYPE_BYTES = 4,
    HEAD_BYTES = 8, // the length and the type
    CRC_BYTES = 4,
};

typedef struct {
    const char *type; // not terminated
    uint32_t length;
} ChunkHead;

static bool has_type(ChunkHead head, const char *type)
{
    return memcmp(head.type, type, TYPE_BYTES) == 0;
}

void png_report_damaged_chunk(const DataFile *file, const char *type)
{
    device_log_printf(file->device, GPUC_LOG_NOTICE,
                      "%s is read without its %.4s chunk, which is damaged", file->path, type);
}

// The stream stands after the head, and has the rest of the chunk. As in libpng, a wrong CRC costs
// only the chunk.
static bool read_chunk(const DataFile *file, CrcFunction *crc, ChunkHead head, unsigned char *data)
{
    unsigned char stored[CRC_BYTES];
    bool is_intact = fread(data, 1, head.length, file->stream) == head.length &&
                     fread(stored, 1, sizeof stored, file->stream) == sizeof stored &&
                     crc(crc(0, (const unsigned char *)head.type, TYPE_BYTES), data, head.length) ==
                         png_get_uint_32(stored);
    if (!is_intact)
        png_report_damaged_chunk(file, head.type);
    return is_intact;
}

static gpuc_status read_orientation(const DataFile *file, CrcFunction *crc, ChunkHead head,
                                    PngSurvey *survey)
{
    unsigned char *data = malloc((size_t)head.length + 1);
    if (!data)
        return device_out_of_memory(file->device);
    if (read_chunk(file, crc, head, data))
        survey->orientation = exif_orientation(data, head.length);
    free(data);
    return GPUC_OK;
}

// Of two chunks of a type, the first counts.
static void read_colour_chunk(const DataFile *file, CrcFunction *crc, ChunkHead head,
                              ImageLook *look)
{
    static const ChunkHead KNOWN[] = {
#define X(name, type, bytes) [CHUNK_##name] = {type, bytes},
        COLOUR_CHUNKS(X)
#undef X
    };
    for (ColourChunk chunk = 0; chunk < COLOUR_CHUNK_COUNT; chunk++) {
        unsigned char data[MAX_COLOUR_CHUNK_BYTES];
        if (!has_type(head, KNOWN[chunk].type) || look->has_chunk[chunk])
            continue;
        if (head.length != KNOWN[chunk].length)
            png_report_damaged_chunk(file, head.type);
        else if ((look->has_chunk[chunk] = read_chunk(file, crc, head, data)))
            memcpy(look->chunks[chunk], data, head.length);
    }
}

static gpuc_status note_chunk(const DataFile *file, CrcFunction *crc, ChunkHead head,
                              PngSurvey *survey)
{
    if (has_type(head, "eXIf") && survey->orientation == 0)
        return read_orientation(file, crc, head, survey);
    if (has_type(head, "IDAT")) {
        survey->compressed += head.length;
    } else if (survey->compressed == 0) { // viewers ignore colours that follow the pixels
        survey->has_profile |= has_type(head, "iCCP");
        read_colour_chunk(file, crc, head, &survey->look);
    }
    return GPUC_OK;
}

gpuc_status png_survey(const DataFile *file, CrcFunction *crc, PngSurvey *survey)
{
    *survey = (PngSurvey){0};
    for (uint64_t offset = SIGNATURE_BYTES; offset < file->size;) {
        unsigned char bytes[HEAD_BYTES];
        if (fseeko(file->stream, (off_t)offset, SEEK_SET) != 0)
            return file_fail_errno(file, errno);
        gpuc_status status = file_read_exactly(file, bytes, sizeof bytes);
        if (status != GPUC_OK)
            return status;
        ChunkHead head = {(const char *)bytes + HEAD_BYTES - TYPE_BYTES, png_get_uint_32(bytes)};
        if (has_type(head, "IEND")) {
            rewind(file->stream);
            return GPUC_OK;
        }
        uint64_t end = offset + HEAD_BYTES + head.length + CRC_BYTES;
        if (end > file->size)
            return file_fail(file,
                             "it is truncated or damaged: the chunk at byte %" PRIu64
                             " claims %" PRIu32 " bytes, and the file ends at %" PRIu64,
                             offset, head.length, file->size);
        if ((status = note_chunk(file, crc, head, survey)) != GPUC_OK)
            return status;
        offset = end;
    }
    return file_fail(file, "it is truncated: it ends at byte %" PRIu64 ", before its last chunk",
                     file->size);
}
