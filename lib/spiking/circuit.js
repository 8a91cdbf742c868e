// Turns a model into stages over one vector of signals. All that happens between populations is
// linear, so it comes to a few matrix-vector products, however many objects there are.

import { refuse } from './fields.js';
import { FEWEST_DENSE_COLUMNS, MOST_INLINE_TERMS, checkSize } from './size.js';

/** @typedef {import('./model.js').Connection} Connection */
/** @typedef {import('./model.js').Population} Population */
/** @typedef {import('./model.js').Unit} Unit */

/**
 * Signals that one launch writes. It reads those of lower rank.
 * @typedef {object} Stage
 * @property {(typeof KINDS)[number]} kind
 * @property {number} rank
 * @property {number} length
 * @property {number} start among all signals, once they have been laid out
 * @property {Sum[]} rows of a stage of sums, or of filters
 * @property {{ connection: Connection, input: Signal }[]} products
 * @property {{ population: Population, input: Signal, at: number }[]} populations
 */

/** @typedef {{ stage: Stage, index: number }} Signal */
/** @typedef {(Signal & { weight: number })[]} Sum */

/** The first four hold their values when a step starts. The others take turns, in this order. */
const KINDS = /** @type {const} */ ([
  'filters',
  'constants',
  'fed',
  'noise',
  'sums',
  'dense',
  'convolution',
  'lif',
  'lif-rate',
  'rectified-linear',
]);

/** Populations are padded to blocks of this many neurons. */
export const BLOCK = 32;

/** @type {(sum: Sum, factor: number) => Sum} */
const scaled = (sum, factor) =>
  factor === 0 ? [] : sum.map((term) => ({ ...term, weight: term.weight * factor }));

/** @type {(first: Signal, length: number) => Sum[]} */
const signalsFrom = ({ stage, index }, length) =>
  Array.from({ length }, (_, i) => [{ stage, index: index + i, weight: 1 }]);

/** @param {Signal} signal */
export const positionOf = ({ stage, index }) => stage.start + index;

export class Circuit {
  /** @type {Map<number, Stage>} by rank */
  #stages = new Map();
  /** @type {Map<Unit, Sum[]>} */
  #outputs = new Map();

  /** @type {{ node: import('./model.js').Node, first: Signal }[]} the nodes that are inputs */
  sources = [];

  /**
   * @param {import('./model.js').Model} model
   * @param {Set<string>} fedIds of nodes whose output the caller gives
   */
  constructor(model, fedIds) {
    const { populations, nodes, connections, probes } = model;
    /** @type {Map<Unit, Connection[]>} */
    const incoming = new Map([...populations, ...nodes].map((unit) => [unit, []]));
    for (const connection of connections) {
      if (!fedIds.has(connection.to.id)) incoming.get(connection.to)?.push(connection);
    }
    const waves = wavesOf(incoming);
    const inOrder = waves.flatMap((wave) => [...wave.nodes, ...wave.populations]);
    checkSize(model, inOrder, incoming);

    /** @type {Map<Connection, { output: Sum[], feed: (input: Sum[]) => void }>} */
    const filters = new Map();
    for (const connection of connections) {
      if (connection.filter)
        filters.set(connection, this.#addFilter(connection.filter, connection.rows));
    }

    for (const wave of waves) {
      /** @param {Unit} unit */
      const inputOf = (unit) => {
        /** @type {Sum[]} */
        const sums = Array.from({ length: unit.inputs }, () => []);
        for (const connection of incoming.get(unit) ?? []) {
          const values = filters.get(connection)?.output ?? this.#transform(connection);
          values.forEach((sum, row) => sums[connection.toStart + row].push(...sum));
        }
        return sums;
      };
      for (const node of wave.nodes) this.#addNode(node, inputOf(node), fedIds.has(node.id));
      this.#addPopulations(wave.populations, wave.populations.map(inputOf));
    }
    for (const [connection, { feed }] of filters) feed(this.#transform(connection));

    this.probes = probes.map(({ label, from, filter }) => {
      const values = this.#outputOf(from);
      const filtered = filter && this.#addFilter(filter, values.length);
      filtered?.feed(values);
      return { label, length: values.length, first: this.#compute(filtered?.output ?? values) };
    });

    this.stages = [...this.#stages.values()].sort((a, b) => a.rank - b.rank);
    this.length = 0;
    for (const stage of this.stages) {
      stage.start = Math.ceil(this.length / BLOCK) * BLOCK;
      this.length = stage.start + stage.length;
    }
  }

  /**
   * The first stage of a kind that can read all signals up to a rank.
   * @param {Stage['kind']} kind
   */
  #stage(kind, after = -1) {
    const turn = KINDS.indexOf(kind);
    const rank = turn + KINDS.length * Math.ceil((after + 1 - turn) / KINDS.length);
    const empty = { kind, rank, length: 0, start: 0, rows: [], products: [], populations: [] };
    const stage = this.#stages.get(rank) ?? empty;
    this.#stages.set(rank, stage);
    return stage;
  }

  /**
   * @param {Stage} stage
   * @param {number} length
   * @returns {Signal}
   */
  #extend(stage, length) {
    stage.length += length;
    return { stage, index: stage.length - length };
  }

  /**
   * Makes consecutive signals of some sums, unless they are that already.
   * @param {Sum[]} sums
   * @param {number} [after] a rank that they have to come after in any case
   * @returns {Signal}
   */
  #compute(sums, after) {
    const [[first]] = sums;
    /** @type {(sum: Sum, i: number) => boolean} */
    const isInPlace = ([term, more], i) =>
      term?.weight === 1 && !more && term.stage === first.stage && term.index === first.index + i;
    if (sums.every(isInPlace)) return first;
    const stage = this.#stage('sums', after ?? latestOf(sums));
    for (const sum of sums) stage.rows.push(sum);
    return this.#extend(stage, sums.length);
  }

  /** @param {Unit} unit */
  #outputOf(unit) {
    return /** @type {Sum[]} */ (this.#outputs.get(unit));
  }

  /**
   * @param {Connection} connection
   * @returns {Sum[]} before its filter
   */
  #transform(connection) {
    const { from, fromStart, rows, cols, gain, weights, convolution } = connection;
    const values = this.#outputOf(from).slice(fromStart, fromStart + cols);
    if (!weights && !convolution) return values.map((sum) => scaled(sum, gain));
    if (weights && cols < FEWEST_DENSE_COLUMNS) {
      return Array.from({ length: rows }, (_, row) =>
        values.flatMap((sum, col) => scaled(sum, weights[row * cols + col])),
      );
    }
    const input = this.#compute(values);
    const stage = this.#stage(weights ? 'dense' : 'convolution', input.stage.rank);
    stage.products.push({ connection, input });
    return signalsFrom(this.#extend(stage, rows), rows);
  }

  /**
   * @param {import('./filters.js').Filter} filter
   * @param {number} length
   */
  #addFilter({ a, b, output }, length) {
    const stage = this.#stage('filters');
    const firsts = b.map(() => this.#extend(stage, length).index);
    /** @type {(weights: number[], i: number) => Sum} */
    const combine = (weights, i) =>
      weights.flatMap((weight, k) => scaled([{ stage, index: firsts[k] + i, weight: 1 }], weight));
    return {
      output: Array.from({ length }, (_, i) => combine(output, i)),
      /** @param {Sum[]} input */
      feed(input) {
        firsts.forEach((first, k) =>
          input.forEach(
            (sum, i) => (stage.rows[first + i] = [...combine(a[k], i), ...scaled(sum, b[k])]),
          ),
        );
      },
    };
  }

  /**
   * @param {import('./model.js').Node} node
   * @param {Sum[]} input
   * @param {boolean} isFed
   */
  #addNode(node, input, isFed) {
    if (node.inputs > 0 && !isFed) {
      const isShort = input.every((sum) => sum.length <= MOST_INLINE_TERMS);
      this.#outputs.set(node, isShort ? input : signalsFrom(this.#compute(input), node.outputs));
      return;
    }
    const kind = isFed || node.series ? 'fed' : node.noise ? 'noise' : 'constants';
    const first = this.#extend(this.#stage(kind), node.outputs);
    this.sources.push({ node, first });
    this.#outputs.set(node, signalsFrom(first, node.outputs));
  }

  /**
   * Those of one wave wait for each other, and so share their launches.
   * @param {Population[]} populations
   * @param {Sum[][]} inputs
   */
  #addPopulations(populations, inputs) {
    const latest = latestOf(inputs.flat());
    const firsts = inputs.map((sums) => this.#compute(sums, latest));
    const ready = firsts.reduce((rank, { stage }) => Math.max(rank, stage.rank), latest);
    populations.forEach((population, i) => {
      const stage = this.#stage(population.type, ready);
      const first = this.#extend(stage, Math.ceil(population.outputs / BLOCK) * BLOCK);
      stage.populations.push({ population, input: firsts[i], at: first.index });
      this.#outputs.set(population, signalsFrom(first, population.outputs));
    });
  }
}

/** @param {Sum[]} sums */
function latestOf(sums) {
  let rank = -1;
  for (const sum of sums) for (const { stage } of sum) rank = Math.max(rank, stage.rank);
  return rank;
}

/**
 * Puts units in order: each wave has the nodes that can be computed, then the populations.
 * @param {Map<Unit, Connection[]>} incoming
 */
function wavesOf(incoming) {
  /** @type {Map<Unit, Unit[]>} */
  const followers = new Map([...incoming.keys()].map((unit) => [unit, []]));
  /** @type {Map<Unit, number>} */
  const waiting = new Map();
  for (const [unit, connections] of incoming) {
    const unfiltered = connections.filter(({ filter }) => !filter);
    for (const { from } of unfiltered) followers.get(from)?.push(unit);
    waiting.set(unit, unfiltered.length);
  }
  /** @param {Unit} unit */
  const freedBy = (unit) => {
    waiting.delete(unit);
    return (followers.get(unit) ?? []).filter((follower) => {
      waiting.set(follower, Number(waiting.get(follower)) - 1);
      return waiting.get(follower) === 0;
    });
  };

  const waves = [];
  let ready = [...waiting.keys()].filter((unit) => waiting.get(unit) === 0);
  while (ready.length > 0) {
    for (const unit of ready)
      if (unit.kind === 'node') for (const next of freedBy(unit)) ready.push(next);
    const populations = ready.filter((unit) => unit.kind === 'population');
    waves.push({ nodes: ready.filter((unit) => unit.kind === 'node'), populations });
    ready = populations.flatMap(freedBy);
  }
  if (waiting.size > 0) {
    const { path } = connectionInLoop(incoming, waiting);
    refuse(`${path}.tau`, 'is null in a loop of connections, of which one must have a filter');
  }
  return waves;
}

/**
 * @param {Map<Unit, Connection[]>} incoming
 * @param {Map<Unit, number>} stuck
 */
function connectionInLoop(incoming, stuck) {
  const seen = new Set();
  for (let [unit] = stuck.keys(); ;) {
    const back = incoming.get(unit)?.find(({ filter, from }) => !filter && stuck.has(from));
    const connection = /** @type {Connection} */ (back);
    if (seen.has(connection)) return connection;
    seen.add(connection);
    unit = connection.from;
  }
}
