// One launch of a kernel: its checks, its parameter block, and the dispatches that cover its grid.
import { HostArray } from "./arrays.js";
import { DeviceArray, WORD_BYTES, wordsAs } from "./buffers.js";
import { fault } from "./errors.js";
import { product, rangeOf } from "./numbers.js";

const INDEX_END = 1n << 31n;
const AXES = [0, 1, 2];

// Words of the parameter header.
const HEADER = { first: 0, count: 3, two: 6, run: 7 };

const groupsOf = (size, span) => AXES.map((axis) => Math.ceil(size[axis] / span[axis]));

// Cuts a box of `size` into pieces of at most `tile`, and yields each one's offset and size.
export function* tiles(size, tile) {
  for (let z = 0; z < size[2]; z += tile[2]) {
    for (let y = 0; y < size[1]; y += tile[1]) {
      for (let x = 0; x < size[0]; x += tile[0]) {
        const offset = [x, y, z];
        yield [offset, AXES.map((axis) => Math.min(tile[axis], size[axis] - offset[axis]))];
      }
    }
  }
}

function gridMistake(groups, threads, isEmpty) {
  if (groups < 0n) return "a grid cannot be negative";
  if (threads < 1n) return "a block needs at least one thread";
  return !isEmpty && groups * threads > INDEX_END ? "the global index would not fit 32 bits" : null;
}

export class Launch {
  // `shape` is a start and an end for each axis of a `forall`, or a grid and a block.
  constructor(kernel, shape, values, place) {
    this.kernel = kernel;
    this.description = kernel.description;
    this.gpu = kernel.gpu;
    this.place = place;
    this.arrays = values.filter((value) => value instanceof DeviceArray);
    this.targets = values.filter((value) => value instanceof HostArray);
    this.scalars = values.filter((value) => typeof value !== "object");
    // The GPUBuffers of traces and reductions, which bring their own.
    this.traceBuffer = null;
    this.partials = null;

    this.checkArrays();
    this.isForall = this.description.kind === "forall";
    if (this.isForall) this.setRanges(shape);
    else this.setGrid(shape.slice(0, 3), shape.slice(3));
    if (!this.isEmpty) this.packParameters();
  }

  isWritten(position) {
    return this.description.buffers[position].access.includes("write");
  }

  checkArrays() {
    const { name, buffers } = this.description;
    this.arrays.forEach((array, k) => {
      const first = this.arrays.indexOf(array);
      if (first === k || !(this.isWritten(first) || this.isWritten(k))) return;
      const subject = `the buffer for \`${buffers[k].name}\` of kernel \`${name}\``;
      throw fault("MER_RT_013", `${subject} is passed twice, and written`, this.place);
    });
  }

  setRanges(bounds) {
    const ranges = AXES.map((axis) => [bounds[2 * axis] ?? 0n, bounds[2 * axis + 1] ?? 1n]);
    this.isEmpty = ranges.some(([start, end]) => start >= end);
    const wide = ranges.find(([start, end]) => start < -INDEX_END || end > INDEX_END);
    if (wide && !this.isEmpty)
      throw fault("MER_RT_003", `the range ${wide.join("..")} does not fit 32 bits`, this.place);
    this.start = ranges.map(([start]) => Number(start));
    this.size = ranges.map(([start, end]) => Number(end - start));
    this.block = this.description.group_size;
  }

  setGrid(grid, block) {
    this.isEmpty = grid.includes(0n);
    for (const axis of AXES) {
      const mistake = gridMistake(grid[axis], block[axis], this.isEmpty);
      const shape = `${grid[axis]} blocks of ${block[axis]} threads along ${"xyz"[axis]}`;
      const launched = `\`${this.description.name}\` is launched with ${shape}`;
      if (mistake) throw fault("MER_RT_013", `${launched}: ${mistake}`, this.place);
    }
    this.start = [0, 0, 0];
    this.size = grid.map(Number);
    this.block = block.map(Number);
  }

  packParameters() {
    const { name, parameters } = this.description;
    const bytes = new ArrayBuffer(Math.ceil(parameters.bytes / 16) * 16);
    parameters.members.forEach(({ type, offset }, k) => {
      const value = this.scalars[k];
      const [lowest, highest] = typeof value === "bigint" ? rangeOf(type) : [];
      if (value < lowest || value > highest) {
        const given = `parameter ${k} of kernel \`${name}\` is ${value}`;
        throw fault("MER_RT_003", `${given}, which does not fit \`${type}\``, this.place);
      }
      wordsAs(type, bytes)[offset / WORD_BYTES] = Number(value);
    });
    this.words = new Uint32Array(bytes);
    this.words[HEADER.two] = 2;
  }

  async prepare() {
    this.pipeline = await this.kernel.pipelineFor(this.block, this.place);
    this.buffers = this.arrays.map((array) => array.makeResident(this.place));
  }

  async dispatch(offset, count, groups, run = 0) {
    const { gpu, kernel, words } = this;
    if (!gpu.hasRoom(words.byteLength)) await gpu.drain(null, this.place);
    const first = AXES.map((axis) => this.start[axis] + offset[axis]);
    words.set(first, HEADER.first);
    words.set(count, HEADER.count);
    words[HEADER.run] = run;
    const resources = [...this.buffers, this.traceBuffer, this.partials]
      .filter(Boolean)
      .map((buffer) => ({ buffer }));
    if (this.description.faults)
      resources.push(gpu.addFaultRecord((record) => kernel.readFault(record)));
    resources.push(gpu.addParameters(new Uint8Array(words.buffer)));
    gpu.dispatch(this.pipeline, kernel.layout, resources, groups);
  }

  // For a kernel without reductions. `size` counts iterations of a `forall`, but groups otherwise.
  async dispatchAll() {
    const span = this.isForall ? this.description.grid.group_span : [1, 1, 1];
    const mostGroups = this.gpu.device.limits.maxComputeWorkgroupsPerDimension;
    const tile = span.map((size) => size * Math.min(mostGroups, Math.floor(2 ** 30 / size)));
    for (const [offset, size] of tiles(this.size, tile)) {
      if (this.description.light) await this.dispatchBox(offset, size, span);
      else await this.dispatchSlices(offset, size, span);
    }
  }

  dispatchBox(offset, size, span) {
    return this.dispatch(offset, this.isForall ? size : this.size, groupsOf(size, span));
  }

  // Cuts across the last axis that has several groups.
  async dispatchSlices(offset, size, span) {
    const { pace } = this.kernel;
    const groups = groupsOf(size, span);
    const axis = AXES.findLast((k) => groups[k] > 1) ?? 0;
    const layerGroups = product(groups) / groups[axis];
    for (let done = 0, layers; done < groups[axis]; done += layers) {
      const fitting = Math.max(Math.floor(pace.mostGroups / layerGroups), 1);
      layers = Math.min(fitting, groups[axis] - done);
      const skipped = done * span[axis];
      const slice = size.with(axis, Math.min(layers * span[axis], size[axis] - skipped));
      const dispatch = () =>
        this.dispatchBox(offset.with(axis, offset[axis] + skipped), slice, span);
      await pace.run(layers * layerGroups, layers === groups[axis], dispatch);
    }
  }
}
