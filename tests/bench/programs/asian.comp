#version 450
// The Asian call with derivatives worked out on paper, which need three running sums and no tape.
// Each thread writes its path's value, delta, vega and rho, and nothing here adds them up.
layout(constant_id = 0) const uint N = 1;
layout(constant_id = 1) const bool USES_ALL_WORDS = false; // of each call of Philox

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Market { float spot, vol, rate; };
layout(binding = 1) writeonly buffer Results { vec4 results[]; };

const uint FIXINGS = 252;
const float DT = 1.0 / 252.0;

#define ROUND(r)                                                                          \
    umulExtended(c.x, 0xD2511F53u, high0, low0);                                          \
    umulExtended(c.z, 0xCD9E8D57u, high1, low1);                                          \
    c = uvec4(high1 ^ c.y ^ (7u + r * 0x9E3779B9u), low1, high0 ^ c.w ^ (r * 0xBB67AE85u), low0);

uvec4 philox(uint path, uint block)
{
    uvec4 c = uvec4(path, 0, block, 0x80000000u);
    uint high0, low0, high1, low1;
    ROUND(0u) ROUND(1u) ROUND(2u) ROUND(3u) ROUND(4u)
    ROUND(5u) ROUND(6u) ROUND(7u) ROUND(8u) ROUND(9u)
    return c;
}

float radius(uint word)
{
    return sqrt(abs(2.0 * log(float(int((word >> 1) | 1u)) * (1.0 / 2147483648.0))));
}

float angle(uint word)
{
    return float(int(word)) * (3.14159265359 / 2147483648.0);
}

float drift, swing;
float walk = 0, time = 0;
vec3 sums = vec3(0);

void fix(float z)
{
    walk += z;
    time += 1.0;
    float growth = exp(drift * time + swing * walk);
    sums += growth * vec3(1, walk, time);
}

void main()
{
    uint path = gl_GlobalInvocationID.x;
    if (path >= N)
        return;
    drift = (rate - 0.5 * vol * vol) * DT;
    swing = vol * sqrt(DT);
    if (USES_ALL_WORDS) {
        for (uint block = 0; block < FIXINGS / 4; block++) {
            uvec4 w = philox(path, block);
            float r = radius(w.x), a = angle(w.y);
            fix(r * cos(a));
            fix(r * sin(a));
            r = radius(w.z), a = angle(w.w);
            fix(r * cos(a));
            fix(r * sin(a));
        }
    } else {
        for (uint k = 0; k < FIXINGS; k++) {
            uvec4 w = philox(path, k >> 2);
            uvec2 pair = (k & 2u) == 0 ? w.xy : w.zw;
            fix(radius(pair.x) * ((k & 1u) == 0 ? cos(angle(pair.y)) : sin(angle(pair.y))));
        }
    }
    float discount = exp(-rate);
    float value = discount * max(spot * sums.x * DT - 100.0, 0.0);
    float weight = value > 0 ? discount * DT : 0;
    results[path] = vec4(value, weight * sums.x,
                         weight * spot * (sqrt(DT) * sums.y - vol * DT * sums.z),
                         weight * spot * DT * sums.z - value);
}
