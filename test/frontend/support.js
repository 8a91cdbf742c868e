import { parse, variantsOf } from '../../lib/frontend/index.js';

export const ARRAY = { element: 'float32', rank: 1 };
export const GRID = { element: 'float32', rank: 2 };

/** Compiles for one axis of threads, with a float array for each parameter unless told otherwise. */
export function build(source, signature = {}, target = 'native', sizes = undefined) {
  const parsed = parse(source);
  const args = parsed.parameters.map(() => ARRAY);
  return variantsOf(parsed, { args, dimensions: 1, ...signature }, target, sizes).at(sizes);
}

/** The same for a launch in which every size and whole argument is `size`. */
export const buildFor = (size, source, signature, target) =>
  build(source, signature, target, { exactly: () => size, bound: () => size });

export const added = (source) => ({ name: parse(source).name, parsed: parse(source) });

export function errorOf(run) {
  try {
    run();
  } catch (error) {
    return error;
  }
  return { code: 'nothing was thrown', message: '' };
}
