// What gpuc asks of MPI. The implementations of MPI share no ABI, so mpi/transport.c is a library
// of its own, built against the system's, and loaded only for a cluster. A failure of MPI ends the
// job.
#ifndef CLUSTER_TRANSPORT_H
#define CLUSTER_TRANSPORT_H

#include "core/backend.h"

#define TRANSPORT_SYMBOL "gpuc_transport"

typedef struct {
    uint32_t rank;
    uint32_t size;
    Neighbours on_machine;
    Neighbours on_cores; // those of them whose cores begin with the same one
} RankPlace;

// Between two ranks, messages are matched in order.
typedef struct {
    char *data;
    size_t size;
    uint32_t peer;
    bool is_sent;
} RankMessage;

// All ranks make the same calls in the same order.
typedef struct {
    const char *version; // of gpuc
    const char *implementation;
    RankPlace (*start)(uint32_t first_core);
    void (*finish)(void);
    // Replaces each number by the least that any rank has in its place.
    void (*find_least)(int64_t *numbers, size_t count);
    void (*broadcast)(void *data, size_t size, uint32_t root);
    // Rank `r` has the bytes from `starts[r]` up to `starts[r + 1]`, and all get all. There are at
    // most INT_MAX.
    void (*gather)(char *data, const size_t *starts);
    void (*exchange)(const RankMessage *messages, size_t count);
} Transport;

#endif
