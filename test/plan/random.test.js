// Random plans against the same calls made one by one. PLAN_RUNS and PLAN_SEED make a long run.

import assert from 'node:assert/strict';

import fc from 'fast-check';
import t from 'tap';

import { GPU } from '../../lib/index.js';
import { Plan } from '../../lib/ops/index.js';
import { canTest } from '../conformance/backends.js';
import { Direct, Window, numbers, perform, programs } from './programs.js';

t.setTimeout(3_600_000);

const RUNS = { js: 60, simd: 150, replayed: 30, opencl: 3, gl: 10 };
const reference = new Direct(new GPU({ mode: 'js' }));

/** Zeros of either sign are equal here. */
const plain = (array) => Array.from(array, (value) => value + 0);

async function check(gpu, program) {
  const { length } = program;
  let state;
  const plan = new Plan(gpu, (recorder) => {
    state = recorder.state(numbers(length, 1));
    const constant = recorder.constant(numbers(length, 2));
    const [array, number] = [recorder.input([length]), recorder.scalar('small')];
    return perform(recorder, program, { state, constant, array, number });
  });
  const kept = new Window(numbers(length, 1));
  for (const number of [2, 0, 3]) {
    const data = numbers(length, 3 + number);
    const given = { constant: new Window(numbers(length, 2)), array: new Window(data), number };
    const expected = perform(reference, program, { ...given, state: kept });
    const texture = gpu.upload(data);
    const results =
      number === 3 ? await plan.runAsync(data, number) : plan.run(number ? data : texture, number);
    texture.delete();
    assert.deepEqual(
      results.map(plain),
      expected.map((window) => plain(window.data)),
    );
    assert.deepEqual(plain(plan.read(state)), plain(kept.data));
  }
  plan.destroy();
}

for (const [name, runs] of Object.entries(RUNS)) {
  t.test(`random plans agree with single calls [${name}]`, { timeout: 0 }, async (t) => {
    const mode = name === 'replayed' ? 'simd' : name;
    if (!canTest(t, mode)) return;
    const gpu = new GPU({ mode });
    t.teardown(() => gpu.destroy());
    // As on an engine that has no plans of its own.
    if (name === 'replayed') gpu.session.context().createPlan = undefined;
    const numRuns = Math.ceil(runs * Number(process.env.PLAN_RUNS ?? 1));
    const seed = Number(process.env.PLAN_SEED ?? 1);
    const property = fc.asyncProperty(programs, (program) => check(gpu, program));
    await t.resolves(fc.assert(property, { numRuns, seed, includeErrorInReport: true }));
    t.equal(gpu.memory().live, 0);
  });
}
