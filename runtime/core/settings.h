// Settings that `gpuc run` and an exported program both take, from options or the environment.
#ifndef CORE_SETTINGS_H
#define CORE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

// Null if the variable is unset or empty.
const char *setting_text(const char *variable);
// True if it has a value other than 0.
bool setting_switch(const char *variable);

// These give false for a bad text, which the message below then takes.
bool setting_budget(const char *text, double *milliseconds);
bool setting_frame_count(const char *text, int32_t *count);

#define SETTING_BAD_BUDGET "%s takes a number of milliseconds above 0, not `%s`"
#define SETTING_BAD_FRAME_COUNT "--frames takes a whole number from 1 to 2147483647, not `%s`"
#define SETTING_TWO_INPUTS "--window and --input both give the frames' inputs; give one of them"

#endif
