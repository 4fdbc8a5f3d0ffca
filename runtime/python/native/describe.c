// What a session says of its functions and diagnostics, as the dictionaries of _native.pyi.
#include "native.h"

typedef PyObject *Describe(const void *item);

static PyObject *list_of(Describe *describe, const void *items, size_t count, size_t size)
{
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t k = 0; list && k < count; k++) {
        PyObject *described = describe((const char *)items + k * size);
        if (!described || PyList_SetItem(list, (Py_ssize_t)k, described) < 0)
            Py_CLEAR(list);
    }
    return list;
}

#define LIST_OF(describe, items, count) list_of(describe, items, count, sizeof *(items))

// ---- Functions ---------------------------------------------------------------------------------

static PyObject *describe_name(const void *item)
{
    return text_of(*(const char *const *)item);
}

static PyObject *describe_part(const void *item)
{
    static const char *const KINDS[] = {
        [GPUC_PART_NUMBER] = "number", [GPUC_PART_VECTOR] = "vector",
        [GPUC_PART_MATRIX] = "matrix", [GPUC_PART_COMPLEX] = "complex",
        [GPUC_PART_STRUCT] = "struct",
    };
    const gpuc_part *part = item;
    return Py_BuildValue("{ss ss ss sN}", "kind", KINDS[part->kind], "name", part->name, "type",
                         part->type_text, "members",
                         LIST_OF(describe_part, part->members, part->member_count));
}

static PyObject *describe_field(const void *item)
{
    const gpuc_field *field = item;
    return Py_BuildValue("(II)", field->type, field->offset);
}

static PyObject *describe_operand(const void *item)
{
    static const char *const KINDS[] = {
        [GPUC_OPERAND_NONE] = "none",     [GPUC_OPERAND_VALUE] = "value",
        [GPUC_OPERAND_TEXT] = "text",     [GPUC_OPERAND_HOST_ARRAY] = "host array",
        [GPUC_OPERAND_BUFFER] = "buffer",
    };
    const gpuc_operand_desc *operand = item;
    const gpuc_element *element = &operand->element;
    return Py_BuildValue("{ss ss sN sI sN sN sI}", "name", operand->name, "kind",
                         KINDS[operand->kind], "is_out", PyBool_FromLong(operand->is_out), "axes",
                         operand->axes, "whole", describe_part(&operand->whole), "fields",
                         LIST_OF(describe_field, element->fields, element->field_count), "stride",
                         element->stride);
}

static PyObject *describe_declaration(const void *item)
{
    const gpuc_declaration *declared = item;
    const gpuc_function *fallback = declared->fallback;
    return Py_BuildValue(
        "{ss sN sN sN sI sN sz sN}", "name", declared->name, "type", text_of(declared->type_text),
        "default_text", text_of(declared->default_text), "default",
        fallback && !fallback->obstacle ? describe_operand(&fallback->result) : Py_NewRef(Py_None),
        "axes", declared->axes, "is_pinned", PyBool_FromLong(declared->is_pinned), "type_parameter",
        declared->type_parameter, "is_in_compound", PyBool_FromLong(declared->is_in_compound));
}

static PyObject *describe_function(const gpuc_function *function)
{
    return Py_BuildValue(
        "{ss sN sN sN sN sz sN sN}", "name", function->name, "comment", text_of(function->comment),
        "is_kernel", PyBool_FromLong(function->is_kernel), "declarations",
        LIST_OF(describe_declaration, function->declarations, function->declaration_count),
        "type_parameters",
        LIST_OF(describe_name, function->type_parameters, function->type_parameter_count),
        "obstacle", function->obstacle, "parameters",
        LIST_OF(describe_operand, function->parameters, function->parameter_count), "result",
        function->obstacle ? Py_NewRef(Py_None) : describe_operand(&function->result));
}

PyObject *describe_functions(const gpuc_session *session)
{
    PyObject *list = PyList_New(0);
    for (size_t k = 0; list && gpuc_session_function(session, k); k++) {
        PyObject *described = describe_function(gpuc_session_function(session, k));
        if (!described || PyList_Append(list, described) < 0)
            Py_CLEAR(list);
        Py_XDECREF(described);
    }
    return list;
}

// ---- Diagnostics -------------------------------------------------------------------------------

static PyObject *describe_diagnostic(const void *item)
{
    const gpuc_diagnostic *diagnostic = item;
    const gpuc_remark *remark = &diagnostic->remark;
    return Py_BuildValue("(ssNIINN)", diagnostic->code,
                         diagnostic->severity == GPUC_SEVERITY_ERROR ? "error" : "warning",
                         text_of(remark->path), remark->line, remark->column,
                         text_of(remark->message), text_of(diagnostic->fix));
}

PyObject *describe_diagnostics(gpuc_session *session)
{
    const gpuc_diagnostic *list;
    size_t count;
    const char *rendered;
    if (gpuc_session_diagnostics(session, &list, &count) != GPUC_OK ||
        gpuc_session_render(session, false, &rendered) != GPUC_OK)
        return PyErr_NoMemory();
    return Py_BuildValue("(NN)", text_of(rendered), LIST_OF(describe_diagnostic, list, count));
}
