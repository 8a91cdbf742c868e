// Reads MNIST's IDX files.
import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';

const SIDE = 28;
const HALF = SIDE / 2;
export const PIXELS = HALF * HALF;

/** An IDX file of bytes is 0, 0, 8, the number of axes, each axis's size, and then the data. */
function readIdx(folder, name, axes) {
  const stems = [`${name}-idx${axes}-ubyte`, `${name}.idx${axes}-ubyte`];
  const candidates = stems.flatMap((stem) => [stem, `${stem}.gz`]);
  const file = candidates.map((each) => path.join(folder, each)).find(fs.existsSync);
  if (!file) throw new Error(`${folder} has no ${stems[0]} or ${stems[0]}.gz`);
  const stored = fs.readFileSync(file);
  const bytes = file.endsWith('.gz') ? gunzipSync(stored) : stored;
  const headerLength = 4 + 4 * axes;
  if (bytes.length < headerLength || bytes.readUInt32BE(0) !== 0x800 + axes) {
    throw new Error(`${file} is not an IDX file of bytes with ${axes} axes`);
  }
  const size = Array.from({ length: axes }, (_, axis) => bytes.readUInt32BE(4 + 4 * axis));
  const data = bytes.subarray(headerLength);
  if (data.length !== size.reduce((a, b) => a * b)) throw new Error(`${file} is cut short`);
  return { size, data };
}

/** Averages each square of four pixels, to a value from 0 to 1. */
function halve(image) {
  const pixels = new Array(PIXELS).fill(0);
  for (let y = 0; y < SIDE; y++) {
    for (let x = 0; x < SIDE; x++) pixels[(y >> 1) * HALF + (x >> 1)] += image[y * SIDE + x] / 1020;
  }
  return pixels;
}

/** Up to `limit` digits of the set 'train' or 't10k', as `{ pixels, label }`. */
export function readDigits(folder, set, limit = Infinity) {
  const images = readIdx(folder, `${set}-images`, 3);
  const labels = readIdx(folder, `${set}-labels`, 1);
  const [count, height, width] = images.size;
  if (height !== SIDE || width !== SIDE || labels.size[0] !== count || count === 0) {
    throw new Error(`The ${set} set must have images of ${SIDE} by ${SIDE}, and a label for each`);
  }
  return Array.from({ length: Math.min(count, limit) }, (_, i) => ({
    pixels: halve(images.data.subarray(i * SIDE * SIDE)),
    label: labels.data[i],
  }));
}
