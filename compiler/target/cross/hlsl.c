#include "target/cross/hlsl.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>

enum {
    HEADER_WORDS = 5,
    EXTENDED_OPCODE = 4, // its place in an OpExtInst
};

// SPIRV-Cross calls GLSL's function, which HLSL lacks.
static const char PRODUCT[] =
    "void umulExtended(uint x, uint y, out uint high, out uint low)\n"
    "{\n"
    "    uint first = (x >> 16) * (y & 0xffff) + (((x & 0xffff) * (y & 0xffff)) >> 16);\n"
    "    uint second = (x & 0xffff) * (y >> 16) + (first & 0xffff);\n"
    "    high = (x >> 16) * (y >> 16) + (first >> 16) + (second >> 16);\n"
    "    low = x * y;\n"
    "}\n\n";

// It refuses to pack and unpack an f64. So it gets two instructions that no kernel has, which it
// writes as plain calls.
static const char WORDS[] = "uint2 unpack_double(double x)\n"
                            "{\n"
                            "    uint2 words;\n"
                            "    asuint(x, words.x, words.y);\n"
                            "    return words;\n"
                            "}\n\n"
                            "double pack_double(uint2 words)\n"
                            "{\n"
                            "    return asdouble(words.x, words.y);\n"
                            "}\n\n"
                            "#define degrees(x) unpack_double(x)\n"
                            "#define radians(x) pack_double(x)\n\n";

HlslInput hlsl_prepare(Arena *arena, const gpuc_kernel_desc *desc)
{
    uint32_t *code = arena_copy(arena, desc->code, desc->code_words * sizeof *code);
    bool has_product = false, has_words = false;
    for (size_t at = HEADER_WORDS; at < desc->code_words; at += code[at] >> SpvWordCountShift) {
        uint32_t op = code[at] & SpvOpCodeMask;
        has_product |= op == SpvOpUMulExtended;
        uint32_t *extended = op == SpvOpExtInst ? &code[at + EXTENDED_OPCODE] : NULL;
        if (extended &&
            (*extended == GLSLstd450PackDouble2x32 || *extended == GLSLstd450UnpackDouble2x32)) {
            *extended =
                *extended == GLSLstd450PackDouble2x32 ? GLSLstd450Radians : GLSLstd450Degrees;
            has_words = true;
        }
    }
    return (HlslInput){
        code, arena_printf(arena, "%s%s", has_product ? PRODUCT : "", has_words ? WORDS : "")};
}
