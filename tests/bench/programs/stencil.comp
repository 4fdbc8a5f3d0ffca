#version 450
layout(constant_id = 0) const uint N = 1;

layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Src { float src[]; };
layout(binding = 1) writeonly buffer Dst { float dst[]; };

void main()
{
    uint x = gl_GlobalInvocationID.x + 1;
    uint y = gl_GlobalInvocationID.y + 1;
    if (x < N - 1 && y < N - 1) {
        uint i = y * N + x;
        dst[i] = 0.2 * (src[i] + src[i - 1] + src[i + 1] + src[i - N] + src[i + N]);
    }
}
