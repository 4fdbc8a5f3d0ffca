// Names, types, literals and comments: where the user's text meets C's rules.
#include <ctype.h>
#include <string.h>

#include "target/c/writer.h"

enum {
    LINE_COLUMNS = 100,
    CONTINUATION_COLUMNS = 8,
};

// A header may be included from C++, and after any other header.
static const char KEYWORDS[] =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await "
    "co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
    "decltype default delete do double dynamic_cast else enum explicit export extern false float "
    "for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator "
    "or or_eq private protected public register reinterpret_cast requires restrict return short "
    "signed sizeof static static_assert static_cast struct switch template this thread_local throw "
    "true try typedef typeid typename typeof typeof_unqual union unsigned using virtual void "
    "volatile while xor xor_eq";

static const char MACROS[] =
    "I complex d_fileno errno h_addr h_errno i386 imaginary linux math_errhandling mips noreturn "
    "sa_handler sa_sigaction sigev_notify_function sparc st_atime st_ctime st_mtime stderr stdin "
    "stdout sun unix";

// What generated functions call or declare.
#define X(name, text, operands, kind, parameters, c, ...) #c " "
static const char OWN[] =
    MATH_FUNCTIONS(X) "depth fabs fma fmaf fmod host scope scope_cells scope_strings";
#undef X

static bool starts_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

// Libraries keep such names for macros. A single capital is the usual name of a size.
static bool looks_like_a_macro(const char *name)
{
    size_t capitals = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    const char *rest = name + capitals + strspn(name + capitals, "0123456789");
    if (capitals == 1 && strspn(name + 1, "_0123456789") == strlen(name + 1))
        return rest > name + 1;
    return capitals > 0 && (!*rest || *rest == '_' || capitals > 2);
}

bool c_is_reserved(const char *name)
{
    size_t length = strlen(name);
    return text_has_word(KEYWORDS, name) || text_has_word(MACROS, name) ||
           text_has_word(OWN, name) || looks_like_a_macro(name) || starts_with(name, "gpuc") ||
           starts_with(name, "si_") || (length > 2 && strcmp(name + length - 2, "_t") == 0);
}

// An f16 reaches the host only on its way to a kernel.
const char *c_type(ScalarType type)
{
    static const char *const TYPES[SCALAR_TYPE_COUNT] = {
        [SCALAR_BOOL] = "bool",          [SCALAR_I8] = "int8_t",    [SCALAR_I16] = "int16_t",
        [SCALAR_I32] = "int32_t",        [SCALAR_I64] = "int64_t",  [SCALAR_U8] = "uint8_t",
        [SCALAR_U16] = "uint16_t",       [SCALAR_U32] = "uint32_t", [SCALAR_U64] = "uint64_t",
        [SCALAR_F16] = "float",          [SCALAR_F32] = "float",    [SCALAR_F64] = "double",
        [SCALAR_STRING] = "gpuc_string",
    };
    return TYPES[type];
}

// All that is not printable ASCII is escaped, so that no character set can change it.
const char *c_bytes(Arena *arena, const char *bytes, size_t length)
{
    Text literal = {0};
    text_append(arena, &literal, "\"", 1);
    for (const char *c = bytes; c < bytes + length; c++) {
        bool ends_trigraph_mark = *c == '?' && c > bytes && c[-1] == '?';
        if (*c == '\n')
            text_append(arena, &literal, "\\n", 2);
        else if (*c == '"' || *c == '\\' || ends_trigraph_mark)
            text_printf(arena, &literal, "\\%c", *c);
        else if (*c < ' ' || *c > '~')
            text_printf(arena, &literal, "\\%03o", (unsigned char)*c);
        else
            text_append(arena, &literal, c, 1);
    }
    text_append(arena, &literal, "\"", 1);
    return text_string(&literal);
}

const char *c_string(Arena *arena, const char *text)
{
    return text ? c_bytes(arena, text, strlen(text)) : "NULL";
}

// A backslash, or the trigraph for one, would join the next line to the comment.
const char *c_comment(Arena *arena, const char *text)
{
    char *safe = arena_copy(arena, text, strlen(text));
    for (char *c = safe; *c; c++) {
        if (*c < ' ' || *c > '~' || *c == '\\' || (*c == '?' && c[1] == '?'))
            *c = '_';
    }
    return safe;
}

const char *c_capitals(Arena *arena, const char *name)
{
    char *capitals = arena_copy(arena, name, strlen(name));
    for (char *c = capitals; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return capitals;
}

const char *c_enumerator(Arena *arena, const char *prefix, const char *name)
{
    return arena_printf(arena, "GPUC_%s%s", prefix, c_capitals(arena, name));
}

const char *c_type_enumerator(Arena *arena, gpuc_type type)
{
    return c_enumerator(arena, "", scalar_name((ScalarType)type));
}

// ---- Long lines --------------------------------------------------------------------------------

// The last space after a comma, outside any literal, within `room` columns; or else the first such
// space. 0 if there is none.
static size_t find_break(const char *line, size_t length, size_t room)
{
    size_t found = 0;
    bool in_literal = false;
    for (size_t at = 1; at < length && (at <= room || !found); at++) {
        if (line[at - 1] == '"')
            in_literal = !in_literal;
        if (in_literal && line[at - 1] == '\\')
            at++;
        else if (!in_literal && line[at - 1] == ',' && line[at] == ' ')
            found = at;
    }
    return found;
}

Text c_wrap_lines(Arena *arena, const Text *text)
{
    Text wrapped = {0};
    for (const char *line = text_string(text); *line;) {
        size_t length = strcspn(line, "\n"), indent = strspn(line, " ");
        bool is_code = line[indent] != '#' && line[indent] != '/' && indent < LINE_COLUMNS / 2;
        for (size_t room = LINE_COLUMNS, at;
             is_code && length > room && (at = find_break(line, length, room));) {
            text_append(arena, &wrapped, line, at);
            text_printf(arena, &wrapped, "\n%*s", (int)(indent + CONTINUATION_COLUMNS), "");
            room = LINE_COLUMNS - indent - CONTINUATION_COLUMNS;
            line += at + 1;
            length -= at + 1;
        }
        length += line[length] == '\n';
        text_append(arena, &wrapped, line, length);
        line += length;
    }
    return wrapped;
}
