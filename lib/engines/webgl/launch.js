// Runs a job as one or more draws.

import { createError } from '../../core/errors.js';
import { createWords } from '../browser/contents.js';
import { faultError } from '../browser/device.js';
import { GRID, ROW_SHIFT, bufferWord } from '../browser/shader/layout.js';
import { PREAMBLE, printGlsl } from './glsl.js';

/** @typedef {import('../browser/job.js').Job} Job */
/** @typedef {import('../browser/memory.js').Block} Block */
/** @typedef {import('./glsl.js').Pass} Pass */
/** @typedef {import('./device.js').GlDevice} GlDevice */

/** llvmpipe ends a fragment's loops after so many iterations, and reports nothing. */
const LLVMPIPE_ITERATIONS = 65_535;
const MOST_CELLS_IN_TEXEL = 16;

/** Fragment n gives a fault from row n of the faults, so that little has to be read. */
const FIND_FAULTS = `${PREAMBLE}
uniform usampler2D faults;
uniform int rowShift;
out uvec4 found;
void main() {
  ivec2 size = textureSize(faults, 0);
  int y = min((int(gl_FragCoord.y) << rowShift) + int(gl_FragCoord.x), size.y - 1);
  found = uvec4(0);
  for (int x = 0; x < size.x && found.x == 0u; x++) found = texelFetch(faults, ivec2(x, y), 0);
}`;

/** @param {string} why */
const refuse = (why) => createError('ERR_UNSUPPORTED', why);

/**
 * Throws ERR_UNSUPPORTED, with the reason, if no WebGL2 context could run the program.
 * @param {import('../../ir/index.js').Program} program
 */
export function checkProgramForGl({ buffers }) {
  if (buffers.every(({ space }) => space !== 'update')) return;
  throw refuse(
    'WebGL2 cannot run this.store or this.atomicAdd, as a thread writes only its own cell there. ' +
      'An async call can run them on WebGPU.',
  );
}

/**
 * Likewise, if this one cannot run the job.
 * @param {GlDevice} device
 * @param {Job} job
 */
export function checkForGl({ maxInputs, info }, { inputs, iterationsPerCell }) {
  if (inputs.length > maxInputs) {
    throw refuse(`The kernel reads ${inputs.length} arrays, and WebGL2 allows ${maxInputs} here.`);
  }
  if (
    /llvmpipe/.test(info.name) &&
    (iterationsPerCell + 1) * MOST_CELLS_IN_TEXEL > LLVMPIPE_ITERATIONS
  ) {
    throw refuse("The kernel's loops could run for longer than this driver, llvmpipe, lets them.");
  }
}

/**
 * Queues the job's draws.
 * @param {GlDevice} device
 * @param {Job} job
 * @returns {Block | undefined} for `checkFaults`, if the kernel can have any
 */
export function launchOnGl(device, job) {
  const { context, canFault } = job.kernel;
  const draws = planDraws(device, job);
  const first = draws[0].format;
  const faultFormats = canFault
    ? [
        device.formatFor((8 * first.bytes) / 4 / first.lanes, 2),
        device.formatFor(16 * first.rows, 4),
      ]
    : [];
  const written = draws.flatMap(({ outputs, format }) => outputs.map(() => format));
  for (const { block, copies } of job.evictions(device, [...written, ...faultFormats])) {
    const words = createWords(copies.byteLength);
    device.download(block, words);
    copies.host = words;
  }

  const inputs = job.inputs.map(({ contents }) => job.bring(contents, device));
  inputs.forEach(({ format }, n) => (job.words[bufferWord(n, ROW_SHIFT)] = format.rowShift));
  const inputLanes = inputs.map(({ format }) => format.lanes);
  const [faults, found] = faultFormats.map((format) =>
    job.scratch(context.memoryOn(device), format),
  );
  draws.forEach(({ outputs, format }, i) => {
    const targets = outputs.map(({ contents }) =>
      contents.produce(contents.context.memoryOn(device), format),
    );
    const pass = {
      inputLanes,
      outputs: outputs.map(({ n }) => n),
      lanes: format.lanes,
      cellBytes: outputs[0].cellBytes,
      faults: canFault && i === 0,
    };
    device.bind(inputs);
    device.attach(pass.faults ? [...targets, faults] : targets);
    draw(device, job, pass, format);
  });
  if (canFault) gatherFaults(device, faults, found);
  device.checkAlive();
  return found;
}

/** @param {Uint32Array} words of the block that `launchOnGl` gave */
export function checkFaults(words) {
  const at = words.findIndex((word, i) => i % 4 === 0 && word !== 0);
  if (at >= 0) throw faultError(words.subarray(at));
}

/**
 * Outputs with cells of one size share a draw, as far as the framebuffer has room.
 * @param {GlDevice} device
 * @param {Job} job
 */
function planDraws(device, job) {
  /** @type {{ outputs: Job['outputs'], format: import('../browser/device.js').Format }[]} */
  const draws = [];
  const extra = Number(job.kernel.canFault);
  for (const output of job.outputs) {
    const { cellBytes, contents } = output;
    const shared = draws.find(
      ({ outputs, format }) =>
        outputs[0].cellBytes === cellBytes &&
        device.canAttach(
          outputs.length + 1 + extra,
          (outputs.length + 1) * format.lanes + 2 * extra,
        ),
    );
    const lanes = cellBytes <= 4 ? 1 : cellBytes <= 8 ? 2 : 4;
    if (shared) shared.outputs.push(output);
    else draws.push({ outputs: [output], format: device.formatFor(contents.byteLength, lanes) });
  }
  return draws;
}

/**
 * @param {GlDevice} device
 * @param {Job} job
 * @param {Pass} pass
 * @param {import('../browser/device.js').Format} format
 */
function draw(device, job, pass, { rowShift, rows }) {
  const { gl } = device;
  const { program, launch } = job.kernel.compiled(device, pass, () => compile(device, job, pass));
  if (pass.outputs[0] === job.outputs[0].n) job.startedAt = performance.now();
  gl.useProgram(program);
  job.words[GRID] = rowShift;
  gl.uniform4uiv(launch, job.words);
  const pace = job.kernel.paceOn(device);
  const operations = (job.cells * job.operationsPerCell) / rows;
  for (let y = 0, step; y < rows; y += step) {
    const allowed = pace.sliceLength(operations);
    step = Math.min(allowed, rows - y);
    const isTimed = !pace.isSteady && step === allowed && step < rows;
    if (isTimed) device.finish();
    const start = performance.now();
    // A fragment's coordinates do not depend on the viewport.
    gl.viewport(0, y, 1 << rowShift, step);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    if (step < rows) gl.flush();
    if (!isTimed) continue;
    device.finish();
    pace.record(step * operations, performance.now() - start);
  }
}

/**
 * @param {GlDevice} device
 * @param {Job} job
 * @param {Pass} pass
 */
function compile(device, { kernel, inputs }, pass) {
  const { gl } = device;
  const start = performance.now();
  const program = device.link(printGlsl(kernel.program, kernel.code, pass));
  gl.useProgram(program);
  for (const { n } of inputs) gl.uniform1i(gl.getUniformLocation(program, `input${n}`), n);
  kernel.context.record('compile', device, start, 0, kernel.name);
  return { program, launch: gl.getUniformLocation(program, 'launch') };
}

/**
 * @param {GlDevice} device
 * @param {Block} faults one for each fragment
 * @param {Block} found
 */
function gatherFaults(device, faults, found) {
  const { gl } = device;
  const program = device.useUtility(FIND_FAULTS);
  device.attach([found]);
  device.bind([faults]);
  gl.uniform1i(gl.getUniformLocation(program, 'rowShift'), found.format.rowShift);
  gl.drawArrays(gl.TRIANGLES, 0, 3);
}
