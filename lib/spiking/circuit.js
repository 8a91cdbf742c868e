// Turns a model into stages over one vector of signals. All that happens between populations is
// linear, so it comes to a few matrix-vector products, however many objects there are.

import { NEURON_TYPES } from './neuron-types.js';
import { MOST_INLINE_TERMS, checkSize, productOf } from './size.js';
import { wavesOf } from './waves.js';

/** @typedef {import('./model.js').Connection} Connection */
/** @typedef {import('./model.js').Node} Node */
/** @typedef {import('./model.js').Population} Population */
/** @typedef {import('./model.js').Unit} Unit */

/**
 * Signals that are written together, most often by one launch. It reads those of lower rank.
 * @typedef {object} Stage
 * @property {(typeof KINDS)[number] | `${string} neurons` | 'states'} kind
 * @property {number} rank
 * @property {number} length
 * @property {number} start among all signals, once they have been laid out
 * @property {Sum[]} rows of a stage of sums, or of filters
 * @property {{ connection: Connection, input: Signal }[]} products
 * @property {{ population: Population, input: Signal, at: number }[]} populations
 * @property {{ node: Node, input: Signal, at: number }[]} nodes that filter, or run a function
 * @property {{ source: Signal, name: string, length: number, at: number }[]} states copies of what
 *   the neurons from `source` on keep to themselves
 */

/** @typedef {{ stage: Stage, index: number }} Signal */
/** @typedef {(Signal & { weight: number })[]} Sum */

/**
 * The first five hold their values when a step starts. The others take turns, in this order, and
 * then come each type of neuron and 'states'.
 */
const KINDS = /** @type {const} */ ([
  'filters',
  'weights',
  'constants',
  'fed',
  'noise',
  'sums',
  'dense',
  'learned',
  'convolution',
  'traces',
  'compiled',
  'hosted',
]);

/** Populations and traces are padded to blocks of this many signals. */
export const BLOCK = 32;

/** @param {number} length */
const padded = (length) => Math.ceil(length / BLOCK) * BLOCK;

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
  /** @type {Map<string, Sum[]>} by the population's path and the signal's name */
  #states = new Map();
  /** @type {Map<Stage['kind'], number>} */
  #turns;

  /** @type {{ node: Node, first: Signal }[]} the nodes that are inputs */
  sources = [];
  /** @type {Map<Connection, Signal>} copies of the weights that learn and are probed */
  probedWeights = new Map();

  /**
   * @param {import('./model.js').Model} model
   * @param {Set<string>} fedIds of nodes whose output the caller gives
   * @param {Set<string>} [hostedIds] of nodes whose function cannot be compiled
   */
  constructor(model, fedIds, hostedIds = new Set()) {
    const { populations, nodes, connections, probes } = model;
    const types = new Set([...NEURON_TYPES.keys(), ...populations.map(({ type }) => type)]);
    const kinds = [...KINDS, ...[...types].map((type) => `${type} neurons`), 'states'];
    this.#turns = new Map(kinds.map((kind, turn) => [/** @type {Stage['kind']} */ (kind), turn]));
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
          values.forEach((sum, row) => {
            for (const term of sum) sums[connection.toStart + row].push(term);
          });
        }
        return sums;
      };
      for (const node of wave.nodes) {
        if (fedIds.has(node.id)) this.#addSource(node, 'fed');
        else this.#addNode(node, inputOf(node), hostedIds.has(node.id));
      }
      this.#addPopulations(wave.populations, wave.populations.map(inputOf));
    }
    for (const [connection, { feed }] of filters) feed(this.#transform(connection));

    this.rules = connections.flatMap((connection) =>
      connection.learning.map((rule) => {
        const named = Object.entries(rule.signals).map(([key, unit]) => [
          key,
          this.#outputOf(unit),
        ]);
        /** @type {Record<string, Sum[]>} */
        const sums = { pre: this.#inputOf(connection), ...Object.fromEntries(named) };
        const signals = new Map(Object.keys(sums).map((key) => [key, this.#compute(sums[key])]));
        return { connection, rule, signals };
      }),
    );

    this.probes = probes.map(({ from, signal, filter, label, length, shape, period }) => {
      const values =
        from.kind === 'connection' ? this.#weightsOf(from) : this.#outputOf(from, signal);
      const filtered = filter && this.#addFilter(filter, length);
      filtered?.feed(values);
      return { label, length, shape, period, first: this.#compute(filtered?.output ?? values) };
    });

    this.stages = [...this.#stages.values()].sort((a, b) => a.rank - b.rank);
    this.length = 0;
    for (const stage of this.stages) {
      stage.start = padded(this.length);
      this.length = stage.start + stage.length;
    }
  }

  /**
   * The first stage of a kind that can read all signals up to a rank.
   * @param {Stage['kind']} kind
   */
  #stage(kind, after = -1) {
    const [turn, cycle] = [Number(this.#turns.get(kind)), this.#turns.size];
    const rank = turn + cycle * Math.ceil((after + 1 - turn) / cycle);
    const members = { rows: [], products: [], populations: [], nodes: [], states: [] };
    const stage = this.#stages.get(rank) ?? { kind, rank, length: 0, start: 0, ...members };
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

  /**
   * @param {Unit} unit
   * @param {string} [name] of a population's signal
   */
  #outputOf(unit, name = 'output') {
    const output = /** @type {Sum[]} */ (this.#outputs.get(unit));
    if (name === 'output') return output;
    const key = `${unit.path}.${name}`;
    if (!this.#states.has(key)) {
      const [[source]] = output;
      const stage = this.#stage('states', source.stage.rank);
      const first = this.#extend(stage, unit.outputs);
      stage.states.push({ source, name, length: unit.outputs, at: first.index });
      this.#states.set(key, signalsFrom(first, unit.outputs));
    }
    return /** @type {Sum[]} */ (this.#states.get(key));
  }

  /** @param {Connection} connection */
  #weightsOf(connection) {
    const length = connection.rows * connection.cols;
    const first =
      this.probedWeights.get(connection) ?? this.#extend(this.#stage('weights'), length);
    this.probedWeights.set(connection, first);
    return signalsFrom(first, length);
  }

  /** @param {Connection} connection */
  #inputOf({ from, signal, fromStart, cols }) {
    return this.#outputOf(from, signal).slice(fromStart, fromStart + cols);
  }

  /**
   * @param {Connection} connection
   * @returns {Sum[]} before its filter
   */
  #transform(connection) {
    const { rows, cols, gain, weights, sparse } = connection;
    const values = this.#inputOf(connection);
    const kind = productOf(connection);
    if (kind) {
      const input = this.#compute(values);
      const stage = this.#stage(kind, input.stage.rank);
      stage.products.push({ connection, input });
      return signalsFrom(this.#extend(stage, rows), rows);
    }
    if (weights) {
      return Array.from({ length: rows }, (_, row) =>
        values.flatMap((sum, col) => scaled(sum, weights[row * cols + col])),
      );
    }
    if (!sparse) return values.map((sum) => scaled(sum, gain));
    /** @type {Sum[]} */
    const sums = Array.from({ length: rows }, () => []);
    sparse.values.forEach((weight, i) =>
      sums[sparse.rows[i]].push(...scaled(values[sparse.cols[i]], weight)),
    );
    return sums;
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
      /** Once it has been fed: the output that the next step will see. */
      next: () =>
        Array.from({ length }, (_, i) =>
          output.flatMap((weight, k) => scaled(stage.rows[firsts[k] + i], weight)),
        ),
    };
  }

  /**
   * @param {Node} node
   * @param {Sum[]} input
   * @param {boolean} isHosted
   */
  #addNode(node, input, isHosted) {
    const { filter, outputs } = node;
    /** @type {(sums: Sum[]) => Sum[]} */
    const computed = (sums) => signalsFrom(this.#compute(sums), sums.length);
    /** @type {(kind: Stage['kind'], length: number) => void} */
    const addTo = (kind, length) => {
      const from = input.length > 0 ? this.#compute(input) : this.#extend(this.#stage('sums'), 0);
      const stage = this.#stage(kind, from.stage.rank);
      const first = this.#extend(stage, length);
      stage.nodes.push({ node, input: from, at: first.index });
      this.#outputs.set(node, signalsFrom(first, outputs));
    };
    // After its output, a compiled function has a signal that tells of a wrong result.
    if (node.function !== null) addTo(isHosted ? 'hosted' : 'compiled', outputs + 1);
    else if (filter?.b.length === 1) addTo('traces', padded(outputs));
    else if (filter) {
      const { feed, next } = this.#addFilter(filter, outputs);
      feed(computed(input));
      this.#outputs.set(node, computed(next()));
    } else if (node.inputs > 0) {
      const isShort = input.every((sum) => sum.length <= MOST_INLINE_TERMS);
      this.#outputs.set(node, isShort ? input : computed(input));
    } else this.#addSource(node, node.series ? 'fed' : node.noise ? 'noise' : 'constants');
  }

  /**
   * @param {Node} node
   * @param {Stage['kind']} kind
   */
  #addSource(node, kind) {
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
      const stage = this.#stage(`${population.type} neurons`, ready);
      const first = this.#extend(stage, padded(population.outputs));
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
