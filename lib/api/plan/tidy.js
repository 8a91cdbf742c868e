// Removes the steps of a recording that no backend need run: copies whose source can be computed in
// place, and launches whose results nothing reads.

import { Handle, spanOf } from './handle.js';

/** @typedef {import('./handle.js').Block} Block */
/** @typedef {import('./handle.js').Region} Region */
/** @typedef {import('./handle.js').Span} Span */
/** @typedef {import('./recorder.js').Step} Step */

/** @param {Block} root */
export function tidy(root) {
  // Dead steps first, since zeros that a copy overwrites would stand in its way.
  removeDead(root, new LiveBytes());
  removeCopies(root);
}

/**
 * @param {Step} step
 * @returns {Span[]}
 */
function readsOf(step) {
  if (step.kind === 'repeat') return step.block.steps.flatMap(readsOf);
  const kept = step.routine.grid.scatter ? step.outputs : [];
  return [...step.args, ...kept].filter((value) => value instanceof Handle).map(spanOf);
}

/**
 * @param {Step} step
 * @returns {Span[]}
 */
function writesOf(step) {
  return step.kind === 'repeat' ? step.block.steps.flatMap(writesOf) : step.outputs.map(spanOf);
}

/** @type {(a: Span, b: Span) => boolean} */
const overlap = (a, b) => a.region === b.region && a.start < b.end && b.start < a.end;

/**
 * How many of some ascending numbers are below a limit.
 * @param {number[]} numbers
 * @param {number} limit
 */
function countBelow(numbers, limit) {
  let [low, high] = [0, numbers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (numbers[middle] < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The bytes whose values are still wanted, while walking backwards. */
class LiveBytes {
  /** @type {Map<Region, number[]>} where each live range starts and ends, in order */
  #edges = new Map();

  /** @param {Region} region */
  #of(region) {
    const lasts = region.role === 'output' || region.role === 'state';
    return this.#edges.get(region) ?? (lasts ? [0, region.byteLength] : []);
  }

  /** @param {Span} span */
  has({ region, start, end }) {
    const edges = this.#of(region);
    const next = countBelow(edges, start + 1);
    return next % 2 === 1 || edges[next] < end;
  }

  /**
   * @param {Span} span
   * @param {boolean} isLive
   */
  mark({ region, start, end }, isLive) {
    if (start === end) return;
    const edges = this.#of(region);
    const places = [countBelow(edges, start), countBelow(edges, end + 1)];
    // An odd place lies in a live range.
    const changes = [start, end].filter((_, i) => places[i] % 2 !== Number(isLive));
    edges.splice(places[0], places[1] - places[0], ...changes);
    this.#edges.set(region, edges);
  }

  clone() {
    const clone = new LiveBytes();
    for (const [region, edges] of this.#edges) clone.#edges.set(region, [...edges]);
    return clone;
  }
}

/**
 * @param {Block} block
 * @param {LiveBytes} live after the block; becomes what is live before it
 */
function removeDead(block, live) {
  /** @param {Step} step */
  const isWanted = (step) => {
    if (step.kind === 'repeat') {
      // A later iteration may read what this one writes, and there may be no iteration at all.
      for (const span of readsOf(step)) if (span.region.block !== step.block) live.mark(span, true);
      removeDead(step.block, live.clone());
      return step.block.steps.length > 0;
    }
    const writes = writesOf(step);
    const mayThrow = step.routine.build.signature.checkBounds;
    if (!mayThrow && !writes.some((span) => live.has(span))) return false;
    for (const span of writes) live.mark(span, false);
    for (const span of readsOf(step)) live.mark(span, true);
    return true;
  };
  block.steps = block.steps.toReversed().filter(isWanted).reverse();
}

/** @param {Block} block */
function removeCopies(block) {
  const { steps } = block;
  /** @type {Map<Region, number[]>} the positions of the steps that touch each region */
  const users = new Map();
  /** @type {(region: Region, positions: number[]) => void} */
  const note = (region, positions) => {
    if (!users.has(region)) users.set(region, []);
    for (const position of positions) users.get(region)?.push(position);
  };
  steps.forEach((step, at) => {
    if (step.kind === 'repeat') removeCopies(step.block);
    for (const { region } of [...readsOf(step), ...writesOf(step)]) note(region, [at]);
  });

  const removed = new Set();
  /** @param {Region} region */
  const usersOf = (region) => (users.get(region) ?? []).filter((at) => !removed.has(at));
  steps.forEach((step, at) => {
    if (step.kind !== 'copy') return;
    const [[from], [to]] = [readsOf(step), writesOf(step)];
    const { region } = from;
    const isWhole = from.end - from.start === region.byteLength;
    if (region.role !== 'temporary' || region.block !== block || !isWhole) return;
    if (to.start % region.alignment !== 0) return;
    if (region === to.region || !canShare(steps, at, usersOf(region), usersOf(to.region))) return;
    region.movedTo = { region: to.region, byteOffset: to.start };
    to.region.alignment = Math.max(to.region.alignment, region.alignment);
    removed.add(at);
    note(to.region, usersOf(region));
  });
  block.steps = steps.filter((_, at) => !removed.has(at));
}

/**
 * Whether the source of a copy can live in its target.
 * @param {Step[]} steps
 * @param {number} at the copy's position
 * @param {number[]} sourceUsers
 * @param {number[]} targetUsers
 */
function canShare(steps, at, sourceUsers, targetUsers) {
  const [[from], [to]] = [readsOf(steps[at]), writesOf(steps[at])];
  const first = sourceUsers.reduce((a, b) => Math.min(a, b));
  const last = sourceUsers.reduce((a, b) => Math.max(a, b));
  /** @type {(spans: Span[], span: Span) => boolean} */
  const touch = (spans, span) => spans.some((other) => overlap(other, span));
  if (sourceUsers.some((user) => user > at && touch(writesOf(steps[user]), from))) return false;
  return targetUsers.every((user) => {
    if (user < first || user > last || user === at) return true;
    if (touch(writesOf(steps[user]), to)) return false;
    // A launch's reads come before its writes.
    const seesRightValues = user > at || (user === first && steps[user].kind !== 'repeat');
    return seesRightValues || !touch(readsOf(steps[user]), to);
  });
}
