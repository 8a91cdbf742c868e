import * as arithmetic from './arithmetic.js';
import * as layers from './layers.js';
import * as shapes from './shapes.js';

/** @typedef {import('../../ops/strided/view.js').View} View */
/** @typedef {(node: import('../node.js').Node) => View | View[]} Operator */

/** @type {Map<string, Operator>} by their names in ONNX */
export const OPERATORS = new Map(Object.entries({ ...arithmetic, ...layers, ...shapes }));
