// The ranks of `gpuc run --cluster`: processes that run one program in step.
//
// Whatever passes between them begins with a *meeting*, in which they learn whether all are still
// well and at the same point. A rank that has failed goes to cluster_conclude, which is a meeting
// too. So it meets the others wherever they are, and no message is ever left half sent.
//
// Unless its comment says otherwise, every rank calls each function, with the same arguments. Once
// another rank has failed, they give GPUC_INTERRUPTED.
#ifndef CLUSTER_CLUSTER_H
#define CLUSTER_CLUSTER_H

#include "cluster/transport.h"
#include "core/heap.h"

typedef struct {
    const Transport *transport;
    RankPlace place;
    gpuc_device *device;  // takes the errors
    bool may_have_faults; // some rank has run a kernel with checks alone since the last meeting

    // Once a meeting has found a failure: whose it is, unless the ranks have parted ways.
    bool has_failed;
    bool has_diverged;
    uint32_t culprit;

    // For transfers.c.
    HEAP_LIST(char) originals;
    HEAP_LIST(char) staging;
    HEAP_LIST(RankMessage) messages;
} Cluster;

// ---- ranks.c -----------------------------------------------------------------------------------

enum {
    CLUSTER_PROBLEM_SIZE = 1024
};

// Loads MPI and starts it. False, with what to do about it in `problem`, if it cannot.
bool cluster_join(Cluster *cluster, char problem[CLUSTER_PROBLEM_SIZE]);
void cluster_leave(Cluster *cluster);

// Comes before the device is opened.
void cluster_attach(Cluster *cluster, gpuc_device *device);

static inline bool cluster_is_root(const Cluster *cluster)
{
    return cluster->place.rank == 0;
}

// Waits for the device, and meets. `topic` stands for what is about to pass between the ranks.
gpuc_status cluster_meet(Cluster *cluster, uint64_t topic);

// The same, but only if a rank may have a fault that the others do not know of.
gpuc_status cluster_check_faults(Cluster *cluster);

// From rank 0.
gpuc_status cluster_broadcast(Cluster *cluster, void *data, size_t size);

// As the functions of the transport.
gpuc_status cluster_find_least(Cluster *cluster, int64_t *number);
gpuc_status cluster_gather(Cluster *cluster, char *data, const size_t *starts);

// How a step of the command has ended.
typedef struct {
    int status; // 0 for success
    const char *text;
    size_t length;
} RankOutcome;

// Gives each rank the status of the earliest failure, and `receive` its text, in pieces. If no rank
// has failed, the text is the rank's own.
typedef void TextReceiver(void *context, const char *text, size_t length);
int cluster_conclude(Cluster *cluster, RankOutcome own, TextReceiver *receive, void *context);

// ---- transfers.c -------------------------------------------------------------------------------

// What becomes of elements that arrive. For all but the first, both ranks have had the same
// *originals*, and have changed them independently.
typedef enum {
    MERGE_REPLACE,
    MERGE_STORES, // a field that the sender has changed takes its value
    MERGE_BITS,   // a bit that either has changed takes its new value
    MERGE_XOR,
    MERGE_ADD,
    MERGE_CARRY, // adds long integers, whose u32 words lie in planes and were zeros
    MERGE_MIN,
    MERGE_MAX,
} MergeRule;

// The buffer is resident.
typedef struct {
    gpuc_buffer *buffer;
    size_t first;
    size_t count;
    uint32_t from;
    uint32_t to;
    MergeRule rule;
    uint32_t planes; // for MERGE_CARRY, which takes the whole buffer
} Transfer;

// Keeps the originals for transfers that are to come after a launch. It does not meet.
gpuc_status cluster_keep_originals(Cluster *cluster, const Transfer *transfers, size_t count);

// The list is that of all ranks. With an empty one, they do not meet.
gpuc_status cluster_transfer(Cluster *cluster, const Transfer *transfers, size_t count);

#endif
