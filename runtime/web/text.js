// Prints values as `gpuc run` does. A float takes the fewest digits that read back as the same
// value at its own width, and no exponent, unless its format says otherwise. All rounding is done
// exactly, in BigInts.
import { exponentOf, isFloatType } from "./numbers.js";

// The binary digits of a significand, and the power of two of a denormal's last one.
const FLOAT_FORMATS = {
  f16: { digits: 11, lowest: -24 },
  f32: { digits: 24, lowest: -149 },
  f64: { digits: 53, lowest: -1074 },
};

// A finite `x` >= 0 as significand / 2^shift.
function dissect(x, type) {
  const { digits, lowest } = FLOAT_FORMATS[type];
  if (Number.isInteger(x)) return { significand: BigInt(x), shift: 0n };
  const shift = -Math.max(exponentOf(x) - digits + 1, lowest);
  // 2^shift alone may be too large for a Number.
  const half = shift >> 1;
  const significand = BigInt(x * 2 ** half * 2 ** (shift - half));
  const beginsBinade = significand === 1n << BigInt(digits - 1) && -shift > lowest;
  return { significand, shift: BigInt(shift), beginsBinade };
}

// Halves go to the even neighbour.
function nearestQuotient(dividend, divisor) {
  const below = dividend / divisor;
  const excess = 2n * (dividend - below * divisor) - divisor;
  return excess > 0n || (excess === 0n && below % 2n === 1n) ? below + 1n : below;
}

const nearestDigits = ({ significand, shift }, scale) =>
  nearestQuotient(significand * scale, 1n << shift);

// Whether digits / scale is nearer to this float than to any other. Below a power of two the floats
// lie twice as close.
function readsBack({ significand, shift, beginsBinade }, digits, scale) {
  const error = (digits << shift) - significand * scale;
  const distance = error >= 0n ? 2n * error : (beginsBinade ? -4n : -2n) * error;
  return distance < scale || (distance === scale && significand % 2n === 0n);
}

function withPoint(digits, places) {
  const text = String(digits).padStart(places + 1, "0");
  return places === 0 ? text : `${text.slice(0, -places)}.${text.slice(-places)}`;
}

function shortestDecimal(x, type) {
  if (Number.isInteger(x)) return `${BigInt(x)}.0`;
  const float = dissect(x, type);
  for (let places = Math.max(Math.floor(-Math.log10(x)) - 1, 1); ; places++) {
    const scale = 10n ** BigInt(places);
    const digits = nearestDigits(float, scale);
    if (readsBack(float, digits, scale)) return withPoint(digits, places);
    if (float.beginsBinade && readsBack(float, digits + 1n, scale))
      return withPoint(digits + 1n, places);
  }
}

// A negative `places` asks for the shortest form.
export function decimal(x, type, places = -1) {
  if (Number.isNaN(x)) return "NaN";
  if (x < 0 || Object.is(x, -0)) return `-${decimal(-x, type, places)}`;
  if (x === Infinity) return "inf";
  if (places < 0) return shortestDecimal(x, type);
  return withPoint(nearestDigits(dissect(x, type), 10n ** BigInt(places)), places);
}

// As C's "%.*e". JavaScript's own toExponential rounds halves up, and has at most 100 places.
export function scientific(x, places) {
  if (!Number.isFinite(x)) return decimal(x, "f64");
  if (x < 0 || Object.is(x, -0)) return `-${scientific(-x, places)}`;
  const { significand, shift } = dissect(x, "f64");
  const tenTo = (power) => 10n ** BigInt(Math.max(power, 0));
  // The logarithm may be off by one, and rounding may carry into a further digit.
  for (let power = x === 0 ? 0 : Math.floor(Math.log10(x)) - 1; ; power++) {
    const divisor = tenTo(power - places) << shift;
    const digits = nearestQuotient(significand * tenTo(places - power), divisor);
    if (digits >= tenTo(places + 1)) continue;
    const exponent = String(Math.abs(power)).padStart(2, "0");
    return `${withPoint(digits, places)}e${power < 0 ? "-" : "+"}${exponent}`;
  }
}

export const characters = (text) => [...text].length;

export function pad(value, width) {
  const text = String(value);
  return " ".repeat(Math.max(width - characters(text), 0)) + text;
}

// The zeros follow the sign. An infinity or NaN gets spaces.
export function padWithZeros(value, width) {
  const [, sign, digits] = /^(-?)(\d.*)$/.exec(String(value)) ?? [];
  return digits ? sign + digits.padStart(width - sign.length, "0") : pad(value, width);
}

export function formatValue(value, { type, width, precision, zeros, exponent }) {
  if (isFloatType(type))
    value = exponent ? scientific(value, precision) : decimal(value, type, precision);
  return (zeros ? padWithZeros : pad)(value, width);
}
