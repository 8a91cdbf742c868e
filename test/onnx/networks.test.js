// Whole networks, against the logits that onnxruntime gives.
import fs from 'node:fs';
import { brotliDecompressSync, gunzipSync } from 'node:zlib';

import t from 'tap';

import {
  NETWORKS,
  buildNetwork,
  expectedLogits,
  noiseImage,
  relativeError,
} from '../../bench/networks/index.js';
import { BACKENDS, canTest } from '../conformance/backends.js';
import { floats, open } from './support.js';

const TOLERANCE = 1e-4;

const read = (file) => fs.readFileSync(new URL(file, import.meta.url));
const expected = JSON.parse(read('fixtures/expected.json'));

async function check(t, session, image, logits) {
  const outputs = await session.run({ [session.inputNames[0]]: image });
  const error = relativeError(outputs[session.outputNames[0]].data, logits);
  t.ok(error <= TOLERANCE, `the error is ${error}`);
}

for (const mode of [undefined, ...BACKENDS]) {
  t.test(`MNIST [${mode ?? 'default'}]`, async (t) => {
    if (mode && !canTest(t, mode)) return;
    const session = await open(t, new URL('fixtures/mnist-7.onnx', import.meta.url), { mode });
    const pixels = Float32Array.from(
      gunzipSync(read('fixtures/mnist-digits.gz')),
      (byte) => byte / 255,
    );
    for (const [i, logits] of expected.mnist.entries()) {
      await check(
        t,
        session,
        floats(pixels.subarray(784 * i, 784 * (i + 1)), [1, 1, 28, 28]),
        logits,
      );
    }
  });
}

/** Software GPU drivers take up to a minute to compile a large network. */
const LARGE_MODES = process.env.BREAKEVEN_ONNX_ALL ? BACKENDS : ['simd'];

for (const mode of LARGE_MODES) {
  t.test(`SqueezeNet 1.0 on a photograph [${mode}]`, async (t) => {
    if (!canTest(t, mode)) return;
    const bytes = brotliDecompressSync(read('../../examples/classify/squeezenet1.0.onnx.br'));
    const area = 227 * 227;
    const rgb = read('fixtures/coffee-227.ppm').subarray(-3 * area);
    const planes = [104, 117, 123].flatMap((mean, plane) =>
      Array.from({ length: area }, (_, i) => rgb[3 * i + 2 - plane] - mean),
    );
    await check(
      t,
      await open(t, bytes, { mode }),
      floats(planes, [1, 3, 227, 227]),
      expected.squeezenet,
    );
  });

  for (const name of Object.keys(NETWORKS)) {
    t.test(`${name} [${mode}]`, async (t) => {
      if (!canTest(t, mode)) return;
      await check(
        t,
        await open(t, buildNetwork(name), { mode }),
        noiseImage(),
        expectedLogits(name),
      );
    });
  }
}
