// The WebAssembly engine in Node.js. Bundles load this only once it is needed.

import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';

import { setPlatform } from '../../core/platform.js';
import { WebContext } from '../browser/context.js';
import { isBuilt, readBinary } from './binary.js';
import { listWasm } from './device.js';

setPlatform({
  wasm: {
    read: readBinary,
    plain: process.env.BREAKEVEN_OPTIMISE === '0',
    maySleep: true,
    cores: availableParallelism,
    startWorker(program, onMessage, onError) {
      const source = `import('node:worker_threads').then(({ parentPort }) => (${program})(parentPort))`;
      // The program's own flags and preloads would only slow it down.
      const worker = new Worker(source, { eval: true, execArgv: [], env: {} });
      return worker.on('message', onMessage).on('error', onError);
    },
  },
});

export const devices = () => (isBuilt() ? listWasm() : []);

/** @param {import('../engine.js').ContextOptions} options */
export const createContext = (options) => new WebContext(options);
