// Identifiers for generated code: as close to the user's names as the target language allows.
#include <string.h>

#include "target/text/listing.h"

enum {
    MAX_NAME_LENGTH = 60
};

const char *names_plain(Arena *arena, const char *wanted)
{
    Text name = {0};
    bool after_gap = false;
    for (const char *c = wanted ? wanted : ""; *c && name.count < MAX_NAME_LENGTH; c++) {
        bool is_digit = *c >= '0' && *c <= '9';
        bool is_letter = (*c >= 'a' && *c <= 'z') || (*c >= 'A' && *c <= 'Z');
        if (!is_digit && !is_letter) {
            after_gap = true;
            continue;
        }
        if (name.count == 0 ? is_digit : after_gap)
            text_append(arena, &name, name.count == 0 ? "t" : "_", 1);
        text_append(arena, &name, c, 1);
        after_gap = false;
    }
    return name.count > 0 ? text_string(&name) : "t";
}

static bool is_taken(const Names *names, const char *name)
{
    return names && (map_get_string(&names->taken, name) || is_taken(names->outer, name));
}

// Each name keeps the last number that was put after it, so claiming it again takes one try.
static size_t *take(Names *names, const char *name)
{
    return map_entry(names->arena, &names->taken, name, strlen(name), sizeof(size_t));
}

const char *names_claim(Names *names, const char *wanted)
{
    const char *stem = names_plain(names->arena, wanted);
    // A language may reserve a whole prefix, which no number at the end would cure.
    if (names->is_reserved(stem) || names->is_reserved(arena_printf(names->arena, "%s_2", stem)))
        stem = arena_printf(names->arena, "my_%s", stem);
    bool is_free = !is_taken(names, stem);
    size_t *last = take(names, stem);
    if (is_free)
        return stem;
    const char *name;
    do
        name = arena_printf(names->arena, "%s_%zu", stem, ++*last + 1);
    while (is_taken(names, name));
    take(names, name);
    return name;
}
