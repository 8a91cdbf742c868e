/** @typedef {import('./state.js').Slot} Slot */
/** @typedef {import('acorn').AnyNode} AnyNode */

export class Scope {
  /** @type {Map<string, Slot>} */
  slots = new Map();
  /** @type {Set<string>} */
  constants = new Set();
  /** Whether a function has been made in it. */
  isCaptured = false;

  /** @param {Scope} [parent] */
  constructor(parent) {
    this.parent = parent;
    /** @type {import('./values.js').Value[] | undefined} what `arguments` holds here */
    this.args = parent?.args;
    /** @type {import('./values.js').Value} whose method the function was called as */
    this.self = parent?.self;
  }

  /**
   * The scope that declares `name`.
   * @param {string} name
   */
  find(name) {
    /** @type {Scope | undefined} */
    let scope = this;
    while (scope && !scope.slots.has(name)) scope = scope.parent;
    return scope;
  }
}

/**
 * @typedef {object} Survey
 * @property {Map<string, import('acorn').Identifier>} hoisted the function's own `var` declarations
 * @property {Set<string>} assigned names that may get a second value, here or in an inner function
 */

/** @type {WeakMap<object, Survey>} */
const surveys = new WeakMap();

/** @param {import('acorn').Function} fn */
export function survey(fn) {
  let found = surveys.get(fn);
  if (!found) {
    found = { hoisted: new Map(), assigned: new Set() };
    const statements = fn.body.type === 'BlockStatement' ? fn.body.body : [fn.body];
    for (const node of [...fn.params, ...statements]) visit(node, found, true);
    for (const { name } of fn.params.flatMap(boundBy)) {
      if (found.hoisted.has(name)) found.assigned.add(name);
    }
    surveys.set(fn, found);
  }
  return found;
}

/**
 * @param {AnyNode} node
 * @param {Survey} found
 * @param {boolean} topLevel
 */
function visit(node, found, topLevel) {
  /** @param {AnyNode} pattern */
  const assign = (pattern) => boundBy(pattern).forEach(({ name }) => found.assigned.add(name));
  switch (node.type) {
    case 'Identifier':
    case 'Literal':
      return;
    case 'FunctionDeclaration':
    case 'FunctionExpression':
    case 'ArrowFunctionExpression':
      return survey(node).assigned.forEach((name) => found.assigned.add(name));
    case 'AssignmentExpression':
    case 'ForOfStatement':
      assign(node.left);
      break;
    case 'UpdateExpression':
      assign(node.argument);
      break;
    case 'VariableDeclaration':
      if (node.kind !== 'var') break;
      for (const identifier of node.declarations.flatMap(({ id }) => boundBy(id))) {
        if (!topLevel || found.hoisted.has(identifier.name)) assign(identifier);
        found.hoisted.set(identifier.name, identifier);
      }
  }
  for (const member of Object.values(node)) {
    if (Array.isArray(member)) member.forEach((child) => child && visit(child, found, false));
    else if (member?.type) visit(member, found, false);
  }
}

/**
 * The names that a pattern gives values to.
 * @param {AnyNode | null} pattern
 * @returns {import('acorn').Identifier[]}
 */
export function boundBy(pattern) {
  switch (pattern?.type) {
    case 'Identifier':
      return [pattern];
    case 'ArrayPattern':
      return pattern.elements.flatMap(boundBy);
    case 'ObjectPattern':
      return pattern.properties.flatMap(boundBy);
    case 'Property':
      return boundBy(pattern.value);
    case 'AssignmentPattern':
      return boundBy(pattern.left);
    case 'RestElement':
      return boundBy(pattern.argument);
    default:
      return [];
  }
}
