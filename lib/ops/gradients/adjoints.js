// The adjoints of a recording's memory, while it is swept in reverse. Each is a list of pieces, which
// are added up only when a step that wrote there needs the sum. One that is alone is used where it is.

import { converted } from '../support/types.js';
import { storing } from '../support/settings.js';

/** @typedef {import('../../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../../api/plan/handle.js').Region} Region */

/**
 * @typedef {object} Piece
 * @property {number} start in the region, in elements
 * @property {number} length
 * @property {Handle} values flat. A single one stands for all, as in the adjoint of what is summed.
 * @property {boolean} [isOwn] whether nothing else reads it, so that it may be added to in place
 */

/** Keeps a sum's count of arguments within what devices take. */
const MOST_TERMS = 12;

/** @type {(handle: Handle) => 'float32' | 'float64'} */
export const adjointType = ({ type }) => (type === 'float64' ? type : 'float32');

/** @param {Piece} piece */
const isAlike = ({ values, length }) => values.length < length;

/**
 * @param {Piece} piece
 * @param {number} start
 * @param {number} end
 * @returns {Piece[]} what lies between the two
 */
function cropped(piece, start, end) {
  const [first, last] = [Math.max(piece.start, start), Math.min(piece.start + piece.length, end)];
  if (first >= last) return [];
  const values = isAlike(piece)
    ? piece.values
    : piece.values.slice(first - piece.start, last - piece.start);
  return [{ ...piece, start: first, length: last - first, values }];
}

export class Adjoints {
  /** @type {Map<Region, Piece[]>} */
  #pieces = new Map();
  #plan;
  #sources;

  /**
   * @param {import('../../api/plan/recorder.js').Recorder} plan
   * @param {Region[]} sources other names for the memory that gradients are taken with respect to
   */
  constructor(plan, sources) {
    this.#plan = plan;
    this.#sources = sources;
  }

  /** @param {Handle} handle */
  spanOf({ region, byteOffset, shape }) {
    for (; region.movedTo && !this.#sources.includes(region); region = region.movedTo.region) {
      byteOffset += region.movedTo.byteOffset;
    }
    const start = byteOffset / shape.Type.BYTES_PER_ELEMENT;
    return { region, start, end: start + shape.length };
  }

  /**
   * @param {Handle} handle
   * @param {Handle} values of which those outside the handle are left out
   * @param {{ offset?: number, length?: number, isOwn?: boolean }} [options]
   */
  add(handle, values, { offset = 0, length = values.length, isOwn = false } = {}) {
    const { region, start, end } = this.spanOf(handle);
    const added = cropped(
      { start: start + offset, length, values: values.flat(), isOwn },
      start,
      end,
    );
    this.#pieces.set(region, [...(this.#pieces.get(region) ?? []), ...added]);
  }

  /**
   * Removes the pieces that lie in a handle.
   * @param {Handle} handle
   * @returns {Piece[]} counted from its start
   */
  #remove(handle) {
    const { region, start, end } = this.spanOf(handle);
    const pieces = this.#pieces.get(region) ?? [];
    const others = pieces.flatMap((piece) => [
      ...cropped(piece, 0, start),
      ...cropped(piece, end, Infinity),
    ]);
    this.#pieces.set(region, others);
    return pieces
      .flatMap((piece) => cropped(piece, start, end))
      .map((piece) => ({ ...piece, start: piece.start - start }));
  }

  /**
   * A handle's adjoint, flat, which is 0 from then on. Undefined if it is 0 already.
   * @param {Handle} handle
   * @param {boolean} [mayBeOne] whether one element may stand for all, if they are alike
   */
  take(handle, mayBeOne = false) {
    const pieces = this.#remove(handle);
    if (mayBeOne && pieces.length === 1 && pieces[0].length === handle.length)
      return pieces[0].values;
    return pieces.length > 0 ? this.#sum(pieces, handle) : undefined;
  }

  /**
   * A handle's adjoint, flat, as an array that a kernel may add to.
   * @param {Handle} handle
   */
  open(handle) {
    const pieces = this.#remove(handle);
    const at = pieces.findIndex(
      ({ values, isOwn }) =>
        isOwn && values.length === handle.length && values.type === adjointType(handle),
    );
    const values =
      at < 0 ? this.#plan.zeros([handle.length], adjointType(handle)) : pieces[at].values;
    for (const piece of at < 0
      ? [...pieces, { start: 0, length: handle.length, values, isOwn: true }]
      : pieces) {
      this.add(handle, piece.values, { ...piece, offset: piece.start });
    }
    return values;
  }

  /**
   * @param {Piece[]} pieces
   * @param {Handle} handle
   * @returns {Handle}
   */
  #sum(pieces, handle) {
    const [plan, type, { length }] = [this.#plan, adjointType(handle), handle];
    const sorted = pieces.toSorted((a, b) => a.start - b.start);
    const ends = sorted.map((piece) => piece.start + piece.length);
    const fits = sorted.every((piece, i) => piece.start === (ends[i - 1] ?? 0) && !isAlike(piece));
    if (fits && ends.at(-1) === length) {
      const parts = sorted.map(({ values }) => converted(plan, values, type));
      return parts.length === 1 ? parts[0] : plan.concat(parts);
    }
    for (;;) {
      const some = sorted.splice(0, MOST_TERMS);
      const terms = some.map((piece, i) => {
        if (piece.length === length) return `a${i}[${isAlike(piece) ? 0 : 'x'}]`;
        if (!isAlike(piece)) return `a${i}[x - ${piece.start}]`;
        return `(x >= ${piece.start} && x < ${piece.start + piece.length} ? a${i}[0] : 0)`;
      });
      const source = `function add(${some.map((_, i) => `a${i}`)}) { const { x } = this.thread; return ${terms.join(' + ')}; }`;
      const values = plan.launch(
        source,
        { ...storing(type), output: [length] },
        ...some.map((piece) => piece.values),
      );
      if (sorted.length === 0) return values;
      sorted.unshift({ start: 0, length, values });
    }
  }
}
