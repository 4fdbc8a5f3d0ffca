// Arrays and their accesses.
//
// A buffer has the layout of the ABI. Any other array is a C array for each field, of the type in
// which registers hold it. A private one whose contents differ between lanes is an array of
// vectors.
#include <inttypes.h>
#include <stdlib.h>

#include "target/cpu/places.h"

enum {
    MAX_STACK_BYTES = 4096, // of one field. The C compiler may keep such an array in registers
    MAX_OFFSET = 1 << 28,
    MAX_STACK_TOTAL = 64 << 10,
    MAX_NEAR_STEP = 1 << 20, // times the lanes, this fits an index
};

// ---- Declarations ------------------------------------------------------------------------------

void gang_declare_buffer(GangWriter *w, const IrValue *buffer, const char *address)
{
    text_printf(w->arena, &w->declarations, "  char *const a%" PRIu32 " = %s;\n", buffer->id,
                address);
}

static const char *field_name(GangWriter *w, const IrValue *array, uint32_t field)
{
    return gang_text(w, "a%" PRIu32 "_%" PRIu32, array->id, field);
}

static const char *table_column(GangWriter *w, const IrArrayType *table, uint32_t field)
{
    Text numbers = {0};
    for (size_t k = field; k < ir_field_total(table); k += table->field_count)
        text_add_item(w->arena, &numbers, "%s",
                      gang_literal(w, table->fields[field].type, table->contents[k]));
    return text_string(&numbers);
}

// Even an empty array has the element that a bad read takes. One of vectors starts as zeros, since
// to a C compiler a blend with what is undefined is undefined in all lanes.
static const char *field_declaration(GangWriter *w, const IrValue *array, uint32_t field)
{
    const IrArrayType *shape = array->array;
    bool is_vector = gang_is_vector(w, array);
    ScalarType held = gang_carrier(shape->fields[field].type);
    const char *type = gang_type(w, held, is_vector), *name = field_name(w, array, field);
    uint64_t count = shape->capacity > 0 ? shape->capacity : 1;
    uint64_t bytes = count * scalar_size(held) * (is_vector ? w->lanes : 1);
    if (shape->contents)
        return gang_text(w, "static const %s %s[%" PRIu64 "] = {%s}", type, name, count,
                         table_column(w, shape, field));
    bool is_shared = shape->space == SPACE_SHARED;
    if (!is_shared && !w->has_barriers && bytes <= MAX_STACK_BYTES &&
        (w->stack_bytes += bytes) <= MAX_STACK_TOTAL)
        return gang_text(w, "%s %s[%" PRIu64 "]%s", type, name, count, is_vector ? " = {0}" : "");
    return gang_text(w, "%s *const %s = (%s *)(%s + %" PRIu64 ")", type, name, type,
                     is_shared ? "call->scratch" : "frame",
                     gang_reserve(is_shared ? &w->block_bytes : &w->frame_bytes, bytes));
}

void gang_declare_storage(GangWriter *w, const IrValue *array)
{
    for (uint32_t field = 0; field < array->array->field_count; field++)
        text_printf(w->arena, &w->declarations, "  %s;\n", field_declaration(w, array, field));
}

// ---- Places ------------------------------------------------------------------------------------

GangPlace gang_place(GangWriter *w, GangField accessed)
{
    const IrInst *access = accessed.access;
    const IrValue *array = ir_access_array(access);
    uint32_t number = access->access.first_field + (uint32_t)accessed.position;
    const IrField *field = &array->array->fields[number];
    GangPlace place = {gang_carrier(field->type), .start = field_name(w, array, number), .step = 1,
                       ir_access_index(access, 0), gang_is_vector(w, array)};
    if (array->array->space == SPACE_BUFFER) {
        place.stored = field->type;
        place.may_stream = w->streamed_uses && !w->streamed_uses[array->position].loaded &&
                           scalar_bits(field->type) >= 32;
        place.step = array->array->stride / scalar_size(field->type);
        const char *type = field->type == SCALAR_F16    ? "u16"
                           : field->type == SCALAR_BOOL ? "u8"
                                                        : scalar_name(field->type);
        place.start =
            gang_text(w, "((%s *)(a%" PRIu32 " + %" PRIu32 "))", type, array->id, field->offset);
    }
    place.bits = scalar_name(scalar_integer(8 * scalar_size(place.stored), false));
    return place;
}

// The index of a lane that is masked off may be below zero.
static const char *address(GangWriter *w, const GangPlace *place, const char *index)
{
    if (place->step == 1)
        return gang_text(w, "%s + (i32)(%s)", place->start, index);
    return gang_text(w, "%s + (i32)(%s) * %" PRId64 "ll", place->start, index, place->step);
}

// The index's constant term is added in 64 bits, where the C compiler can leave it to the
// instruction; the rest then fits an i32, or a u32 if the constant is negative.
const char *gang_first_address(GangWriter *w, const GangPlace *place)
{
    const char *index = gang_name(w, place->index);
    int64_t offset = poly_offset(affine_of(&w->forms.affine, place->index));
    if (offset == 0 || llabs(offset) > MAX_OFFSET || (offset < 0 && w->mask))
        return address(w, place, index);
    return gang_text(w, "%s + ((i64)(%s)(%s - %" PRId64 ") + %" PRId64 ") * %" PRId64, place->start,
                     offset > 0 ? "i32" : "u32", index, offset, offset, place->step);
}

int64_t gang_lane_step(const GangWriter *w, const GangPlace *place)
{
    int64_t step = lane_form(&w->forms, place->index).stride * place->step;
    bool has_start = step > 0 || !w->mask;
    return has_start && !place->is_by_lane && llabs(step) <= MAX_NEAR_STEP ? step : 0;
}

// The first arguments of a gather or a scatter.
static const char *scattered(GangWriter *w, const GangPlace *place)
{
    const char *indices = gang_convert(w, "i32", true, gang_vector(w, place->index));
    int64_t step = gang_lane_step(w, place);
    if (place->is_by_lane)
        return gang_text(w, "%s, %s * LANES + LANE_NUMBERS, 1", place->start, indices);
    if (step != 0)
        return gang_text(w, "%s, LANE_NUMBERS * %" PRId64 ", 1", gang_first_address(w, place),
                         step);
    return gang_text(w, "%s, %s, %" PRId64, place->start, indices, place->step);
}

// ---- Between memory and registers --------------------------------------------------------------

const char *gang_unpack(GangWriter *w, ScalarType stored, bool is_vector, const char *bits)
{
    const char *suffix = is_vector ? "v" : "";
    if (stored == SCALAR_F16)
        return gang_text(w, "unpack_f16%s(%s)", suffix, gang_convert(w, "u32", is_vector, bits));
    if (stored == SCALAR_BOOL)
        return gang_text(w, "-%s", gang_convert(w, "i32", is_vector, bits));
    if (!is_vector)
        return bits;
    const char *value = gang_text(w, "(%sv)(%s)", scalar_name(gang_carrier(stored)), bits);
    return scalar_is_signed(stored) ? gang_narrow(w, stored, true, value) : value;
}

const char *gang_pack(GangWriter *w, const GangPlace *place, bool is_vector, const char *value)
{
    if (place->stored == SCALAR_F16)
        value = gang_text(w, "pack_f16%s(%s)", is_vector ? "v" : "", value);
    if (place->stored == SCALAR_BOOL)
        value = gang_text(w, "%s & 1", value);
    if (!is_vector)
        return value;
    return gang_text(w, "(%s)(%s)", scalar_bits(place->stored) == 64 ? "u64v" : "u32v", value);
}

static const char *reversed(GangWriter *w, const GangPlace *place, const char *vector)
{
    return gang_text(w, "permute_%s(%s, LANES - 1 - LANE_NUMBERS)",
                     gang_type(w, gang_carrier(place->stored), true), vector);
}

// ---- Indices that are likely to be consecutive -------------------------------------------------

// Such an index is tested at run time. What all lanes add to it is left out of the test, so that
// the accesses to several rows can share one.
typedef struct {
    const char *test;
    const char *address;
} LikelyRun;

static bool find_likely_run(GangWriter *w, const GangPlace *place, LikelyRun *run)
{
    const IrValue *varying = place->index;
    if (place->step != 1 || place->is_by_lane || !gang_is_vector(w, varying) ||
        scalar_bits(varying->type) != 32 || !lane_forms_suggest_a_run(&w->forms, varying))
        return false;
    const char *first = "0";
    while (ir_defined_by(varying, IR_ADD)) {
        size_t common = gang_is_uniform(w, ir_operand(varying->inst, 0)) ? 0 : 1;
        if (!gang_is_uniform(w, ir_operand(varying->inst, common)) || w->has_barriers)
            break;
        first = gang_text(w, "%s + %s", first, gang_name(w, ir_operand(varying->inst, common)));
        varying = ir_operand(varying->inst, 1 - common);
    }
    const char *indices = gang_vector(w, varying);
    *run = (LikelyRun){gang_text(w, "!UNLIKELY(!is_run((i32v)%s))", indices),
                       address(w, place, gang_text(w, "%s + %s[0]", first, indices))};
    return true;
}

// ---- Loads -------------------------------------------------------------------------------------

static const char *load_run(GangWriter *w, const GangPlace *place, const char *at)
{
    if (!w->mask)
        return gang_text(w, "load_%s(%s)", place->bits, at);
    const char *load = gang_text(w, "load_some_%s(%s, %s)", place->bits, at, w->mask);
    return w->lies_along_loops ? gang_text(w, "(fetch_ahead(%s), %s)", at, load) : load;
}

static const char *load_vector(GangWriter *w, const GangPlace *place)
{
    const char *at = gang_first_address(w, place);
    int64_t step = gang_lane_step(w, place);
    if (step == 1)
        return gang_unpack(w, place->stored, true, load_run(w, place, at));
    if (step == -1) {
        const char *bits = load_run(w, place, gang_text(w, "%s - (LANES - 1)", at));
        return reversed(w, place, gang_unpack(w, place->stored, true, bits));
    }
    const char *bits =
        gang_text(w, "gather_%s(%s, %s)", place->bits, scattered(w, place), gang_mask(w));
    LikelyRun run;
    if (find_likely_run(w, place, &run))
        bits = gang_text(w, "%s ? %s : %s", run.test, load_run(w, place, run.address), bits);
    return gang_unpack(w, place->stored, true, bits);
}

static const char *load_field(GangWriter *w, const GangPlace *place, const IrValue *result)
{
    if (!gang_is_uniform(w, place->index))
        return load_vector(w, place);
    const char *element = gang_text(w, "*(%s)", gang_first_address(w, place));
    if (place->is_by_lane)
        return element;
    const char *value = gang_unpack(w, place->stored, false, element);
    return gang_is_vector(w, result)
               ? gang_text(w, "splat_%s(%s)", gang_type(w, gang_carrier(result->type), true), value)
               : value;
}

void gang_write_load(GangWriter *w, const IrInst *load)
{
    for (GangField field = {load, 0}; field.position < load->results.count; field.position++) {
        GangPlace place = gang_place(w, field);
        const IrValue *result = gang_loaded(field);
        if (w->is_loaded[result->id])
            continue;
        if (gang_is_interleaved(w, field))
            gang_load_interleaved(w, field);
        else
            gang_define(w, result, gang_from_numbers(w, result, load_field(w, &place, result)));
        w->is_loaded[result->id] = true;
    }
}

// ---- Stores ------------------------------------------------------------------------------------

const char *gang_store_whole(GangWriter *w, const GangPlace *place, const char *at,
                             const char *bits)
{
    return place->may_stream ? gang_text(w, "stream_%s(%s, %s, streams)", place->bits, at, bits)
                             : gang_text(w, "store_%s(%s, %s)", place->bits, at, bits);
}

static const char *store_run(GangWriter *w, const GangPlace *place, const char *at,
                             const char *bits)
{
    return w->mask ? gang_text(w, "store_some_%s(%s, %s, %s)", place->bits, at, bits, w->mask)
                   : gang_store_whole(w, place, at, bits);
}

static const char *store_vector(GangWriter *w, const GangPlace *place, const char *vector)
{
    const char *at = gang_first_address(w, place);
    int64_t step = gang_lane_step(w, place);
    if (step == -1)
        return store_run(w, place, gang_text(w, "%s - (LANES - 1)", at),
                         gang_pack(w, place, true, reversed(w, place, vector)));
    const char *bits = gang_pack(w, place, true, vector);
    if (step == 1)
        return store_run(w, place, at, bits);
    const char *scatter = gang_text(w, "scatter_%s(%s, %s, %s)", place->bits, scattered(w, place),
                                    bits, gang_mask(w));
    LikelyRun run;
    return find_likely_run(w, place, &run)
               ? gang_text(w, "%s ? %s : %s", run.test, store_run(w, place, run.address, bits),
                           scatter)
               : scatter;
}

static const char *store_field(GangWriter *w, const GangPlace *place, const IrValue *value)
{
    if (!gang_is_uniform(w, place->index))
        return store_vector(w, place, gang_numbers(w, value, true));
    const char *element = gang_text(w, "*(%s)", gang_first_address(w, place));
    if (place->is_by_lane && w->mask)
        return gang_text(w, "%s = select_%s(%s, %s, %s)", element,
                         gang_type(w, place->stored, true), w->mask, gang_numbers(w, value, true),
                         element);
    if (place->is_by_lane)
        return gang_text(w, "%s = %s", element, gang_numbers(w, value, true));
    const char *store =
        gang_text(w, "%s = %s", element, gang_pack(w, place, false, gang_lane(w, value)));
    return gang_is_uniform(w, value)
               ? store
               : gang_text(w, "{ int lane = last_lane(%s); %s; }", gang_mask(w), store);
}

// Whether the index is one of a table of cursors, as in `at = next[k]; next[k] = at + 1`. Those
// make more streams of stores than a processor follows by itself.
static bool is_cursor(const IrValue *index)
{
    const IrInst *load = ir_defined_by(index, IR_LOAD);
    for (const IrInst *inst = load; inst; inst = inst->next) {
        if (inst->op != IR_STORE || ir_access_array(inst) != ir_access_array(load))
            continue;
        const IrInst *step = ir_defined_by(vec_last(&inst->operands), IR_ADD);
        return step && ir_operand(step, 0) == index && ir_is_integer(ir_operand(step, 1), 1);
    }
    return false;
}

void gang_write_store(GangWriter *w, const IrInst *store)
{
    GangPlace first = gang_place(w, (GangField){store, 0});
    if (ir_accesses_buffer(store) && gang_is_uniform(w, first.index) && is_cursor(first.index))
        gang_line(w, "__builtin_prefetch((char *)(%s) + CPU_ALIGNMENT, 1);",
                  gang_first_address(w, &first));
    for (size_t k = 0; k < ir_access_field_count(store); k++) {
        GangField field = {store, k};
        GangPlace place = gang_place(w, field);
        if (gang_is_interleaved(w, field))
            vec_push(w->arena, &w->pending, field);
        else
            gang_line(w, "%s;", store_field(w, &place, gang_stored(field)));
    }
}

// ---- Atomics -----------------------------------------------------------------------------------

// A vector is spilled once, and not for each lane.
static const char *each_lane(GangWriter *w, const IrValue *value, const char *name)
{
    if (!gang_is_vector(w, value))
        return gang_lane(w, value);
    gang_line(w, "%s %s[LANES];", gang_type(w, value->type, false), name);
    gang_line(w, "*(%s_unaligned *)%s = %s;", gang_type(w, value->type, true), name,
              gang_name(w, value));
    gang_line(w, "SPILL(%s);", name);
    return gang_text(w, "%s[lane]", name);
}

static const char *atomic_call(GangWriter *w, const IrInst *atomic)
{
    static const char *const NAMES[] = {
#define X(name, text) text,
        ATOMIC_OPS(X)
#undef X
    };
    GangPlace place = gang_place(w, (GangField){atomic, 0});
    const char *at = address(w, &place, each_lane(w, place.index, "indices"));
    const char *value =
        ir_is_atomic_load(atomic) ? "0" : each_lane(w, vec_last(&atomic->operands), "values");
    const char *expected =
        atomic->access.atomic == ATOMIC_COMPARE_EXCHANGE
            ? each_lane(w, ir_operand(atomic, ir_access_values(atomic)), "expected")
            : "0";
    return gang_text(w, "%s%s_%s(%s, %s, %s)", ir_accesses_buffer(atomic) ? "atomic" : "plain",
                     NAMES[atomic->access.atomic] + sizeof "atomic" - 1, scalar_name(place.stored),
                     at, value, expected);
}

void gang_write_atomic(GangWriter *w, const IrInst *atomic)
{
    const IrValue *result = ir_result(atomic);
    if (w->lanes == 1) {
        gang_define(w, result, atomic_call(w, atomic));
        return;
    }
    gang_define(w, result, "{0}");
    gang_line(w, "{");
    gang_line(w, "%s olds[LANES] = {0};", gang_type(w, result->type, false));
    const char *update = atomic_call(w, atomic);
    if (w->mask)
        gang_line(w, "FOR_LANES_OF (lane, %s) olds[lane] = %s;", w->mask, update);
    else
        gang_line(w, "FOR_LANES (lane) olds[lane] = %s;", update);
    gang_line(w, "%s = *(%s_unaligned *)olds;", gang_name(w, result),
              gang_type(w, result->type, true));
    gang_line(w, "}");
}
