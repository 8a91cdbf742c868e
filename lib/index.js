// The entry point for Node.js.

import { setPlatform } from './core/platform.js';
import { loadEngine, whyNoEngine } from './engines/native/index.js';

setPlatform({
  backends: ['simd', 'opencl', 'gl'],
  loadEngine,
  whyNoEngine,
  defaultDevice: () => globalThis.process.env.BREAKEVEN_DEVICE || undefined,
});

export * from './compat/index.js';
