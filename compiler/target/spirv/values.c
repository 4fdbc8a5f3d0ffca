// Scalar types, constants, and the ids of IR values. A type brings its capability with it, so a
// module asks for no more than it uses.
#include <assert.h>
#include <math.h>

#include "target/spirv/writer.h"

void writer_require(SpirvWriter *w, SpvCapability capability, gpuc_feature feature)
{
    spirv_capability(&w->module, capability);
    w->shader->desc.features |= feature;
}

static SpvId declare_type(SpirvWriter *w, ScalarType type)
{
    if (type == SCALAR_BOOL)
        return spirv_intern(&w->module, SpvOpTypeBool, 0, NO_OPERANDS);
    if (type == SCALAR_F16)
        writer_require(w, SpvCapabilityFloat16, GPUC_FEATURE_FLOAT16);
    if (type == SCALAR_F64)
        writer_require(w, SpvCapabilityFloat64, GPUC_FEATURE_FLOAT64);
    if (scalar_is_float(type))
        return spirv_intern(&w->module, SpvOpTypeFloat, 0, OPERANDS(scalar_bits(type)));
    if (scalar_bits(type) < 64)
        return spirv_intern(&w->module, SpvOpTypeInt, 0, OPERANDS(32, false));
    writer_require(w, SpvCapabilityInt64, GPUC_FEATURE_INT64);
    return spirv_intern(&w->module, SpvOpTypeInt, 0, OPERANDS(64, false));
}

SpvId writer_type(SpirvWriter *w, ScalarType type)
{
    assert(type != SCALAR_STRING);
    if (!w->types[type])
        w->types[type] = declare_type(w, type);
    return w->types[type];
}

// A vector of one is its scalar.
SpvId writer_vector(SpirvWriter *w, ScalarType type, uint32_t length)
{
    SpvId scalar = writer_type(w, type);
    return length > 1 ? spirv_intern(&w->module, SpvOpTypeVector, 0, OPERANDS(scalar, length))
                      : scalar;
}

SpvId writer_pointer(SpirvWriter *w, SpvStorageClass storage, SpvId pointee)
{
    return spirv_intern(&w->module, SpvOpTypePointer, 0, OPERANDS(storage, pointee));
}

SpvId writer_variable(SpirvWriter *w, SpvStorageClass storage, SpvId type)
{
    Section section = storage == SpvStorageClassFunction ? SECTION_LOCALS : SECTION_GLOBALS;
    SpvId pointer = writer_pointer(w, storage, type);
    return spirv_define(&w->module, section, SpvOpVariable, pointer, OPERANDS(storage));
}

// IEEE 754 binary16, for a value that it holds exactly.
static uint32_t half_bits(double value)
{
    enum {
        FRACTION_BITS = 10,
        LOWEST_EXPONENT = -14,
        SIGN = 0x8000,
        INFINITE = 0x7c00,
        QUIET_NAN = 0x7e00
    };
    uint32_t sign = signbit(value) ? SIGN : 0;
    if (!isfinite(value))
        return isnan(value) ? QUIET_NAN : sign | INFINITE;
    int exponent = fabs(value) < ldexp(1, LOWEST_EXPONENT) ? LOWEST_EXPONENT : ilogb(value);
    // A normal number's leading digit carries into the exponent, which makes up its bias.
    uint32_t digits = (uint32_t)ldexp(fabs(value), FRACTION_BITS - exponent);
    return sign | (((uint32_t)(exponent - LOWEST_EXPONENT) << FRACTION_BITS) + digits);
}

SpvId writer_constant(SpirvWriter *w, ScalarType type, Scalar value)
{
    SpvId type_id = writer_type(w, type);
    if (type == SCALAR_BOOL) {
        SpvOp op = value.u ? SpvOpConstantTrue : SpvOpConstantFalse;
        return spirv_intern(&w->module, op, type_id, NO_OPERANDS);
    }
    uint64_t bits = value.u;
    if (type == SCALAR_F16)
        bits = half_bits(value.f);
    if (type == SCALAR_F32)
        bits = scalar_bitcast(SCALAR_U32, SCALAR_F32, value).u;
    uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    Operands literal = {words, scalar_bits(type) == 64 ? 2 : 1};
    return spirv_intern(&w->module, SpvOpConstant, type_id, literal);
}

SpvId writer_u32(SpirvWriter *w, uint32_t value)
{
    return writer_constant(w, SCALAR_U32, (Scalar){.u = value});
}

SpvId writer_id(SpirvWriter *w, const IrValue *value)
{
    if (value->is_constant)
        return writer_constant(w, value->type, value->constant);
    return w->values[value->id].id;
}

void writer_bind(SpirvWriter *w, const IrValue *value, SpvId id)
{
    w->values[value->id].id = id;
    spirv_name(&w->module, id, value->name);
}
