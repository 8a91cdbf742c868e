// In gpu.js each backend has a class of kernel, and programs read its statics to see which they have.

import { Kernel } from '../api/kernel.js';
import { platform } from '../core/platform.js';
import { DevKernel } from './dev.js';

const FEATURES = Object.freeze({
  kernelMap: true,
  isDrawBuffers: true,
  isFloatRead: true,
  isTextureFloat: true,
  isIntegerDivisionAccurate: true,
  isSpeedTacticSupported: true,
  channelCount: 4,
  // There is no such limit. Programs size their data by this, so it is a common GPU's.
  maxTextureSize: 16384,
});

class PlacedKernel extends Kernel {
  static mode = 'gpu';
  static features = FEATURES;

  /** @returns {boolean} */
  static get isSupported() {
    return true;
  }
}

export class CPUKernel extends PlacedKernel {
  static mode = 'cpu';
}

export class HeadlessGLKernel extends PlacedKernel {
  static get isSupported() {
    return platform.backends.includes('gl');
  }
}

export class WebGLKernel extends PlacedKernel {
  static get isSupported() {
    return platform.backends.includes('webgl2');
  }
}

export class WebGL2Kernel extends WebGLKernel {}

/** @type {Record<string, typeof Kernel>} */
const classes = { cpu: CPUKernel, dev: DevKernel, webgl2: WebGL2Kernel };

/**
 * @param {string} mode a session's
 * @returns {typeof Kernel}
 */
export function kernelClassFor(mode) {
  if (mode === 'gpu') return WebGLKernel.isSupported ? WebGL2Kernel : HeadlessGLKernel;
  return (classes[mode] ??= class PinnedKernel extends PlacedKernel {
    static mode = mode;
  });
}
