import fs from 'node:fs';
import { fileURLToPath } from 'node:url';

export const SAMPLE = fileURLToPath(
  new URL('../spiking/circular-convolution.json', import.meta.url),
);

/** Parses a spiking model's file. Windows programs write UTF-16, or put a mark before UTF-8. */
export function loadModel(file = SAMPLE) {
  const bytes = fs.readFileSync(file);
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
  try {
    return JSON.parse(new TextDecoder(encoding).decode(bytes));
  } catch (error) {
    throw new Error(`${file} is not JSON: ${error.message}`, { cause: error });
  }
}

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
