// gpuc_format_value, and the fields that it reads.
#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/field.h"
#include "target/text/listing.h"

enum {
    TEXT_SIZE = 2048
};

static void expect_text(gpuc_format format, gpuc_value value, const char *expected)
{
    char text[TEXT_SIZE];
    size_t length = gpuc_format_value(text, sizeof text, format, value);
    cr_expect_str_eq(text, expected);
    cr_expect_eq(length, strlen(expected));
}

static void expect_float(gpuc_type type, double value, const char *expected)
{
    expect_text((gpuc_format){type, 0, -1}, (gpuc_value){.f = value}, expected);
}

Test(number_text, prints_integers_and_bools)
{
    expect_text((gpuc_format){GPUC_I64, 0, -1}, (gpuc_value){.i = INT64_MIN},
                "-9223372036854775808");
    expect_text((gpuc_format){GPUC_U64, 0, -1}, (gpuc_value){.i = -1}, "18446744073709551615");
    expect_text((gpuc_format){GPUC_I8, 4, -1}, (gpuc_value){.i = 0}, "   0");
    expect_text((gpuc_format){GPUC_BOOL, 2, -1}, (gpuc_value){.u = 1}, "true");
}

Test(number_text, prints_every_digit_of_a_whole_float)
{
    expect_float(GPUC_F64, -0.0, "-0.0");
    expect_float(GPUC_F32, 1e10F, "10000000000.0");
    expect_float(GPUC_F32, 1e20F, "100000002004087734272.0");
    expect_float(GPUC_F64, 0x1p70, "1180591620717411303424.0");
}

Test(number_text, prints_the_shortest_digits_at_the_width_of_the_type)
{
    expect_float(GPUC_F32, 0.1F, "0.1");
    expect_float(GPUC_F64, 0.1F, "0.10000000149011612");
    expect_float(GPUC_F64, 0.1 + 0.7, "0.7999999999999999");
    expect_float(GPUC_F64, -2.5e-9, "-0.0000000025");
    expect_float(GPUC_F64, 0x1p-44, "0.00000000000005684341886080802");
    expect_float(GPUC_F16, 0.333251953125, "0.3333");
    expect_float(GPUC_F32, -INFINITY, "-inf");
    expect_float(GPUC_F32, -NAN, "NaN");
}

Test(number_text, honours_precision_and_width)
{
    expect_text((gpuc_format){GPUC_F64, 8, 3}, (gpuc_value){.f = -1.23456}, "  -1.235");
    expect_text((gpuc_format){GPUC_F64, 0, 0}, (gpuc_value){.f = 2.7}, "3");
    expect_text((gpuc_format){GPUC_F64, 5, 2}, (gpuc_value){.f = INFINITY}, "  inf");

    char text[4];
    gpuc_format huge = {GPUC_F64, 0, 5000};
    cr_assert_eq(gpuc_format_value(text, sizeof text, huge, (gpuc_value){.f = 0.5}), 5002);
    cr_assert_str_eq(text, "0.5");
}

Test(number_text, honours_the_flags_of_a_format)
{
    gpuc_format both = {GPUC_F64, 11 | GPUC_PAD_WITH_ZEROS, 2 | GPUC_WITH_EXPONENT};
    expect_text(both, (gpuc_value){.f = -1234.5}, "-001.23e+03");
    expect_text((gpuc_format){GPUC_BOOL, 5 | GPUC_PAD_WITH_ZEROS, -1}, (gpuc_value){.u = 1},
                " true");

    char text[TEXT_SIZE];
    gpuc_format huge = {GPUC_F64, 0, 2000 | GPUC_WITH_EXPONENT};
    cr_assert_eq(gpuc_format_value(text, sizeof text, huge, (gpuc_value){.f = 0.5}), 2006);
    cr_assert_str_eq(text + 2000, "00e-01");
}

static bool reads_back(gpuc_type type, const char *text, double value)
{
    return (type == GPUC_F32 ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

static bool is_shortest(gpuc_type type, double value)
{
    char text[TEXT_SIZE];
    char shorter[TEXT_SIZE];
    gpuc_format_value(text, sizeof text, (gpuc_format){type, 0, -1}, (gpuc_value){.f = value});
    int places = (int)strlen(strchr(text, '.') + 1);
    snprintf(shorter, sizeof shorter, "%.*f", places - 1, value);
    return reads_back(type, text, value) && !reads_back(type, shorter, value);
}

Test(number_text, random_floats_read_back_and_no_shorter_text_does)
{
    uint64_t state = 1;
    for (int i = 0; i < 20000; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        gpuc_type type = i % 2 ? GPUC_F32 : GPUC_F64;
        uint64_t bits = i % 2 ? state >> 32 : state;
        double value = i % 4 < 2 ? field_load(type, &bits).f : (double)(state >> 44) / 1000;
        value = type == GPUC_F32 ? (float)value : value;
        if (isfinite(value) && value != floor(value) && !is_shortest(type, value))
            cr_assert_fail("%a as %s", value, field_type_name(type));
    }
}

Test(number_text, literals_are_short_and_read_back)
{
    Arena arena = {0};
    cr_expect_str_eq(phrase_decimal(&arena, SCALAR_F32, 0.1F), "0.1");
    cr_expect_str_eq(phrase_decimal(&arena, SCALAR_F32, -1e30F), "-1e+30");
    cr_expect_str_eq(phrase_decimal(&arena, SCALAR_F64, 1e23), "1e+23");
    cr_expect_str_eq(phrase_decimal(&arena, SCALAR_F64, 0x1p-1074), "5e-324");
    cr_expect_str_eq(phrase_decimal(&arena, SCALAR_F32, 0x1.fffffep127), "3.4028234663852886e+38");
    uint64_t state = 1;
    for (int i = 0; i < 2000; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        double wide = field_load(GPUC_F64, &state).f;
        double narrow = field_load(GPUC_F32, &(uint32_t){(uint32_t)(state >> 32)}).f;
        if (!isfinite(wide) || !isfinite(narrow))
            continue;
        cr_assert_eq(strtod(phrase_decimal(&arena, SCALAR_F64, wide), NULL), wide);
        cr_assert_eq(strtof(phrase_decimal(&arena, SCALAR_F32, narrow), NULL), narrow);
    }
    arena_destroy(&arena);
}

static uint16_t half_of(double value)
{
    uint16_t bits;
    field_store(GPUC_F16, &bits, (gpuc_value){.f = value});
    return bits;
}

Test(field, every_half_survives_a_round_trip)
{
    for (uint32_t pattern = 0; pattern <= UINT16_MAX; pattern++) {
        double value = field_load(GPUC_F16, &(uint16_t){(uint16_t)pattern}).f;
        if (!isnan(value) && half_of(value) != pattern)
            cr_assert_fail("%#x", pattern);
    }
    cr_assert_eq(field_load(GPUC_F16, &(uint16_t){0xc500}).f, -5.0);
}

Test(field, a_half_rounds_to_even_and_overflows)
{
    cr_expect_eq(half_of(2049), 0x6800);
    cr_expect_eq(half_of(2051), 0x6802);
    cr_expect_eq(half_of(65519), 0x7bff);
    cr_expect_eq(half_of(65520), 0x7c00);
    cr_expect_eq(half_of(0x1p-25), 0);
    cr_expect_eq(half_of(0x1.1p-25), 1);
}

Test(field, an_integer_fits_up_to_the_ends_of_the_range)
{
    cr_expect(field_fits(GPUC_I8, GPUC_I64, (gpuc_value){.i = -128}));
    cr_expect_not(field_fits(GPUC_I8, GPUC_I64, (gpuc_value){.i = -129}));
    cr_expect_not(field_fits(GPUC_I8, GPUC_U8, (gpuc_value){.u = 128}));
    cr_expect_not(field_fits(GPUC_U64, GPUC_I64, (gpuc_value){.i = -1}));
    cr_expect_not(field_fits(GPUC_I64, GPUC_U64, (gpuc_value){.i = -1}));
    cr_expect(field_fits(GPUC_U64, GPUC_U64, (gpuc_value){.i = -1}));
}
