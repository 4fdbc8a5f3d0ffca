// Raises a failure as the exception that the package makes of it.
#include "native.h"

// An exception of a callback or of a signal's handler is the cause, and stands.
static bool has_exception(gpuc_status status)
{
    return PyErr_Occurred() || (status == GPUC_INTERRUPTED && PyErr_CheckSignals() < 0);
}

// Takes over `report`.
static PyObject *raise_failure(PythonDevice *device, gpuc_status status, const char *message,
                               PyObject *report)
{
    PyObject *exception = PyObject_CallFunction(device->explain, "sNN", gpuc_status_name(status),
                                                text_of(message), report);
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    return NULL;
}

PyObject *fail_with(PythonDevice *device, gpuc_status status, const char *message)
{
    if (has_exception(status))
        return NULL;
    return raise_failure(device, status, message, Py_BuildValue("(s[])", ""));
}

PyObject *fail_as_device(PythonDevice *device, gpuc_status status)
{
    return fail_with(device, status, gpuc_device_error(device->handle)->message);
}

PyObject *fail_as_session(PythonSession *session, gpuc_status status)
{
    if (has_exception(status))
        return NULL;
    return raise_failure(session->device, status, gpuc_session_error(session->handle),
                         describe_diagnostics(session->handle));
}
