// A whole random kernel with its arguments.

import { range, rows, seeded, wholes } from '../conformance/reference.js';
import { Choices } from './choices.js';
import { Statements } from './statements.js';

const INTEGER_EDGES = [0, 1, -1, 2 ** 31 - 1, -(2 ** 31), 2 ** 24 + 1, 46341, 255, -256, 32];
const INTEGER_ARRAYS = [Int32Array, Uint32Array, Uint8Array, Int8Array, Int16Array, Uint16Array];

const PARAMETERS = 'ints, floats, grid, count, big, half, flag';
const GIVEN = [
  { kind: 'whole', text: 'x', bits: 8 },
  { kind: 'whole', text: 'y', bits: 3 },
  { kind: 'whole', text: 'count', bits: 3 },
  { kind: 'whole', text: 'big', bits: 32 },
  { kind: 'whole', text: 'ints.length', bits: 8 },
  { kind: 'float', text: 'half', bits: 4, fraction: 1 },
  { kind: 'bool', text: 'flag' },
  { kind: 'array', text: 'ints', holds: 'whole', bits: 32 },
  { kind: 'array', text: 'floats', holds: 'float' },
  { kind: 'array', text: 'grid', holds: 'float', rank: 2 },
];
/** A sum takes terms of `sums` bits, fewer than 2^11 times. */
const VARIABLES = [
  { kind: 'whole', text: 'a', bits: 32, first: 'ints[0]' },
  { kind: 'whole', text: 'total', bits: 43, sums: 32, first: '0' },
  { kind: 'whole', text: 'tally', bits: 17, sums: 6, first: 'x' },
  { kind: 'float', text: 'u', bits: 8, fraction: 2, first: 'floats[0]' },
  { kind: 'float', text: 'sum', bits: 15, fraction: 2, sums: 4, first: 'half' },
];

/** An array that begins and ends at odd places in its buffer. */
export function view(c, array) {
  const before = c.below(4);
  const whole = new array.constructor(before + array.length + 1).fill(77);
  whole.set(array, before);
  return whole.subarray(before, -1);
}

function makeArguments(c) {
  const seed = c.below(1000);
  const random = seeded(seed);
  const draw = (options) => options[Math.floor(random() * options.length)];
  const integer = () => draw([draw(INTEGER_EDGES), random() * 2 ** 32, random() * 20 - 5]);
  const Floats = c.oneIn(5) ? Float64Array : Float32Array;
  const floats = wholes(c.between(1, 90), seed, -60, 60, Floats).map((value) => value / 4);
  if (c.oneIn(3)) {
    for (const special of [NaN, Infinity, -Infinity]) floats[c.below(floats.length)] = special;
  }
  return [
    view(c, c.pick(INTEGER_ARRAYS).from(range(c.between(1, 90), integer))),
    view(c, floats),
    rows(c.between(1, 5), c.between(1, 20), seed, -9, 9),
    c.below(6),
    c.pick([...INTEGER_EDGES, 2 ** 32 - 1, 1000003]),
    c.between(0, 14) / 2,
    c.oneIn(2),
  ];
}

/** Every variable reaches the result, which keeps them all live. */
function result(s, asFloats) {
  const texts = (kind) => s.named(kind).filter(({ writable }) => writable);
  const elements = texts('array').flatMap(({ text, holds }) =>
    [0, 2].map((i) => ({ holds, text: `${text}[${i}]` })),
  );
  const held = (kind) =>
    [...texts(kind), ...elements.filter(({ holds }) => holds === kind)].map(({ text }) => text);
  const hash = [...held('whole'), ...held('bool')].reduce(
    (mixed, text) => `Math.imul(${mixed}, 31) ^ ${text}`,
  );
  const floats = held('float').slice(2).join(' + ') || 'u';
  if (asFloats) return `return [(${hash}) >> 8, u, sum + tally, ${floats}];`;
  return `return [${hash}, u * 4, total, (sum + ${floats}) * 4];`;
}

/**
 * @param {number[][]} lists choices: the first for the launch, and each other for one statement
 */
export function randomProgram([launch, ...statements], dialect) {
  const c = new Choices(launch);
  const output = [c.pick([1, 9, 17, 8, 33, 70]), ...(c.oneIn(3) ? [c.between(1, 3)] : [])];
  const asFloats = c.oneIn(2);
  const settings = { outputType: asFloats ? 'float32' : 'int32', reproducible: c.oneIn(8) };
  const args = makeArguments(c);

  const s = new Statements(dialect);
  s.c = c;
  s.names = [...GIVEN, ...VARIABLES.map((variable) => ({ ...variable, writable: true }))];
  s.returning = () => result(s, asFloats);
  const lines = range(c.oneIn(8) ? 20 : c.below(3), (i) => s.declaration(i < 3 ? 1 : 0));
  for (const list of statements) {
    s.c = new Choices(list);
    lines.push(s.c.oneIn(10) ? s.helper() : s.statement(3));
  }
  const kernel = [
    `function (${PARAMETERS}) {`,
    'const { x, y } = this.thread;',
    `let ${VARIABLES.map(({ text, first }) => `${text} = ${first}`).join(', ')};`,
    ...lines,
    s.returning(),
    '}',
  ];
  const isShort = args.slice(0, 2).some(({ length }) => length < output[0]);
  const refusal = isShort ? /is too short/ : undefined;
  return { kernel: kernel.join('\n'), output, args, settings, refusal };
}
