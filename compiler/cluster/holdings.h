// Which ranks hold the current value of which elements of a buffer.
//
// Each rank has room for every buffer, and keeps these books for all ranks. So a sender knows what
// to send without being asked.
#ifndef CLUSTER_HOLDINGS_H
#define CLUSTER_HOLDINGS_H

#include "analysis/interval_set.h"
#include "cluster/cluster.h"

typedef VEC(Transfer) Transfers;

// Elements that one rank answers for. `ranks` has one for each interval, and those may touch.
typedef struct {
    IntervalSet elements;
    VEC(uint32_t) ranks;
} Ownership;

// A working copy of a buffer's books, in an arena. Every rank holds what nobody owns.
typedef struct {
    Arena *arena;
    gpuc_buffer *buffer;
    uint32_t rank_count;
    Ownership owners;
    IntervalSet *copies; // by rank: of what others own. To forget one is safe
} Holdings;

Holdings holdings_read(Arena *arena, gpuc_buffer *buffer, uint32_t rank_count);
void holdings_write(const Holdings *holdings);
void holdings_forget(gpuc_buffer *buffer);

// For each stretch of `elements` that a rank other than `model.to` owns, adds a transfer from it.
void ownership_list(Arena *arena, const Ownership *owners, IntervalSet elements, Transfer model,
                    Transfers *transfers);

// Gives `rank` those of `elements` that have no owner yet.
void ownership_claim(Arena *arena, Ownership *owners, IntervalSet elements, uint32_t rank);

// Adds the transfers after which `rank` holds `wanted`, and counts them as done.
void holdings_fetch(Holdings *holdings, uint32_t rank, IntervalSet wanted, Transfers *transfers);

// The bytes that those would have.
double holdings_missing_bytes(const Holdings *holdings, uint32_t rank, IntervalSet wanted);

// All the elements that are current on the rank.
IntervalSet holdings_of(const Holdings *holdings, uint32_t rank);

// These elements have new values, which only their new owners hold.
void holdings_change(Holdings *holdings, const Ownership *written);

#endif
