// Pipes pictures to ffmpeg. It writes to an open file of the run's outputs, which has no name until
// the run has succeeded. So no part of the user's path is ever an argument of ffmpeg's.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/ascii.h"
#include "data/formats.h"
#include "window/frames.h"

extern char **environ;

enum {
    OUTPUT_DESCRIPTOR = 3, // in ffmpeg
    MAX_WORDS = 32,
    MAX_QUOTED_BYTES = 400, // of what ffmpeg says
    HEADER_BYTES = 64,
    RGB = 3,
};

// ffmpeg chooses by the output's name, which it does not get.
typedef struct {
    const char *extension;
    const char *muxer;
    const char *const *encoder;
} Container;

// What players expect: halved chroma, which needs even sides, and the colours of HDTV.
static const char *const FOR_PLAYERS[] = {
    "-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p",
    "-colorspace", "bt709", NULL};

// Viewers slow down a GIF that has more than 50 frames a second.
static const char *const FOR_GIF[] = {
    "-vf", "fps=30:round=up,split[a][b];[a]palettegen[palette];[b][palette]paletteuse", NULL};

static const Container CONTAINERS[] = {
    {".mp4", "mp4", FOR_PLAYERS},   {".mov", "mov", FOR_PLAYERS}, {".mkv", "matroska", FOR_PLAYERS},
    {".webm", "webm", FOR_PLAYERS}, {".gif", "gif", FOR_GIF},
};

struct Video {
    DataFile file;
    pid_t encoder; // 0 once it has been waited for
    int input;     // its standard input. A socket, since a broken pipe would raise a signal
    int output;
    FILE *messages;
    uint8_t *frame; // a PPM image
    size_t capacity;
};

// ---- Starting ----------------------------------------------------------------------------------

static const Container *container_of(const char *path)
{
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < sizeof CONTAINERS / sizeof *CONTAINERS; i++) {
        if (ascii_same_letters(extension, CONTAINERS[i].extension, SIZE_MAX))
            return &CONTAINERS[i];
    }
    return NULL;
}

// Gives an errno. PPM images say their own size, so ffmpeg can start before the program does.
static int spawn_encoder(Video *video, const Container *container, int input)
{
    const char *words[MAX_WORDS] = {"ffmpeg",   "-loglevel",  "error", "-nostdin", "-y",    "-f",
                                    "ppm_pipe", "-framerate", "60",    "-i",       "pipe:0"};
    size_t count = 0;
    while (words[count])
        count++;
    for (const char *const *word = container->encoder; *word; word++)
        words[count++] = *word;
    words[count++] = "-f";
    words[count++] = container->muxer;
    words[count] = "/dev/fd/3";

    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error != 0)
        return error;
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(video->messages), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, video->output, OUTPUT_DESCRIPTOR);
    pid_t child;
    error = posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    video->encoder = error == 0 ? child : 0;
    return error;
}

static gpuc_status start_encoder(Video *video, const Container *container)
{
    gpuc_device *device = video->file.device;
    int ends[2];
    if (!(video->messages = tmpfile()) || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return file_fail_errno(&video->file, errno);
    video->input = ends[0];
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    int error = spawn_encoder(video, container, ends[1]);
    close(ends[1]);
    if (error == 0)
        return GPUC_OK;
    device_fail(device, GPUC_MISSING_FEATURE, "cannot write %s: it needs ffmpeg, which %s%s",
                video->file.path, error == ENOENT ? "is not in the PATH" : "does not start: ",
                error == ENOENT ? "" : strerror(error));
    device->error.fix = "install ffmpeg, or save the frames with `--image frame%04d.png`";
    return GPUC_MISSING_FEATURE;
}

gpuc_status video_create(gpuc_device *device, const char *path, gpuc_outputs *outputs, Video **out)
{
    Video *video = *out = malloc(sizeof *video);
    if (!video)
        return device_out_of_memory(device);
    *video = (Video){{device, path, .writing = true}, .input = -1, .output = -1};
    const Container *container = container_of(path);
    if (!container)
        return file_fail(&video->file, "a video's name ends in .mp4, .mov, .mkv, .webm or .gif");
    gpuc_status status = outputs_add_descriptor(outputs, &video->file, &video->output);
    return status == GPUC_OK ? start_encoder(video, container) : status;
}

// ---- Ending ------------------------------------------------------------------------------------

// Gives its status, as waitpid does.
static int await_encoder(Video *video)
{
    if (video->input >= 0)
        close(video->input);
    video->input = -1;
    int status = 0;
    while (video->encoder && waitpid(video->encoder, &status, 0) < 0 && errno == EINTR)
        continue;
    video->encoder = 0;
    return status;
}

static gpuc_status fail_with_messages(const Video *video, int status)
{
    char said[MAX_QUOTED_BYTES + 1];
    rewind(video->messages);
    size_t length = fread(said, 1, MAX_QUOTED_BYTES, video->messages);
    while (length > 0 && said[length - 1] == '\n')
        length--;
    said[length] = '\0';
    if (status == 0 && length > 0)
        return file_fail(&video->file, "ffmpeg says: %s", said);
    return file_fail(&video->file, "ffmpeg %s %d%s%s",
                     WIFSIGNALED(status) ? "was ended by signal" : "stopped with status",
                     WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status),
                     length > 0 ? ": " : "", said);
}

// Some versions of ffmpeg give status 0 though they could not write the end of the file. At this
// level of logging, whatever they say is an error.
gpuc_status video_finish(Video *video)
{
    int status = await_encoder(video);
    if (status != 0 || lseek(fileno(video->messages), 0, SEEK_END) > 0)
        return fail_with_messages(video, status);
    return fsync(video->output) == 0 || errno == EINVAL ? GPUC_OK
                                                        : file_fail_errno(&video->file, errno);
}

void video_destroy(Video *video)
{
    if (!video)
        return;
    if (video->encoder)
        kill(video->encoder, SIGKILL);
    await_encoder(video);
    if (video->output >= 0)
        close(video->output);
    if (video->messages)
        fclose(video->messages);
    free(video->frame);
    free(video);
}

// ---- Pictures ----------------------------------------------------------------------------------

gpuc_status video_add(Video *video, const FramePicture *picture)
{
    size_t pixels = picture->width * picture->height;
    if (video->capacity < HEADER_BYTES + pixels * RGB) {
        free(video->frame);
        video->frame = malloc(HEADER_BYTES + pixels * RGB);
        video->capacity = video->frame ? HEADER_BYTES + pixels * RGB : 0;
    }
    if (!video->frame)
        return device_out_of_memory(video->file.device);
    uint8_t *end = video->frame + snprintf((char *)video->frame, HEADER_BYTES, "P6\n%zu %zu\n255\n",
                                           picture->width, picture->height);
    for (size_t pixel = 0; pixel < pixels; pixel++, end += RGB)
        memcpy(end, picture->rgba + pixel * PICTURE_PIXEL_BYTES, RGB);

    for (const uint8_t *next = video->frame; next < end;) {
        ssize_t sent = send(video->input, next, (size_t)(end - next), MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return fail_with_messages(video, await_encoder(video));
        next += sent > 0 ? sent : 0;
    }
    return GPUC_OK;
}
