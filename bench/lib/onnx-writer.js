// Writes ONNX files, for the benchmarks and the tests.
import protobuf from 'protobufjs/minimal.js';

import { TYPES } from '../../lib/onnx/tensor.js';

/** A message from `[field number, value]` pairs. A number is an integer, and `{ float }` a float. */
export function message(fields) {
  const writer = protobuf.Writer.create();
  for (const [number, value] of fields.filter(([, each]) => each !== undefined)) {
    if (typeof value === 'number') writer.uint32(number << 3).int64(value);
    else if (typeof value === 'string') writer.uint32((number << 3) | 2).string(value);
    else if ('float' in value) writer.uint32((number << 3) | 5).float(value.float);
    else writer.uint32((number << 3) | 2).bytes(value);
  }
  return writer.finish();
}

/** The reverse, one level deep, of a message that holds no floats. */
export function fieldsOf(bytes) {
  const fields = [];
  for (const reader = protobuf.Reader.create(bytes); reader.pos < reader.len;) {
    const tag = reader.uint32();
    fields.push([tag >>> 3, (tag & 7) === 0 ? Number(reader.int64()) : reader.bytes()]);
  }
  return fields;
}

const each = (number, values) => values.map((value) => [number, value]);

/** With `external` in place of `data`, it names a `location`, `offset` and `length` instead. */
export function tensor({ type, data, dims, external = {} }, name) {
  const raw = data && new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  const entries = Object.entries(external).map(([key, value]) =>
    message([
      [1, key],
      [2, String(value)],
    ]),
  );
  const fields = [...each(1, dims), [2, TYPES[type].code], [8, name], [9, raw]];
  return message([...fields, ...each(13, entries), [14, data ? undefined : 1]]);
}

function attribute([name, value]) {
  const as = (type, ...fields) => message([[1, name], ...fields, [20, type]]);
  if (Array.isArray(value)) return as(7, ...each(8, value));
  if (typeof value === 'string') return as(3, [4, value]);
  if (Number.isInteger(value)) return as(2, [3, value]);
  if (value.graph) return as(5, [6, value.graph]);
  if (value.dims) return as(4, [5, tensor(value)]);
  return as(1, [2, { float: value.float ?? value }]);
}

/** Names are separated by spaces, with '-' for an input that is left out. */
export function node(operator, inputs, outputs, { name, domain, ...attributes } = {}) {
  const names = (list) => (list.match(/\S+/g) ?? []).map((word) => (word === '-' ? '' : word));
  return message([
    ...each(1, names(inputs)),
    ...each(2, names(outputs)),
    [3, name],
    [4, operator],
    ...each(5, Object.entries(attributes).map(attribute)),
    [7, domain],
  ]);
}

function port([name, { type = 'float32', dims }]) {
  const lengths = dims?.map((dim) => message([[typeof dim === 'string' ? 2 : 1, dim]]));
  const tensorType = message([
    [1, TYPES[type].code],
    [2, lengths && message(each(1, lengths))],
  ]);
  return message([
    [1, name],
    [2, message([[1, tensorType]])],
  ]);
}

/** Ports are `{ name: { type, dims } }`, and constants `{ name: tensor }`. */
export function graphOf({ inputs = {}, outputs = { y: {} }, constants = {}, nodes }) {
  const initializers = Object.entries(constants).map(([name, value]) => tensor(value, name));
  const graph = message([
    ...each(1, nodes),
    [2, 'graph'],
    ...each(5, initializers),
    ...each(11, Object.entries(inputs).map(port)),
    ...each(12, Object.entries(outputs).map(port)),
  ]);
  return { graph };
}

export function model({ opset = 13, ...parts }) {
  return message([
    [1, 9],
    [7, graphOf(parts).graph],
    [8, message([[2, opset]])],
  ]);
}
