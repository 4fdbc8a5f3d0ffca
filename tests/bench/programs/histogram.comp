#version 450
layout(constant_id = 0) const uint N = 1;

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Data { uint data[]; };
layout(binding = 1) buffer Bins { uint bins[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    if (i < N)
        atomicAdd(bins[data[i] >> 24], 1);
}
