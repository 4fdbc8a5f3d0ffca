// Runs the kernel of advance.mi from the files of `--to wgsl`, with none of gpuc's runtime. It has
// one thread too many, so that the fault record is written too.
const COUNT = 3;

export async function advance(folder) {
  const manifest = await (await fetch(`${folder}/manifest.json`)).json();
  const kernel = manifest.kernels[0];
  const code = await (await fetch(`${folder}/${kernel.file}`)).text();
  const device = await (await navigator.gpu.requestAdapter()).requestDevice();
  const module = device.createShaderModule({ code });
  const compute = {
    module,
    entryPoint: kernel.entry_point,
    constants: { 0: COUNT + 1, 1: 1, 2: 1 },
  };
  const pipeline = device.createComputePipeline({ layout: "auto", compute });

  const { stride, fields } = kernel.buffers[0].element;
  const places = (i) => fields.map(({ offset }) => i * stride + offset);
  const elements = new DataView(new ArrayBuffer(COUNT * stride));
  for (let i = 0; i < COUNT; i++) places(i).forEach((at) => elements.setFloat32(at, i, true));

  const block = new DataView(new ArrayBuffer(kernel.parameters.bytes));
  for (const { name, type, offset } of kernel.parameters.members)
    block[type === "f32" ? "setFloat32" : "setInt32"](
      offset,
      { dt: 0.5, moves: 1 }[name] ?? COUNT,
      true,
    );

  const { STORAGE, UNIFORM, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  const bind = (binding, usage, bytes) => {
    const buffer = device.createBuffer({
      size: bytes.byteLength,
      usage: usage | COPY_SRC | COPY_DST,
    });
    device.queue.writeBuffer(buffer, 0, bytes);
    return { binding, resource: { buffer } };
  };
  const entries = [
    bind(kernel.buffers[0].binding, STORAGE, elements),
    bind(kernel.faults.binding, STORAGE, new ArrayBuffer(manifest.fault_record.bytes)),
    bind(kernel.parameters.binding, UNIFORM, block),
  ];
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
  pass.dispatchWorkgroups(1);
  pass.end();
  const copies = entries.slice(0, 2).map(({ resource: { buffer } }) => {
    const copy = device.createBuffer({ size: buffer.size, usage: MAP_READ | COPY_DST });
    encoder.copyBufferToBuffer(buffer, 0, copy, 0, buffer.size);
    return copy;
  });
  device.queue.submit([encoder.finish()]);
  await Promise.all(copies.map((copy) => copy.mapAsync(GPUMapMode.READ)));

  const [result, record] = copies.map((copy) => new DataView(copy.getMappedRange()));
  const word = (name) =>
    record.getUint32(
      manifest.fault_record.members.find((member) => member.name === name).offset,
      true,
    );
  const { kind, line } = kernel.faults.sites[word("site") - 1];
  return {
    positions: Array.from({ length: COUNT }, (_, i) =>
      places(i).map((at) => result.getFloat32(at, true)),
    ),
    fault: { kind, line, index: word("index_low"), length: word("length") },
  };
}
