// What compiling may ask about the sizes of a launch.

/** @typedef {import('../../frontend/index.js').SizeSource} SizeSource */
/** @typedef {import('../../frontend/index.js').Sizes} Sizes */

/**
 * The power of two that covers a size. Bounds never fall, so that there are few of them.
 * @param {number} size
 * @param {number} [before] the bound so far
 */
export function boundFor(size, before = 4) {
  let bound = before;
  while (bound < size) bound *= 2;
  return bound;
}

/** @param {import('../kernel.js').Grid} grid */
export const isEmptyGrid = ({ output, threads }) => output.includes(0) || threads.includes(0);

/**
 * Whether an array has a cell for each thread. Standalone kernels hold this function's source.
 * @param {number[]} threads how many run along each index of the read, x first
 * @param {number[]} size
 */
export function hasCellForEach(threads, size) {
  if (threads.length >= size.length) return threads.every((n, axis) => n <= (size[axis] ?? 1));
  // With fewer indices than axes, the last one runs on into the next row.
  return threads[0] + size[0] * ((threads[1] ?? 1) - 1) <= size.reduce((a, b) => a * b);
}

/** @implements {Sizes} */
export class LaunchSizes {
  /**
   * @param {import('./build.js').Build} build
   * @param {import('../arguments/values.js').ArgumentForm[]} forms
   * @param {import('../kernel.js').Grid} grid
   */
  constructor(build, forms, grid) {
    this.build = build;
    this.forms = forms;
    this.grid = grid;
  }

  /** @param {import('../../frontend/index.js').ArrayOrigin} origin */
  shapeAt(origin) {
    return origin.from === 'constant'
      ? this.build.constant(origin.name).shape
      : /** @type {import('../../core/shape.js').Shape} */ (this.forms[origin.index].shape);
  }

  /** @param {SizeSource} source */
  exactly(source) {
    if (source.from === 'extent') return this.shapeAt(source.array).size[source.axis] ?? 1;
    if (source.from !== 'threads' && source.from !== 'output') return NaN;
    return this.grid[source.from][source.axis] ?? 1;
  }

  /** @param {SizeSource} source */
  bound(source) {
    if (this.grid.servesAnySize) return Infinity;
    if (source.from === 'argument') {
      return /** @type {import('../arguments/values.js').ScalarForm} */ (this.forms[source.index])
        .bound;
    }
    const { bounds } = this.build;
    const key = keyOf(source);
    const bound = boundFor(this.exactly(source), bounds.get(key));
    bounds.set(key, bound);
    return bound;
  }
}

/** @param {SizeSource} source */
function keyOf(source) {
  if (source.from !== 'extent') return 'axis' in source ? source.from + source.axis : source.from;
  const { array, axis } = source;
  return `${axis} ${array.from === 'constant' ? `.${array.name}` : array.index}`;
}
