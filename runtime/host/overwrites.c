// Keeps each file that a run writes from replacing one that it reads, or another that it writes.
//
// Files are compared when the question comes up, not once at the start: a long run's source may be
// saved again by an editor, and is then another file under the same name.
#include "core/paths.h"
#include "data/formats.h"
#include "host/host.h"
#include "window/frames.h"

typedef enum {
    ROLE_SOURCE = 1 << 0,
    ROLE_SCRIPT = 1 << 1, // of --input
    ROLE_PARAMETER = 1 << 2,
    ROLE_IMAGE = 1 << 3,
    ROLE_TRACE = 1 << 4,
    ROLE_VIDEO = 1 << 5,
} FileRole;

// A question: is the file that would be written one of those with these roles?
typedef struct {
    gpuc_host *host;
    const char *path;
    const char *option; // that names it; null for the program's own outputs
    unsigned spared;    // a set of FileRole
    bool is_numbered;   // `path` stands for the frames of one block
} Overwrite;

static bool replaces(const Overwrite *write, FileRole role, const char *other)
{
    if (!(write->spared & role) || !other)
        return false;
    const gpuc_frames_desc *frames = &write->host->files.frames;
    if (write->is_numbered)
        return snapshot_would_write(write->path, frames_of_a_block(frames), other);
    if (role == ROLE_IMAGE && snapshot_is_numbered(other))
        return snapshot_would_write(other, frames_of_a_block(frames), write->path);
    return paths_are_one_file(write->path, other);
}

// The other file is described as `kind`, then its own `label`, then its path.
static gpuc_status refuse(const Overwrite *write, const char *kind, const char *label,
                          const char *other)
{
    DataFile file = {.device = write->host->device, .path = write->path, .writing = true};
    return file_fail(&file, "%s the same file as %s%s%s%s; give %s another name",
                     write->is_numbered ? "one of the frames would be" : "it is", kind, label,
                     *label ? "=" : "", other, write->option ? write->option : "it");
}

static gpuc_status check_parameters(const Overwrite *write)
{
    const gpuc_host *host = write->host;
    for (uint32_t i = 0; host->arguments && i < host->signature->argument_count; i++) {
        const gpuc_argument_desc *desc = &host->signature->arguments[i];
        const char *text = gpuc_argument_text(host->arguments, i);
        if (!text || desc->axes == 0)
            continue;
        FileName name = file_name_split(text);
        if (replaces(write, ROLE_PARAMETER, name.path))
            return refuse(write, desc->kind == GPUC_ARGUMENT_INPUT ? "the input " : "the output ",
                          desc->name, text);
    }
    return GPUC_OK;
}

static gpuc_status check(const Overwrite *write)
{
    const RunFiles *files = &write->host->files;
    for (size_t i = 0; i < files->source_count; i++) {
        if (replaces(write, ROLE_SOURCE, files->sources[i]))
            return refuse(write, "the source ", "", files->sources[i]);
    }
    if (replaces(write, ROLE_SCRIPT, files->frames.input))
        return refuse(write, "--input ", "", files->frames.input);
    if (replaces(write, ROLE_IMAGE, files->frames.image))
        return refuse(write, "--image ", "", files->frames.image);
    if (replaces(write, ROLE_VIDEO, files->frames.video))
        return refuse(write, "--video ", "", files->frames.video);
    if (replaces(write, ROLE_TRACE, files->trace))
        return refuse(write, "--trace ", "", files->trace);
    return check_parameters(write);
}

// An array may replace an input, since all inputs are loaded before the program starts.
gpuc_status host_admit_array(gpuc_host *host, const char *path)
{
    return check(
        &(Overwrite){host, path, .spared = ROLE_SOURCE | ROLE_IMAGE | ROLE_VIDEO | ROLE_TRACE});
}

static gpuc_status admit_image(gpuc_host *host, const char *path, bool is_numbered)
{
    return check(&(Overwrite){host, path, "--image", ~(unsigned)ROLE_IMAGE, is_numbered});
}

gpuc_status host_admit_frame(void *host, const char *path)
{
    return admit_image(host, path, false);
}

gpuc_status host_admit_files(gpuc_host *host)
{
    const char *image = host->files.frames.image, *trace = host->files.trace;
    gpuc_status status = image ? admit_image(host, image, snapshot_is_numbered(image)) : GPUC_OK;
    const char *video = host->files.frames.video;
    if (status == GPUC_OK && video)
        status = check(&(Overwrite){host, video, "--video", .spared = ~(unsigned)ROLE_VIDEO});
    if (status == GPUC_OK && trace)
        status = check(&(Overwrite){host, trace, "--trace", .spared = ~(unsigned)ROLE_TRACE});
    for (uint32_t i = 0; i < host->signature->argument_count && status == GPUC_OK; i++) {
        if (host->signature->arguments[i].kind != GPUC_ARGUMENT_OUTPUT)
            continue;
        FileName name = file_name_split(gpuc_argument_text(host->arguments, i));
        status = host_admit_array(host, name.path);
    }
    return status;
}
