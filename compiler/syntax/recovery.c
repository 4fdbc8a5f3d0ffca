// Keeps the tree sound after a syntax error, so that the rest of the file can be checked.
//
// The smallest statement or declaration that holds a mistake is left out. What stays of it is what
// later code might have relied on: the names that it declares, or may have been meant to.
#include <ctype.h>

#include "syntax/actions.h"

// ---- Mistakes that the grammar accepts ---------------------------------------------------------

// Whether an action has reported one inside `span`. They then count as dealt with.
static bool take_errors(Parser *p, Span span)
{
    size_t count = p->loose_errors.count;
    for (size_t i = count; i-- > 0;) {
        if (p->loose_errors.items[i] >= span.start && p->loose_errors.items[i] <= span.end)
            p->loose_errors.items[i] = vec_pop(&p->loose_errors);
    }
    return p->loose_errors.count < count;
}

// ---- What was left out -------------------------------------------------------------------------

typedef VEC(Token) Tokens;

// From the start of its line, so that a string is never entered in the middle.
static Tokens tokens_in(Parser *p, Span span)
{
    uint32_t start = span.start;
    while (start > p->source->base && *source_text(p->source, start - 1) != '\n')
        start--;
    Lexer lexer = lexer_start(p->source, start);
    Tokens tokens = {0};
    for (Token token = lexer_next(&lexer); token.kind != TOKEN_END && token.span.start < span.end;
         token = lexer_next(&lexer)) {
        if (token.span.start >= span.start)
            vec_push(p->arena, &tokens, token);
    }
    return tokens;
}

static TokenKind kind_of(const Tokens *tokens, size_t place)
{
    return place < tokens->count ? tokens->items[place].kind : TOKEN_END;
}

// By their letters, since a stray quote makes a string of them.
static void add_words(Parser *p, Span span, Map *words, bool of_first_line)
{
    const char *text = source_text(p->source, span.start), *end = text + (span.end - span.start);
    while (text < end && !(of_first_line && *text == '\n')) {
        size_t length = 0;
        while (text + length < end && (isalnum((unsigned char)text[length]) || text[length] == '_'))
            length++;
        if (length > 0)
            *map_slot_string(p->arena, words, arena_copy(p->arena, text, length)) = words;
        text += length > 0 ? length : 1;
    }
}

static bool is_modifier(TokenKind kind)
{
    return kind == TOKEN_GPU || kind == TOKEN_PUBLIC || kind == TOKEN_PRIVATE ||
           kind == TOKEN_INDEPENDENT || kind == TOKEN_TEST;
}

static bool imports_something(const Parser *p, Token token)
{
    return token.kind == TOKEN_USE || token_spells(p->source, token, "import") ||
           token_spells(p->source, token, "include");
}

// A function or a struct is global wherever it stands, since the block around it may be the
// mistake.
static void note_declarations(Parser *p, const Tokens *tokens, bool is_top_level)
{
    for (size_t i = 0; i < tokens->count; i++) {
        Token token = tokens->items[i];
        bool declares = token.kind == TOKEN_FN || token.kind == TOKEN_STRUCT ||
                        (token.kind == TOKEN_CONST && (is_top_level || token.indent == 0));
        if (declares && kind_of(tokens, i + 1) == TOKEN_NAME)
            vec_push(p->arena, &p->file->unparsed_names, name_at(p, tokens->items[i + 1].span));
        p->file->may_lack_any_name |=
            imports_something(p, token) || token.kind == TOKEN_UNCLOSED_COMMENT;
    }
}

// `def f(x)`, `int f(int x)` and `const = 4` may be meant for the whole file.
static bool may_be_global(const Tokens *tokens, size_t first)
{
    TokenKind kind = kind_of(tokens, first);
    TokenKind next = kind_of(tokens, first + 1);
    if (kind == TOKEN_FN || kind == TOKEN_STRUCT)
        return next != TOKEN_NAME;
    bool begins_statement = kind == TOKEN_LET || kind == TOKEN_VAR || kind == TOKEN_IF ||
                            kind == TOKEN_FOR || kind == TOKEN_FORALL || kind == TOKEN_WHILE;
    return !begins_statement;
}

static AstUnparsed *describe(Parser *p, Span span, bool is_top_level)
{
    Tokens tokens = tokens_in(p, span);
    note_declarations(p, &tokens, is_top_level);
    size_t first = 0;
    while (first < tokens.count && is_modifier(tokens.items[first].kind))
        first++;

    AstUnparsed *unparsed = arena_new(p->arena, AstUnparsed);
    unparsed->span = span;
    add_words(p, span, &unparsed->words, false);
    if (is_top_level && may_be_global(&tokens, first))
        add_words(
            p, (Span){first < tokens.count ? tokens.items[first].span.start : span.end, span.end},
            &p->file->doubtful_names, true);
    TokenKind kind = kind_of(&tokens, first);
    // As in `def save(`, which must still hide the function that is built in.
    if (is_top_level && kind == TOKEN_NAME && kind_of(&tokens, first + 1) == TOKEN_NAME &&
        kind_of(&tokens, first + 2) == TOKEN_LPAREN)
        vec_push(p->arena, &p->file->unparsed_names, name_at(p, tokens.items[first + 1].span));
    if ((kind == TOKEN_LET || kind == TOKEN_VAR || kind == TOKEN_SHARED) &&
        token_is_name(kind_of(&tokens, first + 1)))
        unparsed->variable = name_at(p, tokens.items[first + 1].span);
    vec_push(p->arena, &p->file->unparsed, unparsed);
    return unparsed;
}

static AstBlock stand_in(Parser *p, AstUnparsed *unparsed)
{
    return block_of(
        p, new_statement(p, (AstStmt){AST_UNPARSED, unparsed->span, .unparsed = unparsed}));
}

static bool starts_at_margin(const Parser *p, Span span)
{
    return span.start == p->source->base || *source_text(p->source, span.start - 1) == '\n';
}

// A line that is indented wrongly may have ended the function or the struct above it too soon.
static void reopen_declaration(Parser *p, AstUnparsed *unparsed)
{
    unparsed->is_misplaced = true;
    AstFunction *function = p->open_function;
    if (function) {
        function->body = join_blocks(p, function->body, stand_in(p, unparsed));
        function->span.end = unparsed->span.end;
    } else if (p->follows_struct) {
        vec_push(p->arena, &p->file->unparsed_names, vec_pop(&p->file->structs).name);
    }
}

// ---- For the grammar ---------------------------------------------------------------------------

// The end of a block has the place of the token after it.
Span without_next_line(const Parser *p, Span span)
{
    Span next = p->layout.line[0].span;
    bool ends_a_block = next.end == span.end && next.start > span.start;
    return (Span){span.start, ends_a_block ? next.start : span.end};
}

AstBlock abandon_statement(Parser *p, Span from)
{
    const Abandoned *abandoned = &p->abandoned;
    Span span = {from.start, abandoned->end > from.start ? abandoned->end : from.start};
    take_errors(p, span);
    while (p->file->uses.count > 0 && vec_last(&p->file->uses).span.start >= span.start)
        p->file->uses.count--;
    bool is_top_level = p->layout.levels.count == 1;
    AstUnparsed *unparsed = describe(p, span, is_top_level);
    unparsed->lacks_block = abandoned->lacks_block;

    bool may_be_field = p->follows_struct && abandoned->starts_with_name;
    if (is_top_level && (abandoned->is_misaligned || !starts_at_margin(p, span) || may_be_field))
        reopen_declaration(p, unparsed);
    return stand_in(p, unparsed);
}

AstBlock append_statements(Parser *p, AstBlock block, AstBlock more)
{
    bool follows_a_block = block.count > 0 && vec_last(&block)->body.count > 0;
    if (follows_a_block && more.count > 0 && more.items[0]->kind == AST_UNPARSED &&
        more.items[0]->span.start == p->abandoned.bad_dedent) {
        Span span = {vec_last(&block)->span.start, more.items[0]->span.start};
        vec_last(&block) = stand_in(p, describe(p, span, false)).items[0];
    }
    return join_blocks(p, block, more);
}

void abandon_field(Parser *p, Span from)
{
    vec_push(p->arena, &p->loose_errors, from.start);
    describe(p, (Span){from.start, p->abandoned.end}, false);
}

AstBlock sound_statement(Parser *p, Span span, AstBlock block)
{
    span = without_next_line(p, span);
    bool may_be_body = p->abandoned.lacks_block && span.start == p->abandoned.end;
    return take_errors(p, span) || may_be_body
               ? stand_in(p, describe(p, span, starts_at_margin(p, span)))
               : block;
}

bool is_sound_declaration(Parser *p, Span span, AstName name)
{
    if (!take_errors(p, span))
        return true;
    vec_push(p->arena, &p->file->unparsed_names, name);
    return false;
}
