// Sums 1, x, y and z over a launch, and notes its block size and the header's counts.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "abi.glsl"

layout(push_constant) uniform Parameters { HEADER bool is_forall; };
layout(binding = 0) buffer Sums { int sums[]; };

void main()
{
    if (is_forall && any(greaterThanEqual(gl_GlobalInvocationID, COUNT)))
        return;
    ivec3 at = FIRST * ivec3(is_forall ? uvec3(1) : gl_WorkGroupSize) + ivec3(gl_GlobalInvocationID);
    atomicAdd(sums[0], 1);
    for (int axis = 0; axis < 3; axis++)
        atomicAdd(sums[1 + axis], at[axis]);
    atomicMax(sums[4], int(gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z));
    atomicMax(sums[5], int(count_x * count_y * count_z));
}
