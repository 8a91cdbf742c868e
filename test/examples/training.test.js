// The two examples that train, run as a user runs them.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';

import t from 'tap';

import { inRoot } from '../../scripts/lib/project.js';

function run(example, cwd, ...args) {
  const env = { ...process.env, INIT_CWD: cwd };
  const file = inRoot('examples', example, 'index.js');
  return spawnSync(process.execPath, [file, ...args], { cwd, env, encoding: 'utf8' });
}

function idx(size, data) {
  const head = Buffer.from([0, 0, 8, size.length, ...size.flatMap(() => [0, 0, 0, 0])]);
  size.forEach((length, axis) => head.writeUInt32BE(length, 4 + 4 * axis));
  return Buffer.concat([head, data]);
}

/** Each "digit" is a bar, at a height that its label says. */
function writeDigits(folder, set, count) {
  const labels = Uint8Array.from({ length: count }, (_, i) => (i * 7) % 10);
  const pixels = new Uint8Array(count * 784);
  labels.forEach((label, i) => {
    const start = i * 784 + (4 + 2 * label) * 28 + (i % 9);
    pixels.fill(255, start, start + 18);
  });
  fs.writeFileSync(
    path.join(folder, `${set}-images-idx3-ubyte.gz`),
    gzipSync(idx([count, 28, 28], pixels)),
  );
  fs.writeFileSync(path.join(folder, `${set}-labels-idx1-ubyte`), idx([count], labels));
}

t.test('the network learns, and its weights can be saved and loaded', async (t) => {
  const folder = t.testdir({ 'other.json': '[[1, 2]]' });
  writeDigits(folder, 'train', 2000);
  writeDigits(folder, 't10k', 200);
  const mnist = (...args) => run('mnist', folder, '--data', '.', ...args);
  const trained = mnist('--save', 'weights.json');
  t.match(trained.stdout, /start: [12]?\d\.\d%[^]*epoch 2: .* 100\.0% of unseen/, trained.stderr);
  t.match(
    fs.readFileSync(path.join(folder, 'loss.svg'), 'utf8'),
    /training loss[^]*2 epochs[^]*<polyline/,
  );
  t.match(mnist('--load', 'weights.json', '--epochs', '0').stdout, /^at the start: 100\.0%/);
  t.match(mnist('--load', 'other.json'), { status: 1, stderr: /does not hold the weights/ });
});

t.test("the pendulum's parameters are found", async (t) => {
  const { stdout, stderr } = run('fit', inRoot());
  t.match(stdout + stderr, /step 300: .*length 1\.400, friction 0\.300/);
});
