// GLSL ES 3.0. Memory is textures of 32-bit words, and a fragment can write only its own texel, so
// each fragment runs the threads whose cells lie in that texel and keeps the stores that hit it.

import { printLocal } from '../browser/shader/access.js';
import {
  CELLS,
  GRID,
  ROW_SHIFT,
  bufferWord,
  printWord,
  vectorCount,
} from '../browser/shader/layout.js';

/** @typedef {import('../../ir/index.js').Program} Program */

/**
 * One draw. Its outputs are alike in size, so that one fragment serves them all.
 * @typedef {object} Pass
 * @property {number[]} inputLanes words in a texel of each input
 * @property {number[]} outputs the buffers that it writes, in the order of their attachments
 * @property {number} lanes words in a texel of each of those
 * @property {number} cellBytes what a thread writes to each of those
 * @property {boolean} faults whether one more attachment takes each fragment's fault
 */

export const PREAMBLE = `#version 300 es
precision highp float;
precision highp int;
precision highp usampler2D;
`;

const WGSL_NAMES = `#define u32 uint
#define i32 int
#define f32 float
#define pair uvec2
#define round roundEven
#define both(a, b) ((a) && (b))
#define either(a, b) ((a) || (b))
#define bits floatBitsToUint
#define from_bits uintBitsToFloat
#define select(otherwise, value, test) ((test) ? (value) : (otherwise))`;

/** @param {string} wgsl whose declarations all name their types */
function translate(wgsl) {
  return wgsl
    .replace(/\bfn (\w+\(.*?\))(?: -> (\w+))?/g, (_, head, type = 'void') => `${type} ${head}`)
    .replace(/\bvar<private> (\w+): array<(\w+), (\d+)>/g, '$2 $1[$3]')
    .replace(/\b(?:let |var )?(\w+): (\w+)/g, '$2 $1');
}

/**
 * @param {number} n
 * @param {number} lanes
 */
function printInput(n, lanes) {
  const shift = printWord(bufferWord(n, ROW_SHIFT));
  return `uniform usampler2D input${n};
  uint word${n}(uint at) {
    uint texel = at / ${lanes}u;
    uvec4 words = texelFetch(input${n}, ivec2(texel & ((1u << ${shift}) - 1u), texel >> ${shift}), 0);
    return words${lanes === 1 ? '.x' : `[at % ${lanes}u]`};
  }`;
}

/**
 * @param {number} n
 * @param {number} attachment -1 for an output that another pass writes
 */
function printOutput(n, attachment) {
  const head = `void put${n}(uint at, uint value, uint mask)`;
  if (attachment < 0) return `${head} {}`;
  return `layout(location = ${attachment}) out uvec4 output${n};
  ${head} {
    uvec4 hit = uvec4(equal(uvec4(at), ownWords)) * mask;
    output${n} = (output${n} & ~hit) | (value & hit);
  }`;
}

/** @param {Pass} pass */
function printMain({ outputs, lanes, cellBytes, faults }) {
  const texelBytes = 4 * lanes;
  const cells = printWord(CELLS);
  const run =
    texelBytes === cellBytes
      ? `if (texel < ${cells}) run(texel);`
      : `uint end = min(((texel + 1u) * ${texelBytes}u - 1u) / ${cellBytes}u + 1u, ${cells});
        for (uint cell = texel * ${texelBytes}u / ${cellBytes}u; cell < end; cell++) run(cell);`;
  return `void main() {
    uint texel = (uint(gl_FragCoord.y) << ${printWord(GRID)}) + uint(gl_FragCoord.x);
    ownWords = texel * ${lanes}u + uvec4(0, 1, 2, 3);
    ${outputs.map((n) => `output${n} = uvec4(0);`).join(' ')}
    ${faults ? 'fault = uvec4(0);' : ''}
    ${run}
  }`;
}

/**
 * @param {Program} program with no `update` buffer
 * @param {string} code what `printProgram` gives for it
 * @param {Pass} pass
 */
export function printGlsl(program, code, pass) {
  const { inputLanes, outputs, faults } = pass;
  const memory = program.buffers.map((buffer, n) => {
    if (buffer.space === 'local') return translate(printLocal(buffer, n));
    if (buffer.space === 'input') return printInput(n, inputLanes[n]);
    return printOutput(n, outputs.indexOf(n));
  });
  return [
    PREAMBLE + WGSL_NAMES,
    `uniform uvec4 launch[${vectorCount(program)}];`,
    'uvec4 ownWords;',
    faults ? `layout(location = ${outputs.length}) out uvec4 fault;` : 'uvec4 fault;',
    'void fail(uint code, uint detail) { if (fault.x == 0u) fault.xy = uvec2(code, detail); }',
    ...memory,
    translate(code),
    printMain(pass),
  ].join('\n');
}
