#include "syntax/token.h"

#include <string.h>

bool token_spells(const SourceFile *source, Token token, const char *text)
{
    size_t length = token.span.end - token.span.start;
    return length == strlen(text) &&
           memcmp(source_text(source, token.span.start), text, length) == 0;
}
