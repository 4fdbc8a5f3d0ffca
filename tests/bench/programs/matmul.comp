#version 450
layout(constant_id = 0) const uint N = 1;

layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };

void main()
{
    uint x = gl_GlobalInvocationID.x;
    uint y = gl_GlobalInvocationID.y;
    if (x < N && y < N) {
        float sum = 0.0;
        for (uint k = 0; k < N; k++)
            sum += a[y * N + k] * b[k * N + x];
        c[y * N + x] = sum;
    }
}
