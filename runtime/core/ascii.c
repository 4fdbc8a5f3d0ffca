#include "core/ascii.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

bool ascii_same_letters(const char *a, const char *b, size_t most)
{
    for (size_t i = 0; i < most && (a[i] || b[i]); i++) {
        if (ascii_lower(a[i]) != ascii_lower(b[i]))
            return false;
    }
    return true;
}

// For this thread alone. Gives the locale to go back to, or null if it changed nothing.
static locale_t enter_c_locale(void)
{
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return c_locale ? uselocale(c_locale) : c_locale;
}

static void leave_c_locale(locale_t previous)
{
    if (previous)
        freelocale(uselocale(previous));
}

double ascii_strtod(const char *text, char **end)
{
    locale_t previous = enter_c_locale();
    double value = strtod(text, end);
    leave_c_locale(previous);
    return value;
}

BriefNumber ascii_brief(double value)
{
    BriefNumber number;
    locale_t previous = enter_c_locale();
    snprintf(number.text, sizeof number.text, "%g", value);
    leave_c_locale(previous);
    return number;
}
