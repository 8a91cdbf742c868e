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
 * An array or an object of the caller's, in an ordinary function. ../loops/trace/given.js has its
 * behaviour.
 * @typedef {import('../loops/trace/given.js').Given} Given
 */
export class External {
  /** @param {boolean} isArray */
  constructor(isArray) {
    this.isArray = isArray;
  }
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

/** Absent on every path, and `null` on some. Where that cannot matter, `undefined` stands for it. */
export class Nothing {
  /** @param {Node} isNull */
  constructor(isNull) {
    this.isNull = isNull;
  }
}

/**
 * @param {Value | Snapshot} value
 * @returns {value is Nothing | undefined}
 */
export const isEmpty = (value) => value === undefined || value instanceof Nothing;
