// A kernel's code holds no sizes, but it may rest on a few answers about them: how large one can
// be, or how long a row is. Each variant keeps its questions, and serves the launches that give the
// same answers.

/** @typedef {import('./types.js').CompiledKernel} CompiledKernel */
/** @typedef {import('./types.js').Sizes} Sizes */
/** @typedef {(sizes: Sizes) => number} Question */
/** @typedef {(question: Question) => number | undefined} Ask undefined where sizes are unknown */

const VARIANTS_KEPT = 16;

export class Variants {
  /** @type {{ answers: Map<Question, number | undefined>, compiled: CompiledKernel }[]} newest first */
  #known = [];
  #make;

  /**
   * @param {(ask: Ask) => CompiledKernel} make
   * @param {Sizes} [sizes] of the first launch
   */
  constructor(make, sizes) {
    this.#make = make;
    /** About how much memory it takes, in instructions. Few kernels have a second program. */
    this.weight = this.at(sizes).program.code.length + 100;
  }

  /** @param {Sizes} [sizes] */
  at(sizes) {
    for (const { answers, compiled } of this.#known) {
      let fits = true;
      for (const [question, answer] of answers) fits &&= answer === (sizes && question(sizes));
      if (fits) return compiled;
    }
    /** @type {Map<Question, number | undefined>} */
    const answers = new Map();
    const made = this.#make((question) =>
      answers.set(question, sizes && question(sizes)).get(question),
    );
    // Most answers lead to code that is there already, and that is warm and placed.
    const compiled = this.#known.find((known) => isSame(known.compiled, made))?.compiled ?? made;
    this.#known = [{ answers, compiled }, ...this.#known.slice(0, VARIANTS_KEPT - 1)];
    return compiled;
  }
}

/**
 * @param {CompiledKernel} a
 * @param {CompiledKernel} b
 */
function isSame(a, b) {
  /** @param {CompiledKernel} compiled */
  const textOf = ({ program, params, outputs, ownReads }) =>
    JSON.stringify([program.buffers, params, outputs, ownReads]);
  const [first, second] = [a.program.code, b.program.code];
  return (
    first.length === second.length &&
    textOf(a) === textOf(b) &&
    first.every(({ op, type, imm, args }, at) => {
      const other = second[at];
      const isAlike = op === other.op && type === other.type && Object.is(imm, other.imm);
      return isAlike && String(args) === String(other.args);
    })
  );
}
