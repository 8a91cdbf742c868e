// A misspelt setting would silently change an answer, so names are checked.

import { createError, warnOnce } from './errors.js';

/** From this length on, two slips still leave no doubt about what was meant. */
const LONG_NAME = 8;

/** @param {string} name */
const folded = (name) => name.toLowerCase().replace(/[-_ ]/g, '');

/**
 * Whether one text becomes another by a few insertions, deletions, changes or swaps of letters.
 * @param {string} a
 * @param {string} b
 * @param {number} slips
 * @returns {boolean}
 */
function isWithin(a, b, slips) {
  if (a === b) return true;
  if (slips === 0 || Math.abs(a.length - b.length) > slips) return false;
  let at = 0;
  while (a[at] === b[at]) at++;
  /** @type {(fromA: number, fromB: number) => boolean} */
  const skipping = (fromA, fromB) => isWithin(a.slice(at + fromA), b.slice(at + fromB), slips - 1);
  const isSwap = a[at] === b[at + 1] && a[at + 1] === b[at];
  return skipping(1, 1) || skipping(1, 0) || skipping(0, 1) || (isSwap && skipping(2, 2));
}

/**
 * The name that a text is a near miss of, if any.
 * @param {string} text
 * @param {Iterable<string>} names
 */
export function nearest(text, names) {
  const given = folded(text);
  for (let slips = 0; slips <= 2; slips++) {
    for (const name of names) {
      if (slips === 2 && name.length < LONG_NAME) continue;
      if (isWithin(given, folded(name), slips)) return name;
    }
  }
  return undefined;
}

/** The settings that something takes. */
export class Vocabulary {
  /** @type {string[]} those that may be suggested */
  names = [];
  /** @type {Set<string>} */
  known = new Set();

  /**
   * @param {string} owner such as 'a kernel'
   * @param {string[]} names
   * @param {string[]} [tolerated]
   */
  constructor(owner, names, tolerated) {
    this.owner = owner;
    this.add(names, tolerated);
  }

  /**
   * @param {string[]} names
   * @param {string[]} [tolerated] accepted in silence, and never suggested
   */
  add(names, tolerated = []) {
    this.names.push(...names);
    for (const name of [...names, ...tolerated]) this.known.add(name);
  }

  /**
   * Refuses a near miss of a setting, and warns once of any other that is unknown.
   * @param {object} settings
   */
  check(settings) {
    const { owner } = this;
    for (const name of Object.keys(settings)) {
      if (this.known.has(name)) continue;
      const meant = nearest(name, this.names);
      const problem = `"${name}" is not a setting of ${owner}`;
      if (meant) throw createError('ERR_SETTING', `${problem}. Did you mean "${meant}"?`);
      warnOnce(problem, `${problem}, and is ignored.`);
    }
  }
}
