import { fileURLToPath } from 'node:url';

import { readModelFile } from '../../lib/cli/simulate/files.js';

export const SAMPLE = fileURLToPath(
  new URL('../spiking/circular-convolution.json', import.meta.url),
);

export const loadModel = (file = SAMPLE) => readModelFile(file);

/** A model's float array: base64, or plain numbers. */
export function floatsOf(stored) {
  if (typeof stored !== 'string') return Float32Array.from(stored);
  return new Float32Array(Uint8Array.from(Buffer.from(stored, 'base64')).buffer);
}

/** The root mean square of the differences. A shorter `expected` repeats. */
export function rmse(actual, expected) {
  const squares = actual.reduce(
    (sum, value, i) => sum + (value - expected[i % expected.length]) ** 2,
    0,
  );
  return Math.sqrt(squares / actual.length);
}
