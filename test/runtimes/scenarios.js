// What differs between runtimes: their Node-API, their collectors, their Workers and their exit.
// Any of them can run this file. It takes a scenario's name, and prints the result as JSON.
import process from 'node:process';
import { Worker } from 'node:worker_threads';

import { cases, runCase } from '../conformance/suite.js';

const LIBRARY = new URL('../../dist/node/index.js', import.meta.url).href;
const ADD_ONE = 'function (a) { return a[this.thread.x] + 1; }';
const MB = 2 ** 20;

// In these the reference differs. Bun's pow is less exact and Deno's atan2 loses the sign of zero,
// and Bun rewrites `5 % zero` as NaN, which is no whole value.
const BY_ENGINE = /^Math\.pow, atan2.* in float64|^a constant division by zero/;

async function dropTextures(options) {
  const { GPU } = await import(LIBRARY);
  const settings = { output: [MB], pipeline: true, immutable: true };
  const step = new GPU(options).createKernel(ADD_ONE, settings);
  let state = new Float32Array(MB);
  for (let i = 0; i < 250; i++) state = step(state);
  return { last: state.toArray()[0], megabytes: process.memoryUsage().rss / MB };
}

const scenarios = {
  async conformance() {
    const library = await import(LIBRARY);
    const failures = [];
    const isNode = !process.versions.bun && !process.versions.deno;
    for (const testCase of cases.filter(({ name }) => isNode || !BY_ENGINE.test(name))) {
      const problems = await runCase(library, { mode: 'simd' }, testCase);
      if (problems.length > 0) failures.push({ name: testCase.name, problems });
    }
    return { ran: cases.length, failures };
  },

  dropped: () => dropTextures({}),
  limited: () => dropTextures({ mode: 'simd', memoryLimit: 32 * MB }),

  async droppedWithFixedFlags() {
    const { default: v8 } = await import('node:v8');
    v8.setFlagsFromString = () => {
      throw new Error('The flags are fixed');
    };
    return dropTextures({});
  },

  async later() {
    const { GPU } = await import(LIBRARY);
    const { sum } = await import(new URL('ops.js', LIBRARY).href);
    const gpu = new GPU({ mode: 'simd' });
    const addOne = gpu.createKernel(ADD_ONE, { output: [5000] });
    const values = gpu.alloc(Float32Array, 5000).fill(1);
    const pipeline = gpu.createPipeline((a) => sum(gpu, addOne(addOne(a))));
    const [cells, total] = await Promise.all([addOne.exec(values), pipeline(values)]);
    await gpu.destroy();
    return [cells[4999], total];
  },

  // The main thread never loads the addon, so each Worker's end may unload it.
  async workers() {
    const answers = [];
    for (let round = 0; round < 3; round++) {
      const worker = new Worker(new URL('worker.js', import.meta.url), { workerData: round });
      worker.on('message', (answer) => answers.push(answer));
      await new Promise((resolve, reject) => worker.on('exit', resolve).on('error', reject));
    }
    return answers;
  },

  async exit() {
    const { GPU } = await import(LIBRARY);
    const spin = new GPU({ mode: 'simd' }).createKernel(
      'function (n) { let v = this.thread.x; for (let i = 0; i < n; i++) v = (v * 3 + 1) % 1021; return v; }',
      { output: [4096] },
    );
    for (let i = 0; i < 1000; i++) spin.exec(1e5);
    process.exit(7);
  },

  async drivers() {
    const { GPU } = await import(LIBRARY);
    return process.argv
      .slice(3)
      .map((mode) => new GPU({ mode }).createKernel(ADD_ONE, { output: [2] })([1, 2])[1]);
  },
};

console.log(JSON.stringify(await scenarios[process.argv[2]]()));
