// BERT and GPT-2 with random weights. The graphs follow what PyTorch exports at opset 14: norms and
// activations are written out, and each reshape works out its own shape.
import { Tensor } from '../../lib/onnx/tensor.js';
import { model, node } from '../lib/onnx-writer.js';
import { noise } from '../workloads/noise.js';

const BASE = { layers: 12, width: 768, heads: 12 };

class Builder {
  nodes = [];
  constants = {};
  #count = 0;

  constructor({ width, heads }) {
    Object.assign(this, { width, heads });
  }

  op(operator, inputs, attributes, outputs = `v${this.#count++}`) {
    this.nodes.push(node(operator, inputs.join(' '), outputs, attributes));
    return outputs;
  }

  #constant(...parts) {
    const name = `c${this.#count++}`;
    this.constants[name] = new Tensor(...parts);
    return name;
  }

  float = (value) => this.#constant('float32', [value], []);
  int = (value) => this.#constant('int64', [value], []);
  ints = (...values) => this.#constant('int64', values);

  weights(dims, centre = 0) {
    const count = dims.reduce((a, b) => a * b);
    const spread = 1 / Math.sqrt(this.width);
    return this.#constant(
      'float32',
      noise(count, this.#count, centre - spread, centre + spread),
      dims,
    );
  }

  lengthOf = (x, axis) => this.op('Gather', [this.op('Shape', [x]), this.int(axis)]);

  /** Keeps the first two axes. */
  reshape(x, ...rest) {
    const kept = [0, 1].map((axis) => this.op('Unsqueeze', [this.lengthOf(x, axis), this.ints(0)]));
    return this.op('Reshape', [x, this.op('Concat', [...kept, this.ints(...rest)], { axis: 0 })]);
  }

  linear = (x, from, to) =>
    this.op('Add', [this.weights([to]), this.op('MatMul', [x, this.weights([from, to])])]);

  norm(x, output) {
    const mean = (of) => this.op('ReduceMean', [of], { axes: [-1] });
    const gap = this.op('Sub', [x, mean(x)]);
    const variance = mean(this.op('Pow', [gap, this.float(2)]));
    const deviation = this.op('Sqrt', [this.op('Add', [variance, this.float(1e-5)])]);
    const scaled = this.op('Mul', [
      this.op('Div', [gap, deviation]),
      this.weights([this.width], 1),
    ]);
    return this.op('Add', [scaled, this.weights([this.width])], {}, output);
  }

  byHead = (x) =>
    this.op('Transpose', [this.reshape(x, this.heads, this.width / this.heads)], {
      perm: [0, 2, 1, 3],
    });

  attend([query, keys, values], mask) {
    const scores = this.op('MatMul', [query, this.op('Transpose', [keys], { perm: [0, 1, 3, 2] })]);
    const scaled = this.op('Div', [scores, this.float(Math.sqrt(this.width / this.heads))]);
    const shares = this.op('Softmax', [this.op('Add', [scaled, mask])], { axis: -1 });
    const mixed = this.op('Transpose', [this.op('MatMul', [shares, values])], {
      perm: [0, 2, 1, 3],
    });
    return this.linear(this.reshape(mixed, this.width), this.width, this.width);
  }

  /** `squash` is GELU's function from -1 to 1. */
  feedForward(x, squash) {
    const wide = this.linear(x, this.width, 4 * this.width);
    const gate = this.op('Add', [squash(wide), this.float(1)]);
    const active = this.op('Mul', [this.op('Mul', [wide, gate]), this.float(0.5)]);
    return this.linear(active, 4 * this.width, this.width);
  }

  /** What to add to the scores, from ones where they count. */
  penalty(allowed) {
    const barred = this.op('Sub', [this.float(1), this.op('Cast', [allowed], { to: 1 })]);
    return this.op('Mul', [barred, this.float(-1e30)]);
  }

  finish = (inputs, outputs) =>
    model({ inputs, outputs, constants: this.constants, nodes: this.nodes, opset: 14 });
}

const TOKENS = { type: 'int64', dims: ['batch', 'sequence'] };

export function buildBert({ layers, width, heads } = BASE, vocabulary = 30522) {
  const g = new Builder({ width, heads });
  const places = g.op('Range', [g.int(0), g.lengthOf('input_ids', 1), g.int(1)]);
  const words = g.op('Gather', [g.weights([vocabulary, width]), 'input_ids']);
  let x = g.norm(g.op('Add', [words, g.op('Gather', [g.weights([512, width]), places])]));
  const mask = g.penalty(g.op('Unsqueeze', ['attention_mask', g.ints(1, 2)]));
  const erf = (u) => g.op('Erf', [g.op('Div', [u, g.float(Math.SQRT2)])]);
  for (let i = 0; i < layers; i++) {
    const parts = [0, 1, 2].map(() => g.byHead(g.linear(x, width, width)));
    x = g.norm(g.op('Add', [g.attend(parts, mask), x]));
    x = g.norm(
      g.op('Add', [g.feedForward(x, erf), x]),
      i === layers - 1 ? 'last_hidden_state' : undefined,
    );
  }
  return g.finish({ input_ids: TOKENS, attention_mask: TOKENS }, { last_hidden_state: {} });
}

/** It takes `past.N` and gives `present.N`, a key and a value for each layer. */
export function buildGpt2({ layers, width, heads } = BASE, vocabulary = 50257) {
  const g = new Builder({ width, heads });
  const [inputs, outputs] = [{ input_ids: TOKENS }, { logits: {} }];
  const start = g.lengthOf('past.0', 2);
  const end = g.op('Add', [start, g.lengthOf('input_ids', 1)]);
  const [places, all] = [start, g.int(0)].map((from) => g.op('Range', [from, end, g.int(1)]));
  const mask = g.penalty(g.op('LessOrEqual', [all, g.op('Unsqueeze', [places, g.ints(1)])]));
  const table = g.weights([vocabulary, width]);
  const words = g.op('Gather', [table, 'input_ids']);
  let x = g.op('Add', [words, g.op('Gather', [g.weights([1024, width]), places])]);
  function tanh(u) {
    const cubic = g.op('Add', [u, g.op('Mul', [g.op('Pow', [u, g.float(3)]), g.float(0.044715)])]);
    return g.op('Tanh', [g.op('Mul', [cubic, g.float(Math.sqrt(2 / Math.PI))])]);
  }
  for (let i = 0; i < layers; i++) {
    const joined = g.linear(g.norm(x), width, 3 * width);
    const names = g.op('Split', [joined], { axis: 2 }, `q${i} k${i} u${i}`).split(' ');
    const [query, ...own] = names.map(g.byHead);
    const cache = own.map((part, k) => {
      const [past, present] = ['past', 'present'].map((when) => `${when}.${2 * i + k}`);
      inputs[past] = { dims: ['batch', heads, 'past', width / heads] };
      outputs[present] = {};
      return g.op('Concat', [past, part], { axis: 2 }, present);
    });
    x = g.op('Add', [g.attend([query, ...cache], mask), x]);
    x = g.op('Add', [g.feedForward(g.norm(x), tanh), x]);
  }
  g.op('MatMul', [g.norm(x), g.op('Transpose', [table])], {}, 'logits');
  return g.finish(inputs, outputs);
}

/** Gives a function that feeds tokens to GPT-2, keeps its cache, and gives the last one's logits. */
export function decoderOf(library, session, { width, heads } = BASE) {
  const empty = new library.Tensor('float32', new Float32Array(0), [1, heads, 0, width / heads]);
  const names = session.inputNames.filter((name) => name.startsWith('past'));
  const cache = Object.fromEntries(names.map((name) => [name, empty]));
  return async (tokens) => {
    const ids = new library.Tensor('int64', BigInt64Array.from(tokens, BigInt), [1, tokens.length]);
    const outputs = await session.run({ input_ids: ids, ...cache });
    for (const name of names) cache[name] = outputs[name.replace('past', 'present')];
    return outputs.logits.data.slice(-outputs.logits.dims[2]);
  };
}
