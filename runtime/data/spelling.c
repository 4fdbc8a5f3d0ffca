// Guesses what a misspelt word was meant to be.
#include <string.h>

#include "core/ascii.h"
#include "gpuc.h"

enum {
    LONGEST_WORD = 64,
    LETTERS_PER_EDIT = 3
};

static bool same_letter(char a, char b)
{
    return ascii_lower(a) == ascii_lower(b);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

// Counts insertions, deletions, replacements and swaps of neighbours. Letter case is free.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = smaller(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = smaller(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = smaller(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

const char *gpuc_nearest_name(const char *word, const char *const *candidates, size_t count)
{
    size_t length = strlen(word);
    if (length > LONGEST_WORD)
        return NULL;

    const char *nearest = NULL;
    size_t to_beat = length / LETTERS_PER_EDIT + 1;
    for (size_t i = 0; i < count; i++) {
        size_t other = strnlen(candidates[i], LONGEST_WORD + 1);
        size_t least = other > length ? other - length : length - other;
        if (other > LONGEST_WORD || least >= to_beat || strcmp(word, candidates[i]) == 0)
            continue;
        size_t distance = edit_distance(word, length, candidates[i], other);
        if (distance < to_beat) {
            to_beat = distance;
            nearest = candidates[i];
        }
    }
    return nearest;
}
