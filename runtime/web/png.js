// PNG, with the values that `gpuc run` reads and writes. A browser's own decoder gives only 8 bits,
// and rounds the colours of translucent pixels. The sections are those of PNG's third edition.
import { StoredImage, exifOrientation, joinBytes } from "./images.js";

const PNG_SIGNATURE = Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 13, 10, 26, 10);
const COLOUR_CHUNK_LENGTHS = { gAMA: 4, cHRM: 32, sRGB: 1, cICP: 4 };
const INDEXED = 3;
// By colour type: the samples of a pixel, and the depths that they may have.
const PIXEL_KINDS = {
  0: [1, [1, 2, 4, 8, 16]],
  2: [3, [8, 16]],
  [INDEXED]: [1, [1, 2, 4, 8]],
  4: [2, [8, 16]],
  6: [4, [8, 16]],
};
// The first x and y of each pass, and their steps: section 8.1.
const ADAM7_PASSES = [
  [0, 0, 8, 8],
  [4, 0, 8, 8],
  [0, 4, 4, 8],
  [2, 0, 4, 4],
  [0, 2, 2, 4],
  [1, 0, 2, 2],
  [0, 1, 1, 2],
];
const INFLATE_PIECE_BYTES = 1 << 14;

const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

export const isPng = (bytes) => PNG_SIGNATURE.every((byte, k) => bytes[k] === byte);

// ---- Chunks ----

// Section 5.5
const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

function chunkCrc(bytes) {
  let crc = -1;
  for (let k = 0; k < bytes.length; k++) crc = CRC_TABLE[(crc ^ bytes[k]) & 0xff] ^ (crc >>> 8);
  return ~crc >>> 0;
}

// Gives [type, data] for each. A damaged one that the pixels do not need is left out.
function readChunks(bytes, refuse) {
  const view = viewOf(bytes);
  const chunks = [];
  for (let at = PNG_SIGNATURE.length; ; ) {
    if (at + 8 > bytes.length) refuse("it is truncated");
    const type = String.fromCharCode(...bytes.subarray(at + 4, at + 8));
    if (type === "IEND") return chunks;
    const end = at + 8 + view.getUint32(at);
    if (end + 4 > bytes.length) refuse("it is truncated");
    const isCritical = !(bytes[at + 4] & 0x20);
    if (isCritical && !["IHDR", "PLTE", "IDAT"].includes(type))
      refuse(`the PNG is damaged: the chunk at byte ${at} is of no known type`);
    if (chunkCrc(bytes.subarray(at + 4, end)) === view.getUint32(end))
      chunks.push([type, bytes.subarray(at + 8, end)]);
    else if (isCritical) refuse(`the PNG is damaged: the chunk at byte ${at} has a wrong CRC`);
    at = end + 4;
  }
}

function writeChunk([type, data]) {
  const bytes = new Uint8Array(data.length + 12);
  viewOf(bytes).setUint32(0, data.length);
  bytes.set(new TextEncoder().encode(type), 4);
  bytes.set(data, 8);
  viewOf(bytes).setUint32(data.length + 8, chunkCrc(bytes.subarray(4, -4)));
  return bytes;
}

// ---- Compression ----

async function deflate(bytes) {
  const stream = new Blob([bytes]).stream().pipeThrough(new CompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// Feeds the bytes in pieces that end at `ends`. Gives the result, or how many bytes were accepted.
async function inflatePieces(bytes, ends) {
  const { readable, writable } = new DecompressionStream("deflate");
  const result = new Response(readable).arrayBuffer().catch(() => null);
  const writer = writable.getWriter();
  let accepted = 0;
  try {
    for (const end of ends) {
      await writer.write(bytes.subarray(accepted, end));
      accepted = end;
    }
    await writer.close();
  } catch {
    return { accepted };
  }
  const inflated = await result;
  return { inflated: inflated && new Uint8Array(inflated), accepted };
}

// Null if the data is damaged. A browser takes spare bytes after the data for damage, where libpng
// does not, so after a failure this finds the first byte that is refused and tries without it.
async function inflate(bytes) {
  const endsFrom = (start, step, count) =>
    Array.from({ length: count + 1 }, (_, k) => start + k * step).filter((end) => end > 0);
  const pieceCount = Math.ceil(bytes.length / INFLATE_PIECE_BYTES);
  const whole = await inflatePieces(bytes, endsFrom(0, INFLATE_PIECE_BYTES, pieceCount));
  if (whole.inflated || whole.accepted >= bytes.length) return whole.inflated ?? null;
  const { accepted } = await inflatePieces(bytes, endsFrom(whole.accepted, 1, INFLATE_PIECE_BYTES));
  return (await inflatePieces(bytes, [accepted])).inflated ?? null;
}

// ---- Reading ----

function readPngHeader([type, data] = [], refuse) {
  if (type !== "IHDR" || data.length !== 13) refuse("the PNG is damaged: it has no header");
  const [width, height] = [0, 4].map((at) => viewOf(data).getUint32(at));
  const [depth, colourType, compression, filter, interlace] = data.subarray(8);
  const [samples, depths] = PIXEL_KINDS[colourType] ?? [];
  if (!width || !height || !depths?.includes(depth) || compression || filter || interlace > 1)
    refuse("the PNG is damaged: its header is invalid");
  const passes = (interlace ? ADAM7_PASSES : [[0, 0, 1, 1]])
    .map(([x, y, stepX, stepY]) => {
      const columns = Math.ceil((width - x) / stepX);
      const rows = Math.ceil((height - y) / stepY);
      const rowBytes = Math.ceil((columns * samples * depth) / 8);
      return { x, y, stepX, stepY, columns, rows, rowBytes };
    })
    .filter(({ columns, rows }) => columns > 0 && rows > 0);
  return { width, height, depth, colourType, samples, passes };
}

function paeth(left, above, corner) {
  const fromLeft = Math.abs(above - corner);
  const fromAbove = Math.abs(left - corner);
  const fromCorner = Math.abs(left + above - 2 * corner);
  if (fromLeft <= fromAbove && fromLeft <= fromCorner) return left;
  return fromAbove <= fromCorner ? above : corner;
}

// By filter type: section 9.2.
const PREDICTORS = [
  () => 0,
  (left) => left,
  (_, above) => above,
  (left, above) => (left + above) >> 1,
  paeth,
];

function unfilter(row, above, predict, pixelBytes) {
  for (let k = 0; k < row.length; k++) {
    const left = k - pixelBytes;
    row[k] += left < 0 ? predict(0, above[k], 0) : predict(row[left], above[k], above[left]);
  }
}

function sampleAt(row, index, depth) {
  if (depth === 16) return (row[2 * index] << 8) | row[2 * index + 1];
  const bit = index * depth;
  return (row[bit >> 3] >> (8 - depth - (bit & 7))) & ((1 << depth) - 1);
}

// Gives the image's channels, and a function that turns a pixel of a row into their levels. That
// gives false for an index beyond the palette.
function pixelReader({ depth, colourType, samples }, palette, transparency) {
  if (colourType === INDEXED) {
    const count = Math.floor((palette?.length ?? 0) / 3);
    const hasAlpha = transparency?.length > 0 && transparency.length <= Math.min(count, 2 ** depth);
    const read = (row, column, levels, at) => {
      const index = sampleAt(row, column, depth);
      for (let c = 0; c < 3 && index < count; c++) levels[at + c] = palette[3 * index + c];
      if (hasAlpha) levels[at + 3] = transparency[index] ?? 255;
      return index < count;
    };
    return [hasAlpha ? 4 : 3, read];
  }
  const hasKey = samples % 2 === 1 && transparency?.length === 2 * samples;
  const highest = 2 ** depth - 1;
  const scale = depth < 8 ? 255 / highest : 1;
  const read = (row, column, levels, at) => {
    let isClear = hasKey;
    for (let c = 0; c < samples; c++) {
      const sample = sampleAt(row, column * samples + c, depth);
      levels[at + c] = sample * scale;
      isClear &&= sample === (sampleAt(transparency, c, 16) & highest);
    }
    if (hasKey) levels[at + samples] = isClear ? 0 : highest * scale;
    return true;
  };
  return [hasKey ? samples + 1 : samples, read];
}

function readPasses(image, { depth, samples, passes }, data, readPixel, refuse) {
  let at = 0;
  for (const pass of passes) {
    let above = new Uint8Array(pass.rowBytes);
    for (let y = pass.y; y < pass.y + pass.rows * pass.stepY; y += pass.stepY) {
      const predict = PREDICTORS[data[at]] ?? refuse("the PNG is damaged: a row has no filter");
      const row = data.subarray(at + 1, (at += 1 + pass.rowBytes));
      unfilter(row, above, predict, Math.ceil((samples * depth) / 8));
      for (let column = 0, x = pass.x; column < pass.columns; column++, x += pass.stepX) {
        if (!readPixel(row, column, image.levels, image.placeOf(x, y)))
          refuse(`the PNG is damaged: the pixel at x = ${x}, y = ${y} is beyond the palette`);
      }
      above = row;
    }
  }
}

// Gives a StoredImage. `refuse` takes the reason, and throws.
export async function readPng(bytes, refuse) {
  const chunks = readChunks(bytes, refuse);
  const header = readPngHeader(chunks[0], refuse);
  const dataOf = (wanted) => chunks.filter(([type]) => type === wanted).map(([, data]) => data);
  const data = await inflate(joinBytes(dataOf("IDAT")));
  const needed = header.passes.reduce((sum, { rows, rowBytes }) => sum + rows * (1 + rowBytes), 0);
  if (!data || data.length < needed) refuse("the PNG is damaged: its pixels cannot be inflated");

  const firstPixels = chunks.findIndex(([type]) => type === "IDAT");
  const early = new Map(chunks.slice(0, firstPixels).reverse()); // the first of a type counts
  const [channels, readPixel] = pixelReader(header, early.get("PLTE"), early.get("tRNS"));
  const orientation = dataOf("eXIf").map(exifOrientation).find(Boolean);
  const image = new StoredImage({ ...header, channels, isDeep: header.depth === 16, orientation });
  readPasses(image, header, data, readPixel, refuse);

  image.chunks = [...early].filter(([type, { length }]) => COLOUR_CHUNK_LENGTHS[type] === length);
  const profile = early.get("iCCP");
  image.profile = profile && (await inflate(profile.subarray(profile.indexOf(0) + 2)));
  return image;
}

// ---- Writing ----

// Takes a StoredImage, and gives a Blob.
export async function writePng({ width, height, channels, levels, chunks, profile }) {
  const levelBytes = levels.BYTES_PER_ELEMENT;
  const header = new Uint8Array(13);
  viewOf(header).setUint32(0, width);
  viewOf(header).setUint32(4, height);
  header.set([8 * levelBytes, [0, 4, 2, 6][channels - 1]], 8);

  const rowLevels = width * channels;
  const rows = new Uint8Array(height * (1 + rowLevels * levelBytes));
  for (let k = 0, at = 0; k < levels.length; k++) {
    if (k % rowLevels === 0) at++; // the filter: none
    if (levelBytes === 2) rows[at++] = levels[k] >> 8;
    rows[at++] = levels[k];
  }
  const profileName = new TextEncoder().encode("ICC profile\0\0");
  const all = [
    ["IHDR", header],
    ...(profile ? [["iCCP", joinBytes([profileName, await deflate(profile)])]] : []),
    ...chunks.filter(([type]) => !profile || type !== "sRGB"),
    ["IDAT", await deflate(rows)],
    ["IEND", []],
  ];
  return new Blob([PNG_SIGNATURE, ...all.map(writeChunk)], { type: "image/png" });
}
