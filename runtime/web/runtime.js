// What a program's host code calls as `rt`, and `execute`, which runs a program from start to end.
import { Arguments, outerArray } from "./arguments.js";
import { GpucError, MACHINE_FAILURE, badRequest, fault } from "./errors.js";
import { Frames } from "./frames.js";
import { Gpu } from "./gpu.js";
import { Kernel } from "./kernel.js";
import { Launch } from "./launch.js";
import { Reduction } from "./reductions.js";
import { dispatchTraced } from "./traces.js";

const DEFAULT_DISPATCH_MS = 200;
const MOST_CALLS = 200000;
const CALLS_ON_STACK = 16; // of a recursion, between two unwindings of the browser's stack

// Hands on whole lines, without their ends.
class Lines {
  constructor(take) {
    this.take = take;
    this.rest = "";
  }

  write(text) {
    const lines = text.split("\n");
    lines[0] = this.rest + lines[0];
    this.rest = lines.pop();
    lines.forEach((line) => this.take(line));
  }

  close() {
    if (this.rest) this.write("\n");
  }
}

class Runtime {
  constructor(program, options) {
    this.output = new Lines(options.print ?? console.log);
    this.log = options.log ?? console.warn;
    this.arguments = new Arguments(program.parameters, options.arguments ?? {}, this.log);
    this.errors = new Lines(this.log);
    this.takeSaved = options.save ?? ((path, array) => this.arguments.outputs.set(path, array));
    const { maxDispatchMs = DEFAULT_DISPATCH_MS } = options;
    if (!(maxDispatchMs > 0))
      throw badRequest(`\`maxDispatchMs\` takes a number above 0, not \`${maxDispatchMs}\``);
    this.gpu = new Gpu(options.device, maxDispatchMs, this.log);
    this.frames = new Frames(this.gpu, program.hasFrames ? options : {});
    this.descriptions = new Map(program.kernels.map((kernel) => [kernel.name, kernel]));
    this.kernels = new Map();
    this.counters = {};
    this.resetCounters();
    this.pending = "";
    this.depth = 0;
  }

  close() {
    this.frames.close();
    this.gpu.close();
    this.output.close();
    this.errors.close();
  }

  resetCounters() {
    Object.assign(this.counters, { uploads: 0, launches: 0, readbacks: 0, fences: 0, releases: 0 });
  }

  // ---- Text ----

  append(text) {
    this.pending += text;
  }

  // Gives all that has been appended, then `end`.
  text(end) {
    const text = this.pending + end;
    this.pending = "";
    return text;
  }

  print(end) {
    this.output.write(this.text(end));
  }

  printError(end) {
    this.errors.write(this.text(end));
  }

  // ---- Files ----

  // After a fault on the device, what the host has computed from its results may be wrong too.
  async save(path, array, sizes, complex) {
    await this.gpu.wait();
    await this.takeSaved(path, outerArray(array, sizes, complex));
  }

  // ---- Calls and launches ----

  async recurse(name, place, call) {
    if (++this.depth >= MOST_CALLS)
      throw fault(
        "GPUC_015",
        `this call of \`${name}\` is nested more than ${MOST_CALLS} calls deep`,
        place,
      );
    if (this.depth % CALLS_ON_STACK === 0) await null;
    const result = await call();
    this.depth--;
    return result;
  }

  async hasDevice() {
    try {
      await this.gpu.open();
      return true;
    } catch (error) {
      if (error.status !== MACHINE_FAILURE) throw error;
      return false;
    }
  }

  async launch(name, shape, values, place) {
    if (!this.kernels.has(name)) {
      await this.gpu.open();
      this.kernels.set(name, new Kernel(this.gpu, this.descriptions.get(name), place));
    }
    const launch = new Launch(this.kernels.get(name), shape, values, place);
    const { reductions, traces } = launch.description;
    this.counters.launches++;
    this.counters.readbacks += Boolean(reductions);
    this.counters.fences += Boolean(reductions);
    launch.arrays.forEach((array) => array.countFirstUse());
    if (launch.isEmpty) return;

    await launch.prepare();
    const work = reductions ? new Reduction(launch) : launch;
    await (traces ? dispatchTraced(launch, work, this.log) : work.dispatchAll());
    if (!reductions) return;
    if (this.gpu.fault) throw this.gpu.fault;
    work.commit();
  }
}

// docs/web.md lists the options. Gives the `out` arrays by name, or fails with a GpucError.
export async function execute(program, options = {}) {
  const rt = new Runtime(program, options);
  try {
    await program.host(rt)();
    await rt.gpu.wait();
    return Object.fromEntries(rt.arguments.outputs);
  } catch (error) {
    // A kernel's fault came before whatever the host met later.
    if (error instanceof GpucError) await rt.gpu.drain().catch(() => {});
    throw rt.gpu.fault ?? error;
  } finally {
    rt.close();
  }
}
