// Frame inputs from a table, which has a row for each frame in which something happens.
#ifndef WINDOW_SCRIPT_H
#define WINDOW_SCRIPT_H

#include "gpuc_frames.h"

typedef struct Script Script;

// The script must be destroyed whatever the status.
gpuc_status script_load(gpuc_device *device, const char *path, Script **out);
void script_destroy(Script *script);

// Sets the fields that the table has, if it has a row for this frame.
void script_apply(const Script *script, int64_t index, gpuc_value *inputs);

#endif
