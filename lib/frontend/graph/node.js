// The graph: a kernel in single assignment, with JavaScript's meaning for every operation.
// Whether a number is held as an integer, a float or both is decided later, in ../emit.

/** @typedef {import('../types.js').ArrayKind} ArrayKind */
/** @typedef {import('./facts.js').NumberFacts} NumberFacts */

/**
 * An array that the launch binds for reading.
 * @typedef {object} InputArray
 * @property {number} id
 * @property {string} label for messages
 * @property {ArrayKind} kind
 * @property {import('../types.js').ElementType} [element] of a table that was written as a typed array
 * @property {import('../types.js').BufferSource} source
 * @property {NumberFacts} [contents] of a table of whole numbers, whose low words its int32 elements hold
 * @property {boolean} ownCell no read so far was of another thread's cell
 * @property {number} [output] its number among the outputs, if it is written too
 */

/** Operations that may not be moved, whatever their operands are. */
const PINNED = new Set([
  ...'if phi loop carried result exit store reload atomic_add fail'.split(' '),
  ...'allocate local_load local_has local_store'.split(' '),
]);

export class Node {
  /**
   * @param {string} op
   * @param {Node[]} args
   * @param {number} [imm]
   * @param {boolean} [bool] a boolean, which also serves as the number 0 or 1
   */
  constructor(op, args, imm = 0, bool = false) {
    this.op = op;
    this.args = args;
    this.imm = imm;
    this.bool = bool;
    /** @type {Block | undefined} none for constants and for values that the launch gives */
    this.block = undefined;
    /** @type {Node | undefined} stands in for a carried value that its loop never changes */
    this.replacement = undefined;
    /** @type {NumberFacts | undefined} */
    this.known = undefined;
  }

  get isConstant() {
    return this.op === 'const';
  }

  get isPinned() {
    return PINNED.has(this.op);
  }

  /** Only after `analyse`. */
  get facts() {
    return /** @type {NumberFacts} */ (this.known);
  }
}

/** @param {Node} node */
export function resolve(node) {
  while (node.replacement) node = node.replacement;
  return node;
}

export class Block {
  /** @type {Node[]} */
  nodes = [];

  /** @param {If | Loop} [owner] */
  constructor(owner) {
    this.owner = owner;
  }
}

export class Parameter extends Node {
  /**
   * @param {import('../types.js').ParameterSource} source
   * @param {import('../types.js').ScalarKind | 'extent'} kind
   */
  constructor(source, kind) {
    super('param', [], 0, kind === 'boolean');
    this.source = source;
    this.kind = kind;
  }
}

/** A 'load' from an input array, or a 'reload' from one that is written. */
export class Access extends Node {
  /**
   * @param {InputArray} array
   * @param {Node} index
   */
  constructor(array, index) {
    super(array.output === undefined ? 'load' : 'reload', [index]);
    this.array = array;
  }
}

/**
 * The code is right only if `position` is a whole number from 0 up to, but not including, `limit`.
 * Before the graph is emitted it is either proven, or made into a test.
 */
export class Requirement extends Node {
  /**
   * @param {Node} index the position as an index
   * @param {Node} position
   * @param {Node} limit
   * @param {import('../loops/obstacle.js').Obstacle} failure
   */
  constructor(index, position, limit, failure) {
    super('require', [index, position, limit]);
    this.failure = failure;
  }
}

/** Those that have been joined, however indirectly, have one root. */
export class Joinable {
  /** @type {this | undefined} */
  #joined = undefined;

  /** @returns {this} */
  get root() {
    if (!this.#joined) return this;
    return (this.#joined = this.#joined.root);
  }

  /** @param {this} other */
  join(other) {
    if (other.root !== this.root) other.root.#joined = this.root;
  }
}

/** Memory for the local arrays that one variable may refer to. */
export class Pool extends Joinable {
  /** @type {NumberFacts | undefined} of everything stored in it */
  contents = undefined;
}

/**
 * 'allocate' gives the base of `imm` elements, apart from those that its operands point at.
 * 'local_load' and 'local_store' take a base, an index below `imm` and, to store, a value and its
 * flags: whether it is there, is null and is a boolean. 'local_has' reads one of those back.
 */
export class LocalAccess extends Node {
  /**
   * @param {string} op
   * @param {Pool} pool
   * @param {Node[]} args
   * @param {number} length
   * @param {number} [flag] which one 'local_has' reads
   */
  constructor(op, pool, args, length, flag = 0) {
    super(op, args, length, op === 'local_has');
    this.pool = pool;
    this.flag = flag;
  }
}

export class If extends Node {
  /** @type {[Block, Block]} */
  arms = [new Block(this), new Block(this)];

  /** @param {Node} condition */
  constructor(condition) {
    super('if', [condition]);
  }
}

/** Its first operand if `owner` took its first arm, and otherwise its second. */
export class Phi extends Node {
  /**
   * @param {If} owner
   * @param {Node} first
   * @param {Node} second
   */
  constructor(owner, first, second) {
    super('phi', [first, second], 0, first.bool && second.bool);
    this.owner = owner;
  }
}

/**
 * A test that ends a loop once a counter passes a bound that the loop does not change.
 * @typedef {object} Bound
 * @property {Exit} exit
 * @property {Carried} counter
 * @property {Node} limit
 * @property {boolean} upward
 * @property {Node} stride towards the limit
 * @property {Node} span from the counter's start to the limit
 * @property {Node} count how many iterations begin
 * @property {boolean} replacesExit the count alone does all that the test did
 * @property {boolean} endsOnNaN
 */

/** Runs until one of its exits is taken. */
export class Loop extends Node {
  body = new Block(this);
  /** @type {import('acorn').Node | undefined} what it was traced from */
  site = undefined;
  /** @type {Carried[]} */
  carried = [];
  /** @type {Exit[]} */
  exits = [];
  /** @type {Bound[]} candidates, of which `analyse` picks `bound` */
  bounds = [];
  /** @type {Bound | undefined} */
  bound = undefined;
  /** Whether it draws on its nest's budget of iterations. */
  budgeted = false;
  /** The iterations after which it ends silently. */
  cap = Infinity;
  /** The most iterations that it can begin. */
  most = Infinity;

  /**
   * @param {'for' | 'while' | 'internal'} style
   * @param {() => string} place where it stands in the source, for a message
   */
  constructor(style, place) {
    super('loop', []);
    this.place = place;
    this.style = style;
  }
}

/** A value at the start of an iteration. Its operands are its first value and its next. */
export class Carried extends Node {
  /** @type {Node | undefined} what every iteration adds, if that does not change */
  step = undefined;

  /**
   * @param {Loop} loop
   * @param {Node} first
   * @param {boolean} bool
   */
  constructor(loop, first, bool) {
    super('carried', [first], 0, bool);
    this.args.push(this);
    this.loop = loop;
    this.block = loop.body;
  }
}

/** A carried value once its loop has ended. */
export class Result extends Node {
  /** @param {Carried} carried */
  constructor(carried) {
    super('result', [], 0, carried.bool);
    this.carried = carried;
  }
}

export class Exit extends Node {
  /** @type {Map<Carried, Node>} those that changed since the iteration began */
  values = new Map();

  /** @param {Node} condition */
  constructor(condition) {
    super('exit', [condition]);
  }

  /** @param {Carried} carried */
  gives(carried) {
    return resolve(this.values.get(carried) ?? carried);
  }
}
