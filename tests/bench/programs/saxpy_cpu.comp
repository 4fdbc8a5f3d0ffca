#version 450
#extension GL_GOOGLE_include_directive : require
#include "pairs.glsl"

layout(binding = 0) readonly buffer Xs { u64vec4 xs[]; };
layout(binding = 1) buffer Ys { u64vec4 ys[]; };

void main()
{
    EACH (k, TILE_X / 8) {
        uint i = gl_GlobalInvocationID.x * (TILE_X / 8) + k;
        u64vec4 x = xs[i], y = ys[i];
        EACH (c, 4) y[c] = join(2.5 * split(x[c]) + split(y[c]));
        ys[i] = y;
    }
}
