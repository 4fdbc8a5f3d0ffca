// Runs a device's launches on a cluster, and moves elements to the ranks that need them.
//
// A launch runs in one of three ways, with the same results: split between the ranks, whole on
// each, or whole on rank 0. docs/internals/cluster.md has the design.
#ifndef CLUSTER_DISTRIBUTOR_H
#define CLUSTER_DISTRIBUTOR_H

#include "cluster/cluster.h"
#include "target/emit.h"

// The same on every rank.
typedef struct {
    Cluster *cluster;        // null for none
    uint32_t threads;        // of rank 0's device, if that is its processor
    bool has_unlike_devices; // so no two ranks may work out the same result
    bool always_splits;      // however small a launch is
} ClusterOptions;

typedef struct Distributor Distributor;

Distributor *distributor_create(Arena *arena, ClusterOptions options);
void distributor_destroy(Distributor *d);

// In the place of the backend's `launch`.
gpuc_status distributor_launch(Distributor *d, const IrKernel *source, const EmittedKernel *emitted,
                               gpuc_kernel *kernel, const gpuc_launch_desc *launch);

// Brings these elements up to date for the host code of every rank, or of rank 0 alone. The buffer
// may be null.
gpuc_status distributor_gather(Distributor *d, gpuc_buffer *buffer, size_t first, size_t count,
                               bool for_root_alone);

// As gpuc_buffer_copy, but each rank copies what it holds.
gpuc_status distributor_copy(Distributor *d, gpuc_buffer *to, gpuc_buffer *from);

// For a report: where a kernel's launches run on a cluster of devices with this profile.
const char *distributor_describe(Arena *arena, const IrKernel *kernel, const gpuc_profile *profile);

#endif
