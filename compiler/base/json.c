#include "base/json.h"

#include <string.h>

#include "base/text.h"
#include "core/utf8.h"

json_t *json_any_string(Arena *arena, const char *bytes)
{
    if (!bytes)
        return json_null();
    Text valid = {0};
    for (size_t at = 0, length = strlen(bytes); at < length;) {
        Utf8Character character = utf8_decode(bytes + at, length - at);
        if (character.code == UTF8_INVALID)
            text_append(arena, &valid, UTF8_REPLACEMENT, strlen(UTF8_REPLACEMENT));
        else
            text_append(arena, &valid, bytes + at, character.size);
        at += character.size;
    }
    return json_string(text_string(&valid));
}
