// Finishes reductions. Each dispatch covers a tile of the iterations and fills a bounded buffer
// with partial records, which the host folds in order. Tiles and runs depend only on the iteration
// counts and the kernel, so a float result has the same bits every time.
import { WORD_BYTES } from "./buffers.js";
import { tiles } from "./launch.js";
import { exponentOf, isFloatType, isWideInteger, max, min, product, u64 } from "./numbers.js";

const PARTIAL_WORDS = 1 << 20; // in the buffer, unless one group needs more
const WANTED_THREADS = 1 << 17; // enough to fill a device
// Where iterations are short, the host's folding would take longer than they do.
const ITERATIONS_FOR_A_WORD = 64;
const FEWEST_THREADS = 1 << 13;
const MOST_ITERATIONS = 1 << 30; // in one dispatch
// Where an iteration may be long. Timing cannot size these dispatches, or it would change the bits.
const MOST_HEAVY_ITERATIONS = 32 * WANTED_THREADS;

const LARGE_SUM_SCALE = 2 ** 64;

// Totals are BigInts for all integers, and Numbers for floats, except in a product.
const FOLDS = {
  add: (total, term) => total + term,
  mul: (total, term) => u64(total * term),
  min,
  max,
  and: (total, term) => total & term,
  or: (total, term) => total | term,
  xor: (total, term) => total ^ term,
};

// x * 2^exponent, for any exponent.
function scale(x, exponent) {
  const third = Math.trunc(Math.min(Math.max(exponent / 3, -1000), 1000));
  return x * 2 ** third * 2 ** third * 2 ** Math.min(Math.max(exponent - 2 * third, -1000), 1000);
}

// A finite sum that is too large for an f32 comes as an infinity, and then scaled down.
function sumOfPair(first, second) {
  return Math.abs(first) === Infinity && second !== 0 ? second * LARGE_SUM_SCALE : first - second;
}

// The exponent stays apart until the end, since later records may bring it back into range.
function foldFactor({ significand, exponent }, records, at) {
  const own = exponentOf(significand);
  return {
    significand: scale(significand, -own) * records.getFloat32(at, true),
    exponent: exponent + own + records.getInt32(at + WORD_BYTES, true),
  };
}

function foldFloat(op, total, records, at) {
  if (op === "mul") return foldFactor(total, records, at);
  const term = records.getFloat32(at, true);
  if (op === "add") return total + sumOfPair(term, records.getFloat32(at + WORD_BYTES, true));
  return FOLDS[op](total, term);
}

function startTotal({ op, type }, value) {
  if (!isFloatType(type)) return BigInt(value);
  return op === "mul" ? { significand: value, exponent: 0 } : value;
}

// A typed array wraps an integer, or rounds a float, to the target's type.
function finishTotal({ op, type }, total) {
  if (isFloatType(type)) return op === "mul" ? scale(total.significand, total.exponent) : total;
  return isWideInteger(type) ? total : Number(BigInt.asIntN(32, total));
}

const INTEGER_READERS = {
  i32: "getInt32",
  u32: "getUint32",
  i64: "getBigInt64",
  u64: "getBigUint64",
};

function foldPartial({ op, partial_type }, total, records, at) {
  if (isFloatType(partial_type)) return foldFloat(op, total, records, at);
  return FOLDS[op](total, BigInt(records[INTEGER_READERS[partial_type]](at, true)));
}

export class Reduction {
  constructor(launch) {
    this.launch = launch;
    const { reductions, group_size, light } = launch.description;
    this.targets = reductions.targets;
    this.recordBytes = reductions.record_words * WORD_BYTES;
    this.groupBytes = Math.max(this.recordBytes * reductions.records_per_group, WORD_BYTES);

    const threads = group_size[0];
    const mostGroups = Math.min(
      Math.max(Math.floor((PARTIAL_WORDS * WORD_BYTES) / this.groupBytes), 1),
      launch.gpu.device.limits.maxComputeWorkgroupsPerDimension,
    );
    const mostIterations = light ? MOST_ITERATIONS : MOST_HEAVY_ITERATIONS;
    const iterations = Math.min(product(launch.size), mostIterations);
    const worthARecord =
      (iterations * threads * WORD_BYTES) / (ITERATIONS_FOR_A_WORD * this.groupBytes);
    const worthwhile = light ? Math.max(worthARecord, FEWEST_THREADS) : WANTED_THREADS;
    const wanted = Math.min(WANTED_THREADS, worthwhile, mostGroups * threads);
    this.run = Math.min(Math.ceil(iterations / wanted), reductions.max_run);
    this.groupIterations = threads * this.run;
    let room = Math.min(mostGroups * this.groupIterations, mostIterations);
    this.tile = launch.size.map((size) => {
      const taken = Math.min(size, room);
      room = Math.floor(room / taken);
      return taken;
    });
  }

  groupsFor(size) {
    return Math.ceil(product(size) / this.groupIterations);
  }

  // May be called again, since the targets change only in `commit`.
  async dispatchAll() {
    const { launch } = this;
    const { gpu, place } = launch;
    this.totals = this.targets.map((target, k) =>
      Array.from({ length: target.count }, (_, i) => startTotal(target, launch.targets[k].data[i])),
    );
    const mostBytes = this.groupsFor(this.tile) * this.groupBytes;
    const buffer = gpu.createStorage("partial records", mostBytes, place);
    launch.partials = buffer;
    for (const [offset, size] of tiles(launch.size, this.tile)) {
      const groups = this.groupsFor(size);
      await launch.dispatch(offset, size, [groups, 1, 1], this.run);
      const records = { buffer, offset: 0, size: groups * this.groupBytes };
      this.fold(new DataView(await gpu.drain(records, place)));
    }
    gpu.discard(buffer);
  }

  fold(records) {
    this.targets.forEach((target, k) => {
      const totals = this.totals[k];
      for (let i = 0; i < totals.length; i++) {
        const first = (target.first_word + i * target.partial_words) * WORD_BYTES;
        for (let at = first; at < records.byteLength; at += this.recordBytes)
          totals[i] = foldPartial(target, totals[i], records, at);
      }
    });
  }

  commit() {
    this.targets.forEach((target, k) => {
      this.totals[k].forEach((total, i) => {
        this.launch.targets[k].data[i] = finishTotal(target, total);
      });
    });
  }
}
