// Keeps a long float32 sum from drifting. Its terms are added in blocks, each from zero, and the
// blocks' sums with Kahan's compensation. A block is an inner loop with a fixed count, which the
// core tiles and vectorises like any other. A loop that cannot be cut up compensates at every iteration.
import { magnitude } from '../graph/facts.js';
import { iterationsWithin } from '../graph/sums.js';

/** @typedef {import('../../ir/index.js').Instruction} Instruction */

/**
 * @typedef {object} LongSums
 * @property {number[]} slots the positions of the sums among what a loop carries
 * @property {number} block how many of its iterations make a block
 */

/** Equal terms drift the most: by 1 part in 10^5 over a short sum, and in 400,000 over a block. */
const [SHORT_SUM, BLOCK] = [1024, 256];
/** Up to this size, the error of a short sum of whole values leaves their high word certain. */
const MENDABLE = 2 ** 44;
/** Blocks need a second copy of the body, and beside a long one compensating costs nothing. */
const LONGEST_COPIED = 2000;
/** Instructions that those copies may add in all. */
const MOST_COPIED = 20_000;

/**
 * How many iterations of a loop to add up at a time; Infinity if the sum is short.
 * @param {import('../graph/sums.js').Sum} sum
 * @param {import('../graph/node.js').Loop} loop one that carries it
 */
export function blockLength(sum, loop) {
  const { facts } = sum.total ?? sum.outermost;
  if (facts.whole && magnitude(facts) > MENDABLE) return 1;
  const within = iterationsWithin(sum, loop);
  if (loop.most * within <= SHORT_SUM) return Infinity;
  return 2 ** Math.max(Math.floor(Math.log2(BLOCK / within)), 0);
}

/**
 * @param {Instruction[]} code
 * @param {Map<number, LongSums>} loops by their position
 * @returns {Instruction[]}
 */
export function compensateSums(code, loops) {
  if (loops.size === 0) return code;
  const copier = new Copier(code, loops);
  copier.copy(0, code.length);
  return copier.made;
}

class Copier {
  /** @type {Instruction[]} */
  made = [];
  /** @type {number[]} where each old value is now */
  #moved = [];
  /** @type {Map<number, { iteration: number, values: number[] }>} for each loop that is being rebuilt */
  #current = new Map();

  /**
   * @param {Instruction[]} code
   * @param {Map<number, LongSums>} loops
   */
  constructor(code, loops) {
    this.code = code;
    this.loops = loops;
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {(operands: number[]) => number[]} [leave] changes the exits of the loop being copied
   */
  copy(from, to, leave) {
    for (let at = from, depth = 0; at < to; at++) {
      const { op, type, imm, args } = this.code[at];
      const rebuilt = ['iteration', 'carried', 'result'].includes(op) && this.#current.get(args[0]);
      const sums = this.loops.get(at);
      if (sums) {
        at = this.#rebuild(at, sums);
      } else if (rebuilt) {
        this.#moved[at] = op === 'iteration' ? rebuilt.iteration : rebuilt.values[imm];
      } else {
        depth += Number(op === 'loop') - Number(op === 'end_loop');
        const operands = this.#operands(at);
        const leaves = leave && op === 'exit' && depth === 0;
        this.#moved[at] = this.#add(op, type, leaves ? leave(operands) : operands, imm);
      }
    }
  }

  /**
   * @param {number} start
   * @param {LongSums} sums
   * @returns {number} where the old loop ends
   */
  #rebuild(start, { slots, block }) {
    const { end, exits } = extentOf(this.code, start);
    const [count, ...inits] = this.#operands(start);
    const zero = this.#add('const', 'f32', [], -0);
    const noLoss = this.#add('const', 'f32', [], 0);
    /** @param {number[]} values */
    const fromZero = (values) =>
      inits.map((_, slot) => (slots.includes(slot) ? zero : values[slot]));

    /** @type {(iteration: number, values: number[], leave?: (operands: number[]) => number[]) => number[]} */
    const takeIteration = (iteration, values, leave) => {
      this.#current.set(start, { iteration, values });
      this.copy(start + 1, end, leave);
      return this.#operands(end);
    };
    /** @type {(round: number, iterations: number, totals: number[]) => number[]} */
    const takeBlock = (round, iterations, totals) => {
      const first = this.#op('mul', round, this.#int(block));
      return this.#loop(iterations, fromZero(totals), (iteration, values) =>
        takeIteration(this.#op('add', first, iteration), values),
      );
    };

    const compensated = [...inits, ...slots.map(() => noLoss)];
    let values;
    const isCrowded = this.made.length - start > MOST_COPIED;
    if (block === 1 || exits || end - start > LONGEST_COPIED || isCrowded) {
      values = this.#loop(count, compensated, (iteration, totals) => {
        /** @param {number[]} operands */
        const leave = ([condition, ...parts]) => [condition, ...this.#settle(slots, totals, parts)];
        return this.#settle(slots, totals, takeIteration(iteration, fromZero(totals), leave));
      });
    } else {
      const iterations = this.#op('max', count, this.#int(0));
      const rounds = this.#op('shr', iterations, this.#int(Math.log2(block)));
      const totals = this.#loop(rounds, compensated, (round, before) =>
        this.#settle(slots, before, takeBlock(round, this.#int(block), before)),
      );
      const rest = this.#op('and', iterations, this.#int(block - 1));
      values = this.#settle(slots, totals, takeBlock(rounds, rest, totals));
    }
    this.#current.set(start, { iteration: -1, values });
    return end;
  }

  /**
   * Adds partial sums to the totals.
   * @param {number[]} slots
   * @param {number[]} totals what the old loop carries, and then each sum's excess
   * @param {number[]} parts
   * @returns {number[]} in the order of `totals`
   */
  #settle(slots, totals, parts) {
    const settled = [...parts];
    slots.forEach((slot, k) => {
      const term = this.#op('sub', parts[slot], totals[parts.length + k]);
      const total = (settled[slot] = this.#op('add', totals[slot], term));
      const excess = this.#op('sub', this.#op('sub', total, totals[slot]), term);
      // Beside an infinity the excess is NaN, which must not reach the total.
      const size = this.#op('abs', excess);
      const isFinite = this.#add('lt', 'bool', [size, this.#add('const', 'f32', [], Infinity)]);
      settled.push(
        this.#add('select', 'f32', [isFinite, excess, this.#add('const', 'f32', [], 0)]),
      );
    });
    return settled;
  }

  /**
   * @param {number} count
   * @param {number[]} inits
   * @param {(iteration: number, values: number[]) => number[]} body
   * @returns {number[]} its results
   */
  #loop(count, inits, body) {
    const loop = this.#add('loop', 'void', [count, ...inits]);
    /** @param {string} op */
    const receive = (op) =>
      inits.map((init, slot) => this.#add(op, this.made[init].type, [loop], slot));
    this.#add('end_loop', 'void', body(this.#add('iteration', 'i32', [loop]), receive('carried')));
    return receive('result');
  }

  /** @param {number} at */
  #operands(at) {
    return this.code[at].args.map((arg) => this.#moved[arg]);
  }

  /**
   * @param {string} op
   * @param {Instruction['type']} type
   * @param {number[]} args
   */
  #add(op, type, args, imm = 0) {
    return this.made.push({ op, type, imm, args }) - 1;
  }

  /**
   * @param {string} op
   * @param {...number} args
   */
  #op(op, ...args) {
    return this.#add(op, this.made[args[0]].type, args);
  }

  /** @param {number} value */
  #int(value) {
    return this.#add('const', 'i32', [], value);
  }
}

/**
 * Where a loop ends, and whether it has exits of its own.
 * @param {Instruction[]} code
 * @param {number} start
 */
function extentOf(code, start) {
  let [end, exits] = [start, false];
  for (let depth = 1; depth > 0;) {
    const { op } = code[++end];
    depth += Number(op === 'loop') - Number(op === 'end_loop');
    exits ||= op === 'exit' && depth === 1;
  }
  return { end, exits };
}
