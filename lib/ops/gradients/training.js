// What training needs, and is easy to get wrong: a loss that cannot overflow, and updates in place.

import { Handle, Scalar } from '../../api/plan/handle.js';
import { Recorder } from '../../api/plan/recorder.js';
import { checkSettingsObject } from '../../api/settings.js';
import { describe } from '../../core/describe.js';
import { createError } from '../../core/errors.js';
import { Vocabulary } from '../../core/spelling.js';
import { sum } from '../sum.js';
import { asOp, defineOp } from '../support/define.js';
import { checkedIndices } from '../support/indices.js';
import { checkLength, storing } from '../support/settings.js';
import { adjointType } from './adjoints.js';

/** @typedef {import('../../api/plan/recorder.js').Thread} Thread */
/** @typedef {number | Scalar | Handle} Setting a handle has one element */

/** @this {Thread} @param {number[][]} scores @param {number} classes */
function largestScore(scores, classes) {
  let largest = -Infinity;
  for (let k = 0; k < classes; k++) largest = Math.max(largest, scores[this.thread.x][k]);
  return largest;
}

/**
 * @this {Thread} @param {number[][]} scores @param {number[]} largest @param {any[]} labels
 * @param {number} classes
 */
function shareOfLoss(scores, largest, labels, classes) {
  const { x } = this.thread;
  let [total, weight, hit] = [0, 0, 0];
  for (let k = 0; k < classes; k++) {
    const score = scores[x][k] - largest[x];
    const wanted = this.constants.isDense ? labels[x][k] : k === labels[x] ? 1 : 0;
    total += Math.exp(score);
    weight += wanted;
    // A class that is ruled out has a score of -Infinity.
    hit += score > -Infinity || wanted !== 0 ? wanted * score : 0;
  }
  return (weight * Math.log(total) - hit) / this.output.x;
}

/** The shift of each row changes nothing, so it is an op whose derivative is 0. */
const shiftOf = defineOp({
  name: 'softmaxShift',
  arrays: ['scores'],
  record(plan, { scores }) {
    const [classes, rows] = scores.size;
    return plan.launch(
      largestScore,
      { ...storing(adjointType(scores)), output: [rows] },
      scores,
      classes,
    );
  },
});

/** The mean over the rows of `-log(softmax(scores)[label])`. */
export const softmaxCrossEntropy = defineOp({
  name: 'softmaxCrossEntropy',
  arrays: ['scores', 'labels'],
  record(plan, { scores, labels }) {
    const [classes = 1] = scores.shape.levels;
    const rows = scores.length / classes;
    const isDense = labels.length === scores.length && classes > 1;
    if (!(rows > 0) || (!isDense && labels.length !== rows)) {
      throw createError(
        'ERR_SIZE',
        `softmaxCrossEntropy needs a label for each of ${rows || 0} rows of scores, or a probability for each score, ` +
          `and has ${labels.length}. Give flat scores a size: [classes, rows].`,
      );
    }
    const table = scores.reshape([classes, rows]);
    const wanted = isDense
      ? labels.reshape([classes, rows])
      : checkedIndices(plan, labels, {
          label: 'softmaxCrossEntropy\'s "labels"',
          last: classes - 1,
        });
    const settings = { ...storing(adjointType(scores)), output: [rows], constants: { isDense } };
    return Object(
      sum(plan, plan.launch(shareOfLoss, settings, table, shiftOf(plan, table), wanted, classes)),
    );
  },
});

/** @this {Thread} @param {number[]} kept @param {number[]} gradient @param {number} decay */
function accelerate(kept, gradient, decay) {
  return decay * kept[this.thread.x] + gradient[this.thread.x];
}

/** @this {Thread} @param {number[]} weights @param {number[]} direction @param {number} rate */
function descend(weights, direction, rate) {
  return weights[this.thread.x] - rate * direction[this.thread.x];
}

/** @param {number} steps */
function counted(steps) {
  return steps + 1;
}

/** @param {number} steps @param {number} rest 1 less the decay */
function warmth(steps, rest) {
  return -1 / Math.expm1(steps * Math.log1p(-rest));
}

/** @this {Thread} @param {number[]} average @param {number[]} gradient @param {number} rest */
function blend(average, gradient, rest) {
  const { x } = this.thread;
  const blended = average[x] + rest * (gradient[x] ** this.constants.power - average[x]);
  // A weight that gets no gradient would decay to subnormal numbers, which are slow.
  return Math.abs(blended) < 1e-30 ? 0 : blended;
}

/**
 * @this {Thread} @param {number[]} weights @param {number[]} mean @param {number[]} square
 * @param {number} meanScale @param {number} squareScale @param {number} rate @param {number} epsilon
 */
function adapt(weights, mean, square, meanScale, squareScale, rate, epsilon) {
  const { x } = this.thread;
  return weights[x] - (rate * meanScale * mean[x]) / (Math.sqrt(square[x] * squareScale) + epsilon);
}

/**
 * @template {Record<string, number>} Defaults
 * @param {string} name
 * @param {Defaults} defaults
 * @param {(plan: Recorder, options: Defaults) => (weights: Handle, gradient: Handle) => void} begin
 */
function defineStep(name, defaults, begin) {
  const vocabulary = new Vocabulary(name, Object.keys(defaults));
  /** @type {(plan: Recorder, weights: Handle | Handle[], grads: Handle | Handle[], options?: Record<string, Setting>) => void} */
  return (plan, weights, grads, options) => {
    if (!(plan instanceof Recorder)) {
      throw createError(
        'ERR_ARGUMENT',
        `${name} takes a plan's recorder first, not ${describe(plan)}`,
      );
    }
    const given = checkSettingsObject(options, name);
    vocabulary.check(given);
    const settings = Object.entries(defaults).map(([key, usual]) => {
      const value = given[key] ?? usual;
      if (key === 'rate' && value instanceof Scalar) return [key, value];
      if (key === 'rate' && value instanceof Handle) return [key, value.reshape([])];
      const limit = key === 'rate' || key === 'epsilon' ? Infinity : 1;
      if (typeof value === 'number' && value >= 0 && value < limit) return [key, value];
      const range = limit === 1 ? 'from 0 to below 1' : 'of at least 0';
      throw createError(
        'ERR_SETTING',
        `${name}'s "${key}" must be a number ${range}, not ${describe(value)}`,
      );
    });
    const [states, gradients] = [weights, grads].map((list) =>
      [list].flat().map((handle) => plan.check(handle)),
    );
    if (states.length !== gradients.length) {
      throw createError(
        'ERR_SIZE',
        `${name} has ${states.length} arrays of weights, and ${gradients.length} gradients`,
      );
    }
    asOp(plan, name, () => {
      const update = begin(plan, Object.fromEntries(settings));
      states.forEach((state, i) => {
        checkLength(gradients[i], state.length, `${name}'s gradient ${i + 1}`);
        if (state.length > 0) update(state.flat(), gradients[i].flat());
      });
    });
  };
}

/** @type {(plan: Recorder, like: Handle) => Handle} */
const stateLike = (plan, { type, length }) =>
  plan.state(type === 'float64' ? new Float64Array(length) : new Float32Array(length));

/** @param {Handle} into */
const inPlace = (into) => ({ ...storing(into.type), into });

/** Gradient descent, with momentum. */
export const sgd = defineStep(
  'sgd',
  { rate: 0.01, momentum: 0 },
  (plan, { rate, momentum }) =>
    (weights, gradient) => {
      const speed = momentum > 0 ? stateLike(plan, weights) : gradient;
      if (momentum > 0) plan.launch(accelerate, inPlace(speed), speed, gradient, momentum);
      plan.launch(descend, inPlace(weights), weights, speed, rate);
    },
);

/** Adam, as Kingma and Ba give it. */
export const adam = defineStep(
  'adam',
  { rate: 0.001, beta1: 0.9, beta2: 0.999, epsilon: 1e-8 },
  (plan, options) => {
    const steps = plan.state(new Int32Array(1), []);
    plan.launch(counted, { into: steps }, steps);
    const rests = [1 - options.beta1, 1 - options.beta2];
    return (weights, gradient) => {
      const scales = rests.map((rest) =>
        plan
          .launch(warmth, { ...storing(adjointType(weights)), output: [1] }, steps, rest)
          .reshape([]),
      );
      const averages = rests.map((rest, k) => {
        const average = stateLike(plan, weights);
        return plan.launch(
          blend,
          { ...inPlace(average), constants: { power: k + 1 } },
          average,
          gradient,
          rest,
        );
      });
      plan.launch(
        adapt,
        inPlace(weights),
        weights,
        ...averages,
        ...scales,
        options.rate,
        options.epsilon,
      );
    };
  },
);
