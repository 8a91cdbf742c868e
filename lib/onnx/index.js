// The `breakeven/onnx` entry point.

import '../index.js';

import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import process from 'node:process';
import { fileURLToPath } from 'node:url';

import { host } from './budget.js';
import { malformed, quote } from './errors.js';
import { files } from './source.js';

// As for buffers: half of physical memory, or of the cgroup's limit.
host.memory = Math.floor(Math.min(os.totalmem(), process.constrainedMemory() || Infinity) / 2);

files.read = (file) => fs.readFile(file);

// A model is often a stranger's, and must not be able to read whatever this process can.
files.beside = async (model, location) => {
  const folder = await fs.realpath(
    path.dirname(model instanceof URL ? fileURLToPath(model) : model),
  );
  const file = await fs.realpath(path.resolve(folder, location)).catch(() => '');
  const stats = file.startsWith(path.join(folder, path.sep)) ? await fs.stat(file) : null;
  if (stats?.isFile()) return { size: stats.size, fill: fill.bind(null, file) };
  throw malformed(`its weights are in ${quote(location)}, which is not a file in its folder`);
};

/**
 * Weights are kept apart because they are large, and `readFile` stops at 2 GiB.
 * @param {string} file
 * @param {Uint8Array} bytes
 * @param {number} start
 */
async function fill(file, bytes, start) {
  const handle = await fs.open(file);
  try {
    for (let done = 0; done < bytes.length;) {
      const length = Math.min(bytes.length - done, 2 ** 30);
      const { bytesRead } = await handle.read(bytes, done, length, start + done);
      if (bytesRead === 0) throw malformed(`${quote(file)} was cut short while it was read`);
      done += bytesRead;
    }
  } finally {
    await handle.close();
  }
}

export { InferenceSession, env } from './session.js';
export { Tensor } from './tensor.js';
