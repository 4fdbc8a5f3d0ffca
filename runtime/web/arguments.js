// Binds a caller's values to the parameters of `main`, and gathers its `out` arrays.
//
// Outside the program an array is {shape, data}, row-major. An element's fields are one more axis
// if it has several. `complex` says whether that axis holds the two parts of complex numbers, where
// that is known.
import { TYPED_ARRAYS } from "./arrays.js";
import { badRequest } from "./errors.js";
import { StoredImage, arrayOfImage, isImageShape } from "./images.js";
import { f32, isFloatType, isWideInteger, product, rangeOf } from "./numbers.js";
import { RawData } from "./raw.js";
import { StoredTable } from "./tables.js";

const TRUTHS = new Map([
  ...[true, "true", 1, "1"].map((given) => [given, true]),
  ...[false, "false", 0, "0"].map((given) => [given, false]),
]);
const WHOLE_NUMERAL = /^([-+]?\d+|0x[\da-f]+|0o[0-7]+|0b[01]+)$/;
const DECIMAL_NUMERAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/;
const FLOAT_WORDS = new Map([
  ["inf", Infinity],
  ["-inf", -Infinity],
  ["nan", NaN],
]);

// Gives a BigInt or a Number, or undefined.
function parseNumeral(text, type) {
  const numeral = text
    .trim()
    .toLowerCase()
    .replace(/(?<=\w)_(?=\w)/g, "");
  if (WHOLE_NUMERAL.test(numeral) && !isFloatType(type)) return BigInt(numeral);
  return WHOLE_NUMERAL.test(numeral) || DECIMAL_NUMERAL.test(numeral)
    ? Number(numeral)
    : FLOAT_WORDS.get(numeral);
}

// Gives a function from a caller's value to one of `type`. `refuse` takes the reason, and throws.
function converter(type, refuse) {
  if (type === "bool") return (given) => TRUTHS.get(given) ?? refuse("is neither true nor false");
  const [lowest, highest] = isFloatType(type)
    ? []
    : rangeOf(type).map(isWideInteger(type) ? BigInt : Number);
  return (given) => {
    const number = typeof given === "string" ? parseNumeral(given, type) : given;
    if (typeof number !== "number" && typeof number !== "bigint") refuse("is not a number");
    if (isFloatType(type)) return type === "f64" ? Number(number) : f32(Number(number));
    if (typeof number === "number" && !Number.isInteger(number)) refuse("is not a whole number");
    if (number < lowest || number > highest) refuse(`does not fit \`${type}\``);
    return isWideInteger(type) ? BigInt(number) : Number(number) + 0;
  };
}

function bindValue({ name, type, fields, range }, given) {
  const listed = typeof given === "string" && fields.length > 1 ? given.split(",") : given;
  const parts = typeof listed === "object" ? Array.from(listed) : [listed];
  if (parts.length !== fields.length)
    throw badRequest(`${name}=${given}: ${type} takes ${fields.length} numbers`);
  const convert = (part, k) =>
    converter(fields[k], (reason) => {
      throw badRequest(`${name}=${given}: \`${part}\` ${reason}; \`${name}\` is ${type}`);
    })(part);
  const values = parts.map(convert);
  if (range && !(convert(range.lowest, 0) <= values[0] && values[0] <= convert(range.highest, 0)))
    throw badRequest(`${name}=${given}: \`${name}\` must be in ${range.text}`);
  return values;
}

// ---- Arrays ----

const isList = (value) => Array.isArray(value) || ArrayBuffer.isView(value);

export const outerShape = ({ sizes, fields }) =>
  fields.length > 1 ? [...sizes, fields.length] : sizes;

// Null if the rows differ in length.
function flatten(rows) {
  if (!isList(rows[0])) return { shape: [rows.length], data: rows };
  const parts = Array.from(rows, (row) => (isList(row) ? flatten(row) : null));
  if (parts.some((part) => String(part?.shape) !== String(parts[0]?.shape) || !part)) return null;
  return {
    shape: [rows.length, ...parts[0].shape],
    data: parts.flatMap(({ data }) => Array.from(data)),
  };
}

// A flat list takes the parameter's shape, in which one size may be open.
function shapeFlat(wanted, data) {
  const known = product(wanted.filter((size) => size !== null));
  const shape = wanted.map((size) => size ?? data.length / (known || 1));
  const isSettled =
    wanted.filter((size) => size === null).length <= 1 && shape.every(Number.isInteger);
  return { shape: isSettled && product(shape) === data.length ? shape : [data.length], data };
}

// Real numbers become the real parts of a complex array.
function withComplexParts({ shape, data }) {
  const parts = new Float64Array(2 * data.length);
  for (let i = 0; i < data.length; i++) parts[2 * i] = Number(data[i]);
  return { shape: [...shape, 2], data: parts };
}

function asArray(parameter, given, refuse) {
  const wanted = outerShape(parameter);
  if (globalThis.ImageData && given instanceof ImageData) given = StoredImage.ofImageData(given);
  if (given instanceof StoredImage) {
    if (!isImageShape(wanted, parameter.fields)) refuse("it cannot hold an image");
    return arrayOfImage(given, wanted, parameter.fields);
  }
  if (!isList(given)) {
    const { shape, data } = given;
    if (!isList(shape) || !isList(data)) refuse("give a list, {shape, data} or an ImageData");
    const isShape = shape.every((size) => Number.isInteger(size) && size >= 0);
    if (!isShape || product(shape) !== data.length)
      refuse(`the shape [${shape}] does not go with ${data.length} numbers`);
    if (given.complex && !parameter.complex) refuse("the data is complex");
    if (parameter.complex && given.complex === false) return withComplexParts(given);
    const isLine = shape.length === 2 && shape.includes(1); // a column or a row fits one axis
    return isLine && wanted.length === 1 ? { shape: [data.length], data } : given;
  }
  const array = flatten(given) ?? refuse("the rows differ in length");
  return array.shape.length === 1 ? shapeFlat(wanted, array.data) : array;
}

function bindInput(parameter, given) {
  const { name, type, fields } = parameter;
  const refuse = (reason) => {
    throw badRequest(`\`${name}\` is ${type}: ${reason}`);
  };
  const { shape, data } = asArray(parameter, given, refuse);
  const wanted = outerShape(parameter);
  const fits = wanted.every((size, axis) => size === null || size === shape[axis]);
  if (shape.length !== wanted.length || !fits)
    refuse(`the data has the shape ${shape.join(" x ")}`);
  const count = data.length / fields.length;
  const columns = fields.map((fieldType, k) => {
    let at = k;
    const convert = converter(fieldType, (reason) =>
      refuse(`number ${at} of the data, ${data[at]}, ${reason}`),
    );
    const column = new TYPED_ARRAYS[fieldType](count);
    for (let i = 0; i < count; i++, at += fields.length) column[i] = convert(data[at]);
    return column;
  });
  return { columns, count, sizes: Array.from(shape).slice(0, parameter.sizes.length) };
}

// Inputs agree on a size's name with each other, and with the value that has it.
// Gives each name's size, and the parameter that has settled it.
function settleSizes(parameters, bound) {
  const settled = new Map();
  for (const { name, kind } of parameters)
    if (kind === "value" && bound.has(name)) settled.set(name, [Number(bound.get(name)[0]), name]);
  for (const { name, kind, size_names } of parameters) {
    if (kind !== "input" || !bound.has(name)) continue;
    bound.get(name).sizes.forEach((size, axis) => {
      const sizeName = size_names[axis];
      const [earlier, source] = settled.get(sizeName) ?? [size, name];
      if (earlier !== size)
        throw badRequest(
          `the sizes do not agree: \`${sizeName}\` is ${earlier} in \`${source}\`, ` +
            `and ${size} in \`${name}\``,
        );
      if (sizeName !== null) settled.set(sizeName, [size, source]);
    });
  }
  return settled;
}

// Copies a host array. Fields of several types come out as a plain list.
export function outerArray({ types, fields, count }, sizes, complex) {
  const type = types.every((other) => other === types[0]) ? types[0] : null;
  const data = new (TYPED_ARRAYS[type] ?? Array)(count * types.length);
  fields.forEach((field, k) => {
    for (let i = 0; i < count; i++) data[i * types.length + k] = field[i];
  });
  const shape = outerShape({ sizes: sizes.map(Number), fields: types });
  return complex ? { type, shape, data, complex } : { type, shape, data };
}

const BINDERS = { value: bindValue, text: (_, given) => [String(given)], input: bindInput };

export class Arguments {
  constructor(parameters, given, log) {
    Object.assign(this, { parameters, given, log });
    this.bound = new Map();
    this.outputs = new Map();
    const taken = parameters.filter(({ kind }) => kind !== "output");
    const names = taken.map(({ name }) => `\`${name}\``).join(", ") || "none";
    // Raw data has no shape of its own, so it comes last and takes the sizes that are settled.
    const isRaw = ([, value]) => value instanceof RawData;
    for (const [name, value] of Object.entries(given).sort((a, b) => isRaw(a) - isRaw(b))) {
      const parameter = taken.find((known) => known.name === name);
      if (!parameter)
        throw badRequest(`the program takes no argument \`${name}\`; it takes ${names}`);
      if (value !== undefined && value !== null) this.bind(parameter, value);
    }
    const missing = taken
      .filter((parameter) => parameter.default === null && !this.bound.has(parameter.name))
      .map(({ name, type }) => `\`${name}\` (${type})`);
    if (missing.length > 0) throw badRequest(`the program needs ${missing.join(", ")}`);
    settleSizes(parameters, this.bound);
  }

  // A file of text or of raw bytes becomes an array once its parameter is known.
  interpret(parameter, value) {
    if (typeof value === "function") return value();
    if (value instanceof StoredTable)
      return value.toArray(parameter, outerShape(parameter), this.log);
    if (!(value instanceof RawData)) return value;
    const settled = settleSizes(this.parameters, this.bound);
    const { fields, sizes, size_names } = parameter;
    const known = sizes.map((size, axis) => size ?? settled.get(size_names[axis])?.[0] ?? null);
    return value.toArray(fields, known);
  }

  bind(parameter, value) {
    const given = this.interpret(parameter, value);
    this.bound.set(parameter.name, BINDERS[parameter.kind](parameter, given));
  }

  has(name) {
    return this.bound.has(name);
  }

  // One for each field. A caller's function is asked again each time.
  values(name) {
    const parameter = this.parameters.find((known) => known.name === name);
    if (typeof this.given[name] === "function") this.bind(parameter, this.given[name]);
    return this.bound.get(name);
  }

  // Hands an input over, and gives its sizes.
  input(name, to) {
    const { columns, count, sizes } = this.bound.get(name);
    to.hold(columns, count);
    return sizes.map(BigInt);
  }

  output(name, array, sizes) {
    const { complex } = this.parameters.find((parameter) => parameter.name === name);
    this.outputs.set(name, outerArray(array, sizes, complex));
  }
}
