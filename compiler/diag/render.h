// Shows diagnostics to people and to programs. Both forms list them by position, and are valid
// UTF-8 whatever bytes the source and the messages hold.
#ifndef DIAG_RENDER_H
#define DIAG_RENDER_H

#include "base/json.h"
#include "diag/diag.h"

void diag_sort_by_place(Diagnostics *diags);

// For each, `FILE:LINE:COLUMN: error[CODE]: message`, the source line, a caret, notes and the fix.
const char *diag_render_text(Diagnostics *diags, bool colour);

// The source line and the caret alone, for a span that is somewhere.
const char *diag_render_excerpt(const Diagnostics *diags, Span span);

// Appends an object for each to the array, as json_appended does.
json_t *diag_render_json(Diagnostics *diags, json_t *list);

#endif
