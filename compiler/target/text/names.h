// Identifiers for generated code: as close to the user's names as the target language allows.
#ifndef TARGET_TEXT_NAMES_H
#define TARGET_TEXT_NAMES_H

#include <stdbool.h>

#include "base/map.h"

// One scope. It is ready for use once `arena` and `is_reserved` are set.
typedef struct Names {
    Arena *arena;
    bool (*is_reserved)(const char *name); // by the language, or by the code around the user's
    const struct Names *outer;             // whose names this scope must not hide; may be null
    Map taken;
} Names;

// `wanted` in ASCII letters and digits, with a letter first and single underscores between words.
// `p.x` gives `p_x`, and null gives `t`.
const char *names_plain(Arena *arena, const char *wanted);

// names_plain, changed further if that is reserved or has been given out.
const char *names_claim(Names *names, const char *wanted);

#endif
