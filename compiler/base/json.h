// What the compiler adds to Jansson.
//
// When memory runs out, Jansson gives null, and json_pack passes a null on, as everything here
// does. So a tree is built without checks, and json_text tests the result once. Nothing may use an
// arena meanwhile, since a failure of the run would leak the tree, unless json_defer holds it.
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <jansson.h>

#include "base/arena.h"

// Unlike json_string, takes any bytes: those that are not UTF-8 become U+FFFD. Null gives `null`.
json_t *json_any_string(const char *bytes);
json_t *json_any_stringn(const char *bytes, size_t length);

// Each takes over both of its values, and gives the first one back, extended.
json_t *json_appended(json_t *array, json_t *item);
json_t *json_with(json_t *object, const char *key, json_t *value);
json_t *json_merged(json_t *object, json_t *more);

// These two take over the value, and fail the run if it is null. After json_defer, guard_release
// frees it.
const char *json_text(Arena *arena, json_t *value, size_t flags);
void json_defer(Guard *guard, Cleanup *cleanup, json_t *value);

#endif
