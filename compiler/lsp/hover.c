// What is said of the code under the cursor: hover, and the signature of the call around it.
#include <inttypes.h>

#include "diag/comment.h"
#include "lsp/server.h"
#include "syntax/lexer.h"

// ---- Comments ----------------------------------------------------------------------------------

static const char *comment_beside(Arena *arena, Position at)
{
    const SourceFile *source = at.file;
    uint32_t end = source->base + source->line_starts.items[at.line - 1];
    Lexer lexer = lexer_start(source, end);
    Token token = lexer_next(&lexer);
    do {
        end = token.span.end;
        token = lexer_next(&lexer);
    } while (token.indent == WITHIN_LINE);
    const char *rest = source_text(source, end);
    rest += strspn(rest, " \t");
    if (strncmp(rest, "//", 2) != 0)
        return "";
    rest += strspn(rest, "/ ");
    return arena_printf(arena, "%.*s\n", (int)strcspn(rest, "\r\n"), rest);
}

// The comment above a line is not about a parameter or a counter in the middle of it.
static bool may_have_comment(const Entity *entity, Position at)
{
    const char *line = at.file->text + at.file->line_starts.items[at.line - 1];
    switch (entity->kind) {
    case ENTITY_VARIABLE:
    case ENTITY_CONSTANT:
    case ENTITY_FUNCTION:
    case ENTITY_METHOD:
    case ENTITY_TYPE:
        return true;
    case ENTITY_PARAMETER:
    case ENTITY_FIELD:
        return line + strspn(line, " \t") == source_text(at.file, entity->span.start);
    case ENTITY_COUNTER:
    case ENTITY_SIZE:
    case ENTITY_TYPE_PARAMETER:
    case ENTITY_MODULE:
        break;
    }
    return false;
}

// Whole lines, or empty.
const char *entity_comment(Arena *arena, const Sources *sources, const Entity *entity)
{
    if (entity->help)
        return arena_printf(arena, "%s\n", entity->help);
    Position at = sources_position(sources, entity->span.start);
    if (!at.file || !may_have_comment(entity, at))
        return "";
    const char *above = comment_above(arena, at);
    return *above ? above : comment_beside(arena, at);
}

// ---- Hover -------------------------------------------------------------------------------------

// It is all one block of code, so that nothing in a user's text is taken for markup.
static json_t *hover_of(const EditorCursor *cursor, Span span, const char *language,
                        const char *text)
{
    Arena *arena = &cursor->server->scratch;
    bool markdown = cursor->server->client.markdown;
    const char *fence = "```";
    while (strstr(text, fence))
        fence = arena_printf(arena, "%s`", fence);
    if (markdown)
        text = arena_printf(arena, "%s%s\n%s%s", fence, language, text, fence);
    return json_pack("{s:{s:s, s:o}, s:o}", "contents", "kind", markdown ? "markdown" : "plaintext",
                     "value", json_any_string(text), "range", view_range(cursor->view, span));
}

static void add_lines(Arena *arena, Text *text, const char *lines, const char *lead,
                      const char *dropped)
{
    for (size_t length; *lines; lines += length + (lines[length] == '\n')) {
        lines += strncmp(lines, dropped, strlen(dropped)) == 0 ? strlen(dropped) : 0;
        length = strcspn(lines, "\n");
        text_printf(arena, text, "%s%.*s\n", lead, (int)length, lines);
    }
}

static json_t *hover_over_name(const EditorCursor *cursor, const Occurrence *name)
{
    Arena *arena = &cursor->server->scratch;
    Text text = {0};
    for (const Entity *form = name->entity; form; form = form->next_form) {
        add_lines(arena, &text, entity_comment(arena, cursor->sources, form), "// ", "");
        text_printf(arena, &text, "%s%s\n", form->heading,
                    form->kind == ENTITY_SIZE ? " // a size name" : "");
    }
    return hover_of(cursor, name->span, "miri", text_string(&text));
}

// Making one takes memory of the program's, so it is made once. Empty if there is none.
static const char *report_in(const Analysis *analysis, const SourceFile *source, Span header)
{
    Arena *arena = &analysis->server->scratch;
    gpuc_session *session = analysis->session;
    const Compilation *c = &session->compilation;
    const char *key = arena_printf(arena, "%" PRIu32, header.start);
    if (c->module && !json_object_get(analysis->reports, key)) {
        session_prepare(session);
        EmitOptions options = {session_target_profile(session), .tuning = session->tools.tuning};
        Text text = {0};
        add_lines(arena, &text, report_within(c->module, &c->sources, &options, header), "",
                  path_folder_part(arena, source->path));
        json_object_set_new(analysis->reports, key, json_any_string(text_string(&text)));
    }
    const char *report = json_string_value(json_object_get(analysis->reports, key));
    return report ? report : "";
}

// A module's loop runs where its caller's arrays are, which the module alone does not show.
static const char *report_of(const EditorCursor *cursor, Span header)
{
    Server *server = cursor->server;
    const SourceFile *own = cursor->view->source;
    Text text = {0};
    for (Document *user = server->documents; user; user = user->next) {
        if (user == cursor->document)
            continue;
        document_refresh(server, user);
        const SourceFile *source = analysis_find_file(&user->analysis, cursor->document->path);
        if (!source)
            continue;
        Span there = {header.start - own->base + source->base,
                      header.end - own->base + source->base};
        const char *report = report_in(&user->analysis, source, there);
        if (*report)
            text_printf(&server->scratch, &text, "As %s uses it:\n%s", path_base_name(user->path),
                        report);
    }
    const Analysis *alone = &cursor->document->analysis;
    const char *report = text.count > 0 ? text_string(&text) : report_in(alone, own, header);
    if (*report)
        return report;
    return analysis_compilation(alone)->module
               ? "There is no report: no open file makes it run.\n"
               : "There is no report until the program has no errors.\n";
}

// The header of a `forall`, or that of a `gpu fn` up to the end of its name. Else nowhere.
static Span header_at(const EditorCursor *cursor)
{
    uint32_t offset = cursor->offset;
    for (size_t i = 0; i < cursor->names->loops.count; i++) {
        Span header = cursor->names->loops.items[i];
        if (offset >= header.start && offset <= header.end)
            return header;
    }
    const AstFile *file = analysis_compilation(&cursor->document->analysis)->file;
    for (size_t i = 0; file && i < file->functions.count; i++) {
        const AstFunction *function = file->functions.items[i];
        if (function->gpu && offset >= function->span.start && offset <= function->name.span.end)
            return span_join(function->span, function->name.span);
    }
    return (Span){0};
}

json_t *lsp_hover(Server *server, json_t *params)
{
    EditorCursor cursor;
    if (!cursor_at_position(server, params, &cursor))
        return NULL;
    const Occurrence *name = cursor_name(&cursor);
    if (name)
        return hover_over_name(&cursor, name);
    Span header = header_at(&cursor);
    return header.start != 0 ? hover_of(&cursor, header, "text", report_of(&cursor, header))
                             : json_null();
}

// ---- Signature help ----------------------------------------------------------------------------

static json_int_t utf16_width(const char *text, size_t length)
{
    json_int_t width = 0;
    for (size_t i = 0; i < length; i++)
        width += ((text[i] & 0xC0) != 0x80) + ((text[i] & 0xF8) == 0xF0);
    return width;
}

static json_t *signature_of(const EditorCursor *cursor, const Entity *callee)
{
    Server *server = cursor->server;
    const char *heading = callee->heading;
    const char *from = heading + strcspn(heading, "(:");
    json_t *parameters = json_array();
    for (size_t i = 0; i < callee->members.count; i++) {
        const char *own = callee->members.items[i]->heading, *start = strstr(from, own);
        json_t *label = json_any_string(own);
        if (start && server->client.label_offsets) {
            from = start + strlen(own);
            json_decref(label);
            label = json_pack("[I, I]", utf16_width(heading, (size_t)(start - heading)),
                              utf16_width(heading, (size_t)(from - heading)));
        }
        parameters = json_appended(parameters, json_pack("{s:o}", "label", label));
    }
    return json_pack("{s:o, s:o, s:o}", "label", json_any_string(heading), "documentation",
                     json_any_string(entity_comment(&server->scratch, cursor->sources, callee)),
                     "parameters", parameters);
}

static size_t active_parameter(const EditorCursor *cursor, const Entity *callee, OpenCall call)
{
    for (size_t i = 0; call.label.start != 0 && i < callee->members.count; i++) {
        if (token_spells(cursor->view->source, (Token){.span = call.label},
                         callee->members.items[i]->name))
            return i;
    }
    return call.position;
}

json_t *lsp_signature_help(Server *server, json_t *params)
{
    EditorCursor cursor;
    if (!cursor_at_position(server, params, &cursor))
        return NULL;
    OpenCall call = cursor_surroundings(&cursor).call;
    const Occurrence *name = names_at(cursor.names, call.callee);
    const Entity *callee = name ? name->entity : NULL;
    if (!callee || !callee->is_callable || callee->span.start == name->span.start)
        return json_null();
    json_t *signatures = json_array();
    for (const Entity *form = callee; form; form = form->next_form)
        signatures = json_appended(signatures, signature_of(&cursor, form));
    return json_pack("{s:o, s:i, s:I}", "signatures", signatures, "activeSignature", 0,
                     "activeParameter", (json_int_t)active_parameter(&cursor, callee, call));
}
