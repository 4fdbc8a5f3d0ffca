// How an image's levels are to be shown. gpuc never converts levels, so a result looks like its
// input only if its file says of them what the input's file said.
#ifndef DATA_LOOK_H
#define DATA_LOOK_H

#include "data/formats.h"

// PNG's chunks that describe colours without a profile: PNG, third edition, section 11.3.2.
//    name            type    bytes
#define COLOUR_CHUNKS(X)          \
    X(GAMMA, "gAMA", 4)           \
    X(CHROMATICITIES, "cHRM", 32) \
    X(SRGB, "sRGB", 1)            \
    X(CODE_POINTS, "cICP", 4)

typedef enum {
#define X(name, type, bytes) CHUNK_##name,
    COLOUR_CHUNKS(X)
#undef X
    COLOUR_CHUNK_COUNT
} ColourChunk;

enum {
    MAX_COLOUR_CHUNK_BYTES = 32
};

typedef struct {
    unsigned char *bytes; // null if there is none
    uint32_t size;
} IccProfile;

// Zeros describe nothing, which viewers take as sRGB.
typedef struct {
    IccProfile profile;
    bool has_chunk[COLOUR_CHUNK_COUNT];
    unsigned char chunks[COLOUR_CHUNK_COUNT][MAX_COLOUR_CHUNK_BYTES];
} ImageLook;

// ---- look.c: the look of a program's inputs, which its device keeps for every image written -----

void look_forget_inputs(gpuc_device *device);

// Does nothing unless file->sets_look. Copies the profile.
gpuc_status look_note_input(const DataFile *file, const ImageLayout *picture,
                            const ImageLook *look);

bool look_wants_16_bits(const gpuc_device *device);

// Its profile is borrowed, and is for the picture's kind of pixels: grey or colour.
ImageLook look_of_output(const DataFile *file, const ImageLayout *picture);

// Says that the output lacks `what`, of its input's look. A run says so once, not for each frame.
void look_report_loss(const DataFile *file, const char *what, const char *reason);

// ---- gamma.c: PNG's chunks, for a format that has only profiles --------------------------------

// Whether the chunks say nothing else than sRGB, or what passes for it.
bool gamma_is_srgb(const ImageLook *look);

// A profile from malloc that says what the chunks say. If there can be none, reports the loss.
IccProfile gamma_make_profile(const DataFile *file, const ImageLook *look, bool is_grey);

// ---- exif.c ------------------------------------------------------------------------------------

// 1 to 8, or 0 if the data has none. It may start with JPEG's "Exif\0\0".
uint32_t exif_orientation(const unsigned char *bytes, size_t length);

bool exif_has_prefix(const unsigned char *bytes, size_t length);

#endif
