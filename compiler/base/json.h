// What the compiler adds to jansson.
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <jansson.h>

#include "base/arena.h"

// Unlike json_string, takes any bytes: those that are not UTF-8 become U+FFFD. Null gives `null`.
json_t *json_any_string(Arena *arena, const char *bytes);

#endif
