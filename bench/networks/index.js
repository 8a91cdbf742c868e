// Five well-known networks. The files hold only their graphs, so the weights are made here.
import fs from 'node:fs';

import { readTensor } from '../../lib/onnx/constants.js';
import { decodeModel } from '../../lib/onnx/messages.js';
import { fieldsOf, message, node } from '../lib/onnx-writer.js';

export const NETWORKS = {
  'SqueezeNet 1.1': 'light_squeezenet.onnx',
  'MobileNet v1': 'light_mobilenet_v1.onnx',
  'MobileNet v2': 'light_mobilenet_v2.onnx',
  GoogLeNet: 'light_inception_v1.onnx',
  AlexNet: 'light_bvlc_alexnet.onnx',
};

const [GRAPH, NODE] = [7, 1];

/** The weights that expected.json was computed with, so this must not change. */
function noise(dims, seed, scale) {
  const data = new Float32Array(dims.reduce((a, b) => a * b, 1));
  for (let i = 0; i < data.length; i++) {
    let bits = (i + Math.imul(seed, 0x9e3779b9)) | 0;
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    data[i] = (((bits ^ (bits >>> 16)) >>> 8) / 2 ** 23 - 1) * scale;
  }
  return { type: 'float32', data, dims };
}

/** Keeps activations at about the same size from layer to layer. */
function scaleFor(dims) {
  if (dims.length === 1) return 0.05;
  const fanIn = dims.reduce((a, b) => a * b) / dims.find((dim) => dim !== 1);
  return Math.sqrt(6 / fanIn);
}

export const noiseImage = () => noise([1, 3, 224, 224], 0, 1);

/** A network's file with weights of noise. It gives logits, which show errors that Softmax hides. */
export function buildNetwork(name) {
  const bytes = fs.readFileSync(new URL(NETWORKS[name], import.meta.url));
  const { nodes, initializers } = decodeModel(bytes).graph;
  let seed = 0;
  const replacements = nodes.map(({ operator, inputs: [input], outputs: [output] }) => {
    if (operator === 'Softmax') return node('Identity', input, output);
    if (operator !== 'ConstantOfShape') return null;
    const shape = readTensor(initializers.find((tensor) => tensor.name === input));
    const dims = Array.from(shape.data, Number);
    return node('Constant', '', output, { value: noise(dims, ++seed, scaleFor(dims)) });
  });
  const edit = (encoded, field, change) =>
    message(fieldsOf(encoded).map(([at, value]) => [at, at === field ? change(value) : value]));
  return edit(bytes, GRAPH, (graph) => edit(graph, NODE, (old) => replacements.shift() ?? old));
}

/** The largest error, as a share of the largest expected value. */
export function relativeError(actual, expected) {
  if (actual.length !== expected.length) return Infinity;
  const largest = (values) => values.reduce((a, b) => Math.max(a, Math.abs(b)), 0);
  return largest(Array.from(actual, (value, i) => value - expected[i])) / largest(expected);
}

/** onnxruntime's logits for `noiseImage`. */
export function expectedLogits(name) {
  return JSON.parse(fs.readFileSync(new URL('expected.json', import.meta.url)))[NETWORKS[name]];
}
