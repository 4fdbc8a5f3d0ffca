// A .bin file: little-endian numbers without padding, which get their shape from a parameter.
import { TYPED_ARRAYS } from "./arrays.js";
import { product } from "./numbers.js";

const byteSize = (type) => TYPED_ARRAYS[type].BYTES_PER_ELEMENT;

export class RawData {
  // `refuse` takes a reason, and throws.
  constructor(bytes, refuse) {
    Object.assign(this, { bytes, refuse });
  }

  // The file's length can settle one of the `sizes`, which is then null.
  toArray(fields, sizes) {
    const { length } = this.bytes;
    const stride = fields.reduce((total, type) => total + byteSize(type), 0);
    const unit = stride * product(sizes.filter((size) => size !== null));
    const open = sizes.filter((size) => size === null).length;
    const inner = fields.length > 1 ? [fields.length] : [];
    if (open > 1) {
      const shape = [...sizes, ...inner].map((size) => size ?? "?").join(" x ");
      this.refuse(`raw data cannot settle more than one size of ${shape}; use .npy`);
    }
    if (open && unit > 0 ? length % unit !== 0 : length !== unit)
      this.refuse(
        `it has ${length} bytes, where the array takes ${open ? "a multiple of " : ""}${unit}`,
      );
    const shape = [...sizes.map((size) => size ?? (unit > 0 ? length / unit : 0)), ...inner];
    return { shape, data: this.numbers(fields, stride) };
  }

  // Fields of several types are not aligned, so each number is copied out by itself.
  numbers(fields, stride) {
    const { bytes } = this;
    if (new Set(fields).size === 1) return new TYPED_ARRAYS[fields[0]](bytes.slice().buffer);
    const views = fields.map((type) => new TYPED_ARRAYS[type](1));
    const viewBytes = views.map(({ buffer }) => new Uint8Array(buffer));
    let at = 0;
    return Array.from({ length: (bytes.length / stride) * fields.length }, (_, number) => {
      const field = number % fields.length;
      viewBytes[field].set(bytes.subarray(at, (at += viewBytes[field].length)));
      return views[field][0];
    });
  }
}
