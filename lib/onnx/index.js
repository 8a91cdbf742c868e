// The `breakeven/onnx` entry point.

import '../index.js';

import fs from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

import { malformed, quote } from './errors.js';
import { files } from './source.js';

files.read = (file) => fs.readFile(file);

// A model is often a stranger's, and must not be able to read whatever this process can.
files.beside = async (model, location) => {
  const folder = await fs.realpath(
    path.dirname(model instanceof URL ? fileURLToPath(model) : model),
  );
  const file = await fs.realpath(path.resolve(folder, location)).catch(() => '');
  if (file.startsWith(path.join(folder, path.sep)) && (await fs.stat(file)).isFile()) {
    return fs.readFile(file);
  }
  throw malformed(`its weights are in ${quote(location)}, which is not a file in its folder`);
};

export { InferenceSession } from './session.js';
export { Tensor } from './tensor.js';
