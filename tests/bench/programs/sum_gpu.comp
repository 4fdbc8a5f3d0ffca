#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_shader_atomic_float : require
#include "tuned.glsl"

layout(binding = 0) readonly buffer Xs { vec4 xs[]; };
layout(binding = 1) buffer Total { float total; };

shared float of_subgroup[64];

void main()
{
    uint first = gl_WorkGroupID.x * gl_WorkGroupSize.x * (TILE_X / 4) + gl_LocalInvocationID.x;
    vec4 sums = vec4(0.0);
    EACH (k, TILE_X / 4) sums += xs[first + k * gl_WorkGroupSize.x];
    float sum = subgroupAdd(sums.x + sums.y + sums.z + sums.w);
    if (subgroupElect())
        of_subgroup[gl_SubgroupID] = sum;
    barrier();
    if (gl_LocalInvocationID.x == 0) {
        for (uint k = 1; k < gl_NumSubgroups; k++)
            sum += of_subgroup[k];
        atomicAdd(total, sum);
    }
}
