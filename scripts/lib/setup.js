// Takes a fresh clone to a working build. This file may import nothing from node_modules.
import fs from 'node:fs';

import { compile } from '../compile.js';
import { inRoot, readJson, run } from './project.js';
import { adviseOnMissing } from './system.js';

function dependenciesAreCurrent() {
  const { packages } = readJson('package-lock.json');
  const { dependencies, devDependencies } = packages[''];
  return Object.keys({ ...dependencies, ...devDependencies }).every((name) => {
    const folder = `node_modules/${name}`;
    const manifest = `${folder}/package.json`;
    return (
      fs.existsSync(inRoot(manifest)) && readJson(manifest).version === packages[folder].version
    );
  });
}

export function installDependencies() {
  if (dependenciesAreCurrent()) return;
  console.error('Installing npm packages');
  const args = ['install', '--no-save', '--include=dev', '--ignore-scripts', '--no-audit'];
  run('npm', args, { quiet: true, shell: process.platform === 'win32' });
}

export async function bundle() {
  await (await import('../bundle.js')).bundle();
}

/** Whether the addon was built. Without it, kernels still run as JavaScript. */
export function compileIfPossible() {
  const obstacles =
    process.platform === 'win32' ? ['Windows has no addon yet.'] : adviseOnMissing('build');
  if (obstacles.length === 0) compile();
  else console.error(`${obstacles.join('\n')}\nGoing on without building the addon.`);
  return obstacles.length === 0;
}
