// Which facts a kernel's code is compiled for. The rule is that of src/runtime/cache/specialise.c,
// with less patience, since compiling takes several times as long here.

import { BoundedCache } from '../../core/cache.js';
import { elementBytes } from '../browser/device.js';
import { findShapes } from './compiler.js';

const VARIANTS_KEPT = 16;

/** @type {WeakMap<Uint32Array, { shapes: Uint8Array, codes: BoundedCache<any> }>} by program */
const programs = new WeakMap();

/**
 * Three sizes, each buffer's length and each parameter.
 * @param {import('../../ir/index.js').Program} program
 * @param {ArrayLike<number>} size
 * @param {{ byteLength: number }[]} bindings
 * @param {ArrayLike<number>} params
 */
export function factsOf(program, size, bindings, params) {
  const facts = [size[0], size[1], size[2]];
  for (let n = 0; n < bindings.length; n++)
    facts.push(bindings[n].byteLength / elementBytes(program.buffers[n]));
  for (let i = 0; i < params.length; i++)
    facts.push(program.params[i] === 'i32' ? params[i] | 0 : 0);
  return facts;
}

/** @template Code */
export class Variants {
  /** @type {Code | null} */
  #code = null;
  #target = '';
  /** @type {number[] | null} how many more changes each fact is allowed, from the first launch on */
  #patience = null;
  /** @type {number[]} */
  #latest = [];

  /**
   * @param {Uint32Array} words
   * @param {import('../../ir/index.js').Type[]} params
   * @param {{ shape: number, value: number }} allowed how many changes end the knowledge of a fact
   *   that shapes an index or a loop, and of any other parameter
   */
  constructor(words, params, allowed) {
    this.words = words;
    this.params = params;
    this.allowed = allowed;
  }

  /**
   * @param {number[]} facts
   * @param {(known: Float64Array) => Code} compile
   * @param {string} [target] whatever else the code depends on
   * @returns {Code}
   */
  codeFor(facts, compile, target = '') {
    const { words } = this;
    let program = programs.get(words);
    if (!program) {
      program = { shapes: findShapes(words), codes: new BoundedCache(VARIANTS_KEPT) };
      programs.set(words, program);
    }
    const patience = (this.#patience ??= this.#begin(facts, program.shapes));
    const latest = this.#latest;
    for (let i = 0; i < facts.length; i++) {
      if (facts[i] === latest[i] || patience[i] === 0) continue;
      latest[i] = facts[i];
      patience[i]--;
      this.#code = null;
    }
    if (this.#code && target === this.#target) return this.#code;
    const known = Float64Array.from(latest, (fact, i) => (patience[i] > 0 ? fact : NaN));
    const code = program.codes.get(`${known} ${target}`, () => compile(known));
    this.#target = target;
    return (this.#code = code);
  }

  /**
   * @param {number[]} facts
   * @param {Uint8Array} shapes
   */
  #begin(facts, shapes) {
    const { params, allowed } = this;
    this.#latest = [...facts];
    return facts.map((_, i) => {
      const type = params[i - (facts.length - params.length)];
      if (type && type !== 'i32') return 0;
      return shapes[i] ? allowed.shape : type ? allowed.value : 1;
    });
  }
}
