// Describes a library's functions to a session's caller.
#include <string.h>

#include "base/text.h"
#include "check/tree.h"
#include "driver/session.h"
#include "target/c/writer.h"

// ---- As it is called ---------------------------------------------------------------------------

static gpuc_part describe_part(Arena *arena, const char *name, const Type *type)
{
    gpuc_part *members = arena_array(arena, gpuc_part, type->fields.count);
    for (size_t k = 0; k < type->fields.count; k++)
        members[k] = describe_part(arena, type->fields.items[k].name, type->fields.items[k].type);
    gpuc_part_kind kind = type->kind == TYPE_VECTOR    ? GPUC_PART_VECTOR
                          : type->kind == TYPE_MATRIX  ? GPUC_PART_MATRIX
                          : type->kind == TYPE_COMPLEX ? GPUC_PART_COMPLEX
                          : type->kind == TYPE_STRUCT  ? GPUC_PART_STRUCT
                                                       : GPUC_PART_NUMBER;
    return (gpuc_part){kind, name, type->name, members, type->fields.count};
}

// `leaves` begins with the IR's values for the operand: its fields, or an array's handle.
static gpuc_operand_desc describe(Arena *arena, const char *name, const Type *type,
                                  IrValue *const *leaves)
{
    gpuc_operand_desc desc = {name, .type_text = type->name};
    desc.whole =
        describe_part(arena, "", type->kind == TYPE_ARRAY ? type_element_value(type) : type);
    if (type->kind == TYPE_ARRAY) {
        const IrArrayType *array = leaves[0]->array;
        desc.kind = array->space == SPACE_BUFFER ? GPUC_OPERAND_BUFFER : GPUC_OPERAND_HOST_ARRAY;
        desc.element = emit_element(arena, array);
        desc.axes = (uint32_t)type->shape.axes;
        for (size_t axis = 0; axis < desc.axes; axis++) {
            int64_t size = type->shape.sizes[axis];
            desc.sizes[axis] = size == RUN_TIME_SIZE ? GPUC_ANY_SIZE : size;
        }
    } else if (type_is(type, SCALAR_STRING)) {
        desc.kind = GPUC_OPERAND_TEXT;
    } else if (type->kind != TYPE_NONE) {
        gpuc_field *fields = arena_array(arena, gpuc_field, type->leaves.count);
        for (size_t k = 0; k < type->leaves.count; k++)
            fields[k].type = (gpuc_type)leaves[k]->type;
        desc.kind = GPUC_OPERAND_VALUE;
        desc.element = (gpuc_element){fields, .field_count = (uint32_t)type->leaves.count};
    }
    return desc;
}

static void describe_operands(Arena *arena, const IrExport *export, gpuc_function *function)
{
    const Instance *instance = export->source->instance;
    const IrRegion *body = export->func->body;
    gpuc_operand_desc *parameters =
        arena_array(arena, gpuc_operand_desc, instance->parameters.count);
    IrValue *const *leaves = body->parameters.items;
    for (size_t k = 0; k < instance->parameters.count; k++) {
        const Variable *parameter = instance->parameters.items[k];
        parameters[k] = describe(arena, parameter->name, parameter->type, leaves);
        parameters[k].is_out = parameter->is_out;
        leaves += parameter->type->leaves.count;
    }
    function->parameters = parameters;
    function->parameter_count = instance->parameters.count;
    // The caller passes the cell of an array that is given back.
    function->result =
        describe(arena, "result", instance->result,
                 instance->result->kind == TYPE_ARRAY ? leaves : body->last->operands.items);
}

// ---- As it is written --------------------------------------------------------------------------

static bool is_generic_named(const AstExpr *type, const char *names)
{
    return type->kind == AST_GENERIC && text_has_word(names, type->name.text);
}

static gpuc_declaration declare(const Sources *sources, const AstFunction *function,
                                const AstParameter *parameter)
{
    const AstExpr *type = parameter->type;
    gpuc_declaration declared = {parameter->name.text,
                                 .type_text = sources_excerpt(sources, type->span),
                                 .is_pinned = parameter->pinning != PINNED_NOWHERE};
    if (parameter->fallback)
        declared.default_text = sources_excerpt(sources, parameter->fallback->span);
    if (is_generic_named(type, "Array List"))
        declared.axes = type->operands.count > 1 ? (uint32_t)type->operands.count - 1 : 1;
    for (; type->kind == AST_GENERIC && type->operands.count > 0; type = type->operands.items[0])
        declared.is_in_compound |= !is_generic_named(type, "Array List Atomic");
    for (size_t k = 0; type->kind == AST_NAME && k < function->type_parameters.count; k++) {
        if (strcmp(function->type_parameters.items[k].text, type->name.text) == 0)
            declared.type_parameter = type->name.text;
    }
    return declared;
}

static void describe_declarations(const gpuc_session *session, const Export *export,
                                  gpuc_function *function)
{
    Arena *arena = session->compilation.module->arena;
    const AstFunction *written = export->function;
    gpuc_declaration *declared = arena_array(arena, gpuc_declaration, written->parameters.count);
    for (size_t k = 0; k < written->parameters.count; k++) {
        declared[k] =
            declare(&session->compilation.sources, written, &written->parameters.items[k]);
        if (export->fallbacks && export->fallbacks[k] > 0)
            declared[k].fallback = &session->functions[export->fallbacks[k]];
    }
    const char **names = arena_array(arena, const char *, written->type_parameters.count);
    for (size_t k = 0; k < written->type_parameters.count; k++)
        names[k] = written->type_parameters.items[k].text;
    function->is_kernel = written->gpu;
    function->declarations = declared;
    function->declaration_count = written->parameters.count;
    function->type_parameters = names;
    function->type_parameter_count = written->type_parameters.count;
}

// ---- The list ----------------------------------------------------------------------------------

// Those that give defaults come last, and are not listed.
void session_describe_functions(gpuc_session *session)
{
    const IrModule *module = session->compilation.module;
    gpuc_function *functions = arena_array(module->arena, gpuc_function, module->exports.count);
    session->functions = functions;
    session->function_count = 0;
    for (size_t k = 0; k < module->exports.count; k++) {
        const IrExport *export = &module->exports.items[k];
        functions[k] = (gpuc_function){export->source->name.text, export->source->comment,
                                       .obstacle = c_export_obstacle(module->arena, export)};
        if (export->source->function)
            describe_declarations(session, export->source, &functions[k]);
        if (!functions[k].obstacle)
            describe_operands(module->arena, export, &functions[k]);
        session->function_count += !export->source->is_fallback;
    }
}

const gpuc_function *gpuc_session_function(const gpuc_session *session, size_t position)
{
    return position < session->function_count ? &session->functions[position] : NULL;
}

const gpuc_function *gpuc_session_find(const gpuc_session *session, const char *name)
{
    for (size_t k = 0; k < session->function_count; k++) {
        if (strcmp(session->functions[k].name, name) == 0)
            return &session->functions[k];
    }
    return NULL;
}
