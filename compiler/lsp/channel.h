// The protocol's base: JSON-RPC messages, each after a header that gives its length.
#ifndef LSP_CHANNEL_H
#define LSP_CHANNEL_H

#include "base/json.h"
#include "base/text.h"
#include "lsp/lsp.h"

typedef enum {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_INTERNAL_ERROR = -32603,
    RPC_NOT_INITIALIZED = -32002,
    RPC_CANCELLED = -32800,
    RPC_REQUEST_FAILED = -32803,
} RpcError;

// It is read this far ahead, to see what has been cancelled.
enum {
    MAX_WAITING_MESSAGES = 256
};

// The receiver releases both fields.
typedef struct {
    json_t *body;    // null if it could not be read
    json_t *problem; // and then why, as a string
    bool is_cancelled;
} RpcMessage;

// Zeroed but for its first two fields.
typedef struct {
    const LspOptions *options;
    Arena arena;
    Text bytes;
    size_t taken;               // of `bytes`
    size_t length;              // of the next content, once the header has given it
    bool has_length, has_lines; // of the header so far
    bool is_in_content;
    bool is_foreign;                          // the header names a charset other than UTF-8
    bool has_ended;                           // the input has, or a write has failed
    RpcMessage waiting[MAX_WAITING_MESSAGES]; // a ring
    size_t first, count;
} RpcChannel;

// Whether channel_receive would give something at once.
bool channel_has_message(RpcChannel *channel);

// Waits for the next. False at the end of the input.
bool channel_receive(RpcChannel *channel, RpcMessage *message);

// Takes over the object, and adds its `jsonrpc` field.
void channel_send(RpcChannel *channel, Arena *scratch, json_t *message);

void channel_close(RpcChannel *channel);

#endif
