// The IR as a function `run(cell)`, in the part of WGSL that glsl.js can translate. Value N is
// `vN`, and what the `if` or `loop` at N yields lives in `rN_0`, `rN_1` and so on.

import { printAccessors, printLength } from './access.js';
import { doubleError, printConstant, printOperation } from './expressions.js';
import { withHelpers } from './helpers.js';
import { SIZE, paramWord, printWord } from './layout.js';

/** @typedef {import('../../../ir/index.js').Instruction} Instruction */
/** @typedef {import('../../../ir/index.js').Program} Program */

const TYPES = { void: '', bool: 'bool', i32: 'u32', f32: 'f32', f64: 'pair' };

const [WIDTH, HEIGHT] = [printWord(SIZE), printWord(SIZE + 1)];
const THREAD = [`cell % ${WIDTH}`, `cell / ${WIDTH} % ${HEIGHT}`, `cell / ${WIDTH} / ${HEIGHT}`];

/**
 * Beside what access.js asks for, it calls `fail(code, detail)` and `addN(at, value)`.
 * @param {Program} program
 * @throws ERR_UNSUPPORTED if it computes in double precision
 */
export function printProgram(program) {
  const accessors = program.buffers.map(printAccessors);
  const body = new Printer({ ...program, code: program.driverCode ?? program.code }).print();
  return withHelpers([...accessors, 'fn run(cell: u32) {', ...body, '}'].join('\n'));
}

class Printer {
  /** @type {string[]} */
  #lines = [];
  /** @type {{ opener: number, line: number }[]} the blocks that have not ended */
  #open = [];

  /** @param {Program} program */
  constructor(program) {
    this.program = program;
  }

  print() {
    this.program.code.forEach((instruction, n) => {
      const { type } = instruction;
      if (type === 'void') this.#lines.push(this.#statement(instruction, n));
      else this.#lines.push(`let v${n}: ${TYPES[type]} = ${this.#expression(instruction)};`);
    });
    return this.#lines;
  }

  /** @param {Instruction} instruction */
  #expression(instruction) {
    const { program } = this;
    const { op, type, imm, args } = instruction;
    switch (op) {
      case 'const':
        return printConstant(instruction);
      case 'thread':
        return THREAD[imm];
      case 'size':
        return printWord(SIZE + imm);
      case 'length':
        return printLength(program.buffers[imm], imm);
      case 'param': {
        if (type === 'f64') throw doubleError();
        const word = printWord(paramWord(program, imm));
        return type === 'f32' ? `from_bits(${word})` : word;
      }
      case 'load':
        return `load${imm}(v${args[0]})`;
      case 'iteration':
        return `u32(iteration${args[0]})`;
      case 'carried':
      case 'result':
        return `r${args[0]}_${imm}`;
      case 'sqrt':
        return printOperation(program.code, { ...instruction, op: program.driverCode ? 'Math.sqrt' : op });
      default:
        return printOperation(program.code, instruction);
    }
  }

  /**
   * @param {Instruction} instruction
   * @param {number} n
   */
  #statement({ op, imm, args }, n) {
    const [first, ...rest] = args;
    if (op === 'store') return `store${imm}(v${first}, v${rest[0]});`;
    if (op === 'atomic_add') return `add${imm}(v${first}, v${rest[0]});`;
    if (op === 'fail') return `fail(${imm}u, v${first});`;
    if (op === 'if' || op === 'loop') this.#open.push({ opener: n, line: this.#lines.length });
    if (op === 'if') return `if (v${first}) {`;
    if (op === 'loop') {
      const head = `for (var iteration${n}: i32 = 0; iteration${n} < i32(v${first}); iteration${n}++) {`;
      return this.#declare(n, rest) + assign(n, rest) + head;
    }
    const { opener, line } = this.#open[this.#open.length - 1];
    if (op === 'exit') return `if (v${first}) { ${assign(opener, rest)}break; }`;
    if (op === 'else') {
      // Only now is it known what the `if` yields.
      this.#lines[line] = this.#declare(opener, args) + this.#lines[line];
      return `${assign(opener, args)}} else {`;
    }
    this.#open.pop();
    return `${assign(opener, args)}}`;
  }

  /**
   * @param {number} opener
   * @param {number[]} values
   */
  #declare(opener, values) {
    const { code } = this.program;
    return values.map((value, i) => `var r${opener}_${i}: ${TYPES[code[value].type]}; `).join('');
  }
}

/**
 * @param {number} opener
 * @param {number[]} values
 */
const assign = (opener, values) =>
  values.map((value, i) => `r${opener}_${i} = v${value}; `).join('');
