// Accesses whose lanes lie a few numbers apart, as those to a field or to a colour channel do.
//
// The accesses that fall between the same two lanes make a *bundle*, which is moved as whole
// vectors and sorted by shuffles. Its loads are made together with the first, and its stores are
// put off until something could tell. Memory is read from the bundle's first number to its last,
// and no number is written that the program does not write.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "target/cpu/places.h"

enum {
    MAX_LANES = 16,
    MAX_LOOKAHEAD = 512, // instructions
    MAX_PENDING = 64,
    QUICK_MASK_BYTES = 64, // only a processor with such vectors masks any access quickly
    NOTHING = -1,
};

typedef struct {
    GangField field;
    int64_t place; // in numbers, from the bundle's first
} Strand;

typedef struct {
    GangPlace start; // the first number is `offset` numbers from there
    int64_t offset;
    int64_t step;
    VEC(Strand) strands;
} Bundle;

// An expression, and the place in the bundle of the number in each of its lanes.
typedef struct {
    const char *text;
    int64_t holds[MAX_LANES];
} Shuffled;

// ---- Distances ---------------------------------------------------------------------------------

static int64_t step_of(GangWriter *w, GangField field)
{
    GangPlace place = gang_place(w, field);
    return gang_lane_step(w, &place);
}

bool gang_is_interleaved(GangWriter *w, GangField field)
{
    int64_t step = step_of(w, field);
    return step > 1 && step <= w->lanes;
}

static const IrField *declaration_of(GangField field)
{
    return &ir_access_array(field.access)
                ->array->fields[field.access->access.first_field + field.position];
}

// Whether they are numbers of one size that lie a constant apart in every lane, and how far.
static bool find_distance(GangWriter *w, GangField from, GangField to, int64_t *distance)
{
    const IrValue *array = ir_access_array(from.access);
    const IrField *first = declaration_of(from), *second = declaration_of(to);
    int64_t size = scalar_size(first->type);
    if (array != ir_access_array(to.access) || size != scalar_size(second->type) ||
        (array->array->space != SPACE_BUFFER && first != second) ||
        step_of(w, from) != step_of(w, to) ||
        !affine_distance(affine_of(&w->forms.affine, ir_access_index(from.access, 0)),
                         affine_of(&w->forms.affine, ir_access_index(to.access, 0)), distance))
        return false;
    *distance = (int32_t)*distance * gang_place(w, from).step +
                ((int64_t)second->offset - first->offset) / size;
    return true;
}

// Whether the lanes of the access meet those of a pending store out of step.
static bool crosses_pending(GangWriter *w, GangField field)
{
    for (size_t k = 0; k < w->pending.count; k++) {
        GangField store = w->pending.items[k];
        int64_t distance, step = step_of(w, store);
        if (ir_access_array(store.access) != ir_access_array(field.access) ||
            declaration_of(store) != declaration_of(field))
            continue;
        if (!find_distance(w, store, field, &distance) ||
            (distance != 0 && distance % step == 0 && llabs(distance) < step * w->lanes))
            return true;
    }
    return false;
}

// What the last pending store to the same place stores, or null.
static const IrValue *pending_value(GangWriter *w, GangField field)
{
    for (size_t k = w->pending.count; k-- > 0;) {
        int64_t distance;
        if (find_distance(w, w->pending.items[k], field, &distance) && distance == 0)
            return gang_stored(w->pending.items[k]);
    }
    return NULL;
}

// Takes the field if the bundle then still fits between two lanes.
static bool bundle_add(GangWriter *w, Bundle *bundle, GangField field)
{
    int64_t place = 0;
    if (bundle->strands.count == 0) {
        *bundle = (Bundle){gang_place(w, field), .step = step_of(w, field)};
    } else if (!find_distance(w, bundle->strands.items[0].field, field, &place)) {
        return false;
    }
    place -= bundle->offset;
    for (size_t k = 0; k < bundle->strands.count; k++) {
        if (llabs(place - bundle->strands.items[k].place) >= bundle->step)
            return false;
    }
    vec_push(w->arena, &bundle->strands, (Strand){field, place});
    for (size_t k = 0; place < 0 && k < bundle->strands.count; k++)
        bundle->strands.items[k].place -= place;
    bundle->offset += place < 0 ? place : 0;
    return true;
}

static const char *bundle_address(GangWriter *w, const Bundle *bundle, int64_t place)
{
    return gang_text(w, "%s + %" PRId64, gang_first_address(w, &bundle->start),
                     bundle->offset + place);
}

// The first arguments of a gather or a scatter.
static const char *scattered(GangWriter *w, const Bundle *bundle, Strand strand)
{
    return gang_text(w, "%s, LANE_NUMBERS * %" PRId64 ", 1",
                     bundle_address(w, bundle, strand.place), bundle->step);
}

// ---- Shuffles ----------------------------------------------------------------------------------

static Shuffled evenly(const GangWriter *w, const char *text, int64_t first, int64_t step)
{
    Shuffled vector = {.text = text};
    for (uint32_t lane = 0; lane < w->lanes; lane++)
        vector.holds[lane] = first + lane * step;
    return vector;
}

static int64_t lane_that_holds(const GangWriter *w, const Shuffled *vector, int64_t place)
{
    for (uint32_t lane = 0; lane < w->lanes; lane++) {
        if (vector->holds[lane] == place)
            return lane;
    }
    return NOTHING;
}

// Gathers the places from `first` on from the sources, of which a later one wins. A lane holds
// NOTHING if no source has its number.
static Shuffled pick(GangWriter *w, const Shuffled *sources, size_t count, int64_t first,
                     int64_t step)
{
    Shuffled picked = sources[0];
    for (size_t k = count > 1; k < count; k++) {
        Shuffled next = evenly(w, NULL, first, step);
        Text lanes = {0};
        for (uint32_t lane = 0; lane < w->lanes; lane++) {
            int64_t from = lane_that_holds(w, &sources[k], next.holds[lane]);
            from = from != NOTHING ? from + (k > 0 ? w->lanes : 0)
                                   : lane_that_holds(w, &picked, next.holds[lane]);
            next.holds[lane] = from == NOTHING ? NOTHING : next.holds[lane];
            text_add_item(w->arena, &lanes, "%" PRId64, from == NOTHING ? lane : from);
        }
        next.text =
            gang_text(w, "SHUFFLE(%s, %s, %s)", picked.text, sources[k].text, text_string(&lanes));
        picked = next;
    }
    return picked;
}

// An even step is halved first, in shuffles that the C compiler shares between strands.
static const char *pick_strand(GangWriter *w, const Shuffled *loaded, int64_t step, int64_t place)
{
    Shuffled vectors[MAX_LANES];
    size_t count = (size_t)step;
    memcpy(vectors, loaded, count * sizeof *vectors);
    for (int64_t apart = 2; count % 2 == 0 && count > 2; apart *= 2) {
        count /= 2;
        for (size_t k = 0; k < count; k++)
            vectors[k] =
                pick(w, &vectors[2 * k], 2, (int64_t)k * apart * w->lanes + place % apart, apart);
    }
    return pick(w, vectors, count, place, step).text;
}

// ---- Either kind -------------------------------------------------------------------------------

static bool has_quick_masks(const GangWriter *w, const Bundle *bundle)
{
    uint32_t bytes = w->shader->options->profile.vector_bytes;
    return bytes >= QUICK_MASK_BYTES &&
           w->lanes * scalar_size(gang_carrier(bundle->start.stored)) <= bytes;
}

static uint32_t places_of(const Bundle *bundle)
{
    uint32_t places = 0;
    for (size_t k = 0; k < bundle->strands.count; k++)
        places |= 1U << bundle->strands.items[k].place;
    return places;
}

// The numbers of the vector from `first` on that belong to a strand and to a lane that runs.
static const char *mask_from(GangWriter *w, const Bundle *bundle, int64_t first)
{
    Text lanes = {0};
    for (int64_t place = first; place < first + w->lanes; place++)
        text_add_item(w->arena, &lanes, "%" PRId64,
                      places_of(bundle) >> place % bundle->step & 1 ? place / bundle->step
                                                                    : w->lanes);
    return gang_text(w, "mask_of(SHUFFLE(numbers_of(%s), (i32v){0}, %s))", gang_mask(w),
                     text_string(&lanes));
}

// Without quick masks, only a whole gang moves vectors.
static void write_bundle(GangWriter *w, const Bundle *bundle,
                         void (*write_vectors)(GangWriter *, const Bundle *, bool is_masked),
                         void (*write_strand)(GangWriter *, const Bundle *, Strand))
{
    bool may_go_by_lane = w->mask && !has_quick_masks(w, bundle);
    gang_line(w, "%s{", may_go_by_lane ? gang_text(w, "if (all(%s)) ", w->mask) : "");
    write_vectors(w, bundle, w->mask && !may_go_by_lane);
    if (may_go_by_lane) {
        gang_line(w, "} else {");
        for (size_t k = 0; k < bundle->strands.count; k++)
            write_strand(w, bundle, bundle->strands.items[k]);
    }
    gang_line(w, "}");
}

// Whether accesses stay on their side of it.
static bool is_fence(const IrInst *inst)
{
    return !inst->next || inst->region_count > 0 || inst->op == IR_BARRIER || inst->op == IR_WARP ||
           inst->op == IR_ATOMIC;
}

// ---- Loads -------------------------------------------------------------------------------------

static void assign(GangWriter *w, Strand strand, const char *bits)
{
    const IrValue *result = gang_loaded(strand.field);
    const char *numbers = gang_unpack(w, gang_place(w, strand.field).stored, true, bits);
    gang_line(w, "%s = %s;", gang_name(w, result), gang_from_numbers(w, result, numbers));
}

static void load_strand(GangWriter *w, const Bundle *bundle, Strand strand)
{
    assign(w, strand,
           gang_text(w, "gather_%s(%s, %s)", bundle->start.bits, scattered(w, bundle, strand),
                     gang_mask(w)));
}

static void load_vectors(GangWriter *w, const Bundle *bundle, bool is_masked)
{
    int64_t last = 31 - __builtin_clz(places_of(bundle));
    Shuffled loaded[MAX_LANES];
    for (int64_t k = 0; k < bundle->step; k++) {
        int64_t first = k * w->lanes - (k + 1 == bundle->step ? k - last : 0);
        loaded[k] = evenly(w, gang_text(w, "part%" PRId64, k), first, 1);
        const char *at = bundle_address(w, bundle, first), *bits = bundle->start.bits;
        if (is_masked)
            gang_line(w, "__auto_type %s = load_some_%s(%s, %s);", loaded[k].text, bits, at,
                      mask_from(w, bundle, first));
        else
            gang_line(w, "__auto_type %s = load_%s(%s);", loaded[k].text, bits, at);
    }
    for (size_t k = 0; k < bundle->strands.count; k++) {
        Strand strand = bundle->strands.items[k];
        assign(w, strand, pick_strand(w, loaded, bundle->step, strand.place));
    }
}

// Takes the later loads that fit. None may pass the check of its index, or a store to its field.
static void add_later_loads(GangWriter *w, Bundle *bundle, const IrInst *first)
{
    uint64_t written = 0; // fields, modulo 64
    const IrInst *inst = first;
    for (size_t seen = 0; seen < MAX_LOOKAHEAD && !is_fence(inst) && inst->op != IR_ASSERT;
         seen++, inst = inst->next) {
        if (!ir_is_access(inst->op) || ir_access_array(inst) != ir_access_array(first))
            continue;
        for (size_t k = 0; k < ir_access_field_count(inst); k++) {
            GangField field = {inst, k};
            uint64_t bit = UINT64_C(1) << (inst->access.first_field + k) % 64;
            written |= inst->op == IR_STORE ? bit : 0;
            if (!(written & bit) && !w->is_loaded[gang_loaded(field)->id] &&
                !crosses_pending(w, field) && !pending_value(w, field) &&
                bundle_add(w, bundle, field))
                w->is_loaded[gang_loaded(field)->id] = true;
        }
    }
}

void gang_load_interleaved(GangWriter *w, GangField first)
{
    const IrValue *stored = pending_value(w, first);
    if (stored) {
        gang_define(w, gang_loaded(first), gang_vector(w, stored));
        return;
    }
    Bundle bundle = {0};
    add_later_loads(w, &bundle, first.access);
    for (size_t k = 0; k < bundle.strands.count; k++)
        gang_define(w, gang_loaded(bundle.strands.items[k].field), "{0}");
    write_bundle(w, &bundle, load_vectors, load_strand);
}

// ---- Stores ------------------------------------------------------------------------------------

static const char *stored_bits(GangWriter *w, Strand strand)
{
    GangPlace place = gang_place(w, strand.field);
    return gang_pack(w, &place, true, gang_numbers(w, gang_stored(strand.field), true));
}

static void store_strand(GangWriter *w, const Bundle *bundle, Strand strand)
{
    gang_line(w, "scatter_%s(%s, %s, %s);", bundle->start.bits, scattered(w, bundle, strand),
              stored_bits(w, strand), gang_mask(w));
}

static bool has_gaps(const Bundle *bundle)
{
    return __builtin_popcount(places_of(bundle)) < bundle->step;
}

static void store_vectors(GangWriter *w, const Bundle *bundle, bool is_masked)
{
    Shuffled *values = arena_array(w->arena, Shuffled, bundle->strands.count);
    for (size_t k = 0; k < bundle->strands.count; k++) {
        Strand strand = bundle->strands.items[k];
        values[k] = evenly(w, gang_text(w, "strand%zu", k), strand.place, bundle->step);
        gang_line(w, "__auto_type %s = %s;", values[k].text, stored_bits(w, strand));
    }
    for (int64_t first = 0; first < bundle->step * w->lanes; first += w->lanes) {
        const char *part = pick(w, values, bundle->strands.count, first, 1).text;
        const char *at = bundle_address(w, bundle, first), *bits = bundle->start.bits;
        if (is_masked || has_gaps(bundle))
            gang_line(w, "store_some_%s(%s, %s, %s);", bits, at, part, mask_from(w, bundle, first));
        else
            gang_line(w, "%s;", gang_store_whole(w, &bundle->start, at, part));
    }
}

static void write_pending(GangWriter *w)
{
    while (w->pending.count > 0) {
        Bundle bundle = {0};
        size_t left = 0;
        for (size_t k = 0; k < w->pending.count; k++) {
            if (!bundle_add(w, &bundle, w->pending.items[k]))
                w->pending.items[left++] = w->pending.items[k];
        }
        w->pending.count = left;
        bool goes_by_lane = has_gaps(&bundle) && !has_quick_masks(w, &bundle);
        for (size_t k = 0; goes_by_lane && k < bundle.strands.count; k++)
            store_strand(w, &bundle, bundle.strands.items[k]);
        if (!goes_by_lane)
            write_bundle(w, &bundle, store_vectors, store_strand);
    }
}

void gang_settle_stores(GangWriter *w, const IrInst *next)
{
    bool must = is_fence(next) || w->pending.count >= MAX_PENDING;
    for (size_t k = 0; !must && ir_is_access(next->op) && k < ir_access_field_count(next); k++)
        must = crosses_pending(w, (GangField){next, k});
    if (must)
        write_pending(w);
}
