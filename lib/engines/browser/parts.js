// Contents made from parts of others, which is how views are written, read and cloned.

import { Contents, bytesOf, createWords } from './contents.js';
import { currentGpu } from './drivers.js';
import { enqueue } from './queue.js';

/** @typedef {{ source: Contents, from: number, to: number, bytes: number }} Piece */

/**
 * @param {Contents} whole
 * @param {number} byteOffset
 * @param {number} bytes
 */
export function slice(whole, byteOffset, bytes) {
  return assemble(null, { source: whole, from: byteOffset, to: 0, bytes });
}

/**
 * @param {Contents} whole
 * @param {number} byteOffset
 * @param {Contents} part
 */
export function splice(whole, byteOffset, part) {
  return assemble(whole, { source: part, from: 0, to: byteOffset, bytes: part.byteLength });
}

/**
 * At once if the sources can be read, and otherwise in its turn.
 * @param {Contents | null} base what the piece is laid over
 * @param {Piece} piece
 */
function assemble(base, piece) {
  const sources = base ? [base, piece.source] : [piece.source];
  const made = new Contents(sources[0].context, base?.byteLength ?? piece.bytes);
  if (!sources.some((source) => source.mustAwait)) {
    assembleOnHost(made, base, piece);
    return made;
  }
  made.isPending = true;
  const held = [made, ...sources].map((contents) => contents.hold());
  enqueue(async () => {
    try {
      if (assembleOnGpu(made, base, piece)) return;
      for (const source of sources) await source.wordsAsync();
      assembleOnHost(made, base, piece);
    } catch (error) {
      made.failure = error;
    } finally {
      made.isPending = false;
      for (const contents of held) contents.release();
    }
  });
  return made;
}

/**
 * @param {Contents} made
 * @param {Contents | null} base
 * @param {Piece} piece
 */
function assembleOnHost(made, base, { source, from, to, bytes }) {
  const words = base?.words().slice() ?? createWords(bytes);
  bytesOf(words).set(bytesOf(source.words()).subarray(from, from + bytes), to);
  made.copies.host = words;
}

/**
 * @param {Contents} made
 * @param {Contents | null} base
 * @param {Piece} piece
 * @returns {boolean} false unless the piece is whole words, and there is room without evicting
 */
function assembleOnGpu(made, base, { source, from, to, bytes }) {
  const device = currentGpu();
  if (!device || (from | to | bytes) % 4 !== 0) return false;
  const memory = made.context.memoryOn(device);
  const [format, sourceFormat] = [made, source].map(({ byteLength }) =>
    device.formatFor(byteLength),
  );
  if (memory.live + format.bytes + sourceFormat.bytes > memory.limit) return false;
  const origin = source.residentOn(device);
  const block = base ? made.continueFrom(base, device) : made.produce(memory, format);
  device.copy(origin, from, block, to, bytes);
  return true;
}
