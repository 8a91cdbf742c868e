// The parts of onnx.proto that inference needs, read from the wire format.

import protobuf from 'protobufjs/minimal.js';

import { allocate } from '../core/elements.js';
import { ERROR_CLASSES, createError } from '../core/errors.js';

/**
 * @typedef {object} TensorProto
 * @property {string} [name]
 * @property {number[]} dims
 * @property {number} [dataType]
 * @property {Uint8Array} [rawData]
 * @property {boolean} [isCopy] whether `rawData` is all of a buffer that nobody else has
 * @property {(number | Float32Array | Float64Array)[]} values from whichever typed field holds
 *   them: singly, or in the runs that were packed
 * @property {{ key?: string, value?: string }[]} externalData
 */

/**
 * @typedef {object} AttributeProto
 * @property {string} [name]
 * @property {number} [kind] which of the other fields it is meant to have
 * @property {number} [float]
 * @property {number} [int]
 * @property {string} [string]
 * @property {TensorProto} [tensor]
 * @property {GraphProto} [graph]
 * @property {string[]} strings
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
 * @property {{ tensor?: { name?: string } }[]} sparseInitializers
 * @property {ValueInfoProto[]} inputs
 * @property {ValueInfoProto[]} outputs
 */

/** @typedef {{ graph?: GraphProto, opsets: { domain?: string, version?: number }[] }} ModelProto */

/** @typedef {{ wire: number, read(reader: protobuf.Reader): unknown }} Kind */

const [VARINT, FIXED64, DELIMITED, FIXED32] = [0, 1, 2, 5];
const REPEATED = true;

/** What is decoded lies on the JavaScript heap, and exhausting that heap ends the process. */
const MOST_ENTRIES = { parts: 2 ** 21, numbers: 2 ** 24 };
/** How many of each the file that is being decoded has had. */
let entries = { parts: 0, numbers: 0 };

/** @type {(wire: number, read: Kind['read']) => Kind} */
const kindOf = (wire, read) => ({ wire, read });

const int = kindOf(VARINT, (reader) => protobuf.util.LongBits.from(reader.int64()).toNumber());
const float = kindOf(FIXED32, (reader) => reader.float());
const double = kindOf(FIXED64, (reader) => reader.double());
const string = kindOf(DELIMITED, (reader) => reader.string());
const bytes = kindOf(DELIMITED, (reader) => reader.bytes());

/** @typedef {Record<number, [name: string, kind: Kind, repeated?: boolean]>} Fields */

/**
 * @param {unknown[]} list
 * @param {unknown} entry
 */
function append(list, entry) {
  const what = typeof entry === 'number' ? 'numbers' : 'parts';
  if (++entries[what] > MOST_ENTRIES[what]) {
    const message = `The file is past the limit of ${MOST_ENTRIES[what]} ${what} in its graph`;
    throw createError('ERR_LIMIT', message);
  }
  list.push(entry);
}

/**
 * Weights that are packed go straight into a typed array, off the heap.
 * @param {Kind} kind
 * @param {Uint8Array} encoded
 */
function unpack({ wire, read }, encoded) {
  const most = Math.floor(encoded.length / (wire === VARINT ? 1 : wire === FIXED32 ? 4 : 8));
  const values = allocate(wire === FIXED32 ? Float32Array : Float64Array, most);
  const packed = protobuf.Reader.create(encoded);
  let count = 0;
  while (packed.pos < packed.len) values[count++] = Number(read(packed));
  return values.subarray(0, count);
}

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
    const [name, kind, repeated] = fields[tag >>> 3];
    const { wire: usual, read } = kind;
    const list = /** @type {unknown[]} */ (decoded[name]);
    if (wire === usual && repeated) {
      append(list, read(reader));
    } else if (wire === usual) {
      decoded[name] = read(reader);
    } else if (wire === DELIMITED && name === 'values') {
      append(list, unpack(kind, reader.bytes()));
    } else if (wire === DELIMITED && repeated) {
      const packed = protobuf.Reader.create(reader.bytes());
      while (packed.pos < packed.len) append(list, read(packed));
    } else {
      throw new Error(`the field "${name}" has the wrong wire type`);
    }
  }
  return decoded;
}

/** @param {Fields} fields */
const message = (fields) => kindOf(DELIMITED, (reader) => decode(fields, reader.bytes()));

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

const MOST_NESTED_GRAPHS = 32;
let nesting = 0;

const subgraph = kindOf(DELIMITED, (reader) => {
  if (++nesting > MOST_NESTED_GRAPHS) {
    const message = `The file is past the limit of ${MOST_NESTED_GRAPHS} graphs inside each other`;
    throw createError('ERR_LIMIT', message);
  }
  const decoded = graph.read(reader);
  nesting--;
  return decoded;
});

const attribute = message({
  1: ['name', string],
  2: ['float', float],
  3: ['int', int],
  4: ['string', string],
  5: ['tensor', message(TENSOR)],
  6: ['graph', subgraph],
  7: ['floats', float, REPEATED],
  8: ['ints', int, REPEATED],
  9: ['strings', string, REPEATED],
  20: ['kind', int],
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

/** @type {Kind} */
const graph = message({
  1: ['nodes', node, REPEATED],
  5: ['initializers', message(TENSOR), REPEATED],
  11: ['inputs', valueInfo, REPEATED],
  12: ['outputs', valueInfo, REPEATED],
  15: [
    'sparseInitializers',
    message({ 1: ['tensor', message({ 8: ['name', string] })] }),
    REPEATED,
  ],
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
  entries = { parts: 0, numbers: 0 };
  nesting = 0;
  try {
    return decode(fields, encoded);
  } catch (cause) {
    if (Object(cause).code in ERROR_CLASSES) throw cause;
    const detail = /** @type {Error} */ (cause).message;
    const text = `The file is truncated or damaged, or is not in the ONNX format (${detail})`;
    throw createError('ERR_FORMAT', text, { cause });
  }
}

/**
 * A graph, and all those in its nodes' attributes.
 * @param {GraphProto} outer
 * @returns {GraphProto[]}
 */
export function graphsIn(outer) {
  const attributes = outer.nodes.flatMap((each) => each.attributes);
  return [outer, ...attributes.flatMap(({ graph: inner }) => (inner ? graphsIn(inner) : []))];
}

/** @param {Uint8Array} encoded */
export const decodeModel = (encoded) => /** @type {ModelProto} */ (decodeFile(MODEL, encoded));

/** @param {Uint8Array} encoded */
export const decodeTensor = (encoded) => /** @type {TensorProto} */ (decodeFile(TENSOR, encoded));
