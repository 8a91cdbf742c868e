// Checks a model in the format that docs/reference/spiking.md describes, and decodes it.

import { counted, oneOf } from '../core/describe.js';
import { product } from '../core/shape.js';
import { Fields, refuse } from './fields.js';
import { lowpass, readFilter } from './filters.js';
import { SIGNALS, checkTypesAgree, readPopulation } from './populations.js';
import { readConvolution, readSparse } from './transforms.js';

/** Each version adds fields to the one before. */
const FORMATS = ['spiking-model-1', 'spiking-model-2'];

/** What each learning rule needs, besides the connection's input. */
const RULE_SIGNALS = {
  pes: ['error'],
  rls: ['error'],
  bcm: ['post', 'theta'],
  oja: ['post'],
  voja: ['post'],
};
const RULES = /** @type {(keyof typeof RULE_SIGNALS)[]} */ (Object.keys(RULE_SIGNALS));

/** That rule keeps a square matrix. */
const MOST_RLS_COLUMNS = 8192;

/** @typedef {import('./filters.js').Filter} Filter */

/**
 * @typedef {import('./populations.js').Population} Population
 * @typedef {ReturnType<typeof readNode>} Node
 * @typedef {Population | Node} Unit
 * @typedef {ReturnType<typeof readRule>} Rule
 * @typedef {ReturnType<typeof readConnection>} Connection
 * @typedef {ReturnType<typeof readModel>} Model
 */

/** @param {unknown} json */
export function readModel(json) {
  const top = new Fields(json, '');
  top.allow(['format', 'dt', 'populations', 'nodes', 'connections', 'probes']);
  top.version = FORMATS.indexOf(top.text('format')) + 1;
  if (top.version === 0) top.expected('format', `${oneOf(FORMATS)}, which this version reads`);
  const dt = top.number('dt', { least: 1e-12 });
  const populations = top.list('populations').map(readPopulation);
  checkTypesAgree(populations);
  const nodes = top.list('nodes').map((fields) => readNode(fields, dt));
  const units = byKey([...populations, ...nodes], 'id');
  for (const { path, series } of nodes) {
    if (series?.follows != null && units.get(series.follows)?.kind !== 'node')
      refuse(`${path}.follows`, 'must be the id of a node');
  }
  const connections = top.list('connections').map((fields) => readConnection(fields, units, dt));
  const learners = byKey(
    connections.filter(({ id, learning }) => id && learning.length > 0),
    'id',
  );
  const probes = top.list('probes').map((fields) => readProbe(fields, units, learners, dt));
  byKey(probes, 'label');
  return { dt, populations, nodes, connections, probes };
}

/**
 * @template {string} Key
 * @template {Record<Key | 'path', string>} Item
 * @param {Item[]} items
 * @param {Key} key
 */
function byKey(items, key) {
  /** @type {Map<string, Item>} */
  const map = new Map();
  for (const item of items) {
    const twin = map.get(item[key]);
    if (twin)
      refuse(`${item.path}.${key}`, `is ${JSON.stringify(item[key])}, as is that of ${twin.path}`);
    map.set(item[key], item);
  }
  return map;
}

/**
 * @param {Fields} fields
 * @param {number} dt
 */
function readNode(fields, dt) {
  fields.allow(
    ['id', 'dimensions', 'value', 'values', 'hold', 'loop', 'noise'],
    ['ends', 'follows', 'function', 'input_dimensions', 'tau', 'filter'],
  );
  const role = fields.either(['value', 'values', 'noise', 'function', 'tau', 'filter']);
  const filters = role === 'tau' || role === 'filter';
  const limits = { least: role === 'function' ? 0 : 1, most: 2 ** 22 };
  const dimensions = fields.whole('dimensions', limits);
  const summed = !role || filters ? dimensions : 0;
  return {
    kind: /** @type {const} */ ('node'),
    path: fields.path,
    id: fields.text('id'),
    inputs: role === 'function' ? fields.whole('input_dimensions', limits) : summed,
    outputs: dimensions,
    value: role === 'value' ? fields.floats('value', dimensions) : null,
    series: role === 'values' ? readSeries(fields, dimensions) : null,
    noise: role === 'noise' ? readNoise(fields.child('noise')) : null,
    function: role === 'function' ? fields.text('function') : null,
    filter: filters ? filterOf(fields, dt) : null,
  };
}

/**
 * @param {Fields} fields
 * @param {number} dimensions
 */
function readSeries(fields, dimensions) {
  const values = fields.floats('values', null);
  if (values.length === 0 || values.length % dimensions !== 0) {
    refuse(fields.pathOf('values'), `must have rows of ${dimensions}, not ${values.length} values`);
  }
  return {
    values,
    hold: fields.whole('hold', { otherwise: 1 }),
    loops: fields.choice('loop', [false, true]),
    ends: fields.choice('ends', [false, true]),
    follows: fields.has('follows') ? fields.text('follows') : null,
  };
}

/** @param {Fields} fields */
function readNoise(fields) {
  fields.allow(['seed', 'mean', 'std']);
  return {
    seed: fields.whole('seed', { least: 0, most: 2 ** 32 - 1 }),
    mean: fields.number('mean', { otherwise: 0 }),
    deviation: fields.number('std', { least: 0, otherwise: 1 }),
  };
}

/**
 * @param {Fields} fields
 * @param {string} key
 * @param {Map<string, Unit>} units
 */
function unitOf(fields, key, units) {
  return units.get(fields.text(key)) ?? fields.expected(key, 'the id of a population or a node');
}

/**
 * @param {Fields} fields
 * @param {Unit} unit
 */
function signalOf(fields, unit) {
  const choices = unit.kind === 'node' ? ['output'] : [...SIGNALS, ...unit.state.keys()];
  return fields.choice('signal', choices);
}

/**
 * @param {Fields} fields
 * @param {number} dt
 * @returns {Filter | null}
 */
function filterOf(fields, dt) {
  if (fields.either(['tau', 'filter']) === 'filter') return readFilter(fields.child('filter'), dt);
  if (fields.object.tau === undefined)
    fields.expected('tau', 'a time constant, or null for no filter');
  return fields.has('tau') ? lowpass(fields.number('tau', { least: 0 }), dt) : null;
}

/**
 * @param {Fields} fields
 * @param {Map<string, Unit>} units
 * @param {number} dt
 */
function readConnection(fields, units, dt) {
  fields.allow(
    [
      ...['from', 'from_start', 'cols', 'to', 'to_start', 'rows'],
      ...['weights', 'gain', 'convolution', 'tau', 'filter'],
    ],
    ['id', 'signal', 'sparse', 'learning'],
  );
  const [from, to] = [unitOf(fields, 'from', units), unitOf(fields, 'to', units)];
  if (to.inputs === 0)
    refuse(fields.pathOf('to'), `names ${to.path}, which is an input and takes none`);
  const cols = fields.whole('cols', { most: from.outputs });
  const rows = fields.whole('rows', { most: to.inputs });
  const transform = fields.either(['weights', 'gain', 'convolution', 'sparse']);
  if (!transform) fields.expected('weights', 'a float array, unless there is another transform');
  if (transform === 'gain' && rows !== cols)
    fields.expected('rows', `${cols}, as cols is, beside a gain`);
  return {
    kind: /** @type {const} */ ('connection'),
    path: fields.path,
    id: fields.has('id') ? fields.text('id') : '',
    from,
    signal: signalOf(fields, from),
    to,
    rows,
    cols,
    fromStart: fields.whole('from_start', { least: 0, most: from.outputs - cols }),
    toStart: fields.whole('to_start', { least: 0, most: to.inputs - rows }),
    gain: transform === 'gain' ? fields.number('gain') : 1,
    weights: transform === 'weights' ? fields.floats('weights', rows * cols) : null,
    convolution: transform === 'convolution' ? readConvolution(fields, rows, cols) : null,
    sparse: transform === 'sparse' ? readSparse(fields, rows, cols) : null,
    learning: readLearning(fields, units, { rows, cols }),
    filter: filterOf(fields, dt),
  };
}

/**
 * @param {Fields} fields
 * @param {Map<string, Unit>} units
 * @param {{ rows: number, cols: number }} matrix
 */
function readRule(fields, units, { rows, cols }) {
  fields.allow(['rule', 'rate', 'pre', 'error', 'post', 'theta', 'beta', 'scale', 'modulation']);
  fields.text('rule');
  const rule = fields.choice('rule', RULES);
  /** @type {Record<string, Unit>} */
  const signals = {};
  const optional = ['pre', 'modulation'].filter((key) => fields.has(key));
  for (const key of [...RULE_SIGNALS[rule], ...optional]) {
    const length = key === 'pre' ? cols : key === 'modulation' ? 1 : rows;
    signals[key] = unitOf(fields, key, units);
    if (signals[key].outputs !== length)
      fields.expected(key, `the id of something with ${counted(length, 'output')}`);
  }
  if (rule === 'rls' && cols > MOST_RLS_COLUMNS)
    refuse(fields.path, `is "rls" on ${cols} columns, and can have ${MOST_RLS_COLUMNS}`);
  return {
    rule,
    signals,
    rate: fields.number('rate'),
    beta: rule === 'oja' ? fields.number('beta', { otherwise: 1 }) : 0,
    scale: rule === 'voja' ? fields.floats('scale', rows) : null,
  };
}

/**
 * @param {Fields} connection
 * @param {Map<string, Unit>} units
 * @param {{ rows: number, cols: number }} matrix
 */
function readLearning(connection, units, matrix) {
  if (!connection.has('learning')) return [];
  if (!connection.has('weights')) connection.expected('weights', 'a float array, for it to learn');
  const rules = connection.list('learning').map((fields) => readRule(fields, units, matrix));
  // Rules take turns, so one that reads the weights has to come first.
  const forgetting = rules.filter(({ rule }) => rule === 'oja' || rule === 'voja');
  if (forgetting.length > 1)
    refuse(connection.pathOf('learning'), 'can have only one rule that is "oja" or "voja"');
  return [...new Set([...forgetting, ...rules])];
}

/**
 * @param {Fields} fields
 * @param {Map<string, Unit>} units
 * @param {Map<string, Connection>} learners
 * @param {number} dt
 */
function readProbe(fields, units, learners, dt) {
  fields.allow(
    ['label', 'from', 'dimensions', 'tau', 'filter'],
    ['signal', 'sample_every', 'shape'],
  );
  const from =
    fields.object.signal === 'weights'
      ? (learners.get(fields.text('from')) ??
        fields.expected('from', 'the id of a connection that learns'))
      : unitOf(fields, 'from', units);
  const whole = from.kind === 'connection' ? [from.rows, from.cols] : [from.outputs];
  const length = product(whole);
  if (fields.whole('dimensions') !== length)
    fields.expected('dimensions', `${length}, as its source has`);
  const shape = fields.has('shape') ? fields.numbers('shape') : whole;
  if (product(shape) !== length || !shape.every((extent) => Number.isInteger(extent) && extent > 0))
    fields.expected('shape', `whole numbers whose product is ${length}`);
  return {
    path: fields.path,
    label: fields.text('label'),
    ...{ from, length, shape },
    signal: from.kind === 'connection' ? 'weights' : signalOf(fields, from),
    filter: filterOf(fields, dt),
    /** In steps, and not always whole. */
    period: Math.max(fields.number('sample_every', { above: 0, otherwise: dt }) / dt, 1),
  };
}
