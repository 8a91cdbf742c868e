// Runs a job as one or more draws.

import { createError } from '../../core/errors.js';
import { createWords } from '../browser/contents.js';
import { faultError } from '../browser/device.js';
import { LLVMPIPE_ITERATIONS, canFault, checkDriverLoops } from '../browser/shaders.js';
import { PREAMBLE, textureFormat } from './device.js';

/** @typedef {import('../browser/job.js').Job} Job */
/** @typedef {import('../browser/memory.js').Block} Block */
/** @typedef {import('../browser/shaders.js').Shader} Shader */
/** @typedef {import('./device.js').GlDevice} GlDevice */

/** A fragment is a thread of its own, and the printer has no need to pack textures. */
const LIMITS = [512, 1, 0, 1, 1, 1];
const [WIDTH, CELLS] = [0, 1];
/** A smaller slice would end no sooner, as it would leave most of a GPU idle. */
const FEWEST_FRAGMENTS = 4096;

/** @param {GlDevice} device */
const cutsLoops = ({ info }) => /llvmpipe/.test(info.name);

/** Fragment n gives a fault from row n of the faults, so that little has to be read. */
const FIND_FAULTS = `${PREAMBLE}
uniform usampler2D faults;
uniform int width;
out uvec4 found;
void main() {
  ivec2 size = textureSize(faults, 0);
  int y = min(int(gl_FragCoord.y) * width + int(gl_FragCoord.x), size.y - 1);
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
export function checkForGl({ maxInputs }, { inputs }) {
  if (inputs.length > maxInputs) {
    throw refuse(`The kernel reads ${inputs.length} arrays, and WebGL2 allows ${maxInputs} here.`);
  }
}

/**
 * Queues the job's draws.
 * @param {GlDevice} device
 * @param {Job} job
 * @returns {Block | undefined} for `checkFaults`, if the kernel can have any
 */
export function launchOnGl(device, job) {
  const { context } = job.kernel;
  const draws = planDraws(device, job).map((draw) => ({ ...draw, ...build(device, job, draw) }));
  const first = draws[0].format;
  const hasFaults = canFault(draws[0].shader);
  const faultFormats = hasFaults
    ? [textureFormat(first.width, first.rows, 2), device.formatFor(16 * first.rows, 4)]
    : [];
  const written = draws.flatMap(({ outputs, format }) => outputs.map(() => format));
  for (const { block, copies } of job.evictions(device, [...written, ...faultFormats])) {
    const words = createWords(copies.byteLength);
    device.download(block, words);
    copies.host = words;
  }

  const inputs = job.inputs.map(({ contents }) => job.bring(contents, device));
  inputs.forEach(({ format: { isPicture, width } }, unit) => {
    job.views[job.inputs[unit].n].row = isPicture ? width : Math.log2(width);
  });
  const [faults, found] = faultFormats.map((format) =>
    job.scratch(context.memoryOn(device), format),
  );
  job.startedAt = performance.now();
  draws.forEach(({ outputs, format, shader, program, uniforms }, i) => {
    const targets = outputs.map(({ contents }) =>
      contents.produce(contents.context.memoryOn(device), format),
    );
    device.bind(inputs);
    device.attach(hasFaults && i === 0 ? [...targets, faults] : targets);
    const words = job.wordsFor(shader);
    words[WIDTH] = format.width;
    words[CELLS] = job.cells;
    device.gl.useProgram(program);
    device.gl.uniform4uiv(uniforms, words);
    draw(device, job, shader, format);
  });
  if (hasFaults) gatherFaults(device, faults, found);
  device.checkAlive();
  return found;
}

/** @param {Uint32Array} words of the block that `launchOnGl` gave */
export function checkFaults(words) {
  const at = words.findIndex((word, i) => i % 4 === 0 && word !== 0);
  if (at < 0) return;
  checkDriverLoops(words[at]);
  throw faultError(words.subarray(at));
}

/**
 * Outputs with cells of one size share a draw, as far as the framebuffer has room. One of RGBA bytes
 * is drawn as a picture, so that neighbouring threads run together and the result can be shown.
 * @param {GlDevice} device
 * @param {Job} job
 */
function planDraws(device, job) {
  /** @type {{ outputs: Job['outputs'], format: import('../browser/device.js').Format }[]} */
  const draws = [];
  const extra = Number(job.kernel.canFault || cutsLoops(device));
  for (const output of job.outputs) {
    const { n, cellBytes, contents } = output;
    const [width, height, depth] = job.size;
    const hasPixels = cellBytes === 4 && job.kernel.program.buffers[n].element.startsWith('uint8');
    const picture = hasPixels && depth === 1 && height > 1 && device.pictureFormat(width, height);
    if (picture) {
      draws.push({ outputs: [output], format: picture });
      continue;
    }
    const shared = draws.find(
      ({ outputs, format }) =>
        !format.isPicture &&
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
 * @param {Shader} shader
 * @param {import('../browser/device.js').Format} format
 */
function draw(device, job, shader, { width, rows }) {
  const { gl } = device;
  const pace = job.kernel.paceOf(shader);
  const operations = (job.cells * job.operationsPerCell) / rows;
  for (let y = 0, step; y < rows; y += step) {
    const allowed = Math.max(pace.sliceLength(operations), Math.ceil(FEWEST_FRAGMENTS / width));
    step = Math.min(allowed, rows - y);
    const isTimed = !pace.isSteady && step === allowed && step < rows;
    if (isTimed) device.finish();
    const start = performance.now();
    // A fragment's coordinates do not depend on the viewport.
    gl.viewport(0, y, width, step);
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
 * @param {ReturnType<typeof planDraws>[0]} draw
 */
function build(device, job, { outputs, format }) {
  const { gl } = device;
  const { kernel } = job;
  const formats = job.bound.flatMap((buffer) => {
    if (buffer.cellBytes !== undefined) {
      const isDrawn = outputs.some(({ n }) => n === buffer.n);
      return isDrawn ? [buffer.cellBytes, format.lanes, Number(format.isPicture)] : [0, 0, 0];
    }
    const { n, contents } = buffer;
    const own = contents.block('webgl2')?.format ?? device.formatFor(contents.byteLength);
    return [0, own.lanes, own.isPicture ? (job.views[n].start % 4 ? 2 : 1) : 0];
  });
  const cellsInTexel = Math.ceil((4 * format.lanes) / outputs[0].cellBytes) + 1;
  const loopLimit = cutsLoops(device) ? Math.floor(LLVMPIPE_ITERATIONS / cellsInTexel) : 0;
  const start = performance.now();
  const [shader] = kernel.shadersFor(job, {
    isWebGl: true,
    loopLimit,
    limits: LIMITS,
    formats,
  }).phases;
  const linked = kernel.built(device, shader, () => {
    const program = device.link(shader.source);
    gl.useProgram(program);
    job.inputs.forEach(({ n }, unit) =>
      gl.uniform1i(gl.getUniformLocation(program, `input${n}`), unit),
    );
    kernel.context.record('compile', device, start, 0, kernel.name);
    return { program, uniforms: gl.getUniformLocation(program, 'words') };
  });
  return { shader, ...linked };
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
  gl.uniform1i(gl.getUniformLocation(program, 'width'), found.format.width);
  gl.drawArrays(gl.TRIANGLES, 0, 3);
}
