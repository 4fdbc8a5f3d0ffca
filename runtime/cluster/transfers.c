// Moves elements of buffers between ranks. A device that works in the host's memory sends and
// receives in place; any other goes through a staging area.
#include <string.h>

#include "cluster/cluster.h"
#include "core/field.h"

static size_t bytes_of(const Transfer *t)
{
    return t->count * t->buffer->layout.stride;
}

// Null unless the elements are in the host's memory.
static char *address_of(const Transfer *t)
{
    const gpuc_buffer *buffer = t->buffer;
    return buffer_is_on_host(buffer) ? (char *)buffer->contents + t->first * buffer->layout.stride
                                     : NULL;
}

static gpuc_status read_elements(const Transfer *t, char *data)
{
    if (!buffer_is_on_host(t->buffer))
        return t->buffer->device->backend->buffer_read(
            t->buffer, t->first * t->buffer->layout.stride, bytes_of(t), data);
    memcpy(data, address_of(t), bytes_of(t));
    return GPUC_OK;
}

static gpuc_status write_elements(const Transfer *t, const char *data)
{
    return buffer_is_on_host(t->buffer)
               ? GPUC_OK
               : t->buffer->device->backend->buffer_write(
                     t->buffer, t->first * t->buffer->layout.stride, bytes_of(t), data);
}

// ---- Merging -----------------------------------------------------------------------------------

gpuc_status cluster_keep_originals(Cluster *cluster, const Transfer *transfers, size_t count)
{
    gpuc_status status = GPUC_OK;
    cluster->originals.count = 0;
    for (const Transfer *t = transfers; status == GPUC_OK && t < transfers + count; t++) {
        if (t->to != cluster->place.rank)
            continue;
        size_t kept = cluster->originals.count;
        if (!heap_reserve(&cluster->originals, kept + bytes_of(t)))
            return device_out_of_memory(cluster->device);
        cluster->originals.count += bytes_of(t);
        status = gpuc_device_wait(cluster->device);
        if (status == GPUC_OK)
            status = read_elements(t, cluster->originals.items + kept);
    }
    return status;
}

static uint64_t merge_number(MergeRule rule, bool is_signed, gpuc_value own, gpuc_value other,
                             gpuc_value original)
{
    bool is_less = is_signed ? other.i < own.i : other.u < own.u;
    switch (rule) {
    case MERGE_BITS:
        return original.u ^ ((own.u ^ original.u) | (other.u ^ original.u));
    case MERGE_XOR:
        return own.u ^ other.u ^ original.u;
    case MERGE_ADD:
        return own.u + other.u - original.u;
    case MERGE_MIN:
        return is_less ? other.u : own.u;
    case MERGE_MAX:
        return is_less ? own.u : other.u;
    case MERGE_REPLACE:
    case MERGE_STORES:
    case MERGE_CARRY:
        break;
    }
    return other.u;
}

static void add_with_carries(const Transfer *t, char *own, const char *other)
{
    size_t plane_bytes = bytes_of(t) / t->planes;
    for (size_t first = 0; first < plane_bytes; first += sizeof(uint32_t)) {
        gpuc_value sum = {0};
        for (size_t at = first; at < bytes_of(t); at += plane_bytes) {
            sum.u = (sum.u >> 32) + field_load(GPUC_U32, own + at).u +
                    field_load(GPUC_U32, other + at).u;
            field_store(GPUC_U32, own + at, sum);
        }
    }
}

static inline void take_if_changed(char *own, const char *other, const char *original, size_t size)
{
    memmove(own, memcmp(other, original, size) != 0 ? other : own, size);
}

// A whole field at a time, so that stores which collide still leave one of their values.
static void take_stores(const Transfer *t, char *own, const char *other, const char *originals)
{
    const gpuc_element *layout = &t->buffer->layout;
    size_t bytes = bytes_of(t), stride = layout->stride;
    for (const gpuc_field *f = layout->fields; f < layout->fields + layout->field_count; f++) {
        size_t size = field_size(f->type);
        for (size_t at = f->offset; at < bytes; at += stride) {
            if (size == sizeof(uint32_t)) // most are, and a constant size needs no calls
                take_if_changed(own + at, other + at, originals + at, sizeof(uint32_t));
            else
                take_if_changed(own + at, other + at, originals + at, size);
        }
    }
}

// All rules but that for stores are for integers.
static void merge(const Transfer *t, char *own, const char *other, const char *originals)
{
    size_t bytes = bytes_of(t);
    if (t->rule == MERGE_CARRY) {
        add_with_carries(t, own, other);
        return;
    }
    if (t->rule == MERGE_STORES) {
        take_stores(t, own, other, originals);
        return;
    }
    gpuc_type type = t->buffer->layout.fields[0].type;
    for (size_t at = 0; at < bytes; at += t->buffer->layout.stride) {
        uint64_t merged =
            merge_number(t->rule, field_is_signed(type), field_load(type, own + at),
                         field_load(type, other + at), field_load(type, originals + at));
        field_store(type, own + at, (gpuc_value){.u = merged});
    }
}

// ---- Transferring ------------------------------------------------------------------------------

static bool has_same_elements(const Transfer *a, const Transfer *b)
{
    return a->buffer == b->buffer && a->first == b->first && a->count == b->count;
}

// The bytes of the staging area that this rank needs for one of the transfers. What goes to several
// ranks in a row is read once, and a merge on a device of its own needs room for both sides.
static size_t staged_bytes(const Cluster *cluster, const Transfer *transfers, size_t k)
{
    const Transfer *t = &transfers[k];
    bool is_in_place = buffer_is_on_host(t->buffer);
    if (t->to == cluster->place.rank)
        return bytes_of(t) * (size_t)(!is_in_place + (t->rule != MERGE_REPLACE));
    bool is_repeated = k > 0 && t[-1].from == t->from && has_same_elements(t - 1, t);
    return t->from != cluster->place.rank || is_in_place || is_repeated ? 0 : bytes_of(t);
}

static gpuc_status write_messages(Cluster *cluster, const Transfer *transfers, size_t count)
{
    size_t room = 0;
    for (size_t k = 0; k < count; k++)
        room += staged_bytes(cluster, transfers, k);
    if (!heap_reserve(&cluster->staging, room + 1) || !heap_reserve(&cluster->messages, count))
        return device_out_of_memory(cluster->device);
    gpuc_status status = gpuc_device_wait(cluster->device);
    char *next = cluster->staging.items, *data = NULL;
    cluster->messages.count = 0;
    for (size_t k = 0; status == GPUC_OK && k < count; k++) {
        const Transfer *t = &transfers[k];
        bool is_sent = t->from == cluster->place.rank;
        if (!is_sent && t->to != cluster->place.rank)
            continue;
        size_t staged = staged_bytes(cluster, transfers, k);
        if (staged > 0 || buffer_is_on_host(t->buffer))
            data = staged > 0 ? next : address_of(t);
        if (staged > 0 && is_sent)
            status = read_elements(t, data);
        next += staged;
        cluster->messages.items[cluster->messages.count++] =
            (RankMessage){data, bytes_of(t), is_sent ? t->to : t->from, is_sent};
    }
    return status;
}

static gpuc_status receive(const Transfer *t, char *arrived, const char *originals)
{
    if (t->rule == MERGE_REPLACE)
        return write_elements(t, arrived);
    bool is_in_place = buffer_is_on_host(t->buffer);
    char *own = is_in_place ? address_of(t) : arrived + bytes_of(t);
    gpuc_status status = is_in_place ? GPUC_OK : gpuc_device_wait(t->buffer->device);
    if (status == GPUC_OK && !is_in_place)
        status = read_elements(t, own);
    if (status != GPUC_OK)
        return status;
    merge(t, own, arrived, originals);
    return write_elements(t, own);
}

static gpuc_status read_messages(Cluster *cluster, const Transfer *transfers, size_t count)
{
    gpuc_status status = GPUC_OK;
    const RankMessage *message = cluster->messages.items;
    const char *originals = cluster->originals.items;
    for (const Transfer *t = transfers; status == GPUC_OK && t < transfers + count; t++) {
        message += t->from == cluster->place.rank;
        if (t->to != cluster->place.rank)
            continue;
        status = receive(t, message++->data, originals);
        if (t->rule != MERGE_REPLACE)
            originals += bytes_of(t);
    }
    return status;
}

// A step of a checksum. A list can have a transfer for each pair of ranks, so it takes whole words.
static uint64_t mixed_with(uint64_t sum, uint64_t word)
{
    return (sum ^ sum >> 32 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

gpuc_status cluster_transfer(Cluster *cluster, const Transfer *transfers, size_t count)
{
    if (count == 0)
        return GPUC_OK;
    uint64_t topic = 0, bytes = 0;
    for (const Transfer *t = transfers; t < transfers + count; t++) {
        topic = mixed_with(mixed_with(topic, t->first), (uint64_t)t->from << 32 | t->to);
        topic = mixed_with(topic, bytes_of(t));
        bytes += bytes_of(t);
    }
    gpuc_status status = write_messages(cluster, transfers, count);
    if (status == GPUC_OK)
        status = cluster_meet(cluster, topic);
    if (status != GPUC_OK)
        return status;
    double start = gpuc_clock();
    cluster->transport->exchange(cluster->messages.items, cluster->messages.count);
    status = read_messages(cluster, transfers, count);
    device_report_since(cluster->device, GPUC_EVENT_SEND, bytes, start);
    return status;
}
