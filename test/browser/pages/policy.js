import { GPU } from '../../../dist/browser/index.js';

async function attempt(mode) {
  const kernel = new GPU({ mode }).createKernel((n) => Math.round(Math.exp(n)), { output: [1] });
  let sum = 0;
  for (let i = 0; i < 10; i++) sum += (await kernel(1))[0];
  return sum;
}

const outcomes = [];
for (const mode of [undefined, 'webgl2', 'webgpu']) {
  outcomes.push(await attempt(mode).catch(({ code, message }) => ({ code, message })));
}
globalThis.outcomes = outcomes;
