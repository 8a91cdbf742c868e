// Learning rules. Each adds an outer product to a matrix, in place, once the step has used it.

/** @typedef {import('../api/plan/handle.js').Handle} Handle */
/** @typedef {import('../api/plan/recorder.js').Recorder} Recorder */
/** @typedef {import('../api/plan/recorder.js').Thread} Thread */
/** @typedef {(name: string, length: number) => Handle} SignalOf */

/** @this {Thread} @param {number[][]} matrix @param {number[]} vector */
function multiply(matrix, vector) {
  let total = 0;
  for (let k = 0; k < this.constants.cols; k++) total += matrix[this.thread.x][k] * vector[k];
  return total;
}

/**
 * @param {Recorder} plan
 * @param {Handle} matrix
 * @param {Handle} vector
 */
export function recordLearned(plan, matrix, vector) {
  const [cols, rows] = matrix.size;
  const settings = { output: [rows], constants: { cols }, name: 'learned' };
  return plan.launch(multiply, settings, matrix, vector);
}

/** @this {Thread} @param {number[]} modulation */
function rateNow(modulation) {
  return this.constants.rate * (1 + modulation[0]);
}

/**
 * @this {Thread} @param {number[][]} weights @param {number[]} rate @param {number[]} pre
 * @param {number[]} error
 */
function descend(weights, rate, pre, error) {
  const { x, y } = this.thread;
  return weights[y][x] - rate[0] * error[y] * pre[x];
}

/**
 * @this {Thread} @param {number[][]} weights @param {number[]} rate @param {number[]} pre
 * @param {number[]} post @param {number[]} theta
 */
function bcm(weights, rate, pre, post, theta) {
  const { x, y } = this.thread;
  return weights[y][x] + rate[0] * post[y] * (post[y] - theta[y]) * pre[x];
}

/**
 * @this {Thread} @param {number[][]} weights @param {number[]} rate @param {number[]} pre
 * @param {number[]} post @param {number} beta
 */
function oja(weights, rate, pre, post, beta) {
  const { x, y } = this.thread;
  return weights[y][x] + rate[0] * post[y] * (pre[x] - beta * post[y] * weights[y][x]);
}

/**
 * @this {Thread} @param {number[][]} weights @param {number[]} rate @param {number[]} pre
 * @param {number[]} post @param {number[]} scale
 */
function voja(weights, rate, pre, post, scale) {
  const { x, y } = this.thread;
  return weights[y][x] + rate[0] * post[y] * (scale[y] * pre[x] - weights[y][x]);
}

/** @this {Thread} @param {number[]} spread */
function rlsGain(spread) {
  return 1 / (1 + spread[0]);
}

/**
 * The product is formed so that the matrix stays exactly symmetric.
 * @this {Thread} @param {number[][]} inverse @param {number[]} gain @param {number[]} direction
 */
function narrow(inverse, gain, direction) {
  const { x, y } = this.thread;
  return inverse[y][x] - gain[0] * (direction[y] * direction[x]);
}

/** @this {Thread} @param {number[]} gain @param {number[]} factor */
function times(gain, factor) {
  return gain[0] * factor[0];
}

/**
 * Recursive least squares, which keeps the inverse of the inputs' correlation matrix.
 * @param {import('./network.js').Wiring} wiring
 * @param {Handle} pre
 * @param {number} first on the inverse's diagonal
 */
function recordRls({ plan, state }, pre, first) {
  const { length } = pre;
  const diagonal = new Float32Array(length * length);
  for (let i = 0; i < length; i++) diagonal[i * length + i] = first;
  const inverse = state(diagonal).reshape([length, length]);
  const direction = recordLearned(plan, inverse, pre);
  const spread = recordLearned(plan, direction.reshape([length, 1]), pre);
  const gain = plan.launch(rlsGain, { output: [1] }, spread);
  plan.launch(narrow, { into: inverse }, inverse, gain, direction);
  return { direction, gain };
}

/**
 * @param {import('./network.js').Wiring} wiring
 * @param {import('./model.js').Rule} rule
 * @param {Handle} weights
 * @param {SignalOf} signalOf
 */
export function recordRule(wiring, { rule, rate, beta, scale, signals }, weights, signalOf) {
  const { plan, dt } = wiring;
  const [cols, rows] = weights.size;
  const pre = signalOf('pre', cols);
  /** @param {number} rate */
  const modulated = (rate) =>
    signals.modulation
      ? plan.launch(rateNow, { output: [1], constants: { rate } }, signalOf('modulation', 1))
      : plan.constant(Float32Array.of(rate));
  /** @type {(kernel: Function, ...args: unknown[]) => void} */
  const update = (kernel, ...args) => void plan.launch(kernel, { into: weights }, weights, ...args);

  if (rule === 'pes')
    return update(descend, modulated((rate * dt) / cols), pre, signalOf('error', rows));
  if (rule === 'rls') {
    const { direction, gain } = recordRls(wiring, pre, (rate * dt) / cols);
    const step = plan.launch(times, { output: [1] }, gain, modulated(1));
    return update(descend, step, direction, signalOf('error', rows));
  }
  const hebbian = [modulated(rate * dt), pre, signalOf('post', rows)];
  if (rule === 'bcm') update(bcm, ...hebbian, signalOf('theta', rows));
  else if (rule === 'oja') update(oja, ...hebbian, beta);
  else update(voja, ...hebbian, scale);
}
