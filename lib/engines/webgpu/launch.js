// Runs a job as compute dispatches. It must be called in the queue.

import { createError } from '../../core/errors.js';
import { createWords } from '../browser/contents.js';
import { faultError } from '../browser/device.js';
import { GRID, START, bufferWord, elementBytes } from '../browser/shader/layout.js';
import { bufferOf } from './device.js';
import { FAULT_BINDING, GROUP_SIZE, SPILL_BINDING, findSpills, printWgsl } from './wgsl.js';

/** @typedef {import('../browser/contents.js').Contents} Contents */
/** @typedef {import('../browser/job.js').Job} Job */
/** @typedef {import('../browser/memory.js').Block} Block */
/** @typedef {import('./device.js').GpuDevice} GpuDevice */

const MOST_GROUPS = 65_535;
/** Fewer would leave a GPU idle, however long each one runs. */
const FEWEST_GROUPS = 64;
const FIRST_BINDING = SPILL_BINDING + 1;
const SPILL_BYTES = 16 << 20;

/**
 * Gives each buffer a binding. Where there are too few, the last inputs are packed into one.
 * Throws ERR_UNSUPPORTED, with the reason, if WebGPU cannot run the job.
 * @param {GpuDevice} device
 * @param {Job} job
 */
function arrange({ device }, { kernel, inputs, outputs }) {
  const limit = device.limits.maxStorageBuffersPerShaderStage;
  const groupSpill = 4 * GROUP_SIZE * findSpills(kernel.program).words;
  const room = limit - outputs.length - Number(kernel.canFault) - Number(groupSpill > 0);
  if (room < Math.min(inputs.length, 1)) {
    const message = `The kernel has ${outputs.length} outputs, and WebGPU binds ${limit} arrays here.`;
    throw createError('ERR_UNSUPPORTED', message);
  }
  if (outputs.some(({ n, before }) => before && elementBytes(kernel.program.buffers[n]) === 8)) {
    throw createError('ERR_UNSUPPORTED', 'WebGPU cannot store a float64 in one step.');
  }
  const places = [...inputs.map(({ n }) => Math.min(n, room - 1)), ...outputs.map(({ n }) => n)];
  const owned = outputs.filter(({ before }) => !before);
  const cellsEach = [1, 2].find((count) => owned.every((o) => (count * o.cellBytes) % 4 === 0));
  return {
    bindings: places.map((place) => FIRST_BINDING + place),
    cellsEach: cellsEach ?? 4,
    faults: kernel.canFault,
    groupSpill,
    packed: inputs.length > room ? inputs.slice(room - 1) : [],
  };
}

/**
 * Settles once the work is submitted; or, for a kernel that can fault, once it is known not to.
 * @param {GpuDevice} device
 * @param {Job} job
 */
export async function launchOnGpu(device, job) {
  const { kernel, inputs, outputs } = job;
  const { packed, groupSpill, ...arrangement } = arrange(device, job);
  const { bindings, cellsEach, faults } = arrangement;
  const groups = Math.ceil(job.cells / cellsEach / GROUP_SIZE);
  const mostGroups = Math.min(groups, MOST_GROUPS, Math.ceil(SPILL_BYTES / groupSpill));
  const pipeline = await kernel.compiled(device, arrangement, async () => {
    const start = performance.now();
    const compiled = await device.compile(printWgsl(kernel.program, kernel.code, arrangement));
    kernel.context.record('compile', device, start, 0, kernel.name);
    return compiled;
  });

  /** @param {{ contents: Contents }} operand */
  const formatOf = ({ contents }) => device.formatFor(contents.byteLength);
  const packFormat = device.formatFor(
    packed.reduce((sum, input) => sum + formatOf(input).bytes, 0),
  );
  const faultFormat = device.formatFor(8);
  const written = outputs.map(formatOf);
  if (packed.length > 0) written.push(packFormat);
  if (kernel.canFault) written.push(faultFormat);
  const spillFormat = device.formatFor(groupSpill * mostGroups);
  if (groupSpill) written.push(spillFormat);
  for (const { block, copies } of job.evictions(device, written)) {
    const words = createWords(copies.byteLength);
    await device.downloadAsync(block, words);
    copies.host = words;
  }

  const memory = kernel.context.memoryOn(device);
  /** @type {Map<number, Block>} */
  const bound = new Map();
  if (groupSpill) bound.set(SPILL_BINDING, job.scratch(memory, spillFormat));
  for (const { n, contents } of inputs) bound.set(bindings[n], job.bring(contents, device));
  if (packed.length > 0) {
    bound.set(bindings[packed[0].n], pack(device, job, packed, job.scratch(memory, packFormat)));
  }
  for (const output of outputs) {
    const { n, contents, before } = output;
    if (before?.copies.host && !before.block('webgpu')) job.bytesCopied += before.byteLength;
    const block = before
      ? contents.continueFrom(before, device)
      : contents.produce(contents.context.memoryOn(device), formatOf(output));
    bound.set(bindings[n], block);
  }
  const fault = faults ? job.scratch(memory, faultFormat) : null;
  const faultWords = new Uint32Array(2);
  if (fault) {
    device.upload(fault, faultWords);
    bound.set(FAULT_BINDING, fault);
  }

  const start = performance.now();
  await dispatch(device, job, pipeline, bound, { cellsEach, groups, mostGroups });
  if (fault) await device.downloadAsync(fault, faultWords);
  else if (device.isBacklogged || kernel.context.events) await device.idle();
  kernel.context.record('kernel', device, start, job.bytesBound, kernel.name);
  device.checkAlive();
  if (faultWords[0] !== 0) throw faultError(faultWords);
}

/**
 * @param {GpuDevice} device
 * @param {Job} job
 * @param {Job['inputs']} inputs
 * @param {Block} target
 */
function pack(device, job, inputs, target) {
  let offset = 0;
  for (const { n, contents } of inputs) {
    const source = contents.residentOn(device);
    device.copy(source, 0, target, offset, source.format.bytes);
    job.words[bufferWord(n, START)] += offset / elementBytes(job.kernel.program.buffers[n]);
    offset += source.format.bytes;
  }
  return target;
}

/**
 * @param {GpuDevice} device
 * @param {Job} job
 * @param {GPUComputePipeline} pipeline
 * @param {Map<number, Block>} bound
 * @param {{ cellsEach: number, groups: number, mostGroups: number }} grid
 */
async function dispatch(device, job, pipeline, bound, { cellsEach, groups, mostGroups }) {
  const launch = { handle: device.launchWords };
  const entries = [/** @type {const} */ ([0, launch]), ...bound].map(([binding, block]) => ({
    binding,
    resource: { buffer: bufferOf(block) },
  }));
  const group = device.device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });
  const pace = job.kernel.paceOn(device);
  const operations = GROUP_SIZE * cellsEach * job.operationsPerCell;
  const words = job.words.slice();
  for (let first = 0, step; first < groups; first += step) {
    const allowed = Math.max(pace.sliceLength(operations), FEWEST_GROUPS);
    const count = (step = Math.min(allowed, mostGroups, groups - first));
    const isTimed = !pace.isSteady && count === allowed && count < groups;
    if (isTimed) await device.idle();
    const start = performance.now();
    words[GRID] = first * GROUP_SIZE;
    device.upload(launch, words);
    device.submit((commands) => {
      const pass = commands.beginComputePass();
      pass.setPipeline(pipeline);
      pass.setBindGroup(0, group);
      pass.dispatchWorkgroups(count);
      pass.end();
    });
    if (!isTimed) continue;
    await device.idle();
    pace.record(count * operations, performance.now() - start);
  }
}
