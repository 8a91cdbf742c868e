// The ranges of integers, which let a load go without its test.

import { INT_MAX, INT_MIN, TRANSFER, isInt32, wholeRange } from '../../frontend/graph/facts.js';

/** @typedef {import('../../frontend/graph/facts.js').NumberFacts} NumberFacts */

const ANY = wholeRange(INT_MIN, INT_MAX);
/** Opcodes that mean the same as JavaScript's operation for as long as nothing wraps. */
const ORDINARY = new Set('add sub mul neg abs min max and or xor shl shr shr_u select'.split(' '));

/**
 * @param {import('../../ir/index.js').Program} program
 * @param {import('./index.js').Known} known
 * @returns {NumberFacts[]} for each instruction
 */
export function integerRanges({ code, buffers }, { size }) {
  /** @type {NumberFacts[]} */
  const ranges = [];
  for (const { op, type, imm, args } of code) {
    const [a, b] = args.map((arg) => ranges[arg]);
    let range = ANY;
    if (type !== 'i32') range = ANY;
    else if (op === 'const') range = wholeRange(imm, imm);
    else if (op === 'thread') range = wholeRange(0, (size?.[imm] ?? INT_MAX) - 1);
    else if (op === 'iteration')
      range = wholeRange(0, Math.max(ranges[code[args[0]].args[0]].hi - 1, 0));
    else if (op === 'load' && buffers[imm].element.startsWith('uint8')) range = wholeRange(0, 255);
    else if (op === 'rem') range = { ...TRANSFER.mod(a, b), wild: false };
    else if (op === 'quot' && a.lo >= 0 && b.lo > 0) range = wholeRange(0, Math.floor(a.hi / b.lo));
    else if (ORDINARY.has(op)) range = TRANSFER[op](...args.map((arg) => ranges[arg]));
    ranges.push(isInt32(range) ? range : ANY);
  }
  return ranges;
}
