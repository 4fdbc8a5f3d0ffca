// gpuc._native: devices, buffers and sessions as Python objects. It checks only what keeps memory
// safe. The package beside it knows NumPy, and words the mistakes of a caller.
#ifndef PYTHON_NATIVE_H
#define PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030B0000 // NOLINT(readability-identifier-naming): Python's own name
#include <Python.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpuc_session.h"

typedef struct {
    PyTypeObject *device_type;
    PyTypeObject *buffer_type;
    PyTypeObject *session_type;
} NativeModule;

static inline NativeModule *module_of(PyObject *object)
{
    return PyType_GetModuleState(Py_TYPE(object));
}

// The last step of a `tp_dealloc`.
void object_free(PyObject *object);

// ---- device.c ----------------------------------------------------------------------------------

// What a dead object has left on a device that was busy.
typedef struct Remains {
    struct Remains *next;
    gpuc_buffer *buffer;
    gpuc_session *session;
} Remains;

// A device, and all that is made from it, belong to one thread at a time. That thread has `lock`,
// and the fields are guarded by the GIL unless they say otherwise.
typedef struct {
    PyObject base;
    gpuc_device *handle;
    PyObject *explain; // makes the exception for a failure: `Explain` in _native.pyi
    PyThread_type_lock lock;
    unsigned long owner; // of the lock; 0 for none
    unsigned long main_thread;
    PyThreadState *worker; // the owner's, while it works without the GIL
    bool is_forked;        // and so are threads and locks that this process does not have
    Remains *remains;
    // Lines that the device has logged. They are the owner's, who may not run Python at that time.
    char *log;
    size_t log_length;
} PythonDevice;

extern PyType_Spec DEVICE_SPEC;

// Takes the device for this thread. False, with an exception, if it cannot.
bool device_enter(PythonDevice *device);

// Gives `result`, or null with an exception if the log cannot be shown.
PyObject *device_leave(PythonDevice *device, PyObject *result);

// Calls `work` without the GIL, and lets Ctrl-C interrupt it.
typedef gpuc_status DeviceWork(void *context);
gpuc_status device_work(PythonDevice *device, DeviceWork *work, void *context);

// For a callback of the work, which may run Python between these. The first gives false if an
// earlier callback has left an exception, and the second whether there is none now.
bool device_resume_python(PythonDevice *device);
bool device_suspend_python(PythonDevice *device);

// To sys.stdout or sys.stderr, after the log. False with an exception.
bool device_print(PythonDevice *device, bool to_stderr, const char *bytes, size_t length);

// Destroys the buffer or the session: now, or once the device's owner is done with it.
void device_discard(PythonDevice *device, Remains remains);

// ---- buffer.c ----------------------------------------------------------------------------------

typedef struct {
    PyObject base;
    PythonDevice *device;
    gpuc_buffer *handle;
    size_t bytes;
} PythonBuffer;

extern PyType_Spec BUFFER_SPEC;

// Takes over `handle`, even if it fails.
PyObject *buffer_wrap(PythonDevice *device, gpuc_buffer *handle, size_t stride);

// ---- session.c, call.c, describe.c -------------------------------------------------------------

typedef struct {
    PyObject base;
    PythonDevice *device;
    gpuc_session *handle;
    PyObject *read_module; // during a compile
    PyObject *module_text; // what it gave last
} PythonSession;

extern PyType_Spec SESSION_SPEC;

PyObject *session_call(PyObject *self, PyObject *const *arguments, Py_ssize_t count);
PyObject *session_default(PyObject *self, PyObject *arguments);

// As _native.pyi has them: a list of `Function`, and a `Report` of the latest operation.
PyObject *describe_functions(const gpuc_session *session);
PyObject *describe_diagnostics(gpuc_session *session);

// A path or a message may hold any bytes.
PyObject *text_of(const char *text);

// ---- failure.c ---------------------------------------------------------------------------------

// Each raises an exception, and gives null. The last two take the reason from the latest operation.
PyObject *fail_with(PythonDevice *device, gpuc_status status, const char *message);
PyObject *fail_as_device(PythonDevice *device, gpuc_status status);
PyObject *fail_as_session(PythonSession *session, gpuc_status status);

#endif
