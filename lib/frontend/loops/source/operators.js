// For a copy that is recorded, and so has numbers that are not known yet. Its arithmetic goes through
// `$.apply`, what it branches on through `$.known`, and its new typed arrays through `$.allocate`.

import { memberName } from '../../transpiled/tree.js';

/** @typedef {import('./names.js').Tree} Tree */
/** @typedef {import('./outline.js').Edit} Edit */

const COMPARES = /^([<>]=?|[=!]==?|in|instanceof)$/;
const HAS_EFFECTS = /^(Call|New|Assignment|Update)/;
const TYPED_ARRAY = /^(Float|Int|Uint)\d+(Clamped)?Array$/;

/** @type {(parent: Tree, node: Tree) => boolean} */
const isTested = (parent, node) =>
  parent.test === node ||
  parent.discriminant === node ||
  parent.operator === '!' ||
  (parent.type === 'LogicalExpression' && parent.operator !== '??' && parent.left === node) ||
  (parent.type === 'BinaryExpression' && COMPARES.test(parent.operator));

/**
 * @param {import('./names.js').Names} names
 * @param {string} $ the name of the recording
 * @returns {Edit[]}
 */
export function editOperators(names, $) {
  /** @type {(node: Tree, pattern: RegExp) => boolean} */
  const isGlobal = (node, pattern) =>
    names.bindings.get(node)?.kind === 'outside' && pattern.test(node.name);

  /** @type {(node: Tree) => Edit['make'] | undefined} */
  function replacementOf(node) {
    const { type, operator, left, right, callee, arguments: args } = node;
    /** @type {(operands: Tree[], write: (names: string[]) => string) => Edit['make']} */
    const applied = (operands, write) => (textOf) => {
      const own = operands.map((_, i) => `x${i}`);
      return `${$}.apply((${own}) => ${write(own)}, ${operands.map((one) => `(${textOf(one)})`)})`;
    };
    if (type === 'BinaryExpression' && !COMPARES.test(operator))
      return applied([left, right], (both) => both.join(` ${operator} `));
    if (type === 'UnaryExpression' && /^[-+~]$/.test(operator))
      return applied([node.argument], ([x]) => operator + x);
    if (type === 'AssignmentExpression' && !/^(|&&|\|\||\?\?)=$/.test(operator)) {
      if (names.within(left).some((inner) => HAS_EFFECTS.test(inner.type))) return undefined;
      const value = applied([left, right], (both) => both.join(` ${operator.slice(0, -1)} `));
      return (textOf) => `${textOf(left)} = ${value(textOf)}`;
    }
    if (!callee || args.some((/** @type {Tree} */ arg) => arg.type === 'SpreadElement')) return;
    const method = memberName(callee);
    if (method && isGlobal(callee.object, /^Math$/))
      return applied(args, (own) => `Math[${JSON.stringify(method)}](${own})`);
    const Type = type === 'NewExpression' ? callee : method === 'from' && callee.object;
    if (args.length !== 1 || !isGlobal(Type, TYPED_ARRAY)) return undefined;
    return (textOf) => `${$}.allocate(${Type.name}, (${textOf(args[0])}))`;
  }

  return names.nodes.flatMap((node) => {
    const { start, end } = node;
    const make = replacementOf(node);
    /** @type {Edit} */
    const test = { start, end, make: (textOf) => `${$}.known(${start}, (${textOf(node)}))` };
    const isTest = node !== names.root && isTested(names.parent(node), node);
    return [...(isTest ? [test] : []), ...(make ? [{ start, end, make }] : [])];
  });
}
