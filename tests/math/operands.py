"""Operands for each math function: IEEE's special values, random bits, and its own hard cases."""
import math
from fractions import Fraction
from typing import Any

import numpy as np
from fit import pi

Floats = Any  # an array of NumPy


def nearest_multiples(step: Fraction, most: int) -> list[int]:
    """Whole numbers below `most` whose product with `step` is nearer to a whole number than that of
    any smaller one: the denominators of its continued fraction."""
    found, before, rest = [1], 0, step % 1
    while rest and (following := int(1 / rest) * found[-1] + before) < most:
        before, rest = found[-1], 1 / rest % 1
        found.append(following)
    return found


class Operands:
    def __init__(self, dtype: Any, count: int, seed: int) -> None:
        self.dtype, self.count = dtype, count
        self.random = np.random.default_rng(seed)
        self.limits = limits = np.finfo(dtype)
        self.digits = limits.nmant + 1
        self.lowest_exponent = limits.minexp - limits.nmant
        edges = [0, 0.5, 1, 2, 3, 2.5, np.inf, np.nan, limits.max, limits.tiny, limits.tiny / 4,
                 2.0**self.lowest_exponent, 1 + limits.eps, 1 - limits.epsneg, 2**self.digits - 1,
                 2**self.digits]
        self.special = np.array(edges + [-edge for edge in edges], dtype)

    def bits(self) -> Floats:
        size = np.dtype(self.dtype).itemsize
        return np.frombuffer(self.random.bytes(size * self.count), self.dtype)

    def between(self, low: float, high: float) -> Floats:
        return self.random.uniform(low, high, self.count)

    def whole(self, low: Any, high: Any) -> Floats:
        return self.random.integers(low, high, self.count)

    def signs(self) -> Floats:
        return self.whole(0, 2) * 2 - 1

    def binades(self, low: float, high: float) -> Floats:
        return self.signs() * np.exp2(self.between(low, high))

    def short(self, digits: int, reach: int) -> Floats:
        """With at most so many digits, and an exponent within `reach` of zero."""
        return np.ldexp(self.whole(1, 2**digits).astype(float), self.whole(-reach, reach))

    def denormals(self) -> Floats:
        return self.binades(self.lowest_exponent, self.limits.minexp + 2)

    def mixed(self, special: Floats, *kinds: Floats) -> Floats:
        """The special values, then equal shares of the kinds."""
        share = self.count // len(kinds) + 1
        parts = [special, *(np.resize(kind, share).astype(self.dtype) for kind in kinds)]
        return np.concatenate(parts)[:self.count]

    def singles(self, *kinds: Floats) -> Floats:
        return self.mixed(self.special, self.bits(), self.denormals(), *kinds)

    def pairs(self, *kinds: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        kinds = ((self.bits(), self.bits()), (self.denormals(), self.denormals()), *kinds)
        xs, ys = np.meshgrid(self.special, self.special)
        return (self.mixed(xs.ravel(), *(x for x, _ in kinds)),
                self.mixed(ys.ravel(), *(y for _, y in kinds)))

    # ---- By function -----------------------------------------------------------------------------

    def quotients(self) -> tuple[Floats, Floats]:
        half, most = self.digits // 2, self.limits.maxexp
        exact = [(divisor * self.short(half, reach) * self.signs(), divisor)
                 for reach in (1, most) for divisor in [self.short(half, reach)]]
        huge = self.binades(most - 3, most).astype(self.dtype)
        counts = self.whole(1, 2**24)
        return self.pairs(*exact, (huge, huge), (self.bits(), huge), (counts, counts),
                          (self.between(-9, 9), self.between(-9, 9)))

    def thirds(self) -> tuple[Floats, Floats]:
        return (self.singles(self.short(self.digits - 2, self.limits.maxexp) * 3),) * 2

    def squares(self) -> Floats:
        roots = self.short(self.digits // 2, self.limits.maxexp // 2)
        return self.singles(roots * roots, self.between(0, 4))

    def halves(self) -> Floats:
        ties = (np.floor(self.binades(-1, self.digits)) + 0.5).astype(self.dtype)
        beside = np.nextafter(ties, (self.signs() * np.inf).astype(self.dtype))
        return self.singles(ties, beside, self.binades(-3, self.digits + 2))

    def angles(self) -> Floats:
        quarter, most = pi() / 2, 2**self.digits
        hardest = [math.ldexp(digits, place)
                   for place in range(-self.digits, self.limits.maxexp - self.digits)
                   for digits in nearest_multiples(Fraction(2)**place / quarter, most)[-2:]]
        counts = np.floor(np.exp2(self.between(0, self.digits)))
        return self.singles(np.array(hardest), counts * 2 * np.arctan(np.longdouble(1)),
                            self.between(-7, 7), self.binades(-30, 30))

    def exponents(self) -> Floats:
        reach = 10 - self.lowest_exponent
        return self.singles(self.between(-reach, reach), self.whole(-reach, reach),
                            self.between(-2, 2), self.binades(-self.digits - 9, 5))

    def near_one(self) -> Floats:
        return self.singles(1 + self.binades(-self.digits, 0), self.between(0.25, 4),
                            np.exp2(self.whole(self.lowest_exponent, self.limits.maxexp)))

    def near_tens(self) -> Floats:
        return self.singles(self.near_one(), 10.0 ** self.whole(0, 23), self.between(0, 11))

    def around_zero(self) -> Floats:
        return self.singles(self.between(-1, 1), self.between(-3, 3), self.binades(-70, 70),
                            self.signs() * (1 + self.binades(-self.digits, 0)))

    def cubes(self) -> Floats:
        roots = self.short(self.digits // 3, self.limits.maxexp // 3) * self.signs()
        return self.singles(roots**3, self.between(-9, 9))

    def deviations(self) -> Floats:
        reach = math.sqrt(-self.lowest_exponent)
        return self.singles(self.between(-7, reach), self.between(-2, 2), self.between(0, 5),
                            self.binades(-self.digits - 9, 1))

    def near_poles(self) -> Floats:
        """And near the zeros of lgamma: 1, 2, and two beside each pole from -3 down."""
        top = self.limits.maxexp
        return self.singles(self.between(0, 5), self.between(-5, 0), self.between(-40, 40),
                            self.whole(-20, 4) + self.binades(-self.digits, -1),
                            self.binades(-70, 90), np.exp2(self.between(top - 12, top - 5)))

    def sides(self) -> tuple[Floats, Floats]:
        xs, ys = self.points()
        near = self.between(-1, 1)
        return self.pairs((xs, ys), (near, near * self.binades(-self.digits, 1)),
                          (self.denormals(), self.denormals() * 4))

    def products_and_terms(self) -> tuple[Floats, ...]:
        """Terms that cancel the product, that break its ties, and that leave a denormal."""
        def cast(values: Floats) -> Floats:
            return values.astype(self.dtype)
        half = self.digits // 2 + 1
        a, b = cast(self.between(-2, 2)), cast(self.between(-2, 2))
        p, q = self.short(half, 2) * self.signs(), self.short(half, 2)
        low = np.exp2(self.whole(self.lowest_exponent - self.digits, self.limits.minexp + 4) // 2)
        nudge = self.signs() * np.exp2(self.whole(-half - 2, -half + 2))
        large = self.binades(self.limits.maxexp - 2, self.limits.maxexp)
        kinds = ((self.bits(), self.bits(), self.bits()),
                 (a, b, -a * b), (a, b, self.binades(-3 * self.digits, 2 * self.digits)),
                 (p, q, self.binades(-4 * self.digits, 0)),
                 (1 + nudge, 1 - nudge, self.short(self.digits, 1) * 2),
                 (a * low, b * low, self.denormals()), (p * low, q * low, 0 * a),
                 ((1 + nudge) * low, (1 - nudge) * low, self.denormals()),
                 (self.denormals(), self.bits(), self.denormals()), (a, large, -large))
        edges = self.special[np.isin(np.abs(self.special), [0, 1, np.inf, self.limits.max])]
        edges = np.append(edges, self.dtype(np.nan))
        return tuple(self.mixed(grid.ravel(), *(kind[k] for kind in kinds))
                     for k, grid in enumerate(np.meshgrid(edges, edges, edges)))

    def words(self) -> tuple[Floats, Floats]:
        return (np.exp2(self.between(1, 31.99)).astype(self.dtype),) * 2

    def points(self) -> tuple[Floats, Floats]:
        anywhere = self.bits()
        return self.pairs((self.between(-1, 1), self.between(-1, 1)),
                          (anywhere, anywhere * self.binades(-4, 4)),
                          (self.binades(-70, 70), self.binades(-70, 70)))

    def exact_powers(self) -> tuple[Floats, Floats]:
        """Bases and exponents for which the power has few enough digits."""
        n = np.floor(np.exp2(self.between(0, np.log2(self.digits / 1.6))))
        is_root = self.whole(0, 2) == 1
        digits = self.digits / np.maximum(n, 1 + is_root)
        reach = (self.limits.maxexp - self.digits) // np.maximum(n, 1 + is_root).astype(int)
        odd_part = np.floor(np.exp2(self.between(0, 1) * digits))
        base = np.ldexp(odd_part, self.whole(-reach, reach + 1))
        return np.where(is_root, base * base, base * self.signs()), np.where(is_root, n / 2, n)

    def powers(self) -> tuple[Floats, Floats]:
        def reaching_the_ends(bases: Floats) -> tuple[Floats, Floats]:
            bases = bases.astype(self.dtype)
            reach = 10 - self.lowest_exponent
            return bases, self.between(-reach, reach) / np.log2(bases)
        return self.pairs(self.exact_powers(), self.exact_powers(),
                          (np.exp2(self.whole(-20, 20)), self.whole(-40, 40) / 2),
                          (self.between(-9, 9), self.whole(-40, 40)),
                          reaching_the_ends(np.abs(self.bits())),
                          reaching_the_ends(self.between(0.5, 2)),
                          reaching_the_ends(1 + self.binades(-self.digits, -1)))
