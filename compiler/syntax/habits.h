// Phrases from other languages, and misspelt keywords, with what to write in their place.
#ifndef SYNTAX_HABITS_H
#define SYNTAX_HABITS_H

#include "syntax/state.h"

// Each reports and gives true if it knows why the parser stopped at `line[place]`, which may be
// the end of the line.
bool report_foreign_phrase(Parser *p, const Token *line, size_t length, size_t place);
bool report_misspelt_keyword(Parser *p, const Token *line, size_t length, size_t place);

#endif
