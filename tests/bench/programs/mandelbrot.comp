#version 450
layout(constant_id = 0) const uint N = 1;
const int LIMIT = 256;

layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) writeonly buffer Steps { float steps[]; };

void main()
{
    uint x = gl_GlobalInvocationID.x;
    uint y = gl_GlobalInvocationID.y;
    if (x < N && y < N) {
        float cr = float(x) * (3.0 / float(N)) - 2.0;
        float ci = float(y) * (3.0 / float(N)) - 1.5;
        float zr = 0.0;
        float zi = 0.0;
        int k = 0;
        while (k < LIMIT && zr * zr + zi * zi <= 4.0) {
            float next = zr * zr - zi * zi + cr;
            zi = 2.0 * zr * zi + ci;
            zr = next;
            k++;
        }
        steps[y * N + x] = float(k);
    }
}
