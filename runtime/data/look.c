// Grey and colour are kept apart, since a profile describes only one of them. Of each kind, the
// first input decides.
#include "data/look.h"

#include <stdlib.h>
#include <string.h>

enum {
    PROFILE_SPACE_OFFSET = 16, // ICC.1, section 7.2.6
    PROFILE_HEADER_BYTES = 128,
};

typedef struct {
    char *path; // null if no input is of this kind
    ImageLook look;
    char *rival; // the first later input that looks otherwise, until a notice has named it
} LeadingInput;

struct InputLooks {
    LeadingInput grey;
    LeadingInput colour;
    bool has_16_bits;
    bool has_reported_loss;
};

static void leader_clear(LeadingInput *leader)
{
    free(leader->path);
    free(leader->look.profile.bytes);
    free(leader->rival);
}

void look_forget_inputs(gpuc_device *device)
{
    InputLooks *looks = device->input_looks;
    if (looks) {
        leader_clear(&looks->grey);
        leader_clear(&looks->colour);
    }
    free(looks);
    device->input_looks = NULL;
}

// ---- Inputs ------------------------------------------------------------------------------------

// A CMYK file's profile is for its inks, which were converted, and some files have a wrong one.
static bool profile_describes(IccProfile profile, bool is_grey)
{
    return profile.bytes && profile.size >= PROFILE_HEADER_BYTES &&
           memcmp(profile.bytes + PROFILE_SPACE_OFFSET, is_grey ? "GRAY" : "RGB ", 4) == 0;
}

static bool looks_agree(const ImageLook *a, const ImageLook *b)
{
    if (a->profile.bytes || b->profile.bytes)
        return a->profile.bytes && b->profile.bytes && a->profile.size == b->profile.size &&
               memcmp(a->profile.bytes, b->profile.bytes, a->profile.size) == 0;
    return (gamma_is_srgb(a) && gamma_is_srgb(b)) ||
           memcmp(a->chunks, b->chunks, sizeof a->chunks) == 0;
}

static bool lead(LeadingInput *leader, const char *path, const ImageLook *look)
{
    leader->look = *look;
    if (look->profile.bytes) {
        if (!(leader->look.profile.bytes = malloc(look->profile.size)))
            return false;
        memcpy(leader->look.profile.bytes, look->profile.bytes, look->profile.size);
    }
    leader->path = strdup(path);
    return leader->path != NULL;
}

gpuc_status look_note_input(const DataFile *file, const ImageLayout *picture, const ImageLook *look)
{
    gpuc_device *device = file->device;
    if (!file->sets_look)
        return GPUC_OK;
    if (!device->input_looks && !(device->input_looks = calloc(1, sizeof(InputLooks))))
        return device_out_of_memory(device);
    device->forget_input_looks = look_forget_inputs;

    InputLooks *looks = device->input_looks;
    looks->has_16_bits |= picture->level_bytes == 2;
    ImageLook own = *look;
    if (!profile_describes(own.profile, picture_is_grey(picture)))
        own.profile = (IccProfile){0};
    LeadingInput *leader = picture_is_grey(picture) ? &looks->grey : &looks->colour;
    if (!leader->path)
        return lead(leader, file->path, &own) ? GPUC_OK : device_out_of_memory(device);
    if (!leader->rival && !looks_agree(&leader->look, &own) &&
        !(leader->rival = strdup(file->path)))
        return device_out_of_memory(device);
    return GPUC_OK;
}

// ---- Outputs -----------------------------------------------------------------------------------

bool look_wants_16_bits(const gpuc_device *device)
{
    return device->input_looks && device->input_looks->has_16_bits;
}

void look_report_loss(const DataFile *file, const char *what, const char *reason)
{
    InputLooks *looks = file->device->input_looks;
    if (!looks->has_reported_loss)
        device_log_printf(file->device, GPUC_LOG_NOTICE, "%s is written without the input's %s, %s",
                          file->path, what, reason);
    looks->has_reported_loss = true;
}

ImageLook look_of_output(const DataFile *file, const ImageLayout *picture)
{
    InputLooks *looks = file->device->input_looks;
    if (!looks)
        return (ImageLook){0};
    bool is_grey = picture_is_grey(picture);
    bool follows_grey = is_grey ? looks->grey.path != NULL : !looks->colour.path;
    LeadingInput *leader = follows_grey ? &looks->grey : &looks->colour;
    if (leader->rival)
        device_log_printf(file->device, GPUC_LOG_NOTICE,
                          "%s and %s differ in colour profile or gamma; %s is written like %s",
                          leader->path, leader->rival, file->path, leader->path);
    free(leader->rival);
    leader->rival = NULL;

    ImageLook look = leader->look;
    if (look.profile.bytes && follows_grey != is_grey) {
        look.profile = (IccProfile){0};
        look_report_loss(file, "colour profile",
                         is_grey ? "which is not for grey pixels" : "which is for grey pixels");
    }
    return look;
}
