// The formatter. It keeps the author's line breaks and comments, and decides all other white space.
//
// It works on tokens, since the syntax tree has neither comments nor the sugar that was written.
#ifndef FMT_FMT_H
#define FMT_FMT_H

#include "base/text.h"
#include "diag/diag.h"

typedef enum {
    FMT_OK,
    FMT_REFUSED,         // the text has a syntax error, or is too long
    FMT_CHANGED_MEANING, // a bug of ours: the result would not have had the same tokens
} FmtStatus;

// Sets `*formatted` only on success. The result has the text's byte order mark, if there is one,
// and the line ending of its first line. All memory comes from the arena, and grows with the text.
FmtStatus fmt_text(Arena *arena, const char *text, size_t length, Text *formatted);

// The same for one of the sources of `diags`, which gets the parser's errors and warnings.
FmtStatus fmt_source(Diagnostics *diags, const SourceFile *source, Text *formatted);

#endif
