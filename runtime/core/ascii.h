// Letters and numbers as the "C" locale has them, whatever locale the process is in. In a Turkish
// one, for example, `I` is not the capital of `i`, and the decimal mark is a comma.
#ifndef CORE_ASCII_H
#define CORE_ASCII_H

#include <stdbool.h>
#include <stddef.h>

static inline int ascii_lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

// Whether two strings agree but for letter case, in at most their first `most` bytes.
bool ascii_same_letters(const char *a, const char *b, size_t most);

double ascii_strtod(const char *text, char **end);

typedef struct {
    char text[16];
} BriefNumber;

// As `%g` prints it, for a message.
BriefNumber ascii_brief(double value);

#endif
