// `breakeven explain`: compiles a kernel file without running it.
import { parseArgs } from 'node:util';

import { createError } from '../core/errors.js';
import { GPU } from '../index.js';
import { readKernelFile } from './kernel-file.js';
import { positiveNumber } from './options.js';

const OPTIONS = /** @type {const} */ ({
  size: { type: 'string', default: String(2 ** 20) },
  precision: { type: 'string' },
  target: { type: 'string' },
  ir: { type: 'string' },
  code: { type: 'boolean' },
});

/** @param {string[]} words */
export async function explain(words) {
  const { values, positionals } = parseArgs({
    args: words,
    options: OPTIONS,
    allowPositionals: true,
  });
  if (positionals.length !== 1) {
    throw createError('ERR_ARGUMENT', 'Give one kernel file, as in: breakeven explain blur.js');
  }
  const { size, precision, target, ir, code } = values;
  const subject = await readKernelFile(positionals[0]);
  const { args, settings } = subject.at(Math.ceil(positiveNumber('size', size)));
  const gpu = new GPU();
  try {
    const kernel = gpu.createKernel(subject.source, {
      ...settings,
      ...(precision && { precision }),
    });
    console.log(kernel.explain({ args, target, ir, code }).trimEnd());
  } finally {
    await gpu.destroy();
  }
}
