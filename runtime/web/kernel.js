// A kernel on the device, from its entry in the manifest and its WGSL. docs/kernel-abi.md has the
// contract.
import { GpucError, failedCheck, machineFailure } from "./errors.js";
import { product } from "./numbers.js";
import { Pace } from "./pace.js";

export class Kernel {
  constructor(gpu, description, place) {
    this.gpu = gpu;
    this.description = description;
    this.pipelines = new Map(); // by block size
    this.pace = new Pace(gpu, product(description.grid.group_span ?? [1]));
    const { name, features, buffers, traces, reductions, faults, shared_bytes, code } = description;
    const missing = features.find((feature) => !gpu.device.features.has(feature));
    if (missing)
      throw machineFailure(`kernel \`${name}\` needs ${missing}, which this device lacks`, place);

    const types = [
      ...buffers.map(({ access }) => (access.includes("write") ? "storage" : "read-only-storage")),
      ...[traces, reductions, faults].filter(Boolean).map(() => "storage"),
    ];
    this.require(types.length, "buffers", "maxStorageBuffersPerShaderStage", place);
    this.require(shared_bytes, "bytes of shared memory", "maxComputeWorkgroupStorageSize", place);
    const visibility = GPUShaderStage.COMPUTE;
    const entry = (type, binding) => ({ binding, visibility, buffer: { type } });
    const entries = [...types, "uniform"].map(entry);
    gpu.guarded(`WebGPU refused kernel \`${name}\``, place, () => {
      this.layout = gpu.device.createBindGroupLayout({ entries });
      this.module = gpu.device.createShaderModule({ label: name, code });
    });
  }

  require(wanted, unit, limit, place) {
    const most = this.gpu.device.limits[limit];
    if (wanted <= most) return;
    const need = `kernel \`${this.description.name}\` needs ${wanted} ${unit}`;
    throw machineFailure(`${need}, but this device allows ${most} (${limit})`, place);
  }

  async createPipeline(block, place) {
    const { name, entry_point: entryPoint, group_size } = this.description;
    const [x, y, z] = block;
    for (const [axis, size] of Object.entries({ x, y, z })) {
      const limit = `maxComputeWorkgroupSize${axis.toUpperCase()}`;
      this.require(size, `threads in a block along ${axis}`, limit, place);
    }
    this.require(x * y * z, "threads in a block", "maxComputeInvocationsPerWorkgroup", place);
    const { device } = this.gpu;
    try {
      await this.gpu.throwErrors();
      return await device.createComputePipelineAsync({
        label: name,
        layout: device.createPipelineLayout({ bindGroupLayouts: [this.layout] }),
        compute: {
          module: this.module,
          entryPoint,
          constants: group_size ? {} : { 0: x, 1: y, 2: z },
        },
      });
    } catch (error) {
      if (error instanceof GpucError) throw error;
      throw machineFailure(`WebGPU refused kernel \`${name}\`: ${error.message}`, place);
    }
  }

  async pipelineFor(block, place) {
    const key = block.join();
    if (!this.pipelines.has(key)) this.pipelines.set(key, await this.createPipeline(block, place));
    return this.pipelines.get(key);
  }

  // The error that a fault record stands for.
  readFault([number, low, high, length, ...rest]) {
    const { faults, grid } = this.description;
    const site = faults.sites[number - 1];
    const bits = (BigInt(high) << 32n) | BigInt(low);
    const index = site.index_unsigned ? bits : BigInt.asIntN(64, bits);
    const at = rest.slice(0, 3).map((word) => word | 0);
    const where =
      grid.variables.length === 0
        ? `thread (${at.join(", ")})`
        : `iteration ${grid.variables.map((name, axis) => `${name} = ${at[axis]}`).join(", ")}`;
    const place = `${site.file}:${site.line}:${site.column}`;
    return failedCheck(site, place, index, length, `, in ${where}`);
  }
}
