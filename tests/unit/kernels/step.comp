// forall i: to[i] = from[i] * 3 + addend. The value 666 is a bad index, and 777 a cut loop.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "abi.glsl"

layout(push_constant) uniform Parameters { HEADER int addend; };
layout(binding = 0) writeonly buffer To { int to[]; };
layout(binding = 1) readonly buffer From { int from[]; };
layout(binding = 2) buffer Fault {
    uint site, index_low, index_high, len;
    int iteration[3];
    uint cut_loop;
};

void main()
{
    if (gl_GlobalInvocationID.x >= count_x)
        return;
    int i = first_x + int(gl_GlobalInvocationID.x);
    to[i] = from[i] * 3 + addend;
    if (from[i] == 777)
        atomicCompSwap(cut_loop, 0, 2);
    if (from[i] == 666 && atomicCompSwap(site, 0, 1) == 0) {
        index_low = uint(addend);
        index_high = uint(addend >> 31);
        len = 4;
        iteration[0] = i;
    }
}
