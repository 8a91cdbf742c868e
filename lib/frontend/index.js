// From a JavaScript function to the IR. All knowledge of JavaScript's meaning lives in this folder.

export { parse, parseAll } from './parse.js';
export { compile, variantsOf } from './compile.js';
export { faultError } from './faults.js';
export { LARGEST_SIZE, SMALL_LIMIT, losesDigits, scalarKind } from './kinds.js';

/** @typedef {import('./types.js').AddedFunction} AddedFunction */
/** @typedef {import('./types.js').ArrayKind} ArrayKind */
/** @typedef {import('./types.js').ArrayOrigin} ArrayOrigin */
/** @typedef {import('./types.js').BufferSource} BufferSource */
/** @typedef {import('./types.js').CompiledKernel} CompiledKernel */
/** @typedef {import('./types.js').ElementType} ElementType */
/** @typedef {import('./types.js').OutputInfo} OutputInfo */
/** @typedef {import('./types.js').ParameterSource} ParameterSource */
/** @typedef {import('./types.js').ParsedFunction} ParsedFunction */
/** @typedef {import('./types.js').ScalarKind} ScalarKind */
/** @typedef {import('./types.js').Signature} Signature */
/** @typedef {import('./types.js').SizeSource} SizeSource */
/** @typedef {import('./types.js').Sizes} Sizes */
/** @typedef {import('./variants.js').Variants} Variants */
/** @typedef {import('./types.js').Work} Work */
