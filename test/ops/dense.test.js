// matmul, conv2d and pool2d, against plain loops.
import t from 'tap';

import { noise } from '../../bench/workloads/noise.js';
import { Texture, input } from '../../lib/index.js';
import { Plan, conv2d, matmul, pool2d } from '../../lib/ops/index.js';
import { inEveryMode, plain, range } from '../api/support.js';
import { flat } from './support.js';

// A driver with an empty cache takes half a minute to compile these.
t.setTimeout(300_000);

const count = (dims) => dims.reduce((a, b) => a * b);
const pair = (value) => (Array.isArray(value) ? value : [value, value]);

function near(t, result, expected, name) {
  const actual = flat(result);
  const isNear = expected.every((value, i) => Math.abs(actual[i] - value) <= 1e-4);
  t.ok(isNear && actual.length === expected.length, name, {
    actual: actual.slice(0, 8),
    expected: expected.slice(0, 8),
  });
}

/** Calls `cell` with each result's image, channel and window of [y, x, tap], in the layout's order. */
function slide([batch, , height, width], channels, size, options, cell) {
  const [stride, dilation, padding] = [
    options.stride ?? 1,
    options.dilation ?? 1,
    options.padding ?? 0,
  ].map(pair);
  const [rows, columns] = [height, width].map((length, i) => {
    const padded = length + padding[i] + (padding[i + 2] ?? padding[i]);
    return Math.floor((padded - (size[i] - 1) * dilation[i] - 1) / stride[i]) + 1;
  });
  const results = [];
  for (let i = 0; i < batch * channels * rows * columns; i++) {
    const [x, y] = [i % columns, Math.floor(i / columns) % rows];
    const [c, n] = [
      Math.floor(i / columns / rows) % channels,
      Math.floor(i / columns / rows / channels),
    ];
    const window = range(count(size), (tap) => [
      y * stride[0] - padding[0] + Math.floor(tap / size[1]) * dilation[0],
      x * stride[1] - padding[1] + (tap % size[1]) * dilation[1],
      tap,
    ]).filter(([v, u]) => v >= 0 && v < height && u >= 0 && u < width);
    results[indexIn([batch, channels, rows, columns], options, n, c, y, x)] = cell(n, c, window);
  }
  return results;
}

function indexIn([, channels, height, width], { layout }, n, c, y, x) {
  if (layout === 'nhwc') return ((n * height + y) * width + x) * channels + c;
  return ((n * channels + c) * height + y) * width + x;
}

const shapeIn = ([n, c, h, w], { layout }) => (layout === 'nhwc' ? [n, h, w, c] : [n, c, h, w]);

const CONVOLUTIONS = [
  [[1, 1, 9, 21], [1, 1, 3, 3], { padding: 1 }],
  [[2, 3, 11, 10], [20, 3, 3, 2], { stride: [2, 1], padding: [1, 0, 2, 1] }],
  [[2, 6, 9, 9], [18, 3, 3, 3], { groups: 2, dilation: 2, padding: 2, layout: 'nhwc' }],
  [[3, 24, 8, 8], [24, 1, 3, 3], { groups: 24, stride: 2, padding: 1, layout: 'nhwc' }],
  [[1, 4, 6, 7], [12, 1, 1, 3], { groups: 4, padding: [0, 4] }],
  [[1, 17, 5, 5], [33, 17, 1, 1], {}],
];

inEveryMode('conv2d', (t, gpu) => {
  for (const [dims, weightsShape, options] of CONVOLUTIONS) {
    const [filters, depth, ...size] = weightsShape;
    const [image, weights, bias] = [dims, weightsShape, [filters]].map((shape, i) =>
      noise(count(shape), i + 1, -1),
    );
    const expected = slide(dims, filters, size, options, (n, filter, window) => {
      const first = Math.floor(filter / (filters / (options.groups ?? 1))) * depth;
      const terms = range(depth).flatMap((c) =>
        window.map(
          ([y, x, tap]) =>
            image[indexIn(dims, options, n, first + c, y, x)] *
            weights[(filter * depth + c) * count(size) + tap],
        ),
      );
      return terms.reduce((a, b) => a + b, bias[filter]);
    });
    const result = conv2d(gpu, image, weights, bias, {
      ...options,
      shape: shapeIn(dims, options),
      weightsShape,
    });
    near(t, result, expected, JSON.stringify([dims, weightsShape, options]));
  }
  const bytes = input(Uint8Array.of(10, 20, 30, 200, 250, 255), [3, 2]);
  t.strictSame(plain(conv2d(gpu, bytes, [[-0.5, 2]], { padding: 'same' })), [
    [35, 50, -15],
    [400, 385, -127.5],
  ]);
});

inEveryMode('pool2d', (t, gpu) => {
  for (const [dims, options] of [
    [[2, 3, 9, 20], { size: 2, stride: 2 }],
    [[2, 16, 7, 7], { size: [3, 2], stride: 1, padding: 1, dilation: [2, 1], layout: 'nhwc' }],
  ]) {
    const image = noise(count(dims), 1, -2, -1);
    const folds = {
      max: (values) => Math.max(...values),
      average: (values) => values.reduce((a, b) => a + b) / values.length,
    };
    for (const [kind, fold] of Object.entries(folds)) {
      const expected = slide(dims, dims[1], pair(options.size), options, (n, c, window) =>
        fold(window.map(([y, x]) => image[indexIn(dims, options, n, c, y, x)])),
      );
      near(
        t,
        pool2d(gpu, image, { ...options, kind, shape: shapeIn(dims, options) }),
        expected,
        kind,
      );
    }
  }
  t.strictSame(plain(pool2d(gpu, [[1, 2, 3]], { size: [1, 2], ceil: true })), [[2, 3]]);
  const padded = { kind: 'average', size: [1, 2], padding: [0, 1], countPadding: true };
  t.strictSame(plain(pool2d(gpu, [[2, 4, 6]], padded)), [[1, 5]]);
});

inEveryMode('matmul', (t, gpu) => {
  const [batch, rows, depth, columns] = [3, 19, 23, 37];
  const [a, b] = [noise(batch * rows * depth, 1, -1), noise(batch * depth * columns, 2, -1)];
  const product = (right) =>
    range(batch * rows * columns, (i) => {
      const [row, column] = [Math.floor(i / columns), i % columns];
      const terms = range(
        depth,
        (k) => a[row * depth + k] * right(Math.floor(row / rows), k, column),
      );
      return terms.reduce((x, y) => x + y);
    });
  const left = input(a, [depth, rows, batch]);
  near(
    t,
    matmul(gpu, left, input(b, [columns, depth, batch])),
    product((n, k, j) => b[(n * depth + k) * columns + j]),
    'stacks',
  );
  const shared = input(b.subarray(0, depth * columns), [depth, columns]);
  near(
    t,
    matmul(gpu, left, shared, { transposeB: true }),
    product((n, k, j) => b[j * depth + k]),
    'one transposed matrix for all',
  );
  const square = [
    [1, 2],
    [3, 4],
  ];
  t.strictSame(plain(matmul(gpu, square, [1, 10], { transposeA: true })), [31, 42]);
  t.equal(matmul(gpu, [1, 2], [3, 4]), 11);
  t.ok(matmul(gpu, gpu.upload(square), square) instanceof Texture);
});

inEveryMode('in a plan', (t, gpu) => {
  const plan = new Plan(gpu, (p) =>
    matmul(p, pool2d(p, conv2d(p, p.input([3, 2]), [[1, 1]])), [[1, -1]]),
  );
  t.strictSame(plain(plan.run(Float32Array.of(1, 2, 3, 4, 5, 6))), [11, -11]);
});

inEveryMode(
  'what does not fit is refused',
  (t, gpu) => {
    const image = [
      [1, 2],
      [3, 4],
    ];
    for (const [call, message] of [
      [() => matmul(gpu, image, [1, 2, 3]), /\[2, 2] and \[3] cannot be multiplied/],
      [() => conv2d(gpu, [1, 2], image), /Give flat data a `shape`/],
      [() => conv2d(gpu, image, [1, 2]), /weightsShape/],
      [() => conv2d(gpu, image, [[1, 2, 3]]), /does not fit/],
      [() => conv2d(gpu, image, image, [1, 2]), /bias/],
      [() => conv2d(gpu, image, image, { groups: 2 }), /2 groups/],
      [() => conv2d(gpu, image, image, { shape: [1, 1, 3, 3] }), /has 4 elements/],
      [() => conv2d(gpu, image, image, { stride: 0 }), /stride must be/],
      [() => pool2d(gpu, image, { padding: 'full' }), /padding must be/],
      [() => pool2d(gpu, image, { kind: 'min' }), /'max' or 'average'/],
      [() => pool2d(gpu, image, { layout: 'hwc' }), /'nchw' or 'nhwc'/],
    ]) {
      t.throws(call, { message });
    }
  },
  ['js'],
);
