// Guesses what a misspelt word was meant to be.
#ifndef BASE_SPELLING_H
#define BASE_SPELLING_H

#include <stddef.h>

// The closest candidate, the earliest among equals; null if none is close. The word itself is
// never suggested.
const char *spelling_nearest(const char *word, const char *const *candidates, size_t count);

#endif
