// A file of a hundred bytes can describe years of work, so what a model asks for is added up and
// checked before any of it is done.

import { ARRAY_TYPES } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { resolve } from '../ops/strided/record.js';
import { traced } from '../ops/strided/sizes.js';

/** @typedef {import('../ops/strided/sizes.js').Lookup} Lookup */
/** @typedef {import('../ops/strided/view.js').Data} Data */

const MOST_RUN_OPERATIONS = 2 ** 45;
const MOST_TABLE_BYTES = 2 ** 28;
const MOST_FOLDED_OPERATIONS = 2 ** 34;
const MOST_COMPARED = 2 ** 27;
const MOST_UNROLLED = 2 ** 16;
const LAUNCH_OPERATIONS = 2 ** 17;
/** Laying weights out copies them a few times, so this grows with what the model holds. */
const FOLDED_BYTES = { base: 2 ** 32, forEachHeld: 8 };

/** The bytes that a model may take. The entry point sets it, where the platform can tell. */
export const host = { memory: Infinity };

/** @type {(data: Data, lookUp?: Lookup) => number} */
export const bytesOf = ({ length, type }, lookUp = traced) =>
  lookUp(length) * ARRAY_TYPES[type].BYTES_PER_ELEMENT;

/** @type {(data: Data, lookUp?: Lookup) => number} */
const operationsOf = ({ length, formula }, lookUp = traced) =>
  formula ? lookUp(length) * lookUp(formula.iterations || 1) : 0;

/** @type {(amount: number, limit: number, what: string) => void} */
function checkLimit(amount, limit, what) {
  if (amount <= limit) return;
  throw createError('ERR_LIMIT', `The model is past the limit of ${limit} ${what}`);
}

/** @type {(bytes: number, what: string) => void} */
export function checkMemory(bytes, what) {
  if (bytes <= host.memory) return;
  const message = `${what} need ${bytes} bytes, past the limit of ${host.memory} on this machine`;
  throw createError('ERR_OUT_OF_MEMORY', message);
}

/** @param {number} bytes of a table that an operator is about to work out, a number at a time */
export const checkTable = (bytes) => checkLimit(bytes, MOST_TABLE_BYTES, 'bytes in a table');

/** @type {(made: Data[], lookUp: Lookup) => void} by each run */
export function checkRun(made, lookUp) {
  const operations = made.reduce((sum, data) => sum + operationsOf(data, lookUp), 0);
  checkLimit(operations, MOST_RUN_OPERATIONS, 'operations in a run');
}

/** What may be spent on a model's constants, for one set of input shapes. */
export class FoldingBudget {
  #operations = 0;
  #bytes = 0;
  #unrolled = 0;
  #compared = 0;
  #mostBytes;

  /** @param {import('./model.js').Model} model */
  constructor({ constantBytes }) {
    this.#mostBytes = FOLDED_BYTES.base + FOLDED_BYTES.forEachHeld * constantBytes;
  }

  /** @param {number} steps of a loop, that are about to be written out one after another */
  unroll(steps) {
    checkLimit((this.#unrolled += steps), MOST_UNROLLED, 'steps in its loops');
  }

  /** @param {number} pairs of boxes that are about to be compared, in JavaScript */
  compare(pairs) {
    checkLimit((this.#compared += pairs), MOST_COMPARED, 'comparisons of boxes');
  }

  /** @param {number} bytes as for `checkTable` */
  tabulate(bytes) {
    checkTable(bytes);
    checkLimit((this.#bytes += bytes), this.#mostBytes, 'bytes of constants that are worked out');
  }

  /**
   * @param {Data} root is about to be folded
   * @param {Map<Data, unknown>} [known] what has been already
   */
  spend(root, known) {
    /** @param {Data} data */
    const isKnown = (data) => Boolean(known?.has(data));
    /** @param {Data} data */
    const count = (data) => {
      if (!data.formula || isKnown(data)) return;
      this.#operations += operationsOf(data) + LAUNCH_OPERATIONS;
      this.#bytes += bytesOf(data);
    };
    resolve(root, new Map(), count, isKnown);
    checkLimit(this.#operations, MOST_FOLDED_OPERATIONS, 'operations on its constants');
    checkLimit(this.#bytes, this.#mostBytes, 'bytes of constants that are worked out');
  }
}
