// Gets a model's bytes, and those of any weights that it keeps in files of their own.

import { isBuffer } from '../api/elements.js';
import { describe } from '../api/words.js';
import { createError } from '../errors.js';
import { malformed, quote } from './errors.js';
import { decodeModel } from './messages.js';
import { readModel } from './model.js';

/** @typedef {import('./messages.js').ModelProto} ModelProto */

/**
 * How the platform reads files. `beside` reads one that lies in the same folder as another.
 * @type {{ read?(path: string | URL): Promise<Uint8Array>,
 *   beside?(path: string | URL, location: string): Promise<Uint8Array> }}
 */
export const files = {};

/** @param {ModelProto} model */
function externalTensors({ graph }) {
  const { initializers = [], nodes = [] } = graph ?? {};
  const inNodes = nodes.flatMap(({ attributes }) =>
    attributes.flatMap(({ tensor }) => tensor ?? []),
  );
  return [...initializers, ...inNodes].filter(({ externalData }) => externalData.length > 0);
}

/**
 * @param {import('./messages.js').TensorProto[]} tensors
 * @param {string | URL | null} path
 */
async function readExternalData(tensors, path) {
  /** @type {Map<string, Uint8Array>} */
  const read = new Map();
  for (const tensor of tensors) {
    const fields = new Map(tensor.externalData.map(({ key, value }) => [key, value]));
    const location = fields.get('location') ?? '';
    if (path === null || !files.beside) {
      const message = `The model keeps weights in the file ${quote(location)}: load it by its path`;
      throw createError('ERR_UNSUPPORTED', message);
    }
    const bytes = read.get(location) ?? (await files.beside(path, location));
    read.set(location, bytes);
    const start = Number(fields.get('offset') ?? 0);
    const end = fields.has('length') ? start + Number(fields.get('length')) : bytes.length;
    if (!(start >= 0 && start <= end && end <= bytes.length)) {
      throw malformed(
        `${quote(tensor.name)} lies outside ${quote(location)}, which may be truncated`,
      );
    }
    tensor.rawData = bytes.subarray(start, end);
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
  const external = externalTensors(proto);
  if (external.length > 0) await readExternalData(external, path);
  return readModel(proto);
}
