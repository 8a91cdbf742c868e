// Rewrites a program for one launch: known values become constants, and short loops are unrolled so
// that their indices and weights can be computed once for a whole row.

/** @typedef {import('../../ir/index.js').Instruction} Instruction */

const MOST_ITERATIONS = 8;
const LONGEST_UNROLLED = 400;
/** Of all loops together. An engine optimises no function that is much longer. */
const MOST_UNROLLED = 20_000;

/**
 * @param {Instruction[]} code
 * @param {import('./index.js').Known} known
 * @returns {Instruction[]}
 */
export function specialise(code, known) {
  const loops = surveyLoops(code, known);
  /** @type {Instruction[]} */
  const made = [];
  /** @type {number[]} where each old value is now */
  const moved = [];
  /** @type {Map<number, number[]>} what each unrolled loop carries at the moment */
  const carried = new Map();
  /** @type {(type: Instruction['type'], imm: number) => number} */
  const constant = (type, imm) => made.push({ op: 'const', type, imm, args: [] }) - 1;
  /** @param {number} at */
  const operands = (at) => code[at].args.map((arg) => moved[arg]);

  /**
   * @param {number} from
   * @param {number} to
   * @param {number} iteration of the innermost unrolled loop
   */
  function copy(from, to, iteration) {
    for (let at = from; at < to; at++) {
      const { op, type, imm, args } = code[at];
      const value = knownValue(code[at], known);
      const loop = loops.get(at);
      const values = ['iteration', 'carried', 'result'].includes(op) && carried.get(args[0]);
      if (value !== undefined) {
        moved[at] = constant(type, value);
      } else if (values) {
        moved[at] = op === 'iteration' ? constant(type, iteration) : values[imm];
      } else if (loop) {
        carried.set(at, operands(at).slice(1));
        for (let i = 0; i < loop.iterations; i++) {
          copy(at + 1, loop.end, i);
          carried.set(at, operands(loop.end));
        }
        at = loop.end;
      } else {
        moved[at] = made.push({ op, type, imm, args: operands(at) }) - 1;
      }
    }
  }
  copy(0, code.length, 0);
  return made;
}

/**
 * @param {Instruction} instruction
 * @param {import('./index.js').Known} known
 */
function knownValue({ op, type, imm }, { size, params, lengths }) {
  if (op === 'size' && size) return size[imm] ?? 1;
  if (op === 'thread' && size && (size[imm] ?? 1) === 1) return 0;
  if (op === 'length') return lengths?.[imm];
  const value = op === 'const' ? imm : op === 'param' ? params?.[imm] : undefined;
  if (value === undefined) return undefined;
  return type === 'i32' ? value | 0 : Number(value);
}

/**
 * The loops to unroll, by their position.
 * @param {Instruction[]} code
 * @param {import('./index.js').Known} known
 */
function surveyLoops(code, known) {
  /** @type {Map<number, { iterations: number, end: number }>} */
  const loops = new Map();
  const open = [{ at: -1, length: 0, exits: false }];
  let room = MOST_UNROLLED;
  code.forEach(({ op }, at) => {
    const inner = open[open.length - 1];
    inner.length++;
    inner.exits ||= op === 'exit';
    if (op === 'loop') open.push({ at, length: 0, exits: false });
    if (op !== 'end_loop') return;
    open.pop();
    const iterations = Math.max(knownValue(code[code[inner.at].args[0]], known) ?? Infinity, 0);
    const length = iterations * inner.length;
    const unrolls =
      !inner.exits && iterations <= MOST_ITERATIONS && length <= Math.min(LONGEST_UNROLLED, room);
    if (unrolls) {
      loops.set(inner.at, { iterations, end: at });
      room -= length;
    }
    open[open.length - 1].length += unrolls ? length : inner.length;
  });
  return loops;
}
