import { spawnSync } from 'node:child_process';
import path from 'node:path';

import t from 'tap';

import { imageWriter } from '../../examples/lib/image.js';
import { inRoot } from '../../scripts/lib/project.js';

const classify = (...args) =>
  spawnSync(process.execPath, [inRoot('examples/classify/index.js'), ...args], {
    encoding: 'utf8',
  });

t.test('the bundled photograph shows an espresso', async (t) => {
  const { status, stdout } = classify();
  t.equal(status, 0);
  t.match(stdout, /\n\n +\d\d\.\d% +967 +espresso\n(.*%.*\n){4}\n/);
  t.match(stdout, /^conv1 +Conv \+ Relu .* [µm]?s +[\d.]+ MiB/m);
});

t.test('another model, on a JPEG of another size', async (t) => {
  const folder = t.testdir({ 'digits.txt': 'zero\none\ntwo' });
  const [width, height] = [90, 60];
  const isStroke = (at) => Math.abs((at % width) - 45) < 4 && Math.abs(at / width - 30) < 21;
  const data = Uint8Array.from({ length: 4 * width * height }, (_, i) =>
    i % 4 === 3 || isStroke(i >> 2) ? 255 : 0,
  );
  const file = path.join(folder, 'stroke.jpg');
  imageWriter(file)({ width, height, data });
  const model = inRoot('test/onnx/fixtures/mnist-7.onnx');
  const { stdout } = classify(
    file,
    '--model',
    model,
    '--scale',
    'unit',
    '--labels',
    path.join(folder, 'digits.txt'),
  );
  t.match(stdout, /\n\n.*% +1 +one\n/);
  t.match(classify(model), { status: 1, stderr: /not an image/ });
});
