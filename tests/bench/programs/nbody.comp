#version 450
layout(constant_id = 0) const uint N = 1;

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Bodies { vec4 bodies[]; };
layout(binding = 1) writeonly buffer Pulls { vec4 pulls[]; };

void main()
{
    uint i = gl_GlobalInvocationID.x;
    if (i < N) {
        vec3 me = bodies[i].xyz;
        vec3 pull = vec3(0.0);
        for (uint j = 0; j < N; j++) {
            vec4 other = bodies[j];
            vec3 toward = other.xyz - me;
            float squared = dot(toward, toward) + 0.01;
            pull += toward * (other.w / (squared * sqrt(squared)));
        }
        pulls[i] = vec4(pull, 0.0) / float(N);
    }
}
