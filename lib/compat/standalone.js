// `kernel.toString()`: the source of a factory for a kernel that needs no library.

import { flipPixels } from '../api/arguments/pictures.js';
import { scalarForm } from '../api/arguments/values.js';
import { Call } from '../api/call/call.js';
import { hasCellForEach } from '../api/call/sizes.js';
import { widenHalves } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { nest, shapeOf } from '../core/shape.js';
import { jsSource } from '../engines/js/index.js';
import { parse } from '../frontend/index.js';
import { storeArrays, storeNumber } from './json.js';

/** @typedef {import('../api/kernel.js').Kernel} Kernel */
/** @typedef {import('../api/arguments/values.js').ArgumentForm} ArgumentForm */
/** @typedef {import('../engines/engine.js').NumberArray} NumberArray */
/** @typedef {{ type: string, element: string, rank: number, vector: number }} Layout */
/** @typedef {(number | string)[]} Values */

/**
 * The fields of an input, a texture, a picture, a buffer and an array.
 * @typedef {{ value?: number[], size: number[], halves?: boolean, toArray?: () => unknown,
 *   data?: NumberArray, width: number, height: number, slice?: unknown, length?: number }} Given
 */

/**
 * Everything about the kernel but its code. It is written out as JSON.
 * @typedef {object} Description
 * @property {number[]} size
 * @property {number[]} output
 * @property {(Layout | 'Integer' | null)[]} args
 * @property {[string, Layout & { size: number[], values: Values }][]} constants the arrays
 * @property {({ from: string, index?: number, name?: string, type?: string, values?: Values })[]} buffers
 * @property {(import('../frontend/index.js').ParameterSource & { whole: boolean })[]} params
 * @property {{ type: string, length: number, levels: number[], halves: boolean }[]} outputs
 * @property {{ index: number, threads: number[] }[]} ownReads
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
  const parts = kernel.withBuild((own) => {
    // It cannot change its arithmetic later, and JavaScript is no faster in single.
    const build = own.arithmetic === 'fitting' ? own.inDouble() : own;
    const { parameters } = build;
    const given =
      args.length === 0 && example ? example : parameters.read(args).map(({ form }) => form);
    if (given.some(({ path }) => path)) return null;
    const forms = given.map((form, i) => generalise(form, parameters.slots[i]));
    const call = new Call(kernel, build, forms, { ...kernel.grid(), servesAnySize: true });
    // Names are only ever in strings, and cannot end a page's script element either.
    return [jsSource(call.js.compiled), JSON.stringify(describeCall(call)).replace(/</g, '\\x3c')];
  });
  if (parts === null && args.length === 0) return kernel.source;
  if (parts === null) {
    const message =
      'A standalone kernel takes only numbers and arrays: put objects and scope in constants';
    throw createError('ERR_UNSUPPORTED', message);
  }
  return (
    'function (settings) {\n' +
    `return (${createStandalone})(settings || {}, ${parts.join(',\n')},\n` +
    `${[nest, widenHalves, flipPixels, hasCellForEach].join(',\n')});\n}`
  );
}

/**
 * The code must be right for any numbers, and not only for ones like the example's.
 * @param {ArgumentForm} form
 * @param {import('../api/arguments/values.js').Slot} slot
 * @returns {ArgumentForm}
 */
function generalise(form, { declared, keeping }) {
  if (form.shape !== null && form.given === 'numbers' && keeping === 'double') {
    const { size, kind } = form.shape;
    return { ...form, shape: shapeOf('float64', size, kind.vector) };
  }
  if (form.shape !== null || form.kind === 'boolean') return form;
  return scalarForm(declared === 'Integer' ? 'whole' : 'float');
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
  /** @param {import('../core/shape.js').Shape} shape */
  const layoutOf = ({ Type, kind }) => ({ type: Type.name, ...kind });
  const isTextures = results.style === 'textures' || results.style === 'sameTextures';
  return {
    size,
    output: grid.output,
    args: forms.map(({ shape }, i) => {
      if (shape) return layoutOf(shape);
      return build.parameters.slots[i].declared === 'Integer' ? 'Integer' : null;
    }),
    constants: storeArrays(build).map(({ name, shape, values }) => [
      name,
      { ...layoutOf(shape), size: shape.size, values },
    ]),
    buffers: compiled.buffers.map((source) =>
      source.from === 'table'
        ? {
            from: 'table',
            type: source.data.constructor.name,
            values: Array.from(source.data, storeNumber),
          }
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
    ownReads: compiled.ownReads
      .filter(({ isCopied }) => !(isCopied && isTextures))
      .map(({ index, axes }) => ({ index, threads: axes.map((axis) => grid.threads[axis] ?? 1) })),
    keys: results.keys,
    graphical: results.style === 'frame',
    textures: isTextures,
  };
}

/**
 * This function's source is the body of the factory, so it uses nothing outside itself.
 * @param {{ canvas?: HTMLCanvasElement, constants?: Record<string, unknown> }} settings
 * @param {import('../engines/js/index.js').JsKernel} run
 * @param {Description} plan
 * @param {typeof nest} toRows
 * @param {typeof widenHalves} widen
 * @param {typeof flipPixels} flip
 * @param {typeof hasCellForEach} covers
 */
function createStandalone({ canvas, constants = {} }, run, plan, toRows, widen, flip, covers) {
  /** @type {(type: unknown, values: unknown) => NumberArray} */
  const create = (type, values) => new (Reflect.get(globalThis, String(type)))(values);

  /** @type {(message: string, code?: string) => never} */
  const refuse = (message, code = 'ERR_ARGUMENT') => {
    throw Object.assign(new TypeError(message), { code });
  };

  /** @type {(value: unknown, layout: Layout) => { data: NumberArray, size: number[] }} */
  function read(value, { type, element, rank, vector }) {
    const given = /** @type {Given} */ (value ?? 0);
    if ((element === 'float16') !== Boolean(given.halves)) refuse('Only input() holds float16');
    if (given.data) {
      const size = [given.width, given.height];
      return { data: create(type, flip(given.data, size[0], size[1])), size };
    }
    const isBuffer = given.length === undefined && given.slice;
    /** @type {unknown[]} */
    let items = given.value ?? [
      given.toArray?.() ?? (isBuffer ? create('Float32Array', given) : given),
    ];
    /** @type {number[]} */
    const size = given.value ? [...given.size] : [];
    while (typeof items[0] === 'object') {
      const lists = /** @type {ArrayLike<unknown>[]} */ (items);
      size.unshift(lists[0]?.length);
      if (!(size[0] >= 0) || size.length > 4 || lists.some((list) => list?.length !== size[0]))
        break;
      items = lists.length === 1 ? Array.from(lists[0]) : lists.flatMap((list) => Array.from(list));
    }
    if (size.length === 0 || !items.every(isNumber))
      refuse('An array is missing, ragged or not of numbers');
    if (vector > 1 && size.length > rank) size.shift();
    else size[0] /= vector;
    return { data: create(type, items), size };
  }

  /** @param {unknown} value */
  function isNumber(value) {
    return typeof value === 'number' || typeof value === 'boolean';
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
      refuse(`The kernel takes ${plan.args.length} arguments, not ${args.length}`);
    }
    const given = plan.args.map((layout, i) => {
      if (layout && layout !== 'Integer') return read(args[i], layout);
      return isNumber(args[i]) ? undefined : refuse(`Argument ${i} must be a number`);
    });
    for (const { index, threads } of plan.ownReads) {
      if (plan.size.includes(0) || covers(threads, given[index]?.size ?? [])) continue;
      refuse(`Argument ${index} is too short for the output`, 'ERR_OUT_OF_BOUNDS');
    }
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
      if (source.from === 'seed') return (Math.random() * 2 ** 32) | 0;
      const given = Number(args[source.index]);
      const value = plan.args[source.index] === 'Integer' ? Math.trunc(given) : given;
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
