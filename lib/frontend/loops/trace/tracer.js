// Traces a nest of an ordinary function. A kernel has rules of its own, such as 0 outside an array.
// Here, wherever JavaScript would do something that compiled code does not, the graph gets a
// requirement that it does not come to that.

import { Access, Node, Requirement } from '../../graph/node.js';
import { parseAsWritten } from '../../parse.js';
import { isDefined, isPresent, thereIf } from '../../trace/absence.js';
import { convert } from '../../trace/arrays.js';
import { isBoolean, nullIf } from '../../trace/marks.js';
import { Scope } from '../../trace/scope.js';
import { Tracer } from '../../trace/tracer.js';
import { Builtin, Closure, External, Tuple, isEmpty } from '../../trace/values.js';
import { Obstacle } from '../obstacle.js';
import { FIXED_GLOBALS, namesOf } from '../source/names.js';
import { Given } from './given.js';
import { isNative } from './inspect.js';

/** @typedef {import('../../graph/node.js').InputArray} InputArray */
/** @typedef {import('../../trace/state.js').Slot} Slot */
/** @typedef {import('../../trace/values.js').Site} Site */
/** @typedef {import('../../trace/values.js').Value} Value */
/** @typedef {import('./reads.js').Read} Read */

/**
 * @typedef {object} Subject
 * @property {import('../source/candidates.js').Candidate} candidate
 * @property {import('./reads.js').Reads} reads
 * @property {unknown[]} found by those reads
 * @property {import('./reads.js').Offer} offer
 * @property {Set<string>} overrun the typed arrays that have been read beyond their ends
 * @property {Set<number>} assigned the offered variables that the nest assigns
 */

export class NestTracer extends Tracer {
  isExact = true;
  /** The scope of the nest itself, in which the captured variables are found. */
  top = this.scope;
  /** @type {Map<Read, InputArray>} */
  arrays = new Map();
  /** @type {InputArray[]} those that it writes, by their numbers as outputs */
  written = [];
  /** @type {Map<number, Slot>} of the offered variables */
  variables = new Map();
  /** @type {Map<Read, Slot>} of the members that hold one number */
  members = new Map();
  /** @type {Map<Read, Slot>} how many numbers have been pushed, by the read that stands for them */
  pushes = new Map();
  /** @type {Map<Read, Value>} */
  #values = new Map();
  /** @type {Map<Scope, Read>} the helper from outside that each outermost scope belongs to */
  #helpers = new Map();

  /**
   * @param {Subject} subject
   * @param {ConstructorParameters<typeof Tracer>} rest
   */
  constructor(subject, ...rest) {
    super(...rest);
    this.subject = subject;
  }

  /**
   * @param {string} reason
   * @param {Site} site
   */
  obstacle(reason, { start }, frame = this.frame) {
    return new Obstacle(reason, { parsed: frame.closure.parsed, start });
  }

  /** @type {Tracer['error']} */
  error(_kind, site, problem, _advice, frame = this.frame) {
    const reason = problem
      .replace(/^(A|The) kernel/, 'compiled code')
      .replace('in a kernel', 'in compiled code')
      .replace(/holds different kinds.*/, 'is not always the same array, or the same kind of value')
      .replace('a built-in object or function', 'a string or a built-in')
      .replace(/^(A|An|This) /, (word) => word.toLowerCase());
    return /** @type {any} */ (this.obstacle(reason, site, frame));
  }

  /**
   * @param {Read | undefined} parent
   * @param {Read['step']} step
   * @param {string | number | symbol} key
   * @param {string} label
   */
  read(parent, step, key, label) {
    return this.subject.reads.add(this.subject, parent, step, key, label);
  }

  // Requirements.

  /**
   * @param {Node} position
   * @param {Node} length
   * @param {string} label
   * @param {Site} site
   * @param {boolean} [isPlainRead] whether `loadAnywhere` could take its place
   * @returns {Node} the position as an index
   */
  requireIndex(position, length, label, site, isPlainRead = false) {
    const index = this.graph.op('index', position);
    const failure = this.obstacle(`an index of ${label} was outside it, or not whole`, site);
    if (isPlainRead) failure.overrun = label;
    this.graph.append(new Requirement(index, position, length, failure));
    return index;
  }

  /**
   * @param {Node} condition
   * @param {string} reason
   * @param {Site} site
   */
  forbid(condition, reason, site) {
    const { graph } = this;
    if (condition === graph.false) return;
    const failure = this.obstacle(reason, site);
    graph.append(new Requirement(condition, condition, graph.constant(1), failure));
  }

  /** @type {Tracer['checkPosition']} */
  checkPosition(position, site) {
    const isFraction = position.isConstant && !Number.isInteger(position.imm);
    if (isFraction || isBoolean(this, position) !== this.graph.false) {
      throw this.obstacle('an index is not a whole number', site);
    }
  }

  /** @type {Tracer['checkBounds']} */
  checkBounds(_kind, name, index, length) {
    const position = index.op === 'index' ? index.args[0] : index;
    this.requireIndex(position, length(), name, this.frame.call ?? this.subject.candidate.node);
  }

  /** @type {Tracer['checkPresent']} */
  checkPresent(value, site) {
    if (isEmpty(value) || !this.presence.has(value)) return;
    const isAbsent = this.graph.not(isPresent(this, value, site));
    this.forbid(isAbsent, `${this.text(site)} was undefined or null`, site);
  }

  /** @type {Tracer['number']} */
  number(value, site) {
    if (!(value instanceof Node)) throw this.misuse(value, site, 'a number');
    if (!this.presence.has(value)) return value;
    return this.graph.select(isDefined(this, value, site), value, this.graph.constant(NaN));
  }

  /** @type {Tracer['word']} */
  word(text) {
    // The empty string is false, as no built-in is.
    return text ? new Builtin(JSON.stringify(text)) : undefined;
  }

  /** @type {Tracer['throws']} */
  throws(statement) {
    this.forbid(this.graph.true, 'it threw', statement);
  }

  /** @type {Tracer['needFixed']} */
  needFixed(value) {
    /** @type {(node: Node) => Node[]} */
    const leavesOf = (node) =>
      node.op === 'param' || node.isPinned ? [node] : node.args.flatMap(leavesOf);
    const { reads, found } = this.subject;
    for (const leaf of leavesOf(value)) {
      const read = reads.all[Object(leaf).source?.index];
      if (!read || read.isWritten || typeof found[read.id] !== 'number') continue;
      read.fixed = Number(found[read.id]);
      this.hints.changed = true;
    }
  }

  // Names.

  /** @type {Tracer['slotOf']} */
  slotOf(identifier, isAssigned = false) {
    const { bindings } = namesOf(this.frame.closure.parsed);
    const binding = /** @type {import('../source/names.js').Binding} */ (bindings.get(identifier));
    const { name, kind } = binding;
    if (kind === 'outside' && FIXED_GLOBALS.has(name) && !isAssigned) return undefined;
    if (name === 'arguments') throw this.obstacle('it uses arguments', identifier);
    if (isAssigned && (kind === 'outside' || kind === 'const')) {
      const what = kind === 'const' ? 'constant' : 'outside variable';
      throw this.obstacle(`it assigns the ${what} ${name}`, identifier);
    }
    let outermost = this.scope;
    while (outermost.parent) outermost = outermost.parent;
    const helper = this.#helpers.get(outermost);
    const { captures } = this.subject.candidate;
    const captured = helper ? -1 : captures.findIndex((capture) => capture.binding === binding);
    if (captured >= 0) return this.#captured(captured, isAssigned, identifier);
    if (helper && kind === 'outside' && name !== 'this') {
      return this.#outside(helper, name, identifier);
    }
    if (name === 'this') return undefined;
    const slot = super.slotOf(identifier);
    if (slot && bindings.get(slot.site) === binding) return slot;
    const reason = kind === 'self' ? 'calls itself' : 'is used before it is declared';
    throw this.obstacle(`${name} ${reason}`, identifier);
  }

  /** @type {Tracer['self']} */
  self(node) {
    const slot = this.slotOf(/** @type {any} */ (node));
    const value = slot ? this.state.read(slot) : this.scope.self;
    if (value instanceof External || value instanceof Tuple) return value;
    throw this.obstacle('this is not an object of its own', node);
  }

  /**
   * @param {number} position among the captures
   * @param {boolean} isAssigned
   * @param {Site} site
   */
  #captured(position, isAssigned, site) {
    const { candidate, assigned } = this.subject;
    const { binding, helper, isRead } = candidate.captures[position];
    const at = candidate.operands.length + position;
    if (isAssigned) this.hints.add(assigned, at);
    let slot = this.variables.get(at);
    if (!slot) {
      let value;
      if (helper) value = new Closure(helper, candidate.parsed, this.top);
      else if (isRead) value = this.offered(at, binding.name, site);
      this.variables.set(at, (slot = this.#outerSlot(binding, value, assigned.has(at))));
    }
    return slot;
  }

  /**
   * @param {Read} helper
   * @param {string} name
   * @param {Site} site
   */
  #outside(helper, name, site) {
    const { candidate, assigned } = this.subject;
    const at = candidate.captures.findIndex(({ binding }) => binding.name === name);
    if (at >= 0 && assigned.has(candidate.operands.length + at)) {
      throw this.obstacle(`a helper may read ${name} while the loop changes it`, site);
    }
    const read = this.read(helper, 'outside', name, name);
    return this.#outerSlot(read, this.valueOf(read, this.graph.constant(0), site), false);
  }

  /**
   * A variable that is older than every loop and branch.
   * @param {unknown} key
   * @param {Value} value
   * @param {boolean} changes
   */
  #outerSlot(key, value, changes) {
    return Object.assign(this.state.slot(key, value, changes ? 'variable' : 'fixed'), { born: -1 });
  }

  // The caller's values.

  /**
   * @param {number} at
   * @param {string} label
   * @param {Site} site
   */
  offered(at, label, site) {
    return this.valueOf(this.read(undefined, 'offered', at, label), this.graph.constant(0), site);
  }

  /** @param {Read} read of one number or boolean */
  scalar(read) {
    if (read.fixed !== undefined) return this.graph.constant(read.fixed);
    const kind = read.step === 'length' ? 'extent' : read.detail;
    return this.parameter({ from: 'argument', index: read.id }, /** @type {any} */ (kind));
  }

  /**
   * @param {Read} read
   * @param {Node} cell
   * @param {Site} site
   * @returns {Value}
   */
  valueOf(read, cell, site) {
    const { type, detail, label } = read;
    if (type === 'undefined') return undefined;
    if (type === 'null') return nullIf(this, this.graph.true);
    if (type === 'text') return this.word(detail);
    if (type === 'other') {
      const remedy = detail === 'a string' ? ': keep a number in its place' : '';
      throw this.obstacle(`${label} is ${detail}${remedy}`, site);
    }
    if (type === 'scalar') {
      if (!read.isMany)
        return read.step === 'member' ? this.state.read(this.#member(read)) : this.scalar(read);
      const value = this.load(read, cell);
      return detail === 'boolean' ? this.graph.truthy(value) : value;
    }
    if (read.isMany && read.holdsObjects) return new Given(this, read, cell);
    if (!this.#values.has(read)) {
      this.#values.set(
        read,
        read.holdsObjects ? new Given(this, read, cell) : this.#callable(read, site),
      );
    }
    return this.#values.get(read);
  }

  /**
   * @param {Read} read
   * @param {Site} site
   */
  #callable(read, site) {
    const { type, detail, label } = read;
    if (detail === 'Math.random') throw this.obstacle('it calls Math.random', site);
    if (type === 'builtin') return new Builtin(detail);
    if (isNative(detail)) throw this.obstacle(`compiled code cannot call ${label}`, site);
    let parsed;
    try {
      parsed = parseAsWritten(detail);
    } catch {
      throw this.obstacle(`${label} is not a function that can be compiled`, site);
    }
    const scope = new Scope();
    this.#helpers.set(scope, read);
    return new Closure(parsed.node, parsed, scope);
  }

  /** @param {Read} read */
  #member(read) {
    const slot = this.members.get(read) ?? this.#outerSlot(read, this.scalar(read), read.isWritten);
    this.members.set(read, slot);
    return slot;
  }

  /**
   * Sets a member, or an element of a plain array.
   * @param {Read} read
   * @param {Node} cell
   * @param {Value} value
   * @param {Site} site
   */
  assign(read, cell, value, site) {
    const isAlike =
      read.type === 'scalar' &&
      value instanceof Node &&
      isBoolean(this, value) === this.graph.constant(read.detail === 'boolean');
    if (!isAlike) {
      const place = read.label.replace(/\[]$/, '');
      const remedy =
        'compiled code can only replace a number with a number, or a boolean with a boolean';
      throw this.obstacle(`it puts another kind of value in ${place}, and ${remedy}`, site);
    }
    this.checkPresent(value, site);
    if (read.isMany) return this.store(read, cell, value);
    this.#noteWritten(read);
    this.state.write(this.#member(read), value);
  }

  /**
   * What is pushed goes to a dense array, and joins the list after the launch.
   * @param {Read} list
   * @param {Value} value
   * @param {Site} site
   */
  push(list, value, site) {
    const { graph, state } = this;
    if (!(value instanceof Node) || isBoolean(this, value) !== graph.false) {
      throw this.obstacle(`it pushes something other than a number to ${list.label}`, site);
    }
    this.checkPresent(value, site);
    const read = this.read(list, 'pushed', 0, list.label);
    const slot = this.pushes.get(read) ?? this.#outerSlot(read, graph.constant(0), read.isWritten);
    this.pushes.set(read, slot);
    const count = /** @type {Node} */ (state.read(slot));
    this.store(read, graph.op('index', count), value);
    state.write(slot, graph.op('add', count, graph.constant(1)));
  }

  /**
   * @param {Read} read
   * @param {Node} index
   */
  load(read, index) {
    read.isLoaded = true;
    return this.graph.append(new Access(this.#array(read), index));
  }

  /**
   * A typed array's element, or undefined. That makes a float of every element, so it is used only
   * where it has proved to be needed.
   * @param {Read} read
   * @param {Node} position
   * @param {Node} length
   */
  loadAnywhere(read, position, length) {
    const { graph } = this;
    const index = graph.op('index', position);
    const isThere = graph.both(graph.op('within', index, length), graph.op('eq', index, position));
    const value = graph.select(isThere, this.load(read, index), graph.constant(0));
    return value.isConstant ? undefined : thereIf(this, value, () => isThere);
  }

  /**
   * @param {Read} read
   * @param {Node} index
   * @param {Node} value
   */
  store(read, index, value) {
    this.#noteWritten(read);
    const { output, kind } = this.#array(read);
    const kept = kind.element === 'uint8clamped' ? convert(this, value, kind.element) : value;
    this.graph.append(new Node('store', [index, kept], output));
  }

  /**
   * What has been traced so far took it for unchanging.
   * @param {Read} read
   */
  #noteWritten(read) {
    this.hints.changed ||= !read.isWritten;
    read.isWritten = true;
  }

  /** @param {Read} read */
  #array(read) {
    let array = this.arrays.get(read);
    if (array) return array;
    const element = /** @type {any} */ (read.type === 'typed' ? read.detail : 'float64');
    array = {
      id: -1 - read.id,
      label: read.label.replace(/\[]$/, ''),
      kind: { element, rank: 1 },
      source: { from: 'argument', index: read.id },
      ownCell: false,
    };
    if (read.isWritten) array.output = this.written.push(array) - 1;
    this.arrays.set(read, array);
    return array;
  }
}
