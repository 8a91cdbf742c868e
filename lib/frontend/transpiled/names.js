// What build tools call things.

import { isNamed, memberName } from './tree.js';

/** @typedef {import('./tree.js').Tree} Tree */
/** @typedef {keyof typeof SPELLINGS} Helper */

/** The helpers of esbuild, TypeScript, Babel and SWC, by what they do. SWC's are in snake case. */
const SPELLINGS = {
  name: '__name',
  pow: '__pow',
  assign: '__assign __spreadValues __spreadProps _extends _objectSpread _objectSpreadProps',
  rest: '__rest __objRest _objectWithoutProperties _objectWithoutPropertiesLoose',
  list: '_toConsumableArray _toArray _arrayLikeToArray',
  lists: '__spread __spreadArrays',
  append: '__spreadArray',
  read: '__read',
  same: '_slicedToArray _objectDestructuringEmpty',
  iterate: '__values _createForOfIteratorHelper _createForOfIteratorHelperLoose',
  apply: '_callSpread',
  typeof: '_typeof _typeOf',
};

const HELPERS = new Map(
  Object.entries(SPELLINGS).flatMap(([helper, names]) =>
    names.split(' ').map((name) => [name, /** @type {Helper} */ (helper)]),
  ),
);

/** What bundlers put after and before the name of an import. */
const SUFFIX = /(__WEBPACK_IMPORTED_MODULE_\d+__(_default)?|__default)?(\$?\d+)?$/;
const PREFIX = /^(\w*helpers_+(esm_)?|import_+)/;

/** @param {string} name */
function helperNamed(name) {
  const bare = name.replace(SUFFIX, '').replace(/\d+$/, '').replace(PREFIX, '_');
  return HELPERS.get(bare.replace(/(?<=[a-z])_([a-z])/g, (_, letter) => letter.toUpperCase()));
}

/**
 * The helper that a callee names, by itself or through a module.
 * @param {Tree} callee
 * @returns {{ helper: Helper, names: string[] } | undefined} with the names that it must not
 *   share with anything of the kernel's own: a variable's, then a member's
 */
export function helperOf(callee) {
  if (callee.type === 'SequenceExpression') {
    const [first, last, more] = callee.expressions;
    return first.type === 'Literal' && !more ? helperOf(last) : undefined;
  }
  if (callee.type === 'CallExpression') {
    // webpack writes `Object(module.name)(...)` and `module_default()(...)`.
    const inner = isNamed(callee.callee, 'Object') ? callee.arguments[0] : callee.callee;
    return inner && (inner !== callee.callee || /_default$/.test(inner.name))
      ? helperOf(inner)
      : undefined;
  }
  const member = memberName(callee);
  const { type, name } = member ? callee.object : callee;
  if (type !== 'Identifier') return undefined;
  /** @type {Helper | false | undefined} */
  let helper;
  if (name === 'Object') helper = !member ? 'same' : member === 'assign' && 'assign';
  else if (!member || member === 'default' || member === '_') helper = helperNamed(name);
  else
    helper = helperNamed(
      /^_*(babel|swc)_?helpers/i.test(name) ? member.replace(/^_?/, '_') : member,
    );
  return helper ? { helper, names: member ? [name, member] : [name] } : undefined;
}

/**
 * Whether a minifier could have chosen a name. It comes to three letters only after thousands.
 * @param {string} name
 */
export const isMangled = (name) => name.length < 3 || (name.length === 3 && /[^a-z]/.test(name));

/**
 * Whether a function begins without the spaces that people write, and its parameters are mangled.
 * @param {import('../types.js').ParsedFunction} parsed
 */
export function isMinified({ source, node, offset }) {
  const head = source.slice(node.start - offset, node.body.start - offset + 2);
  const isCompact = !/\s/.test(head.replace(/^function (?!\()/, ''));
  return (
    isCompact &&
    node.params.every((param) => isMangled(Object(param).left?.name ?? Object(param).name ?? ''))
  );
}
