// The outline of a function is a copy of it that offers each loop to the compiler, with the values
// that its variables have just then:
//
//   { if (--$.rests[0] < 0 && $.run(0, [a, n, sum])) { sum = $.results[2]; } else for (...) ... }
//
// All the rest is still run by JavaScript, as is a loop that is declined, and so keeps its meaning.
// `$.enter` and `$.leave` stand around each stretch in which arrays can stay on a device.

import { memberName } from '../../transpiled/tree.js';
import { Obstacle } from '../obstacle.js';
import { findCandidates, isOnlyCalled, mayOutlive } from './candidates.js';
import { FIXED_GLOBALS, contains, namesOf } from './names.js';
import { findStretches } from './stretches.js';

/** @typedef {import('./candidates.js').Candidate} Candidate */
/** @typedef {import('./names.js').Binding} Binding */
/** @typedef {import('./names.js').Tree} Tree */
/** @typedef {{ start: number, end: number, make: (textOf: (node: Tree) => string) => string }} Edit */

/**
 * @typedef {object} Job
 * @property {boolean} isAsync
 * @property {string[]} temporaries
 * @property {import('./stretches.js').Stretch[]} stretches
 * @property {Edit[]} edits
 */

/** @type {Record<string, string | undefined>} what a copy could not do as the original does */
const UNCOPIABLE = {
  ClassDeclaration: 'a class',
  ClassExpression: 'a class',
  ImportExpression: 'import()',
  MetaProperty: 'new.target',
  Super: 'super',
  TaggedTemplateExpression: 'a tagged template',
  WithStatement: 'with',
};

/** @type {Record<string, string | undefined>} methods that look like loops, and what to write instead */
const UNCOMPILED = {
  filter: "compute the condition with map, and give that to breakeven/ops' compact",
  sort: "breakeven/ops' sort is",
  toSorted: "breakeven/ops' sort is",
  flatMap: 'write a for loop',
  some: 'count in a for loop',
  every: 'count in a for loop',
};

export class Outline {
  #prefix = '$';

  /**
   * @param {import('../../types.js').ParsedFunction} parsed
   * @throws {Obstacle}
   */
  constructor(parsed) {
    const names = namesOf(parsed);
    this.parsed = parsed;
    this.names = names;
    this.candidates = findCandidates(parsed, names);
    this.outside = [...names.outside.values()].filter(({ name }) => !FIXED_GLOBALS.has(name));
    /** The members that it assigns or deletes, with undefined for one that is computed. */
    this.assignedKeys = new Set(names.nodes.filter((node) => this.#isTarget(node)).map(memberName));
    this.obstacle = this.#findObstacle();
    while (parsed.source.includes(this.#prefix)) this.#prefix += '_';
  }

  /**
   * Why the copy cannot make do with the value that an outside variable has when it is called.
   * @param {Binding} binding
   */
  whyLive({ name, reads, writes }) {
    const late = reads.find((read) => mayOutlive(this.names, read));
    if (writes.length > 0) return this.#at(`it assigns the outside variable ${name}`, writes[0]);
    return late && this.#at(`a function that it hands on reads the outside variable ${name}`, late);
  }

  /**
   * Sloppy code has another `this` and other `arguments`.
   * @param {boolean} isMethodCall whether the function's own `this` is an object
   */
  dependsOnStrictness(isMethodCall) {
    const { bindings, root } = this.names;
    return [...bindings.values()].some(
      ({ kind, name, scope }) =>
        kind === 'implicit' && !(isMethodCall && name === 'this' && scope === root),
    );
  }

  /** For a function that has no candidate. */
  whyNoLoop() {
    const nameOf = (/** @type {Tree} */ { callee }) => (callee && memberName(callee)) ?? '';
    const call = this.names.nodes.find((node) => Object.hasOwn(UNCOMPILED, nameOf(node)));
    if (!call) return new Obstacle('it has no loop');
    const name = nameOf(call);
    return this.#at(
      `it has no loop, and an array's ${name} is not compiled: ${UNCOMPILED[name]}`,
      call,
    );
  }

  /** @param {Binding} binding */
  onlyCalls({ reads }) {
    return reads.every((read) => isOnlyCalled(this.names, read));
  }

  /**
   * The parameters and the body of a function that makes the copy. It takes the object that the
   * loops are offered to, and then the values of `outside`.
   * @param {string[]} outside
   * @param {object} style
   * @param {boolean} style.isStrict
   * @param {boolean} style.isAsync then the copy awaits `runAsync`
   * @param {typeof import('./operators.js').editOperators} [style.edits] for a copy that is recorded
   */
  factory(outside, { isStrict, isAsync, edits }) {
    const { node, source, offset } = this.parsed;
    /** @type {string[]} */
    const temporaries = [];
    const isMethod = node.type !== 'ArrowFunctionExpression' && source[node.start - offset] === '(';
    const text = this.#text(node, {
      isAsync,
      temporaries,
      stretches: isAsync || edits ? [] : findStretches(this.names, this.candidates),
      edits: edits?.(this.names, this.#prefix) ?? [],
    });
    const body = [
      isStrict ? "'use strict';" : '',
      ...temporaries.map((name) => `let ${name};`),
      `return ${isAsync ? 'async ' : ''}${isMethod ? 'function ' : ''}${text}`,
    ];
    return [this.#prefix, ...outside, body.join('')];
  }

  /**
   * @param {Tree} node
   * @param {Job} job
   * @param {Candidate} [kept] the one that is not to be offered again
   * @returns {string}
   */
  #text(node, job, kept) {
    const { source, offset } = this.parsed;
    const $ = this.#prefix;
    const marks = job.stretches
      .filter(({ start, end }) => node.start < start && end < node.end)
      .flatMap(({ start, end, variables }) => [
        { start, end: start, make: () => `;${$}.enter([${variables}]);` },
        { start: end, end, make: () => `;${$}.leave();` },
      ]);
    const offers = this.candidates
      .filter(
        (candidate) => candidate !== kept && !candidate.obstacle && contains(node, candidate.whole),
      )
      .map((one) => ({
        start: one.whole.start,
        end: one.whole.end,
        make: () => this.#offer(one, job),
      }));
    /** @type {Edit[]} */
    const edits = [...marks, ...job.edits.filter((edit) => contains(node, edit)), ...offers];
    // A mark comes before whatever else begins at its place, and then the longest does.
    const lengthOf = (/** @type {Edit} */ { start, end }) => end - start || source.length;
    let [text, at] = ['', node.start];
    for (const edit of edits.sort((a, b) => a.start - b.start || lengthOf(b) - lengthOf(a))) {
      const { start, end, make } = edit;
      if (start < at) continue;
      const within = { ...job, edits: job.edits.filter((other) => other !== edit) };
      text += source.slice(at - offset, start - offset) + make((part) => this.#text(part, within));
      at = end;
    }
    return text + source.slice(at - offset, node.end - offset);
  }

  /**
   * @param {Candidate} candidate
   * @param {Job} job
   */
  #offer(candidate, job) {
    const { node, whole, operands, captures, method } = candidate;
    const [$, id] = [this.#prefix, this.candidates.indexOf(candidate)];
    /** @type {string[]} */
    const steps = [];
    const held = operands.map((operand, i) => {
      if (operand.type === 'Identifier') return operand.name;
      job.temporaries.push(`${$}${id}_${i}`);
      steps.push(`${$}${id}_${i} = (${this.#text(operand, job)})`);
      return `${$}${id}_${i}`;
    });
    const values = [...held, ...captures.map(({ binding }) => binding.name)];
    const owner = this.names.functionAround(node);
    const awaits = job.isAsync && owner === this.names.root && contains(owner.body, node);
    const run = awaits ? `await ${$}.runAsync` : `${$}.run`;
    const test = `--${$}.rests[${id}] < 0 && ${run}(${id}, [${values}])`;
    const results = captures.flatMap(({ binding, isResult }, i) =>
      isResult ? `${binding.name} = ${$}.results[${operands.length + i}]` : [],
    );
    if (!method) {
      // The loops within one that has left its stretch have no more to leave.
      const leaves = job.stretches.some(
        ({ loud }) =>
          loud.includes(candidate) && !loud.some(({ inner }) => inner.includes(candidate)),
      );
      const itself = `${leaves ? `${$}.leave();` : ''}${this.#text(whole, job, candidate)}`;
      return `{ if (${test}) { ${results} } else { ${itself} } }`;
    }

    const given = node.arguments.map(
      (/** @type {Tree} */ argument) =>
        held[operands.indexOf(argument)] ?? this.#text(argument, job),
    );
    const done = [...results, `${$}.results[0]`];
    steps.push(`${test} ? (${done}) : ${held[0]}.${method}(${given})`);
    // A statement that began with a bracket could run on from the line before.
    return `${$}.same((${steps}))`;
  }

  /** @param {Tree} node */
  #isTarget(node) {
    if (node.type !== 'MemberExpression') return false;
    const parent = this.names.parent(node);
    if (parent.left === node) return !/^(Binary|Logical)/.test(parent.type);
    const pattern = parent.type === 'Property' ? this.names.parent(parent) : parent;
    return (
      /^(Update|Rest|ArrayPattern|ObjectPattern)/.test(pattern.type) || parent.operator === 'delete'
    );
  }

  #findObstacle() {
    const { names } = this;
    const { root } = names;
    if (root.async || root.generator) return this.#at('it is async, or a generator', root);
    const odd = names.nodes.find(({ type }) => UNCOPIABLE[type]);
    if (odd) return this.#at(`it uses ${UNCOPIABLE[odd.type]}`, odd);
    for (const name of ['eval', 'this', 'arguments']) {
      const [read] = names.outside.get(name)?.reads ?? [];
      if (read) return this.#at(`it uses the ${name} of the code around it`, read);
    }
    const [recursion] = names.bindings.get(root.id)?.reads ?? [];
    return recursion && this.#at('it refers to itself', recursion);
  }

  /**
   * @param {string} reason
   * @param {Tree} node
   */
  #at(reason, { start }) {
    return new Obstacle(reason, { parsed: this.parsed, start });
  }
}
