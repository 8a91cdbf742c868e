// Subgraphs are written out in place as the graph is lowered: the branch that is taken, or a loop's
// body once for each iteration. So the plan holds good only for the values that decided those.

import { reshape, stack } from '../../ops/strided/movement.js';
import { countOf, range, slice, viewOf } from '../../ops/strided/view.js';
import { invalid, unsupported } from '../errors.js';
import { axisIn } from '../node.js';
import { TYPES } from '../tensor.js';

/** @typedef {import('../node.js').Node} Node */
/** @typedef {import('./index.js').Operator} Operator */
/** @typedef {import('../model.js').Value} Value */

/** @type {(node: Node, condition: Value) => boolean} */
function holds(node, { type, view }) {
  if (type === 'bool' && countOf(view.dims) === 1) return node.evaluate(view)[0] !== 0;
  throw invalid('A condition must be one bool');
}

/**
 * Joins what each iteration gave along a new axis.
 * @param {Value[]} parts
 * @param {number} given
 * @param {Value['type'] | undefined} type that is declared for them
 * @returns {Value}
 */
function collect(parts, given, type) {
  if (parts.length === 0) {
    if (!type) throw unsupported('An output of no iterations and no declared type');
    return { type, view: viewOf(undefined, TYPES[type].element, [0]) };
  }
  if (parts.some((part) => part.type !== parts[0].type))
    throw invalid('An output changes its type');
  const axis = axisIn(given, parts[0].view.dims.length + 1);
  const views = parts.map(({ view }) => view);
  return { type: parts[0].type, view: stack(views, axis) };
}

/** @type {Operator} */
export function If(node) {
  const [then, otherwise] = [node.graph('then_branch'), node.graph('else_branch')];
  return node.give((holds(node, node.operand(0)) ? then : otherwise)([]));
}

/** @type {Operator} */
export function Loop(node) {
  const body = node.graph('body');
  const most = node.number(0, Infinity);
  const isConditional = Boolean(node.optional(1));
  const always = {
    type: /** @type {const} */ ('bool'),
    view: viewOf(Uint8Array.of(1), 'uint8', []),
  };
  let condition = isConditional ? node.operand(1) : always;
  let carried = range(node.inputCount - 2).map((i) => node.operand(i + 2));
  const types = body.outputTypes.slice(1 + carried.length);
  if (body.outputTypes.length <= carried.length) throw invalid('Its body gives too few outputs');
  /** @type {Value[][]} */
  const scanned = types.map(() => []);
  for (let i = 0; i < most && (!isConditional || holds(node, condition)); i++) {
    const counter = viewOf(Int32Array.of(i), 'int32', []);
    const [next, ...rest] = body([{ type: 'int64', view: counter }, condition, ...carried]);
    [condition, carried] = [next, rest.splice(0, carried.length)];
    rest.forEach((value, k) => scanned[k].push(value));
  }
  return node.give([...carried, ...scanned.map((parts, k) => collect(parts, 0, types[k]))]);
}

/** @type {Operator} */
export function Scan(node) {
  if (node.opset < 9) throw unsupported('Scan before opset 9');
  const body = node.graph('body');
  const count = node.int('num_scan_inputs');
  const inputs = range(node.inputCount).map((i) => node.operand(i));
  const states = inputs.length - count;
  if (count < 1 || states < 0 || body.outputTypes.length < states) {
    throw invalid('Its inputs do not fit its body');
  }
  const [inAxes, inWays, outAxes, outWays] = ['input', 'output'].flatMap((side) =>
    ['axes', 'directions'].map((what) => node.ints(`scan_${side}_${what}`) ?? []),
  );
  const sequences = inputs.slice(states).map(({ type, view }, k) => {
    const axis = axisIn(inAxes[k] ?? 0, view.dims.length);
    return { type, view, axis, length: view.dims[axis] };
  });
  const [{ length }] = sequences;
  if (sequences.some((each) => each.length !== length))
    throw invalid('Its inputs differ in length');
  const types = body.outputTypes.slice(states);
  /** @type {Value[][]} */
  const scanned = types.map(() => []);
  let carried = inputs.slice(0, states);
  for (let i = 0; i < length; i++) {
    const items = sequences.map(({ type, view, axis }, k) => {
      const item = slice(view, axis, inWays[k] ? length - 1 - i : i, 1);
      return { type, view: reshape(item, view.dims.toSpliced(axis, 1)) };
    });
    const results = body([...carried, ...items]);
    carried = results.splice(0, states);
    results.forEach((value, k) => scanned[k].push(value));
  }
  const stacked = scanned.map((parts, k) =>
    collect(outWays[k] ? parts.reverse() : parts, outAxes[k] ?? 0, types[k]),
  );
  return node.give([...carried, ...stacked]);
}
