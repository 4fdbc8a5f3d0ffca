// The files that a page takes and gives: images, tables, raw data and NumPy's .npy.
import { TYPED_ARRAYS } from "./arrays.js";
import { badRequest } from "./errors.js";
import { StoredImage, hasTextAt, joinBytes } from "./images.js";
import { product } from "./numbers.js";
import { isPng, readPng } from "./png.js";
import { RawData } from "./raw.js";
import { StoredTable } from "./tables.js";

const NPY_MAGIC = "\x93NUMPY";
const NPY_ALIGNMENT = 64;
const STARTS_OF_FRAME = [0xc0, 0xc1, 0xc2];
const START_OF_SCAN = 0xda;
const PROFILE_MARKER = 0xe2;

const npyCode = (type, complex) =>
  (complex ? "c" : type[0]) + TYPED_ARRAYS[type].BYTES_PER_ELEMENT * (complex ? 2 : 1);
const asText = (bytes) =>
  Array.from(new Uint8Array(bytes), (byte) => String.fromCharCode(byte)).join("");

function readNpy(bytes, refuse) {
  if (bytes.byteLength < 12 || asText(bytes.slice(0, NPY_MAGIC.length)) !== NPY_MAGIC)
    refuse("it is not a .npy file");
  const view = new DataView(bytes);
  const start =
    view.getUint8(6) === 1 ? 10 + view.getUint16(8, true) : 12 + view.getUint32(8, true);
  const header = asText(bytes.slice(10, start));
  const code = /'descr':\s*'[<|](\w+)'/.exec(header)?.[1];
  const complex = code?.[0] === "c";
  const type = (complex ? ["f32", "f64"] : Object.keys(TYPED_ARRAYS)).find(
    (name) => npyCode(name, complex) === code,
  );
  const sizes = /'shape':\s*\(([\d,\s]*)\)/.exec(header)?.[1];
  if (!type || sizes === undefined || !/'fortran_order':\s*False/.test(header))
    refuse("a page reads integers, f32 and f64, real or complex, little-endian and in C order");
  const shape = (sizes.match(/\d+/g) ?? []).map(Number);
  if (complex) shape.push(2);
  const size = product(shape) * TYPED_ARRAYS[type].BYTES_PER_ELEMENT;
  if (start + size !== bytes.byteLength) refuse("its length does not go with its header");
  return { shape, data: new TYPED_ARRAYS[type](bytes.slice(start)), complex };
}

// Takes an output of `run`.
export function writeNpy({ type, shape, data, complex }) {
  const sizes = (complex ? shape.slice(0, -1) : shape).map((size) => `${size},`).join(" ");
  const code = npyCode(type ?? "f64", complex);
  const text = `{'descr': '<${code}', 'fortran_order': False, 'shape': (${sizes})}`;
  const length = Math.ceil((10 + text.length + 1) / NPY_ALIGNMENT) * NPY_ALIGNMENT - 10;
  const versionAndLength = String.fromCharCode(1, 0, length & 0xff, length >> 8);
  const header = `${NPY_MAGIC}${versionAndLength}${text.padEnd(length - 1)}\n`;
  const numbers = type ? data : Float64Array.from(data, Number);
  return new Blob([Uint8Array.from(header, (character) => character.charCodeAt(0)), numbers]);
}

// What a browser does not tell of a JPEG: whether it is grey, and its profile (ICC.1, annex B.4).
function surveyJpeg(bytes) {
  const pieces = [];
  let channels;
  for (let at = 2; bytes[at] === 0xff && bytes[at + 1] !== START_OF_SCAN;) {
    const marker = bytes[at + 1];
    const end = marker === 0xff ? at + 1 : at + 2 + 256 * bytes[at + 2] + bytes[at + 3];
    const data = bytes.subarray(at + 4, end);
    if (STARTS_OF_FRAME.includes(marker)) channels = data[5] === 1 ? 1 : 3;
    if (marker === PROFILE_MARKER && hasTextAt(data, 0, "ICC_PROFILE\0")) pieces.push(data);
    at = end;
  }
  pieces.sort((a, b) => a[12] - b[12]);
  const isWhole = pieces.every((piece, k) => piece[12] === k + 1 && piece[13] === pieces.length);
  const parts = pieces.map((piece) => piece.subarray(14));
  return { channels, profile: isWhole && parts.length > 0 ? joinBytes(parts) : null };
}

async function readImage(file, refuse) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (isPng(bytes)) return readPng(bytes, refuse);
  const asStored = { colorSpaceConversion: "none", premultiplyAlpha: "none" };
  const bitmap = await createImageBitmap(file, asStored).catch(() =>
    refuse("a page reads .npy and .bin files, tables, and images that the browser can decode"),
  );
  const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
  context.drawImage(bitmap, 0, 0);
  const pixels = context.getImageData(0, 0, bitmap.width, bitmap.height);
  const { channels, profile } = hasTextAt(bytes, 0, "\xff\xd8\xff") ? surveyJpeg(bytes) : {};
  return Object.assign(StoredImage.ofImageData(pixels, channels), { profile });
}

export const isTableName = (name) => /\.(csv|tsv|txt|dat)$/i.test(name);

// Takes a File or a Blob, and gives what `run` takes for an array. `part` has a table's columns and
// options, as they follow the colon on the command line.
export async function readFile(file, part = "") {
  const refuse = (reason) => {
    throw badRequest(`cannot read ${file.name ?? "the file"}: ${reason}`);
  };
  const isTable = isTableName(file.name);
  if (part && !isTable) refuse(`\`:${part}\` follows its name, but such a file has no parts`);
  if (/\.npy$/i.test(file.name)) return readNpy(await file.arrayBuffer(), refuse);
  if (!isTable && !/\.bin$/i.test(file.name)) return readImage(file, refuse);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const expected = isTable ? "a table of text" : "raw data";
  if (hasTextAt(bytes, 0, NPY_MAGIC)) refuse(`it is not ${expected}, but a .npy file`);
  if (!isTable) return new RawData(bytes, refuse);
  if (hasTextAt(bytes, 0, "PK\x03\x04"))
    refuse(`it is not ${expected}, but a zip archive, such as an .npz or .xlsx file`);
  return new StoredTable(file.name, bytes, part, refuse);
}
