// `kernel.toString()`: the source of a factory for a kernel that needs no library.

import { Call } from '../api/call.js';
import { widenHalves } from '../api/elements.js';
import { flipPixels } from '../api/pictures.js';
import { nest } from '../api/shape.js';
import { copyOf } from '../api/texture.js';
import { parse } from '../frontend/index.js';
import { jsSource } from '../js/index.js';

/** @typedef {import('../api/kernel.js').Kernel} Kernel */
/** @typedef {import('../api/values.js').Form} Form */
/** @typedef {import('../engine.js').NumberArray} NumberArray */
/** @typedef {{ type: string, rank: number, vector: number }} Layout */

/**
 * Everything about the kernel but its code. It is written out as JSON.
 * @typedef {object} Description
 * @property {number[]} size
 * @property {number[]} output
 * @property {(Layout | 'Integer' | null)[]} args
 * @property {[string, Layout & { size: number[], values: string[] }][]} constants the arrays
 * @property {({ from: string, index?: number, name?: string, type?: string, values?: string[] })[]} buffers
 * @property {(import('../frontend/index.js').ParameterSource & { whole: boolean })[]} params
 * @property {{ type: string, length: number, levels: number[], halves: boolean }[]} outputs
 * @property {(string | number)[] | null} keys
 * @property {boolean} graphical
 * @property {boolean} textures
 */

/**
 * @param {Kernel} kernel
 * @param {unknown[]} args examples, which fix the arguments' types and nesting but not their sizes
 */
export function standaloneSource(kernel, ...args) {
  const example = kernel.lastPrepared?.forms;
  // JavaScript calls `toString` by itself, and should then get some text rather than an error.
  if (args.length === 0 && !example && !canBuildBare(kernel)) return kernel.source;
  const parts = kernel.withBuild((build) => {
    const given = args.length === 0 && example ? example : build.read(args).map(({ form }) => form);
    const forms = given.map((form, i) => generalise(form, build.slots[i]));
    const call = new Call(kernel, build, forms, kernel.grid());
    return [jsSource(call.js.compiled), JSON.stringify(describeCall(call))];
  });
  return (
    'function (settings) {\n' +
    `return (${createStandalone})(settings || {}, ${parts.join(',\n')},\n` +
    `${[nest, widenHalves, flipPixels].join(',\n')});\n}`
  );
}

/**
 * The code must be right for any number, and not only for a whole one like the example.
 * @param {Form} form
 * @param {import('../api/values.js').Slot} slot
 * @returns {Form}
 */
function generalise(form, { declared }) {
  if (form.shape !== null || form.kind === 'boolean') return form;
  const kind = declared === 'Integer' ? 'int32' : 'float';
  return { key: kind, shape: null, kind };
}

/** @param {Kernel} kernel */
function canBuildBare(kernel) {
  return kernel.settings.output !== null && parse(kernel.source).parameters.length === 0;
}

/**
 * @param {Call} call
 * @returns {Description}
 */
function describeCall({ build, forms, grid, js: { compiled }, results, size }) {
  /** @param {import('../api/shape.js').Shape} shape */
  const layoutOf = ({ Type, kind }) => ({ type: Type.name, rank: kind.rank, vector: kind.vector });
  /** @param {NumberArray} data as text, since JSON has no NaN */
  const valuesOf = (data) =>
    Array.from(data, (value) => (Object.is(value, -0) ? '-0' : `${value}`));
  return {
    size,
    output: grid.output,
    args: forms.map(({ shape }, i) => {
      if (shape) return layoutOf(shape);
      return build.slots[i].declared === 'Integer' ? 'Integer' : null;
    }),
    constants: [...build.arrays.keys()].map((name) => {
      const { shape, data } = build.constant(name);
      return [
        name,
        { ...layoutOf(shape), size: shape.size, values: valuesOf(copyOf(data, shape)) },
      ];
    }),
    buffers: compiled.buffers.map((source) =>
      source.from === 'table'
        ? { from: 'table', type: source.data.constructor.name, values: valuesOf(source.data) }
        : source,
    ),
    params: compiled.params.map((source, i) => ({
      ...source,
      whole: compiled.program.params[i] === 'i32',
    })),
    outputs: results.shapes.map(({ Type, length, levels, kind }) => ({
      type: Type.name,
      length,
      levels,
      halves: kind.element === 'float16',
    })),
    keys: results.keys,
    graphical: results.style === 'frame',
    textures: results.style === 'textures' || results.style === 'sameTextures',
  };
}

/**
 * This function's source is the body of the factory, so it uses nothing outside itself.
 * @param {{ canvas?: HTMLCanvasElement, constants?: Record<string, unknown> }} settings
 * @param {import('../js/index.js').JsKernel} run
 * @param {Description} plan
 * @param {typeof nest} toRows
 * @param {typeof widenHalves} widen
 * @param {typeof flipPixels} flip
 */
function createStandalone({ canvas, constants = {} }, run, plan, toRows, widen, flip) {
  /** @type {(type: unknown, values: unknown) => NumberArray} */
  const create = (type, values) => new (Reflect.get(globalThis, String(type)))(values);

  /** @type {(value: unknown, layout: Layout) => { data: NumberArray, size: number[] }} */
  function read(value, { type, rank, vector }) {
    const wrapper = /** @type {{ toArray?: () => unknown, value?: number[], size: number[] }} */ (
      value
    );
    if (wrapper.value) return { data: create(type, wrapper.value), size: wrapper.size };
    /** @type {unknown[]} */
    let items = [wrapper.toArray ? wrapper.toArray() : value];
    /** @type {number[]} */
    const size = [];
    while (typeof items[0] === 'object') {
      const lists = /** @type {ArrayLike<unknown>[]} */ (items);
      size.unshift(lists[0].length);
      if (lists.some((list) => list.length !== size[0])) throw new TypeError('An array is ragged');
      items = lists.length === 1 ? Array.from(lists[0]) : lists.flatMap((list) => Array.from(list));
    }
    if (vector > 1 && size.length > rank) size.shift();
    else size[0] /= vector;
    return { data: create(type, items), size };
  }

  // As in gpu.js, scalars and single vectors are fixed, and only arrays can be replaced.
  const arrays = new Map(
    plan.constants.map(([name, stored]) => [
      name,
      stored.rank > 0 && Object.hasOwn(constants, name)
        ? read(constants[name], stored)
        : { data: create(stored.type, stored.values), size: stored.size },
    ]),
  );
  const tables = plan.buffers.map(({ type, values }) => values && create(type, values));
  const [width, height] = plan.output;
  /** @type {NumberArray} */
  let frame;

  /** @param {unknown[]} args */
  function kernel(...args) {
    if (args.length !== plan.args.length) {
      throw new TypeError(`The kernel takes ${plan.args.length} arguments, not ${args.length}`);
    }
    const given = plan.args.map((layout, i) =>
      layout && layout !== 'Integer' ? read(args[i], layout) : undefined,
    );
    /** @param {{ from: string, index?: number, name?: string }} origin */
    const arrayAt = ({ from, index = 0, name = '' }) =>
      from === 'constant' ? arrays.get(name) : given[index];
    const outputs = plan.outputs.map(({ type, length }) => create(type, length));
    const buffers = plan.buffers.map((source, i) =>
      source.from === 'output' ? outputs[source.index ?? 0] : (tables[i] ?? arrayAt(source)?.data),
    );
    const params = plan.params.map((source) => {
      if (source.from === 'extent') return arrayAt(source.array)?.size[source.axis] ?? 1;
      if (source.from === 'output') return plan.output[source.axis] ?? 1;
      const value = source.from === 'seed' ? Math.random() * 2 ** 32 : Number(args[source.index]);
      return source.whole ? value | 0 : value;
    });
    if (run(...plan.size, ...buffers, ...params)) {
      throw new RangeError('The kernel went out of bounds, or a loop did not end');
    }
    if (plan.graphical) return show(outputs[0]);
    const [result, ...mapped] = plan.outputs.map(({ levels, halves }, k) => {
      const toArray = () => toRows(halves ? widen(outputs[k]) : outputs[k], levels);
      return plan.textures ? { output: plan.output, toArray, delete() {} } : toArray();
    });
    if (!plan.keys) return result;
    return { result, ...Object.fromEntries(plan.keys.map((key, k) => [key, mapped[k]])) };
  }

  /** @param {NumberArray} pixels */
  function show(pixels) {
    frame = pixels;
    const context = canvas && Object.assign(canvas, { width, height }).getContext?.('2d');
    if (!context?.putImageData) return;
    const image = context.createImageData(width, height);
    image.data.set(flip(frame, width, height));
    context.putImageData(image, 0, 0);
  }

  /** @param {boolean} [bottomFirst] */
  const getPixels = (bottomFirst) =>
    bottomFirst ? new Uint8ClampedArray(frame) : flip(frame, width, height);
  return Object.assign(kernel, { canvas, output: plan.output, getPixels });
}
