// Gets a model's bytes, and those of any weights that it keeps in files of their own.

import { describe } from '../core/describe.js';
import { allocate, isBuffer } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { runAtOnce, runInSlices } from '../core/event-loop.js';
import { checkMemory } from './budget.js';
import { malformed, quote } from './errors.js';
import { decodeModel, graphsIn } from './messages.js';
import { readModel } from './model.js';
import { copyInPieces } from './weights.js';

/** @typedef {import('./messages.js').ModelProto} ModelProto */
/** @typedef {{ size: number, fill(bytes: Uint8Array, start: number): Promise<void> }} File */

/**
 * How the platform reads files. `beside` finds one that lies in the same folder as another.
 * @type {{ read?(path: string | URL): Promise<Uint8Array>,
 *   beside?(path: string | URL, location: string): Promise<File> }}
 */
export const files = {};

/** @param {ModelProto} model */
function tensorsOf({ graph }) {
  return (graph ? graphsIn(graph) : []).flatMap(({ initializers, nodes }) => [
    ...initializers,
    ...nodes.flatMap(({ attributes }) => attributes.flatMap(({ tensor }) => tensor ?? [])),
  ]);
}

/** @param {import('./messages.js').TensorProto[]} tensors */
function* copyRawData(tensors) {
  for (const tensor of tensors) {
    if (!tensor.rawData || tensor.isCopy) continue;
    const copy = /** @type {Uint8Array} */ (allocate(Uint8Array, tensor.rawData.length));
    yield* copyInPieces(copy, tensor.rawData);
    Object.assign(tensor, { rawData: copy, isCopy: true });
  }
}

/** @type {(source: unknown) => source is string | URL} */
const isPath = (source) => typeof source === 'string' || source instanceof URL;

/** @type {(source: unknown, what: string) => Uint8Array} */
function bytesIn(source, what) {
  if (isBuffer(source)) return new Uint8Array(source);
  if (ArrayBuffer.isView(source)) {
    return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  }
  const message = `${what} must be given as a path or bytes, not ${describe(source)}`;
  throw createError('ERR_ARGUMENT', message);
}

/**
 * @param {string} location as the model names it
 * @param {string | URL | null} path the model's
 * @param {unknown} externalData the caller's files: paths, or `{ path, data }`
 * @returns {Promise<File>}
 */
async function findFile(location, path, externalData = []) {
  if (!Array.isArray(externalData)) {
    throw createError('ERR_SETTING', `externalData must be a list, not ${describe(externalData)}`);
  }
  const plain = (/** @type {unknown} */ name) => String(name).replace(/^\.\//, '');
  const entry = externalData.find((each) => plain(each?.path ?? each) === plain(location));
  if (entry) {
    const source = entry.data ?? entry;
    const all = bytesIn(isPath(source) ? await files.read?.(source) : source, 'External data');
    return {
      size: all.length,
      fill: async (bytes, start) => bytes.set(all.subarray(start, start + bytes.length)),
    };
  }
  if (path !== null && files.beside) return files.beside(path, location);
  throw createError(
    'ERR_UNSUPPORTED',
    `The model keeps weights in the file ${quote(location)}: load it by its path, or give externalData`,
  );
}

/**
 * @param {import('./messages.js').TensorProto[]} tensors
 * @param {(location: string) => Promise<File>} find
 */
async function readExternalData(tensors, find) {
  /** @type {Map<string, File>} */
  const found = new Map();
  const parts = [];
  for (const tensor of tensors) {
    const fields = new Map(tensor.externalData.map(({ key, value }) => [key, value]));
    const location = fields.get('location') ?? '';
    const file = found.get(location) ?? (await find(location));
    found.set(location, file);
    const start = Number(fields.get('offset') ?? 0);
    const end = fields.has('length') ? start + Number(fields.get('length')) : file.size;
    if (![start, end].every(Number.isInteger) || start < 0 || start > end || end > file.size) {
      throw malformed(
        `${quote(tensor.name)} lies outside ${quote(location)}, which may be truncated`,
      );
    }
    parts.push({ tensor, file, start, length: end - start });
  }
  // Any number of tensors may name the same bytes.
  const total = parts.reduce((sum, { length }) => sum + length, 0);
  checkMemory(total, "The model's weights");
  for (const { tensor, file, start, length } of parts) {
    tensor.rawData = /** @type {Uint8Array} */ (allocate(Uint8Array, length));
    tensor.isCopy = true;
    await file.fill(tensor.rawData, start);
  }
}

/**
 * @param {unknown} source
 * @param {unknown} [externalData]
 */
export async function loadModel(source, externalData) {
  const path = isPath(source) ? source : null;
  const proto = decodeModel(bytesIn(path === null ? source : await files.read?.(path), 'A model'));
  const tensors = tensorsOf(proto);
  const external = tensors.filter(({ externalData }) => externalData.length > 0);
  const copying = copyRawData(tensors);
  // A caller's bytes are copied at once, since it may change them as soon as this returns.
  if (path === null) runAtOnce(copying);
  else await runInSlices(copying);
  await readExternalData(external, (location) => findFile(location, path, externalData));
  return readModel(proto);
}
