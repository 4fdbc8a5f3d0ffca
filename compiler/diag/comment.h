// The comment that describes a declaration.
#ifndef DIAG_COMMENT_H
#define DIAG_COMMENT_H

#include "diag/source.h"

// The one that ends just above the position's line, or above its attributes. It is whole lines
// without the comment's marks, or empty.
const char *comment_above(Arena *arena, Position position);

#endif
