// What a kernel can reach without declaring it: `this`, `Math`, `Number` and the array constructors.

import { oneOf } from '../../core/describe.js';
import { TRANSCENDENTAL } from '../graph/graph.js';
import { Node } from '../graph/node.js';
import { stepsOf } from '../paths.js';
import { isDefined, isPresent } from './absence.js';
import * as arrays from './arrays.js';
import { isBoolean } from './marks.js';
import { mapped } from './methods.js';
import { givenConstant } from './parts.js';
import { makeSized } from './slices.js';
import { BigIntValue, Builtin, Tuple, isGiven } from './values.js';

/** @typedef {import('../types.js').ElementType} ElementType */
/** @typedef {import('./tracer.js').Tracer} Tracer */
/** @typedef {import('./values.js').Site} Site */
/** @typedef {import('./values.js').Value} Value */
/** @typedef {{ least: number, most?: number, build: (t: Tracer, args: Node[], site: Site, given: Value[]) => Value }} Numeric `given` are the arguments before they became numbers */

const AXES = ['x', 'y', 'z'];
/** Repeated multiplication stays within `pow`'s 16 ulp up to these exponents. */
const [LEAST_EXPONENT, GREATEST_EXPONENT] = [-8, 16];
/** These come from a square root. */
const HALF_EXPONENTS = [-2.5, -1.5, -0.5, 1.5, 2.5];

/** @type {Map<string, ElementType | undefined>} */
const CONSTRUCTORS = new Map([
  ['Array', undefined],
  ['Float32Array', 'float32'],
  ['Float64Array', 'float64'],
  ['Int32Array', 'int32'],
  ['Uint32Array', 'uint32'],
  ['Int16Array', 'int16'],
  ['Uint16Array', 'uint16'],
  ['Int8Array', 'int8'],
  ['Uint8Array', 'uint8'],
  ['Uint8ClampedArray', 'uint8clamped'],
]);

/** @type {Map<string, Numeric>} */
const FUNCTIONS = new Map();

/**
 * @param {string} path
 * @param {number} least arguments
 * @param {Numeric['build']} build
 */
function define(path, least, build, most = least) {
  FUNCTIONS.set(path, { least, most, build });
}

/** @type {(path: string, op: string, count: number) => void} */
const defineOp = (path, op, count) => define(path, count, (t, args) => t.graph.op(op, ...args));

for (const op of 'abs floor ceil trunc round sqrt fround clz32'.split(' ')) {
  defineOp(`Math.${op}`, op, 1);
}
for (const name of TRANSCENDENTAL)
  defineOp(`Math.${name}`, `Math.${name}`, name === 'atan2' ? 2 : 1);
defineOp('Math.imul', 'imul', 2);
defineOp('Number', 'number', 1);
defineOp('Boolean', 'truthy', 1);
define('Math.pow', 2, (t, [base, exponent]) => power(t, base, exponent));

/** @type {(path: string, op: string, alone: string, none: number) => void} */
const defineFold = (path, op, alone, none) => {
  /** @type {Numeric['build']} */
  const build = ({ graph }, args) => {
    if (args.length < 2) return args[0] ? graph.op(alone, args[0]) : graph.constant(none);
    return args.reduce((a, b) => graph.op(op, a, b));
  };
  define(path, 0, build, Infinity);
};
defineFold('Math.min', 'min', 'number', Infinity);
defineFold('Math.max', 'max', 'number', -Infinity);
defineFold('Math.hypot', 'Math.hypot', 'abs', 0);

define('Math.sign', 1, ({ graph }, [x]) => {
  const [zero, one, minusOne] = [0, 1, -1].map((value) => graph.constant(value));
  const unit = graph.select(graph.op('lt', zero, x), one, minusOne);
  const zeroOrNaN = graph.op('trunc', graph.op('min', graph.op('max', x, minusOne), one));
  return graph.select(graph.truthy(x), unit, zeroOrNaN);
});

define('Math.random', 0, (t) => {
  const { graph, state } = t;
  const draws = /** @type {Node} */ (state.read(t.draws));
  state.write(t.draws, graph.op('iadd', draws, graph.constant(1)));
  return graph.op('random', t.parameter({ from: 'seed' }, 'int32'), t.cell(), draws);
});

/** @type {Record<string, (graph: Tracer['graph'], x: Node) => Node>} */
const NUMBER_TESTS = {
  isNaN: (graph, x) => graph.not(graph.op('eq', x, x)),
  isFinite: (graph, x) => graph.op('lt', graph.op('abs', x), graph.constant(Infinity)),
  isInteger: (graph, x) =>
    graph.op('eq', graph.op('sub', x, graph.op('floor', x)), graph.constant(0)),
};
define('Number.isNaN', 1, ({ graph }, [x], _, [given]) =>
  NUMBER_TESTS.isNaN(graph, given instanceof Node ? given : x),
);
for (const name of ['isFinite', 'isInteger']) {
  define(`Number.${name}`, 1, (t, [x], site, [given]) => {
    const isNumber = t.graph.both(
      isPresent(t, given, site),
      t.graph.not(isBoolean(t, given instanceof Node ? given : x)),
    );
    return t.graph.both(isNumber, NUMBER_TESTS[name](t.graph, x));
  });
}
// These two convert first, which makes NaN of `undefined`.
define('isNaN', 1, (t, [x], site, [given]) =>
  t.graph.either(t.graph.not(isDefined(t, given, site)), NUMBER_TESTS.isNaN(t.graph, x)),
);
define('isFinite', 1, (t, [x], site, [given]) =>
  t.graph.both(isDefined(t, given, site), NUMBER_TESTS.isFinite(t.graph, x)),
);

/** @type {Numeric['build']} */
function color(t, args, site) {
  const { graph, signature } = t;
  if (!signature.graphical) {
    throw t.error('TYPE', site, 'this.color needs a graphical kernel', 'Set graphical: true.');
  }
  t.color.forEach((slot, i) => t.state.write(slot, args[i] ?? graph.constant(1)));
  return undefined;
}
define('this.color', 3, color, 4);

const WORDS = ['int32', 'uint32'];

for (const [name, op] of [
  ['store', 'store'],
  ['atomicAdd', 'atomic_add'],
]) {
  define(`this.${name}`, 2, (t, [position, value], site) => {
    const { graph } = t;
    const { scatter, outputType = 'float32' } = t.signature;
    if (!scatter) {
      const advice = 'Set threads: [x, y, z] beside output, or return the value.';
      throw t.error('TYPE', site, `this.${name} needs a kernel that has threads`, advice);
    }
    const addable = t.signature.reproducible ? WORDS : [...WORDS, 'float32', 'float64'];
    if (op === 'atomic_add' && !addable.includes(outputType)) {
      const why = outputType.startsWith('float') && t.signature.reproducible ? ' reproducibly' : '';
      const advice = `Set outputType to ${oneOf(addable)}.`;
      throw t.error('TYPE', site, `this.atomicAdd cannot add to ${outputType}${why}`, advice);
    }
    const index = graph.op('index', position);
    const cells = () =>
      AXES.map((_, axis) => outputSize(t, axis)).reduce((a, b) => graph.op('imul', a, b));
    t.checkBounds('write', 'the output', index, cells);
    storeOutput(t, op, 0, index, value);
    return undefined;
  });
}

/** What only the prelude and derived kernels may call. */
const INTRINSICS = {
  ...{ bits: 1, fromBits: 1, toInt: 1, nearest: 1, mulHigh: 2, mulMod: 3 },
  ...{ index: 1, within: 2, iadd: 2 },
};
define('$random', 2, (t, args) =>
  t.graph.op('random', t.parameter({ from: 'seed' }, 'int32'), ...args),
);
for (const [name, count] of Object.entries(INTRINSICS)) defineOp(`$${name}`, name, count);

/**
 * @param {Tracer} t
 * @param {string} op
 * @param {number} output
 * @param {Node} index
 * @param {Node} value
 */
export function storeOutput(t, op, output, index, value) {
  const { outputType } = t.signature;
  const kept = outputType === 'uint8clamped' ? arrays.convert(t, value, outputType) : value;
  t.graph.append(new Node(op, [index, kept], output));
}

/**
 * @param {Tracer} t
 * @param {Node} base
 * @param {Node} exponent
 * @returns {Node}
 */
export function power(t, base, exponent) {
  const { graph } = t;
  const n = exponent.isConstant && !base.isConstant ? exponent.imm : NaN;
  if (HALF_EXPONENTS.includes(n)) {
    let product = power(t, base, graph.constant(0.5));
    for (let i = 1; i < Math.abs(n); i++) product = graph.op('mul', product, graph.op('abs', base));
    return n < 0 ? graph.op('div', graph.constant(1), product) : product;
  }
  if (n === 0.5) {
    const isMinusInfinity = graph.op('eq', base, graph.constant(-Infinity));
    return graph.op('abs', graph.select(isMinusInfinity, base, graph.op('sqrt', base)));
  }
  if (!Number.isInteger(n) || n < LEAST_EXPONENT || n > GREATEST_EXPONENT) {
    return graph.op('Math.pow', base, exponent);
  }
  if (n < 0) return graph.op('div', graph.constant(1), power(t, base, graph.constant(-n)));
  if (n < 2) return n ? graph.op('number', base) : graph.constant(1);
  const root = n < 4 ? base : power(t, base, graph.constant(n >> 1));
  const square = graph.op('mul', root, root);
  return n % 2 ? graph.op('mul', square, base) : square;
}

/**
 * @param {Tracer} t
 * @param {number} axis
 */
function outputSize(t, axis) {
  return t.signature.scatter
    ? t.parameter({ from: 'output', axis }, 'extent')
    : t.along('size', axis);
}

/**
 * @param {Tracer} t
 * @param {string} name
 * @returns {Value} undefined if there is no such global
 */
export function globalNamed(t, name) {
  if (name === 'Infinity' || name === 'NaN') return t.graph.constant(Number(name));
  if (name.startsWith('$') && !t.dialect.prelude && !t.signature.isDerived) return undefined;
  const exists = name === 'Math' || FUNCTIONS.has(name) || CONSTRUCTORS.has(name);
  return exists ? new Builtin(name) : undefined;
}

/**
 * @param {Tracer} t
 * @param {Builtin} object
 * @param {string} key
 * @param {Site} site
 * @returns {Value}
 */
export function builtinMember(t, { path }, key, site) {
  if (path === 'this.constants') return constantNamed(t, key, site);
  const axis = AXES.indexOf(key);
  if (path === 'this.thread' && axis >= 0) return t.along('thread', axis);
  if (path === 'this.output' && axis >= 0) return outputSize(t, axis);
  const full = `${path}.${key}`;
  const isObject = path === 'this' && ['thread', 'output', 'constants'].includes(key);
  const isMaker = CONSTRUCTORS.has(path) && (key === 'of' || key === 'from');
  if (isObject || isMaker || FUNCTIONS.has(full)) {
    return new Builtin(full);
  }
  const value = (path === 'Math' || path === 'Number') && Reflect.get(globalThis[path], key);
  if (typeof value === 'number' && key !== 'length') return t.graph.constant(value);
  const advice =
    path === 'this' ? 'It has thread, output, constants, color, store and atomicAdd.' : '';
  throw t.error('IDENTIFIER', site, `${full} does not exist in a kernel`, advice);
}

/** @param {Tracer['signature']} signature */
export const constantNames = ({ constants = {} }) => [
  ...new Set(Object.keys(constants).map((path) => stepsOf(path)[0])),
];

/**
 * What spreading a built-in object gives, if it can be spread.
 * @param {Tracer} t
 * @param {Builtin} object
 */
export function builtinKeys({ signature }, { path }) {
  if (path === 'this.constants') return constantNames(signature);
  return path === 'this.thread' || path === 'this.output' ? AXES : undefined;
}

/**
 * @param {Tracer} t
 * @param {string} name
 * @param {Site} site
 */
function constantNamed(t, name, site) {
  const value = givenConstant(t, name, site);
  if (value) return value;
  const advice = `Give it in the kernel's settings: { constants: { ${name}: ... } }.`;
  throw t.error('IDENTIFIER', site, `The constant ${name} is not defined`, advice);
}

/**
 * @param {Tracer} t
 * @param {Builtin} callee
 * @param {Value[]} args
 * @param {import('acorn').CallExpression | import('acorn').NewExpression} site
 * @param {Value} self whose method it is called as
 * @returns {Value}
 */
export function callBuiltin(t, callee, args, site, self) {
  // As in GLSL, and so on gpu.js's GL. Passed as a callback, it may be given an index too.
  const isOnMath = self instanceof Builtin && self.path === 'Math';
  if (callee.path === 'Math.atan' && isOnMath && args.length > 1)
    callee = new Builtin('Math.atan2');
  const [owner, method] = callee.path.split('.');
  const needsNew = CONSTRUCTORS.has(callee.path);
  if (t.isExact && callee.path !== 'Array' && needsNew !== (site.type === 'NewExpression')) {
    throw t.error('TYPE', site, `${callee.path} is called ${needsNew ? 'without' : 'with'} new`);
  }
  if (method === 'from') {
    const [source, callback] = args;
    if (isGiven(source)) source.iterate(site);
    const hasOnlyLength = source instanceof Tuple && source.cells.length === 1;
    if (t.isExact && !arrays.isArray(source) && !hasOnlyLength)
      throw t.misuse(source, site, 'an array');
    return mapped(t, source, callback, site, CONSTRUCTORS.get(owner), true);
  }
  if (callee.path === 'Number' && args[0] instanceof BigIntValue) return args[0].number;
  if (CONSTRUCTORS.has(owner)) return construct(t, CONSTRUCTORS.get(owner), args, site, !!method);
  const numeric = FUNCTIONS.get(callee.path);
  if (!numeric) throw t.misuse(callee, site.callee, 'a function');
  if (callee.path === 'this.color' && arrays.isArray(args[0])) {
    args = arrays.elementsOf(t, args[0], site.arguments[0]);
  }
  const { least, most, build } = numeric;
  if (args.length < least) {
    const wanted = `${least} argument${least > 1 ? 's' : ''}`;
    throw t.error('TYPE', site, `${callee.path} needs ${wanted}, but has ${args.length}`);
  }
  const numbers = args.slice(0, most).map((arg, i) => t.number(arg, site.arguments[i] ?? site));
  return build(t, numbers, site, args);
}

/**
 * @param {Tracer} t
 * @param {ElementType | undefined} element
 * @param {Value[]} args
 * @param {import('acorn').CallExpression | import('acorn').NewExpression} site
 * @param {boolean} listed whether the arguments are the elements
 */
function construct(t, element, args, site, listed) {
  const [first] = args;
  if (listed || args.length !== 1) return arrays.makeArray(t, args, site, { element });
  if (element && arrays.isArray(first)) {
    if (!t.isExact) return mapped(t, first, undefined, site, element);
    return arrays.makeArray(t, arrays.elementsOf(t, first, site), site, { element });
  }
  if (first instanceof Node) t.needFixed(first);
  if (!(first instanceof Node) || first.bool) throw t.misuse(first, site, 'a length');
  return arrays.markHoles(makeSized(t, first, site, element), !element);
}
