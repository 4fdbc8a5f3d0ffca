// Where a request points, and what the tokens before that place show.
#include "lsp/server.h"
#include "syntax/lexer.h"

bool cursor_in_document(Server *server, const json_t *params, EditorCursor *cursor)
{
    Document *document = document_named(server, params);
    if (!document)
        return false;
    document_refresh(server, document);
    const Sources *sources = &analysis_compilation(&document->analysis)->sources;
    uint32_t start = analysis_main_file(&document->analysis)->base;
    *cursor = (EditorCursor){
        server, document, sources, &document->analysis.names, view_at(server, sources, start),
        start};
    return true;
}

bool cursor_at_position(Server *server, const json_t *params, EditorCursor *cursor)
{
    return cursor_in_document(server, params, cursor) &&
           view_offset(server, cursor->view, json_object_get(params, "position"), &cursor->offset);
}

const Occurrence *cursor_name(const EditorCursor *cursor)
{
    const Occurrence *name = names_at(cursor->names, cursor->offset);
    return name && name->entity ? name : NULL;
}

// ---- Surroundings ------------------------------------------------------------------------------

typedef struct {
    TokenKind kind;
    int32_t indent; // of its line
    OpenCall call;  // for `<`, the name before it
} OpenBracket;

typedef struct {
    Arena *arena;
    Surroundings found;
    VEC(OpenBracket) open;
    uint32_t callee; // what a `(` after the latest token would call
} BracketScan;

static bool is_innermost(const BracketScan *scan, TokenKind kind)
{
    return scan->open.count > 0 && vec_last(&scan->open).kind == kind;
}

static void pass_token(BracketScan *scan, Token token)
{
    Token previous = scan->found.previous;
    uint32_t callee = scan->callee;
    scan->callee = token_is_name(token.kind) ? token.span.start : 0;
    // A bracket that was never closed holds no line that is indented as little as its own.
    if (token.indent != WITHIN_LINE) {
        scan->found.line_start = token;
        while (scan->open.count > 0 && !token_closes_bracket(token.kind) &&
               token.indent <= vec_last(&scan->open).indent)
            scan->open.count--;
    }
    bool opens_types = token.kind == TOKEN_LT && callee != 0 && tokens_touch(previous, token);
    if (token_opens_bracket(token.kind) || opens_types) {
        vec_push(scan->arena, &scan->open,
                 (OpenBracket){token.kind, scan->found.line_start.indent, {.callee = callee}});
    } else if (token.kind == TOKEN_GT && is_innermost(scan, TOKEN_LT)) {
        scan->callee = vec_pop(&scan->open).call.callee;
    } else if (token_closes_bracket(token.kind)) {
        while (is_innermost(scan, TOKEN_LT))
            scan->open.count--;
        scan->open.count -= scan->open.count > 0;
    } else if (token.kind == TOKEN_COMMA && scan->open.count > 0) {
        vec_last(&scan->open).call.position++;
        vec_last(&scan->open).call.label = (Span){0};
    } else if (token.kind == TOKEN_COLON && callee != 0 && is_innermost(scan, TOKEN_LPAREN)) {
        vec_last(&scan->open).call.label = previous.span;
    }
    scan->found.previous = token;
}

// Between two tokens there are only spaces and comments.
static bool ends_in_comment(const char *at, const char *end)
{
    size_t depth = 0;
    bool is_in_line = false;
    for (; at < end; at++) {
        bool has_pair = at + 1 < end && !is_in_line;
        if (has_pair && at[0] == '/' && at[1] == '*')
            depth++, at++;
        else if (has_pair && depth > 0 && at[0] == '*' && at[1] == '/')
            depth--, at++;
        else
            is_in_line = *at != '\n' && (is_in_line || (depth == 0 && (*at == '/' || *at == '#')));
    }
    return is_in_line || depth > 0;
}

static bool holds_text(Token token, uint32_t offset)
{
    bool is_open = token.kind == TOKEN_FORMAT_TEXT || token.kind == TOKEN_FORMAT_OPEN ||
                   token.kind == TOKEN_HOLE_CLOSE || token.kind == TOKEN_UNCLOSED_STRING ||
                   token.kind == TOKEN_UNCLOSED_COMMENT;
    return is_open ? offset <= token.span.end
                   : token.kind == TOKEN_STRING && offset < token.span.end;
}

Surroundings cursor_surroundings(const EditorCursor *cursor)
{
    const SourceFile *source = cursor->view->source;
    uint32_t offset = cursor->offset;
    BracketScan scan = {.arena = &cursor->server->scratch};
    Surroundings *found = &scan.found;
    found->word = (Token){TOKEN_NAME, WITHIN_LINE, {offset, offset}};
    found->previous = (Token){TOKEN_NEWLINE, WITHIN_LINE, {source->base, source->base}};
    Lexer lexer = lexer_start(source, source->base);
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END && token.span.start < offset;
         token = lexer_next(&lexer)) {
        if (token_is_word(token.kind) && token.span.end >= offset)
            found->word = token;
        else
            pass_token(&scan, token);
    }

    const char *gap = source_text(source, found->previous.span.end);
    const char *gap_end = source_text(source, found->word.span.start);
    found->is_in_text = holds_text(found->previous, offset) || ends_in_comment(gap, gap_end);
    found->starts_line = found->previous.kind == TOKEN_NEWLINE ||
                         (gap < gap_end && memchr(gap, '\n', (size_t)(gap_end - gap)));
    for (size_t i = scan.open.count; i-- > 0 && found->call.callee == 0;) {
        if (scan.open.items[i].kind == TOKEN_LPAREN)
            found->call = scan.open.items[i].call;
    }
    return *found;
}
