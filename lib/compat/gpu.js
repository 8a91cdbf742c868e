// The public `GPU`: breakeven's own, with gpu.js's flags, native functions, canvas and stored kernels.

import { BaseGPU } from '../api/gpu.js';
import {
  KERNEL_SETTINGS,
  checkFunction,
  checkSetting,
  checkSettingsObject,
} from '../api/settings.js';
import { textOf } from '../core/describe.js';
import { platform } from '../core/platform.js';
import { combineKernels } from './combine.js';
import { kernelFromJSON } from './json.js';
import { kernelClassFor } from './kernel-classes.js';
import { IGNORED_NAMES, checkIgnored } from './settings.js';

/** @param {string} backend */
const has = (backend) => platform.backends.includes(backend);

export class GPU extends BaseGPU {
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
  /** @type {unknown[]} */
  nativeFunctions = [];

  /** @param {unknown} [options] */
  constructor(options) {
    super(options);
    const { canvas, context, nativeFunctions } = Object(options);
    this.Kernel = kernelClassFor(this.session.mode);
    this.canvas = /** @type {import('../core/platform.js').Canvas | null} */ (
      checkSetting('canvas', canvas)
    );
    /** @type {unknown} */
    this.context = context ?? null;
    if (nativeFunctions) this.setNativeFunctions(nativeFunctions);
  }

  /**
   * @param {unknown} source a function, its text, or what `kernel.toJSON()` gave
   * @param {unknown} [options]
   * @returns {import('../api/callable.js').Callable}
   */
  createKernel(source, options) {
    const given = checkSettingsObject(options, 'A kernel');
    if (typeof source === 'object' && source !== null) {
      KERNEL_SETTINGS.check(given);
      const stored = kernelFromJSON(source);
      return this.createKernel(stored.source, { ...stored.settings, ...given });
    }
    const callable = super.createKernel(source, given);
    const { settings, ignored } = callable.kernel;
    for (const name of IGNORED_NAMES) {
      if (given[name] != null) ignored[name] = checkIgnored(name, given[name]);
    }
    if (given.nativeFunctions == null) settings.nativeFunctions = [...this.nativeFunctions];
    settings.injectedNative ??= this.injectedNative;
    // Where nothing can be shown, a canvas only keeps its size, and a context is only a token.
    settings.canvas ??= this.canvas ?? platform.createCanvas?.() ?? { width: 1, height: 1 };
    ignored.context ??= this.context ?? { canvas: settings.canvas };
    this.canvas ??= settings.canvas;
    this.context ??= ignored.context;
    return callable;
  }

  /** @param {unknown[]} parts the kernels, then the function that calls them */
  combineKernels(...parts) {
    return combineKernels(parts);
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
