// Which facts a kernel's code is compiled for. The rule is that of src/runtime/cache/specialise.c,
// with less patience, since compiling takes several times as long here.

import { BoundedCache } from '../../core/cache.js';
import { compile, findShapes } from './compiler.js';

/** @typedef {import('./compiler.js').Code} Code */

/** How many changes a fact is allowed, if it shapes an index or a loop and if it does not. */
const [SHAPE_PATIENCE, VALUE_PATIENCE] = [3, 1];
const VARIANTS_KEPT = 16;

/** @type {WeakMap<Uint32Array, { shapes: Uint8Array, codes: BoundedCache<Code> }>} by program */
const programs = new WeakMap();

export class Variants {
  /** @type {Code | null} */
  #code = null;
  /** @type {Uint8Array | null} null until the first launch */
  #changes = null;
  #words;
  #isWhole;
  #latest;

  /**
   * @param {Uint32Array} words
   * @param {boolean[]} isWhole for each fact
   */
  constructor(words, isWhole) {
    this.#words = words;
    this.#isWhole = isWhole;
    this.#latest = new Float64Array(isWhole.length);
  }

  /**
   * @param {number[]} facts three sizes, each buffer's length and each parameter
   * @param {(compiling: () => Code) => Code} measure
   */
  codeFor(facts, measure) {
    const [words, latest] = [this.#words, this.#latest];
    let program = programs.get(words);
    if (!program) {
      program = { shapes: findShapes(words), codes: new BoundedCache(VARIANTS_KEPT) };
      programs.set(words, program);
    }
    const { shapes, codes } = program;
    if (!this.#changes) latest.set(facts);
    const changes = (this.#changes ??= new Uint8Array(facts.length));
    /** @param {number} i */
    const isKnown = (i) =>
      this.#isWhole[i] && changes[i] < (shapes[i] ? SHAPE_PATIENCE : VALUE_PATIENCE);
    for (let i = 0; i < facts.length; i++) {
      if (facts[i] === latest[i] || !isKnown(i)) continue;
      latest[i] = facts[i];
      changes[i]++;
      this.#code = null;
    }
    if (this.#code) return this.#code;
    const known = latest.map((fact, i) => (isKnown(i) ? fact : NaN));
    return (this.#code = codes.get(known.join(), () => measure(() => compile(words, known))));
  }
}
