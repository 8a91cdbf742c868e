// The caller's arrays and objects, as a trace sees them. A typed array is bound as it is. What lies
// within a plain array, such as `bodies[i].position[k]`, is staged as one dense array for each path.

import { forEachIndex, isArray, lengthOf, readElement } from '../../trace/arrays.js';
import { callLoopingMethod, mapped } from '../../trace/methods.js';
import { Conflict, External } from '../../trace/values.js';
import { isSame } from '../schedule/surgery.js';

/** @typedef {import('../../graph/node.js').Node} Node */
/** @typedef {import('./reads.js').Read} Read */
/** @typedef {import('./tracer.js').NestTracer} NestTracer */
/** @typedef {import('../../trace/values.js').Site} Site */
/** @typedef {import('../../trace/values.js').Value} Value */

export class Given extends External {
  /**
   * @param {NestTracer} t
   * @param {Read} read
   * @param {Node} cell which of the read's objects it is, counted through all the arrays above
   * @param {{ start: Node, length: Node, isCopy: boolean }} [window] of a subarray, or of a slice of
   *   an array that nothing writes to
   */
  constructor(t, read, cell, window) {
    super(read.type !== 'object');
    this.t = t;
    this.read = read;
    this.cell = cell;
    this.window = window;
  }

  length() {
    return this.window?.length ?? this.fullLength();
  }

  /**
   * @param {string | Node} key
   * @param {Site} site
   * @returns {Value}
   */
  get(key, site) {
    const { t, read } = this;
    if (key === 'length' && this.isArray) return this.length();
    const isPlain = read.type === 'typed' && !read.isMany && !this.window;
    if (isPlain && typeof key !== 'string' && t.subject.overrun.has(read.label)) {
      t.checkPosition(key, site);
      return t.loadAnywhere(read, key, this.length());
    }
    const { part, cell } = this.locate(key, site, isPlain);
    return part === read ? t.load(read, cell) : t.valueOf(part, cell, site);
  }

  /**
   * @param {string | Node} key
   * @param {Value} value
   * @param {Site} site
   */
  set(key, value, site) {
    const { t, read } = this;
    if (typeof key === 'string' && this.isArray)
      throw t.obstacle(`it sets an array's ${key}`, site);
    if (this.window?.isCopy) throw t.obstacle(`it writes to a slice of ${read.label}`, site);
    const { part, cell } = this.locate(key, site);
    if (part === read) t.store(read, cell, t.number(value, site));
    else t.assign(part, cell, value, site);
  }

  /**
   * @param {string} name
   * @param {Value[]} args
   * @param {import('acorn').CallExpression} site
   * @returns {Value}
   */
  callMethod(name, args, site) {
    const { t, read } = this;
    this.expectOwn(name, site);
    if (name === 'subarray' || name === 'slice') return this.part(args, name === 'slice', site);
    if (name === 'fill' && args.length > 0) {
      const part = args.length > 1 ? this.part(args.slice(1), false, site) : this;
      forEachIndex(t, part.length(), site, (index) => part.set(index, args[0], site));
      return this;
    }
    if (name === 'set') return this.copyFrom(args, site);
    if (name === 'push' && !read.isMany && !this.window) {
      for (const value of args) t.push(read, value, site);
      return new Conflict();
    }
    if (name === 'map' && args.length === 1) {
      this.expectUsualClass(site);
      const element = read.type === 'typed' ? /** @type {any} */ (read.detail) : undefined;
      return mapped(t, this, args[0], site, element);
    }
    const called = callLoopingMethod(t, this, name, args, site);
    if (!called) throw t.obstacle(`it calls an array's ${name}`, site);
    return called.value;
  }

  /** @param {Site} site */
  iterate(site) {
    if (!this.isArray) throw this.t.obstacle(`${this.read.label} is not an array`, site);
    this.expectOwn(Symbol.iterator, site, 'values');
  }

  /**
   * Makes sure that a method is the language's own.
   * @param {string | symbol} key
   * @param {Site} site
   */
  expectOwn(key, site, name = String(key)) {
    const { t, read } = this;
    if (t.read(read, 'member', key, name).detail === `${read.type} ${name}`) return;
    throw t.obstacle(`${read.label} does not have the usual method ${name}`, site);
  }

  /**
   * @param {import('../../trace/values.js').Given} other
   * @param {(a: Node, b: Node) => Node} join
   * @param {unknown} inLoop whether the variable may hold another in a later iteration
   */
  merge(other, join, inLoop) {
    if (!(other instanceof Given)) return undefined;
    const isFixed = !this.read.isMany || this.window || other.window;
    if (other === this && (isFixed || !inLoop)) return this;
    if (isFixed || other.read !== this.read) return undefined;
    return new Given(this.t, this.read, join(this.cell, other.cell));
  }

  /**
   * @param {Value} other
   * @param {Site} site
   */
  equals(other, site) {
    const { t, read } = this;
    if (!(other instanceof Given) || other.read !== read || this.window || other.window) {
      throw t.obstacle(`it compares ${read.label} with something else`, site);
    }
    read.isCompared = true;
    return t.graph.op('eq', this.cell, other.cell);
  }

  fullLength() {
    const { t, read } = this;
    return t.scalar(t.read(read, 'length', 0, `${read.label}.length`));
  }

  /**
   * @param {string | Node} key
   * @param {Site} site
   * @returns {{ part: Read, cell: Node }}
   */
  locate(key, site, isPlainRead = false) {
    const { t, read, cell, window } = this;
    const { graph } = t;
    if (typeof key === 'string') {
      if (read.type === 'typed') throw t.obstacle(`it uses a typed array's ${key}`, site);
      if (this.isArray) throw t.obstacle(`it uses an array's ${key}`, site);
      return { part: t.read(read, 'member', key, `${read.label}.${key}`), cell };
    }
    if (!this.isArray) throw t.obstacle(`${read.label} is not an array of numbers`, site);
    t.checkPosition(key, site);
    if (key.isConstant && read.type === 'list' && !read.isMany && !window) {
      return { part: t.read(read, 'member', key.imm, `${read.label}[${key.imm}]`), cell };
    }
    const index = t.requireIndex(key, this.length(), read.label, site, isPlainRead);
    const place = window ? graph.op('iadd', window.start, index) : index;
    return {
      part: read.type === 'typed' ? read : t.read(read, 'each', 0, `${read.label}[]`),
      cell: graph.offset(cell, this.fullLength(), place),
    };
  }

  /** @param {Site} site */
  expectUsualClass(site) {
    const { t, read } = this;
    if (t.read(read, 'member', 'constructor', 'constructor').type === 'builtin') return;
    throw t.obstacle(`${read.label} is of a class of its own`, site);
  }

  /**
   * Ends that JavaScript would clamp are left to it.
   * @param {Value[]} ends
   * @param {boolean} isCopy
   * @param {Site} site
   */
  part(ends, isCopy, site) {
    const { t, read, window } = this;
    const { graph } = t;
    this.expectUsualClass(site);
    if (
      isCopy &&
      (read.isWritten || [...read.children.values()].some(({ isWritten }) => isWritten))
    ) {
      throw t.obstacle(`it takes a slice of ${read.label}, which it also writes`, site);
    }
    const [zero, length] = [graph.constant(0), this.length()];
    const [begin = zero, end = length] = ends.map((arg) => t.number(arg, site));
    const places = graph.op('add', length, graph.constant(1));
    const [first, last] = [begin, end].map((at) => t.requireIndex(at, places, read.label, site));
    // A length that is plainly the same in every iteration can be that of a local array.
    const span =
      end.op === 'add' && isSame(end.args[0], begin) ? end.args[1] : graph.op('sub', last, first);
    const size = t.requireIndex(span, places, read.label, site);
    const start = window ? graph.op('iadd', window.start, first) : first;
    return new Given(t, read, this.cell, {
      start,
      length: size,
      isCopy: isCopy || Boolean(window?.isCopy),
    });
  }

  /**
   * A typed array's `set`.
   * @param {Value[]} args
   * @param {Site} site
   * @returns {undefined}
   */
  copyFrom([source, ...rest], site) {
    const { t, read } = this;
    const { graph } = t;
    if (!isArray(source)) throw t.misuse(source, site, 'an array');
    if (source instanceof Given && source.read === read) {
      throw t.obstacle(`it sets ${read.label} from a part of itself`, site);
    }
    const [start, count] = [
      rest.length > 0 ? t.number(rest[0], site) : graph.constant(0),
      lengthOf(t, source),
    ];
    const part = this.part([start, graph.op('add', start, count)], false, site);
    forEachIndex(t, count, site, (index) =>
      part.set(index, readElement(t, source, index, site), site),
    );
  }
}
