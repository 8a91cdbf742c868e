// Runs a job as compute dispatches. It must be called in the queue.

import { createError } from '../../core/errors.js';
import { createWords } from '../browser/contents.js';
import { elementBytes, faultError } from '../browser/device.js';
import { LLVMPIPE_ITERATIONS, UNBOUND, canFault, checkDriverLoops } from '../browser/shaders.js';
import { bufferOf } from './device.js';

/** @typedef {import('../browser/job.js').Job} Job */
/** @typedef {import('../browser/memory.js').Block} Block */
/** @typedef {import('../browser/shaders.js').Shader} Shader */
/** @typedef {import('./device.js').GpuDevice} GpuDevice */

/** @typedef {{ start: number, length: number, elementBytes: number, bytes: number }} View */

const MOST_GROUPS = 65_535;
/** Fewer would leave a GPU idle, however long each one runs. */
const FEWEST_GROUPS = 64;
const SPILL_BYTES = 16 << 20;
const FAULT_WORDS = 2;

/** No browser tells how many units a GPU has. With them, the cells that a thread may keep. */
const [DISCRETE, OTHER] = [
  [64, 64],
  [8, 16],
];

/**
 * @param {GpuDevice} device
 * @param {Job} job
 * @returns {import('../browser/shaders.js').Target}
 */
function targetOf({ device: { limits }, info: { type, name } }, { kernel, bound }) {
  return {
    isWebGl: false,
    plain: kernel.isPlainOnGpu,
    // Firefox does not say which software renderer it has.
    loopLimit: type === 'software' && !/swiftshader/i.test(name) ? LLVMPIPE_ITERATIONS : 0,
    limits: [
      limits.maxStorageBuffersPerShaderStage,
      Math.min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX),
      limits.maxComputeWorkgroupStorageSize,
      ...(type === 'discrete' ? DISCRETE : OTHER),
      Number(type === 'software'),
    ],
    formats: bound.flatMap(({ before, cellBytes = 0 }) => [before ? 0 : cellBytes, 1, 0]),
  };
}

/**
 * WGSL allows a barrier only where it can prove that all threads come, which the optimiser knows
 * in more places. A kernel that it refuses is compiled again without any.
 * @param {GpuDevice} device
 * @param {Job} job
 * @returns {Promise<import('../browser/shaders.js').Shaders & { pipelines: GPUComputePipeline[] }>}
 */
async function build(device, job) {
  const { kernel } = job;
  const start = performance.now();
  const shaders = kernel.shadersFor(job, targetOf(device, job));
  const building = shaders.phases.map((shader) =>
    kernel.built(device, shader, async () => {
      const pipeline = await device.compile(shader.source);
      kernel.context.record('compile', device, start, 0, kernel.name);
      return pipeline;
    }),
  );
  try {
    return { ...shaders, pipelines: await Promise.all(building) };
  } catch (error) {
    if (device.isLost() || !shaders.phases.some(({ isCooperative }) => isCooperative)) throw error;
    kernel.isPlainOnGpu = true;
    return build(device, job);
  }
}

/**
 * How a shader's groups are dispatched, and where its spills and the views that share a binding lie.
 * @param {Shader} shader
 * @param {number[]} size
 * @param {View[]} views
 */
function arrange(shader, size, views) {
  const groups = size.map((threads, axis) => Math.ceil(threads / shader.span[axis]));
  const count = groups[0] * groups[1] * groups[2];
  const groupSpill = shader.group.reduce((bytes, side) => bytes * side, shader.spillBytes);
  const most = Math.min(count, Math.ceil(SPILL_BYTES / groupSpill));
  let packBytes = groupSpill * most;
  const offsets = views.map(({ bytes }, n) => {
    if (shader.packBinding === UNBOUND || shader.bindings[n] !== shader.packBinding) return -1;
    return (packBytes += bytes) - bytes;
  });
  return { shader, size, groups, count, most, offsets, packBytes };
}

/**
 * Settles once the work is submitted; or, for a kernel that can fault, once it is known not to.
 * @param {GpuDevice} device
 * @param {Job} job
 */
export async function launchOnGpu(device, job) {
  const { kernel, inputs, outputs } = job;
  const { buffers } = kernel.program;
  if (outputs.some(({ n, before }) => before && elementBytes(buffers[n]) === 8)) {
    throw createError('ERR_UNSUPPORTED', 'WebGPU cannot store a float64 in one step.');
  }
  const { phases, scratch, pipelines } = await build(device, job);
  const faults = phases.some(canFault);
  const extras = [...scratch, ...(faults ? [{ length: FAULT_WORDS, elementBytes: 4 }] : [])];
  const formats = [
    ...job.bound.map(({ contents }) => contents.byteLength),
    ...extras.map(({ length, elementBytes }) => length * elementBytes),
  ].map((bytes) => device.formatFor(bytes));
  const views = [
    ...job.views.map((view, n) => ({ ...view, elementBytes: elementBytes(buffers[n]) })),
    ...extras.map((extra) => ({ ...extra, start: 0 })),
  ].map((view, n) => ({ ...view, bytes: formats[n].bytes }));
  const launches = phases.map((shader) =>
    arrange(shader, phases.length > 1 ? shader.size : job.size, views),
  );
  const packBytes = Math.max(...launches.map((launch) => launch.packBytes));
  if (packBytes > 0) formats.push(device.formatFor(packBytes));
  const written = formats.filter((_, n) => buffers[n]?.space !== 'input');
  for (const { block, copies } of job.evictions(device, written)) {
    const words = createWords(copies.byteLength);
    await device.downloadAsync(block, words);
    copies.host = words;
  }

  const memory = kernel.context.memoryOn(device);
  /** @type {Block[]} */
  const blocks = [];
  for (const { n, contents } of inputs) blocks[n] = job.bring(contents, device);
  for (const { n, contents, before } of outputs) {
    if (before?.copies.host && !before.block('webgpu')) job.bytesCopied += before.byteLength;
    blocks[n] = before
      ? contents.continueFrom(before, device)
      : contents.produce(contents.context.memoryOn(device), formats[n]);
  }
  for (const format of formats.slice(blocks.length)) blocks.push(job.scratch(memory, format));
  const [fault, pack] = blocks.slice(views.length - 1);
  const faultWords = new Uint32Array(FAULT_WORDS);
  if (faults) device.upload(fault, faultWords);

  const start = performance.now();
  for (const [i, launch] of launches.entries()) {
    const { shader, offsets } = launch;
    /** @type {Pick<Block, 'handle'>[]} */
    const bound = Array(shader.bindingCount).fill(pack);
    const placed = views.map((view, n) => {
      if (offsets[n] >= 0) device.copy(blocks[n], 0, pack, offsets[n], view.bytes);
      else if (shader.bindings[n] !== UNBOUND) bound[shader.bindings[n]] = blocks[n];
      return { ...view, start: view.start + Math.max(offsets[n], 0) / view.elementBytes };
    });
    bound.push({ handle: device.launchWords });
    await dispatch(
      device,
      job,
      pipelines[i],
      bound,
      job.wordsFor(shader, launch.size, placed),
      launch,
    );
    offsets.forEach((offset, n) => {
      if (offset >= 0 && shader.written[n]) device.copy(pack, offset, blocks[n], 0, views[n].bytes);
    });
  }
  if (faults) await device.downloadAsync(fault, faultWords);
  else if (device.isBacklogged || kernel.context.events) await device.idle();
  kernel.context.record('kernel', device, start, job.bytesBound, kernel.name);
  device.checkAlive();
  checkDriverLoops(faultWords[0]);
  if (faultWords[0] !== 0) throw faultError(faultWords);
}

/**
 * The box of groups that comes next: a part of a row, whole rows or whole planes.
 * @param {number[]} groups along each axis
 * @param {number} done how many have been dispatched
 * @param {number} room for so many
 */
function nextSlice(groups, done, room) {
  const [origin, counts] = [
    [0, 0, 0],
    [0, 0, 0],
  ];
  groups.forEach((all, axis) => {
    origin[axis] = done % all;
    done = Math.floor(done / all);
    counts[axis] = Math.min(all - origin[axis], room, MOST_GROUPS);
    room = counts[axis] === all ? Math.floor(room / all) : 1;
  });
  return { origin, counts };
}

/**
 * @param {GpuDevice} device
 * @param {Job} job
 * @param {GPUComputePipeline} pipeline
 * @param {Pick<Block, 'handle'>[]} bound
 * @param {Uint32Array} words
 * @param {ReturnType<typeof arrange>} launch
 */
async function dispatch(device, job, pipeline, bound, words, { shader, groups, count, most }) {
  const entries = bound.map((block, binding) => ({
    binding,
    resource: { buffer: bufferOf(block) },
  }));
  const group = device.device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
  const pace = job.kernel.paceOf(shader);
  const operations = (job.cells * job.operationsPerCell) / count;
  for (let done = 0, step; done < count; done += step) {
    const allowed = Math.max(pace.sliceLength(operations), FEWEST_GROUPS);
    const { origin, counts } = nextSlice(groups, done, Math.min(allowed, most));
    step = counts[0] * counts[1] * counts[2];
    const isTimed = !pace.isSteady && 2 * step > allowed && step < count;
    if (isTimed) await device.idle();
    const start = performance.now();
    words.set(origin);
    device.upload({ handle: device.launchWords }, words);
    device.submit((commands) => {
      const pass = commands.beginComputePass();
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, group);
      pass.dispatchWorkgroups(counts[0], counts[1], counts[2]);
      pass.end();
    });
    if (!isTimed) continue;
    await device.idle();
    pace.record(step * operations, performance.now() - start);
  }
}
