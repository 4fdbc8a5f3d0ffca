// Prints numbers. A float takes the fewest digits that read back as the same value at its own
// width, and no exponent, unless its format says otherwise. Short decimals are found with exact
// double arithmetic, and the rest with the C library's correctly rounded conversions, in ways that
// no locale can change.
#include "core/format.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/field.h"
#include "core/writer.h"

enum {
    MAX_PLACES = 1074, // after the point of any double; the rest are zeros
    NUMBER_SIZE = 1400,
    MAX_INTEGER_DIGITS = 20,
    PLACES_BEFORE_EXPONENT = 6, // unless the format has a precision, as in C and Python
};

// ---- Formats -----------------------------------------------------------------------------------

FormatSpec format_unpack(gpuc_format format)
{
    int width = format.width > 0 ? format.width : 0;
    bool has_exponent = format.precision >= GPUC_WITH_EXPONENT;
    return (FormatSpec){width & ~GPUC_PAD_WITH_ZEROS,
                        format.precision - (has_exponent ? GPUC_WITH_EXPONENT : 0),
                        width >= GPUC_PAD_WITH_ZEROS, has_exponent};
}

gpuc_format format_pack(gpuc_type type, FormatSpec spec)
{
    return (gpuc_format){type, spec.width | (spec.has_zeros ? GPUC_PAD_WITH_ZEROS : 0),
                         spec.precision | (spec.has_exponent ? GPUC_WITH_EXPONENT : 0)};
}

FormatSpec format_read(const char *colon)
{
    FormatSpec spec = {.precision = -1};
    if (*colon != ':')
        return spec;
    char *rest;
    spec.has_zeros = colon[1] == '0';
    spec.width = (int)strtol(colon + 1, &rest, 10);
    if (*rest == '.')
        spec.precision = (int)strtol(rest + 1, &rest, 10);
    spec.has_exponent = *rest == 'e';
    if (spec.has_exponent && spec.precision < 0)
        spec.precision = PLACES_BEFORE_EXPONENT;
    return spec;
}

// ---- Numbers -----------------------------------------------------------------------------------

// The powers that a double holds exactly.
static const double POWERS_OF_TEN[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

// Whether one multiplication or division by 10^places converts without a second rounding that
// matters. A narrow float's 24 bits and the 26 of 5^11 fit a double together.
static bool is_short(gpuc_type type, double digits, int places)
{
    return places >= 0 && places <= (type == GPUC_F64 ? 22 : 11) && digits < 1e15;
}

static uint64_t nearest_digits(gpuc_type type, double value, int places)
{
    if (is_short(type, 0, places) && is_short(type, value * POWERS_OF_TEN[places], places))
        return (uint64_t)llrint(value * POWERS_OF_TEN[places]);

    char text[NUMBER_SIZE];
    const char *end = text + snprintf(text, sizeof text, "%.*f", places < 0 ? 0 : places, value);
    end += places < 0 ? places : 0;
    uint64_t digits = 0;
    for (const char *c = text; c < end; c++) {
        if (*c >= '0' && *c <= '9')
            digits = digits * 10 + (uint64_t)(*c - '0');
    }
    return digits + (end >= text && *end >= '5');
}

static double read_back(gpuc_type type, uint64_t digits, int places)
{
    if (is_short(type, (double)digits, places))
        return field_round(type, (double)digits / POWERS_OF_TEN[places]);
    char text[2 * MAX_INTEGER_DIGITS];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", digits, -places);
    return type == GPUC_F64 ? strtod(text, NULL) : strtof(text, NULL);
}

// Writes digits / 10^places.
static void write_decimal(Writer *out, uint64_t digits, size_t places)
{
    char text[MAX_INTEGER_DIGITS];
    char *first = text + sizeof text;
    size_t count = 0;
    do {
        *--first = (char)('0' + digits % 10);
        count++;
    } while ((digits /= 10) > 0);

    size_t whole = count > places ? count - places : 0;
    writer_bytes(out, whole > 0 ? first : "0", whole > 0 ? whole : 1);
    if (places > 0) {
        writer_bytes(out, ".", 1);
        writer_repeat(out, '0', places - (count - whole));
        writer_bytes(out, first + whole, count - whole);
    }
}

ShortestDecimal format_shortest(gpuc_type type, double value)
{
    bool has_large_fraction = value >= 0.01 && value != floor(value);
    for (int places = has_large_fraction ? 1 : (int)-log10(value) - 1;; places++) {
        uint64_t digits = nearest_digits(type, value, places);
        double read = read_back(type, digits, places);
        // Above a power of two the floats lie further apart, so the next decimal may still do.
        if (read < value && frexp(value, &(int){0}) == 0.5)
            read = read_back(type, ++digits, places);
        if (read == value)
            return (ShortestDecimal){digits, places};
    }
}

// `value` is positive and has a fraction.
static void write_shortest(Writer *out, gpuc_type type, double value)
{
    ShortestDecimal shortest = format_shortest(type, value);
    write_decimal(out, shortest.digits, (size_t)shortest.places);
}

static void write_fixed(Writer *out, double value, int places)
{
    char text[NUMBER_SIZE];
    int length = snprintf(text, sizeof text, "%.*f", places, value);
    writer_bytes(out, text, strspn(text, "0123456789"));
    if (places > 0) {
        writer_bytes(out, ".", 1);
        writer_bytes(out, text + length - places, (size_t)places);
    }
}

// One digit before the point. The exponent is written apart, since zeros may come before it.
static void write_scientific(Writer *out, Writer *exponent, double value, int places)
{
    char text[NUMBER_SIZE];
    snprintf(text, sizeof text, "%.*e", places, value);
    const char *mark = strrchr(text, 'e');
    writer_bytes(out, text, 1);
    writer_bytes(out, ".", places > 0);
    writer_bytes(out, mark - places, (size_t)places);
    writer_bytes(exponent, mark, strlen(mark));
}

// `value` is not negative.
static void write_float(Writer *out, Writer *exponent, gpuc_type type, FormatSpec spec,
                        double value)
{
    int places = spec.precision < MAX_PLACES ? spec.precision : MAX_PLACES;
    if (!isfinite(value))
        writer_bytes(out, isnan(value) ? "NaN" : "inf", 3);
    else if (spec.has_exponent)
        write_scientific(out, exponent, value, places);
    else if (places >= 0)
        write_fixed(out, value, places);
    else if (value != floor(value))
        write_shortest(out, type, value);
    else if (value < 1e18)
        write_decimal(out, (uint64_t)value * 10, 1);
    else
        write_fixed(out, value, 1);
}

size_t gpuc_format_value(char *text, size_t size, gpuc_format format, gpuc_value value)
{
    FormatSpec spec = format_unpack(format);
    char digits[NUMBER_SIZE], suffix[sizeof "e+308"];
    Writer number = writer_start(digits, sizeof digits);
    Writer exponent = writer_start(suffix, sizeof suffix);
    bool has_sign = field_is_signed(format.type) && value.i < 0;
    bool is_numeral = format.type != GPUC_BOOL;
    size_t last_zeros = 0;
    if (field_is_float(format.type)) {
        double magnitude = field_round(format.type, fabs(value.f));
        has_sign = signbit(value.f) && !isnan(value.f);
        is_numeral = isfinite(magnitude);
        write_float(&number, &exponent, format.type, spec, magnitude);
        if (is_numeral && spec.precision > MAX_PLACES)
            last_zeros = (size_t)(spec.precision - MAX_PLACES);
    } else if (is_numeral) {
        write_decimal(&number, has_sign ? -value.u : value.u, 0);
    } else {
        const char *word = value.u ? "true" : "false";
        writer_bytes(&number, word, strlen(word));
    }

    size_t length = has_sign + number.length + last_zeros + exponent.length;
    size_t padding = (size_t)spec.width > length ? (size_t)spec.width - length : 0;
    size_t first_zeros = spec.has_zeros && is_numeral ? padding : 0;
    Writer out = writer_start(text, size);
    writer_repeat(&out, ' ', padding - first_zeros);
    writer_bytes(&out, "-", has_sign);
    writer_repeat(&out, '0', first_zeros);
    writer_bytes(&out, digits, number.length);
    writer_repeat(&out, '0', last_zeros);
    writer_bytes(&out, suffix, exponent.length);
    return out.length;
}
