// What the tests of gpuc_session.h share. They see nothing else of the compiler.
#ifndef SESSION_FIXTURE_H
#define SESSION_FIXTURE_H

#include <criterion/criterion.h>

#include "gpuc_session.h"

typedef enum {
    NO_DEVICE,
    REFERENCE,
    CPU,
    VULKAN,
    BARE_VULKAN, // without the validation layer, whose own memory grows for a long while
} DeviceKind;

typedef struct {
    gpuc_device *device;
    gpuc_session *session;
    char printed[2][256]; // the start of standard output, and of standard error
    bool refuses_output;
} SessionFixture;

// It has one module, `shapes.square` beside `memory/main.mi`.
void fixture_open(SessionFixture *f, DeviceKind kind);
void fixture_close(SessionFixture *f);

gpuc_compile_desc program_of(const char *text); // as memory/main.mi
gpuc_status fixture_compile(SessionFixture *f, const char *text);
// Opens the fixture, and fails the test unless the program is accepted.
void fixture_load(SessionFixture *f, DeviceKind kind, const char *text);

gpuc_status fixture_call(SessionFixture *f, const char *name, const gpuc_operand *operands,
                         size_t count, gpuc_operand *result);

// Fails the test unless the latest operation has exactly one.
const gpuc_diagnostic *only_diagnostic(SessionFixture *f);

gpuc_buffer *buffer_of(SessionFixture *f, gpuc_type type, const void *data, size_t count);

#define INT(value) ((gpuc_operand){.values = &(gpuc_value){.i = (value)}})
#define FLOAT(value) ((gpuc_operand){.values = &(gpuc_value){.f = (value)}})
#define BUFFER(value) ((gpuc_operand){.buffer = (value)})
#define CALL(f, name, result, ...)                       \
    fixture_call(f, name, (gpuc_operand[]){__VA_ARGS__}, \
                 sizeof((gpuc_operand[]){__VA_ARGS__}) / sizeof(gpuc_operand), result)

// ---- watched.c ---------------------------------------------------------------------------------

// tests/tests.mk makes the library call these in the place of the C library's functions. The counts
// are those of the calling thread.
typedef struct {
    size_t allocations;
    size_t requested_bytes;
    size_t failing_allocation; // the one that takes `allocations` to this number gives null
    size_t signal_changes;
} Watched;

extern _Thread_local Watched watched;

// What the whole process has allocated and not freed.
size_t live_bytes(void);

#endif
