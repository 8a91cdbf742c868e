// What an expression can stand for while a kernel is traced. Only a `Node` exists at run time.

import { Joinable } from '../graph/node.js';

/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('../types.js').ElementType} ElementType */
/** @typedef {import('./state.js').Slot} Slot */
/** @typedef {import('acorn').Node} Site a place in the source */

/**
 * @typedef {Node | Tuple | Pointer | View | External | Closure | Builtin | Conflict | Nothing
 *   | undefined} Value
 * @typedef {Exclude<Value, Tuple> | Snapshot} Frozen
 */

/**
 * Small arrays are copied where paths meet. A family is the arrays that may thus be copies of one
 * another; if a write to one could be seen through another, they must all live in memory instead.
 */
export class Family extends Joinable {
  copied = false;
  /** @type {Set<Slot>} */
  holders = new Set();
  /** @type {{ time: number, unnamed: boolean, refuse: () => Error }[]} */
  writes = [];

  /** @param {Site} site */
  constructor(site) {
    super();
    this.site = site;
  }
}

/**
 * @typedef {object} TupleShape
 * @property {Family} family
 * @property {string[]} [keys] makes it an object
 * @property {ElementType} [element] makes it a typed array
 * @property {string} [given] names the argument or the constant that it is, or is part of
 */

/** A small array or an object, with a variable for each member. */
export class Tuple {
  /** @type {Set<Slot>} those that may still hold it */
  holders = new Set();
  copies = 0;

  /**
   * @param {Slot[]} cells
   * @param {TupleShape} shape
   */
  constructor(cells, shape) {
    this.cells = cells;
    this.shape = shape;
  }

  /** Whether a variable or a member holds it now. */
  isHeld() {
    for (const slot of this.holders) {
      if (slot.died < Infinity) this.holders.delete(slot);
      else if (slot.value === this) return true;
    }
    return false;
  }
}

/** What a tuple held at one moment. */
export class Snapshot {
  /**
   * @param {Frozen[]} items
   * @param {TupleShape} shape
   * @param {Tuple} [of]
   */
  constructor(items, shape, of) {
    this.items = items;
    this.shape = shape;
    this.of = of;
  }
}

/** A local array in memory. */
export class Pointer {
  /**
   * @param {import('../graph/node.js').Pool} pool
   * @param {Node} base
   * @param {number} length
   * @param {ElementType} [element]
   */
  constructor(pool, base, length, element) {
    this.pool = pool;
    this.base = base;
    this.length = length;
    this.element = element;
  }
}

/** An input array, with the indices given so far. */
export class View {
  /**
   * @param {import('../graph/node.js').InputArray[]} arrays those that it may be
   * @param {Node} which the id of the one that it is
   * @param {Node[]} indices
   */
  constructor(arrays, which, indices) {
    this.arrays = arrays;
    this.which = which;
    this.indices = indices;
  }
}

/**
 * An array or an object that knows how it is read and written: the caller's own in an ordinary
 * function, or an array that is derived from others.
 * @typedef {import('../loops/trace/given.js').Given | import('./slices.js').Slice
 *   | import('./parts.js').Records} Given
 */
// `annotate` derives objects from these with Object.create, so none may have private members.
export class External {
  /** @param {boolean} isArray */
  constructor(isArray) {
    this.isArray = isArray;
  }

  /** @returns {Value} what stands for it on a path where it is absent */
  blank() {
    return new Conflict();
  }
}

export class DerivedArray extends External {
  /** @param {import('./tracer.js').Tracer} t */
  constructor(t) {
    super(true);
    this.t = t;
  }

  /** @returns {Node} */
  length() {
    return this.t.graph.constant(0);
  }

  /** @type {(position: Node, site: Site) => Value} */
  read() {
    return undefined;
  }

  /** @type {(position: Node, value: Value, site: Site) => void} */
  write() {}

  /** @type {(other: Given, join: import('./merge.js').Join, inLoop: import('./merge.js').InLoop) => Value} */
  merge(other) {
    return Object.is(other, this) ? this : undefined;
  }

  /** @type {(key: string | Node, site: Site) => Value} */
  get(key, site) {
    return key === 'length' ? this.length() : this.read(this.positionOf(key, site), site);
  }

  /** @type {(key: string | Node, value: Value, site: Site) => void} */
  set(key, value, site) {
    this.write(this.positionOf(key, site), value, site);
  }

  /** @type {(key: string | Node, site: Site) => Node} */
  positionOf(key, site) {
    if (typeof key !== 'string') return key;
    throw this.t.error('TYPE', site, `${this.t.text(site)} has no member ${key}`);
  }

  /** @type {(other: Value, site: Site) => Node} */
  equals(_, site) {
    throw this.t.misuse(this, site, 'a number');
  }

  /** @type {(site: Site) => void} */
  iterate() {}
}

/** @type {(value: unknown) => value is Given} */
export const isGiven = (value) => value instanceof External;

export class Closure {
  /**
   * @param {import('acorn').Function} node
   * @param {import('../types.js').ParsedFunction} parsed the source that it stands in
   * @param {import('./scope.js').Scope} [scope]
   * @param {import('../types.js').AddedFunction} [added]
   */
  constructor(node, parsed, scope, added) {
    this.node = node;
    this.parsed = parsed;
    this.scope = scope;
    this.added = added;
  }
}

/** Something that the language provides, such as `Math.sin` or `this.thread`. */
export class Builtin {
  /** @param {string} path */
  constructor(path) {
    this.path = path;
  }
}

/** Values of different kinds that met. It is an error only if it is used. */
export class Conflict {
  /** Whether it is not even known where it is absent. */
  isOpaque = true;

  /** @param {{ problem: string, advice: string }} [cause] if it has another */
  constructor(cause) {
    this.cause = cause;
  }
}

/** A member that an object lacks. It can be tested for, and not used. */
export class Missing extends Conflict {
  isOpaque = false;
}

/** It can only be converted. */
export class BigIntValue extends Conflict {
  /**
   * @param {Node} number what `Number` makes of it
   * @param {string} given names the argument or the constant that has it
   */
  constructor(number, given) {
    super();
    this.number = number;
    this.given = given;
  }
}

/** Absent on every path, and `null` on some. Where that cannot matter, `undefined` stands for it. */
export class Nothing {
  /** @param {Node} isNull */
  constructor(isNull) {
    this.isNull = isNull;
  }
}

/** An item of an empty array, which shows nothing of its kind. So is any member or element of it. */
export class Unreached extends Nothing {}

/**
 * @param {Value | Snapshot} value
 * @returns {value is Nothing | undefined}
 */
export const isEmpty = (value) => value === undefined || value instanceof Nothing;
