// From the graph to instructions, on demand: only the forms of a number that something needs are
// ever made, so there is no dead code to remove.

import { EXACT, WIDE } from '../graph/narrowing.js';
import { If, LocalAccess, Loop } from '../graph/node.js';
import { checkLimit } from '../limits.js';
import { emitEffect, emitForm } from './forms.js';
import { keptExits, loopCount } from './loops.js';

/** @typedef {import('../../ir/index.js').Type} Type */
/** @typedef {import('../graph/node.js').Block} Block */
/** @typedef {import('../graph/node.js').Carried} Carried */
/** @typedef {import('../graph/node.js').Node} Node */
/** @typedef {import('../graph/node.js').Pool} Pool */

/**
 * - int: the low 32 bits of a whole value, or `x | 0` of any other
 * - index: the value, truncated, if an array could hold it; otherwise one outside every array
 * - single: the value, rounded to float32
 * - double: the value
 * @typedef {'single' | 'double'} FloatForm
 * @typedef {'int' | 'index' | 'bool' | FloatForm} Form
 */

/** @typedef {import('../../ir/index.js').BufferDeclaration & { position: number }} Buffer */

/**
 * An instruction that has no position yet. An 'alias' stands for its operand, and a 'call' for a
 * function of the prelude.
 */
export class Op {
  position = -1;
  /** @type {Buffer | undefined} */
  buffer = undefined;
  /** @type {import('../prelude/index.js').Template | undefined} */
  template = undefined;

  /**
   * @param {string} op
   * @param {Type} type
   * @param {Op[]} args
   * @param {number} imm
   */
  constructor(op, type, args, imm) {
    this.op = op;
    this.type = type;
    this.args = args;
    this.imm = imm;
  }
}

/**
 * What an `if` or a loop has been asked to yield.
 * @typedef {object} Control
 * @property {Op} head the condition, or the count
 * @property {Op} iteration
 * @property {Op} [endless] see `loopCount`
 * @property {Op[]} exits the condition of each, for a loop
 * @property {Yield[]} yields
 */

/**
 * @typedef {object} Yield
 * @property {Op[]} sources of an `if`, each arm's; of a loop, the first, the next and each exit's
 * @property {Op} carried
 * @property {Op} result
 * @property {Carried} [node] what it is a form of, in a loop
 */

/**
 * @typedef {object} Options
 * @property {'js' | 'native'} target
 * @property {boolean} double
 * @property {import('../types.js').OutputInfo[]} outputs
 * @property {boolean} scatter
 * @property {boolean} fuses whether a product and a sum may become an `fma`
 * @property {boolean} [hugeArrays]
 * @property {boolean} [isPrelude] whose code is right however it is fused, and minds its own rounding
 * @property {(name: string, types: Type[], result: Type) => import('../prelude/index.js').Template} prelude
 */

/**
 * What is known of the graph as a whole. Without `narrowing`, nothing is narrowed.
 * @typedef {object} Findings
 * @property {import('../graph/uses.js').Users} users
 * @property {Map<Node, import('../graph/sums.js').Sum>} sums
 * @property {import('../graph/narrowing.js').Narrowing} [narrowing]
 */

/** @type {Record<Form, Type>} */
const TYPES = { int: 'i32', index: 'i32', bool: 'bool', single: 'f32', double: 'f64' };

/** @type {Record<string, import('../types.js').ElementType>} what holds each form in a local array */
const LOCAL_ELEMENTS = { int: 'int32', bool: 'int32', single: 'float32', double: 'float64' };

export class Emitter {
  /** @type {Op[]} constants and launch values */
  header = [];
  /** @type {Map<Node, Op[]>} what is computed in each node's place */
  code = new Map();
  /** @type {Map<Node, Control>} */
  controls = new Map();
  /** @type {Map<import('../graph/node.js').InputArray, Buffer>} */
  inputs = new Map();
  /** @type {Buffer[]} */
  locals = [];
  /** @type {{ node: import('../graph/node.js').Parameter, type: Type }[]} */
  params = [];
  /** @type {Map<Node, number>} where each allocation begins in its pool */
  bases = new Map();
  /** @type {Map<Pool, { length: number, stores: LocalAccess[], forms: Map<Form, Buffer> }>} */
  #pools = new Map();
  /** @type {Map<Node, Partial<Record<Form, Op>>>} */
  #forms = new Map();
  /** @type {Map<Node, Partial<Record<Form, Yield>>>} */
  #carried = new Map();
  /** @type {Map<string, Op>} */
  #constants = new Map();
  /** @type {(() => void)[]} a queue rather than recursion, as chains of operands can be long */
  #jobs = [];
  /** @type {Set<Op>} */
  #unmade = new Set();
  /** @type {Node | undefined} */
  #current = undefined;
  #made = 0;

  #localElements = 0;

  /**
   * @param {Options} options
   * @param {Findings} [findings]
   */
  constructor(options, { users, sums, narrowing } = { users: new Map(), sums: new Map() }) {
    this.options = options;
    this.users = users;
    this.sums = sums;
    this.narrowing = narrowing;
    this.isJs = options.target === 'js';
    /** Whether doubles hold whole values. Otherwise a large one is a float32 and its low word. */
    this.hasExactWholes = this.isJs || options.double;
    const space = options.scatter ? 'update' : 'output';
    /** @type {Buffer[]} */
    this.outputs = options.outputs.map(({ element }) => ({
      element,
      space,
      length: 0,
      position: 0,
    }));
  }

  /**
   * Asks for every effect in the block, and does all that follows.
   * @param {Block} root
   */
  run(root) {
    this.#survey(root);
    for (let job; (job = this.#jobs.pop());) job();
  }

  /** @param {Block} block */
  #survey(block) {
    for (const node of block.nodes) {
      if (node instanceof If) node.arms.forEach((arm) => this.#survey(arm));
      else if (node instanceof Loop) this.#survey(node.body);
      else if (node instanceof LocalAccess) this.#surveyLocal(node);
      else if (['store', 'atomic_add', 'fail'].includes(node.op)) this.#effect(node);
    }
  }

  /** @param {LocalAccess} node */
  #surveyLocal(node) {
    const pool = this.pool(node);
    if (node.op === 'local_store') pool.stores.push(node);
    if (node.op !== 'allocate') return;
    this.bases.set(node, pool.length);
    pool.length += node.imm * (node.args.length + 1);
  }

  /**
   * @param {Node} node
   * @param {Form} [form] of a local array's contents
   */
  #effect(node, form) {
    this.#later(node, () => {
      if (node.block?.owner) this.control(node.block.owner);
      emitEffect(this, node, form);
    });
  }

  /**
   * @param {Node} node whose place the job's instructions go in
   * @param {() => void} job
   */
  #later(node, job) {
    this.#jobs.push(() => {
      this.#current = node;
      job();
    });
  }

  /** @param {Form} form */
  typeOf(form) {
    return TYPES[form];
  }

  /**
   * The form to compute a float in, when it is wanted in another or the same.
   * @param {Node} node
   * @param {FloatForm} wanted
   * @returns {FloatForm}
   */
  ownForm(node, wanted) {
    if (node.op === 'fround') return 'single';
    if (!this.options.double) return this.isJs && node.facts.whole ? 'double' : 'single';
    const level = this.narrowing?.level(node) ?? WIDE;
    return level === EXACT ? 'single' : level === WIDE ? 'double' : wanted;
  }

  /**
   * The cheapest form in which these can be compared.
   * @param {...Node} nodes
   * @returns {FloatForm}
   */
  floatForm(...nodes) {
    /** @param {Node} node */
    const isDouble = (node) => this.ownForm(node, 'double') === 'double';
    // In single, a whole value that meets a float is rounded first.
    return (this.options.double ? nodes.some(isDouble) : nodes.every(isDouble))
      ? 'double'
      : 'single';
  }

  /**
   * @param {Node} node
   * @param {Form} form
   * @returns {Op}
   */
  form(node, form) {
    if (node.isConstant && form !== 'index') {
      const isRounded = form === 'double' && this.ownForm(node, form) === 'single';
      const value = isRounded ? Math.fround(node.imm) : node.imm;
      return this.constant(this.typeOf(form), form === 'int' ? value | 0 : value);
    }
    let forms = this.#forms.get(node);
    if (!forms) this.#forms.set(node, (forms = {}));
    const known = forms[form];
    const alias = known ?? (forms[form] = new Op('alias', this.typeOf(form), [], 0));
    const make = () => {
      if (this.#unmade.delete(alias)) alias.args.push(emitForm(this, node, form));
    };
    if (!known) {
      this.#unmade.add(alias);
      this.#later(node, make);
    }
    // One form of a node may rest on another, which must then come first.
    if (node === this.#current) make();
    return alias;
  }

  /** @param {Node} node */
  int(node) {
    return this.form(node, 'int');
  }

  /**
   * Its value, in the cheapest float that holds it.
   * @param {Node} node
   */
  float(node) {
    return this.form(node, this.floatForm(node));
  }

  /**
   * @param {Op} value
   * @param {Type} type a float's, or the value's own
   */
  resize(value, type) {
    return value.type === type ? value : this.make('to_float', type, [value]);
  }

  /**
   * @param {import('../graph/node.js').Parameter} node
   * @param {Type} type
   */
  parameter(node, type) {
    return this.make('param', type, [], this.params.push({ node, type }) - 1);
  }

  /**
   * @param {Type} type
   * @param {number} value
   */
  constant(type, value) {
    const key = type + (Object.is(value, -0) ? '-0' : value);
    let op = this.#constants.get(key);
    if (!op) {
      op = new Op('const', type, [], type === 'f32' ? Math.fround(value) : value);
      this.#constants.set(key, op);
      this.header.push(op);
    }
    return op;
  }

  /**
   * @param {string} name
   * @param {Type} type
   * @param {Op[]} args
   */
  make(name, type, args, imm = 0) {
    checkLimit('instructions', this.#made++);
    const op = new Op(name, type, args, imm);
    const node = /** @type {Node} */ (this.#current);
    const code = node.block ? this.code.get(node) : this.header;
    if (code) code.push(op);
    else this.code.set(node, [op]);
    return op;
  }

  /**
   * An operation whose result has the type of its first operand. A number becomes a constant.
   * @param {string} name
   * @param {Op} first
   * @param {...(Op | number)} others
   */
  op(name, first, ...others) {
    return this.make(name, first.type, this.#operands(first, others));
  }

  /**
   * A comparison.
   * @param {string} name
   * @param {Op} first
   * @param {Op | number} second
   */
  test(name, first, second) {
    return this.make(name, 'bool', this.#operands(first, [second]));
  }

  /**
   * @param {Op} condition
   * @param {Op} first
   * @param {Op | number} second
   */
  select(condition, first, second) {
    return this.make('select', first.type, [condition, ...this.#operands(first, [second])]);
  }

  /**
   * @param {Op} first
   * @param {(Op | number)[]} others
   */
  #operands(first, others) {
    return [first, ...others.map((op) => (op instanceof Op ? op : this.constant(first.type, op)))];
  }

  /**
   * @param {string} name of a function of the prelude
   * @param {Type} type
   * @param {...Op} args
   */
  call(name, type, ...args) {
    const op = this.make('call', type, args);
    const types = args.map((arg) => arg.type);
    op.template = this.options.prelude(name, types, type);
    return op;
  }

  /**
   * @param {string} name
   * @param {Type} type
   * @param {Buffer} buffer
   * @param {Op[]} args
   */
  access(name, type, buffer, args) {
    const op = this.make(name, type, args);
    op.buffer = buffer;
    return op;
  }

  /** @param {import('../graph/node.js').InputArray} array */
  input(array) {
    if (array.output !== undefined) return this.outputs[array.output];
    const { element } = array.kind;
    const buffer = this.inputs.get(array) ?? { element, space: 'input', length: 0, position: 0 };
    this.inputs.set(array, buffer);
    return buffer;
  }

  /** @param {LocalAccess} node */
  pool({ pool: { root } }) {
    const pool = this.#pools.get(root) ?? {
      length: 0,
      stores: /** @type {LocalAccess[]} */ ([]),
      forms: /** @type {Map<Form, Buffer>} */ (new Map()),
    };
    this.#pools.set(root, pool);
    return pool;
  }

  /**
   * The memory that holds one form of a pool's contents.
   * @param {LocalAccess} node
   * @param {Form} form 'bool' for whether each element is there
   */
  local(node, form) {
    const { length, stores, forms } = this.pool(node);
    let buffer = forms.get(form);
    if (!buffer) {
      buffer = { element: LOCAL_ELEMENTS[form], space: 'local', length, position: 0 };
      // The core has room for every form of as many elements as the language allows.
      if (forms.size === 0) checkLimit('localElements', (this.#localElements += length));
      forms.set(form, buffer);
      this.locals.push(buffer);
      for (const store of stores) this.#effect(store, form);
    }
    return buffer;
  }

  /**
   * Keeps an `if` or a loop, and those around it.
   * @param {If | Loop} node
   * @returns {Control}
   */
  control(node) {
    const known = this.controls.get(node);
    if (known) return known;
    const head = new Op('alias', node instanceof If ? 'bool' : 'i32', [], 0);
    /** @type {Control} */
    const control = { head, iteration: new Op('iteration', 'i32', [], 0), exits: [], yields: [] };
    this.controls.set(node, control);
    this.#later(node, () => {
      if (node.block?.owner) this.control(node.block.owner);
      if (node instanceof If) return void head.args.push(this.form(node.args[0], 'bool'));
      const { count, endless } = loopCount(this, node);
      head.args.push(count);
      control.endless = endless;
      control.exits = keptExits(node).map((exit) => this.form(exit.args[0], 'bool'));
    });
    return control;
  }

  /**
   * @param {If | Loop} node
   * @param {Node[]} sources
   * @param {Form} form
   * @returns {Yield}
   */
  yield(node, sources, form) {
    const type = this.typeOf(form);
    /** @type {Yield} */
    const made = {
      sources: [],
      carried: new Op('carried', type, [], 0),
      result: new Op('result', type, [], 0),
    };
    this.control(node).yields.push(made);
    this.#later(node, () => (made.sources = sources.map((source) => this.form(source, form))));
    return made;
  }

  /**
   * @param {Carried} node
   * @param {Form} form
   */
  carry(node, form) {
    const forms = this.#carried.get(node) ?? {};
    this.#carried.set(node, forms);
    const leaving = keptExits(node.loop).map((exit) => exit.gives(node));
    const made = (forms[form] ??= this.yield(node.loop, [...node.args, ...leaving], form));
    made.node = node;
    return made;
  }
}
