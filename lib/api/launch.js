// Lays a call's values out as one compiled kernel wants them.

import { shapeOf } from './shape.js';

/** @typedef {import('../engine.js').Binding} Binding */
/** @typedef {import('../frontend/index.js').CompiledKernel} CompiledKernel */
/** @typedef {import('./shape.js').Shape} Shape */
/** @typedef {import('./values.js').Data} Data */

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
   * @param {import('./values.js').Form[]} forms
   * @param {import('./kernel.js').Grid} grid
   * @param {'js' | 'native'} target
   */
  constructor(build, forms, grid, target) {
    const compiled = build.compile(forms, grid, target);
    this.compiled = compiled;

    /** @param {import('../frontend/index.js').ArrayOrigin} origin */
    const shapeAt = (origin) =>
      origin.from === 'constant'
        ? build.constant(origin.name).shape
        : /** @type {Shape} */ (forms[origin.index].shape);

    /** @type {(Binding | null)[]} the buffers that are the same in every call */
    this.fixedBuffers = compiled.buffers.map((source) => {
      if (source.from === 'constant') return build.constant(source.name).data;
      return source.from === 'table' ? source.data : null;
    });
    /** @type {(Shape | null)[]} of the buffers that are arguments or constants */
    this.inputShapes = compiled.buffers.map((source) =>
      source.from === 'argument' || source.from === 'constant' ? shapeAt(source) : null,
    );
    /** @type {(number | undefined)[]} the parameters that are the same in every call */
    this.fixedParams = compiled.params.map((source) => {
      if (source.from === 'extent') return shapeAt(source.array).size[source.axis] ?? 1;
      return source.from === 'output' ? (grid.output[source.axis] ?? 1) : undefined;
    });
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
