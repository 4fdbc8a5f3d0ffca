// How the C holds a value, and names it.
#include <inttypes.h>
#include <math.h>

#include "target/cpu/writer.h"

ScalarType gang_carrier(ScalarType type)
{
    if (scalar_bits(type) >= 32)
        return type;
    return type == SCALAR_F16 ? SCALAR_F32 : scalar_is_unsigned(type) ? SCALAR_U32 : SCALAR_I32;
}

const char *gang_type(GangWriter *w, ScalarType type, bool is_vector)
{
    const char *name = scalar_name(is_vector && type == SCALAR_BOOL ? type : gang_carrier(type));
    return is_vector ? gang_text(w, "%sv", name) : name;
}

bool gang_is_vector(const GangWriter *w, const IrValue *value)
{
    return lane_form(&w->forms, value).is_irregular;
}

bool gang_is_uniform(const GangWriter *w, const IrValue *value)
{
    LaneForm form = lane_form(&w->forms, value);
    return !form.is_irregular && form.stride == 0;
}

const char *gang_literal(GangWriter *w, ScalarType type, Scalar value)
{
    const char *suffix = type == SCALAR_F64 ? "" : "f";
    if (type == SCALAR_BOOL)
        return value.u ? "(-1)" : "0";
    if (!scalar_is_float(type))
        return value.i >= 0 && value.i <= INT32_MAX
                   ? gang_text(w, "(%s)%" PRIu64, gang_type(w, type, false), value.u)
                   : gang_text(w, "(%s)0x%" PRIx64, gang_type(w, type, false), value.u);
    if (isfinite(value.f))
        return gang_text(w, "(%a%s)", value.f, suffix);
    const char *sign = signbit(value.f) ? "-" : "";
    if (isinf(value.f))
        return gang_text(w, "(%s__builtin_inf%s())", sign, suffix);
    ScalarType held = gang_carrier(type);
    uint64_t bits = scalar_bitcast(scalar_integer(scalar_bits(held), false), held, value).u;
    uint64_t payload = bits & (held == SCALAR_F64 ? UINT64_MAX >> 13 : UINT32_MAX >> 10);
    return gang_text(w, "(%s__builtin_nan%s(\"0x%" PRIx64 "\"))", sign, suffix, payload);
}

const char *gang_name(GangWriter *w, const IrValue *value)
{
    if (value->is_constant)
        return gang_literal(w, value->type, value->constant);
    return gang_text(w, "%c%" PRIu32, gang_is_vector(w, value) ? 'v' : 's', value->id);
}

const char *gang_vector(GangWriter *w, const IrValue *value)
{
    LaneForm form = lane_form(&w->forms, value);
    if (form.is_irregular)
        return gang_name(w, value);
    const char *type = gang_type(w, value->type, true);
    const char *splat = gang_text(w, "splat_%s(%s)", type, gang_name(w, value));
    if (form.stride == 0)
        return splat;
    return gang_text(w, "(%s + (%s)(LANE_NUMBERS * %" PRId32 "))", splat, type, form.stride);
}

const char *gang_numbers(GangWriter *w, const IrValue *value, bool as_vector)
{
    const char *held = gang_value(w, value, as_vector);
    return as_vector && value->type == SCALAR_BOOL ? gang_text(w, "numbers_of(%s)", held) : held;
}

const char *gang_from_numbers(GangWriter *w, const IrValue *value, const char *numbers)
{
    bool is_mask = value->type == SCALAR_BOOL && gang_is_vector(w, value);
    return is_mask ? gang_text(w, "mask_of(%s)", numbers) : numbers;
}

const char *gang_value(GangWriter *w, const IrValue *value, bool as_vector)
{
    return as_vector ? gang_vector(w, value) : gang_name(w, value);
}

const char *gang_lane(GangWriter *w, const IrValue *value)
{
    LaneForm form = lane_form(&w->forms, value);
    const char *name = gang_name(w, value);
    if (form.is_irregular)
        return gang_text(w, "lane_%s(%s, lane)", gang_type(w, value->type, true), name);
    if (form.stride == 0)
        return name;
    return gang_text(w, "(%s)(%s + lane * %" PRId32 ")", gang_type(w, value->type, false), name,
                     form.stride);
}

const char *gang_mask(const GangWriter *w)
{
    return w->mask ? w->mask : "ALL_LANES";
}

void gang_define(GangWriter *w, const IrValue *value, const char *expression)
{
    bool is_vector = gang_is_vector(w, value);
    GangVariable variable = {gang_type(w, value->type, is_vector), gang_name(w, value),
                             scalar_size(gang_carrier(value->type)) * (is_vector ? w->lanes : 1),
                             .last_use = w->last_uses[value->id]};
    gang_line(w, "%s %s = %s;", variable.type, variable.name, expression);
    vec_push(w->arena, &w->visible, variable);
}

const char *gang_narrow(GangWriter *w, ScalarType type, bool is_vector, const char *expression)
{
    if (type == SCALAR_F16)
        return gang_text(w, "to_f16%s(%s)", is_vector ? "v" : "", expression);
    if (type == SCALAR_BOOL || scalar_bits(type) >= 32)
        return expression;
    unsigned spare = 32 - scalar_bits(type);
    return gang_text(w, "((%s) << %u >> %u)", expression, spare, spare);
}

const char *gang_convert(GangWriter *w, const char *to, bool is_vector, const char *expression)
{
    return is_vector ? gang_text(w, "CONVERT(%s, %sv)", expression, to)
                     : gang_text(w, "(%s)(%s)", to, expression);
}
