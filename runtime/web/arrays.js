// The host's arrays. A vector or struct has been split into its numbers, and each of those fields
// has a JavaScript array of its own.
import { failedCheck, machineFailure } from "./errors.js";
import { low32 } from "./numbers.js";

const MOST_ELEMENTS = 2 ** 32 - 1;

export const TYPED_ARRAYS = {
  bool: Uint8Array,
  i8: Int8Array,
  i16: Int16Array,
  i32: Int32Array,
  i64: BigInt64Array,
  u8: Uint8Array,
  u16: Uint16Array,
  u32: Uint32Array,
  u64: BigUint64Array,
  f16: Float32Array,
  f32: Float32Array,
  f64: Float64Array,
};

// Gives what `make` does, or says that it asked for too much memory.
export function allocating(count, place, make) {
  try {
    return make();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw machineFailure(`out of memory for an array of ${count} elements`, place);
  }
}

// Checks an index along one axis of this size, or into the flat data, and gives it as a Number.
export function checkIndex(index, size, name, place, axis = null) {
  if (index >= 0n && index < size) return low32(index);
  throw failedCheck({ kind: "index", text: name, axis }, place, index, size);
}

function zeros(type, count) {
  if (count > MOST_ELEMENTS) throw new RangeError();
  return type === "String" ? new Array(count).fill("") : new TYPED_ARRAYS[type](count);
}

export class HostArray {
  constructor(...types) {
    this.types = types;
    this.free();
  }

  // The fields may have room for more than `count` elements. `data` is the first of them.
  hold(fields, count) {
    this.fields = fields;
    this.data = fields[0];
    this.count = count;
  }

  allocate(count, place) {
    const length = Number(count);
    this.hold(
      allocating(count, place, () => this.types.map((type) => zeros(type, length))),
      length,
    );
  }

  free() {
    this.hold([], 0);
  }

  // Keeps the contents. New elements are zeros.
  resize(count, place) {
    const { fields, count: before } = this;
    const length = Number(count);
    if (!this.data || length > this.data.length) {
      this.allocate(Math.max(length, 2 * before), place);
      this.take(fields, before);
    }
    this.fields.forEach((field, k) => field.fill(zeros(this.types[k], 1)[0], before, length));
    this.count = length;
  }

  take(fields, count) {
    fields.forEach((from, k) => {
      const to = this.fields[k];
      if (ArrayBuffer.isView(from)) to.set(from.subarray(0, count));
      else for (let i = 0; i < count; i++) to[i] = from[i];
    });
  }

  copy(from, place) {
    const { fields, count } = from;
    this.allocate(count, place);
    this.take(fields, count);
  }

  swap(other) {
    const { fields, count } = this;
    this.hold(other.fields, other.count);
    other.hold(fields, count);
  }
}
