// The lexical rules, behind syntax/lexer.h.
//
// An f-string is first matched whole, which finds its closing quote. It is then read again in
// pieces, with the holes as ordinary tokens, so that every span inside it is exact.
#include "syntax/lexer.h"

#include "syntax/literal.h"

enum {
    TAB_COLUMNS = 4
};

/*!re2c
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYCURSOR = "lexer->cursor";
    re2c:define:YYMARKER = "marker";
    re2c:define:YYLIMIT = "limit";
    re2c:yyfill:enable = 0;
    re2c:eof = 0;

    letter   = [A-Za-z_];
    word     = (letter | [0-9])*;
    decimal  = [0-9] ("_"* [0-9])*;
    exponent = [eE] [+-]? decimal;
    float    = decimal? "." decimal exponent? | decimal exponent;
    escape   = "\\" [^];
    string   = ["] ([^"\\] | escape)* ["] | ['] ([^'\\] | escape)* ['];
    newline  = "\r"? "\n";

    // A width, a notation or both. A leading zero asks for padding with zeros.
    width     = "0"? [1-9] [0-9]{0,2};
    notation  = "." [0-9]{1,3} "e"? | "e";
    spec      = ":" (width notation? | notation);
*/

static const unsigned char *file_start(const Lexer *lexer)
{
    return (const unsigned char *)lexer->source->text;
}

static const unsigned char *file_end(const Lexer *lexer)
{
    return file_start(lexer) + lexer->source->length;
}

static OpenFormat *innermost_format(Lexer *lexer)
{
    return lexer->format_count > 0 ? &lexer->formats[lexer->format_count - 1] : NULL;
}

static Span token_span(const Lexer *lexer)
{
    uint32_t base = lexer->source->base;
    return (Span){base + (uint32_t)(lexer->token - file_start(lexer)),
                  base + (uint32_t)(lexer->cursor - file_start(lexer))};
}

// A comment in a hole ends with the f-string at the latest.
static const unsigned char *comment_limit(Lexer *lexer)
{
    const OpenFormat *format = innermost_format(lexer);
    return format ? format->quote : file_end(lexer);
}

static void skip_to_line_end(Lexer *lexer)
{
    const unsigned char *limit = comment_limit(lexer);
    while (lexer->cursor < limit && *lexer->cursor != '\n' && *lexer->cursor != '\r')
        lexer->cursor++;
}

// False if the comment is never closed.
static bool skip_block_comment(Lexer *lexer)
{
    const unsigned char *limit = comment_limit(lexer);
    size_t depth = 1;
    while (depth > 0 && lexer->cursor < limit) {
        bool opens = lexer->cursor[0] == '/' && lexer->cursor[1] == '*';
        bool closes = lexer->cursor[0] == '*' && lexer->cursor[1] == '/';
        depth = depth + opens - closes;
        lexer->cursor += opens || closes ? 2 : 1;
    }
    return depth == 0;
}

static void begin_line(Lexer *lexer)
{
    if (lexer->format_count > 0)
        return;
    lexer->indent = 0;
    for (; *lexer->cursor == ' ' || *lexer->cursor == '\t'; lexer->cursor++)
        lexer->indent += *lexer->cursor == '\t' ? TAB_COLUMNS : 1;
}

static TokenKind open_format(Lexer *lexer)
{
    if (lexer->format_count == MAX_OPEN_FORMATS)
        return TOKEN_UNCLOSED_HOLE;
    lexer->formats[lexer->format_count++] = (OpenFormat){.quote = lexer->cursor - 1};
    lexer->cursor = lexer->token + 2;
    return TOKEN_FORMAT_OPEN;
}

static TokenKind close_hole(Lexer *lexer)
{
    innermost_format(lexer)->in_hole = false;
    return TOKEN_HOLE_CLOSE;
}

static TokenKind integer_kind(const Lexer *lexer, bool is_decimal)
{
    uint64_t magnitude;
    if (!literal_magnitude(lexer->source, token_span(lexer), &magnitude))
        return TOKEN_LONG_INTEGER;
    if (!is_decimal || magnitude <= INT64_MAX)
        return TOKEN_INTEGER;
    return magnitude - 1 == INT64_MAX ? TOKEN_LOWEST_MAGNITUDE : TOKEN_LARGE_INTEGER;
}

static TokenKind scan_code(Lexer *lexer)
{
    const unsigned char *limit = file_end(lexer);
    const unsigned char *marker;
    const bool in_hole = lexer->format_count > 0;
    for (;;) {
        lexer->token = lexer->cursor;
        /*!re2c
        $           { lexer->indent = 0; return TOKEN_END; }
        [ \t]+      { continue; }
        newline     { begin_line(lexer); continue; }
        "//" | "#!" { skip_to_line_end(lexer); continue; }
        "/*"        { if (skip_block_comment(lexer)) continue; return TOKEN_UNCLOSED_COMMENT; }

        "and"        { return TOKEN_AND; }
        "as"         { return TOKEN_AS; }
        "break"      { return TOKEN_BREAK; }
        "const"      { return TOKEN_CONST; }
        "continue"   { return TOKEN_CONTINUE; }
        "do"         { return TOKEN_DO; }
        "else"       { return TOKEN_ELSE; }
        "false"      { return TOKEN_FALSE; }
        "fn"         { return TOKEN_FN; }
        "for"        { return TOKEN_FOR; }
        "forall"     { return TOKEN_FORALL; }
        "forever"    { return TOKEN_FOREVER; }
        "frame"      { return TOKEN_FRAME; }
        "gpu"        { return TOKEN_GPU; }
        "host"       { return TOKEN_HOST; }
        "if"         { return TOKEN_IF; }
        "implements" { return TOKEN_IMPLEMENTS; }
        "in"         { return TOKEN_IN; }
        "let"        { return TOKEN_LET; }
        "not"        { return TOKEN_NOT; }
        "or"         { return TOKEN_OR; }
        "out"        { return TOKEN_OUT; }
        "private"    { return TOKEN_PRIVATE; }
        "public"     { return TOKEN_PUBLIC; }
        "return"     { return TOKEN_RETURN; }
        "shared"     { return TOKEN_SHARED; }
        "struct"     { return TOKEN_STRUCT; }
        "true"       { return TOKEN_TRUE; }
        "unless"     { return TOKEN_UNLESS; }
        "until"      { return TOKEN_UNTIL; }
        "use"        { return TOKEN_USE; }
        "var"        { return TOKEN_VAR; }
        "while"      { return TOKEN_WHILE; }

        "None" | "abstract" | "async" | "await" | "class" | "default" | "enum" | "extends" | "from"
        | "includes" | "intrinsic" | "is" | "local" | "match" | "must_use" | "parallel"
        | "protected" | "runtime" | "spawn" | "super" | "system" | "trait" | "type"
                     { return TOKEN_RESERVED; }

        "@independent"  { return TOKEN_INDEPENDENT; }
        "@test"         { return TOKEN_TEST; }
        "@" letter word { return TOKEN_BAD_ATTRIBUTE; }

        decimal { return integer_kind(lexer, true); }
        '0b' [01] ("_"* [01])* | '0o' [0-7] ("_"* [0-7])* | '0x' [0-9a-fA-F] ("_"* [0-9a-fA-F])*
                { return integer_kind(lexer, false); }
        float | decimal "." { return TOKEN_FLOAT; }
        // The dot begins a range or a member.
        decimal "." ("." | letter) { lexer->cursor -= 2; return integer_kind(lexer, true); }

        '0b' word { return TOKEN_BAD_BINARY; }
        '0o' word { return TOKEN_BAD_OCTAL; }
        '0x' word { return TOKEN_BAD_HEX; }
        (decimal | float) letter word | float ("." decimal)+ | "_"+ [0-9] [0-9_]*
                  { return TOKEN_BAD_DECIMAL; }

        letter word { return TOKEN_NAME; }

        string     { return TOKEN_STRING; }
        "f" string { return open_format(lexer); }
        "f"? ["']  { lexer->cursor = limit; return TOKEN_UNCLOSED_STRING; }
        spec "}"   { lexer->cursor = in_hole ? lexer->cursor - 1 : lexer->token + 1;
                     return in_hole ? TOKEN_HOLE_SPEC : TOKEN_COLON; }
        "}"        { return in_hole ? close_hole(lexer) : TOKEN_RBRACE; }

        "{"   { return TOKEN_LBRACE; }
        "("   { return TOKEN_LPAREN; }
        ")"   { return TOKEN_RPAREN; }
        "["   { return TOKEN_LBRACKET; }
        "]"   { return TOKEN_RBRACKET; }
        ","   { return TOKEN_COMMA; }
        ":"   { return TOKEN_COLON; }
        ";"   { return TOKEN_SEMICOLON; }
        "."   { return TOKEN_DOT; }
        ".."  { return TOKEN_RANGE; }
        "..=" { return TOKEN_RANGE_INCLUSIVE; }
        "+"   { return TOKEN_PLUS; }
        "-"   { return TOKEN_MINUS; }
        "*"   { return TOKEN_STAR; }
        "/"   { return TOKEN_SLASH; }
        "%"   { return TOKEN_PERCENT; }
        "&"   { return TOKEN_AMPERSAND; }
        "|"   { return TOKEN_BAR; }
        "^"   { return TOKEN_CARET; }
        "~"   { return TOKEN_TILDE; }
        "<<"  { return TOKEN_SHL; }
        "=="  { return TOKEN_EQ; }
        "!="  { return TOKEN_NE; }
        "<"   { return TOKEN_LT; }
        "<="  { return TOKEN_LE; }
        ">"   { return TOKEN_GT; }
        "="   { return TOKEN_ASSIGN; }
        "+="  { return TOKEN_ADD_ASSIGN; }
        "-="  { return TOKEN_SUB_ASSIGN; }
        "*="  { return TOKEN_MUL_ASSIGN; }
        "/="  { return TOKEN_DIV_ASSIGN; }
        "%="  { return TOKEN_REM_ASSIGN; }
        "&="  { return TOKEN_AND_ASSIGN; }
        "|="  { return TOKEN_OR_ASSIGN; }
        "^="  { return TOKEN_XOR_ASSIGN; }
        "<<=" { return TOKEN_SHL_ASSIGN; }

        // Other languages' operators, kept whole so that syntax/malformed.c can translate them.
        "&&" | "||" | "!" | "**" | "->" | "=>" | ":=" | "::" | "===" | "!==" | "?" | "\\"
            { return TOKEN_FOREIGN; }
        "#" { skip_to_line_end(lexer); return TOKEN_STRAY; }
        *   { return TOKEN_STRAY; }
        */
    }
}

// A token that runs over the closing quote, or holds a backslash, ends the f-string.
static TokenKind scan_hole(Lexer *lexer)
{
    const size_t enclosing = lexer->format_count - 1;
    const unsigned char *quote = lexer->formats[enclosing].quote;
    const int32_t indent = lexer->indent;
    TokenKind kind = scan_code(lexer);
    lexer->indent = indent;

    const unsigned char *end = kind == TOKEN_FORMAT_OPEN ? innermost_format(lexer)->quote + 1
                                                         : lexer->cursor;
    const unsigned char *at = lexer->token;
    while (at < end && at < quote && *at != '\\')
        at++;
    if (at == end && end <= quote)
        return kind;

    lexer->token = at < quote ? at : quote;
    lexer->cursor = quote + 1;
    lexer->format_count = enclosing;
    return at < quote ? TOKEN_BACKSLASH_IN_HOLE : TOKEN_UNCLOSED_HOLE;
}

static TokenKind scan_format_text(Lexer *lexer, OpenFormat *format)
{
    lexer->token = lexer->cursor;
    while (lexer->cursor < format->quote && *lexer->cursor != '{')
        lexer->cursor += *lexer->cursor == '\\' ? 2 : 1;
    if (lexer->cursor > lexer->token)
        return TOKEN_FORMAT_TEXT;

    if (lexer->cursor++ == format->quote) {
        lexer->format_count--;
        return TOKEN_FORMAT_CLOSE;
    }
    format->in_hole = true;
    return TOKEN_HOLE_OPEN;
}

Lexer lexer_start(const SourceFile *source, uint32_t offset)
{
    Lexer lexer = {.source = source, .cursor = (const unsigned char *)source_text(source, offset)};
    begin_line(&lexer);
    return lexer;
}

Token lexer_next(Lexer *lexer)
{
    OpenFormat *format = innermost_format(lexer);
    TokenKind kind = !format           ? scan_code(lexer)
                     : format->in_hole ? scan_hole(lexer)
                                       : scan_format_text(lexer, format);
    Token token = {kind, lexer->indent, token_span(lexer)};
    lexer->indent = WITHIN_LINE;
    return token;
}

uint32_t lexer_comment_end(const SourceFile *source, uint32_t offset)
{
    const char *text = source_text(source, offset);
    if (*text != '/' && *text != '#')
        return offset;
    Lexer lexer = {.source = source, .cursor = (const unsigned char *)text + 2};
    if (text[1] == '*')
        skip_block_comment(&lexer);
    else
        skip_to_line_end(&lexer);
    return source->base + (uint32_t)(lexer.cursor - file_start(&lexer));
}
