// The language's arithmetic, where JavaScript's differs. A 64-bit integer is a BigInt, and every
// other number a Number that holds exactly the value of its type.
import { failedCheck } from "./errors.js";

// Each wraps, or rounds, to its type.
export const i8 = (x) => (x << 24) >> 24;
export const i16 = (x) => (x << 16) >> 16;
export const i32 = (x) => x | 0;
export const i64 = (x) => BigInt.asIntN(64, x);
export const u8 = (x) => x & 0xff;
export const u16 = (x) => x & 0xffff;
export const u32 = (x) => x >>> 0;
export const u64 = (x) => BigInt.asUintN(64, x);
export const f32 = Math.fround;

export function f16(x) {
  const unit = 2 ** Math.max(exponentOf(x) - 10, -24);
  const rounded = round(x / unit) * unit;
  if (!Number.isFinite(x)) return x;
  return Math.abs(rounded) > 65504 ? x * Infinity : rounded;
}

const scratch = new DataView(new ArrayBuffer(8));

// The power of two of the leading digit, or -1023 for zero and denormals.
export function exponentOf(x) {
  scratch.setFloat64(0, x);
  return ((scratch.getUint16(0) >> 4) & 0x7ff) - 1023;
}

export const isFloatType = (type) => type[0] === "f";
export const isWideInteger = (type) => type === "i64" || type === "u64";

// The lowest and the highest value of an integer type, as BigInts.
export function rangeOf(type) {
  const end = 1n << BigInt(type.slice(1));
  return type[0] === "i" ? [-end / 2n, end / 2n - 1n] : [0n, end - 1n];
}

// ---- Integers ----

export function divisor(x, place) {
  if (!x) throw failedCheck({ kind: "division" }, place);
  return x;
}

export function modulus(x, place) {
  if (!x) throw failedCheck({ kind: "remainder" }, place);
  return x;
}

// A 64-bit division that is meant to give 0 for a zero divisor.
export const quotientOrZero = (x, y) => (y ? x / y : 0n);
export const remainderOrZero = (x, y) => (y ? x % y : 0n);

// The upper word of the product of two u32, by long multiplication in 16-bit digits.
export function mulHigh(x, y) {
  const low = Math.floor((x * (y & 0xffff)) / 0x10000);
  return Math.floor((x * (y >>> 16) + low) / 0x10000);
}

// These three take a u32.
export function popcount(x) {
  x -= (x >>> 1) & 0x55555555;
  x = (x & 0x33333333) + ((x >>> 2) & 0x33333333);
  return Math.imul((x + (x >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

export const trailingZeros = (x) => 32 - Math.clz32(~x & (x - 1));

export function reverseBits(x) {
  let reversed = 0;
  for (let k = 0; k < 32; k++) reversed = (reversed << 1) | ((x >>> k) & 1);
  return u32(reversed);
}

export const product = (sizes) => sizes.reduce((total, size) => total * size, 1);
export const magnitude = (x) => (x < 0 ? -x : x);

// Unlike Math.min and Math.max, these take BigInts too, and keep the first of two zeros.
export const min = (x, y) => (y < x || y !== y ? y : x);
export const max = (x, y) => (x < y || y !== y ? y : x);

// ---- Floats ----

// Halves go to the even neighbour.
export function round(x) {
  const up = Math.round(x);
  return up - x === 0.5 && up % 2 !== 0 ? up - 1 : up;
}

// JavaScript gives NaN in these two cases.
export const pow = (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y);
export const exp2 = (x) => 2 ** x;

// ---- Conversions ----

// Browsers compile these to a few instructions, but `Number(x)` of a BigInt to a slow call.
const wideCell = new BigInt64Array(1);
const wideHalves = new Int32Array(wideCell.buffer);

// The low 32 bits as a u32: all of an index or a size.
export function low32(x) {
  wideCell[0] = x;
  return u32(wideHalves[0]);
}

export function i64ToF64(x) {
  wideCell[0] = x;
  return wideHalves[1] * 2 ** 32 + u32(wideHalves[0]);
}

// The limits have the result's type: Number or BigInt.
export function saturate(x, lowest, highest) {
  if (x <= lowest) return lowest;
  if (x >= highest) return highest;
  const whole = Math.trunc(x) || 0;
  return typeof lowest === "bigint" ? BigInt(whole) : whole;
}

// Going through a Number would round twice. Only whether the low bits are zero can matter.
export function wideToF32(x) {
  if (x > -0x20000000000000n && x < 0x20000000000000n) return f32(i64ToF64(x));
  const size = magnitude(x);
  const sticky = size & 0xfffn ? (size & ~0xfffn) | 0x800n : size;
  return f32(Number(x < 0n ? -sticky : sticky));
}

export function bitsOfF32(x) {
  scratch.setFloat32(0, x);
  return scratch.getUint32(0);
}

export function f32OfBits(bits) {
  scratch.setUint32(0, bits);
  return scratch.getFloat32(0);
}

export function bitsOfF64(x) {
  scratch.setFloat64(0, x);
  return scratch.getBigUint64(0);
}

export function f64OfBits(bits) {
  scratch.setBigUint64(0, bits);
  return scratch.getFloat64(0);
}

export function highWord(x) {
  scratch.setFloat64(0, x);
  return scratch.getUint32(0);
}

export function lowWord(x) {
  scratch.setFloat64(0, x);
  return scratch.getUint32(4);
}

export function fromWords(low, high) {
  scratch.setUint32(0, high);
  scratch.setUint32(4, low);
  return scratch.getFloat64(0);
}
