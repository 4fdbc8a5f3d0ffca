#version 450
#extension GL_GOOGLE_include_directive : require
#include "tuned.glsl"

layout(binding = 0) writeonly buffer Steps { float steps[]; };

// Several orbits at once, tested eight steps at a time. One that has escaped never comes back.
void main()
{
    uint x = gl_GlobalInvocationID.x, top = gl_GlobalInvocationID.y * TILE_Y;
    float cr = float(x) * (3.0 / float(N)) - 2.0;
    float ci[TILE_Y], zr[TILE_Y], zi[TILE_Y];
    int count[TILE_Y];
    EACH (j, TILE_Y) {
        ci[j] = float(top + j) * (3.0 / float(N)) - 1.5;
        zr[j] = zi[j] = 0.0;
        count[j] = 0;
    }
    bool goes_on = true;
    for (int k = 0; k < 256 && goes_on; k += 8) {
        EACH (step, 8) {
            goes_on = false;
            EACH (j, TILE_Y) {
                float rr = zr[j] * zr[j], ii = zi[j] * zi[j];
                bool inside = rr + ii <= 4.0;
                count[j] += int(inside);
                goes_on = goes_on || inside;
                zi[j] = fma(2.0 * zr[j], zi[j], ci[j]);
                zr[j] = rr - ii + cr;
            }
        }
    }
    EACH (j, TILE_Y) steps[(top + j) * N + x] = float(count[j]);
}
