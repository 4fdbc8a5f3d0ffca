// The module itself.
#include <string.h>

#include "native.h"

void object_free(PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    PyObject_Free(object);
    Py_DECREF(type);
}

PyObject *text_of(const char *text)
{
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace")
                : Py_NewRef(Py_None);
}

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type)
{
    *type = (PyTypeObject *)PyType_FromModuleAndSpec(module, spec, NULL);
    return *type && PyModule_AddType(module, *type) == 0;
}

static int fill_module(PyObject *module)
{
    NativeModule *state = PyModule_GetState(module);
    bool is_filled = PyModule_AddStringConstant(module, "VERSION", gpuc_version()) == 0 &&
                     add_type(module, &DEVICE_SPEC, &state->device_type) &&
                     add_type(module, &BUFFER_SPEC, &state->buffer_type) &&
                     add_type(module, &SESSION_SPEC, &state->session_type);
    return is_filled ? 0 : -1;
}

// Its state is never cleared, since objects that die at exit still reach it.
static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "gpuc._native",
    .m_size = sizeof(NativeModule),
    .m_slots = (PyModuleDef_Slot[]){{Py_mod_exec, (void *)fill_module}, {0}},
};

PyMODINIT_FUNC
PyInit__native(void); // NOLINT(readability-identifier-naming, bugprone-reserved-identifier)

PyMODINIT_FUNC PyInit__native(void)
{
    return PyModuleDef_Init(&definition);
}
