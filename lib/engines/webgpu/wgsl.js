// WGSL. Binding 0 is the launch's words, 1 the fault and 2 any spilled arrays. The buffers follow.

import { localWords, printLength, printLocal } from '../browser/shader/access.js';
import { CELLS, GRID, elementBytes, printWord, vectorCount } from '../browser/shader/layout.js';

/** @typedef {import('../../ir/index.js').Program} Program */
/** @typedef {import('../../ir/index.js').BufferDeclaration} BufferDeclaration */

/**
 * @typedef {object} Arrangement
 * @property {number[]} bindings for each bound buffer. Inputs may share one
 * @property {number} cellsEach how many threads an invocation runs, so that it owns whole words
 * @property {boolean} faults
 */

export const GROUP_SIZE = 64;
export const FAULT_BINDING = 1;
export const SPILL_BINDING = 2;

/** All that WGSL guarantees, and WebKit allows, less the word that says where spills are. */
const PRIVATE_WORDS = 8192 / 4 - 1;

/**
 * Where an invocation's local arrays are too large to be its own, the later ones lie in a buffer.
 * @param {Program} program
 * @returns {{ starts: Map<number, number>, words: number }} for each invocation
 */
export function findSpills({ buffers }) {
  const spills = { starts: new Map(), words: 0 };
  let room = PRIVATE_WORDS;
  buffers.forEach((buffer, n) => {
    const words = buffer.space === 'local' ? localWords(buffer) : 0;
    if (words <= room) return void (room -= words);
    spills.starts.set(n, spills.words);
    spills.words += words;
  });
  return spills;
}

const SPILL = `@group(0) @binding(${SPILL_BINDING}) var<storage, read_write> spill: array<u32>;
var<private> spill_start: u32;`;

// && and || would be compiled as branches, and thousands of those take a compiler minutes.
const NAMES = `alias pair = vec2<u32>;
fn both(a: bool, b: bool) -> bool { return a & b; }
fn either(a: bool, b: bool) -> bool { return a | b; }
fn bits(x: f32) -> u32 { return bitcast<u32>(x); }
fn from_bits(x: u32) -> f32 { return bitcast<f32>(x); }`;

const FAIL = `@group(0) @binding(${FAULT_BINDING}) var<storage, read_write> fault: array<atomic<u32>, 2>;
fn fail(code: u32, detail: u32) {
  while (atomicLoad(&fault[0]) == 0u) {
    if (atomicCompareExchangeWeak(&fault[0], 0u, code).exchanged) { atomicStore(&fault[1], detail); }
  }
}`;

/**
 * @param {BufferDeclaration} buffer
 * @param {number} binding
 */
function printBinding({ space }, binding) {
  const access = space === 'input' ? 'read' : 'read_write';
  const word = space === 'update' ? 'atomic<u32>' : 'u32';
  return `@group(0) @binding(${binding}) var<storage, ${access}> m${binding}: array<${word}>;`;
}

/**
 * @param {BufferDeclaration} buffer
 * @param {number} n
 * @param {string} word element `at` of its binding
 */
function printWords(buffer, n, word) {
  const isWhole = elementBytes(buffer) >= 4;
  const get = `fn word${n}(at: u32) -> u32`;
  const put = `fn put${n}(at: u32, value: u32, mask: u32)`;
  /** @param {string} old */
  const merged = (old) => `(${old} & ~mask) | (value & mask)`;
  if (buffer.space === 'input') return `${get} { return ${word}; }`;
  if (buffer.space === 'output') return `${put} { ${word} = ${isWhole ? 'value' : merged(word)}; }`;
  /** @param {string} changed from `old` */
  const retry = (changed) => `loop {
    let old = atomicLoad(&${word});
    if (atomicCompareExchangeWeak(&${word}, old, ${changed}).exchanged) { break; }
  }`;
  const isFloat = buffer.element === 'float32';
  const add = isFloat
    ? retry('bitcast<u32>(bitcast<f32>(old) + value)')
    : `atomicAdd(&${word}, value);`;
  return `${get} { return atomicLoad(&${word}); }
  ${put} { ${isWhole ? `atomicStore(&${word}, value);` : retry(merged('old'))} }
  fn add${n}(at: u32, value: ${isFloat ? 'f32' : 'u32'}) {
    if (at < ${printLength(buffer, n)}) { ${add} }
  }`;
}

/**
 * @param {Program} program
 * @param {string} code what `printProgram` gives for it
 * @param {Arrangement} arrangement
 */
export function printWgsl(program, code, { bindings, cellsEach, faults }) {
  const { buffers } = program;
  const distinct = [...new Set(bindings)];
  const spills = findSpills(program);
  const locals = buffers.map((buffer, n) => {
    if (buffer.space !== 'local') return '';
    const start = spills.starts.get(n);
    if (start === undefined) return printLocal(buffer, n);
    return printLocal(buffer, n, (at) => `spill[spill_start + ${start}u + ${at}]`);
  });
  return [
    NAMES,
    `@group(0) @binding(0) var<uniform> launch: array<vec4<u32>, ${vectorCount(program)}>;`,
    faults ? FAIL : '',
    ...distinct.map((binding) => printBinding(buffers[bindings.indexOf(binding)], binding)),
    ...bindings.map((binding, n) => printWords(buffers[n], n, `m${binding}[at]`)),
    spills.words ? SPILL : '',
    ...locals,
    code,
    `@compute @workgroup_size(${GROUP_SIZE})`,
    'fn main(@builtin(global_invocation_id) id: vec3<u32>) {',
    // A binding that the code does not use would be left out of the pipeline's layout.
    ...distinct.map((binding) => `_ = &m${binding};`),
    faults ? 'if (atomicLoad(&fault[0]) != 0u) { return; }' : '',
    spills.words ? `_ = &spill; spill_start = id.x * ${spills.words}u;` : '',
    `let first = (${printWord(GRID)} + id.x) * ${cellsEach}u;`,
    cellsEach === 1
      ? `if (first < ${printWord(CELLS)}) { run(first); }`
      : `let end = min(first + ${cellsEach}u, ${printWord(CELLS)});
        for (var cell = first; cell < end; cell++) { run(cell); }`,
    '}',
  ].join('\n');
}
