// What the processor has. The compiler is told so by name, and not with -march=native, so that the
// flags alone say where an object can run.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for sched_getaffinity
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "cpu/device.h"

#define FLAGS(...) ((const char *const[]){__VA_ARGS__})

// The best comes first, and a processor that has one has all that follow.
static const InstructionSet SETS[] = {
#if defined __x86_64__
    {"avx512",
     FLAGS("-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw", "-mfma", "-mbmi2", NULL), 64, 32,
     true},
    {"avx2", FLAGS("-mavx2", "-mfma", "-mbmi2", NULL), 32, 16, true},
    {"sse2", FLAGS("-msse2", NULL), 16, 16, false},
#elif defined __aarch64__
    {"neon", FLAGS("-mno-outline-atomics", NULL), 16, 32, true},
#else
    {"portable", FLAGS(NULL), 16, 16, false},
#endif
};

static size_t best_set(void)
{
#if defined __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return 2;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512vl") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512bw"))
        return 1;
#endif
    return 0;
}

const InstructionSet *processor_instruction_set(const char *wanted)
{
    for (size_t k = best_set(); k < sizeof SETS / sizeof *SETS; k++) {
        if (!wanted || strcmp(wanted, SETS[k].name) == 0)
            return &SETS[k];
    }
    return NULL;
}

uint32_t processor_cores(uint32_t *first)
{
    *first = 0;
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        while (!CPU_ISSET(*first, &allowed))
            ++*first;
        return (uint32_t)CPU_COUNT(&allowed);
    }
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (uint32_t)online : 1;
}
