/** @typedef {import('../types.js').ParsedFunction} ParsedFunction */
/** @typedef {{ parsed: ParsedFunction, start: number }} Place */

/** Why some code is left to JavaScript. It is thrown only within the package. */
export class Obstacle {
  /** @type {string | undefined} the typed array that was read beyond its ends, if that is all */
  overrun;

  /**
   * @param {string} reason a clause, which can follow "because"
   * @param {Place} [place]
   */
  constructor(reason, place) {
    this.reason = reason;
    this.place = place;
  }
}

/**
 * Counted from the function's first line.
 * @param {Place} place
 */
export const lineOf = ({ parsed, start }) =>
  parsed.source.slice(0, start - parsed.offset).split('\n').length;
