// Starts and ends the ranks, and holds their meetings.
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cluster/cluster.h"
#include "core/sizes.h"
#include "cpu/cpu.h"
#include "host/command.h"

#define LIBRARY_FILE "libgpuc-mpi.so"

enum {
    RANK_BITS = 20,
    TEXT_PIECE_BYTES = 4096,
};

// ---- Joining -----------------------------------------------------------------------------------

// From the command's own folder: where `make` puts the library, or else where `make install` does.
// $ORIGIN would not do, since it means the folder of any tool that intercepts `dlopen`.
static const char *find_library(char *path, size_t size)
{
    char folder[PATH_MAX] = "";
    if (readlink("/proc/self/exe", folder, sizeof folder - 1) <= 0)
        return LIBRARY_FILE;
    *strrchr(folder, '/') = '\0';
    snprintf(path, size, "%s/lib/" LIBRARY_FILE, folder);
    if (access(path, F_OK) != 0)
        snprintf(path, size, "%s/../lib/gpuc/" LIBRARY_FILE, folder);
    return path;
}

static void *open_library(void)
{
    char path[2 * PATH_MAX];
    const char *chosen = environment_text("GPUC_MPI_LIBRARY");
    // Open MPI's own plug-ins look for its symbols.
    return dlopen(chosen ? chosen : find_library(path, sizeof path), RTLD_NOW | RTLD_GLOBAL);
}

// Under the launcher of another implementation, each process takes itself for the only one.
static bool has_foreign_launcher(const Cluster *cluster)
{
    static const char *const SIZES[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t k = 0; cluster->place.size == 1 && k < sizeof SIZES / sizeof *SIZES; k++) {
        const char *size = environment_text(SIZES[k]);
        if (size)
            return strcmp(size, "1") != 0;
    }
    return false;
}

bool cluster_join(Cluster *cluster, char problem[CLUSTER_PROBLEM_SIZE])
{
    *cluster = (Cluster){0};
    void *library = open_library();
    const Transport *transport = library ? dlsym(library, TRANSPORT_SYMBOL) : NULL;
    if (!transport || strcmp(transport->version, GPUC_VERSION) != 0) {
        snprintf(problem, CLUSTER_PROBLEM_SIZE,
                 "--cluster needs MPI, and " LIBRARY_FILE " built against it (%s)\n"
                 "Install Open MPI (`libopenmpi-dev` and `openmpi-bin`) or MPICH (`libmpich-dev` "
                 "and `mpich`), and run `make` or `make install` again.",
                 transport ? "this one is another version's"
                           : dlerror()); // NOLINT(concurrency-mt-unsafe): there is one thread yet
        return false;
    }
    uint32_t first_core;
    processor_cores(&first_core);
    *cluster = (Cluster){transport, .place = transport->start(first_core)};
    if (!has_foreign_launcher(cluster))
        return true;
    snprintf(problem, CLUSTER_PROBLEM_SIZE,
             "the launcher has started several ranks, but %s does not see them\n"
             "Use the launcher of %s, or build gpuc against the launcher's MPI: `make MPICC=...`.",
             transport->implementation, transport->implementation);
    cluster_leave(cluster);
    return false;
}

void cluster_leave(Cluster *cluster)
{
    cluster->transport->finish();
    free(cluster->originals.items);
    free(cluster->staging.items);
    free(cluster->messages.items);
}

void cluster_attach(Cluster *cluster, gpuc_device *device)
{
    cluster->device = device;
    device->on_machine = cluster->place.on_machine;
    device->on_cores = cluster->place.on_cores;
}

// ---- Meetings ----------------------------------------------------------------------------------

// A kernel's fault comes at its launch, and any other failure after the latest.
static int64_t moment_of_failure(const gpuc_device *device)
{
    bool is_in_kernel = device->error.site;
    return (int64_t)(is_in_kernel ? 2 * device->reported_launch : 2 * device->launches + 1);
}

// The least of a number and the least of its complement show whether all ranks have the same.
static void meet(Cluster *cluster, uint64_t topic, bool has_failed)
{
    const gpuc_device *device = cluster->device;
    int64_t point = (int64_t)(topic ^ (device->launches << 32));
    int64_t failure =
        has_failed ? moment_of_failure(device) << RANK_BITS | cluster->place.rank : INT64_MAX;
    int64_t least[] = {failure, point, ~point};
    cluster->transport->find_least(least, sizeof least / sizeof *least);
    cluster->may_have_faults = false;
    cluster->has_diverged = least[0] == INT64_MAX && least[1] != ~least[2];
    cluster->has_failed = least[0] != INT64_MAX || cluster->has_diverged;
    cluster->culprit = (uint32_t)(least[0] & ((1 << RANK_BITS) - 1));
}

gpuc_status cluster_meet(Cluster *cluster, uint64_t topic)
{
    gpuc_status status = gpuc_device_wait(cluster->device);
    if (status != GPUC_OK)
        return status;
    meet(cluster, topic, false);
    return cluster->has_failed
               ? device_fail(cluster->device, GPUC_INTERRUPTED, "another rank has failed")
               : GPUC_OK;
}

gpuc_status cluster_check_faults(Cluster *cluster)
{
    return cluster->may_have_faults ? cluster_meet(cluster, 0) : GPUC_OK;
}

gpuc_status cluster_broadcast(Cluster *cluster, void *data, size_t size)
{
    gpuc_status status = cluster_meet(cluster, size);
    double start = gpuc_clock();
    if (status != GPUC_OK)
        return status;
    cluster->transport->broadcast(data, size, 0);
    if (cluster->device->tag)
        device_report_since(cluster->device, GPUC_EVENT_SEND, size * (cluster->place.size - 1),
                            start);
    return GPUC_OK;
}

gpuc_status cluster_find_least(Cluster *cluster, int64_t *number)
{
    gpuc_status status = cluster_meet(cluster, 0);
    if (status == GPUC_OK)
        cluster->transport->find_least(number, 1);
    return status;
}

gpuc_status cluster_gather(Cluster *cluster, char *data, const size_t *starts)
{
    size_t size = starts[cluster->place.size];
    gpuc_status status = cluster_meet(cluster, size);
    double start = gpuc_clock();
    if (status != GPUC_OK)
        return status;
    cluster->transport->gather(data, starts);
    device_report_since(cluster->device, GPUC_EVENT_SEND, size * (cluster->place.size - 1), start);
    return GPUC_OK;
}

// ---- The end -----------------------------------------------------------------------------------

// In pieces, since memory may be what has run out.
static int relay_outcome(const Cluster *cluster, RankOutcome own, TextReceiver *receive,
                         void *context)
{
    uint64_t head[] = {(uint64_t)own.status, own.length};
    cluster->transport->broadcast(head, sizeof head, cluster->culprit);
    char piece[TEXT_PIECE_BYTES];
    for (size_t done = 0; done < head[1]; done += sizeof piece) {
        size_t length = smaller(head[1] - done, sizeof piece);
        if (cluster->place.rank == cluster->culprit)
            memcpy(piece, own.text + done, length);
        cluster->transport->broadcast(piece, length, cluster->culprit);
        receive(context, piece, length);
    }
    return (int)head[0];
}

int cluster_conclude(Cluster *cluster, RankOutcome own, TextReceiver *receive, void *context)
{
    static const char DIVERGED[] =
        "gpuc: error: the ranks have taken different paths through the program, as they can if "
        "their machines' math libraries round differently\n";
    if (!cluster->has_failed)
        meet(cluster, UINT64_MAX, own.status != EXIT_OK);
    if (cluster->has_diverged)
        own = (RankOutcome){EXIT_MACHINE_FAILURE, DIVERGED, sizeof DIVERGED - 1};
    else if (cluster->has_failed)
        return relay_outcome(cluster, own, receive, context);
    receive(context, own.text, own.length);
    return own.status;
}
