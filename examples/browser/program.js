// The user's function, as frames to draw: by a plain loop, or by breakeven.
//
// One that uses `this` is a graphical kernel, and may take the time in seconds. Any other is an
// ordinary function of (pixels, size, time), for `compile`.

import { parseExpressionAt } from 'acorn';
import { GPU } from 'breakeven';

/**
 * @typedef {object} Painter
 * @property {(time: number) => unknown} paint makes a frame, and waits for it or gives a Promise
 * @property {(time: number) => Uint8ClampedArray} [picture] the same, with the top row first
 * @property {{ lastRun: import('breakeven').LastRun | null, explain(): string }} [runner]
 * @property {GPU} [gpu]
 */

export class Program {
  /**
   * @param {string} source
   * @param {number} size
   */
  constructor(source, size) {
    const { node, tokens } = parse(source);
    this.size = size;
    // What stands before the function stays, so that errors give the editor's line numbers.
    this.source = source.slice(0, node.end);
    this.isKernel = tokens.includes('this');
    this.moves = node.params.length > (this.isKernel ? 0 : 2);
  }

  /** @param {object} [self] for an arrow, which cannot be given a `this` when it is called */
  #evaluate(self) {
    return new Function(`return (${this.source})`).call(self);
  }

  /** @returns {Painter} */
  plainLoop() {
    const { size } = this;
    const pixels = new Uint8ClampedArray(4 * size * size);
    if (!this.isKernel) {
      const draw = this.#evaluate();
      return { paint: (time) => draw(pixels, size, time) };
    }
    const thread = { x: 0, y: 0, z: 0 };
    /** @type {(red: number, green: number, blue: number, alpha?: number) => void} */
    const color = (red, green, blue, alpha = 1) => {
      const at = 4 * ((size - 1 - thread.y) * size + thread.x);
      pixels[at] = 255 * red;
      pixels[at + 1] = 255 * green;
      pixels[at + 2] = 255 * blue;
      pixels[at + 3] = 255 * alpha;
    };
    const self = { thread, output: { x: size, y: size, z: 1 }, color };
    const kernel = this.#evaluate(self);
    return {
      paint(time) {
        for (thread.y = 0; thread.y < size; thread.y++) {
          for (thread.x = 0; thread.x < size; thread.x++) kernel.call(self, time);
        }
      },
    };
  }

  /**
   * @param {import('breakeven').GPUMode} [mode]
   * @returns {Painter}
   */
  on(mode) {
    const { size } = this;
    const gpu = new GPU({ mode });
    const pixels = new Uint8ClampedArray(4 * size * size);
    if (!this.isKernel) {
      const runner = gpu.compile(this.#evaluate());
      /** @param {number} time */
      const picture = (time) => (runner(pixels, size, time), pixels);
      return { gpu, runner, paint: picture, picture };
    }
    const settings = { output: [size, size], graphical: true, pipeline: true };
    const runner = gpu.createKernel(this.source, settings);
    // A whole time would be compiled for as an integer.
    const argumentsAt = (/** @type {number} */ time) => (this.moves ? [time + 2 ** -10] : []);
    return {
      gpu,
      runner,
      paint: (time) => runner.into(pixels, ...argumentsAt(time)),
      picture: (time) => (runner(...argumentsAt(time)), runner.getPixels()),
    };
  }
}

/** @param {string} source one function, with any comments and semicolons around it */
function parse(source) {
  /** @type {string[]} */
  const tokens = [];
  /** @type {(problem: string, place: { line: number, column: number }) => SyntaxError} */
  const errorAt = (problem, { line, column }) =>
    new SyntaxError(`${problem} on line ${line}, position ${column}`);
  let node;
  try {
    const onToken = (/** @type {import('acorn').Token} */ { type }) => tokens.push(type.label);
    node = parseExpressionAt(source, 0, { ecmaVersion: 'latest', locations: true, onToken });
  } catch (error) {
    throw errorAt(error.message.replace(/ \(\d+:\d+\)$/, ''), error.loc);
  }
  if (!node.type.endsWith('FunctionExpression'))
    throw errorAt('Write one function', node.loc.start);
  if (/[^\s;]/.test(source.slice(node.end).replace(/\/\/.*|\/\*[^]*?\*\//g, ''))) {
    throw errorAt('Put everything inside the one function, which ends', node.loc.end);
  }
  return { node, tokens };
}
