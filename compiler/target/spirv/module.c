// Encodes SPIR-V instructions, and has the finished module validated.
#include "target/spirv/module.h"

#include <assert.h>
#include <spirv-tools/libspirv.h>
#include <stdbool.h>
#include <string.h>

enum {
    SPIRV_1_3 = 0x00010300,
    UNREGISTERED_GENERATOR = 0,
    // What SPIRV-Tools or SPIRV-Cross may take for a module: about twice what was measured.
    TOOL_BYTES = 2 << 20,
    TOOL_BYTES_PER_WORD = 320,
    // Names are only for debugging, and an instruction's length has 16 bits.
    MAX_TEXT_BYTES = 1024,
    MOST_NAMESAKES = 16,
};

SpvId spirv_new_id(SpirvModule *m)
{
    return ++m->last_id;
}

static void append(Arena *arena, Words *words, Operands operands)
{
    vec_append(arena, words, operands.words, operands.count);
}

// `length` words must follow.
static Words *begin_instruction(SpirvModule *m, Section section, SpvOp op, size_t length)
{
    vec_push(m->arena, &m->sections[section], (uint32_t)(1 + length) << SpvWordCountShift | op);
    return &m->sections[section];
}

void spirv_put(SpirvModule *m, Section section, SpvOp op, Operands operands)
{
    append(m->arena, begin_instruction(m, section, op, operands.count), operands);
}

void spirv_put_text(SpirvModule *m, Section section, SpvOp op, Operands before, const char *text,
                    Operands after)
{
    size_t length = strnlen(text, MAX_TEXT_BYTES);
    Words *words = begin_instruction(m, section, op, before.count + length / 4 + 1 + after.count);
    append(m->arena, words, before);
    for (size_t k = 0; k <= length; k++) {
        if (k % 4 == 0)
            vec_push(m->arena, words, 0);
        if (k < length)
            vec_last(words) |= (uint32_t)(unsigned char)text[k] << (8 * (k % 4));
    }
    append(m->arena, words, after);
}

SpvId spirv_define(SpirvModule *m, Section section, SpvOp op, SpvId type, Operands operands)
{
    SpvId id = spirv_new_id(m);
    Operands result = type ? OPERANDS(type, id) : OPERANDS(id);
    Words *words = begin_instruction(m, section, op, result.count + operands.count);
    append(m->arena, words, result);
    append(m->arena, words, operands);
    return id;
}

// A number that is kept for `key`, 0 at first.
static uint32_t *remembered(SpirvModule *m, const void *key, size_t size)
{
    return map_entry(m->arena, &m->interned, key, size, sizeof(uint32_t));
}

SpvId spirv_intern(SpirvModule *m, SpvOp op, SpvId type, Operands operands)
{
    m->key.count = 0;
    append(m->arena, &m->key, OPERANDS(op, type));
    append(m->arena, &m->key, operands);
    SpvId *id = remembered(m, m->key.items, m->key.count * sizeof(uint32_t));
    if (!*id)
        *id = spirv_define(m, SECTION_GLOBALS, op, type, operands);
    return *id;
}

static bool is_first_request(SpirvModule *m, const void *key, size_t size)
{
    return (*remembered(m, key, size))++ == 0;
}

void spirv_capability(SpirvModule *m, SpvCapability capability)
{
    uint32_t key[] = {SpvOpCapability, capability};
    if (is_first_request(m, key, sizeof key))
        spirv_put(m, SECTION_CAPABILITIES, SpvOpCapability, OPERANDS(capability));
}

void spirv_extension(SpirvModule *m, const char *name)
{
    if (is_first_request(m, name, strlen(name)))
        spirv_put_text(m, SECTION_EXTENSIONS, SpvOpExtension, NO_OPERANDS, name, NO_OPERANDS);
}

// The validator tells namesakes apart by trying each suffix in turn, which takes quadratic time.
void spirv_name_member(SpirvModule *m, SpvId type, uint32_t member, const char *name)
{
    if (name)
        spirv_put_text(m, SECTION_NAMES, SpvOpMemberName, OPERANDS(type, member), name,
                       NO_OPERANDS);
}

void spirv_name(SpirvModule *m, SpvId id, const char *name)
{
    if (!name)
        return;
    size_t *count = map_entry(m->arena, &m->name_counts, name, strlen(name), sizeof *count);
    if (++*count > MOST_NAMESAKES)
        name = arena_printf(m->arena, "%s_id%u", name, id);
    spirv_put_text(m, SECTION_NAMES, SpvOpName, OPERANDS(id), name, NO_OPERANDS);
}

void spirv_line(SpirvModule *m, const char *path, uint32_t line, uint32_t column)
{
    SpvId *file = remembered(m, path, strlen(path) + 1);
    if (!*file) {
        *file = spirv_new_id(m);
        spirv_put_text(m, SECTION_SOURCES, SpvOpString, OPERANDS(*file), path, NO_OPERANDS);
        spirv_put(m, SECTION_SOURCES, SpvOpSource, OPERANDS(SpvSourceLanguageUnknown, 0, *file));
    }
    spirv_put(m, SECTION_CODE, SpvOpLine, OPERANDS(*file, line, column));
}

Words spirv_assemble(const SpirvModule *m)
{
    Words binary = {0};
    append(m->arena, &binary,
           OPERANDS(SpvMagicNumber, SPIRV_1_3, UNREGISTERED_GENERATOR, m->last_id + 1, 0));
    for (size_t k = 0; k < COUNT_OF(m->sections); k++)
        append(m->arena, &binary, (Operands){m->sections[k].items, m->sections[k].count});
    return binary;
}

// What a call to SPIRV-Tools allocates.
typedef struct {
    spv_context context;
    spv_diagnostic diagnostic;
    spv_text text;
    Cleanup cleanup;
} SpirvTools;

static void close_tools(void *object)
{
    SpirvTools *tools = object;
    spvTextDestroy(tools->text);
    spvDiagnosticDestroy(tools->diagnostic);
    spvContextDestroy(tools->context);
}

static void open_tools(Guard *guard, SpirvTools *tools, size_t words)
{
    spirv_require_room(guard, words);
    *tools = (SpirvTools){spvContextCreate(SPV_ENV_VULKAN_1_1),
                          .cleanup = {close_tools, .object = tools}};
    guard_defer(guard, &tools->cleanup);
}

void spirv_require_room(Guard *guard, size_t words)
{
    guard_require(guard, TOOL_BYTES + TOOL_BYTES_PER_WORD * words);
}

const char *spirv_validate(Arena *arena, Words binary)
{
    SpirvTools tools;
    open_tools(arena->guard, &tools, binary.count);
    const char *problem = NULL;
    if (spvValidateBinary(tools.context, binary.items, binary.count, &tools.diagnostic) !=
        SPV_SUCCESS)
        problem = arena_printf(arena, "%s",
                               tools.diagnostic ? tools.diagnostic->error : "no reason given");
    guard_release(arena->guard, &tools.cleanup);
    return problem;
}

const char *spirv_disassemble(Arena *arena, const uint32_t *code, size_t words)
{
    const uint32_t style =
        SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES;
    SpirvTools tools;
    open_tools(arena->guard, &tools, words);
    spv_result_t result = spvBinaryToText(tools.context, code, words, style, &tools.text, NULL);
    assert(result == SPV_SUCCESS); // the module has been validated
    const char *copy =
        result == SPV_SUCCESS ? arena_copy(arena, tools.text->str, tools.text->length) : "";
    guard_release(arena->guard, &tools.cleanup);
    return copy;
}
