// The platform that a browser or a Web Worker offers. lib/engines/engine.js describes its engine.

import { createCanvas, draw, readPicture } from './canvas.js';
import { WebContext, createArray } from './context.js';
import { BROWSER_COSTS } from './costs.js';
import { hasGpu, listDevices } from './drivers.js';

/** @type {import('../engine.js').Engine} */
const engine = {
  devices: (backend) => listDevices(backend).map((device) => ({ ...device })),
  createContext: (options) => new WebContext(options),
  createResult: createArray,
};

const hasCanvas = 'OffscreenCanvas' in globalThis || 'document' in globalThis;

/** @type {import('../../core/platform.js').Platform} */
export const webPlatform = {
  backends: [
    ...(hasCanvas && 'WebGL2RenderingContext' in globalThis ? ['webgl2'] : []),
    ...(globalThis.navigator?.gpu ? ['webgpu'] : []),
  ],
  loadEngine: () => engine,
  whyNoEngine: () => '',
  costs: BROWSER_COSTS,
  hasWebGPUAdapter: hasGpu,
  ...(hasCanvas && { createCanvas, draw, readPicture }),
};
