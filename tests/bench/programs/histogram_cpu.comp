#version 450
#extension GL_GOOGLE_include_directive : require
#include "pairs.glsl"

layout(binding = 0) readonly buffer Data { u64vec4 data[]; };
layout(binding = 1) buffer Bins { uint bins[]; };

void main()
{
    uint first = gl_GlobalInvocationID.x * (TILE_X / 8), end = min(first + TILE_X / 8, N / 8);
    uint counts[256];
    for (uint k = 0; k < 256; k++)
        counts[k] = 0;
    for (uint i = first; i < end; i++) {
        u64vec4 pairs = data[i];
        EACH (c, 4) {
            uvec2 words = unpackUint2x32(pairs[c]);
            counts[words.x >> 24]++;
            counts[words.y >> 24]++;
        }
    }
    for (uint k = 0; k < 256; k++)
        atomicAdd(bins[k], counts[k]);
}
