// Prints numbers. A float takes the fewest digits that read back as the same value at its own
// width, and never an exponent. Short decimals are found with exact double arithmetic, and the rest
// with the C library's correctly rounded conversions, in ways that no locale can change.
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
};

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

static void write_float(Writer *out, gpuc_format format, double value)
{
    if (signbit(value) && !isnan(value))
        writer_bytes(out, "-", 1);
    value = field_round(format.type, fabs(value));

    if (!isfinite(value))
        writer_bytes(out, isnan(value) ? "NaN" : "inf", 3);
    else if (format.precision >= 0)
        write_fixed(out, value, format.precision < MAX_PLACES ? format.precision : MAX_PLACES);
    else if (value != floor(value))
        write_shortest(out, format.type, value);
    else if (value < 1e18)
        write_decimal(out, (uint64_t)value * 10, 1);
    else
        write_fixed(out, value, 1);
}

static void write_number(Writer *out, gpuc_format format, gpuc_value value)
{
    if (format.type == GPUC_BOOL) {
        const char *word = value.u ? "true" : "false";
        writer_bytes(out, word, strlen(word));
    } else if (field_is_float(format.type)) {
        write_float(out, format, value.f);
    } else if (field_is_signed(format.type) && value.i < 0) {
        writer_bytes(out, "-", 1);
        write_decimal(out, -value.u, 0);
    } else {
        write_decimal(out, value.u, 0);
    }
}

size_t gpuc_format_value(char *text, size_t size, gpuc_format format, gpuc_value value)
{
    char digits[NUMBER_SIZE];
    Writer number = writer_start(digits, sizeof digits);
    write_number(&number, format, value);

    size_t zeros = 0;
    if (field_is_float(format.type) && isfinite(value.f) && format.precision > MAX_PLACES)
        zeros = (size_t)(format.precision - MAX_PLACES);

    Writer out = writer_start(text, size);
    if (format.width > 0 && (size_t)format.width > number.length + zeros)
        writer_repeat(&out, ' ', (size_t)format.width - number.length - zeros);
    writer_bytes(&out, digits, number.length);
    writer_repeat(&out, '0', zeros);
    return out.length;
}
