#include "core/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *setting_text(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

bool setting_switch(const char *variable)
{
    const char *value = setting_text(variable);
    return value && strcmp(value, "0") != 0;
}

bool setting_budget(const char *text, double *milliseconds)
{
    char *end;
    *milliseconds = strtod(text, &end);
    return !*end && isfinite(*milliseconds) && *milliseconds > 0;
}

bool setting_frame_count(const char *text, int32_t *count)
{
    char *end;
    long long number = strtoll(text, &end, 10);
    if (*end || number < 1 || number > INT32_MAX)
        return false;
    *count = (int32_t)number;
    return true;
}
