// The platform that a browser or a Web Worker offers. lib/engines/engine.js describes its engine.

import { listWasm } from '../wasm/device.js';
import { capturer, createCanvas, draw, readPicture } from './canvas.js';
import { WebContext, createArray } from './context.js';
import { BROWSER_COSTS } from './costs.js';
import { download } from './download.js';
import { hasGpu, listDevices } from './drivers.js';

/** @type {import('../engine.js').Engine} */
const engine = {
  devices: (backend) =>
    [...listWasm(), ...listDevices()]
      .filter((device) => (backend ?? device.backend) === device.backend)
      .map((device) => ({ ...device })),
  createContext: (options) => new WebContext(options),
  createResult: createArray,
};

const hasCanvas = 'OffscreenCanvas' in globalThis || 'document' in globalThis;

/** @type {NonNullable<import('../../core/platform.js').WasmHost['startWorker']>} */
function startWorker(program, onMessage, onError) {
  const url = URL.createObjectURL(new Blob([`(${program})(self)`], { type: 'text/javascript' }));
  return Object.assign(new Worker(url), {
    onmessage: (/** @type {MessageEvent} */ { data }) => onMessage(data),
    onerror: onError,
  });
}

/** @type {typeof import('../../core/platform.js').platform} */
export const webPlatform = {
  backends: [
    'wasm',
    ...(hasCanvas && 'WebGL2RenderingContext' in globalThis ? ['webgl2'] : []),
    ...(globalThis.navigator?.gpu ? ['webgpu'] : []),
  ],
  engine,
  wasm: {
    read: download,
    cores: () => navigator.hardwareConcurrency || 1,
    maySleep: 'DedicatedWorkerGlobalScope' in globalThis,
    ...(globalThis.crossOriginIsolated && 'Worker' in globalThis && { startWorker }),
  },
  costs: BROWSER_COSTS,
  hasDriverMath: true,
  hasWebGPUAdapter: hasGpu,
  ...(hasCanvas && { capturer, createCanvas, draw, readPicture }),
};
