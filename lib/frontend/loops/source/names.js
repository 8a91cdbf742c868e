// Which declaration each name in a function refers to.

import { boundBy } from '../../trace/scope.js';
import { parentsIn } from '../../transpiled/tree.js';

/** @typedef {any} Tree a node of acorn's, whose shape is asked for as it is used */
/** @typedef {import('../../types.js').ParsedFunction} ParsedFunction */

/**
 * @typedef {object} Binding
 * @property {string} name which may be `this` or `arguments`
 * @property {'var' | 'let' | 'const' | 'function' | 'parameter' | 'self' | 'implicit' | 'outside'} kind
 * @property {Tree} [scope] none for an outside name
 * @property {Tree} [declaration]
 * @property {Tree[]} reads
 * @property {Tree[]} writes a declaration that gives a value is one
 */

/** Nothing can give these another value. */
export const FIXED_GLOBALS = new Set(['undefined', 'NaN', 'Infinity']);

const BLOCKS = /^(Block|For|ForOf|ForIn|Switch)Statement$/;

/** @param {Tree} node */
export const isFunction = ({ type }) => /Function(Declaration|Expression)$/.test(type);

/** @type {(outer: Tree, inner: Tree) => boolean} */
export const contains = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;

/** @type {WeakMap<ParsedFunction, Names>} */
const known = new WeakMap();

/** @param {ParsedFunction} parsed */
export function namesOf(parsed) {
  let names = known.get(parsed);
  if (!names) known.set(parsed, (names = new Names(parsed.node)));
  return names;
}

export class Names {
  /** @type {Map<Tree, Binding>} of every identifier that names a variable, and of each `this` */
  bindings = new Map();
  /** @type {Map<string, Binding>} */
  outside = new Map();
  /** @type {Map<Tree, Map<string, Binding>>} */
  #scopes = new Map();
  /** @type {Map<Tree, 'declares' | 'sets' | 'updates'>} */
  #targets = new Map();

  /** @param {Tree} root */
  constructor(root) {
    this.root = root;
    /** @type {Map<Tree, Tree>} */
    this.parents = parentsIn(root);
    /** In the order of the source, with each node before those within it. */
    this.nodes = [...this.parents.keys()].sort((a, b) => a.start - b.start || b.end - a.end);
    for (const node of this.nodes) this.#noteTargets(node);
    for (const node of this.nodes) {
      if (node.type !== 'ThisExpression' && !this.#isVariable(node)) continue;
      const binding = this.resolve(node.name ?? 'this', node);
      if (binding.kind === 'outside') this.outside.set(binding.name, binding);
      this.bindings.set(node, binding);
      const role = this.#targets.get(node);
      if (!role || role === 'updates') binding.reads.push(node);
      if (role === 'sets' || role === 'updates') binding.writes.push(node);
    }
  }

  /** @param {Tree} node */
  parent(node) {
    return /** @type {Tree} */ (this.parents.get(node));
  }

  /**
   * The nodes around one, from the innermost out.
   * @param {Tree} node
   */
  around(node) {
    const chain = [];
    while (node !== this.root) chain.push((node = this.parent(node)));
    return chain;
  }

  /** @param {Tree} node */
  functionAround(node) {
    return /** @type {Tree} */ (this.around(node).find(isFunction));
  }

  /** @param {Tree} outer */
  within(outer) {
    return this.nodes.filter((node) => contains(outer, node));
  }

  /**
   * What a name means at some place.
   * @param {string} name
   * @param {Tree} place
   * @returns {Binding}
   */
  resolve(name, place) {
    const parent = this.parent(place);
    // A declared function's name belongs to the block around it.
    const skips = parent !== this.root && parent.type === 'FunctionDeclaration';
    for (const scope of this.around(skips && parent.id === place ? parent : place)) {
      const binding = this.#scopes.get(scope)?.get(name);
      if (binding) return binding;
    }
    return this.outside.get(name) ?? { name, kind: 'outside', reads: [], writes: [] };
  }

  /**
   * The function that a variable holds from its declaration on, if it holds no other.
   * @param {Binding} binding
   * @returns {Tree | undefined}
   */
  helperOf({ kind, declaration, writes }) {
    if (!declaration || writes.length !== 1) return undefined;
    if (kind === 'function') return declaration;
    const { id, init } = declaration;
    const isNamed = (kind === 'const' || kind === 'let') && id.type === 'Identifier';
    return isNamed && init && isFunction(init) ? init : undefined;
  }

  /** @param {Tree} node */
  #isVariable(node) {
    if (node.type !== 'Identifier') return false;
    const { property, key, label, computed, value } = this.parent(node);
    return label !== node && (computed || (property !== node && (key !== node || value === node)));
  }

  /** @param {Tree} node */
  #noteTargets(node) {
    if (isFunction(node)) return this.#noteFunction(node);
    switch (node.type) {
      case 'VariableDeclaration': {
        const isStepped = this.parent(node).left === node;
        for (const declarator of node.declarations) {
          this.#mark(declarator.id, declarator.init || isStepped ? 'sets' : 'declares');
          for (const { name } of boundBy(declarator.id)) {
            this.#declare(this.#scopeFor(node, name), name, node.kind, declarator);
          }
        }
        return;
      }
      case 'CatchClause':
        for (const { name } of boundBy(node.param)) this.#declare(node, name, 'parameter');
        return this.#mark(node.param, 'sets');
      case 'AssignmentExpression':
        return this.#mark(node.left, node.operator === '=' ? 'sets' : 'updates');
      case 'ForOfStatement':
      case 'ForInStatement':
        return this.#mark(node.left, 'sets');
      case 'UpdateExpression':
        return this.#mark(node.argument, 'updates');
    }
  }

  /** @param {Tree} node */
  #noteFunction(node) {
    for (const parameter of node.params) {
      for (const { name } of boundBy(parameter)) this.#declare(node, name, 'parameter');
      this.#mark(parameter, 'sets');
    }
    if (node.type === 'ArrowFunctionExpression') return;
    for (const name of ['this', 'arguments']) this.#declare(node, name, 'implicit');
    if (!node.id) return;
    const { name } = node.id;
    if (node.type === 'FunctionExpression') this.#declare(node, name, 'self');
    else this.#declare(this.#scopeFor(node, name), name, 'function', node);
    this.#mark(node.id, 'sets');
  }

  /**
   * @param {Tree} declaration
   * @param {string} name
   */
  #scopeFor(declaration, name) {
    const owner = this.functionAround(declaration);
    const block =
      declaration.kind === 'var'
        ? owner.body
        : this.around(declaration).find(({ type }) => BLOCKS.test(type));
    const isParameter = this.#scopes.get(owner)?.get(name)?.kind === 'parameter';
    return block === owner.body && isParameter ? owner : block;
  }

  /**
   * @param {Tree} pattern
   * @param {'declares' | 'sets' | 'updates'} role
   */
  #mark(pattern, role) {
    for (const identifier of boundBy(pattern)) this.#targets.set(identifier, role);
  }

  /**
   * @param {Tree} scope
   * @param {string} name
   * @param {Binding['kind']} kind
   * @param {Tree} [declaration]
   */
  #declare(scope, name, kind, declaration) {
    const bindings = this.#scopes.get(scope) ?? new Map();
    this.#scopes.set(scope, bindings);
    if (!bindings.has(name)) {
      bindings.set(name, { name, kind, scope, declaration, reads: [], writes: [] });
    }
  }
}
