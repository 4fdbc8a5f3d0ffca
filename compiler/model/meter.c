// What a request costs on a GPU. A buffer moves in sectors of 32 bytes, and starts at one. Shared
// memory has 32 banks, each of which serves one word at a turn.
#include "model/dispatch.h"

// In shared memory nothing is narrower than a word but an f16, and vectors have no padding.
static AccessBytes bytes_in_shared(const IrArrayType *type, size_t first, size_t last)
{
    AccessBytes bytes = {0};
    size_t alignment = 1;
    for (size_t k = 0; k < type->field_count; k++) {
        ScalarType field = type->fields[k].type;
        size_t size =
            larger(scalar_size(field), field == SCALAR_F16 ? sizeof(uint16_t) : BANK_BYTES);
        size_t offset = align_up(bytes.stride, size);
        bytes.offset = k == first ? offset : bytes.offset;
        bytes.size = k == last ? offset + size - bytes.offset : bytes.size;
        bytes.stride = offset + size;
        alignment = larger(alignment, size);
    }
    bytes.stride = align_up(bytes.stride, alignment);
    return bytes;
}

AccessBytes meter_bytes(const IrInst *access)
{
    const IrArrayType *type = ir_access_array(access)->array;
    size_t first = access->access.first_field, last = first + ir_access_field_count(access) - 1;
    if (type->space == SPACE_SHARED)
        return bytes_in_shared(type, first, last);
    size_t start = type->fields[first].offset;
    return (AccessBytes){type->stride, start,
                         type->fields[last].offset + scalar_size(type->fields[last].type) - start};
}

// Lanes are mostly in order already.
static void sort_indices(uint64_t *indices, uint32_t count)
{
    for (uint32_t k = 1; k < count; k++) {
        uint64_t index = indices[k];
        uint32_t place = k;
        for (; place > 0 && indices[place - 1] > index; place--)
            indices[place] = indices[place - 1];
        indices[place] = index;
    }
}

static void meter_sectors(Meter *meter, AccessBytes bytes, const uint64_t *indices, uint32_t lanes)
{
    uint64_t sectors = 0, next_sector = 0, distinct = 0;
    for (uint32_t k = 0; k < lanes; k++) {
        uint64_t start = indices[k] * bytes.stride + bytes.offset;
        uint64_t end_sector = divide_up(start + bytes.size, SECTOR_BYTES);
        sectors += end_sector - larger(next_sector, start / SECTOR_BYTES);
        next_sector = end_sector;
        distinct += k == 0 || indices[k] != indices[k - 1];
    }
    meter->cost += (double)sectors;
    meter->least += (double)divide_up(distinct * bytes.size, SECTOR_BYTES);
}

// Lanes that load or store one word share a turn. Atomic operations on it each need their own.
static void meter_turns(Meter *meter, AccessBytes bytes, const uint64_t *indices, uint32_t lanes,
                        bool is_atomic)
{
    uint32_t turns[BANK_COUNT] = {0};
    uint64_t words = 0, next_word = 0, most = 0;
    for (uint32_t k = 0; k < lanes; k++) {
        uint64_t start = indices[k] * bytes.stride + bytes.offset;
        uint64_t word = larger(is_atomic ? 0 : next_word, start / BANK_BYTES);
        for (next_word = divide_up(start + bytes.size, BANK_BYTES); word < next_word; word++) {
            most = larger(most, ++turns[word % BANK_COUNT]);
            words++;
        }
    }
    meter->cost += (double)most;
    meter->least += (double)divide_up(words, BANK_COUNT);
}

// Shared memory serves vectors of 4 words to 8 lanes at a time, and pairs to 16.
static uint32_t lanes_served_together(const IrArrayType *type)
{
    return type->space == SPACE_SHARED && type->is_vector ? BANK_COUNT * BANK_BYTES / type->stride
                                                          : MODEL_WARP_SIZE;
}

void meter_request(Meter *meter, const IrInst *access, uint64_t *indices, uint32_t lanes)
{
    const IrArrayType *type = ir_access_array(access)->array;
    for (uint32_t together = lanes_served_together(type); lanes > 0; lanes -= together) {
        together = together < lanes ? together : lanes;
        sort_indices(indices, together);
        if (type->space == SPACE_SHARED)
            meter_turns(meter, meter_bytes(access), indices, together, access->op == IR_ATOMIC);
        else
            meter_sectors(meter, meter_bytes(access), indices, together);
        indices += together;
    }
}

// ---- Instructions ------------------------------------------------------------------------------

static bool only_renames_bits(const IrInst *inst)
{
    if (inst->op != IR_CAST)
        return inst->op == IR_BITCAST;
    ScalarType to = ir_result(inst)->type, from = ir_operand(inst, 0)->type;
    return scalar_is_integer(to) && scalar_is_integer(from) && scalar_size(to) == scalar_size(from);
}

// A driver keeps a local array in registers if its indices are constants. The yield of a loop's
// header is its branch.
uint32_t meter_weight(const IrInst *inst)
{
    if (ir_is_access(inst->op))
        return ir_access_array(inst)->array->space != SPACE_PRIVATE ||
               !ir_access_index(inst, 0)->is_constant;
    const IrInst *owner = inst->parent->owner;
    if (inst->op == IR_YIELD)
        return owner && owner->op == IR_LOOP && inst->parent == owner->regions[IR_HEADER];
    return inst->op != IR_STORAGE && inst->op != IR_LOOP && !only_renames_bits(inst);
}

static uint32_t weigh_region(const IrRegion *region)
{
    uint32_t weight = 0;
    for (const IrInst *inst = region->first; inst; inst = inst->next)
        weight += meter_weight(inst);
    return weight;
}

// A loop's header has no stop of its own, and goes with the body.
const uint32_t *meter_weigh_regions(Arena *arena, const Code *code)
{
    uint32_t *weights = arena_array(arena, uint32_t, code->instructions.count);
    for (size_t k = 0; k < code->instructions.count; k++) {
        const VmInst *at = &code->instructions.items[k];
        if (at->opcode != BC_DELEGATE || at->source->op != IR_YIELD)
            continue;
        const IrInst *owner = at->source->parent->owner;
        weights[k] = weigh_region(at->source->parent);
        if (owner && owner->op == IR_LOOP)
            weights[k] += weigh_region(owner->regions[IR_HEADER]);
    }
    return weights;
}
