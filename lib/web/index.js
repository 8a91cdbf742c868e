// The platform that a browser or a Web Worker offers. lib/engine.js describes its engine.

import { allocate } from '../api/elements.js';
import { createCanvas, draw, readPicture } from './canvas.js';
import { WebContext } from './context.js';
import { hasGpu, listDevices } from './drivers.js';
import { WebSite } from './site.js';

/** @type {import('../engine.js').Engine} */
const engine = {
  devices: (backend) => listDevices(backend).map((device) => ({ ...device })),
  createContext: (options) => new WebContext(options),
  createResult: (Type, length) => /** @type {InstanceType<typeof Type>} */ (allocate(Type, length)),
};

const hasCanvas = 'OffscreenCanvas' in globalThis || 'document' in globalThis;

/** @type {import('../api/platform.js').Platform} */
export const webPlatform = {
  backends: [
    ...(hasCanvas && 'WebGL2RenderingContext' in globalThis ? ['webgl2'] : []),
    ...(globalThis.navigator?.gpu ? ['webgpu'] : []),
  ],
  loadEngine: () => engine,
  whyNoEngine: () => '',
  createSite: (work, options) => new WebSite(work, options),
  hasWebGPUAdapter: hasGpu,
  ...(hasCanvas && { createCanvas, draw, readPicture }),
};
