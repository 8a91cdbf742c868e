// Repeatable training of brain.js's networks.

export const XOR = [
  [0, 0],
  [0, 1],
  [1, 0],
  [1, 1],
].map(([a, b]) => ({ input: [a, b], output: [a ^ b] }));

/** brain.js draws its first weights from Math.random. */
export function withSeed(action) {
  const { random } = Math;
  let state = 7;
  Math.random = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  try {
    return action();
  } finally {
    Math.random = random;
  }
}

/** Gives what the trained network predicts for the first few samples. */
export function train(Network, options, data, iterations) {
  const net = new Network(options);
  withSeed(() => net.train(data, { iterations, errorThresh: 1e-30 }));
  const predictions = data.slice(0, 32).flatMap(({ input }) => [...net.run(input)]);
  net.gpu?.[Symbol.dispose]();
  return predictions;
}
