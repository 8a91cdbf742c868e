// Long seeded sequences of calls, in which one thing at a time changes under warm kernels.
import { GPU, Texture, input } from '../../lib/index.js';
import { inEveryMode, range } from './support.js';

function mix(a, b, k) {
  const { x } = this.thread;
  return (a[this.output.x - 1 - x] + 2 * b[x] + this.constants.table[1] + k) % 1000;
}

const STYLES = [{}, { pipeline: true }, { pipeline: true, immutable: true }];

function filled(buffer, values) {
  const array = new Float32Array(buffer);
  array.set(values);
  return array;
}

const WAYS = {
  plain: (values) => values,
  floats: (values) => Float32Array.from(values),
  integers: (values) => Int16Array.from(values),
  input: (values) => input(Float32Array.from(values), [values.length]),
  buffer: (values) => Float32Array.from(values).buffer,
  shared: (values) => filled(new SharedArrayBuffer(4 * values.length), values),
  resizable: (values) =>
    filled(new ArrayBuffer(4 * values.length, { maxByteLength: 2 ** 16 }), values),
};
const WAY_NAMES = [...Object.keys(WAYS), ...Array(4).fill('texture')];

class Sequence {
  seed = 1;
  /** What each texture should hold. */
  textures = new Map();
  faults = [];
  pending = [];
  ways = ['floats', 'floats'];
  target = 'none';
  number = 1;

  constructor(gpu) {
    this.gpus = [gpu, gpu, new GPU({ mode: 'js' }), new GPU()];
    const settings = { output: [3], dynamicOutput: true, constants: { table: [0, 1] } };
    this.kernels = STYLES.map((style) => gpu.createKernel(mix, { ...settings, ...style }));
    this.kernel = this.kernels[0];
  }

  below(count) {
    this.seed = (Math.imul(this.seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.seed / 2 ** 32) * count);
  }

  oneIn = (count) => this.below(count) === 0;
  pick = (choices) => choices[this.below(choices.length)];

  expect(found, wanted, step) {
    const flat = found instanceof Texture ? found.toArray() : found;
    if (flat.length !== wanted.length || wanted.some((value, i) => value !== flat[i]))
      this.faults.push(step);
  }

  changeCall() {
    if (this.oneIn(12)) this.ways[this.below(2)] = this.pick(WAY_NAMES);
    if (this.oneIn(15)) this.target = this.pick(['none', 'none', 'array', 'argument', 'texture']);
    if (this.oneIn(10)) this.number = this.pick([1, 0, -3, 0.5, true]);
    if (this.oneIn(25)) this.kernel = this.pick(this.kernels);
    if (this.oneIn(120)) this.kernel.setOutput([this.pick([3, 100, 5000])]);
    if (this.oneIn(300)) {
      const table = new Float32Array(this.pick([2, 9000])).fill(this.below(9));
      this.kernel.setConstants({ table });
    }
  }

  changeTextures(step) {
    const { textures } = this;
    if (textures.size === 0) return;
    const [texture, values] = this.pick([...textures]);
    const choice = this.below(14);
    if (choice === 0) {
      textures.set(texture.clone(), values);
    } else if (choice === 1) {
      texture.clear();
      textures.set(
        texture,
        values.map(() => 0),
      );
    } else if (textures.size > 12) {
      this.expect(texture, values, step);
      textures.delete(texture);
      if (!this.oneIn(3)) texture.delete();
    }
  }

  /** An argument, and the values in it. */
  argument(way, length) {
    const offset = this.below(50);
    const values = range(length, (i) => (7 * i + offset) % 97);
    if (way !== 'texture') return [WAYS[way](values), values];
    const fitting = [...this.textures].filter(
      ([texture, held]) => held.length === length && texture !== this.kernel.texture,
    );
    if (fitting.length > 0 && !this.oneIn(6)) return this.pick(fitting);
    const texture = this.pick(this.gpus).upload(values);
    this.textures.set(texture, values);
    return [texture, values];
  }

  async call(step) {
    const { kernel, number } = this;
    const [length] = kernel.output;
    const [[a, aValues], [b, bValues]] = this.ways.map((way) => this.argument(way, length));
    const self = { thread: {}, output: { x: length }, constants: kernel.constants };
    const wanted = range(
      length,
      (x) => ((self.thread.x = x), mix.call(self, aValues, bValues, number)),
    );
    const target = {
      none: () => undefined,
      array: () => new Float32Array(length),
      argument: () =>
        [a, b].find((given) => given instanceof Float32Array || given instanceof Texture),
      texture: () => this.argument('texture', length)[0],
    }[this.target]();

    const isAsync = this.oneIn(16);
    kernel.setAsyncMode(isAsync);
    const result = target ? kernel.into(target, a, b, number) : kernel(a, b, number);
    // Only a new texture is waited for, so that later calls overtake the rest.
    if (target instanceof Texture) this.textures.set(target, wanted);
    else if (kernel.pipeline && !target) this.textures.set(await result, wanted);
    else if (isAsync) this.pending.push(result.then((found) => this.expect(found, wanted, step)));
    else this.expect(result, wanted, step);
  }
}

inEveryMode('every call of a changing sequence is right', async (t, gpu, mode) => {
  const sequence = new Sequence(gpu);
  // Each new kind of call is a compilation, which on a GPU's driver is slow.
  const steps = ['opencl', 'gl'].includes(mode) ? 20 : 1500;
  for (let step = 0; step < steps; step++) {
    sequence.changeCall();
    sequence.changeTextures(step);
    await sequence.call(step);
  }
  await Promise.all(sequence.pending);
  for (const [texture, values] of sequence.textures) sequence.expect(texture, values, steps);
  t.strictSame(sequence.faults, []);
});
