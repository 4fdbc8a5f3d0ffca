#include "cluster/holdings.h"

enum {
    MAX_COPIES = 256 // intervals for a rank, so that scattered reads do not make the books grow
};

static int compare_transfers(const void *left, const void *right)
{
    const Transfer *a = left, *b = right;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    if (a->count != b->count)
        return a->count < b->count ? -1 : 1;
    return (a->to > b->to) - (a->to < b->to);
}

void transfers_sort(Transfers transfers)
{
    if (transfers.count > 1)
        qsort(transfers.items, transfers.count, sizeof(Transfer), compare_transfers);
}

// ---- Ownership ---------------------------------------------------------------------------------

static void append(Arena *arena, Ownership *owners, Interval elements, uint32_t rank)
{
    if (owners->ranks.count > 0 && vec_last(&owners->ranks) == rank &&
        vec_last(&owners->elements).high + 1 == elements.low) {
        vec_last(&owners->elements).high = elements.high;
        return;
    }
    vec_push(arena, &owners->elements, elements);
    vec_push(arena, &owners->ranks, rank);
}

// No element is in both.
static Ownership joined(Arena *arena, const Ownership *a, const Ownership *b)
{
    Ownership all = {0};
    for (size_t i = 0, k = 0; i < a->ranks.count || k < b->ranks.count;) {
        bool a_is_next =
            k == b->ranks.count ||
            (i < a->ranks.count && a->elements.items[i].low < b->elements.items[k].low);
        const Ownership *from = a_is_next ? a : b;
        size_t next = a_is_next ? i++ : k++;
        append(arena, &all, from->elements.items[next], from->ranks.items[next]);
    }
    return all;
}

static void append_without(Arena *arena, Ownership *owners, IntervalSet elements, uint32_t rank,
                           IntervalSet taken)
{
    IntervalSet rest = intervals_without(arena, elements, taken);
    for (size_t k = 0; k < rest.count; k++)
        append(arena, owners, rest.items[k], rank);
}

void ownership_claim(Arena *arena, Ownership *owners, IntervalSet elements, uint32_t rank)
{
    Ownership claimed = {0};
    append_without(arena, &claimed, elements, rank, owners->elements);
    *owners = joined(arena, owners, &claimed);
}

void ownership_list(Arena *arena, const Ownership *owners, IntervalSet elements, Transfer model,
                    Transfers *transfers)
{
    IntervalSet owned = owners->elements;
    for (const Interval *x = elements.items; x < elements.items + elements.count; x++) {
        for (size_t k = intervals_search(owned, x->low);
             k < owned.count && owned.items[k].low <= x->high; k++) {
            Interval common = interval_meet(*x, owned.items[k]);
            model.first = (size_t)common.low;
            model.count = (size_t)(common.high - common.low + 1);
            model.from = owners->ranks.items[k];
            if (model.from != model.to)
                vec_push(arena, transfers, model);
        }
    }
}

// ---- The books ---------------------------------------------------------------------------------

// As the buffer keeps them: the owned intervals, and then the copies by rank.
typedef struct {
    Interval elements;
    uint32_t rank;
} BookEntry;

typedef struct {
    Account *writer;
    size_t owned;
    size_t count;
    BookEntry entries[];
} Books;

static bool may_be_unzeroed(const gpuc_buffer *buffer)
{
    return buffer->is_overwritten || buffer->is_overwritten_unless_fault;
}

Holdings holdings_read(Arena *arena, const gpuc_buffer *buffer, uint32_t rank_count)
{
    const Books *books = buffer->holdings;
    Holdings h = {arena, rank_count, .copies = arena_array(arena, IntervalSet, rank_count),
                  books ? books->writer : NULL, may_be_unzeroed(buffer)};
    for (size_t k = 0; books && k < books->count; k++) {
        BookEntry entry = books->entries[k];
        if (k < books->owned)
            append(arena, &h.owners, entry.elements, entry.rank);
        else
            vec_push(arena, &h.copies[entry.rank], entry.elements);
    }
    return h;
}

static size_t count_entries(const Holdings *h)
{
    size_t count = h->owners.ranks.count;
    for (uint32_t rank = 0; count > 0 && rank < h->rank_count; rank++)
        count += h->copies[rank].count;
    return count;
}

static bool is_entry(const BookEntry *entry, Interval elements, uint32_t rank)
{
    return entry->rank == rank && entry->elements.low == elements.low &&
           entry->elements.high == elements.high;
}

bool holdings_describe(const Holdings *h, const gpuc_buffer *buffer)
{
    const Books *books = buffer->holdings;
    if (h->may_be_unzeroed != may_be_unzeroed(buffer) ||
        h->owners.ranks.count != (books ? books->owned : 0))
        return false;
    if (!books)
        return true;
    bool is_same = h->writer == books->writer && count_entries(h) == books->count;
    const BookEntry *next = books->entries;
    for (size_t k = 0; is_same && k < books->owned; k++)
        is_same = is_entry(next++, h->owners.elements.items[k], h->owners.ranks.items[k]);
    for (uint32_t rank = 0; rank < h->rank_count; rank++) {
        for (size_t k = 0; is_same && k < h->copies[rank].count; k++)
            is_same = is_entry(next++, h->copies[rank].items[k], rank);
    }
    return is_same;
}

void holdings_forget(gpuc_buffer *buffer)
{
    free(buffer->holdings);
    buffer->holdings = NULL;
}

void holdings_write(const Holdings *h, gpuc_buffer *buffer)
{
    holdings_forget(buffer);
    size_t owned = h->owners.ranks.count;
    if (owned == 0)
        return;
    Books *books = buffer->holdings = malloc(sizeof *books + count_entries(h) * sizeof(BookEntry));
    if (!books)
        guard_fail(h->arena->guard, GUARD_OUT_OF_MEMORY);
    *books = (Books){h->writer, owned, 0};
    for (size_t k = 0; k < owned; k++)
        books->entries[books->count++] =
            (BookEntry){h->owners.elements.items[k], h->owners.ranks.items[k]};
    for (uint32_t rank = 0; rank < h->rank_count; rank++) {
        for (size_t k = 0; k < h->copies[rank].count; k++)
            books->entries[books->count++] = (BookEntry){h->copies[rank].items[k], rank};
    }
}

// ---- Reading and writing -----------------------------------------------------------------------

static void list_missing(const Holdings *h, uint32_t rank, IntervalSet wanted, Transfers *transfers)
{
    ownership_list(h->arena, &h->owners, intervals_without(h->arena, wanted, h->copies[rank]),
                   (Transfer){.to = rank}, transfers);
}

void holdings_fetch(Holdings *h, uint32_t rank, IntervalSet wanted, Transfers *transfers)
{
    size_t before = transfers->count;
    list_missing(h, rank, wanted, transfers);
    if (transfers->count == before)
        return;
    IntervalSet copies = intervals_union(h->arena, h->copies[rank], wanted);
    h->copies[rank] = copies.count <= MAX_COPIES ? copies : wanted;
}

double holdings_count_missing(const Holdings *h, uint32_t rank, IntervalSet wanted)
{
    Transfers transfers = {0};
    list_missing(h, rank, wanted, &transfers);
    double elements = 0;
    for (size_t k = 0; k < transfers.count; k++)
        elements += (double)transfers.items[k].count;
    return elements;
}

IntervalSet holdings_of(const Holdings *h, uint32_t rank, IntervalSet elements)
{
    IntervalSet others = {0};
    for (size_t k = 0; k < h->owners.ranks.count; k++) {
        if (h->owners.ranks.items[k] != rank)
            vec_push(h->arena, &others, h->owners.elements.items[k]);
    }
    return intervals_without(h->arena, elements,
                             intervals_without(h->arena, others, h->copies[rank]));
}

void holdings_change(Holdings *h, const Ownership *written, Account *writer)
{
    if (written->ranks.count == 0)
        return;
    h->writer = writer;
    Ownership kept = {0};
    for (size_t k = 0; k < h->owners.ranks.count; k++)
        append_without(h->arena, &kept, (IntervalSet){&h->owners.elements.items[k], 1, 1},
                       h->owners.ranks.items[k], written->elements);
    h->owners = joined(h->arena, &kept, written);
    for (uint32_t rank = 0; rank < h->rank_count; rank++)
        h->copies[rank] = intervals_without(h->arena, h->copies[rank], written->elements);
}
