// gpu.js's old spellings, its settings that mean nothing here, and its feature flags. They are
// together so that the rest of the API can be written as if they did not exist.

import { checkType, typesInOrder } from '../api/arguments/declared.js';
import { Input } from '../api/input.js';
import { SETTING_NAMES, checkFunction, checkSetting, choice, flag } from '../api/settings.js';
import { oneOf, textOf } from '../core/describe.js';
import { createError } from '../core/errors.js';
import { platform } from '../core/platform.js';
import { Vocabulary } from '../core/spelling.js';
import { parse } from '../frontend/index.js';
import { renderOutput, run } from './render.js';

/** @typedef {import('../api/kernel.js').Kernel} Kernel */
/** @typedef {import('../api/callable.js').Members} Members */

/** @type {Record<string, string>} */
const MODE_SPELLINGS = { headlessgl: 'gpu', webasm: 'gpu', async: 'gpu', webgl: 'webgl2' };
const PORTABLE_MODES = ['gpu', 'cpu', 'dev', 'js'];
const MODES = [...PORTABLE_MODES, 'simd', 'opencl', 'gl', 'webgl2', 'webgpu'];

/**
 * Kept so that they can be read back, with gpu.js's defaults.
 * @type {Record<string, { initial: unknown, check: import('../api/settings.js').Check }>}
 */
const IGNORED = {
  context: { initial: null, check: (value) => value },
  dynamicArguments: { initial: false, check: flag },
  fixIntegerDivisionAccuracy: { initial: null, check: flag },
  optimizeFloatMemory: { initial: null, check: flag },
  returnType: { initial: null, check: checkType },
  strictIntegers: { initial: false, check: flag },
  tactic: { initial: null, check: choice(['speed', 'balanced', 'precision', 'performance']) },
  useLegacyEncoder: { initial: false, check: flag },
  validate: { initial: true, check: flag },
};

/**
 * @param {string} name of an ignored setting
 * @param {unknown} value
 */
export const checkIgnored = (name, value) =>
  value == null ? null : IGNORED[name].check(value, name);

export const IGNORED_NAMES = Object.keys(IGNORED);

/** @type {Record<string, string>} */
const RENAMED_SETTINGS = {
  floatOutput: 'precision',
  floatTextures: 'optimizeFloatMemory',
  outputImmutable: 'immutable',
  outputToTexture: 'pipeline',
};

/** What gpu.js documents for a kernel or its own tests pass, and is not even kept. */
const DROPPED =
  'hardcodeConstants mode onRequestFallback onRequestSwitchKernel pluginNames poolSize warnVarUsage'.split(
    ' ',
  );

export const KERNEL_SETTINGS = new Vocabulary(
  'a kernel',
  [...SETTING_NAMES, ...IGNORED_NAMES],
  [...Object.keys(RENAMED_SETTINGS), ...DROPPED],
);

/** The same for a GPU. */
export const DROPPED_OPTIONS = ['onIstanbulCoverageVariable', 'removeIstanbulCoverage'];

/** @param {string} mode */
export function plainMode(mode) {
  if (MODES.includes(mode)) return mode;
  if (Object.hasOwn(MODE_SPELLINGS, mode)) return MODE_SPELLINGS[mode];
  const here = oneOf([...PORTABLE_MODES, ...platform.backends]);
  throw createError('ERR_NO_BACKEND', `Mode '${mode}' is not supported: use ${here}`);
}

/** @type {WeakMap<LegacyGPU, Set<string>>} */
const warned = new WeakMap();

/**
 * Warns once for each GPU.
 * @param {LegacyGPU} gpu
 * @param {string} name
 * @param {string} [replacement]
 */
function warnDeprecated(gpu, name, replacement) {
  const names = warned.get(gpu) ?? new Set();
  if (names.has(name)) return;
  warned.set(gpu, names.add(name));
  const advice = replacement ? `use "${replacement}"` : 'it has no effect';
  console.warn(`breakeven: "${name}" is deprecated: ${advice}.`);
}

/**
 * @param {LegacyGPU} gpu
 * @param {Record<string, unknown>} settings
 */
export function upgradeSettings(gpu, settings) {
  let upgraded = settings;
  for (const old in RENAMED_SETTINGS) {
    if (!(old in settings)) continue;
    warnDeprecated(gpu, old, RENAMED_SETTINGS[old]);
    const isOn = flag(settings[old] ?? false, old);
    const value = old === 'floatOutput' ? (isOn ? 'single' : 'unsigned') : isOn;
    upgraded = { ...upgraded, [RENAMED_SETTINGS[old]]: value };
  }
  return upgraded;
}

/**
 * Gives a new kernel the ignored settings, and what it shares with its GPU.
 * @param {Kernel} kernel
 * @param {LegacyGPU} gpu
 * @param {Record<string, unknown>} given
 */
export function adoptSettings(kernel, gpu, given) {
  const { settings, ignored } = kernel;
  for (const name in IGNORED) {
    if (given[name] != null) ignored[name] = checkIgnored(name, given[name]);
  }
  if (given.nativeFunctions == null) settings.nativeFunctions = [...gpu.nativeFunctions];
  settings.injectedNative ??= gpu.injectedNative;
  // Where nothing can be shown, a canvas only keeps its size, and a context is only a token.
  settings.canvas ??= gpu.canvas ?? platform.createCanvas?.() ?? { width: 1, height: 1 };
  ignored.context ??= gpu.context ?? { canvas: settings.canvas };
  gpu.canvas ??= settings.canvas;
  gpu.context ??= ignored.context;
}

/** @param {string} backend */
const has = (backend) => platform.backends.includes(backend);

export class LegacyGPU {
  // Automatic placement always has somewhere to run, so the modes that mean it always work.
  static isGPUSupported = true;
  static isKernelMapSupported = true;
  static isSinglePrecisionSupported = true;
  static isWebAssemblySupported = true;

  static get isHeadlessGLSupported() {
    return has('gl');
  }

  static get isWebGLSupported() {
    return has('webgl2');
  }

  static get isWebGL2Supported() {
    return has('webgl2');
  }

  static get isGPUHTMLImageArraySupported() {
    return platform.readPicture !== undefined;
  }

  static get isWebGPUSupported() {
    return has('webgpu');
  }

  static get isCanvasSupported() {
    return 'HTMLCanvasElement' in globalThis;
  }

  static get isOffscreenCanvasSupported() {
    return 'OffscreenCanvas' in globalThis;
  }

  static async isWebGPUAvailable() {
    return has('webgpu') && Boolean(await platform.hasWebGPUAdapter?.());
  }

  static enableValidation() {}

  static disableValidation() {}

  /** @type {string | null} */
  injectedNative = null;

  /** @param {Record<string, unknown>} settings */
  constructor({ canvas, context, nativeFunctions }) {
    this.canvas = /** @type {import('../core/platform.js').Canvas | null} */ (
      checkSetting('canvas', canvas)
    );
    /** @type {unknown} */
    this.context = context ?? null;
    /** @type {unknown[]} */
    this.nativeFunctions = [];
    if (nativeFunctions) this.setNativeFunctions(nativeFunctions);
  }

  /**
   * @param {string} name
   * @param {string} source
   * @param {object} [settings]
   */
  addNativeFunction(name, source, settings) {
    this.nativeFunctions.push(checkFunction({ ...settings, name, source }));
    return this;
  }

  /** @param {unknown} functions */
  setNativeFunctions(functions) {
    this.nativeFunctions = /** @type {unknown[]} */ (
      checkSetting('nativeFunctions', functions ?? [])
    );
    return this;
  }

  /** @param {string} source */
  injectNative(source) {
    this.injectedNative = textOf(source);
    return this;
  }
}

/**
 * @param {Pick<import('../api/texture.js').Texture, 'shape' | 'kernel'>} texture
 * @returns {string}
 */
export function legacyTextureType({ shape: { kind }, kernel }) {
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
export function legacyType(value, strictIntegers) {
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
 * @param {import('../api/arguments/values.js').Form} form
 * @param {Kernel} kernel
 */
function typeOfForm(form, { ignored }) {
  if (form.shape === null) {
    if (form.kind === 'boolean') return 'Boolean';
    return ignored.strictIntegers && form.kind !== 'float' ? 'Integer' : 'Float';
  }
  if (form.given === 'texture') return legacyTextureType({ shape: form.shape, kernel: null });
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
        legacyType(value, ignored.strictIntegers),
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
 * @param {string} name
 * @param {string} [replacement]
 * @param {(kernel: Kernel, value: unknown) => unknown} [action]
 * @returns {[string, Members['methods'][string]]}
 */
function deprecated(name, replacement, action) {
  return [
    name,
    (kernel, /** @type {unknown} */ value) => {
      warnDeprecated(kernel.gpu, name, replacement);
      return action?.(kernel, value);
    },
  ];
}

/**
 * @param {Kernel} kernel
 * @param {'functions' | 'nativeFunctions' | 'subKernels'} name
 * @param {unknown} additions
 */
function append(kernel, name, additions) {
  const checked = /** @type {unknown[]} */ (checkSetting(name, additions ?? []));
  kernel.configure(name, [...(kernel.settings[name] ?? []), ...checked]);
}

/** @type {Members} */
export const LEGACY_MEMBERS = {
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
    addSubKernel(kernel, /** @type {{ name?: string }} */ subKernel) {
      checkSetting('subKernels', [subKernel]);
      if (subKernel.name == null)
        throw createError('ERR_SETTING', 'subKernel missing "name" property');
      append(kernel, 'subKernels', [subKernel]);
    },
    run,
    renderOutput,
    ...Object.fromEntries([
      deprecated('setDimensions', 'setOutput', (kernel, size) => kernel.configure('output', size)),
      deprecated('setOutputToTexture', 'setPipeline', (kernel, on) =>
        kernel.configure('pipeline', on),
      ),
      deprecated('setFloatTextures', 'setOptimizeFloatMemory', ({ ignored }, on) => {
        ignored.optimizeFloatMemory = checkIgnored('optimizeFloatMemory', on);
      }),
      deprecated('setHardcodeConstants', 'setDynamicOutput', (kernel, on) => {
        kernel.configure('dynamicOutput', on);
      }),
      deprecated('setWarnVarUsage'),
      deprecated('getCanvas', 'canvas', ({ settings }) => settings.canvas),
      deprecated('getWebGl', 'context', ({ ignored }) => ignored.context),
    ]),
  },
};
