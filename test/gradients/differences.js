// Compares `valueAndGrad` with central differences of the same function's values, in double.

import { Input } from '../../lib/index.js';
import { Plan, sum, valueAndGrad } from '../../lib/ops/index.js';

const STEP = 2 ** -18;

/** Numbers from -1 to 1 that float32 holds, and that seldom tie. */
export function noise(length, seed = 1, Type = Float64Array) {
  let state = Math.imul(seed + 1, 0x9e3779b9);
  return Type.from({ length }, () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return Math.fround(Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) / 2 ** 31);
  });
}

export const dataOf = (arg) => (arg instanceof Input ? arg.value : arg);

/** The same argument with other data. */
const holding = (arg, data) => (arg instanceof Input ? new Input(data, arg.size) : data);

export const inSingle = (args) =>
  args.map((arg) =>
    dataOf(arg) instanceof Float64Array ? holding(arg, Float32Array.from(dataOf(arg))) : arg,
  );

function weigh(values) {
  return values[this.thread.x] * Math.cos((this.thread.x % 61) * 1.75);
}

/** Makes a function that gives any handle into one that gives a number, which depends on all of it. */
export function weighed(gpu, fn) {
  return (...args) => {
    const result = fn(gpu, ...args);
    const kernel = gpu.createKernel(weigh, { output: [result.length] });
    return sum(gpu, kernel(result.flat()));
  };
}

/**
 * The derivatives along some directions: each element of a short argument, and random ones for a long one.
 * One that lies across a kink or a step is left out.
 * @param {(args: unknown[]) => number} valueAt
 * @returns {{ argument: number, direction: Float64Array, slope: number }[]}
 */
export function centralDifferences(valueAt, args, wrt, mostElements = 24) {
  const middle = valueAt(args);
  return wrt.flatMap((argument) => {
    const data = dataOf(args[argument]);
    const { length = 1 } = data;
    const directions =
      length <= mostElements
        ? Array.from({ length }, (_, i) => new Float64Array(length).fill(1, i, i + 1))
        : [1, 2, 3, 4].map((seed) => noise(length, 100 + seed));
    return directions.flatMap((direction) => {
      const at = (step) => {
        const moved =
          typeof data === 'number'
            ? data + step
            : data.map((value, i) => value + step * direction[i]);
        return valueAt(args.with(argument, holding(args[argument], moved)));
      };
      const [after, before] = [at(STEP), at(-STEP)];
      const slope = (after - before) / (2 * STEP);
      const finer = (at(STEP / 4) - at(-STEP / 4)) / (STEP / 2);
      const scale = 1 + Math.abs(slope) + 1e-2 * Math.abs(middle);
      const isSmooth =
        Math.abs(finer - slope) < 1e-7 * scale &&
        Math.abs(after + before - 2 * middle) < 1e-3 * STEP * scale;
      return isSmooth ? { argument, direction, slope, scale } : [];
    });
  });
}

/** What is wrong with some gradients, if anything. */
export function mismatch(grads, wrt, slopes, tolerance) {
  for (const { argument, direction, slope, scale } of slopes) {
    const terms = direction.map((step, i) => (step ? step * grads[wrt.indexOf(argument)][i] : 0));
    const found = terms.reduce((a, b) => a + b, 0);
    const size = scale + terms.reduce((a, b) => a + Math.abs(b), 0) / 16;
    if (Math.abs(found - slope) <= tolerance * size) continue;
    const where = direction.includes(0) ? `element ${direction.indexOf(1)}` : 'a random direction';
    return `argument ${argument} has ${found} for ${where}, and central differences give ${slope}`;
  }
}

/** The slopes of `fn(gpu, ...handles)`, from a plan that has nothing to do with gradients. */
export function slopesOf(gpu, fn, args, wrt) {
  const plan = new Plan(gpu, (recorder) => {
    const inputs = args.map((arg) => {
      if (typeof arg === 'number')
        return recorder.scalar(Number.isInteger(arg) ? 'small' : 'float');
      const type = dataOf(arg).constructor.name.slice(0, -5).toLowerCase();
      return recorder.input(arg instanceof Input ? [...arg.size] : [arg.length], type);
    });
    return weighed(gpu, fn)(...inputs);
  });
  const valueAt = (moved) => plan.run(...moved.map(dataOf))[0];
  const found = { value: valueAt(args), slopes: centralDifferences(valueAt, args, wrt) };
  plan.destroy();
  return found;
}

export const gradientsOf = (gpu, fn, args, wrt) =>
  valueAndGrad(gpu, weighed(gpu, fn), args, { wrt });
