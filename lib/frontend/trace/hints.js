/** @typedef {import('./values.js').Site} Site */

/**
 * How a loop must treat a variable: carry an array in it, hold a number in it, or keep nothing.
 * @typedef {'varies' | 'number' | 'conflict'} LoopHint
 */

/**
 * Tracing first assumes the cheapest form for arrays and variables. What it then finds out is kept
 * here, and it starts again. Hints only ever grow, so this ends.
 */
export class Hints {
  changed = false;
  /** @type {Set<Site>} arrays that are indexed at run time, and too long to search */
  indexed = new Set();
  /** @type {Set<Site>} arrays that must live in memory */
  inMemory = new Set();
  /** @type {Map<Site, Map<unknown, LoopHint>>} */
  #loops = new Map();

  /**
   * @param {Set<Site>} set
   * @param {Site} site
   * @returns {boolean} whether it is news
   */
  add(set, site) {
    if (set.has(site)) return false;
    set.add(site);
    return (this.changed = true);
  }

  /**
   * @param {Site} loop
   * @param {unknown} variable
   */
  inLoop(loop, variable) {
    return this.#loops.get(loop)?.get(variable);
  }

  /**
   * @param {Site} loop
   * @param {unknown} variable
   * @param {LoopHint} hint
   */
  setInLoop(loop, variable, hint) {
    const variables = this.#loops.get(loop) ?? new Map();
    this.#loops.set(loop, variables);
    const old = variables.get(variable);
    if (old === hint || old === 'conflict' || (old === 'number' && hint === 'varies')) return;
    variables.set(variable, hint);
    this.changed = true;
  }
}
