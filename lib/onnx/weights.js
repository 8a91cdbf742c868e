// A session's constants: folded, laid out and uploaded once, however many plans use them.

import { Texture } from '../api/texture.js';
import { shapeOf } from '../core/shape.js';
import { resolve } from '../ops/strided/record.js';
import { checkNarrow } from './constants.js';
import { PIECE, fold } from './folder.js';

/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */
/** @typedef {import('../ops/strided/view.js').Data} Data */
/** @typedef {{ key: string, id: number, users: number, args: Entry[], texture?: Texture }} Entry */

/** Operators make short constants afresh for each plan, so those are told apart by their values. */
const SHORT = 8;

/**
 * @param {import('../engines/engine.js').Binding} to
 * @param {NumberArray} from
 */
export function* copyInPieces(to, from) {
  for (let at = 0; at < from.length; at += PIECE) {
    const piece = from.subarray(at, at + PIECE);
    if (ArrayBuffer.isView(to)) to.set(piece, at);
    else to.view(at * from.BYTES_PER_ELEMENT, piece.byteLength).write(piece);
    yield;
  }
}

/** @type {(entry: Entry, held: Entry[]) => Entry} */
function hold(entry, held) {
  entry.users++;
  held.push(entry);
  return entry;
}

export class Weights {
  /** @type {Map<string, Entry>} by how they are made */
  #entries = new Map();
  /** @type {WeakMap<Data, number>} */
  #givenIds = new WeakMap();
  /** @type {WeakMap<Data, Entry>} which saves printing the formulas of a constant again */
  #found = new WeakMap();
  #nextId = 0;

  /** @param {import('../api/gpu.js').BaseGPU} gpu */
  constructor(gpu) {
    this.gpu = gpu;
  }

  /**
   * @param {Data[]} roots constants
   * @param {Entry[]} held what one plan uses, to give to `release` when that is done
   * @param {import('./budget.js').FoldingBudget} budget
   */
  *textures(roots, held, budget) {
    const found = this.#found;
    const inUse = {
      has: (/** @type {Data} */ data) => Boolean(found.get(data)?.users),
      get: found.get.bind(found),
      set: found.set.bind(found),
    };
    /** @type {Parameters<typeof resolve<Entry>>[2]} */
    const visit = (data, launch, args) => hold(this.#entryFor(data, launch, args), held);
    const entries = roots.map((root) => hold(resolve(root, inUse, visit, inUse.has), held));
    const missing = new Map(
      entries.flatMap((entry, i) => (entry.texture ? [] : [[entry, roots[i]]])),
    );
    for (const root of missing.values()) budget.spend(root);
    for (const [entry, root] of missing) {
      const array = yield* fold(root, ({ given }) => /** @type {NumberArray} */ (given));
      const shape = shapeOf(root.type, [array.length]);
      const storage = this.gpu.session.shelf(shape).take();
      entry.texture = new Texture(storage, shape, null);
      yield* copyInPieces(storage.data, array);
    }
    return new Map(roots.map((root, i) => [root, entries[i].texture]));
  }

  /**
   * @param {Data} data
   * @param {import('../ops/strided/record.js').Launch | null} launch
   * @param {Entry[]} args
   */
  #entryFor(data, launch, args) {
    checkNarrow(data);
    const recipe = launch ? [launch.source, launch.settings, args.map(({ id }) => id)] : [];
    const key = JSON.stringify([data.type, this.#identify(data), ...recipe]);
    let entry = this.#entries.get(key);
    if (entry) return entry;
    this.#entries.set(key, (entry = { key, id: this.#nextId++, users: 0, args: [] }));
    for (const arg of args) hold(arg, entry.args);
    return entry;
  }

  /** @param {Data} data */
  #identify(data) {
    const array = /** @type {NumberArray | undefined} */ (data.given);
    if (!array) return null;
    if (array.length <= SHORT) return new Uint8Array(array.slice().buffer).join();
    if (!this.#givenIds.has(data)) this.#givenIds.set(data, this.#nextId++);
    return this.#givenIds.get(data);
  }

  /** @param {Entry[]} held is emptied */
  release(held) {
    for (let entry = held.pop(); entry; entry = held.pop()) {
      if (--entry.users > 0) continue;
      entry.texture?.delete();
      this.#entries.delete(entry.key);
      held.push(...entry.args);
    }
  }
}
