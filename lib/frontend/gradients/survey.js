// A launch's graph, with its sizes filled in, and what differentiating needs to know of it.

import { retrace } from '../compile.js';
import { analyse, isCounter } from '../graph/analyse.js';
import { Access, Carried, LocalAccess, Loop, Parameter, Phi, Result } from '../graph/node.js';
import { loopAround, sumFrom } from '../graph/sums.js';
import { findUsers, nodesOf, reachedFrom, valuesOf } from '../graph/uses.js';
import { isCounted, isWithin } from '../loops/schedule/surgery.js';
import { RULES } from './rules.js';

/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('../graph/node.js').Pool} Pool */

/**
 * One launch, to be differentiated.
 * @typedef {object} Subject
 * @property {import('../types.js').CompiledKernel} compiled
 * @property {import('../types.js').Sizes} sizes
 * @property {Map<number, number>} lengths of the arguments whose adjoints are wanted, by position
 * @property {('each' | 'alike' | 'none')[]} seeds what each output's elements have for adjoints
 * @property {(position: number) => number | undefined} valueOf a whole argument, if that is known
 */

const FLOWS = new Set(['phi', 'carried']);

/** The arrays that say whether an element is there, is null and is a boolean. */
export const FLAGS = ['mp', 'mn', 'mb'];

/**
 * The names of the arrays that hold a pool.
 * @param {{ id: number, flags: Set<number> }} pool
 */
export const arraysOf = ({ id, flags }) => [
  `m${id}`,
  ...[...flags].map((flag) => FLAGS[flag] + id),
];

/** @param {Node} node */
export const isStore = ({ op }) => op === 'store' || op === 'atomic_add';

/**
 * @param {Node} node
 * @returns {Loop[]} the outermost first
 */
export function loopsAround(node) {
  const loop = /** @type {Loop | undefined} */ (loopAround(node));
  return loop ? [...loopsAround(loop), loop] : [];
}

/**
 * @template Key, Item
 * @param {Iterable<Item>} items
 * @param {(item: Item) => Key} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export class Survey {
  /** @type {Map<Pool, { id: number, length: number, flags: Set<number>, nodes: LocalAccess[] }>} */
  pools = new Map();
  /** @type {Map<Node, number>} where each allocation begins in its pool */
  bases = new Map();
  /** @type {Map<string, import('../types.js').BufferSource>} by their names in the source */
  arrays = new Map();

  /**
   * @param {Subject} subject
   * @param {ReturnType<typeof retrace>} [traced]
   */
  constructor(subject, traced = retrace(subject.compiled, subject.sizes)) {
    const { sizes } = subject;
    const { graph, signature, parsed } = traced;
    this.subject = subject;
    this.graph = graph;
    this.signature = signature;
    this.parsed = parsed;
    this.threads = [0, 1, 2].map((axis) => sizes.exactly({ from: 'threads', axis }));
    this.#fillInSizes();

    const all = nodesOf(graph.root);
    this.users = findUsers(graph.root);
    this.nodes = all.filter((node) => this.users.has(node));
    /** The results of loops, as `Signature.kept` numbers them. */
    this.results = all.filter((node) => node instanceof Result);
    /** The phis of each `if`, and the results of each carried value. */
    this.yields = groupBy(this.nodes, (node) =>
      node instanceof Phi ? node.owner : node instanceof Result ? node.carried : undefined,
    );
    for (const node of all) if (node instanceof LocalAccess) this.#noteLocal(node);
    this.stores = this.nodes.filter((node) => isStore(node) && subject.seeds[node.imm] !== 'none');
    /** The nodes on a path from a wanted argument to an output that has an adjoint. */
    this.active = this.#findActive();
    this.sites = this.nodes
      .filter((node) => node instanceof Access)
      .filter((node) => this.active.has(node));
    /** @type {Set<Node>} the carried values that their loops only add to */
    this.sums = new Set(
      this.nodes.filter(
        (node) => node instanceof Carried && !this.counts(node) && sumFrom(node, this.users),
      ),
    );
  }

  #fillInSizes() {
    const { graph, subject } = this;
    /** @type {Map<Node, number>} */
    const bounds = new Map();
    for (const leaf of [...graph.leaves.values()]) {
      const source = leaf instanceof Parameter ? leaf.source : undefined;
      if (leaf.op === 'thread') bounds.set(leaf, this.threads[leaf.imm]);
      else if (leaf.op === 'size') leaf.replacement = graph.constant(this.threads[leaf.imm]);
      else if (source?.from === 'argument') bounds.set(leaf, subject.sizes.bound(source));
      else if (source && source.from !== 'seed') {
        leaf.replacement = graph.constant(subject.sizes.exactly(source));
      }
    }
    analyse(graph, this.signature, bounds);
  }

  /** @param {LocalAccess} node */
  #noteLocal(node) {
    const { root } = node.pool;
    if (!this.pools.has(root)) {
      this.pools.set(root, { id: this.pools.size, length: 0, flags: new Set(), nodes: [] });
    }
    const pool = this.poolOf(node);
    if (!this.users.has(node)) return;
    pool.nodes.push(node);
    if (node.op === 'local_has') pool.flags.add(node.flag);
    if (node.op !== 'allocate') return;
    this.bases.set(node, pool.length);
    pool.length += node.imm * (node.args.length + 1);
  }

  /** @param {LocalAccess} node */
  poolOf({ pool }) {
    return /** @type {NonNullable<ReturnType<Survey['pools']['get']>>} */ (
      this.pools.get(pool.root)
    );
  }

  #findActive() {
    /** @type {(node: Node) => Node[]} the nodes whose small changes change it */
    const sourcesOf = (node) => {
      if (node.bool) return [];
      if (node instanceof LocalAccess && node.op === 'local_load') {
        return this.poolOf(node).nodes.filter(({ op }) => op === 'local_store');
      }
      if (node instanceof Result) return [node.carried];
      if (node.op === 'local_store') return [node.args[2]];
      if (isStore(node)) return [node.args[1]];
      return RULES[node.op] || FLOWS.has(node.op) ? valuesOf(node) : [];
    };
    const useful = reachedFrom(this.stores, sourcesOf);
    const edges = [...useful].flatMap((to) => sourcesOf(to).map((from) => ({ from, to })));
    const onward = groupBy(edges, ({ from }) => from);
    const wanted = [...useful].filter((node) => {
      const source = node instanceof Access && node.array.source;
      return source && source.from === 'argument' && this.subject.lengths.has(source.index);
    });
    return reachedFrom(wanted, (node) => onward.get(node)?.map(({ to }) => to) ?? []);
  }

  /**
   * Whether a carried value follows from its iteration's number.
   * @param {Carried} carried
   */
  counts(carried) {
    return isCounter(carried) && !this.active.has(carried);
  }

  /** @param {Loop} loop */
  carriedOf(loop) {
    return loop.carried.filter((carried) => this.users.has(carried));
  }

  /**
   * What an iteration needs of those before it.
   * @param {Loop} loop
   */
  stateOf(loop) {
    const variables = this.carriedOf(loop).filter(
      (one) => !this.counts(one) && !this.sums.has(one),
    );
    const end = this.nodes.findLastIndex((node) => isWithin(node, loop));
    const read = [...this.pools.values()].filter(({ nodes }) => {
      /** @param {LocalAccess} node */
      const isOlder = (node) =>
        node.op === 'allocate' && (node.args.length > 0 || !isWithin(node, loop));
      /** @param {LocalAccess} node */
      const reads = (node) => /load|has/.test(node.op) && isWithin(node, loop);
      return nodes.some(isOlder) && nodes.some(reads);
    });
    /** @param {(store: Node) => boolean} test */
    const written = (test) =>
      read.filter(({ nodes }) => nodes.some((node) => node.op === 'local_store' && test(node)));
    const pools = written((store) => isWithin(store, loop));
    /** Those that it only reads, and that have changed by the time it is undone. */
    const overwritten = written((store) => this.nodes.indexOf(store) > end).filter(
      (pool) => !pools.includes(pool),
    );
    return { variables, pools, overwritten };
  }

  /**
   * Whether any of its iterations can be differentiated by itself, given the adjoints of its sums.
   * @param {Loop} loop
   */
  isParallel(loop) {
    /** @param {Node} node */
    const storesLocally = (node) => node.op === 'local_store' && isWithin(node, loop);
    return (
      isCounted(loop) &&
      this.carriedOf(loop).every((carried) => this.counts(carried) || this.sums.has(carried)) &&
      !this.nodes.some(storesLocally)
    );
  }

  /** @param {Node} owner an `if` or a loop */
  usesLocalsIn(owner) {
    return [...this.pools.values()].some(({ nodes }) =>
      nodes.some((node) => isWithin(node, owner)),
    );
  }

  /**
   * Whether the launch can store this value as it runs, which spares the reverse sweep a loop.
   * @param {Node} node
   */
  canKeep(node) {
    const { scatter, kept } = this.signature;
    return node instanceof Result && !scatter && !kept && !loopAround(node) && !node.facts.whole;
  }

  /**
   * The name of the array that a load reads.
   * @param {Access} load
   */
  arrayOf({ array: { source, id } }) {
    const name = source.from === 'argument' ? `a${source.index}` : `k${id}`;
    this.arrays.set(name, source);
    return name;
  }

  get loops() {
    return this.nodes.filter((node) => node instanceof Loop);
  }
}
