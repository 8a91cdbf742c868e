// Tracing walks a kernel's tree as if running it, with every call inlined, and leaves a graph.

import { createError } from '../../core/errors.js';
import { Graph } from '../graph/graph.js';
import { Node, Parameter } from '../graph/node.js';
import { checkLimit } from '../limits.js';
import { excerpt } from '../messages.js';
import { copyOf, isPresent } from './absence.js';
import { Hints } from './hints.js';
import { readView } from './inputs.js';
import { isRow } from './merge.js';
import { Scope } from './scope.js';
import { State } from './state.js';
import { Builtin, Closure, Conflict, External, Family, Missing, Tuple, isEmpty } from './values.js';

/** @typedef {import('../types.js').AddedFunction} AddedFunction */
/** @typedef {import('../types.js').ParsedFunction} ParsedFunction */
/** @typedef {import('../types.js').Signature} Signature */
/** @typedef {import('./state.js').Slot} Slot */
/** @typedef {import('./values.js').Site} Site */
/** @typedef {import('./values.js').Value} Value */

/**
 * Somewhere that `break`, `continue` or `return` can go. Its flag is set from the jump until there.
 * @typedef {object} Target
 * @property {'break' | 'continue' | 'label' | 'return'} kind
 * @property {string[]} labels
 * @property {Slot} flag
 */

/**
 * A call in progress.
 * @typedef {object} Frame
 * @property {Closure} closure
 * @property {Site | undefined} call
 * @property {Frame | undefined} caller
 * @property {Slot} result
 * @property {(value: Value, site: Site) => Value} [finish]
 * @property {Target[]} targets from the outermost in
 * @property {{ body: import('../graph/node.js').Block, leaving: Target[] }} [loop] the innermost
 */

/**
 * @typedef {object} Dialect
 * @property {number} longestSearch the longest array that is indexed by comparing with each position
 * @property {boolean} doubleTables
 * @property {import('../variants.js').Ask} ask
 * @property {(name: string) => ParsedFunction | undefined} [prelude] set within the prelude
 */

/**
 * Traces until the hints hold.
 * @template T
 * @param {Signature} signature
 * @param {Dialect} dialect
 * @param {(t: Tracer) => T} run
 * @param {(...args: ConstructorParameters<typeof Tracer>) => Tracer} [create]
 * @returns {T}
 */
export function trace(signature, dialect, run, create = (...args) => new Tracer(...args)) {
  const hints = new Hints();
  for (let spent = 0; ;) {
    const t = create(signature, dialect, hints);
    hints.beginTrace();
    try {
      const result = run(t);
      if (!hints.changed) return result;
    } catch (error) {
      const { code } = /** @type {{ code?: string }} */ (error);
      if (!hints.changed || code === 'ERR_LIMIT') throw error;
    }
    checkLimit('passes', (spent += t.graph.operations));
  }
}

export class Tracer {
  /** Whether JavaScript's rules hold throughout, with none of a kernel's own. */
  isExact = false;
  graph = new Graph();
  state = new State(this);
  scope = new Scope();
  frame = /** @type {Frame} */ (/** @type {unknown} */ (undefined));
  expressionDepth = 0;
  /** @type {Family[]} */
  families = [];
  /** @type {Map<unknown, import('./values.js').View>} by argument number, constant name or site */
  inputs = new Map();
  /** @type {Map<import('../graph/node.js').InputArray, Site>} */
  tableSites = new Map();
  /** @type {import('../types.js').FaultInfo[]} */
  faults = [];
  /** @type {Map<Value, Node>} for each value that may be absent, whether it is there */
  presence = new Map();
  /** @type {Record<import('./marks.js').Mark, Map<Value, Node>>} */
  marks = { null: new Map(), boolean: new Map() };
  /** @type {{ value: Node, read: import('../types.js').OwnRead }[]} */
  ownReads = [];
  /** How many times `Math.random` has been called in this cell. */
  draws = this.state.slot('draws', this.graph.constant(0));
  /** What `this.color` was last given. */
  color = [0, 1, 2, 3].map(() => this.state.slot('color', this.graph.constant(0)));

  /**
   * @param {Signature} signature
   * @param {Dialect} dialect
   * @param {Hints} hints
   */
  constructor(signature, dialect, hints) {
    this.signature = signature;
    this.dialect = dialect;
    this.hints = hints;
    const { functions = [], mapped = [] } = signature;
    this.functions = new Map([...functions, ...mapped].map((added) => [added.name, added]));
    /** What each function of a kernel map last returned. */
    this.mapped = mapped.map((added) => ({ added, slot: this.state.slot(added, undefined) }));
  }

  /**
   * An error that shows the kernel's own line.
   * @param {'IDENTIFIER' | 'TYPE' | 'UNSUPPORTED'} kind
   * @param {Site} site
   * @param {string} problem
   * @param {string} [advice]
   */
  error(kind, site, problem, advice, frame = this.frame) {
    const message = `${problem}${this.placeOf(site, frame)()}${advice ? `\n${advice}` : ''}`;
    return createError(`ERR_KERNEL_${kind}`, message);
  }

  /**
   * Holds nothing of the trace, and does its work only when asked.
   * @param {Site} site
   * @returns {() => string}
   */
  placeOf({ start }, frame = this.frame) {
    const { parsed, added } = frame.closure;
    if (parsed.isLibrary && frame.call) return this.placeOf(frame.call, frame.caller);
    return () =>
      excerpt(parsed.source, start - parsed.offset) +
      (added ? `\n(in the function ${added.name})` : '');
  }

  /** @param {Site} site */
  text(site) {
    const { source, offset } = this.frame.closure.parsed;
    const text = source.slice(site.start - offset, site.end - offset);
    return text.length > 40 ? `${text.slice(0, 37)}...` : text;
  }

  /**
   * @param {Value} value
   * @param {Site} site
   * @returns {Node}
   */
  number(value, site) {
    if (value instanceof Node) return value;
    if (isEmpty(value)) return this.graph.constant(0);
    if (isRow(value) && (value.arrays[0].kind.vector ?? 1) === 1) return readView(this, value)[0];
    throw this.misuse(value, site, 'a number');
  }

  /**
   * @param {Value} value
   * @param {Site} site
   */
  condition(value, site) {
    if (value instanceof Missing) return this.graph.false;
    if (value instanceof Conflict) throw this.misuse(value, site, 'a condition');
    if (!(value instanceof Node)) return isPresent(this, value, site);
    // `!!v` and `v ? true : false` fold to their condition, and are there even if `v` is not.
    const isNoted = value.bool && this.hints.absence.size && this.presence.has(value);
    return isNoted ? copyOf(this, value) : this.graph.truthy(value);
  }

  /**
   * The variable that a name stands for, if it is one.
   * @param {import('acorn').Identifier} identifier
   * @param {boolean} [_isAssigned]
   * @returns {Slot | undefined}
   */
  slotOf({ name }, _isAssigned) {
    const slot = this.scope.find(name)?.slots.get(name);
    // A closure keeps a variable alive after its scope has ended.
    if (slot) slot.died = Infinity;
    return slot;
  }

  /** @type {(node: import('acorn').ThisExpression) => Value} */
  self() {
    return new Builtin('this');
  }

  // What only an exact tracer has to hear of.

  /** @type {(value: Value, site: Site) => void} a value is about to be used */
  checkPresent() {}

  /** @type {(position: Node, site: Site) => void} a number is about to be an index */
  checkPosition() {}

  /** @type {(value: Node) => void} a number would have to be a constant */
  needFixed() {}

  /** @type {(text: string) => Builtin | undefined} a string, which can only be compared */
  word() {
    return undefined;
  }

  /** @type {(statement: Site) => void} */
  throws() {}

  /**
   * Refuses a test for absence whose outcome has been lost.
   * @param {Value} value
   * @param {Site} site
   */
  checkKnown(value, site) {
    if (value instanceof Conflict && value.isOpaque) throw this.misuse(value, site, 'a value');
  }

  /**
   * @param {Value} value
   * @param {Site} site
   * @param {string} wanted
   */
  misuse(value, site, wanted) {
    // Its zero may stand in for a value that a loop has yet to give it.
    if (this.presence.has(value)) this.hints.needAbsence('tested');
    const text = this.text(site);
    const given = value instanceof Tuple ? value.shape.given : Object(value).given;
    if (given) {
      const [found, advice] =
        value instanceof Tuple
          ? ['an object', '']
          : ['a BigInt', '\nConvert it as it is read, as in Number(values[i]).'];
      const problem = `${given[0].toUpperCase()}${given.slice(1)} has ${found} where ${wanted} is needed`;
      return createError('ERR_ARGUMENT', problem + this.placeOf(site)() + advice);
    }
    if (value instanceof Conflict) {
      const { problem, advice } = value.cause ?? {
        problem: 'holds different kinds of value on different paths',
        advice: 'Give a variable only numbers, or only arrays of one length.',
      };
      return this.error('TYPE', site, `${text} ${problem}`, advice);
    }
    const found = describe(value);
    const advice =
      found === 'an array' && wanted === 'a number'
        ? `A kernel computes one cell at a time: index the array, as in ${text}[this.thread.x].`
        : undefined;
    return this.error('TYPE', site, `${text} is ${found}, but ${wanted} is needed`, advice);
  }

  /**
   * @template T
   * @param {Scope} scope
   * @param {() => T} run
   */
  within(scope, run) {
    const outer = this.scope;
    this.scope = scope;
    const result = run();
    this.scope = outer;
    for (const slot of scope.slots.values()) slot.died = this.state.clock;
    return result;
  }

  /**
   * @param {Value[]} items
   * @param {import('./values.js').TupleShape} shape
   */
  tuple(items, shape) {
    this.graph.spend(items.length);
    return new Tuple(
      items.map((item) => this.state.slot(shape.family.site, item)),
      shape,
    );
  }

  /** @param {Site} site */
  family(site) {
    const family = new Family(site);
    this.families.push(family);
    return family;
  }

  /** @param {Site} site */
  keepInMemory(site) {
    return this.hints.add(this.hints.inMemory, site);
  }

  /**
   * @param {import('../types.js').ParameterSource} source
   * @param {Parameter['kind']} kind
   */
  parameter(source, kind) {
    return this.graph.leaf(JSON.stringify(source), () => new Parameter(source, kind));
  }

  /**
   * @param {'thread' | 'size'} op
   * @param {number} axis
   */
  along(op, axis) {
    if (axis >= this.signature.dimensions) return this.graph.constant(op === 'size' ? 1 : 0);
    return this.graph.leaf(op + axis, () => new Node(op, [], axis));
  }

  /** This thread's position among all of them, x fastest. */
  cell() {
    const { graph } = this;
    const row = graph.offset(
      this.along('thread', 2),
      this.along('size', 1),
      this.along('thread', 1),
    );
    return graph.offset(row, this.along('size', 0), this.along('thread', 0));
  }

  /**
   * Under `checkBounds`, reports an index that is not below `length()`.
   * @param {'read' | 'write'} kind
   * @param {string} name
   * @param {Node} index
   * @param {() => Node} length
   * @param {number} [along] an axis, where the array has several
   */
  checkBounds(kind, name, index, length, along) {
    if (!this.signature.checkBounds) return;
    const { graph, faults } = this;
    const axis = along === undefined ? undefined : 'xyz'[along];
    const code =
      faults.findIndex((f) => f.kind === kind && f.name === name && f.axis === axis) + 1 ||
      faults.push({ kind, name, axis });
    const outside = graph.not(graph.op('within', index, length()));
    this.state.branch(outside, () => void graph.append(new Node('fail', [index], code)));
  }
}

/** @param {Value} value */
function describe(value) {
  if (isEmpty(value)) return 'undefined or null';
  if (value instanceof Node) return value.bool ? 'a boolean' : 'a number';
  if (value instanceof Closure) return 'a function';
  if (value instanceof Builtin) return 'a built-in object or function';
  if (value instanceof External && !value.isArray) return 'an object';
  return value instanceof Tuple && value.shape.keys ? 'an object' : 'an array';
}
