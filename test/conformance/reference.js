// What JavaScript itself computes, and the seeded data to compute it on.

export const TYPED_ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  float16: Float32Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int8: Int8Array,
  uint8: Uint8Array,
};

export const range = (length, at) => Array.from({ length }, (_, i) => at(i));

/** A function that gives the same numbers from 0 up to 1 for the same seed. */
export function seeded(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b9);
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) >>> 5;
  };
  return () => (next() + next() / 2 ** 27) / 2 ** 27;
}

/** Whole numbers from `low` up to `high`, in which sums and products are exact on every backend. */
export function wholes(length, seed, low, high, Type = Float32Array) {
  const random = seeded(seed);
  return Type.from(range(length, () => low + Math.floor(random() * (high - low))));
}

export const rows = (height, width, seed, low, high, Type) =>
  range(height, (y) => wholes(width, seed * 1000 + y, low, high, Type));

/** Every number of a result, in order. A kernel map's outputs follow one another. */
export function flatten(value, into = []) {
  if (typeof value !== 'object') into.push(value);
  else for (const item of 'length' in value ? value : Object.values(value)) flatten(item, into);
  return into;
}

/** Calls the kernel as an ordinary function, once for each thread. */
export function runPlain({ kernel, plain = kernel, output, settings = {} }, args) {
  const run = typeof plain === 'string' ? new Function(`return (${plain})`)() : plain;
  const [width, height = 1, depth = 1] = settings.threads ?? output;
  const [x, y = 1, z = 1] = output;
  const Stored = TYPED_ARRAYS[settings.outputType ?? 'float32'];
  const scattered = settings.threads && new Stored(x * y * z);
  const self = {
    output: { x, y, z },
    constants: settings.constants,
    store: (index, value) => (scattered[Math.trunc(index)] = value),
    atomicAdd: (index, value) => (scattered[Math.trunc(index)] += value),
  };
  const cells = [];
  for (let z = 0; z < depth; z++) {
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) {
        self.thread = { x, y, z };
        flatten(run.apply(self, args) ?? 0, cells);
      }
    }
  }
  return scattered || cells;
}

/** The distance in units in the last place. A device may flush subnormals, so they count as near. */
export function ulpsApart(actual, expected, double) {
  const [digits, smallest, limit] = double ? [53, 2 ** -1022, Infinity] : [24, 2 ** -126, 2 ** 128];
  if (Number.isNaN(actual) || Number.isNaN(expected)) return Infinity;
  if (expected === 0 && actual === 0) return Infinity;
  if (Math.abs(expected) < smallest && actual === 0) return 0;
  const [a, b] = [actual, expected].map((value) => Math.max(Math.min(value, limit), -limit));
  const exponent = Math.floor(Math.log2(Math.max(Math.abs(b), smallest)));
  return Math.abs(a - b) / 2 ** (exponent + 1 - digits) || Infinity;
}
