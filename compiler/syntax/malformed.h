// Reports the tokens that are wrong wherever they stand.
#ifndef SYNTAX_MALFORMED_H
#define SYNTAX_MALFORMED_H

#include "syntax/state.h"

// False, with nothing reported, unless the file is in an encoding that cannot be read at all.
bool report_wrong_encoding(Parser *p);

// False, with nothing reported, if the token is not one of them.
bool report_malformed_token(Parser *p, Token token);

#endif
