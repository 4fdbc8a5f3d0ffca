#include "data/numeral.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/ascii.h"
#include "core/field.h"
#include "data/formats.h"

enum {
    GROUP_DIGITS = 3,
    MAX_DIGITS = 800, // a double's rounding can depend on 768
    MAX_EXPONENT = 1000000000,
    MAX_PLAIN_DIGITS = 19,  // that 64 bits hold
    MAX_POWER_OF_FIVE = 27, // that 64 bits hold
    MAX_POWER_OF_TEN = 22,  // that a double holds
};

static const double POWERS_OF_TEN[MAX_POWER_OF_TEN + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

bool slice_equals_word(Slice text, const char *word)
{
    return text.length == strlen(word) && ascii_same_letters(text.start, word, text.length);
}

// ---- Parsing -----------------------------------------------------------------------------------

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool take(Slice *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->start, prefix, length) != 0)
        return false;
    *text = (Slice){text->start + length, text->length - length};
    return true;
}

// Whether it was a minus.
static inline bool take_sign(Slice *text)
{
    return !take(text, "+") && (take(text, "-") || take(text, "\u2212"));
}

// Gives a point or a comma as itself, a mark that only ever groups as a space, and else zero.
static inline char take_mark(Slice *text)
{
    if (take(text, ".") || take(text, ","))
        return text->start[-1];
    bool groups = take(text, "'") || take(text, "\u2019") || take(text, "\u00a0") ||
                  take(text, "\u202f") || take(text, "\u2009");
    return groups ? ' ' : 0;
}

static inline size_t take_digits(Slice *text, Numeral *numeral)
{
    uint64_t number = numeral->significand;
    size_t count = 0;
    for (; count < text->length && is_digit(text->start[count]); count++) {
        if (number >= UINT64_MAX / 10)
            numeral->is_long = true;
        number = number * 10 + (uint64_t)(text->start[count] - '0');
    }
    numeral->significand = number;
    *text = (Slice){text->start + count, text->length - count};
    return count;
}

// Fortran writes D for the exponent of a double.
static bool take_exponent(Slice *text, Numeral *numeral)
{
    if (text->length == 0 || (text->start[0] | 0x21) != 'e')
        return true;
    *text = (Slice){text->start + 1, text->length - 1};
    bool is_negative = take_sign(text);
    Numeral own = {0};
    size_t count = take_digits(text, &own);
    int64_t size =
        own.is_long || own.significand > MAX_EXPONENT ? MAX_EXPONENT : (int64_t)own.significand;
    numeral->exponent = is_negative ? -size : size;
    return count > 0;
}

static bool parse_word(Slice text, bool has_sign, Numeral *numeral)
{
    bool is_true = slice_equals_word(text, "true");
    numeral->is_word = true;
    if (is_true || slice_equals_word(text, "false")) {
        numeral->word = is_true;
        return !has_sign;
    }
    bool is_infinite = slice_equals_word(text, "inf") || slice_equals_word(text, "infinity");
    numeral->word = !is_infinite ? NAN : numeral->is_negative ? -INFINITY : INFINITY;
    return is_infinite || slice_equals_word(text, "nan");
}

// `text` follows two groups of digits with `mark` between them.
static bool parse_groups(Slice text, char mark, Numeral *numeral)
{
    char next = take_mark(&text);
    for (; next == mark; next = take_mark(&text)) {
        if (take_digits(&text, numeral) != GROUP_DIGITS)
            return false;
    }
    numeral->decimals = take_digits(&text, numeral);
    numeral->marks = mark != ' ' ? MARKS_GROUPED : next ? MARKS_DECIMAL : MARKS_NONE;
    numeral->mark = (char)(mark == ' ' ? next : mark == '.' ? ',' : '.');
    return text.length == 0 && next != ' ';
}

bool numeral_parse(Slice text, Numeral *numeral)
{
    Slice rest = text;
    *numeral = (Numeral){.is_negative = take_sign(&rest)};
    numeral->digits = rest;
    size_t whole = take_digits(&rest, numeral);
    char mark = (char)(rest.length > 0 ? take_mark(&rest) : 0);
    if (whole == 0 && !mark)
        return parse_word(rest, rest.length < text.length, numeral);

    numeral->decimals = take_digits(&rest, numeral);
    bool has_exponent = rest.length > 0 && (rest.start[0] | 0x21) == 'e';
    bool may_group = whole > 0 && whole <= GROUP_DIGITS && numeral->digits.start[0] != '0' &&
                     numeral->decimals == GROUP_DIGITS && !has_exponent;
    if (mark == ' ' || (rest.length > 0 && !has_exponent))
        return may_group && parse_groups(rest, mark, numeral);
    numeral->digits.length -= rest.length;
    numeral->marks = !mark ? MARKS_NONE : may_group ? MARKS_AMBIGUOUS : MARKS_DECIMAL;
    numeral->mark = mark;
    return whole + numeral->decimals > 0 && take_exponent(&rest, numeral) && rest.length == 0;
}

// ---- Value -------------------------------------------------------------------------------------

// digits * 10^exponent, with no zero at either end of the digits.
typedef struct {
    char digits[MAX_DIGITS + 32];
    size_t count;
    int64_t exponent;
} Decimal;

static void collect(Slice digits, int64_t exponent, Decimal *decimal)
{
    decimal->count = 0;
    decimal->exponent = exponent;
    for (size_t i = 0; i < digits.length; i++) {
        char c = digits.start[i];
        if (!is_digit(c))
            continue;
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

// Ten to a small power is a power of five in 64 bits, times a power of two. The quotient has 63
// bits or 64, and its last one says whether anything was left over, so it rounds as the exact one
// would.
static double scale_exactly(uint64_t significand, int exponent)
{
    uint64_t power = 1;
    for (uint64_t base = 5, bits = (uint64_t)abs(exponent); bits > 0; bits >>= 1, base *= base)
        power *= bits & 1 ? base : 1;
    if (exponent >= 0 || significand == 0)
        return ldexp((double)((unsigned __int128)significand * power), exponent);
    int shift = 63 + __builtin_clzll(significand) - __builtin_clzll(power);
    unsigned __int128 dividend = (unsigned __int128)significand << shift;
    uint64_t quotient = (uint64_t)(dividend / power);
    return ldexp((double)(quotient | ((uint64_t)dividend != quotient * power)), exponent - shift);
}

// Most numerals are one operation on two exact doubles, which rounds correctly.
static inline double scale(uint64_t significand, int exponent)
{
    if (significand >> DBL_MANT_DIG || abs(exponent) > MAX_POWER_OF_TEN)
        return scale_exactly(significand, exponent);
    double digits = (double)(int64_t)significand;
    return exponent < 0 ? digits / POWERS_OF_TEN[-exponent] : digits * POWERS_OF_TEN[exponent];
}

static double to_double(const Numeral *numeral, int64_t exponent)
{
    if (!numeral->is_long && llabs(exponent) <= MAX_POWER_OF_FIVE)
        return scale(numeral->significand, (int)exponent);
    Decimal decimal;
    collect(numeral->digits, exponent, &decimal);
    snprintf(decimal.digits + decimal.count, sizeof decimal.digits - decimal.count, "e%lld",
             (long long)decimal.exponent);
    return strtod(decimal.digits, NULL);
}

// Gives whether 64 bits hold it.
static bool to_integer(const Numeral *numeral, int64_t exponent, uint64_t *integer, bool *is_whole)
{
    *integer = numeral->significand;
    *is_whole = true;
    if (!numeral->is_long && exponent == 0)
        return true;
    Decimal decimal;
    collect(numeral->digits, exponent, &decimal);
    *is_whole = decimal.exponent >= 0;
    *integer = 0;
    for (int64_t i = 0; i < (int64_t)decimal.count + decimal.exponent; i++) {
        int digit = i < (int64_t)decimal.count ? decimal.digits[i] - '0' : 0;
        if (__builtin_mul_overflow(*integer, 10, integer) ||
            __builtin_add_overflow(*integer, digit, integer))
            return false;
    }
    return true;
}

const char *numeral_convert(const Numeral *numeral, char point, gpuc_type type, gpuc_value *value,
                            char *misfit)
{
    int64_t exponent =
        numeral->exponent - (numeral->mark == point ? (int64_t)numeral->decimals : 0);
    gpuc_type from = GPUC_F64;
    bool in_range = true;
    if (numeral->is_word) {
        value->f = numeral->word;
    } else if (field_is_float(type)) {
        value->f = (numeral->is_negative ? -1 : 1) * to_double(numeral, exponent);
        in_range = isfinite(value->f);
    } else {
        bool is_whole;
        in_range = to_integer(numeral, exponent, &value->u, &is_whole) &&
                   (!numeral->is_negative || value->u <= 1ULL << 63);
        if (!is_whole)
            return "is not a whole number";
        value->u = numeral->is_negative ? 0 - value->u : value->u;
        from = numeral->is_negative ? GPUC_I64 : GPUC_U64;
    }
    if (in_range && type == from)
        return NULL;
    if (!in_range)
        snprintf(misfit, MISFIT_TEXT_SIZE, "does not fit %s", field_type_name(type));
    return in_range && number_convert(type, from, value, misfit) ? NULL : misfit;
}

// ---- The common case ---------------------------------------------------------------------------

static inline const char *add_digits(const char *at, const char *end, uint64_t *number)
{
    for (; at < end && is_digit(*at); at++)
        *number = *number * 10 + (uint64_t)(*at - '0');
    return at;
}

bool numeral_read_plain(Slice text, char point, gpuc_type type, gpuc_value *value)
{
    bool is_negative = text.length > 0 && text.start[0] == '-';
    const char *start = text.start + is_negative, *end = text.start + text.length;
    uint64_t number = 0;
    const char *mark = add_digits(start, end, &number), *at = mark;
    if (mark < end && *mark == point && point && field_is_float(type))
        at = add_digits(mark + 1, end, &number);
    if (at < end || mark == start ||
        end - start - (*start == '0') > MAX_PLAIN_DIGITS + (mark < end))
        return false;
    if (field_is_float(type)) {
        double size = scale(number, mark < end ? (int)(mark + 1 - end) : 0);
        value->f = is_negative ? -size : size;
        return type != GPUC_F16;
    }
    value->u = is_negative ? 0 - number : number;
    return number <= INT64_MAX && field_fits(type, GPUC_I64, *value);
}
