// Random kernels to differentiate. `programs` have the control flow, the local arrays and the stray
// indices of the other random programs, around smooth floats. `nests` are what gathers are made of.

import fc from 'fast-check';

import { GPU, input } from '../../lib/index.js';
import { range } from '../conformance/reference.js';
import { gradientsOf, inSingle, mismatch, noise, slopesOf } from '../gradients/differences.js';
import { Choices, KERNEL } from './choices.js';
import { exactly, withStatements } from './differential.js';
import { float } from './expressions.js';
import { Statements } from './statements.js';

/** Each keeps its value and its slope modest, whatever it is given. */
const OF_ONE = [
  ...'sin cos tanh atan asinh abs floor sign'.split(' ').map((name) => (a) => `Math.${name}(${a})`),
  ...'exp expm1 sinh cosh tan'.split(' ').map((name) => (a) => `Math.${name}(Math.sin(${a}))`),
  ...'asin acos atanh log1p'.split(' ').map((name) => (a) => `Math.${name}(0.9 * Math.cos(${a}))`),
  ...'sqrt cbrt log log2 log10 acosh'
    .split(' ')
    .map((name) => (a) => `Math.${name}(1.5 + Math.abs(${a}))`),
  (a) => `(-${a})`,
  (a) => `(Math.tanh(${a}) ** 3)`,
  (a) => `((v, root) => (v > 0.1 ? root : v))(${a}, Math.sqrt(${a}))`,
];
const OF_TWO = [
  (a, b) => `(${a} + ${b})`,
  (a, b) => `(${a} * Math.sin(${b}))`,
  (a, b) => `(${a} - ${b})`,
  (a, b) => `(${a} / (2 + Math.cos(${b})))`,
  (a, b) => `Math.max(${a}, ${b})`,
  (a, b) => `Math.min(${a}, ${b})`,
  (a, b) => `Math.hypot(${a}, ${b})`,
  (a, b) => `Math.atan2(${a}, 1.5 + Math.sin(${b}))`,
  (a, b) => `((1.5 + Math.sin(${a})) ** Math.cos(${b}))`,
  (a, b) => `(${a} % (2.5 + Math.sin(${b})))`,
];

class SmoothStatements extends Statements {
  float(depth) {
    return float(this.#smooth(depth), 8, 0);
  }

  #smooth(depth) {
    const { c } = this;
    const leaf = () => c.pick(this.named('float')).text;
    const load = () => {
      const { text, rank } = c.pick(this.named('array').filter(({ holds }) => holds === 'float'));
      const index = () =>
        depth > 0 && c.oneIn(2)
          ? this.index(depth - 1)
          : `${this.whole(0, 3).text} + ${c.below(3)}`;
      return `(+${this.dialect.read(text, ...range(rank ?? 1, index))})`;
    };
    if (depth <= 0) return c.run(leaf, load, leaf, () => `${c.between(1, 20) / 10}`);
    const next = () => this.#smooth(depth - 1);
    const two = () => c.pick(OF_TWO)(next(), next());
    const choice = () => `(${this.bool(depth - 1)} ? ${next()} : ${next()})`;
    return c.run(leaf, load, two, two, () => c.pick(OF_ONE)(next()), choice);
  }
}

function randomProgram([launch, ...statements]) {
  const c = new Choices(launch);
  const output = [c.pick([1, 9, 5, 17]), ...(c.oneIn(3) ? [c.between(1, 3)] : [])];
  const seed = c.below(1000);
  const s = new SmoothStatements(KERNEL);
  s.c = c;
  s.names = [
    ...['x', 'y', 'count'].map((text) => ({ kind: 'whole', text, bits: 5 })),
    { kind: 'float', text: 'scale' },
    { kind: 'bool', text: '(count > 2)' },
    { kind: 'array', text: 'ints', holds: 'whole', bits: 3 },
    { kind: 'array', text: 'floats', holds: 'float' },
    { kind: 'array', text: 'grid', holds: 'float', rank: 2 },
    { kind: 'whole', text: 'a', bits: 32, writable: true },
    ...['u', 'w'].map((text) => ({ kind: 'float', text, writable: true })),
    { kind: 'float', text: 'sum', sums: 4, writable: true },
  ];
  s.returning = () => {
    const own = s.names.filter(
      ({ writable, kind, holds }) => writable && (holds ?? kind) === 'float',
    );
    const terms = own.flatMap(({ text, holds }) =>
      holds ? [0, 2].map((i) => `${text}[${i}]`) : text,
    );
    return `return ${terms.map((term, i) => `${1 + i / 8} * ${term}`).join(' + ')};`;
  };
  const lines = range(c.below(4), () => s.declaration(1));
  for (const list of statements) {
    s.c = new Choices(list);
    lines.push(s.c.oneIn(12) ? s.helper() : s.statement(3));
  }
  const kernel = [
    'function (floats, grid, scale, ints, count) {',
    'const { x, y } = this.thread;',
    'let a = ints[0], u = floats[x], w = scale, sum = +grid[0][y];',
    ...lines,
    s.returning(),
    '}',
  ];
  const [width, height] = [c.between(17, 19), c.between(3, 4)];
  const args = [
    noise(c.between(17, 24), seed),
    input(noise(width * height, seed + 1), [width, height]),
    0.3125 + c.below(8) / 8,
    Int32Array.from(noise(20, seed + 2), (value) => 8 * value),
    c.below(6),
  ];
  // Rounding to float32 would make steps, which central differences cannot see past.
  return {
    kernel: kernel.join('\n').replaceAll('Float32Array', 'Float64Array'),
    settings: { output },
    args,
  };
}

function randomNest([list]) {
  const c = new Choices(list);
  const threads = range(c.between(1, 3), (axis) => c.pick(axis ? [1, 3, 4, 6] : [8, 12, 1, 5, 18]));
  const scatters = c.oneIn(8);
  const names = ['x', 'y', 'z'].slice(0, threads.length);
  const [width, height, n] = [c.pick([6, 8, 12]), c.pick([4, 7]), c.between(2, 5)];

  const coordinate = () => {
    const [one, other] = [c.pick(names), c.pick(names)];
    const plain = c.run(
      () => one,
      () => `${one} + ${c.between(0, 4) - 2}`,
      () => `${one} + ${other}`,
      () => `${c.pick([2, 3, 'n'])} * ${one} + ${other}`,
      () => `${c.below(9)} - ${one}`,
      () => `${c.below(4)}`,
    );
    if (!c.oneIn(4)) return `(${plain})`;
    return c.pick([
      `Math.min(Math.max(${plain}, 0), ${width - 1})`,
      `((${plain} + ${width}) % ${width})`,
      `Math.floor((${plain}) / ${c.pick([2, 3, 4, 'n'])})`,
      `((${plain}) % ${c.pick([2, 3, 4, 'n'])})`,
      `((${plain}) >> 1)`,
      `((${plain}) & 3)`,
      `Math.abs(${plain})`,
      `(${one} > 0 ? ${one} - 1 : 3)`,
    ]);
  };
  const load = () =>
    c.run(
      () => `(+grid[${coordinate()}][${coordinate()}])`,
      () => `(+flat[${coordinate()}])`,
      () => `(+flat[${coordinate()} * ${c.pick([width, 'n', 2, ...threads])} + ${coordinate()}])`,
    );
  const term = () =>
    c.run(
      () => `${load()} * ${load()}`,
      load,
      () => `scale * ${load()} - ${load()}`,
      () => c.pick(OF_TWO)(load(), load()),
      () => c.pick(OF_ONE)(load()),
    );
  const guard = () =>
    c.pick([
      '',
      '',
      '',
      `if (${coordinate()} ${c.pick(['<', '>=', '!==', '==='])} ${coordinate()}) `,
    ]);
  const statement = (depth, total) => {
    if (depth === 0 || c.oneIn(4)) {
      if (scatters && c.oneIn(2)) return `${guard()}this.${method}(${cell}, ${term()});`;
      const update = c.run(
        ...range(4, () => () => `+= ${term()}`),
        () => `= Math.max(${total}, ${term()})`,
        () => `= Math.sin(${total}) + ${term()}`,
      );
      return `${guard()}${total} ${update};`;
    }
    const i = `i${names.length}`;
    const [start, limit] = [
      c.pick([0, 0, -1, c.pick(names)]),
      c.pick([3, 'n', 7, `${c.pick(names)} + 2`]),
    ];
    const head = c.oneIn(6)
      ? `${guard()}for (let ${i} = ${limit}; ${i} >= ${start}; ${i}--)`
      : `${guard()}for (let ${i} = ${start}; ${i} < ${limit}; ${i} += ${c.pick([1, 1, 1, 2])})`;
    const inner = c.oneIn(3) ? `part${names.length}` : total;
    names.push(i);
    const body = range(c.between(1, 2), () => statement(depth - 1, inner)).join('\n');
    names.pop();
    if (inner === total) return `${head} {\n${body}\n}`;
    return `${head} {\nlet ${inner} = 0;\n${body}\n${total} += ${c.pick(OF_ONE)(inner)};\n}`;
  };
  const method = c.pick(['store', 'atomicAdd']);
  const cell = `(z * ${threads[1] ?? 1} + y) * ${threads[0]} + x`;
  const body = range(c.between(1, 2), () => statement(c.below(4), 'total'));
  const result = c.oneIn(2) ? 'total' : c.pick(OF_TWO)('total', load());
  const kernel = [
    'function (flat, grid, scale, n) {',
    'const { x, y, z } = this.thread;',
    'let total = 0;',
    ...body,
    scatters ? `if (x > 2) this.${method}(${cell}, ${result});` : `return ${result};`,
    '}',
  ];
  const seed = c.below(1000);
  const args = [
    noise(c.pick([width * height, 20, 100]), seed),
    input(noise(width * height, seed + 1), [width, height]),
    0.8125,
    n,
  ];
  return {
    kernel: kernel.join('\n'),
    settings: scatters ? { threads, output: [40] } : { output: threads },
    args,
  };
}

export const FAMILIES = {
  programs: { generate: randomProgram, choices: withStatements(120, 200, 4) },
  nests: { generate: randomNest, choices: fc.tuple(exactly(300)) },
};

const WRT = [0, 1, 2];
const TOLERANCES = { double: 1e-6, single: 2e-3 };
const SHRINKING_MS = 15_000;

/**
 * Throws a report if a backend's gradient is wrong.
 * @returns {boolean} false if there is nothing to compare it with
 */
function check({ kernel, settings, args }, reference, gpus, precision) {
  const made = [];
  const fn = (gpu, ...handles) =>
    made[made.push(gpu.createKernel(kernel, settings)) - 1](...handles);
  let [where, slopes] = ['js'];
  try {
    try {
      ({ slopes } = slopesOf(reference, fn, args, WRT));
    } catch (error) {
      if (/is too short/.test(error.message)) return false;
      throw error;
    }
    if (!slopes.some(({ slope }) => slope !== 0)) return false;
    for (const [mode, gpu] of gpus) {
      where = mode;
      const { grads } = gradientsOf(gpu, fn, precision === 'double' ? args : inSingle(args), WRT);
      const problem = mismatch(grads, WRT, slopes, TOLERANCES[precision]);
      if (problem) throw new Error(problem);
    }
    return true;
  } catch (error) {
    const shapes = args.map((arg) => arg.size ?? arg.length ?? `= ${arg}`).join('; ');
    throw new Error(
      `On ${where}, ${error.stack}\n${kernel}\n${JSON.stringify(settings)} ${shapes}`,
    );
  } finally {
    for (const one of made) one.destroy();
  }
}

/**
 * Compares the gradients of `count` kernels with central differences in double.
 * @returns {Promise<string | undefined>} the simplest failure found, if any
 */
export async function findWrongGradient({ family, modes, precision, count, seed, shrink }) {
  const reference = new GPU({ mode: 'js', precision: 'double' });
  const gpus = modes.map((mode) => [mode, new GPU({ mode, precision })]);
  const { generate, choices } = FAMILIES[family];
  let [failure, deadline] = [undefined, Infinity];
  const property = fc.property(choices, (lists) => {
    if (Date.now() > deadline) return;
    let wasCompared;
    try {
      wasCompared = check(generate(lists), reference, gpus, precision);
    } catch (error) {
      if (!failure) deadline = Date.now() + SHRINKING_MS;
      failure = error.message;
      throw error;
    }
    fc.pre(wasCompared);
  });
  const { numRuns, failed } = fc.check(property, {
    seed,
    numRuns: count,
    maxSkipsPerRun: 3,
    unbiased: true,
    endOnFailure: !shrink,
  });
  await Promise.all([reference, ...gpus.map(([, gpu]) => gpu)].map((gpu) => gpu.destroy()));
  return failed
    ? `Kernel ${numRuns} of ${family} with seed ${seed}:\n${failure ?? 'Most had no slope.'}`
    : undefined;
}
