// Calls a function. A value is a tuple of its numbers, and an array a pair of its memory and its
// shape, where the memory is a Buffer or anything contiguous that has the buffer protocol.
#include "native.h"

typedef struct {
    PythonSession *session;
    gpuc_call_desc desc;
    gpuc_operand result;
    gpuc_operand *operands; // this and the next two are one allocation
    Py_buffer *views;
    gpuc_value *values;
} NativeCall;

static bool is_float(gpuc_type type)
{
    return type == GPUC_F16 || type == GPUC_F32 || type == GPUC_F64;
}

// ---- Operands ----------------------------------------------------------------------------------

static bool take_values(gpuc_value *values, const gpuc_element *element, PyObject *numbers)
{
    for (uint32_t k = 0; k < element->field_count; k++) {
        PyObject *number = PyTuple_GetItem(numbers, k);
        if (number && is_float(element->fields[k].type))
            values[k].f = PyFloat_AsDouble(number);
        else if (number)
            values[k].u = PyLong_AsUnsignedLongLongMask(number);
        if (PyErr_Occurred())
            return false;
    }
    return true;
}

static bool take_array(NativeCall *call, size_t position, PyObject *pair)
{
    const gpuc_operand_desc *desc = &call->desc.function->parameters[position];
    gpuc_operand *operand = &call->operands[position];
    PyObject *memory = PyTuple_GetItem(pair, 0), *shape = memory ? PyTuple_GetItem(pair, 1) : NULL;
    if (!shape)
        return false;
    size_t bytes = desc->element.stride;
    for (uint32_t axis = 0; axis < desc->axes; axis++) {
        PyObject *size = PyTuple_GetItem(shape, axis);
        operand->sizes[axis] = size ? PyLong_AsLongLong(size) : -1;
        if (PyErr_Occurred())
            return false;
        if (__builtin_mul_overflow(bytes, operand->sizes[axis], &bytes))
            return PyErr_Format(PyExc_ValueError, "`%s` has an impossible shape", desc->name);
    }
    if (desc->kind == GPUC_OPERAND_BUFFER &&
        Py_IS_TYPE(memory, module_of(&call->session->base)->buffer_type)) {
        operand->buffer = ((PythonBuffer *)memory)->handle;
        return true;
    }
    Py_buffer *view = &call->views[position];
    if (PyObject_GetBuffer(memory, view, desc->is_out ? PyBUF_WRITABLE : PyBUF_SIMPLE) < 0)
        return false;
    operand->items = view->buf;
    return (size_t)view->len == bytes ||
           PyErr_Format(PyExc_ValueError, "`%s` does not have the bytes of its shape", desc->name);
}

static bool take_operands(NativeCall *call, PyObject *given)
{
    const gpuc_function *function = call->desc.function;
    gpuc_value *values = call->values;
    for (size_t k = 0; k < function->parameter_count; k++) {
        const gpuc_operand_desc *desc = &function->parameters[k];
        PyObject *operand = PyTuple_GetItem(given, (Py_ssize_t)k);
        if (!operand)
            return false;
        if (desc->kind == GPUC_OPERAND_VALUE) {
            call->operands[k].values = values;
            values += desc->element.field_count;
            take_values(call->operands[k].values, &desc->element, operand);
        } else if (desc->kind == GPUC_OPERAND_TEXT) {
            call->operands[k].text = PyUnicode_AsUTF8AndSize(operand, NULL);
        } else {
            take_array(call, k, operand);
        }
        if (PyErr_Occurred())
            return false;
    }
    return true;
}

// ---- Results -----------------------------------------------------------------------------------

static PyObject *give_number(gpuc_type type, gpuc_value value)
{
    if (type == GPUC_BOOL)
        return PyBool_FromLong(value.u != 0);
    if (type == GPUC_U64)
        return PyLong_FromUnsignedLongLong(value.u);
    return is_float(type) ? PyFloat_FromDouble(value.f) : PyLong_FromLongLong(value.i);
}

// Takes over `item`, and gives up the tuple if there is none.
static PyObject *with_item(PyObject *tuple, size_t position, PyObject *item)
{
    if (item && PyTuple_SetItem(tuple, (Py_ssize_t)position, item) == 0)
        return tuple;
    Py_DECREF(tuple);
    return NULL;
}

static PyObject *give_values(const gpuc_element *element, const gpuc_value *values)
{
    PyObject *numbers = PyTuple_New(element->field_count);
    for (uint32_t k = 0; numbers && k < element->field_count; k++)
        numbers = with_item(numbers, k, give_number(element->fields[k].type, values[k]));
    return numbers;
}

static PyObject *give_array(NativeCall *call, const gpuc_operand_desc *desc)
{
    const gpuc_operand *result = &call->result;
    PyObject *shape = PyTuple_New(desc->axes);
    Py_ssize_t bytes = desc->element.stride;
    for (uint32_t axis = 0; shape && axis < desc->axes; axis++) {
        shape = with_item(shape, axis, PyLong_FromLongLong(result->sizes[axis]));
        bytes *= result->sizes[axis];
    }
    PyObject *memory =
        result->buffer ? buffer_wrap(call->session->device, result->buffer, desc->element.stride)
                       : PyByteArray_FromStringAndSize(result->items, shape ? bytes : 0);
    free(result->items);
    return Py_BuildValue("(NN)", memory, shape);
}

static PyObject *give_result(NativeCall *call)
{
    const gpuc_operand_desc *desc = &call->desc.function->result;
    switch (desc->kind) {
    case GPUC_OPERAND_NONE:
        break;
    case GPUC_OPERAND_VALUE:
        return give_values(&desc->element, call->result.values);
    case GPUC_OPERAND_TEXT:
        return PyUnicode_DecodeUTF8(call->result.text, call->result.sizes[0], "replace");
    case GPUC_OPERAND_HOST_ARRAY:
    case GPUC_OPERAND_BUFFER:
        return give_array(call, desc);
    }
    return Py_NewRef(Py_None);
}

static bool is_handed_back(const gpuc_operand_desc *parameter)
{
    return parameter->is_out && parameter->kind == GPUC_OPERAND_VALUE;
}

// The result, and then each `out` value.
static PyObject *give_all(NativeCall *call)
{
    const gpuc_function *function = call->desc.function;
    size_t count = 1;
    for (size_t k = 0; k < function->parameter_count; k++)
        count += is_handed_back(&function->parameters[k]);
    PyObject *result = give_result(call), *all = result ? PyTuple_New((Py_ssize_t)count) : NULL;
    if (!all) {
        Py_XDECREF(result);
        return NULL;
    }
    all = with_item(all, 0, result);
    for (size_t k = 0, given = 1; all && k < function->parameter_count; k++) {
        const gpuc_operand_desc *parameter = &function->parameters[k];
        if (is_handed_back(parameter))
            all =
                with_item(all, given++, give_values(&parameter->element, call->operands[k].values));
    }
    return all;
}

// ---- Calling -----------------------------------------------------------------------------------

static gpuc_status perform(void *context)
{
    NativeCall *call = context;
    return gpuc_session_call(call->session->handle, &call->desc, &call->result);
}

static PyObject *call_on_device(NativeCall *call)
{
    PythonSession *session = call->session;
    if (!device_enter(session->device))
        return NULL;
    gpuc_status status = device_work(session->device, perform, call);
    return device_leave(session->device,
                        status == GPUC_OK ? give_all(call) : fail_as_session(session, status));
}

static PyObject *call_with(PythonSession *session, gpuc_call_desc desc, PyObject *operands)
{
    if (!desc.function || desc.function->obstacle)
        return PyErr_Format(PyExc_ValueError, "there is no such function");
    size_t count = desc.operand_count = desc.function->parameter_count, numbers = 0;
    for (size_t k = 0; k < count; k++)
        numbers += desc.function->parameters[k].element.field_count;
    gpuc_operand *memory = PyMem_Calloc(1, count * (sizeof(gpuc_operand) + sizeof(Py_buffer)) +
                                               numbers * sizeof(gpuc_value));
    if (!memory)
        return PyErr_NoMemory();
    desc.operands = memory;
    desc.may_leave_work = true;
    NativeCall call = {session, desc, .operands = memory, .views = (Py_buffer *)(memory + count)};
    call.values = (gpuc_value *)(call.views + count);
    PyObject *results = take_operands(&call, operands) ? call_on_device(&call) : NULL;
    for (size_t k = 0; k < count; k++)
        PyBuffer_Release(&call.views[k]);
    PyMem_Free(memory);
    return results;
}

static bool take_dim3(PyObject *sizes, gpuc_dim3 *dim)
{
    long long x, y, z;
    if (!PyArg_ParseTuple(sizes, "LLL", &x, &y, &z))
        return false;
    *dim = (gpuc_dim3){x, y, z};
    return true;
}

PyObject *session_call(PyObject *self, PyObject *const *arguments, Py_ssize_t count)
{
    PythonSession *session = (PythonSession *)self;
    gpuc_call_desc desc = {0};
    if (count != 2 && count != 4)
        return PyErr_Format(PyExc_TypeError, "`call` takes 2 or 4 arguments");
    size_t position = PyLong_AsSize_t(arguments[0]);
    if (PyErr_Occurred() || (count == 4 && !(take_dim3(arguments[2], &desc.grid) &&
                                             take_dim3(arguments[3], &desc.block))))
        return NULL;
    desc.function = gpuc_session_function(session->handle, position);
    return call_with(session, desc, arguments[1]);
}

PyObject *session_default(PyObject *self, PyObject *arguments)
{
    PythonSession *session = (PythonSession *)self;
    Py_ssize_t position, parameter;
    if (!PyArg_ParseTuple(arguments, "nn", &position, &parameter))
        return NULL;
    const gpuc_function *function = gpuc_session_function(session->handle, (size_t)position);
    bool exists = function && (size_t)parameter < function->declaration_count;
    gpuc_call_desc desc = {.function = exists ? function->declarations[parameter].fallback : NULL};
    PyObject *operands = PyTuple_New(0);
    PyObject *results = operands ? call_with(session, desc, operands) : NULL;
    Py_XDECREF(operands);
    return results;
}
