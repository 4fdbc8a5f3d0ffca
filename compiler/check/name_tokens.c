// Indexes a statement that does not parse, as the line being typed seldom does. It has only tokens
// to go by, so it follows chains such as `a[i].b(c: d).` and what looks like a declaration.
#include "check/indexer.h"
#include "check/lookup.h"
#include "syntax/lexer.h"

typedef struct {
    Indexer *x;
    const SourceFile *source;
    Token previous, token, next;
    Meaning chain;        // of the tokens up to `previous`
    VEC(Meaning) openers; // the chain before each open bracket
    bool lists_counters;  // between `for` or `forall` and `in`
    bool lists_parameters;
    Entity *declared; // by `previous`, if anything
} TokenWalk;

static bool starts_item(const TokenWalk *w)
{
    return w->previous.kind == TOKEN_LPAREN || w->previous.kind == TOKEN_COMMA;
}

// Null if the name declares nothing.
static Entity *declare(TokenWalk *w, AstName name)
{
    TokenKind before = w->previous.kind;
    bool is_variable = before == TOKEN_LET || before == TOKEN_VAR ||
                       (before == TOKEN_SHARED && w->previous.indent != WITHIN_LINE);
    bool is_parameter = w->lists_parameters && starts_item(w) && token_is_word(w->next.kind);
    bool is_size = w->lists_parameters && before == TOKEN_COMMA &&
                   (w->next.kind == TOKEN_COMMA || w->next.kind == TOKEN_GT) &&
                   !index_find_local(w->x, name.text) &&
                   !module_lookup(w->x->c, w->x->c->body->module, name);
    if (!is_variable && !is_parameter && !is_size && !w->lists_counters)
        return NULL;
    EntityKind kind = is_variable    ? ENTITY_VARIABLE
                      : is_parameter ? ENTITY_PARAMETER
                      : is_size      ? ENTITY_SIZE
                                     : ENTITY_COUNTER;
    Entity *local = entity_create(w->x, kind, name, name.text);
    index_declare(w->x, local, name.span.end + is_variable);
    return local;
}

static Meaning read_name(TokenWalk *w, Entity *typed)
{
    Span span = w->token.span;
    AstName name = {
        arena_copy(w->x->arena, source_text(w->source, span.start), span.end - span.start), span};
    if (w->previous.kind == TOKEN_DOT)
        return index_member(w->x, w->chain, name);
    if (w->openers.count > 0 && starts_item(w) && w->next.kind == TOKEN_COLON) {
        index_label(w->x, vec_last(&w->openers), name);
        return (Meaning){0};
    }
    bool is_keyword = w->token.kind != TOKEN_NAME && token_is_word(w->next.kind) &&
                      !index_find_local(w->x, name.text);
    if (is_keyword || (w->declared = declare(w, name)))
        return (Meaning){0};
    NameRole role = w->next.kind == TOKEN_LPAREN ? AS_CALLEE
                    : w->next.kind == TOKEN_DOT  ? AS_RECEIVER
                                                 : AS_VALUE;
    Meaning meaning = index_name(w->x, name, role);
    if (typed && meaning.entity && meaning.entity->kind == ENTITY_TYPE)
        typed->type = meaning.type;
    return meaning;
}

static Meaning read_token(TokenWalk *w)
{
    TokenKind kind = w->token.kind;
    Entity *typed = w->declared;
    w->declared = NULL;
    if (token_is_name(kind))
        return read_name(w, typed);
    w->lists_counters =
        kind == TOKEN_FOR || kind == TOKEN_FORALL || (w->lists_counters && kind == TOKEN_COMMA);
    w->lists_parameters = kind == TOKEN_FN || (w->lists_parameters && kind != TOKEN_RPAREN);
    if (kind == TOKEN_DOT) {
        uint32_t end = w->token.span.end;
        if (!token_is_name(w->next.kind) || w->next.indent != WITHIN_LINE)
            index_member(w->x, w->chain, (AstName){"", {end, end}});
        return w->chain;
    }
    if (token_opens_bracket(kind))
        vec_push(w->x->arena, &w->openers, w->chain);
    if (!token_closes_bracket(kind) || w->openers.count == 0)
        return (Meaning){0};
    Meaning opener = vec_pop(&w->openers);
    if (kind == TOKEN_RBRACKET)
        return (Meaning){.type = index_element_type(w->x, opener.type)};
    return (Meaning){.type = opener.entity ? opener.type : w->chain.type};
}

void index_unparsed(Indexer *x, const AstUnparsed *unparsed)
{
    TokenWalk w = {x, x->c->body->module->file->source, .previous.kind = TOKEN_NEWLINE};
    Position start = sources_position(x->c->diags->sources, unparsed->span.start);
    Lexer lexer =
        lexer_start(w.source, w.source->base + w.source->line_starts.items[start.line - 1]);
    size_t outer = index_open_scope(x);
    w.next = lexer_next(&lexer);
    while (w.next.kind != TOKEN_END && w.next.span.start < unparsed->span.end) {
        w.token = w.next;
        w.next = lexer_next(&lexer);
        if (w.token.span.start < unparsed->span.start)
            continue;
        if (w.token.indent != WITHIN_LINE && w.previous.kind == TOKEN_DOT)
            w.previous.kind = TOKEN_NEWLINE;
        w.chain = read_token(&w);
        w.previous = w.token;
        x->reached = w.token.span.end;
    }
    // A variable that the statement itself declares outlasts it.
    x->scope_start += unparsed->variable.text && x->visible.count > x->scope_start;
    index_close_scope(x, outer);
}
