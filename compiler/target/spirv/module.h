// A SPIR-V module under construction: its sections, ids, types and constants. It knows no IR.
#ifndef TARGET_SPIRV_MODULE_H
#define TARGET_SPIRV_MODULE_H

#include <spirv/unified1/spirv.h>
#include <stdint.h>

#include "base/map.h"
#include "base/vec.h"

typedef VEC(uint32_t) Words;

// In the order of the specification's section 2.4.
typedef enum {
    SECTION_CAPABILITIES,
    SECTION_EXTENSIONS,
    SECTION_IMPORTS,
    SECTION_ENTRY, // the memory model, the entry point and its modes
    SECTION_SOURCES,
    SECTION_NAMES,
    SECTION_DECORATIONS,
    SECTION_GLOBALS,
    SECTION_LOCALS, // the start of the one function, up to its last variable
    SECTION_CODE,
} Section;

// Ready for use when zeroed, but for the arena.
typedef struct {
    Arena *arena;
    Words sections[SECTION_CODE + 1];
    SpvId last_id;
    Map interned;
    Map name_counts;
    Words key; // scratch space for looking up `interned`
} SpirvModule;

typedef struct {
    const uint32_t *words;
    size_t count;
} Operands;

#define OPERANDS(...) \
    ((Operands){(uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)})
#define NO_OPERANDS ((Operands){NULL, 0})

SpvId spirv_new_id(SpirvModule *m);

void spirv_put(SpirvModule *m, Section section, SpvOp op, Operands operands);

// An instruction with a string among its operands.
void spirv_put_text(SpirvModule *m, Section section, SpvOp op, Operands before, const char *text,
                    Operands after);

// An instruction with a new result, which it gives. `type` is 0 for one that has none.
SpvId spirv_define(SpirvModule *m, Section section, SpvOp op, SpvId type, Operands operands);

// The same in SECTION_GLOBALS, but only the first time: for types and constants.
SpvId spirv_intern(SpirvModule *m, SpvOp op, SpvId type, Operands operands);

// Each is declared once, however often it is asked for.
void spirv_capability(SpirvModule *m, SpvCapability capability);
void spirv_extension(SpirvModule *m, const char *name);

// A null name is left out.
void spirv_name(SpirvModule *m, SpvId id, const char *name);
void spirv_name_member(SpirvModule *m, SpvId type, uint32_t member, const char *name);

// What follows in SECTION_CODE comes from this place.
void spirv_line(SpirvModule *m, const char *path, uint32_t line, uint32_t column);

#define spirv_decorate(m, ...) \
    spirv_put(m, SECTION_DECORATIONS, SpvOpDecorate, OPERANDS(__VA_ARGS__))
#define spirv_decorate_member(m, ...) \
    spirv_put(m, SECTION_DECORATIONS, SpvOpMemberDecorate, OPERANDS(__VA_ARGS__))

Words spirv_assemble(const SpirvModule *m);

// Gives null, or what SPIRV-Tools finds wrong for Vulkan 1.1.
const char *spirv_validate(Arena *arena, Words binary);

const char *spirv_disassemble(Arena *arena, const uint32_t *code, size_t words);

// Fails the run unless SPIRV-Tools or SPIRV-Cross can have the memory for a module of this length.
// They are C++, and would end the process with an exception.
void spirv_require_room(Guard *guard, size_t words);

#endif
