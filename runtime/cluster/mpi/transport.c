#include "cluster/transport.h"

#include <mpi.h>
#include <stdlib.h>

#include "core/sizes.h"

enum {
    MAX_BYTES = 1 << 30, // in one call, whose count is an int
    OUT_OF_MEMORY_STATUS = 3,
};

// The other ranks are already under way, so there is no quieter way out.
static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory) {
        MPI_Abort(MPI_COMM_WORLD, OUT_OF_MEMORY_STATUS);
        abort();
    }
    return memory;
}

static Neighbours place_in(MPI_Comm group)
{
    int place, count;
    MPI_Comm_rank(group, &place);
    MPI_Comm_size(group, &count);
    return (Neighbours){(uint32_t)place, (uint32_t)count};
}

// A device has threads of its own, which never call MPI.
static RankPlace start(uint32_t first_core)
{
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm machine, cores;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_split(machine, (int)first_core, 0, &cores);
    Neighbours world = place_in(MPI_COMM_WORLD);
    RankPlace place = {world.place, world.count, place_in(machine), place_in(cores)};
    MPI_Comm_free(&cores);
    MPI_Comm_free(&machine);
    return place;
}

// A launcher kills the other ranks as soon as one has exited with a failure.
static void finish(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}

static void find_least(int64_t *numbers, size_t count)
{
    MPI_Allreduce(MPI_IN_PLACE, numbers, (int)count, MPI_INT64_T, MPI_MIN, MPI_COMM_WORLD);
}

static void broadcast(void *data, size_t size, uint32_t root)
{
    for (size_t done = 0; done < size; done += MAX_BYTES)
        MPI_Bcast((char *)data + done, (int)smaller(size - done, MAX_BYTES), MPI_BYTE, (int)root,
                  MPI_COMM_WORLD);
}

static void gather(char *data, const size_t *starts)
{
    size_t ranks = place_in(MPI_COMM_WORLD).count;
    int *sizes = allocate(2 * ranks, sizeof *sizes), *offsets = sizes + ranks;
    for (size_t rank = 0; rank < ranks; rank++) {
        offsets[rank] = (int)starts[rank];
        sizes[rank] = (int)(starts[rank + 1] - starts[rank]);
    }
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, data, sizes, offsets, MPI_BYTE, MPI_COMM_WORLD);
    free(sizes);
}

static void exchange(const RankMessage *messages, size_t count)
{
    size_t pieces = 0;
    for (size_t k = 0; k < count; k++)
        pieces += divide_up(messages[k].size, MAX_BYTES);
    MPI_Request *requests = (MPI_Request *)allocate(pieces, sizeof(MPI_Request)), *next = requests;
    for (const RankMessage *m = messages; m < messages + count; m++) {
        for (size_t done = 0; done < m->size; done += MAX_BYTES, next++) {
            int size = (int)smaller(m->size - done, MAX_BYTES);
            if (m->is_sent)
                MPI_Isend(m->data + done, size, MPI_BYTE, (int)m->peer, 0, MPI_COMM_WORLD, next);
            else
                MPI_Irecv(m->data + done, size, MPI_BYTE, (int)m->peer, 0, MPI_COMM_WORLD, next);
        }
    }
    for (MPI_Request *request = requests; request < next; request++)
        MPI_Wait(request, MPI_STATUS_IGNORE);
    free((void *)requests);
}

#if defined(OPEN_MPI)
#define IMPLEMENTATION "Open MPI"
#elif defined(MPICH)
#define IMPLEMENTATION "MPICH"
#else
#define IMPLEMENTATION "its MPI"
#endif

const Transport gpuc_transport = {GPUC_VERSION, IMPLEMENTATION, start,  finish,
                                  find_least,   broadcast,      gather, exchange};
