// Numbers as people write them in a table's cell, by the rules of runtime/data/numeral.c.
import { f32, isFloatType, rangeOf } from "./numbers.js";

const WORD_NUMERAL = /^(?:(true|false)|([-+\u2212]?)(inf|infinity|nan))$/i;
const PLAIN_NUMERAL = /^([-+\u2212]?)(\d*)(?:([.,])(\d*))?(?:[ed]([-+\u2212]?)(\d+))?$/i;
const GROUPING_SPACES = /['\u2019\u00a0\u202f\u2009]/g;
const GROUPED_NUMERAL = /^([-+\u2212]?)([1-9]\d{0,2}([., ])\d{3}(?:\3\d{3})*)(?:([.,])(\d*))?$/;
const LARGEST_EXPONENT = 1e9;
const MOST_INTEGER_DIGITS = 20;

const isMinus = (sign) => Boolean(sign) && sign !== "+";

function parseGrouped(text) {
  const parts = !text.includes(" ") && GROUPED_NUMERAL.exec(text.replace(GROUPING_SPACES, " "));
  if (!parts || parts[4] === parts[3]) return null;
  const [, sign, whole, grouping, decimalMark, decimals = ""] = parts;
  const isSpaced = grouping === " ";
  return {
    marks: !isSpaced ? "grouped" : decimalMark ? "decimal" : "none",
    mark: isSpaced ? decimalMark : grouping === "." ? "," : ".",
    isNegative: isMinus(sign),
    digits: whole.replaceAll(grouping, "") + decimals,
    decimals: decimals.length,
    exponent: 0,
  };
}

// Null unless it is a number in some notation. `marks` says what its points and commas show:
// "none", "decimal" as in 1,5, "grouped" as in 1.234,5, or "ambiguous" as in 1,234. `mark` is the
// decimal or the ambiguous one.
export function parseCell(text) {
  const plain = PLAIN_NUMERAL.exec(text);
  if (plain) {
    const [, sign, whole, mark, decimals = "", exponentSign, exponent] = plain;
    if (!whole && !decimals) return null;
    const mayGroup = /^[1-9]\d{0,2}$/.test(whole) && decimals.length === 3 && !exponent;
    return {
      marks: !mark ? "none" : mayGroup ? "ambiguous" : "decimal",
      mark,
      isNegative: isMinus(sign),
      digits: whole + decimals,
      decimals: decimals.length,
      exponent: Math.min(exponent ?? 0, LARGEST_EXPONENT) * (isMinus(exponentSign) ? -1 : 1),
    };
  }
  const [, truth, sign, special] = WORD_NUMERAL.exec(text) ?? [];
  if (truth) return { marks: "none", word: Number(/true/i.test(truth)) };
  if (!special) return parseGrouped(text);
  return { marks: "none", word: /nan/i.test(special) ? NaN : isMinus(sign) ? -Infinity : Infinity };
}

export const isNumeral = (text) => parseCell(text) !== null;

function wholeValue({ isNegative, digits }, exponent) {
  const significant = digits.replace(/0+$/, "");
  const zeros = exponent + digits.length - significant.length;
  if (significant && zeros < 0) return undefined;
  const size = significant && significant + "0".repeat(Math.min(zeros, MOST_INTEGER_DIGITS));
  return isNegative ? -BigInt(size) : BigInt(size);
}

// Gives the number, or as a string why it is no `type`. `point` is the decimal mark.
export function cellValue(numeral, point, type) {
  const { word } = numeral;
  const exponent = numeral.exponent - (numeral.mark === point ? numeral.decimals : 0);
  if (isFloatType(type)) {
    if (word !== undefined) return word;
    const value = Number(`${numeral.isNegative ? "-" : ""}${numeral.digits}e${exponent}`);
    return Number.isFinite(type === "f64" ? value : f32(value)) ? value : `does not fit ${type}`;
  }
  const value = word ?? wholeValue(numeral, exponent);
  if (value === undefined || Number.isNaN(value)) return "is not a whole number";
  const [lowest, highest] = type === "bool" ? [0, 1] : rangeOf(type);
  if (value < lowest || value > highest) return `does not fit ${type}`;
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}
