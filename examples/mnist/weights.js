// Makes, saves, loads and tries a network's weights.
import fs from 'node:fs';

import { Plan, argmax } from 'breakeven/ops';

import { batchesOf } from './digits.js';
import { BATCH } from './network.js';

const lengthOf = (shape) => shape.reduce((a, b) => a * b);

/** He's uniform weights, the same at each run, and biases of 0. */
export function randomWeights(shapes) {
  let state = 1;
  const random = () => (state = (Math.imul(state, 1664525) + 1013904223) | 0) / 2 ** 31;
  return shapes.map((shape) => {
    const length = lengthOf(shape);
    const inputs = shape.length === 2 ? shape[0] : length / shape[0];
    const scale = Math.sqrt(6 / inputs);
    return Float32Array.from({ length }, () => (shape.length > 1 ? scale * random() : 0));
  });
}

export function saveWeights(file, weights) {
  fs.writeFileSync(file, JSON.stringify(weights.map((values) => [...values])));
}

export function loadWeights(file, shapes) {
  const text = new TextDecoder().decode(fs.readFileSync(file));
  let lists;
  try {
    lists = JSON.parse(text);
  } catch (error) {
    throw new Error(`${file} is not JSON: ${error.message}`);
  }
  const fits = (list, i) =>
    list?.length === lengthOf(shapes[i]) && [...list].every(Number.isFinite);
  if (!Array.isArray(lists) || lists.length !== shapes.length || !lists.every(fits))
    throw new Error(`${file} does not hold the weights of this network`);
  return lists.map((list) => Float32Array.from(list));
}

/** The share of some digits that a network gets right. */
export function accuracyOf(gpu, network, weights, digits) {
  const classify = new Plan(gpu, (plan) => {
    const fixed = weights.map((values) => plan.constant(values));
    return argmax(plan, network(plan, plan.input([784, BATCH]), fixed), { axis: 'x' });
  });
  const right = batchesOf(digits, BATCH).flatMap(([pixels, labels]) =>
    Array.from(classify.run(pixels), (digit, i) => digit === labels[i]),
  );
  classify.destroy();
  return right.filter(Boolean).length / right.length;
}
