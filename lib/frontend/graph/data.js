// What a kernel asks of its arrays, and what kind of number it stores.
import { SMALL_LIMIT } from '../kinds.js';
import { is32Bit, isInt32, magnitude, union } from './facts.js';
import { Access, LocalAccess, Parameter } from './node.js';
import { CHOICES, reachedFrom, valuesOf } from './uses.js';

/** @typedef {import('./node.js').Node} Node */
/** @typedef {import('./uses.js').Users} Users */

const BITWISE = new Set(['and', 'or', 'xor', 'shl', 'shr', 'shr_u', 'imul']);

/**
 * The integer type for some stored values, if they are 32-bit words that float32 may round. Thread
 * ids, sizes and counts are not: only an enormous launch takes them past 2^24.
 * @param {Node[]} values
 * @returns {'int32' | 'uint32' | undefined}
 */
export function wordType(values) {
  const facts = values.map((value) => value.facts).reduce(union);
  if (!is32Bit(facts)) return undefined;
  /** @param {Node} node */
  const isLarge = (node) => magnitude(node.facts) > SMALL_LIMIT;
  const sources = reachedFrom(values.filter(isLarge), (node) =>
    node instanceof Access ? [] : valuesOf(node).filter(isLarge),
  );
  if (![...sources].some(isWord)) return undefined;
  return isInt32(facts) ? 'int32' : 'uint32';
}

/** @param {Node} node one that may pass 2^24 */
function isWord(node) {
  if (node instanceof Parameter) return node.source.from === 'argument';
  if (node.isConstant) return Math.fround(node.imm) !== node.imm;
  return BITWISE.has(node.op) || node.op === 'load' || node instanceof LocalAccess;
}

/**
 * The arrays of 32-bit integers whose elements single would round as they are: by storing one as a
 * float, or by using one in arithmetic that is not whole.
 * @param {Users} users
 * @param {(store: Node) => boolean} storesFloat32
 */
export function roundedArrays(users, storesFloat32) {
  const asFloats = [...users.keys()].flatMap((node) => {
    if (node.op === 'store') return storesFloat32(node) ? [node.args[1]] : [];
    if (node.op === 'local_store') return node.facts.whole ? [] : [node.args[2]];
    if (!node.known || node instanceof Access || node instanceof LocalAccess) return [];
    const values = valuesOf(node);
    const isWhole = (node.bool ? values : [node]).every(({ facts }) => facts.whole);
    // A rounded quotient of whole values is exact.
    const isQuotient =
      node.op === 'div' && users.get(node)?.every(({ facts, bool }) => facts?.whole && !bool);
    return isWhole || isQuotient ? [] : values;
  });
  const rounded = reachedFrom(asFloats, (node) => (CHOICES.has(node.op) ? valuesOf(node) : []));
  const loads = [...rounded].filter((node) => node instanceof Access);
  const arrays = new Set(loads.map(({ array }) => array));
  return [...arrays].filter(({ kind }) => kind.element.endsWith('int32'));
}

/**
 * The nodes that reach a store whatever any condition says.
 * @param {import('./node.js').Block} root
 * @param {Set<Node>} reads where the search may stop
 */
export function alwaysUsed(root, reads) {
  const stores = root.nodes.filter(({ op }) => op === 'store' || op === 'atomic_add');
  return reachedFrom(stores, (node) => {
    if (reads.has(node) || node.op === 'truthy') return [];
    if (node.op === 'phi') return /** @type {import('./node.js').Phi} */ (node).owner.args;
    const isChoice = node.op === 'select' || node.op === 'both' || node.op === 'either';
    return isChoice ? node.args.slice(0, 1) : valuesOf(node);
  });
}
