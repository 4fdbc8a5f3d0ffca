// The device's arrays. Their contents stay on the host, or nowhere while they are zeros, until a
// kernel needs them. The counters follow the program as written, not where the bytes are.
import { TYPED_ARRAYS, allocating } from "./arrays.js";
import { fault } from "./errors.js";
import { f16, f32, isFloatType, isWideInteger } from "./numbers.js";
import { decimal } from "./text.js";

// Every field of a buffer takes one 32-bit word.
export const WORD_BYTES = 4;

export function wordsAs(type, bytes) {
  return new TYPED_ARRAYS[`${type[0] === "b" ? "u" : type[0]}32`](bytes);
}

// From every `step`th i32. This and `narrow` work on halves, since each BigInt is an allocation.
function widen(values, words, first, step) {
  const halves = new Int32Array(values.buffer);
  for (let i = 0; i < values.length; i++) {
    halves[2 * i] = words[i * step + first];
    halves[2 * i + 1] = halves[2 * i] >> 31;
  }
}

function emptyContents() {
  return { exists: false, count: 0, bytes: null, buffer: null, uploaded: false };
}

export class DeviceArray {
  // `layout` has the `stride` and each field's place among the `offsets`, in words. Without it the
  // fields follow one another.
  constructor(runtime, name, types, layout) {
    this.gpu = runtime.gpu;
    this.counters = runtime.counters;
    this.name = name;
    this.types = types;
    this.stride = layout?.stride ?? types.length;
    this.offsets = layout?.offsets ?? types.map((_, k) => k);
    this.contents = emptyContents();
  }

  get count() {
    return this.contents.count;
  }

  sizeOf(count) {
    return count * this.stride * WORD_BYTES;
  }

  discard() {
    if (this.contents.buffer) this.gpu.discard(this.contents.buffer);
    this.contents = emptyContents();
  }

  free() {
    this.counters.releases += this.contents.uploaded;
    this.discard();
  }

  allocate(count) {
    this.free();
    this.prepare(Number(count));
  }

  // Makes ready for new contents. The program still has its binding, so it releases nothing.
  prepare(count) {
    if (count !== this.count) this.discard();
    Object.assign(this.contents, { exists: true, count });
  }

  swap(other) {
    [this.contents, other.contents] = [other.contents, this.contents];
  }

  // Gives the GPUBuffer. An empty array still has room for the element that a bad read takes.
  makeResident(place) {
    const { contents } = this;
    if (!contents.buffer) {
      contents.buffer = this.gpu.createStorage(this.name, this.sizeOf(this.count || 1), place);
      if (contents.bytes) this.gpu.fill(contents.buffer, contents.bytes);
      contents.bytes = null;
    }
    return contents.buffer;
  }

  countFirstUse() {
    if (this.contents.uncounted) return;
    this.counters.uploads += !this.contents.uploaded;
    this.contents.uploaded = this.contents.exists = true;
  }

  // Null stands for zeros. Nothing changes `bytes` afterwards, so arrays may share them.
  write(bytes) {
    const { buffer } = this.contents;
    if (!buffer) this.contents.bytes = bytes;
    else if (bytes) this.gpu.write(buffer, bytes);
    else this.gpu.clear(buffer);
  }

  upload(from, place) {
    const replaces = this.contents.exists;
    this.prepare(from.count);
    this.write(this.pack(from, place));
    this.counters.uploads += replaces;
    this.contents.uploaded ||= replaces;
  }

  copy(from, place) {
    if (from === this) return;
    this.prepare(from.count);
    const { buffer, bytes, uploaded } = from.contents;
    this.contents.uploaded ||= uploaded;
    if (buffer) this.gpu.copy(this.makeResident(place), buffer);
    else this.write(bytes);
  }

  // Waits for all launches so far, and gives the bytes of these elements. No counter sees it.
  async fetch(first, count, place) {
    const { buffer, bytes } = this.contents;
    const offset = this.sizeOf(first);
    const size = this.sizeOf(count);
    const read = await this.gpu.wait(buffer && size > 0 ? { buffer, offset, size } : null, place);
    return (
      read ??
      allocating(count, place, () => bytes?.slice(offset, offset + size) ?? new ArrayBuffer(size))
    );
  }

  async readBack(to, first, count, place) {
    const bytes = await this.fetch(Number(first), Number(count), place);
    this.counters.readbacks += this.contents.uploaded;
    this.counters.fences += this.contents.uploaded;
    to.allocate(count, place);
    this.unpack(to, bytes);
  }

  // A host field differs from the buffer's only if it is an `int` or a `float`, or for an f16.
  pack(from, place) {
    const { count } = from;
    const bytes = allocating(count, place, () => new ArrayBuffer(this.sizeOf(count)));
    from.fields.forEach((values, k) => {
      const type = this.types[k];
      let numbers = values.subarray(0, count);
      if (isWideInteger(from.types[k])) numbers = this.narrow(numbers, place);
      else if (type !== from.types[k] && isFloatType(type)) this.requireFinite(numbers, type, place);
      if (type === "f16") numbers = numbers.map(f16);
      const words = wordsAs(type, bytes);
      if (this.stride === 1) words.set(numbers);
      else for (let i = 0; i < count; i++) words[i * this.stride + this.offsets[k]] = numbers[i];
    });
    return bytes;
  }

  narrow(values, place) {
    const halves = new Int32Array(values.buffer);
    const words = new Int32Array(values.length);
    for (let i = 0; i < words.length; i++) {
      words[i] = halves[2 * i];
      if (halves[2 * i + 1] === words[i] >> 31) continue;
      throw this.misfit(i, values[i], "i32", place);
    }
    return words;
  }

  requireFinite(values, type, place) {
    const round = type === "f16" ? f16 : f32;
    for (let i = 0; i < values.length; i++) {
      if (!Number.isFinite(round(values[i])) && Number.isFinite(values[i]))
        throw this.misfit(i, decimal(values[i], "f64"), type, place);
    }
  }

  misfit(index, value, type, place) {
    const element = `element ${index} of \`${this.name ?? "buffer"}\``;
    return fault("MER_RT_003", `${element} is ${value}, which does not fit \`${type}\``, place);
  }

  unpack(to, bytes) {
    to.fields.forEach((values, k) => {
      const words = wordsAs(this.types[k], bytes);
      const first = this.offsets[k];
      if (isWideInteger(to.types[k])) widen(values, words, first, this.stride);
      else if (this.stride === 1) values.set(words);
      else for (let i = 0; i < values.length; i++) values[i] = words[i * this.stride + first];
    });
  }
}
