/** Repeatable values spread evenly from `low` up to `high`. */
export function noise(length, seed, low = 0, high = 1, ArrayType = Float32Array) {
  const values = new ArrayType(length);
  for (let i = 0, state = Math.imul(seed, 0x9e3779b9); i < length; i++) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    values[i] = low + (high - low) * (state / 2 ** 32);
  }
  return values;
}
