// The window, through SDL2. That is loaded on first use, so that a program with no window needs
// neither it nor a display.
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/library.h"
#include "window/events.h"
#include "window/frames.h"

// GetTicks64 is never called: it came in the same release, 2.0.18, as the wheel's fractions.
#define SDL_FUNCTIONS(X)      \
    X(CreateRenderer)         \
    X(CreateTexture)          \
    X(CreateWindow)           \
    X(DestroyRenderer)        \
    X(DestroyTexture)         \
    X(DestroyWindow)          \
    X(GetCurrentDisplayMode)  \
    X(GetCurrentVideoDriver)  \
    X(GetDisplayUsableBounds) \
    X(GetError)               \
    X(GetRendererOutputSize)  \
    X(GetTicks64)             \
    X(GetWindowDisplayIndex)  \
    X(GetWindowSize)          \
    X(InitSubSystem)          \
    X(PollEvent)              \
    X(Quit)                   \
    X(QuitSubSystem)          \
    X(RenderClear)            \
    X(RenderCopy)             \
    X(RenderPresent)          \
    X(SetHint)                \
    X(SetTextureScaleMode)    \
    X(StopTextInput)          \
    X(UpdateTexture)          \
    X(WasInit)

typedef struct {
#define X(name) __typeof__(&SDL_##name) name;
    SDL_FUNCTIONS(X)
#undef X
} Sdl;

enum {
    COMFORTABLE_SIDE = 1024, // a small canvas is magnified by a whole number, up to this
    MOST_ELONGATED = 8,      // a thinner canvas, such as one row, is stretched
    USUAL_REFRESH_RATE = 60,
};

#define SHARE_OF_SCREEN 0.9 // the most that a new window takes
#define WITHOUT_A_WINDOW "run without a window, as in `--frames 600 --image last.png`"

struct FrameWindow {
    gpuc_device *device;
    const char *title;
    Sdl sdl;
    bool started; // SDL's video
    bool sole_user;

    // These are set while it is open.
    SDL_Window *handle;
    SDL_Renderer *renderer;
    SDL_Texture *texture;
    size_t width; // of the texture
    size_t height;
    double aspect; // the canvas's width over its height, as shown
    Pointer pointer;
    double due; // when the next frame may begin, by gpuc_clock
};

static gpuc_status fail(FrameWindow *window, gpuc_status status, const char *what, const char *why)
{
    device_fail(window->device, status, "cannot %s: %s", what, why);
    window->device->error.fix = WITHOUT_A_WINDOW;
    return status;
}

// ---- The display -------------------------------------------------------------------------------

// With no display, SDL falls back on drivers that draw to nowhere.
static bool has_display(const Sdl *sdl)
{
    const char *driver = sdl->GetCurrentVideoDriver();
    const char *chosen = getenv("SDL_VIDEODRIVER");
    return (chosen && *chosen) || (strcmp(driver, "offscreen") != 0 && !strstr(driver, "dummy") &&
                                   strcmp(driver, "evdev") != 0);
}

// SDL2 stays loaded: the display's libraries, which it loads in turn, leave threads and exit
// handlers behind.
static gpuc_status start_video(FrameWindow *window)
{
    static const char *const FILES[] = {"libSDL2-2.0.so.0", "libSDL2.so", "libSDL2-2.0.0.dylib",
                                        NULL};
#define X(name) "SDL_" #name,
    static const char *const NAMES[] = {SDL_FUNCTIONS(X) NULL};
#undef X
    const Sdl *sdl = &window->sdl;
    if (library_load(FILES, NAMES, &window->sdl))
        return fail(window, GPUC_NO_DEVICE, "open a window",
                    "SDL2 2.0.18 or later is not installed");
    sdl->SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    sdl->SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    sdl->SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    sdl->SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
#ifdef __linux__
    // Without this folder there is no Wayland, and its library complains on stderr if asked.
    if (!getenv("XDG_RUNTIME_DIR") && !getenv("WAYLAND_DISPLAY"))
        sdl->SetHint("SDL_VIDEODRIVER", "x11,kmsdrm");
#endif
    window->sole_user = sdl->WasInit(0) == 0;
    window->started = sdl->InitSubSystem(SDL_INIT_VIDEO) == 0;
    if (window->started && has_display(sdl))
        return GPUC_OK;
    return fail(window, GPUC_NO_DEVICE, "open a window", "there is no display");
}

gpuc_status window_create(gpuc_device *device, const char *title, FrameWindow **out)
{
    FrameWindow *window = *out = calloc(1, sizeof *window);
    if (!window)
        return device_out_of_memory(device);
    window->device = device;
    window->title = title ? title : "gpuc";
    return start_video(window);
}

void window_destroy(FrameWindow *window)
{
    if (!window)
        return;
    window_close(window);
    if (window->sole_user)
        window->sdl.Quit();
    else if (window->started)
        window->sdl.QuitSubSystem(SDL_INIT_VIDEO);
    free(window);
}

// ---- Opening and closing -----------------------------------------------------------------------

// The largest rectangle of the canvas's shape that fits, in the middle.
static SDL_Rect canvas_within(const FrameWindow *window, int width, int height)
{
    int w = (int)fmax(1, fmin(width, round(height * window->aspect)));
    int h = (int)fmax(1, fmin(height, round(width / window->aspect)));
    return (SDL_Rect){(width - w) / 2, (height - h) / 2, w, h};
}

static SDL_Rect first_size(const FrameWindow *window, const FramePicture *picture)
{
    SDL_Rect screen = {.w = COMFORTABLE_SIDE, .h = COMFORTABLE_SIDE};
    window->sdl.GetDisplayUsableBounds(0, &screen);
    SDL_Rect most =
        canvas_within(window, (int)(screen.w * SHARE_OF_SCREEN), (int)(screen.h * SHARE_OF_SCREEN));
    double room = fmax(most.w, most.h);
    double side = fmax((double)picture->width, (double)picture->height);
    if (side > room)
        return most;
    int magnified = (int)(side * fmax(1, floor(fmin(room, COMFORTABLE_SIDE) / side)));
    return canvas_within(window, magnified, magnified);
}

static gpuc_status open_for(FrameWindow *window, const FramePicture *picture)
{
    const Sdl *sdl = &window->sdl;
    window->pointer = (Pointer){0};
    SDL_Rect size = first_size(window, picture);
    window->handle =
        sdl->CreateWindow(window->title, SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, size.w,
                          size.h, SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
    if (window->handle)
        window->renderer = sdl->CreateRenderer(window->handle, -1, SDL_RENDERER_PRESENTVSYNC);
    // An input method would take the keys, and offer accents for one that is held.
    sdl->StopTextInput();
    return window->renderer ? GPUC_OK
                            : fail(window, GPUC_NO_DEVICE, "open a window", sdl->GetError());
}

// The first picture opens the window. One of another size later leaves it as large as it is.
static gpuc_status make_room_for(FrameWindow *window, const FramePicture *picture)
{
    const Sdl *sdl = &window->sdl;
    if (window->texture && window->width == picture->width && window->height == picture->height)
        return GPUC_OK;
    double aspect = (double)picture->width / (double)picture->height;
    window->aspect = fmin(fmax(aspect, 1.0 / MOST_ELONGATED), MOST_ELONGATED);
    window->width = picture->width;
    window->height = picture->height;
    gpuc_status status = window->handle ? GPUC_OK : open_for(window, picture);
    if (status != GPUC_OK)
        return status;
    if (window->texture)
        sdl->DestroyTexture(window->texture);
    if (picture->width * picture->height > INT_MAX / PICTURE_PIXEL_BYTES)
        return fail(window, GPUC_LIMIT_EXCEEDED, "show the canvas", "it has too many pixels");
    window->texture =
        sdl->CreateTexture(window->renderer, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STREAMING,
                           (int)picture->width, (int)picture->height);
    return window->texture ? GPUC_OK
                           : fail(window, GPUC_LIMIT_EXCEEDED, "show the canvas", sdl->GetError());
}

void window_close(FrameWindow *window)
{
    if (window->renderer)
        window->sdl.DestroyRenderer(window->renderer);
    if (window->handle)
        window->sdl.DestroyWindow(window->handle);
    window->handle = NULL;
    window->renderer = NULL;
    window->texture = NULL;
}

// ---- Each frame --------------------------------------------------------------------------------

// Presenting waits for the display where it can. It cannot in a hidden window or on a virtual
// display, so the clock keeps the pace too: one frame a second faster, to stay out of its way.
static void wait_for_next_frame(FrameWindow *window)
{
    const Sdl *sdl = &window->sdl;
    SDL_DisplayMode mode = {0};
    sdl->GetCurrentDisplayMode(sdl->GetWindowDisplayIndex(window->handle), &mode);
    double period =
        NANOSECONDS / ((mode.refresh_rate > 0 ? mode.refresh_rate : USUAL_REFRESH_RATE) + 1);
    double now = gpuc_clock();
    window->due = fmax(window->due + period, now);
    nanosleep(&(struct timespec){.tv_nsec = (long)(window->due - now)}, NULL);
}

static bool present(const FrameWindow *window)
{
    const Sdl *sdl = &window->sdl;
    int width = 0, height = 0;
    sdl->GetRendererOutputSize(window->renderer, &width, &height);
    SDL_Rect place = canvas_within(window, width, height);
    // Cells stay sharp once they are large enough for uneven widths not to show.
    bool is_magnified = (size_t)place.w >= 2 * window->width;
    sdl->SetTextureScaleMode(window->texture,
                             is_magnified ? SDL_ScaleModeNearest : SDL_ScaleModeLinear);
    if (sdl->RenderClear(window->renderer) != 0 ||
        sdl->RenderCopy(window->renderer, window->texture, NULL, &place) != 0)
        return false;
    sdl->RenderPresent(window->renderer);
    return true;
}

gpuc_status window_show(FrameWindow *window, const FramePicture *picture)
{
    gpuc_status status = make_room_for(window, picture);
    if (status != GPUC_OK) {
        window_close(window);
        return status;
    }
    const Sdl *sdl = &window->sdl;
    int pitch = (int)picture->width * PICTURE_PIXEL_BYTES;
    if (sdl->UpdateTexture(window->texture, NULL, picture->rgba, pitch) != 0 || !present(window))
        return fail(window, GPUC_DEVICE_LOST, "show the canvas", sdl->GetError());
    wait_for_next_frame(window);
    return GPUC_OK;
}

static bool asks_to_close(const SDL_Event *event)
{
    return event->type == SDL_QUIT || (event->type == SDL_KEYDOWN &&
                                       event->key.keysym.sym == SDLK_ESCAPE && !event->key.repeat);
}

bool window_poll(FrameWindow *window, gpuc_value *inputs)
{
    bool stays_open = true, is_exposed = false;
    SDL_Event event;
    while (window->handle && window->sdl.PollEvent(&event)) {
        int width = 0, height = 0;
        window->sdl.GetWindowSize(window->handle, &width, &height);
        event_apply(&event, &window->pointer, canvas_within(window, width, height), inputs);
        stays_open &= !asks_to_close(&event);
        is_exposed |=
            event.type == SDL_WINDOWEVENT && event.window.event == SDL_WINDOWEVENT_EXPOSED;
    }
    // The next picture may be long in coming.
    if (is_exposed && window->texture)
        present(window);
    return stays_open;
}
