// The entry point for Node.js.

import { types } from 'node:util';

import { setPlatform } from './core/platform.js';
import { readClosure } from './engines/native/closures.js';
import { NATIVE_COSTS } from './engines/native/costs.js';
import { loadEngine, whyNoEngine } from './engines/native/index.js';

setPlatform({
  backends: ['simd', 'opencl', 'gl'],
  loadEngine,
  whyNoEngine,
  costs: NATIVE_COSTS,
  isProxy: types.isProxy,
  readClosure,
  defaultDevice: () => globalThis.process.env.BREAKEVEN_DEVICE || undefined,
});

export * from './compat/index.js';
