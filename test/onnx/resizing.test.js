// A program that was made with open sizes must do, at any other shape, just what a new one would.
// ONNX's own cases supply the graphs, and each length of their inputs is varied in turn.
import fs from 'node:fs';
import path from 'node:path';

import t from 'tap';

import { GPU } from '../../lib/index.js';
import { readTensor } from '../../lib/onnx/constants.js';
import { InferenceSession, Tensor } from '../../lib/onnx/index.js';
import { Lowering } from '../../lib/onnx/lower.js';
import { decodeModel, decodeTensor } from '../../lib/onnx/messages.js';
import { readModel } from '../../lib/onnx/model.js';
import { canTest } from '../conformance/backends.js';
import { CASES, lacksCases, mismatch } from './support.js';

const EVERY = process.env.BREAKEVEN_ONNX_ALL ? { js: 1, simd: 1 } : { js: 7, simd: 29 };
const CHANGES = [0, 3, 4, 9, -1, 1];

function openAnyShape(folder, mode) {
  const model = readModel(decodeModel(fs.readFileSync(`${folder}/model.onnx`)));
  for (const port of model.inputs) port.shape = undefined;
  return new InferenceSession(model, new GPU({ mode, checkBounds: false }));
}

/** Short lists of integers are shapes or axes, and stay as they are. */
function stretched({ type, data, dims }, length, change) {
  if (type === 'int64' && dims.length === 1) return new Tensor(type, data, dims);
  const others = dims.map((dim) => (dim === length ? dim + change : dim));
  const values = { length: others.reduce((a, b) => a * b, 1) };
  const repeated = data.constructor.from(values, (_, i) => data[i % data.length]);
  return new Tensor(type, repeated, others);
}

function differenceOf(got, wanted) {
  if (got instanceof Error || wanted instanceof Error) {
    return got.code && got.code === wanted.code ? undefined : `${got.stack ?? got}, not ${wanted}`;
  }
  return Object.keys(wanted)
    .map((name) => mismatch(got[name], wanted[name]))
    .find(Boolean);
}

async function check(folder, mode, lowerings) {
  let inputs;
  try {
    const session = openAnyShape(folder, mode);
    await session.release();
    inputs = session.inputNames.map((name, i) => {
      const bytes = fs.readFileSync(`${folder}/test_data_set_0/input_${i}.pb`);
      return [name, readTensor(decodeTensor(bytes))];
    });
  } catch (error) {
    if (error.code === 'ERR_UNSUPPORTED') return { resized: 0 };
    throw error;
  }
  const lengths = new Set(inputs.flatMap(([, { dims }]) => dims));
  let resized = 0;
  for (const length of inputs.every(([, { size }]) => size > 0 && size < 2000) ? lengths : []) {
    const session = openAnyShape(folder, mode);
    for (const change of CHANGES) {
      const feeds = Object.fromEntries(
        inputs.map(([name, x]) => [name, stretched(x, length, change)]),
      );
      const before = lowerings.calls.length;
      const got = await session.run(feeds).catch((error) => error);
      if (lowerings.calls.length === before) resized++;
      const fresh = openAnyShape(folder, mode);
      const problem = differenceOf(got, await fresh.run(feeds).catch((error) => error));
      await fresh.release();
      if (problem) return { resized, problem: `with ${length + change} for ${length}: ${problem}` };
    }
    await session.release();
  }
  return { resized };
}

for (const [mode, every] of Object.entries(EVERY)) {
  t.test(`resized programs agree with new ones [${mode}]`, { skip: lacksCases }, async (t) => {
    if (!canTest(t, mode)) return;
    const root = process.env.BREAKEVEN_ONNX_CASES ?? path.join(CASES, 'node');
    const names = fs.readdirSync(root).filter((_, i) => i % every === 0);
    const lowerings = t.capture(Lowering.prototype, 'lower', Lowering.prototype.lower);
    let resized = 0;
    for (const name of names) {
      const outcome = await check(path.join(root, name), mode, lowerings);
      lowerings();
      t.equal(outcome.problem, undefined, `${name} ${outcome.problem ?? ''}`);
      resized += outcome.resized;
    }
    t.ok(resized > 2 * names.length, `${resized} runs did not walk their graph`);
  });
}
