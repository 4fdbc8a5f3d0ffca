#version 450
layout(constant_id = 0) const uint N = 1;

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Xs { float xs[]; };
layout(binding = 1) buffer Ys { float ys[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    if (i < N)
        ys[i] = 2.5 * xs[i] + ys[i];
}
