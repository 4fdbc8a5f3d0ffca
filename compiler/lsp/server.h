// What the server's files share.
//
// It has one thread. An edit only changes the text: a file is compiled when a request needs it, or
// when no message is waiting.
#ifndef LSP_SERVER_H
#define LSP_SERVER_H

#include "check/names.h"
#include "driver/session.h"
#include "lsp/channel.h"
#include "lsp/places.h"
#include "syntax/token.h"

typedef struct Server Server;
typedef VEC(const char *) PathList;

typedef struct {
    const char *path;
    const char *text;
    size_t length;
} FileText;

typedef VEC(FileText) FileTexts;

// One compile of a file and its modules. It must not be moved.
typedef struct {
    Server *server;
    gpuc_session *session;
    NameIndex names;
    FileTexts drafts; // to be read in the place of those files
    json_t *stamps;   // by path, the state of each file that it read or looked for
    json_t *reports;  // by offset, those of loops that have been asked for
} Analysis;

// A file that the editor has open.
typedef struct Document {
    struct Document *next;
    Arena arena; // for itself, its paths and its URI
    const char *path;
    const char *real_path; // another if the file is a link
    const char *uri;
    Arena text_arena; // replaced at each edit
    FileText file;
    json_int_t version;  // the editor's
    json_int_t revision; // ours, which no other text has had
    Analysis analysis;
    json_t *diagnostics; // from `analysis`: arrays, by the URI of the file that they are in
    bool is_unpublished;
    bool is_edited; // since it was last published
} Document;

// What the client has said that it takes.
typedef struct {
    ColumnUnit unit;
    bool markdown;
    bool nested_symbols;
    bool label_offsets;
    bool prepares_rename;
    bool watches_files;
} ClientTraits;

typedef enum {
    SERVER_NEW,
    SERVER_RUNNING,
    SERVER_SHUT_DOWN,
} ServerPhase;

struct Server {
    const LspOptions *options;
    RpcChannel channel;
    ServerPhase phase;
    bool has_exited;
    ClientTraits client;
    Arena arena;
    PathList module_folders;
    const char *library_folder; // as in LspOptions, by its real path
    json_t *roots;              // the workspace's folders, as the keys, which are URIs
    Document *documents;        // the one that was opened or edited last comes first
    json_int_t revisions;
    json_t *published; // as Document.diagnostics: what the editor now shows

    // Of the message at hand.
    Arena scratch;
    Map views; // by SourceFile
    RpcError error;
    const char *complaint; // null unless it has failed
};

// Gives the result. That of a notification is null, and so is that of one that has called lsp_fail.
typedef json_t *LspHandler(Server *server, json_t *params);

// ---- server.c ----------------------------------------------------------------------------------

json_t *lsp_fail(Server *server, RpcError error, const char *format, ...) PRINTF_LIKE(3, 4);
void lsp_notify(Server *server, const char *method, json_t *params);

// ---- lifecycle.c -------------------------------------------------------------------------------

LspHandler lsp_initialize, lsp_initialized, lsp_shutdown, lsp_change_folders;

// ---- documents.c -------------------------------------------------------------------------------

LspHandler lsp_open, lsp_change, lsp_close;

// The one path of a file that links give several: that by which it is open, or else its real one.
// An editor has one buffer for them all, and would apply an edit once for each.
const char *file_identity(Server *server, const char *path);

Document *document_find(const Server *server, const char *path);
Document *document_with_uri(const Server *server, const char *uri);
// That of `params.textDocument`. Null after lsp_fail.
Document *document_named(Server *server, const json_t *params);
void document_close(Server *server, Document *document);

bool document_is_current(const Document *document);
// Compiles it, unless nothing that it reads has changed. Gives whether it did.
bool document_refresh(Server *server, Document *document);

// ---- analysis.c --------------------------------------------------------------------------------

// The editor's text if the file is open, else what is on disk. False if there is neither.
bool file_read(Server *server, Arena *arena, const char *path, FileText *file);

// With `only_names` it stops after the checker.
void analysis_compile(Server *server, Analysis *analysis, const char *path, bool only_names);
bool analysis_is_current(const Analysis *analysis);
// A GuardFunction, so that a Cleanup can hold it.
void analysis_destroy(void *context);

static inline Compilation *analysis_compilation(const Analysis *analysis)
{
    return &analysis->session->compilation;
}

// Its path is as in `<stdlib/system/math.mi>`, and that of a user's file is absolute.
static inline bool is_library_file(const SourceFile *source)
{
    return source->path[0] == '<';
}

const SourceFile *analysis_main_file(const Analysis *analysis);

// The file that has this file_identity; null if it was not loaded.
const SourceFile *analysis_find_file(const Analysis *analysis, const char *path);

// ---- views.c -----------------------------------------------------------------------------------

// A source file as the editor sees it.
typedef struct {
    const SourceFile *source;
    const char *path;
    const char *uri;
    LineTable lines;
    size_t mark; // the size of the byte order mark that the editor has, and the source lacks
} FileView;

// Null for a place in the library, or nowhere. It lasts until the next message or compile.
const FileView *view_at(Server *server, const Sources *sources, uint32_t offset);
// For a place in the library, the copy of its file on disk. Null if there is none that is the same.
const FileView *view_of_library_copy(Server *server, const Sources *sources, uint32_t offset);
bool is_library_copy(Server *server, const Document *document);

json_t *view_range(const FileView *view, Span span);
json_t *view_location(const FileView *view, Span span);
json_t *view_edit(const FileView *view, Span span, const char *text);

// False after lsp_fail.
bool view_offset(Server *server, const FileView *view, const json_t *position, uint32_t *offset);

// ---- cursor.c ----------------------------------------------------------------------------------

// Where a request points, in a document that has been refreshed.
typedef struct {
    Server *server;
    Document *document;
    const Sources *sources;
    const NameIndex *names;
    const FileView *view;
    uint32_t offset;
} EditorCursor;

// Each is false after lsp_fail. The first leaves the cursor at the start of the file.
bool cursor_in_document(Server *server, const json_t *params, EditorCursor *cursor);
bool cursor_at_position(Server *server, const json_t *params, EditorCursor *cursor);

// Null unless it is on a name whose meaning is known.
const Occurrence *cursor_name(const EditorCursor *cursor);

// A call whose arguments the cursor is among.
typedef struct {
    uint32_t callee; // an offset in its name; 0 if there is no such call
    size_t position; // of the argument
    Span label;      // of the argument; nowhere if it has none
} OpenCall;

// What the tokens up to the cursor show, whether or not they parse.
typedef struct {
    bool is_in_text;  // of a string or a comment
    Token word;       // that the cursor is in or at the end of; else empty, at the cursor
    Token previous;   // to `word`
    Token line_start; // the first of the line that has `previous`
    bool starts_line; // `word` does
    OpenCall call;
} Surroundings;

Surroundings cursor_surroundings(const EditorCursor *cursor);

// ---- workspace.c -------------------------------------------------------------------------------

// Those that are open, those under the workspace's folders and the module folders, and those beside
// an open one.
PathList workspace_files(Server *server);
void workspace_list_folder(Server *server, const char *folder, PathList *files, PathList *folders);

// ---- references.c ------------------------------------------------------------------------------

// A name in a file, apart from any one compile.
typedef struct {
    const char *path;
    uint32_t offset; // in the source's text
} NamePlace;

typedef struct {
    NamePlace place;
    FileView view; // without its source
    bool is_declaration;
} NameUse;

typedef struct {
    VEC(NameUse) references; // in the order of their paths and offsets
    PathList programs;       // the files that were compiled to find them
    const char *doubt;       // why there may be more; null if there is no reason
} ReferenceSearch;

// `other_name` may be null. The programs then include those that have only that name.
ReferenceSearch references_find(const EditorCursor *cursor, const Entity *entity,
                                const char *other_name);
json_t *reference_range(const NameUse *reference, const char *name);

// ---- The features, a file for each -------------------------------------------------------------

// diagnostics.c
json_t *diagnostics_of(Server *server, const Document *document);
// Sends what has changed: in every file, or with `only` in that one. Stale documents do not count.
void diagnostics_publish(Server *server, const Document *only);
LspHandler lsp_code_actions;

// hover.c
const char *entity_comment(Arena *arena, const Sources *sources, const Entity *entity);
LspHandler lsp_hover, lsp_signature_help;

LspHandler lsp_definition, lsp_references, lsp_highlights; // references.c
LspHandler lsp_prepare_rename, lsp_rename;                 // rename.c
LspHandler lsp_completion;                                 // completion.c
LspHandler lsp_document_symbols, lsp_workspace_symbols;    // symbols.c
LspHandler lsp_formatting;                                 // formatting.c

#endif
