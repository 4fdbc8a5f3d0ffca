// Uploads and readbacks that move or lend an array's memory, where the compiler allows it and the
// two sides have one layout. Otherwise they copy. No counter can tell which.
#include "core/field.h"
#include "host/host.h"

// ---- Uploads -----------------------------------------------------------------------------------

static bool can_adopt(const gpuc_cell *to, const gpuc_cell *from)
{
    const gpuc_buffer *buffer = to->contents.buffer;
    return from->contents.items.count > 0 && element_equals(to->element, from->element) &&
           !to->contents.borrowed && (!buffer || buffer_is_on_host(buffer));
}

void host_upload(gpuc_host *host, const gpuc_place *place, gpuc_cell *to, gpuc_cell *from,
                 Sharing sharing)
{
    bool moves = sharing.may_move && !from->contents.borrowed;
    if (!(moves || sharing.may_lend) || !can_adopt(to, from)) {
        gpuc_upload(host, place, to, from);
        return;
    }
    // A new array counts at its first launch.
    bool counts = to->contents.buffer;
    host_tag(host, place);
    host_prepare(host, place, to, from->contents.items.count);
    buffer_adopt(to->contents.buffer, host_items_of(from), !moves);
    if (moves)
        from->contents = (gpuc_contents){0};
    if (counts)
        buffer_count_upload(to->contents.buffer);
}

// ---- Readbacks ---------------------------------------------------------------------------------

typedef enum {
    READBACK_COPIES,
    READBACK_IS_THERE, // the buffer has been working in the host array
    READBACK_MOVES,
    READBACK_LENDS,
} ReadbackWay;

static ReadbackWay choose_way(const gpuc_cell *to, const gpuc_cell *from, size_t count,
                              Sharing sharing)
{
    const gpuc_buffer *buffer = from->contents.buffer;
    if (!buffer || !buffer->contents || count == 0 || !element_equals(to->element, from->element))
        return READBACK_COPIES;
    if (buffer->contents == to->contents.items.data)
        return READBACK_IS_THERE;
    // A caller's array must get the elements themselves.
    if (to->contents.borrowed)
        return READBACK_COPIES;
    if (sharing.may_move && count == buffer->count && !buffer->is_lent && !from->contents.borrowed)
        return READBACK_MOVES;
    // Until it is resident, a launch could still take the contents elsewhere.
    return sharing.may_lend && buffer->resident ? READBACK_LENDS : READBACK_COPIES;
}

void host_readback(gpuc_host *host, const gpuc_place *place, gpuc_cell *to, gpuc_cell *from,
                   int64_t first, int64_t count, Sharing sharing)
{
    size_t length = (size_t)count, stride = to->element->stride;
    ReadbackWay way = choose_way(to, from, length, sharing);
    if (way == READBACK_COPIES) {
        gpuc_readback(host, place, to, from, first, count);
        return;
    }
    gpuc_buffer *buffer = from->contents.buffer;
    host_flush(host);
    futures_settle(host);
    host_tag(host, place);
    host_accept(host, place, buffer_begin_readback(buffer));
    if (way == READBACK_IS_THERE)
        return;
    host_free(host, to);
    if (way == READBACK_MOVES) {
        ArrayBytes bytes = buffer_surrender(buffer);
        to->contents = (gpuc_contents){{bytes.data, length}, .capacity = bytes.size / stride};
    } else {
        char *data = (char *)buffer->contents + (size_t)first * stride;
        to->contents = (gpuc_contents){{data, length}, length, .borrowed = true};
    }
}
