// The parts of onnx.proto that inference needs, read from the wire format.

import protobuf from 'protobufjs/minimal.js';

import { createError } from '../errors.js';

/**
 * @typedef {object} TensorProto
 * @property {string} [name]
 * @property {number[]} dims
 * @property {number} [dataType]
 * @property {Uint8Array} [rawData]
 * @property {number[]} values from whichever typed field holds them
 * @property {{ key?: string, value?: string }[]} externalData
 */

/**
 * @typedef {object} AttributeProto
 * @property {string} [name]
 * @property {number} [float]
 * @property {number} [int]
 * @property {string} [string]
 * @property {TensorProto} [tensor]
 * @property {number[]} floats
 * @property {number[]} ints
 */

/**
 * @typedef {object} NodeProto
 * @property {string[]} inputs
 * @property {string[]} outputs
 * @property {string} [name]
 * @property {string} [operator]
 * @property {string} [domain]
 * @property {AttributeProto[]} attributes
 */

/** @typedef {{ dims: { length?: number, symbol?: string }[] }} ShapeProto */
/** @typedef {{ name?: string, type?: { tensor?: { dataType?: number, shape?: ShapeProto } } }} ValueInfoProto */

/**
 * @typedef {object} GraphProto
 * @property {NodeProto[]} nodes
 * @property {TensorProto[]} initializers
 * @property {ValueInfoProto[]} inputs
 * @property {ValueInfoProto[]} outputs
 */

/** @typedef {{ graph?: GraphProto, opsets: { domain?: string, version?: number }[] }} ModelProto */

/** @typedef {{ wire: number, read(reader: protobuf.Reader): unknown }} Kind */

const [VARINT, FIXED64, DELIMITED, FIXED32] = [0, 1, 2, 5];
const REPEATED = true;

/** @type {(wire: number, read: Kind['read']) => Kind} */
const kind = (wire, read) => ({ wire, read });

const int = kind(VARINT, (reader) => protobuf.util.LongBits.from(reader.int64()).toNumber());
const float = kind(FIXED32, (reader) => reader.float());
const double = kind(FIXED64, (reader) => reader.double());
const string = kind(DELIMITED, (reader) => reader.string());
const bytes = kind(DELIMITED, (reader) => reader.bytes());

/** @typedef {Record<number, [name: string, kind: Kind, repeated?: boolean]>} Fields */

/**
 * @param {Fields} fields
 * @param {Uint8Array} encoded
 */
function decode(fields, encoded) {
  const reader = protobuf.Reader.create(encoded);
  /** @type {Record<string, unknown>} */
  const decoded = {};
  for (const [name, , repeated] of Object.values(fields)) if (repeated) decoded[name] = [];
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    const wire = tag & 7;
    if (!fields[tag >>> 3]) {
      reader.skipType(wire);
      continue;
    }
    const [name, { wire: usual, read }, repeated] = fields[tag >>> 3];
    const list = /** @type {unknown[]} */ (decoded[name]);
    if (wire === usual && repeated) {
      list.push(read(reader));
    } else if (wire === usual) {
      decoded[name] = read(reader);
    } else if (wire === DELIMITED && repeated) {
      const packed = protobuf.Reader.create(reader.bytes());
      while (packed.pos < packed.len) list.push(read(packed));
    } else {
      throw new Error(`the field "${name}" has the wrong wire type`);
    }
  }
  return decoded;
}

/** @param {Fields} fields */
const message = (fields) => kind(DELIMITED, (reader) => decode(fields, reader.bytes()));

/** @type {Fields} */
const TENSOR = {
  1: ['dims', int, REPEATED],
  2: ['dataType', int],
  4: ['values', float, REPEATED],
  5: ['values', int, REPEATED],
  7: ['values', int, REPEATED],
  8: ['name', string],
  9: ['rawData', bytes],
  10: ['values', double, REPEATED],
  11: ['values', int, REPEATED],
  13: ['externalData', message({ 1: ['key', string], 2: ['value', string] }), REPEATED],
};

const attribute = message({
  1: ['name', string],
  2: ['float', float],
  3: ['int', int],
  4: ['string', string],
  5: ['tensor', message(TENSOR)],
  7: ['floats', float, REPEATED],
  8: ['ints', int, REPEATED],
});

const node = message({
  1: ['inputs', string, REPEATED],
  2: ['outputs', string, REPEATED],
  3: ['name', string],
  4: ['operator', string],
  5: ['attributes', attribute, REPEATED],
  7: ['domain', string],
});

const dimension = message({ 1: ['length', int], 2: ['symbol', string] });
const shape = message({ 1: ['dims', dimension, REPEATED] });
const tensorType = message({ 1: ['dataType', int], 2: ['shape', shape] });
const valueInfo = message({
  1: ['name', string],
  2: ['type', message({ 1: ['tensor', tensorType] })],
});

const graph = message({
  1: ['nodes', node, REPEATED],
  5: ['initializers', message(TENSOR), REPEATED],
  11: ['inputs', valueInfo, REPEATED],
  12: ['outputs', valueInfo, REPEATED],
});

/** @type {Fields} */
const MODEL = {
  7: ['graph', graph],
  8: ['opsets', message({ 1: ['domain', string], 2: ['version', int] }), REPEATED],
};

/**
 * @param {Fields} fields
 * @param {Uint8Array} encoded
 */
function decodeFile(fields, encoded) {
  try {
    return decode(fields, encoded);
  } catch (cause) {
    const detail = /** @type {Error} */ (cause).message;
    const text = `The file is truncated or damaged, or is not in the ONNX format (${detail})`;
    throw createError('ERR_FORMAT', text, { cause });
  }
}

/** @param {Uint8Array} encoded */
export const decodeModel = (encoded) => /** @type {ModelProto} */ (decodeFile(MODEL, encoded));

/** @param {Uint8Array} encoded */
export const decodeTensor = (encoded) => /** @type {TensorProto} */ (decodeFile(TENSOR, encoded));
