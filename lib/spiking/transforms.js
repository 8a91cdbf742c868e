// Reads a connection's convolution, or its sparse matrix.

import { product } from '../core/shape.js';
import { MOST_VALUES, refuse } from './fields.js';

/** @typedef {import('./fields.js').Fields} Fields */
/** @typedef {ReturnType<typeof readConvolution>} Convolution */

const CONVOLUTION_FIELDS = [
  ...['input_shape', 'kernel_size', 'strides', 'padding'],
  ...['groups', 'filters', 'channels_last', 'weights'],
];

/**
 * @param {Fields} connection
 * @param {number} rows
 * @param {number} cols
 */
export function readConvolution(connection, rows, cols) {
  const fields = connection.child('convolution');
  fields.allow(CONVOLUTION_FIELDS);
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
 * @param {Fields} connection
 * @param {number} rowCount
 * @param {number} colCount
 */
export function readSparse(connection, rowCount, colCount) {
  const fields = connection.child('sparse');
  fields.allow(['rows', 'cols', 'values']);
  const values = fields.floats('values', null);
  /** @type {(key: string, count: number) => Float32Array} */
  const indices = (key, count) => {
    const list = fields.floats(key, values.length);
    const wrong = list.findIndex((i) => !Number.isInteger(i) || i < 0 || i >= count);
    if (wrong < 0) return list;
    const problem = `must be a whole number from 0 to ${count - 1}, not ${list[wrong]}`;
    return refuse(`${fields.pathOf(key)}[${wrong}]`, problem);
  };
  const [rows, cols] = [indices('rows', rowCount), indices('cols', colCount)];
  /** @type {Map<number, number>} */
  const lengths = new Map();
  let longestRow = 0;
  for (const row of rows) {
    const length = (lengths.get(row) ?? 0) + 1;
    lengths.set(row, length);
    longestRow = Math.max(longestRow, length);
  }
  return { rows, cols, values, longestRow };
}
