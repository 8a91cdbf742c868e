// In single, an index such as `n / 2 + x` or `x * 0.5` would lose its last digits past 2^24. Where it
// may be that large, it becomes a quotient of whole values, which is exact.
import { SMALL_LIMIT } from '../kinds.js';
import { DIVISION_ROUNDING, dividesWholes } from './analyse.js';
import { magnitude } from './facts.js';
import { Block } from './node.js';

/** @typedef {import('./graph.js').Graph} Graph */
/** @typedef {import('./node.js').Node} Node */
/** @typedef {{ top: () => Node, bottom: number }} Fraction its numerator is built only if it is wanted */

const LARGEST_BOTTOM = 256;
const DEEPEST = 6;

/**
 * @param {Graph} graph
 * @param {Iterable<Node>} nodes
 * @returns {boolean} whether any has changed, so that the graph must be analysed again
 */
export function makeQuotients(graph, nodes) {
  let changed = false;
  for (const node of nodes) {
    const { op, block, args } = node;
    if (!block || (op !== 'index' && !DIVISION_ROUNDING[op])) continue;
    const { facts } = args[0];
    const fraction = !facts.whole && !dividesWholes(args[0]) && fractionOf(graph, args[0], DEEPEST);
    if (!fraction || magnitude(facts) * fraction.bottom <= SMALL_LIMIT) continue;
    graph.block = new Block();
    node.args = [graph.op('div', fraction.top(), graph.constant(fraction.bottom))];
    for (const added of graph.block.nodes) added.block = block;
    block.nodes.splice(block.nodes.indexOf(node), 0, ...graph.block.nodes);
    changed = true;
  }
  return changed;
}

/** @param {number} whole */
const isPowerOfTwo = (whole) => (whole & (whole - 1)) === 0;

/**
 * @param {Graph} graph
 * @param {Node} node
 * @param {number} depth
 * @returns {Fraction | undefined}
 */
function fractionOf(graph, node, depth) {
  const { op, facts, imm, args } = node;
  if (facts.whole) return facts.wild ? undefined : { top: () => node, bottom: 1 };
  if (node.isConstant) {
    let bottom = 2;
    while (bottom <= LARGEST_BOTTOM && !Number.isInteger(imm * bottom)) bottom *= 2;
    return bottom > LARGEST_BOTTOM
      ? undefined
      : { top: () => graph.constant(imm * bottom), bottom };
  }
  if (depth === 0 || !['add', 'sub', 'mul', 'div'].includes(op)) return undefined;
  const [a, b] = args.map((arg) => fractionOf(graph, arg, depth - 1));
  if (!a || !b) return undefined;
  if (op === 'div') {
    const divisor = args[1].isConstant && b.bottom === 1 ? args[1].imm : 0;
    return divisor >= 1 && divisor <= LARGEST_BOTTOM
      ? { top: a.top, bottom: a.bottom * divisor }
      : undefined;
  }
  const bottom = a.bottom * b.bottom;
  // Doubles round a third too, and three times that is not always whole.
  const addsWhole = op !== 'mul' && Math.min(a.bottom, b.bottom) === 1;
  if (bottom > LARGEST_BOTTOM || !(isPowerOfTwo(bottom) || addsWhole)) return undefined;
  if (op === 'mul') return { top: () => graph.op(op, a.top(), b.top()), bottom };
  /** @type {(fraction: Fraction, factor: number) => Node} */
  const scaled = ({ top }, factor) => graph.op('mul', top(), graph.constant(factor));
  return { top: () => graph.op(op, scaled(a, b.bottom), scaled(b, a.bottom)), bottom };
}
