// Checks a model in the format that docs/spiking.md describes, and decodes it.

import { product } from '../core/shape.js';
import { Fields, MOST_VALUES, refuse } from './fields.js';
import { lowpass, readFilter } from './filters.js';

export const FORMAT = 'spiking-model-1';

const NEURON_TYPES = /** @type {const} */ (['lif', 'lif-rate', 'rectified-linear']);

/** @typedef {import('./filters.js').Filter} Filter */

/**
 * @typedef {ReturnType<typeof readPopulation>} Population
 * @typedef {ReturnType<typeof readNode>} Node
 * @typedef {Population | Node} Unit
 * @typedef {ReturnType<typeof readConvolution>} Convolution
 * @typedef {ReturnType<typeof readConnection>} Connection
 * @typedef {ReturnType<typeof readModel>} Model
 */

/** @param {unknown} json */
export function readModel(json) {
  const top = new Fields(json, '');
  if (top.text('format') !== FORMAT)
    top.expected('format', `"${FORMAT}", the one that this version reads`);
  const dt = top.number('dt', { least: 1e-12 });
  const populations = top.list('populations').map(readPopulation);
  const nodes = top.list('nodes').map(readNode);
  const units = byKey([...populations, ...nodes], 'id');
  const connections = top.list('connections').map((fields) => readConnection(fields, units, dt));
  const probes = top.list('probes').map((fields) => readProbe(fields, units, dt));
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

/** @param {Fields} fields */
function readPopulation(fields) {
  const type = fields.choice('type', NEURON_TYPES);
  const size = fields.whole('size');
  // Without encoders, each neuron has an input of its own.
  const isDirect = fields.object.encoders === null;
  const dimensions = fields.whole('dimensions', isDirect ? { least: size, most: size } : {});
  const leaks = type !== 'rectified-linear';
  return {
    kind: /** @type {const} */ ('population'),
    path: fields.path,
    id: fields.text('id'),
    type,
    inputs: dimensions,
    outputs: size,
    tauRc: leaks ? fields.number('tau_rc', { least: 1e-12 }) : 1,
    tauRef: leaks ? fields.number('tau_ref', { least: 0 }) : 0,
    minVoltage: type === 'lif' ? fields.number('min_voltage', { most: 1 }) : 0,
    amplitude: fields.number('amplitude', { otherwise: 1 }),
    encoders: isDirect ? null : fields.floats('encoders', size * dimensions),
    bias: fields.floats('bias', size),
    voltage: type === 'lif' ? fields.floats('voltage', size) : new Float32Array(size),
  };
}

/** @param {Fields} fields */
function readNode(fields) {
  const dimensions = fields.whole('dimensions', { most: 2 ** 22 });
  const source = fields.either(['value', 'values', 'noise']);
  return {
    kind: /** @type {const} */ ('node'),
    path: fields.path,
    id: fields.text('id'),
    inputs: source ? 0 : dimensions,
    outputs: dimensions,
    value: source === 'value' ? fields.floats('value', dimensions) : null,
    series: source === 'values' ? readSeries(fields, dimensions) : null,
    noise: source === 'noise' ? readNoise(fields.child('noise')) : null,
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
  };
}

/** @param {Fields} fields */
function readNoise(fields) {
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
  const [from, to] = [unitOf(fields, 'from', units), unitOf(fields, 'to', units)];
  if (to.inputs === 0)
    refuse(fields.pathOf('to'), `names ${to.path}, which is an input and takes none`);
  const cols = fields.whole('cols', { most: from.outputs });
  const rows = fields.whole('rows', { most: to.inputs });
  const transform = fields.either(['weights', 'gain', 'convolution']);
  if (!transform)
    fields.expected('weights', 'a float array, unless there is a gain or a convolution');
  if (transform === 'gain' && rows !== cols)
    fields.expected('rows', `${cols}, as cols is, beside a gain`);
  return {
    path: fields.path,
    from,
    to,
    rows,
    cols,
    fromStart: fields.whole('from_start', { least: 0, most: from.outputs - cols }),
    toStart: fields.whole('to_start', { least: 0, most: to.inputs - rows }),
    gain: transform === 'gain' ? fields.number('gain') : 1,
    weights: transform === 'weights' ? fields.floats('weights', rows * cols) : null,
    convolution: transform === 'convolution' ? readConvolution(fields, rows, cols) : null,
    filter: filterOf(fields, dt),
  };
}

/**
 * @param {Fields} connection
 * @param {number} rows
 * @param {number} cols
 */
function readConvolution(connection, rows, cols) {
  const fields = connection.child('convolution');
  const [channels, ...image] = fields.wholes('input_shape', 3);
  const window = fields.wholes('kernel_size', 2);
  const stride = fields.wholes('strides', 2, { otherwise: [1, 1] });
  const padding = fields.wholes('padding', 4, { least: 0, otherwise: [0, 0, 0, 0] });
  const groups = fields.whole('groups', { otherwise: 1 });
  const filters = fields.whole('filters');
  if (channels % groups !== 0 || filters % groups !== 0) {
    fields.expected('groups', 'a divisor of the channels and of the filters');
  }
  if (channels * product(image) !== cols)
    fields.expected('input_shape', `${cols} values, as cols is`);
  const padded = image.map((extent, axis) => extent + padding[axis] + padding[axis + 2]);
  if (channels * product(padded) > MOST_VALUES) fields.expected('padding', 'smaller');
  if (padded.some((extent, axis) => extent < window[axis])) {
    fields.expected('kernel_size', 'no larger than the padded input');
  }
  const result = padded.map(
    (extent, axis) => Math.floor((extent - window[axis]) / stride[axis]) + 1,
  );
  if (filters * product(result) !== rows) {
    connection.expected('rows', `${filters * product(result)}, which its convolution gives`);
  }
  const weightsShape = [filters, channels / groups, ...window];
  const hasChannelsLast = fields.choice('channels_last', [false, true]);
  return {
    weights: fields.floats('weights', product(weightsShape)),
    options: {
      layout: hasChannelsLast ? 'nhwc' : 'nchw',
      shape: hasChannelsLast ? [...image, channels] : [channels, ...image],
      ...{ weightsShape, stride, padding, groups },
    },
  };
}

/**
 * @param {Fields} fields
 * @param {Map<string, Unit>} units
 * @param {number} dt
 */
function readProbe(fields, units, dt) {
  const from = unitOf(fields, 'from', units);
  const { outputs } = from;
  if (fields.whole('dimensions') !== outputs)
    fields.expected('dimensions', `${outputs}, as its source has`);
  return { path: fields.path, label: fields.text('label'), from, filter: filterOf(fields, dt) };
}
