#include "data/numeral.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/ascii.h"
#include "core/field.h"
#include "data/formats.h"

enum {
    GROUP_DIGITS = 3,
    MAX_DIGITS = 800, // a double's rounding can depend on 768
    MAX_EXPONENT = 1000000000,
    EXACT_POWERS = 22,
};

// A numeral's sign, and its digits with their marks.
typedef struct {
    bool negative;
    Slice digits;
    bool has_exponent;
    int64_t exponent;
} NumeralParts;

bool slice_equals_word(Slice text, const char *word)
{
    return text.length == strlen(word) && ascii_same_letters(text.start, word, text.length);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool take(Slice *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->start, prefix, length) != 0)
        return false;
    *text = (Slice){text->start + length, text->length - length};
    return true;
}

// Whether it was a minus.
static bool take_sign(Slice *text)
{
    return !take(text, "+") && (take(text, "-") || take(text, "\u2212"));
}

// Fortran writes D for the exponent of a double.
static bool split(Slice text, NumeralParts *parts)
{
    *parts = (NumeralParts){.negative = take_sign(&text)};
    size_t length = 0;
    while (length < text.length && (text.start[length] | 0x21) != 'e')
        length++;
    parts->digits = (Slice){text.start, length};
    parts->has_exponent = length < text.length;
    if (!parts->has_exponent)
        return true;

    Slice exponent = {text.start + length + 1, text.length - length - 1};
    bool negative = take_sign(&exponent);
    for (size_t i = 0; i < exponent.length; i++) {
        if (!is_digit(exponent.start[i]))
            return false;
        if (parts->exponent < MAX_EXPONENT)
            parts->exponent = parts->exponent * 10 + (exponent.start[i] - '0');
    }
    parts->exponent = negative ? -parts->exponent : parts->exponent;
    return exponent.length > 0;
}

static bool read_word(Slice text, double *value)
{
    if (slice_equals_word(text, "true") || slice_equals_word(text, "false")) {
        *value = text.length == strlen("true");
        return true;
    }
    bool negative = take_sign(&text);
    if (slice_equals_word(text, "inf") || slice_equals_word(text, "infinity")) {
        *value = negative ? -INFINITY : INFINITY;
        return true;
    }
    *value = NAN;
    return slice_equals_word(text, "nan");
}

static bool may_be_word(Slice text)
{
    return text.length > 0 && !is_digit(text.start[text.length - 1]);
}

// ---- Notation ----------------------------------------------------------------------------------

// Gives a point or a comma as itself, a mark that only ever groups as a space, and else zero.
static char take_mark(Slice *text)
{
    static const char *const GROUPING[] = {"'", "\u2019", "\u00a0", "\u202f", "\u2009", "\xa0"};
    if (take(text, ".") || take(text, ","))
        return text->start[-1];
    for (size_t i = 0; i < sizeof GROUPING / sizeof *GROUPING; i++) {
        if (take(text, GROUPING[i]))
            return ' ';
    }
    return 0;
}

static size_t take_digits(Slice *text)
{
    size_t count = 0;
    while (count < text->length && is_digit(text->start[count]))
        count++;
    *text = (Slice){text->start + count, text->length - count};
    return count;
}

static char other_mark(char mark)
{
    return mark == '.' ? ',' : '.';
}

// `text` follows a first group of digits and the `mark` after it.
static bool recognise_groups(Slice text, char mark, Notation *notation)
{
    char next = mark;
    while (next == mark) {
        if (take_digits(&text) != GROUP_DIGITS)
            return false;
        next = take_mark(&text);
    }
    take_digits(&text);
    if (mark != ' ')
        *notation = (Notation){MARKS_GROUPED, other_mark(mark)};
    else if (next)
        *notation = (Notation){MARKS_DECIMAL, next};
    return text.length == 0 && next != ' ';
}

bool numeral_recognise(Slice text, Notation *notation)
{
    *notation = (Notation){MARKS_NONE, 0};
    NumeralParts parts;
    if (may_be_word(text) && read_word(text, &(double){0}))
        return true;
    if (!split(text, &parts))
        return false;

    Slice rest = parts.digits;
    size_t whole = take_digits(&rest);
    if (rest.length == 0)
        return whole > 0;
    char mark = take_mark(&rest);
    Slice after_mark = rest;
    size_t fraction = take_digits(&rest);
    bool may_group = whole > 0 && whole <= GROUP_DIGITS && parts.digits.start[0] != '0' &&
                     fraction == GROUP_DIGITS && !parts.has_exponent;
    if (mark == ' ' || rest.length > 0)
        return mark && may_group && recognise_groups(after_mark, mark, notation);
    *notation = (Notation){may_group ? MARKS_AMBIGUOUS : MARKS_DECIMAL, mark};
    return whole + fraction > 0;
}

// ---- Value -------------------------------------------------------------------------------------

// digits * 10^exponent, with no zero at either end of the digits.
typedef struct {
    char digits[MAX_DIGITS + 32];
    size_t count;
    int64_t exponent;
} Decimal;

static void collect(const NumeralParts *parts, char point, Decimal *decimal)
{
    decimal->count = 0;
    decimal->exponent = parts->exponent;
    bool in_fraction = false;
    for (size_t i = 0; i < parts->digits.length; i++) {
        char c = parts->digits.start[i];
        in_fraction |= c == point;
        if (!is_digit(c))
            continue;
        decimal->exponent -= in_fraction;
        if (decimal->count == MAX_DIGITS) {
            decimal->exponent++;
            if (c != '0')
                decimal->digits[MAX_DIGITS - 1] = '1';
        } else if (c != '0' || decimal->count > 0) {
            decimal->digits[decimal->count++] = c;
        }
    }
    for (; decimal->count > 0 && decimal->digits[decimal->count - 1] == '0'; decimal->count--)
        decimal->exponent++;
    if (decimal->count == 0)
        decimal->exponent = 0;
}

// The digits followed by that many zeros, if 64 bits hold them.
static bool to_integer(const Decimal *decimal, int64_t zeros, uint64_t *integer)
{
    *integer = 0;
    for (int64_t i = 0; i < (int64_t)decimal->count + zeros; i++) {
        int digit = i < (int64_t)decimal->count ? decimal->digits[i] - '0' : 0;
        if (__builtin_mul_overflow(*integer, 10, integer) ||
            __builtin_add_overflow(*integer, digit, integer))
            return false;
    }
    return true;
}

// Most numerals are one operation on two exact doubles, which rounds correctly.
static double to_double(Decimal *decimal)
{
    uint64_t digits;
    if (llabs(decimal->exponent) <= EXACT_POWERS && to_integer(decimal, 0, &digits) &&
        digits < 1ULL << 53) {
        double power = 1;
        for (int64_t i = llabs(decimal->exponent); i > 0; i--)
            power *= 10;
        return decimal->exponent < 0 ? (double)digits / power : (double)digits * power;
    }
    snprintf(decimal->digits + decimal->count, sizeof decimal->digits - decimal->count, "e%lld",
             (long long)decimal->exponent);
    return strtod(decimal->digits, NULL);
}

const char *numeral_convert(Slice text, char point, gpuc_type type, gpuc_value *value, char *misfit)
{
    if (may_be_word(text) && read_word(text, &value->f))
        return number_convert(type, GPUC_F64, value, misfit) ? NULL : misfit;
    NumeralParts parts;
    Decimal decimal;
    split(text, &parts);
    collect(&parts, point, &decimal);

    gpuc_type from = GPUC_F64;
    bool in_range;
    if (field_is_float(type)) {
        value->f = parts.negative ? -to_double(&decimal) : to_double(&decimal);
        in_range = isfinite(value->f);
    } else if (decimal.exponent < 0) {
        return "is not a whole number";
    } else {
        in_range = to_integer(&decimal, decimal.exponent, &value->u) &&
                   (!parts.negative || value->u <= 1ULL << 63);
        value->u = parts.negative ? 0 - value->u : value->u;
        from = parts.negative ? GPUC_I64 : GPUC_U64;
    }
    if (!in_range)
        snprintf(misfit, MISFIT_TEXT_SIZE, "does not fit %s", field_type_name(type));
    return in_range && number_convert(type, from, value, misfit) ? NULL : misfit;
}
