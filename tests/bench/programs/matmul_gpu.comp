#version 450
#extension GL_GOOGLE_include_directive : require
#include "tuned.glsl"

layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { vec4 b[]; };
layout(binding = 2) writeonly buffer C { vec4 c[]; };

// A group of 16 x 16 threads stages slabs that are 16 deep in shared memory.
shared float a_slab[16][16 * TILE_Y + 4];
shared vec4 b_slab[16][4 * TILE_X];

void main()
{
    uvec2 me = gl_LocalInvocationID.xy;
    uint left = gl_WorkGroupID.x * 4 * TILE_X, top = gl_WorkGroupID.y * 16 * TILE_Y;
    vec4 sums[TILE_Y][TILE_X / 4];
    EACH (i, TILE_Y) EACH (j, TILE_X / 4) sums[i][j] = vec4(0.0);
    for (uint depth = 0; depth < N; depth += 16) {
        EACH (i, TILE_Y) a_slab[me.x][me.y + 16 * i] = a[(top + me.y + 16 * i) * N + depth + me.x];
        EACH (j, TILE_X / 4) b_slab[me.y][me.x + 16 * j] = b[(depth + me.y) * (N / 4) + left + me.x + 16 * j];
        barrier();
        EACH (k, 16) EACH (i, TILE_Y) EACH (j, TILE_X / 4)
            sums[i][j] += a_slab[k][me.y * TILE_Y + i] * b_slab[k][me.x + 16 * j];
        barrier();
    }
    EACH (i, TILE_Y) EACH (j, TILE_X / 4)
        c[(top + me.y * TILE_Y + i) * (N / 4) + left + me.x + 16 * j] = sums[i][j];
}
