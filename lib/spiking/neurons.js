// Steps all populations of a stage in one launch. A row of threads is a block of one population's
// neurons, which share its input and its constants.

import { BLOCK, positionOf } from './circuit.js';

/** @typedef {import('../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../api/plan/recorder.js').Thread} Thread */
/** @typedef {import('./model.js').Population} Population */

/** Up to this dt / tau_rc, five terms of a series are as exact as float32 is. */
const SERIES_LIMIT = 1 / 16;

/**
 * @this {Thread} @param {number[]} signals @param {number[][]} bias @param {number[][]} encoders
 * @param {number[][]} wiring for each block: its first input, its first encoders and how many
 */
function currents(signals, bias, encoders, wiring) {
  const { x, y } = this.thread;
  const { dimensions, hasDirect } = this.constants;
  const count = dimensions || wiring[2][y];
  const first = dimensions ? y * dimensions : wiring[1][y];
  let current = 0;
  for (let d = 0; d < count; d++) current += encoders[first + d][x] * signals[wiring[0][y] + d];
  if (hasDirect && count === 0) current = signals[wiring[0][y] + x];
  return bias[y][x] + current;
}

/** @param {number} value */
function voltage(value) {
  return value;
}

/** @param {number} value */
function refractory(value) {
  return value;
}

/** @param {number} value */
function spikes(value) {
  return value;
}

/**
 * @this {Thread} @param {number[][]} input @param {number[][]} traits @param {number[][]} voltages
 * @param {number[][]} rests @param {number[][]} counts
 */
function lif(input, traits, voltages, rests, counts) {
  const { x, y } = this.thread;
  const { dt, usesSeries } = this.constants;
  const [tauRc, tauRef, spike, floor, leak] = [
    traits[0][y],
    traits[1][y],
    traits[2][y],
    traits[3][y],
    traits[4][y],
  ];
  const current = input[y][x];
  const rest = rests[y][x] - dt;
  const t = Math.min(Math.max(dt - rest, 0), dt) * leak;
  const rise = usesSeries
    ? t - t * t * (1 / 2 - t * (1 / 6 - t * (1 / 24 - t * (1 / 120))))
    : -Math.expm1(-t);
  const v = voltages[y][x] + (current - voltages[y][x]) * rise;
  const fires = v > 1;
  const o = Math.min((v - 1) / (current - 1), 1);
  const late = usesSeries
    ? o + o * o * (1 / 2 + o * (1 / 3 + o * (1 / 4 + o * (1 / 5 + o * (1 / 6)))))
    : -Math.log1p(-o);
  voltage(fires ? 0 : v < floor ? floor : v);
  // A neuron that starts above its threshold may fire with no crossing to time.
  refractory(fires ? tauRef + dt - (usesSeries || late >= 0 ? tauRc * late : 0) : rest);
  spikes(counts[y][x] + (fires ? 1 : 0));
  return fires ? spike : 0;
}

/** @this {Thread} @param {number[][]} input @param {number[][]} traits */
function lifRate(input, traits) {
  const { x, y } = this.thread;
  const excess = input[y][x] - 1;
  return excess > 0 ? traits[2][y] / (traits[1][y] + traits[0][y] * Math.log1p(1 / excess)) : 0;
}

/** @this {Thread} @param {number[][]} input @param {number[][]} traits */
function rectifiedLinear(input, traits) {
  const { x, y } = this.thread;
  return traits[2][y] * Math.max(input[y][x], 0);
}

/**
 * @param {import('./circuit.js').Stage} stage
 * @returns {{ population: Population, input: number, first: number }[]} with the neuron it starts at
 */
function blocksOf({ populations }) {
  return populations.flatMap(({ population, input }) =>
    Array.from({ length: Math.ceil(population.outputs / BLOCK) }, (_, block) => {
      const first = block * BLOCK;
      return { population, input: positionOf(input) + (population.encoders ? 0 : first), first };
    }),
  );
}

/**
 * Each block has a row of encoders for each dimension.
 * @param {ReturnType<typeof blocksOf>} blocks
 */
function layOutEncoders(blocks) {
  const counts = blocks.map(({ population }) => (population.encoders ? population.inputs : 0));
  const table = new Float32Array(BLOCK * counts.reduce((sum, count) => sum + count, 0));
  let row = 0;
  const firsts = blocks.map(({ population: { encoders, outputs }, first }, block) => {
    const count = counts[block];
    for (let x = 0; encoders && x < Math.min(BLOCK, outputs - first); x++) {
      for (let d = 0; d < count; d++)
        table[(row + d) * BLOCK + x] = encoders[(first + x) * count + d];
    }
    row += count;
    return row - count;
  });
  const wiring = Int32Array.from([...blocks.map(({ input }) => input), ...firsts, ...counts]);
  const dimensions = counts.every((count) => count === counts[0]) ? counts[0] : 0;
  return { table, wiring, constants: { dimensions, hasDirect: counts.includes(0) } };
}

/**
 * @param {import('./network.js').Wiring} wiring
 * @param {import('./circuit.js').Stage} stage
 * @param {{ earlier: Handle, own: Handle }} signals
 * @returns {Handle | undefined} the spike counts
 */
export function recordNeurons({ plan, dt, weights }, stage, { earlier, own }) {
  const blocks = blocksOf(stage);
  const output = [BLOCK, blocks.length];
  /** @param {'bias' | 'voltage'} key */
  const perNeuron = (key) => {
    const values = new Float32Array(stage.length);
    for (const { population, at } of stage.populations) values.set(population[key], at);
    return values;
  };
  const { table, wiring, constants } = layOutEncoders(blocks);
  const input = plan.launch(
    currents,
    { output, constants, name: 'neurons' },
    earlier,
    plan.constant(perNeuron('bias'), output),
    weights(table).reshape([BLOCK, table.length / BLOCK]),
    plan.constant(wiring, [blocks.length, 3]),
  );

  /** @type {((population: Population) => number)[]} */
  const columns = [
    ({ tauRc }) => tauRc,
    ({ tauRef }) => tauRef,
    ({ amplitude, type }) => (type === 'lif' ? amplitude / dt : amplitude),
    ({ minVoltage }) => minVoltage,
    ({ tauRc }) => 1 / tauRc,
  ];
  const traits = plan.constant(
    columns.map((of) => Float32Array.from(blocks, (block) => of(block.population))),
  );
  const result = own.reshape(output);
  if (stage.kind !== 'lif') {
    const source = stage.kind === 'lif-rate' ? lifRate : rectifiedLinear;
    plan.launch(source, { into: result, name: 'neurons' }, input, traits);
    return undefined;
  }

  const usesSeries = stage.populations.every(
    ({ population }) =>
      dt / population.tauRc <= SERIES_LIMIT && population.voltage.every((v) => v <= 1),
  );
  const none = new Float32Array(stage.length);
  const states = [perNeuron('voltage'), none, none].map((values) => plan.state(values, output));
  const into = { result, voltage: states[0], refractory: states[1], spikes: states[2] };
  const settings = { into, constants: { dt, usesSeries }, name: 'neurons' };
  plan.launchMap({ voltage, refractory, spikes }, lif, settings, input, traits, ...states);
  return into.spikes;
}
