// The entry point for Node.js.

import { setPlatform } from './core/platform.js';
import { NATIVE_COSTS } from './engines/native/costs.js';
import { loadEngine, whyNoEngine } from './engines/native/index.js';

setPlatform({
  backends: ['simd', 'opencl', 'gl'],
  loadEngine,
  whyNoEngine,
  costs: NATIVE_COSTS,
  defaultDevice: () => globalThis.process.env.BREAKEVEN_DEVICE || undefined,
});

export * from './compat/index.js';
