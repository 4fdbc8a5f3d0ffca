// The server's loop: it hands each message to its handler, and compiles while none is waiting.
#include "lsp/server.h"

#include <string.h>

enum {
    LOG_ERROR = 1
};

static const struct LspMethod {
    const char *name;
    LspHandler *handler;
} REQUESTS[] = {
    {"initialize", lsp_initialize},
    {"shutdown", lsp_shutdown},
    {"textDocument/codeAction", lsp_code_actions},
    {"textDocument/completion", lsp_completion},
    {"textDocument/definition", lsp_definition},
    {"textDocument/documentHighlight", lsp_highlights},
    {"textDocument/documentSymbol", lsp_document_symbols},
    {"textDocument/formatting", lsp_formatting},
    {"textDocument/hover", lsp_hover},
    {"textDocument/prepareRename", lsp_prepare_rename},
    {"textDocument/references", lsp_references},
    {"textDocument/rename", lsp_rename},
    {"textDocument/signatureHelp", lsp_signature_help},
    {"workspace/symbol", lsp_workspace_symbols},
};

// Any other, such as that of a file saved or changed on disk, still leads to a look for stale
// files.
static const struct LspMethod NOTIFICATIONS[] = {
    {"initialized", lsp_initialized},
    {"textDocument/didChange", lsp_change},
    {"textDocument/didClose", lsp_close},
    {"textDocument/didOpen", lsp_open},
    {"workspace/didChangeWorkspaceFolders", lsp_change_folders},
};

json_t *lsp_fail(Server *server, RpcError error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    server->error = error;
    server->complaint = arena_vprintf(&server->scratch, format, arguments);
    va_end(arguments);
    return NULL;
}

void lsp_notify(Server *server, const char *method, json_t *params)
{
    channel_send(&server->channel, &server->scratch,
                 json_pack("{s:s, s:o}", "method", method, "params", params));
}

// ---- One message -------------------------------------------------------------------------------

typedef struct {
    Server *server;
    RpcMessage message;
    json_t *id; // of a request; null for a notification
} Exchange;

static json_t *answer(Server *server, const RpcMessage *message, const char *name, json_t *params)
{
    bool initializes = strcmp(name, "initialize") == 0;
    if (server->phase == SERVER_NEW && !initializes)
        return lsp_fail(server, RPC_NOT_INITIALIZED, "`initialize` must come first");
    if (server->phase == SERVER_SHUT_DOWN)
        return lsp_fail(server, RPC_INVALID_REQUEST, "only `exit` may follow `shutdown`");
    if (server->phase == SERVER_RUNNING && initializes)
        return lsp_fail(server, RPC_INVALID_REQUEST, "`initialize` may come only once");
    const struct LspMethod *method = table_find(REQUESTS, name);
    if (!method)
        return lsp_fail(server, RPC_METHOD_NOT_FOUND, "there is no request `%s`", name);
    if (message->is_cancelled)
        return lsp_fail(server, RPC_CANCELLED, "the request was cancelled");
    return method->handler(server, params);
}

static void take_notification(Server *server, const char *name, json_t *params)
{
    const struct LspMethod *method = table_find(NOTIFICATIONS, name);
    server->has_exited = strcmp(name, "exit") == 0;
    if (method && server->phase == SERVER_RUNNING)
        method->handler(server, params);
}

// Null if it is a request or a notification.
static const char *fault_of(const json_t *body)
{
    const json_t *id = json_object_get(body, "id"), *params = json_object_get(body, "params");
    const char *version = json_string_value(json_object_get(body, "jsonrpc"));
    if (!json_is_object(body))
        return "a message is one JSON object";
    if (!version || strcmp(version, "2.0") != 0)
        return "`jsonrpc` must be \"2.0\"";
    if (!json_is_string(json_object_get(body, "method")))
        return "`method` must be a string";
    if (id && !json_is_integer(id) && !json_is_string(id))
        return "`id` must be an integer or a string";
    if (params && !json_is_object(params) && !json_is_array(params) && !json_is_null(params))
        return "`params` must be an object";
    return NULL;
}

static bool is_response(const json_t *body)
{
    return !json_object_get(body, "method") &&
           (json_object_get(body, "result") || json_object_get(body, "error"));
}

static void handle(void *context)
{
    Exchange *exchange = context;
    Server *server = exchange->server;
    json_t *body = exchange->message.body;
    json_t *id = json_object_get(body, "id"), *params = json_object_get(body, "params");
    const char *name = json_string_value(json_object_get(body, "method"));
    if (is_response(body))
        return;
    exchange->id = json_is_integer(id) || json_is_string(id) ? id : json_null();
    if (!body) {
        const char *problem = json_string_value(exchange->message.problem);
        lsp_fail(server, RPC_PARSE_ERROR, "cannot read the message: %s", problem ? problem : "");
    } else if (fault_of(body)) {
        lsp_fail(server, RPC_INVALID_REQUEST, "%s", fault_of(body));
    } else if (!id) {
        exchange->id = NULL;
        take_notification(server, name, params);
    } else {
        json_t *result = answer(server, &exchange->message, name, params);
        if (!server->complaint)
            channel_send(&server->channel, &server->scratch,
                         json_pack("{s:O, s:o}", "id", id, "result", result));
    }
}

// A notification must get no reply, so its failure goes to the editor's log.
static void report_failure(Server *server, json_t *id)
{
    json_t *text = json_any_string(server->complaint);
    if (id)
        channel_send(&server->channel, &server->scratch,
                     json_pack("{s:O, s:{s:i, s:o}}", "id", id, "error", "code", server->error,
                               "message", text));
    else
        lsp_notify(server, "window/logMessage",
                   json_pack("{s:i, s:o}", "type", LOG_ERROR, "message", text));
}

// Running out of memory ends only this piece of work.
static void perform(Exchange *exchange, GuardFunction *work)
{
    Server *server = exchange->server;
    if (guard_run(server->options->guard, work, exchange) != GUARD_OK) {
        server->error = RPC_INTERNAL_ERROR;
        server->complaint = "out of memory";
    }
    if (server->complaint)
        report_failure(server, exchange->id);
    server->complaint = NULL;
    server->views = (Map){0};
    arena_destroy(&server->scratch);
}

// ---- The loop ----------------------------------------------------------------------------------

static void catch_up(void *context)
{
    Server *server = ((Exchange *)context)->server;
    for (Document *document = server->documents; document; document = document->next) {
        bool was_stale = document_refresh(server, document);
        // The file under the user's hands does not wait for those that use it.
        if (document->is_edited && document->next)
            diagnostics_publish(server, document);
        if (was_stale && document->next && channel_has_message(&server->channel))
            return;
    }
    diagnostics_publish(server, NULL);
}

bool lsp_serve(const LspOptions *options)
{
    Arena empty = {.guard = options->guard};
    Server server = {options,          {options, .arena = empty}, .arena = empty,
                     .scratch = empty, .roots = json_object(),    .published = json_object()};
    for (size_t i = 0; i < options->module_folder_count; i++)
        vec_push(&server.arena, &server.module_folders,
                 path_of_folder(&server.arena, options->module_folders[i]));
    if (options->library_folder)
        server.library_folder = path_real(&server.arena, options->library_folder);

    for (RpcMessage message; !server.has_exited && channel_receive(&server.channel, &message);) {
        perform(&(Exchange){&server, .message = message}, handle);
        json_decref(message.body);
        json_decref(message.problem);
        if (server.phase == SERVER_RUNNING && !server.has_exited &&
            !channel_has_message(&server.channel))
            perform(&(Exchange){.server = &server}, catch_up);
    }

    while (server.documents)
        document_close(&server, server.documents);
    json_decref(server.roots);
    json_decref(server.published);
    channel_close(&server.channel);
    arena_destroy(&server.arena);
    return server.phase == SERVER_SHUT_DOWN;
}
