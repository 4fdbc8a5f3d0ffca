#version 450
#extension GL_GOOGLE_include_directive : require
#include "tuned.glsl"

layout(binding = 0) readonly buffer Src { float src[]; };
layout(binding = 1) restrict writeonly buffer Dst { float dst[]; };

void main()
{
    uint x = gl_GlobalInvocationID.x, top = gl_GlobalInvocationID.y * TILE_Y;
    if (x == 0 || x >= N - 1)
        return;
    float column[TILE_Y + 2], sides[TILE_Y];
    EACH (k, TILE_Y + 2) column[k] = src[(clamp(top + k, 1, N) - 1) * N + x];
    EACH (k, TILE_Y) sides[k] = column[k + 1] + src[(top + k) * N + x - 1] + src[(top + k) * N + x + 1];
    EACH (k, TILE_Y) {
        if (top + k - 1 < N - 2)
            dst[(top + k) * N + x] = 0.2 * (sides[k] + column[k] + column[k + 2]);
    }
}
