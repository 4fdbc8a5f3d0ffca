#version 450
#extension GL_GOOGLE_include_directive : require
#include "tuned.glsl"

layout(binding = 0) readonly buffer Xs { vec4 xs[]; };
layout(binding = 1) restrict buffer Ys { vec4 ys[]; };

void main()
{
    uint first = gl_WorkGroupID.x * gl_WorkGroupSize.x * (TILE_X / 4) + gl_LocalInvocationID.x;
    EACH (k, TILE_X / 4) {
        uint i = first + k * gl_WorkGroupSize.x;
        ys[i] = 2.5 * xs[i] + ys[i];
    }
}
