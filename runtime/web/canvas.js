// Draws a frame's buffer on a canvas element, with the levels and the colour map of `gpuc run`.
// The device packs the pixels, so that a frame reads back four bytes for each.
import { WORD_BYTES, wordsAs } from "./buffers.js";
import { fault } from "./errors.js";
import { isFloatType } from "./numbers.js";

const PACK_GROUP = 256;
const PACK_ROW_GROUPS = 1024;
const PACK_SHADER = `
// Red, green and blue each have a word within the pixel, a kind of number and a scale to 255.
struct Format { offsets: vec3u, pixels: u32, kinds: vec3u, step: u32, scales: vec3f }
@group(0) @binding(0) var<storage, read> words: array<u32>;
@group(0) @binding(1) var<storage, read_write> rgba: array<u32>;
@group(0) @binding(2) var<uniform> format: Format;

fn level(pixel: u32, channel: u32) -> u32 {
    let word = words[pixel * format.step + format.offsets[channel]];
    let float = select(bitcast<f32>(word), 0.0, word > 0x7f800000u); // NaN, or negative
    let number = vec3(float, f32(i32(word)), f32(word))[format.kinds[channel]];
    return u32(clamp(number * format.scales[channel], 0.0, 255.0) + 0.5) << (8u * channel);
}

@compute @workgroup_size(${PACK_GROUP})
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = id.y * ${PACK_GROUP * PACK_ROW_GROUPS}u + id.x;
    if pixel < format.pixels {
        rgba[pixel] = level(pixel, 0u) | level(pixel, 1u) | level(pixel, 2u) | 0xff000000u;
    }
}`;

// Evenly spaced stops, ever lighter, so that the order of values survives in grey.
const COLOUR_MAP = [
  [0, 0, 0],
  [64, 16, 112],
  [176, 48, 112],
  [248, 136, 64],
  [255, 255, 208],
];

function makePalette() {
  const spans = COLOUR_MAP.length - 1;
  const colours = Array.from({ length: 256 }, (_, level) => {
    const span = Math.min(Math.floor((level * spans) / 255), spans - 1);
    const along = (level * spans) / 255 - span;
    const mix = (from, k) => Math.round(from * (1 - along) + COLOUR_MAP[span + 1][k] * along);
    return [...COLOUR_MAP[span].map(mix), 255];
  });
  return new Uint32Array(Uint8Array.from(colours.flat()).buffer);
}

// From the frame's lowest finite value to its highest.
function mapColours({ types, stride: step }, bytes, palette) {
  const numbers = wordsAs(types[0], bytes);
  let lowest = Infinity;
  let highest = -Infinity;
  for (let at = 0; at < numbers.length; at += step) {
    if (!Number.isFinite(numbers[at])) continue;
    lowest = Math.min(lowest, numbers[at]);
    highest = Math.max(highest, numbers[at]);
  }
  const scale = highest > lowest ? 255 / (highest - lowest) : 0;
  const pixels = new Uint32Array(numbers.length / step);
  for (let k = 0; k < pixels.length; k++)
    pixels[k] = palette[Math.min(Math.max((numbers[k * step] - lowest) * scale + 0.5, 0), 255) | 0];
  return pixels.buffer;
}

// The shader's `Format`. Alpha is not shown.
function pixelFormat(array, pixels, channels) {
  const bytes = new ArrayBuffer(12 * WORD_BYTES);
  const words = new Uint32Array(bytes);
  const byField = array.types.length > 1;
  for (const colour of [0, 1, 2]) {
    const channel = channels < 3 ? 0 : colour;
    const type = array.types[byField ? channel : 0];
    words[colour] = byField ? array.offsets[channel] : channel;
    words[4 + colour] = "fiu".indexOf(type[0]);
    const highest = isFloatType(type) ? 1 : type === "u16" ? 65535 : 255;
    new Float32Array(bytes)[8 + colour] = 255 / highest;
  }
  words[3] = pixels;
  words[7] = byField ? array.stride : channels;
  return new Uint8Array(bytes);
}

export class Screen {
  constructor(gpu, element) {
    this.gpu = gpu;
    this.element = element;
    this.palette = makePalette();
    this.pipeline = null;
    this.packed = null;
  }

  async pack(array, pixels, channels, place) {
    const { gpu } = this;
    await gpu.open();
    this.pipeline ??= await gpu.device.createComputePipelineAsync({
      layout: "auto",
      compute: { module: gpu.device.createShaderModule({ code: PACK_SHADER }) },
    });
    const size = pixels * WORD_BYTES;
    if (this.packed?.size !== size) {
      if (this.packed) gpu.discard(this.packed);
      this.packed = gpu.createStorage("canvas", size, place);
    }
    const format = pixelFormat(array, pixels, channels);
    if (!gpu.hasRoom(format.length)) await gpu.drain();
    const resources = [
      { buffer: array.makeResident(place) },
      { buffer: this.packed },
      gpu.addParameters(format),
    ];
    const groups = Math.ceil(pixels / PACK_GROUP);
    const grid = [Math.min(groups, PACK_ROW_GROUPS), Math.ceil(groups / PACK_ROW_GROUPS)];
    gpu.dispatch(this.pipeline, this.pipeline.getBindGroupLayout(0), resources, grid);
    return gpu.wait({ buffer: this.packed, offset: 0, size }, place);
  }

  async show(array, width, height, channels, isMapped, place) {
    const pixels = width * height;
    const elements = pixels * (array.types.length > 1 ? 1 : channels);
    if (pixels === 0 || array.count !== elements || channels > 4) {
      const shape = `${width} x ${height} pixels of ${channels} channels`;
      throw fault("MER_RT_013", `\`${array.name}\` does not hold ${shape}`, place);
    }
    const bytes =
      isMapped && channels === 1
        ? mapColours(array, await array.fetch(0, pixels, place), this.palette)
        : await this.pack(array, pixels, channels, place);
    const { element } = this;
    if (element.width !== width || element.height !== height)
      Object.assign(element, { width, height });
    element
      .getContext("2d")
      .putImageData(new ImageData(new Uint8ClampedArray(bytes), width, height), 0, 0);
  }
}
