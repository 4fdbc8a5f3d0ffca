// The start and the end of a conversation: what each side can do, and which folders it is about.
#include <string.h>

#include "lsp/server.h"

enum {
    SYNC_INCREMENTAL = 2
};

static const char *const UNIT_NAMES[] = {
    [COLUMNS_UTF16] = "utf-16", [COLUMNS_UTF8] = "utf-8", [COLUMNS_UTF32] = "utf-32"};

// `path` is as in `textDocument.hover`. Null if anything on the way is missing.
static json_t *field_at(json_t *value, const char *path)
{
    for (size_t length; *path; path += length + (path[length] == '.')) {
        length = strcspn(path, ".");
        value = json_object_getn(value, path, length);
    }
    return value;
}

static bool is_string(const json_t *value, const char *text)
{
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

// The client lists them from the one that it likes best.
static ColumnUnit choose_unit(const json_t *offered)
{
    for (size_t i = 0; i < json_array_size(offered); i++) {
        for (ColumnUnit unit = 0; unit < COUNT_OF(UNIT_NAMES); unit++) {
            if (is_string(json_array_get(offered, i), UNIT_NAMES[unit]))
                return unit;
        }
    }
    return COLUMNS_UTF16;
}

static ClientTraits traits_of(json_t *capabilities)
{
    json_t *text = json_object_get(capabilities, "textDocument");
    return (ClientTraits){
        .unit = choose_unit(field_at(capabilities, "general.positionEncodings")),
        .markdown = is_string(json_array_get(field_at(text, "hover.contentFormat"), 0), "markdown"),
        .nested_symbols =
            json_is_true(field_at(text, "documentSymbol.hierarchicalDocumentSymbolSupport")),
        .label_offsets = json_is_true(field_at(
            text, "signatureHelp.signatureInformation.parameterInformation.labelOffsetSupport")),
        .prepares_rename = json_is_true(field_at(text, "rename.prepareSupport")),
        .watches_files = json_is_true(
            field_at(capabilities, "workspace.didChangeWatchedFiles.dynamicRegistration")),
    };
}

static json_t *capabilities_for(const ClientTraits *client)
{
    json_t *all = json_pack("{s:s}", "positionEncoding", UNIT_NAMES[client->unit]);
    static const char *const PLAIN[] = {"hoverProvider",
                                        "definitionProvider",
                                        "referencesProvider",
                                        "documentHighlightProvider",
                                        "documentSymbolProvider",
                                        "workspaceSymbolProvider",
                                        "documentFormattingProvider",
                                        "codeActionProvider"};
    for (size_t i = 0; i < COUNT_OF(PLAIN); i++)
        all = json_with(all, PLAIN[i], json_true());
    all = json_with(
        all, "textDocumentSync",
        json_pack("{s:b, s:i, s:b}", "openClose", true, "change", SYNC_INCREMENTAL, "save", true));
    all = json_with(all, "renameProvider",
                    client->prepares_rename ? json_pack("{s:b}", "prepareProvider", true)
                                            : json_true());
    all = json_with(all, "completionProvider", json_pack("{s:[s]}", "triggerCharacters", "."));
    all = json_with(all, "signatureHelpProvider",
                    json_pack("{s:[s, s]}", "triggerCharacters", "(", ","));
    return json_with(all, "workspace",
                     json_pack("{s:{s:b, s:b}}", "workspaceFolders", "supported", true,
                               "changeNotifications", true));
}

static void set_roots(Server *server, const json_t *folders, bool are_added)
{
    for (size_t i = 0; i < json_array_size(folders); i++) {
        const char *uri = json_string_value(json_object_get(json_array_get(folders, i), "uri"));
        if (uri && are_added)
            json_object_set_new(server->roots, uri, json_true());
        else if (uri)
            json_object_del(server->roots, uri);
    }
}

json_t *lsp_initialize(Server *server, json_t *params)
{
    if (!json_is_object(params))
        return lsp_fail(server, RPC_INVALID_PARAMS, "`initialize` needs `params`");
    server->client = traits_of(json_object_get(params, "capabilities"));
    set_roots(server, json_object_get(params, "workspaceFolders"), true);
    const char *root = json_string_value(json_object_get(params, "rootUri"));
    if (root && json_object_size(server->roots) == 0)
        json_object_set_new(server->roots, root, json_true());
    server->phase = SERVER_RUNNING;
    return json_pack("{s:o, s:{s:s, s:s}}", "capabilities", capabilities_for(&server->client),
                     "serverInfo", "name", "gpuc", "version", GPUC_VERSION);
}

json_t *lsp_initialized(Server *server, json_t *params)
{
    (void)params;
    if (!server->client.watches_files)
        return NULL;
    json_t *watch = json_pack("{s:s, s:s, s:{s:[{s:s}]}}", "id", "sources", "method",
                              "workspace/didChangeWatchedFiles", "registerOptions", "watchers",
                              "globPattern", "**/*.mi");
    channel_send(&server->channel, &server->scratch,
                 json_pack("{s:s, s:s, s:{s:[o]}}", "id", "watch", "method",
                           "client/registerCapability", "params", "registrations", watch));
    return NULL;
}

json_t *lsp_change_folders(Server *server, json_t *params)
{
    set_roots(server, field_at(params, "event.removed"), false);
    set_roots(server, field_at(params, "event.added"), true);
    return NULL;
}

json_t *lsp_shutdown(Server *server, json_t *params)
{
    (void)params;
    server->phase = SERVER_SHUT_DOWN;
    return json_null();
}
