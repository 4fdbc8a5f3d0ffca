// What is known of an integer that is read from a table of constants.
#include "analysis/values.h"

// Lost unless every index is certainly inside, since a bad read gives any value.
static Poly flat_index(Ranges *r, const IrInst *load)
{
    Poly flat = {0};
    for (size_t axis = 0; axis < load->access.axes; axis++) {
        Poly index;
        if (!ranges_index_is_inside(r, load, axis, &index))
            return POLY_LOST;
        Poly size = ranges_exact(r, ir_access_size(load, axis));
        flat = poly_add(&r->scratch, poly_multiply(&r->scratch, flat, size), index);
    }
    return flat;
}

void table_read_evaluate(Ranges *r, const IrInst *load, IrValue *value)
{
    const IrArrayType *table = ir_access_array(load)->array;
    Poly index = flat_index(r, load);
    Interval places =
        interval_meet(facts_range(&r->facts, index), (Interval){0, (Wide)table->capacity - 1});
    TableRead read = {poly_copy(&r->arena, index), places,
                      table->contents + load->access.first_field + value->position,
                      table->field_count};
    Interval range = {WIDE_INFINITY, -WIDE_INFINITY};
    for (Wide place = places.low; !index.lost && place <= places.high; place++) {
        int64_t entry = table_read_at(&read, (int64_t)place);
        range = (Interval){wide_min(range.low, entry), wide_max(range.high, entry)};
    }
    // An entry of 2^63 or more seems negative.
    if (range.low > range.high || !interval_contains(interval_of_type(value->type), range))
        value_set_unknown(r, value);
    else
        value_set_atom(r, value, range)->read = arena_copy(&r->arena, &read, sizeof read);
}
