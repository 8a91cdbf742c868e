// Gives kernels and textures the members that gpu.js's have.

import { typesInOrder } from '../api/arguments/declared.js';
import { addMembers } from '../api/callable.js';
import { Input } from '../api/input.js';
import { checkSetting } from '../api/settings.js';
import { Texture } from '../api/texture.js';
import { textOf } from '../core/describe.js';
import { parse } from '../frontend/index.js';
import { kernelToJSON } from './json.js';
import { renderOutput, run } from './render.js';
import { IGNORED, checkIgnored } from './settings.js';
import { standaloneSource } from './standalone.js';

/** @typedef {import('../api/kernel.js').Kernel} Kernel */
/** @typedef {import('../api/callable.js').Members} Members */

/**
 * @param {Pick<Texture, 'shape' | 'kernel'>} texture
 * @returns {string}
 */
function textureType({ shape: { kind }, kernel }) {
  if (kind.vector === 1 && kernel?.settings.precision === 'unsigned') return 'NumberTexture';
  if (kind.vector === 1 && kernel?.ignored.optimizeFloatMemory)
    return 'MemoryOptimizedNumberTexture';
  return `ArrayTexture(${kind.vector})`;
}

/**
 * gpu.js's name for the type of a value.
 * @param {unknown} value
 * @param {unknown} [strictIntegers]
 */
function typeOfValue(value, strictIntegers) {
  if (typeof value === 'boolean') return 'Boolean';
  if (typeof value === 'number')
    return strictIntegers && Number.isInteger(value) ? 'Integer' : 'Float';
  if (typeof value !== 'object' || value === null) return 'Unknown';
  if (value instanceof Input) return 'Input';
  if ('length' in value || 'byteLength' in value) return 'Array';
  if ('width' in value) return 'videoWidth' in value ? 'HTMLVideo' : 'HTMLImage';
  return 'type' in value ? textOf(value.type) : 'Unknown';
}

/**
 * @param {import('../api/arguments/values.js').ArgumentForm} form
 * @param {Kernel} kernel
 */
function typeOfForm(form, { ignored }) {
  if (form.shape === null) {
    if (form.kind === 'boolean') return 'Boolean';
    return ignored.strictIntegers && form.kind !== 'float' ? 'Integer' : 'Float';
  }
  if (form.given === 'texture') return textureType({ shape: form.shape, kernel: null });
  if (form.given === 'picture') return 'HTMLImage';
  return form.inputSize ? 'Input' : 'Array';
}

/**
 * Once a kernel is built, gpu.js shows the types that it found beside those that were declared.
 * @type {Members['properties']}
 */
const TYPES = {
  argumentTypes: {
    get(kernel) {
      const { settings, lastPrepared, source } = kernel;
      if (!settings.argumentTypes && !lastPrepared) return null;
      const declared = typesInOrder(settings.argumentTypes, parse(source));
      return (
        lastPrepared?.forms.map((form, i) => declared[i] ?? typeOfForm(form, kernel)) ?? declared
      );
    },
    set: (kernel, types) => kernel.configure('argumentTypes', types),
  },
  constantTypes: {
    get({ settings: { constants, constantTypes }, built, ignored }) {
      if (!built) return constantTypes;
      const found = Object.entries(constants ?? {}).map(([name, value]) => [
        name,
        typeOfValue(value, ignored.strictIntegers),
      ]);
      return { ...Object.fromEntries(found), ...constantTypes };
    },
    set: (kernel, types) => kernel.configure('constantTypes', types),
  },
  returnType: {
    get({ ignored, lastPrepared, settings }) {
      if (ignored.returnType || !lastPrepared || settings.graphical)
        return ignored.returnType ?? null;
      const { vector } = lastPrepared.results.shapes[0].kind;
      return vector > 1 ? `Array(${vector})` : 'Number';
    },
    set: ({ ignored }, type) => void (ignored.returnType = checkIgnored('returnType', type)),
  },
  argumentNames: { get: ({ source }) => [...parse(source).parameters] },
  texture: { get: ({ handles }) => handles[0] ?? null },
  mappedTextures: { get: ({ handles }) => (handles.length > 1 ? handles.slice(1) : null) },
};

/**
 * @param {Kernel} kernel
 * @param {'functions' | 'nativeFunctions'} name
 * @param {unknown} additions
 */
function append(kernel, name, additions) {
  const checked = /** @type {unknown[]} */ (checkSetting(name, additions ?? []));
  kernel.configure(name, [...(kernel.settings[name] ?? []), ...checked]);
}

addMembers({
  properties: {
    ...Object.fromEntries(
      Object.entries(IGNORED).map(([name, { initial }]) => [
        name,
        {
          get: ({ ignored }) => ignored[name] ?? initial,
          set: ({ ignored }, value) => void (ignored[name] = checkIgnored(name, value)),
        },
      ]),
    ),
    ...TYPES,
  },
  methods: {
    // On a kernel, gpu.js's `setFunctions` adds to those that it has.
    setFunctions: (kernel, list) => append(kernel, 'functions', list),
    setNativeFunctions: (kernel, list) => append(kernel, 'nativeFunctions', list),
    addNativeFunction: (kernel, name, source, /** @type {object} */ settings) =>
      append(kernel, 'nativeFunctions', [{ ...settings, name, source }]),
    run,
    renderOutput,
    toJSON: kernelToJSON,
    toString: standaloneSource,
  },
});

Object.defineProperties(Texture.prototype, {
  type: {
    configurable: true,
    get() {
      return textureType(this);
    },
  },
  // The data is left out, as reading it may be slow.
  toJSON: {
    configurable: true,
    writable: true,
    value() {
      return { output: this.output, type: this.type };
    },
  },
});
