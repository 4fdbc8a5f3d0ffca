#!/usr/bin/env python3
"""Prints the polynomials and the digits of pi that stdlib/math/ uses.

Each polynomial interpolates a function at the Chebyshev nodes of an interval, which is within a
small factor of the best fit. The error that is printed includes the rounding of the coefficients.
With an argument, it prints only the fits whose names hold that text.
"""
import decimal
import functools
import math
import struct
import sys
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

TERMS = 60
PI_BITS = 1400
DIGITS = 400  # erfc(27) is what is left of 1 after 320 of them have cancelled

Exact = Callable[[Fraction], Fraction]


class Fit(NamedTuple):
    name: str
    function: Exact
    interval: tuple[float, float]
    degrees: tuple[int | None, int | None]  # for f32 and for f64


def series(coefficient: Callable[[int], Fraction]) -> Exact:
    return lambda x: evaluate([coefficient(n) for n in range(TERMS)], x)


def in_decimal(function: Callable[[Decimal], Decimal]) -> Exact:
    def exact(x: Fraction) -> Fraction:
        with decimal.localcontext(decimal.Context(prec=DIGITS)):
            return Fraction(round(function(to_decimal(x)), 40))
    return exact


def to_decimal(x: Fraction) -> Decimal:
    return Decimal(x.numerator) / x.denominator


def scaled_erfc(x: Decimal) -> Decimal:
    """exp(x^2) erfc(x)"""
    total, term, n = Decimal(0), x, 1
    while total + term != total:
        total, n = total + term, n + 2
        term *= 2 * x * x / n
    return (x * x).exp() - 2 * total / to_decimal(pi()).sqrt()


def erfc_tail(centre: int) -> Exact:
    def of_ratio(q: Decimal) -> Decimal:
        x = centre * (1 + q) / (1 - q)
        return (1 + 2 * x) * scaled_erfc(x) - 1
    return in_decimal(of_ratio)


@functools.cache
def bernoulli(n: int) -> Fraction:
    lower = sum((math.comb(n + 1, k) * bernoulli(k) for k in range(n)), Fraction(0))
    return -lower / (n + 1) if n else Fraction(1)


def stirling(x: Decimal) -> Decimal:
    return (x - Decimal("0.5")) * x.ln() - x + (2 * to_decimal(pi())).ln() / 2


def log_gamma(x: Decimal) -> Decimal:
    """Stirling's series has 60 digits once the argument has been raised by 60."""
    far = x + 60
    tail = sum(to_decimal(bernoulli(n)) / (n * (n - 1) * far ** (n - 1)) for n in range(2, 60, 2))
    return stirling(far) + tail - math.prod((x + k for k in range(60)), start=Decimal(1)).ln()


def log_gamma_curve(t: Decimal) -> Decimal:
    step = Decimal("1e-25")
    slope = (log_gamma(2 + step) - log_gamma(2 - step)) / (2 * step)
    t = t or Decimal("1e-20")
    return (log_gamma(2 + t) - slope * t) / (t * t)


def stirling_tail(z: Decimal) -> Decimal:
    x = 1 / z.sqrt() if z else Decimal("1e20")
    return (log_gamma(x) - stirling(x)) * x


def over_factorial(sign: int, n: int) -> Fraction:
    return Fraction(sign, math.factorial(n))


FITS = (
    Fit("(exp(r) - 1 - r) / r^2, in r",
        series(lambda n: over_factorial(1, n + 2)), (-0.347, 0.347), (4, 10)),
    Fit("(sinh(r) - r) / r^3, in r^2",
        series(lambda n: over_factorial(1, 2 * n + 3)), (0, 0.1205), (2, 4)),
    Fit("(cosh(r) - 1) / r^2, in r^2",
        series(lambda n: over_factorial(1, 2 * n + 2)), (0, 0.1205), (2, 5)),
    Fit("(atanh(s) - s - s^3 / 3) / s^5, in s^2",
        series(lambda n: Fraction(1, 2 * n + 5)), (0, 0.02944), (2, 6)),
    Fit("(sin(r) - r) / r^3, in r^2",
        series(lambda n: over_factorial((-1) ** (n + 1), 2 * n + 3)), (0, 0.619), (2, 6)),
    Fit("(cos(r) - 1 + r^2 / 2) / r^4, in r^2",
        series(lambda n: over_factorial((-1) ** n, 2 * n + 4)), (0, 0.619), (2, 5)),
    Fit("(atan(t) - t) / t^3, in t^2",
        series(lambda n: Fraction((-1) ** (n + 1), 2 * n + 3)), (0, 0.25), (5, 12)),
    Fit("(asin(s) - s) / s^3, in s^2",
        series(lambda n: Fraction(math.comb(2 * n + 2, n + 1), 4 ** (n + 1) * (2 * n + 3))),
        (0, 0.25), (4, 12)),
    Fit("cbrt(1 + f), in f",
        in_decimal(lambda f: ((1 + f).ln() / 3).exp()), (-0.293, 0.415), (2, 5)),
    Fit("(erf(x) - x) / x, in x^2",
        series(lambda n: over_factorial(2 * (-1) ** n, n) / (2 * n + 1) / root_of_pi() - (n == 0)),
        (0, 1), (6, 12)),
    Fit("log(erfc(1 + t)), in t",
        in_decimal(lambda t: scaled_erfc(1 + t).ln() - (1 + t) ** 2), (0, 3), (8, None)),
    Fit("(1 + 2x) exp(x^2) erfc(x) - 1, in (x - 2) / (x + 2)",
        erfc_tail(2), (-1, 0.68), (10, None)),
    Fit("(1 + 2x) exp(x^2) erfc(x) - 1, in (x - 4) / (x + 4)",
        erfc_tail(4), (-1, 0.75), (None, 22)),
    Fit("(lgamma(2 + t) - digamma(2) t) / t^2, in t",
        in_decimal(log_gamma_curve), (-0.5, 0.5), (7, 17)),
    Fit("x (lgamma(x) - Stirling's formula), in 1 / x^2",
        in_decimal(stirling_tail), (0, 0.0817), (2, 9)),
    Fit("(sin(pi t) / pi - t) / t^3, in t^2",
        series(lambda n: over_factorial((-1) ** (n + 1), 2 * n + 3) * short_pi() ** (2 * n + 2)),
        (0, 0.25), (4, 8)),
)


def evaluate(coefficients: list[Fraction], x: Fraction) -> Fraction:
    return sum((c * x**n for n, c in enumerate(coefficients)), Fraction(0))


def interpolate(nodes: list[Fraction], values: list[Fraction]) -> list[Fraction]:
    """Newton's divided differences, multiplied out."""
    differences = list(values)
    for order in range(1, len(nodes)):
        for i in reversed(range(order, len(nodes))):
            differences[i] = (differences[i] - differences[i - 1]) / (nodes[i] - nodes[i - order])
    result: list[Fraction] = []
    for node, difference in reversed(list(zip(nodes, differences))):
        result = [low - node * high for low, high in zip([difference, *result], [*result, 0])]
    return result


def to_f32(value: float) -> float:
    rounded: float = struct.unpack("f", struct.pack("f", value))[0]
    return rounded


def print_fit(fit: Fit, degree: int, is_wide: bool) -> None:
    low, high = fit.interval
    angles = [math.pi * (k + 0.5) / (degree + 1) for k in range(degree + 1)]
    nodes = [Fraction((low + high + (high - low) * math.cos(angle)) / 2) for angle in angles]
    exact = interpolate(nodes, [fit.function(x) for x in nodes])
    rounded = [float(c) if is_wide else to_f32(float(c)) for c in exact]
    points = [Fraction(low + (high - low) * k / 100) for k in range(101)]
    error = max(abs(evaluate([Fraction(c) for c in rounded], x) - fit.function(x)) for x in points)
    print(f"  {'f64' if is_wide else 'f32'}, within 2^{math.log2(error):.1f}:",
          ", ".join(repr(c) if is_wide else f"{c:.9}" for c in rounded))


@functools.cache
def pi() -> Fraction:
    """To about PI_BITS bits, by Machin's formula."""
    def arccot(n: int) -> int:
        return sum((-1) ** k * ((1 << PI_BITS) // (n ** (2 * k + 1) * (2 * k + 1)))
                   for k in range(PI_BITS // 4))
    return Fraction(16 * arccot(5) - 4 * arccot(239), 1 << PI_BITS)


def short_pi() -> Fraction:
    return round(pi(), 40)


@functools.cache
def root_of_pi() -> Fraction:
    return in_decimal(Decimal.sqrt)(pi())


def pieces(value: Fraction, places: tuple[int, ...]) -> list[float]:
    """Numbers that end at these binary places and one more, whose sum is nearly `value`."""
    parts = []
    for place in places:
        parts.append(round(value * 2**place) / 2**place)
        value -= Fraction(parts[-1])
    return [*parts, float(value)]


def main() -> None:
    wanted = " ".join(sys.argv[1:])
    for fit in (fit for fit in FITS if wanted in fit.name):
        print(fit.name)
        for is_wide, degree in enumerate(fit.degrees):
            if degree:
                print_fit(fit, degree, bool(is_wide))
    if wanted:
        return
    print("pi / 2 for f32:", pieces(pi() / 2, (11, 24, 36)))
    print("pi / 2 for f64:", pieces(pi() / 2, (26, 53, 83)))
    turns = 1 / (2 * pi())
    print("1 / (2 pi):", ", ".join(f"0x{int(turns * 2 ** (32 * k)) % 2**32:08X}"
                                   for k in range(1, 40)))


if __name__ == "__main__":
    main()
