// forall i: to[i] += the parameter i, of 40.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "abi.glsl"

layout(binding = 0) buffer To { int to[]; };
layout(binding = 1) uniform Parameters { HEADER ivec4 values[10]; };

void main()
{
    int i = first_x + int(gl_GlobalInvocationID.x);
    if (gl_GlobalInvocationID.x < count_x)
        to[i] += values[i / 4][i % 4];
}
