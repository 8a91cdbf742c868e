// The entry point for a script tag. gpu.js's global has been both the class and a namespace, and
// pages are written for either, so this one is both: `new GPU()` and `new GPU.GPU()`.

import api from './browser.js';

Object.assign(globalThis, { GPU: Object.assign(api.GPU, api) });
