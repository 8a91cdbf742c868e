// Gets a model's bytes, and those of any weights that it keeps in files of their own.

import { describe } from '../core/describe.js';
import { allocate, isBuffer } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { runInSlices } from '../core/event-loop.js';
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

/**
 * @param {import('./messages.js').TensorProto[]} tensors
 * @param {string | URL | null} path
 */
async function readExternalData(tensors, path) {
  /** @type {Map<string, File>} */
  const found = new Map();
  const parts = [];
  for (const tensor of tensors) {
    const fields = new Map(tensor.externalData.map(({ key, value }) => [key, value]));
    const location = fields.get('location') ?? '';
    if (path === null || !files.beside) {
      const message = `The model keeps weights in the file ${quote(location)}: load it by its path`;
      throw createError('ERR_UNSUPPORTED', message);
    }
    const file = found.get(location) ?? (await files.beside(path, location));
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

/** @param {unknown} source */
export async function loadModel(source) {
  const path = typeof source === 'string' || source instanceof URL ? source : null;
  let bytes;
  if (path !== null) bytes = await files.read?.(path);
  else if (isBuffer(source)) bytes = new Uint8Array(source);
  else if (ArrayBuffer.isView(source)) {
    bytes = new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  }
  if (!bytes) {
    const wanted = files.read ? 'a path or bytes' : 'bytes';
    throw createError(
      'ERR_ARGUMENT',
      `A model must be given as ${wanted}, not ${describe(source)}`,
    );
  }
  const proto = decodeModel(bytes);
  const tensors = tensorsOf(proto);
  const external = tensors.filter(({ externalData }) => externalData.length > 0);
  if (external.length > 0) await readExternalData(external, path);
  // A caller's bytes are copied at once, since it may change them as soon as this returns.
  if (path !== null) await runInSlices(copyRawData(tensors));
  return readModel(proto);
}
