// Records a circuit as a plan that makes a batch of steps. It takes the number of the first step, its
// row in the batch, and how often to run each segment. A step is one segment, and one more after each
// stage of functions that the host has to run.

import { input } from '../api/input.js';
import { conv2d } from '../ops/conv2d.js';
import { multiplyBlocks, multiplySparse } from '../ops/matvec.js';
import { BLOCK, positionOf } from './circuit.js';
import { recordFunction } from './functions.js';
import { toHalves } from './halves.js';
import { recordLearned, recordRule } from './learning.js';
import { recordNeurons } from './neurons.js';
import { pageRowsFor, recordingsOf } from './recordings.js';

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
 * @property {(first: Float32Array) => Handle} state makes one that a reset restores
 * @property {Map<string, Function>} ownTypes the caller's neuron types
 */

/** A trace that has faded this far is zero, since processors are slow with subnormal numbers. */
const FAINTEST = 1e-30;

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
 * @this {Thread} @param {number[][]} traces @param {number[]} signals @param {number[]} inputs
 * @param {number[][]} factors
 */
function trace(traces, signals, inputs, factors) {
  const { x, y } = this.thread;
  const value = factors[0][y] * traces[y][x] + factors[1][y] * signals[inputs[y] + x];
  return Math.abs(value) < this.constants.FAINTEST ? 0 : value;
}

/**
 * The nodes that have a filter of the first order. A row of threads is a block of one node.
 * @param {Wiring} wiring
 * @param {Stage} stage
 * @param {{ earlier: Handle, own: Handle }} signals
 */
function recordTraces({ plan }, { nodes }, { earlier, own }) {
  const blocks = nodes.flatMap(({ node, input }) => {
    const { a, b, output } = /** @type {import('./filters.js').Filter} */ (node.filter);
    return Array.from({ length: Math.ceil(node.outputs / BLOCK) }, (_, block) => ({
      from: positionOf(input) + block * BLOCK,
      factors: [a[0][0], b[0] * output[0]],
    }));
  });
  const into = own.reshape([BLOCK, blocks.length]);
  const inputs = Int32Array.from(blocks, ({ from }) => from);
  const factors = [0, 1].map((i) => Float32Array.from(blocks, (block) => block.factors[i]));
  const settings = { into, constants: { FAINTEST }, name: 'traces' };
  plan.launch(trace, settings, into, earlier, inputs, factors);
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
  const longest = rows.reduce((most, { length }) => Math.max(most, length), 0);
  return plan.label(kind, () => multiplySparse(plan, arrays, longest));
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
    const convolution = /** @type {import('./transforms.js').Convolution} */ (
      connection.convolution
    );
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
 * @param {{ dt: number, halves: boolean } & import('./functions.js').Definitions} options
 */
export function recordNetwork(plan, circuit, { dt, halves, ownTypes, functions }) {
  /** @type {Map<Handle, Float32Array>} */
  const firstValues = new Map();
  /** @type {Wiring} */
  const wiring = {
    ...{ plan, dt, ownTypes },
    weights: (values) =>
      plan.constant(halves ? input(toHalves(values), [values.length], 'float16') : values),
    state(first) {
      const handle = plan.state(first);
      firstValues.set(handle, first);
      return handle;
    },
  };
  const [firstStep, firstRow] = [plan.scalar('int32'), plan.scalar('small')];
  const signals = wiring.state(firstSignals(circuit));
  /** @type {(first: import('./circuit.js').Signal, length: number) => Handle} */
  const viewOf = (first, length) => signals.view(positionOf(first), [length]);
  /** @type {Map<import('./model.js').Connection, Handle>} */
  const matrices = new Map();
  /**
   * Weights that learn are a state of their own, since rewriting a part of one costs a copy.
   * @param {import('./model.js').Connection} connection
   */
  const matrixOf = (connection) => {
    const { weights, cols, rows } = connection;
    const matrix = matrices.get(connection) ?? wiring.state(/** @type {Float32Array} */ (weights));
    matrices.set(connection, matrix);
    return matrix.reshape([cols, rows]);
  };

  const fedLength = circuit.stages.find(({ kind }) => kind === 'fed')?.length ?? 0;
  const fedRows = pageRowsFor(fedLength);
  const fedPage = plan.state(new Float32Array(fedLength * fedRows), [fedLength, fedRows]);
  const recordings = recordingsOf(plan, circuit.probes);
  /** @type {Map<Stage, ReturnType<typeof recordNeurons>>} */
  const neurons = new Map();

  /** @type {(stage: Stage, iteration: Scalar) => void} */
  const recordStage = (stage, iteration) => {
    const { kind, start, length } = stage;
    if (length === 0) return;
    const [earlier, own] = [signals.view(0, [start]), signals.view(start, [length])];
    if (kind === 'fed') plan.launch(feed, { into: own }, fedPage, firstRow, iteration);
    if (kind === 'noise') recordNoise(wiring, circuit, own, [firstStep, iteration]);
    if (kind === 'sums') plan.copy(own, recordSums(wiring, stage, earlier));
    if (kind === 'dense') plan.copy(own, recordDense(wiring, stage, earlier));
    if (kind === 'convolution') plan.copy(own, recordConvolutions(wiring, stage, earlier));
    if (kind === 'traces') recordTraces(wiring, stage, { earlier, own });
    for (const [connection, first] of kind === 'weights' ? circuit.probedWeights : [])
      plan.copy(viewOf(first, connection.rows * connection.cols), matrixOf(connection));
    if (kind === 'learned') {
      const products = stage.products.map(({ connection, input }) =>
        recordLearned(plan, matrixOf(connection), viewOf(input, connection.cols)),
      );
      plan.copy(own, plan.concat(products));
    }
    for (const { node, input, at } of kind === 'compiled' ? stage.nodes : []) {
      const ends = { input: viewOf(input, node.inputs), into: own.view(at, [node.outputs + 1]) };
      recordFunction(plan, node, { ...ends, functions, dt }, [firstStep, iteration]);
    }
    if (stage.populations.length > 0)
      neurons.set(stage, recordNeurons(wiring, stage, { earlier, own }));
    for (const { source, name, length, at } of stage.states) {
      const kept = /** @type {Handle} */ (neurons.get(source.stage)?.states.get(name));
      plan.copy(own.view(at, [length]), kept.view(source.index, [length]));
    }
  };

  /** @param {Scalar} iteration */
  const recordEnd = (iteration) => {
    for (const recording of recordings) recording.record(plan, signals, [firstRow, iteration]);
    for (const { connection, rule, signals: firsts } of circuit.rules) {
      /** @type {import('./learning.js').SignalOf} */
      const signalOf = (name, length) =>
        viewOf(/** @type {import('./circuit.js').Signal} */ (firsts.get(name)), length);
      plan.label('learning', () => recordRule(wiring, rule, matrixOf(connection), signalOf));
    }
    const filters = circuit.stages.find(({ kind }) => kind === 'filters');
    if (filters)
      plan.copy(
        signals.view(filters.start, [filters.length]),
        recordSums(wiring, filters, signals),
      );
  };

  /** @type {Stage[][]} */
  const segments = [[]];
  for (const stage of circuit.stages) {
    segments[segments.length - 1].push(stage);
    if (stage.kind === 'hosted') segments.push([]);
  }
  for (const stages of segments) {
    plan.repeat(plan.scalar('small'), (iteration) => {
      for (const stage of stages) recordStage(stage, iteration);
      if (stages === segments.at(-1)) recordEnd(iteration);
    });
  }

  /** @param {Stage['kind']} kind */
  const callsIn = (kind) =>
    circuit.stages
      .filter((stage) => stage.kind === kind)
      .map(({ nodes, start }) =>
        nodes.map(({ node, input, at }) => ({
          node,
          input: viewOf(input, node.inputs),
          output: signals.view(start + at, [node.outputs]),
          fault: signals.view(start + at + node.outputs, [1]),
        })),
      );
  /** @type {Map<Stage, Handle>} */
  const counts = new Map();
  for (const [stage, made] of neurons) if (made.counts) counts.set(stage, made.counts);
  const [hosted, compiled] = [callsIn('hosted'), callsIn('compiled').flat()];
  return { fedPage, fedRows, recordings, counts, firstValues, hosted, compiled };
}
