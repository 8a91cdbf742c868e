// Takes a fresh clone to a working build. This file may import nothing from node_modules.
import fs from 'node:fs';

import { compile } from '../compile.js';
import { inRoot, run } from './project.js';
import { provideSystemPackages } from './system.js';

const readJson = (file) => JSON.parse(fs.readFileSync(inRoot(file), 'utf8'));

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

/** Builds the addon where that is possible. Without it, kernels still run as JavaScript. */
export async function buildWhatIsPossible() {
  installDependencies();
  const advice = process.platform === 'win32' ? [] : provideSystemPackages('build');
  for (const line of advice) console.error(`${line}\nGoing on without building the addon.`);
  if (advice.length === 0 && process.platform !== 'win32') compile();
  await bundle();
}
