// The `breakeven/onnx` entry point for browsers, where a path is a URL.

import '../index.js';

import { createError } from '../core/errors.js';
import { host } from './budget.js';
import { malformed, quote } from './errors.js';
import { files } from './source.js';

// Browsers tell little or nothing of their memory, and few let a page have more than this.
host.memory = 2 ** 32;

/** @param {string | URL} address */
async function download(address) {
  const response = await fetch(address);
  if (response.ok) return new Uint8Array(await response.arrayBuffer());
  throw createError('ERR_ARGUMENT', `${quote(String(address))} gave status ${response.status}`);
}

files.read = download;

// A model is often a stranger's, and must not be able to make the page fetch whatever it likes.
files.beside = async (model, location) => {
  const folder = new URL('.', new URL(model, globalThis.location.href));
  const names = location.split('/');
  if (names.some((name) => name === '..' || name === '')) {
    throw malformed(`its weights are in ${quote(location)}, which is not a file in its folder`);
  }
  const all = await download(new URL(names.map(encodeURIComponent).join('/'), folder));
  return {
    size: all.length,
    fill: async (bytes, start) => bytes.set(all.subarray(start, start + bytes.length)),
  };
};

export { InferenceSession } from './session.js';
export { Tensor } from './tensor.js';
