// Which ranks hold the current value of which elements of a buffer.
//
// Each rank has room for every buffer, and keeps these books for all ranks. So a sender knows what
// to send without being asked.
#ifndef CLUSTER_HOLDINGS_H
#define CLUSTER_HOLDINGS_H

#include "analysis/interval_set.h"
#include "cluster/cluster.h"

typedef VEC(Transfer) Transfers;

// Puts those of one buffer so that the same elements go to their ranks in a row.
void transfers_sort(Transfers transfers);

// Elements that one rank answers for. `ranks` has one for each interval, and those may touch.
typedef struct {
    IntervalSet elements;
    VEC(uint32_t) ranks;
} Ownership;

typedef struct Account Account;

// A working copy of a buffer's books, in an arena. Every rank holds what nobody owns.
typedef struct {
    Arena *arena;
    uint32_t rank_count;
    Ownership owners;
    IntervalSet *copies;  // by rank: of what others own. To forget one is safe
    Account *writer;      // of the latest kernel to have changed the owners; see choice.c
    bool may_be_unzeroed; // so the ranks need not agree on elements that nothing has written
} Holdings;

Holdings holdings_read(Arena *arena, const gpuc_buffer *buffer, uint32_t rank_count);
void holdings_write(const Holdings *holdings, gpuc_buffer *buffer);
void holdings_forget(gpuc_buffer *buffer);

// Whether holdings_read would give the same.
bool holdings_describe(const Holdings *holdings, const gpuc_buffer *buffer);

// For each stretch of `elements` that a rank other than `model.to` owns, adds a transfer from it.
void ownership_list(Arena *arena, const Ownership *owners, IntervalSet elements, Transfer model,
                    Transfers *transfers);

// Gives `rank` those of `elements` that have no owner yet.
void ownership_claim(Arena *arena, Ownership *owners, IntervalSet elements, uint32_t rank);

// Adds the transfers after which `rank` holds `wanted`, and counts them as done. They have no
// `buffer` yet.
void holdings_fetch(Holdings *holdings, uint32_t rank, IntervalSet wanted, Transfers *transfers);

// The elements that those would have.
double holdings_count_missing(const Holdings *holdings, uint32_t rank, IntervalSet wanted);

// Those of `elements` that are current on the rank.
IntervalSet holdings_of(const Holdings *holdings, uint32_t rank, IntervalSet elements);

// These elements have new values, which only their new owners hold.
void holdings_change(Holdings *holdings, const Ownership *written, Account *writer);

#endif
