// Keeps track of which bytes of a buffer are results, and which a sampled launch has left out.
// The maps come from calloc, so a sample of a large buffer touches few of their pages.
#include <limits.h>
#include <string.h>

#include "model/dispatch.h"

static size_t map_bytes(const ModelBuffer *buffer)
{
    return buffer->bytes / CHAR_BIT + 1;
}

static bool has_bit(const uint8_t *map, size_t byte)
{
    return map && map[byte / CHAR_BIT] >> byte % CHAR_BIT & 1;
}

bool computed_holds(const ModelBuffer *buffer, size_t offset, size_t size)
{
    for (size_t byte = offset; buffer->computed && byte < offset + size; byte++) {
        if (!has_bit(buffer->computed, byte) && !has_bit(buffer->written, byte))
            return false;
    }
    return true;
}

void computed_note_write(ModelBuffer *buffer, size_t offset, size_t size, bool is_computed)
{
    for (size_t byte = offset; buffer->written && byte < offset + size; byte++) {
        if (has_bit(buffer->written, byte) != is_computed)
            buffer->written[byte / CHAR_BIT] ^= (uint8_t)(1U << byte % CHAR_BIT);
    }
}

bool computed_copy(ModelBuffer *to, const ModelBuffer *from)
{
    uint8_t *copy = from->computed ? malloc(map_bytes(from)) : NULL;
    if (from->computed && !copy)
        return false;
    free(to->computed);
    to->computed = copy ? memcpy(copy, from->computed, map_bytes(from)) : NULL;
    return true;
}

bool computed_begin_launch(ModelBuffer *buffer)
{
    free(buffer->written);
    buffer->written = calloc(map_bytes(buffer), 1);
    return buffer->written;
}

void computed_end_launch(ModelBuffer *buffer, bool is_exact)
{
    if (!buffer->written)
        return;
    if (is_exact) {
        for (size_t k = 0; buffer->computed && k < map_bytes(buffer); k++)
            buffer->computed[k] |= buffer->written[k];
        free(buffer->written);
    } else {
        free(buffer->computed);
        buffer->computed = buffer->written;
    }
    buffer->written = NULL;
}
