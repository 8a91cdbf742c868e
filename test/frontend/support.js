import { compile, parse } from '../../lib/frontend/index.js';

export const ARRAY = { element: 'float32', rank: 1 };
export const GRID = { element: 'float32', rank: 2 };

/** Compiles for one axis of threads, with a float array for each parameter unless told otherwise. */
export function build(source, signature = {}, target = 'native') {
  const parsed = parse(source);
  const args = parsed.parameters.map(() => ARRAY);
  return compile(parsed, { args, dimensions: 1, ...signature }, target);
}

export const added = (source) => ({ name: parse(source).name, parsed: parse(source) });

export function errorOf(run) {
  try {
    run();
  } catch (error) {
    return error;
  }
  return { code: 'nothing was thrown', message: '' };
}
