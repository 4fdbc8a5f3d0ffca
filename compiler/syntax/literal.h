// The values of literals. Each span holds text that the lexer has matched.
#ifndef SYNTAX_LITERAL_H
#define SYNTAX_LITERAL_H

#include <stdbool.h>

#include "base/text.h"
#include "diag/source.h"

// False if it needs more than 64 bits.
bool literal_magnitude(const SourceFile *source, Span span, uint64_t *magnitude);

// The number with the magnitude's bits, so negative from 2^63 on.
int64_t literal_integer(const SourceFile *source, Span span);

double literal_float(Arena *arena, const SourceFile *source, Span span);

// `span` is the text between the quotes. Escapes are resolved, and a CRLF becomes one newline.
Text literal_string(Arena *arena, const SourceFile *source, Span span);

#endif
