#version 450
#extension GL_GOOGLE_include_directive : require
#include "pairs.glsl"

layout(binding = 0) readonly buffer A { uint64_t a[]; };
layout(binding = 1) readonly buffer B { u64vec2 b[]; };
layout(binding = 2) writeonly buffer C { u64vec2 c[]; };

// The rows come from the group's number, so that the driver sees that all threads read the same `a`.
void main()
{
    uint x = gl_GlobalInvocationID.x * (TILE_X / 4), y = gl_WorkGroupID.y * TILE_Y;
    if (x >= N / 4)
        return;
    vec4 sums[TILE_Y][TILE_X / 4];
    EACH (i, TILE_Y) EACH (j, TILE_X / 4) sums[i][j] = vec4(0.0);
    for (uint k = 0; k < N; k += 2) {
        vec4 rows[2][TILE_X / 4];
        EACH (step, 2) EACH (j, TILE_X / 4) {
            u64vec2 pairs = b[(k + step) * (N / 4) + x + j];
            rows[step][j] = vec4(split(pairs.x), split(pairs.y));
        }
        EACH (i, TILE_Y) {
            vec2 factors = split(a[((y + i) * N + k) / 2]);
            EACH (j, TILE_X / 4) EACH (step, 2) sums[i][j] = fma(vec4(factors[step]), rows[step][j], sums[i][j]);
        }
    }
    EACH (i, TILE_Y) EACH (j, TILE_X / 4)
        c[(y + i) * (N / 4) + x + j] = u64vec2(join(sums[i][j].xy), join(sums[i][j].zw));
}
