// The loops of a function, and the calls of array methods that stand for loops. Each is a candidate
// for compiling, together with all that is nested in it.

import { memberName } from '../../transpiled/tree.js';
import { Obstacle } from '../obstacle.js';
import { isLive } from './liveness.js';
import { FIXED_GLOBALS, contains, isFunction } from './names.js';

/** @typedef {import('./names.js').Binding} Binding */
/** @typedef {import('./names.js').Names} Names */
/** @typedef {import('./names.js').Tree} Tree */
/** @typedef {import('../../types.js').ParsedFunction} ParsedFunction */

/**
 * A variable from around a loop.
 * @typedef {object} Capture
 * @property {Binding} binding
 * @property {Tree} [helper] the function that it holds, whose own variables are captured too
 * @property {boolean} isRead whether the value that it has beforehand may matter
 * @property {boolean} isResult whether the loop may leave a value in it that is used
 */

/** How many arguments each method may have, and which of them is the callback. */
const METHODS = new Map([
  ['map', { counts: [1], callback: 0 }],
  ['forEach', { counts: [1], callback: 0 }],
  ['reduce', { counts: [1, 2], callback: 0 }],
  ['from', { counts: [2], callback: 1 }],
]);
/** These call their callbacks at once, and do not keep them. */
const CALLS_BACK =
  /^(map|flatMap|forEach|reduce|reduceRight|from|filter|some|every|sort|toSorted|find\w*)$/;
const HAS_EFFECTS = /^(Call|New|Assignment|Update|TaggedTemplate|Spread)/;

/** @param {Tree} node */
export const isLoop = ({ type }) => /^(For|ForOf|ForIn|While|DoWhile)Statement$/.test(type);

/**
 * Whether a function is only called where it stands, or is only lent to an array's method.
 * @param {Names} names
 * @param {Tree} use a function, or a name for one
 */
export function isOnlyCalled(names, use) {
  const { type, callee } = names.parent(use);
  return type === 'CallExpression' && (callee === use || CALLS_BACK.test(memberName(callee) ?? ''));
}

/**
 * Whether some code stands in a function that could be called after the outermost has returned.
 * @param {Names} names
 * @param {Tree} node
 */
export function mayOutlive(names, node) {
  return names.around(node).some((inner) => {
    if (inner === names.root || !isFunction(inner)) return false;
    if (inner.async || inner.generator) return true;
    const { id } = inner.type === 'FunctionDeclaration' ? inner : names.parent(inner);
    const binding = names.bindings.get(id);
    const uses = binding && names.helperOf(binding) === inner ? binding.reads : [inner];
    return !uses.every((use) => isOnlyCalled(names, use));
  });
}

export class Candidate {
  /** @type {Tree[]} a call's array and its arguments, apart from a callback that is written there */
  operands = [];
  /** @type {Capture[]} their values follow those of the operands */
  captures = [];
  /** @type {Candidate[]} */
  inner = [];
  /** @type {string | undefined} */
  method;
  /** @type {Tree | undefined} */
  callback;
  /** @type {Obstacle | undefined} one that the source alone shows */
  obstacle;

  /**
   * @param {ParsedFunction} parsed
   * @param {Names} names
   * @param {Tree} node
   */
  constructor(parsed, names, node) {
    this.parsed = parsed;
    this.names = names;
    this.node = node;
    this.start = node.start;
    /** With its labels. */
    this.whole = node;
    while (names.parent(this.whole).type === 'LabeledStatement') {
      this.whole = names.parent(this.whole);
    }
    if (!isLoop(node)) {
      this.method = /** @type {string} */ (memberName(node.callee));
      this.callback = node.arguments[METHODS.get(this.method)?.callback ?? 0];
      this.operands = [node.callee.object, ...node.arguments].filter(
        (operand) => operand !== this.callback || !isFunction(operand),
      );
    }
    const body = this.method ? this.callback : this.whole;
    if (!this.operands.includes(body)) this.#capture(body);
    this.obstacle = this.#findObstacle();
  }

  /** @param {Tree} body */
  #capture(body) {
    const { names, captures } = this;
    const regions = [body];
    for (const region of regions) {
      for (const binding of this.#freeIn(region)) {
        if (captures.some((capture) => capture.binding === binding)) continue;
        let helper = names.helperOf(binding);
        /** @param {Binding} free */
        const isInSight = (free) => names.resolve(free.name, this.node) === free;
        if (helper && this.#freeIn(helper).every(isInSight)) regions.push(helper);
        else helper = undefined;
        captures.push({ binding, helper, isRead: true, isResult: false });
      }
    }
    for (const capture of captures) {
      const { binding } = capture;
      if (!binding.writes.some((write) => this.#isAssignment(write, regions))) continue;
      capture.isRead = isLive(names, binding, this.whole);
      capture.isResult = capture.isRead && binding.kind !== 'const' && binding.kind !== 'outside';
    }
  }

  /**
   * @param {Tree} write
   * @param {Tree[]} regions
   */
  #isAssignment(write, regions) {
    return regions.some((region) => contains(region, write) && region.id !== write);
  }

  /** @param {Tree} region */
  #freeIn(region) {
    const { names } = this;
    return names.within(region).flatMap((node) => {
      const binding = names.bindings.get(node);
      if (!binding) return [];
      const { scope, name } = binding;
      return (scope ? contains(region, scope) : FIXED_GLOBALS.has(name)) ? [] : [binding];
    });
  }

  #findObstacle() {
    const { names, parsed, whole } = this;
    /** @type {(reason: string, node: Tree) => Obstacle} */
    const at = (reason, { start }) => new Obstacle(reason, { parsed, start });
    if (mayOutlive(names, whole)) return at('it is in a function that is handed on', whole);
    const early = this.captures.find(({ binding }) => this.#mayBeUndeclared(binding));
    if (early) return at(`it may be reached before ${early.binding.name} is declared`, whole);
    const owner = names.functionAround(whole);
    const jump = names.within(whole).find((node) => {
      if (!/^(Return|Break|Continue)Statement$/.test(node.type)) return false;
      if (names.functionAround(node) !== owner) return false;
      /** @param {Tree} outer */
      const isTarget = (outer) => outer.label?.name === node.label.name && contains(whole, outer);
      return node.label ? !names.around(node).some(isTarget) : node.type === 'ReturnStatement';
    });
    return jump && at('it can end early', jump);
  }

  /** @param {Binding} binding */
  #mayBeUndeclared({ kind, declaration, scope }) {
    if (kind !== 'let' && kind !== 'const') return false;
    const { names } = this;
    // A declared function can be called from above.
    const entries = names
      .around(this.node)
      .filter((outer) => outer.type === 'FunctionDeclaration' && contains(scope, outer))
      .flatMap(({ id }) => names.bindings.get(id)?.reads ?? []);
    return (
      scope.type === 'SwitchStatement' ||
      [this.node, ...entries].some(({ start }) => start < declaration.end) ||
      (scope.right && contains(scope.right, this.node))
    );
  }
}

/**
 * @param {Names} names
 * @param {Tree} node
 */
function isLoopingCall(names, node) {
  const method = node.type === 'CallExpression' && METHODS.get(memberName(node.callee) ?? '');
  if (!method || !method.counts.includes(node.arguments.length)) return false;
  const { object, property } = node.callee;
  if (property.name === 'from' && object.name === 'Buffer') return false;
  if (names.around(node).some(({ type }) => type === 'ChainExpression')) return false;
  // They are evaluated before the method is looked up.
  return node.arguments.every(
    (/** @type {Tree} */ argument, /** @type {number} */ i) =>
      (i === method.callback && isFunction(argument)) ||
      !names.within(argument).some(({ type }) => HAS_EFFECTS.test(type)),
  );
}

/**
 * @param {ParsedFunction} parsed
 * @param {Names} names
 * @returns {Candidate[]} in the order of the source
 */
export function findCandidates(parsed, names) {
  const candidates = names.nodes
    .filter((node) => isLoop(node) || isLoopingCall(names, node))
    .map((node) => new Candidate(parsed, names, node));
  for (const candidate of candidates) {
    const body = candidate.callback ?? candidate.node;
    candidate.inner = candidates.filter(
      (other) => other !== candidate && contains(body, other.node),
    );
  }
  return candidates;
}
