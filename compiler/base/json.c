#include "base/json.h"

#include <stdlib.h>
#include <string.h>

#include "core/utf8.h"

json_t *json_any_stringn(const char *bytes, size_t length)
{
    char *valid = calloc(length + 1, sizeof UTF8_REPLACEMENT);
    if (!valid)
        return NULL;
    char *end = valid;
    for (size_t at = 0; at < length;) {
        Utf8Character character = utf8_decode(bytes + at, length - at);
        end = character.code == UTF8_INVALID ? stpcpy(end, UTF8_REPLACEMENT)
                                             : stpncpy(end, bytes + at, character.size);
        at += character.size;
    }
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

json_t *json_any_string(const char *bytes)
{
    return bytes ? json_any_stringn(bytes, strlen(bytes)) : json_null();
}

static json_t *unless_failed(json_t *value, int failure)
{
    if (!failure)
        return value;
    json_decref(value);
    return NULL;
}

json_t *json_appended(json_t *array, json_t *item)
{
    return unless_failed(array, json_array_append_new(array, item));
}

json_t *json_with(json_t *object, const char *key, json_t *value)
{
    return unless_failed(object, json_object_set_new(object, key, value));
}

json_t *json_merged(json_t *object, json_t *more)
{
    return unless_failed(object, json_object_update_new(object, more));
}

static void release(void *value)
{
    json_decref(value);
}

void json_defer(Guard *guard, Cleanup *cleanup, json_t *value)
{
    if (!value)
        guard_fail(guard, GUARD_OUT_OF_MEMORY);
    *cleanup = (Cleanup){release, .object = value};
    guard_defer(guard, cleanup);
}

// It measures first, since json_dumps can lose a key without saying so when memory is short.
const char *json_text(Arena *arena, json_t *value, size_t flags)
{
    Cleanup cleanup;
    json_defer(arena->guard, &cleanup, value);
    size_t length = json_dumpb(value, NULL, 0, flags);
    char *text = arena_array(arena, char, length + 1);
    if (length == 0 || json_dumpb(value, text, length, flags) != length)
        guard_fail(arena->guard, GUARD_OUT_OF_MEMORY);
    guard_release(arena->guard, &cleanup);
    return text;
}
