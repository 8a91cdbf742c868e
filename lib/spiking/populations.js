// Reads a model's populations.

import { refuse } from './fields.js';
import { NEURON_TYPES } from './neuron-types.js';

/** @typedef {import('./fields.js').Fields} Fields */
/** @typedef {ReturnType<typeof readPopulation>} Population */

const FIRST_TYPES = ['lif', 'lif-rate', 'rectified-linear'];
const FIELDS = ['id', 'type', 'size', 'dimensions', 'encoders', 'bias', 'amplitude'];
const FIRST_TRAITS = ['tau_rc', 'tau_ref', 'min_voltage', 'voltage'];
const OWN_TRAITS = ['parameters', 'state'];
const LATER_TRAITS = [
  ...new Set(
    [...NEURON_TYPES.values()].flatMap(({ parameters, state }) => [
      ...Object.keys(parameters),
      ...state,
    ]),
  ),
  ...OWN_TRAITS,
].filter((key) => !FIRST_TRAITS.includes(key));

const LOWEST_FLOAT = -3.4028234663852886e38;
const MOST_MEMBERS = 64;

/** What a connection or a probe can take of any population, besides its state. */
export const SIGNALS = ['output', 'current'];

/** @param {Fields} fields */
export function readPopulation(fields) {
  fields.allow([...FIELDS, ...FIRST_TRAITS], LATER_TRAITS);
  // A type with parameters or a state of its own is the caller's to define.
  const isOwn = OWN_TRAITS.some((key) => fields.has(key));
  const types = fields.version === 1 ? FIRST_TYPES : [...NEURON_TYPES.keys()];
  const type = isOwn ? fields.text('type') : fields.choice('type', types);
  if (isOwn && NEURON_TYPES.has(type))
    fields.expected('type', 'a name of your own, beside parameters or state');
  const size = fields.whole('size');
  // Without encoders, each neuron has an input of its own.
  const isDirect = fields.object.encoders === null;
  const dimensions = fields.whole('dimensions', isDirect ? { least: size, most: size } : {});
  const encoders = isDirect ? null : fields.floats('encoders', size * dimensions);
  const bias = fields.floats('bias', size);
  const { parameters, state } = isOwn ? ownTraits(fields, size) : traitsOf(fields, type, size);
  const used = isOwn ? OWN_TRAITS : [...parameters.keys(), ...state.keys()];
  const idle = LATER_TRAITS.find((key) => fields.has(key) && !used.includes(key));
  if (idle) refuse(fields.pathOf(idle), `means nothing to the type ${JSON.stringify(type)}`);
  return {
    kind: /** @type {const} */ ('population'),
    path: fields.path,
    id: fields.text('id'),
    inputs: dimensions,
    outputs: size,
    amplitude: fields.number('amplitude', { otherwise: 1 }),
    ...{ type, encoders, bias, parameters, state },
  };
}

/**
 * @param {Fields} fields
 * @param {string} type
 * @param {number} size
 */
function traitsOf(fields, type, size) {
  const { parameters, state } = /** @type {import('./neuron-types.js').NeuronType} */ (
    NEURON_TYPES.get(type)
  );
  const hasNoFloor = fields.version > 1 && fields.object.min_voltage === null;
  /** @type {(key: string) => number} */
  const parameter = (key) =>
    key === 'min_voltage' && hasNoFloor ? LOWEST_FLOAT : fields.number(key, parameters[key]);
  /** @type {(key: string) => Float32Array} */
  const first = (key) =>
    key === 'voltage' || fields.has(key) ? fields.floats(key, size) : new Float32Array(size);
  return {
    parameters: new Map(Object.keys(parameters).map((key) => [key, parameter(key)])),
    state: new Map(state.map((key) => [key, first(key)])),
  };
}

/**
 * @param {Fields} fields
 * @param {number} size
 */
function ownTraits(fields, size) {
  const taken = new Set([...SIGNALS, '__proto__']);
  /**
   * @template Value
   * @param {string} key
   * @param {(members: Fields, name: string) => Value} read
   */
  const membersOf = (key, read) => {
    const names = fields.has(key) ? Object.keys(fields.child(key).object).sort() : [];
    if (names.length > MOST_MEMBERS) refuse(fields.pathOf(key), `has over ${MOST_MEMBERS} members`);
    for (const name of names) {
      // These names become part of a kernel's source.
      if (!/^[a-z_]\w*$/i.test(name) || taken.has(name))
        refuse(fields.pathOf(key), `cannot have a member named ${JSON.stringify(name)}`);
      taken.add(name);
    }
    return new Map(names.map((name) => [name, read(fields.child(key), name)]));
  };
  return {
    parameters: membersOf('parameters', (members, name) => members.number(name)),
    state: membersOf('state', (members, name) => members.floats(name, size)),
  };
}

/**
 * Populations of one type share a kernel.
 * @param {Population[]} populations
 */
export function checkTypesAgree(populations) {
  /** @type {Map<string, Population>} */
  const firsts = new Map();
  /** @param {Population} population */
  const membersOf = ({ parameters, state }) => `${[...parameters.keys()]} ${[...state.keys()]}`;
  for (const population of populations) {
    const first = firsts.get(population.type) ?? population;
    firsts.set(population.type, first);
    if (membersOf(first) !== membersOf(population))
      refuse(population.path, `must name the parameters and state of ${first.path}, of its type`);
  }
}
