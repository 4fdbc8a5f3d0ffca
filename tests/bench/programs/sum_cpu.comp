#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_shader_atomic_float : require
#include "pairs.glsl"

layout(binding = 0) readonly buffer Xs { u64vec4 xs[]; };
layout(binding = 1) buffer Total { float total; };

void main()
{
    uint first = gl_GlobalInvocationID.x * (TILE_X / 8), end = min(first + TILE_X / 8, N / 8);
    vec2 sums = vec2(0.0);
    for (uint i = first; i < end; i += 2) {
        EACH (k, 2) {
            u64vec4 x = xs[i + k];
            sums += (split(x.x) + split(x.y)) + (split(x.z) + split(x.w));
        }
    }
    float sum = subgroupAdd(sums.x + sums.y);
    if (subgroupElect())
        atomicAdd(total, sum);
}
