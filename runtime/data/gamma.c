// JPEG has no gamma, so Little CMS makes a profile of what PNG's chunks say. Among those, cICP
// outranks sRGB, which outranks gAMA and cHRM: PNG, third edition, section 4.3.
#include <lcms2.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/library.h"
#include "data/look.h"

// clang-format off
#define FUNCTIONS(X)                                                                             \
    X(cmsBuildParametricToneCurve) X(cmsCloseProfile) X(cmsCreateGrayProfile)                    \
    X(cmsCreateRGBProfile) X(cmsFreeToneCurve) X(cmsSaveProfileToMem)
// clang-format on

typedef struct {
    FUNCTIONS(LIBRARY_POINTER)
} Liblcms;

enum {
    COORDINATE_COUNT = 8, // x and y of white, red, green and blue
    CURVE_POWER = 1,      // Little CMS's numbers for these kinds
    CURVE_SRGB = 4,
    DATE_OFFSET = 24, // ICC.1, section 7.2.8
};

#define CHUNK_UNIT 100000.0
#define SRGB_GAMMA (1 / 2.2)
#define TOLERANCE 0.005

static const double SRGB_COORDINATES[] = {0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06};

static double chunk_number(const ImageLook *look, ColourChunk chunk, size_t index)
{
    const unsigned char *bytes = look->chunks[chunk] + 4 * index;
    return ((uint32_t)bytes[0] << 24 | (uint32_t)(bytes[1] << 16 | bytes[2] << 8 | bytes[3])) /
           CHUNK_UNIT;
}

// Programs write 1 / 2.2 to mean sRGB's curve. A gamma of zero means nothing.
static bool has_srgb_curve(const ImageLook *look)
{
    double gamma = chunk_number(look, CHUNK_GAMMA, 0);
    return gamma == 0 || fabs(gamma - SRGB_GAMMA) < TOLERANCE;
}

static double coordinate(const ImageLook *look, size_t index)
{
    return look->has_chunk[CHUNK_CHROMATICITIES] ? chunk_number(look, CHUNK_CHROMATICITIES, index)
                                                 : SRGB_COORDINATES[index];
}

bool gamma_is_srgb(const ImageLook *look)
{
    // ITU-T H.273: the primaries of BT.709, the curve of sRGB, no matrix, and the full range.
    static const unsigned char SRGB_CODE_POINTS[] = {1, 13, 0, 1};
    if (look->has_chunk[CHUNK_CODE_POINTS])
        return memcmp(look->chunks[CHUNK_CODE_POINTS], SRGB_CODE_POINTS, 4) == 0;
    bool is_near = has_srgb_curve(look);
    for (size_t i = 0; i < COORDINATE_COUNT; i++)
        is_near &= fabs(coordinate(look, i) - SRGB_COORDINATES[i]) < TOLERANCE;
    return is_near || look->has_chunk[CHUNK_SRGB];
}

static cmsHPROFILE create_profile(const Liblcms *lib, const ImageLook *look, bool is_grey)
{
    // IEC 61966-2-1
    static const double SRGB_CURVE[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    cmsToneCurve *curve =
        has_srgb_curve(look)
            ? lib->cmsBuildParametricToneCurve(NULL, CURVE_SRGB, SRGB_CURVE)
            : lib->cmsBuildParametricToneCurve(NULL, CURVE_POWER,
                                               &(double){1 / chunk_number(look, CHUNK_GAMMA, 0)});
    if (!curve)
        return NULL;
    cmsCIExyY points[COORDINATE_COUNT / 2];
    for (size_t i = 0; i < COORDINATE_COUNT / 2; i++)
        points[i] = (cmsCIExyY){coordinate(look, 2 * i), coordinate(look, 2 * i + 1), 1};
    cmsCIExyYTRIPLE primaries = {points[1], points[2], points[3]};
    cmsToneCurve *curves[] = {curve, curve, curve};
    cmsHPROFILE profile = points[0].y == 0 ? NULL
                          : is_grey        ? lib->cmsCreateGrayProfile(points, curve)
                                           : lib->cmsCreateRGBProfile(points, &primaries, curves);
    lib->cmsFreeToneCurve(curve);
    return profile;
}

static IccProfile serialise(const Liblcms *lib, cmsHPROFILE profile)
{
    // In place of the time of the run, so that the same image gives the same bytes.
    static const unsigned char DATE[12] = {2000 / 256, 2000 % 256, 0, 1, 0, 1};
    IccProfile saved = {0};
    if (lib->cmsSaveProfileToMem(profile, NULL, &saved.size))
        saved.bytes = malloc(saved.size);
    if (!saved.bytes || !lib->cmsSaveProfileToMem(profile, saved.bytes, &saved.size)) {
        free(saved.bytes);
        return (IccProfile){0};
    }
    memcpy(saved.bytes + DATE_OFFSET, DATE, sizeof DATE);
    return saved;
}

IccProfile gamma_make_profile(const DataFile *file, const ImageLook *look, bool is_grey)
{
    static const char *const FILES[] = {"liblcms2.so.2", "liblcms2.2.dylib", NULL};
    static const char *const NAMES[] = {FUNCTIONS(LIBRARY_NAME) NULL};
    Liblcms lib;
    IccProfile saved = {0};
    if (look->has_chunk[CHUNK_CODE_POINTS]) {
        look_report_loss(file, "colour space (cICP)", "which JPEG cannot hold");
    } else if (library_load(FILES, NAMES, &lib)) {
        look_report_loss(file, "gamma", "which needs liblcms2 to go into a JPEG");
    } else {
        cmsHPROFILE profile = create_profile(&lib, look, is_grey);
        if (profile) {
            saved = serialise(&lib, profile);
            lib.cmsCloseProfile(profile);
        }
        if (!saved.bytes)
            look_report_loss(file, "gamma and primaries", "of which no profile can be made");
    }
    return saved;
}
