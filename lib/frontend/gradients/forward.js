// Writes a graph out as source again, for the values that its reverse sweep needs.
//
// The source's names: `t0` to `t2` are the thread's ids, `a` an array argument, `p` a number, `k` a
// constant array, `g` an output's adjoint and `r` a result that the launch kept.

import { isInt32 } from '../graph/facts.js';
import { Access, Exit, If, LocalAccess, Loop, Parameter, Phi, Result } from '../graph/node.js';
import { isCounted } from '../loops/schedule/surgery.js';
import { literal } from './code.js';
import { FLAGS, arraysOf, isStore, loopsAround } from './survey.js';
import { Tape } from './tape.js';

/** @typedef {import('../graph/node.js').Carried} Carried */
/** @typedef {import('../graph/node.js').Node} Node */

/**
 * What a loop's run leaves for its reverse sweep.
 * @typedef {object} Run
 * @property {string} iterations how many began
 * @property {string} exit the number of the one that ended it, from 1; 0 for none
 * @property {Tape} tape
 */

/** @type {Record<string, string | undefined>} */
const INFIX = {
  ...{ add: '+', sub: '-', mul: '*', div: '/', mod: '%', lt: '<', le: '<=', eq: '===' },
  ...{ and: '&', or: '|', xor: '^', shl: '<<', shr: '>>', shr_u: '>>>', both: '&&', either: '||' },
};
/** @type {Record<string, string | undefined>} */
const PREFIX = { neg: '-', number: '+', not: '!', truthy: '!!' };
const INTRINSICS = new Set(['index', 'within', 'iadd', 'nearest']);
/** 2^32 over the golden ratio, whose small multiples lie far apart. */
const MIXER = 0x9e3779b1 | 0;
const LOGICAL = new Set(['both', 'either', 'not']);

/** @type {(index: Node['facts'], length: Node['facts']) => boolean} */
const isWithin = (index, length) => isInt32(index) && index.lo >= 0 && index.hi < length.lo;

export class Forward {
  /** @type {Map<Node, string>} each value as it was last written */
  names = new Map();
  /** @type {Map<Node, string>} */
  addresses = new Map();
  /** @type {Map<Node, string>} the number of each open loop's iteration */
  iterations = new Map();
  /** @type {Map<Node, Run>} */
  runs = new Map();
  /** @type {Map<Node, Tape>} */
  #tapes = new Map();
  /** @type {ReturnType<import('./code.js').Code['reserve']> | undefined} where values are declared, if not in place */
  #hoist;
  /** Whether what is being written lies outside the loop whose iteration a gather has picked. */
  isRepeated = false;

  /**
   * Declares the local arrays.
   * @param {import('./survey.js').Survey} survey
   * @param {import('./code.js').Code} code
   */
  constructor(survey, code) {
    this.survey = survey;
    this.code = code;
    this.atTop = code.reserve();
    for (const pool of survey.pools.values()) {
      for (const name of [...arraysOf(pool), `dm${pool.id}`]) this.array(pool.length, name);
    }
  }

  /**
   * @param {number} length
   * @param {string} [name]
   */
  array(length, name) {
    return this.atTop(() => this.code.constant(`new Array(${length}).fill(0)`, name));
  }

  /**
   * @param {Node} node
   * @returns {string}
   */
  value(node) {
    if (node.isConstant) return node.bool ? String(node.imm > 0) : literal(node.imm);
    if (node.op === 'thread') return `t${node.imm}`;
    if (!(node instanceof Parameter)) return /** @type {string} */ (this.names.get(node));
    const name = `p${Object(node.source).index}`;
    // A fraction that is given for an 'Integer' is truncated on its way in.
    return node.bool ? `(${name} != 0)` : node.kind === 'int32' ? `(${name} | 0)` : name;
  }

  /** @param {Node} node */
  number(node) {
    return node.bool ? `(+${this.value(node)})` : this.value(node);
  }

  /**
   * A value, as another of either kind takes it.
   * @param {Node} node
   * @param {Node} like
   */
  as(node, like) {
    return like.bool ? this.value(node) : this.number(node);
  }

  /** The thread's position among all of them. */
  get cell() {
    const [width, height] = this.survey.threads;
    return `(t2 * ${height} + t1) * ${width} + t0`;
  }

  /**
   * @param {string} first
   * @param {boolean} [isBoolean]
   */
  #variable(first, isBoolean = false) {
    const { code } = this;
    if (!this.#hoist) return code.variable(first);
    const name = this.#hoist(() => code.variable(isBoolean ? 'false' : '0'));
    code.assign(name, first);
    return name;
  }

  /** @type {(value: string, isBoolean?: boolean) => string} */
  #constant(value, isBoolean) {
    return this.#hoist ? this.#variable(value, isBoolean) : this.code.constant(value);
  }

  /**
   * @param {Node[]} nodes of one block
   * @param {boolean} records whether they are about to be swept in reverse
   * @param {(exit: Exit) => void} [onExit]
   */
  write(nodes, records, onExit) {
    for (const node of nodes) {
      if (node instanceof Exit) onExit?.(node);
      else if (!this.survey.users.has(node)) continue;
      else if (node.op === 'fail') this.onFail(node);
      else if (isStore(node)) this.onStore(node);
      else if (node instanceof If) this.#branch(node, records);
      else if (node instanceof Loop) this.#loop(node, records);
      else if (node instanceof LocalAccess) this.#local(node);
      else if (this.survey.canKeep(node)) {
        const kept = `r${this.survey.results.indexOf(/** @type {Result} */ (node))}`;
        this.names.set(node, this.#constant(`+${kept}[${this.cell}]`));
      } else if (!(node instanceof Phi || node instanceof Result)) {
        this.names.set(node, this.#constant(this.shortcut(node) ?? this.#compute(node), node.bool));
      }
    }
  }

  /** @type {(store: Node) => void} */
  onStore = () => {};
  /** @type {(fail: Node) => void} */
  onFail = () => {};

  /**
   * Tells one run of a store from the others, for finding which came last. Its low bits say which
   * store it is, and are not all 0.
   * @param {Node} store
   */
  ticketOf(store) {
    const parts = [this.cell, ...loopsAround(store).map((loop) => this.iterations.get(loop))];
    const mixed = parts.reduce((hash, part) => `$iadd(Math.imul(${hash}, ${MIXER}), ${part})`);
    const { stores } = this.survey;
    return `(((${mixed}) << ${32 - Math.clz32(stores.length)}) | ${stores.indexOf(store) + 1})`;
  }

  /** @type {(node: Node) => string | undefined} a simpler way to a value, if there is one */
  shortcut = () => undefined;

  /** @param {Node} node */
  #compute(node) {
    const { op, args } = node;
    if (node instanceof Access) return `+${this.survey.arrayOf(node)}[${this.number(args[0])}]`;
    if (op === 'random') return `$random(${this.number(args[1])}, ${this.number(args[2])})`;
    if (op === 'select') {
      return `${this.value(args[0])} ? ${this.as(args[1], node)} : ${this.as(args[2], node)}`;
    }
    const operands = args.map((arg) => (LOGICAL.has(op) ? this.value(arg) : this.number(arg)));
    if (op === 'index' && isInt32(args[0].facts)) return operands[0];
    if (op === 'within' && isWithin(args[0].facts, args[1].facts)) return 'true';
    if (INFIX[op]) return operands.join(` ${INFIX[op]} `);
    if (PREFIX[op]) return PREFIX[op] + operands[0];
    return `${INTRINSICS.has(op) ? '$' : op.startsWith('Math.') ? '' : 'Math.'}${op}(${operands})`;
  }

  /** @param {LocalAccess} node */
  #local(node) {
    const { op, args, imm: length } = node;
    const { id, flags } = this.survey.poolOf(node);
    const operands = args.map((arg) => this.number(arg));
    if (op === 'allocate') {
      // The first of its places that no array from an earlier iteration is in.
      const start = Number(this.survey.bases.get(node));
      const base = operands.reduceRight(
        (otherwise, _, i) => {
          const place = start + i * length;
          return `${operands.map((held) => `${held} !== ${place}`).join(' && ')} ? ${place} : ${otherwise}`;
        },
        `${start + operands.length * length}`,
      );
      return void this.names.set(node, this.#constant(base));
    }
    const [base, index, value] = operands;
    const address = this.#constant(`$within(${index}, ${length}) ? ${base} + ${index} : -1`);
    this.addresses.set(node, address);
    if (op === 'local_store') {
      this.code.assign(`m${id}[${address}]`, value);
      for (const flag of flags)
        this.code.assign(`${FLAGS[flag]}${id}[${address}]`, operands[3 + flag]);
    } else {
      const read = node.bool ? `${FLAGS[node.flag]}${id}[${address}] > 0` : `+m${id}[${address}]`;
      this.names.set(node, this.#constant(read, node.bool));
    }
  }

  /**
   * The reverse sweep writes most arms again. It cannot where they use local arrays, which have
   * changed by then, so their values are declared outside them.
   * @param {If} node
   * @param {boolean} records
   */
  #branch(node, records) {
    const { code, survey } = this;
    const phis = survey.yields.get(node) ?? [];
    for (const phi of phis) this.names.set(phi, this.#variable(phi.bool ? 'false' : '0', phi.bool));
    const outer = this.#hoist;
    const isKept = records && survey.usesLocalsIn(node);
    this.#hoist = isKept ? (outer ?? code.reserve()) : undefined;
    const [first, second] = node.arms.map(({ nodes }, side) => () => {
      this.write(nodes, isKept);
      for (const phi of phis) code.assign(this.value(phi), this.as(phi.args[side], phi));
    });
    code.branch(this.value(node.args[0]), first, second);
    this.#hoist = outer;
  }

  /**
   * The most iterations that it begins, or '' if only its exits say.
   * @param {Loop} loop
   */
  countOf({ bound, cap }) {
    if (!bound) return cap < Infinity ? `${cap}` : '';
    return cap < Infinity
      ? `Math.min(${this.number(bound.count)}, ${cap})`
      : this.number(bound.count);
  }

  /** @param {Loop} loop */
  noteOf(loop) {
    return { most: loop.most, isRepeated: this.isRepeated };
  }

  /**
   * @param {Loop} loop
   * @param {boolean} records
   */
  #loop(loop, records) {
    const { code, survey } = this;
    /** @type {Map<Carried, string>} */
    const variables = new Map();
    for (const carried of survey.carriedOf(loop)) {
      const name = this.#variable(this.as(carried.args[0], carried), carried.bool);
      variables.set(carried, name);
      for (const result of survey.yields.get(carried) ?? []) this.names.set(result, name);
    }
    const count = this.countOf(loop);
    const [begun, exit] = [0, 0].map(() => this.#variable('0'));
    if (records && !this.#tapes.has(loop)) this.#tapes.set(loop, new Tape(this, loop));
    const tape = records ? this.#tapes.get(loop) : undefined;
    tape?.begin(variables);

    const outer = this.#hoist;
    this.#hoist = undefined;
    /** @param {string} i */
    const body = (i) => {
      code.assign(begun, `${i} + 1`);
      tape?.record(i, variables);
      this.iterate(loop, i, variables, (taken) =>
        code.assign(exit, `${loop.exits.indexOf(taken) + 1}`),
      );
    };
    code.loop(count, body, this.noteOf(loop));
    this.#hoist = outer;
    if (tape) this.runs.set(loop, { iterations: isCounted(loop) ? count : begun, exit, tape });
  }

  /**
   * Gives a loop's carried values their names for an iteration.
   * @param {Loop} loop
   * @param {string} i
   * @param {Map<Carried, string>} variables A sum that is left out is never looked at.
   */
  enter(loop, i, variables) {
    this.iterations.set(loop, i);
    for (const carried of this.survey.carriedOf(loop)) {
      const { args, step } = carried;
      const value =
        step && this.survey.counts(carried)
          ? `${this.number(args[0])} + ${i} * ${this.number(step)}`
          : (variables.get(carried) ?? (carried.bool ? 'false' : '0'));
      this.names.set(carried, this.code.constant(this.shortcut(carried) ?? value));
    }
  }

  /**
   * One iteration, which leaves the next one's values in `variables`.
   * @param {Loop} loop
   * @param {string} i
   * @param {Map<Carried, string>} variables
   * @param {(exit: Exit) => void} [onExit] without it, the iteration is known to run to its end
   */
  iterate(loop, i, variables, onExit) {
    const { code } = this;
    /** @param {(carried: Carried) => Node} next */
    const pass = (next) => {
      for (const [carried, name] of variables) code.assign(name, this.as(next(carried), carried));
    };
    this.enter(loop, i, variables);
    this.write(loop.body.nodes, false, (exit) => {
      if (!onExit || isCountedOff(loop, exit)) return;
      code.branch(this.value(exit.args[0]), () => {
        pass((carried) => exit.gives(carried));
        onExit(exit);
        code.leave();
      });
    });
    pass(({ args }) => args[1]);
  }
}

/** @type {(loop: Loop, exit: Node) => boolean} whether the loop's count does all that the exit did */
export const isCountedOff = ({ bound }, exit) =>
  Boolean(bound?.replacesExit && bound.exit === exit);
