// Finds out which sizes change from one shape of input to the next, so that kernels are compiled
// once more, with just those left to run time, and then never again.
//
// A site is one node's kernel, told by its source without the numbers. It remembers the numbers
// that it first had, and the sizes of its first launch. Any that has ever differed is an argument
// from then on; the rest, such as the count of channels, stay in the code.

import { routineOfSource } from '../api/plan/routine.js';
import { checkGrid } from '../api/kernel.js';
import { BoundedCache } from '../core/cache.js';
import { LIFTED_BELOW, liftSizes, splitAtNumbers } from '../ops/strided/record.js';
import { productOf, traced } from '../ops/strided/sizes.js';

/** @typedef {import('../api/plan/routine.js').Routine} Routine */
/** @typedef {import('../ops/strided/record.js').Launch} Launch */
/** @typedef {import('../ops/strided/sizes.js').Tape} Tape */

const BUILDS_KEPT = 1024;
const SITES_KEPT_FOR_A_NODE = 64;
/** The core takes a bit for each of this many sizes. */
const MOST_STEADY = 31;

class Site {
  /** @type {number[]} the pieces that are arguments */
  lifted = [];
  /** @type {Routine | undefined} */
  routine;
  /** @type {number[] | undefined} */
  #firstSizes;
  #steady = 0;

  /**
   * @param {string[]} pieces of its source
   * @param {string} types of its arguments and its result
   */
  constructor(pieces, types) {
    this.pieces = pieces;
    this.types = types;
  }

  /** @type {(pieces: string[], types: string) => boolean} */
  matches(pieces, types) {
    if (pieces.length !== this.pieces.length || types !== this.types) return false;
    return this.pieces.every(
      (own, i) =>
        own === pieces[i] ||
        (i % 2 === 1 && Math.max(Number(own), Number(pieces[i])) < LIFTED_BELOW),
    );
  }

  /**
   * @param {string[]} pieces that it matches
   * @param {Map<number, number>} open
   */
  compare(pieces, open) {
    for (let i = 1; i < pieces.length; i += 2) {
      if ((pieces[i] === this.pieces[i] && !open.has(i)) || this.lifted.includes(i)) continue;
      this.lifted = [...this.lifted, i].sort((a, b) => a - b);
      this.routine = undefined;
    }
  }

  /** @param {number[]} sizes */
  observe = (sizes) => {
    if (!this.#firstSizes) this.#steady = 2 ** Math.min(sizes.length, MOST_STEADY) - 1;
    const first = (this.#firstSizes ??= sizes);
    sizes.forEach((size, i) => {
      if (size !== first[i] && i < MOST_STEADY) this.#steady &= ~(1 << i);
    });
    return this.#steady;
  };
}

/**
 * Puts in the values that a source's open sizes have now.
 * @param {string} source
 * @param {Tape} [tape]
 */
function piecesOf(source, tape) {
  // Indices are known to fit 32 bits. Saying so spares the code any bound on the sizes.
  const pieces = splitAtNumbers(source.replaceAll(']', ' | 0]'));
  /** @type {Map<number, number>} the open sizes that arguments can hold, by piece */
  const open = new Map();
  for (let i = 1; tape && i < pieces.length; i += 2) {
    if (!pieces[i - 1].endsWith('$')) continue;
    const size = tape.sizeAt(Number(pieces[i]));
    if (traced(size) < LIFTED_BELOW) open.set(i, size);
    pieces[i - 1] = pieces[i - 1].slice(0, -1);
    pieces[i] = String(open.has(i) ? traced(size) : Number(size));
  }
  return { pieces, open };
}

export class Drafts {
  /** @type {Map<unknown, Site[]>} by node */
  #sites = new Map();
  #gpu;
  #routines;

  /**
   * @param {import('../api/gpu.js').BaseGPU} gpu
   * @param {BoundedCache<Routine>} [routines] by source, which repeated layers share
   */
  constructor(gpu, routines = new BoundedCache(BUILDS_KEPT)) {
    this.#gpu = gpu;
    this.#routines = routines;
  }

  /** For a plan that is compiled for its own sizes. Only the first has anything to teach drafts. */
  forExactPlan() {
    return this.#sites.size === 0 ? this : new Drafts(this.#gpu, this.#routines);
  }

  /**
   * @param {import('../api/plan/recorder.js').Recorder} plan
   * @param {Launch} launch
   * @param {{ node: unknown, name: string, args: unknown[], tape?: Tape }} call
   */
  record(plan, { source, settings: given, args: data }, { node, name, args, tape }) {
    const { pieces, open } = piecesOf(source, tape);
    const settings = { ...given, output: given.output.map(traced) };
    const types = `${settings.outputType} ${data.map(({ type }) => type)}`;
    const site = this.#siteFor(node, pieces, types);
    site.compare(pieces, open);
    if (!site.routine) {
      const lifted = liftSizes(pieces, (_, i) => site.lifted.includes(i)).source;
      const make = () => routineOfSource(lifted, settings, this.#gpu);
      site.routine = this.#routines.get(types + lifted, make);
    }
    const { build, nextSeed } = site.routine;
    const grid = checkGrid(/** @type {never} */ ({ output: settings.output, threads: null }));
    grid.servesAnySize = plan.isDraft;
    const numbers = site.lifted.map((i) => open.get(i) ?? Number(pieces[i]));
    const routine = { build: build.hold(), grid, nextSeed };
    const [result] = plan.call(routine, [...args, ...numbers.map(traced)], [], name);
    const sizes = tape && {
      threads: given.output,
      args: [...data.map(({ length }) => length), ...numbers],
      length: productOf(given.output),
    };
    Object.assign(plan.root.steps[plan.root.steps.length - 1], { observe: site.observe, sizes });
    return result;
  }

  /** @type {(node: unknown, pieces: string[], types: string) => Site} */
  #siteFor(node, pieces, types) {
    const sites = this.#sites.get(node) ?? [];
    let site = sites.find((each) => each.matches(pieces, types));
    if (site) return site;
    site = new Site(pieces, types);
    this.#sites.set(node, [site, ...sites.slice(0, SITES_KEPT_FOR_A_NODE - 1)]);
    return site;
  }
}
