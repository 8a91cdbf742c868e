// Writes the kernels that gather the adjoints of affine loads: each thread adds up what all the
// points that read its element give it.

import { product } from '../../core/shape.js';
import { Code, literal } from './code.js';
import { countOf, extentOf, shiftsFor } from './digits.js';
import { Sweep } from './reverse.js';
import { fixed, plus, print, range } from './space.js';
import { groupBy } from './survey.js';

/** @typedef {import('../graph/node.js').Loop} Loop */
/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('./digits.js').Digit} Digit */
/** @typedef {import('./space.js').Range} Range */
/** @typedef {import('./space.js').Space} Space */
/** @typedef {import('./space.js').Variable} Variable */

/**
 * A load whose index is affine.
 * @typedef {object} Site
 * @property {Node} load
 * @property {number} argument its position
 * @property {number} constant of its index
 * @property {Digit[]} digits
 * @property {Loop[]} loops around it, the outermost first
 */

/**
 * Loads from one array that are close enough to share an output, as a stencil's are.
 * @typedef {object} Cluster
 * @property {number} argument
 * @property {number} constant the index for which all digits are 0
 * @property {{ site: Site, shifts: number[] }[]} members
 */

const FURTHEST_SHIFT = 8;
/** A gather with fewer threads, and many terms in each, has its sums shared out. */
const FEW_THREADS = 256;
const MANY_TERMS = 4096;

/**
 * Declares coordinates from a position that counts through them.
 * @param {Code} code
 * @param {string} position
 * @param {{ name: string, first: number, count: number }[]} parts the fastest first
 */
export function unpack(code, position, parts) {
  let below = 1;
  parts.forEach(({ name, first, count }, i) => {
    const quotient = below > 1 ? `Math.floor((${position}) / ${below})` : `(${position})`;
    const own = i < parts.length - 1 ? `${quotient} % ${count}` : quotient;
    code.constant(first ? `${own} + ${literal(first)}` : own, name);
    below *= count;
  });
}

/**
 * Gives the first two of some coordinates a thread axis each, and the others the third.
 * @param {Code} code
 * @param {Parameters<typeof unpack>[2]} parts
 * @returns {number[]} the threads
 */
function spread(code, parts) {
  const axes = [parts.slice(0, 1), parts.slice(1, 2), parts.slice(2)].filter((axis) => axis.length);
  axes.forEach((axis, i) => unpack(code, `this.thread.${'xyz'[i]}`, axis));
  return axes.length ? axes.map((axis) => product(axis.map(({ count }) => count))) : [1];
}

export class Gather {
  /** @type {Cluster[]} */
  clusters = [];

  /**
   * @param {Space} space
   * @param {Site[]} sites in one loop, and with the same digits
   * @param {boolean} mayShift whether a point is cheap enough to be visited for each of its loads
   */
  constructor(space, sites, mayShift) {
    const [{ digits, loops }] = sites;
    this.space = space;
    this.digits = digits;
    this.loops = loops;
    for (const site of sites) this.#join(site, mayShift ? FURTHEST_SHIFT : 0);
    this.box = this.#findBox();
    this.variables = [
      ...loops.flatMap((loop) => space.variablesOf(loop) ?? []),
      ...space.threadVariables,
    ];
    /** The coordinates that each thread loops over. */
    this.summed = this.variables.filter((one) => !digits.some(({ pivot }) => pivot === one));
    this.#shareOut();
  }

  get threads() {
    return product(this.box.map(extentOf));
  }

  /** How many points it visits for each that the launch has. */
  get waste() {
    return (
      (this.threads * product(this.summed.map(countOf))) / product(this.variables.map(countOf))
    );
  }

  /** How many times the launch's threads are swept. */
  get visits() {
    return new Set(this.clusters.flatMap(({ members }) => members.map(({ shifts }) => `${shifts}`)))
      .size;
  }

  /**
   * @param {Site} site
   * @param {number} furthest
   */
  #join(site, furthest) {
    const { argument, constant } = site;
    for (const cluster of this.clusters) {
      const shifts =
        cluster.argument === argument &&
        shiftsFor(this.digits, constant - cluster.constant, furthest);
      if (shifts) return void cluster.members.push({ site, shifts });
    }
    this.clusters.push({
      argument,
      constant,
      members: [{ site, shifts: this.digits.map(() => 0) }],
    });
  }

  /** @param {Cluster} cluster */
  #lengthOf({ argument }) {
    return Number(this.space.survey.subject.lengths.get(argument));
  }

  /** @returns {Range[]} the values of each digit that get threads */
  #findBox() {
    const { digits, clusters } = this;
    const members = clusters.flatMap((cluster) => cluster.members);
    /** @type {Range[]} */
    const box = digits.map((_, d) => {
      const ends = members.flatMap(({ site, shifts }) =>
        site.digits[d].range.map((end) => end + shifts[d]),
      );
      return [Math.min(...ends), Math.max(...ends)];
    });
    if (digits.length === 0) return box;

    // Nothing is gathered for rows that lie outside the array.
    const top = digits.length - 1;
    const [least, most] = [0, 1].map((end) =>
      digits.slice(0, top).reduce((sum, { stride }, d) => sum + stride * box[d][end], 0),
    );
    const firsts = clusters.map(({ constant }) =>
      Math.ceil((-constant - most) / digits[top].stride),
    );
    const lasts = clusters.map((one) =>
      Math.floor((this.#lengthOf(one) - 1 - one.constant - least) / digits[top].stride),
    );
    box[top] = [
      Math.max(box[top][0], Math.min(...firsts)),
      Math.min(box[top][1], Math.max(...lasts)),
    ];
    return this.#wholeArray(box) ?? box;
  }

  /**
   * The box that is the whole array, if that is not much larger. It needs no copy afterwards.
   * @param {Range[]} box
   */
  #wholeArray(box) {
    const { digits, clusters } = this;
    const [{ constant }] = clusters;
    const length = this.#lengthOf(clusters[0]);
    const isAlike = clusters.every(
      (one) => one.constant === constant && this.#lengthOf(one) === length,
    );
    if (!isAlike || digits[0].stride !== 1 || length > 2 * product(box.map(extentOf)))
      return undefined;
    const origin = digits.reduce((sum, { stride }, d) => sum + stride * box[d][0], constant);
    /** @type {Range[]} */
    const whole = [];
    for (const [d, { stride }] of digits.entries()) {
      const radix = (digits[d + 1]?.stride ?? length) / stride;
      const first = box[d][0] - (Math.floor(origin / stride) % radix);
      if (!Number.isInteger(radix) || first + radix <= box[d][1]) return undefined;
      whole.push([first, first + radix - 1]);
    }
    return origin >= 0 && origin < length ? whole : undefined;
  }

  /** Gives a gather of a few long sums, such as a filter's, a thread for each row of their terms. */
  #shareOut() {
    const { summed, digits } = this;
    const terms = product(summed.map(countOf));
    const free = summed.filter(
      (one) => typeof one.owner === 'number' && !digits.some(({ form }) => form.terms.has(one)),
    );
    const [pivot] = free;
    if (this.threads >= FEW_THREADS || terms < MANY_TERMS || !pivot || free.length < 2) return;
    const form = { constant: 0, terms: new Map([[pivot, 1]]) };
    this.digits = [...digits, { stride: 0, form, pivot, range: range(form) }];
    this.box = [...this.box, range(form)];
    this.summed = summed.filter((one) => one !== pivot);
  }

  /**
   * @param {(node: Node) => string | undefined} storedOf how to read an adjoint that has been stored
   * @param {Node[]} cut the nodes whose adjoints are read that way
   */
  write(storedOf, cut) {
    const { space, digits, box, loops } = this;
    const code = new Code();
    const sweep = new Sweep(space.survey, code);
    const parts = box.map((ends, d) => ({ name: `d${d}`, first: ends[0], count: extentOf(ends) }));
    const output = spread(code, parts);
    const totals = this.clusters.map(() => code.variable('0'));
    const members = this.clusters.flatMap(({ members }, k) =>
      members.map((one) => ({ ...one, total: totals[k] })),
    );

    /** @param {typeof members} alike */
    const visit = (alike) => {
      const pins = new Map(
        loops.map((loop) => [loop, code.constant(print(Object(space.positionOf(loop))))]),
      );
      for (const axis of [0, 1, 2])
        code.constant(print(Object(space.positionOf(axis))), `t${axis}`);
      const swept = alike.filter(({ site, total }) => {
        const stored = storedOf(site.load);
        if (stored) code.assign(total, stored, '+=');
        return !stored;
      });
      if (swept.length === 0) return;
      sweep.run({
        pins,
        given: new Map(cut.map((sum) => [sum, String(storedOf(sum))])),
        shortcut: (node) => {
          const [outcome, form] = [space.outcomeOf(node), space.knownFormOf(node)];
          if (outcome !== undefined) return String(outcome);
          return form && isBound(form, this.variables, sweep, pins) ? print(form) : undefined;
        },
        sink(node, adjoint) {
          const member = swept.find(({ site }) => site.load === node);
          if (member) sweep.add(member.total, adjoint);
        },
      });
    };
    const body = () => {
      for (const alike of groupBy(members, ({ shifts }) => `${shifts}`).values()) {
        code.scope(() => {
          const tests = digits.flatMap((digit, d) =>
            solve(code, digit, `d${d}`, box[d], alike[0].shifts[d] ?? 0),
          );
          code.branch(tests.join(' && '), () => visit(alike));
        });
      }
    };
    const nest = this.summed.reduceRight(
      (inner, one) => () =>
        code.loop(countOf(one), (i) => {
          code.constant(one.lo ? `${i} + ${one.lo}` : i, one.name);
          inner();
        }),
      body,
    );
    nest();
    return { code, output, totals };
  }

  /**
   * Where a cluster's output begins in its array, and whether it lies there as it is.
   * @param {Cluster} cluster
   */
  placeOf({ constant }) {
    const { digits, box } = this;
    let next = 1;
    const isDense = digits.every(({ stride }, d) => {
      const extent = extentOf(box[d]);
      return extent === 1 || (stride === next && (next *= extent) > 0);
    });
    return {
      isDense,
      start: digits.reduce((sum, { stride }, d) => sum + stride * box[d][0], constant),
    };
  }

  /**
   * A kernel that spreads an output as its array has it, and adds what falls on one element.
   * @param {string} name of the output
   */
  writePlacing(name) {
    const code = new Code();
    let size = 1;
    const digits = this.digits.map(({ stride }, d) => {
      const [count, step] = [extentOf(this.box[d]), size];
      size *= count;
      return { stride, count, step };
    });
    const moving = digits.filter(({ stride, count }) => stride > 0 && count > 1);
    /** @param {number} end */
    const spanOf = (end) =>
      moving.slice(0, end).reduce((sum, { stride, count }) => sum + stride * (count - 1), 1);
    const total = code.variable('0');
    /** @type {(d: number, rest: string, index: string) => void} */
    const place = (d, rest, index) => {
      if (d < 0) {
        const { count = 1, step = 0 } = digits.find(({ stride }) => stride === 0) ?? {};
        const add = (/** @type {string} */ i) =>
          code.assign(total, `${name}[${index} + ${i} * ${step}]`, '+=');
        return code.branch(`${rest} === 0`, () => (count > 1 ? code.loop(count, add) : add('0')));
      }
      const { stride, count, step } = moving[d];
      /** @param {string} back */
      const attempt = (back) => {
        const digit = code.constant(`Math.floor(${rest} / ${stride}) - ${back}`);
        const left = code.constant(`${rest} % ${stride} + ${back} * ${stride}`);
        code.branch(`${digit} >= 0 && ${digit} < ${count}`, () =>
          place(d - 1, left, `${index} + ${digit} * ${step}`),
        );
      };
      const tries = Math.ceil(spanOf(d) / stride);
      if (tries > 1) code.loop(tries, attempt);
      else attempt('0');
    };
    place(moving.length - 1, 'this.thread.x', '0');
    return { code, output: [spanOf(moving.length)], totals: [total] };
  }
}

/**
 * Whether all of a form's coordinates have their values here. A pinned loop is also run in full.
 * @param {import('./space.js').Affine} form
 * @param {Variable[]} variables
 * @param {Sweep} sweep
 * @param {Map<unknown, string>} pins
 */
function isBound({ terms }, variables, { iterations }, pins) {
  return [...terms.keys()].every(
    (one) =>
      variables.includes(one) &&
      (typeof one.owner === 'number' || iterations.get(one.owner) === pins.get(one.owner)),
  );
}

/**
 * Declares a digit's pivot.
 * @param {Code} code
 * @param {Digit} digit
 * @param {string} name of the digit's value
 * @param {Range} values
 * @param {number} shift
 * @returns {string[]} the tests of whether there is such a point
 */
function solve(code, { form, pivot }, name, [lo, hi], shift) {
  const multiple = Number(form.terms.get(pivot));
  const [sign, step] = [Math.sign(multiple), Math.abs(multiple)];
  const own = {
    ...fixed(-shift),
    terms: new Map([
      [{ ...pivot, name, lo, hi }, 1],
      [pivot, multiple],
    ]),
  };
  const scaled = plus(fixed(0), plus(own, form, -1), sign);
  const [least, most] = range(scaled);
  const whole = code.constant(print(scaled));
  code.constant(step > 1 ? `Math.floor(${whole} / ${step})` : whole, pivot.name);
  return [
    ...(least < pivot.lo * step ? [`${whole} >= ${pivot.lo * step}`] : []),
    ...(most > pivot.hi * step ? [`${whole} <= ${pivot.hi * step}`] : []),
    ...(step > 1 ? [`${whole} % ${step} === 0`] : []),
  ];
}
