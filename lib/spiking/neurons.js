// Steps all populations of a stage in one launch. A row of threads is a block of one population's
// neurons, which share its input and its constants.

import { BLOCK, positionOf } from './circuit.js';
import { NEURON_TYPES } from './neuron-types.js';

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

/**
 * The source of a kernel that steps a neuron, and of the functions that store its state.
 * @param {string[]} traits the names of its parameters
 * @param {string[]} states
 * @param {{ usesSeries?: boolean, isScaled: boolean }} options
 */
function kernelOf(traits, states, { usesSeries, isScaled }) {
  const members = [
    ...traits.map((name, i) => `${name}: traits[${i + 1}][y]`),
    ...states.map((name, i) => `${name}: state${i}[y][x]`),
    ...(usesSeries === undefined ? [] : [`usesSeries: ${usesSeries}`]),
  ];
  const source = `function (${['input', 'traits', ...states.map((_, i) => `state${i}`)]}) {
    const { x, y } = this.thread;
    const neuron = { ${members} };
    const output = stepNeuron(input[y][x], neuron, this.constants.dt);
    ${states.map((name, i) => `keep${i}(neuron.${name});`).join(' ')}
    return ${isScaled ? 'traits[0][y] * output' : 'output'};
  }`;
  const keepers = states.map((_, i) => [`keep${i}`, `function keep${i}(value) { return value; }`]);
  return { source, map: Object.fromEntries(keepers) };
}

/**
 * A population's parameters. The built-in types also get some that save each neuron a division.
 * @param {Population} population
 * @param {number} dt
 * @returns {Map<string, number>}
 */
function traitsOf({ type, parameters, amplitude }, dt) {
  if (!NEURON_TYPES.has(type)) return parameters;
  const derived = { amplitude, spike: amplitude / dt, leak: 1 / (parameters.get('tau_rc') ?? 1) };
  return new Map([...parameters, ...Object.entries(derived)]);
}

/**
 * @param {Population} population
 * @param {number} dt
 */
function suitsSeries({ parameters, state }, dt) {
  const isSlow = dt / Number(parameters.get('tau_rc')) <= SERIES_LIMIT;
  return isSlow && Boolean(state.get('voltage')?.every((v) => v <= 1));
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
 * @returns {{ states: Map<string, Handle>, counts?: Handle }} with the current among the states
 */
export function recordNeurons({ plan, dt, weights, state, ownTypes }, stage, { earlier, own }) {
  const blocks = blocksOf(stage);
  const output = [BLOCK, blocks.length];
  /** @param {(population: Population) => Float32Array | undefined} of */
  const perNeuron = (of) => {
    const values = new Float32Array(stage.length);
    for (const { population, at } of stage.populations) values.set(of(population) ?? [], at);
    return values;
  };
  const { table, wiring, constants } = layOutEncoders(blocks);
  const input = plan.launch(
    currents,
    { output, constants, name: 'neurons' },
    earlier,
    plan.constant(
      perNeuron(({ bias }) => bias),
      output,
    ),
    weights(table).reshape([BLOCK, table.length / BLOCK]),
    plan.constant(wiring, [blocks.length, 3]),
  );

  const populations = stage.populations.map(({ population }) => population);
  const [first] = populations;
  const builtIn = NEURON_TYPES.get(first.type);
  const traits = new Map(populations.map((each) => [each, traitsOf(each, dt)]));
  const traitNames = [...traitsOf(first, dt).keys()];
  const columns = [
    Float32Array.from(blocks, ({ population }) => population.amplitude),
    ...traitNames.map((name) =>
      Float32Array.from(blocks, ({ population }) => Number(traits.get(population)?.get(name))),
    ),
  ];
  const stateNames = [...first.state.keys(), ...(builtIn?.spikes ? ['spikes'] : [])];
  const states = stateNames.map((name) =>
    state(perNeuron((population) => population.state.get(name))).reshape(output),
  );

  const { source, map } = kernelOf(traitNames, stateNames, {
    usesSeries: builtIn && populations.every((population) => suitsSeries(population, dt)),
    isScaled: !builtIn,
  });
  const step = { name: 'stepNeuron', source: builtIn?.step ?? ownTypes.get(first.type) };
  const kept = Object.fromEntries(Object.keys(map).map((key, i) => [key, states[i]]));
  const settings = {
    into: { result: own.reshape(output), ...kept },
    functions: [step, ...(builtIn?.calls ?? [])],
    constants: { dt },
    name: 'neurons',
  };
  plan.launchMap(map, source, settings, input, plan.constant(columns), ...states);
  return {
    states: new Map(stateNames.map((name, i) => [name, states[i]])).set('current', input),
    counts: builtIn?.spikes ? states.at(-1) : undefined,
  };
}
