// A software driver pays for each number that it loads or stores, so floats travel two to a word.
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#include "tuned.glsl"

vec2 split(uint64_t pair) { return uintBitsToFloat(unpackUint2x32(pair)); }
uint64_t join(vec2 floats) { return packUint2x32(floatBitsToUint(floats)); }
