// Prints a program as loops over z, y and x. Each pure value is computed outside every loop that it
// does not depend on, and one that is used once is written where it is used.

import { EXACT, HELPERS, INTEGER_SPELLINGS, SPELLINGS, called } from './operations.js';
import { integerRanges } from './ranges.js';
import { specialise } from './specialise.js';

/** @typedef {import('../../ir/index.js').Instruction} Instruction */
/** @typedef {import('../../ir/index.js').Program} Program */

const LONGEST_EXPRESSION = 120;
/** @type {Record<string, string>} */
const LOCAL_ARRAYS = { int32: 'Int32Array', float32: 'Float32Array', float64: 'Float64Array' };
const ACCESSES = new Set(['load', 'store', 'atomic_add']);
const ORDERED = new Set(
  'store atomic_add fail if else end_if loop iteration carried exit end_loop result'.split(' '),
);

/** A block of statements. */
class Scope {
  /** @type {string[]} */
  lines = [];

  /**
   * @param {Scope} [parent]
   * @param {boolean} [repeats]
   */
  constructor(parent, repeats = false) {
    this.parent = parent;
    this.repeats = repeats;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /**
   * @param {string} head
   * @param {Scope} inner
   */
  nest(head, inner) {
    this.lines.push(`${head} {\n${inner.lines.join('\n')}\n}`);
  }
}

/**
 * @param {Program} program
 * @param {import('./index.js').Known} known
 */
export function printProgram(program, known) {
  return new Printer({ ...program, code: specialise(program.code, known) }, known).print();
}

/**
 * @param {number} value
 * @param {import('../../ir/index.js').Type} type
 */
function literal(value, type) {
  if (type === 'bool') return String(Boolean(value));
  const number = type === 'i32' ? value | 0 : Number(value);
  return number < 0 || Object.is(number, -0) ? `(-${-number})` : String(number);
}

class Printer {
  /** @type {string[]} how each value is written */
  #text = [];
  /** @type {Scope[]} where each instruction stands */
  #scopes = [];
  /** @type {boolean[]} whether a value needs a variable of its own */
  #named = [];
  /** @type {{ at: number, first?: Scope }[]} the control instructions that are open */
  #open = [];
  #root = new Scope();
  /** @type {Scope[]} the body of the loop along each axis */
  #axes = [];

  /**
   * @param {Program} program
   * @param {import('./index.js').Known} known
   */
  constructor(program, known) {
    this.program = program;
    this.known = known;
    this.ranges = integerRanges(program, known);
    let outer = this.#root;
    for (const axis of [2, 1, 0]) {
      const isUsed = program.code.some(({ op, imm }) => op === 'thread' && imm === axis);
      // A kernel that adds to its output must run once for each thread, used or not.
      const isNeeded = isUsed || program.buffers.some(({ space }) => space === 'update');
      if (isNeeded && known.size?.[axis] !== 1) outer = this.#axes[axis] = new Scope(outer, true);
    }
    this.#place(outer);
  }

  print() {
    const { buffers, params, code } = this.program;
    const names = ['s0', 's1', 's2'];
    const locals = [];
    for (const [i, { space, element, length }] of buffers.entries()) {
      if (space === 'local') {
        locals.push(`const b${i} = new ${LOCAL_ARRAYS[element]}(${length});`);
      } else {
        names.push(`b${i}`);
        if (space !== 'output' && !this.known.lengths)
          this.#root.lines.push(`const n${i} = b${i}.length;`);
      }
    }
    names.push(...params.map((_, i) => `p${i}`));

    code.forEach((instruction, at) => this.#print(instruction, at));
    this.#axes.forEach((scope, axis) => {
      const [id, size] = [`t${axis}`, this.#size(axis)];
      const { samples } = this.known;
      const step = samples ? `${id} += Math.ceil(${size} / ${samples})` : `${id}++`;
      scope.parent?.nest(`for (let ${id} = 0; ${id} < ${size}; ${step})`, scope);
    });
    const body = this.#root.lines.join('\n');
    const helpers = Object.entries(HELPERS).filter(([name]) => body.includes(`${name}(`));
    return [
      '(() => {',
      "'use strict';",
      ...helpers.map(([, source]) => source),
      ...locals,
      `return function kernel(${names.join(', ')}) {\n${body}\n};`,
      '})()',
    ].join('\n');
  }

  /** @param {number} axis */
  #size(axis) {
    const { size } = this.known;
    return size ? literal(size[axis] ?? 1, 'i32') : `s${axis}`;
  }

  /**
   * Gives each instruction its scope, and decides which values are named.
   * @param {Scope} current
   */
  #place(current) {
    const { code, buffers } = this.program;
    const [scopes, named] = [this.#scopes, this.#named];
    const used = new Uint8Array(code.length);
    code.forEach(({ op, imm, args }, at) => {
      const readsLocal = op === 'load' && buffers[imm].space !== 'input';
      let scope = current;
      if (op === 'thread') scope = this.#axes[imm] ?? this.#root;
      else if (!ORDERED.has(op) && !readsLocal) scope = this.#outsideLoops(current, args);
      scopes[at] = scope;
      // A load stays where it is, as a store may come between it and its use.
      named[at] = op === 'load';
      if (ACCESSES.has(op) && this.#boundsTest(code[at])) named[args[0]] = true;
      for (const arg of args) {
        named[arg] ||= used[arg] === 1 || scopes[arg] !== scope;
        used[arg] = 1;
      }
      if (op === 'else' || op === 'end_if' || op === 'end_loop')
        current = current.parent ?? current;
      if (op === 'if' || op === 'else' || op === 'loop')
        current = new Scope(current, op === 'loop');
    });
  }

  /**
   * @param {Scope} current
   * @param {number[]} args
   */
  #outsideLoops(current, args) {
    const depth = Math.max(0, ...args.map((arg) => this.#scopes[arg].depth));
    if (args.length === 0) return this.#root;
    let target = current;
    for (let scope = current; scope.parent && scope.depth > depth; scope = scope.parent) {
      if (scope.repeats) target = scope.parent;
    }
    return target;
  }

  /**
   * @param {Instruction} instruction
   * @param {number} at
   */
  #print(instruction, at) {
    const { op, imm, type } = instruction;
    const args = instruction.args.map((arg) => this.#text[arg]);
    const { lines } = this.#scopes[at];
    if (ORDERED.has(op)) return this.#statement(instruction, at, args);
    const name = this.#leaf(instruction);
    if (name) return void (this.#text[at] = name);

    const spell = (type === 'i32' && INTEGER_SPELLINGS[op]) || SPELLINGS[op] || called(op);
    let text = op === 'load' ? this.#load(instruction) : spell(...args);
    if (op === 'param') text = type === 'i32' ? `(p${imm} | 0)` : `(+p${imm})`;
    if (type === 'f32' && !EXACT.has(op)) text = `Math.fround(${text})`;
    const isName = /^\w+$/.test(text);
    if (!isName && (this.#named[at] || text.length > LONGEST_EXPRESSION)) {
      lines.push(`const v${at} = ${text};`);
      text = `v${at}`;
    }
    this.#text[at] = text;
  }

  /** @param {Instruction} instruction */
  #leaf({ op, imm, type, args }) {
    const [index, length] = args.map((arg) => this.ranges[arg]);
    if (op === 'lt_u' && index.lo >= 0 && index.hi < length.lo) return 'true';
    if (op === 'const') return literal(imm, type);
    if (op === 'thread') return this.#axes[imm] ? `t${imm}` : '0';
    if (op === 'size') return this.#size(imm);
    return op === 'length' ? `n${imm}` : undefined;
  }

  /**
   * The test that keeps an access in bounds, if it needs one. Relying on the engine's own would
   * send it down a slow path for good.
   * @param {Instruction} access
   */
  #boundsTest({ imm: buffer, args: [index] }) {
    const { space, length } = this.program.buffers[buffer];
    const limit = space === 'local' ? length : this.known.lengths?.[buffer];
    const { lo, hi } = this.ranges[index];
    if (space === 'output' || (lo >= 0 && hi < (limit ?? 0))) return undefined;
    return `${this.#text[index]} >>> 0 < ${limit === undefined ? `n${buffer}` : limit | 0}`;
  }

  /** @param {Instruction} load */
  #load(load) {
    const { element } = this.program.buffers[load.imm];
    let value = `b${load.imm}[${this.#text[load.args[0]]}]`;
    if (element === 'float16') value = `fromHalf(${value})`;
    if (element === 'uint32') value = `(${value} | 0)`;
    const test = this.#boundsTest(load);
    return test ? `(${test} ? ${value} : 0)` : value;
  }

  /**
   * @param {Instruction} instruction
   * @param {number} at
   * @param {string[]} args
   */
  #statement(instruction, at, args) {
    const { op, imm, args: positions } = instruction;
    const scope = this.#scopes[at];
    const { lines } = scope;
    const owner = this.#open.at(-1) ?? { at };
    switch (op) {
      case 'store':
      case 'atomic_add': {
        const { element } = this.program.buffers[imm];
        const test = this.#boundsTest(instruction);
        const guard = test ? `if (${test}) ` : '';
        const value = element === 'float16' ? `toHalf(${args[1]})` : args[1];
        lines.push(`${guard}b${imm}[${args[0]}] ${op === 'store' ? '=' : '+='} ${value};`);
        break;
      }
      case 'fail':
        lines.push(`return { code: ${imm}, detail: ${args[0]} };`);
        break;
      case 'if':
        this.#open.push({ at });
        break;
      case 'loop':
        this.#open.push({ at });
        lines.push(`const v${at} = ${args[0]};`);
        args.slice(1).forEach((first, i) => lines.push(`let v${at}_${i} = ${first};`));
        break;
      case 'iteration':
        this.#text[at] = `i${positions[0]}`;
        break;
      case 'carried':
      case 'result':
        this.#text[at] = `v${positions[0]}_${imm}`;
        break;
      case 'exit':
        lines.push(`if (${args[0]}) {`, ...assignAll(owner.at, args.slice(1)), 'break;', '}');
        break;
      case 'else':
        args.forEach((_, i) => scope.parent?.lines.push(`let v${owner.at}_${i};`));
        lines.push(...args.map((value, i) => `v${owner.at}_${i} = ${value};`));
        owner.first = scope;
        break;
      case 'end_if': {
        lines.push(...args.map((value, i) => `v${owner.at}_${i} = ${value};`));
        const condition = this.#text[this.program.code[owner.at].args[0]];
        scope.parent?.nest(`if (${condition})`, owner.first ?? scope);
        if (lines.length) scope.parent?.nest('else', scope);
        this.#open.pop();
        break;
      }
      case 'end_loop': {
        lines.push(...assignAll(owner.at, args));
        const iteration = `i${owner.at}`;
        scope.parent?.nest(
          `for (let ${iteration} = 0; ${iteration} < v${owner.at}; ${iteration}++)`,
          scope,
        );
        this.#open.pop();
      }
    }
  }
}

/**
 * Gives a loop's variables their new values, all at once.
 * @param {number} loop
 * @param {string[]} values
 */
function assignAll(loop, values) {
  const changes = values
    .map((value, i) => ({ name: `v${loop}_${i}`, value }))
    .filter(({ name, value }) => name !== value);
  if (changes.length === 1) return [`${changes[0].name} = ${changes[0].value};`];
  return [
    ...changes.map(({ name, value }) => `const next${name} = ${value};`),
    ...changes.map(({ name }) => `${name} = next${name};`),
  ];
}
