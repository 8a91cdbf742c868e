// Lays a call's values out as one compiled kernel wants them.

import { createError } from '../../core/errors.js';
import { product, shapeOf } from '../../core/shape.js';
import { hasCellForEach, LaunchSizes } from './sizes.js';

/** @typedef {import('../../engines/engine.js').Binding} Binding */
/** @typedef {import('../../frontend/index.js').CompiledKernel} CompiledKernel */
/** @typedef {import('../../core/shape.js').Shape} Shape */
/** @typedef {import('../arguments/values.js').Data} Data */

/**
 * Where the arguments go among some buffers or parameters.
 * @param {CompiledKernel['buffers'] | CompiledKernel['params']} sources
 */
function argumentPlaces(sources) {
  const places = [];
  for (let at = 0; at < sources.length; at++) {
    const source = sources[at];
    if (source.from === 'argument') places.push({ at, index: source.index });
  }
  return places;
}

export class Launch {
  #arrays;
  #numbers;
  #params;

  /**
   * @param {import('./build.js').Build} build
   * @param {import('../arguments/values.js').ArgumentForm[]} forms
   * @param {import('../kernel.js').Grid} grid
   * @param {'js' | 'native'} target
   */
  constructor(build, forms, grid, target) {
    const sizes = new LaunchSizes(build, forms, grid);
    const compiled = build.compile(sizes, target);
    this.compiled = compiled;
    this.sizes = sizes;

    /** @type {(Binding | null)[]} the buffers that are the same in every call */
    this.fixedBuffers = compiled.buffers.map((source) => {
      if (source.from === 'constant') return build.constant(source.name).data;
      return source.from === 'table' ? source.data : null;
    });
    /** @type {(Shape | null)[]} of the buffers that are arguments or constants */
    this.inputShapes = compiled.buffers.map((source) =>
      source.from === 'argument' || source.from === 'constant' ? sizes.shapeAt(source) : null,
    );
    /** @type {(number | undefined)[]} the parameters that are the same in every call */
    this.fixedParams = compiled.params.map((source) =>
      source.from === 'extent' || source.from === 'output' ? sizes.exactly(source) : undefined,
    );
    /** @type {Shape[]} */
    this.outputShapes = compiled.outputs.map(({ element, vector }) =>
      shapeOf(element, grid.output, vector, build.signature.graphical),
    );
    this.firstOutput = compiled.buffers.length - compiled.outputs.length;
    this.seedAt = compiled.params.findIndex(({ from }) => from === 'seed');
    this.#arrays = argumentPlaces(compiled.buffers);
    this.#numbers = argumentPlaces(compiled.params).map(({ at, index }) => ({
      at,
      index,
      whole: compiled.program.params[at] === 'i32',
    }));
    this.#params = this.fixedParams.map((value) => value ?? 0);
  }

  /** Whether its result is of a type that nobody asked for, so that a float32 target will do too. */
  get mayStoreFloat32() {
    const { outputType, graphical } = this.sizes.build.signature;
    return !outputType && !graphical && this.outputShapes[0].kind.element !== 'float32';
  }

  /**
   * Refuses an argument that ends before the threads that read their own cells of it.
   * @param {boolean} [pads] whether a plain copy may end in zeros. brain.js fills its textures so.
   */
  checkLengths(pads = false) {
    const { build, forms, grid } = this.sizes;
    // That finds it too, and names the index.
    if (build.signature.checkBounds) return;
    for (const { index, axes, isCopied } of this.compiled.ownReads) {
      if (pads && isCopied) continue;
      const { size } = this.sizes.shapeAt({ from: 'argument', index });
      const threads = axes.map((axis) => grid.threads[axis] ?? 1);
      if (hasCellForEach(threads, size) || product(grid.threads) === 0) continue;
      const advice =
        size.length < threads.length && product(size) === product(threads)
          ? `To index flat data by row and column, pass input(data, [${threads.join(', ')}]).`
          : 'Pass more data, make the output smaller, or read it with a default, as in a[this.thread.x] ?? 0.';
      throw createError(
        'ERR_OUT_OF_BOUNDS',
        `${build.parameters.slotOf(forms[index], index).label} is too short: it has ${size.join(' x ')} cells, and the kernel ` +
          `reads one for each of ${threads.join(' x ')} threads. ${advice}`,
      );
    }
  }

  /** How many elements each buffer has. */
  lengths() {
    return this.compiled.buffers.map((source, i) => {
      if (source.from === 'table') return source.data.length;
      return (this.inputShapes[i] ?? this.outputShapes[i - this.firstOutput]).length;
    });
  }

  /**
   * Every buffer but the outputs, which are null.
   * @param {Data[]} values
   */
  buffers(values) {
    const buffers = this.fixedBuffers.slice();
    for (const { at, index } of this.#arrays) buffers[at] = /** @type {Binding} */ (values[index]);
    return buffers;
  }

  /** The arguments that `params` was last given, by position, where they are parameters. */
  numbers() {
    /** @type {(number | undefined)[]} */
    const numbers = [];
    for (const { at, index } of this.#numbers) numbers[index] = this.#params[at];
    return numbers;
  }

  /**
   * Every parameter but the seed. The array is used again by the next call.
   * @param {Data[]} values
   */
  params(values) {
    const params = this.#params;
    for (const { at, index, whole } of this.#numbers) {
      const value = /** @type {number} */ (values[index]);
      params[at] = whole ? value | 0 : value;
    }
    return params;
  }
}
