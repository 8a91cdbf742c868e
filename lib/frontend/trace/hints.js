/** @typedef {import('./marks.js').Mark} Mark */
/** @typedef {import('./values.js').Site} Site */

/**
 * How a loop must treat a variable: carry an array in it, hold a number in it, or keep nothing.
 * @typedef {'varies' | 'number' | 'conflict'} LoopHint
 */

/**
 * Tracing first assumes the cheapest form for arrays and variables. What it then finds out is kept
 * here, and it starts again. Hints are dropped only as `inMemory` grows, so this ends.
 */
export class Hints {
  changed = false;
  /** Characters of source in every call so far. Not all of them count as operations. */
  inlined = 0;
  /** @type {Set<Site>} arrays that are indexed at run time, and too long to search */
  indexed = new Set();
  /** @type {Set<Site>} arrays that must live in memory */
  inMemory = new Set();
  /** @type {Map<Site, Map<unknown, LoopHint>>} */
  #loops = new Map();
  /** @type {Set<'tested' | 'lost'>} whether absence is asked about, and arises within a loop */
  absence = new Set();
  /** @type {Map<unknown, import('./values.js').Frozen>} what a loop gives a variable that it read as absent */
  shapes = new Map();
  /** @type {Set<unknown>} variables in which a loop puts `null` for `undefined`, or the reverse */
  swapped = new Set();
  /** @type {Set<string>} members that an object has only if what was spread into it was there */
  optionalKeys = new Set();
  /** @type {Record<Mark, Set<'arises' | 'tested'>>} a mark is kept once both are known of it */
  #marks = { null: new Set(), boolean: new Set() };
  /** @type {Record<Mark, Set<unknown>>} the variables that get each mark within a loop */
  carriedMarks = { null: new Set(), boolean: new Set() };

  #inMemoryBefore = 0;

  /** A shape that was noted before its array moved to memory has to be found again. */
  beginTrace() {
    this.changed = false;
    if (this.#inMemoryBefore === this.inMemory.size) return;
    this.#inMemoryBefore = this.inMemory.size;
    for (const variables of this.#loops.values()) {
      for (const variable of this.shapes.keys()) variables.delete(variable);
    }
    this.shapes.clear();
  }

  /**
   * What was traced without knowing this is of no use, so the trace ends here.
   * @template T
   * @param {Set<T>} set
   * @param {T} hint
   */
  need(set, hint) {
    if (this.add(set, hint)) throw new Error('Trace again');
  }

  /** @param {'tested' | 'lost'} need */
  needAbsence(need) {
    this.need(this.absence, need);
  }

  /** @param {Mark} mark */
  keeps(mark) {
    return this.#marks[mark].size === 2;
  }

  /**
   * @param {Mark} mark
   * @param {'arises' | 'tested'} event
   * @returns {boolean} whether the mark is kept
   */
  note(mark, event) {
    const events = this.#marks[mark];
    if (events.size === 0 || events.has(event)) events.add(event);
    else {
      if (mark === 'null') this.absence.add('tested');
      this.need(events, event);
    }
    return this.keeps(mark);
  }

  /**
   * @template T
   * @param {Set<T>} set
   * @param {T} hint
   * @returns {boolean} whether it is news
   */
  add(set, hint) {
    if (set.has(hint)) return false;
    set.add(hint);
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
