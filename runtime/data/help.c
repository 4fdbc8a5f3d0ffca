// The text that --help gives for a program with parameters.
#include <string.h>

#include "core/writer.h"

static const char *placeholder(const gpuc_argument_desc *argument)
{
    switch (argument->kind) {
    case GPUC_ARGUMENT_VALUE:
        break;
    case GPUC_ARGUMENT_TEXT:
        return "TEXT";
    case GPUC_ARGUMENT_INPUT:
    case GPUC_ARGUMENT_OUTPUT:
        return "FILE";
    }
    static const char *const VECTORS[] = {"X,Y", "X,Y,Z", "X,Y,Z,W"};
    uint32_t fields = argument->element.field_count;
    if (fields > 1)
        return fields <= 4 ? VECTORS[fields - 2] : "NUMBER,...";
    return argument->element.fields[0].type == GPUC_BOOL ? "true|false" : "NUMBER";
}

static void write_usage(Writer *out, const gpuc_signature *signature, const char *command)
{
    writer_printf(out, "usage: %s", command);
    for (uint32_t i = 0; i < signature->argument_count; i++) {
        const gpuc_argument_desc *argument = &signature->arguments[i];
        writer_printf(out, argument->default_text ? " [%s=%s]" : " %s=%s", argument->name,
                      placeholder(argument));
    }
    writer_printf(out, "\n");
}

static void write_parameters(Writer *out, const gpuc_signature *signature)
{
    size_t name_width = 0;
    size_t type_width = 0;
    bool has_files = false;
    for (uint32_t i = 0; i < signature->argument_count; i++) {
        const gpuc_argument_desc *argument = &signature->arguments[i];
        name_width = strlen(argument->name) > name_width ? strlen(argument->name) : name_width;
        type_width =
            strlen(argument->type_text) > type_width ? strlen(argument->type_text) : type_width;
        has_files |= argument->axes > 0;
    }
    writer_printf(out, "Parameters:\n");
    for (uint32_t i = 0; i < signature->argument_count; i++) {
        const gpuc_argument_desc *argument = &signature->arguments[i];
        writer_printf(out, "  %-*s  %-*s  ", (int)name_width, argument->name, (int)type_width,
                      argument->type_text);
        if (signature->ranges && signature->ranges[i].text)
            writer_printf(out, "in %s, ", signature->ranges[i].text);
        if (argument->default_text)
            writer_printf(out, "default: %s\n", argument->default_text);
        else
            writer_printf(out, "%s\n",
                          argument->kind == GPUC_ARGUMENT_INPUT    ? "file to read"
                          : argument->kind == GPUC_ARGUMENT_OUTPUT ? "file to write"
                                                                   : "required");
    }
    if (has_files)
        writer_printf(out,
                      "\nThe extension picks a file's format: .npy, .npz, .png, .jpg, .csv, .tsv, "
                      ".txt, .dat or .bin.\n");
}

size_t gpuc_signature_help(char *text, size_t size, const gpuc_signature *signature,
                           const char *command)
{
    Writer out = writer_start(text, size);
    write_usage(&out, signature, command);
    if (signature->comment && *signature->comment)
        writer_printf(&out, "\n%s", signature->comment);
    writer_printf(&out, "\n");
    if (signature->argument_count > 0)
        write_parameters(&out, signature);
    else
        writer_printf(&out, "This program takes no parameters.\n");
    return out.length;
}
