#include "lsp/channel.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/limits.h"
#include "core/utf8.h"

enum {
    READ_SIZE = 64 << 10,
    MAX_MESSAGE_BYTES = 2 * MAX_SOURCE_BYTES,
};

// ---- Messages ----------------------------------------------------------------------------------

static RpcMessage *waiting_at(RpcChannel *channel, size_t position)
{
    return &channel->waiting[(channel->first + position) % MAX_WAITING_MESSAGES];
}

static void add_problem(RpcChannel *channel, const char *problem)
{
    *waiting_at(channel, channel->count++) = (RpcMessage){.problem = json_any_string(problem)};
}

static void note_cancellation(RpcChannel *channel, const json_t *body)
{
    const char *method = json_string_value(json_object_get(body, "method"));
    if (!method || strcmp(method, "$/cancelRequest") != 0)
        return;
    const json_t *id = json_object_get(json_object_get(body, "params"), "id");
    for (size_t i = 0; i < channel->count; i++) {
        RpcMessage *earlier = waiting_at(channel, i);
        earlier->is_cancelled |= json_equal(json_object_get(earlier->body, "id"), id);
    }
}

// `\uD8xx` to `\uDBxx` for the first of a pair, and `\uDCxx` to `\uDFxx` for the second.
static bool is_surrogate(const char *at, const char *end, const char *digits)
{
    return end - at >= 6 && at[0] == '\\' && at[1] == 'u' && tolower((unsigned char)at[2]) == 'd' &&
           at[3] && strchr(digits, tolower((unsigned char)at[3]));
}

// An editor's text may hold half of a pair, which Jansson refuses. U+FFFD is as wide.
static void replace_lone_surrogates(char *at, const char *end)
{
    while (at < end && (at = memchr(at, '\\', (size_t)(end - at)))) {
        bool is_pair = is_surrogate(at, end, "89ab") && is_surrogate(at + 6, end, "cdef");
        if (!is_pair && is_surrogate(at, end, "89abcdef"))
            memcpy(at + 2, (char[]){'f', 'f', 'f', 'd'}, 4);
        at += is_pair ? 12 : 2;
    }
}

// Vim sends the stray bytes of a file as they are. To lose that edit would put all later ones in
// the wrong place. A question mark is as wide in every unit of columns.
static void replace_invalid_bytes(char *at, const char *end)
{
    while (at < end) {
        Utf8Character character = utf8_decode(at, (size_t)(end - at));
        if (character.code == UTF8_INVALID)
            *at = '?';
        at += character.size;
    }
}

static void take_content(RpcChannel *channel, char *content)
{
    if (channel->is_foreign) {
        add_problem(channel, "the only charset is utf-8");
        return;
    }
    replace_invalid_bytes(content, content + channel->length);
    replace_lone_surrogates(content, content + channel->length);
    json_error_t error;
    json_t *body = json_loadb(content, channel->length, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    if (!body) {
        add_problem(channel, error.text);
        return;
    }
    note_cancellation(channel, body);
    *waiting_at(channel, channel->count++) = (RpcMessage){.body = body};
}

// ---- Headers -----------------------------------------------------------------------------------

// What follows the last `name` in the line, in any case; null if there is none.
static const char *after(const char *line, size_t length, const char *name)
{
    size_t size = strlen(name);
    for (size_t end = length; end >= size; end--) {
        if (strncasecmp(line + end - size, name, size) == 0)
            return line + end;
    }
    return NULL;
}

// A field need not begin its line: after a wrong header, the content runs into the next one.
static void take_field(RpcChannel *channel, const char *line, size_t length)
{
    channel->has_lines = true;
    const char *digits = after(line, length, "content-length:");
    if (digits) {
        digits += strspn(digits, " \t");
        char *end;
        unsigned long long value = strtoull(digits, &end, 10);
        channel->length = (size_t)value;
        channel->has_length = isdigit((unsigned char)*digits) && !end[strspn(end, " \t")] &&
                              value <= MAX_MESSAGE_BYTES;
    }
    const char *charset = after(line, length, "charset=");
    if (charset && after(line, length, "content-type:")) {
        charset += *charset == '"';
        channel->is_foreign =
            strncasecmp(charset, "utf-8", 5) != 0 && strncasecmp(charset, "utf8", 4) != 0;
    }
}

static void begin_header(RpcChannel *channel)
{
    channel->has_length = channel->has_lines = channel->is_in_content = channel->is_foreign = false;
}

static void take_line(RpcChannel *channel, char *line, size_t length)
{
    length -= length > 0 && line[length - 1] == '\r';
    line[length] = '\0';
    if (length > 0) {
        take_field(channel, line, length);
    } else if (channel->has_length) {
        channel->is_in_content = true;
    } else if (channel->has_lines) {
        add_problem(channel, "the header needs a Content-Length, of at most 128 MiB");
        begin_header(channel);
    }
}

// Takes one line of a header, or one content. False if that needs more bytes.
static bool take_piece(RpcChannel *channel)
{
    size_t left = channel->bytes.count - channel->taken;
    if (!channel->bytes.items)
        return false;
    char *start = channel->bytes.items + channel->taken;
    if (channel->is_in_content) {
        if (left < channel->length)
            return false;
        take_content(channel, start);
        channel->taken += channel->length;
        begin_header(channel);
        return true;
    }
    const char *end = memchr(start, '\n', left);
    if (!end) {
        // No field is this long, so only the end can matter.
        channel->taken += left > READ_SIZE ? left - READ_SIZE : 0;
        return false;
    }
    channel->taken += (size_t)(end - start) + 1;
    take_line(channel, start, (size_t)(end - start));
    return true;
}

// ---- Bytes -------------------------------------------------------------------------------------

static bool read_more(RpcChannel *channel, bool waits)
{
    struct pollfd input = {channel->options->input, .events = POLLIN};
    if (channel->has_ended || poll(&input, 1, waits ? -1 : 0) <= 0)
        return false;
    Text *bytes = &channel->bytes;
    bytes->count -= channel->taken;
    if (channel->taken > 0)
        memmove(bytes->items, bytes->items + channel->taken, bytes->count);
    channel->taken = 0;
    vec_reserve(&channel->arena, bytes, bytes->count + READ_SIZE);
    ssize_t count = read(input.fd, bytes->items + bytes->count, READ_SIZE);
    channel->has_ended = count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN);
    bytes->count += count > 0 ? (size_t)count : 0;
    return count > 0;
}

// Each message may hold a whole file, so only a few are taken once there is one to give.
static void read_ahead(RpcChannel *channel, bool waits)
{
    for (int spare_reads = 2; channel->count < MAX_WAITING_MESSAGES;) {
        if (take_piece(channel))
            continue;
        spare_reads -= channel->count > 0;
        if (spare_reads < 0 || !read_more(channel, waits && channel->count == 0))
            return;
    }
}

bool channel_has_message(RpcChannel *channel)
{
    if (channel->count == 0)
        read_ahead(channel, false);
    return channel->count > 0;
}

bool channel_receive(RpcChannel *channel, RpcMessage *message)
{
    while (channel->count == 0 && !channel->has_ended)
        read_ahead(channel, true);
    if (channel->count == 0)
        return false;
    *message = *waiting_at(channel, 0);
    channel->first++;
    channel->count--;
    return true;
}

void channel_send(RpcChannel *channel, Arena *scratch, json_t *message)
{
    const LspOptions *options = channel->options;
    const char *content =
        json_text(scratch, json_with(message, "jsonrpc", json_string("2.0")), JSON_COMPACT);
    const char *whole =
        arena_printf(scratch, "Content-Length: %zu\r\n\r\n%s", strlen(content), content);
    channel->has_ended |= !options->write(options->context, whole, strlen(whole));
}

void channel_close(RpcChannel *channel)
{
    for (size_t i = 0; i < channel->count; i++) {
        json_decref(waiting_at(channel, i)->body);
        json_decref(waiting_at(channel, i)->problem);
    }
    arena_destroy(&channel->arena);
}
