// A device that Python's threads take in turn, and that works without the GIL.
#include <signal.h>
#include <string.h>

#include "native.h"

// ---- The log -----------------------------------------------------------------------------------

// A line for which there is no memory is lost.
static void keep_line(void *context, gpuc_log_kind kind, const char *line, size_t length)
{
    PythonDevice *device = context;
    const char *prefix = kind == GPUC_LOG_TRACE ? "" : "gpuc: ";
    size_t room = strlen(prefix) + length + sizeof "\n";
    char *log = realloc(device->log, device->log_length + room);
    if (!log)
        return;
    snprintf(log + device->log_length, room, "%s%.*s\n", prefix, (int)length, line);
    device->log = log;
    device->log_length += room - 1;
}

static bool write_to(const char *stream_name, const char *bytes, size_t length)
{
    PyObject *stream = PySys_GetObject(stream_name);
    if (!stream || stream == Py_None)
        return true;
    PyObject *text = PyUnicode_DecodeUTF8(bytes, (Py_ssize_t)length, "replace");
    Py_INCREF(stream);
    bool is_written = text && PyFile_WriteObject(text, stream, Py_PRINT_RAW) == 0;
    Py_DECREF(stream);
    Py_XDECREF(text);
    return is_written;
}

static bool show_log(PythonDevice *device)
{
    size_t length = device->log_length;
    device->log_length = 0;
    return length == 0 || write_to("stderr", device->log, length);
}

bool device_print(PythonDevice *device, bool to_stderr, const char *bytes, size_t length)
{
    return show_log(device) && write_to(to_stderr ? "stderr" : "stdout", bytes, length);
}

// ---- Taking turns ------------------------------------------------------------------------------

static void destroy_remains(Remains remains)
{
    gpuc_buffer_destroy(remains.buffer);
    gpuc_session_destroy(remains.session);
}

// Nobody can take the device meanwhile, since that ends with the GIL in hand.
void device_discard(PythonDevice *device, Remains remains)
{
    if (device->is_forked)
        return;
    if (device->owner == 0) {
        destroy_remains(remains);
        return;
    }
    Remains *kept = malloc(sizeof *kept);
    if (!kept)
        return;
    *kept = (Remains){device->remains, remains.buffer, remains.session};
    device->remains = kept;
}

static bool wait_for_lock(PythonDevice *device)
{
    enum {
        MICROSECONDS_BETWEEN_SIGNALS = 50000
    };
    for (PyLockStatus status = PY_LOCK_FAILURE; status != PY_LOCK_ACQUIRED;) {
        if (PyErr_CheckSignals() < 0)
            return false;
        PyThreadState *waiter = PyEval_SaveThread();
        status = PyThread_acquire_lock_timed(device->lock, MICROSECONDS_BETWEEN_SIGNALS, true);
        PyEval_RestoreThread(waiter);
    }
    return true;
}

bool device_enter(PythonDevice *device)
{
    unsigned long thread = PyThread_get_thread_ident();
    if (device->is_forked)
        return fail_with(
            device, GPUC_DEVICE_LOST,
            "this device was in use before the process forked, and its threads are "
            "gone: use the start method \"spawn\" or \"forkserver\" of multiprocessing");
    if (device->owner == thread)
        return fail_with(device, GPUC_DEVICE_LOST,
                         "this device is in the middle of a call from this same thread");
    if (!PyThread_acquire_lock(device->lock, NOWAIT_LOCK) && !wait_for_lock(device))
        return false;
    device->owner = thread;
    return true;
}

PyObject *device_leave(PythonDevice *device, PyObject *result)
{
    // A fault's traces are shown too, and its exception outranks a failure to show them.
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    if (!show_log(device))
        Py_CLEAR(result);
    if (type)
        PyErr_Restore(type, value, traceback);

    for (Remains *remains; (remains = device->remains); free(remains)) {
        device->remains = remains->next;
        destroy_remains(*remains);
    }
    device->owner = 0;
    PyThread_release_lock(device->lock);
    return result;
}

// ---- Working -----------------------------------------------------------------------------------

// A handler has no context but this. Only the main thread sets it, as only that one gets Python's
// signals.
static struct {
    gpuc_device *volatile device;
    struct sigaction pythons;
} watched;

static void on_interrupt(int number, siginfo_t *info, void *context)
{
    // On another thread, this may still be running when the main one has stopped watching.
    gpuc_device *device = watched.device;
    if (device)
        gpuc_device_interrupt(device, true);
    if (watched.pythons.sa_flags & SA_SIGINFO)
        watched.pythons.sa_sigaction(number, info, context);
    else
        watched.pythons.sa_handler(number);
}

// Stands in front of Python's handler, which may be another at each call, as it is in a notebook.
static bool watch_interrupts(const PythonDevice *device)
{
    if (device->owner != device->main_thread || watched.device)
        return false;
    sigaction(SIGINT, NULL, &watched.pythons);
    if (watched.pythons.sa_handler == SIG_DFL || watched.pythons.sa_handler == SIG_IGN)
        return false;
    struct sigaction ours = watched.pythons;
    ours.sa_sigaction = on_interrupt;
    ours.sa_flags |= SA_SIGINFO;
    watched.device = device->handle;
    sigaction(SIGINT, &ours, NULL);
    return true;
}

gpuc_status device_work(PythonDevice *device, DeviceWork *work, void *context)
{
    gpuc_device_interrupt(device->handle, false);
    bool is_watching = watch_interrupts(device);
    gpuc_status status = GPUC_INTERRUPTED;
    if (PyErr_CheckSignals() == 0) {
        device->worker = PyEval_SaveThread();
        status = work(context);
        PyEval_RestoreThread(device->worker);
    }
    if (is_watching) {
        sigaction(SIGINT, &watched.pythons, NULL);
        watched.device = NULL;
        gpuc_device_interrupt(device->handle, false);
    }
    return status;
}

bool device_resume_python(PythonDevice *device)
{
    PyEval_RestoreThread(device->worker);
    return !PyErr_Occurred();
}

bool device_suspend_python(PythonDevice *device)
{
    bool succeeded = !PyErr_Occurred();
    device->worker = PyEval_SaveThread();
    return succeeded;
}

// ---- The type ----------------------------------------------------------------------------------

static PyObject *device_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    gpuc_device_desc desc = {.log = keep_line};
    PyObject *cache, *explain;
    int validate;
    unsigned long main_thread;
    if (!PyArg_ParseTuple(arguments, "sSpkO", &desc.selector, &cache, &validate, &main_thread,
                          &explain))
        return NULL;
    PythonDevice *device = (PythonDevice *)PyType_GenericAlloc(type, 0);
    if (!device)
        return NULL;
    desc.log_context = device;
    desc.validate = validate;
    desc.pipeline_cache = PyBytes_Size(cache) > 0 ? PyBytes_AsString(cache) : NULL;
    device->main_thread = main_thread;
    device->explain = Py_NewRef(explain);
    device->lock = PyThread_allocate_lock();
    gpuc_status status = strcmp(desc.selector, "reference") == 0
                             ? gpuc_reference_device_create(&desc, &device->handle)
                             : gpuc_session_device_create(&desc, &device->handle);
    if (status == GPUC_OK && device->lock)
        return &device->base;
    Py_DECREF(device);
    return PyErr_NoMemory();
}

static void device_dealloc(PyObject *self)
{
    PythonDevice *device = (PythonDevice *)self;
    if (!device->is_forked) {
        gpuc_device_destroy(device->handle);
        if (device->lock)
            PyThread_free_lock(device->lock);
    }
    Py_DECREF(device->explain);
    free(device->log);
    object_free(self);
}

static gpuc_status open_and_wait(void *handle)
{
    gpuc_status status = gpuc_device_open(handle, NULL);
    return status == GPUC_OK ? gpuc_device_wait(handle) : status;
}

static PyObject *device_wait(PyObject *self, PyObject *unused)
{
    (void)unused;
    PythonDevice *device = (PythonDevice *)self;
    if (!device_enter(device))
        return NULL;
    const gpuc_device_info *info;
    gpuc_status status = device_work(device, open_and_wait, device->handle);
    if (status == GPUC_OK)
        status = gpuc_device_open(device->handle, &info);
    return device_leave(device,
                        status == GPUC_OK ? text_of(info->name) : fail_as_device(device, status));
}

// In the child. A device that has not been opened has no threads to lose.
static PyObject *device_after_fork(PyObject *self, PyObject *unused)
{
    (void)unused;
    PythonDevice *device = (PythonDevice *)self;
    device->main_thread = PyThread_get_thread_ident();
    if (!device->is_forked)
        device->is_forked = !PyThread_acquire_lock(device->lock, NOWAIT_LOCK) ||
                            gpuc_device_is_open(device->handle);
    if (!device->is_forked)
        PyThread_release_lock(device->lock);
    return PyBool_FromLong(device->is_forked);
}

static PyMethodDef device_methods[] = {
    {"wait", device_wait, METH_NOARGS, NULL},
    {"after_fork", device_after_fork, METH_NOARGS, NULL},
    {0},
};

PyType_Spec DEVICE_SPEC = {
    "gpuc._native.Device",
    sizeof(PythonDevice),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){{Py_tp_new, (void *)device_new},
                             {Py_tp_dealloc, (void *)device_dealloc},
                             {Py_tp_methods, device_methods},
                             {0}},
};
