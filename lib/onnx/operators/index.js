import * as activations from './activations.js';
import * as arithmetic from './arithmetic.js';
import * as attention from './attention.js';
import * as control from './control.js';
import * as indexing from './indexing.js';
import * as layers from './layers.js';
import * as losses from './losses.js';
import * as normalisation from './normalisation.js';
import * as products from './products.js';
import * as quantised from './quantised.js';
import * as recurrent from './recurrent.js';
import * as reductions from './reductions.js';
import * as resampling from './resampling.js';
import * as selection from './selection.js';
import * as shapes from './shapes.js';

/** @typedef {import('../../ops/strided/view.js').View} View */
/** @typedef {(node: import('../node.js').Node) => View | View[]} Operator */

const FAMILIES = [
  activations,
  arithmetic,
  attention,
  control,
  indexing,
  layers,
  losses,
  normalisation,
  products,
  quantised,
  recurrent,
  reductions,
  resampling,
  selection,
  shapes,
];

/** @type {Map<string, Operator>} by their names in ONNX, after their domain if they have one */
export const OPERATORS = new Map(FAMILIES.flatMap((family) => Object.entries(family)));
