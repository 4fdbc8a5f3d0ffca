// One compiled program. It is compiled as it is created, and never again.
#include "native.h"

// ---- Callbacks ---------------------------------------------------------------------------------

static bool write_output(void *context, bool to_stderr, const char *bytes, size_t length)
{
    PythonDevice *device = ((PythonSession *)context)->device;
    if (device_resume_python(device))
        device_print(device, to_stderr, bytes, length);
    return device_suspend_python(device);
}

static bool read_module(void *context, const char *path, const char **text, size_t *length)
{
    PythonSession *session = context;
    *text = NULL;
    if (device_resume_python(session->device)) {
        Py_XDECREF(session->module_text);
        session->module_text = PyObject_CallFunction(session->read_module, "y", path);
        if (session->module_text && session->module_text != Py_None) {
            *text = PyBytes_AsString(session->module_text);
            *length = (size_t)PyBytes_Size(session->module_text);
        }
    }
    return device_suspend_python(session->device) && *text;
}

// ---- Compiling ---------------------------------------------------------------------------------

// The strings of a tuple of bytes, which must outlive them. Null, with an exception, on failure.
static const char **strings_of(PyObject *tuple)
{
    Py_ssize_t count = PyTuple_Size(tuple);
    const char **strings = count < 0 ? NULL : PyMem_Calloc((size_t)count + 1, sizeof *strings);
    for (Py_ssize_t k = 0; strings && k < count; k++) {
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(tuple, k), (char **)&strings[k], NULL) < 0) {
            PyMem_Free((void *)strings);
            return NULL;
        }
    }
    return strings || PyErr_Occurred() ? strings : (const char **)PyErr_NoMemory();
}

typedef struct {
    gpuc_session *session;
    gpuc_compile_desc desc;
} SessionCompile;

static gpuc_status compile(void *context)
{
    const SessionCompile *request = context;
    return gpuc_session_compile(request->session, &request->desc);
}

static PyObject *compile_and_describe(PythonSession *session, gpuc_compile_desc desc)
{
    if (!device_enter(session->device))
        return NULL;
    gpuc_status status =
        device_work(session->device, compile, &(SessionCompile){session->handle, desc});
    return device_leave(session->device,
                        status == GPUC_OK && !PyErr_Occurred()
                            ? Py_BuildValue("(NN)", describe_functions(session->handle),
                                            describe_diagnostics(session->handle))
                            : fail_as_session(session, status));
}

static PyObject *session_compile(PyObject *self, PyObject *arguments)
{
    PythonSession *session = (PythonSession *)self;
    gpuc_compile_desc desc = {.for_binding = true};
    Py_ssize_t length;
    PyObject *definitions, *folders, *types, *reader;
    int fast_math, strict_math, unchecked;
    if (!PyArg_ParseTuple(arguments, "yy#OO!O!(ppp)zO!", &desc.path, &desc.text, &length, &reader,
                          &PyTuple_Type, &definitions, &PyTuple_Type, &folders, &fast_math,
                          &strict_math, &unchecked, &desc.instance.function, &PyTuple_Type, &types))
        return NULL;
    if (session->read_module)
        return PyErr_Format(PyExc_ValueError, "the session has been compiled");
    session->read_module = Py_NewRef(reader);
    desc.length = (size_t)length;
    desc.fast_math = fast_math;
    desc.strict_math = strict_math;
    desc.unchecked = unchecked;
    desc.definition_count = (size_t)PyTuple_Size(definitions) / 2;
    desc.module_folder_count = (size_t)PyTuple_Size(folders);
    desc.instance.type_count = (size_t)PyTuple_Size(types);

    // A definition is two strings, as they lie in that tuple.
    const char **names_and_values = strings_of(definitions);
    desc.definitions = (const gpuc_definition *)names_and_values;
    desc.module_folders = names_and_values ? strings_of(folders) : NULL;
    desc.instance.types = desc.module_folders ? strings_of(types) : NULL;
    PyObject *result = desc.instance.types ? compile_and_describe(session, desc) : NULL;
    PyMem_Free((void *)names_and_values);
    PyMem_Free((void *)desc.module_folders);
    PyMem_Free((void *)desc.instance.types);
    Py_CLEAR(session->module_text);
    Py_DECREF(session->read_module);
    session->read_module = Py_NewRef(Py_None);
    return result;
}

// ---- Running -----------------------------------------------------------------------------------

typedef struct {
    gpuc_session *session;
    gpuc_run_desc desc;
} SessionRun;

static gpuc_status run(void *context)
{
    const SessionRun *request = context;
    return gpuc_session_run(request->session, &request->desc);
}

static PyObject *session_run(PyObject *self, PyObject *words)
{
    PythonSession *session = (PythonSession *)self;
    SessionRun request = {session->handle, {.words = strings_of(words)}};
    PyObject *result = NULL;
    if (request.desc.words && device_enter(session->device)) {
        request.desc.word_count = (size_t)PyTuple_Size(words);
        gpuc_status status = device_work(session->device, run, &request);
        result =
            device_leave(session->device,
                         status == GPUC_OK ? Py_NewRef(Py_None) : fail_as_session(session, status));
    }
    PyMem_Free((void *)request.desc.words);
    return result;
}

// ---- The type ----------------------------------------------------------------------------------

static PyObject *session_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    const NativeModule *module = PyType_GetModuleState(type);
    PyObject *device;
    if (!PyArg_ParseTuple(arguments, "O!", module->device_type, &device))
        return NULL;
    PythonSession *session = (PythonSession *)PyType_GenericAlloc(type, 0);
    if (!session)
        return NULL;
    session->device = (PythonDevice *)Py_NewRef(device);
    gpuc_session_desc desc = {session->device->handle, write_output, .read_module = read_module,
                              .context = session};
    if (gpuc_session_create(&desc, &session->handle) == GPUC_OK)
        return &session->base;
    Py_DECREF(session);
    return PyErr_NoMemory();
}

static void session_dealloc(PyObject *self)
{
    PythonSession *session = (PythonSession *)self;
    device_discard(session->device, (Remains){.session = session->handle});
    Py_DECREF(session->device);
    Py_XDECREF(session->read_module);
    object_free(self);
}

static PyMethodDef session_methods[] = {
    {"compile", session_compile, METH_VARARGS, NULL},
    {"run", session_run, METH_O, NULL},
    {"call", (PyCFunction)(void (*)(void))session_call, METH_FASTCALL, NULL},
    {"default", session_default, METH_VARARGS, NULL},
    {0},
};

PyType_Spec SESSION_SPEC = {
    "gpuc._native.Session",
    sizeof(PythonSession),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){{Py_tp_new, (void *)session_new},
                             {Py_tp_dealloc, (void *)session_dealloc},
                             {Py_tp_methods, session_methods},
                             {0}},
};
