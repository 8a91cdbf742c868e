// The page's one WebGL2 context and one WebGPU device: opened when needed, and again if lost.

import { createError, warnOnce } from '../../core/errors.js';
import { GlDevice } from '../webgl/device.js';
import { GpuDevice } from '../webgpu/device.js';

const GL_ATTRIBUTES = {
  antialias: false,
  depth: false,
  powerPreference: 'high-performance',
  premultipliedAlpha: false,
};

/** @type {GlDevice | null | undefined} null if there is none to be had */
let gl;
/** @type {GpuDevice | null | undefined} likewise */
let gpu;
/** @type {Promise<GpuDevice> | undefined} */
let openingGpu;

/** @returns {OffscreenCanvas | HTMLCanvasElement} */
export function createHiddenCanvas() {
  if ('OffscreenCanvas' in globalThis) return new OffscreenCanvas(1, 1);
  return document.createElement('canvas');
}

/** @param {string} what */
function warnOfLoss(what) {
  warnOnce(`lost ${what}`, `the ${what} was lost, and the textures that only it held with it.`);
}

/** @throws ERR_NO_BACKEND with the reason */
export function openGl() {
  if (gl?.isLost()) {
    warnOfLoss('WebGL2 context');
    gl = undefined;
  }
  if (gl === undefined && 'WebGL2RenderingContext' in globalThis) {
    // Safari 16 has OffscreenCanvas, but no WebGL on it.
    const context =
      createHiddenCanvas().getContext('webgl2', GL_ATTRIBUTES) ??
      globalThis.document?.createElement('canvas').getContext('webgl2', GL_ATTRIBUTES);
    gl = context ? new GlDevice(/** @type {WebGL2RenderingContext} */ (context)) : null;
  }
  if (gl) return gl;
  throw createError('ERR_NO_BACKEND', 'WebGL2 is missing or switched off in this browser.');
}

/** Rejects with ERR_NO_BACKEND and the reason. */
export function openGpu() {
  if (gpu?.isLost()) {
    warnOfLoss('WebGPU device');
    gpu = openingGpu = undefined;
  }
  return (openingGpu ??= GpuDevice.open().then(
    (device) => (gpu = device),
    (cause) => {
      gpu = null;
      throw createError('ERR_NO_BACKEND', `WebGPU cannot start: ${cause.message}`, { cause });
    },
  ));
}

/** The context, if it is open. */
export const currentGl = () => (gl?.isLost() ? undefined : (gl ?? undefined));

/** The device, if it is open. */
export const currentGpu = () => (gpu?.isLost() ? undefined : (gpu ?? undefined));

/** False once WebGPU is known to be missing. */
export const mayHaveGpu = () => gpu !== null && Boolean(globalThis.navigator?.gpu);

export const hasGpu = () => openGpu().then(Boolean, () => false);

/** @param {{ info: import('../engine.js').Device } | undefined} device */
export const isSoftware = (device) => device?.info.type === 'software';

/** Automatic placement leaves out a software renderer, which is only the processor, used badly. */
export function requireHardware() {
  if (currentGpu() && !isSoftware(currentGpu())) return;
  if (mayHaveGpu()) hasGpu();
  const { info } = openGl();
  if (isSoftware({ info })) {
    throw createError('ERR_NO_BACKEND', `The only GPU is a software renderer: ${info.name}.`);
  }
}

/**
 * WebGPU starts in the background, and is listed once it has.
 * @param {string} [backend] the only one to list
 */
export function listDevices(backend) {
  if (backend !== 'webgl2') hasGpu();
  try {
    if (backend !== 'webgpu') openGl();
  } catch (error) {
    if (backend) throw error;
  }
  const devices = [currentGl(), currentGpu()].flatMap((device) => device?.info ?? []);
  return devices.filter((device) => (backend ?? device.backend) === device.backend);
}
