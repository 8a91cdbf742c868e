// Takes a fresh clone to a working build. This file may import nothing from node_modules.
import fs from 'node:fs';

import { compile } from '../compile.js';
import { inRoot, readJson, run } from './project.js';
import { adviseOnMissing, findProgram } from './system.js';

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

/** The core uses C that Visual Studio lacks, so on Windows zig builds it, into prebuilds/. */
export async function buildAddon() {
  if (process.platform !== 'win32') return compile();
  await (await import('../prebuild.js')).prebuild(['win32-x64']);
}

/** Whether the addon was built. Without it, kernels still run as JavaScript. */
export async function compileIfPossible() {
  const lacksZig = process.platform === 'win32' && !process.env.ZIG && !findProgram('zig');
  const obstacles = lacksZig
    ? ['Missing zig. To install: winget install zig.zig']
    : adviseOnMissing('build');
  if (obstacles.length === 0) await buildAddon();
  else console.error(`${obstacles.join('\n')}\nGoing on without building the addon.`);
  return obstacles.length === 0;
}
