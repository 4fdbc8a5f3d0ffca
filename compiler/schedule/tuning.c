#include "schedule/tuning.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_OF_A_SHAPE = 1024 // a larger limit marks a threshold, which may be any number
};

static const Tuning FOR_CPU = {
#define X(name, cpu, gpu, most) .name = (cpu),
    TUNING_TABLE(X)
#undef X
};

static const Tuning FOR_GPU = {
#define X(name, cpu, gpu, most) .name = (gpu),
    TUNING_TABLE(X)
#undef X
};

static bool take_word(const char **text, const char *word)
{
    bool found = strncmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static bool take_number(const char **text, uint32_t most, uint32_t *number)
{
    char *end;
    unsigned long value = strtoul(*text, &end, 10);
    bool is_shape = most > 1 && most <= MOST_OF_A_SHAPE;
    if (end == *text || value > most || (is_shape && __builtin_popcountl(value) != 1))
        return false;
    *text = end;
    *number = (uint32_t)value;
    return true;
}

static bool take_change(const char **text, Tuning *tuning)
{
    bool is_cpu = take_word(text, "cpu");
    if (is_cpu || take_word(text, "gpu")) {
        *tuning = is_cpu ? FOR_CPU : FOR_GPU;
        return true;
    }
#define X(name, cpu, gpu, most)     \
    if (take_word(text, #name "=")) \
        return take_number(text, most, &tuning->name);
    TUNING_TABLE(X)
#undef X
    return false;
}

bool tuning_choose(const gpuc_profile *profile, const char *changes, Tuning *tuning)
{
    *tuning = profile->software ? FOR_CPU : FOR_GPU;
#define X(name, value) tuning->name = profile->vector_bytes > 0 ? (value) : tuning->name;
    NATIVE_TUNING(X)
#undef X
    if (!changes)
        return true;
    do {
        if (!take_change(&changes, tuning))
            return false;
    } while (take_word(&changes, ","));
    return *changes == '\0';
}

MethodForm tuning_method_form(const gpuc_profile *profile, const char *changes)
{
    Tuning tuning;
    tuning_choose(profile, changes, &tuning);
    return tuning.group_methods  ? METHODS_BY_GROUP
           : tuning.core_methods ? METHODS_BY_CORE
                                 : METHODS_BY_THREAD;
}

uint32_t tuning_patience(const gpuc_profile *profile, const char *changes)
{
    Tuning tuning;
    tuning_choose(profile, changes, &tuning);
    return tuning.min_work == 0 && tuning.patience != UINT32_MAX ? 0 : tuning.patience;
}
