#version 450
#extension GL_GOOGLE_include_directive : require
#include "tuned.glsl"

layout(binding = 0) readonly buffer Data { uvec4 data[]; };
layout(binding = 1) buffer Bins { uint bins[]; };

shared uint counts[256];

// A group has a thread for each bin.
void main()
{
    uint me = gl_LocalInvocationID.x, first = gl_WorkGroupID.x * 256 * (TILE_X / 4) + me;
    counts[me] = 0;
    barrier();
    EACH (k, TILE_X / 4) {
        uvec4 words = data[first + k * 256];
        EACH (c, 4) atomicAdd(counts[words[c] >> 24], 1);
    }
    barrier();
    atomicAdd(bins[me], counts[me]);
}
