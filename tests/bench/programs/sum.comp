#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_shader_atomic_float : require
layout(constant_id = 0) const uint N = 1;

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Xs { float xs[]; };
layout(binding = 1) buffer Total { float total; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    float sum = subgroupAdd(i < N ? xs[i] : 0.0);
    if (subgroupElect())
        atomicAdd(total, sum);
}
