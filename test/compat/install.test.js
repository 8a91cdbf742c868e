import fs from 'node:fs';
import path from 'node:path';

import t from 'tap';

import { inRoot } from '../../scripts/lib/project.js';
import { scratchFolder, shellIn } from '../package/support.js';

/** The bundle as it stands. Without its scripts, packing builds nothing. */
function pack(t) {
  const folder = scratchFolder(t);
  const manifest = JSON.parse(fs.readFileSync(inRoot('package.json'), 'utf8'));
  fs.writeFileSync(path.join(folder, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
  fs.cpSync(inRoot('dist/node'), path.join(folder, 'dist/node'), { recursive: true });
  return path.join(folder, shellIn(folder)('npm', 'pack', '--silent').trim());
}

t.test('npm installs the package as gpu.js beside brain.js, with no override', async (t) => {
  const app = scratchFolder(t);
  const inApp = shellIn(app);
  fs.writeFileSync(path.join(app, 'package.json'), '{}');
  const flags = ['--ignore-scripts', '--prefer-offline', '--no-audit', '--no-legacy-peer-deps'];
  inApp('npm', 'install', ...flags, 'brain.js@2.0.0-beta.24', `gpu.js@file:${pack(t)}`);
  const program = `const net = new (require('brain.js').NeuralNetworkGPU)();
    net.train([{ input: [1], output: [1] }]);
    console.log(require('gpu.js/package.json').name, Math.round(net.run([1])[0]));`;
  t.equal(inApp('node', '-e', program), 'breakeven 1\n');
});
