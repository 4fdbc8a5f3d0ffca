// The names that could stand at the cursor. The editor narrows them down by what has been typed.
#include "lsp/server.h"

// The protocol's CompletionItemKind.
enum {
    ITEM_METHOD = 2,
    ITEM_FUNCTION = 3,
    ITEM_FIELD = 5,
    ITEM_VARIABLE = 6,
    ITEM_MODULE = 9,
    ITEM_KEYWORD = 14,
    ITEM_CONSTANT = 21,
    ITEM_STRUCT = 22,
    ITEM_TYPE_PARAMETER = 25,
};

static const int ITEM_KINDS[] = {
    [ENTITY_VARIABLE] = ITEM_VARIABLE,
    [ENTITY_COUNTER] = ITEM_VARIABLE,
    [ENTITY_PARAMETER] = ITEM_VARIABLE,
    [ENTITY_SIZE] = ITEM_CONSTANT,
    [ENTITY_TYPE_PARAMETER] = ITEM_TYPE_PARAMETER,
    [ENTITY_CONSTANT] = ITEM_CONSTANT,
    [ENTITY_FUNCTION] = ITEM_FUNCTION,
    [ENTITY_METHOD] = ITEM_METHOD,
    [ENTITY_TYPE] = ITEM_STRUCT,
    [ENTITY_FIELD] = ITEM_FIELD,
    [ENTITY_MODULE] = ITEM_MODULE,
};

static const char KEYWORDS[] =
    "and as break const continue do else false fn for forall forever gpu host if implements in let "
    "not or out private public return shared struct true unless until use var while";

typedef struct {
    const EditorCursor *cursor;
    Arena *arena;
    Surroundings around;
    Map offered;
    json_t *items;
} Offer;

// They sort in the order given, and the first of a name hides the others.
static void offer(Offer *o, const char *label, int kind, const Entity *entity)
{
    void **slot = map_slot_string(o->arena, &o->offered, label);
    if (*slot)
        return;
    *slot = o;
    json_t *item =
        json_pack("{s:o, s:i, s:s}", "label", json_any_string(label), "kind", kind, "sortText",
                  arena_printf(o->arena, "%05zu", json_array_size(o->items)));
    const char *comment = entity ? entity_comment(o->arena, o->cursor->sources, entity) : "";
    if (entity)
        item = json_with(item, "detail", json_any_string(entity->heading));
    if (*comment)
        item = json_with(item, "documentation", json_any_string(comment));
    o->items = json_appended(o->items, item);
}

static void offer_entities(Offer *o, const Entities *entities)
{
    for (size_t i = 0; entities && i < entities->count; i++)
        offer(o, entities->items[i]->name, ITEM_KINDS[entities->items[i]->kind],
              entities->items[i]);
}

static void offer_words(Offer *o, const char *words, int kind)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        offer(o, arena_copy(o->arena, words, length), kind, NULL);
    }
}

// ---- Locals ------------------------------------------------------------------------------------

static size_t indent_at(const EditorCursor *cursor, uint32_t offset)
{
    Position at = sources_position(cursor->sources, offset);
    size_t columns = 0;
    for (const char *c = at.file->text + at.file->line_starts.items[at.line - 1];
         c < source_text(at.file, offset) && (*c == ' ' || *c == '\t'); c++)
        columns += *c == '\t' ? 4 : 1;
    return columns;
}

// On a line with nothing before the cursor, only the indentation tells which blocks go on.
static bool is_in_scope(const Offer *o, const Entity *local)
{
    const Surroundings *around = &o->around;
    bool is_blank = around->word.span.start == around->word.span.end;
    uint32_t at = is_blank ? around->previous.span.end : around->word.span.start;
    if (at + around->starts_line < local->scope.start || at > local->scope.end)
        return false;
    if (!is_blank || !around->starts_line)
        return true;
    bool heads_block = local->kind != ENTITY_VARIABLE && local->kind != ENTITY_CONSTANT;
    uint32_t line = heads_block && local->kind != ENTITY_COUNTER && local->function
                        ? local->function->span.start
                        : local->span.start;
    return indent_at(o->cursor, o->cursor->offset) >= indent_at(o->cursor, line) + heads_block;
}

static bool is_in_function(const Offer *o)
{
    const EditorCursor *cursor = o->cursor;
    const AstFile *file = analysis_compilation(&cursor->document->analysis)->file;
    if (o->around.starts_line && indent_at(cursor, cursor->offset) == 0)
        return false;
    for (size_t i = 0; file && i < file->functions.count; i++) {
        Span span = file->functions.items[i]->span;
        if (o->around.previous.span.start >= span.start && o->around.previous.span.start < span.end)
            return true;
    }
    return false;
}

static void offer_locals(Offer *o)
{
    const Entities *locals = &o->cursor->names->locals;
    bool in_function = is_in_function(o);
    for (size_t i = locals->count; i-- > 0;) {
        const Entity *local = locals->items[i];
        if ((local->function || !in_function) && is_in_scope(o, local))
            offer(o, local->name, ITEM_KINDS[local->kind], local);
    }
}

static void offer_labels(Offer *o)
{
    const Occurrence *callee = names_at(o->cursor->names, o->around.call.callee);
    TokenKind before = o->around.previous.kind;
    if (!callee || !callee->entity || (before != TOKEN_LPAREN && before != TOKEN_COMMA))
        return;
    const Entities *parameters = &callee->entity->members;
    for (size_t i = 0; i < parameters->count; i++) {
        const Entity *parameter = parameters->items[i];
        // Most of what is built in takes no named arguments.
        bool may_be_named = parameter->span.start != 0 ||
                            text_has_word("axis grid block absolute relative", parameter->name);
        if (may_be_named)
            offer(o, arena_printf(o->arena, "%s:", parameter->name), ITEM_FIELD, parameter);
    }
}

// ---- After `use` -------------------------------------------------------------------------------

static void offer_folder(Offer *o, const char *folder, const char *below)
{
    PathList files = {0};
    workspace_list_folder(o->cursor->server, arena_printf(o->arena, "%s/%s", folder, below), &files,
                          &files);
    for (size_t i = 0; i < files.count; i++) {
        const char *name = path_base_name(files.items[i]);
        if (strcmp(files.items[i], o->cursor->view->path) != 0)
            offer(o, arena_copy(o->arena, name, strcspn(name, ".")), ITEM_MODULE, NULL);
    }
}

static void offer_modules(Offer *o)
{
    const EditorCursor *cursor = o->cursor;
    const char *start = source_text(cursor->view->source, o->around.line_start.span.end);
    const char *end = source_text(cursor->view->source, o->around.word.span.start);
    start += strspn(start, " \t");
    char *below = arena_copy(o->arena, start, end > start ? (size_t)(end - start) : 0);
    for (char *dot = below; (dot = strchr(dot, '.'));)
        *dot = '/';
    if (strcmp(below, "system/") == 0) {
        offer_words(o, "fft linalg math random", ITEM_MODULE);
        return;
    }
    if (!*below)
        offer(o, "system", ITEM_MODULE, NULL);
    const char *path = cursor->view->path;
    offer_folder(o, path_folder_part(o->arena, path), below);
    for (size_t i = 0; i < cursor->server->module_folders.count; i++)
        offer_folder(o, cursor->server->module_folders.items[i], below);
}

// ---- The request -------------------------------------------------------------------------------

static bool awaits_new_name(TokenKind before)
{
    return before == TOKEN_LET || before == TOKEN_VAR || before == TOKEN_CONST ||
           before == TOKEN_FN || before == TOKEN_STRUCT || before == TOKEN_FOR ||
           before == TOKEN_FORALL;
}

static void offer_members(Offer *o)
{
    const NameIndex *names = o->cursor->names;
    uint32_t dot = o->around.previous.span.end;
    if (names->occurrences.count > 0 && vec_last(&names->occurrences).span.end >= dot)
        offer_entities(o, names_from(names, dot)->choices);
}

json_t *lsp_completion(Server *server, json_t *params)
{
    EditorCursor cursor;
    if (!cursor_at_position(server, params, &cursor))
        return NULL;
    Offer o = {&cursor, &server->scratch, cursor_surroundings(&cursor), .items = json_array()};
    TokenKind before = o.around.starts_line ? TOKEN_NEWLINE : o.around.previous.kind;
    // Typing the dot of `1.`, or those of `0..`, is no reason to offer anything.
    bool is_triggered = json_object_get(json_object_get(params, "context"), "triggerCharacter");
    if (o.around.is_in_text || awaits_new_name(before) || (is_triggered && before != TOKEN_DOT))
        return o.items;
    if (before != TOKEN_NEWLINE && o.around.line_start.kind == TOKEN_USE) {
        offer_modules(&o);
    } else if (before == TOKEN_DOT) {
        offer_members(&o);
    } else {
        offer_locals(&o);
        offer_labels(&o);
        offer_entities(&o, &cursor.names->globals);
        offer_words(&o, KEYWORDS, ITEM_KEYWORD);
    }
    return o.items;
}
