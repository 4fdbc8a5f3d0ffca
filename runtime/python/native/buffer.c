// An array that stays on a device between calls.
#include "native.h"

PyObject *buffer_wrap(PythonDevice *device, gpuc_buffer *handle, size_t stride)
{
    PythonBuffer *buffer =
        (PythonBuffer *)PyType_GenericAlloc(module_of(&device->base)->buffer_type, 0);
    if (!buffer) {
        gpuc_buffer_destroy(handle);
        return NULL;
    }
    buffer->device = (PythonDevice *)Py_NewRef(&device->base);
    buffer->handle = handle;
    buffer->bytes = gpuc_buffer_count(handle) * stride;
    return &buffer->base;
}

static void buffer_dealloc(PyObject *self)
{
    PythonBuffer *buffer = (PythonBuffer *)self;
    device_discard(buffer->device, (Remains){.buffer = buffer->handle});
    Py_DECREF(buffer->device);
    object_free(self);
}

// ---- Creating ----------------------------------------------------------------------------------

typedef struct {
    gpuc_device *device;
    gpuc_buffer_desc desc;
    gpuc_buffer *created;
} BufferCreation;

static gpuc_status create(void *context)
{
    BufferCreation *creation = context;
    return gpuc_buffer_create(creation->device, &creation->desc, &creation->created);
}

static PyObject *create_from(PythonDevice *device, const Py_buffer *fields, size_t stride,
                             const Py_buffer *data)
{
    if (stride == 0 || stride > UINT32_MAX || (size_t)data->len % stride != 0)
        return PyErr_Format(PyExc_ValueError, "the data is no whole number of elements");
    if (!device_enter(device))
        return NULL;
    gpuc_element element = {fields->buf, (uint32_t)((size_t)fields->len / sizeof(gpuc_field)),
                            (uint32_t)stride};
    BufferCreation creation = {
        device->handle, {"array", element, (size_t)data->len / stride, .data = data->buf}, NULL};
    gpuc_status status = device_work(device, create, &creation);
    return device_leave(device, status == GPUC_OK ? buffer_wrap(device, creation.created, stride)
                                                  : fail_as_device(device, status));
}

static PyObject *buffer_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    const NativeModule *module = PyType_GetModuleState(type);
    PythonDevice *device;
    Py_buffer fields, data;
    Py_ssize_t stride;
    if (!PyArg_ParseTuple(arguments, "O!y*ny*", module->device_type, &device, &fields, &stride,
                          &data))
        return NULL;
    PyObject *buffer = create_from(device, &fields, (size_t)stride, &data);
    PyBuffer_Release(&fields);
    PyBuffer_Release(&data);
    return buffer;
}

// ---- Reading -----------------------------------------------------------------------------------

typedef struct {
    gpuc_buffer *buffer;
    void *data;
} BufferReading;

static gpuc_status read_all(void *context)
{
    const BufferReading *reading = context;
    return gpuc_buffer_read(reading->buffer, 0, gpuc_buffer_count(reading->buffer), NULL,
                            reading->data);
}

static PyObject *read_into(PythonBuffer *buffer, const Py_buffer *data)
{
    PythonDevice *device = buffer->device;
    if ((size_t)data->len != buffer->bytes)
        return PyErr_Format(PyExc_ValueError, "the buffer has %zu bytes", buffer->bytes);
    if (!device_enter(device))
        return NULL;
    gpuc_status status = device_work(device, read_all, &(BufferReading){buffer->handle, data->buf});
    return device_leave(device,
                        status == GPUC_OK ? Py_NewRef(Py_None) : fail_as_device(device, status));
}

static PyObject *buffer_read(PyObject *self, PyObject *target)
{
    Py_buffer data;
    if (PyObject_GetBuffer(target, &data, PyBUF_WRITABLE) < 0)
        return NULL;
    PyObject *result = read_into((PythonBuffer *)self, &data);
    PyBuffer_Release(&data);
    return result;
}

static PyMethodDef buffer_methods[] = {{"read", buffer_read, METH_O, NULL}, {0}};

PyType_Spec BUFFER_SPEC = {
    "gpuc._native.Buffer",
    sizeof(PythonBuffer),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = (PyType_Slot[]){{Py_tp_new, (void *)buffer_new},
                             {Py_tp_dealloc, (void *)buffer_dealloc},
                             {Py_tp_methods, buffer_methods},
                             {0}},
};
