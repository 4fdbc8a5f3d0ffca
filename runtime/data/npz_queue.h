// Arrays on their way into .npz files. Several may go into one archive, beside the members that it
// has, so each waits as a .npy file and the archives are put together when the outputs commit.
#ifndef DATA_NPZ_QUEUE_H
#define DATA_NPZ_QUEUE_H

#include "data/formats.h"

typedef struct QueuedMember QueuedMember;

// Starts as zeros.
typedef struct {
    QueuedMember *items;
    size_t count;
    size_t capacity;
    FILE *spool; // a nameless file that holds them all
} NpzQueue;

// `target` is the archive's path without links. The caller has given the queue a spool.
gpuc_status npz_queue_add(NpzQueue *queue, const DataFile *file, const char *target);

// Adds each archive to `outputs`. Until npz_queue_clear, any other commit to them waits.
gpuc_status npz_queue_pack(NpzQueue *queue, gpuc_device *device, gpuc_outputs *outputs);

void npz_queue_clear(NpzQueue *queue);

#endif
