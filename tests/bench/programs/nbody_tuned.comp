#version 450
#extension GL_GOOGLE_include_directive : require
#include "tuned.glsl"

layout(binding = 0) readonly buffer Bodies { vec4 bodies[]; };
layout(binding = 1) writeonly buffer Pulls { vec4 pulls[]; };

void main()
{
    uint first = gl_GlobalInvocationID.x * TILE_X;
    vec3 me[TILE_X], pull[TILE_X];
    EACH (k, TILE_X) {
        me[k] = bodies[first + k].xyz;
        pull[k] = vec3(0.0);
    }
    for (uint j = 0; j < N; j++) {
        vec4 other = bodies[j];
        EACH (k, TILE_X) {
            vec3 toward = other.xyz - me[k];
            float squared = dot(toward, toward) + 0.01;
            pull[k] += toward * (other.w / (squared * sqrt(squared)));
        }
    }
    EACH (k, TILE_X) pulls[first + k] = vec4(pull[k], 0.0) / float(N);
}
