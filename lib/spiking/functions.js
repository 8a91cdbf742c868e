// The caller's own code: inputs, the functions of nodes, and neuron types.

import { Plan } from '../api/plan/plan.js';
import { checkSettingsObject } from '../api/settings.js';
import { describe, textOf } from '../core/describe.js';
import { isList } from '../core/elements.js';
import { createError } from '../core/errors.js';
import { lacksDoubles } from '../ops/support/device.js';
import { NEURON_TYPES } from './neuron-types.js';

/** @typedef {import('../api/plan/handle.js').Handle} Handle */
/** @typedef {import('./model.js').Node} Node */
/** @typedef {Record<'inputs' | 'functions' | 'ownTypes', Map<string, Function>>} Definitions */

/**
 * @param {string} what
 * @param {unknown} name
 * @param {string[]} names
 */
export function unknownError(what, name, names) {
  const known = names.length > 0 ? `It has ${listed(names)}` : 'It has none';
  return createError('ERR_ARGUMENT', `The model has no ${what} ${JSON.stringify(name)}. ${known}.`);
}

/** @param {string[]} names from a file, which must not break a line or steer a terminal */
function listed(names) {
  const some = names.length > 8 ? [...names.slice(0, 8), '...'] : names;
  return some.map((name) => JSON.stringify(name).slice(1, -1)).join(', ');
}

/**
 * @param {unknown} given
 * @param {string} setting
 * @param {{ what: string, names: string[], needed?: string[] }} model what it has, and leaves open
 */
function checkFunctions(given, setting, { what, names, needed = [] }) {
  const entries = Object.entries(checkSettingsObject(given, setting));
  const known = new Set(names);
  for (const [name, value] of entries) {
    if (!known.has(name)) throw unknownError(what, name, [...known]);
    if (typeof value === 'function') continue;
    const message = `${setting}[${JSON.stringify(name)}] must be a function, not ${describe(value)}`;
    throw createError('ERR_SETTING', message);
  }
  const functions = new Map(/** @type {[string, Function][]} */ (entries));
  const missing = [...new Set(needed)].filter((name) => !functions.has(name));
  if (missing.length === 0) return functions;
  const message = `The model leaves a ${what} for you to write in JavaScript. Add to ${setting}: ${listed(missing)}`;
  throw createError('ERR_SETTING', message);
}

/**
 * @param {Record<'inputs' | 'nodeFunctions' | 'neuronTypes', unknown>} settings
 * @param {import('./model.js').Model} model
 * @returns {Definitions}
 */
export function checkDefinitions(settings, { nodes, populations }) {
  const ids = nodes.map(({ id }) => id);
  const inputs = checkFunctions(settings.inputs, 'inputs', { what: 'node', names: ids });
  const unfed = nodes.filter(({ id }) => !inputs.has(id));
  for (const { id, series } of unfed) {
    if (series?.follows == null || !inputs.has(series.follows)) continue;
    const [source, follower] = [series.follows, id].map((name) => JSON.stringify(name));
    const message = `The values of node ${follower} were computed from those of ${source}, so inputs must give both`;
    throw createError('ERR_SETTING', message);
  }
  /** @param {Node[]} list */
  const namesIn = (list) => list.flatMap((node) => node.function ?? []);
  const holes = { what: 'function', names: namesIn(nodes), needed: namesIn(unfed) };
  const types = populations.map(({ type }) => type).filter((type) => !NEURON_TYPES.has(type));
  const ownTypes = { what: 'custom neuron type', names: types, needed: types };
  return {
    inputs,
    functions: checkFunctions(settings.nodeFunctions, 'nodeFunctions', holes),
    ownTypes: checkFunctions(settings.neuronTypes, 'neuronTypes', ownTypes),
  };
}

/**
 * @param {string} setting
 * @param {string | null} name
 * @param {number} length
 * @param {string} [given]
 */
export function resultError(setting, name, length, given) {
  const message = `${setting}[${JSON.stringify(name)}] must give ${length} finite numbers`;
  return createError('ERR_ARGUMENT', given ? `${message}, not ${given}` : message);
}

/**
 * @param {unknown} value what one of the caller's functions gave
 * @param {[setting: string, name: string | null, length: number]} wanted
 */
export function checkResult(value, ...wanted) {
  const list = isList(value) ? Array.from(value) : [value];
  const fits = list.every((item) => typeof item === 'number' && isFinite(Math.fround(item)));
  if (fits && list.length === wanted[2]) return /** @type {number[]} */ (list);
  throw resultError(...wanted, list.map(textOf).join() || 'none');
}

/**
 * Records a node's function as one thread. It computes in doubles, as it would on the host.
 * @param {import('../api/plan/recorder.js').Recorder} plan
 * @param {Node} node
 * @param {{ input: Handle, into: Handle, functions: Definitions['functions'], dt: number }} options
 *   where `into` ends in a signal that is set by a wrong result
 * @param {import('../api/plan/handle.js').Scalar[]} step as two terms
 */
export function recordFunction(plan, node, { input, into, functions, dt }, step) {
  const { inputs, outputs } = node;
  const source = `function (signals, firstStep, iteration) {
    const input = new Array(${inputs});
    for (let i = 0; i < ${inputs}; i++) input[i] = signals[i];
    const result = nodeFunction((firstStep + iteration + 1) * ${dt}, input);
    const values = typeof result === 'number' ? [result] : result;
    let fits = values.length === ${outputs};
    for (let i = 0; i < ${outputs}; i++) {
      const value = values[i] ?? NaN;
      this.store(i, value);
      fits = fits && isFinite(Math.fround(value));
    }
    if (!fits) this.store(${outputs}, 1);
  }`;
  const given = { name: 'nodeFunction', source: functions.get(String(node.function)) };
  const settings = { into, threads: [1], precision: 'double', checkBounds: true };
  plan.launch(source, { ...settings, functions: [given], name: 'functions' }, input, ...step);
}

/**
 * Why a node's function cannot be a part of the plan, if it cannot.
 * @param {import('../api/gpu.js').BaseGPU} gpu
 * @param {Node} node
 * @param {{ functions: Definitions['functions'], dt: number }} options
 * @returns {string | null}
 */
export function whyHosted(gpu, node, options) {
  if (node.outputs === 0) return 'It has no output, so it is there for its effects.';
  if (node.inputs === 0) return 'It has no input.';
  if (lacksDoubles(gpu)) return 'The device lacks doubles.';
  try {
    const trial = new Plan(gpu, (plan) => {
      const [input, into] = [node.inputs, node.outputs + 1].map((length) =>
        plan.state(new Float32Array(length)),
      );
      const step = [plan.scalar('int32'), plan.scalar('small')];
      recordFunction(plan, node, { ...options, input, into }, step);
    });
    trial.destroy();
    return trial.fallbackReason;
  } catch (error) {
    const { code, message } = Object(error);
    if (/^ERR_(KERNEL_|LIMIT|UNSUPPORTED|OUT_OF_BOUNDS)/.test(code)) return message;
    throw error;
  }
}
