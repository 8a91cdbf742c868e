// What a workload's result should be.
import { flatten, shareWrong } from '../../lib/cli/compare.js';

const SAMPLED_CELLS = 4096;
const LARGE_PRIME = 1000003;

function nest(flat, shape) {
  if (shape.length === 1) return flat;
  const count = shape.at(-1);
  const size = flat.length / count;
  return Array.from({ length: count }, (_, i) =>
    nest(flat.subarray(i * size, (i + 1) * size), shape.slice(0, -1)),
  );
}

/** What all threads of a one-dimensional kernel add to its cells. */
function scatter(kernel, { output, threads }, args) {
  const sums = new Float64Array(output[0]);
  const atomicAdd = (cell, value) => (sums[cell] += value);
  for (let x = 0; x < threads[0]; x++) kernel.apply({ thread: { x }, atomicAdd }, args);
  return sums;
}

/** A spread of cells of `flat`, beside those cells of the kernel run as ordinary JavaScript. */
function sample({ kernel, settings, shapes = [] }, values, flat) {
  const [x, y = 1, z = 1] = settings.output;
  const args = values.map((value, i) => (shapes[i] ? nest(value, shapes[i]) : value));
  if (settings.threads) return [flat, scatter(kernel, settings, args)];
  const length = Math.min(SAMPLED_CELLS, x * y * z);
  const cells = Array.from({ length }, (_, i) => (i * LARGE_PRIME) % (x * y * z));
  const expected = cells.map((cell) => {
    const thread = { x: cell % x, y: Math.floor(cell / x) % y, z: Math.floor(cell / (x * y)) };
    return kernel.apply({ thread, output: { x, y, z }, constants: settings.constants }, args);
  });
  const width = flatten(expected[0]).length;
  const actual = cells.map((cell) => flat.subarray(cell * width, (cell + 1) * width));
  return [flatten(actual), flatten(expected)];
}

/** Compares every cell with `expected`, or a sample where the plain loop was too slow to run. */
export function isCorrect(workload, values, result, expected) {
  const flat = flatten(result);
  const pair = expected ? [flat, expected] : sample(workload, values, flat);
  return shareWrong(...pair) <= (workload.strayCells ?? 0);
}
