// What a kernel's accesses to buffers would cost, by the direction in which its lanes lie. A
// subgroup pays for each sector of memory that it touches, and a CPU likewise for each cache line.
#ifndef SCHEDULE_TRAFFIC_H
#define SCHEDULE_TRAFFIC_H

#include "analysis/affine.h"

enum {
    SECTOR_BYTES = 32,
    SUBGROUP_LANES = 32,
};

// From one lane to the next, either a variable of the `forall` moves by 1 or a loop goes round.
typedef struct {
    const IrValue *variable;
    const IrInst *loop;
} Heading;

typedef struct {
    uint64_t sectors;
    uint64_t distance; // a rough sum of the strides, which tells a row's from a plane's
} Traffic;

// Of one run of the region. A store counts twice, since part of a sector must be read to be
// written.
Traffic traffic_of(Affine *affine, const IrRegion *region, Heading direction);

// In elements.
Poly traffic_stride(Affine *affine, const IrInst *access, Heading direction);

// The numbers from one lane's to the next's, if a CPU's vector holds several of them and they are
// no neighbours; otherwise 0.
int64_t traffic_interleaving(const IrInst *access, Poly stride, uint32_t lanes);

#endif
