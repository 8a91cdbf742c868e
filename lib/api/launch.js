// Lays a call's values out as one compiled kernel wants them.

import { shapeOf } from './shape.js';

/** @typedef {import('../engine.js').Binding} Binding */
/** @typedef {import('./shape.js').Shape} Shape */
/** @typedef {import('./values.js').Data} Data */

export class Launch {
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
    const sources = this.compiled.buffers;
    const buffers = this.fixedBuffers.slice();
    for (let i = 0; i < this.firstOutput; i++) {
      const source = sources[i];
      if (source.from === 'argument') buffers[i] = /** @type {Binding} */ (values[source.index]);
    }
    return buffers;
  }

  /**
   * Every parameter but the seed, which is 0.
   * @param {Data[]} values
   */
  params(values) {
    const { params: sources, program } = this.compiled;
    const params = [];
    for (let i = 0; i < sources.length; i++) {
      const source = sources[i];
      const value = source.from === 'argument' ? values[source.index] : this.fixedParams[i];
      const number = /** @type {number} */ (value ?? 0);
      params.push(program.params[i] === 'i32' ? number | 0 : number);
    }
    return params;
  }
}
