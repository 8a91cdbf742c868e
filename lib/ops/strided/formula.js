// A formula says how to work out each cell of a strided array, and is printed as one kernel. Only
// numbers and the names made here go into that source.

import { equal, isOpen, productOf, scaled, traced } from './sizes.js';
import { countOf, dense, range } from './view.js';

/** @typedef {import('./view.js').Data} Data */
/** @typedef {import('./view.js').View} View */

/**
 * @typedef {object} Stage
 * @property {View[]} operands everything that it reads, each with the formula's dims
 * @property {(cell: Cell) => string} print statements that set `value`, and may use the last stage's
 */

/**
 * @typedef {object} Formula
 * @property {string} name the kernel's
 * @property {number[]} dims
 * @property {number[]} order the axes as the result lies in memory, slowest first
 * @property {Stage[]} stages
 * @property {number} [iterations] of its loops, for each cell
 * @property {number[]} [apart] axes whose coordinates it uses, best kept on thread axes of their own
 * @property {number[][]} [threads] the axes that x, y and z each run over, fastest first
 */

/**
 * @typedef {object} Printed
 * @property {string} source
 * @property {number[]} output
 * @property {Data[]} args
 */

const THREAD_IDS = ['x', 'y', 'z'];

/**
 * @param {Formula} formula
 * @param {import('./view.js').ElementType} type
 */
export function resultOf(formula, type) {
  const { dims, order, stages } = formula;
  const isConstant =
    !dims.some(isOpen) &&
    stages.every(({ operands }) => operands.every(({ data }) => data.isConstant));
  return dense({ type, length: countOf(dims), isConstant, formula }, dims, order);
}

/** @param {number} value */
export const literal = (value) =>
  !isOpen(value) && (value < 0 || Object.is(value, -0)) ? `(-${-value})` : String(value);

/** @type {(term: string, factor: number) => string} */
export function times(term, factor) {
  if (factor === 0 || term === '0') return '0';
  return factor === 1 ? term : `${term} * ${literal(factor)}`;
}

/** @param {(string | number)[]} terms */
export function sum(terms) {
  let text = '';
  for (const term of terms) {
    if (term === 0 || term === '0') continue;
    text += (text && ' + ') + (typeof term === 'string' ? term : literal(term));
  }
  return text || '0';
}

/**
 * Splits axes, fastest first, wherever the next does not carry on from the last.
 * @param {number[]} axes
 * @param {(inner: number, outer: number) => boolean} continues
 */
export function runsOf(axes, continues) {
  /** @type {number[][]} */
  const runs = [];
  axes.forEach((axis, i) => {
    if (i > 0 && continues(axes[i - 1], axis)) runs[runs.length - 1].push(axis);
    else runs.push([axis]);
  });
  return runs;
}

/** @type {(view: View, inner: number, outer: number) => boolean} */
export function carriesOn({ dims, strides }, inner, outer) {
  return equal(strides[outer], scaled(strides[inner], dims[inner]));
}

/** @param {Formula} formula */
function chooseThreads({ dims, order, stages, apart = [], threads }) {
  /** @param {number[]} axes */
  const moving = (axes) => axes.filter((axis) => traced(dims[axis]) > 1);
  const [x = [], y = [], ...rest] =
    threads?.map(moving) ??
    runsOf(
      moving(order).reverse(),
      (inner, outer) =>
        !apart.includes(inner) &&
        !apart.includes(outer) &&
        stages.every(({ operands }) => operands.every((view) => carriesOn(view, inner, outer))),
    );
  return [x, y, rest.length > 1 ? rest.flat() : (rest[0] ?? [])];
}

/** What a stage may ask about the cell that a thread works out. */
export class Cell {
  /** @type {Data[]} */
  args = [];

  /** @param {Formula} formula */
  constructor(formula) {
    this.dims = formula.dims;
    this.threads = chooseThreads(formula);
  }

  /** @param {number[]} axes */
  extent(axes) {
    return productOf(axes.map((axis) => this.dims[axis]));
  }

  /**
   * The cell's position along neighbouring axes, taken as one.
   * @param {number[]} axes fastest first
   */
  coordinate(...axes) {
    const thread = this.threads.findIndex((group) => group.includes(axes[0]));
    if (thread < 0) return '0';
    const group = this.threads[thread];
    const below = this.extent(group.slice(0, group.indexOf(axes[0])));
    const id =
      traced(below) > 1 ? `Math.floor(${THREAD_IDS[thread]} / ${below})` : THREAD_IDS[thread];
    return group.at(-1) === axes.at(-1) ? id : `(${id} % ${this.extent(axes)})`;
  }

  /**
   * @param {View} view
   * @param {string[]} shifts added to the cell's own index
   */
  read(view, ...shifts) {
    if (view.data.length === 0) return '0';
    if (!this.args.includes(view.data)) this.args.push(view.data);
    /** @type {(string | number)[]} */
    const terms = [];
    for (const group of this.threads) {
      for (const run of runsOf(group, (inner, outer) => carriesOn(view, inner, outer))) {
        const stride = view.strides[run[0]];
        if (stride !== 0) terms.push(times(this.coordinate(...run), stride));
      }
    }
    terms.push(...shifts, view.offset);
    return `a${this.args.indexOf(view.data)}[${sum(terms)}]`;
  }
}

/**
 * @param {Formula} formula
 * @param {number} [shifted] a thread axis whose ids start from one more argument, the last
 * @returns {Printed}
 */
export function print(formula, shifted) {
  const cell = new Cell(formula);
  const body = formula.stages.map((stage) => `  ${stage.print(cell)}`);
  const parameters = cell.args.map((_, i) => `a${i}`).concat(shifted === undefined ? [] : 'first');
  const ids = THREAD_IDS.map(
    (id, axis) => `${id} = this.thread.${id}${axis === shifted ? ' + first' : ''}`,
  );
  const source = [
    `function ${formula.name}(${parameters.join(', ')}) {`,
    `  const ${ids.join(', ')};`,
    '  let value = 0;',
    ...body,
    '  return value;',
    '}',
  ].join('\n');
  return { source, output: cell.threads.map((axes) => cell.extent(axes)), args: cell.args };
}

/**
 * A nest of loops, in which neighbours that walk memory as one are joined.
 * @param {{ count: number, steps: number[], counter?: string }[]} loops outermost first. `steps` has
 *   a stride for each array that they walk. A loop that names its counter is left as it is.
 * @param {(shifts: string[]) => string} body is given how far each array has been walked
 */
export function nest(loops, body) {
  const kept = loops.filter(({ count, counter }) => count !== 1 || counter).reverse();
  const joined = runsOf(range(kept.length), (i, j) => {
    const [inner, outer] = [kept[i], kept[j]];
    if (inner.counter || outer.counter) return false;
    return outer.steps.every((step, k) => equal(step, scaled(inner.steps[k], inner.count)));
  })
    .map((run, i) => ({
      counter: kept[run[0]].counter ?? `i${i}`,
      count: productOf(run.map((k) => kept[k].count)),
      steps: kept[run[0]].steps,
    }))
    .reverse();
  const heads = joined.map(
    ({ counter: i, count }) => `for (let ${i} = 0; ${i} < ${count}; ${i}++)`,
  );
  const shifts = (loops[0]?.steps ?? [0]).map((_, k) =>
    sum(joined.map(({ counter, steps }) => times(counter, steps[k]))),
  );
  return `${heads.join(' ')} { ${body(shifts)} }`;
}
