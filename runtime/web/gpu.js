// The WebGPU device and its queue. Dispatches are recorded into one batch, and the host waits only
// for a result or when the batch is full.
import { machineFailure } from "./errors.js";

// A page gets WebGPU's default limits unless it asks for what the adapter has.
const RAISED_LIMITS = [
  "maxBufferSize",
  "maxStorageBufferBindingSize",
  "maxStorageBuffersPerShaderStage",
  "maxComputeWorkgroupStorageSize",
  "maxComputeInvocationsPerWorkgroup",
  "maxComputeWorkgroupSizeX",
  "maxComputeWorkgroupSizeY",
  "maxComputeWorkgroupSizeZ",
];

const BATCH_DISPATCHES = 256;
const BINDING_ALIGNMENT = 256; // the most that a device may ask for
const PARAMETER_BYTES = BATCH_DISPATCHES * BINDING_ALIGNMENT;
const FAULT_RECORD_BYTES = 32;
const KEPT_STAGING_BYTES = 64 << 20;

// Gives a GPUDevice with the limits and features that programs may need.
export async function requestDevice() {
  if (!globalThis.navigator?.gpu) {
    throw machineFailure(
      globalThis.isSecureContext === false
        ? "WebGPU is not available: browsers offer it only to pages from https, localhost or a file"
        : "WebGPU is not available in this browser",
    );
  }
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter)
    throw machineFailure("WebGPU is not available: the browser offers no adapter for this machine");
  try {
    return await adapter.requestDevice({
      requiredFeatures: ["subgroups"].filter((feature) => adapter.features.has(feature)),
      requiredLimits: Object.fromEntries(RAISED_LIMITS.map((name) => [name, adapter.limits[name]])),
    });
  } catch (error) {
    throw machineFailure(`WebGPU is not available: ${error.message}`);
  }
}

export class Gpu {
  // `lent` is a GPUDevice of the caller's, if any. `log` takes notices.
  constructor(lent, budgetMs, log) {
    this.lent = lent;
    this.budgetMs = budgetMs; // for one submission
    this.log = log;
    this.device = null;
    this.lost = null;
    this.buffers = new Set();
    this.discarded = [];
    this.encoder = null;
    this.pass = null;
    this.staging = null;
    this.unsubmittedMs = 0; // as predicted
    // Since the last drain:
    this.busy = false;
    this.errors = []; // promises, each of a failure or null
    this.parameterEnd = 0;
    this.faultReaders = []; // one for each fault record that has been handed out
    this.paces = new Set(); // of the kernels that ran on a prediction
    this.predictedMs = 0;
    // The first that any kernel has had:
    this.fault = null;
  }

  async open() {
    if (this.device) return;
    const device = this.lent ?? (await requestDevice());
    this.device = device;
    device.lost.then((info) => (this.lost = info));
    const { adapterInfo: info } = device;
    if (info?.isFallbackAdapter && !this.lent)
      this.log(`gpuc: using a software adapter (${info.description || info.architecture})`);
    this.parameterBytes = new Uint8Array(PARAMETER_BYTES);
    const { UNIFORM, COPY_DST } = GPUBufferUsage;
    this.parameters = this.create("parameters", PARAMETER_BYTES, UNIFORM | COPY_DST);
    this.faults = this.createStorage("fault records", BATCH_DISPATCHES * BINDING_ALIGNMENT);
  }

  close() {
    this.buffers.forEach((buffer) => buffer.destroy());
    if (!this.lent) this.device?.destroy();
  }

  // WebGPU reports errors later, and carries on as if the call had not been made. They are kept
  // for the next drain, so that no result is read after one.
  guarded(what, place, act) {
    const filters = ["validation", "out-of-memory", "internal"];
    filters.forEach((filter) => this.device.pushErrorScope(filter));
    const result = act();
    const describe = (error) => error && machineFailure(`${what}: ${error.message.trim()}`, place);
    filters.forEach(() => this.errors.push(this.device.popErrorScope().then(describe, describe)));
    this.busy = true;
    return result;
  }

  async throwErrors() {
    const failure = (await Promise.all(this.errors.splice(0))).find(Boolean);
    if (this.lost)
      throw machineFailure(`the WebGPU device was lost: ${this.lost.message || this.lost.reason}`);
    if (failure) throw failure;
  }

  // ---- Buffers ----

  create(label, size, usage, place) {
    const create = () => this.device.createBuffer({ label, size, usage });
    const buffer = this.guarded(`cannot allocate ${size} bytes for \`${label}\``, place, create);
    this.buffers.add(buffer);
    return buffer;
  }

  // It starts as zeros.
  createStorage(name, size, place) {
    const label = name ?? "buffer";
    const { maxStorageBufferBindingSize, maxBufferSize } = this.device.limits;
    const limit = Math.min(maxStorageBufferBindingSize, maxBufferSize);
    if (size > limit)
      throw machineFailure(
        `\`${label}\` needs ${size} bytes, but this device allows ${limit} in a buffer`,
        place,
      );
    const { STORAGE, COPY_SRC, COPY_DST } = GPUBufferUsage;
    return this.create(label, size, STORAGE | COPY_SRC | COPY_DST, place);
  }

  // Commands that use it may still be in the batch.
  discard(buffer) {
    this.discarded.push(buffer);
    this.submit();
  }

  // For a buffer that the batch does not use.
  fill(buffer, bytes) {
    this.guarded("an upload failed", null, () => this.device.queue.writeBuffer(buffer, 0, bytes));
  }

  write(buffer, bytes) {
    this.submit();
    this.fill(buffer, bytes);
  }

  clear(buffer) {
    this.commands().clearBuffer(buffer);
  }

  copy(to, from) {
    this.commands().copyBufferToBuffer(from, 0, to, 0, from.size);
  }

  // ---- The batch ----

  commands() {
    this.pass?.end();
    this.pass = null;
    this.busy = true;
    return (this.encoder ??= this.device.createCommandEncoder());
  }

  hasRoom(parameterSize) {
    return this.parameterEnd + parameterSize <= PARAMETER_BYTES;
  }

  // The next two give a resource to bind to one dispatch.
  addParameters(bytes) {
    const offset = this.parameterEnd;
    this.parameterBytes.set(bytes, offset);
    this.parameterEnd += Math.ceil(bytes.length / BINDING_ALIGNMENT) * BINDING_ALIGNMENT;
    return { buffer: this.parameters, offset, size: bytes.length };
  }

  // `read` takes the record's words, if it has been written, and gives the error.
  addFaultRecord(read) {
    const offset = (this.faultReaders.push(read) - 1) * BINDING_ALIGNMENT;
    return { buffer: this.faults, offset, size: FAULT_RECORD_BYTES };
  }

  dispatch(pipeline, layout, resources, groups) {
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    this.pass ??= this.commands().beginComputePass();
    this.pass.setPipeline(pipeline);
    this.pass.setBindGroup(0, this.device.createBindGroup({ layout, entries }));
    this.pass.dispatchWorkgroups(...groups);
  }

  // The latest dispatch should take this long, by `pace`.
  expect(pace, ms) {
    this.paces.add(pace);
    this.predictedMs += ms;
    this.unsubmittedMs += ms;
    if (this.unsubmittedMs > this.budgetMs / 2) this.submit();
  }

  submit() {
    this.unsubmittedMs = 0;
    if (this.encoder) {
      this.guarded("WebGPU refused a launch", null, () => {
        const { queue } = this.device;
        queue.writeBuffer(this.parameters, 0, this.parameterBytes, 0, this.parameterEnd);
        queue.submit([this.commands().finish()]);
      });
      this.encoder = null;
    }
    for (const buffer of this.discarded.splice(0)) {
      buffer.destroy();
      this.buffers.delete(buffer);
    }
  }

  // ---- Waiting ----

  stagingFor(size, place) {
    if (this.staging && (this.staging.size < size || this.staging.size > KEPT_STAGING_BYTES)) {
      this.discarded.push(this.staging);
      this.staging = null;
    }
    const { MAP_READ, COPY_DST } = GPUBufferUsage;
    return (this.staging ??= this.create("readback", size, MAP_READ | COPY_DST, place));
  }

  // Gives the bytes of each {buffer, offset, size}, once everything before has run.
  async download(parts, place) {
    const starts = [0];
    parts.forEach(({ size }, k) => starts.push(starts[k] + Math.ceil(size / 8) * 8));
    const end = starts.at(-1);
    const staging = this.stagingFor(end, place);
    parts.forEach(({ buffer, offset, size }, k) =>
      this.commands().copyBufferToBuffer(buffer, offset, staging, starts[k], size),
    );
    this.submit();
    const failure = await staging.mapAsync(GPUMapMode.READ, 0, end).catch((error) => error);
    await this.throwErrors();
    if (failure) throw machineFailure(`the WebGPU device failed: ${failure.message}`, place);
    const mapped = staging.getMappedRange(0, end);
    const copies = parts.map(({ size }, k) => mapped.slice(starts[k], starts[k] + size));
    staging.unmap();
    return copies;
  }

  noteFaults(bytes) {
    this.faultReaders.splice(0).forEach((read, k) => {
      const record = new Uint32Array(bytes, k * BINDING_ALIGNMENT, FAULT_RECORD_BYTES / 4);
      if (record[0] === 0) return;
      this.fault ??= read(record);
      this.clear(this.faults);
    });
  }

  // A kernel's arguments may have made it slower than it was.
  checkPredictions(waitedMs) {
    if (waitedMs > this.predictedMs + this.budgetMs / 2)
      this.paces.forEach((pace) => pace.forget());
    this.paces.clear();
    this.predictedMs = 0;
  }

  // Runs the batch, and gives the bytes of `part` unless that is null. A fault is only noted.
  async drain(part = null, place = null) {
    if (!this.busy && !part) return null;
    const size = Math.max(this.faultReaders.length * BINDING_ALIGNMENT, FAULT_RECORD_BYTES);
    const faults = { buffer: this.faults, offset: 0, size };
    const start = performance.now();
    const [records, bytes = null] = await this.download(part ? [faults, part] : [faults], place);
    this.checkPredictions(performance.now() - start);
    this.busy = false;
    this.parameterEnd = 0;
    this.noteFaults(records);
    return bytes;
  }

  // The same, but a fault is thrown.
  async wait(part = null, place = null) {
    const bytes = await this.drain(part, place);
    if (this.fault) throw this.fault;
    return bytes;
  }
}
