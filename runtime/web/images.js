// Which arrays are images, and the conversion of levels and channels, as in `gpuc run`. Between an
// ImageData and an array a level is a fraction from 0 to 1.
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

// Grey is the luma of Rec. 709, whose primaries sRGB shares.
function channelOf(rgba, at, channel, channels) {
  if (channels % 2 === 0 && channel === channels - 1) return rgba[at + 3];
  if (channels >= 3) return rgba[at + channel];
  return rgba[at] + 0.715158 * (rgba[at + 1] - rgba[at]) + 0.072186 * (rgba[at + 2] - rgba[at]);
}

// Where any number of channels will do, an opaque image has three and any other four.
export function arrayOfImage({ width, height, data: rgba }, wanted, types) {
  const isOpaque = () => rgba.every((level, k) => k % 4 !== 3 || level === 255);
  const channels = wanted.length === 2 ? 1 : (wanted[2] ?? (isOpaque() ? 3 : 4));
  const data = new Float64Array(width * height * channels);
  for (let k = 0; k < data.length; k++) {
    const fraction = channelOf(rgba, Math.floor(k / channels) * 4, k % channels, channels) / 255;
    const highest = HIGHEST_LEVELS[types[k % types.length]];
    data[k] = highest ? Math.round(fraction * highest) : fraction;
  }
  return { shape: [height, width, channels].slice(0, wanted.length), data };
}

// Takes an output of `run`, and gives null if it is no image.
export function imageOfArray({ type, shape, data }) {
  if (!isImageShape(shape, [type]) || data.length === 0) return null;
  const [height, width, channels = 1] = shape;
  const image = new ImageData(width, height);
  const scale = 255 / (HIGHEST_LEVELS[type] ?? 1);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const level = (channel) => Math.round(data[pixel * channels + channel] * scale);
    for (let colour = 0; colour < 3; colour++)
      image.data[4 * pixel + colour] = level(channels < 3 ? 0 : colour);
    image.data[4 * pixel + 3] = channels % 2 === 0 ? level(channels - 1) : 255;
  }
  return image;
}
