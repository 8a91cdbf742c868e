// The entry point for a script tag, and for those who import gpu.js's script as a module.

import GPU from './browser.js';

Object.assign(globalThis, { GPU });

export * from './browser.js';
export default GPU;
