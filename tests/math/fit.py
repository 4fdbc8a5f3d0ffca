#!/usr/bin/env python3
"""Prints the polynomials and the digits of pi that stdlib/math/ uses.

Each polynomial interpolates a power series at the Chebyshev nodes of an interval, which is within
a small factor of the best fit. The error that is printed includes the rounding of the coefficients.
"""
import math
import struct
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

TERMS = 60
PI_BITS = 1400


class Series(NamedTuple):
    name: str
    coefficient: Callable[[int], Fraction]
    interval: tuple[float, float]
    degrees: tuple[int, int]  # for f32 and for f64


SERIES = (
    Series("(exp(r) - 1 - r) / r^2, in r",
           lambda n: Fraction(1, math.factorial(n + 2)), (-0.347, 0.347), (4, 10)),
    Series("(atanh(s) - s - s^3 / 3) / s^5, in s^2",
           lambda n: Fraction(1, 2 * n + 5), (0, 0.02944), (2, 6)),
    Series("(sin(r) - r) / r^3, in r^2",
           lambda n: Fraction((-1) ** (n + 1), math.factorial(2 * n + 3)), (0, 0.619), (2, 6)),
    Series("(cos(r) - 1 + r^2 / 2) / r^4, in r^2",
           lambda n: Fraction((-1) ** n, math.factorial(2 * n + 4)), (0, 0.619), (2, 5)),
    Series("(atan(t) - t) / t^3, in t^2",
           lambda n: Fraction((-1) ** (n + 1), 2 * n + 3), (0, 0.25), (5, 12)),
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


def print_fit(series: Series, degree: int, is_wide: bool) -> None:
    taylor = [series.coefficient(n) for n in range(TERMS)]
    low, high = series.interval
    angles = [math.pi * (k + 0.5) / (degree + 1) for k in range(degree + 1)]
    nodes = [Fraction((low + high + (high - low) * math.cos(angle)) / 2) for angle in angles]
    exact = interpolate(nodes, [evaluate(taylor, x) for x in nodes])
    rounded = [float(c) if is_wide else to_f32(float(c)) for c in exact]
    points = [Fraction(low + (high - low) * k / 100) for k in range(101)]
    error = max(abs(evaluate([Fraction(c) for c in rounded], x) - evaluate(taylor, x))
                for x in points)
    print(f"  {'f64' if is_wide else 'f32'}, within 2^{math.log2(error):.1f}:",
          ", ".join(repr(c) if is_wide else f"{c:.9}" for c in rounded))


def pi() -> Fraction:
    """To about PI_BITS bits, by Machin's formula."""
    def arccot(n: int) -> int:
        return sum((-1) ** k * ((1 << PI_BITS) // (n ** (2 * k + 1) * (2 * k + 1)))
                   for k in range(PI_BITS // 4))
    return Fraction(16 * arccot(5) - 4 * arccot(239), 1 << PI_BITS)


def pieces(value: Fraction, places: tuple[int, ...]) -> list[float]:
    """Numbers that end at these binary places and one more, whose sum is nearly `value`."""
    parts = []
    for place in places:
        parts.append(round(value * 2**place) / 2**place)
        value -= Fraction(parts[-1])
    return [*parts, float(value)]


def main() -> None:
    for series in SERIES:
        print(series.name)
        for is_wide, degree in enumerate(series.degrees):
            print_fit(series, degree, bool(is_wide))
    print("pi / 2 for f32:", pieces(pi() / 2, (11, 24, 36)))
    print("pi / 2 for f64:", pieces(pi() / 2, (26, 53, 83)))
    turns = 1 / (2 * pi())
    print("1 / (2 pi):", ", ".join(f"0x{int(turns * 2 ** (32 * k)) % 2**32:08X}"
                                   for k in range(1, 40)))


if __name__ == "__main__":
    main()
