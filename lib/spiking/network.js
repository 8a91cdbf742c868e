// Records a circuit as a plan that takes the number of the first step, the row of the page that it
// is on, and how many steps to make. A page has a row of inputs and one of probes for each step.

import { input } from '../api/input.js';
import { conv2d } from '../ops/conv2d.js';
import { multiplyBlocks, multiplySparse } from '../ops/matvec.js';
import { positionOf } from './circuit.js';
import { toHalves } from './halves.js';
import { recordNeurons } from './neurons.js';

/** @typedef {import('../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../api/plan/handle.js').Scalar} Scalar */
/** @typedef {import('../api/plan/recorder.js').Thread} Thread */
/** @typedef {import('./circuit.js').Circuit} Circuit */
/** @typedef {import('./circuit.js').Stage} Stage */

/**
 * @typedef {object} Wiring
 * @property {import('../api/plan/recorder.js').Recorder} plan
 * @property {number} dt
 * @property {(values: Float32Array) => Handle} weights makes a constant, in the precision chosen
 */

const PAGE_VALUES = 1 << 18;
const MOST_PAGE_ROWS = 4096;

/** @this {Thread} @param {number[][]} page @param {number} firstRow @param {number} iteration */
function feed(page, firstRow, iteration) {
  return page[firstRow + iteration][this.thread.x];
}

/** @param {number} word */
function mix(word) {
  word = Math.imul(word ^ (word >>> 16), 0x7feb352d);
  word = Math.imul(word ^ (word >>> 15), 0x846ca68b);
  return word ^ (word >>> 16);
}

/**
 * A normal deviate that depends on nothing but its stream and the step.
 * @this {Thread} @param {number[]} streams @param {number[][]} shapes @param {number} firstStep
 * @param {number} iteration
 */
function noise(streams, shapes, firstStep, iteration) {
  const { x } = this.thread;
  const first = mix(mix((firstStep + iteration) ^ streams[x]) + streams[x]);
  const second = mix(first ^ 0x5bd1e995);
  const radius = Math.sqrt(-2 * Math.log(((first >>> 8) + 1) / 16777216));
  return shapes[0][x] + shapes[1][x] * radius * Math.cos((second >>> 8) * (Math.PI / 8388608));
}

/**
 * @this {Thread} @param {number[]} signals @param {number[]} probed @param {number} firstRow
 * @param {number} iteration
 */
function probes(signals, probed, firstRow, iteration) {
  const { x } = this.thread;
  this.store((firstRow + iteration) * this.constants.width + x, signals[probed[x]]);
}

/**
 * @param {Wiring} wiring
 * @param {Stage} stage
 * @param {Handle} signals
 */
function recordSums({ plan }, { rows, kind }, signals) {
  const terms = rows.flat();
  const starts = new Int32Array(rows.length + 1);
  rows.forEach((sum, row) => (starts[row + 1] = starts[row] + sum.length));
  const arrays = {
    values: plan.constant(Float32Array.from(terms, ({ weight }) => weight)),
    columns: plan.constant(Int32Array.from(terms, positionOf)),
    rowStarts: plan.constant(starts),
    vector: signals,
  };
  return plan.label(kind, () => multiplySparse(plan, arrays));
}

/**
 * @param {Wiring} wiring
 * @param {Stage} stage
 * @param {Handle} signals
 */
function recordDense({ plan, weights }, { products }, signals) {
  const blocks = products.map(({ connection: { rows, cols }, input }) => ({
    rows,
    columns: cols,
    from: positionOf(input),
  }));
  const matrices = new Float32Array(
    blocks.reduce((sum, { rows, columns }) => sum + rows * columns, 0),
  );
  let at = 0;
  for (const { connection } of products) {
    matrices.set(connection.weights ?? [], at);
    at += connection.rows * connection.cols;
  }
  return plan.label('dense', () => multiplyBlocks(plan, weights(matrices), signals, blocks));
}

/**
 * @param {Wiring} wiring
 * @param {Stage} stage
 * @param {Handle} signals
 */
function recordConvolutions({ plan, weights }, { products }, signals) {
  const results = products.map(({ connection, input }) => {
    const convolution = /** @type {import('./model.js').Convolution} */ (connection.convolution);
    const image = signals.view(positionOf(input), [connection.cols]);
    return /** @type {Handle} */ (
      conv2d(plan, image, weights(convolution.weights), convolution.options)
    );
  });
  return plan.concat(results);
}

/**
 * @param {Wiring} wiring
 * @param {Circuit} circuit
 * @param {Handle} into
 * @param {Scalar[]} step
 */
function recordNoise({ plan }, { sources }, into, step) {
  const streams = new Int32Array(into.length);
  const shapes = [new Float32Array(into.length), new Float32Array(into.length)];
  for (const { node, first } of sources) {
    for (let i = 0; first.stage.kind === 'noise' && node.noise && i < node.outputs; i++) {
      streams[first.index + i] = mix(mix(node.noise.seed) + i + 1);
      shapes[0][first.index + i] = node.noise.mean;
      shapes[1][first.index + i] = node.noise.deviation;
    }
  }
  plan.launch(noise, { into, functions: [mix] }, streams, shapes, ...step);
}

/** @param {Circuit} circuit */
function firstSignals({ length, sources }) {
  const values = new Float32Array(length);
  for (const { node, first } of sources) if (node.value) values.set(node.value, positionOf(first));
  return values;
}

/**
 * @param {import('../api/plan/recorder.js').Recorder} plan
 * @param {Circuit} circuit
 * @param {{ dt: number, halves: boolean }} options
 */
export function recordNetwork(plan, circuit, { dt, halves }) {
  /** @type {Wiring['weights']} */
  const weights = (values) =>
    plan.constant(halves ? input(toHalves(values), [values.length], 'float16') : values);
  const wiring = { plan, dt, weights };
  const [firstStep, firstRow, steps] = [
    plan.scalar('int32'),
    plan.scalar('small'),
    plan.scalar('small'),
  ];
  const signals = plan.state(firstSignals(circuit));

  const probed = circuit.probes.flatMap(({ first, length }) =>
    Array.from({ length }, (_, i) => positionOf(first) + i),
  );
  const fedLength = circuit.stages.find(({ kind }) => kind === 'fed')?.length ?? 0;
  const fitting = Math.ceil(PAGE_VALUES / Math.max(probed.length, fedLength));
  const pageRows = Math.min(fitting, MOST_PAGE_ROWS);
  /** @param {number} width */
  const page = (width) => plan.state(new Float32Array(width * pageRows), [width, pageRows]);
  const [fedPage, probePage] = [page(fedLength), page(probed.length)];
  /** @type {Map<Stage, Handle>} */
  const counts = new Map();

  plan.repeat(steps, (iteration) => {
    for (const stage of circuit.stages) {
      const [earlier, own] = [
        signals.view(0, [stage.start]),
        signals.view(stage.start, [stage.length]),
      ];
      if (stage.kind === 'fed') plan.launch(feed, { into: own }, fedPage, firstRow, iteration);
      if (stage.kind === 'noise') recordNoise(wiring, circuit, own, [firstStep, iteration]);
      if (stage.kind === 'sums') plan.copy(own, recordSums(wiring, stage, earlier));
      if (stage.kind === 'dense') plan.copy(own, recordDense(wiring, stage, earlier));
      if (stage.kind === 'convolution') plan.copy(own, recordConvolutions(wiring, stage, earlier));
      const spikes = stage.populations.length > 0 && recordNeurons(wiring, stage, { earlier, own });
      if (spikes) counts.set(stage, spikes);
    }
    if (probed.length > 0) {
      const width = probed.length;
      const settings = { into: probePage, threads: [width], constants: { width } };
      plan.launch(probes, settings, signals, Int32Array.from(probed), firstRow, iteration);
    }
    const filters = circuit.stages.find(({ kind }) => kind === 'filters');
    if (filters)
      plan.copy(
        signals.view(filters.start, [filters.length]),
        recordSums(wiring, filters, signals),
      );
  });
  return { pageRows, fedPage, probePage, counts };
}
