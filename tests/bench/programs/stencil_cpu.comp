#version 450
#extension GL_GOOGLE_include_directive : require
#include "pairs.glsl"

layout(binding = 0) readonly buffer Src { u64vec4 src[]; };
layout(binding = 0) readonly buffer SrcFloats { float src_floats[]; };
layout(binding = 1) buffer Dst { u64vec4 dst[]; };
layout(binding = 1) buffer DstFloats { float dst_floats[]; };

void load_row(out float row[10], uint x, uint y)
{
    u64vec4 pairs = src[(min(y, N - 1) * N + x) / 8];
    EACH (c, 4) {
        row[2 * c + 1] = split(pairs[c]).x;
        row[2 * c + 2] = split(pairs[c]).y;
    }
}

// Eight columns, and a window of three rows that slides down. The border keeps what it held.
void main()
{
    uint x = gl_GlobalInvocationID.x * 8, top = gl_WorkGroupID.y * TILE_Y + 1;
    if (x >= N)
        return;
    float above[10], row[10], below[10], result[8];
    load_row(above, x, top - 1);
    load_row(row, x, top);
    EACH (k, TILE_Y) {
        uint y = top + k, i = y * N + x;
        load_row(below, x, y + 1);
        if (y < N - 1) {
            row[0] = src_floats[i - 1];
            row[9] = src_floats[i + 8];
            EACH (c, 8) result[c] = 0.2 * (row[c + 1] + row[c] + row[c + 2] + above[c + 1] + below[c + 1]);
            if (x == 0 || x == N - 8) {
                float kept = dst_floats[x == 0 ? i : i + 7];
                result[0] = x == 0 ? kept : result[0];
                result[7] = x == 0 ? result[7] : kept;
            }
            u64vec4 pairs;
            EACH (c, 4) pairs[c] = join(vec2(result[2 * c], result[2 * c + 1]));
            dst[i / 8] = pairs;
        }
        above = row;
        row = below;
    }
}
