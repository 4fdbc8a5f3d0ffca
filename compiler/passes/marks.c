// Makes a kernel record which fields it stores to, with one bit for each.
//
// The arrays of a region share one buffer of marks, so a kernel needs only one more binding.
#include "passes/tracking.h"

#include <string.h>

enum {
    WORD_SHIFT = 5,
    WORD_BITS = 1 << WORD_SHIFT,
};

typedef struct {
    IrValue *marks;
    IrValue *first_word;
    bool may_be_untracked;
} MarkRange;

// A power of two, so that an element's marks cross from one word to the next only if they fill it.
uint32_t marks_per_element(const IrArrayType *array)
{
    uint32_t bits = 1;
    while (bits < array->field_count)
        bits *= 2;
    return bits;
}

const IrArrayType *marks_type(IrModule *module)
{
    IrArrayType type = *ir_array_of(module, SPACE_BUFFER, SCALAR_U32, 0);
    type.atomic = type.holds_marks = true;
    return arena_copy(module->arena, &type, sizeof type);
}

// ---- Marking -----------------------------------------------------------------------------------

// Most loops store to the same elements at every step, and a load costs far less than an atomic.
static void set_bits(IrBuilder *b, IrValue *marks, IrValue *word, IrValue *mask)
{
    IrValue *held = ir_binary(b, IR_AND, ir_flat_load(b, marks, word, 0), mask);
    IrInst *is_new = ir_begin_if(b, ir_binary(b, IR_NE, held, mask));
    ir_flat_atomic(b, ATOMIC_OR, marks, word, mask);
    ir_end_if(b, is_new);
}

static void mark_fields(IrBuilder *b, MarkRange range, const IrInst *store, IrValue *element)
{
    IrValue *bit =
        ir_binary_int(b, IR_MUL, element, marks_per_element(ir_access_array(store)->array));
    IrValue *word = ir_binary(b, IR_ADD, ir_as_unsigned(b, range.first_word),
                              ir_binary_int(b, IR_SHR, bit, WORD_SHIFT));
    IrValue *shift = ir_binary_int(b, IR_AND, bit, WORD_BITS - 1);
    uint32_t end = store->access.first_field + (uint32_t)ir_access_field_count(store), mask = 0;
    for (uint32_t field = store->access.first_field; field < end; field++) {
        mask |= 1U << field % WORD_BITS;
        if (field + 1 < end && (field + 1) % WORD_BITS != 0)
            continue;
        set_bits(b, range.marks, ir_binary_int(b, IR_ADD, word, field / WORD_BITS),
                 ir_binary(b, IR_SHL, ir_u32(b, mask), shift));
        mask = 0;
    }
}

// A store that faults ends the run, so its mark has only to stay within the array's.
static void mark_store(IrModule *module, MarkRange range, IrInst *store)
{
    // After the other stores of its region, which can then still merge.
    IrBuilder builder = ir_builder_before(module, store->parent->last, SIDE_DEVICE), *b = &builder;
    b->span = store->span;
    IrValue *element = ir_u32(b, 0), *length = ir_u32(b, 1);
    for (uint32_t axis = 0; axis < store->access.axes; axis++) {
        IrValue *size = ir_cast(b, SCALAR_U32, ir_access_size(store, axis));
        element = ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, element, size),
                            ir_cast(b, SCALAR_U32, ir_access_index(store, axis)));
        length = ir_binary(b, IR_MUL, length, size);
    }
    IrValue *marks =
        ir_live_checks(store) ? ir_binary(b, IR_LT, element, length) : ir_bool(module, true);
    if (range.may_be_untracked)
        marks = ir_binary(b, IR_AND, marks, ir_binary(b, IR_LE, ir_i32(b, 0), range.first_word));
    IrInst *branch = ir_is_integer(marks, 1) ? NULL : ir_begin_if(b, marks);
    mark_fields(b, range, store, element);
    if (branch)
        ir_end_if(b, branch);
}

// ---- The copy ----------------------------------------------------------------------------------

IrKernel *marks_copy_kernel(IrModule *module, const IrKernel *kernel, const IrValues *arrays)
{
    IrKernel *copy = arena_copy(module->arena, kernel, sizeof *kernel);
    copy->name =
        ir_claim_kernel_name(module, arena_printf(module->arena, "%s_marking", kernel->name));
    copy->id = (uint32_t)module->kernels.count;
    copy->is_marking = true;
    copy->forwarded = (IrValues){0};
    copy->func = ir_clone_func(module, kernel->func);
    copy->func->name = copy->name;
    vec_push(module->arena, &module->kernels, copy);

    IrRegion *body = copy->func->body;
    MarkRange range = {ir_add_parameter(module, body, SCALAR_U32, marks_type(module)),
                       .may_be_untracked = arrays->count > 1};
    range.marks->name = "marks";
    for (size_t k = 0; k < arrays->count; k++) {
        const IrValue *array = body->parameters.items[arrays->items[k]->position];
        range.first_word = ir_add_parameter(module, body, SCALAR_I32, NULL);
        range.first_word->name = "first_mark";
        IR_FOR_EACH (inst, body) {
            if (inst->op == IR_STORE && ir_access_array(inst) == array)
                mark_store(module, range, inst);
        }
    }
    return copy;
}
