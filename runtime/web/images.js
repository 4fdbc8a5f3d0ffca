// Which arrays are images, and the conversion of levels and channels, as in `gpuc run`. Between an
// image and an array a level is a fraction from 0 to 1.
import { isFloatType } from "./numbers.js";

const HIGHEST_LEVELS = { u8: 255, u16: 65535 };

const hasLevels = (type) => isFloatType(type) || type in HIGHEST_LEVELS;

// `shape` counts an element's fields as one more axis, and may hold null for any size.
export function isImageShape(shape, types) {
  const channels = shape[2] ?? 1;
  const isPlane =
    shape.length === 3 ? channels >= 1 && channels <= 4 : shape.length === 2 && types.length === 1;
  return isPlane && types.every(hasLevels);
}

export function joinBytes(parts) {
  const whole = new Uint8Array(parts.reduce((sum, { length }) => sum + length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

export const hasTextAt = (bytes, at, text) =>
  [...text].every((letter, k) => bytes[at + k] === letter.charCodeAt(0));

// 1 to 8, or 0 if there is none: Exif 2.3, section 4.6.2.
export function exifOrientation(bytes) {
  const tiff = bytes.subarray(hasTextAt(bytes, 0, "Exif\0") ? 6 : 0);
  const number = (at, width) => {
    const digits = Array.from(at + width <= tiff.length ? tiff.subarray(at, at + width) : []);
    if (!hasTextAt(tiff, 0, "M")) digits.reverse();
    return digits.reduce((total, digit) => total * 256 + digit, 0);
  };
  const directory = number(4, 4);
  for (let k = 0, count = number(directory, 2); k < count; k++) {
    const entry = directory + 2 + 12 * k;
    if (number(entry, 2) !== 0x0112) continue;
    const orientation = number(entry + 8, number(entry + 2, 2) === 4 ? 4 : 2);
    return orientation <= 8 ? orientation : 0;
  }
  return 0;
}

// An upright image with a file's own channels and depth, and what the file says of its colours.
export class StoredImage {
  profile = null; // the bytes of an ICC profile
  chunks = []; // PNG's gAMA, cHRM, sRGB and cICP, each as [type, data]

  // The width and the height are the file's, before Exif's orientation is applied.
  constructor({ width, height, channels, isDeep, orientation = 1 }) {
    this.isTransposed = orientation >= 5;
    this.flipsX = [2, 3, 7, 8].includes(orientation);
    this.flipsY = [3, 4, 6, 7].includes(orientation);
    [this.width, this.height] = this.isTransposed ? [height, width] : [width, height];
    this.channels = channels;
    this.highest = HIGHEST_LEVELS[isDeep ? "u16" : "u8"];
    this.levels = new (isDeep ? Uint16Array : Uint8Array)(width * height * channels);
  }

  get isGrey() {
    return this.channels < 3;
  }

  // Where in `levels` the file's pixel starts.
  placeOf(x, y) {
    const { width, height, isTransposed } = this;
    if (this.flipsX) x = (isTransposed ? height : width) - 1 - x;
    if (this.flipsY) y = (isTransposed ? width : height) - 1 - y;
    return (isTransposed ? x * width + y : y * width + x) * this.channels;
  }

  // Unless `channels` says otherwise, an opaque ImageData has three and any other four.
  static ofImageData({ width, height, data: rgba }, channels) {
    channels ??= rgba.every((level, k) => k % 4 !== 3 || level === 255) ? 3 : 4;
    const image = new StoredImage({ width, height, channels });
    for (let k = 0; k < image.levels.length; k++)
      image.levels[k] = rgba[Math.floor(k / channels) * 4 + (k % channels)];
    return image;
  }
}

// One of `channels`, of the pixel that starts at `at`. Grey is the luma of Rec. 709, whose
// primaries sRGB shares.
function fractionOf({ levels, highest, channels: stored }, at, channel, channels) {
  if (channels % 2 === 0 && channel === channels - 1)
    return stored % 2 === 0 ? levels[at + stored - 1] / highest : 1;
  if (stored < 3) return levels[at] / highest;
  if (channels >= 3) return levels[at + channel] / highest;
  const red = levels[at] / highest;
  const green = levels[at + 1] / highest;
  const blue = levels[at + 2] / highest;
  return red + (0.715158 * (green - red) + 0.072186 * (blue - red));
}

// NaN is 0, as when a program converts it to an integer.
const levelOf = (fraction, highest) =>
  fraction >= 1 ? highest : fraction > 0 ? Math.floor(fraction * highest + 0.5) : 0;

export function arrayOfImage(image, wanted, types) {
  const channels = wanted.length === 2 ? 1 : (wanted[2] ?? image.channels);
  const data = new Float64Array(image.width * image.height * channels);
  for (let k = 0; k < data.length; k++) {
    const at = Math.floor(k / channels) * image.channels;
    const fraction = fractionOf(image, at, k % channels, channels);
    const highest = HIGHEST_LEVELS[types[k % types.length]];
    data[k] = highest ? levelOf(fraction, highest) : fraction;
  }
  return { shape: [image.height, image.width, channels].slice(0, wanted.length), data };
}

// The first input of the image's kind decides. A profile is only for grey, or only for colour.
function takeLook(image, inputs) {
  const leader = inputs.find(({ isGrey }) => isGrey === image.isGrey) ?? inputs[0];
  const space = image.isGrey ? "GRAY" : "RGB ";
  if (leader?.isGrey === image.isGrey && leader.profile && hasTextAt(leader.profile, 16, space))
    image.profile = leader.profile;
  image.chunks = leader?.chunks ?? [];
}

// Takes an output of `run`, and the StoredImages among its arguments. Gives null if it is no image.
export function imageOfArray({ type, shape, data }, inputs) {
  if (!isImageShape(shape, [type]) || data.length === 0) return null;
  const [height, width, channels = 1] = shape;
  const hasDeepInput = inputs.some(({ highest }) => highest === HIGHEST_LEVELS.u16);
  const isDeep = type === "u16" || (type !== "u8" && hasDeepInput);
  const image = new StoredImage({ width, height, channels, isDeep });
  if (isFloatType(type))
    for (let k = 0; k < data.length; k++) image.levels[k] = levelOf(data[k], image.highest);
  else image.levels.set(data);
  takeLook(image, inputs);
  return image;
}
