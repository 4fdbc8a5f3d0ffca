#include "schedule/traffic.h"

#include <stdlib.h>

#include "analysis/cost.h"
#include "analysis/loops.h"

enum {
    // Stand for what is known only at run time.
    UNKNOWN_TRIPS = 64,
    UNKNOWN_SIZE = 256,
    MAX_DISTANCE = 1 << 24,
};

Poly traffic_stride(Affine *affine, const IrInst *access, Heading direction)
{
    Poly index = affine_index(affine, access);
    return direction.loop
               ? affine_loop_stride(affine, index, direction.loop)
               : affine_stride(affine, index, direction.variable, poly_constant(affine->arena, 1));
}

static uint64_t likely_distance(Poly stride)
{
    if (stride.lost || stride.count == 0)
        return stride.lost ? MAX_DISTANCE : 0;
    uint64_t distance = (uint64_t)llabs(stride.terms[0].coefficient);
    for (size_t k = 0; k < MAX_DEGREE && stride.terms[0].atoms[k]; k++)
        distance = cost_product(distance, UNKNOWN_SIZE);
    return distance < MAX_DISTANCE ? distance : MAX_DISTANCE;
}

static Traffic traffic_of_access(Affine *affine, const IrInst *access, Heading direction)
{
    uint64_t distance = likely_distance(traffic_stride(affine, access, direction));
    uint64_t sectors =
        distance * ir_access_array(access)->array->stride * SUBGROUP_LANES / SECTOR_BYTES;
    sectors = sectors < 1 ? 1 : sectors < SUBGROUP_LANES ? sectors : SUBGROUP_LANES;
    uint64_t weight = access->op == IR_LOAD ? 1 : 2;
    return (Traffic){weight * sectors, weight * distance};
}

static void add_traffic(Traffic *sum, Traffic part, uint64_t times)
{
    sum->sectors = cost_product(sum->sectors + cost_product(part.sectors, times), 1);
    sum->distance = cost_product(sum->distance + cost_product(part.distance, times), 1);
}

static uint64_t likely_runs(const IrInst *inst)
{
    if (inst->op != IR_LOOP)
        return 1;
    TripCount trips = loop_trip_count(inst);
    return trips.is_bounded && trips.most < UNKNOWN_TRIPS ? trips.most : UNKNOWN_TRIPS;
}

Traffic traffic_of(Affine *affine, const IrRegion *region, Heading direction)
{
    Traffic sum = {0};
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        if (ir_accesses_buffer(inst))
            add_traffic(&sum, traffic_of_access(affine, inst, direction), 1);
        for (size_t k = 0; k < inst->region_count; k++)
            add_traffic(&sum, traffic_of(affine, inst->regions[k], direction), likely_runs(inst));
    }
    return sum;
}

int64_t traffic_interleaving(const IrInst *access, Poly stride, uint32_t lanes)
{
    const IrArrayType *array = ir_access_array(access)->array;
    int64_t elements = poly_is_constant(stride) ? poly_offset(stride) : 0;
    if (array->space != SPACE_BUFFER || elements <= 0 || elements > lanes)
        return 0;
    uint32_t size = scalar_size(array->fields[access->access.first_field].type);
    int64_t step = elements * (array->stride / size);
    return step > 1 && step <= lanes ? step : 0;
}
